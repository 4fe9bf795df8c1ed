//! Plans how rows move between partitions, either within this process or between a cluster's tasks.

use std::sync::Arc;

use datafusion_physical_expr::Partitioning;
use datafusion_physical_plan::repartition::RepartitionExec;
use pigbook_data::{Schema, Type};
use pigbook_plan::{Expr, Relation, StatementRef};

use super::builder::SizeEstimate;
use super::planner::{MAX_SORTED_BYTES, PhysicalPlanner, materialize};
use crate::error::Result;
use crate::operator::{
    self, CoalesceSmallResultExec, ConcatPartitionsExec, ExchangeExec, ExchangeKind,
    ExecutionPlanRef, HashPartitioner, RangePartitioner, SampleKeysExec, SelectPartitionExec,
    SortColumns, equality_key,
};

/// The target input size of a cluster task, in bytes. A task holds its shuffle input in memory, so
/// a larger job gets more tasks.
const BYTES_PER_TASK: f64 = 256e6;
const MAX_TASKS: usize = 10_000;
/// The input size up to which Pig uses one reducer, and so outputs its keys in sorted order.
const BYTES_PER_REDUCER: f64 = 1e9;

impl PhysicalPlanner<'_> {
    /// Returns the number of partitions to use for an input of this size.
    pub(super) fn partitions(&self, size: SizeEstimate) -> usize {
        let limit = match self.cluster {
            Some(cluster) => {
                cluster.slots.max((size.processed_bytes / BYTES_PER_TASK) as usize).min(MAX_TASKS)
            }
            None => self.options.threads,
        };
        ((size.processed_bytes / self.options.split_bytes as f64) as usize).clamp(1, limit.max(1))
    }

    /// Returns the partition count that PARALLEL or `default_parallel` requests for a statement. It
    /// applies only on a cluster.
    pub fn parallel(&self, label: &StatementRef) -> Option<usize> {
        let asked = label.parallel.map(|count| count as usize).or(self.options.default_parallel);
        asked.filter(|&count| count > 0 && self.cluster.is_some()).map(|it| it.min(MAX_TASKS))
    }

    /// Returns the number of partitions that a statement's shuffle produces.
    pub(super) fn reducers(&self, label: &StatementRef, size: SizeEstimate) -> usize {
        self.parallel(label).unwrap_or_else(|| self.partitions(size))
    }

    /// Repartitions by hash, so that rows with equal keys are in the same partition.
    pub(super) fn exchange(
        &self,
        plan: ExecutionPlanRef,
        schema: &Schema,
        keys: &[usize],
        partitions: usize,
    ) -> Result<ExecutionPlanRef> {
        if partitions == 1 {
            return Ok(self.concatenated(plan, schema));
        }
        if self.cluster.is_some() {
            let partitioner =
                HashPartitioner { schema: schema.clone(), keys: keys.to_vec(), partitions };
            return Ok(self.shuffled(partitioner, vec![plan], schema, partitions));
        }
        let keys = keys.iter().map(|&at| equality_key(schema, at)).collect();
        Ok(Arc::new(RepartitionExec::try_new(plan, Partitioning::Hash(keys, partitions))?))
    }

    /// Repartitions by range on a cluster, so that the partitions hold consecutive key ranges.
    pub(super) fn range_partitioned(
        &self,
        plan: ExecutionPlanRef,
        keys: SortColumns,
        partitions: usize,
    ) -> ExecutionPlanRef {
        let (schema, bytes) = (keys.schema.clone(), Schema::of_types([Type::Raw]));
        let plan = self.shared(plan, &schema);
        let sample = operator::unary(SampleKeysExec(keys.clone()), plan.clone(), &bytes);
        let inputs = vec![plan, self.stage_boundary(ExchangeKind::Broadcast, sample, &bytes)];
        self.shuffled(RangePartitioner { keys, partitions }, inputs, &schema, partitions)
    }

    /// Merges all partitions into one, preserving the order of the rows.
    pub(super) fn concatenated(&self, plan: ExecutionPlanRef, schema: &Schema) -> ExecutionPlanRef {
        if operator::partitions(&plan) == 1 {
            return plan;
        }
        let plan = self.stage_boundary(ExchangeKind::Broadcast, plan, schema);
        operator::node(ConcatPartitionsExec { limit: usize::MAX }, vec![plan], schema, 1)
    }

    /// Returns a plan with one partition that holds the first `limit` rows.
    pub fn first(
        &self,
        limit: usize,
        mut plan: ExecutionPlanRef,
        schema: &Schema,
    ) -> ExecutionPlanRef {
        let first = |plan| operator::node(ConcatPartitionsExec { limit }, vec![plan], schema, 1);
        if self.cluster.is_some() && operator::partitions(&plan) > 1 {
            let limited = self.per_partition(plan, schema, first);
            plan = self.stage_boundary(ExchangeKind::Broadcast, limited, schema);
        }
        first(plan)
    }

    /// Materialises `plan`, so that it is computed once for several readers.
    pub(super) fn shared(&self, plan: ExecutionPlanRef, schema: &Schema) -> ExecutionPlanRef {
        match self.cluster {
            Some(_) => self.stage_boundary(ExchangeKind::Shared, plan, schema),
            None => materialize(plan, schema),
        }
    }

    /// Materialises `plan`, so that every partition of one reader can read all of it.
    pub(super) fn broadcast(&self, plan: ExecutionPlanRef, schema: &Schema) -> ExecutionPlanRef {
        materialize(self.stage_boundary(ExchangeKind::Broadcast, plan, schema), schema)
    }

    /// Returns a plan with `tasks` partitions, each of which holds all the rows of `plan`.
    pub(super) fn replicated(
        &self,
        plan: ExecutionPlanRef,
        schema: &Schema,
        tasks: usize,
    ) -> ExecutionPlanRef {
        let plan = match operator::partitions(&plan) {
            1 if tasks > 1 => self.stage_boundary(ExchangeKind::Broadcast, plan, schema),
            _ => self.concatenated(plan, schema),
        };
        operator::node(SelectPartitionExec { partition: Some(0) }, vec![plan], schema, tasks)
    }

    /// Applies `work`, which plans an operation on a single partition, to each task's partition
    /// separately.
    pub(super) fn per_partition(
        &self,
        plan: ExecutionPlanRef,
        schema: &Schema,
        work: impl FnOnce(ExecutionPlanRef) -> ExecutionPlanRef,
    ) -> ExecutionPlanRef {
        let tasks = operator::partitions(&plan);
        let done =
            work(operator::node(SelectPartitionExec { partition: None }, vec![plan], schema, 1));
        operator::node(SelectPartitionExec { partition: Some(0) }, vec![done], schema, tasks)
    }

    /// Adds a stage boundary if `plan` reads a shuffle, so that it can be a UNION input. A UNION
    /// renumbers partitions, but a shuffle gives a task only the rows of the task's own number.
    pub(super) fn union_input(&self, plan: ExecutionPlanRef, schema: &Schema) -> ExecutionPlanRef {
        fn is_shuffled(plan: &ExecutionPlanRef) -> bool {
            match operator::downcast::<ExchangeExec>(plan) {
                Some(boundary) => boundary.kind == ExchangeKind::Shuffle,
                None => {
                    operator::downcast::<SelectPartitionExec>(plan)
                        .is_some_and(|pick| pick.partition.is_none())
                        || plan.children().into_iter().any(is_shuffled)
                }
            }
        }
        match self.cluster.is_some() && is_shuffled(&plan) {
            true => self.stage_boundary(ExchangeKind::Broadcast, plan, schema),
            false => plan,
        }
    }

    /// Merges the result into one partition sorted by `keys`, if it turns out to be small. The
    /// plan's batches must match `schema`, including their positional column names.
    pub(super) fn sorted_if_small(
        &self,
        mut plan: ExecutionPlanRef,
        schema: &Schema,
        keys: Vec<Expr>,
        (relation, size): (&Relation, SizeEstimate),
    ) -> ExecutionPlanRef {
        // A small input is sorted even so, since the order decides the last digits of a sum.
        if !self.ordered.contains(relation) && size.processed_bytes > MAX_SORTED_BYTES as f64 {
            return plan;
        }
        let coalesce = CoalesceSmallResultExec::new(schema, keys, MAX_SORTED_BYTES);
        if self.cluster.is_none() || operator::partitions(&plan) == 1 {
            return operator::unary(coalesce, plan, schema);
        }
        if size.processed_bytes <= BYTES_PER_REDUCER && self.parallel(&relation.label).is_none() {
            plan =
                self.stage_boundary(ExchangeKind::CoalesceIfSmall(MAX_SORTED_BYTES), plan, schema);
        }
        self.per_partition(plan, schema, |plan| operator::unary(coalesce, plan, schema))
    }

    fn shuffled(
        &self,
        partitioner: impl operator::PhysicalOperator,
        inputs: Vec<ExecutionPlanRef>,
        schema: &Schema,
        partitions: usize,
    ) -> ExecutionPlanRef {
        let with_key = Schema::of_types(schema.columns().into_iter().chain([Type::Int]));
        let sources = operator::partitions(&inputs[0]);
        let plan = operator::node(partitioner, inputs, &with_key, sources);
        operator::node(ExchangeExec::new(ExchangeKind::Shuffle), vec![plan], schema, partitions)
    }

    /// Adds a stage boundary on a cluster. A local run needs none, since it can read any partition
    /// directly.
    fn stage_boundary(
        &self,
        kind: ExchangeKind,
        plan: ExecutionPlanRef,
        schema: &Schema,
    ) -> ExecutionPlanRef {
        match self.cluster {
            Some(_) => operator::unary(ExchangeExec::new(kind), plan, schema),
            None => plan,
        }
    }
}
