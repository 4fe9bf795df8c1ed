//! Maps each distinct key to a group id, like DataFusion's `GroupValues`.
//!
//! A large hash table is limited by cache misses. So each key is packed into 64-bit words next to
//! its id, and a lookup touches only two places: the slot and the entry. Both are prefetched for
//! many rows at once, so that the misses overlap.

use std::hash::BuildHasher;
use std::hint::black_box;

use arrow::array::{Array, ArrayRef, Int64Array, new_null_array};
use pigbook_data::{Error, Result};

use super::direct_ids::{DirectIds, NO_GROUP};
use super::packed_keys::{BLOCK_ROWS, KeyColumn, PackedKeys};

/// An open-addressing hash table that gives each distinct key a group id, counting from zero.
pub(super) struct GroupIdTable {
    /// Takes the place of the hash table for as long as the keys suit it.
    direct: Option<DirectIds>,
    /// Each slot has the upper 32 bits of a key's hash, then the key's offset in `entries`. Zero
    /// marks a free slot.
    slots: Vec<u64>,
    /// For each key, its group id and then its packed words.
    entries: Vec<u64>,
    count: usize,
    seed: u64,
}

impl GroupIdTable {
    pub fn new() -> Self {
        Self {
            direct: Some(DirectIds::default()),
            slots: vec![0; 1024],
            entries: vec![0],
            count: 0,
            seed: foldhash::quality::RandomState::default().hash_one(0),
        }
    }

    /// Returns a table that hashes its keys, and has slots for `keys` of them.
    pub fn with_capacity(keys: usize) -> Self {
        let slots = vec![0; (2 * (keys + BLOCK_ROWS)).next_power_of_two()];
        Self { direct: None, slots, ..Self::new() }
    }

    pub fn len(&self) -> usize {
        self.count
    }

    /// Returns whether the keys are hashed, as opposed to being found by position.
    pub fn is_hashed(&self) -> bool {
        self.direct.is_none()
    }

    pub fn bytes(&self) -> usize {
        let direct = self.direct.as_ref().map_or(0, DirectIds::bytes);
        direct + (self.slots.len() + self.entries.capacity()) * size_of::<u64>()
    }

    /// Writes each row's group id to `numbers`, and returns the indexes of the rows that start a
    /// new group. `keys` must come from `key::for_equality`.
    pub fn assign(
        &mut self,
        keys: &[ArrayRef],
        rows: usize,
        numbers: &mut Vec<usize>,
    ) -> Result<Vec<u32>> {
        let mut first_rows = Vec::new();
        numbers.clear();
        if let Some(direct) = &mut self.direct {
            // A COGROUP's key has a last column that is null unless the others have a null.
            if let KeyColumn::Integers(integers, None) = KeyColumn::of(&keys[0])?
                && keys[1..].iter().all(|key| key.null_count() == rows)
                && self.count + rows < NO_GROUP as usize
                && direct.make_room(&integers, self.count)
            {
                let mut count = self.count as u32;
                numbers.extend((0..).zip(&*integers).map(|(row, &key)| {
                    let Some(id) = direct.place(key) else { return 0 };
                    if *id == NO_GROUP {
                        (*id, count) = (count, count + 1);
                        first_rows.push(row);
                    }
                    *id as usize
                }));
                self.count = count as usize;
                return Ok(first_rows);
            }
            self.hash_direct_keys(keys)?;
        }
        let (columns, mut packed) =
            (keys.iter().map(KeyColumn::of).collect::<Result<Vec<_>>>()?, PackedKeys::new());
        for start in (0..rows).step_by(BLOCK_ROWS) {
            packed.pack(&columns, start..rows.min(start + BLOCK_ROWS), self.seed);
            if self.entries.len() + packed.word_count() + BLOCK_ROWS > u32::MAX as usize {
                return Err(Error::new("the keys of one thread take more than 32 GB")
                    .hint("raise pigbook.threads"));
            }
            if 2 * (self.count + BLOCK_ROWS) > self.slots.len() {
                self.grow();
            }
            self.prefetch(packed.hashes());
            for (hash, key) in packed.iter() {
                let id = self.slot_of(hash, key).unwrap_or_else(|free| {
                    first_rows.push(numbers.len() as u32);
                    self.insert(free, hash, key)
                });
                numbers.push(id);
            }
        }
        Ok(first_rows)
    }

    /// Returns each row's group id, or [`NO_GROUP`] if its key is not in the table.
    pub fn find(&self, keys: &[ArrayRef], rows: usize) -> Result<Vec<u32>> {
        let (columns, mut packed) =
            (keys.iter().map(KeyColumn::of).collect::<Result<Vec<_>>>()?, PackedKeys::new());
        if let (Some(direct), KeyColumn::Integers(integers, nulls)) = (&self.direct, &columns[0]) {
            let mut ids = Vec::from_iter(integers.iter().map(|&key| direct.get(key)));
            if nulls.is_some() || keys.len() > 1 {
                let is_other = |&row: &usize| {
                    keys[0].is_null(row) || keys[1..].iter().any(|it| it.is_valid(row))
                };
                (0..rows).filter(is_other).for_each(|row| ids[row] = NO_GROUP);
            }
            return Ok(ids);
        }
        let mut ids = Vec::with_capacity(rows);
        for start in (0..rows).step_by(BLOCK_ROWS) {
            packed.pack(&columns, start..rows.min(start + BLOCK_ROWS), self.seed);
            self.prefetch(packed.hashes());
            ids.extend(
                packed
                    .iter()
                    .map(|(hash, key)| self.slot_of(hash, key).map_or(NO_GROUP, |id| id as u32)),
            );
        }
        Ok(ids)
    }

