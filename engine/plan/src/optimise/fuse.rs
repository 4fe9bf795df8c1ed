//! Rewrites a GROUP whose bags are only passed to aggregates, such as COUNT and SUM, into a hash
//! aggregation that builds no bags.

use std::collections::HashSet;
use std::sync::Arc;

use pigbook_data::Type;
use pigbook_functions::aggregate::AggregateKind;
use pigbook_udf::BagInterface;

use super::groups::{
    BagAsFilterSortProject, GroupProjectPattern, as_count, without_inner_projections,
};
use super::{accumulate, order_statistics, rebuilt, rewrite};
use crate::order::has_one_form;
use crate::{
    BagOp, Expr, ExprKind, GroupKeyColumns, Relation, RelationOp, RowOp, SortExpr, StatementRef,
};

/// The most inputs of one aggregation. Each has a column for every other's aggregates, so the cost
/// is quadratic.
const MAX_INPUTS: usize = 64;
/// The most aggregates that a nested DISTINCT computes too. Each adds a column to its many rows.
const MAX_AGGREGATES_IN_DISTINCT: usize = 4;

pub(super) fn fuse_groups(
    roots: &[Relation],
    skewed: &HashSet<StatementRef>,
    merges_projections: bool,
) -> Vec<Relation> {
    rewrite(roots, |old, op, inputs| {
        let node = rebuilt(old, op, inputs);
        let is_pure = node.op.expressions().into_iter().all(Expr::is_pure);
        let merged = if merges_projections && is_pure {
            without_inner_projections(&node)
        } else {
            node.clone()
        };
        fuse(&merged, skewed).unwrap_or(node)
    })
}

fn fuse(projection: &Relation, skewed: &HashSet<StatementRef>) -> Option<Relation> {
    let GroupProjectPattern { group, keys, filters, exprs } = GroupProjectPattern::of(projection)?;
    let mut fusion =
        AggregationBuilder::new(&group.inputs, keys, &group.label, skewed.contains(&group.label));
    let conditions =
        filters.iter().map(|(condition, node)| Some((fusion.rewrite(condition)?, *node)));
    let conditions = conditions.collect::<Option<Vec<_>>>()?;
    let exprs = exprs.iter().map(|expr| fusion.rewrite(expr)).collect::<Option<Vec<_>>>()?;
    // Fusing computes each aggregate for every group, so it could fail on a group that a filter
    // would have dropped. Beside the function Distinct, Pig computes only those that are used.
    if (!filters.is_empty() || fusion.calls_distinct) && fusion.can_fail {
        return None;
    }
    fusion.aggregate_in_distinct();
    let filter = |relation: Relation, (condition, old): (Expr, &Relation)| {
        relation.filter(condition, &old.label).equivalent_to(old)
    };
    let groups = conditions.into_iter().fold(fusion.aggregation().equivalent_to(group), filter);
    Some(rebuilt(projection, RelationOp::Row(RowOp::Project(exprs)), vec![groups]))
}

/// Builds the hash aggregation that replaces one GROUP and the FOREACH after it.
pub(super) struct AggregationBuilder<'a> {
    label: &'a StatementRef,
    /// The `group` field, as an expression over the aggregation's output.
    key: Expr,
    /// The GROUP's inputs, followed by a relation for each aggregate that needs a pass of its own.
    branches: Vec<AggregationInput>,
    measures: Vec<AggregateCall>,
    /// The group's column that holds the bag of the first input.
    first_bag: usize,
    /// The operands of each aggregate so far, with what it became. Its copies share the operands.
    rewritten: Vec<(Arc<[Expr]>, Expr)>,
    /// Whether one group's values are known not to fit in memory.
    is_skewed: bool,
    is_cogroup: bool,
    calls_distinct: bool,
    /// A branch that is a DISTINCT of all the first input's rows, with the columns that it compares.
    whole_distinct: Option<(usize, Vec<Expr>)>,
    /// Whether computing the aggregates can raise an error.
    pub can_fail: bool,
}

/// One input of the aggregation, with its key expressions.
struct AggregationInput {
    relation: Relation,
    keys: Vec<Expr>,
    /// Whether a later input has all of this one's keys, so that this one need not be read for them.
    has_keys_elsewhere: bool,
}

/// One aggregate function, and the expression over one input that it aggregates.
struct AggregateCall {
    branch: usize,
    fold: AggregateKind,
    value: Expr,
}

