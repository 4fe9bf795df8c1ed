//! Runs consecutive row-wise operators (FILTER, FOREACH and FLATTEN) on each batch in one loop.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use arrow::array::{Int64Array, RecordBatch};
use futures::TryStreamExt;
use pigbook_data::{Column, InputPassId, RunContext, Schema, Type, layout, size, tagged};
use pigbook_plan::{Expr, ExprKind, RowOp};
use serde::{Deserialize, Serialize};

use super::filters::{FilterEvaluator, JoinFilter, JoinFilterEvaluator};
use super::{BatchEmitter, OperatorTask, PhysicalOperator};
use crate::error::Result;
use crate::eval::{BagFlattener, LazyBatch, evaluate_all};
use crate::metrics::OperatorMetrics;

/// The low bits of a row number, which hold the row's position in its partition. The bits above
/// them hold the partition.
pub(crate) const POSITION_BITS: u32 = 44;

/// A sequence of fused row-wise operators.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Pipeline {
    pub steps: Vec<PipelineStep>,
    /// Only a local run has any.
    #[serde(skip)]
    pub join_filters: Vec<JoinFilter>,
    /// The columns after the last step.
    pub output: Schema,
    /// Whether to append a row number column, from which the order can be restored after a shuffle.
    pub numbered: bool,
    pub batch_rows: usize,
    /// The metrics of the scan that feeds this pipeline, if there is one.
    pub scan: Option<Arc<OperatorMetrics>>,
    /// The task number that UDFs see in a local run, where each UNION input has its own. It is `None`
    /// on a cluster, where they see the task's partition.
    pub task: Option<usize>,
}

/// One row-wise operator of a [`Pipeline`], with its input schema.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct PipelineStep {
    pub step: RowOp,
    pub input: Schema,
    pub meter: Arc<OperatorMetrics>,
    /// Whether its output rows count in the metrics. Those of internal projections do not.
    pub counted: bool,
}

impl Pipeline {
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty() && self.join_filters.is_empty() && !self.numbered
    }

    /// Returns the output schema, including any row number column.
    pub fn columns(&self) -> Schema {
        Schema::of_types(
            self.output.columns().into_iter().chain(self.numbered.then_some(Type::Long)),
        )
    }

    /// Returns the metrics of the nodes whose rows this pipeline counts, starting with the scan.
    pub fn counted(&self) -> impl Iterator<Item = &Arc<OperatorMetrics>> {
        let steps = self.steps.iter().filter(|stage| stage.counted);
        self.scan.iter().chain(steps.map(|stage| &stage.meter))
    }

    /// Returns the context in which the scan that feeds this pipeline runs.
    pub fn scan_env(&self, env: &RunContext) -> RunContext {
        self.envs(env).next().unwrap_or_else(|| env.clone())
    }

    /// Returns a context for the scan, followed by one for each step. Each tags its warnings with
    /// the statements so far and with the copy of the scan. The optimiser copies a LOAD for each
    /// reader, and the tags keep a warning from being counted once for each copy.
    fn envs(&self, env: &RunContext) -> impl Iterator<Item = RunContext> {
        let (mut statements, scan) = (DefaultHasher::new(), self.scan.as_deref());
        let meters = self.steps.iter().map(|stage| Some(&*stage.meter));
        [scan].into_iter().chain(meters).map(move |meter| {
            meter.map(|meter| &meter.label).hash(&mut statements);
            let copy = scan.map_or(0, |scan| scan.id as u64);
            let warnings = env
                .warnings
                .in_pass(InputPassId { pipeline_hash: statements.finish(), scan_id: copy });
            let task = self.task.unwrap_or(env.task);
            RunContext { warnings: Arc::new(warnings), task, ..env.clone() }
        })
    }

    /// Runs some work of `stage`. Its time goes to the pipeline's first operator, because a field is
    /// parsed by whichever step happens to read it first.
    fn timed<T>(&self, stage: &PipelineStep, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let first = self.scan.as_ref().unwrap_or(&self.steps[0].meter);
        first.timed_eval(|| work().map_err(|error| error.or_statement(&stage.meter.label)))
    }

    fn widest_constant(&self) -> usize {
        let mut widest = 0;
        for expr in self.steps.iter().flat_map(|stage| stage.step.expressions()) {
            expr.any(&mut |part| {
                if let ExprKind::Literal(value) = &part.kind {
                    let mut bytes = Vec::new();
                    tagged::encode(value, &mut bytes);
                    widest = widest.max(bytes.len());
                }
                false
            });
        }
        widest
    }
}

