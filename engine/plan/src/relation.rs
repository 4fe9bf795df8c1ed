//! The logical plan: a directed acyclic graph of relations. A relation that is read twice is one
//! shared node.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use pigbook_data::{InMemoryRows, Schema, Type};
use pigbook_functions::aggregate::AggregateKind;
use pigbook_storage::{Loader, Location};
use pigbook_syntax::Span;
use pigbook_udf::StreamSpec;
use serde::{Deserialize, Serialize};

use crate::lineage::Lineage;
use crate::{Expr, ExprKind, RowOp, SortExpr, StatementRef};

/// A shared handle to a node of the logical plan. Handles are compared and hashed by pointer.
#[derive(Clone)]
pub struct Relation(Arc<RelationNode>);

/// A node of the logical plan: an operator, its inputs and its output schema.
pub struct RelationNode {
    pub op: RelationOp,
    pub inputs: Vec<Relation>,
    /// The output schema. A statement's last node has the schema that DESCRIBE shows, and other
    /// nodes have unnamed physical columns.
    pub schema: Schema,
    pub label: StatementRef,
    /// The nested aliases of a FOREACH block that are bags. Only DESCRIBE and ILLUSTRATE use them.
    pub block: Vec<NestedAlias>,
    pub id: RelationId,
    /// The node of the script as written that this one stands for, in a rewritten plan.
    origin: OnceLock<RelationId>,
    /// Where the bytearrays in the rows come from. Only a node that the binder made has it.
    pub(crate) lineage: OnceLock<Lineage>,
}

/// Identifies a node without keeping it, or the rows that it holds, in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RelationId(u64);

/// An alias that is defined inside a FOREACH block and whose value is a bag.
pub struct NestedAlias {
    pub name: String,
    /// The alias's value, as an expression over a row of the FOREACH's input.
    pub bag: Expr,
    pub span: Span,
}

/// The operator of a node of the logical plan.
#[derive(Clone, Debug)]
pub enum RelationOp {
    Load(Box<BoundLoad>),
    /// Rows that are already in memory, such as a cached result.
    Values(InMemoryRows),
    Row(RowOp),
    /// GROUP or COGROUP. Outputs the key, then a bag for each input. Null keys of different inputs
    /// form separate groups.
    Group {
        keys: Vec<Expr>,
        /// Whether one key may be output several times, each time with a part of its rows.
        in_pieces: bool,
    },
    /// Groups by the first `keys` columns and aggregates each other column, without building bags.
    Aggregate {
        keys: usize,
        folds: Vec<AggregateKind>,
    },
    /// Outputs `keys`, and the result of a Java Accumulator, for each run of rows with equal keys. An
    /// operand of `call` that stands for a bag is a tuple of the fields that one row adds to the bag.
    Accumulate {
        keys: Vec<Expr>,
        call: Expr,
    },
    /// An equi-join. Outputs the left input's columns, then the right's.
    Join {
        left: Vec<Expr>,
        right: Vec<Expr>,
        kind: EquiJoinKind,
        /// Whether null keys match each other, as within a GROUP. In a JOIN they match nothing.
        null_equals_null: bool,
    },
    Cross,
    /// Concatenates inputs that all have the same layout.
    Union,
    Distinct,
    Order(Vec<SortExpr>),
    /// LIMIT. The count is an expression of type long that reads no column.
    Limit(Expr),
    /// Prepends a rank to each row. Rows with equal `ties` must be adjacent, and get the same rank.
    Rank {
        ties: Vec<Expr>,
        dense: bool,
    },
    Stream(Arc<StreamSpec>),
}

/// A bound LOAD: where it reads from, and with which loader.
#[derive(Clone, Debug)]
pub struct BoundLoad {
    pub location: Location,
    pub loader: Loader,
    pub path_span: Span,
    /// The span of each field in the AS clause.
    pub field_spans: Arc<[Span]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum EquiJoinKind {
    Inner,
    Left,
    Right,
    Full,
}

impl EquiJoinKind {
    /// Returns whether the rows of the input at index `side` are kept even if they match nothing.
    pub fn keeps_unmatched(self, side: usize) -> bool {
        self == Self::Full || self == [Self::Left, Self::Right][side]
    }

