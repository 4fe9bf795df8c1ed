//! Relational operators, at the top level and inside a FOREACH block.

use super::{Column, Expr, FieldDef, FunctionSpec, Name, Schema, Store, Text};
use crate::Span;

/// The input of an operator.
#[derive(Clone, Debug, PartialEq)]
pub enum Relation {
    Alias(Name),
    /// `@`, the relation that was defined last.
    Previous(Span),
    /// An operator in parentheses.
    Inline(Box<Operator>),
}

impl Relation {
    pub fn span(&self) -> Span {
        match self {
            Self::Alias(name) => name.span,
            Self::Previous(span) => *span,
            Self::Inline(operator) => operator.span,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Operator {
    pub kind: OperatorKind,
    pub parallel: Option<u32>,
    /// The class of PARTITION BY.
    pub partitioner: Option<Name>,
    pub span: Span,
}

impl Operator {
    pub fn inputs(&self) -> Vec<&Relation> {
        use OperatorKind::*;
        match &self.kind {
            Load(_) => Vec::new(),
            Filter { input, .. }
            | Foreach { input, .. }
            | Cube { input, .. }
            | Order { input, .. }
            | Rank { input, .. }
            | Distinct { input }
            | Limit { input, .. }
            | Sample { input, .. }
            | Stream { input, .. } => vec![input],
            Group { inputs, .. } => inputs.iter().map(|input| &input.relation).collect(),
            Join { inputs, .. } => inputs.iter().map(|input| &input.relation).collect(),
            Cross { inputs } | Union { inputs, .. } => inputs.iter().collect(),
            Native(native) => vec![&native.store.input],
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum OperatorKind {
    Load(Load),
    Filter {
        input: Relation,
        condition: Expr,
    },
    /// `block` is empty in a plain `FOREACH … GENERATE`.
    Foreach {
        input: Relation,
        block: Vec<NestedStatement>,
        generate: Vec<GenerateItem>,
    },
    /// GROUP and COGROUP. The parser has checked that `using` names a method of Pig's.
    Group {
        inputs: Vec<GroupInput>,
        using: Option<Text>,
    },
    Cube {
        input: Relation,
        dimensions: Vec<Dimensions>,
    },
    /// An outer join has two inputs. The parser has checked that `using` names a method of Pig's.
    Join {
        inputs: Vec<JoinInput>,
        kind: JoinKind,
        using: Option<Text>,
    },
    Cross {
        inputs: Vec<Relation>,
    },
    Union {
        inputs: Vec<Relation>,
        on_schema: bool,
    },
    Order {
        input: Relation,
        keys: Vec<SortKey>,
        using: Option<FunctionSpec>,
    },
    /// With no keys, rows are numbered in the order of the input.
    Rank {
        input: Relation,
        keys: Vec<SortKey>,
        dense: bool,
    },
    Distinct {
        input: Relation,
    },
    Limit {
        input: Relation,
        count: Expr,
    },
    Sample {
        input: Relation,
        fraction: Expr,
    },
    Stream {
        input: Relation,
        through: StreamTarget,
        schema: Option<Schema>,
    },
    /// MAPREDUCE and NATIVE.
    Native(Box<Native>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Load {
    pub path: Text,
    pub using: Option<FunctionSpec>,
    pub schema: Option<Schema>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct GroupInput {
    pub relation: Relation,
    /// Empty for ALL. `BY (a, b)` gives two keys, and a key may be a star or a range.
    pub keys: Vec<Expr>,
    /// INNER drops the groups in which this input has no row.
    pub inner: bool,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct JoinInput {
    pub relation: Relation,
    /// `BY (a, b)` gives two keys, and a key may be a star or a range.
    pub keys: Vec<Expr>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
}

/// `CUBE(a, b)` or `ROLLUP(a, b)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Dimensions {
    pub rollup: bool,
    pub keys: Vec<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SortKey {
    /// A column, a range or a star.
    pub key: Expr,
    pub descending: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StreamTarget {
    /// A command in backticks.
    Command(Text),
    /// The name that DEFINE gave to a command.
    Defined(Name),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Native {
    pub jar: Text,
    pub other_jars: Vec<Text>,
    pub store: Store,
    pub load: Load,
    pub arguments: Option<Text>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct GenerateItem {
    /// Where the item is not flattened, this may be a star or a range.
    pub expr: Expr,
    pub flatten: bool,
    /// The fields after AS, or none. `AS x` and `AS (x)` are the same.
    pub rename: Vec<FieldDef>,
    pub span: Span,
}

/// `alias = …;` inside a FOREACH block.
#[derive(Clone, Debug, PartialEq)]
pub struct NestedStatement {
    pub alias: Name,
    pub operator: NestedOperator,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum NestedOperator {
    /// Any expression other than a plain projection.
    Expr(Expr),
    /// Exactly `column.field` or `column.(a, b)`, which Pig plans as an operator of its own.
    Project(NestedInput),
    Filter {
        input: NestedInput,
        condition: Expr,
    },
    Order {
        input: NestedInput,
        keys: Vec<SortKey>,
        using: Option<FunctionSpec>,
    },
    Distinct {
        input: NestedInput,
    },
    Limit {
        input: NestedInput,
        count: Expr,
    },
    Cross {
        inputs: Vec<NestedInput>,
    },
    Foreach {
        input: NestedInput,
        generate: Vec<GenerateItem>,
    },
}

/// `bag`, `bag.field` or `bag.(a, b)`.
#[derive(Clone, Debug, PartialEq)]
pub struct NestedInput {
    pub column: Column,
    /// Empty where the whole column is meant.
    pub fields: Vec<Column>,
    pub span: Span,
}
