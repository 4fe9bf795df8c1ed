//! GROUP and COGROUP with real bags. What does not fit in memory is split by key into files, which
//! are then gathered one after another.

mod table;

use std::fmt;
use std::sync::Arc;

use arrow::array::{RecordBatch, UInt32Array};
use arrow::compute;
use datafusion_common::hash_utils::{QualityRandomState, create_hashes};
use datafusion_execution::SendableRecordBatchStream;
use futures::{StreamExt, TryStreamExt, stream};
use pigbook_data::{Column, Env, Schema, Type, key};
use table::Table;

use super::held::{read_spill, reserve, spill_manager};
use super::{Operator, Sink, Task};
use crate::Failure;
use crate::failure::Result;
use crate::meter::Meter;

const BUCKETS: usize = 16;
/// After so many splits, what is still too large is a single bag.
const DEEPEST: u64 = 3;
/// What reads a piece makes copies of it that no reservation covers.
const PIECE_BYTES: usize = 32 << 20;

/// Gives the parts of the key, and then a bag for each input.
pub(crate) struct Gather {
    pub key: Vec<Type>,
    pub inputs: Vec<GatherInput>,
    pub overflow: Overflow,
    pub meter: Arc<Meter>,
    pub env: Env,
}

/// What to do when the rows do not fit in memory.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Overflow {
    Split,
    /// Where most have one key, fail at once, so that the plan can be made to do without that bag.
    SplitUnlessHot,
    /// Give the groups so far, and start afresh.
    GivePieces,
}

pub(crate) struct GatherInput {
    /// The columns of `items`, then any that only the key needs, and last the row's number.
    pub schema: Schema,
    pub key: Vec<usize>,
    pub items: Schema,
}

impl GatherInput {
    fn keys(&self, batch: &RecordBatch) -> Vec<arrow::array::ArrayRef> {
        let part = |&at: &usize| {
            key::for_equality(&Column::new(self.schema.column(at), batch.column(at).clone()))
        };
        self.key.iter().map(part).collect()
    }
}

impl Operator for Gather {
    async fn run(self: Arc<Self>, task: Task, mut out: Sink) -> Result<()> {
        let inputs =
            (0..self.inputs.len()).map(|input| task.read(input)).collect::<Result<Vec<_>>>()?;
        let mut pending = vec![(inputs, 0)];
        while let Some((mut inputs, depth)) = pending.pop() {
            let mut table = Table::new(&self);
            let reservation = reserve(&task.context, depth < DEEPEST);
            let mut fits = true;
            for (input, batches) in inputs.iter_mut().enumerate() {
                while fits && let Some(batch) = batches.try_next().await? {
                    self.meter.work(|| table.insert(input, batch))?;
                    fits = reservation.try_resize(table.bytes()).is_ok();
                    if self.overflow == Overflow::GivePieces
                        && (!fits || table.bytes() > PIECE_BYTES)
                    {
                        self.give(
                            std::mem::replace(&mut table, Table::new(&self)),
                            &task,
                            &mut out,
                        )
                        .await?;
                        fits = true;
                    }
                }
            }
            if fits {
                self.give(table, &task, &mut out).await?;
                continue;
            }
            let is_hot = table.has_dominant_key();
            if depth == DEEPEST || (is_hot && self.overflow == Overflow::SplitUnlessHot) {
                return Err(Failure::hot_key(&self.meter.label));
            }
            // Splitting again is no use where one key has most of the rows.
            let next = if is_hot && depth > 0 { DEEPEST } else { depth + 1 };
            let buckets = self.split(table.into_batches(), inputs, depth, &task).await?;
            pending.extend(buckets.into_iter().map(|bucket| (bucket, next)));
        }
        Ok(())
    }
}

impl Gather {
    async fn give(&self, table: Table<'_>, task: &Task, out: &mut Sink) -> Result<()> {
        let mut groups = self.meter.work(|| Ok(table.into_groups()))?;
        while let Some(batch) = self.meter.work(|| groups.next(task.batch_rows()))? {
            out.send(batch).await;
        }
        Ok(())
    }

    /// For each bucket, its rows of each input.
    async fn split(
        &self,
        read: Vec<Vec<RecordBatch>>,
        unread: Vec<SendableRecordBatchStream>,
        depth: u64,
        task: &Task,
    ) -> Result<Vec<Vec<SendableRecordBatchStream>>> {
        let mut buckets: Vec<Vec<_>> = (0..BUCKETS).map(|_| Vec::new()).collect();
        for ((input, read), unread) in self.inputs.iter().zip(read).zip(unread) {
            let spills = spill_manager(unread.schema(), &task.context);
            let files = (0..BUCKETS).map(|_| Ok(spills.create_in_progress_file("grouping")?));
            let mut files = files.collect::<Result<Vec<_>>>()?;
            let mut batches = stream::iter(read).map(Ok).chain(unread);
            while let Some(batch) = batches.try_next().await? {
                self.env.check_interrupt()?;
                let mut hashes = vec![0; batch.num_rows()];
                create_hashes(
                    input.keys(&batch),
                    &QualityRandomState::with_seed(depth + 1),
                    &mut hashes,
                )?;
                let mut rows = vec![Vec::new(); BUCKETS];
                hashes
                    .iter()
                    .enumerate()
                    .for_each(|(row, &hash)| rows[hash as usize % BUCKETS].push(row as u32));
                for (file, rows) in files.iter_mut().zip(rows).filter(|(_, rows)| !rows.is_empty())
                {
                    file.append_batch(&compute::take_record_batch(
                        &batch,
                        &UInt32Array::from(rows),
                    )?)?;
                }
            }
            for (bucket, mut file) in buckets.iter_mut().zip(files) {
                bucket.push(read_spill(&spills, file.finish()?)?);
            }
        }
        Ok(buckets)
    }
}

impl fmt::Display for Gather {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Gather: builds bags")
    }
}
