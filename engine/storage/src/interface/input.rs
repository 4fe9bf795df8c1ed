//! The trait for reading a format, and the requests that it receives.

use std::ops::Range;
use std::sync::Arc;

use pigbook_data::{Error, OpenSchemaFieldType, Result, RunContext, Schema, Value};
use pigbook_filesystem::{FileSystem, InputFile, Location};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::chunk::Chunks;
use crate::formats::text::LineReaderSettings;

/// What a format has learned from a LOAD's files, in serialised form. Like Pig's `UDFContext`, it
/// goes from the driver to the executors, which create the format again from it.
pub type SerializedLoadState = Arc<ByteBuf>;

/// Reads the files of one format, like Hadoop's `InputFormat` and Pig's `LoadFunc`.
///
/// Its behaviour may depend only on its class, its arguments and its [`SerializedLoadState`]. Those three
/// are all that an executor receives, and all that a cache compares.
pub trait InputFormat: Send + Sync {
    /// Reads the records that start in one byte range of a file. The work should be done as the
    /// chunks are requested, since a LIMIT or a preview drops the iterator early.
    fn read(&self, scan: ScanRequest) -> Result<Chunks>;

    /// Returns the LOAD's schema before any AS clause. By default it is unknown, and each field is
    /// a bytearray. A format that does not need the files must not fail if they are missing.
    fn schema(&self, _: &SchemaRequest) -> Result<Schema> {
        Ok(Schema::unknown(OpenSchemaFieldType::Raw))
    }

    /// Returns whether `file` can be read as several byte ranges in parallel.
    fn is_splittable(&self, _file: &InputFile) -> bool {
        false
    }

    fn capabilities(&self) -> InputCapabilities {
        InputCapabilities::default()
    }

    /// Returns whether the typed field at `index` can also be loaded as its text in the file.
    fn is_stored_as_text(&self, _index: usize) -> bool {
        false
    }

    /// Returns the layouts that were inferred for the files, if they are all delimited UTF-8 text.
    fn text_tables(&self) -> Option<crate::TextTables<'_>> {
        None
    }

    /// Examines the files, for a format that needs more than its arguments to read them. If this
    /// returns a state, the format from [`Self::with_state`] takes over.
    fn infer(&self, _: &SchemaRequest) -> Result<Option<SerializedLoadState>> {
        Ok(None)
    }

    /// Stores the rows that the format leaves out, if its arguments name a place for them.
    /// `overwrite` allows replacing a file that is already there.
    fn store_rejects(&self, _: &SchemaRequest, _overwrite: bool) -> Result<()> {
        Ok(())
    }

    /// Creates the format that reads with a state from [`Self::infer`].
    fn with_state(&self, _state: &[u8]) -> Result<Arc<dyn InputFormat>> {
        Err(Error::bug("this format has no state"))
    }
}

/// What the planner may assume about an [`InputFormat`]. The default assumes nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct InputCapabilities {
    /// Pig's class reads with Hadoop's line reader, so [`ScanRequest::line_settings`] apply.
    pub reads_lines: bool,
    /// A field that is read as a bytearray is in Pig's text form.
    pub reads_text: bool,
    /// The files name their columns, so the format needs [`ScanRequest::fields`] and
    /// [`ScanRequest::schema_source`].
    pub names_columns: bool,
    /// The schema was inferred from the first rows only, which is enough for a preview.
    pub is_sampled: bool,
    /// Rows after the sample may have fields that the schema lacks.
    pub may_lack_fields: bool,
    /// The format uses [`ScanRequest::filters`].
    pub filter_pushdown: bool,
    /// The format uses [`ScanRequest::limit`].
    pub limit_pushdown: bool,
}

/// The input of a LOAD whose schema is wanted.
#[derive(Clone, Copy)]
pub struct SchemaRequest<'a> {
    pub files: &'a FileSystem,
    pub location: &'a Location,
    pub scope: InferenceScope,
    /// The files to take the schema from, if AutoStorage has already chosen them.
    pub(crate) listing: Option<&'a [InputFile]>,
}

impl SchemaRequest<'_> {
    /// Lists the files to take a schema from. Empty files are left out unless there are no others,
    /// because tools write them for empty parts.
    pub fn list(&self) -> Result<Vec<InputFile>> {
        if let Some(listing) = self.listing {
            return Ok(listing.to_vec());
        }
        let all = self.files.list_for_schema(self.location)?;
        let (empty, filled): (_, Vec<_>) = all.into_iter().partition(|file| file.bytes == 0);
        Ok(if filled.is_empty() { empty } else { filled })
    }
}

/// How much of the input is scanned to infer a schema, when the script gives no `-sample` option.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum InferenceScope {
    /// Only the first rows, which is enough for a preview. Reading fails at a later row that does
    /// not fit.
    Sample,
    #[default]
    Whole,
}

/// One split to read, with the projection, filters and limit of the scan.
pub struct ScanRequest<'a> {
    pub file: &'a InputFile,
    /// The split. It is the whole file if the file is not splittable.
    pub range: Range<u64>,
    /// The fields and types to return. A field of `Type::Null` is projected out, and its column is
    /// never requested.
    pub schema: &'a Schema,
    /// Rows that fail any of these may be left out. The FILTER still runs, so they need not be.
    pub filters: &'a [PruningPredicate],
    /// If present, only this many of the split's first rows are needed. More may be returned.
    pub limit: Option<usize>,
    /// The format's own schema of the whole LOAD, before any AS or projection, if the files name
    /// their columns. Each file's columns are matched with these fields by their original names.
    pub fields: Option<&'a Schema>,
    /// The first non-empty file of the LOAD if the files name their columns, or else `file`.
    pub schema_source: &'a InputFile,
    pub line_settings: &'a LineReaderSettings,
    /// The most rows that a chunk may have.
    pub chunk_rows: usize,
    pub env: &'a RunContext,
}

/// A comparison of a field with a constant, pushed down from a FILTER to prune row groups.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PruningPredicate {
    /// The field's index in the LOAD's schema.
    pub field: usize,
    pub side: PruningComparisonOp,
    /// The constant to compare with, which has the same type as the field.
    pub constant: Value,
}

/// The comparison of the field with the constant. A strict `<` or `>` is widened to `<=` or `>=`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PruningComparisonOp {
    AtMost,
    Exactly,
    AtLeast,
}
