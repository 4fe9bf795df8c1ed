//! Rewrites a GROUP that flattens one bag, and at most aggregates the others, into joins.
//!
//! The flattened input is joined to the aggregates of each input that has some. So a COGROUP and a
//! test of IsEmpty become a semi-join or an anti-join, and an aggregate beside a FLATTEN needs no
//! bag. A join does not keep a group's rows together, so the rule applies only where no later
//! statement can tell their order.

use std::collections::HashSet;

use pigbook_data::{Type, Value, key};
use pigbook_functions::aggregate::AggregateKind;

use super::empty_bags::rejects_empty_bag;
use super::fuse::AggregationBuilder;
use super::groups::{
    BagAsFilterSortProject, GroupProjectPattern, beneath_unnest, without_inner_projections,
};
use super::{rebuilt, rewrite};
use crate::{
    EquiJoinKind, Expr, ExprKind, GroupKeyColumns, Relation, RelationOp, RowOp, StatementRef,
    inputs_first, order,
};

/// While the aggregates are collected, their numbers are not yet known. So column `at` of the
/// aggregation of input `i` is numbered `(i + 1) * STRIDE + at`.
const STRIDE: usize = 1 << 32;
const MAX_INPUTS: usize = 16;

pub(super) fn flatten_by_joins(
    roots: &[Relation],
    skewed: &HashSet<StatementRef>,
) -> Vec<Relation> {
    let (mut needed, mut chosen) = (HashSet::<Relation>::from_iter(roots.to_vec()), HashSet::new());
    let mut ordered = needed.clone();
    for node in inputs_first(roots).into_iter().rev() {
        if !needed.contains(&node) {
            continue;
        }
        needed.extend(node.scalars());
        // The new plan does not have the nodes down to the GROUP, which would ask for an order.
        if !ordered.contains(&node) && as_joins(&node, skewed).is_some() {
            let mut step = &node;
            while let RelationOp::Row(_) = step.op {
                step = &step.inputs[0];
                needed.extend(step.scalars());
            }
            needed.extend(step.inputs.iter().cloned());
            chosen.insert(node);
            continue;
        }
        needed.extend(node.inputs.iter().cloned());
        if order::shows_input_order(&node, ordered.contains(&node)) {
            ordered.extend(node.inputs.iter().cloned());
        }
    }
    if chosen.is_empty() {
        return roots.to_vec();
    }
    rewrite(roots, |old, op, inputs| {
        let node = rebuilt(old, op, inputs);
        chosen.contains(old).then(|| as_joins(&node, skewed)).flatten().unwrap_or(node)
    })
}

