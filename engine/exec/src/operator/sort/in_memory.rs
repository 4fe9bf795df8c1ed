//! ORDER for rows that fit in memory. The rows are divided into ranges of keys that fit in the
//! CPU's cache, and each partition sorts its share of the ranges in turn. So no merge is needed, and
//! later operators still run on every core.

use std::fmt;
use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion_execution::SendableRecordBatchStream;
use datafusion_execution::memory_pool::MemoryReservation;
use datafusion_physical_plan::spill::get_record_batch_memory_size;
use futures::{TryStreamExt, stream};
use parking_lot::Mutex;
use pigbook_data::{Column, Error, Result as DataResult, RunContext};
use serde::{Deserialize, Serialize};
use tokio::task::JoinSet;

use super::sorter::{InMemoryBatchSorter, SortBuffer, sort_bytes};
use crate::error::Result;
use crate::eval::{EncodedKeys, RangeBounds};
use crate::operator::gather::BatchedColumn;
use crate::operator::materialize::SharedOnceFuture;
use crate::operator::scatter::{next_chunk, scatter, weight};
use crate::operator::spillable_buffer::reserve;
use crate::operator::{BatchEmitter, OperatorTask, PhysicalOperator, each_partition};

const RANGE_BYTES: usize = 5 << 20;
const MAX_RANGES: usize = 1024;
const SAMPLES_PER_RANGE: usize = 64;
/// At most one of this many rows is sampled, since the sample is a copy.
const MIN_SAMPLE_STEP: usize = 4;

/// An in-memory sort whose output partitions are consecutive ranges of the keys. It cannot spill.
#[derive(Serialize, Deserialize)]
pub(crate) struct InMemorySortExec {
    pub sorter: InMemoryBatchSorter,
    pub partitions: usize,
    #[serde(skip)]
    pub partitioned: SharedOnceFuture<(Mutex<Vec<KeyRange>>, Arc<MemoryReservation>)>,
}

/// The rows of one range of the keys, in their original order.
#[derive(Clone, Default)]
pub(crate) struct KeyRange {
    batches: Vec<RecordBatch>,
    /// The further memory that it takes to sort them.
    sort_bytes: usize,
}

impl PhysicalOperator for InMemorySortExec {
    async fn run(self: Arc<Self>, task: OperatorTask, mut out: BatchEmitter) -> Result<()> {
        let (ranges, _) = &*self.partitioned.get(self.clone().read_ranges(task.clone())).await?;
        let share = ranges.lock().len() / self.partitions;
        for at in share * task.partition..share * (task.partition + 1) {
            let (range, mut buffer) =
                (std::mem::take(&mut ranges.lock()[at]), SortBuffer::default());
            for batch in range.batches {
                task.env.check_interrupt()?;
                self.sorter.add(&mut buffer, batch)?;
            }
            for batch in self.sorter.sorted(&buffer, task.batch_rows(), &task.env)? {
                out.send(batch?).await;
            }
        }
        Ok(())
    }
}

