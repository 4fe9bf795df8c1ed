//! Join filters, which drop the rows whose key is not among those of another input.
//!
//! A filter may let other rows through, since the JOIN or COGROUP still compares the keys.

use std::fmt;
use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arrow::array::{Array, ArrayRef, AsArray, LargeBinaryArray};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::{DataType, Int32Type, Int64Type};
use datafusion_execution::TaskContext;
use datafusion_execution::memory_pool::MemoryReservation;
use foldhash::quality::FixedState;
use futures::TryStreamExt;
use parking_lot::Mutex;

use super::materialize::SharedOnceFuture;
use super::spillable_buffer::reserve;
use super::{ExecutionPlanRef, each_partition, partitions};
use crate::error::Result;
use crate::metrics::OperatorMetrics;

/// The bits of a Bloom filter for each row. About one other key in a hundred then passes.
const BLOOM_BITS: u64 = 16;
/// The most bits for each row that a bitmap of integers may take, unless it is small anyway.
const MAX_BITMAP_BITS: u64 = 256;
const SMALL_BITMAP_BITS: u64 = 1 << 23;

/// The values in one key column of a plan, which are collected when a filter first needs them.
pub(crate) struct JoinKeys {
    /// A materialised plan. It is read here, and again by the join.
    source: ExecutionPlanRef,
    column: usize,
    set: SharedOnceFuture<Option<KeySet>>,
    /// The nodes that do not see all their rows once a filter has dropped one.
    pub affected: Mutex<Vec<Arc<OperatorMetrics>>>,
    has_dropped_rows: AtomicBool,
}

impl JoinKeys {
    pub fn new(source: ExecutionPlanRef, column: usize) -> Arc<Self> {
        let (set, affected, has_dropped_rows) = Default::default();
        Arc::new(Self { source, column, set, affected, has_dropped_rows })
    }

    /// Computes the source and returns its keys, or `None` if there is no memory for them.
    pub async fn set(self: &Arc<Self>, context: &Arc<TaskContext>) -> Result<Arc<Option<KeySet>>> {
        let (source, column, context) = (self.source.clone(), self.column, context.clone());
        self.set
            .get(async move {
                let extent = |batches| {
                    TryStreamExt::try_fold(
                        batches,
                        KeyExtent::EMPTY,
                        move |all: KeyExtent, batch: arrow::array::RecordBatch| {
                            std::future::ready(Ok(all.with(KeyExtent::of(batch.column(column)))))
                        },
                    )
                };
                let extents = each_partition(&source, &context, |batches| {
                    let all = extent(batches);
                    async { Ok(all.await?) }
                })
                .await?;
                let extent = extents.into_iter().fold(KeyExtent::EMPTY, KeyExtent::with);
                let Some(mut set) = KeySet::new(extent, reserve(&context, true)) else {
                    return Ok(None);
                };
                for partition in 0..partitions(&source) {
                    let mut batches = source.execute(partition, context.clone())?;
                    while let Some(batch) = batches.try_next().await? {
                        set.insert(batch.column(column));
                    }
                }
                Ok(Some(set))
            })
            .await
    }

    pub fn record_dropped_rows(&self) {
        if !self.has_dropped_rows.swap(true, Ordering::Relaxed) {
            self.affected.lock().iter().for_each(|meter| meter.mark_partial());
        }
    }
}

impl fmt::Debug for JoinKeys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "JoinKeys({})", self.column)
    }
}

/// How many keys there are, and the least and greatest of their numbers.
#[derive(Clone, Copy)]
struct KeyExtent {
    rows: u64,
    least: i64,
    greatest: i64,
}

impl KeyExtent {
    const EMPTY: Self = Self { rows: 0, least: i64::MAX, greatest: i64::MIN };

    fn of(keys: &ArrayRef) -> Self {
        let one = |number| Self { rows: 1, least: number, greatest: number };
        with_numbers(keys, |numbers| match keys.nulls() {
            Some(nulls) => {
                nulls.valid_indices().map(|row| one(numbers[row])).fold(Self::EMPTY, Self::with)
            }
            None => numbers.iter().copied().map(one).fold(Self::EMPTY, Self::with),
        })
    }

