//! Cuts lines into blocks of whole records, and locates their fields.

use pigbook_data::Result;
use pigbook_filesystem::read_decompressed_prefix;

use super::lines::{LineReader, with_line_feeds};
use super::quoted::QuotedFieldParser;
use super::table::count_lines;
use super::{
    LineReaderSettings, MAX_RECORD_BYTES, Quoting, TextSyntax, TokenizedRecords, index, too_long,
};

/// The usual block size. A block and its field offsets should fit in one core's cache while its
/// columns are parsed.
const USUAL_BLOCK: usize = 1 << 20;
/// The block size per column for very wide rows. Each column of a block has a fixed cost, so rows
/// with thousands of fields need larger blocks.
const BYTES_FOR_A_COLUMN: usize = 512;
const MAX_BLOCK_BYTES: usize = 16 << 20;

/// A block of records whose position in the file is not known yet. `TextBlock` describes the fields.
pub struct UnpositionedTextBlock {
    pub table: TokenizedRecords,
    pub first_line: u64,
    pub bytes: u64,
    pub unclosed: Option<usize>,
    pub misquoted: Vec<usize>,
    pub lines: usize,
}

/// Reads blocks of about `block_rows` records from lines that start at a record boundary.
pub struct RecordScanner {
    lines: LineReader,
    syntax: TextSyntax,
    line: u64,
    block_rows: usize,
    block_bytes: usize,
    /// Whether the file's first line ends in LF alone. It is computed on first use.
    has_line_feeds: Option<bool>,
    pub settings: LineReaderSettings,
    /// The start of the next record, if the settings have a delimiter.
    rest: Vec<u8>,
}

impl RecordScanner {
    pub fn new(lines: LineReader, syntax: TextSyntax, block_rows: usize) -> Self {
        let block_bytes = block_rows.saturating_mul(32).clamp(1, USUAL_BLOCK);
        let (has_line_feeds, settings, rest) = Default::default();
        Self { lines, syntax, line: 0, block_rows, block_bytes, has_line_feeds, settings, rest }
    }

    /// Makes each CR inside quotes data, whatever the file's lines end in.
    pub fn keep_quoted_returns(&mut self) {
        self.has_line_feeds = Some(true);
    }

    /// Returns the offset of the next record, and the number of lines read so far.
    pub fn progress(&self) -> (u64, u64) {
        (self.lines.position(), self.line)
    }

    pub fn read(&mut self) -> Result<Option<UnpositionedTextBlock>> {
        if self.settings.has_delimiter() {
            return self.read_delimited();
        }
        let mut text = Vec::new();
        while text.is_empty() {
            let Some(block) = self.lines.raw_block(self.block_bytes)? else { return Ok(None) };
            text = self.settings.without_long_lines(block, self.lines.env());
        }
        let (text, is_plain) = self.prepare(text)?;
        let length = text.len();
        let indexed = match self.syntax.quoting {
            Quoting::None => {
                let table = index::plain(text, self.syntax.delimiter);
                let lines = table.len();
                Ok((table, lines))
            }
            _ if is_plain => index::quoted(text, self.syntax),
            _ => Err(text),
        };
        let mut misquoted = Vec::new();
        let (lines, table, unclosed) = match indexed {
            Ok((table, lines)) => (lines, table, None),
            Err(text) => {
                let mut unquoter = self.unquote(text)?;
                misquoted = unquoter.take_misquoted();
                let unclosed = unquoter.is_open().then(|| unquoter.record_line());
                (unquoter.lines(), unquoter.finish(), unclosed)
            }
        };
        // The next block is sized slightly below `block_rows` rows, so that it rarely has to be cut
        // into two chunks.
        let full = length.saturating_mul(self.block_rows) / table.len().max(1);
        let columns = if table.is_empty() { 0 } else { table.width(0) };
        let limit = columns.saturating_mul(BYTES_FOR_A_COLUMN).clamp(USUAL_BLOCK, MAX_BLOCK_BYTES);
        self.block_bytes = (full - full / 16).clamp(1, limit);
        let first_line = self.line;
        self.line += lines as u64;
        let bytes = self.lines.take_bytes_read();
        Ok(Some(UnpositionedTextBlock { table, first_line, bytes, unclosed, misquoted, lines }))
    }

