//! Plans GROUP and COGROUP, aggregation without bags, and DISTINCT.

use std::collections::BTreeMap;
use std::sync::Arc;

use pigbook_data::{Schema, Type};
use pigbook_functions::aggregate::AggregateKind;
use pigbook_plan::{Expr, GroupKeyColumns, Relation, RowOp};

use super::PhysicalPlanner;
use super::builder::{PlanBuilder, SizeEstimate, projection};
use super::join_filters::matching_share;
use super::planner::materialize;
use crate::error::Result;
use crate::metrics::OperatorMetrics;
use crate::operator::{
    self, AccumulateExec, AggregateMode, CoGroupExec, CoGroupInputLayout, ExecutionPlanRef,
    HashAggregateExec, JoinKeys, OutOfMemoryPolicy,
};

/// The plan of one input of a GROUP, its size and its columns.
type PlannedGroupInput = (ExecutionPlanRef, SizeEstimate, CoGroupInputLayout);

impl PhysicalPlanner<'_> {
    pub(super) fn group(
        &mut self,
        relation: &Relation,
        keys: &[Expr],
        in_pieces: bool,
        meter: &Arc<OperatorMetrics>,
    ) -> Result<PlanBuilder> {
        const PARTIAL_BAG_SELECTIVITY: f64 = 0.05;
        let GroupKeyColumns { inputs: parts, whole } = GroupKeyColumns::new(keys);
        let planned = self.group_inputs(relation, &parts, meter)?;
        let size = planned.iter().fold(SizeEstimate::default(), |size, input| size.plus(input.1));
        // Pieces of one input's bags need no exchange, so each partition makes its own.
        let is_local = in_pieces && planned.len() == 1;
        let partitions = if is_local {
            operator::partitions(&planned[0].0)
        } else {
            self.reducers(&relation.label, size)
        };
        let (mut plans, mut inputs) = (Vec::new(), Vec::new());
        for (plan, _, layout) in planned {
            plans.push(if is_local {
                plan
            } else {
                self.exchange(plan, &layout.schema, &layout.key, partitions)?
            });
            inputs.push(layout);
        }
        let key: Vec<Type> = parts[0].iter().map(|part| part.ty.clone()).collect();
        let schema =
            Schema::of_types(key.iter().cloned().chain(relation.schema.columns().split_off(1)));
        let mut columns = Expr::columns(&schema);
        let bags = columns.split_off(key.len());
        let (overflow, size) = match (in_pieces, self.hints.skewed_groups.contains(&relation.label))
        {
            (true, _) => (OutOfMemoryPolicy::EmitPartialBags, size.times(PARTIAL_BAG_SELECTIVITY)),
            (_, true) => (OutOfMemoryPolicy::Spill, size),
            (_, false) => (OutOfMemoryPolicy::SpillUnlessSkewed, size),
        };
        let cogroup = CoGroupExec { key, inputs, overflow, meter: meter.clone() };
        let mut plan = operator::node(cogroup, plans, &schema, partitions);
        if !is_local {
            plan = self.sorted_if_small(plan, &schema, columns, (relation, size));
        }
        Ok(PlanBuilder::of_plan(plan, schema, size)
            .step(RowOp::Project([vec![whole], bags].concat()), meter))
    }

    /// Plans the inputs of a GROUP, given the parts of each one's key. The keys of one input of a
    /// COGROUP may filter the others.
    fn group_inputs(
        &mut self,
        relation: &Relation,
        keys: &[Vec<Expr>],
        meter: &Arc<OperatorMetrics>,
    ) -> Result<Vec<PlannedGroupInput>> {
        let mut planned = BTreeMap::new();
        for (at, shares) in self.cogroup_order(relation) {
            let builder = self.builder(&relation.inputs[at])?;
            let bag = relation.schema.column(at + 1);
            let items = bag.schema().cloned().unwrap_or_else(|| builder.schema.clone());
            let size = builder.size;
            let (mut plan, schema, key) = if CoGroupInputLayout::is_counted(&items) {
                self.counted_by_key(builder, &keys[at], meter)
            } else {
                let (builder, key) = builder.with_keys(&items.columns(), &keys[at], meter);
                let (plan, schema) = self.numbered(builder);
                (plan, schema, key)
            };
            if !shares.is_empty() {
                plan = materialize(plan, &schema);
                // The key's last column tells which input has a null, and is never equal.
                for (part, &column) in key[..key.len() - 1].iter().enumerate() {
                    let source = JoinKeys::new(plan.clone(), column);
                    for &(other, share) in &shares {
                        let target = (&relation.inputs[other], &keys[other][part]);
                        self.place_join_filter(target, &source, share, true);
                    }
                    for node in self.inner_inputs.get(relation).iter().flat_map(|it| &it.nodes) {
                        self.join_filters.add_beneath(node, &source);
                    }
                }
            }
            planned.insert(at, (plan, size, CoGroupInputLayout { schema, key, items }));
        }
        Ok(planned.into_values().collect())
    }

    /// Plans an input of which only the bags' sizes are read, as keys with counts that add up to them.
    fn counted_by_key(
        &self,
        builder: PlanBuilder,
        keys: &[Expr],
        meter: &Arc<OperatorMetrics>,
    ) -> (ExecutionPlanRef, Schema, Vec<usize>) {
        let builder = builder.prepare([keys, &[Expr::boolean(true)]].concat(), meter);
        let (input, folds, mode) =
            (builder.schema.clone(), vec![AggregateKind::Count], AggregateMode::Partial);
        let count =
            HashAggregateExec { input, keys: keys.len(), folds, mode, meter: meter.clone() };
        let schema = count.state_schema();
        (operator::unary(count, self.finish(builder), &schema), schema, (0..keys.len()).collect())
    }

    /// Returns the inputs of a COGROUP in the order in which to plan them. The smallest whose bag must
    /// not be empty is first. It comes with the inputs that it filters, and the share that each keeps.
    fn cogroup_order(&mut self, relation: &Relation) -> Vec<(usize, Vec<(usize, f64)>)> {
        let mut order = Vec::from_iter((0..relation.inputs.len()).map(|at| (at, Vec::new())));
        if order.len() > 1
            && self.may_filter_joins()
            && let Some(inner) = self.inner_inputs.get(relation).map(|it| it.inputs.clone())
            && let Some(estimates) = self.estimate_inputs(relation)
            && let Some(first) =
                inner.into_iter().min_by(|&a, &b| estimates[a].rows.total_cmp(&estimates[b].rows))
            && self.fits_in_memory(estimates[first].bytes(&relation.inputs[first].schema))
            && estimates.iter().any(|other| other.rows > estimates[first].rows)
        {
            let others = (0..order.len()).filter(|&at| at != first);
            order[first].1 =
                others.map(|at| (at, matching_share(&estimates[first], &estimates[at]))).collect();
            order[..=first].rotate_right(1);
        }
        order
    }

    /// Plans an Accumulator on sorted rows. It has one partition, since a sort may divide the rows
    /// of one key.
    pub(super) fn accumulate(
        &mut self,
        relation: &Relation,
        keys: Vec<Expr>,
        call: Expr,
        meter: &Arc<OperatorMetrics>,
    ) -> Result<PlanBuilder> {
        let builder = self.builder(&relation.inputs[0])?;
        let (input, size, schema) = (builder.schema.clone(), builder.size, &relation.schema);
        let rows = self.concatenated(self.finish(builder), &input);
        let accumulate = AccumulateExec { input, keys, call, meter: meter.clone() };
        let plan = operator::unary(accumulate, rows, schema);
        Ok(PlanBuilder::of_plan(plan, schema.clone(), size)
            .step(projection(schema, schema, |at| at), meter))
    }

    pub(super) fn aggregate(
        &mut self,
        relation: &Relation,
        keys: usize,
        folds: &[AggregateKind],
        meter: &Arc<OperatorMetrics>,
    ) -> Result<PlanBuilder> {
        const SELECTIVITY: f64 = 0.3;
        let builder = self.builder(&relation.inputs[0])?;
        let (input, size) = (builder.schema.clone(), builder.size);
        let (plan, partitions) = (self.finish(builder), self.reducers(&relation.label, size));
        let (folds, mode) = (folds.to_vec(), AggregateMode::Single);
        let whole =
            HashAggregateExec { input: input.clone(), keys, folds, mode, meter: meter.clone() };
        let (results, sources) = (whole.output_schema(), operator::partitions(&plan));
        let plan = if partitions == 1 && (self.cluster.is_none() || sources == 1) {
            operator::node(whole, vec![self.concatenated(plan, &input)], &results, 1)
        } else if whole.keeps_values() {
            let plan = self.exchange(plan, &input, &Vec::from_iter(0..keys), partitions)?;
            operator::node(whole, vec![plan], &results, partitions)
        } else {
            let states = whole.state_schema();
            let last = HashAggregateExec {
                input: states.clone(),
                mode: AggregateMode::Final,
                ..whole.clone()
            };
            let partial = HashAggregateExec { mode: AggregateMode::Partial, ..whole };
            let plan = operator::unary(partial, plan, &states);
            let plan = self.exchange(plan, &states, &Vec::from_iter(0..keys), partitions)?;
            operator::node(last, vec![plan], &results, partitions)
        };
        let builder = PlanBuilder::of_plan(plan, results.clone(), size)
            .step(projection(&results, &results, |at| at), meter);
        let order = Expr::columns(&results).into_iter().take(keys).collect();
        let plan = self.finish(builder);
        let plan = self.sorted_if_small(plan, &relation.schema, order, (relation, size));
        Ok(PlanBuilder::of_plan(plan, relation.schema.clone(), size.times(SELECTIVITY)))
    }
}
