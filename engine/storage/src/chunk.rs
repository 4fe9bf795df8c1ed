//! Chunks: the batches of records that a loader returns. Their columns are parsed on demand.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::UInt32Array;
use pigbook_data::{Column, Result, Schema};

/// The chunks of one byte range of a file, in order.
pub type Chunks = Box<dyn Iterator<Item = Result<Box<dyn LazyRecordChunk>>> + Send>;

/// A batch of records whose fields have been located but not yet parsed.
pub trait LazyRecordChunk: Send + Sync {
    fn rows(&self) -> usize;
    /// Returns how many bytes of the file this chunk covers, for progress reports.
    fn bytes(&self) -> u64;
    /// Parses one column, for all rows or only for the ascending `rows`.
    fn column(&self, index: usize, rows: Option<&[u32]>) -> Result<Column>;
    /// Like [`Self::column`], but returns `None` unless the file holds the column as a dictionary.
    fn dictionary(&self, _index: usize, _rows: Option<&[u32]>) -> Result<Option<DictionaryColumn>> {
        Ok(None)
    }
}

/// A column in which each row is an index into a list of values. Many chunks share one list, so a
/// condition is decided once for each value.
pub struct DictionaryColumn {
    pub values: Column,
    /// The indexes, none of which is null.
    pub keys: UInt32Array,
}

/// A record batch of any size that can produce its columns. [`chunks`] cuts it into [`Chunk`]s.
pub(crate) trait ColumnSource: Send + Sync + 'static {
    fn len(&self) -> usize;
    fn column(&self, index: usize, rows: SelectedRows) -> Result<Column>;
}

/// Row numbers in ascending order: a contiguous range, or some rows picked from it.
#[derive(Clone, Copy)]
pub(crate) struct SelectedRows<'a> {
    first: usize,
    count: usize,
    picked: Option<&'a [u32]>,
}

impl<'a> SelectedRows<'a> {
    /// Selects all of `rows`, or those that `picked` counts from their start.
    pub fn new(rows: Range<usize>, picked: Option<&'a [u32]>) -> Self {
        Self { first: rows.start, count: picked.map_or(rows.len(), <[u32]>::len), picked }
    }

    pub fn len(self) -> usize {
        self.count
    }

    /// Returns the rows as a contiguous range, or `None` if they were picked individually.
    pub fn as_range(self) -> Option<Range<usize>> {
        self.picked.is_none().then_some(self.first..self.first + self.count)
    }

    #[inline]
    pub fn get(self, at: usize) -> usize {
        self.first + self.picked.map_or(at, |picked| picked[at] as usize)
    }

    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = usize> + Clone {
        (0..self.count).map(move |at| self.get(at))
    }
}

/// Cuts each batch into chunks of nearly equal size. A batch comes with the number of file bytes
/// that it covers. Iteration ends after the first error.
pub(crate) fn chunks<C: ColumnSource>(
    mut batches: impl Iterator<Item = Result<(C, u64)>> + Send + 'static,
    chunk_rows: usize,
) -> Chunks {
    let mut failed = false;
    let until_failure = std::iter::from_fn(move || {
        let batch = if failed { None } else { batches.next() }?;
        failed = batch.is_err();
        Some(batch)
    });
    let mut unclaimed = 0;
    Box::new(until_failure.flat_map(move |batch| match batch {
        Err(error) => vec![Err(error)],
        Ok((columns, bytes)) => {
            unclaimed += bytes;
            let (rows, columns) = (columns.len(), Arc::new(columns));
            let pieces = rows.div_ceil(chunk_rows.max(1));
            let piece = |at: usize| {
                let rows = rows * at / pieces..rows * (at + 1) / pieces;
                let bytes = unclaimed / (pieces - at) as u64;
                unclaimed -= bytes;
                Ok(Box::new(ChunkSlice { columns: columns.clone(), rows, bytes })
                    as Box<dyn LazyRecordChunk>)
            };
            (0..pieces).map(piece).collect()
        }
    }))
}

/// A range of the rows of a [`ColumnSource`], as one chunk.
struct ChunkSlice<C> {
    columns: Arc<C>,
    rows: Range<usize>,
    bytes: u64,
}

impl<C: ColumnSource> LazyRecordChunk for ChunkSlice<C> {
    fn rows(&self) -> usize {
        self.rows.len()
    }

    fn bytes(&self) -> u64 {
        self.bytes
    }

    fn column(&self, index: usize, picked: Option<&[u32]>) -> Result<Column> {
        self.columns.column(index, SelectedRows::new(self.rows.clone(), picked))
    }
}

/// Describes a field for a message, by its name or else by its position.
pub fn describe_field(schema: &Schema, index: usize) -> String {
    match schema.fields().get(index).and_then(|field| field.name.as_ref()) {
        Some(name) => format!("the field `{name}`"),
        None => format!("the field ${index}"),
    }
}
