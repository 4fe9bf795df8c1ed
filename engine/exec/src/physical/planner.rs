//! The planner's state, and its entry point, which plans each kind of relation.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use datafusion_physical_plan::union::UnionExec;
use pigbook_data::{RunContext, Schema, Type, Value};
use pigbook_plan::{
    Expr, InnerInputs, PigOperator, Relation, RelationOp, RowOp, StatementRef, consumer_counts,
};
use pigbook_storage::{FileSystem, InputFile};
use pigbook_udf::SplitSettings;

use super::builder::{PlanBuilder, SizeEstimate, projection};
use super::estimate::RowEstimate;
use super::join_filters::PlacedJoinFilters;
use crate::cache::ScanCache;
use crate::determinism::DeterminismRequirements;
use crate::error::Result;
use crate::metrics::OperatorMetrics;
use crate::operator::{
    self, CoalesceSmallPartitionsExec, ExecutionPlanRef, MaterializeExec, MemoryExec,
};
use crate::remote::ClusterCapacity;
use crate::{EngineOptions, ExecError};

/// The largest result of a GROUP, DISTINCT or JOIN that is sorted by key. Pig sorts all of them.
pub(super) const MAX_SORTED_BYTES: usize = 4 << 20;
/// The assumed compression ratio of a file that cannot be split.
pub(crate) const COMPRESSION_RATIO: f64 = 4.0;
/// A UNION input is merged into one partition if it has this many times more partitions than its
/// size needs.
const MAX_UNION_PARTITION_FACTOR: usize = 8;
/// The same limit for a UNION before a STREAM, where it must not depend on the number of threads.
const MAX_UNION_SPLITS: usize = 10_000;
/// Size estimates can double at each shared relation, so after this many they are capped by the
/// size of the input files.
const MAX_UNCAPPED_SHARED: usize = 8;

/// Turns the relations of one run into physical plans.
pub(crate) struct PhysicalPlanner<'a> {
    pub(super) options: &'a EngineOptions,
    pub(super) files: &'a FileSystem,
    pub(super) env: &'a RunContext,
    pub cache: Option<Arc<ScanCache>>,
    pub(super) consumers: HashMap<Relation, usize>,
    shared: HashMap<Relation, (ExecutionPlanRef, SizeEstimate)>,
    /// The nodes whose order of rows can show in a result.
    pub(super) ordered: HashSet<Relation>,
    /// The inputs of each COGROUP whose bags must not be empty, if there are any.
    pub(super) inner_inputs: HashMap<Relation, InnerInputs>,
    pub(super) listings: HashMap<Relation, Vec<InputFile>>,
    pub(super) input_bytes: HashMap<Relation, u64>,
    pub(super) estimates: HashMap<Relation, Option<RowEstimate>>,
    pub(super) join_filters: PlacedJoinFilters,
    pub(super) determinism: DeterminismRequirements,
    /// The nodes whose partitions are Apache Pig's splits, since a STREAM follows.
    pub(super) by_split: HashMap<Relation, SplitSettings>,
    /// For each LOAD that is scanned several times, the fields that an earlier scan already parses
    /// in every row.
    pub(super) repeated_loads: HashMap<StatementRef, HashSet<usize>>,
    /// The task number of the UNION input being planned. Pig runs each input as its own task, and
    /// UDFs can read that number.
    task: usize,
    last_task: usize,
    /// The values of the scalar relations computed so far. A missing one is treated as null.
    pub scalars: HashMap<Relation, Value>,
    pub hints: ReplanHints,
    /// Whether the plan is only for EXPLAIN, in which case its input files need not exist.
    pub is_dry_run: bool,
    /// The cluster's capacity, or `None` for a local run.
    pub cluster: Option<ClusterCapacity>,
    pub info: PlanInfo,
}