impl PhysicalOperator for Pipeline {
    async fn run(self: Arc<Self>, task: OperatorTask, mut out: BatchEmitter) -> Result<()> {
        let input = self.steps.first().map_or(&self.output, |stage| &stage.input);
        let mut state = PipelineState::new(&self, &task).await?;
        let mut batches = task.read(0)?;
        while let Some(batch) = batches.try_next().await? {
            out.send(
                state.feed(LazyBatch::new(Column::from_batch(input, &batch), batch.num_rows()))?,
            )
            .await;
            while let Some(batch) = state.next_batch() {
                out.send(batch?).await;
            }
        }
        state.finish();
        Ok(())
    }
}

impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut steps: Vec<String> =
            self.steps.iter().map(|stage| stage.step.describe(&stage.input)).collect();
        for filter in self.join_filters.iter().rev() {
            steps.insert(filter.before, "keep the keys that another input has".to_owned());
        }
        let numbering = self.numbered.then(|| "number the rows".to_owned());
        write!(f, "Pipeline: {}", [steps, Vec::from_iter(numbering)].concat().join("; "))
    }
}

/// The state of a pipeline while it runs on one partition.
pub(crate) struct PipelineState<'a> {
    pipeline: &'a Pipeline,
    /// The pipeline's operators, with RANDOM and UniqueID bound to this partition.
    steps: Arc<[(RowOp, RunContext)]>,
    /// The state of each step, if it is a filter.
    filters: Vec<FilterEvaluator>,
    join_filters: Vec<JoinFilterEvaluator>,
    silent_env: RunContext,
    /// The most rows to process at once. It is below the batch size if a large constant is copied
    /// into every row.
    max_rows: usize,
    /// A stack of input that has not been processed yet.
    pending: Vec<PendingInput>,
    next_number: i64,
}

/// Input that a pipeline has received but not yet turned into output.
enum PendingInput {
    /// An input batch, and the index of its first unprocessed row.
    Input(Arc<LazyBatch>, usize),
    /// The remaining output of the FLATTEN at index `stage`, to be taken `rows` at a time.
    Items { stage: usize, unnest: BagFlattener, rows: usize },
}

