//! What a loader hands on: records whose columns are parsed on demand.

use std::ops::Range;
use std::sync::Arc;

use pigbook_data::{Column, Result, Schema};

pub type Chunks = Box<dyn Iterator<Item = Result<Box<dyn Chunk>>> + Send>;

/// Records whose fields have been found but not yet parsed.
pub trait Chunk: Send + Sync {
    fn rows(&self) -> usize;
    /// The bytes of the file that this chunk accounts for.
    fn bytes(&self) -> u64;
    /// Parses one column, for all rows or only for the ascending `rows`.
    fn column(&self, index: usize, rows: Option<&[u32]>) -> Result<Column>;
}

/// Records in whatever number suits their format, which [`chunks`] cuts to size.
pub(crate) trait Columns: Send + Sync + 'static {
    fn len(&self) -> usize;
    fn column(&self, index: usize, rows: Rows) -> Result<Column>;
}

/// Ascending rows: a run of them, or some picked from it.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    first: usize,
    count: usize,
    picked: Option<&'a [u32]>,
}

impl Rows<'_> {
    pub fn len(self) -> usize {
        self.count
    }

    /// The rows as one run, unless they were picked.
    pub fn as_run(self) -> Option<Range<usize>> {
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

/// Cuts each batch, given with the bytes that it accounts for, into even chunks. The first error
/// is the last item.
pub(crate) fn chunks<C: Columns>(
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
                Ok(Box::new(Piece { columns: columns.clone(), rows, bytes }) as Box<dyn Chunk>)
            };
            (0..pieces).map(piece).collect()
        }
    }))
}

struct Piece<C> {
    columns: Arc<C>,
    rows: Range<usize>,
    bytes: u64,
}

impl<C: Columns> Chunk for Piece<C> {
    fn rows(&self) -> usize {
        self.rows.len()
    }

    fn bytes(&self) -> u64 {
        self.bytes
    }

    fn column(&self, index: usize, picked: Option<&[u32]>) -> Result<Column> {
        let count = picked.map_or(self.rows.len(), <[u32]>::len);
        self.columns.column(index, Rows { first: self.rows.start, count, picked })
    }
}

/// A field as a message names it.
pub(crate) fn subject(schema: &Schema, index: usize) -> String {
    match schema.fields().get(index).and_then(|field| field.name.as_ref()) {
        Some(name) => format!("the field `{name}`"),
        None => format!("the field ${index}"),
    }
}
