//! Rewrites a GROUP whose largest bag may not fit in memory, so that no bag is needed whole.
//!
//! An aggregate, or the top few items, of a bag follows from those of its pieces. A bag that is
//! flattened becomes its rows again, joined to their group and sorted. Both cost extra passes, so
//! this is only for a group that has been seen to have a hot key.

use std::collections::HashSet;

use pigbook_data::{Schema, Type};
use pigbook_functions::aggregate::Fold;

use super::groups::{Items, ProjectedGroup, as_count, each_item};
use super::{rebuilt, rewrite};
use crate::{BagOp, Expr, ExprKind, JoinKind, KeyParts, Label, Op, Relation, SortKey, Step};

pub(super) fn avoid_whole_bags(roots: &[Relation], hot: &HashSet<Label>) -> Vec<Relation> {
    if hot.is_empty() {
        return roots.to_vec();
    }
    rewrite(roots, |old, op, inputs| {
        let node = rebuilt(old, op, inputs);
        let new = match &node.op {
            Op::Step(Step::Unnest(bags)) => flattened(&node, bags, hot),
            _ => summarised(&node, hot),
        };
        new.map_or(node.clone(), |new| new.with_schema(node.schema.clone()))
    })
}

fn summarised(projection: &Relation, hot: &HashSet<Label>) -> Option<Relation> {
    let (mut pieces, exprs) = Pieces::of(projection, hot)?;
    let exprs = exprs.iter().map(|expr| pieces.merged(expr)).collect::<Option<_>>()?;
    pieces.project(exprs)
}

struct Pieces<'a> {
    /// The GROUP's statement, and that of the FOREACH.
    labels: [&'a Label; 2],
    inputs: &'a [Relation],
    /// For each input, a tuple that is equal for just the rows of one group, and never null.
    keys: Vec<Expr>,
    /// The group's own key, in terms of a row that begins with that tuple.
    whole: Expr,
    filters: Vec<(&'a Expr, &'a Label)>,
    /// What is computed for each piece. The first is the tuple.
    summary: Vec<Expr>,
}

impl<'a> Pieces<'a> {
    /// For a projection of a hot group, with the expressions of that projection.
    fn of(projection: &'a Relation, hot: &HashSet<Label>) -> Option<(Self, &'a [Expr])> {
        let ProjectedGroup { group, keys, filters, exprs } = ProjectedGroup::of(projection)?;
        let KeyParts { inputs: parts, whole } = KeyParts::new(keys);
        let keys: Vec<Expr> = parts.into_iter().map(Expr::tuple).collect();
        let tuple = Expr::new(keys[0].ty.clone(), ExprKind::Column(0), []);
        let whole = whole.substitute(&|at| tuple.clone().field(at));
        let (labels, inputs) = ([&group.label, &projection.label], &group.inputs[..]);
        let pieces = Self { labels, inputs, keys, whole, filters, summary: vec![tuple] };
        hot.contains(&group.label).then_some((pieces, exprs))
    }

    /// A row of `exprs`, which [`Self::merged`] gave, for each group that the filters keep.
    fn project(mut self, exprs: Vec<Expr>) -> Option<Relation> {
        let filters = self.filters.clone().into_iter();
        let filters = filters.map(|(condition, label)| Some((self.merged(condition)?, label)));
        let filters = filters.collect::<Option<Vec<_>>>()?;
        let [group, foreach] = self.labels;
        let pieces = Op::Group { keys: self.keys, in_pieces: true };
        let tuple = self.summary[0].clone();
        let summaries =
            Relation::new(pieces, self.inputs.to_vec(), group).project(self.summary, foreach);
        let groups = summaries.then(Op::Group { keys: vec![tuple], in_pieces: false }, group);
        let kept = filters.into_iter().fold(groups, |rows, (test, label)| rows.filter(test, label));
        Some(kept.project(exprs, foreach))
    }

    /// The expression in terms of a group of summaries; `None` if it needs a whole bag.
    fn merged(&mut self, expr: &Expr) -> Option<Expr> {
        if expr.reads_only(|at| at == 0) {
            return Some(expr.substitute(&|_| self.whole.clone()));
        }
        let first = expr.operands.first()?;
        match &expr.kind {
            ExprKind::Call(_) if expr.measures_bag() => self.merged(&as_count(expr)),
            ExprKind::Fold(fold) if self.is_piecewise(first) => {
                let fold = if *fold == Fold::Count { Fold::Sum } else { *fold };
                Some(Expr::new(expr.ty.clone(), ExprKind::Fold(fold), [self.summarise(expr)]))
            }
            ExprKind::Bag(BagOp::Limit | BagOp::Distinct)
                if self.is_piecewise(unsorted(first))
                    && expr.operands[1..].iter().all(|count| count.reads_only(|_| false)) =>
            {
                let items = concatenated(self.summarise(expr), &unsorted(first).ty);
                let rest = expr.operands[1..].iter().cloned();
                Some(expr.with_operands([resorted(first, items)].into_iter().chain(rest)))
            }
            _ => {
                let operands = expr.operands.iter().map(|operand| self.merged(operand));
                Some(expr.with_operands(operands.collect::<Option<Vec<_>>>()?))
            }
        }
    }

