//! Sorts rows by keys that are encoded as bytes whose order is Pig's order.

use arrow::array::{ArrayRef, RecordBatch};
use arrow::compute::SortOptions;
use arrow::row::{Row, RowConverter, Rows, SortField};
use pigbook_data::{Column, Result, RunContext, Schema, key};

/// The keys of a batch in Arrow's row format, so that comparing bytes compares keys as Pig does.
pub(crate) struct EncodedKeys(Rows);

impl EncodedKeys {
    /// Encodes key columns. Each column is paired with `true` if it sorts in descending order.
    pub fn new<'a>(keys: impl IntoIterator<Item = (&'a Column, bool)>) -> Result<Self> {
        let encode = |(column, descending)| {
            let array = key::for_order(column);
            let options = sort_options(descending);
            (SortField::new_with_options(array.data_type().clone(), options), array)
        };
        let (fields, arrays): (Vec<SortField>, Vec<ArrayRef>) =
            keys.into_iter().map(encode).unzip();
        Ok(Self(RowConverter::new(fields)?.convert_columns(&arrays)?))
    }

    /// Encodes the columns of a batch at the given indexes, each paired as in [`Self::new`].
    pub fn of_batch(batch: &RecordBatch, schema: &Schema, keys: &[(usize, bool)]) -> Result<Self> {
        let columns = Column::from_batch(schema, batch);
        Self::new(keys.iter().map(|&(at, descending)| (&columns[at], descending)))
    }

    pub fn ascending(keys: &[Column]) -> Result<Self> {
        Self::new(keys.iter().map(|key| (key, false)))
    }

    pub fn row(&self, row: usize) -> Row<'_> {
        self.0.row(row)
    }

    #[inline]
    pub fn bytes(&self, row: usize) -> &[u8] {
        self.0.row(row).data()
    }

    pub fn size(&self) -> usize {
        self.0.size()
    }

    /// Sorts row indexes by key, breaking ties by index, and keeps the first `limit`.
    pub fn sort(&self, rows: &mut Vec<usize>, limit: usize) {
        let start = |row: usize| SortEntry::new(self.bytes(row), 0, 0);
        let order = |a: &usize, b: &usize| {
            start(*a)
                .cmp(&start(*b))
                .then_with(|| self.bytes(*a).cmp(self.bytes(*b)))
                .then(a.cmp(b))
        };
        if limit < rows.len() {
            rows.select_nth_unstable_by(limit, order);
            rows.truncate(limit);
        }
        rows.sort_unstable_by(order);
    }
}

/// A ten-byte prefix of a row's sort key, followed by its batch and row indexes. Most comparisons
/// need only the prefix, which avoids a cache miss on the full key.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SortEntry(u128);

impl SortEntry {
    const KEY_BYTES: usize = 10;
    const ROW_BITS: u32 = 24;
    const POSITION_BITS: u32 = 128 - 8 * Self::KEY_BYTES as u32;

    #[inline]
    pub fn new(key: &[u8], batch: usize, row: usize) -> Self {
        let start = match key.first_chunk::<8>() {
            Some(eight) => {
                let next = |at| u128::from(key.get(at).copied().unwrap_or(0));
                u128::from(u64::from_be_bytes(*eight)) << 16 | next(8) << 8 | next(9)
            }
            None => {
                key.iter().fold(0, |start, &byte| start << 8 | u128::from(byte))
                    << (8 * (Self::KEY_BYTES - key.len()))
            }
        } << Self::POSITION_BITS;
        Self(start | (batch as u128) << Self::ROW_BITS | row as u128)
    }

    /// Returns the row's batch index and its index within that batch.
    #[inline]
    pub fn position(self) -> (usize, usize) {
        let position = self.0 as usize & ((1 << Self::POSITION_BITS) - 1);
        (position >> Self::ROW_BITS, position & ((1 << Self::ROW_BITS) - 1))
    }

    fn key(self) -> u128 {
        self.0 >> Self::POSITION_BITS
    }
}

/// The smallest encoded key of each range after the first.
pub(crate) struct RangeBounds {
    keys: Vec<Vec<u8>>,
    prefixes: Vec<u128>,
}

impl RangeBounds {
    /// Returns the bounds that divide a sample of the keys into `count` equal ranges.
    pub fn new(mut sample: Vec<&[u8]>, count: usize) -> Self {
        sample.sort_unstable();
        let bound = |at: usize| Some(sample.get(at * sample.len() / count)?.to_vec());
        let keys = Vec::from_iter((1..count).filter_map(bound));
        Self { prefixes: keys.iter().map(|key| SortEntry::new(key, 0, 0).0).collect(), keys }
    }

    /// Returns the index of the range that holds `key`.
    #[inline]
    pub fn range_of(&self, key: &[u8]) -> usize {
        let prefix = SortEntry::new(key, 0, 0).0;
        let below = self.prefixes.partition_point(|&it| it < prefix);
        if self.prefixes.get(below) != Some(&prefix) {
            return below;
        }
        let tied = self.prefixes[below..].partition_point(|&it| it == prefix);
        below + self.keys[below..below + tied].partition_point(|it| it[..] <= *key)
    }
}

/// Sorts the entries by key prefix, and then sorts each run of ties by the next ten bytes, and so
/// on. The sort is stable.
pub(crate) fn sort_entries(
    entries: &mut [SortEntry],
    keys: &[EncodedKeys],
    env: &RunContext,
) -> Result<()> {
    let mut pending = vec![(entries, 0)];
    while let Some((run, done)) = pending.pop() {
        env.check_interrupt()?;
        sort_interruptibly(run, env)?;
        let done = done + SortEntry::KEY_BYTES;
        let rest = |entry: &SortEntry| {
            let (batch, row) = entry.position();
            keys[batch].bytes(row).get(done..).unwrap_or_default()
        };
        let mut ties: Vec<_> =
            run.chunk_by_mut(|a, b| a.key() == b.key()).filter(|ties| ties.len() > 1).collect();
        // No encoded key is a prefix of another, so either all the tied keys end here or none does.
        ties.retain(|ties| !rest(&ties[0]).is_empty());
        // Load the next prefixes of all the runs in one loop, so that their cache misses overlap.
        for entry in ties.iter_mut().flat_map(|ties| ties.iter_mut()) {
            let (batch, row) = entry.position();
            *entry = SortEntry::new(rest(entry), batch, row);
        }
        pending.extend(ties.into_iter().map(|ties| (ties, done)));
    }
    Ok(())
}

/// Sorts `run`. A long one is first partitioned into halves, so that interrupts are checked often.
fn sort_interruptibly(run: &mut [SortEntry], env: &RunContext) -> Result<()> {
    if run.len() <= 1 << 22 {
        run.sort_unstable();
        return Ok(());
    }
    env.check_interrupt()?;
    let (low, _, high) = run.select_nth_unstable(run.len() / 2);
    sort_interruptibly(low, env).and_then(|()| sort_interruptibly(high, env))
}

/// Returns Arrow's sort options for Pig's order, in which null is the smallest value.
pub(crate) fn sort_options(descending: bool) -> SortOptions {
    SortOptions { descending, nulls_first: !descending }
}
