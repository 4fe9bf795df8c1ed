//! Handles skew: rewrites a GROUP whose largest bag may not fit in memory, so that no whole bag is
//! ever built.
//!
//! An aggregate or a top N is computed on pieces of the bag, and the partial results are merged.
//! FLATTEN of a bag becomes a join of the input rows to their group, followed by a sort. Both need
//! extra passes, so the rule applies only to a GROUP that has already run out of memory.
//!
//! The exception is a Java Algebraic function, which always runs on pieces, as in Pig's combiner.
//! Each thread or task then reduces its own rows, and only partial results are exchanged.

use std::collections::HashSet;

use pigbook_data::{Schema, Type};
use pigbook_udf::{BagInterface, Batching};

use super::fuse::AggregationBuilder;
use super::groups::{BagAsFilterSortProject, GroupProjectPattern, as_count, each_item};
use super::{rebuilt, rewrite};
use crate::{
    BagOp, EquiJoinKind, Expr, ExprKind, GroupKeyColumns, Relation, RelationOp, RowOp, SortExpr,
    StatementRef,
};

pub(super) fn avoid_whole_bags(
    roots: &[Relation],
    skewed: &HashSet<StatementRef>,
) -> Vec<Relation> {
    rewrite(roots, |old, op, inputs| {
        let node = rebuilt(old, op, inputs);
        let new = match &node.op {
            RelationOp::Row(RowOp::Unnest(bags)) => rewrite_flatten(&node, bags, skewed),
            _ => rewrite_aggregates(&node, skewed),
        };
        new.map_or(node.clone(), |new| new.with_schema(node.schema.clone()))
    })
}

/// Returns whether a node runs all the stages of a Java Algebraic function.
pub(super) fn calls_algebraic(node: &Relation) -> bool {
    let mut is_call = |part: &Expr| part.batched_call(BagInterface::Algebraic).is_some();
    node.op.expressions().into_iter().any(|expr| expr.any(&mut is_call))
}

fn rewrite_aggregates(projection: &Relation, skewed: &HashSet<StatementRef>) -> Option<Relation> {
    let (mut pieces, exprs) = TwoPhaseGroupBuilder::of(projection, skewed)?;
    let exprs = exprs.iter().map(|expr| pieces.merged(expr)).collect::<Option<_>>()?;
    pieces.project(exprs)
}

/// Builds a two-phase GROUP: partial results are computed on pieces of each bag, then grouped again
/// and merged.
struct TwoPhaseGroupBuilder<'a> {
    group: &'a Relation,
    foreach: &'a StatementRef,
    /// For each input, its key as a tuple that is never null, and is equal only for the rows of one
    /// group.
    keys: Vec<Expr>,
    /// The `group` field, as an expression over a row that starts with the key tuple.
    whole: Expr,
    filters: Vec<(&'a Expr, &'a Relation)>,
    /// The expressions that are computed for each piece: the key tuple, then the partial results.
    partials: Vec<Expr>,
    /// Computes the aggregates whose partial results cannot be merged, such as MEDIAN. Its rows are
    /// joined to the groups.
    unmerged: AggregationBuilder<'a>,
}

impl<'a> TwoPhaseGroupBuilder<'a> {
    /// Matches a projection of a GROUP to which the rule applies, and also returns its expressions.
    fn of(projection: &'a Relation, skewed: &HashSet<StatementRef>) -> Option<(Self, &'a [Expr])> {
        let GroupProjectPattern { group, keys, filters, exprs } =
            GroupProjectPattern::of(projection)?;
        let is_skewed = skewed.contains(&group.label);
        let unmerged = AggregationBuilder::new(&group.inputs, keys, &group.label, is_skewed);
        let GroupKeyColumns { inputs: parts, whole } = GroupKeyColumns::new(keys);
        let keys: Vec<Expr> = parts.into_iter().map(Expr::tuple).collect();
        let tuple = Expr::new(keys[0].ty.clone(), ExprKind::Column(0), []);
        let whole = whole.substitute(&|at| tuple.clone().field(at));
        let (foreach, partials) = (&projection.label, vec![tuple]);
        let pieces = Self { group, foreach, keys, whole, filters, partials, unmerged };
        (is_skewed || calls_algebraic(projection)).then_some((pieces, exprs))
    }

