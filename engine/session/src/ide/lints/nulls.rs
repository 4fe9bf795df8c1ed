//! The lints about nulls.

use std::collections::HashSet;

use pigbook_functions::aggregate::AggregateKind;
use pigbook_plan::{BagOp, EquiJoinKind, Expr, ExprKind, Relation, RelationOp, RowOp};
use pigbook_syntax::Span;
use pigbook_syntax::ast::{self, ExprKind as Syntax, Literal, OperatorKind};

use super::{BoundStatement, as_call};

/// Why a column is expected to hold nulls. Any loaded field may, but that alone is no sign of a
/// mistake.
#[derive(PartialEq)]
enum NullSource {
    OuterJoin,
    /// A branch that gives null, or a map's key that may be missing.
    Expression,
}

pub(super) fn comparisons(statement: &BoundStatement) -> Vec<Span> {
    let is_null = |side: &ast::Expr| side.kind == Syntax::Literal(Literal::Null);
    let mut found = Vec::new();
    for expr in &statement.expressions {
        match &expr.kind {
            Syntax::Compare { .. } | Syntax::In { .. } => {
                found.extend(expr.operands().into_iter().any(is_null).then_some(expr.span));
            }
            Syntax::Case { subject: Some(subject), branches, .. } => {
                let compared = branches.iter().map(|it| &it.when).chain([&**subject]);
                found.extend(compared.filter(|it| is_null(it)).map(|it| it.span));
            }
            _ => {}
        }
    }
    found
}

/// Finds each COUNT of a group's whole rows whose first field is expected to hold nulls.
pub(super) fn counts(statement: &BoundStatement) -> Vec<Span> {
    counts_of(statement, |rows| null_source(rows, 0).is_some())
}

/// Finds each other such COUNT, unless the script itself keeps nulls out of the first field.
pub(super) fn unguarded_counts(statement: &BoundStatement) -> Vec<Span> {
    counts_of(statement, |rows| null_source(rows, 0).is_none() && may_be_null(rows, 0))
}

fn counts_of(statement: &BoundStatement, skips_some: fn(&Relation) -> bool) -> Vec<Span> {
    let mut found = Vec::new();
    for operator in &statement.operators {
        let OperatorKind::Foreach { input, .. } = &operator.kind else { continue };
        let skips_rows = |expr: &ast::Expr| {
            let ("COUNT", [bag]) = as_call(expr)? else { return None };
            let rows = grouped_rows(
                statement.resolution.relation(input)?,
                statement.resolution.expression(bag)?,
            )?;
            (rows.schema.fields().len() != 1 && skips_some(rows)).then_some(())
        };
        let expressions = ast::Expr::with_descendants(operator.expressions()).into_iter();
        found.extend(expressions.filter(|expr| skips_rows(expr).is_some()).map(|expr| expr.span));
    }
    found
}

/// Finds each condition of a FILTER that cannot hold for the rows that an outer join filled with
/// nulls. `IS NOT NULL` is left alone, since it says what it does.
pub(super) fn outer_join_filters(statement: &BoundStatement) -> Vec<Span> {
    let mut found = Vec::new();
    for kind in statement.kinds() {
        let OperatorKind::Filter { input, condition } = kind else { continue };
        let Some(input) = statement.resolution.relation(input) else { continue };
        let is_padded = |value: &ast::Expr| {
            let is_from_join = |column| null_source(input, column) == Some(NullSource::OuterJoin);
            statement.resolution.expression(value).is_some_and(|it| passes_null(it, &is_from_join))
        };
        let conditions = if let Syntax::And(all) = &condition.kind {
            &all[..]
        } else {
            std::slice::from_ref(condition)
        };
        found.extend(conditions.iter().filter(|it| needs_value(it, &is_padded)).map(|it| it.span));
    }
    found
}

/// Returns whether a value is null whenever the columns that `is_null` picks are.
fn passes_null(value: &Expr, is_null: &dyn Fn(usize) -> bool) -> bool {
    match value.kind {
        ExprKind::Column(column) => is_null(column),
        ExprKind::Cast { .. }
        | ExprKind::Arithmetic(_)
        | ExprKind::Negate
        | ExprKind::Lookup(_) => value.operands.iter().any(|operand| passes_null(operand, is_null)),
        _ => false,
    }
}

/// Returns whether a condition is never true when the values that `is_null` picks are null.
fn needs_value(condition: &ast::Expr, is_null: &dyn Fn(&ast::Expr) -> bool) -> bool {
    match &condition.kind {
        Syntax::Compare { left, right, .. } => is_null(left) || is_null(right),
        Syntax::Matches { text: value, .. } | Syntax::In { value, .. } => is_null(value),
        Syntax::And(all) => all.iter().any(|it| needs_value(it, is_null)),
        Syntax::Or(all) => all.iter().all(|it| needs_value(it, is_null)),
        Syntax::Not(inner) => !matches!(inner.kind, Syntax::And(_)) && needs_value(inner, is_null),
        _ => false,
    }
}

