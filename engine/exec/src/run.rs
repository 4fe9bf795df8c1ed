//! The operations that a session runs on the engine: fetching rows, previews and EXPLAIN.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use arrow::array::RecordBatch;
use datafusion_execution::SendableRecordBatchStream;
use futures::TryStreamExt;
use pigbook_data::{Column, Error, InMemoryRows, RunContext, Schema, Type, Value};
use pigbook_plan::{
    Expr, OptimiserRule, PigOperator, Relation, RelationOp, StatementRef, inputs_first, optimise,
};
use pigbook_storage::{FileSystem, Storer};

use crate::attempt::RunAttempt;
use crate::cache::InputFingerprint;
use crate::counts::{InputVersions, RunCounts};
use crate::error::Result;
use crate::operator::{self, ConcatPartitionsExec, ExecutionPlanRef, each_partition};
use crate::physical::{PhysicalPlanner, ReplanHints, materialize, tree};
use crate::remote::ClusterCapacity;
use crate::{Engine, ExecError, OperatorMetrics, RunEvent, RunRetry, VolatileResults};

/// The largest result that is cached, or that STORE merges into a single part file.
const MAX_SMALL_RESULT_BYTES: usize = 32 << 20;

/// Runs plans on an [`Engine`] for one statement, retrying when memory runs out or an executor is
/// lost.
pub struct PlanRunner<'a> {
    pub engine: &'a mut Engine,
    pub files: &'a FileSystem,
    pub env: &'a RunContext,
    pub on_event: &'a mut dyn FnMut(RunEvent),
    /// Calls `finish` on the users' functions that have run so far.
    pub finish_udfs: &'a dyn Fn() -> pigbook_data::Result<()>,
    /// The kept rows of volatile UDFs, or `None` if no later run needs to agree with this one.
    pub volatile: Option<&'a mut VolatileResults>,
    /// The nodes of the optimised plans that have run, each with its metrics.
    pub meters: Vec<(Relation, Arc<OperatorMetrics>)>,
    /// The storers of the STOREs that are running, whose code a cluster may need.
    pub storers: Vec<Storer>,
}

/// The first rows of a relation. There may be more than were requested.
pub struct FirstRows {
    pub rows: InMemoryRows,
    /// The relation's row count, or `None` if it was not computed to the end.
    pub total: Option<u64>,
}

/// The optimised and physical plans that EXPLAIN shows.
pub struct ExplainedPlans {
    pub optimised: Vec<Relation>,
    /// The algorithm chosen for some of the optimised nodes, as text.
    pub methods: Vec<(Relation, String)>,
    /// The input, 0 or 1, from which each join builds its hash table.
    pub build_sides: Vec<(StatementRef, usize)>,
    pub physical: String,
}

