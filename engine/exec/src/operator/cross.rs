//! CROSS, as a nested-loop join.

use std::fmt;
use std::sync::Arc;

use arrow::array::{RecordBatch, UInt32Array};
use arrow::compute;
use futures::TryStreamExt;
use pigbook_data::{layout, size};
use serde::{Deserialize, Serialize};

use super::{BatchEmitter, OperatorTask, PhysicalOperator, partitions};
use crate::error::Result;

/// Pairs every row of the first input with every row of the second. The second input is read again
/// for each batch of the first, so it must be materialised.
#[derive(Serialize, Deserialize)]
pub(crate) struct CrossJoinExec;

impl PhysicalOperator for CrossJoinExec {
    async fn run(self: Arc<Self>, task: OperatorTask, mut out: BatchEmitter) -> Result<()> {
        // This computes the second input even if the first is empty, so that its errors show.
        task.inputs[1].execute(0, task.context.clone())?.try_next().await?;
        let mut lefts = task.read(0)?;
        while let Some(left) = lefts.try_next().await? {
            for partition in 0..partitions(&task.inputs[1]) {
                let mut rights = task.inputs[1].execute(partition, task.context.clone())?;
                while let Some(right) = rights.try_next().await? {
                    let total = left.num_rows() * right.num_rows();
                    let widest = size::max_row_bytes(left.columns().iter().chain(right.columns()));
                    let rows = size::rows_that_fit(widest, task.batch_rows());
                    for start in (0..total).step_by(rows) {
                        out.send(pairs(&left, &right, start..total.min(start + rows))?).await;
                    }
                }
            }
        }
        Ok(())
    }
}

fn pairs(
    left: &RecordBatch,
    right: &RecordBatch,
    range: std::ops::Range<usize>,
) -> Result<RecordBatch> {
    let width = right.num_rows();
    let lefts = UInt32Array::from_iter_values(range.clone().map(|pair| (pair / width) as u32));
    let rights = UInt32Array::from_iter_values(range.map(|pair| (pair % width) as u32));
    let mut arrays = compute::take_arrays(left.columns(), &lefts, None)?;
    arrays.extend(compute::take_arrays(right.columns(), &rights, None)?);
    Ok(layout::batch(arrays, lefts.len())?)
}

impl fmt::Display for CrossJoinExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("CrossJoinExec")
    }
}
