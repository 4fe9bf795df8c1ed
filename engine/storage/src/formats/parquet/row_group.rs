//! Reads one row group as chunks. Flat columns are decoded as the scan asks for them, and the
//! `parquet` crate decodes the others in advance.

use std::ops::Range;
use std::sync::Arc;

use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::ArrowReaderMetadata;
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::reader::ChunkReader;
use pigbook_data::{Column, Result, size};

use super::batches::batches;
use super::budget::BatchBudget;
use super::flat_column::missing_rows;
use super::footer::FORMAT;
use super::lazy_column::{FlatColumn, LazyColumn};
use super::pages::BudgetedPageReader;
use super::pruning::PagePruner;
use crate::chunk::{ColumnSource, SelectedRows};
use crate::typed::adapter::SchemaAdapter;
use crate::typed::{ColumnMajorBatch, ScanCastContext, corrupt_file_error};
use crate::{Chunks, DictionaryColumn, LazyRecordChunk};

/// The limits on the uncompressed size of what a scan reads from a row group, in all and for each
/// row. Beyond them, the `parquet` crate decodes every column, in batches that suit the memory.
const MAX_LAZY_BYTES: i64 = 256 << 20;
const MAX_LAZY_BYTES_PER_ROW: i64 = 4 << 10;

/// What the row groups of one split share.
pub struct RowGroupReader {
    pub footer: ArrowReaderMetadata,
    pub adapter: Arc<SchemaAdapter>,
    pub target: Arc<ScanCastContext>,
    /// For each field of the LOAD that is read, its column in the file, and whether that is flat.
    pub fields: Vec<Option<(usize, Option<FlatColumn>)>>,
    pub chunk_rows: usize,
}

impl RowGroupReader {
    /// Returns the chunks of the row groups `groups`, each of which stands for `bytes` of the file.
    pub fn read(
        self,
        source: impl ChunkReader + 'static,
        groups: Vec<usize>,
        pages: Option<PagePruner>,
        bytes: u64,
    ) -> Chunks {
        let (source, mut has_failed) = (Arc::new(source), false);
        let chunks = groups.into_iter().flat_map(move |index| {
            let chunks = self.chunks(&source, index, pages.as_ref(), bytes);
            chunks.unwrap_or_else(|error| Box::new(std::iter::once(Err(error))))
        });
        Box::new(
            chunks.take_while(move |chunk| !std::mem::replace(&mut has_failed, chunk.is_err())),
        )
    }

    fn chunks(
        &self,
        source: &Arc<impl ChunkReader + 'static>,
        index: usize,
        pages: Option<&PagePruner>,
        bytes: u64,
    ) -> Result<Chunks> {
        let group = self.footer.metadata().row_group(index);
        let group_rows = group.num_rows().max(0) as usize;
        let lazy: Arc<[_]> = self.lazy_columns(source, index, group_rows).into();
        let entries = lazy.iter().flatten().map(LazyColumn::longest_entry);
        let chunk_rows = size::rows_that_fit(entries.sum::<Result<_>>()?, self.chunk_rows);
        let eager = self.fields.iter().zip(&*lazy).filter(|(_, lazy)| lazy.is_none());
        let mut roots = Vec::from_iter(eager.filter_map(|(field, _)| Some(field.as_ref()?.0)));
        roots.sort_unstable();
        roots.dedup();

        let (target, adapter) = (self.target.clone(), self.adapter.clone());
        let chunk = move |rows: Range<usize>, columns, target: &ScanCastContext| {
            let share = |row| (u128::from(bytes) * row as u128 / group_rows.max(1) as u128) as u64;
            let eager = ColumnMajorBatch { columns, rows: rows.len(), target: target.clone() };
            let bytes = share(rows.end) - share(rows.start);
            Box::new(ParquetChunk { lazy: lazy.clone(), eager, rows, bytes })
                as Box<dyn LazyRecordChunk>
        };
        if roots.is_empty() {
            let wanted = pages.and_then(|pages| pages.wanted_rows(index));
            let wanted = wanted.unwrap_or_else(|| Vec::from_iter(std::iter::once(0..group_rows)));
            let ranges = wanted.into_iter().flat_map(move |Range { start, end }| {
                (start..end).step_by(chunk_rows).map(move |at| at..end.min(at + chunk_rows))
            });
            let nulls = vec![None; adapter.column_indexes.len()];
            return Ok(Box::new(ranges.map(move |rows| Ok(chunk(rows, nulls.clone(), &target)))));
        }
        let mask = ProjectionMask::roots(self.footer.parquet_schema(), roots.iter().copied());
        let mut reader = batches(source.clone(), &self.footer, mask, index, chunk_rows, &target);
        let mut start = 0;
        let mut next = move || {
            let batch = reader.next().transpose()?;
            let rows = start..start + batch.as_ref().map_or(0, |batch| batch.num_rows());
            if rows.end > group_rows || (batch.is_none() && start < group_rows) {
                return Err(corrupt_file_error(&target.file, FORMAT, missing_rows()));
            }
            let Some(batch) = batch else { return Ok(None) };
            start = rows.end;
            let array = |place| batch.columns().get(roots.binary_search(&place).ok()?);
            let columns = (0..adapter.column_indexes.len()).map(|at| adapter.column(at, array));
            Ok(Some(chunk(rows, columns.collect::<Result<_>>()?, &target)))
        };
        Ok(Box::new(std::iter::from_fn(move || next().transpose())))
    }