/// What a plan must avoid, mostly because it failed in an earlier attempt of the run.
#[derive(Clone, Default)]
pub(crate) struct ReplanHints {
    /// Whether an in-memory sort or a broadcast join ran out of memory, so that only spilling
    /// algorithms may be used.
    pub must_spill: bool,
    /// The GROUP statements that ran out of memory because most of their rows have one key.
    pub skewed_groups: HashSet<StatementRef>,
    /// The number of attempts in which a cluster lost intermediate results.
    pub lost_results: usize,
    /// Whether every statement must see all its rows, so that no filter moves and no result comes
    /// from the cache.
    pub counts_every_statement: bool,
    /// Whether the run gets only half of the free memory, and so spills sooner.
    pub has_half_memory: bool,
}

/// What the planner records about its plans, for progress reports, EXPLAIN and retries.
#[derive(Default)]
pub(crate) struct PlanInfo {
    pub meters: Vec<(Relation, Arc<OperatorMetrics>)>,
    /// The algorithm chosen for some of the nodes, as text for EXPLAIN.
    pub methods: Vec<(Relation, String)>,
    /// The input, 0 or 1, from which each join builds its hash table.
    pub build_sides: Vec<(StatementRef, usize)>,
    pub input_bytes: u64,
    /// Whether a plan has an operator that cannot spill.
    pub has_unspillable_operator: bool,
}

impl<'a> PhysicalPlanner<'a> {
    pub fn new(
        roots: &[Relation],
        options: &'a EngineOptions,
        files: &'a FileSystem,
        env: &'a RunContext,
        cache: Option<Arc<ScanCache>>,
    ) -> Self {
        let (consumers, shared, scalars) = (consumer_counts(roots), HashMap::new(), HashMap::new());
        let (loads, mut seen) =
            (consumers.keys().filter(|it| matches!(it.op, RelationOp::Load(_))), HashSet::new());
        let repeated = loads.map(|load| &load.label).filter(|label| !seen.insert(*label));
        let repeated_loads = repeated.map(|label| (label.clone(), HashSet::new())).collect();
        let inner_inputs = pigbook_plan::inner_inputs(&consumers);
        let (listings, input_bytes, estimates, join_filters) = Default::default();
        Self {
            ordered: pigbook_plan::ordered_nodes(roots),
            inner_inputs,
            listings,
            input_bytes,
            estimates,
            join_filters,
            repeated_loads,
            options,
            files,
            env,
            cache,
            consumers,
            shared,
            determinism: DeterminismRequirements::of(roots),
            by_split: super::nodes_by_split(roots),
            task: 0,
            last_task: 0,
            scalars,
            hints: ReplanHints::default(),
            is_dry_run: false,
            cluster: None,
            info: PlanInfo::default(),
        }
    }

    pub fn plan(&mut self, relation: &Relation) -> Result<ExecutionPlanRef> {
        let builder = self.builder(relation)?;
        let plan = self.finish(builder);
        tracing::debug!("physical plan:\n{}", super::tree(std::slice::from_ref(&plan)).trim_end());
        Ok(plan)
    }

    pub(super) fn builder(&mut self, relation: &Relation) -> Result<PlanBuilder> {
        let builder = self.unmerged_builder(relation)?;
        // RANDOM needs the same partitions whether or not a STREAM also reads its input.
        let is_fixed = self.determinism.scans.contains(relation.beneath_row_ops());
        let is_split = self.by_split.contains_key(relation) && !is_fixed;
        Ok(if is_split { self.merged_splits(builder) } else { builder })
    }

    pub(super) fn unmerged_builder(&mut self, relation: &Relation) -> Result<PlanBuilder> {
        if self.consumers[relation] == 1 {
            return self.build(relation);
        }
        if !self.shared.contains_key(relation) {
            let builder = self.build(relation)?;
            let size = match self.shared.len() > MAX_UNCAPPED_SHARED {
                true => builder.size.at_most(self.read_so_far()),
                false => builder.size,
            };
            let plan = self.shared(self.finish(builder), &relation.schema);
            self.shared.insert(relation.clone(), (plan, size));
        }
        let (plan, size) = self.shared[relation].clone();
        Ok(PlanBuilder::of_plan(plan, relation.schema.clone(), size))
    }

