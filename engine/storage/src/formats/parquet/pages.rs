//! Passes a file's pages to the Parquet decoder, after checking each against the memory budget.
//!
//! Without these checks, the `parquet` crate would decompress a page of any size, and copy a
//! dictionary value for every row that refers to it.

use std::io::Read;
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use parquet::arrow::arrow_reader::RowGroups;
use parquet::basic::Compression;
use parquet::column::page::{Page, PageIterator, PageMetadata, PageReader};
use parquet::errors::Result;
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;
use pigbook_filesystem::compression::CompressionCodec;

use super::budget::{BatchBudget, MAX_PAGE_BYTES};
use super::page_size::PageSizeEstimator;

/// A row group whose page readers enforce the memory budget.
pub struct BudgetedRowGroup<S> {
    pub source: Arc<S>,
    pub metadata: Arc<ParquetMetaData>,
    pub group: usize,
    pub budget: Arc<BatchBudget>,
}

impl<S: ChunkReader + 'static> RowGroups for BudgetedRowGroup<S> {
    fn num_rows(&self) -> usize {
        self.metadata.row_group(self.group).num_rows() as usize
    }

    fn column_chunks(&self, column: usize) -> Result<Box<dyn PageIterator>> {
        let group = self.metadata.row_group(self.group);
        let mut pages =
            BudgetedPageReader::open(self.source.clone(), group, column, self.budget.clone())?;
        pages.estimator = Some(PageSizeEstimator::new(group.column(column).column_descr_ptr()));
        Ok(Box::new(ColumnChunkIter(std::iter::once(Ok(Box::new(pages) as Box<dyn PageReader>)))))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(std::iter::once(self.metadata.row_group(self.group)))
    }

    fn metadata(&self) -> &ParquetMetaData {
        &self.metadata
    }
}

/// A `PageIterator` that yields one column's page reader for each row group.
struct ColumnChunkIter<I>(I);

impl<I: Iterator> Iterator for ColumnChunkIter<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.0.next()
    }
}

impl<I: Iterator<Item = Result<Box<dyn PageReader>>> + Send> PageIterator for ColumnChunkIter<I> {}

/// A page reader for one column chunk that charges each page to the memory budget.
pub struct BudgetedPageReader {
    inner: Box<dyn PageReader>,
    /// The codec, if this reader decompresses the pages in place of the `parquet` crate.
    codec: Option<CompressionCodec>,
    column: usize,
    /// It is `None` if the pages' reader does not expand a page's values all at once.
    estimator: Option<PageSizeEstimator>,
    header_start: Arc<Mutex<Option<u64>>>,
    budget: Arc<BatchBudget>,
}

impl BudgetedPageReader {
    /// Returns the pages of a column for a [`FlatColumnReader`](super::flat_column::FlatColumnReader).
    pub fn for_flat_column(
        source: Arc<impl ChunkReader + 'static>,
        group: &RowGroupMetaData,
        column: usize,
        budget: Arc<BatchBudget>,
    ) -> Result<Box<dyn PageReader>> {
        Ok(Box::new(Self::open(source, group, column, budget)?))
    }

    fn open(
        source: Arc<impl ChunkReader + 'static>,
        group: &RowGroupMetaData,
        column: usize,
        budget: Arc<BatchBudget>,
    ) -> Result<Self> {
        let chunk = group.column(column);
        // The `parquet` crate limits most codecs to the size in the page header. It does not limit
        // gzip and brotli, so we decompress those ourselves.
        let codec = match chunk.compression() {
            Compression::GZIP(_) => Some(CompressionCodec::Gzip),
            Compression::BROTLI(_) => Some(CompressionCodec::Brotli),
            _ => None,
        };
        let chunk = (chunk.clone().into_builder())
            .set_compression(codec.map_or(chunk.compression(), |_| Compression::UNCOMPRESSED))
            .set_dictionary_page_offset(Some(super::footer::chunk_start(chunk)))
            .build()?;
        let header_start = Arc::<Mutex<_>>::default();
        let source = BudgetedChunkReader {
            source,
            header_start: header_start.clone(),
            budget: budget.clone(),
        };
        let inner = SerializedPageReader::new(source.into(), &chunk, group.num_rows() as _, None)?;
        Ok(Self { inner: Box::new(inner), codec, column, estimator: None, header_start, budget })
    }

    fn decompress(&self, codec: CompressionCodec, page: &mut Page) -> Result<()> {
        let (bytes, levels) = match page {
            Page::DataPageV2 { is_compressed: false, .. } => return Ok(()),
            Page::DataPageV2 { buf, def_levels_byte_len, rep_levels_byte_len, .. } => {
                (buf, *def_levels_byte_len as usize + *rep_levels_byte_len as usize)
            }
            Page::DataPage { buf, .. } | Page::DictionaryPage { buf, .. } => (buf, 0),
        };
        let packed = bytes.slice(levels.min(bytes.len())..);
        if !packed.is_empty() {
            let mut whole = bytes[..levels].to_vec();
            let mut unpacked = codec.reader(std::io::Cursor::new(packed))?.take(MAX_PAGE_BYTES + 1);
            let count = unpacked.read_to_end(&mut whole)?;
            self.budget.check_page(count as u64)?;
            *bytes = whole.into();
        }
        Ok(())
    }
}

impl PageReader for BudgetedPageReader {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let Some(mut page) = self.inner.get_next_page()? else { return Ok(None) };
        if let Some(codec) = self.codec {
            self.decompress(codec, &mut page)?;
        }
        let budget = &self.budget;
        match &mut self.estimator {
            Some(it) => budget.add_page(self.column, it.estimate(&page, budget.batch_rows)?)?,
            None => budget.add_undecoded_page(page.buffer().len() as u64)?,
        }
        Ok(Some(page))
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.inner.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        if self.estimator.is_some() {
            return self.get_next_page().map(drop);
        }
        self.inner.skip_next_page().inspect(|()| *self.header_start.lock() = None)
    }
}

impl Iterator for BudgetedPageReader {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

/// A `ChunkReader` that checks the uncompressed size in each page header before returning the page,
/// since the `parquet` crate does not expose headers.
struct BudgetedChunkReader<S> {
    source: Arc<S>,
    /// The offset of the current page's header, which is the first thing read after a page has ended.
    header_start: Arc<Mutex<Option<u64>>>,
    budget: Arc<BatchBudget>,
}

impl<S: ChunkReader> Length for BudgetedChunkReader<S> {
    fn len(&self) -> u64 {
        self.source.len()
    }
}

impl<S: ChunkReader> ChunkReader for BudgetedChunkReader<S> {
    type T = S::T;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        self.header_start.lock().get_or_insert(start);
        self.source.get_read(start)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        let header = self.header_start.lock().take().unwrap_or(start).min(start);
        let skipped = (start - header) as usize;
        let bytes = self.source.get_bytes(header, skipped + length)?;
        self.budget.check_page(uncompressed_size(&bytes).unwrap_or(0))?;
        Ok(bytes.slice(skipped..))
    }
}

/// Returns a page's uncompressed size, which is the second Thrift compact integer in its header,
/// after the page type.
fn uncompressed_size(header: &[u8]) -> Option<u64> {
    let [0x15, 0..0x80, 0x15, size @ ..] = header else { return None };
    let last = size.iter().take(5).position(|&byte| byte < 0x80)?;
    let zigzag = size[..=last].iter().rev().fold(0, |sum, byte| sum << 7 | u64::from(byte & 0x7F));
    Some(zigzag >> 1)
}
