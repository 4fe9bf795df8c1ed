//! ParquetLoader and ParquetStorer.

mod batches;
mod budget;
mod codec;
mod flat_column;
mod footer;
mod int32_pages;
mod lazy_column;
mod leaves;
mod page_size;
mod pages;
mod pig_schema;
mod pruning;
mod read;
mod remote;
mod rle;
mod row_group;
mod schema;
mod thrift;
mod timestamps;
mod write;

use std::sync::Arc;

use self::read::ParquetLoader;
use self::write::{ParquetStorer, ParquetWriterFactory};
use crate::interface::{AutoStorageHooks, FormatDeclaration, loader, storer};

pub static DECLARATION: FormatDeclaration = FormatDeclaration {
    loaders: &[loader("ParquetLoader", 2, |words| Ok(Arc::new(ParquetLoader::parse(words)?)))],
    storers: &[storer("ParquetStorer", 0, |_| Ok(Arc::new(ParquetStorer)))],
    self_describing: Some(AutoStorageHooks {
        extension: "parquet",
        has_magic_bytes,
        reader: || Box::new(ParquetLoader::default()),
        writer: Some(ParquetWriterFactory::for_auto_storage),
    }),
    help: HELP,
};

const HELP: &str = "\
ParquetLoader(['schema of the columns to read' [, 'true' to match them by position]])
ParquetStorer()

Load and store Parquet files.

Example:
  sales = LOAD 'sales' USING ParquetLoader('shop:chararray, amount:double');";

/// A text file can start with `PAR1` too, so the next byte is checked. In Parquet it starts a Thrift
/// struct, and is nearly always 0x15.
fn has_magic_bytes(start: &[u8], has_other_extension: bool) -> bool {
    match start {
        [b'P', b'A', b'R', b'1', next @ ..0x20, ..] => *next == 0x15 || !has_other_extension,
        _ => false,
    }
}
