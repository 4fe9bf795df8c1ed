//! Gathers the values at given positions from a column that is held in many batches.
//!
//! Arrow's `interleave` looks at every batch on each call, which is quadratic over a whole sort.

use std::hint::black_box;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, ArrowPrimitiveType, AsArray, LargeBinaryArray, LargeStringArray,
    PrimitiveArray,
};
use arrow::buffer::{Buffer, NullBuffer, OffsetBuffer};
use arrow::datatypes::{Float64Type, Int32Type, Int64Type};
use pigbook_data::{Column, Result, Type};

/// The index of a batch, and of a row in it.
type Position = (usize, usize);
type Gather<'a> = dyn Fn(&[Position]) -> Result<ArrayRef> + Send + Sync + 'a;

pub(super) struct BatchedColumn<'a>(Box<Gather<'a>>);

impl<'a> BatchedColumn<'a> {
    pub fn new(ty: Type, batches: Vec<&'a dyn Array>) -> Self {
        Self(match ty {
            Type::Int => numbers::<Int32Type>(batches),
            Type::Long => numbers::<Int64Type>(batches),
            Type::Double => numbers::<Float64Type>(batches),
            Type::Chararray | Type::Raw => texts(ty == Type::Raw, batches),
            _ => Box::new(move |picks| Ok(Column::interleave(&ty, &batches, picks)?.into_array())),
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
    const AT_ONCE: usize = 256;
    let parts = |batch: &&'a dyn Array| match batch.as_string_opt::<i64>() {
        Some(texts) => (texts.value_offsets(), texts.value_data()),
        None => (batch.as_binary::<i64>().value_offsets(), batch.as_binary::<i64>().value_data()),
    };
    let (parts, nulls) = (Vec::from_iter(batches.iter().map(parts)), nulls(&batches));
    Box::new(move |picks| {
        let text = |&(batch, row): &Position| {
            let (offsets, bytes) = parts[batch];
            &bytes[offsets[row] as usize..offsets[row + 1] as usize]
        };
        let texts = Vec::from_iter(picks.iter().map(text));
        let offsets = OffsetBuffer::<i64>::from_lengths(texts.iter().map(|text| text.len()));
        let mut bytes = Vec::with_capacity(offsets[picks.len()] as usize);
        for texts in texts.chunks(AT_ONCE) {
            let ends = texts.iter().filter_map(|text| Some(text.first()? ^ text.last()?));
            black_box(ends.fold(0, |all, byte| all ^ byte));
            texts.iter().for_each(|text| bytes.extend_from_slice(text));
        }
        let all = LargeBinaryArray::new(offsets, Buffer::from_vec(bytes), nulls(picks));
        Ok(if is_raw { Arc::new(all) } else { Arc::new(LargeStringArray::try_from_binary(all)?) })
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
