//! Pairs the rows that have no equal partner: by tolerance, and then by key.
//!
//! Being within a tolerance is not transitive, so rows cannot be grouped by it. Each row gets at most
//! one partner, which is itself close enough. Two sides are thus never called the same unless such a
//! pairing exists.

use std::collections::VecDeque;

use pigbook_data::canonical::{approximate_numbers, fields, shape};
use pigbook_data::{Column, Error, Result, RunContext};

use super::tally::{Change, Tally};
use super::{DiffOptions, Tolerance};

/// The number of candidates that each row may be compared with, on average.
const COMPARISONS_PER_ROW: usize = 1000;
/// The further comparisons that a small input may make.
const SPARE_COMPARISONS: usize = 200_000_000;

struct Leftover {
    row: Vec<u8>,
    numbers: Vec<f64>,
    count: u64,
}

/// Reads rows that are sorted by key, then by shape, and then by their approximate numbers.
pub(super) struct SortedPairing<'a> {
    tally: &'a mut Tally,
    env: &'a RunContext,
    tolerance: Tolerance,
    key_fields: usize,
    key: Vec<u8>,
    shape: Vec<u8>,
    /// The rows of the current shape that a later row may still be close to.
    waiting: [VecDeque<Leftover>; 2],
    spare_bytes: isize,
    spare_comparisons: usize,
    /// For the current key, the latest row of each side that has no partner, and the number of such.
    alone: [(Option<Leftover>, usize); 2],
}

impl<'a> SortedPairing<'a> {
    pub fn new(
        tally: &'a mut Tally,
        options: &DiffOptions,
        max_bytes: usize,
        env: &'a RunContext,
    ) -> Self {
        let (key, shape, waiting, alone) = Default::default();
        Self {
            tally,
            env,
            tolerance: options.tolerance.unwrap_or(Tolerance { absolute: 0.0, relative: 0.0 }),
            key_fields: options.key.len(),
            key,
            shape,
            waiting,
            spare_bytes: max_bytes.cast_signed(),
            spare_comparisons: SPARE_COMPARISONS,
            alone,
        }
    }

    pub fn add(&mut self, columns: &[Column]) -> Result<()> {
        for (side, row, count) in self.tally.match_equal(columns) {
            self.env.check_interrupt()?;
            let key = &row[..fields(row).take(self.key_fields).map(<[u8]>::len).sum()];
            let (shape, numbers) = (shape(row), Vec::from_iter(approximate_numbers(row)));
            let is_alike = shape == self.shape;
            self.release(numbers.first().copied().filter(|_| is_alike));
            if key != self.key {
                self.finish_key();
                key.clone_into(&mut self.key);
            }
            self.shape = shape;
            self.pair(side, Leftover { row: row.to_vec(), numbers, count })?;
        }
        Ok(())
    }

    pub fn finish(mut self) {
        self.release(None);
        self.finish_key();
    }

    /// Pairs a row with the least rows of the other side that are close to it.
    fn pair(&mut self, side: usize, mut new: Leftover) -> Result<()> {
        let (others, mut at) = (&mut self.waiting[1 - side], 0);
        while new.count > 0
            && let Some(other) = others.get_mut(at)
        {
            if new.numbers.iter().zip(&other.numbers).all(|(a, b)| self.tolerance.allows(*a, *b)) {
                let count = new.count.min(other.count);
                (new.count, other.count) = (new.count - count, other.count - count);
                self.tally.matched += count;
            }
            match other.count {
                0 => self.spare_bytes += others.remove(at).map_or(0, |it| it.bytes()),
                _ => at += 1,
            }
        }
        if new.count > 0 {
            self.spare_bytes -= new.bytes();
            self.waiting[side].push_back(new);
        }
        let spare = (self.spare_comparisons + COMPARISONS_PER_ROW).checked_sub(at);
        self.spare_comparisons = spare.filter(|_| self.spare_bytes >= 0).ok_or_else(|| {
            Error::new("too many rows are alike in all but their fractions to be paired within a tolerance")
                .hint("give a key, or raise pigbook.memory if the rows have none")
        })?;
        Ok(())
    }

    /// Gives up on the waiting rows whose first number is too far below `next`, or on all of them.
    fn release(&mut self, next: Option<f64>) {
        let tolerance = self.tolerance;
        let is_past =
            |it: &mut Leftover| next.is_none_or(|next| !tolerance.allows(it.numbers[0], next));
        for side in 0..2 {
            while let Some(row) = self.waiting[side].pop_front_if(is_past) {
                self.spare_bytes += row.bytes();
                self.alone[side].1 += 1;
                if let Some(earlier) = self.alone[side].0.replace(row) {
                    self.tally.add_unmatched(side, &earlier.row, earlier.count);
                }
            }
        }
    }

    /// Reports a key's rows as changed if each side has one left. Among more, any pair would be a guess.
    fn finish_key(&mut self) {
        let mut alone = std::mem::take(&mut self.alone);
        match &mut alone {
            _ if self.key_fields == 0 => {}
            [(Some(a), 1), (Some(b), 1)] => {
                let count = a.count.min(b.count);
                (a.count, b.count) = (a.count - count, b.count - count);
                let fields = self.differing_fields(&a.row, &b.row);
                self.tally.add_change(Change {
                    rows: [a.row.clone(), b.row.clone()],
                    count,
                    fields,
                });
            }
            [(Some(_), _), (Some(_), _)] => self.tally.ambiguous_keys += 1,
            _ => {}
        }
        for (side, (row, _)) in alone.iter().enumerate() {
            row.iter().for_each(|it| self.tally.add_unmatched(side, &it.row, it.count));
        }
    }

    fn differing_fields(&self, a: &[u8], b: &[u8]) -> Vec<usize> {
        let [a, b] = [a, b].map(|row| Vec::from_iter(fields(row)));
        let is_close = |(a, b): (&&[u8], &&[u8])| {
            let mut numbers = approximate_numbers(a).zip(approximate_numbers(b));
            a == b || (shape(a) == shape(b) && numbers.all(|(a, b)| self.tolerance.allows(a, b)))
        };
        (0..a.len().max(b.len()))
            .filter(|&at| !a.get(at).zip(b.get(at)).is_some_and(is_close))
            .collect()
    }
}

impl Leftover {
    fn bytes(&self) -> isize {
        (size_of::<Self>() + self.row.len() + size_of_val(&self.numbers[..])).cast_signed()
    }
}