    fn lazy_columns(
        &self,
        source: &Arc<impl ChunkReader + 'static>,
        index: usize,
        rows: usize,
    ) -> Vec<Option<LazyColumn>> {
        let group = self.footer.metadata().row_group(index);
        let flat = self.fields.iter().map(|field| field.as_ref()?.1.as_ref());
        let sizes = flat.clone().flatten().map(|it| group.column(it.leaf).uncompressed_size());
        let is_small = sizes.fold(0, i64::saturating_add) <= max_lazy_bytes(group);
        let budget = Arc::new(BatchBudget::new(self.chunk_rows, 0));
        let lazy = |column: &FlatColumn| {
            let (source, metadata, leaf) =
                (source.clone(), self.footer.metadata().clone(), column.leaf);
            let own = budget.clone();
            let open = move || {
                BudgetedPageReader::for_flat_column(
                    source.clone(),
                    metadata.row_group(index),
                    leaf,
                    own.clone(),
                )
            };
            LazyColumn::new(
                column.clone(),
                rows,
                Box::new(open),
                budget.clone(),
                self.target.clone(),
            )
        };
        flat.map(|it| it.filter(|it| is_small && it.has_known_encodings(group)).map(lazy)).collect()
    }
}

fn max_lazy_bytes(group: &RowGroupMetaData) -> i64 {
    group.num_rows().saturating_mul(MAX_LAZY_BYTES_PER_ROW).min(MAX_LAZY_BYTES)
}

/// Consecutive rows of a row group.
struct ParquetChunk {
    lazy: Arc<[Option<LazyColumn>]>,
    /// The columns that are not lazy.
    eager: ColumnMajorBatch,
    rows: Range<usize>,
    bytes: u64,
}

impl LazyRecordChunk for ParquetChunk {
    fn rows(&self) -> usize {
        self.rows.len()
    }

    fn bytes(&self) -> u64 {
        self.bytes
    }

    fn column(&self, index: usize, picked: Option<&[u32]>) -> Result<Column> {
        match self.lazy.get(index) {
            Some(Some(column)) => column.values(self.rows.clone(), picked),
            _ => self.eager.column(index, SelectedRows::new(0..self.rows.len(), picked)),
        }
    }

    fn dictionary(&self, index: usize, picked: Option<&[u32]>) -> Result<Option<DictionaryColumn>> {
        let Some(Some(column)) = self.lazy.get(index) else { return Ok(None) };
        column.dictionary(self.rows.clone(), picked)
    }
}
