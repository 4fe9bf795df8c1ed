//! Hash aggregation. Input and output batches have the key's columns, followed by one column for
//! each aggregate.

use std::fmt;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, UInt32Array};
use futures::{StreamExt, TryStreamExt, stream};
use pigbook_data::{Column, Schema, Type, key, layout};
use pigbook_functions::aggregate::{AggregateKind, GroupedAccumulator};
use serde::{Deserialize, Serialize};

use super::group_ids::GroupIdTable;
use super::radix::{self, BatchStream};
use super::spill::{MAX_SPILL_DEPTH, TableReservation, split};
use super::{BatchEmitter, OperatorTask, PhysicalOperator};
use crate::ExecError;
use crate::error::{ReplanReason, Result};
use crate::metrics::OperatorMetrics;

/// A partial aggregation that has barely reduced this many rows passes the rest through.
const TRIAL_ROWS: usize = 200_000;
/// A table that has barely reduced its rows when it has this many keys is partitioned.
const MAX_CACHED_KEYS: usize = 60_000;

/// What is taken from an accumulator at its end: its partial or its final results.
type AccumulatorOutput = fn(Box<dyn GroupedAccumulator>) -> pigbook_data::Result<Column>;
const STATES: AccumulatorOutput = GroupedAccumulator::state;
const RESULTS: AccumulatorOutput = GroupedAccumulator::finish;

/// Which phase of an aggregation an operator performs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum AggregateMode {
    /// Aggregates input values into final results.
    Single,
    /// Aggregates input values into partial results, possibly several for one key.
    Partial,
    /// Merges partial results into final results.
    Final,
}

/// Computes aggregates for each key without building bags. The key is the first `keys` columns.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct HashAggregateExec {
    pub input: Schema,
    pub keys: usize,
    pub folds: Vec<AggregateKind>,
    pub mode: AggregateMode,
    pub meter: Arc<OperatorMetrics>,
}

/// The hash table of an aggregation: each group's key and accumulated values.
struct AggregateTable {
    group_ids: GroupIdTable,
    /// The groups' keys in group id order, as one set of key columns per batch that added groups.
    keys: Vec<Vec<ArrayRef>>,
    key_bytes: usize,
    results: Vec<Box<dyn GroupedAccumulator>>,
    numbers: Vec<usize>,
    rows: usize,
}

/// Rows that remain to be aggregated. They share no key with any other such rows.
struct PendingRows<'a> {
    batches: BatchStream<'a>,
    /// How many times they have been split into spill files.
    depth: u64,
    /// The number of keys to expect, if they have been through [`radix::partition`].
    keys: Option<usize>,
}

impl PhysicalOperator for HashAggregateExec {
    async fn run(self: Arc<Self>, task: OperatorTask, mut out: BatchEmitter) -> Result<()> {
        if self.mode == AggregateMode::Partial {
            return self.run_partial(&task, &mut out).await;
        }
        let of_buckets =
            Self { input: self.state_schema(), mode: AggregateMode::Final, ..Self::clone(&self) };
        let batches = task.read(0)?.err_into().boxed();
        let input = PendingRows { batches, depth: 0, keys: None };
        let mut pending = self.run_or_split(input, &task, &mut out).await?;
        while let Some(rows) = pending.pop() {
            pending.extend(of_buckets.run_or_split(rows, &task, &mut out).await?);
        }
        Ok(())
    }
}

impl HashAggregateExec {
    /// Returns the schema of the final results.
    pub fn output_schema(&self) -> Schema {
        self.schema_with(AggregateKind::result_type)
    }

    /// Returns the schema of the partial results.
    pub fn state_schema(&self) -> Schema {
        self.schema_with(AggregateKind::state_type)
    }

    fn schema_with(&self, type_of: fn(AggregateKind, &Type) -> Type) -> Schema {
        let mut types = self.input.columns();
        for (ty, &fold) in types[self.keys..].iter_mut().zip(&self.folds) {
            *ty = type_of(fold, ty);
        }
        Schema::of_types(types)
    }

    /// Returns whether an aggregate keeps all its values, so that a partial phase would not shrink
    /// them.
    pub fn keeps_values(&self) -> bool {
        self.folds.iter().any(|fold| fold.keeps_values())
    }