impl<'a> PipelineState<'a> {
    /// Starts a partition, once the inputs of its join filters have been computed.
    pub async fn new(pipeline: &'a Pipeline, task: &OperatorTask) -> Result<Self> {
        let (partition, env, mut join_filters) = (task.partition, &*task.env, Vec::new());
        for filter in pipeline.join_filters.iter().cloned() {
            let set = filter.keys.set(&task.context).await?;
            join_filters.push(JoinFilterEvaluator { filter, set, paused_batches: 0 });
        }
        let condition = |stage: &'a PipelineStep| match &stage.step {
            RowOp::Filter(condition) => Some(&**condition),
            _ => None,
        };
        let filters = pipeline.steps.iter().map(condition).map(FilterEvaluator::new).collect();
        let max_rows = size::rows_that_fit(pipeline.widest_constant(), usize::MAX);
        let next_number = (partition as i64) << POSITION_BITS;
        let own = |expr: &Expr| {
            if expr.counts_calls() { expr.for_partition(partition) } else { expr.clone() }
        };
        let steps = pipeline.steps.iter().map(|stage| stage.step.map(own));
        let steps = steps.zip(pipeline.envs(env).skip(1)).collect();
        pipeline.counted().for_each(|meter| meter.started_partitions.add(1));
        let (silent_env, pending) = (env.without_warnings(), Vec::new());
        Ok(Self {
            pipeline,
            steps,
            filters,
            join_filters,
            silent_env,
            max_rows,
            pending,
            next_number,
        })
    }

    /// Records that the partition's input has ended.
    pub fn finish(self) {
        self.pipeline.counted().for_each(|meter| meter.finished_partitions.add(1));
    }

    /// Processes `batch` and returns its first output batch. [`Self::next_batch`] gives the rest.
    pub fn feed(&mut self, batch: Arc<LazyBatch>) -> Result<RecordBatch> {
        self.feed_from(batch, 0)
    }

    pub fn next_batch(&mut self) -> Option<Result<RecordBatch>> {
        Some(match self.pending.pop()? {
            PendingInput::Input(batch, start) => self.feed_from(batch, start),
            PendingInput::Items { stage, unnest, rows } => self
                .next_flattened(stage, unnest, rows)
                .and_then(|batch| self.run(stage + 1, batch)),
        })
    }

    fn feed_from(&mut self, batch: Arc<LazyBatch>, start: usize) -> Result<RecordBatch> {
        if batch.rows() <= self.max_rows {
            return self.run(0, batch);
        }
        let end = batch.rows().min(start + self.max_rows);
        if end < batch.rows() {
            self.pending.push(PendingInput::Input(batch.clone(), end));
        }
        self.run(0, batch.branch((start as u32..end as u32).collect()))
    }

    fn run(&mut self, first: usize, mut batch: Arc<LazyBatch>) -> Result<RecordBatch> {
        let (pipeline, steps) = (self.pipeline, self.steps.clone());
        for (at, stage) in pipeline.steps.iter().enumerate().skip(first) {
            batch = self.apply_join_filters(at, batch)?;
            let (meter, rows) = (&stage.meter, batch.rows());
            let (step, env) = &steps[at];
            batch = match step {
                RowOp::Project(exprs) => LazyBatch::new(
                    pipeline.timed(stage, || evaluate_all(exprs, &batch, env))?,
                    rows,
                ),
                RowOp::Filter(condition) => pipeline.timed(stage, || {
                    let (passed, nulls) = self.filters[at].apply(condition, &batch, env)?;
                    meter.lost_to_nulls.add(nulls);
                    Ok(batch.filter(passed))
                })?,
                RowOp::Unnest(bags) => {
                    let unnest = pipeline.timed(stage, || {
                        Ok(BagFlattener::new(columns(&batch, &stage.input)?, bags, rows)?)
                    })?;
                    meter.lost_to_empty_bags.add(unnest.dropped_rows());
                    let limit = pipeline.batch_rows.min(self.max_rows);
                    let rows = size::rows_that_fit(unnest.max_repeated_bytes(), limit);
                    batch = self.next_flattened(at, unnest, rows)?;
                    continue;
                }
            };
            stage.count(&batch);
        }
        let batch = self.apply_join_filters(pipeline.steps.len(), batch)?;
        let finished = || columns(&batch, &pipeline.output);
        let mut columns = match pipeline.steps.last() {
            Some(stage) => pipeline.timed(stage, finished)?,
            None => finished()?,
        };
        if pipeline.numbered {
            let first = self.next_number;
            self.next_number += batch.rows() as i64;
            let numbers = Int64Array::from_iter_values(first..self.next_number);
            columns.push(Column::from_array(Type::Long, numbers));
        }
        Ok(layout::batch(columns.into_iter().map(Column::into_array).collect(), batch.rows())?)
    }

    fn apply_join_filters(&mut self, step: usize, batch: Arc<LazyBatch>) -> Result<Arc<LazyBatch>> {
        let mut filters = self.join_filters.iter_mut().filter(|it| it.filter.before == step);
        filters.try_fold(batch, |batch, filter| {
            let apply = || filter.apply(batch, &self.silent_env);
            match &self.pipeline.scan {
                Some(scan) => scan.timed_eval(apply),
                None => apply(),
            }
        })
    }

    fn next_flattened(
        &mut self,
        at: usize,
        mut unnest: BagFlattener,
        limit: usize,
    ) -> Result<Arc<LazyBatch>> {
        let stage = &self.pipeline.steps[at];
        let (columns, rows) = self.pipeline.timed(stage, || Ok(unnest.next(limit)?))?;
        if !unnest.is_done() {
            self.pending.push(PendingInput::Items { stage: at, unnest, rows: limit });
        }
        let batch = LazyBatch::new(columns, rows);
        stage.count(&batch);
        Ok(batch)
    }
}

impl PipelineStep {
    fn count(&self, batch: &LazyBatch) {
        if self.counted {
            self.meter.rows.add(batch.rows());
        }
    }
}

/// Returns all the columns of `batch`. Pruned columns become nulls without being parsed.
fn columns(batch: &LazyBatch, schema: &Schema) -> Result<Vec<Column>> {
    let column = |at| match schema.column(at) {
        ty if ty == Type::Null || batch.rows() == 0 => Ok(Column::nulls(ty, batch.rows())),
        _ => batch.column(at),
    };
    (0..batch.width()).map(column).collect()
}
