//! Reads a byte range of a text file as blocks of whole records.

use std::ops::Range;
use std::sync::Arc;

use encoding_rs::Encoding;
use pigbook_data::{Result, RunContext};

use super::scanner::{RecordScanner, UnpositionedTextBlock};
use super::{LineReader, SplitLineNumbering, TextSyntax, TokenizedRecords};
use crate::InputFile;
use crate::interface::ScanRequest;

/// Consecutive records of a text file, with their position in it.
pub struct TextBlock {
    pub table: TokenizedRecords,
    pub origin: Arc<SplitLineNumbering>,
    /// The number of lines in the range before this block.
    pub first_line: u64,
    pub bytes: u64,
    /// The line of the block that opens a quote which is never closed, if any.
    pub unclosed: Option<usize>,
    /// The first line, within the block, of each record that breaks the quoting rules.
    pub misquoted: Vec<usize>,
    /// The number of lines. It exceeds the number of rows if fields contain line breaks.
    pub lines: usize,
}

impl TextBlock {
    /// Creates a block that holds all the rows of a file.
    pub fn whole(table: TokenizedRecords, origin: SplitLineNumbering, bytes: u64) -> Self {
        let lines = table.len().checked_sub(1).map_or(0, |last| table.line(last) + 1);
        let origin = Arc::new(origin);
        Self { table, origin, first_line: 0, bytes, unclosed: None, misquoted: Vec::new(), lines }
    }

    /// Returns the line of the file on which the block starts, counted from zero.
    pub fn line_in_file(&self) -> Result<u64> {
        Ok(self.origin.lines_before()? + self.first_line)
    }

    pub fn starts_file(&self) -> bool {
        self.first_line == 0 && self.origin.starts_file()
    }

    /// Formats "FILE line N" for a row.
    pub fn describe_row(&self, row: usize) -> String {
        self.describe_line(self.table.line(row))
    }

    pub fn describe_line(&self, line: usize) -> String {
        self.origin.describe_line(self.first_line + line as u64)
    }
}

/// An iterator over blocks of the records whose first byte is in a byte range.
pub struct TextBlockReader {
    scanner: RecordScanner,
    origin: Arc<SplitLineNumbering>,
}

impl TextBlockReader {
    /// Opens the split of `scan`, with each line as a record of one field.
    pub fn lines(scan: &ScanRequest) -> Result<Self> {
        Self::of_scan(scan, scan.range.clone(), TextSyntax::LINES, scan.chunk_rows)
    }

    /// Opens a range of the file of `scan`, with the scan's settings for lines.
    pub fn of_scan(
        scan: &ScanRequest,
        range: Range<u64>,
        syntax: TextSyntax,
        block_rows: usize,
    ) -> Result<Self> {
        let mut reader = Self::open(scan.file, range, syntax, None, block_rows, scan.env)?;
        reader.scanner.settings = scan.line_settings.clone();
        Ok(reader)
    }

    pub fn open(
        file: &InputFile,
        range: Range<u64>,
        syntax: TextSyntax,
        encoding: Option<&'static Encoding>,
        block_rows: usize,
        env: &RunContext,
    ) -> Result<Self> {
        let origin = SplitLineNumbering::new(file, range.start, syntax, env);
        // If fields can contain line breaks, only a scan of the earlier text can find where a
        // record starts.
        let start = if syntax.spans_lines() { origin.first_record()? } else { range.start };
        let lines = LineReader::open(file, start..range.end, encoding, env)?;
        let scanner = RecordScanner::new(lines, syntax, block_rows);
        Ok(Self { scanner, origin: Arc::new(origin) })
    }

    /// Keeps the line ends inside quotes as they are, even in a file whose lines end in CRLF.
    pub fn keeping_quoted_returns(mut self) -> Self {
        self.scanner.keep_quoted_returns();
        self
    }
}

impl Iterator for TextBlockReader {
    type Item = Result<TextBlock>;

    fn next(&mut self) -> Option<Self::Item> {
        let block = self.scanner.read().transpose()?;
        let origin = self.origin.clone();
        Some(block.map(
            |UnpositionedTextBlock { table, first_line, bytes, unclosed, misquoted, lines }| {
                TextBlock { table, origin, first_line, bytes, unclosed, misquoted, lines }
            },
        ))
    }
}
