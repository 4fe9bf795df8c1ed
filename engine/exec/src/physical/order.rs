//! Plans ORDER, LIMIT and RANK.

use std::sync::Arc;

use pigbook_data::{Schema, Type};
use pigbook_plan::{Expr, Relation, RelationOp, SortExpr};

use super::PhysicalPlanner;
use super::builder::{PlanBuilder, projection};
use crate::error::Result;
use crate::eval;
use crate::metrics::OperatorMetrics;
use crate::operator::{
    self, ExecutionPlanRef, ExternalSortExec, InMemoryBatchSorter, InMemorySortExec, RankCountExec,
    RankExec, RankOffsetExec, SortColumns, TopKExec,
};

/// The largest LIMIT that is planned as a top-k. A top-k cannot spill, so a larger LIMIT uses a
/// full sort, as does a run that has already run out of memory.
const MAX_TOP_K: usize = 100_000;
/// The approximate ratio of a sort's memory to the size of its rows as text.
const SORT_OVERHEAD: f64 = 3.0;

impl PhysicalPlanner<'_> {
    /// Plans a stable sort, or a top-k if `top` is given.
    pub(super) fn order(
        &mut self,
        relation: &Relation,
        keys: &[SortExpr],
        top: Option<usize>,
        meter: &Arc<OperatorMetrics>,
    ) -> Result<PlanBuilder> {
        let values: Vec<Expr> = keys.iter().map(|key| key.value.clone()).collect();
        let input = self.builder(&relation.inputs[0])?;
        let (builder, positions) = input.with_keys(&relation.schema.columns(), &values, meter);
        let keys: Vec<_> =
            positions.into_iter().zip(keys.iter().map(|key| key.descending)).collect();
        let size = builder.size;
        let (plan, schema) = match top {
            Some(limit) => self.top(builder, keys, limit, meter),
            None => self.sorted(builder, keys, &relation.schema, meter),
        };
        let step = projection(&relation.schema, &schema, |at| at);
        Ok(PlanBuilder::of_plan(plan, schema, size).step(step, meter))
    }

    /// Sorts by `keys` in ascending order, to give a repeatable order to rows that have none.
    pub(super) fn ascending(
        &mut self,
        builder: PlanBuilder,
        keys: Vec<Expr>,
        meter: &Arc<OperatorMetrics>,
    ) -> PlanBuilder {
        let (output, size) = (builder.schema.clone(), builder.size);
        let (builder, positions) = builder.with_keys(&output.columns(), &keys, meter);
        let keys = positions.into_iter().map(|at| (at, false)).collect();
        let (plan, schema) = self.sorted(builder, keys, &output, meter);
        let columns = projection(&output, &schema, |at| at).expressions().to_vec();
        PlanBuilder::of_plan(plan, schema, size).prepare(columns, meter)
    }

    /// Plans a full sort. Returns the plan and its schema, which starts with `output`'s columns.
    fn sorted(
        &mut self,
        builder: PlanBuilder,
        keys: Vec<(usize, bool)>,
        output: &Schema,
        meter: &Arc<OperatorMetrics>,
    ) -> (ExecutionPlanRef, Schema) {
        let partitions = self.reducers(&meter.label, builder.size);
        if self.cluster.is_some() {
            return self.sorted_in_tasks(builder, keys, partitions, meter);
        }
        let (sorter, schema) = (self.sorter(&builder.schema, keys, meter), builder.schema.clone());
        let (fits, inputs) =
            (self.tries_in_memory(builder.size.output_bytes), vec![self.finish(builder)]);
        if !fits {
            return (operator::node(ExternalSortExec { sorter }, inputs, &schema, 1), schema);
        }
        let sorter = InMemoryBatchSorter { output: output.clone(), ..sorter };
        let sort = InMemorySortExec { sorter, partitions, partitioned: Default::default() };
        (operator::node(sort, inputs, output, partitions), output.clone())
    }

    fn tries_in_memory(&mut self, bytes: f64) -> bool {
        let fits = self.fits_in_memory(bytes * SORT_OVERHEAD);
        self.info.has_unspillable_operator |= fits;
        fits
    }

    fn sorter(
        &self,
        schema: &Schema,
        keys: Vec<(usize, bool)>,
        meter: &Arc<OperatorMetrics>,
    ) -> InMemoryBatchSorter {
        let (input, output, meter) = (schema.clone(), schema.clone(), meter.clone());
        InMemoryBatchSorter { input, keys, output, meter }
    }

    /// Plans a sort on a cluster, where each task sorts one range of the keys.
    fn sorted_in_tasks(
        &mut self,
        builder: PlanBuilder,
        mut keys: Vec<(usize, bool)>,
        tasks: usize,
        meter: &Arc<OperatorMetrics>,
    ) -> (ExecutionPlanRef, Schema) {
        let fits = self.tries_in_memory(builder.size.output_bytes / tasks as f64);
        let (plan, schema) = self.numbered(builder);
        let plan = match tasks {
            1 => self.concatenated(plan, &schema),
            _ => self.range_partitioned(
                plan,
                SortColumns { schema: schema.clone(), keys: keys.clone() },
                tasks,
            ),
        };
        keys.push((schema.width() - 1, false));
        let sorter = self.sorter(&schema, keys, meter);
        let sorted = |plan| match fits {
            true => operator::unary(
                InMemorySortExec { sorter, partitions: 1, partitioned: Default::default() },
                plan,
                &schema,
            ),
            false => operator::unary(ExternalSortExec { sorter }, plan, &schema),
        };
        (if tasks == 1 { sorted(plan) } else { self.per_partition(plan, &schema, sorted) }, schema)
    }

    fn top(
        &self,
        builder: PlanBuilder,
        mut keys: Vec<(usize, bool)>,
        limit: usize,
        meter: &Arc<OperatorMetrics>,
    ) -> (ExecutionPlanRef, Schema) {
        let (plan, schema) = self.numbered(builder);
        keys.push((schema.width() - 1, false));
        let top = TopKExec { schema: schema.clone(), keys, limit, meter: meter.clone() };
        let mut plan = operator::unary(top.clone(), plan, &schema);
        if operator::partitions(&plan) > 1 {
            plan = operator::unary(top, self.concatenated(plan, &schema), &schema);
        }
        (plan, schema)
    }

    pub(super) fn limit(
        &mut self,
        relation: &Relation,
        count: &Expr,
        meter: &Arc<OperatorMetrics>,
    ) -> Result<PlanBuilder> {
        const BYTES_PER_ROW: f64 = 100.0;
        let is_known = !self.is_dry_run || relation.scalars().is_empty();
        let limit = if is_known {
            eval::limit(count, self.env).map_err(|failure| failure.or_statement(&relation.label))?
        } else {
            usize::MAX
        };
        let input = &relation.inputs[0];
        let builder = match self.operation(input) {
            RelationOp::Order(keys)
                if self.consumers[input] == 1
                    && (1..=MAX_TOP_K).contains(&limit)
                    && !self.hints.must_spill =>
            {
                self.info.has_unspillable_operator = true;
                let method = format!("keeps only the top {limit} rows, with no full sort");
                self.info.methods.push((input.clone(), method));
                let meter = self.meter(input);
                meter.mark_partial();
                self.order(input, &keys, Some(limit), &meter)?
            }
            _ => self.builder(input)?.push_down_limit(limit),
        };
        let (schema, mut size) = (builder.schema.clone(), builder.size);
        size.output_bytes = size.output_bytes.min(limit as f64 * BYTES_PER_ROW);
        size.processed_bytes = size.processed_bytes.min(size.output_bytes);
        let plan = self.first(limit, self.finish(builder), &schema);
        let step = projection(&relation.schema, &schema, |at| at);
        Ok(PlanBuilder::of_plan(plan, schema, size).step(step, meter))
    }

    pub(super) fn rank(
        &mut self,
        relation: &Relation,
        ties: Vec<Expr>,
        dense: bool,
        meter: &Arc<OperatorMetrics>,
    ) -> Result<PlanBuilder> {
        let builder = self.builder(&relation.inputs[0])?;
        let (input, size) = (builder.schema.clone(), builder.size);
        // After a sort, tied rows are always in the same partition. Without one, rank a single
        // partition, so that a preview can stop early.
        let plan = self.finish(builder);
        let plan = if ties.is_empty() { self.concatenated(plan, &input) } else { plan };
        let (schema, partitions) =
            (Schema::of_types(relation.schema.columns()), operator::partitions(&plan));
        let rank = RankExec { input, ties, dense };
        let mut plan = operator::node(rank, vec![plan], &schema, partitions);
        if partitions > 1 {
            let (ranked, count) = (self.shared(plan, &schema), Schema::of_types([Type::Long]));
            let counts = operator::unary(RankCountExec { dense }, ranked.clone(), &count);
            let inputs = vec![ranked, self.broadcast(self.concatenated(counts, &count), &count)];
            plan = operator::node(RankOffsetExec, inputs, &schema, partitions);
        }
        let step = projection(&schema, &schema, |at| at);
        Ok(PlanBuilder::of_plan(plan, schema, size).step(step, meter))
    }
}
