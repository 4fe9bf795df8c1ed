//! Holds a GROUP's input rows in memory, and builds the bags from them.

use arrow::array::{Array, AsArray, RecordBatch};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::Int64Type;
use datafusion_physical_plan::spill::get_record_batch_memory_size;
use pigbook_data::{Column, ListParts, Result, Schema, Type, layout};
use serde::{Deserialize, Serialize};

use super::group_ids::GroupIdTable;
use super::key::equality_arrays;
use super::pipeline::POSITION_BITS;

/// The estimated overhead of each row: its group id, its position in a bag, and its copy in an
/// output batch.
const BYTES_PER_ROW: usize = 16;

/// The layout of one input of a GROUP or COGROUP.
#[derive(Serialize, Deserialize)]
pub(crate) struct CoGroupInputLayout {
    /// The input's columns: those of `items`, then any that only the key needs, and last the row
    /// number. If every column of `items` is pruned, they are the key and the rows that it stands for.
    pub schema: Schema,
    pub key: Vec<usize>,
    pub items: Schema,
}

impl CoGroupInputLayout {
    /// Returns whether only the sizes of the bags with these items are read.
    pub fn is_counted(items: &Schema) -> bool {
        items.columns().iter().all(|ty| *ty == Type::Null)
    }

    fn keys(&self, batch: &RecordBatch) -> Vec<arrow::array::ArrayRef> {
        equality_arrays(batch, &self.schema, &self.key)
    }
}

/// The input batches of a GROUP or COGROUP, with a group id for each row.
pub(super) struct CoGroupTable<'a> {
    key: &'a [Type],
    inputs: &'a [CoGroupInputLayout],
    groups: GroupIdTable,
    batches: Vec<GroupedBatch>,
    /// For each group, the batch and row indexes of its first row, from which its key is output.
    first_rows: Vec<(u32, u32)>,
    batch_bytes: usize,
    scratch: Vec<usize>,
}

/// A batch from one of the inputs, with the group id of each row.
struct GroupedBatch {
    input: usize,
    rows: RecordBatch,
    groups: Vec<u32>,
}

impl<'a> CoGroupTable<'a> {
    pub fn new(key: &'a [Type], inputs: &'a [CoGroupInputLayout]) -> Self {
        let (batches, first_rows, scratch) = Default::default();
        Self {
            key,
            inputs,
            groups: GroupIdTable::new(),
            batches,
            first_rows,
            batch_bytes: 0,
            scratch,
        }
    }

    pub fn insert(&mut self, input: usize, rows: RecordBatch) -> Result<()> {
        if rows.num_rows() == 0 {
            return Ok(());
        }
        let keys = self.inputs[input].keys(&rows);
        let first_rows = self.groups.assign(&keys, rows.num_rows(), &mut self.scratch)?;
        self.first_rows.extend(first_rows.into_iter().map(|row| (self.batches.len() as u32, row)));
        self.batch_bytes += get_record_batch_memory_size(&rows) + rows.num_rows() * BYTES_PER_ROW;
        let groups = self.scratch.iter().map(|&group| group as u32).collect();
        self.batches.push(GroupedBatch { input, rows, groups });
        Ok(())
    }

    pub fn bytes(&self) -> usize {
        self.batch_bytes + self.groups.bytes() + self.first_rows.len() * 8 * (1 + self.inputs.len())
    }

    /// Returns whether one key has more than half of the rows.
    pub fn has_dominant_key(&self) -> bool {
        let mut sizes = vec![0_usize; self.first_rows.len()];
        let groups = self.batches.iter().flat_map(|batch| &batch.groups);
        groups.for_each(|&group| sizes[group as usize] += 1);
        sizes.iter().max().is_some_and(|&largest| 2 * largest > sizes.iter().sum())
    }

    /// Returns the stored batches, in one list for each input.
    pub fn into_batches(self) -> Vec<Vec<RecordBatch>> {
        let mut inputs = vec![Vec::new(); self.inputs.len()];
        self.batches.into_iter().for_each(|batch| inputs[batch.input].push(batch.rows));
        inputs
    }

