//! FixedWidthLoader and FixedWidthStorer, for lines in which each field has fixed columns.

mod read;
mod write;

use std::sync::Arc;

use self::read::FixedWidthLoader;
pub use self::read::parse_columns as fixed_width_columns;
use self::write::FixedWidthStorer;
use crate::interface::{FormatDeclaration, loader, storer};

pub static DECLARATION: FormatDeclaration = FormatDeclaration {
    loaders: &[loader("FixedWidthLoader", 3, |words| {
        Ok(Arc::new(FixedWidthLoader::parse(words)?))
    })],
    storers: &[storer("FixedWidthStorer", 2, |words| {
        Ok(Arc::new(FixedWidthStorer::parse(words)?))
    })],
    self_describing: None,
    help: HELP,
};

const HELP: &str = "\
FixedWidthLoader('columns' [, 'SKIP_HEADER' [, 'schema']])
FixedWidthStorer('columns' [, 'WRITE_HEADER'])

Load and store lines in which each field has its own range of columns.

Example:
  trees = LOAD 'trees.txt' USING FixedWidthLoader('-4, 5-11, 12-');";