    async fn run_partial(&self, task: &OperatorTask, out: &mut BatchEmitter) -> Result<()> {
        let (mut batches, reservation) =
            (task.read(0)?, TableReservation::new(&task.context, true));
        let (mut groups, mut is_worthwhile) = (self.new_table(), true);
        while is_worthwhile && let Some(batch) = batches.try_next().await? {
            self.meter.timed(|| self.add(&mut groups, &batch))?;
            is_worthwhile = groups.rows < TRIAL_ROWS || groups.merges_many();
            if !reservation.try_resize(groups.bytes()) {
                is_worthwhile = groups.merges_many();
                std::mem::replace(&mut groups, self.new_table()).emit(STATES, task, out).await?;
            }
        }
        groups.emit(STATES, task, out).await?;
        drop(reservation);
        if !is_worthwhile {
            while let Some(batch) = batches.try_next().await? {
                out.send(self.rows_as_partial_results(&batch)?).await;
            }
        }
        Ok(())
    }

    /// Aggregates `rows` and emits the results. If the table grows too large for the CPU's cache or
    /// for memory, it instead returns buckets of partial results, which remain to be merged.
    async fn run_or_split<'a>(
        &'a self,
        rows: PendingRows<'a>,
        task: &OperatorTask,
        out: &mut BatchEmitter,
    ) -> Result<Vec<PendingRows<'a>>> {
        let PendingRows { mut batches, depth, keys } = rows;
        let may_partition = keys.is_none() && !self.keeps_values();
        let (mut groups, reservation) =
            (self.new_table(), TableReservation::new(&task.context, depth < MAX_SPILL_DEPTH));
        if let Some(keys) = keys {
            groups.group_ids = GroupIdTable::with_capacity(keys);
        }
        while let Some(batch) = batches.try_next().await? {
            task.env.check_interrupt()?;
            self.meter.timed(|| self.add(&mut groups, &batch))?;
            let fits = reservation.try_resize(groups.bytes());
            if fits && !(may_partition && groups.should_partition()) {
                continue;
            }
            // Splitting by key cannot shrink one group's values, but another plan can sort them.
            if self.keeps_values() && (depth == MAX_SPILL_DEPTH || groups.group_ids.len() == 1) {
                return Err(ExecError::out_of_memory(ReplanReason::Bag, &self.meter.label));
            }
            if !fits && depth == MAX_SPILL_DEPTH {
                return Err(ExecError::out_of_memory(ReplanReason::Rows, &self.meter.label));
            }
            let so_far = groups.into_batches(STATES, task.batch_rows())?;
            let rest = batches.map(|batch| self.rows_as_partial_results(&batch?));
            let all = stream::iter(so_far).map(Ok).chain(rest);
            let (schema, keys) = (self.state_schema(), Vec::from_iter(0..self.keys));
            if fits {
                drop(reservation);
                let (buckets, keys) =
                    radix::partition(all.boxed(), (&schema, &keys), task, &self.meter).await?;
                let pending = |batches| PendingRows { batches, depth, keys: Some(keys) };
                return Ok(buckets.into_iter().map(pending).collect());
            }
            let files = split(all, &schema, &keys, depth, &task.context).await?;
            let pending = |batches| PendingRows { batches, depth: depth + 1, keys: None };
            return Ok(files
                .into_iter()
                .map(|it| pending(it.batches.err_into().boxed()))
                .collect());
        }
        groups.emit(RESULTS, task, out).await?;
        Ok(Vec::new())
    }

    fn new_table(&self) -> AggregateTable {
        let folds = self.folds.iter().zip(self.keys..);
        let results = folds.map(|(fold, at)| fold.accumulator(&self.input.column(at)));
        AggregateTable {
            group_ids: GroupIdTable::new(),
            keys: Vec::new(),
            key_bytes: 0,
            results: results.collect(),
            numbers: Vec::new(),
            rows: 0,
        }
    }

    fn add(&self, groups: &mut AggregateTable, batch: &RecordBatch) -> pigbook_data::Result<()> {
        let (columns, rows) = (Column::from_batch(&self.input, batch), batch.num_rows());
        let (keys, values) = columns.split_at(self.keys);
        let comparable: Vec<ArrayRef> = keys.iter().map(key::for_equality).collect();
        let first_rows =
            UInt32Array::from(groups.group_ids.assign(&comparable, rows, &mut groups.numbers)?);
        if !first_rows.is_empty() {
            let new = keys.iter().map(|key| Ok(key.take(&first_rows)?.into_array()));
            let new = new.collect::<pigbook_data::Result<Vec<_>>>()?;
            groups.key_bytes +=
                new.iter().map(|array| array.get_array_memory_size()).sum::<usize>();
            groups.keys.push(new);
        }
        for (result, values) in groups.results.iter_mut().zip(values) {
            match self.mode {
                AggregateMode::Final => {
                    result.merge(values, &groups.numbers, groups.group_ids.len())
                }
                _ => result.update(values, &groups.numbers, groups.group_ids.len()),
            }
        }
        groups.rows += rows;
        Ok(())
    }

    /// Converts a batch to partial results, treating each row as its own group.
    fn rows_as_partial_results(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        if self.mode == AggregateMode::Final {
            return Ok(batch.clone());
        }
        let (columns, rows) = (Column::from_batch(&self.input, batch), batch.num_rows());
        let (keys, values) = columns.split_at(self.keys);
        let results =
            self.folds.iter().zip(values).map(|(fold, values)| fold.single_row_states(values));
        let arrays = keys.iter().cloned().map(Ok).chain(results).map(|it| Ok(it?.into_array()));
        Ok(layout::batch(arrays.collect::<Result<_>>()?, rows)?)
    }
}

