//! ORDER for rows that fit in memory. Each partition sorts one range of the keys, so no merge is
//! needed and later operators still run on every core.

use std::fmt;
use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion_execution::SendableRecordBatchStream;
use datafusion_execution::memory_pool::MemoryReservation;
use futures::TryStreamExt;
use parking_lot::Mutex;
use pigbook_data::Error;
use serde::{Deserialize, Serialize};
use tokio::task::JoinSet;

use super::sorter::{InMemoryBatchSorter, SortBuffer};
use crate::error::Result;
use crate::eval::SortEntry;
use crate::operator::materialize::SharedOnceFuture;
use crate::operator::spillable_buffer::reserve;
use crate::operator::{BatchEmitter, OperatorTask, PhysicalOperator, each_partition};

const SAMPLES_PER_PARTITION: usize = 512;

/// An in-memory sort whose output partitions are consecutive ranges of the keys. It cannot spill.
#[derive(Serialize, Deserialize)]
pub(crate) struct InMemorySortExec {
    pub sorter: InMemoryBatchSorter,
    pub partitions: usize,
    #[serde(skip)]
    pub partitioned: SharedOnceFuture<RangePartitionedRows>,
}

/// The buffered input, and its sort entries, indexed first by the task that built them and then by
/// output partition.
type RangePartitionedRows = (Arc<SortBuffer>, Mutex<Vec<Vec<Vec<SortEntry>>>>);

impl PhysicalOperator for InMemorySortExec {
    async fn run(self: Arc<Self>, task: OperatorTask, mut out: BatchEmitter) -> Result<()> {
        let (buffer, by_task) =
            &*self.partitioned.get(self.clone().partition_by_range(task.clone())).await?;
        let own = Vec::from_iter(
            by_task.lock().iter_mut().map(|it| std::mem::take(&mut it[task.partition])),
        );
        let entries = own.concat();
        drop(own);
        for batch in self.sorter.sorted(buffer, entries, task.batch_rows(), &task.env)? {
            out.send(batch?).await;
        }
        Ok(())
    }
}

impl InMemorySortExec {
    async fn partition_by_range(
        self: Arc<Self>,
        task: OperatorTask,
    ) -> Result<RangePartitionedRows> {
        let mut buffer = SortBuffer::default();
        let read = |batches| self.clone().buffer(batches, reserve(&task.context, false));
        for part in each_partition(&task.inputs[0], &task.context, read).await? {
            buffer.batches.extend(part.batches);
            buffer.keys.extend(part.keys);
            buffer._reservations.extend(part._reservations);
        }
        let (bounds, buffer) = (Arc::new(self.bounds(&buffer)), Arc::new(buffer));
        let mut tasks = JoinSet::new();
        for first in 0..self.partitions {
            let (buffer, bounds, partitions) = (buffer.clone(), bounds.clone(), self.partitions);
            tasks.spawn(async move {
                // With room for a range's share and a little more, few of them are copied to grow.
                let rows = buffer.batches.iter().map(RecordBatch::num_rows).sum::<usize>()
                    / partitions.pow(2);
                let mut entries =
                    Vec::from_iter((0..partitions).map(|_| Vec::with_capacity(rows + rows / 8)));
                for (batch, keys) in buffer.keys.iter().enumerate().skip(first).step_by(partitions)
                {
                    for row in 0..buffer.batches[batch].num_rows() {
                        let key = keys.bytes(row);
                        entries[bounds.partition_point(|bound| bound[..] <= *key)]
                            .push(SortEntry::new(key, batch, row));
                    }
                }
                entries
            });
        }
        let mut by_task = Vec::new();
        while let Some(entries) = tasks.join_next().await {
            by_task.push(entries.map_err(Error::bug)?);
        }
        Ok((buffer, by_task.into()))
    }

    async fn buffer(
        self: Arc<Self>,
        mut input: SendableRecordBatchStream,
        reservation: MemoryReservation,
    ) -> Result<SortBuffer> {
        let mut buffer = SortBuffer::default();
        while let Some(batch) = input.try_next().await? {
            reservation.try_grow(self.sorter.add(&mut buffer, batch)?)?;
        }
        Ok(SortBuffer { _reservations: vec![reservation], ..buffer })
    }

    /// Returns the smallest key of each partition after the first, estimated from an even sample.
    fn bounds(&self, buffer: &SortBuffer) -> Vec<Vec<u8>> {
        let rows: usize = buffer.batches.iter().map(RecordBatch::num_rows).sum();
        let step = (rows / SAMPLES_PER_PARTITION / self.partitions).max(1);
        let mut sample: Vec<&[u8]> = buffer.rows().step_by(step).map(|(key, ..)| key).collect();
        sample.sort_unstable();
        (1..self.partitions)
            .filter_map(|at| Some(sample.get(at * sample.len() / self.partitions)?.to_vec()))
            .collect()
    }
}

impl fmt::Display for InMemorySortExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "InMemorySortExec: {} range(s) of keys", self.partitions)
    }
}
