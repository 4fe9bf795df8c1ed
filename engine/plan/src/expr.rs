//! Typed expressions over the physical columns of a row.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use pigbook_data::canonical::RowEncoder;
use pigbook_data::{Error, OpenSchemaFieldType, Schema, Type, Value, Warning};
use pigbook_functions::BoundBuiltin;
use pigbook_functions::aggregate::AggregateKind;
use pigbook_syntax::Span;
use pigbook_udf::{BagInterface, Batching, BoundUdfCall};
use serde::{Deserialize, Serialize};

use crate::{ArithmeticOp, ComparisonOp, Relation, RowOp};

/// An expression with every name, overload and implicit cast resolved.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expr {
    pub ty: Type,
    pub kind: ExprKind,
    /// The child expressions. Each variant of `ExprKind` documents their order.
    pub operands: Arc<[Expr]>,
    /// The source text to underline if evaluation fails. Empty if the binder or optimiser made this
    /// node.
    pub span: Span,
}

/// The operation of an [`Expr`]. A closed tuple has a fixed list of typed fields, and an open tuple
/// is a list of any length.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ExprKind {
    Column(usize),
    Literal(Value),
    /// The value of a relation with one row and one column, and the error to raise if it has more
    /// rows. It is replaced by a literal before the plan runs.
    #[serde(skip)]
    Scalar(Relation, Arc<Error>),
    /// A cast. `subject` names the value in warnings. If `required` is set, a failed cast is an
    /// error instead of a null.
    Cast {
        subject: Arc<str>,
        required: bool,
    },
    /// Arithmetic on two operands, both of the result's type.
    Arithmetic(ArithmeticOp),
    /// An average. Its operands are the sum and the count.
    Mean,
    Negate,
    /// A comparison of two operands of the same type.
    Compare(ComparisonOp),
    /// Whether the first operand equals one of the others, which are non-null constants of its
    /// type. The set caches their encoded keys.
    InList(#[serde(skip)] Arc<OnceLock<HashSet<Vec<u8>>>>),
    IsNull,
    /// Whether a key is null, or is a tuple with a null field. Such a key never matches a key of
    /// another input.
    Incomplete,
    Not,
    And,
    Or,
    /// A conditional. The operands are pairs of condition and value, then the ELSE value. A null
    /// condition gives null.
    Case,
    /// The first operand that is not null. Each sees only the rows in which all earlier ones are.
    Coalesce,
    /// A field of a closed tuple, or an element of an open one.
    Field(usize),
    /// The elements of an open tuple from this position on.
    Rest(usize),
    /// A closed tuple of the operands.
    Tuple,
    /// Concatenates the operands, which are tuples, into one open tuple. A null operand adds one
    /// null for each of its declared fields.
    Splice,
    /// A map's value for a key.
    Lookup(Arc<str>),
    /// A map's value for a key, read straight from the map's text in the file so that the map is
    /// never built.
    LookupInText(Arc<str>),
    /// Converts a Dyn value to the bag that FLATTEN unnests. A value that is not a bag or map
    /// becomes a bag of one row.
    Rows,
    Call(BoundBuiltin),
    UserCall(BoundUdfCall),
    /// Aggregates each bag, which has one column, to a single value.
    Fold(AggregateKind),
    /// The most frequent value in each bag, which has one column. The least wins a tie.
    Mode,
    /// Applies a nested operator to the tuples of each bag. A null bag stays null.
    Bag(BagOp),
    /// The operand bag, with null replaced by an empty bag.
    OrEmpty,
    /// The operand unchanged. Each null in it adds to the count of the warning.
    WarnOfNulls(Arc<Warning>),
    /// ASSERT's check: true if the first operand is true, and otherwise the run fails with the
    /// error.
    Assert(Arc<Error>),
    /// The bytes by which `diff` compares a row. The operands are the row's columns.
    Canonical(Arc<RowEncoder>),
    /// A canonical row without the values of the numbers to which a tolerance applies.
    Shape,
}

/// A nested operator of a FOREACH block, applied to the tuples of each bag.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum BagOp {
    Step(RowOp),
    Order(Vec<SortExpr>),
    Distinct,
    /// A nested LIMIT. The second operand is the number of tuples to keep.
    Limit,
    /// A nested CROSS of all the operands, which are bags.
    Cross,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SortExpr {
    pub value: Expr,
    pub descending: bool,
}

