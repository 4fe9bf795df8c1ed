//! AutoStorage, which detects a file's format, takes field names from its header and infers types
//! from its data.
//!
//! Binding a LOAD scans its files and builds an [`InferredSchema`], which records how to read each
//! file. A preview may infer from the first rows only. Reading checks every value against the
//! inferred schema, so a mismatch is an error and never a wrong value.

mod archive;
#[cfg(test)]
mod cache_tests;
mod errors;
pub(crate) mod exact;
mod format;
mod inferred_schema;
mod json;
mod options;
mod parallel;
mod partitions;
mod rejects;
mod source_file;
mod sqlite;
mod table;
mod unpack;
mod values;
mod write;

use std::sync::Arc;

use pigbook_data::{Error, Result};

use self::errors::{empty_file_error, not_utf8_error};
use self::format::inner_extension;
use self::inferred_schema::InferredSchema;
pub use self::inferred_schema::TextTables;
use self::options::AutoStorageOptions;
pub use self::table::{FileColumnMapping, TableDialect};
pub use self::values::{DateOrder, DecimalMark, ValueFormat};
use self::write::AutoStorer;
pub(crate) use self::write::parts;
use crate::Chunks;
use crate::interface::{
    FormatDeclaration, InputFormat, ScanRequest, SchemaRequest, SerializedLoadState, loader, storer,
};

pub static DECLARATION: FormatDeclaration = FormatDeclaration {
    loaders: &[loader("AutoStorage", usize::MAX, |words| {
        Ok(Arc::new(AutoStorageOptions::parse(words)?))
    })],
    storers: &[storer("AutoStorage", usize::MAX, |words| Ok(Arc::new(AutoStorer::parse(words)?)))],
    self_describing: None,
    help: HELP,
};

const HELP: &str = "\
LOAD 'path' USING AutoStorage(['options']);
STORE alias INTO 'file' USING AutoStorage(['options']);

Reads CSV, TSV, JSON, Parquet, ORC, Avro, Arrow, xlsx and SQLite files and SequenceFiles, also from a zip,
with names from the header and types from the data. Writes one .csv, .tsv, .jsonl, .parquet, .orc, .seq,
.arrow or .xlsx file, with names.

Options: -format, -delimiter, -quote, -encoding, -header, -sheet, -decimal, -dates, -years, -totals,
-empty, -null, -type, -sample, -member, -table, -rejects

Example:
  sales = LOAD 'sales.csv' USING AutoStorage('-dates dmy -type zip:chararray');";

/// AutoStorage before its LOAD is bound. Its state is a serialised [`InferredSchema`].
impl InputFormat for AutoStorageOptions {
    fn infer(&self, request: &SchemaRequest) -> Result<Option<SerializedLoadState>> {
        InferredSchema::infer_cached(self, request).map(Some)
    }

    fn with_state(&self, state: &[u8]) -> Result<Arc<dyn InputFormat>> {
        Ok(Arc::new(rmp_serde::from_slice::<InferredSchema>(state).map_err(Error::bug)?))
    }

    fn read(&self, _: ScanRequest) -> Result<Chunks> {
        Err(Error::bug("AutoStorage is read before it is bound"))
    }
}
