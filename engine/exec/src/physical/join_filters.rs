//! Plans join filters: the keys of the input of a JOIN or COGROUP that is computed first filter the
//! other inputs, as close to their scans as possible.

use std::collections::HashMap;
use std::sync::Arc;

use pigbook_data::{Type, key};
use pigbook_plan::{EquiJoinKind, Expr, ExprKind, Relation, RelationOp, RowOp, can_filter_by_key};

use super::PhysicalPlanner;
use super::builder::PlanBuilder;
use super::estimate::RowEstimate;
use crate::metrics::OperatorMetrics;
use crate::operator::{JoinFilter, JoinKeys};

/// The most nodes that a join filter is pushed past, which bounds the work in a long script.
const MAX_DEPTH: usize = 48;

/// The join filters that have been placed in parts of the plan that are still to be built.
#[derive(Default)]
pub(super) struct PlacedJoinFilters(HashMap<Relation, NodeFilters>);

#[derive(Default)]
struct NodeFilters {
    /// The filters on the node's output, each with the share of the rows that it is expected to keep.
    on_output: Vec<(JoinFilter, f64)>,
    /// The filters that keep rows from reaching the node, whose count is then incomplete.
    beneath: Vec<Arc<JoinKeys>>,
    /// The share that each filter at or beneath the node is expected to keep.
    shares: Vec<f64>,
}

impl PlacedJoinFilters {
    pub fn kept_share(&self, node: &Relation) -> f64 {
        self.0.get(node).map_or(1.0, |filters| filters.shares.iter().product())
    }

    /// Records that a filter on `keys` keeps rows from reaching `node`.
    pub fn add_beneath(&mut self, node: &Relation, keys: &Arc<JoinKeys>) {
        self.0.entry(node.clone()).or_default().beneath.push(keys.clone());
    }

    /// Adds the filters on the output of `node` to its plan, starting with the most selective.
    pub fn apply(
        &mut self,
        node: &Relation,
        builder: PlanBuilder,
        meter: &Arc<OperatorMetrics>,
    ) -> PlanBuilder {
        let NodeFilters { mut on_output, beneath, .. } = self.0.remove(node).unwrap_or_default();
        beneath.iter().for_each(|keys| keys.affected.lock().push(meter.clone()));
        on_output.sort_by(|a, b| a.1.total_cmp(&b.1));
        on_output.into_iter().fold(builder, |builder, (filter, _)| builder.with_join_filter(filter))
    }
}

/// Returns the share of the rows of `target` that have a key among those of `source`.
pub(super) fn matching_share(source: &RowEstimate, target: &RowEstimate) -> f64 {
    (source.rows / source.unfiltered.min(target.unfiltered).max(1.0)).min(1.0)
}

/// Returns which of a join's two inputs to compute first: the one whose keys save more of the
/// other's work, or else the smaller.
pub(super) fn first_input(inputs: &[RowEstimate]) -> usize {
    let saving = |source: usize| {
        let target = &inputs[1 - source];
        (
            (target.rows + target.hashed) * (1.0 - matching_share(&inputs[source], target)),
            target.rows,
        )
    };
    usize::from(saving(1) > saving(0))
}

impl PhysicalPlanner<'_> {
    /// Returns whether this run may leave out rows that no result depends on.
    pub(super) fn may_filter_joins(&self) -> bool {
        self.cluster.is_none()
            && self.options.optimise
            && !self.options.disabled_rules.contains(&pigbook_plan::OptimiserRule::JoinFilters)
            && !self.hints.counts_every_statement
            && !self.env.strict
    }

    /// Drops the rows of `node` whose `key` is not among `keys`, as early as possible. `is_grouped`
    /// tells whether those rows go to a COGROUP.
    pub(super) fn place_join_filter(
        &mut self,
        (node, key): (&Relation, &Expr),
        keys: &Arc<JoinKeys>,
        share: f64,
        is_grouped: bool,
    ) {
        let is_known = matches!(key.ty, Type::Int | Type::Long | Type::Chararray | Type::Raw);
        if !(is_known && key.is_pure() && self.consumers[node] == 1) {
            return;
        }
        let mut pending = vec![(node.clone(), key.clone(), 0, is_grouped)];
        while let Some((node, key, depth, is_consistent)) = pending.pop() {
            let mut inputs =
                if depth < MAX_DEPTH { keys_of_inputs(&node, &key) } else { Vec::new() };
            let all = inputs.len();
            inputs.retain(|(input, _)| self.consumers[&node.inputs[*input]] == 1);
            let filters = self.join_filters.0.entry(node.clone()).or_default();
            filters.shares.push(share);
            filters.beneath.extend(inputs.first().map(|_| keys.clone()));
            let combines_rows = match node.op {
                RelationOp::Join { kind, .. } => kind != EquiJoinKind::Inner,
                RelationOp::Aggregate { .. } | RelationOp::Group { .. } => true,
                _ => false,
            };
            let is_consistent = is_consistent || (combines_rows && !inputs.is_empty());
            if inputs.len() < all.max(1) {
                filters.on_output.push((
                    JoinFilter { before: 0, key, keys: keys.clone(), is_consistent },
                    share,
                ));
            }
            let next = |(input, key): (usize, _)| {
                (node.inputs[input].clone(), key, depth + 1, is_consistent)
            };
            pending.extend(inputs.into_iter().map(next));
        }
    }
}

