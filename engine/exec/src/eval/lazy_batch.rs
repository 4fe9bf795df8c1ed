//! Lazy batches, which let a scan skip parsing the fields and rows that no expression reads.

use std::sync::{Arc, OnceLock};

use arrow::array::UInt32Array;
use pigbook_data::{Column, Error};
use pigbook_storage::DictionaryColumn;

use crate::error::Result;

/// A function that parses the column with an index, for the given rows or else for all of them.
type ColumnParser = dyn Fn(usize, Option<&[u32]>) -> Result<Column> + Send + Sync;

/// A function like a [`ColumnParser`], for a column that the file may hold as a dictionary.
type DictionaryReader =
    dyn Fn(usize, Option<&[u32]>) -> Result<Option<DictionaryColumn>> + Send + Sync;

/// A batch of rows whose columns are parsed or selected only when an expression first reads them.
pub(crate) struct LazyBatch {
    rows: usize,
    columns: Vec<OnceLock<Column>>,
    source: LazyBatchSource,
}

/// Where a [`LazyBatch`] gets a column that it has not computed yet.
enum LazyBatchSource {
    /// All the columns were given at the start.
    Complete,
    /// A chunk of a file.
    Unparsed(Box<ColumnParser>, Box<DictionaryReader>),
    /// The parent's rows that passed a filter. The others are never needed, so never parsed.
    Filtered(Arc<LazyBatch>, UInt32Array),
    /// The parent's rows that take one branch of a condition. Other branches may need the same
    /// column, so the parent parses it once for all rows.
    Branch(Arc<LazyBatch>, UInt32Array),
}

impl LazyBatch {
    pub fn new(columns: Vec<Column>, rows: usize) -> Arc<Self> {
        let columns = columns.into_iter().map(OnceLock::from).collect();
        Arc::new(Self { rows, columns, source: LazyBatchSource::Complete })
    }

    /// Returns a batch whose columns `parse` produces on first use.
    pub fn parsing(
        rows: usize,
        width: usize,
        parse: impl Fn(usize, Option<&[u32]>) -> Result<Column> + Send + Sync + 'static,
    ) -> Arc<Self> {
        Self::with_dictionaries(rows, width, parse, |_, _| Ok(None))
    }

    /// Like [`Self::parsing`], for a file that may hold some columns as dictionaries.
    pub fn with_dictionaries(
        rows: usize,
        width: usize,
        parse: impl Fn(usize, Option<&[u32]>) -> Result<Column> + Send + Sync + 'static,
        dictionary: impl Fn(usize, Option<&[u32]>) -> Result<Option<DictionaryColumn>>
        + Send
        + Sync
        + 'static,
    ) -> Arc<Self> {
        Self::lazy(rows, width, LazyBatchSource::Unparsed(Box::new(parse), Box::new(dictionary)))
    }

    fn lazy(rows: usize, width: usize, source: LazyBatchSource) -> Arc<Self> {
        Arc::new(Self { rows, columns: vec![OnceLock::new(); width], source })
    }

    /// Returns the rows that a filter keeps. `rows` must be in ascending order.
    pub fn filter(self: &Arc<Self>, rows: Vec<u32>) -> Arc<Self> {
        self.subset(rows, LazyBatchSource::Filtered)
    }

    /// Returns the rows that take one branch of a condition. `rows` must be in ascending order.
    pub fn branch(self: &Arc<Self>, rows: Vec<u32>) -> Arc<Self> {
        self.subset(rows, LazyBatchSource::Branch)
    }

    fn subset(
        self: &Arc<Self>,
        rows: Vec<u32>,
        source: fn(Arc<Self>, UInt32Array) -> LazyBatchSource,
    ) -> Arc<Self> {
        if rows.len() == self.rows {
            return self.clone();
        }
        Self::lazy(rows.len(), self.columns.len(), source(self.clone(), rows.into()))
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn column(&self, index: usize) -> Result<Column> {
        let slot = self.columns.get(index).ok_or_else(|| Error::bug("a column is out of range"))?;
        if let Some(column) = slot.get() {
            return Ok(column.clone());
        }
        let column = self.compute(index, None)?;
        Ok(slot.get_or_init(|| column).clone())
    }

    /// Returns a column as a dictionary and its keys, if the file holds it so.
    pub fn dictionary(&self, index: usize) -> Result<Option<DictionaryColumn>> {
        self.dictionary_of(index, None)
    }

    fn dictionary_of(
        &self,
        index: usize,
        rows: Option<&UInt32Array>,
    ) -> Result<Option<DictionaryColumn>> {
        match &self.source {
            LazyBatchSource::Unparsed(_, read) => read(index, rows.map(|rows| &rows.values()[..])),
            LazyBatchSource::Filtered(parent, own) => {
                parent.dictionary_of(index, Some(&within(own, rows)))
            }
            LazyBatchSource::Complete | LazyBatchSource::Branch(..) => Ok(None),
        }
    }

    fn compute(&self, index: usize, rows: Option<&UInt32Array>) -> Result<Column> {
        if let (Some(column), Some(rows)) = (self.columns[index].get(), rows) {
            return Ok(column.take(rows)?);
        }
        match &self.source {
            LazyBatchSource::Complete => Err(Error::bug("a column is missing").into()),
            LazyBatchSource::Unparsed(parse, _) => {
                parse(index, rows.map(|rows| &rows.values()[..]))
            }
            LazyBatchSource::Filtered(parent, own) => {
                parent.compute(index, Some(&within(own, rows)))
            }
            LazyBatchSource::Branch(parent, own) => {
                Ok(parent.column(index)?.take(&within(own, rows))?)
            }
        }
    }
}

/// Returns the numbers in the parent of some `rows` of a subset, whose own rows there are `own`.
fn within(own: &UInt32Array, rows: Option<&UInt32Array>) -> UInt32Array {
    rows.map_or_else(|| own.clone(), |rows| rows.unary(|row| own.value(row as usize)))
}
