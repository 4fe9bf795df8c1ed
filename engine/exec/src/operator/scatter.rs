//! Divides rows among buckets, a chunk at a time, so that each bucket's batches are not tiny.

use arrow::array::RecordBatch;
use datafusion_physical_plan::spill::get_record_batch_memory_size;
use futures::{Stream, TryStreamExt};
use pigbook_data::{Schema, layout};

use super::gather::BatchedColumn;
use crate::error::Result;

/// The bytes that are divided at a time. They fit in the CPU's cache.
pub(super) const CHUNK_BYTES: usize = 4 << 20;

/// Reads the next [`CHUNK_BYTES`] of batches. The chunk is empty only at the end of the input.
pub(super) async fn next_chunk(
    batches: &mut (impl Stream<Item = Result<RecordBatch>> + Unpin),
) -> Result<Vec<RecordBatch>> {
    let (mut chunk, mut bytes) = (Vec::new(), 0);
    while bytes < CHUNK_BYTES
        && let Some(batch) = batches.try_next().await?
    {
        bytes += get_record_batch_memory_size(&batch);
        chunk.push(batch);
    }
    Ok(chunk)
}

/// Returns a batch for each of the buckets, with its rows in their original order. `buckets_of`
/// gives the bucket of each row of a batch.
pub(super) fn scatter(
    chunk: &[RecordBatch],
    schema: &Schema,
    buckets: usize,
    mut buckets_of: impl FnMut(&RecordBatch) -> pigbook_data::Result<Vec<usize>>,
) -> pigbook_data::Result<Vec<RecordBatch>> {
    let share = chunk.iter().map(RecordBatch::num_rows).sum::<usize>() / buckets;
    let mut picks = Vec::from_iter((0..buckets).map(|_| Vec::with_capacity(share + share / 4)));
    for (at, batch) in chunk.iter().enumerate() {
        for (row, bucket) in buckets_of(batch)?.into_iter().enumerate() {
            picks[bucket].push((at, row));
        }
    }
    let mut arrays = vec![Vec::new(); buckets];
    for (at, ty) in schema.columns().into_iter().enumerate() {
        let column = BatchedColumn::of(chunk, at, ty);
        for (arrays, picks) in arrays.iter_mut().zip(&picks) {
            arrays.push(column.gather(picks)?);
        }
    }
    arrays.into_iter().zip(picks).map(|(it, picks)| layout::batch(it, picks.len())).collect()
}
