//! AutoStorage's schema inference and reader for tabular files: delimited text and Excel sheets.

mod body;
mod boundaries;
mod dialect;
mod file_inference;
mod header;
mod header_heuristics;
mod inferred_schema;
mod layout;
mod read;
mod rejects;
mod rows;
mod sheet;
mod sheet_builder;
mod source;
mod workbook;

pub use inferred_schema::{FileColumnMapping, InferredTableSchema};
pub use read::read;
pub use rejects::for_each_reject;
pub use source::{TableDialect, is_empty_row};
