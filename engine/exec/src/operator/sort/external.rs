//! ORDER for rows that do not fit in memory: it writes sorted runs to files, and then merges them.
//!
//! DataFusion's own external sort can run out of memory while it merges, so only its streaming
//! merge is used.

use std::fmt;
use std::sync::Arc;

use datafusion_execution::{SendableRecordBatchStream, TaskContext};
use datafusion_physical_plan::metrics::{BaselineMetrics, ExecutionPlanMetricsSet};
use datafusion_physical_plan::sorts::streaming_merge::StreamingMergeBuilder;
use futures::{Stream, TryStreamExt, stream};
use pigbook_data::layout;
use serde::{Deserialize, Serialize};

use super::sorter::{InMemoryBatchSorter, SortBuffer};
use crate::error::Result;
use crate::operator::key::ordering;
use crate::operator::spill::{TableReservation, max_files};
use crate::operator::spillable_buffer::{read_spill, reserve, spill_manager};
use crate::operator::{BatchEmitter, OperatorTask, PhysicalOperator, each_partition};

/// The minimum size of a sorted run, even when memory is short.
const MIN_RUN_BYTES: usize = 2 << 20;
/// A run's batches are smaller than usual by this factor, as the merge holds one batch per run.
const RUN_BATCH_DIVISOR: usize = 4;

/// A stable external merge sort, with one output partition.
#[derive(Serialize, Deserialize)]
pub(crate) struct ExternalSortExec {
    /// Its output must include the key columns, which the merge compares.
    pub sorter: InMemoryBatchSorter,
}

type SortedRun = SendableRecordBatchStream;

impl PhysicalOperator for ExternalSortExec {
    async fn run(self: Arc<Self>, task: OperatorTask, mut out: BatchEmitter) -> Result<()> {
        let runs = |batches| self.clone().write_runs(batches, task.clone());
        let runs = each_partition(&task.inputs[0], &task.context, runs).await?;
        out.forward(self.merge(runs.into_iter().flatten().collect(), task.batch_rows())?).await
    }
}

impl ExternalSortExec {
    async fn write_runs(
        self: Arc<Self>,
        mut input: SortedRun,
        task: OperatorTask,
    ) -> Result<Vec<SortedRun>> {
        let reservation = TableReservation::new(&task.context, true);
        let batch_rows = task.batch_rows().div_ceil(RUN_BATCH_DIVISOR);
        let (mut runs, mut has_ended) = (Vec::new(), false);
        while !has_ended {
            let (mut buffer, mut bytes) = (SortBuffer::default(), 0);
            while !has_ended && (reservation.try_resize(bytes) || bytes < MIN_RUN_BYTES) {
                match input.try_next().await? {
                    Some(batch) => bytes += self.sorter.add(&mut buffer, batch)?,
                    None => has_ended = true,
                }
            }
            let sorted = stream::iter(self.sorter.sorted(&buffer, batch_rows, &task.env)?);
            runs.push(self.write_run(sorted, &task).await?);
            drop(buffer);
            if runs.len() == max_files(&task.context) {
                let merged = self.merge(runs, batch_rows)?.err_into();
                runs = vec![self.write_run(merged, &task).await?];
            }
        }
        Ok(runs)
    }

    async fn write_run(
        &self,
        batches: impl Stream<Item = Result<arrow::array::RecordBatch>>,
        task: &OperatorTask,
    ) -> Result<SortedRun> {
        let spills = spill_manager(layout::batch_schema(&self.sorter.output), &task.context);
        let mut file = spills.create_in_progress_file("sorting")?;
        let mut batches = std::pin::pin!(batches);
        while let Some(batch) = batches.try_next().await? {
            task.env.check_interrupt()?;
            file.append_batch(&batch)?;
        }
        read_spill(&spills, file.finish()?)
    }

    /// Merges sorted runs. Of two rows with equal keys, the one from the earlier run comes first.
    fn merge(&self, runs: Vec<SortedRun>, batch_rows: usize) -> Result<SortedRun> {
        let order = ordering(&self.sorter.input, &self.sorter.keys)?;
        let merge = StreamingMergeBuilder::new()
            .with_streams(runs)
            .with_schema(layout::batch_schema(&self.sorter.output))
            .with_expressions(&order)
            .with_round_robin_tie_breaker(false)
            .with_batch_size(batch_rows)
            .with_metrics(BaselineMetrics::new(&ExecutionPlanMetricsSet::new(), 0))
            .with_reservation(reserve(&TaskContext::default(), false));
        Ok(merge.build()?)
    }
}

impl fmt::Display for ExternalSortExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ExternalSortExec: merges sorted spill files")
    }
}