impl Expr {
    pub fn new(ty: Type, kind: ExprKind, operands: impl IntoIterator<Item = Expr>) -> Self {
        Self { ty, kind, operands: operands.into_iter().collect(), span: Span::default() }
    }

    /// Sets the expression's span, unless it already has one.
    pub(crate) fn or_at(self, span: Span) -> Self {
        if self.span == Span::default() { Self { span, ..self } } else { self }
    }

    pub fn column(schema: &Schema, index: usize) -> Self {
        Self::new(schema.column(index), ExprKind::Column(index), [])
    }

    /// Returns a column reference for every physical column of `schema`.
    pub fn columns(schema: &Schema) -> Vec<Self> {
        (0..schema.width()).map(|index| Self::column(schema, index)).collect()
    }

    pub fn literal(ty: Type, value: Value) -> Self {
        Self::new(ty, ExprKind::Literal(value), [])
    }

    pub(crate) fn as_literal(&self) -> Option<&Value> {
        if let ExprKind::Literal(value) = &self.kind { Some(value) } else { None }
    }

    pub fn null(ty: Type) -> Self {
        Self::literal(ty, Value::Null)
    }

    pub fn boolean(flag: bool) -> Self {
        Self::literal(Type::Boolean, Value::Boolean(flag))
    }

    pub fn predicate(kind: ExprKind, operands: impl IntoIterator<Item = Expr>) -> Self {
        Self::new(Type::Boolean, kind, operands)
    }

    /// Builds `condition ? then : otherwise`. Both branches must have the same type.
    pub fn if_else(condition: Self, then: Self, otherwise: Self) -> Self {
        Self::new(then.ty.clone(), ExprKind::Case, [condition, then, otherwise])
    }

    pub fn tuple(fields: impl IntoIterator<Item = Expr>) -> Self {
        let fields: Vec<Self> = fields.into_iter().collect();
        let schema = Schema::of_types(fields.iter().map(|field| field.ty.clone()));
        Self::new(Type::Tuple(schema), ExprKind::Tuple, fields)
    }

    /// Returns the whole input row as a tuple.
    pub fn row(schema: &Schema) -> Self {
        match schema.element() {
            Some(_) => Self::column(schema, 0),
            None => Self::new(Type::Tuple(schema.clone()), ExprKind::Tuple, Self::columns(schema)),
        }
    }

    /// Concatenates `tuples` into one open tuple, whose declared fields are `fields`.
    pub fn splice(tuples: Vec<Self>, fields: Vec<pigbook_data::Field>) -> Self {
        let held = |schema: &Schema| match schema.element() {
            Some(element) => vec![element.ty()],
            None => schema.columns(),
        };
        let types: Vec<Type> = tuples.iter().filter_map(|t| t.ty.schema()).flat_map(held).collect();
        let ty = Type::Tuple(Schema::open(OpenSchemaFieldType::for_types(&types), fields));
        Self::new(ty, ExprKind::Splice, tuples)
    }

    /// Returns a field of this tuple without casting it. A field of an open tuple is Raw or Dyn,
    /// whatever its declared type.
    pub fn field(self, index: usize) -> Self {
        let Some(schema) = self.ty.schema() else { return Self::null(Type::Null) };
        match (&self.kind, schema.element()) {
            (_, Some(element)) => Self::new(element.ty(), ExprKind::Field(index), [self]),
            (_, None) if index >= schema.width() => Self::null(Type::Null),
            (ExprKind::Tuple, None) => self.operands[index].clone(),
            (_, None) => Self::new(schema.column(index), ExprKind::Field(index), [self]),
        }
    }

    /// Casts the value to `to`. No cast node is added if both types have the same Arrow layout.
    pub fn cast(self, to: &Type, subject: &str) -> Self {
        if self.ty.same_layout(to) {
            return Self { ty: to.clone(), ..self };
        }
        if self.ty == Type::Null || matches!(self.kind, ExprKind::Literal(Value::Null)) {
            return Self::null(to.clone());
        }
        Self::new(to.clone(), ExprKind::Cast { subject: subject.into(), required: false }, [self])
    }

    /// Applies a nested operator to the tuples of this bag. `rows` is the schema of the resulting
    /// tuples.
    pub fn map_bag(self, op: BagOp, rows: Schema) -> Self {
        Self::new(self.ty.with_schema(rows), ExprKind::Bag(op), [self])
    }

