//! The hash table of a join, and the loop that probes it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arrow::array::{Array, RecordBatch, UInt32Array};
use arrow::buffer::NullBuffer;
use arrow::compute::concat;
use datafusion_execution::SendableRecordBatchStream;
use datafusion_physical_plan::spill::get_record_batch_memory_size;
use futures::TryStreamExt;
use pigbook_data::{Column, Error, RunContext, Schema, Type, layout, size};
use pigbook_plan::EquiJoinKind;
use serde::{Deserialize, Serialize};

use super::direct_ids::NO_GROUP;
use super::group_ids::GroupIdTable;
use super::key::equality_arrays;
use super::{BatchEmitter, OperatorTask};
use crate::error::Result;
use crate::metrics::OperatorMetrics;

/// The estimated overhead of each row of a [`JoinTable`]: its packed key, its slot and its position.
const BYTES_PER_ROW: usize = 48;

/// What a hash join computes. Its left side is the one from which the table is built.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct HashJoin {
    /// The build side, followed by the probe side.
    pub sides: [JoinInputLayout; 2],
    pub kind: EquiJoinKind,
    pub null_equals_null: bool,
    /// The output columns, as indexes into the columns of both sides together.
    pub projection: Vec<usize>,
    pub meter: Arc<OperatorMetrics>,
}

/// The schema and key columns of one input of a join.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct JoinInputLayout {
    pub schema: Schema,
    pub keys: Vec<usize>,
}

/// The rows of a join's build side, by key.
pub(super) struct JoinTable {
    groups: GroupIdTable,
    /// The rows with the key whose id is `i` are `rows[starts[i]..starts[i + 1]]`, in their order.
    starts: Vec<u32>,
    rows: Vec<u32>,
    /// The columns. One that is not output is all null.
    columns: Vec<Column>,
    widest_row: usize,
    /// Whether each key has been matched, if the unmatched rows are output.
    matched: Vec<AtomicBool>,
}

impl JoinTable {
    /// Returns the memory that a table needs for these rows, which it copies.
    pub fn bytes_for(batch: &RecordBatch) -> usize {
        2 * get_record_batch_memory_size(batch) + batch.num_rows() * BYTES_PER_ROW
    }

    fn rows_of(&self, group: usize) -> &[u32] {
        &self.rows[self.starts[group] as usize..self.starts[group + 1] as usize]
    }
}

impl HashJoin {
    pub(super) fn swapped(&self) -> Self {
        let [first, second] = self.sides.clone();
        let (before, after) = (first.schema.width(), second.schema.width());
        let kept = self.projection.iter().map(|at| (at + after) % (before + after)).collect();
        Self { sides: [second, first], kind: self.kind.swapped(), projection: kept, ..self.clone() }
    }

    pub(super) fn build(&self, batches: Vec<RecordBatch>, env: &RunContext) -> Result<JoinTable> {
        self.meter.timed(|| {
            let JoinInputLayout { schema, keys } = &self.sides[0];
            let count: usize = batches.iter().map(RecordBatch::num_rows).sum();
            if count >= NO_GROUP as usize {
                return Err(Error::new(
                    "the smaller side of a JOIN has over four billion rows in memory",
                )
                .hint("lower pigbook.memory, so that it spills"));
            }
            let (mut groups, mut ids, mut numbers) =
                (GroupIdTable::new(), Vec::with_capacity(count), Vec::new());
            for batch in &batches {
                env.check_interrupt()?;
                groups.assign(
                    &equality_arrays(batch, schema, keys),
                    batch.num_rows(),
                    &mut numbers,
                )?;
                ids.extend(numbers.iter().map(|&id| id as u32));
            }
            let (mut starts, mut rows, mut total) = (vec![0; groups.len() + 1], vec![0; count], 0);
            ids.iter().for_each(|&id| starts[id as usize + 1] += 1);
            starts.iter_mut().for_each(|start| (*start, total) = (total, total + *start));
            for (row, id) in (0..).zip(ids) {
                let next = &mut starts[id as usize + 1];
                (rows[*next as usize], *next) = (row, *next + 1);
            }
            let column = |at: usize| match schema.column(at) {
                ty if count == 0 => Ok(Column::nulls(ty, 1)),
                ty if ty == Type::Null || !self.projection.contains(&at) => {
                    Ok(Column::nulls(Type::Null, count))
                }
                ty => Ok(Column::new(
                    ty,
                    concat(&Vec::from_iter(batches.iter().map(|it| &**it.column(at))))?,
                )),
            };
            let columns =
                (0..schema.width()).map(column).collect::<pigbook_data::Result<Vec<_>>>()?;
            let widest_row = size::max_row_bytes(columns.iter().map(Column::array));
            let flags = if self.kind.keeps_unmatched(0) { groups.len() } else { 0 };
            let matched = (0..flags).map(|_| AtomicBool::new(false)).collect();
            Ok(JoinTable { groups, starts, rows, columns, widest_row, matched })
        })
    }