impl<'a> AggregationBuilder<'a> {
    pub fn new(
        inputs: &[Relation],
        keys: &[Expr],
        label: &'a StatementRef,
        is_skewed: bool,
    ) -> Self {
        let GroupKeyColumns { inputs: parts, whole: key } = GroupKeyColumns::new(keys);
        let branch = |(input, keys): (&Relation, _)| AggregationInput {
            relation: input.clone(),
            keys,
            has_keys_elsewhere: false,
        };
        let branches = inputs.iter().zip(parts).map(branch).collect();
        Self {
            label,
            first_bag: 1,
            rewritten: Vec::new(),
            key,
            branches,
            measures: Vec::new(),
            is_skewed,
            is_cogroup: inputs.len() > 1,
            calls_distinct: false,
            whole_distinct: None,
            can_fail: false,
        }
    }

    /// Rewrites an expression to read the aggregation's output. Returns `None` if it needs an
    /// actual bag.
    pub fn rewrite(&mut self, expr: &Expr) -> Option<Expr> {
        if !matches!(expr.kind, ExprKind::Fold(_)) {
            return self.rewrite_anew(expr);
        }
        if let Some((_, known)) =
            self.rewritten.iter().find(|it| Arc::ptr_eq(&it.0, &expr.operands))
        {
            return Some(known.clone());
        }
        let new = self.rewrite_anew(expr)?;
        self.rewritten.push((expr.operands.clone(), new.clone()));
        Some(new)
    }

    /// Like [`Self::rewrite`], for a builder of one input of a COGROUP, whose bag is the column `bag`.
    pub fn rewrite_for_bag(&mut self, expr: &Expr, bag: usize) -> Option<Expr> {
        self.first_bag = bag;
        self.rewrite(expr)
    }

    pub fn has_aggregates(&self) -> bool {
        !self.measures.is_empty()
    }

    fn rewrite_anew(&mut self, expr: &Expr) -> Option<Expr> {
        match &expr.kind {
            ExprKind::Column(0) => Some(self.key.clone()),
            ExprKind::Column(_) => None,
            ExprKind::Fold(fold) if !expr.reads_only(|at| at == 0) => {
                let mut items = self.items(&expr.operands[0])?;
                if *fold == AggregateKind::Count {
                    items.columns[0] = with_same_nulls(&items.columns[0]);
                }
                let (branch, value) = (items.input, self.value(items));
                if let (AggregateKind::Quantile(fraction), true) = (*fold, self.is_skewed) {
                    let rows = self.keyed(branch, vec![value])?;
                    let (rows, value) =
                        order_statistics::sorted_quantile(&rows, fraction, self.label);
                    let branch = self.add_branch(rows);
                    return Some(self.measure(AggregateKind::Max, branch, value));
                }
                Some(self.measure(*fold, branch, value))
            }
            ExprKind::Mode if !expr.reads_only(|at| at == 0) => {
                let items = self.items(&expr.operands[0])?;
                let (branch, value) = (items.input, self.value(items));
                let rows = self.keyed(branch, vec![value])?;
                let (counts, value) = order_statistics::frequencies(&rows, self.label);
                self.branches[branch].has_keys_elsewhere = true;
                let branch = self.add_branch(counts);
                Some(self.measure(AggregateKind::Min, branch, value).field(1))
            }
            ExprKind::Call(_) if expr.is_bag_size() && !expr.reads_only(|at| at == 0) => {
                self.rewrite(&as_count(expr))
            }
            ExprKind::UserCall(_)
                if self.is_skewed
                    && !expr.reads_only(|at| at == 0)
                    && let Some((_, batching)) = expr.batched_call(BagInterface::Accumulator) =>
            {
                self.accumulator(expr, &batching.inputs)
            }
            ExprKind::Field(index) => Some(self.rewrite(&expr.operands[0])?.field(*index)),
            _ => {
                let operands = expr.operands.iter().map(|operand| self.rewrite(operand));
                Some(expr.with_operands(operands.collect::<Option<Vec<_>>>()?))
            }
        }
    }

    /// Adds an input that has each group's result of a Java Accumulator, and returns a reference to
    /// that result. `inputs` tells which arguments are the group's bags.
    fn accumulator(&mut self, call: &Expr, inputs: &[Option<usize>]) -> Option<Expr> {
        // In a COGROUP, the function must also see the keys that only other inputs have.
        if self.is_cogroup || self.branches.len() > MAX_INPUTS {
            return None;
        }
        let bag = |(operand, input): (&Expr, &Option<usize>)| match input {
            Some(_) => self.items(operand).filter(|it| it.conditions.is_empty()).map(Some),
            None => Some(None),
        };
        let bags = call.operands.iter().zip(inputs).map(bag).collect::<Option<Vec<_>>>()?;
        let source = bags.iter().flatten().next()?.input;
        let AggregationInput { relation, keys, .. } = &self.branches[source];
        let whole = self.key.substitute(&|at| keys[at].clone());
        let results = accumulate::accumulated(call, bags, (relation, keys, &whole), self.label)?;
        let value = Expr::column(&results.schema, self.key_count());
        (self.branches[source].has_keys_elsewhere, self.can_fail) = (true, true);
        let branch = self.add_branch(results);
        Some(self.measure(AggregateKind::Max, branch, value))
    }

