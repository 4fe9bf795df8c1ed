//! Counts the matched, unmatched and changed rows, and keeps a few of them as examples.

use std::collections::BTreeMap;

use arrow::datatypes::Int64Type;
use pigbook_data::Column;
use pigbook_exec::summary::Summary;

/// The outcome of a comparison, with its rows still encoded. Arrays have A's value, then B's.
#[derive(Clone, Default)]
pub(super) struct Tally {
    max_examples: usize,
    pub matched: u64,
    pub unmatched: [u64; 2],
    /// The least rows with their counts, so that the examples do not depend on the order of the input.
    pub unmatched_examples: [BTreeMap<Vec<u8>, u64>; 2],
    pub changed: u64,
    pub changes_by_field: BTreeMap<usize, u64>,
    pub changed_examples: Vec<Change>,
    /// The number of keys that have rows left on both sides, but too many to pair.
    pub ambiguous_keys: u64,
}

#[derive(Clone)]
pub(super) struct Change {
    pub rows: [Vec<u8>; 2],
    pub count: u64,
    /// The positions in the encoded rows at which they differ.
    pub fields: Vec<usize>,
}

impl Tally {
    pub fn new(max_examples: usize) -> Self {
        Self { max_examples, ..Self::default() }
    }

    /// Counts the equal rows of a batch, and returns each other row with its side and its surplus.
    pub fn match_equal<'a>(&mut self, columns: &'a [Column]) -> Vec<(usize, &'a [u8], u64)> {
        let [a, b] = [1, 2].map(|at| columns[at].primitive::<Int64Type>().values());
        self.matched += a.iter().zip(b.iter()).map(|(a, b)| a.min(b).unsigned_abs()).sum::<u64>();
        let surplus = |at: usize| {
            (usize::from(a[at] < b[at]), columns[0].bytes().value(at), a[at].abs_diff(b[at]))
        };
        (0..a.len()).filter(|&at| a[at] != b[at]).map(surplus).collect()
    }

    pub fn add_unmatched(&mut self, side: usize, row: &[u8], count: u64) {
        self.unmatched[side] += count;
        self.offer_example(side, row, count);
    }

    fn offer_example(&mut self, side: usize, row: &[u8], count: u64) {
        let examples = &mut self.unmatched_examples[side];
        let is_less = || examples.last_key_value().is_some_and(|(last, _)| row < &last[..]);
        if count > 0 && (examples.len() < self.max_examples || is_less()) {
            examples.insert(row.to_vec(), count);
        }
        if examples.len() > self.max_examples {
            examples.pop_last();
        }
    }

    pub fn add_change(&mut self, change: Change) {
        self.changed += change.count;
        for &at in &change.fields {
            *self.changes_by_field.entry(at).or_default() += change.count;
        }
        if self.changed_examples.len() < self.max_examples {
            self.changed_examples.push(change);
        }
    }
}

/// The whole comparison, if there is no key and no tolerance.
impl Summary for Tally {
    fn update(&mut self, columns: &[Column]) -> pigbook_data::Result<()> {
        for (side, row, count) in self.match_equal(columns) {
            self.add_unmatched(side, row, count);
        }
        Ok(())
    }

    fn merge(&mut self, later: Self) {
        self.matched += later.matched;
        for (side, examples) in later.unmatched_examples.iter().enumerate() {
            self.unmatched[side] += later.unmatched[side];
            examples.iter().for_each(|(row, count)| self.offer_example(side, row, *count));
        }
    }
}
