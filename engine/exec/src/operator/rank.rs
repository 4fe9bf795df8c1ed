//! RANK. Ties must be adjacent, and in one partition.

use std::fmt;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int64Array, RecordBatch};
use arrow::datatypes::Int64Type;
use datafusion_execution::{SendableRecordBatchStream, TaskContext};
use datafusion_physical_plan::stream::RecordBatchStreamAdapter;
use futures::TryStreamExt;
use pigbook_data::{Column, Env, Schema, layout};
use pigbook_plan::Expr;

use super::held::Held;
use super::share::Once;
use super::{Operator, Sink, Task, each_partition};
use crate::eval::{Comparable, Frame, evaluate_all};
use crate::failure::Result;

/// Ranks each partition from 1.
pub(crate) struct Rank {
    pub input: Schema,
    pub ties: Vec<Expr>,
    pub dense: bool,
    pub env: Env,
}

impl Operator for Rank {
    async fn run(self: Arc<Self>, task: Task, mut out: Sink) -> Result<()> {
        let mut batches = task.read(0)?;
        let (mut position, mut rank, mut previous) = (0, 0, Vec::new());
        while let Some(batch) = batches.try_next().await? {
            let rows = batch.num_rows();
            let ties = evaluate_all(
                &self.ties,
                &Frame::new(Column::of_batch(&self.input, &batch), rows),
                &self.env,
            )?;
            let ties = (!ties.is_empty()).then(|| Comparable::ascending(&ties)).transpose()?;
            let ranks = Int64Array::from_iter_values((0..rows).map(|row| {
                position += 1;
                let key = ties.as_ref().map(|ties| ties.row(row).data());
                if key != Some(&previous) {
                    rank = if self.dense { rank + 1 } else { position };
                    key.unwrap_or_default().clone_into(&mut previous);
                }
                rank
            }));
            let arrays =
                [Arc::new(ranks) as ArrayRef].into_iter().chain(batch.columns().iter().cloned());
            out.send(layout::batch(arrays.collect(), rows)?).await;
        }
        Ok(())
    }
}

impl fmt::Display for Rank {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Rank")
    }
}

/// Makes the ranks of each partition go on from those of the one before.
pub(crate) struct ContinueRanks {
    pub dense: bool,
    /// The rows of each partition, and how many ranks they use up.
    pub partitions: Once<Vec<(Held, i64)>>,
}

impl Operator for ContinueRanks {
    async fn run(self: Arc<Self>, task: Task, mut out: Sink) -> Result<()> {
        let (Task { inputs, partition, context }, dense) = (task, self.dense);
        let all = async move {
            each_partition(&inputs[0], &context, |batches| hold(batches, dense, context.clone()))
                .await
        };
        let all = self.partitions.get(all).await?;
        let before: i64 = all[..partition].iter().map(|(_, used)| used).sum();
        let mut batches = all[partition].0.read()?;
        while let Some(batch) = batches.try_next().await? {
            let mut arrays = batch.columns().to_vec();
            arrays[0] = Arc::new(ranks(&batch).unary::<_, Int64Type>(|rank| before + rank));
            out.send(layout::batch(arrays, batch.num_rows())?).await;
        }
        Ok(())
    }
}

async fn hold(
    batches: SendableRecordBatchStream,
    dense: bool,
    context: Arc<TaskContext>,
) -> Result<(Held, i64)> {
    let (schema, mut used) = (batches.schema(), 0);
    let counted = batches.inspect_ok(|batch| match dense {
        true => used = ranks(batch).values().last().copied().unwrap_or(used),
        false => used += batch.num_rows() as i64,
    });
    let held =
        Held::collect(Box::pin(RecordBatchStreamAdapter::new(schema, counted)), context).await?;
    Ok((held, used))
}

fn ranks(batch: &RecordBatch) -> &Int64Array {
    batch.column(0).as_primitive()
}

impl fmt::Display for ContinueRanks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ContinueRanks: from one partition to the next")
    }
}