    pub fn into_groups(self) -> CoGroupOutputBuilder<'a> {
        let members = (0..self.inputs.len()).map(|input| self.members(input)).collect();
        let Self { key, inputs, batches, first_rows, .. } = self;
        CoGroupOutputBuilder { key, inputs, batches, first_rows, members, emitted: 0 }
    }

    /// Orders one input's rows by group, with a counting sort. Rows are visited by row number, so
    /// each bag keeps the input's order even if repartitioning has shuffled the batches.
    fn members(&self, input: usize) -> RowsByGroup {
        let mut ends = vec![0; self.first_rows.len() + 1];
        let (mut runs, is_counted) =
            (Vec::new(), CoGroupInputLayout::is_counted(&self.inputs[input].items));
        for (at, batch) in self.batches.iter().enumerate().filter(|(_, batch)| batch.input == input)
        {
            let last = batch.rows.column(batch.rows.num_columns() - 1);
            let numbers = last.as_primitive::<Int64Type>().values();
            if is_counted {
                batch
                    .groups
                    .iter()
                    .zip(numbers)
                    .for_each(|(&group, &count)| ends[group as usize + 1] += count as usize);
                continue;
            }
            batch.groups.iter().for_each(|&group| ends[group as usize + 1] += 1);
            let mut start = 0;
            for run in numbers.chunk_by(|a, b| a >> POSITION_BITS == b >> POSITION_BITS) {
                runs.push((run[0], at, start..start + run.len()));
                start += run.len();
            }
        }
        let mut total = 0;
        if is_counted {
            ends.iter_mut().for_each(|end| (*end, total) = (total + *end, total + *end));
            return RowsByGroup { offsets: ends, positions: Vec::new() };
        }
        runs.sort_unstable_by_key(|run| run.0);
        ends.iter_mut().for_each(|end| (*end, total) = (total, total + *end));
        let mut entries = vec![(0, 0); total];
        for (_, at, rows) in runs {
            for row in rows {
                let end = &mut ends[self.batches[at].groups[row] as usize + 1];
                entries[*end] = (at as u32, row as u32);
                *end += 1;
            }
        }
        RowsByGroup { offsets: ends, positions: entries }
    }
}

/// The positions of one input's rows, ordered by group. `offsets` has the start of each group.
struct RowsByGroup {
    offsets: Vec<usize>,
    /// The batch and row indexes. It is empty if only the sizes of the bags are needed.
    positions: Vec<(u32, u32)>,
}

/// Builds the output batches of a complete [`CoGroupTable`].
pub(super) struct CoGroupOutputBuilder<'a> {
    key: &'a [Type],
    inputs: &'a [CoGroupInputLayout],
    batches: Vec<GroupedBatch>,
    first_rows: Vec<(u32, u32)>,
    members: Vec<RowsByGroup>,
    emitted: usize,
}

impl CoGroupOutputBuilder<'_> {
    /// Returns the next batch of groups. It has as many groups as fit in `limit` input rows, and at
    /// least one.
    pub fn next(&mut self, limit: usize) -> Result<Option<RecordBatch>> {
        let start = self.emitted;
        let size = |end: usize| {
            self.members.iter().map(|m| m.offsets[end] - m.offsets[start]).sum::<usize>()
        };
        let Some(last) = (start..self.first_rows.len())
            .take_while(|&at| at == start || size(at + 1) <= limit)
            .last()
        else {
            return Ok(None);
        };
        self.emitted = last + 1;
        let mut arrays = Vec::new();
        for (part, ty) in self.key.iter().enumerate() {
            let source = |batch: &GroupedBatch| Some(self.inputs[batch.input].key[part]);
            arrays.push(
                self.gather_values(ty, source, &self.first_rows[start..self.emitted])?.into_array(),
            );
        }
        for (input, members) in self.members.iter().enumerate() {
            let offsets = &members.offsets[start..=self.emitted];
            let span = offsets[0]..offsets[offsets.len() - 1];
            let schema = &self.inputs[input].items;
            let column = |at| match schema.column(at) {
                Type::Null => Ok(Column::nulls(Type::Null, span.len())),
                ty => self.gather_values(
                    &ty,
                    |batch| (batch.input == input).then_some(at),
                    &members.positions[span.clone()],
                ),
            };
            let items = (0..schema.width()).map(column).collect::<Result<_>>()?;
            let offsets =
                OffsetBuffer::from_lengths(offsets.windows(2).map(|ends| ends[1] - ends[0]));
            let bags = ListParts { offsets, nulls: None, items };
            arrays.push(bags.into_column(Type::bag(schema.clone()))?.into_array());
        }
        layout::batch(arrays, self.emitted - start).map(Some)
    }

    /// Gathers the values at the given positions. `column` returns the index of the source column
    /// in a batch, or `None` if that batch has none.
    fn gather_values(
        &self,
        ty: &Type,
        column: impl Fn(&GroupedBatch) -> Option<usize>,
        entries: &[(u32, u32)],
    ) -> Result<Column> {
        let none = Column::nulls(ty.clone(), 0);
        let sources = self
            .batches
            .iter()
            .map(|batch| column(batch).map_or(none.array(), |at| batch.rows.column(at)));
        let sources: Vec<&dyn Array> = sources.map(|array| &**array).collect();
        let picks: Vec<_> =
            entries.iter().map(|&(batch, row)| (batch as usize, row as usize)).collect();
        Column::interleave(ty, &sources, &picks)
    }
}