    /// Joins a stream to the table, keeping its order. It is read even if the table is empty, so that
    /// its errors and warnings do not depend on which side is the smaller.
    pub(super) async fn probe(
        &self,
        table: &JoinTable,
        mut batches: SendableRecordBatchStream,
        task: &OperatorTask,
        out: &mut BatchEmitter,
    ) -> Result<()> {
        let (JoinInputLayout { schema, keys }, keeps_unmatched) =
            (&self.sides[1], self.kind.keeps_unmatched(1));
        while let Some(batch) = batches.try_next().await? {
            let groups = self.meter.timed(|| {
                let keys = equality_arrays(&batch, schema, keys);
                let mut groups = table.groups.find(&keys, batch.num_rows())?;
                for nulls in
                    keys.iter().filter_map(|key| key.nulls()).filter(|_| !self.null_equals_null)
                {
                    (!nulls.inner()).set_indices().for_each(|row| groups[row] = NO_GROUP);
                }
                Ok(groups)
            })?;
            // Pig repeats a wide row by reference, but here each match copies it.
            let limit = size::rows_that_fit(
                table.widest_row + size::max_row_bytes(batch.columns()),
                task.batch_rows(),
            );
            let (columns, mut pairs) =
                (Column::from_batch(schema, &batch), [Vec::new(), Vec::new()]);
            for (row, group) in (0..).zip(groups) {
                let partners = match group {
                    NO_GROUP if keeps_unmatched => &[NO_GROUP],
                    NO_GROUP => continue,
                    group => table.rows_of(group as usize),
                };
                if let Some(flag) =
                    table.matched.get(group as usize).filter(|it| !it.load(Ordering::Relaxed))
                {
                    flag.store(true, Ordering::Relaxed);
                }
                for &partner in partners {
                    if pairs[0].len() == limit {
                        out.send(self.output(table, Some(&columns), std::mem::take(&mut pairs))?)
                            .await;
                    }
                    pairs[0].push(partner);
                    pairs[1].push(row);
                }
            }
            out.send(self.output(table, Some(&columns), pairs)?).await;
        }
        Ok(())
    }

    /// Outputs the rows of the table that nothing has matched, if the join keeps them.
    pub(super) async fn emit_unmatched(
        &self,
        table: &JoinTable,
        task: &OperatorTask,
        out: &mut BatchEmitter,
    ) -> Result<()> {
        let groups =
            (0..table.matched.len()).filter(|&group| !table.matched[group].load(Ordering::Relaxed));
        let mut rows = Vec::from_iter(groups.flat_map(|group| table.rows_of(group)).copied());
        rows.sort_unstable();
        for rows in rows.chunks(task.batch_rows()) {
            out.send(self.output(table, None, [rows.to_vec(), Vec::new()])?).await;
        }
        Ok(())
    }

    /// Builds a batch from pairs of rows of the table and of `probe`, which is all null if absent.
    fn output(
        &self,
        table: &JoinTable,
        probe: Option<&[Column]>,
        [built, probed]: [Vec<u32>; 2],
    ) -> Result<RecordBatch> {
        self.meter.timed(|| {
            let (rows, width) = (built.len(), table.columns.len());
            let is_padded = self.kind.keeps_unmatched(1) && built.contains(&NO_GROUP);
            let built = match is_padded {
                true => {
                    let nulls = NullBuffer::from_iter(built.iter().map(|&row| row != NO_GROUP));
                    UInt32Array::new(
                        built
                            .into_iter()
                            .map(|row| if row == NO_GROUP { 0 } else { row })
                            .collect(),
                        Some(nulls),
                    )
                }
                false => built.into(),
            };
            let is_whole = probe.is_some_and(|it| it[0].len() == rows)
                && probed.iter().copied().eq(0..rows as u32);
            let probed = UInt32Array::from(probed);
            let column = |&at: &usize| match (at.checked_sub(width), probe) {
                (None, _) => table.columns[at].take(&built),
                (Some(at), None) => Ok(Column::nulls(self.sides[1].schema.column(at), rows)),
                (Some(at), Some(columns)) if is_whole => Ok(columns[at].clone()),
                (Some(at), Some(columns)) => columns[at].take(&probed),
            };
            let arrays = self.projection.iter().map(|at| Ok(column(at)?.into_array()));
            layout::batch(arrays.collect::<pigbook_data::Result<_>>()?, rows)
        })
    }
}
