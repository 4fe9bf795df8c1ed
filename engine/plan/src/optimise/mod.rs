//! The optimiser: rules that make a logical plan cheaper without changing its result.

mod accumulate;
mod empty_bags;
mod filters;
mod flatten;
mod fuse;
mod groups;
mod order_statistics;
mod prune;
mod required_fields;
mod rule;
mod skew;
mod unions;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

pub use empty_bags::{InnerInputs, inner_inputs};
pub use filters::can_filter_by_key;
pub use rule::OptimiserRule;

use crate::rewrite::{rebuilt, rewrite};
use crate::{BoundLoad, Expr, Relation, RelationOp, StatementRef, consumer_counts, inputs_first};

/// Optimises the plans of `roots` together, since they may share nodes. Each root keeps its schema.
/// `skewed` holds the GROUP statements that are known to have a bag too large for memory, and
/// `is_scanned_once` tells whether the readers of a LOAD must share its rows.
pub fn optimise(
    roots: &[Relation],
    skewed: &HashSet<StatementRef>,
    disabled: &[OptimiserRule],
    is_scanned_once: &dyn Fn(&BoundLoad) -> bool,
) -> Vec<Relation> {
    use OptimiserRule::*;
    let apply = |rule, roots: Vec<Relation>| match rule {
        _ if disabled.contains(&rule) => roots,
        MergeUnions => unions::flatten(&roots),
        UnshareScans => unshare_scans(&roots, is_scanned_once),
        SplitFilter | PushUpFilter => filters::push_down(&roots, !disabled.contains(&SplitFilter)),
        FuseAggregates => fuse::fuse_groups(&roots, skewed, !disabled.contains(&MergeForEach)),
        FlattenByJoins => flatten::flatten_by_joins(&roots, skewed),
        ImplyFilters => filters::add_implied(&roots),
        ColumnMapKeyPrune => prune::prune(&roots),
        // The one is a part of other rules, and the other of the physical planner.
        MergeForEach | JoinFilters => roots,
    };
    let apply_all = |rules: &[_], roots| rules.iter().fold(roots, |it, &rule| apply(rule, it));
    let rules = [MergeUnions, UnshareScans, PushUpFilter, FuseAggregates, FlattenByJoins];
    let mut roots = apply_all(&rules, roots.to_vec());
    // A run may fail without this rewrite, so it cannot be disabled. It leaves the types of its
    // bags for pruning to complete.
    if !skewed.is_empty() || inputs_first(&roots).iter().any(skew::calls_algebraic) {
        roots = skew::avoid_whole_bags(&roots, skewed);
        if disabled.contains(&ColumnMapKeyPrune) {
            roots = prune::prune(&roots);
        }
    }
    // Pruning turns a load with no schema into columns, which lets filters be pushed further down.
    apply_all(
        &[UnshareScans, ColumnMapKeyPrune, PushUpFilter, ImplyFilters, ColumnMapKeyPrune],
        roots,
    )
}

/// Gives each reader of a shared LOAD its own copy. Scanning the file again for only the fields and
/// rows that one reader needs is cheaper than buffering what all of them need.
fn unshare_scans(
    roots: &[Relation],
    is_scanned_once: &dyn Fn(&BoundLoad) -> bool,
) -> Vec<Relation> {
    let (consumers, answers) = (consumer_counts(roots), RefCell::new(HashMap::new()));
    let may_copy = |node: &Relation| match &node.op {
        RelationOp::Load(load) if !node.op.is_external_load() => {
            !*answers.borrow_mut().entry(node.clone()).or_insert_with(|| is_scanned_once(load))
        }
        _ => false,
    };
    let private = |old: &Relation, new: Relation| match consumers[old] {
        1 => new,
        _ => copy_of_scan(&new, may_copy).unwrap_or(new),
    };
    let new_roots = rewrite(roots, |old, op, inputs| {
        let inputs = old.inputs.iter().zip(inputs).map(|(old, new)| private(old, new));
        rebuilt(old, op, inputs.collect())
    });
    roots.iter().zip(new_roots).map(|(old, new)| private(old, new)).collect()
}

/// Copies a LOAD and the row operations after it. Returns `None` unless they are few and
/// deterministic, and `may_copy` accepts the LOAD.
fn copy_of_scan(relation: &Relation, may_copy: impl Fn(&Relation) -> bool) -> Option<Relation> {
    const MAX_ROW_OPS: usize = 16;
    let mut chain = vec![relation];
    while let RelationOp::Row(step) = &chain.last()?.op {
        if chain.len() > MAX_ROW_OPS || !step.expressions().iter().all(Expr::is_deterministic) {
            return None;
        }
        chain.push(&chain.last()?.inputs[0]);
    }
    let load = chain.pop().filter(|load| may_copy(load))?;
    let copy = |node: &Relation, inputs| node.with_inputs(inputs).equivalent_to(node);
    Some(chain.iter().rev().fold(copy(load, Vec::new()), |input, step| copy(step, vec![input])))
}
