//! The logical plan, the binder that builds it from a syntax tree, and the optimiser.
//!
//! This crate does not depend on DataFusion.

mod bind;
mod explain;
mod expr;
mod key;
mod lineage;
mod optimise;
mod order;
mod relation;
mod rewrite;
mod row_op;
mod statement;

pub use bind::{
    Alias, Binder, Catalog, FunctionDefinition, Resolution, ResolvedField, Resolver, fields_of,
    load_paths,
};
pub use expr::{BagOp, Expr, ExprKind, SortExpr};
pub use key::GroupKeyColumns;
pub use optimise::{InnerInputs, OptimiserRule, can_filter_by_key, inner_inputs, optimise};
pub use order::ordered_nodes;
pub use pigbook_syntax::ast::{ArithmeticOp, ComparisonOp};
pub use relation::{
    BoundLoad, EquiJoinKind, NestedAlias, Relation, RelationId, RelationNode, RelationOp,
    consumer_counts, inputs_first,
};
pub use rewrite::{replace, replace_with_equivalent};
pub use row_op::RowOp;
pub use statement::{PigOperator, StatementRef};