impl InMemorySortExec {
    /// Reads the whole input, and returns the same number of ranges for each partition. It reserves
    /// all the memory that the sort needs, so that it cannot fail once some rows are out.
    async fn read_ranges(
        self: Arc<Self>,
        task: OperatorTask,
    ) -> Result<(Mutex<Vec<KeyRange>>, Arc<MemoryReservation>)> {
        let reservation = Arc::new(reserve(&task.context, false));
        let read = |batches| buffer(batches, reservation.clone());
        let parts = each_partition(&task.inputs[0], &task.context, read).await?;
        let batches = Vec::from_iter(parts.into_iter().flatten());
        let bytes: usize = batches.iter().map(weight).sum();
        let share = (bytes / RANGE_BYTES).min(MAX_RANGES).div_ceil(self.partitions);
        let count = share.max(1) * self.partitions;
        let bounds = Arc::new(self.bounds(&batches, count)?);
        let (each, mut batches) = (batches.len().div_ceil(self.partitions), batches.into_iter());
        let mut tasks = JoinSet::new();
        for at in 0..self.partitions {
            let own = Vec::from_iter(batches.by_ref().take(each));
            let (sort, bounds, env) = (self.clone(), bounds.clone(), task.env.clone());
            tasks.spawn(async move { (at, sort.divide(own, &bounds, count, &env).await) });
        }
        let mut divided = Vec::new();
        while let Some(joined) = tasks.join_next().await {
            divided.push(joined.map_err(Error::bug)?);
        }
        divided.sort_by_key(|(at, _)| *at);
        let mut ranges = vec![KeyRange::default(); count];
        for (_, later) in divided {
            for (range, later) in ranges.iter_mut().zip(later?) {
                range.batches.extend(later.batches);
                range.sort_bytes += later.sort_bytes;
            }
        }
        let shares = ranges.chunks(count / self.partitions);
        let largest = shares.filter_map(|share| share.iter().map(|it| it.sort_bytes).max());
        reservation.try_grow(largest.sum())?;
        Ok((ranges.into(), reservation))
    }

    /// Divides batches among `count` ranges, and frees them as it goes.
    async fn divide(
        &self,
        batches: Vec<RecordBatch>,
        bounds: &RangeBounds,
        count: usize,
        env: &RunContext,
    ) -> Result<Vec<KeyRange>> {
        let mut ranges = vec![KeyRange::default(); count];
        let mut batches = stream::iter(batches.into_iter().map(Ok));
        while let chunk @ [_, ..] = &next_chunk(&mut batches, count).await?[..] {
            env.check_interrupt()?;
            let ranges_of = |batch: &RecordBatch| {
                let keys = self.sorter.keys_of(batch)?;
                let range = |row| {
                    let (key, at) = (keys.bytes(row), bounds.range_of(keys.bytes(row)));
                    ranges[at].sort_bytes += sort_bytes(key);
                    at
                };
                Ok((0..batch.num_rows()).map(range).collect())
            };
            let scattered = || scatter(chunk, &self.sorter.input, count, ranges_of);
            let parts = self.sorter.meter.timed(scattered)?;
            ranges.iter_mut().zip(parts).for_each(|(range, part)| range.batches.push(part));
        }
        Ok(ranges)
    }

    /// Estimates the bounds of `count` equal ranges from evenly spaced rows.
    fn bounds(&self, batches: &[RecordBatch], count: usize) -> DataResult<RangeBounds> {
        let rows: usize = batches.iter().map(RecordBatch::num_rows).sum();
        let step = (rows / SAMPLES_PER_RANGE / count).max(MIN_SAMPLE_STEP);
        let positions = batches
            .iter()
            .enumerate()
            .flat_map(|(at, batch)| (0..batch.num_rows()).map(move |row| (at, row)));
        let picks = Vec::from_iter(positions.step_by(step));
        let sampled = |&(at, descending): &(usize, bool)| {
            let ty = self.sorter.input.column(at);
            let values = BatchedColumn::of(batches, at, ty.clone()).gather(&picks)?;
            Ok((Column::new(ty, values), descending))
        };
        let columns = self.sorter.keys.iter().map(sampled).collect::<DataResult<Vec<_>>>()?;
        let keys = EncodedKeys::new(columns.iter().map(|(column, it)| (column, *it)))?;
        Ok(RangeBounds::new((0..picks.len()).map(|row| keys.bytes(row)).collect(), count))
    }
}

async fn buffer(
    mut input: SendableRecordBatchStream,
    reservation: Arc<MemoryReservation>,
) -> Result<Vec<RecordBatch>> {
    let mut batches = Vec::new();
    while let Some(batch) = input.try_next().await? {
        if batch.num_rows() > 0 {
            reservation.try_grow(get_record_batch_memory_size(&batch))?;
            batches.push(batch);
        }
    }
    Ok(batches)
}

impl fmt::Display for InMemorySortExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "InMemorySortExec: {} range(s) of keys", self.partitions)
    }
}