    /// Passes over a block of records, and returns whether there was one. The settings are ignored.
    pub fn skip(&mut self) -> Result<bool> {
        let Some(text) = self.lines.raw_block(self.block_bytes)? else { return Ok(false) };
        let (text, is_plain) = self.prepare(text)?;
        let lines = match self.syntax.quoting {
            Quoting::None => Some(count_lines(&text)),
            _ => is_plain.then(|| index::count_quoted_lines(&text, self.syntax)).flatten(),
        };
        self.line += match lines {
            Some(lines) => lines,
            None => self.unquote(text)?.lines(),
        } as u64;
        Ok(true)
    }

    /// Converts the line ends of a block, and returns whether SIMD may be able to read its quotes.
    fn prepare(&mut self, text: Vec<u8>) -> Result<(Vec<u8>, bool)> {
        let has_line_feeds = text.ends_with(b"\n") && memchr::memchr(b'\r', &text).is_none();
        if !has_line_feeds && self.keeps_returns(&text)? {
            return Ok((text, false));
        }
        let is_plain = match self.syntax.quoting {
            Quoting::Single => false,
            Quoting::Backslash => !text.contains(&b'\\'),
            _ => true,
        };
        Ok((if has_line_feeds { text } else { with_line_feeds(text) }, is_plain))
    }

    /// Reads records that end in the settings' delimiter. Each counts as one line.
    fn read_delimited(&mut self) -> Result<Option<UnpositionedTextBlock>> {
        let Self { lines, rest, syntax, block_bytes, .. } = self;
        let table = self.settings.read_delimited(lines, rest, *syntax, *block_bytes)?;
        Ok(table.map(|table| {
            let (first_line, lines, bytes) = (self.line, table.len(), self.lines.take_bytes_read());
            self.line += lines as u64;
            let (unclosed, misquoted) = Default::default();
            UnpositionedTextBlock { table, first_line, bytes, unclosed, misquoted, lines }
        }))
    }

    /// Returns whether CRs inside quotes must be preserved. They are data in a file whose lines end
    /// in LF. In any other file they are line ends, and become LF.
    fn keeps_returns(&mut self, text: &[u8]) -> Result<bool> {
        use Quoting::*;
        if !matches!(self.syntax.quoting, Standard | Backslash | Single)
            || memchr::memchr(b'\r', text).is_none()
        {
            return Ok(false);
        }
        if self.has_line_feeds.is_none() {
            let start = read_decompressed_prefix(self.lines.file(), 64 << 10)?;
            self.has_line_feeds =
                Some(start.iter().find(|byte| b"\r\n".contains(byte)) == Some(&b'\n'));
        }
        Ok(self.has_line_feeds == Some(true))
    }

    fn feed(&mut self, unquoter: &mut QuotedFieldParser, text: Vec<u8>) -> Result<()> {
        match self.keeps_returns(&text)? {
            true => unquoter.feed_keeping_returns(&text),
            false => unquoter.feed(&with_line_feeds(text)),
        }
        Ok(())
    }

    fn unquote(&mut self, text: Vec<u8>) -> Result<QuotedFieldParser> {
        let mut unquoter = QuotedFieldParser::new(self.syntax);
        self.feed(&mut unquoter, text)?;
        let mut added = 0;
        while unquoter.is_open()
            && let Some(line) = self.lines.raw_line()?
        {
            added += line.len();
            if added > MAX_RECORD_BYTES {
                return Err(too_long(self.lines.file()).hint("a quote is probably never closed"));
            }
            let line = self.settings.without_long_lines(line, self.lines.env());
            if !line.is_empty() {
                self.feed(&mut unquoter, line)?;
            }
        }
        Ok(unquoter)
    }
}
