//! Hash aggregation in memory. Its batches have the parts of the key, and then a column for each fold.

use std::fmt;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, UInt32Array};
use futures::TryStreamExt;
use pigbook_data::{Column, Schema, key, layout};
use pigbook_functions::aggregate::{Accumulator, Fold};

use super::held::reserve;
use super::numbering::Numbering;
use super::{Operator, Sink, Task};
use crate::failure::Result;
use crate::meter::Meter;

/// After so many rows, a partial aggregation that has merged few of them stops trying.
const TRIAL_ROWS: usize = 200_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// Values in, results out.
    Whole,
    /// Values in, and perhaps several results for a key out.
    Partial,
    /// Partial results in, results out.
    Final,
}

pub(crate) struct Reduce {
    pub input: Schema,
    pub keys: usize,
    pub folds: Vec<Fold>,
    pub stage: Stage,
    pub meter: Arc<Meter>,
}

struct Groups {
    numbering: Numbering,
    /// The keys of the groups, in order, as each batch brought them.
    keys: Vec<Vec<ArrayRef>>,
    key_bytes: usize,
    results: Vec<Box<dyn Accumulator>>,
    numbers: Vec<usize>,
    rows: usize,
}

impl Operator for Reduce {
    async fn run(self: Arc<Self>, task: Task, mut out: Sink) -> Result<()> {
        let is_partial = self.stage == Stage::Partial;
        let (mut batches, reservation) = (task.read(0)?, reserve(&task.context, is_partial));
        let (mut groups, mut is_worthwhile) = (self.groups(), true);
        while let Some(batch) = batches.try_next().await? {
            let columns = Column::of_batch(&self.input, &batch);
            if !is_worthwhile {
                out.send(self.each_alone(&columns, batch.num_rows())?).await;
                continue;
            }
            self.meter.work(|| self.add(&mut groups, &columns, batch.num_rows()))?;
            let fits = reservation.try_resize(groups.bytes());
            is_worthwhile = !is_partial
                || groups.rows < TRIAL_ROWS
                || 10 * groups.numbering.len() < 7 * groups.rows;
            if is_partial && !(is_worthwhile && fits.is_ok()) {
                self.give(std::mem::replace(&mut groups, self.groups()), &task, &mut out).await?;
                reservation.free();
            } else {
                fits?;
            }
        }
        self.give(groups, &task, &mut out).await
    }
}

impl Reduce {
    fn groups(&self) -> Groups {
        let results = self
            .folds
            .iter()
            .zip(self.keys..)
            .map(|(fold, at)| fold.accumulator(&self.input.column(at)));
        Groups {
            numbering: Numbering::new(),
            keys: Vec::new(),
            key_bytes: 0,
            results: results.collect(),
            numbers: Vec::new(),
            rows: 0,
        }
    }

    fn add(
        &self,
        groups: &mut Groups,
        columns: &[Column],
        rows: usize,
    ) -> pigbook_data::Result<()> {
        let (keys, values) = columns.split_at(self.keys);
        let comparable: Vec<ArrayRef> = keys.iter().map(key::for_equality).collect();
        let founders =
            UInt32Array::from(groups.numbering.assign(&comparable, rows, &mut groups.numbers)?);
        if !founders.is_empty() {
            let new = keys
                .iter()
                .map(|key| Ok(key.take(&founders)?.into_array()))
                .collect::<pigbook_data::Result<Vec<_>>>()?;
            groups.key_bytes +=
                new.iter().map(|array| array.get_array_memory_size()).sum::<usize>();
            groups.keys.push(new);
        }
        for (result, values) in groups.results.iter_mut().zip(values) {
            match self.stage {
                Stage::Final => result.merge(values, &groups.numbers, groups.numbering.len()),
                _ => result.update(values, &groups.numbers, groups.numbering.len()),
            }
        }
        groups.rows += rows;
        Ok(())
    }

    fn each_alone(&self, columns: &[Column], rows: usize) -> Result<RecordBatch> {
        let (keys, values) = columns.split_at(self.keys);
        let results = self.folds.iter().zip(values).map(|(fold, values)| fold.of_each(values));
        Ok(layout::batch(
            keys.iter().cloned().chain(results).map(Column::into_array).collect(),
            rows,
        )?)
    }

    async fn give(&self, groups: Groups, task: &Task, out: &mut Sink) -> Result<()> {
        let Groups { numbering, keys, results, .. } = groups;
        drop(numbering);
        let results = results
            .into_iter()
            .map(|mut result| result.take(None))
            .collect::<pigbook_data::Result<Vec<_>>>()?;
        let (mut pieces, mut given) = (keys.into_iter().peekable(), 0);
        while pieces.peek().is_some() {
            let mut rows = 0;
            let mut fills = |piece: &Vec<ArrayRef>| {
                let has_room = rows == 0 || rows + piece[0].len() <= task.batch_rows();
                rows += if has_room { piece[0].len() } else { 0 };
                has_room
            };
            let run: Vec<_> = std::iter::from_fn(|| pieces.next_if(&mut fills)).collect();
            let joined = |at: usize| {
                Ok(arrow::compute::concat(
                    &run.iter().map(|piece| &*piece[at]).collect::<Vec<_>>(),
                )?)
            };
            let folded = results.iter().map(|result| {
                // A copy, so that a batch does not seem to hold all the results.
                Ok(result
                    .take(&UInt32Array::from_iter_values(given as u32..(given + rows) as u32))?
                    .into_array())
            });
            let arrays = (0..self.keys).map(joined).chain(folded).collect::<Result<_>>()?;
            out.send(layout::batch(arrays, rows)?).await;
            given += rows;
        }
        Ok(())
    }
}

impl Groups {
    fn bytes(&self) -> usize {
        self.numbering.bytes()
            + self.key_bytes
            + self.results.iter().map(|result| result.size()).sum::<usize>()
    }
}

impl fmt::Display for Reduce {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Reduce: {:?}, by {} column(s), {:?}", self.stage, self.keys, self.folds)
    }
}