    /// Expresses a bag's tuples as rows of one of `self.branches`. Returns `None` if that is not
    /// possible.
    fn items(&mut self, bag: &Expr) -> Option<BagAsFilterSortProject> {
        match &bag.kind {
            ExprKind::Column(at) => {
                let branch = at.checked_sub(self.first_bag)?;
                Some(BagAsFilterSortProject::new(
                    branch,
                    Expr::columns(&self.branches[branch].relation.schema),
                ))
            }
            ExprKind::OrEmpty => self.items(&bag.operands[0]),
            // The function's result has open rows, whatever its argument has.
            ExprKind::Call(function) if function.name() == "Distinct" => {
                self.calls_distinct = true;
                let closed = Some(&bag.operands[0]).filter(|it| it.schema().element().is_none())?;
                let items = self.items(closed).filter(|_| bag.schema().element().is_some())?;
                let items = self.distinct(items)?;
                let row = Expr::new(
                    bag.schema().column(0),
                    ExprKind::Splice,
                    [Expr::tuple(items.columns)],
                );
                Some(BagAsFilterSortProject { columns: vec![row], ..items })
            }
            ExprKind::Bag(op) if bag.is_deterministic() => {
                let items = self.items(&bag.operands[0])?;
                match op {
                    BagOp::Distinct => self.distinct(items),
                    _ => items.after(op),
                }
            }
            _ => None,
        }
    }

    /// Rewrites a nested DISTINCT as a top-level DISTINCT over the key and the tuple, which becomes
    /// a new input.
    fn distinct(&mut self, items: BagAsFilterSortProject) -> Option<BagAsFilterSortProject> {
        self.can_fail |= items.columns.iter().chain(&items.conditions).any(Expr::can_fail);
        let has_room = self.branches.len() <= MAX_INPUTS;
        let AggregationInput { relation, keys, has_keys_elsewhere } =
            &mut self.branches[items.input];
        *has_keys_elsewhere |= items.conditions.is_empty();
        let is_whole = items.input == 0 && items.conditions.is_empty();
        let filter = |rows: Relation, test| rows.filter(test, self.label);
        let kept = items.conditions.into_iter().fold(relation.clone(), filter);
        let compared = [keys.clone(), items.columns].concat();
        let pairs = kept.project(compared.clone(), self.label);
        let columns = Expr::columns(&pairs.schema).split_off(keys.len());
        let branch = self.add_branch(pairs.then(RelationOp::Distinct, self.label));
        self.whole_distinct = self.whole_distinct.take().or(is_whole.then_some((branch, compared)));
        // A nested DISTINCT sorts its tuples.
        let ascending = |value: &Expr| SortExpr { value: value.clone(), descending: false };
        let order = columns.iter().map(ascending).collect();
        has_room.then(|| BagAsFilterSortProject {
            order,
            ..BagAsFilterSortProject::new(branch, columns)
        })
    }

    /// Computes the aggregates of a GROUP's input for each tuple of its nested DISTINCT, and then
    /// combines those results, so that the input is read only once. That changes the order in which
    /// values are combined, so it is not done for a sum of fractions.
    fn aggregate_in_distinct(&mut self) {
        let distinct = self.whole_distinct.take().filter(|_| self.keys_have_one_form());
        let Some((branch, mut columns)) = distinct else { return };
        let combined = |call: &AggregateCall| match (call.fold, &call.value.ty) {
            (AggregateKind::Count, _) | (_, Type::Int | Type::Long | Type::Chararray) => {
                call.fold.of_results()
            }
            _ => None,
        };
        let own = Vec::from_iter(self.measures.iter_mut().filter(|it| it.branch == 0));
        let Some(outer) = Option::<Vec<_>>::from_iter(own.iter().map(|it| combined(it))) else {
            return;
        };
        // In a COGROUP, a key with no rows in this input has a count of zero, but a sum of null.
        if self.is_cogroup || !(1..=MAX_AGGREGATES_IN_DISTINCT).contains(&own.len()) {
            return;
        }
        let (keys, folds) = (columns.len(), own.iter().map(|it| it.fold).collect());
        columns.extend(own.iter().map(|it| it.value.clone()));
        let rows = self.branches[0].relation.project(columns, self.label);
        let relation = rows.then(RelationOp::Aggregate { keys, folds }, self.label);
        for ((call, fold), at) in own.into_iter().zip(outer).zip(keys..) {
            *call = AggregateCall { branch, fold, value: Expr::column(&relation.schema, at) };
        }
        self.branches[branch].relation = relation;
    }

