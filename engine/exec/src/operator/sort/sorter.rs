//! What both kinds of sort do: give rows their keys, and put rows that are held in order.

use std::hint::black_box;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, LargeBinaryArray, LargeBinaryBuilder, LargeStringArray, RecordBatch,
};
use datafusion_execution::memory_pool::MemoryReservation;
use datafusion_physical_plan::spill::get_record_batch_memory_size;
use pigbook_data::{Column, Env, Schema, Type, layout};
use serde::{Deserialize, Serialize};

use crate::eval::{Comparable, Place, sort_places};
use crate::failure::Result;
use crate::meter::Meter;

/// A row's place is held once where it was read, and once where it is sorted.
const BYTES_A_ROW: usize = 2 * size_of::<Place>();

#[derive(Serialize, Deserialize)]
pub(crate) struct Sorter {
    pub input: Schema,
    /// Columns of the input, each with whether it descends.
    pub keys: Vec<(usize, bool)>,
    /// The first columns of the input, with Null for those that nothing reads.
    pub output: Schema,
    pub meter: Arc<Meter>,
    #[serde(skip)]
    pub env: Env,
}

/// All the rows, in the order of the input.
#[derive(Default)]
pub(crate) struct Keyed {
    pub(super) batches: Vec<RecordBatch>,
    pub(super) keys: Vec<Comparable>,
    pub(super) _reservations: Vec<MemoryReservation>,
}

impl Keyed {
    /// The key, batch and position of each row.
    pub(super) fn rows(&self) -> impl Iterator<Item = (&[u8], usize, usize)> {
        self.keys.iter().zip(&self.batches).enumerate().flat_map(|(at, (keys, batch))| {
            (0..batch.num_rows()).map(move |row| (keys.bytes(row), at, row))
        })
    }
}

impl Sorter {
    pub(super) fn sorted(
        &self,
        held: &Keyed,
        mut places: Vec<Place>,
        batch_rows: usize,
    ) -> Result<impl Iterator<Item = Result<RecordBatch>>> {
        self.meter.work(|| sort_places(&mut places, &held.keys, &self.env))?;
        let sources =
            |at| held.batches.iter().map(|batch| &**batch.column(at)).collect::<Vec<&dyn Array>>();
        let columns: Vec<_> = self
            .output
            .columns()
            .into_iter()
            .enumerate()
            .map(|(at, ty)| (ty, sources(at)))
            .collect();
        Ok((0..places.len()).step_by(batch_rows).map(move |start| {
            let picks: Vec<_> =
                places[start..].iter().take(batch_rows).map(|place| place.position()).collect();
            let pick = |(ty, sources): &(Type, Vec<&dyn Array>)| match ty {
                Type::Null => Ok(Column::nulls(Type::Null, picks.len()).into_array()),
                Type::Chararray | Type::Raw => scattered_texts(ty, sources, &picks),
                _ => Ok(Column::interleave(ty, sources, &picks)?.into_array()),
            };
            self.meter.work(|| {
                let arrays = columns.iter().map(pick).collect::<pigbook_data::Result<_>>()?;
                layout::batch(arrays, picks.len())
            })
        }))
    }

    /// Gives the bytes that the batch takes.
    pub(super) fn add(&self, held: &mut Keyed, batch: RecordBatch) -> Result<usize> {
        if batch.num_rows() == 0 {
            return Ok(0);
        }
        let columns = Column::of_batch(&self.input, &batch);
        let keys = self.keys.iter().map(|&(at, descending)| (&columns[at], descending));
        let keys = self.meter.work(|| Comparable::new(keys))?;
        let bytes =
            get_record_batch_memory_size(&batch) + keys.size() + batch.num_rows() * BYTES_A_ROW;
        held.keys.push(keys);
        held.batches.push(batch);
        Ok(bytes)
    }
}

/// Arrow's `interleave` waits for each text in turn. Touching many first lets the waits overlap.
fn scattered_texts(
    ty: &Type,
    sources: &[&dyn Array],
    picks: &[(usize, usize)],
) -> pigbook_data::Result<ArrayRef> {
    const AT_ONCE: usize = 256;
    let as_bytes = |source: &&dyn Array| match source.as_string_opt::<i64>() {
        Some(texts) => LargeBinaryArray::from(texts.clone()),
        None => source.as_binary().clone(),
    };
    let sources: Vec<LargeBinaryArray> = sources.iter().map(as_bytes).collect();
    let texts: Vec<_> = picks
        .iter()
        .map(|&(at, row)| sources[at].is_valid(row).then(|| sources[at].value(row)))
        .collect();
    let mut joined = LargeBinaryBuilder::with_capacity(
        picks.len(),
        texts.iter().flatten().map(|text| text.len()).sum(),
    );
    for texts in texts.chunks(AT_ONCE) {
        black_box(
            texts
                .iter()
                .flatten()
                .filter_map(|text| Some(text.first()? ^ text.last()?))
                .fold(0, |all, byte| all ^ byte),
        );
        joined.extend(texts.iter().copied());
    }
    Ok(match ty {
        Type::Raw => Arc::new(joined.finish()),
        _ => Arc::new(LargeStringArray::try_from_binary(joined.finish())?),
    })
}
