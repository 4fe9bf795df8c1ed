//! RANK, on one partition whose ties are adjacent.

use std::fmt;
use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array};
use futures::TryStreamExt;
use pigbook_data::{Column, Env, Schema, layout};
use pigbook_plan::Expr;

use super::{Operator, Sink, Task};
use crate::eval::{Comparable, Frame, evaluate_all};
use crate::failure::Result;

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