impl AggregateTable {
    fn merges_many(&self) -> bool {
        10 * self.group_ids.len() < 7 * self.rows
    }

    fn should_partition(&self) -> bool {
        self.group_ids.len() > MAX_CACHED_KEYS && self.group_ids.is_hashed() && !self.merges_many()
    }

    async fn emit(
        self,
        output: AccumulatorOutput,
        task: &OperatorTask,
        out: &mut BatchEmitter,
    ) -> Result<()> {
        for batch in self.into_batches(output, task.batch_rows())? {
            out.send(batch).await;
        }
        Ok(())
    }

    fn into_batches(
        self,
        output: AccumulatorOutput,
        batch_rows: usize,
    ) -> Result<Vec<RecordBatch>> {
        let Self { group_ids: numbering, keys, results, .. } = self;
        drop(numbering);
        let results = results.into_iter().map(output);
        let results = results.collect::<pigbook_data::Result<Vec<_>>>()?;
        let (mut pieces, mut given, mut batches) = (keys.into_iter().peekable(), 0, Vec::new());
        while pieces.peek().is_some() {
            let mut rows = 0;
            let mut fills = |piece: &Vec<ArrayRef>| {
                let has_room = rows == 0 || rows + piece[0].len() <= batch_rows;
                rows += if has_room { piece[0].len() } else { 0 };
                has_room
            };
            let run: Vec<_> = std::iter::from_fn(|| pieces.next_if(&mut fills)).collect();
            let joined = |at: usize| {
                let arrays: Vec<_> = run.iter().map(|piece| &*piece[at]).collect();
                Ok(arrow::compute::concat(&arrays)?)
            };
            let folded = results.iter().map(|result| {
                // Copy, since a slice would report the memory size of all the results.
                Ok(result
                    .take(&UInt32Array::from_iter_values(given as u32..(given + rows) as u32))?
                    .into_array())
            });
            let arrays = (0..run[0].len()).map(joined).chain(folded).collect::<Result<_>>()?;
            batches.push(layout::batch(arrays, rows)?);
            given += rows;
        }
        Ok(batches)
    }

    fn bytes(&self) -> usize {
        self.group_ids.bytes()
            + self.key_bytes
            + self.results.iter().map(|result| result.size()).sum::<usize>()
    }
}

impl fmt::Display for HashAggregateExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { mode, keys, folds, .. } = self;
        write!(f, "HashAggregateExec: {mode:?}, by {keys} column(s), {folds:?}")
    }
}
