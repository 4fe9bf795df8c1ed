//! Filter pushdown: moves filters towards the loads, so that fewer rows are parsed, computed and
//! joined.

use std::collections::HashSet;
use std::ops::Range;

use super::{rebuilt, rewrite};
use crate::{
    EquiJoinKind, Expr, ExprKind, Relation, RelationOp, RowOp, StatementRef, consumer_counts,
};

/// The most nodes that a filter is pushed past, and the most conjuncts that it is split into. This
/// bounds the work for each filter in a long script.
const MAX_PUSHDOWN_DEPTH: usize = 32;

pub(super) fn push_down(roots: &[Relation], splits_conjuncts: bool) -> Vec<Relation> {
    rewrite_filters(roots, splits_conjuncts, |rule, input, condition| {
        rule.filter(input, condition, MAX_PUSHDOWN_DEPTH)
    })
}

/// Beneath each filter that reads both sides of a join, adds those that it implies for each side.
pub(super) fn add_implied(roots: &[Relation]) -> Vec<Relation> {
    rewrite_filters(roots, true, |rule, input, condition| {
        rule.with_implied(input, condition, MAX_PUSHDOWN_DEPTH)
            .filter(condition.clone(), rule.label)
    })
}

/// Replaces each filter by what `apply` makes of its input and its condition.
fn rewrite_filters(
    roots: &[Relation],
    splits_conjuncts: bool,
    apply: fn(&PushDownFilter, &Relation, &Expr) -> Relation,
) -> Vec<Relation> {
    let consumers = consumer_counts(roots);
    let mut shared = HashSet::new();
    // Copies of a projection that can warn must all see the same rows, or the warning counts would
    // be wrong.
    let can_warn = |node: &Relation| matches!(&node.op, RelationOp::Row(RowOp::Project(exprs)) if exprs.iter().any(Expr::can_warn));
    let (mut seen, labels) = (HashSet::new(), consumers.keys().filter(|it| can_warn(it)));
    let copied: HashSet<_> = labels.map(|it| &it.label).filter(|it| !seen.insert(*it)).collect();
    rewrite(roots, |old, op, inputs| {
        let new = match &op {
            RelationOp::Row(RowOp::Filter(condition)) => {
                let rule = PushDownFilter { shared: &shared, label: &old.label, splits_conjuncts };
                let filtered = apply(&rule, &inputs[0], condition);
                // `with_schema` makes a new node, so a shared input keeps its own schema.
                filtered.with_schema(old.schema.clone())
            }
            _ => rebuilt(old, op, inputs),
        };
        if consumers[old] > 1 || copied.contains(&old.label) {
            shared.insert(new.clone());
        }
        new
    })
}

/// Pushes the condition of one FILTER down the plan.
struct PushDownFilter<'a> {
    /// The nodes that have other readers too. A filter must not be pushed beneath them.
    shared: &'a HashSet<Relation>,
    label: &'a StatementRef,
    /// Whether the parts of an AND are pushed separately.
    splits_conjuncts: bool,
}