    /// Returns a branch's key and `values`, or `None` if there is no room for another input.
    fn keyed(&self, branch: usize, values: Vec<Expr>) -> Option<Relation> {
        let AggregationInput { relation, keys, .. } = &self.branches[branch];
        let columns = [keys.clone(), values].concat();
        (self.branches.len() <= MAX_INPUTS).then(|| relation.project(columns, self.label))
    }

    /// Adds an input whose rows start with the key columns, and returns its index.
    fn add_branch(&mut self, relation: Relation) -> usize {
        let keys = Expr::columns(&relation.schema).into_iter().take(self.key_count()).collect();
        self.branches.push(AggregationInput { relation, keys, has_keys_elsewhere: false });
        self.branches.len() - 1
    }

    /// If equal keys can look different, as 1.0 and 1.00 do, a group shows the key of its first row.
    /// Only the input itself has that order.
    fn keys_have_one_form(&self) -> bool {
        self.branches[0].keys.iter().all(|key| has_one_form(&key.ty))
    }

    pub fn key_count(&self) -> usize {
        self.branches[0].keys.len()
    }

    /// Returns the only column of `items`, which is null in the rows that a nested FILTER drops.
    fn value(&mut self, mut items: BagAsFilterSortProject) -> Expr {
        let value = items.columns.swap_remove(0);
        let null = Expr::null(value.ty.clone());
        let guard = |value, condition| Expr::if_else(condition, value, null.clone());
        let value = items.conditions.into_iter().rev().fold(value, guard);
        self.can_fail |= value.can_fail();
        value
    }

    /// Adds an aggregate, and returns a reference to its output column.
    fn measure(&mut self, fold: AggregateKind, branch: usize, value: Expr) -> Expr {
        let is_same = |it: &AggregateCall| {
            (it.branch, it.fold) == (branch, fold) && it.value.is_same_as(&value)
        };
        let same = self.measures.iter().position(is_same).filter(|_| !value.can_warn());
        let (at, ty) = (same.unwrap_or(self.measures.len()), fold.result_type(&value.ty));
        self.measures.extend(same.is_none().then_some(AggregateCall { branch, fold, value }));
        Expr::new(ty, ExprKind::Column(self.key_count() + at), [])
    }

    pub fn aggregation(&self) -> Relation {
        let is_needed = |(at, branch): &(usize, &AggregationInput)| {
            !(branch.has_keys_elsewhere && self.keys_have_one_form())
                || self.measures.iter().any(|it| it.branch == *at)
        };
        let feed = |(at, branch): (usize, &AggregationInput)| {
            let value = |measure: &AggregateCall| match measure.branch == at {
                true => measure.value.clone(),
                false => Expr::null(measure.value.ty.clone()),
            };
            let columns = branch.keys.iter().cloned().chain(self.measures.iter().map(value));
            branch.relation.project(columns.collect(), self.label)
        };
        let mut feeds: Vec<Relation> =
            self.branches.iter().enumerate().filter(is_needed).map(feed).collect();
        let input = if feeds.len() == 1 {
            feeds.remove(0)
        } else {
            Relation::new(RelationOp::Union, feeds, self.label)
        };
        let folds = self.measures.iter().map(|measure| measure.fold).collect();
        input.then(RelationOp::Aggregate { keys: self.key_count(), folds }, self.label)
    }
}

/// Returns an expression that is null where `value` is, and that builds no open tuple to pick from.
fn with_same_nulls(value: &Expr) -> Expr {
    match (&value.kind, &*value.operands) {
        (ExprKind::WarnOfNulls(_), [inner]) => {
            let inner = with_same_nulls(inner);
            Expr { ty: inner.ty.clone(), ..value.with_operands([inner]) }
        }
        (ExprKind::Field(0), [Expr { kind: ExprKind::Splice, operands, .. }])
            if let [Expr { kind: ExprKind::Tuple, operands: fields, .. }] = &**operands
                && let Some(first) = fields.first() =>
        {
            first.clone()
        }
        _ => value.clone(),
    }
}
