//! LOAD, fused with the row-wise operators that follow it, so that a field is parsed only for the
//! rows that pass the filters before its first use.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use pigbook_data::{Error, RunContext, Schema};
use pigbook_plan::RowOp;
use pigbook_storage::{Chunks, InputFile, LazyRecordChunk, Loader, SplitPlan};
use pigbook_syntax::Span;
use pigbook_udf::{FileRange, SplitSettings};
use serde::{Deserialize, Serialize};

use super::pipeline::{Pipeline, PipelineState};
use super::pruning::pruning_predicates;
use super::{BatchEmitter, ExecutionPlanRef, OperatorTask, PhysicalOperator, node};
use crate::ExecError;
use crate::cache::{FileSplit, ScanCache};
use crate::error::{Result, unreachable_path};
use crate::eval::LazyBatch;
use crate::metrics::OperatorMetrics;

/// What a scan reads: a LOAD's files, its loader and the fields that are needed.
#[derive(Serialize, Deserialize)]
pub(crate) struct ScanConfig {
    pub description: String,
    pub loader: Loader,
    pub schema: Schema,
    pub files: Vec<InputFile>,
    /// The splits of a loader that finds its own input, which then has no `files`.
    pub external: SplitPlan,
    pub partitions: usize,
    /// What each partition reads, if the partitions must be Apache Pig's splits. Otherwise empty.
    pub pig_splits: Vec<Vec<FileRange>>,
    #[serde(skip)]
    pub cache: Option<Arc<ScanCache>>,
    pub meter: Arc<OperatorMetrics>,
    pub field_spans: Arc<[Span]>,
    /// The fields that are parsed in every row, even in rows that a filter drops. When a LOAD has
    /// several scans, this lets one of them count all of a field's bad values.
    pub eager_fields: Vec<usize>,
    /// Whether the loader may skip the parts of a file that the filters after it would drop.
    pub may_prune: bool,
}

/// Reads files, and runs a pipeline on each chunk before the chunk's fields are parsed.
#[derive(Serialize, Deserialize)]
pub(crate) struct ScanExec {
    pub config: ScanConfig,
    pub pipeline: Pipeline,
}

impl ScanConfig {
    /// Returns a scan of these files, with `pipeline` fused into it.
    pub fn into_plan(mut self, mut pipeline: Pipeline, env: &RunContext) -> ExecutionPlanRef {
        pipeline.scan = Some(self.meter.clone());
        self.meter.planned_partitions.add(self.partitions);
        let filters = if self.may_prune { pruning_predicates(&pipeline, env) } else { Vec::new() };
        self.loader = self.loader.for_files(&self.files).with_filters(filters);
        if self.loader.may_skip_records() || self.external.is_filtered {
            pipeline
                .counted()
                .take(incomplete_operators(&pipeline))
                .for_each(|it| it.mark_partial());
        }
        let (schema, partitions) = (pipeline.columns(), self.partitions);
        node(ScanExec { config: self, pipeline }, Vec::new(), &schema, partitions)
    }

    /// Makes each partition one of Apache Pig's splits.
    pub fn split_as_pig(&mut self, settings: &SplitSettings) {
        let files = self.files.iter().map(|file| (file.bytes, self.loader.is_splittable(file)));
        let is_hdfs = self.files.iter().any(|it| it.resolved_path().url().starts_with("hdfs:"));
        // A Java loader has already divided its input. Only its splits of files are combined.
        let external = self.external.splits.iter();
        let external =
            external.map(|it| (it.file.as_ref().map_or(i64::MAX as u64, |it| it.1), false));
        self.pig_splits = settings.tasks(&Vec::from_iter(files.chain(external)), is_hdfs);
        self.partitions = self.pig_splits.len().max(1);
    }

    /// Fails if a local input file is missing on this machine, or is shorter than on the driver.
    pub fn check_reachable(&self) -> Result<()> {
        for file in &self.files {
            let is_same = |path: &Path| {
                path.metadata().is_ok_and(|it| it.is_file() && it.len() >= file.bytes)
            };
            if file.local_path().is_some_and(|path| !is_same(path)) {
                return Err(ExecError::at(&self.meter.label)(unreachable_path(&file.name)));
            }
        }
        Ok(())
    }

    /// Returns the splits that `partition` reads. Each partition gets an equal share of the input
    /// bytes, in file order.
    fn splits(&self, partition: usize, chunk_rows: usize) -> Vec<FileSplit> {
        if let Some(ranges) = self.pig_splits.get(partition).filter(|_| !self.files.is_empty()) {
            let split = |(file, range): &FileRange| {
                let (loader, file) = (self.loader.clone(), self.files[*file].clone());
                FileSplit { loader, file, range: range.clone(), chunk_rows }
            };
            return ranges.iter().map(split).collect();
        }
        let total: u64 = self.files.iter().map(|file| file.bytes).sum();
        let share = total.div_ceil(self.partitions as u64).max(1);
        let (mut splits, mut before) = (Vec::new(), 0);
        for file in &self.files {
            let is_whole = self.partitions == 1 || !self.loader.is_splittable(file);
            let mut start = 0;
            loop {
                let owner = ((before + start) / share).min(self.partitions as u64 - 1);
                let end = if is_whole {
                    file.bytes
                } else {
                    file.bytes.min((owner + 1) * share - before)
                };
                if owner == partition as u64 {
                    let (loader, file) = (self.loader.clone(), file.clone());
                    splits.push(FileSplit { loader, file, range: start..end, chunk_rows });
                }
                start = end;
                if end == file.bytes {
                    break;
                }
            }
            before += file.bytes;
        }
        splits
    }