    fn build(&mut self, relation: &Relation) -> Result<PlanBuilder> {
        let meter = &self.meter(relation);
        let inputs = &relation.inputs;
        let mut builder = match self.operation(relation) {
            RelationOp::Load(load) => {
                let failure = |error| ExecError::at(&relation.label)(error).or_span(load.path_span);
                self.load(relation, &load, meter).map_err(failure)?
            }
            RelationOp::Values(rows) => {
                meter.rows.add(rows.len());
                let output_bytes = rows.bytes() as f64 + rows.spilled_bytes() as f64;
                // A cached result stays in one partition, as its run gave it.
                let is_table = relation.label.kind == PigOperator::Table;
                let processed_bytes = if is_table { output_bytes } else { 0.0 };
                let size = SizeEstimate { processed_bytes, output_bytes };
                let partitions = self.partitions(size);
                let memory = MemoryExec { rows, partitions };
                let plan = operator::node(memory, Vec::new(), &relation.schema, partitions);
                PlanBuilder::of_plan(plan, relation.schema.clone(), size)
            }
            RelationOp::Row(step) => {
                let builder = self.input(relation, &inputs[0])?;
                let size = builder.size.times(growth(&step));
                let mut builder = builder.step(step, meter);
                builder.size = size;
                builder
            }
            RelationOp::Group { keys, in_pieces } => {
                self.group(relation, &keys, in_pieces, meter)?
            }
            RelationOp::Aggregate { keys, folds } => {
                self.aggregate(relation, keys, &folds, meter)?
            }
            RelationOp::Accumulate { keys, call } => {
                self.accumulate(relation, keys, call, meter)?
            }
            RelationOp::Distinct => {
                self.aggregate(relation, relation.schema.width(), &[], meter)?
            }
            RelationOp::Join { left, right, kind, null_equals_null } => {
                self.join(relation, [&left, &right], kind, null_equals_null, meter)?
            }
            RelationOp::Cross => self.cross(relation, meter)?,
            RelationOp::Stream(stream) => self.stream(relation, stream, meter)?,
            RelationOp::Union => self.union(relation, meter)?,
            RelationOp::Order(keys) => self.order(relation, &keys, None, meter)?,
            RelationOp::Limit(count) => self.limit(relation, &count, meter)?,
            RelationOp::Rank { ties, dense } => self.rank(relation, ties, dense, meter)?,
        };
        let keys = match relation.op {
            RelationOp::Group { in_pieces: false, .. } => 1,
            RelationOp::Aggregate { keys, .. } => keys,
            RelationOp::Distinct => relation.schema.width(),
            _ => 0,
        };
        if keys > 0 && self.determinism.ordered.contains(relation) {
            let keys = Expr::columns(&builder.schema).into_iter().take(keys);
            builder = self.ascending(builder, keys.collect(), meter);
        }
        if self.determinism.concatenated.contains(relation) && builder.partitions() > 1 {
            let (schema, size) = (builder.schema.clone(), builder.size);
            let plan = self.concatenated(self.finish(builder), &schema);
            builder = PlanBuilder::of_plan(plan, schema, size);
        }
        // Restore the field names, which EXPLAIN shows.
        builder.schema = relation.schema.clone();
        Ok(self.join_filters.apply(relation, builder, meter))
    }

    pub(super) fn meter(&mut self, relation: &Relation) -> Arc<OperatorMetrics> {
        let meter =
            Arc::new(OperatorMetrics::from((self.info.meters.len(), relation.label.clone())));
        self.info.meters.push((relation.clone(), meter.clone()));
        meter
    }

