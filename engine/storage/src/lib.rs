//! File formats, and the commit of a STORE.
//!
//! A [`Loader`] reads byte ranges of files as [`Chunk`]s, whose columns are parsed on demand. An
//! [`OutputCommitter`] collects the parts that a [`Storer`] writes, and commits them all or not at
//! all. Behind them, each format implements [`InputFormat`] or [`OutputFormat`], and `formats/mod.rs`
//! lists the built-in ones.

mod auto;
mod chunk;
mod classes;
mod declared;
mod formats;
mod handle;
mod interface;
mod loader;
mod mounted;
mod options;
mod schema_file;
mod store;
mod storer;
mod typed;

pub use auto::exact::{ExactInput, HeaderHints, is_namesake};
pub use auto::{DateOrder, DecimalMark, FileColumnMapping, TableDialect, TextTables, ValueFormat};
pub use chunk::{Chunks, DictionaryColumn, LazyRecordChunk, describe_field};
pub use classes::format_help;
pub use declared::parse as declared_schema;
pub use formats::binary::mock::MockStorage;
pub use formats::json::pig_names as json_storage_keys;
pub use formats::piggybank::fixed_width::fixed_width_columns;
pub use formats::piggybank::regex::RegexLoader;
pub use formats::text::{LineReaderSettings, Quoting};
pub use interface::{
    ConvertPartsRequest, ExternalJob, ExternalLoader, ExternalOutput, ExternalSplit,
    ExternalStorer, FileWriter, FileWriterFactory, InferenceScope, InputCapabilities, InputFormat,
    JobRequest, MapReducePhase, OutputFormat, OutputLayout, PruningComparisonOp, PruningPredicate,
    ScanCondition, ScanRequest, SchemaRequest, SerializedLoadState, SplitPlan, SplitRequest,
    SplitScan, StoreJob, WritePlan, WriteRequest,
};
pub use loader::Loader;
pub use mounted::{TableStandIn, table_stand_in};
pub use options::{CsvExcelStorageOptions, LineEndStyle, PigStorageOptions, delimiter};
// These appear in this crate's API, so its users need no second dependency.
pub use pigbook_filesystem::remote::RemoteProtocol;
pub use pigbook_filesystem::{
    FileIdentity, FileSystem, HadoopPaths, InputFile, Location, ReadSeek, ResolvedPath,
    SavedWorkingFolder, ScratchDir, move_path,
};
pub use store::{
    ExternalCommitter, ExternalTask, ExternalTasks, OutputCommitter, PartFile, PartWriter,
    PartWriterFactory, StoreTarget,
};
pub use storer::Storer;
pub use typed::frame::{FrameExporter, FrameExporterBuilder};
pub use typed::import::truncation_warning;
pub use typed::interchange::{ArrowExporter, ArrowImporter};
pub use typed::observed::RowsNeeded;