fn as_joins(unnest: &Relation, skewed: &HashSet<StatementRef>) -> Option<Relation> {
    let RelationOp::Row(RowOp::Unnest(bags)) = &unnest.op else { return None };
    let &[flattened] = &bags[..] else { return None };
    let (projection, later_filters) = beneath_unnest(unnest, bags);
    let projection = without_inner_projections(projection);
    let GroupProjectPattern { group, keys, filters, exprs } = GroupProjectPattern::of(&projection)?;
    let items = BagAsFilterSortProject::of(&exprs[flattened], &group.inputs)?;
    let (own, label) = (items.input, &group.label);
    let alone = |input: usize| GroupKeyColumns::new(&keys[input..=input]);
    let GroupKeyColumns { inputs: parts, whole } = alone(own);
    let (parts, item) = (parts.concat(), Expr::tuple(items.columns));
    // A key that is a tuple in one input and separate fields in another is not plain in both.
    let is_plain = |input| {
        alone(input).inputs[0]
            .iter()
            .map(|it| it.ty.clone())
            .eq(parts.iter().map(|it| it.ty.clone()))
    };
    let has_constant = keys.iter().any(|it| it.as_literal().is_some());
    if group.inputs.len() > MAX_INPUTS
        || (has_constant && keys.len() > 1)
        || !parts.iter().all(|part| key::is_plain(&part.ty))
        || !(0..keys.len()).all(is_plain)
        || keys.iter().any(Expr::can_fail)
        || !items
            .order
            .iter()
            .map(|it| &it.value)
            .chain(&items.conditions)
            .chain([&item])
            .all(Expr::is_silent)
    {
        return None;
    }

    let builder = |input: usize| {
        AggregationBuilder::new(
            &group.inputs[input..=input],
            &keys[input..=input],
            label,
            skewed.contains(label),
        )
    };
    let mut inputs = Vec::from_iter((0..keys.len()).map(builder));
    let mut rewrite =
        |expr: &Expr| with_aggregates(expr, &whole, &mut inputs).filter(Expr::is_silent);
    let conditions =
        filters.iter().map(|(condition, node)| Some((rewrite(condition)?, &node.label)));
    let conditions = conditions.collect::<Option<Vec<_>>>()?;
    let output = |(at, expr)| match at == flattened {
        true => Some(Expr::new(item.ty.clone(), ExprKind::Column(parts.len()), [])),
        false => rewrite(expr),
    };
    let outputs = exprs.iter().enumerate().map(output).collect::<Option<Vec<_>>>()?;
    // The key of the flattened input would be computed twice, and so would warn twice.
    if inputs.iter().any(|it| it.can_fail) || (inputs[own].has_aggregates() && keys[own].can_warn())
    {
        return None;
    }

    // The item's fields stay separate columns, so that later conditions on them can be pushed down.
    let filter = |rows: Relation, condition| rows.filter(condition, &projection.label);
    let rows = items.conditions.into_iter().fold(group.inputs[own].clone(), filter);
    let mut joined = rows.project([&parts[..], &item.operands].concat(), label);
    let mut columns = Expr::columns(&joined.schema);
    let fields = columns.split_off(parts.len());
    let left = columns.clone();
    columns.push(Expr::tuple(fields));
    let is_inner = |input: usize| filters.iter().any(|(it, _)| rejects_empty_bag(it, input + 1));
    let mut aggregated =
        Vec::from_iter((0..inputs.len()).filter(|&at| inputs[at].has_aggregates()));
    aggregated.sort_by_key(|&input| (input == own, !is_inner(input)));
    let mut aggregates = vec![Vec::new(); inputs.len()];
    for input in aggregated {
        let (groups, start) = (inputs[input].aggregation(), joined.schema.width());
        let kind =
            if input == own || is_inner(input) { EquiJoinKind::Inner } else { EquiJoinKind::Left };
        let right = Expr::columns(&groups.schema)[..left.len()].to_vec();
        let RelationOp::Aggregate { folds, .. } = groups.op.clone() else { return None };
        let join =
            RelationOp::Join { left: left.clone(), right, kind, null_equals_null: input == own };
        joined = Relation::new(join, vec![joined, groups], label);
        let result = |(at, fold): (usize, &AggregateKind)| {
            let value = Expr::column(&joined.schema, start + left.len() + at);
            let zero = Expr::literal(Type::Long, Value::Long(0));
            match (fold, kind) {
                (AggregateKind::Count, EquiJoinKind::Left) => {
                    Expr::new(Type::Long, ExprKind::Coalesce, [value, zero])
                }
                _ => value,
            }
        };
        aggregates[input] =
            left.iter().cloned().chain(folds.iter().enumerate().map(result)).collect();
    }
    let resolved = |expr: &Expr| {
        expr.substitute(&|at| match at / STRIDE {
            0 => columns[at].clone(),
            input => aggregates[input - 1][at % STRIDE].clone(),
        })
    };
    let kept =
        conditions.iter().fold(joined, |rows, (test, label)| rows.filter(resolved(test), label));
    let flat = kept.project(outputs.iter().map(resolved).collect(), &projection.label);
    let flat = later_filters
        .iter()
        .fold(flat, |rows, (test, node)| rows.filter(Expr::clone(test), &node.label));
    Some(flat.with_schema(unnest.schema.clone()))
}

/// Rewrites an expression on a group to read its key, which is `whole`, and the aggregates of
/// `inputs`. Returns `None` if it needs an actual bag.
fn with_aggregates(expr: &Expr, whole: &Expr, inputs: &mut [AggregationBuilder]) -> Option<Expr> {
    if expr.reads_only(|at| at == 0) {
        return Some(expr.substitute(&|_| whole.clone()));
    }
    if matches!(expr.kind, ExprKind::Fold(_) | ExprKind::Mode) || expr.is_bag_size() {
        let input = (0..inputs.len()).find(|input| expr.reads_only(|at| at == input + 1))?;
        let value = inputs[input].rewrite_for_bag(expr, input + 1)?;
        let schema = inputs[input].aggregation().schema.clone();
        let column =
            |at| Expr::new(schema.column(at), ExprKind::Column((input + 1) * STRIDE + at), []);
        return Some(value.substitute(&column));
    }
    let operands = expr.operands.iter().map(|operand| with_aggregates(operand, whole, inputs));
    let operands = operands.collect::<Option<Vec<_>>>()?;
    (!operands.is_empty()).then(|| expr.with_operands(operands))
}