    /// Returns the equivalent kind of join when the two inputs are swapped.
    pub fn swapped(self) -> Self {
        match self {
            Self::Left => Self::Right,
            Self::Right => Self::Left,
            same => same,
        }
    }
}

impl Relation {
    /// Creates a node and derives its schema from its inputs. A LOAD has no inputs, so it needs
    /// [`Self::declared`].
    pub fn new(op: RelationOp, inputs: Vec<Relation>, label: &StatementRef) -> Self {
        let schema = op.schema(&inputs);
        Self::declared(op, inputs, schema, label)
    }

    pub fn declared(
        op: RelationOp,
        inputs: Vec<Relation>,
        schema: Schema,
        label: &StatementRef,
    ) -> Self {
        Self::with_parts(op, inputs, schema, label.clone(), Vec::new())
    }

    fn with_parts(
        op: RelationOp,
        inputs: Vec<Relation>,
        schema: Schema,
        label: StatementRef,
        block: Vec<NestedAlias>,
    ) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let (id, origin) = (RelationId(NEXT_ID.fetch_add(1, Ordering::Relaxed)), OnceLock::new());
        let lineage = OnceLock::new();
        Self(Arc::new(RelationNode { op, inputs, schema, label, block, id, origin, lineage }))
    }

    /// Returns the node of the script as written that has the same rows as this one. A node that no
    /// rewrite has declared equivalent to another is its own origin.
    pub fn origin(&self) -> RelationId {
        self.origin.get().copied().unwrap_or(self.id)
    }

    /// Declares that this new node has the same rows as `old`, apart from pruned fields. EXPLAIN then
    /// shows its row count as that of `old`.
    pub(crate) fn equivalent_to(self, old: &Self) -> Self {
        self.origin.get_or_init(|| old.origin());
        self
    }

    pub fn then(&self, op: RelationOp, label: &StatementRef) -> Self {
        Self::new(op, vec![self.clone()], label)
    }

    pub fn project(&self, exprs: Vec<Expr>, label: &StatementRef) -> Self {
        self.then(RelationOp::Row(RowOp::Project(exprs)), label)
    }

    pub fn filter(&self, condition: Expr, label: &StatementRef) -> Self {
        self.then(RelationOp::Row(RowOp::Filter(Box::new(condition))), label)
    }

    /// Returns a copy of this node on other inputs, which must have the same layout as the old
    /// ones.
    pub fn with_inputs(&self, inputs: Vec<Relation>) -> Self {
        Self::declared(self.op.clone(), inputs, self.schema.clone(), &self.label)
    }

    /// Returns a copy of this node with another schema, which must have the same physical columns.
    pub fn with_schema(&self, schema: Schema) -> Self {
        Self::declared(self.op.clone(), self.inputs.clone(), schema, &self.label)
    }

    pub(crate) fn with_block(&self, schema: Schema, block: Vec<NestedAlias>) -> Self {
        Self::with_parts(self.op.clone(), self.inputs.clone(), schema, self.label.clone(), block)
    }

    /// Returns a leaf that can replace this node, holding its already computed `rows`.
    pub fn with_values(&self, rows: InMemoryRows) -> Self {
        Self::declared(RelationOp::Values(rows), Vec::new(), self.schema.clone(), &self.label)
    }

    /// Returns the relations that this node's expressions read as scalars.
    pub fn scalars(&self) -> Vec<Relation> {
        let mut found = Vec::new();
        for expr in self.op.expressions() {
            expr.any(&mut |part| {
                if let ExprKind::Scalar(relation, _) = &part.kind {
                    found.push(relation.clone());
                }
                false
            });
        }
        found
    }

