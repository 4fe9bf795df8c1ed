//! Reads the cells of a table from either delimited text or an Excel sheet.

use std::ops::Range;

use pigbook_data::{Result, RunContext};
use serde::{Deserialize, Serialize};

use super::sheet;
use crate::InputFile;
use crate::auto::{AutoStorageOptions, not_utf8_error};
use crate::formats::text::{TextBlock, TextBlockReader, TextSyntax, TokenizedRecords};

/// The delimiter for a single-column file. This byte never occurs in UTF-8, so no line is split.
pub const NO_DELIMITER: u8 = 0xFF;

pub type TextBlockIter = Box<dyn Iterator<Item = Result<TextBlock>> + Send>;

/// The source of a table's cells: delimited text in a given dialect, or an Excel sheet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TableDialect {
    /// Delimited text. If `is_aligned` is set, consecutive delimiters count as one.
    Text {
        syntax: TextSyntax,
        is_aligned: bool,
    },
    Sheet,
}

impl TableDialect {
    pub fn syntax(self) -> Option<TextSyntax> {
        match self {
            Self::Text { syntax, .. } => Some(syntax),
            Self::Sheet => None,
        }
    }

    /// Returns whether a cell is a formula with no stored result. Only a sheet has formulas: in a
    /// text file, the sentinel is an ordinary value.
    #[inline]
    pub fn is_uncalculated(self, cell: &[u8]) -> bool {
        matches!(self, Self::Sheet) && cell == sheet::UNCALCULATED.as_bytes()
    }

    /// Returns whether a sheet's row is one that AutoStorage stored with only nulls.
    #[inline]
    pub fn is_stored_null_row(self, table: &TokenizedRecords, row: usize) -> bool {
        matches!(self, Self::Sheet) && table.is_quoted(row, 0)
    }

    pub fn delimiter(self) -> Option<u8> {
        self.syntax().map(|syntax| syntax.delimiter)
    }

    /// Reads `range` of the file as blocks of rows. Text that is not valid UTF-8 is an error,
    /// unless its rows are to be rejected.
    pub fn blocks(
        self,
        auto: &AutoStorageOptions,
        file: &InputFile,
        range: Range<u64>,
        rows: usize,
        env: &RunContext,
    ) -> Result<TextBlockIter> {
        let Self::Text { syntax, is_aligned } = self else {
            return Ok(Box::new(std::iter::once(sheet::read_sheet(auto, file, env))));
        };
        let records =
            TextBlockReader::open(file, range, syntax, auto.encoding_of(file)?, rows, env)?;
        let has_rejects = auto.rejects.is_some();
        Ok(Box::new(records.map(move |block| {
            let mut block = block?;
            if is_aligned {
                block.table = block.table.without_empty_fields();
            }
            if has_rejects {
                return Ok(block);
            }
            let table = &block.table;
            let is_split = || (0..table.len()).find(|&row| table.width(row) > 1);
            let split = (syntax.delimiter == NO_DELIMITER).then(is_split).flatten();
            match split.or_else(|| table.first_row_not_utf8()) {
                Some(row) => Err(not_utf8_error(&block.describe_row(row))),
                None => Ok(block),
            }
        })))
    }
}

/// Returns a cell's trimmed bytes, or an empty slice if the row has no such cell.
#[inline(always)]
pub fn cell(table: &TokenizedRecords, row: usize, at: usize) -> &[u8] {
    match table.field(row, at).unwrap_or_default() {
        text @ [(b'!'..), .., (b'!'..)] => text,
        text => text.trim_ascii(),
    }
}

pub fn cell_text(table: &TokenizedRecords, row: usize, at: usize) -> String {
    String::from_utf8_lossy(cell(table, row, at)).into_owned()
}

#[inline]
pub fn is_empty_row(table: &TokenizedRecords, row: usize) -> bool {
    (0..table.width(row)).all(|at| cell(table, row, at).is_empty())
}