    fn with(self, other: Self) -> Self {
        Self {
            rows: self.rows + other.rows,
            least: self.least.min(other.least),
            greatest: self.greatest.max(other.greatest),
        }
    }
}

/// A set of keys: a bitmap if they are integers in a narrow range, and otherwise a Bloom filter.
pub(crate) struct KeySet {
    words: Vec<u64>,
    /// The integer of a bitmap's first bit.
    least: Option<i64>,
    _reservation: MemoryReservation,
}

impl KeySet {
    fn new(extent: KeyExtent, reservation: MemoryReservation) -> Option<Self> {
        let range = extent.greatest.abs_diff(extent.least);
        let is_bitmap = range < SMALL_BITMAP_BITS.max(extent.rows * MAX_BITMAP_BITS);
        let words = 1 + if is_bitmap { range } else { extent.rows * BLOOM_BITS } as usize / 64;
        reservation.try_grow(words * size_of::<u64>()).ok()?;
        Some(Self {
            words: vec![0; words],
            least: is_bitmap.then_some(extent.least),
            _reservation: reservation,
        })
    }

    /// Returns the index of the word for a key's number, and the bits that the key sets in it.
    #[inline]
    fn place(&self, number: i64) -> (usize, u64) {
        if let Some(least) = self.least {
            return bitmap_place(number, least);
        }
        let hash = FixedState::default().hash_one(number);
        let word = (u128::from(hash) * self.words.len() as u128) >> 64;
        (word as usize, 1 << (hash % 64) | 1 << ((hash >> 6) % 64) | 1 << ((hash >> 12) % 64))
    }

    fn insert(&mut self, keys: &ArrayRef) {
        with_numbers(keys, |numbers| {
            for &number in numbers {
                // The number of a null can be anything, and so may lie outside a bitmap.
                let (word, bits) = self.place(number);
                self.words.get_mut(word).into_iter().for_each(|word| *word |= bits);
            }
        });
    }

    /// Returns the rows whose key is null or may be in the set. A null may come from a failed cast,
    /// whose warning is counted later.
    pub fn passing_rows(&self, keys: &ArrayRef) -> Vec<u32> {
        let words = &self.words[..];
        let has = |(word, bits): (usize, u64)| words.get(word).copied().unwrap_or(0) & bits == bits;
        let passes = with_numbers(keys, |numbers| match self.least {
            Some(least) => BooleanBuffer::collect_bool(numbers.len(), |row| {
                has(bitmap_place(numbers[row], least))
            }),
            None => BooleanBuffer::collect_bool(numbers.len(), |row| has(self.place(numbers[row]))),
        });
        keys.nulls()
            .map_or(passes.clone(), |nulls| &passes | &!nulls.inner())
            .set_indices_u32()
            .collect()
    }
}

#[inline]
fn bitmap_place(number: i64, least: i64) -> (usize, u64) {
    let bit = number.wrapping_sub(least).cast_unsigned();
    ((bit / 64) as usize, 1 << (bit % 64))
}

/// Calls `read` with a number for each key: an integer itself, or the hash of text.
fn with_numbers<T>(keys: &ArrayRef, read: impl FnOnce(&[i64]) -> T) -> T {
    let hashes = |texts: &LargeBinaryArray| {
        let hash = |row| FixedState::default().hash_one(texts.value(row)).cast_signed();
        Vec::from_iter((0..texts.len()).map(hash))
    };
    match keys.data_type() {
        DataType::Int64 => read(keys.as_primitive::<Int64Type>().values()),
        DataType::Int32 => read(&Vec::from_iter(
            keys.as_primitive::<Int32Type>().values().iter().map(|&it| i64::from(it)),
        )),
        DataType::LargeUtf8 => read(&hashes(&keys.as_string::<i64>().clone().into())),
        _ => read(&hashes(keys.as_binary())),
    }
}