    /// Returns the first node, from this one down, that is not a row operation.
    pub fn beneath_row_ops(&self) -> &Relation {
        let mut node = self;
        while let RelationOp::Row(_) = node.op {
            node = &node.inputs[0];
        }
        node
    }

    /// Returns the node's inputs and the relations that it reads as scalars.
    pub fn dependencies(&self) -> Vec<Relation> {
        self.inputs.iter().cloned().chain(self.scalars()).collect()
    }

    /// Returns whether any LOAD beneath this node inferred its schema from only the first rows of
    /// its files.
    pub fn is_sampled(&self) -> bool {
        let is_sampled =
            |node: &Self| matches!(&node.op, RelationOp::Load(load) if load.loader.is_sampled());
        crate::inputs_first(std::slice::from_ref(self)).iter().any(is_sampled)
    }
}

impl RelationOp {
    /// Returns a join in which null keys match nothing.
    pub fn join(left: Vec<Expr>, right: Vec<Expr>, kind: EquiJoinKind) -> Self {
        Self::Join { left, right, kind, null_equals_null: false }
    }

    /// Returns whether the operator, apart from its expressions, gives the same rows in every run.
    pub fn is_repeatable(&self) -> bool {
        !matches!(self, Self::Stream(_))
    }

    /// Returns whether this is a LOAD with a user's class, which finds its own input. Nothing tells
    /// when that input changes, or that two scans of it agree.
    pub fn is_external_load(&self) -> bool {
        matches!(self, Self::Load(load) if load.loader.external_class().is_some())
    }

    /// Returns whether the operator runs a STREAM command or calls a UDF.
    pub fn runs_user_code(&self) -> bool {
        !self.is_repeatable() || self.expressions().into_iter().any(Expr::calls_udf)
    }

    /// Returns whether the operator runs user code that is known to use random numbers or the
    /// clock.
    pub fn is_volatile(&self) -> bool {
        if let Self::Stream(stream) = self {
            let command = stream.command.to_lowercase();
            let mut words = command.split(|letter: char| !letter.is_ascii_alphabetic());
            return stream.command.contains("sort -R")
                || words
                    .any(|word| ["shuf", "rand", "random", "urandom", "uuidgen"].contains(&word));
        }
        let mut is_call =
            |part: &Expr| matches!(&part.kind, ExprKind::UserCall(it) if it.is_volatile());
        self.expressions().into_iter().any(|expr| expr.any(&mut is_call))
    }

    /// Returns whether the operator calls RANDOM or UniqueID, and so must see the same rows in the
    /// same order in every run.
    pub fn counts_calls(&self) -> bool {
        self.expressions().into_iter().any(Expr::counts_calls)
    }

    pub fn expressions(&self) -> Vec<&Expr> {
        match self {
            Self::Row(step) => step.expressions().iter().collect(),
            Self::Group { keys: exprs, .. } | Self::Rank { ties: exprs, .. } => {
                exprs.iter().collect()
            }
            Self::Join { left, right, .. } => left.iter().chain(right).collect(),
            Self::Order(keys) => keys.iter().map(|key| &key.value).collect(),
            Self::Limit(count) => vec![count],
            Self::Accumulate { keys, call } => keys.iter().chain([call]).collect(),
            _ => Vec::new(),
        }
    }

    /// Returns the operator with each expression rewritten. `change` also gets the index of the
    /// input that the expression reads.
    pub fn map(&self, mut change: impl FnMut(usize, &Expr) -> Expr) -> Self {
        let mut each = |input, exprs: &[Expr]| exprs.iter().map(|e| change(input, e)).collect();
        match self {
            &Self::Join { ref left, ref right, kind, null_equals_null } => {
                Self::Join { left: each(0, left), right: each(1, right), kind, null_equals_null }
            }
            Self::Rank { ties, dense } => Self::Rank { ties: each(0, ties), dense: *dense },
            Self::Accumulate { keys, call } => {
                Self::Accumulate { keys: each(0, keys), call: change(0, call) }
            }
            Self::Row(step) => Self::Row(step.map(|expr| change(0, expr))),
            Self::Group { keys, in_pieces } => Self::Group {
                in_pieces: *in_pieces,
                keys: keys.iter().enumerate().map(|(input, key)| change(input, key)).collect(),
            },
            Self::Order(keys) => {
                Self::Order(keys.iter().map(|key| key.map(|value| change(0, value))).collect())
            }
            Self::Limit(count) => Self::Limit(change(0, count)),
            other => other.clone(),
        }
    }