impl PlanRunner<'_> {
    /// Computes the whole relation, and only then passes its batches to `each`, in order.
    pub fn each_batch(
        &mut self,
        relation: &Relation,
        each: &mut dyn FnMut(&[Column]) -> pigbook_data::Result<()>,
    ) -> Result<()> {
        self.with_retries(std::slice::from_ref(relation), |attempt, roots| {
            let plan = attempt.planner.plan(&roots[0])?;
            let plan = materialize(attempt.distribute(plan)?.0, &relation.schema);
            read_in_order(attempt, &plan, &relation.schema, each)
        })
    }

    /// Like [`Self::each_batch`], but computes each batch only when `each` has returned from the
    /// last, if the plan never needs a retry. A retry could not take back the batches passed so far.
    pub fn stream_batches(
        &mut self,
        relation: &Relation,
        each: &mut dyn FnMut(&[Column]) -> pigbook_data::Result<()>,
    ) -> Result<()> {
        if !self.is_pipelined(relation) {
            return self.each_batch(relation, each);
        }
        self.with_retries(std::slice::from_ref(relation), |attempt, roots| {
            let plan = attempt.planner.plan(&roots[0])?;
            read_in_order(attempt, &plan, &relation.schema, each)
        })
    }

    /// Returns whether a run of the relation never needs a retry.
    pub(crate) fn is_pipelined(&self, relation: &Relation) -> bool {
        use RelationOp::*;
        let is_pipelined = |node: &Relation| {
            matches!(node.op, Load(_) | Values(_) | Row(_) | Stream(_) | Union | Limit(_))
        };
        self.engine.cluster.is_none()
            && inputs_first(std::slice::from_ref(relation)).iter().all(is_pipelined)
    }

    /// Computes the whole relation and counts its rows. It returns the first `limit` rows, or all
    /// of them if the result is small.
    pub fn head(&mut self, relation: &Relation, limit: usize) -> Result<FirstRows> {
        let max_bytes = self.small_result_bytes();
        self.with_result_cache(relation, |run| {
            run.with_retries(std::slice::from_ref(relation), |attempt, roots| {
                let plan = attempt.planner.plan(&roots[0])?;
                let ((mut plan, known), context) =
                    (attempt.distribute(plan)?, attempt.context.clone());
                // The cluster has counted the rows, so fetch only those that are wanted.
                if known.is_some() {
                    let first = ConcatPartitionsExec { limit };
                    plan = operator::node(first, vec![plan], &relation.schema, 1);
                }
                let share = max_bytes / operator::partitions(&plan);
                let read = move |batches| read_first_batches(batches, limit, share);
                let parts =
                    attempt.wait(async move { each_partition(&plan, &context, read).await })?;
                let total = known.or(Some(parts.iter().map(|(_, rows)| rows).sum()));
                let batches = parts.into_iter().flat_map(|(batches, _)| batches);
                Ok(FirstRows { rows: InMemoryRows::new(batches.collect()), total })
            })
        })
    }

    /// Returns all the rows of a relation, or `None` if they take more than `max_bytes`.
    pub(crate) fn collect(
        &mut self,
        relation: &Relation,
        max_bytes: usize,
    ) -> Result<Option<InMemoryRows>> {
        self.with_retries(std::slice::from_ref(relation), |attempt, roots| {
            let (plan, context) = (attempt.planner.plan(&roots[0])?, attempt.context.clone());
            let total = Arc::new(AtomicUsize::new(0));
            let read = move |mut batches: SendableRecordBatchStream| {
                let (total, mut kept) = (total.clone(), Vec::new());
                async move {
                    while let Some(batch) = batches.try_next().await? {
                        let bytes = batch.get_array_memory_size();
                        if total.fetch_add(bytes, Ordering::Relaxed) + bytes > max_bytes {
                            return Ok(None);
                        }
                        kept.push(batch);
                    }
                    Ok(Some(kept))
                }
            };
            let parts = attempt.wait(async move { each_partition(&plan, &context, read).await })?;
            Ok(Option::<Vec<_>>::from_iter(parts).map(|parts| InMemoryRows::new(parts.concat())))
        })
    }

    /// Counts a relation's rows, without computing fields that the count does not need.
    pub fn count(&mut self, relation: &Relation) -> Result<u64> {
        let marks = relation.project(vec![Expr::boolean(true)], &StatementRef::none());
        Ok(self.head(&marks, 0)?.total.unwrap_or_default())
    }

    /// Returns the first `limit` rows, and stops computing once it has them.
    pub fn preview(&mut self, relation: &Relation, limit: usize) -> Result<FirstRows> {
        let count = Value::Long(limit.saturating_add(1).try_into().unwrap_or(i64::MAX));
        let count = Expr::literal(Type::Long, count);
        let limited = relation.then(RelationOp::Limit(count), &StatementRef::none());
        self.with_result_cache(relation, |run| {
            let rows = InMemoryRows::new(run.with_retries(&[limited], |attempt, roots| {
                let plan = attempt.planner.plan(&roots[0])?;
                attempt.collect(plan)
            })?);
            Ok(FirstRows { total: (rows.len() <= limit).then_some(rows.len() as u64), rows })
        })
    }

    /// Plans `roots` without running them.
    pub fn explain(&mut self, roots: &[Relation]) -> Result<ExplainedPlans> {
        let optimised = self.optimised(roots, &ReplanHints::default());
        let mut planner =
            PhysicalPlanner::new(&optimised, &self.engine.options, self.files, self.env, None);
        planner.is_dry_run = true;
        let crate::EngineOptions { threads: slots, memory, .. } = self.engine.options;
        planner.cluster = self.engine.cluster.as_ref().map(|_| ClusterCapacity { slots, memory });
        let scalars =
            inputs_first(&optimised).iter().flat_map(Relation::scalars).collect::<Vec<_>>();
        let plans = optimised.iter().chain(&scalars).map(|root| planner.plan(root));
        let plans = plans.collect::<Result<Vec<_>>>()?;
        let (methods, build_sides) = (planner.info.methods, planner.info.build_sides);
        Ok(ExplainedPlans { methods, build_sides, physical: tree(&plans), optimised })
    }

    fn optimised(&self, roots: &[Relation], hints: &ReplanHints) -> Vec<Relation> {
        if self.engine.options.optimise {
            let mut disabled = self.engine.options.disabled_rules.clone();
            if hints.counts_every_statement {
                use OptimiserRule::*;
                disabled.extend([
                    PushUpFilter,
                    MergeUnions,
                    MergeForEach,
                    FlattenByJoins,
                    ImplyFilters,
                ]);
            }
            optimise(roots, &hints.skewed_groups, &disabled, &|it| self.is_scanned_once(it, roots))
        } else {
            roots.to_vec()
        }
    }

    pub(crate) fn small_result_bytes(&self) -> usize {
        MAX_SMALL_RESULT_BYTES.min(self.engine.options.memory / 16)
    }

    /// Runs [`Self::attempts`]. An interactive session keeps the row counts, for EXPLAIN.
    pub(crate) fn with_retries<T>(
        &mut self,
        roots: &[Relation],
        work: impl FnMut(&mut RunAttempt, &[Relation]) -> Result<T>,
    ) -> Result<T> {
        if self.volatile.is_none() {
            return self.attempts(roots, ReplanHints::default(), work);
        }
        let versions = InputVersions::before_run(roots, self.files, self.env);
        let earlier = self.meters.len();
        let result = self.attempts(roots, ReplanHints::default(), work)?;
        self.engine.history.insert(RunCounts::new(&self.meters[earlier..]), versions, roots);
        Ok(result)
    }

    /// Optimises `roots` and calls `work` on them. It plans again and retries if memory runs out or
    /// a cluster loses results.
    pub(crate) fn attempts<T>(
        &mut self,
        roots: &[Relation],
        mut hints: ReplanHints,
        mut work: impl FnMut(&mut RunAttempt, &[Relation]) -> Result<T>,
    ) -> Result<T> {
        let mut volatile = self.volatile.take();
        let (files, env) = (self.files, self.env);
        let compute = |plan: &Relation, kept_bytes| match self.engine.cluster {
            None => self.collect(plan, (self.engine.options.memory / 4).saturating_sub(kept_bytes)),
            Some(_) => Ok(None),
        };
        let fixed = volatile.as_mut().map(|results| results.substitute(roots, files, env, compute));
        self.volatile = volatile;
        let roots = &fixed.unwrap_or_else(|| Ok(roots.to_vec()))?;
        let known = match hints.counts_every_statement {
            true => roots.clone(),
            false => self.engine.results.substitute(roots, self.files, self.env),
        };
        let earlier = self.env.warnings.take();
        let engine = &*self.engine;
        // The scan cache parses fields in every row, so it could fail a strict run on a value that
        // the script never reads.
        let cache = (engine.options.cache && !self.env.strict).then(|| engine.scans.clone());
        let mut number = 1;
        loop {
            let (_span, start) =
                (tracing::info_span!("run", attempt = number).entered(), Instant::now());
            let roots = self.optimised(&known, &hints);
            tracing::debug!(elapsed = ?start.elapsed(), "optimised the plan");
            earlier.iter().for_each(|warning| self.env.warnings.add(warning.clone()));
            let mut planner =
                PhysicalPlanner::new(&roots, &engine.options, self.files, self.env, cache.clone());
            let context = engine.context(self.env, hints.has_half_memory)?;
            planner.hints = hints;
            let runtime = engine.runtime()?.handle().clone();
            let on_event = &mut *self.on_event;
            let mut attempt = RunAttempt { planner, context, runtime, env, on_event, query: None };
            // A plan with no LOAD reads only rows in this process's memory, so it runs locally.
            let loads =
                || inputs_first(&roots).iter().any(|node| matches!(node.op, RelationOp::Load(_)));
            let cluster = engine.cluster.as_deref().filter(|_| loads());
            if cluster.is_some() {
                check_table_sizes(&roots)?;
            }
            let result = (cluster
                .map_or(Ok(()), |cluster| attempt.open_cluster(cluster, &roots, &self.storers)))
            .and_then(|()| attempt.compute_scalars(&roots))
            .and_then(|()| work(&mut attempt, &roots));
            drop(attempt.query.take());
            if let Err(failure) = &result
                && let Some((new_hints, reason)) = attempt.plan_retry(failure)
            {
                tracing::warn!(error = %failure, "starting again: {reason}");
                number += 1;
                let statement = failure.statement.clone();
                let retry = RunRetry { attempt: number, reason, statement };
                (attempt.on_event)(RunEvent::Retry(retry));
                self.env.warnings.take();
                self.env.reporter.take_counters();
                hints = new_hints;
                continue;
            }
            for (node, meter) in &attempt.planner.info.meters {
                let (alias, rows) = (&node.label.alias, meter.rows.get());
                tracing::debug!(%alias, rows, time = ?meter.time(), "operator metrics");
            }
            tracing::info!(succeeded = result.is_ok(), elapsed = ?start.elapsed(), "the run has ended");
            self.meters.append(&mut attempt.planner.info.meters);
            return result;
        }
    }

    /// Calls `compute`, and caches its result if that holds all the relation's rows.
    fn with_result_cache(
        &mut self,
        relation: &Relation,
        compute: impl FnOnce(&mut Self) -> Result<FirstRows>,
    ) -> Result<FirstRows> {
        // Take the fingerprint first, so that an entry never matches if a file changes during the
        // run.
        let fingerprint = || InputFingerprint::of(relation, self.files, self.env);
        let fingerprint = self.engine.options.cache.then(fingerprint).flatten();
        let head = compute(self)?;
        if let Some(fingerprint) =
            fingerprint.filter(|_| head.total == Some(head.rows.len() as u64))
        {
            let warnings = self.env.warnings.take();
            warnings.iter().for_each(|warning| self.env.warnings.add(warning.clone()));
            self.engine.results.insert(relation, fingerprint, head.rows.clone(), warnings);
        }
        Ok(head)
    }
}

