//! Partitioners for a cluster's shuffle. Each appends a shuffle key column, which Ballista hashes
//! to choose the row's partition.

use std::fmt;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int32Array, LargeBinaryArray, RecordBatch};
use datafusion_common::hash_utils::create_hashes;
use datafusion_physical_plan::repartition::REPARTITION_RANDOM_STATE;
use futures::TryStreamExt;
use pigbook_data::{Column, Error, Schema, layout};
use serde::{Deserialize, Serialize};

use super::key::hashes;
use super::{BatchEmitter, OperatorTask, PhysicalOperator, each_partition};
use crate::error::Result;
use crate::eval::{EncodedKeys, RangeBounds};

/// The size limit of one partition's sample. On reaching it, every second key is dropped.
const MAX_SAMPLES: usize = 512;

/// Appends a hash of the key columns, so that rows with equal keys go to the same partition.
#[derive(Serialize, Deserialize)]
pub(crate) struct HashPartitioner {
    pub schema: Schema,
    pub keys: Vec<usize>,
}

impl PhysicalOperator for HashPartitioner {
    async fn run(self: Arc<Self>, task: OperatorTask, mut out: BatchEmitter) -> Result<()> {
        let mut batches = task.read(0)?;
        while let Some(batch) = batches.try_next().await? {
            let hashes = hashes(&batch, &self.schema, &self.keys, 0)?;
            out.send(with_shuffle_keys(&batch, hashes.into_iter().map(|hash| hash as i32))?).await;
        }
        Ok(())
    }
}

/// The columns that a sort orders by, with the schema of its input.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SortColumns {
    pub schema: Schema,
    /// The key columns' indexes, each paired with `true` if it is descending.
    pub keys: Vec<(usize, bool)>,
}

impl SortColumns {
    fn of(&self, batch: &RecordBatch) -> Result<EncodedKeys> {
        let columns = Column::from_batch(&self.schema, batch);
        Ok(EncodedKeys::new(self.keys.iter().map(|&(at, descending)| (&columns[at], descending)))?)
    }
}

/// Outputs the encoded sort keys of evenly spaced rows, from which range boundaries are chosen.
#[derive(Serialize, Deserialize)]
pub(crate) struct SampleKeysExec(pub SortColumns);

impl PhysicalOperator for SampleKeysExec {
    async fn run(self: Arc<Self>, task: OperatorTask, mut out: BatchEmitter) -> Result<()> {
        let mut batches = task.read(0)?;
        let (mut sample, mut step, mut position) = (Vec::new(), 1, 0);
        while let Some(batch) = batches.try_next().await? {
            let keys = self.0.of(&batch)?;
            for row in 0..batch.num_rows() {
                if position % step == 0 {
                    sample.push(keys.bytes(row).to_vec());
                }
                if sample.len() == MAX_SAMPLES {
                    (sample, step) = (sample.into_iter().step_by(2).collect(), step * 2);
                }
                position += 1;
            }
        }
        let keys = Arc::new(LargeBinaryArray::from_iter_values(&sample));
        out.send(layout::batch(vec![keys], sample.len())?).await;
        Ok(())
    }
}

/// Appends a shuffle key that sends each range of sort keys to its own partition. The second input
/// is a [`SampleKeysExec`] over the first.
#[derive(Serialize, Deserialize)]
pub(crate) struct RangePartitioner {
    pub keys: SortColumns,
    pub partitions: usize,
}

impl PhysicalOperator for RangePartitioner {
    async fn run(self: Arc<Self>, task: OperatorTask, mut out: BatchEmitter) -> Result<()> {
        let read = |batches| async { Ok(TryStreamExt::try_collect::<Vec<_>>(batches).await?) };
        let samples = each_partition(&task.inputs[1], &task.context, read).await?.concat();
        let sample = samples.iter().flat_map(|it| it.column(0).as_binary::<i64>()).flatten();
        let bounds = RangeBounds::new(sample.collect(), self.partitions);
        let addresses = shuffle_keys(self.partitions)?;
        let mut batches = task.read(0)?;
        while let Some(batch) = batches.try_next().await? {
            let keys = self.keys.of(&batch)?;
            let address = |row| addresses[bounds.range_of(keys.bytes(row))];
            out.send(with_shuffle_keys(&batch, (0..batch.num_rows()).map(address))?).await;
        }
        Ok(())
    }
}

/// Returns, for each partition, an integer that Ballista's hash shuffle sends to it. This emulates
/// range partitioning, which Ballista does not offer for a submitted physical plan.
fn shuffle_keys(partitions: usize) -> Result<Vec<i32>> {
    const TRIES_PER_PARTITION: usize = 64;
    let mut hashes = vec![0; partitions * TRIES_PER_PARTITION];
    let numbers: ArrayRef = Arc::new(Int32Array::from_iter_values(0..hashes.len() as i32));
    create_hashes([numbers], REPARTITION_RANDOM_STATE.random_state(), &mut hashes)?;
    let mut found = vec![None; partitions];
    for (number, hash) in (0..).zip(hashes) {
        found[(hash % partitions as u64) as usize] = Some(number);
    }
    Ok(Option::from_iter(found).ok_or_else(|| Error::bug("a partition has no address"))?)
}

fn with_shuffle_keys(
    batch: &RecordBatch,
    addresses: impl Iterator<Item = i32>,
) -> Result<RecordBatch> {
    let mut arrays = batch.columns().to_vec();
    arrays.push(Arc::new(Int32Array::from_iter_values(addresses)));
    Ok(layout::batch(arrays, batch.num_rows())?)
}

impl fmt::Display for HashPartitioner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HashPartitioner: by columns {:?}", self.keys)
    }
}

impl fmt::Display for SampleKeysExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SampleKeysExec")
    }
}

impl fmt::Display for RangePartitioner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RangePartitioner: by {} ranges of keys", self.partitions)
    }
}
