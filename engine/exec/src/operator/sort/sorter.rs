//! The part that the in-memory and external sorts share: encoding keys, and sorting buffered rows.

use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion_execution::memory_pool::MemoryReservation;
use datafusion_physical_plan::spill::get_record_batch_memory_size;
use pigbook_data::{Column, RunContext, Schema, layout};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::eval::{EncodedKeys, SortEntry, sort_entries};
use crate::metrics::OperatorMetrics;
use crate::operator::gather::BatchedColumn;

/// The overhead per row. Its [`SortEntry`] is stored twice: once as read, and once for sorting.
const BYTES_PER_ROW: usize = 2 * size_of::<SortEntry>();

/// Sorts buffered batches by key columns.
#[derive(Serialize, Deserialize)]
pub(crate) struct InMemoryBatchSorter {
    pub input: Schema,
    /// The key columns' indexes, each paired with `true` if it is descending.
    pub keys: Vec<(usize, bool)>,
    /// The output schema: the input's leading columns, with type Null for those that are not used.
    pub output: Schema,
    pub meter: Arc<OperatorMetrics>,
}

/// Buffered input batches in their original order, each with its encoded sort keys.
#[derive(Default)]
pub(crate) struct SortBuffer {
    pub(super) batches: Vec<RecordBatch>,
    pub(super) keys: Vec<EncodedKeys>,
    pub(super) _reservations: Vec<MemoryReservation>,
}

impl SortBuffer {
    /// Iterates over each row's encoded key, batch index and row index.
    pub(super) fn rows(&self) -> impl Iterator<Item = (&[u8], usize, usize)> {
        self.keys.iter().zip(&self.batches).enumerate().flat_map(|(at, (keys, batch))| {
            (0..batch.num_rows()).map(move |row| (keys.bytes(row), at, row))
        })
    }
}

impl InMemoryBatchSorter {
    pub(super) fn sorted(
        &self,
        buffer: &SortBuffer,
        mut entries: Vec<SortEntry>,
        batch_rows: usize,
        env: &RunContext,
    ) -> Result<impl Iterator<Item = Result<RecordBatch>>> {
        self.meter.timed(|| sort_entries(&mut entries, &buffer.keys, env))?;
        let column = |(at, ty)| {
            BatchedColumn::new(ty, buffer.batches.iter().map(|batch| &**batch.column(at)).collect())
        };
        let columns: Vec<_> = self.output.columns().into_iter().enumerate().map(column).collect();
        Ok((0..entries.len()).step_by(batch_rows).map(move |start| {
            let picks: Vec<_> =
                entries[start..].iter().take(batch_rows).map(|entry| entry.position()).collect();
            self.meter.timed(|| {
                let arrays = columns.iter().map(|column| column.gather(&picks));
                layout::batch(arrays.collect::<pigbook_data::Result<_>>()?, picks.len())
            })
        }))
    }

    /// Encodes a batch's keys and buffers it. Returns the memory that this uses, in bytes.
    pub(super) fn add(&self, buffer: &mut SortBuffer, batch: RecordBatch) -> Result<usize> {
        if batch.num_rows() == 0 {
            return Ok(0);
        }
        let columns = Column::from_batch(&self.input, &batch);
        let keys = self.keys.iter().map(|&(at, descending)| (&columns[at], descending));
        let keys = self.meter.timed(|| EncodedKeys::new(keys))?;
        let bytes =
            get_record_batch_memory_size(&batch) + keys.size() + batch.num_rows() * BYTES_PER_ROW;
        buffer.keys.push(keys);
        buffer.batches.push(batch);
        Ok(bytes)
    }
}