    /// Returns the schema of this tuple, or of this bag's tuples.
    pub fn schema(&self) -> Schema {
        self.ty.schema().cloned().unwrap_or_else(|| Schema::unknown(OpenSchemaFieldType::Dyn))
    }

    pub(crate) fn with_operands(&self, operands: impl IntoIterator<Item = Expr>) -> Self {
        Self::new(self.ty.clone(), self.kind.clone(), operands).or_at(self.span)
    }

    /// Returns the expressions that a nested operator evaluates on each tuple of the bag, rather
    /// than on the outer row.
    pub fn inner(&self) -> Vec<&Expr> {
        match &self.kind {
            ExprKind::Bag(BagOp::Step(step)) => step.expressions().iter().collect(),
            ExprKind::Bag(BagOp::Order(keys)) => keys.iter().map(|key| &key.value).collect(),
            _ => Vec::new(),
        }
    }

    /// Returns whether `test` holds for any subexpression, including those inside nested operators.
    pub fn any(&self, test: &mut dyn FnMut(&Expr) -> bool) -> bool {
        test(self) || self.operands.iter().chain(self.inner()).any(|part| part.any(test))
    }

    /// Calls `visit` with the index of each input column that the expression reads.
    pub fn visit_columns(&self, visit: &mut dyn FnMut(usize)) {
        match self.kind {
            ExprKind::Column(index) => visit(index),
            _ => self.operands.iter().for_each(|operand| operand.visit_columns(visit)),
        }
    }

    /// Returns whether `test` holds for every input column that the expression reads.
    pub fn reads_only(&self, test: impl Fn(usize) -> bool) -> bool {
        let mut all = true;
        self.visit_columns(&mut |index| all &= test(index));
        all
    }

    /// Returns a copy in which each column reference is replaced by `column(index)`.
    pub fn substitute(&self, column: &dyn Fn(usize) -> Expr) -> Self {
        let mut operands = self.operands.iter().map(|operand| operand.substitute(column));
        match self.kind {
            ExprKind::Column(index) => column(index),
            ExprKind::Field(index) => operands.next().map_or(self.clone(), |t| t.field(index)),
            _ => self.with_operands(operands),
        }
    }

    /// Returns a copy in which each scalar is replaced, including those inside nested operators.
    pub fn replace_scalars(&self, replace: &dyn Fn(&Relation, &Arc<Error>, &Type) -> Expr) -> Self {
        self.transform(&|part| match &part.kind {
            ExprKind::Scalar(relation, error) => Some(replace(relation, error, &part.ty)),
            _ => None,
        })
    }

    /// Returns a copy for one partition, in which RANDOM and UniqueID start that partition's own
    /// sequence.
    pub fn for_partition(&self, partition: usize) -> Self {
        self.transform(&|part| match (&part.kind, &part.operands[..]) {
            (ExprKind::Call(function), _) if function.counts_calls() => {
                let operands = part.operands.iter().map(|it| it.for_partition(partition)).collect();
                let kind = ExprKind::Call(function.for_partition(partition));
                Some(Self { kind, operands, ..part.clone() })
            }
            // LIMIT's count is evaluated for each batch and must always be the same, so it is left
            // unchanged.
            (ExprKind::Bag(BagOp::Limit), [bag, count]) => {
                Some(part.with_operands([bag.for_partition(partition), count.clone()]))
            }
            _ => None,
        })
    }

    /// Rewrites the expression top-down, including inside nested operators. It does not descend
    /// into a node that `replace` replaces.
    fn transform(&self, replace: &dyn Fn(&Expr) -> Option<Expr>) -> Self {
        if let Some(replacement) = replace(self) {
            return replacement;
        }
        let within = |expr: &Expr| expr.transform(replace);
        let kind = match &self.kind {
            ExprKind::Bag(BagOp::Step(step)) => ExprKind::Bag(BagOp::Step(step.map(within))),
            ExprKind::Bag(BagOp::Order(keys)) => {
                ExprKind::Bag(BagOp::Order(keys.iter().map(|key| key.map(within)).collect()))
            }
            other => other.clone(),
        };
        Self { kind, ..self.with_operands(self.operands.iter().map(within)) }
    }

    /// Returns whether the expression is cheap enough to evaluate twice.
    pub(crate) fn is_trivial(&self) -> bool {
        use ExprKind::*;
        !self.any(&mut |part| !matches!(part.kind, Column(_) | Literal(_) | Field(_) | Tuple))
    }

    pub(crate) fn is_bag(&self) -> bool {
        matches!(self.ty, Type::Bag(_))
    }