    /// Returns the node's operation, with each scalar reference replaced by its value.
    pub(super) fn operation(&self, relation: &Relation) -> RelationOp {
        if relation.scalars().is_empty() {
            return relation.op.clone();
        }
        let value = |source: &Relation, _: &_, ty: &Type| {
            Expr::literal(ty.clone(), self.scalars.get(source).cloned().unwrap_or_default())
        };
        relation.op.map(|_, expr| expr.replace_scalars(&value))
    }

    fn union(&mut self, relation: &Relation, meter: &Arc<OperatorMetrics>) -> Result<PlanBuilder> {
        let (mut plans, mut size) = (Vec::new(), SizeEstimate::default());
        let (carried, outer_task) = (relation.schema.columns(), self.task);
        let is_by_split = self.by_split.contains_key(relation);
        for input in &relation.inputs {
            if !plans.is_empty() {
                self.last_task += 1;
                self.task = self.last_task;
            }
            let builder = self.input(relation, input)?.with_keys(&carried, &[], meter).0;
            size = size.plus(builder.size);
            // Merge many tiny partitions. Otherwise, in a chain of UNIONs, each later step would
            // run once for every earlier file.
            let is_scattered = builder.partitions() > MAX_UNION_PARTITION_FACTOR
                && builder.size.processed_bytes < self.options.split_bytes as f64
                && self.cluster.is_none()
                && !is_by_split;
            let mut plan = self.union_input(self.finish(builder), &relation.schema);
            if is_scattered {
                plan = operator::node(CoalesceSmallPartitionsExec, vec![plan], &relation.schema, 1);
            }
            plans.push(plan);
        }
        self.task = outer_task;
        // Cap the partition count, which would double at each UNION in a chain of SPLITs and
        // UNIONs.
        let limit = match is_by_split {
            true => MAX_UNION_SPLITS,
            false => MAX_UNION_PARTITION_FACTOR * self.partitions(self.read_so_far()),
        };
        let narrowed = |plan: ExecutionPlanRef| match !self.shared.is_empty()
            && operator::partitions(&plan) > limit
        {
            true => self.concatenated(plan, &relation.schema),
            false => plan,
        };
        let union = UnionExec::try_new(plans.into_iter().map(narrowed).collect())?;
        let builder = PlanBuilder::of_plan(union, relation.schema.clone(), size);
        Ok(builder.step(projection(&relation.schema, &relation.schema, |at| at), meter))
    }

    fn read_so_far(&self) -> SizeEstimate {
        let bytes = COMPRESSION_RATIO * self.info.input_bytes as f64;
        SizeEstimate { processed_bytes: bytes, output_bytes: bytes }
    }

    pub(super) fn finish(&self, builder: PlanBuilder) -> ExecutionPlanRef {
        self.finish_with(builder, false).0
    }

    pub(super) fn numbered(&self, builder: PlanBuilder) -> (ExecutionPlanRef, Schema) {
        self.finish_with(builder, true)
    }

    pub(super) fn finish_with(
        &self,
        builder: PlanBuilder,
        numbered: bool,
    ) -> (ExecutionPlanRef, Schema) {
        let task = self.cluster.is_none().then_some(self.task);
        builder.finish(numbered, self.options.batch_rows, task, self.env)
    }

    /// Returns whether to try an algorithm that needs `bytes` of memory and cannot spill.
    pub(super) fn fits_in_memory(&self, bytes: f64) -> bool {
        let memory = self.cluster.map_or(self.options.memory, |cluster| cluster.memory);
        let memory = if self.hints.has_half_memory { memory / 2 } else { memory };
        !self.hints.must_spill && bytes <= memory as f64 / 2.0
    }
}

pub(crate) fn materialize(plan: ExecutionPlanRef, schema: &Schema) -> ExecutionPlanRef {
    operator::unary(MaterializeExec::default(), plan, schema)
}

fn growth(step: &RowOp) -> f64 {
    match step {
        RowOp::Project(_) => 1.0,
        RowOp::Filter(_) => 0.4,
        RowOp::Unnest(_) => 2.0,
    }
}
