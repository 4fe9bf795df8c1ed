//! Reads a remote Parquet file. The decoder asks for one page at a time, so whole column chunks are
//! fetched instead, one row group ahead.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{ChunkReader, Length};
use pigbook_filesystem::remote::{OpenRemoteFile, RangeFetch, RemoteFile};

/// A `ChunkReader` for a remote file that prefetches the column chunks of the next row group.
pub struct PrefetchingChunkReader {
    file: Arc<OpenRemoteFile>,
    /// The byte ranges of the column chunks to read, ordered by row group and then by column.
    chunks: Vec<Range<u64>>,
    columns: usize,
    by_start: BTreeMap<u64, usize>,
    fetches: Mutex<BTreeMap<usize, RangeFetch>>,
}

impl PrefetchingChunkReader {
    /// Creates a reader and starts fetching the first row group. `groups` holds each row group's
    /// column chunk ranges, for the same columns in each.
    pub fn new(object: &RemoteFile, groups: Vec<Vec<Range<u64>>>) -> Self {
        let (columns, chunks) = (groups.first().map_or(0, Vec::len), groups.concat());
        let filled = chunks.iter().enumerate().filter(|(_, chunk)| !chunk.is_empty());
        let by_start = filled.map(|(at, chunk)| (chunk.start, at)).collect();
        let file = object.open();
        let first = (0..columns).map(|at| (at, file.fetch(chunks[at].clone()))).collect();
        Self { file, chunks, columns, by_start, fetches: Mutex::new(first) }
    }

    /// Returns the bytes from `start` to the end of its column chunk. Outside the known chunks, it
    /// fetches just `length` bytes.
    fn bytes_from(&self, start: u64, length: u64) -> Result<Bytes> {
        let end = start.saturating_add(length);
        let chunk = self.by_start.range(..=start).next_back().map(|(_, &at)| at);
        let (fetch, skipped) = match chunk.filter(|&at| end <= self.chunks[at].end) {
            Some(at) => (self.chunk(at), (start - self.chunks[at].start) as usize),
            None => (self.file.fetch(start..end), 0),
        };
        let bytes = self.file.wait(fetch).map_err(|error| ParquetError::External(error.into()))?;
        Ok(bytes.slice(skipped.min(bytes.len())..))
    }

    fn chunk(&self, at: usize) -> RangeFetch {
        let mut fetches = self.fetches.lock();
        *fetches = fetches.split_off(&(at - at % self.columns));
        let mut fetch = |at: usize| {
            fetches.entry(at).or_insert_with(|| self.file.fetch(self.chunks[at].clone())).clone()
        };
        let wanted = fetch(at);
        drop((at + self.columns < self.chunks.len()).then(|| fetch(at + self.columns)));
        wanted
    }
}

impl Length for PrefetchingChunkReader {
    fn len(&self) -> u64 {
        self.file.file.meta.bytes
    }
}

impl ChunkReader for PrefetchingChunkReader {
    type T = Cursor<Bytes>;

    /// Outside the column chunks, this is only called for the 8-byte trailer of the file, so no
    /// more is fetched.
    fn get_read(&self, start: u64) -> Result<Self::T> {
        self.bytes_from(start, parquet::file::FOOTER_SIZE as u64).map(Cursor::new)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        let bytes = self.bytes_from(start, length as u64)?;
        if bytes.len() < length {
            return Err(ParquetError::EOF("it ends too soon".into()));
        }
        Ok(bytes.slice(..length))
    }
}