    /// Builds both phases. The result has a row of `exprs`, which came from [`Self::merged`], for
    /// each group that passes the filters.
    fn project(mut self, exprs: Vec<Expr>) -> Option<Relation> {
        let filters = self.filters.clone().into_iter();
        let filters = filters.map(|(condition, node)| Some((self.merged(condition)?, node)));
        let filters = filters.collect::<Option<Vec<_>>>()?;
        let (group, foreach) = (&self.group.label, self.foreach);
        let pieces = RelationOp::Group { keys: self.keys, in_pieces: true };
        let tuple = self.partials[0].clone();
        let summaries =
            Relation::new(pieces, self.group.inputs.clone(), group).project(self.partials, foreach);
        let mut groups = summaries
            .then(RelationOp::Group { keys: vec![tuple.clone()], in_pieces: false }, group);
        let (others, keys) = (self.unmerged.aggregation(), self.unmerged.key_count());
        if others.schema.width() > keys {
            // They could fail on the rows of a group that a filter would have dropped.
            if !filters.is_empty() && self.unmerged.can_fail {
                return None;
            }
            let right = vec![Expr::tuple(Expr::columns(&others.schema).into_iter().take(keys))];
            let join = RelationOp::join(vec![tuple], right, EquiJoinKind::Left);
            groups = Relation::new(join, vec![groups, others], group);
        }
        let filter = |rows: Relation, (test, old): (Expr, &Relation)| {
            rows.filter(test, &old.label).equivalent_to(old)
        };
        let kept = filters.into_iter().fold(groups.equivalent_to(self.group), filter);
        Some(kept.project(exprs, foreach))
    }

    /// Rewrites an expression to merge a group's partial results. Returns `None` if it needs a
    /// whole bag.
    fn merged(&mut self, expr: &Expr) -> Option<Expr> {
        if expr.reads_only(|at| at == 0) {
            return Some(expr.substitute(&|_| self.whole.clone()));
        }
        let first = expr.operands.first()?;
        match &expr.kind {
            ExprKind::Call(_) if expr.is_bag_size() => self.merged(&as_count(expr)),
            ExprKind::Fold(fold)
                if self.is_piecewise(first)
                    && let Some(fold) = fold.of_results() =>
            {
                Some(Expr::new(expr.ty.clone(), ExprKind::Fold(fold), [self.add_partial(expr)]))
            }
            _ if let Some((function, batching)) = expr.batched_call(BagInterface::Algebraic) => {
                let stage = |interface, inputs| {
                    ExprKind::UserCall(function.batched(Batching {
                        interface,
                        inputs,
                        ..*batching
                    }))
                };
                let mut partial = expr.substitute(&|at| match at {
                    0 => self.whole.clone(),
                    _ => Expr::column(&self.group.schema, at),
                });
                partial.kind = stage(BagInterface::Partial, batching.inputs.clone());
                let states = self.add_partial(&Expr { ty: Type::Raw, ..partial });
                let last = stage(BagInterface::Final, vec![Some(0)]);
                // The function could fail on the rows of a group that a filter would have dropped.
                self.filters.is_empty().then(|| Expr { kind: last, ..expr.with_operands([states]) })
            }
            _ if (matches!(expr.kind, ExprKind::Fold(_) | ExprKind::Mode)
                || expr.batched_call(BagInterface::Accumulator).is_some())
                && let Some(value) = self.unmerged.rewrite(expr) =>
            {
                // The aggregation's columns follow the key tuple and the bag of partial results.
                let columns = self.unmerged.aggregation().schema.clone();
                Some(
                    value.substitute(&|at| {
                        Expr::new(columns.column(at), ExprKind::Column(at + 2), [])
                    }),
                )
            }
            ExprKind::Bag(BagOp::Limit | BagOp::Distinct)
                if self.is_piecewise(unsorted(first))
                    && expr.operands[1..].iter().all(|count| count.reads_only(|_| false)) =>
            {
                let items = concatenated(self.add_partial(expr), &unsorted(first).ty);
                let rest = expr.operands[1..].iter().cloned();
                Some(expr.with_operands([resorted(first, items)].into_iter().chain(rest)))
            }
            _ => {
                let operands = expr.operands.iter().map(|operand| self.merged(operand));
                Some(expr.with_operands(operands.collect::<Option<Vec<_>>>()?))
            }
        }
    }

