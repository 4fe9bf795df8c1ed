//! Spilling for GROUP, DISTINCT and JOIN. When a hash table outgrows memory, its rows are split by
//! key into files. Each file is then processed separately, and split again if necessary.

use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion_execution::memory_pool::{MemoryLimit, MemoryPool, MemoryReservation};
use datafusion_execution::{SendableRecordBatchStream, TaskContext};
use datafusion_physical_plan::spill::get_record_batch_memory_size;
use futures::{Stream, TryStreamExt};
use pigbook_data::{Schema, layout};

use super::key::hashes;
use super::scatter::{next_chunk, scatter};
use super::spillable_buffer::{read_spill, reserve, spill_manager};
use crate::ExecError;
use crate::error::Result;

/// The most times that rows are split recursively. A bucket that is still too large then has a
/// single key.
pub(super) const MAX_SPILL_DEPTH: u64 = 3;
/// The most spill files that one input may have open, over all threads. A process is usually
/// limited to 1,024 open files.
const MAX_OPEN_FILES: usize = 128;

/// The memory reservation of one hash table or sort buffer.
pub(super) struct TableReservation {
    reservation: MemoryReservation,
    pool: Arc<dyn MemoryPool>,
}

impl TableReservation {
    pub fn new(context: &TaskContext, can_spill: bool) -> Self {
        Self { reservation: reserve(context, can_spill), pool: context.memory_pool().clone() }
    }

    /// Tries to resize the reservation to `bytes`. It may exceed its fair share, which is small in
    /// a plan with many operators, while two thirds of the pool are free.
    pub fn try_resize(&self, bytes: usize) -> bool {
        let MemoryLimit::Finite(limit) = self.pool.memory_limit() else { return true };
        if self.pool.reserved().saturating_sub(self.reservation.size()) + bytes <= limit / 3 {
            self.reservation.resize(bytes);
            return true;
        }
        self.reservation.try_resize(bytes).is_ok()
    }

    pub fn shrink(&self, bytes: usize) {
        self.reservation.shrink(bytes);
    }
}

/// Returns the most spill files that one task may open for one input.
pub(super) fn max_files(context: &TaskContext) -> usize {
    (MAX_OPEN_FILES / context.session_config().target_partitions()).max(8)
}

/// One spill file, which holds the rows of a subset of the keys.
pub(super) struct SpillBucket {
    pub batches: SendableRecordBatchStream,
    pub bytes: usize,
}

/// Splits rows into spill files by a hash of their keys, preserving their order. For a given
/// `depth`, equal keys always get the same bucket index.
pub(super) async fn split<E: Into<ExecError>>(
    batches: impl Stream<Item = Result<RecordBatch, E>>,
    schema: &Schema,
    keys: &[usize],
    depth: u64,
    context: &TaskContext,
) -> Result<Vec<SpillBucket>> {
    let count = max_files(context);
    let spills = spill_manager(layout::batch_schema(schema), context);
    let file = |_| Ok((spills.create_in_progress_file("splitting by key")?, 0));
    let mut files = (0..count).map(file).collect::<Result<Vec<_>>>()?;
    let mut batches = std::pin::pin!(batches.err_into());
    let buckets_of = |batch: &RecordBatch| {
        let hashes = hashes(batch, schema, keys, depth + 1)?;
        Ok(hashes.into_iter().map(|hash| hash as usize % count).collect())
    };
    while let chunk @ [_, ..] = &next_chunk(&mut batches, count).await?[..] {
        let parts = files.iter_mut().zip(scatter(chunk, schema, count, buckets_of)?);
        for ((file, bytes), batch) in parts.filter(|(_, batch)| batch.num_rows() > 0) {
            *bytes += get_record_batch_memory_size(&batch);
            file.append_batch(&batch)?;
        }
        // Yield, so that the task can be cancelled.
        tokio::task::yield_now().await;
    }
    let finished = files.into_iter().map(|(mut file, bytes)| {
        Ok(SpillBucket { batches: read_spill(&spills, file.finish()?)?, bytes })
    });
    finished.collect()
}
