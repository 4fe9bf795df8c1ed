//! RANK. Rows that tie must be adjacent in the input, and in the same partition.

use std::fmt;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int64Array, RecordBatch};
use arrow::datatypes::Int64Type;
use futures::TryStreamExt;
use pigbook_data::{Column, Schema, layout};
use pigbook_plan::Expr;
use serde::{Deserialize, Serialize};

use super::{BatchEmitter, OperatorTask, PhysicalOperator};
use crate::error::Result;
use crate::eval::{EncodedKeys, LazyBatch, evaluate_all};

/// Prepends a rank column, starting at 1 in each partition.
#[derive(Serialize, Deserialize)]
pub(crate) struct RankExec {
    pub input: Schema,
    pub ties: Vec<Expr>,
    pub dense: bool,
}

impl PhysicalOperator for RankExec {
    async fn run(self: Arc<Self>, task: OperatorTask, mut out: BatchEmitter) -> Result<()> {
        let mut batches = task.read(0)?;
        let (mut position, mut rank, mut previous) = (0, 0, Vec::new());
        while let Some(batch) = batches.try_next().await? {
            let rows = batch.num_rows();
            let columns = Column::from_batch(&self.input, &batch);
            let ties = evaluate_all(&self.ties, &LazyBatch::new(columns, rows), &task.env)?;
            let ties = (!ties.is_empty()).then(|| EncodedKeys::ascending(&ties)).transpose()?;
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

impl fmt::Display for RankExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("RankExec")
    }
}

/// Outputs one row for each partition: the amount that the next partition must add to its ranks.
#[derive(Serialize, Deserialize)]
pub(crate) struct RankCountExec {
    pub dense: bool,
}

impl PhysicalOperator for RankCountExec {
    async fn run(self: Arc<Self>, task: OperatorTask, mut out: BatchEmitter) -> Result<()> {
        let (mut batches, mut used) = (task.read(0)?, 0);
        while let Some(batch) = batches.try_next().await? {
            used = match self.dense {
                true => ranks(&batch).values().last().copied().unwrap_or(used),
                false => used + batch.num_rows() as i64,
            };
        }
        out.send(layout::batch(vec![Arc::new(Int64Array::from(vec![used]))], 1)?).await;
        Ok(())
    }
}

/// Makes ranks global, by adding the counts of all earlier partitions. The second input is a
/// [`RankCountExec`] over the first, as one partition.
#[derive(Serialize, Deserialize)]
pub(crate) struct RankOffsetExec;

impl PhysicalOperator for RankOffsetExec {
    async fn run(self: Arc<Self>, task: OperatorTask, mut out: BatchEmitter) -> Result<()> {
        let counts: Vec<_> = task.inputs[1].execute(0, task.context.clone())?.try_collect().await?;
        let before: i64 =
            counts.iter().flat_map(|it| ranks(it).values()).take(task.partition).sum();
        let mut batches = task.read(0)?;
        while let Some(batch) = batches.try_next().await? {
            let mut arrays = batch.columns().to_vec();
            arrays[0] = Arc::new(ranks(&batch).unary::<_, Int64Type>(|rank| before + rank));
            out.send(layout::batch(arrays, batch.num_rows())?).await;
        }
        Ok(())
    }
}

fn ranks(batch: &RecordBatch) -> &Int64Array {
    batch.column(0).as_primitive()
}

impl fmt::Display for RankCountExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("RankCountExec: counts the ranks of each partition")
    }
}

impl fmt::Display for RankOffsetExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("RankOffsetExec: adds the counts of earlier partitions")
    }
}