    /// Returns whether evaluating `bag` on each piece and concatenating the results equals
    /// evaluating it on the whole group.
    fn is_piecewise(&self, bag: &Expr) -> bool {
        match &bag.kind {
            ExprKind::Column(at) => *at > 0,
            // It could fail on the rows of a group that a filter would have dropped.
            ExprKind::Bag(_) if !self.filters.is_empty() && bag.can_fail() => false,
            ExprKind::OrEmpty | ExprKind::Bag(BagOp::Step(_)) => {
                self.is_piecewise(&bag.operands[0])
            }
            _ => false,
        }
    }

    /// Adds `expr` to the partial results, and returns the bag of its values for a group. The bag's
    /// type lacks any partial results that are added later, until pruning recomputes it.
    fn add_partial(&mut self, expr: &Expr) -> Expr {
        self.partials.push(expr.clone());
        let summary = Schema::of_types(self.partials.iter().map(|expr| expr.ty.clone()));
        let value = Expr::column(&summary, self.partials.len() - 1);
        let summaries = Expr::new(Type::bag(summary), ExprKind::Column(1), []);
        each_item(summaries, RowOp::Project(vec![value]))
    }
}

/// Returns the bag expression with any outer nested ORDER removed.
fn unsorted(bag: &Expr) -> &Expr {
    match bag.kind {
        ExprKind::OrEmpty | ExprKind::Bag(BagOp::Order(_)) => unsorted(&bag.operands[0]),
        _ => bag,
    }
}

/// Returns `bag` with its [`unsorted`] part replaced by `items`.
fn resorted(bag: &Expr, items: Expr) -> Expr {
    match bag.kind {
        ExprKind::OrEmpty | ExprKind::Bag(BagOp::Order(_)) => {
            bag.with_operands([resorted(&bag.operands[0], items)])
        }
        _ => items,
    }
}

/// Concatenates a bag of bags into one bag of type `ty`.
fn concatenated(bags: Expr, ty: &Type) -> Expr {
    let items = each_item(bags, RowOp::Unnest(vec![0]));
    let item = Expr::column(&items.schema(), 0);
    let columns = (0..item.schema().width()).map(|at| item.clone().field(at)).collect();
    Expr { ty: ty.clone(), ..each_item(items, RowOp::Project(columns)) }
}

/// Rewrites a FLATTEN of a skewed group's bag as a join and a sort. Only one of `bags` may be that
/// large.
fn rewrite_flatten(
    unnest: &Relation,
    bags: &[usize],
    skewed: &HashSet<StatementRef>,
) -> Option<Relation> {
    let (mut pieces, exprs) = TwoPhaseGroupBuilder::of(&unnest.inputs[0], skewed)?;
    let inputs = &pieces.group.inputs;
    let (&large, items) =
        bags.iter().find_map(|at| Some((at, BagAsFilterSortProject::of(&exprs[*at], inputs)?)))?;
    let (rows, key) = (inputs[items.input].clone(), pieces.keys[items.input].clone());
    // The key tuple takes the place of the large bag, to serve as the join key.
    let tuple = pieces.partials[0].clone();
    let for_group =
        |(at, expr)| if at == large { Some(tuple.clone()) } else { pieces.merged(expr) };
    let for_group = exprs.iter().enumerate().map(for_group).collect::<Option<_>>()?;
    let groups = pieces.project(for_group)?;

    // A left outer join always streams its left side, so the large input is never held in memory.
    let (label, width) = (&unnest.label, rows.schema.width());
    let (left, right) = (vec![key], vec![Expr::column(&groups.schema, large)]);
    let join = RelationOp::join(left, right, EquiJoinKind::Left);
    let joined = Relation::new(join, vec![rows, groups], label);
    let mut columns = Expr::columns(&joined.schema).split_off(width);
    let group = std::mem::replace(&mut columns[large], Expr::tuple(items.columns));
    // Use conditionals, not AND, so that the bag's filters never see the rows of dropped groups.
    let is_dropped = Expr::predicate(ExprKind::IsNull, [group.clone()]);
    let guard = |rest, condition| Expr::if_else(condition, rest, Expr::boolean(false));
    let passes = items.conditions.into_iter().rev().fold(Expr::boolean(true), guard);
    let kept = joined.filter(Expr::if_else(is_dropped, Expr::boolean(false), passes), label);
    let order = [SortExpr { value: group, descending: false }].into_iter().chain(items.order);
    let flat = kept.then(RelationOp::Order(order.collect()), label).project(columns, label);
    let others: Vec<usize> = bags.iter().copied().filter(|&at| at != large).collect();
    if others.is_empty() {
        return Some(flat);
    }
    Some(flat.then(RelationOp::Row(RowOp::Unnest(others)), label))
}
