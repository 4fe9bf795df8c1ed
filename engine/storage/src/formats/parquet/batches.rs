//! Decodes a Parquet row group into record batches, reducing the batch size if rows prove large.

use std::sync::Arc;

use arrow::array::RecordBatch;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReader, RowGroups};
use parquet::arrow::{ProjectionMask, parquet_to_arrow_field_levels};
use parquet::errors::ParquetError;
use parquet::file::reader::ChunkReader;
use pigbook_data::Result;

use super::budget::BatchBudget;
use super::footer::FORMAT;
use super::pages::BudgetedRowGroup;
use crate::typed::{ScanCastContext, decode};

pub type ParquetBatchIter = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

pub fn batches(
    source: Arc<impl ChunkReader + 'static>,
    footer: &ArrowReaderMetadata,
    mask: ProjectionMask,
    group: usize,
    batch_rows: usize,
    target: &Arc<ScanCastContext>,
) -> ParquetBatchIter {
    let budget = BatchBudget::new(batch_rows, footer.parquet_schema().num_columns()).into();
    let groups = BudgetedRowGroup { source, metadata: footer.metadata().clone(), group, budget };
    let (footer, target) = (footer.clone(), target.clone());
    let mut decoder = ParquetBatchDecoder {
        groups,
        footer,
        mask,
        target,
        reader: None,
        returned_rows: 0,
        seen: 0,
    };
    Box::new(std::iter::from_fn(move || decoder.next().transpose()))
}

/// Reads record batches from a row group, and restarts with smaller batches when one exceeds the
/// memory budget.
struct ParquetBatchDecoder<S> {
    groups: BudgetedRowGroup<S>,
    footer: ArrowReaderMetadata,
    mask: ProjectionMask,
    target: Arc<ScanCastContext>,
    reader: Option<ParquetRecordBatchReader>,
    /// The number of rows of `groups` already returned. `seen` counts those that the current reader
    /// has decoded, so that a restart can skip the difference.
    returned_rows: usize,
    seen: usize,
}

impl<S: ChunkReader + 'static> ParquetBatchDecoder<S> {
    fn next(&mut self) -> Result<Option<RecordBatch>> {
        let file = self.target.file.clone();
        loop {
            self.target.env.check_interrupt()?;
            let batch = decode(&file, FORMAT, || self.read());
            self.groups.budget.limit_error(&file).map_or(Ok(()), Err)?;
            match self.groups.budget.exceeded() {
                Some(_) => self.restart_with_smaller_batches(),
                None => {
                    let Some(batch) = batch? else { return Ok(None) };
                    self.seen += batch.num_rows();
                    if let Some(fresh @ 1..) = self.seen.checked_sub(self.returned_rows) {
                        self.returned_rows = self.seen;
                        return Ok(Some(batch.slice(batch.num_rows() - fresh, fresh)));
                    }
                }
            }
        }
    }

    fn read(&mut self) -> Result<Option<RecordBatch>, ParquetError> {
        let Self { groups, footer, .. } = self;
        if self.reader.is_none() {
            let (mask, fields) = (self.mask.clone(), super::footer::fields(footer));
            let levels =
                parquet_to_arrow_field_levels(footer.parquet_schema(), mask, Some(&fields))?;
            let rows = groups.budget.batch_rows.min(groups.num_rows()).max(1);
            self.reader = Some(ParquetRecordBatchReader::try_new_with_row_groups(
                &levels, groups, rows, None,
            )?);
        }
        groups.budget.start_batch();
        Ok(self.reader.as_mut().and_then(Iterator::next).transpose()?)
    }

    /// Restarts with an eighth of the batch size, since a reader's batch size is fixed.
    fn restart_with_smaller_batches(&mut self) {
        let groups = &mut self.groups;
        let columns = self.footer.parquet_schema().num_columns();
        groups.budget = Arc::new(BatchBudget::new(groups.budget.batch_rows.div_ceil(8), columns));
        (self.reader, self.seen) = (None, 0);
    }
}
