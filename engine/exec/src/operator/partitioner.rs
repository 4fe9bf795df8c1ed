//! Partitioners for a cluster's shuffle. Each appends a column with the index of the row's partition.

use std::fmt;
use std::sync::Arc;

use arrow::array::{AsArray, Int32Array, LargeBinaryArray, RecordBatch, UInt32Array};
use arrow::compute::take_record_batch;
use futures::TryStreamExt;
use pigbook_data::{Schema, layout};
use serde::{Deserialize, Serialize};

use super::key::hashes;
use super::{BatchEmitter, OperatorTask, PhysicalOperator, each_partition};
use crate::error::Result;
use crate::eval::{EncodedKeys, RangeBounds};

/// The size limit of one partition's sample. On reaching it, every second key is dropped.
const MAX_SAMPLES: usize = 512;

/// Chooses each row's partition by a hash of its key, so that rows with equal keys stay together.
#[derive(Serialize, Deserialize)]
pub(crate) struct HashPartitioner {
    pub schema: Schema,
    pub keys: Vec<usize>,
    pub partitions: usize,
}

impl PhysicalOperator for HashPartitioner {
    async fn run(self: Arc<Self>, task: OperatorTask, mut out: BatchEmitter) -> Result<()> {
        let mut batches = task.read(0)?;
        while let Some(batch) = batches.try_next().await? {
            let hashes = hashes(&batch, &self.schema, &self.keys, 0)?;
            let partitions = hashes.into_iter().map(|hash| hash as usize % self.partitions);
            out.send(with_partitions(&batch, partitions)?).await;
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
        Ok(EncodedKeys::of_batch(batch, &self.schema, &self.keys)?)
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
            let rows = batch.num_rows();
            // Halving the sample keeps the rows whose position is a multiple of the doubled step.
            while sample.len() + rows / step >= MAX_SAMPLES {
                (sample, step) = (sample.into_iter().step_by(2).collect(), step * 2);
            }
            let picks = (usize::next_multiple_of(position, step) - position..rows).step_by(step);
            let picks = UInt32Array::from_iter_values(picks.map(|row| row as u32));
            let keys = self.0.of(&take_record_batch(&batch, &picks)?)?;
            sample.extend((0..picks.len()).map(|row| keys.bytes(row).to_vec()));
            position += rows;
        }
        let keys = Arc::new(LargeBinaryArray::from_iter_values(&sample));
        out.send(layout::batch(vec![keys], sample.len())?).await;
        Ok(())
    }
}

/// Sends each range of sort keys to its own partition. The second input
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
        let mut batches = task.read(0)?;
        while let Some(batch) = batches.try_next().await? {
            let keys = self.keys.of(&batch)?;
            let partitions = (0..batch.num_rows()).map(|row| bounds.range_of(keys.bytes(row)));
            out.send(with_partitions(&batch, partitions)?).await;
        }
        Ok(())
    }
}

fn with_partitions(
    batch: &RecordBatch,
    partitions: impl Iterator<Item = usize>,
) -> Result<RecordBatch> {
    let mut arrays = batch.columns().to_vec();
    arrays.push(Arc::new(Int32Array::from_iter_values(partitions.map(|at| at as i32))));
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
