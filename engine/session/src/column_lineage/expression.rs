//! The lineage of expressions, and of the row operations that relations and bags share.

use std::collections::HashMap;

use pigbook_data::{Schema, Type, Value};
use pigbook_plan::{BagOp, Expr, ExprKind, Relation, RowOp};

use super::value::{Dependencies, ValueLineage};
use crate::FieldRole::{
    self, Aggregation, Conditional, Filter, Flatten, GroupBy, Sort, Transformation,
};

/// The lineage of a relation, or of the tuples of a bag.
#[derive(Clone, Default)]
pub(super) struct RowsLineage {
    pub row: ValueLineage,
    /// What decides which rows there are, and their order.
    pub rows: Dependencies,
}

/// The rows on which expressions are evaluated.
#[derive(Clone, Copy)]
pub(super) struct RowScope<'a> {
    /// The relations that have been traced, which include those that are read as scalars.
    pub traced: &'a HashMap<Relation, RowsLineage>,
    pub input: &'a RowsLineage,
    pub schema: &'a Schema,
}

impl RowsLineage {
    pub fn with_rows(&self, more: Dependencies) -> Self {
        Self { row: self.row.clone(), rows: [self.rows.clone(), more].into_iter().collect() }
    }

    fn of_bag(bag: &ValueLineage) -> Self {
        Self { row: ValueLineage { own: bag.own.direct(), ..bag.clone() }, rows: bag.own.clone() }
    }

    fn into_bag(self) -> ValueLineage {
        self.row.with(&self.rows)
    }
}

