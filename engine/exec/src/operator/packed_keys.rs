//! Packs keys into 64-bit words, so that a hash table compares them without looking at their types.
//!
//! No packed key is a prefix of another with the same columns. An integer takes one word and a short
//! text two, so the rows of a batch nearly always take the same path through the loops.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, AsArray, LargeBinaryArray};
use arrow::buffer::{NullBuffer, ScalarBuffer};
use arrow::datatypes::{DataType, Int32Type, Int64Type};
use pigbook_data::{Error, Result};

/// The number of rows that are packed, and then looked up, together. All of it fits in the L1 cache.
pub(super) const BLOCK_ROWS: usize = 128;
/// The escape word for integers: null packs as `[ESCAPE, 0]`, and this value itself as `[ESCAPE, 1]`.
/// It is also the hash function's multiplier.
const ESCAPE: u64 = 0x9E37_79B9_7F4A_7C15;
/// The longest text that packs as its length in the first byte, followed by its bytes. A longer one
/// has a first word with its length and [`LONG_TEXT`].
const MAX_SHORT_TEXT: usize = 15;
const LONG_TEXT: u64 = 254;
const NULL_TEXT: u64 = 255;

/// One column of a key.
pub(super) enum KeyColumn {
    Integers(ScalarBuffer<i64>, Option<NullBuffer>),
    Texts(LargeBinaryArray),
}

impl KeyColumn {
    /// `array` must come from `key::for_equality`.
    pub fn of(array: &ArrayRef) -> Result<Self> {
        let numbers = match array.data_type() {
            DataType::Boolean => array.as_boolean().values().iter().map(i64::from).collect(),
            DataType::Int32 => {
                array.as_primitive::<Int32Type>().values().iter().map(|&it| i64::from(it)).collect()
            }
            DataType::Int64 => array.as_primitive::<Int64Type>().values().clone(),
            DataType::LargeUtf8 => return Ok(Self::Texts(array.as_string::<i64>().clone().into())),
            DataType::LargeBinary => return Ok(Self::Texts(array.as_binary().clone())),
            other => return Err(Error::bug(format!("a key is held as {other}"))),
        };
        Ok(Self::Integers(numbers, array.nulls().filter(|it| it.null_count() > 0).cloned()))
    }
}

/// The packed keys of a block of rows, and their hashes.
pub(super) struct PackedKeys {
    words: Vec<u64>,
    /// Where each key starts, and then where the last one ends.
    starts: [usize; BLOCK_ROWS + 1],
    hashes: [u64; BLOCK_ROWS],
    rows: usize,
}

impl PackedKeys {
    pub fn new() -> Self {
        Self { words: Vec::new(), starts: [0; BLOCK_ROWS + 1], hashes: [0; BLOCK_ROWS], rows: 0 }
    }

    /// Packs at most [`BLOCK_ROWS`] rows, one column at a time.
    pub fn pack(&mut self, columns: &[KeyColumn], rows: Range<usize>, seed: u64) {
        self.rows = rows.len();
        let mut next = [0; BLOCK_ROWS];
        for column in columns {
            add_word_counts(column, rows.clone(), &mut next);
        }
        let mut total = 0;
        for (next, end) in next.iter_mut().zip(&mut self.starts[1..=self.rows]) {
            (*next, total) = (total, total + *next);
            *end = total;
        }
        self.words.resize(total, 0);
        self.hashes = [seed; BLOCK_ROWS];
        for column in columns {
            let words = &mut self.words[..];
            let keys = rows.clone().zip(next.iter_mut().zip(&mut self.hashes));
            match column {
                KeyColumn::Integers(numbers, nulls) => {
                    for ((row, (next, hash)), number) in keys.zip(&numbers[rows.clone()]) {
                        let mut push = |word| push(word, words, next, hash);
                        match number.cast_unsigned() {
                            _ if is_null(nulls.as_ref(), row) => {
                                [ESCAPE, 0].into_iter().for_each(push)
                            }
                            ESCAPE => [ESCAPE, 1].into_iter().for_each(push),
                            number => push(number),
                        }
                    }
                }
                KeyColumn::Texts(texts) => {
                    let (bytes, nulls) = (texts.value_data(), texts.nulls());
                    for ((row, (next, hash)), ends) in
                        keys.zip(texts.value_offsets()[rows.start..].windows(2))
                    {
                        let push = |word| push(word, words, next, hash);
                        match is_null(nulls, row) {
                            true => [NULL_TEXT, 0].into_iter().for_each(push),
                            false => pack_text(
                                &bytes[ends[0] as usize..],
                                (ends[1] - ends[0]) as usize,
                                push,
                            ),
                        }
                    }
                }
            }
        }
        self.hashes.iter_mut().for_each(|hash| *hash = hash.wrapping_mul(ESCAPE) >> 32 << 32);
    }

    /// Returns each key's hash, whose lower 32 bits are zero.
    pub fn hashes(&self) -> &[u64] {
        &self.hashes[..self.rows]
    }

    /// Iterates over each key's hash and words.
    pub fn iter(&self) -> impl Iterator<Item = (u64, &[u64])> {
        let words = self.starts.windows(2).map(|ends| &self.words[ends[0]..ends[1]]);
        self.hashes().iter().copied().zip(words)
    }

    pub fn word_count(&self) -> usize {
        self.words.len()
    }
}

fn add_word_counts(column: &KeyColumn, rows: Range<usize>, counts: &mut [usize]) {
    match column {
        KeyColumn::Integers(numbers, nulls) => {
            for ((count, number), row) in counts.iter_mut().zip(&numbers[rows.clone()]).zip(rows) {
                *count += 1 + usize::from(
                    (number.cast_unsigned() == ESCAPE) | is_null(nulls.as_ref(), row),
                );
            }
        }
        KeyColumn::Texts(texts) => {
            for ((count, ends), row) in
                counts.iter_mut().zip(texts.value_offsets()[rows.start..].windows(2)).zip(rows)
            {
                let length = (ends[1] - ends[0]) as usize;
                let is_short = length <= MAX_SHORT_TEXT || is_null(texts.nulls(), row);
                *count += if is_short { 2 } else { 1 + length.div_ceil(8) };
            }
        }
    }
}

#[inline]
fn is_null(nulls: Option<&NullBuffer>, row: usize) -> bool {
    nulls.is_some_and(|nulls| nulls.is_null(row))
}

#[inline]
fn push(word: u64, words: &mut [u64], next: &mut usize, hash: &mut u64) {
    let product = u128::from(*hash ^ word) * u128::from(ESCAPE);
    (words[*next], *hash) = (word, product as u64 ^ (product >> 64) as u64);
    *next += 1;
}

/// Packs the first `length` bytes of `bytes`.
#[inline]
fn pack_text(bytes: &[u8], length: usize, mut push: impl FnMut(u64)) {
    if length <= MAX_SHORT_TEXT {
        let sixteen = bytes.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; 16];
            padded[..length].copy_from_slice(&bytes[..length]);
            padded
        });
        let packed =
            (u128::from_le_bytes(sixteen) & ((1 << (8 * length)) - 1)) << 8 | length as u128;
        push(packed as u64);
        return push((packed >> 64) as u64);
    }
    push((length as u64) << 8 | LONG_TEXT);
    let (whole, rest) = bytes[..length].as_chunks::<8>();
    whole.iter().for_each(|eight| push(u64::from_le_bytes(*eight)));
    // The last word overlaps the one before it.
    if let Some(last) = bytes[..length].last_chunk().filter(|_| !rest.is_empty()) {
        push(u64::from_le_bytes(*last));
    }
}
