//! Plans MODE and quantiles with operators that spill, so that no group has to fit in memory.
//!
//! Each function takes `rows`, whose last column is the value and whose other columns are the key.

use pigbook_data::{Type, Value};
use pigbook_functions::aggregate::AggregateKind;

use crate::{
    ArithmeticOp, ComparisonOp, EquiJoinKind, Expr, ExprKind, Relation, RelationOp, SortExpr,
    StatementRef,
};

/// Counts the rows with each key and value. Returns the counts, and an expression over them: the
/// tuple of the negated count and the value. A group's least tuple holds its mode. A null has the
/// count 0, so it is the mode only if there is no other value.
pub(super) fn frequencies(rows: &Relation, label: &StatementRef) -> (Relation, Expr) {
    let (mut columns, keys) = (Expr::columns(&rows.schema), rows.schema.width());
    columns.push(columns[keys - 1].clone());
    let count = RelationOp::Aggregate { keys, folds: vec![AggregateKind::Count] };
    let counts = rows.project(columns, label).then(count, label);
    let [value, count] = [keys - 1, keys].map(|at| Expr::column(&counts.schema, at));
    (counts, Expr::tuple([Expr::new(Type::Long, ExprKind::Negate, [count]), value]))
}

/// Sorts and numbers the rows, and joins each key to the two rows around its quantile. Returns a
/// row for each key that has a value, starting with the key, and the quantile as an expression.
pub(super) fn sorted_quantile(
    rows: &Relation,
    fraction: f64,
    label: &StatementRef,
) -> (Relation, Expr) {
    use ArithmeticOp::{Add, Multiply, Subtract};
    let (columns, keys) = (Expr::columns(&rows.schema), rows.schema.width() - 1);
    let is_null = Expr::predicate(ExprKind::IsNull, [columns[keys].clone()]);
    let order = columns.into_iter().map(|value| SortExpr { value, descending: false });
    let ranked = rows
        .filter(Expr::predicate(ExprKind::Not, [is_null]), label)
        .then(RelationOp::Order(order.collect()), label)
        .then(RelationOp::Rank { ties: Vec::new(), dense: false }, label);
    let mut columns = Expr::columns(&ranked.schema);
    let (value, rank) = (columns.remove(keys + 1), columns.remove(0));
    let values = ranked.project(vec![rank.clone(), value], label);

    columns.extend([rank.clone(), rank]);
    let folds = vec![AggregateKind::Min, AggregateKind::Max];
    let ranges = ranked.project(columns, label).then(RelationOp::Aggregate { keys, folds }, label);
    let [first, last] = [keys, keys + 1].map(|at| Expr::column(&ranges.schema, at));
    let cast = |value: Expr, ty| value.cast(&ty, "a position");
    let steps = cast(arithmetic(Subtract, last, first.clone()), Type::Double);
    let position = arithmetic(Multiply, double(fraction), steps);
    let whole = cast(position.clone(), Type::Long);
    let weight = arithmetic(Subtract, position, cast(whole.clone(), Type::Double));
    let low = arithmetic(Add, first, whole);
    let next = arithmetic(Add, low.clone(), Expr::literal(Type::Long, Value::Long(1)));
    let high = Expr::if_else(equal(weight.clone(), double(0.0)), low.clone(), next);

    let with_value = |left: Relation, rank: Expr| {
        let right = vec![Expr::column(&values.schema, 0)];
        let join = RelationOp::join(vec![rank], right, EquiJoinKind::Inner);
        Relation::new(join, vec![left, values.clone()], label)
    };
    let joined = with_value(with_value(ranges, low), high);
    let [low, high] = [keys + 3, keys + 5].map(|at| Expr::column(&joined.schema, at));
    let from_low =
        arithmetic(Multiply, low.clone(), arithmetic(Subtract, double(1.0), weight.clone()));
    let between = arithmetic(Add, from_low, arithmetic(Multiply, high.clone(), weight));
    (joined, Expr::if_else(equal(low.clone(), high), low, between))
}

fn arithmetic(operator: ArithmeticOp, left: Expr, right: Expr) -> Expr {
    Expr::new(left.ty.clone(), ExprKind::Arithmetic(operator), [left, right])
}

fn equal(left: Expr, right: Expr) -> Expr {
    Expr::predicate(ExprKind::Compare(ComparisonOp::Equal), [left, right])
}

fn double(number: f64) -> Expr {
    Expr::literal(Type::Double, Value::Double(number))
}
