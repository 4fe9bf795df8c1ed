//! ORDER for rows that fit in memory. Each partition sorts and gives one range of the keys, so
//! there is no merge, and whatever comes next still runs on every core.

mod spilling;

use std::fmt;
use std::hint::black_box;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, LargeBinaryArray, LargeBinaryBuilder, LargeStringArray, RecordBatch,
};
use datafusion_execution::SendableRecordBatchStream;
use datafusion_execution::memory_pool::MemoryReservation;
use datafusion_physical_plan::spill::get_record_batch_memory_size;
use futures::TryStreamExt;
use pigbook_data::{Column, Env, Error, Schema, Type, layout};
use serde::{Deserialize, Serialize};
pub(crate) use spilling::SpillingSort;
use tokio::task::JoinSet;

use super::held::reserve;
use super::share::Once;
use super::{Operator, Sink, Task, each_partition};
use crate::eval::{Comparable, Place, sort_places};
use crate::failure::Result;
use crate::meter::Meter;

const SAMPLES_A_PARTITION: usize = 512;
/// A row's place is held once where it was read, and once where it is sorted.
const BYTES_A_ROW: usize = 2 * size_of::<Place>();

#[derive(Serialize, Deserialize)]
pub(crate) struct Sort {
    pub input: Schema,
    /// Columns of the input, each with whether it descends.
    pub keys: Vec<(usize, bool)>,
    /// The first columns of the input, with Null for those that nothing reads.
    pub output: Schema,
    pub partitions: usize,
    pub meter: Arc<Meter>,
    #[serde(skip)]
    pub env: Env,
    #[serde(skip)]
    pub divided: Once<Divided>,
}

/// All the rows, in the order of the input.
#[derive(Default)]
pub(crate) struct Keyed {
    batches: Vec<RecordBatch>,
    keys: Vec<Comparable>,
    _reservations: Vec<MemoryReservation>,
}

/// For each stretch of the rows, the places of those that belong to each partition.
type Divided = (Arc<Keyed>, Vec<Vec<Vec<Place>>>);

impl Operator for Sort {
    async fn run(self: Arc<Self>, task: Task, mut out: Sink) -> Result<()> {
        let (held, stretches) = &*self.divided.get(self.clone().divide(task.clone())).await?;
        let own: Vec<&[Place]> =
            stretches.iter().map(|stretch| &stretch[task.partition][..]).collect();
        for batch in self.sorted(held, own.concat(), task.batch_rows())? {
            out.send(batch?).await;
        }
        Ok(())
    }
}

impl Keyed {
    /// The key, batch and position of each row.
    fn rows(&self) -> impl Iterator<Item = (&[u8], usize, usize)> {
        self.keys.iter().zip(&self.batches).enumerate().flat_map(|(at, (keys, batch))| {
            (0..batch.num_rows()).map(move |row| (keys.bytes(row), at, row))
        })
    }
}

impl Sort {
    fn sorted(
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
    fn add(&self, held: &mut Keyed, batch: RecordBatch) -> Result<usize> {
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

    async fn divide(self: Arc<Self>, task: Task) -> Result<Divided> {
        let mut held = Keyed::default();
        for part in each_partition(&task.inputs[0], &task.context, |batches| {
            self.clone().hold(batches, reserve(&task.context, false))
        })
        .await?
        {
            held.batches.extend(part.batches);
            held.keys.extend(part.keys);
            held._reservations.extend(part._reservations);
        }
        let (bounds, held) = (Arc::new(self.bounds(&held)), Arc::new(held));
        let mut tasks = JoinSet::new();
        for first in 0..self.partitions {
            let (held, bounds, partitions) = (held.clone(), bounds.clone(), self.partitions);
            tasks.spawn(async move {
                let mut places = vec![Vec::new(); partitions];
                for (batch, keys) in held.keys.iter().enumerate().skip(first).step_by(partitions) {
                    for row in 0..held.batches[batch].num_rows() {
                        let key = keys.bytes(row);
                        places[bounds.partition_point(|bound| bound[..] <= *key)]
                            .push(Place::new(key, batch, row));
                    }
                }
                places
            });
        }
        let mut stretches = Vec::new();
        while let Some(places) = tasks.join_next().await {
            stretches.push(places.map_err(Error::bug)?);
        }
        Ok((held, stretches))
    }

    async fn hold(
        self: Arc<Self>,
        mut input: SendableRecordBatchStream,
        reservation: MemoryReservation,
    ) -> Result<Keyed> {
        let mut held = Keyed::default();
        while let Some(batch) = input.try_next().await? {
            reservation.try_grow(self.add(&mut held, batch)?)?;
        }
        Ok(Keyed { _reservations: vec![reservation], ..held })
    }

    /// The least key of each partition after the first, from an even sample.
    fn bounds(&self, held: &Keyed) -> Vec<Vec<u8>> {
        let rows: usize = held.batches.iter().map(RecordBatch::num_rows).sum();
        let step = (rows / SAMPLES_A_PARTITION / self.partitions).max(1);
        let mut sample: Vec<&[u8]> = held.rows().step_by(step).map(|(key, ..)| key).collect();
        sample.sort_unstable();
        (1..self.partitions)
            .filter_map(|at| Some(sample.get(at * sample.len() / self.partitions)?.to_vec()))
            .collect()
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

impl fmt::Display for Sort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Sort: in memory, as {} range(s) of keys", self.partitions)
    }
}