    /// Returns the indexes of the external splits that `partition` reads: those whose middle lies in
    /// its share of the bytes. Splits that are no files count as equal.
    fn external_splits(&self, partition: usize) -> Vec<usize> {
        if let Some(ranges) = self.pig_splits.get(partition).filter(|_| self.files.is_empty()) {
            return ranges.iter().map(|(index, _)| *index).collect();
        }
        let sizes =
            self.external.splits.iter().map(|it| it.file.as_ref().map_or(1, |it| it.1.max(1)));
        let (total, mut before) = (u128::from(sizes.clone().sum::<u64>()), 0);
        let is_own = |&(_, size): &(usize, u64)| {
            before += u128::from(size);
            let owner = (2 * before - u128::from(size)) * self.partitions as u128 / (2 * total);
            owner == partition as u128
        };
        sizes.enumerate().filter(is_own).map(|(index, _)| index).collect()
    }

    /// Opens the splits of `partition`, each when the iterator reaches it.
    fn open<'a>(
        &'a self,
        partition: usize,
        chunk_rows: usize,
        env: &'a RunContext,
    ) -> impl Iterator<Item = pigbook_data::Result<Chunks>> + 'a {
        let Self { loader, schema, cache, meter, external, .. } = self;
        let files = self.splits(partition, chunk_rows).into_iter().map(move |split| {
            tracing::debug!(file = %split.file.name, range = ?split.range, "reading a split");
            match cache {
                Some(cache) => cache.read(split, schema, env, meter),
                None => split.read(schema, env),
            }
        });
        let others = self.external_splits(partition).into_iter();
        files.chain(
            others.map(move |index| loader.read_split(external, index, schema, chunk_rows, env)),
        )
    }

    /// Returns a parse error located at the declaration of the field with this index.
    fn field_error(&self, index: usize, error: Error) -> ExecError {
        let span = self.field_spans.get(index).copied().unwrap_or(self.meter.label.span);
        ExecError::at(&self.meter.label)(error).or_span(span)
    }
}

impl PhysicalOperator for ScanExec {
    async fn run(self: Arc<Self>, task: OperatorTask, mut out: BatchEmitter) -> Result<()> {
        let meter = &self.config.meter;
        // One state serves all the splits, since it numbers the partition's rows.
        let mut state = PipelineState::new(&self.pipeline, &task).await?;
        let (env, batch_rows) = (self.pipeline.scan_env(&task.env), task.batch_rows());
        let mut splits = self.config.open(task.partition, self.pipeline.batch_rows, &env);
        while let Some(mut chunks) = meter.timed(|| splits.next().transpose())? {
            loop {
                env.check_interrupt()?;
                let Some(chunk) = meter.timed(|| chunks.next().transpose())? else { break };
                let first = state.feed(self.lazy_batch(chunk)?)?;
                out.send_sliced(first, batch_rows).await;
                while let Some(batch) = state.next_batch() {
                    out.send_sliced(batch?, batch_rows).await;
                }
            }
        }
        state.finish();
        Ok(())
    }
}

/// Returns how many of a pipeline's operators, from the scan on, miss rows that the loader skips.
/// Rows skipped for a filter would not have passed the last of the leading filters.
fn incomplete_operators(pipeline: &Pipeline) -> usize {
    match pipeline.steps.iter().take_while(|it| matches!(it.step, RowOp::Filter(_))).count() {
        0 => usize::MAX,
        filters => filters,
    }
}

impl ScanExec {
    /// Counts a chunk in the metrics, and wraps it so that its fields are parsed on first use.
    fn lazy_batch(self: &Arc<Self>, chunk: Box<dyn LazyRecordChunk>) -> Result<Arc<LazyBatch>> {
        let (scan, config) = (self.clone(), &self.config);
        config.meter.rows.add(chunk.rows());
        config.meter.bytes.add(chunk.bytes() as usize);
        let chunk: Arc<dyn LazyRecordChunk> = chunk.into();
        let (other_scan, other_chunk) = (scan.clone(), chunk.clone());
        let batch = LazyBatch::with_dictionaries(
            chunk.rows(),
            config.schema.width(),
            move |at, rows| {
                chunk.column(at, rows).map_err(|error| scan.config.field_error(at, error))
            },
            move |at, rows| {
                other_chunk
                    .dictionary(at, rows)
                    .map_err(|error| other_scan.config.field_error(at, error))
            },
        );
        config.eager_fields.iter().try_for_each(|&at| batch.column(at).map(drop))?;
        Ok(batch)
    }
}

impl fmt::Display for ScanExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ScanExec: {}", self.config.description)?;
        if self.pipeline.is_empty() { Ok(()) } else { write!(f, ". {}", self.pipeline) }
    }
}