/// Returns the inputs of `node` that can be filtered in its place, each with its form of `key`.
fn keys_of_inputs(node: &Relation, key: &Expr) -> Vec<(usize, Expr)> {
    if !node.op.expressions().into_iter().all(Expr::is_pure) {
        return Vec::new();
    }
    let each_input = || (0..node.inputs.len()).map(|input| (input, key.clone())).collect();
    let is_plain = |at| key::is_plain(&node.schema.column(at));
    match &node.op {
        // The script's own filters on a LOAD go first, so that their counts stay complete.
        RelationOp::Row(RowOp::Filter(_)) if is_filtered_load(node) => Vec::new(),
        RelationOp::Row(RowOp::Filter(_)) | RelationOp::Order(_) | RelationOp::Union => {
            each_input()
        }
        RelationOp::Row(RowOp::Project(exprs)) => Vec::from_iter(
            Some((0, key.substitute(&|at| exprs[at].clone()))).filter(|it| is_cheap(&it.1)),
        ),
        RelationOp::Row(RowOp::Unnest(bags)) if key.reads_only(|at| !bags.contains(&at)) => {
            each_input()
        }
        RelationOp::Aggregate { keys, .. } if key.reads_only(|at| at < *keys && is_plain(at)) => {
            each_input()
        }
        RelationOp::Distinct if key.reads_only(is_plain) => each_input(),
        RelationOp::Group { keys, in_pieces: false } if key.reads_only(|at| at == 0) => {
            let on_input = |(input, own): (usize, &Expr)| {
                let key = key.substitute(&|_| own.clone());
                (can_filter_by_key(own) && is_cheap(&key)).then_some((input, key))
            };
            keys.iter().enumerate().map(on_input).collect::<Option<_>>().unwrap_or_default()
        }
        RelationOp::Join { left, right, kind, .. } => {
            keys_of_join_inputs(node, key, [left, right], *kind)
        }
        RelationOp::Cross => keys_of_join_inputs(node, key, [&[], &[]], EquiJoinKind::Inner),
        _ => Vec::new(),
    }
}

/// A key that reads one side of a join filters that side. If it is computed from one of the join's
/// own keys, it filters the other side too.
fn keys_of_join_inputs(
    node: &Relation,
    key: &Expr,
    keys: [&[Expr]; 2],
    kind: EquiJoinKind,
) -> Vec<(usize, Expr)> {
    let width = node.inputs[0].schema.width();
    let (side, start) = match kind {
        EquiJoinKind::Inner | EquiJoinKind::Left if key.reads_only(|at| at < width) => (0, 0),
        EquiJoinKind::Inner | EquiJoinKind::Right if key.reads_only(|at| at >= width) => (1, width),
        _ => return Vec::new(),
    };
    let own = key.substitute(&|at| Expr::column(&node.inputs[side].schema, at - start));
    let equal = keys[side].iter().zip(keys[1 - side]).find_map(|(near, far)| match near.kind {
        _ if !key::is_plain(&near.ty) || !is_cheap(far) => None,
        _ if near.is_same_as(&own) => Some(far.clone()),
        ExprKind::Column(column) if own.reads_only(|at| at == column) => {
            Some(own.substitute(&|_| far.clone()))
        }
        _ => None,
    });
    [(side, own)].into_iter().chain(equal.map(|key| (1 - side, key))).collect()
}

fn is_filtered_load(mut node: &Relation) -> bool {
    while let RelationOp::Row(RowOp::Filter(_)) = node.op {
        node = &node.inputs[0];
    }
    node.inputs.is_empty()
}

/// Returns whether `key` only picks a field and casts it.
fn is_cheap(key: &Expr) -> bool {
    match key.kind {
        ExprKind::Column(_) => true,
        ExprKind::Field(_) | ExprKind::Cast { .. } => is_cheap(&key.operands[0]),
        _ => false,
    }
}
