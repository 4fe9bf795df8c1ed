//! The columns of a row group that are decoded only when, and for the rows that, a scan reads them.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, LargeStringArray, UInt32Array};
use arrow::compute::take;
use arrow::datatypes::DataType;
use parking_lot::Mutex;
use parquet::arrow::arrow_reader::ArrowReaderMetadata;
use parquet::basic::{Encoding, Type as Physical};
use parquet::column::page::PageReader;
use parquet::errors::ParquetError;
use parquet::file::metadata::RowGroupMetaData;
use pigbook_data::{Column, Result, Type};

use super::budget::BatchBudget;
use super::flat_column::{DecodedRows, FlatColumnReader};
use super::footer::FORMAT;
use crate::DictionaryColumn;
use crate::typed::{ScanCastContext, decode, import};

/// A column of the file that [`FlatColumnReader`] can decode, and whose values need no cast.
#[derive(Clone)]
pub struct FlatColumn {
    pub leaf: usize,
    ty: Type,
    data_type: DataType,
    is_nullable: bool,
}

impl FlatColumn {
    /// Describes the file's column at `place`, if it is such a column and has the type `ty`.
    pub fn of(footer: &ArrowReaderMetadata, place: usize, ty: Type) -> Option<Self> {
        use DataType::*;
        let schema = footer.parquet_schema();
        let leaf = (0..schema.num_columns()).find(|&at| schema.get_column_root_idx(at) == place)?;
        let (column, stored) =
            (schema.column(leaf), footer.schema().fields().get(place)?.data_type());
        let stored = if let Dictionary(_, values) = stored { values } else { stored };
        let data_type = match (column.physical_type(), stored, &ty) {
            (Physical::INT32, Int32, Type::Int)
            | (Physical::INT32, Date32, Type::DateTime)
            | (Physical::INT64, Int64, Type::Long)
            | (Physical::FLOAT, Float32, Type::Float)
            | (Physical::DOUBLE, Float64, Type::Double) => stored.clone(),
            (Physical::BYTE_ARRAY, Utf8 | LargeUtf8 | Utf8View, Type::Chararray)
            | (Physical::BYTE_ARRAY, Binary | LargeBinary | BinaryView, Type::Raw) => LargeBinary,
            _ => return None,
        };
        Some(Self { leaf, ty, data_type, is_nullable: column.max_def_level() > 0 })
    }

    /// Returns whether the column's encodings in `group` are among those that can be decoded.
    pub fn has_known_encodings(&self, group: &RowGroupMetaData) -> bool {
        use Encoding::*;
        let encodings = Vec::from_iter(group.column(self.leaf).encodings());
        // Writers list BIT_PACKED for levels that a column does not have. If it has some and they
        // are in that encoding, RLE is not listed.
        #[expect(deprecated)]
        let is_known = |encoding: &Encoding| match encoding {
            BIT_PACKED => !self.is_nullable || encodings.contains(&RLE),
            other => matches!(other, PLAIN | PLAIN_DICTIONARY | RLE | RLE_DICTIONARY),
        };
        encodings.iter().any(|it| matches!(it, PLAIN | PLAIN_DICTIONARY | RLE_DICTIONARY))
            && encodings.iter().all(is_known)
    }
}

type PageOpener = dyn Fn() -> parquet::errors::Result<Box<dyn PageReader>> + Send + Sync;

/// One [`FlatColumn`] of one row group.
pub struct LazyColumn {
    column: FlatColumn,
    group_rows: usize,
    open_pages: Box<PageOpener>,
    budget: Arc<BatchBudget>,
    target: Arc<ScanCastContext>,
    state: Mutex<Option<OpenColumn>>,
}

struct OpenColumn {
    reader: FlatColumnReader,
    /// The dictionary with its null, and without it.
    dictionary: [Column; 2],
    /// The rows that were decoded last. A filter and the steps after it each ask for them.
    latest: Option<(Range<usize>, DecodedRows)>,
}

impl LazyColumn {
    pub fn new(
        column: FlatColumn,
        group_rows: usize,
        open_pages: Box<PageOpener>,
        budget: Arc<BatchBudget>,
        target: Arc<ScanCastContext>,
    ) -> Self {
        Self { column, group_rows, open_pages, budget, target, state: Mutex::new(None) }
    }