/// Runs a plan's partitions one after the other, and passes their batches to `each`.
pub(crate) fn read_in_order(
    attempt: &mut RunAttempt,
    plan: &ExecutionPlanRef,
    schema: &Schema,
    each: &mut dyn FnMut(&[Column]) -> pigbook_data::Result<()>,
) -> Result<()> {
    for partition in 0..operator::partitions(plan) {
        let mut rest = plan.execute(partition, attempt.context.clone())?;
        while let (Some(batch), batches) =
            attempt.wait(async move { Ok((rest.try_next().await?, rest)) })?
        {
            attempt.env.check_interrupt()?;
            if batch.num_rows() > 0 {
                each(&Column::from_batch(schema, &batch))?;
            }
            rest = batches;
        }
    }
    Ok(())
}

/// Fails if a plan for a cluster reads a table that is too large to be sent with every task.
fn check_table_sizes(roots: &[Relation]) -> Result<()> {
    const MAX_BYTES: u64 = 1 << 20;
    let is_large = |node: &&Relation| matches!(&node.op, RelationOp::Values(rows) if rows.bytes() as u64 + rows.spilled_bytes() > MAX_BYTES);
    let nodes = inputs_first(roots);
    let Some(table) = nodes.iter().filter(|it| it.label.kind == PigOperator::Table).find(is_large)
    else {
        return Ok(());
    };
    let name = &table.label.alias;
    let text = format!(
        "`{name}` is a table of over 1 MB in this process's memory, which a cluster cannot read"
    );
    let hint = "STORE it where the executors can read it, and LOAD that";
    Err(ExecError::at(&table.label)(Error::new(text).hint(hint)))
}

/// Reads a whole partition, and returns its first batches and its total row count.
async fn read_first_batches(
    mut batches: SendableRecordBatchStream,
    limit: usize,
    max_bytes: usize,
) -> Result<(Vec<RecordBatch>, u64)> {
    let (mut kept, mut rows, mut bytes) = (Vec::new(), 0, 0);
    while let Some(batch) = batches.try_next().await? {
        let wanted = rows < limit;
        rows += batch.num_rows();
        bytes += if batch.num_rows() > 0 { batch.get_array_memory_size() } else { 0 };
        if batch.num_rows() > 0 && (wanted || bytes <= max_bytes) {
            kept.push(batch);
        }
    }
    Ok((kept, rows as u64))
}
