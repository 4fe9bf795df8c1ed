//! What GROUP, DISTINCT and JOIN do when their table outgrows memory: they split their rows by key
//! into files, and then take one file after another, splitting again where they must.

use std::sync::Arc;

use arrow::array::{RecordBatch, UInt32Array};
use arrow::compute;
use datafusion_execution::memory_pool::{MemoryLimit, MemoryPool, MemoryReservation};
use datafusion_execution::{SendableRecordBatchStream, TaskContext};
use datafusion_physical_plan::spill::get_record_batch_memory_size;
use futures::{Stream, TryStreamExt};
use pigbook_data::{Schema, layout};

use super::held::{read_spill, reserve, spill_manager};
use super::key::hashes;
use crate::failure::Result;

/// After so many splits, what is still too large has a single key.
pub(super) const DEEPEST: u64 = 3;
/// For each input, over all threads. The usual limit on a process's open files is 1,024.
const OPEN_FILES: usize = 128;
/// So much is split at a time, lest the files hold tiny batches.
const CHUNK_BYTES: usize = 4 << 20;

/// The memory for one table.
pub(super) struct Allowance {
    reservation: MemoryReservation,
    pool: Arc<dyn MemoryPool>,
}

impl Allowance {
    pub fn new(context: &TaskContext, can_spill: bool) -> Self {
        Self { reservation: reserve(context, can_spill), pool: context.memory_pool().clone() }
    }

    /// A fair share is small in a long plan, so it may be exceeded while most memory is free.
    pub fn covers(&self, bytes: usize) -> bool {
        let MemoryLimit::Finite(limit) = self.pool.memory_limit() else { return true };
        if self.pool.reserved().saturating_sub(self.reservation.size()) + bytes <= limit / 3 {
            self.reservation.resize(bytes);
            return true;
        }
        self.reservation.try_resize(bytes).is_ok()
    }
}

/// For one input of one task.
pub(super) fn most_files(context: &TaskContext) -> usize {
    (OPEN_FILES / context.session_config().target_partitions()).max(8)
}

/// The rows of some of the keys.
pub(super) struct Bucket {
    pub batches: SendableRecordBatchStream,
    pub bytes: usize,
}

/// Equal keys go to the same bucket in every split of one `depth`, and keep their order.
pub(super) async fn split(
    batches: impl Stream<Item = datafusion_common::Result<RecordBatch>>,
    schema: &Schema,
    keys: &[usize],
    depth: u64,
    context: &TaskContext,
) -> Result<Vec<Bucket>> {
    let count = most_files(context);
    let spills = spill_manager(layout::batch_schema(schema), context);
    let file = |_| Ok((spills.create_in_progress_file("splitting by key")?, 0));
    let mut files = (0..count).map(file).collect::<Result<Vec<_>>>()?;
    let mut batches = std::pin::pin!(batches);
    loop {
        let (mut chunk, mut bytes) = (Vec::new(), 0);
        while bytes < CHUNK_BYTES
            && let Some(batch) = batches.try_next().await?
        {
            bytes += get_record_batch_memory_size(&batch);
            chunk.push(batch);
        }
        let chunk = compute::concat_batches(spills.schema(), &chunk)?;
        let buckets = rows_by_hash(&chunk, schema, keys, depth, count)?;
        for ((file, bytes), rows) in files.iter_mut().zip(buckets).filter(|it| !it.1.is_empty()) {
            let batch = compute::take_record_batch(&chunk, &UInt32Array::from(rows))?;
            *bytes += get_record_batch_memory_size(&batch);
            file.append_batch(&batch)?;
        }
        if bytes < CHUNK_BYTES {
            break;
        }
        // A chance to be cancelled.
        tokio::task::yield_now().await;
    }
    let finished = files.into_iter().map(|(mut file, bytes)| {
        Ok(Bucket { batches: read_spill(&spills, file.finish()?)?, bytes })
    });
    finished.collect()
}

fn rows_by_hash(
    batch: &RecordBatch,
    schema: &Schema,
    keys: &[usize],
    depth: u64,
    buckets: usize,
) -> Result<Vec<Vec<u32>>> {
    let mut rows = vec![Vec::new(); buckets];
    for (row, hash) in (0..).zip(hashes(batch, schema, keys, depth + 1)?) {
        rows[hash as usize % buckets].push(row);
    }
    Ok(rows)
}
