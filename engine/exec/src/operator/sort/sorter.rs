//! The part that the in-memory and external sorts share: encoding keys, and sorting buffered rows.

use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion_physical_plan::spill::get_record_batch_memory_size;
use pigbook_data::{RunContext, Schema, layout};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::eval::{EncodedKeys, SortEntry, sort_entries};
use crate::metrics::OperatorMetrics;
use crate::operator::gather::BatchedColumn;

/// Returns the memory that it takes to sort a row: its key, the key's offset, and its entry.
pub(super) fn sort_bytes(key: &[u8]) -> usize {
    key.len() + size_of::<usize>() + size_of::<SortEntry>()
}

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
    batches: Vec<RecordBatch>,
    keys: Vec<EncodedKeys>,
}

impl InMemoryBatchSorter {
    pub(super) fn sorted(
        &self,
        buffer: &SortBuffer,
        batch_rows: usize,
        env: &RunContext,
    ) -> Result<impl Iterator<Item = Result<RecordBatch>>> {
        let mut entries =
            Vec::with_capacity(buffer.batches.iter().map(RecordBatch::num_rows).sum());
        self.meter.timed(|| {
            for (at, (keys, batch)) in buffer.keys.iter().zip(&buffer.batches).enumerate() {
                let entry = |row| SortEntry::new(keys.bytes(row), at, row);
                entries.extend((0..batch.num_rows()).map(entry));
            }
            sort_entries(&mut entries, &buffer.keys, env)
        })?;
        let column = |(at, ty)| BatchedColumn::of(&buffer.batches, at, ty);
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
        let keys = self.meter.timed(|| self.keys_of(&batch))?;
        let entries = batch.num_rows() * size_of::<SortEntry>();
        let bytes = get_record_batch_memory_size(&batch) + keys.size() + entries;
        buffer.keys.push(keys);
        buffer.batches.push(batch);
        Ok(bytes)
    }

    pub(super) fn keys_of(&self, batch: &RecordBatch) -> pigbook_data::Result<EncodedKeys> {
        EncodedKeys::of_batch(batch, &self.input, &self.keys)
    }
}