    /// Whether the bag's items are those that it has for each piece, end to end.
    fn is_piecewise(&self, bag: &Expr) -> bool {
        match &bag.kind {
            ExprKind::Column(at) => *at > 0,
            // It would meet the rows of groups that a filter was meant to spare.
            ExprKind::Bag(_) if !self.filters.is_empty() && bag.can_fail() => false,
            ExprKind::OrEmpty | ExprKind::Bag(BagOp::Step(_)) => {
                self.is_piecewise(&bag.operands[0])
            }
            _ => false,
        }
    }

    /// Has `expr` computed for each piece, and gives the bag of those values. The type of the
    /// bag of summaries lacks the later ones, until pruning takes it afresh from the input.
    fn summarise(&mut self, expr: &Expr) -> Expr {
        self.summary.push(expr.clone());
        let summary = Schema::of_types(self.summary.iter().map(|expr| expr.ty.clone()));
        let value = Expr::column(&summary, self.summary.len() - 1);
        each_item(
            Expr::new(Type::bag(summary), ExprKind::Column(1), []),
            Step::Project(vec![value]),
        )
    }
}

/// The bag beneath any nested ORDER.
fn unsorted(bag: &Expr) -> &Expr {
    match bag.kind {
        ExprKind::OrEmpty | ExprKind::Bag(BagOp::Order(_)) => unsorted(&bag.operands[0]),
        _ => bag,
    }
}

/// `bag` with `items` in place of its [`unsorted`] part.
fn resorted(bag: &Expr, items: Expr) -> Expr {
    match bag.kind {
        ExprKind::OrEmpty | ExprKind::Bag(BagOp::Order(_)) => {
            bag.with_operands([resorted(&bag.operands[0], items)])
        }
        _ => items,
    }
}

/// One bag of type `ty` with the items of a bag of such bags.
fn concatenated(bags: Expr, ty: &Type) -> Expr {
    let items = each_item(bags, Step::Unnest(vec![0]));
    let item = Expr::column(&items.schema(), 0);
    let columns = (0..item.schema().width()).map(|at| item.clone().field(at)).collect();
    Expr { ty: ty.clone(), ..each_item(items, Step::Project(columns)) }
}

/// The rows of a FLATTEN, where just one of its `bags` is as large as a group's.
fn flattened(unnest: &Relation, bags: &[usize], hot: &HashSet<Label>) -> Option<Relation> {
    let (mut pieces, exprs) = Pieces::of(&unnest.inputs[0], hot)?;
    let (&large, items) =
        bags.iter().find_map(|at| Some((at, items(&exprs[*at], pieces.inputs)?)))?;
    let (rows, key) = (pieces.inputs[items.input].clone(), pieces.keys[items.input].clone());
    // The group's tuple takes the place of the large bag.
    let tuple = pieces.summary[0].clone();
    let for_group =
        |(at, expr)| if at == large { Some(tuple.clone()) } else { pieces.merged(expr) };
    let for_group = exprs.iter().enumerate().map(for_group).collect::<Option<_>>()?;
    let groups = pieces.project(for_group)?;

    // The side that an outer join keeps is streamed, whichever method the join takes.
    let (label, width) = (&unnest.label, rows.schema.width());
    let (left, right) = (vec![key], vec![Expr::column(&groups.schema, large)]);
    let joined =
        Relation::new(Op::Join { left, right, kind: JoinKind::Left }, vec![rows, groups], label);
    let mut columns = Expr::columns(&joined.schema).split_off(width);
    let group = std::mem::replace(&mut columns[large], Expr::tuple(items.columns));
    // As a choice, it keeps the other conditions from the rows of groups that were dropped.
    let is_dropped = Expr::test(ExprKind::IsNull, [group.clone()]);
    let guard = |rest, condition| Expr::choice(condition, rest, Expr::boolean(false));
    let passes = items.conditions.into_iter().rev().fold(Expr::boolean(true), guard);
    let kept = joined.filter(Expr::choice(is_dropped, Expr::boolean(false), passes), label);
    let order = [SortKey { value: group, descending: false }].into_iter().chain(items.order);
    let flat = kept.then(Op::Order(order.collect()), label).project(columns, label);
    let others: Vec<usize> = bags.iter().copied().filter(|&at| at != large).collect();
    Some(if others.is_empty() { flat } else { flat.then(Op::Step(Step::Unnest(others)), label) })
}

fn items(bag: &Expr, inputs: &[Relation]) -> Option<Items> {
    match &bag.kind {
        ExprKind::Column(at @ 1..) => {
            Some(Items::new(at - 1, Expr::columns(&inputs[at - 1].schema)))
        }
        ExprKind::OrEmpty => items(&bag.operands[0], inputs),
        ExprKind::Bag(op) if bag.is_deterministic() => items(&bag.operands[0], inputs)?.after(op),
        _ => None,
    }
}