    /// Returns the length of the longest text in the dictionary, which any row may repeat.
    pub fn longest_entry(&self) -> Result<usize> {
        if self.column.data_type != DataType::LargeBinary {
            return Ok(0);
        }
        let mut state = self.state.lock();
        let open = state.insert(self.open()?);
        Ok(pigbook_data::size::max_row_bytes([open.dictionary[0].array()]))
    }

    /// Returns the values of `rows`, or of those that `picked` counts from their start.
    pub fn values(&self, rows: Range<usize>, picked: Option<&[u32]>) -> Result<Column> {
        self.with_decoded(rows, |decoded, [dictionary, present]| match (decoded, picked) {
            (DecodedRows::Keys(keys), _) => {
                // Taking is faster from a column with no null, and the null is the last entry.
                let (keys, null) = (picked_keys(keys, picked), dictionary.len() - 1);
                let has_null = keys.values().contains(&(null as u32));
                if has_null { dictionary.take(&keys) } else { present.take(&keys) }
            }
            (DecodedRows::Values(values), None) => self.import(values),
            (DecodedRows::Values(values), Some(picked)) => {
                self.import(&take(values, &UInt32Array::from(picked.to_vec()), None)?)
            }
        })
    }

    /// Like [`Self::values`], but returns `None` unless the file has dictionary keys for the rows.
    pub fn dictionary(
        &self,
        rows: Range<usize>,
        picked: Option<&[u32]>,
    ) -> Result<Option<DictionaryColumn>> {
        self.with_decoded(rows, |decoded, [dictionary, _]| {
            let DecodedRows::Keys(keys) = decoded else { return Ok(None) };
            Ok(Some(DictionaryColumn {
                values: dictionary.clone(),
                keys: picked_keys(keys, picked),
            }))
        })
    }

    fn with_decoded<T>(
        &self,
        rows: Range<usize>,
        read: impl FnOnce(&DecodedRows, &[Column; 2]) -> Result<T>,
    ) -> Result<T> {
        let mut state = self.state.lock();
        if let Some(OpenColumn { latest: Some((known, decoded)), dictionary, .. }) = &*state
            && *known == rows
        {
            return read(decoded, dictionary);
        }
        let mut open = match state.take() {
            Some(open) if open.reader.position <= rows.start => open,
            _ => self.open()?,
        };
        let decoded = self.decode(|| {
            let decoded = open.reader.read(rows.clone())?;
            if rows.end == self.group_rows {
                open.reader.check_end()?;
            }
            Ok(decoded)
        })?;
        let result = read(&decoded, &open.dictionary);
        *state = Some(OpenColumn { latest: Some((rows, decoded)), ..open });
        result
    }

    fn open(&self) -> Result<OpenColumn> {
        let FlatColumn { data_type, is_nullable, .. } = self.column.clone();
        let reader =
            self.decode(|| FlatColumnReader::open((self.open_pages)()?, data_type, is_nullable))?;
        let all = self.import(&reader.dictionary)?;
        Ok(OpenColumn {
            dictionary: [all.clone(), all.slice(0, all.len() - 1)],
            reader,
            latest: None,
        })
    }

    fn import(&self, values: &ArrayRef) -> Result<Column> {
        match self.column.ty.clone() {
            Type::Chararray => {
                let texts = || Ok(LargeStringArray::try_from_binary(values.as_binary().clone())?);
                Ok(Column::from_array(Type::Chararray, self.decode(texts)?))
            }
            ty if values.data_type() == &DataType::Date32 => {
                import::column(values, &ty, &self.target.env)
            }
            ty => Ok(Column::new(ty, values.clone())),
        }
    }

    fn decode<T>(&self, work: impl FnOnce() -> Result<T, ParquetError>) -> Result<T> {
        let result = decode(&self.target.file, FORMAT, work);
        result.map_err(|error| self.budget.limit_error(&self.target.file).unwrap_or(error))
    }
}

fn picked_keys(keys: &UInt32Array, picked: Option<&[u32]>) -> UInt32Array {
    let pick =
        |picked: &[u32]| Vec::from_iter(picked.iter().map(|&row| keys.values()[row as usize]));
    picked.map_or_else(|| keys.clone(), |picked| pick(picked).into())
}
