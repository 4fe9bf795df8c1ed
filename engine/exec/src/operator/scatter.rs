//! Divides rows among buckets, a chunk at a time, so that each bucket's batches are not tiny.

use arrow::array::RecordBatch;
use datafusion_physical_plan::spill::get_record_batch_memory_size;
use futures::{Stream, TryStreamExt};
use pigbook_data::{Schema, layout};

use super::gather::BatchedColumn;
use crate::error::Result;

/// The usual size of a chunk, which fits in the CPU's cache.
const CHUNK_BYTES: usize = 4 << 20;
/// With many buckets a chunk is larger, up to a limit, so that each gets this much.
const BYTES_PER_BUCKET: usize = 32 << 10;
const MAX_CHUNK_BYTES: usize = 32 << 20;

/// Returns the memory of a batch and of its rows' positions. So a chunk of the narrowest rows is
/// bounded too.
pub(super) fn weight(batch: &RecordBatch) -> usize {
    get_record_batch_memory_size(batch) + batch.num_rows() * size_of::<(usize, usize)>()
}

/// Reads the next batches to divide among `buckets`. There are none only at the end of the input.
pub async fn next_chunk(
    batches: &mut (impl Stream<Item = Result<RecordBatch>> + Unpin),
    buckets: usize,
) -> Result<Vec<RecordBatch>> {
    let wanted = (buckets * BYTES_PER_BUCKET).clamp(CHUNK_BYTES, MAX_CHUNK_BYTES);
    let (mut chunk, mut bytes) = (Vec::new(), 0);
    while bytes < wanted
        && let Some(batch) = batches.try_next().await?
    {
        if batch.num_rows() > 0 {
            bytes += weight(&batch);
            chunk.push(batch);
        }
    }
    Ok(chunk)
}

/// Returns a batch for each of the buckets, with its rows in their original order. `buckets_of`
/// gives the bucket of each row of a batch.
pub fn scatter(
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