/// Returns the relation whose rows fill `bag`, if that is a bag of a GROUP with no filter on its first
/// field.
fn grouped_rows<'a>(input: &'a Relation, mut bag: &Expr) -> Option<&'a Relation> {
    while match &bag.kind {
        ExprKind::OrEmpty | ExprKind::Bag(BagOp::Order(_) | BagOp::Distinct | BagOp::Limit) => true,
        ExprKind::Bag(BagOp::Step(RowOp::Filter(condition))) => condition.reads_only(|it| it != 0),
        _ => false,
    } {
        bag = &bag.operands[0];
    }
    let mut group = input;
    while let RelationOp::Row(RowOp::Filter(_)) = group.op {
        group = &group.inputs[0];
    }
    match (&group.op, &bag.kind) {
        (RelationOp::Group { .. }, ExprKind::Column(column)) => {
            group.inputs.get(column.checked_sub(1)?)
        }
        _ => None,
    }
}

/// Follows a column down the plan, to where its nulls are made.
fn null_source(mut relation: &Relation, mut column: usize) -> Option<NullSource> {
    loop {
        let input = relation.inputs.first()?;
        relation = match &relation.op {
            RelationOp::Row(RowOp::Project(exprs)) => {
                let expr = exprs.get(column)?;
                let Some(source) = column_of(expr) else {
                    return makes_nulls(expr).then_some(NullSource::Expression);
                };
                column = source;
                input
            }
            // A filter on the column has probably dealt with its nulls.
            RelationOp::Row(RowOp::Filter(condition))
                if condition.reads_only(|it| it != column) =>
            {
                input
            }
            RelationOp::Distinct | RelationOp::Order(_) | RelationOp::Limit(_) => input,
            RelationOp::Join { kind, .. } => {
                let side = usize::from(column >= input.schema.width());
                match (kind, side) {
                    (EquiJoinKind::Full, _)
                    | (EquiJoinKind::Left, 1)
                    | (EquiJoinKind::Right, 0) => {
                        return Some(NullSource::OuterJoin);
                    }
                    _ => column -= side * input.schema.width(),
                }
                &relation.inputs[side]
            }
            _ => return None,
        };
    }
}

/// Returns false if a column is a constant, a count or a rank, or if it has been filtered or joined on.
fn may_be_null(relation: &Relation, column: usize) -> bool {
    let (mut pending, mut seen) = (vec![(relation, column)], HashSet::new());
    while let Some((relation, column)) = pending.pop() {
        if !seen.insert((relation.id, column)) {
            continue;
        }
        let Some(input) = relation.inputs.first() else { return true };
        match &relation.op {
            RelationOp::Row(RowOp::Project(exprs)) => match exprs.get(column).map(|it| &it.kind) {
                Some(ExprKind::Column(source)) => pending.push((input, *source)),
                Some(ExprKind::Literal(value)) if !value.is_null() => {}
                Some(ExprKind::Fold(AggregateKind::Count)) => {}
                _ => return true,
            },
            RelationOp::Row(RowOp::Filter(condition)) => {
                pending.extend(condition.reads_only(|it| it != column).then_some((input, column)));
            }
            RelationOp::Row(RowOp::Unnest(bags)) if !bags.contains(&column) => {
                pending.push((input, column))
            }
            RelationOp::Distinct
            | RelationOp::Order(_)
            | RelationOp::Limit(_)
            | RelationOp::Union => {
                pending.extend(relation.inputs.iter().map(|input| (input, column)));
            }
            RelationOp::Rank { .. } => pending.extend(column.checked_sub(1).map(|it| (input, it))),
            RelationOp::Join { left, right, kind, .. } => {
                let side = usize::from(column >= input.schema.width());
                let column = column - side * input.schema.width();
                let is_key = [left, right][side].iter().any(|key| column_of(key) == Some(column));
                match (kind, side) {
                    (EquiJoinKind::Inner, _) if is_key => {}
                    (EquiJoinKind::Inner, _)
                    | (EquiJoinKind::Left, 0)
                    | (EquiJoinKind::Right, 1) => {
                        pending.push((&relation.inputs[side], column));
                    }
                    _ => return true,
                }
            }
            _ => return true,
        }
    }
    false
}

fn column_of(expr: &Expr) -> Option<usize> {
    match expr.kind {
        ExprKind::Column(column) => Some(column),
        ExprKind::Cast { .. } => column_of(&expr.operands[0]),
        _ => None,
    }
}

fn makes_nulls(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Literal(value) => value.is_null(),
        ExprKind::Lookup(_) => true,
        ExprKind::Cast { .. } => makes_nulls(&expr.operands[0]),
        ExprKind::Case => expr
            .operands
            .iter()
            .any(|it| matches!(it.kind, ExprKind::Literal(_) | ExprKind::Case) && makes_nulls(it)),
        _ => false,
    }
}