    fn schema(&self, inputs: &[Relation]) -> Schema {
        let columns = inputs.iter().flat_map(|input| input.schema.columns());
        match self {
            Self::Load(_) | Self::Values(_) => Schema::closed([]),
            Self::Stream(stream) => stream.output.schema.clone(),
            Self::Row(step) => step.schema(&inputs[0].schema),
            Self::Group { keys, .. } => {
                let bags = inputs.iter().map(|input| Type::bag(input.schema.clone()));
                Schema::of_types([keys[0].ty.clone()].into_iter().chain(bags))
            }
            Self::Aggregate { keys, folds } => {
                let result = |(at, ty): (usize, Type)| match at.checked_sub(*keys) {
                    Some(fold) => folds[fold].result_type(&ty),
                    None => ty,
                };
                Schema::of_types(columns.enumerate().map(result))
            }
            Self::Accumulate { .. } => {
                Schema::of_types(self.expressions().into_iter().map(|expr| expr.ty.clone()))
            }
            Self::Join { .. } | Self::Cross => Schema::of_types(columns),
            Self::Rank { .. } => Schema::of_types([Type::Long].into_iter().chain(columns)),
            Self::Union | Self::Distinct | Self::Order(_) | Self::Limit(_) => {
                inputs[0].schema.clone()
            }
        }
    }
}

/// Returns every node that `roots` depend on, including scalars, in topological order with inputs
/// first.
pub fn inputs_first(roots: &[Relation]) -> Vec<Relation> {
    let mut seen = HashSet::new();
    let mut order = Vec::new();
    let mut pending: Vec<_> = roots.iter().rev().map(|root| (root.clone(), false)).collect();
    while let Some((relation, ready)) = pending.pop() {
        if ready {
            order.push(relation);
        } else if seen.insert(relation.clone()) {
            let needs = relation.dependencies();
            pending.push((relation, true));
            pending.extend(needs.into_iter().rev().map(|need| (need, false)));
        }
    }
    order
}

/// Counts how many times each node is read: as an input, as a scalar or as one of `roots`.
pub fn consumer_counts(roots: &[Relation]) -> HashMap<Relation, usize> {
    let mut counts = HashMap::new();
    let nodes = inputs_first(roots);
    let scalars: HashSet<Relation> = nodes.iter().flat_map(Relation::scalars).collect();
    let inputs = nodes.iter().flat_map(|node| &node.inputs);
    for relation in inputs.chain(&scalars).chain(roots) {
        *counts.entry(relation.clone()).or_default() += 1;
    }
    counts
}

impl Drop for RelationNode {
    /// Drops a long chain of nodes in a loop, since recursion could overflow the stack.
    fn drop(&mut self) {
        let mut pending = std::mem::take(&mut self.inputs);
        while let Some(relation) = pending.pop() {
            if let Some(mut node) = Arc::into_inner(relation.0) {
                pending.append(&mut node.inputs);
            }
        }
    }
}

impl Deref for Relation {
    type Target = RelationNode;

    fn deref(&self) -> &RelationNode {
        &self.0
    }
}

impl PartialEq for Relation {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Relation {}

impl Hash for Relation {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

/// Prints only the alias, since printing shared inputs recursively could take exponential time.
impl fmt::Debug for Relation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Relation({})", self.label.alias)
    }
}