    /// Moves the keys so far from `direct` to the hash table. `like` has the types of their columns.
    fn hash_direct_keys(&mut self, like: &[ArrayRef]) -> Result<()> {
        let count = std::mem::take(&mut self.count);
        let Some(direct) = self.direct.take().filter(|_| count > 0) else { return Ok(()) };
        let first: ArrayRef = std::sync::Arc::new(Int64Array::from(direct.into_keys(count)));
        let others = like[1..].iter().map(|key| new_null_array(key.data_type(), count));
        self.assign(&Vec::from_iter([first].into_iter().chain(others)), count, &mut Vec::new())
            .map(drop)
    }

    #[inline]
    fn first_slot(&self, hash: u64) -> usize {
        (hash >> (64 - self.slots.len().trailing_zeros())) as usize
    }

    /// Loads the slots and entries for `hashes` into the CPU cache.
    #[inline]
    fn prefetch(&self, hashes: &[u64]) {
        const MAX_CACHED_SLOTS: usize = 1 << 13;
        if self.slots.len() > MAX_CACHED_SLOTS {
            let mut slots = [0; BLOCK_ROWS];
            slots
                .iter_mut()
                .zip(hashes)
                .for_each(|(slot, &hash)| *slot = self.slots[self.first_slot(hash)]);
            // A slot of another key is replaced by the first entry, which is always in the cache.
            let entry = |(&slot, &hash): (&u64, &u64)| {
                if (slot ^ hash) >> 32 == 0 { slot as u32 as usize } else { 0 }
            };
            let last = self.entries.len() - 1;
            let ends = slots
                .iter()
                .zip(hashes)
                .map(entry)
                .map(|at| self.entries[at] ^ self.entries[last.min(at + 2)]);
            black_box(ends.fold(0, |all, word| all ^ word));
        }
    }

    /// Returns the group id of a packed key, or else the free slot at which it belongs.
    #[inline]
    fn slot_of(&self, hash: u64, key: &[u64]) -> Result<usize, usize> {
        let mut at = self.first_slot(hash);
        while let slot @ 1.. = self.slots[at] {
            if (slot ^ hash) >> 32 == 0 {
                let entry = &self.entries[slot as u32 as usize..];
                if key.iter().zip(&entry[1..]).all(|(a, b)| a == b) {
                    return Ok(entry[0] as usize);
                }
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
        Err(at)
    }

    #[inline]
    fn insert(&mut self, slot: usize, hash: u64, key: &[u64]) -> usize {
        self.slots[slot] = hash | self.entries.len() as u64;
        self.entries.push(self.count as u64);
        self.entries.extend(key.iter().copied());
        self.count += 1;
        self.count - 1
    }

    /// Doubles the table. Slots are ordered by hash, so both tables are accessed sequentially.
    fn grow(&mut self) {
        let doubled = vec![0; 2 * self.slots.len()];
        for slot in
            std::mem::replace(&mut self.slots, doubled).into_iter().filter(|&slot| slot != 0)
        {
            let mut at = self.first_slot(slot);
            while self.slots[at] != 0 {
                at = (at + 1) & (self.slots.len() - 1);
            }
            self.slots[at] = slot;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;
    use std::sync::Arc;

    use arrow::array::LargeBinaryArray;

    use super::*;

    /// Checks a table against a `HashMap`, for batches of the rows with these numbers.
    fn check(
        batches: &[std::ops::Range<usize>],
        key: impl Fn(usize) -> (Option<i64>, Option<Vec<u8>>),
    ) {
        let (mut table, mut known, mut numbers) = (GroupIdTable::new(), HashMap::new(), Vec::new());
        for rows in batches {
            let (integers, texts): (Vec<_>, Vec<_>) = rows.clone().map(&key).unzip();
            let keys: [ArrayRef; 2] = [
                Arc::new(Int64Array::from(integers)),
                Arc::new(LargeBinaryArray::from_iter(texts)),
            ];
            let expected =
                rows.clone().map(|at| known.get(&key(at)).map_or(NO_GROUP, |&id| id as u32));
            assert_eq!(table.find(&keys, rows.len()).unwrap(), Vec::from_iter(expected));
            table.assign(&keys, rows.len(), &mut numbers).unwrap();
            for (at, assigned) in rows.clone().zip(&numbers) {
                let next = known.len();
                assert_eq!(known.entry(key(at)).or_insert(next), assigned);
            }
        }
    }

    #[test]
    fn rows_share_a_number_exactly_where_their_keys_are_equal() {
        let lengths = [0, 1, 6, 7, 8, 15, 16, 17, 254, 255, 300];
        let escape = 0x9E37_79B9_7F4A_7C15_u64.cast_signed();
        check(&[0..30_000, 20_000..40_001], |at| {
            let text =
                (!at.is_multiple_of(13)).then(|| vec![[0, 255, b'a'][at % 3]; lengths[at % 11]]);
            ([None, Some(escape), Some(0), Some(1), Some(at as i64 / 9)][at % 5], text)
        });
    }

    #[test]
    fn close_integers_keep_their_numbers_when_another_key_arrives() {
        let batches = [5000..9000, 0..6000, 8000..12_000, 0..0, 12_000..12_001, 0..12_000];
        let others = [
            (Some(i64::MIN), None),
            (Some(i64::MAX), None),
            (None, None),
            (Some(1), Some(vec![])),
            (Some(7), None),
        ];
        for other in others {
            check(&batches, |at| {
                if at == 12_000 { other.clone() } else { (Some(at as i64 / 2 * 3 - 4000), None) }
            });
        }
    }
}
