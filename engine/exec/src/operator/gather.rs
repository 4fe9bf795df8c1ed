//! Gathers the values at given positions from a column that is held in many batches.
//!
//! Arrow's `interleave` looks at every batch on each call, which is quadratic over a whole sort.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, ArrowPrimitiveType, AsArray, LargeBinaryArray, LargeStringArray,
    PrimitiveArray, RecordBatch,
};
use arrow::buffer::{Buffer, NullBuffer, OffsetBuffer};
use arrow::datatypes::{Float64Type, Int32Type, Int64Type};
use pigbook_data::{Column, Result, Type, layout};

/// The index of a batch, and of a row in it.
type Position = (usize, usize);
type Gather<'a> = dyn Fn(&[Position]) -> Result<ArrayRef> + Send + Sync + 'a;

pub(super) struct BatchedColumn<'a>(Box<Gather<'a>>);

impl<'a> BatchedColumn<'a> {
    /// Returns the column at index `at` of the batches.
    pub fn of(batches: &'a [RecordBatch], at: usize, ty: Type) -> Self {
        let batches = Vec::from_iter(batches.iter().map(|batch| &**batch.column(at)));
        Self(match ty {
            Type::Int => numbers::<Int32Type>(batches),
            Type::Long => numbers::<Int64Type>(batches),
            Type::Double => numbers::<Float64Type>(batches),
            Type::Chararray | Type::Raw => texts(ty == Type::Raw, batches),
            _ => others(ty, batches),
        })
    }

    pub fn gather(&self, picks: &[Position]) -> Result<ArrayRef> {
        self.0(picks)
    }
}

fn numbers<'a, T: ArrowPrimitiveType>(batches: Vec<&'a dyn Array>) -> Box<Gather<'a>> {
    let values = Vec::from_iter(batches.iter().map(|it| &it.as_primitive::<T>().values()[..]));
    let nulls = nulls(&batches);
    Box::new(move |picks| {
        let picked = picks.iter().map(|&(batch, row)| values[batch][row]).collect();
        Ok(Arc::new(PrimitiveArray::<T>::new(picked, nulls(picks))))
    })
}

/// Loads many offsets, and then many texts, in one loop each, so that their cache misses overlap.
fn texts<'a>(is_raw: bool, batches: Vec<&'a dyn Array>) -> Box<Gather<'a>> {
    let parts = |batch: &&'a dyn Array| match batch.as_string_opt::<i64>() {
        Some(texts) => (texts.value_offsets(), texts.value_data()),
        None => (batch.as_binary::<i64>().value_offsets(), batch.as_binary::<i64>().value_data()),
    };
    let (parts, nulls) = (Vec::from_iter(batches.iter().map(parts)), nulls(&batches));
    Box::new(move |picks| {
        let mut total = 0;
        let mut offsets = Vec::with_capacity(picks.len() + 1);
        offsets.push(0);
        // Each text is followed by the rest of its batch.
        let text = |&(batch, row): &Position| {
            let (starts, bytes) = parts[batch];
            total += starts[row + 1] - starts[row];
            offsets.push(total);
            &bytes[starts[row] as usize..]
        };
        let texts = Vec::from_iter(picks.iter().map(text));
        let bytes = layout::concat_texts(texts.into_iter(), &offsets);
        let offsets = OffsetBuffer::new(offsets.into());
        let all = LargeBinaryArray::new(offsets, Buffer::from_vec(bytes), nulls(picks));
        Ok(if is_raw { Arc::new(all) } else { Arc::new(LargeStringArray::try_from_binary(all)?) })
    })
}

/// Calls Arrow's `interleave`, but gives it only the batches that it needs if those are the fewer.
fn others<'a>(ty: Type, batches: Vec<&'a dyn Array>) -> Box<Gather<'a>> {
    Box::new(move |picks| {
        if ty == Type::Null || batches.len() <= picks.len() {
            return Ok(Column::interleave(&ty, &batches, picks)?.into_array());
        }
        let sources = Vec::from_iter(picks.iter().map(|&(batch, _)| batches[batch]));
        let picks = Vec::from_iter(picks.iter().map(|&(_, row)| row).enumerate());
        Ok(Column::interleave(&ty, &sources, &picks)?.into_array())
    })
}

/// Returns a function that gathers which values are null.
fn nulls<'a>(batches: &[&'a dyn Array]) -> impl Fn(&[Position]) -> Option<NullBuffer> + use<'a> {
    let masks =
        Vec::from_iter(batches.iter().map(|it| it.nulls().filter(|it| it.null_count() > 0)));
    let has_nulls = masks.iter().any(Option::is_some);
    move |picks| {
        let is_valid = |&(batch, row): &Position| masks[batch].is_none_or(|it| it.is_valid(row));
        has_nulls.then(|| picks.iter().map(is_valid).collect())
    }
}