impl PushDownFilter<'_> {
    /// Applies each conjunct of the condition as its own filter, as far down as it can go, so that
    /// later conjuncts see fewer rows.
    fn filter(&self, input: &Relation, condition: &Expr, reach: usize) -> Relation {
        let mut parts = if self.splits_conjuncts && !condition.counts_calls() {
            conjuncts(condition)
        } else {
            Vec::new()
        };
        if !(1..=MAX_PUSHDOWN_DEPTH).contains(&parts.len()) {
            parts = vec![condition.clone()];
        }
        let mut relation = input.clone();
        let mut remaining = Vec::new();
        for part in &parts {
            // A conjunct that can fail may rely on earlier ones as guards, so it must not overtake
            // them.
            let may_lead = remaining.is_empty() || !part.can_fail();
            match may_lead.then(|| self.push_beneath(&relation, part, reach)).flatten() {
                Some(pushed) => relation = pushed,
                None => remaining.push(part.clone()),
            }
        }
        remaining.into_iter().fold(relation, |relation, part| relation.filter(part, self.label))
    }

    /// Returns `node` with the condition applied to its inputs, or `None` if that could change the
    /// result.
    fn push_beneath(&self, node: &Relation, condition: &Expr, reach: usize) -> Option<Relation> {
        if reach == 0 || self.shared.contains(node) || !condition.is_deterministic() {
            return None;
        }
        // Filtering the input of RANDOM would change the numbers that the remaining rows get.
        if node.op.counts_calls() {
            return None;
        }
        let filter =
            |at: usize, condition: &Expr| self.filter(&node.inputs[at], condition, reach - 1);
        // Beneath an operator that drops rows, the condition would see extra rows, on which it must
        // not fail.
        let safe = !condition.can_fail();
        let inputs = match &node.op {
            RelationOp::Row(RowOp::Project(exprs))
                if condition.reads_only(|at| exprs[at].is_trivial()) =>
            {
                vec![filter(0, &condition.substitute(&|at| exprs[at].clone()))]
            }
            RelationOp::Row(RowOp::Unnest(bags))
                if safe && condition.reads_only(|at| !bags.contains(&at)) =>
            {
                vec![filter(0, condition)]
            }
            // Two filters change places only if that lets the later one go further down.
            RelationOp::Row(RowOp::Filter(earlier))
                if safe && earlier.is_silent() && !condition.can_warn() =>
            {
                vec![self.push_beneath(&node.inputs[0], condition, reach - 1)?]
            }
            RelationOp::Order(_) | RelationOp::Union => {
                (0..node.inputs.len()).map(|at| filter(at, condition)).collect()
            }
            RelationOp::Group { keys, .. }
                if condition.reads_only(|at| at == 0) && keys.iter().all(can_filter_by_key) =>
            {
                let on_key =
                    |(at, key): (usize, &Expr)| filter(at, &condition.substitute(&|_| key.clone()));
                keys.iter().enumerate().map(on_key).collect()
            }
            RelationOp::Join { .. } | RelationOp::Cross if safe => {
                let kind = match node.op {
                    RelationOp::Join { kind, .. } => kind,
                    _ => EquiJoinKind::Inner,
                };
                let (left, right) = (&node.inputs[0], &node.inputs[1]);
                let width = left.schema.width();
                if matches!(kind, EquiJoinKind::Inner | EquiJoinKind::Left)
                    && condition.reads_only(|at| at < width)
                {
                    vec![filter(0, condition), right.clone()]
                } else if matches!(kind, EquiJoinKind::Inner | EquiJoinKind::Right)
                    && condition.reads_only(|at| at >= width)
                {
                    let shifted =
                        condition.substitute(&|at| Expr::column(&right.schema, at - width));
                    vec![left.clone(), filter(1, &shifted)]
                } else {
                    return None;
                }
            }
            _ => return None,
        };
        Some(node.with_inputs(inputs))
    }

    /// Returns `node` without some of the rows that fail `condition`, which is left for the caller
    /// to apply.
    fn with_implied(&self, node: &Relation, condition: &Expr, reach: usize) -> Relation {
        let kind = match &node.op {
            _ if reach == 0 || self.shared.contains(node) => return node.clone(),
            _ if !node.op.expressions().into_iter().all(Expr::is_pure) => return node.clone(),
            RelationOp::Row(RowOp::Filter(_)) if condition.is_pure() => {
                let input = self.with_implied(&node.inputs[0], condition, reach - 1);
                return if input == node.inputs[0] {
                    node.clone()
                } else {
                    node.with_inputs(vec![input])
                };
            }
            RelationOp::Join { kind, .. } if condition.is_pure() => *kind,
            RelationOp::Cross if condition.is_pure() => EquiJoinKind::Inner,
            _ => return node.clone(),
        };
        let width = node.inputs[0].schema.width();
        let side = |(input, columns, outer): (&Relation, Range<usize>, _)| {
            let Some(part) = implied(condition, &columns)
                .filter(|_| kind == EquiJoinKind::Inner || kind == outer)
            else {
                return input.clone();
            };
            let part = part.substitute(&|at| Expr::column(&input.schema, at - columns.start));
            // The part may in turn read both sides of an earlier join, and then stays above that.
            self.push_beneath(input, &part, reach - 1).unwrap_or_else(|| {
                self.with_implied(input, &part, reach - 1).filter(part, self.label)
            })
        };
        let sides = [
            (&node.inputs[0], 0..width, EquiJoinKind::Left),
            (&node.inputs[1], width..usize::MAX, EquiJoinKind::Right),
        ];
        let inputs = Vec::from(sides.map(side));
        if inputs == node.inputs { node.clone() } else { node.with_inputs(inputs) }
    }
}

/// Splits a condition at each AND. What all the alternatives of an OR require is split off too.
fn conjuncts(condition: &Expr) -> Vec<Expr> {
    let split = |it: &Expr| {
        if let ExprKind::And = it.kind { it.operands.to_vec() } else { vec![it.clone()] }
    };
    match condition.kind {
        ExprKind::And => condition.operands.iter().flat_map(conjuncts).collect(),
        ExprKind::Or if condition.is_silent() => {
            let mut alternatives = Vec::from_iter(condition.operands.iter().map(split));
            let mut common = alternatives[0].clone();
            common.truncate(MAX_PUSHDOWN_DEPTH);
            common.retain(|part| {
                alternatives.iter().all(|parts| parts.iter().any(|it| it.is_same_as(part)))
            });
            if common.is_empty() {
                return vec![condition.clone()];
            }
            alternatives.iter_mut().for_each(|parts| {
                parts.retain(|it| !common.iter().any(|part| it.is_same_as(part)))
            });
            // An alternative with nothing left is true, and so is the whole OR.
            if alternatives.iter().all(|parts| !parts.is_empty()) {
                common.push(condition.with_operands(
                    alternatives.into_iter().map(|parts| Expr::predicate(ExprKind::And, parts)),
                ));
            }
            common
        }
        _ => vec![condition.clone()],
    }
}

/// Returns a condition on only `columns` that is true for every row for which `condition` is.
fn implied(condition: &Expr, columns: &Range<usize>) -> Option<Expr> {
    let parts = condition.operands.iter().map(|part| implied(part, columns));
    let parts: Vec<Expr> = match condition.kind {
        ExprKind::And => parts.flatten().collect(),
        ExprKind::Or => parts.collect::<Option<_>>()?,
        _ => {
            let is_own = condition.reads_only(|at| columns.contains(&at))
                && !condition.reads_only(|_| false);
            return (is_own && !condition.can_warn()).then(|| condition.clone());
        }
    };
    (!parts.is_empty()).then(|| condition.with_operands(parts))
}

/// Returns whether a filter on a group's key can be applied to the input rows instead. Rows with
/// equal keys must then all pass or all fail, which is not so for the decimals 1.0 and 1.00.
pub fn can_filter_by_key(key: &Expr) -> bool {
    match key.kind {
        ExprKind::Tuple => key.operands.iter().all(can_filter_by_key),
        _ => key.is_deterministic() && pigbook_data::key::is_plain(&key.ty),
    }
}