impl RowScope<'_> {
    /// Returns the dependencies of something that uses the values of `exprs` in `role`.
    pub fn uses<'e>(
        &self,
        exprs: impl IntoIterator<Item = &'e Expr>,
        role: FieldRole,
    ) -> Dependencies {
        exprs.into_iter().map(|expr| self.value(expr).all().used_as(role)).collect()
    }

    /// Returns the rows after a row operation, whose output has the schema `output`.
    pub fn step(&self, step: &RowOp, output: &Schema) -> RowsLineage {
        let mut rows = self.input.rows.clone();
        let columns = match step {
            RowOp::Filter(condition) => {
                return self.input.with_rows(self.uses([&**condition], Filter));
            }
            RowOp::Project(exprs) => exprs.iter().map(|expr| self.value(expr)).collect(),
            RowOp::Unnest(flattened) => {
                let mut columns = self.input.row.columns(self.schema);
                for &at in flattened {
                    let items = RowsLineage::of_bag(&columns[at]);
                    let counts = |role: FieldRole| if role.is_direct() { Flatten } else { role };
                    rows.add(&items.rows.map(|field, role| (field, counts(role))));
                    columns[at] = match self.schema.column(at).schema() {
                        Some(schema) => ValueLineage::tuple(items.row.columns(schema)),
                        None => items.row,
                    };
                }
                columns
            }
        };
        RowsLineage { row: ValueLineage::of_columns(output, columns), rows }
    }

    pub fn value(&self, expr: &Expr) -> ValueLineage {
        let operand = |at: usize| self.value(&expr.operands[at]);
        let operands = || Vec::from_iter(expr.operands.iter().map(|it| self.value(it)));
        let computed = |role| ValueLineage::from(self.uses(&*expr.operands, role));
        match &expr.kind {
            ExprKind::Column(index) => self.input.row.column(self.schema, *index),
            ExprKind::Scalar(relation, _) => {
                let RowsLineage { row, rows } = &self.traced[relation];
                row.column(&relation.schema, 0).with(rows)
            }
            ExprKind::Field(index) => operand(0).field(*index),
            ExprKind::Rest(start) => operand(0).skip(*start),
            ExprKind::Tuple => ValueLineage::tuple(operands()),
            ExprKind::Splice => {
                let schemas = expr.operands.iter().map(Expr::schema);
                ValueLineage::splice(&Vec::from_iter(operands().into_iter().zip(schemas)))
            }
            ExprKind::OrEmpty | ExprKind::WarnOfNulls(_) => operand(0),
            // An ASSERT's second operand is only for its message.
            ExprKind::Assert(_) => operand(0),
            ExprKind::Cast { .. } if is_declared_type(expr) => operand(0),
            ExprKind::Cast { .. } if expr.ty.schema().is_some() || expr.ty == Type::Dyn => {
                operand(0).used_as(Transformation)
            }
            ExprKind::IsNull if expr.operands[0].ty.schema().is_some() => {
                operand(0).own.used_as(Transformation).into()
            }
            ExprKind::Case => {
                let (mut conditions, mut branches) = (Dependencies::default(), Vec::new());
                for pair in expr.operands.chunks(2) {
                    conditions.add(&self.uses(&pair[..pair.len() - 1], Conditional));
                    branches.push(self.value(&pair[pair.len() - 1]));
                }
                ValueLineage::merge(&branches).used_as(Transformation).with(&conditions)
            }
            ExprKind::Coalesce => ValueLineage::merge(&operands()).used_as(Transformation),
            ExprKind::Fold(_) | ExprKind::Mode => computed(Aggregation),
            ExprKind::Bag(op) => self.nested(op, expr),
            ExprKind::UserCall(function) => {
                computed(role_in(expr)).own.through(function.name()).into()
            }
            ExprKind::Call(function) => self
                .structural_call(function.name(), expr)
                .unwrap_or_else(|| computed(role_in(expr))),
            _ => computed(Transformation),
        }
    }

    fn nested(&self, op: &BagOp, expr: &Expr) -> ValueLineage {
        let items = |bag: &Expr| RowsLineage::of_bag(&self.value(bag));
        let (input, schema) = (&items(&expr.operands[0]), &expr.operands[0].schema());
        let scope = RowScope { input, schema, ..*self };
        let output = match op {
            BagOp::Step(step) => scope.step(step, &expr.schema()),
            BagOp::Order(keys) => {
                input.with_rows(scope.uses(keys.iter().map(|it| &it.value), Sort))
            }
            BagOp::Distinct => input.with_rows(input.row.all().used_as(GroupBy)),
            BagOp::Limit => input.with_rows(self.uses(&expr.operands[1..], Filter)),
            BagOp::Cross => {
                let (mut columns, mut rows) = (Vec::new(), Dependencies::default());
                for bag in expr.operands.iter() {
                    let side = items(bag);
                    columns.extend(side.row.columns(&bag.schema()));
                    rows.add(&side.rows);
                }
                RowsLineage { row: ValueLineage::tuple(columns), rows }
            }
        };
        output.into_bag()
    }

    /// Traces the built-in functions that move their arguments' parts and do not combine them.
    fn structural_call(&self, name: &str, expr: &Expr) -> Option<ValueLineage> {
        let values = || expr.operands.iter().map(|it| self.value(it));
        let is_open = |it: &Expr| matches!(&it.ty, Type::Tuple(row) if row.element().is_some());
        // A star on rows of unknown width arrives as one open tuple of all the arguments.
        if expr.operands.iter().any(is_open) {
            return None;
        }
        match (name.rsplit('.').next()?, &expr.operands[..]) {
            ("SIZE" | "IsEmpty" | "BagSize", [bag @ Expr { ty: Type::Bag(_), .. }]) => {
                Some(self.value(bag).own.used_as(Aggregation).into())
            }
            ("TOTUPLE", _) => Some(ValueLineage::tuple(values())),
            ("CubeDimensions" | "RollupDimensions", _) => {
                Some(ValueLineage::tuple(values()).used_as(Transformation))
            }
            ("TOBAG", all) if all.iter().all(|it| it.ty != Type::Dyn) => {
                let item = |(value, it): (ValueLineage, &Expr)| match it.ty {
                    Type::Tuple(_) => value,
                    _ => ValueLineage::tuple([value]),
                };
                Some(ValueLineage::merge(&Vec::from_iter(values().zip(all).map(item))))
            }
            ("TOP", [count, Expr { kind: ExprKind::Literal(Value::Int(key)), .. }, bag]) => {
                let bag = self.value(bag);
                let key = RowsLineage::of_bag(&bag).row.field(usize::try_from(*key).ok()?);
                Some(bag.with(&key.all().used_as(Sort)).with(&self.uses([count], Filter)))
            }
            _ => None,
        }
    }
}

/// Returns the role of a function's arguments: a function of a bag aggregates its tuples.
fn role_in(call: &Expr) -> FieldRole {
    let has_bag = call.operands.iter().any(|operand| matches!(operand.ty, Type::Bag(_)));
    if has_bag { Aggregation } else { Transformation }
}

/// Returns whether a cast only gives a field of an open tuple the type that it is declared with.
fn is_declared_type(cast: &Expr) -> bool {
    let Expr { kind: ExprKind::Field(index), operands, .. } = &cast.operands[0] else {
        return false;
    };
    operands[0].schema().fields().get(*index).is_some_and(|field| field.ty == cast.ty)
}
