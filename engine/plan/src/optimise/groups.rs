//! Helpers for the rules that rewrite a GROUP: matching the pattern, and expressing its bags as
//! rows of its inputs.

use pigbook_data::{Type, Value};
use pigbook_functions::aggregate::AggregateKind;

use super::rebuilt;
use crate::{BagOp, ComparisonOp, Expr, ExprKind, Relation, RelationOp, RowOp, SortExpr};

/// A matched pattern: a GROUP, then any number of filters, then a projection.
pub(super) struct GroupProjectPattern<'a> {
    pub group: &'a Relation,
    pub keys: &'a [Expr],
    /// The filters' conditions and nodes, in the order in which they apply.
    pub filters: Vec<(&'a Expr, &'a Relation)>,
    pub exprs: &'a [Expr],
}

impl<'a> GroupProjectPattern<'a> {
    pub fn of(projection: &'a Relation) -> Option<Self> {
        let RelationOp::Row(RowOp::Project(exprs)) = &projection.op else { return None };
        let (mut group, mut filters) = (&projection.inputs[0], Vec::new());
        while let RelationOp::Row(RowOp::Filter(condition)) = &group.op {
            filters.push((&**condition, group));
            group = &group.inputs[0];
        }
        filters.reverse();
        let RelationOp::Group { keys, in_pieces: false } = &group.op else { return None };
        let is_deterministic =
            keys.iter().chain(filters.iter().map(|filter| filter.0)).all(Expr::is_deterministic);
        is_deterministic.then_some(Self { group, keys, filters, exprs })
    }
}

/// Returns the projection that makes the bags of a FLATTEN, and the filters that have been pushed
/// between the two, in the order in which they apply. They read none of the bags.
pub(super) fn beneath_unnest<'a>(
    unnest: &'a Relation,
    bags: &[usize],
) -> (&'a Relation, Vec<(&'a Expr, &'a Relation)>) {
    let (mut node, mut filters) = (&unnest.inputs[0], Vec::new());
    while let RelationOp::Row(RowOp::Filter(condition)) = &node.op
        && condition.is_pure()
        && condition.reads_only(|at| !bags.contains(&at))
    {
        filters.insert(0, (&**condition, node));
        node = &node.inputs[0];
    }
    (node, filters)
}

/// Returns an equivalent projection that reads its GROUP through filters only. Other projections may
/// lie between them, as when one FOREACH counts a bag and passes it on, and a later one reads both.
pub(super) fn without_inner_projections(projection: &Relation) -> Relation {
    const MAX_STEPS: usize = 8;
    let steps = std::iter::successors(Some(projection), |node| match &node.op {
        RelationOp::Row(RowOp::Project(_) | RowOp::Filter(_)) => Some(&node.inputs[0]),
        _ => None,
    });
    let mut steps = Vec::from_iter(steps.take(MAX_STEPS));
    let Some(group) = steps.pop().filter(|it| matches!(it.op, RelationOp::Group { .. })) else {
        return projection.clone();
    };
    let (mut rows, mut columns) = (group.clone(), None::<Vec<Expr>>);
    for step in steps.into_iter().rev() {
        let inlined = |expr: &Expr| match &columns {
            Some(columns) => expr.substitute(&|at| columns[at].clone()),
            None => expr.clone(),
        };
        // An expression is copied for each use. An aggregate's copies share one accumulator.
        let can_copy = |expr: &Expr| match columns {
            Some(_) => expr.is_trivial(),
            None => expr.is_pure() && (matches!(expr.kind, ExprKind::Fold(_)) || !expr.can_warn()),
        };
        match &step.op {
            RelationOp::Row(RowOp::Project(exprs)) if step == projection => {
                let op = RelationOp::Row(RowOp::Project(exprs.iter().map(inlined).collect()));
                return rebuilt(step, op, vec![rows]);
            }
            RelationOp::Row(RowOp::Project(exprs)) if exprs.iter().all(can_copy) => {
                columns = Some(exprs.iter().map(inlined).collect());
            }
            RelationOp::Row(RowOp::Filter(condition)) => {
                rows = rows.filter(inlined(condition), &step.label).equivalent_to(step);
            }
            _ => break,
        }
    }
    projection.clone()
}

/// The tuples of a group's bag, expressed as a filter, sort and projection of one input's rows.
pub(super) struct BagAsFilterSortProject {
    pub input: usize,
    pub columns: Vec<Expr>,
    pub conditions: Vec<Expr>,
    pub order: Vec<SortExpr>,
}

impl BagAsFilterSortProject {
    pub fn new(input: usize, columns: Vec<Expr>) -> Self {
        Self { input, columns, conditions: Vec::new(), order: Vec::new() }
    }

    /// Matches an expression on a group of `inputs` that only filters, sorts and projects one bag.
    pub fn of(bag: &Expr, inputs: &[Relation]) -> Option<Self> {
        match &bag.kind {
            ExprKind::Column(at @ 1..) => {
                Some(Self::new(at - 1, Expr::columns(&inputs[at - 1].schema)))
            }
            ExprKind::OrEmpty => Self::of(&bag.operands[0], inputs),
            ExprKind::Bag(op) if bag.is_deterministic() => {
                Self::of(&bag.operands[0], inputs)?.after(op)
            }
            _ => None,
        }
    }

    /// Applies a nested operator. Returns `None` unless it is a projection, filter or sort.
    pub fn after(mut self, op: &BagOp) -> Option<Self> {
        let on_rows = |expr: &Expr| expr.substitute(&|at| self.columns[at].clone());
        match op {
            BagOp::Step(RowOp::Project(exprs)) => {
                self.columns = exprs.iter().map(on_rows).collect()
            }
            BagOp::Step(RowOp::Filter(condition)) => self.conditions.push(on_rows(condition)),
            BagOp::Order(keys) => {
                self.order.splice(..0, keys.iter().map(|key| key.map(on_rows)));
            }
            _ => return None,
        }
        Some(self)
    }
}

/// Rewrites SIZE or IsEmpty of a bag to use a COUNT aggregate.
pub(super) fn as_count(call: &Expr) -> Expr {
    let marks = each_item(call.operands[0].clone(), RowOp::Project(vec![Expr::boolean(true)]));
    let count = Expr::new(Type::Long, ExprKind::Fold(AggregateKind::Count), [marks]);
    if call.ty != Type::Boolean {
        return count;
    }
    let zero = Expr::literal(Type::Long, Value::Long(0));
    Expr::predicate(ExprKind::Compare(ComparisonOp::Equal), [count, zero])
}

pub(super) fn each_item(bag: Expr, step: RowOp) -> Expr {
    let rows = step.schema(&bag.schema());
    bag.map_bag(BagOp::Step(step), rows)
}
