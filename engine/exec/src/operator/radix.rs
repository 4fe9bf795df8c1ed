//! Radix partitioning in memory, for an aggregation in which most rows have a new key.
//!
//! One hash table for all those keys would miss the CPU's cache at each row, and take several times
//! the memory of the rows. So the rows are kept in buckets, and each gets a small table in turn.

use std::collections::HashSet;
use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion_physical_plan::spill::get_record_batch_memory_size;
use futures::stream::BoxStream;
use futures::{StreamExt, stream};
use pigbook_data::Schema;

use super::OperatorTask;
use super::key::hashes;
use super::scatter::{next_chunk, scatter};
use super::spill::{MAX_SPILL_DEPTH, TableReservation};
use crate::error::Result;
use crate::metrics::OperatorMetrics;

const BUCKETS: usize = 128;
/// With more rows than this for each key, a hash table is smaller than the rows.
const MAX_ROWS_PER_KEY: usize = 4;
/// The seed of the hash. It differs from those by which the rows may already have been divided.
const SEED: u64 = MAX_SPILL_DEPTH + 1;

pub(super) type BatchStream<'a> = BoxStream<'a, Result<RecordBatch>>;

/// Divides the rows into streams that share no key, and keeps the order of each key's rows. Returns
/// them with an estimate of the keys in each. If the keys turn out to repeat, or memory runs out, it
/// returns all the rows as one stream.
pub(super) async fn partition<'a>(
    mut batches: BatchStream<'a>,
    (schema, keys): (&Schema, &[usize]),
    task: &OperatorTask,
    meter: &OperatorMetrics,
) -> Result<(Vec<BatchStream<'a>>, usize)> {
    let reservation = Arc::new(TableReservation::new(&task.context, true));
    let (mut buckets, mut bytes) = (vec![Vec::new(); BUCKETS], 0);
    // The first bucket is a sample of the keys.
    let (mut sampled_keys, mut sampled_rows) = (HashSet::new(), 0);
    let mut unread = Vec::new();
    while sampled_rows <= MAX_ROWS_PER_KEY * sampled_keys.len() && unread.is_empty() {
        let chunk = next_chunk(&mut batches, BUCKETS).await?;
        if chunk.is_empty() {
            let streams = buckets.into_iter().map(|bucket| releasing(bucket, &reservation));
            return Ok((streams.collect(), sampled_keys.len()));
        }
        let buckets_of = |batch: &RecordBatch| {
            let bucket = |hash: u64| {
                let bucket = hash as usize % BUCKETS;
                if bucket == 0 {
                    sampled_keys.insert(hash);
                    sampled_rows += 1;
                }
                bucket
            };
            Ok(hashes(batch, schema, keys, SEED)?.into_iter().map(bucket).collect())
        };
        let parts = meter.timed(|| scatter(&chunk, schema, BUCKETS, buckets_of))?;
        bytes += parts.iter().map(get_record_batch_memory_size).sum::<usize>();
        match reservation.try_resize(bytes) {
            true => buckets.iter_mut().zip(parts).for_each(|(bucket, part)| bucket.push(part)),
            false => unread = chunk,
        }
        task.env.check_interrupt()?;
    }
    let buffered = releasing(buckets.into_iter().flatten().collect(), &reservation);
    let all = buffered.chain(stream::iter(unread).map(Ok)).chain(batches);
    Ok((vec![all.boxed()], sampled_keys.len()))
}

/// Returns a stream of `batches` that releases the memory of each as it is read.
fn releasing(
    batches: Vec<RecordBatch>,
    reservation: &Arc<TableReservation>,
) -> BatchStream<'static> {
    let reservation = reservation.clone();
    let release = move |batch| {
        reservation.shrink(get_record_batch_memory_size(&batch));
        Ok(batch)
    };
    stream::iter(batches).map(release).boxed()
}