    /// Returns the function if this is a call that passes its bags in batches through `interface`.
    pub(crate) fn batched_call(
        &self,
        interface: BagInterface,
    ) -> Option<(&BoundUdfCall, &Batching)> {
        let ExprKind::UserCall(function) = &self.kind else { return None };
        Some((function, function.batching().filter(|it| it.interface == interface)?))
    }

    /// Returns whether this is SIZE or IsEmpty of a bag, which read none of the bag's fields.
    pub(crate) fn is_bag_size(&self) -> bool {
        matches!(&self.kind, ExprKind::Call(f) if ["IsEmpty", "SIZE", "BagSize"].contains(&f.name()))
            && matches!(&*self.operands, [Self { ty: Type::Bag(_), .. }])
    }

    pub fn is_deterministic(&self) -> bool {
        !self.is_random() && !self.calls_udf()
    }

    /// Returns whether the expression may be evaluated on more rows, or fewer, than the script gives it.
    pub fn is_pure(&self) -> bool {
        self.is_deterministic() && !self.can_fail()
    }

    /// Like [`Self::is_pure`], and the number of warnings does not change either.
    pub fn is_silent(&self) -> bool {
        self.is_pure() && !self.can_warn()
    }

    /// Returns whether two simple expressions are certain to give the same values.
    pub fn is_same_as(&self, other: &Self) -> bool {
        use ExprKind::*;
        let is_same_kind = match (&self.kind, &other.kind) {
            (Column(a), Column(b)) | (Field(a), Field(b)) => a == b,
            (Literal(a), Literal(b)) => {
                a == b && (a.is_null() || pigbook_data::key::is_plain(&self.ty))
            }
            (Cast { required: a, .. }, Cast { required: b, .. }) => a == b,
            (Compare(a), Compare(b)) => a == b,
            (Call(a), Call(b)) => a.name() == "MATCHES" && b.name() == a.name(),
            (InList(_), InList(_))
            | (Case, Case)
            | (And, And)
            | (Or, Or)
            | (Not, Not)
            | (IsNull, IsNull) => true,
            _ => false,
        };
        let mut pairs = self.operands.iter().zip(&*other.operands);
        is_same_kind
            && (self.ty == other.ty && self.operands.len() == other.operands.len())
            && pairs.all(|(a, b)| a.is_same_as(b))
    }

    pub fn is_random(&self) -> bool {
        self.any(&mut |part| matches!(&part.kind, ExprKind::Call(f) if !f.is_deterministic()))
    }

    /// Returns whether the expression calls RANDOM or UniqueID, whose results depend on how many
    /// rows came before.
    pub fn counts_calls(&self) -> bool {
        self.any(&mut |part| matches!(&part.kind, ExprKind::Call(f) if f.counts_calls()))
    }

    pub fn calls_udf(&self) -> bool {
        self.any(&mut |part| matches!(part.kind, ExprKind::UserCall(_)))
    }

    /// Returns whether evaluating the expression can produce a warning.
    pub fn can_warn(&self) -> bool {
        use ExprKind::*;
        self.any(&mut |part| match &part.kind {
            Arithmetic(ArithmeticOp::Divide | ArithmeticOp::Remainder) => true,
            Cast { .. } => !part.operands[0].ty.is_number(),
            Call(function) => {
                !(part.is_bag_size()
                    || ["MATCHES", "STARTSWITH", "ENDSWITH"].contains(&function.name()))
            }
            UserCall(_) | LookupInText(_) | WarnOfNulls(_) => true,
            _ => false,
        })
    }

    /// Returns whether evaluating the expression can raise an error. If so, the optimiser must not
    /// run it on rows that the script filters out first.
    pub fn can_fail(&self) -> bool {
        self.any(&mut |part| match &part.kind {
            ExprKind::Call(function) => function.can_fail(),
            ExprKind::Cast { required, .. } => {
                let safe = |ty: &Type| {
                    use Type::*;
                    matches!(ty, Boolean | Int | Long | Float | Double | Chararray)
                };
                *required || !safe(&part.ty) || part.operands[0].ty == Type::Dyn
            }
            ExprKind::Assert(_) | ExprKind::UserCall(_) => true,
            _ => false,
        })
    }
}

impl SortExpr {
    pub fn map(&self, change: impl FnOnce(&Expr) -> Expr) -> Self {
        Self { value: change(&self.value), descending: self.descending }
    }
}
