//! A block of text with the offset of every field.

use std::ops::Range;
use std::sync::OnceLock;

/// Text records with the offset of each field. One byte follows each field in `text`: a quote if
/// the field's quotes were removed, and otherwise a byte with no meaning.
#[derive(Debug)]
pub struct TokenizedRecords {
    pub(super) text: Vec<u8>,
    /// The offset of each field in `text`, plus one final end offset.
    pub(super) starts: Vec<u32>,
    /// The index in `starts` of each row's first field, plus one final end index.
    pub(super) rows: Vec<u32>,
    /// Whether quoted fields still have their enclosing quotes in `text`.
    pub(super) quoted: bool,
    /// Whether some field that still has its quotes contains a line break.
    pub(super) has_line_breaks: bool,
    /// The line number of each row, counted from zero. It is empty if the numbers can be derived
    /// from `text`.
    pub(super) lines: Vec<u32>,
    /// The line numbers derived from `text` when quoted fields contain line breaks. They are
    /// computed on first use.
    pub(super) counted_lines: OnceLock<Vec<u32>>,
}

impl Default for TokenizedRecords {
    fn default() -> Self {
        Self {
            text: Vec::new(),
            starts: vec![0],
            rows: vec![0],
            quoted: false,
            has_line_breaks: false,
            lines: Vec::new(),
            counted_lines: OnceLock::new(),
        }
    }
}

impl TokenizedRecords {
    pub fn len(&self) -> usize {
        self.rows.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn width(&self, row: usize) -> usize {
        (self.rows[row + 1] - self.rows[row]) as usize
    }

    /// Returns the number of fields per row, or `None` if the rows differ.
    pub fn common_width(&self) -> Option<usize> {
        let width = *self.rows.get(1)?;
        let differences =
            self.rows.windows(2).fold(0, |all, row| all | ((row[1] - row[0]) ^ width));
        (differences == 0).then_some(width as usize)
    }

    #[inline(always)]
    pub fn field(&self, row: usize, index: usize) -> Option<&[u8]> {
        self.span(row, index).map(|span| &self.text[span])
    }

    /// Returns an unquoted field. A quoted one either keeps its quotes or gives no bytes, as a
    /// missing one does. This is the cheapest way to look for an unquoted number or date.
    #[inline(always)]
    pub fn bare_field(&self, row: usize, index: usize) -> &[u8] {
        let bytes = || {
            let &[first, next] = self.rows.get(row..)?.first_chunk()?;
            let &[start, end] =
                self.starts.get(first as usize + index..=next as usize)?.first_chunk()?;
            self.text.get(start as usize..end as usize)?.split_last()
        };
        match bytes() {
            Some((&after, text)) if after != b'"' => text,
            _ => &[],
        }
    }

    pub fn fields(&self, row: usize) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        (0..self.width(row)).map(move |index| self.field(row, index).unwrap_or_default())
    }

    #[inline(always)]
    pub(super) fn span(&self, row: usize, index: usize) -> Option<Range<usize>> {
        let field = self.rows[row] as usize + index;
        if field >= self.rows[row + 1] as usize {
            return None;
        }
        let (start, end) = (self.starts[field] as usize, self.starts[field + 1] as usize - 1);
        let quotes = usize::from(self.quoted && self.text[start] == b'"');
        Some(start + quotes..end - quotes)
    }

    /// Returns a row's raw text, including the separators.
    #[inline]
    pub fn record(&self, row: usize) -> &[u8] {
        let start_of = |row: usize| self.starts[self.rows[row] as usize] as usize;
        self.text[start_of(row)..start_of(row + 1)].split_last().map_or(&[], |(_, text)| text)
    }

    /// Returns the raw text from the start of a row to the end of the block.
    #[inline]
    pub fn text_from(&self, row: usize) -> &[u8] {
        &self.text[self.starts[self.rows[row] as usize] as usize..]
    }

    /// Returns the line on which a row starts, counted from zero.
    pub fn line(&self, row: usize) -> usize {
        match self.lines.get(row) {
            Some(&line) => line as usize,
            None if self.has_line_breaks => {
                self.counted_lines.get_or_init(|| self.count_lines())[row] as usize
            }
            None => row,
        }
    }

    fn count_lines(&self) -> Vec<u32> {
        let ends = (0..self.len()).scan(0, |line, row| {
            *line += 1 + count_lines(self.record(row)) as u32;
            Some(*line)
        });
        [0].into_iter().chain(ends).collect()
    }

    /// Returns whether a field was quoted in the file.
    #[inline(always)]
    pub fn is_quoted(&self, row: usize, index: usize) -> bool {
        self.span(row, index).is_some_and(|span| self.text[span.end] == b'"')
    }

    /// Returns a copy without empty unquoted fields, as if consecutive separators were one.
    pub fn without_empty_fields(&self) -> Self {
        let mut kept = Self::default();
        for row in 0..self.len() {
            for (at, field) in self.fields(row).enumerate() {
                let is_quoted = self.is_quoted(row, at);
                if is_quoted || !field.is_empty() {
                    kept.text.extend_from_slice(field);
                    kept.end_field(is_quoted);
                }
            }
            kept.end_row(self.line(row));
        }
        kept
    }

    pub fn first_row_not_utf8(&self) -> Option<usize> {
        if self.text.is_ascii() || str::from_utf8(&self.text).is_ok() {
            return None;
        }
        (0..self.len()).find(|&row| self.fields(row).any(|field| str::from_utf8(field).is_err()))
    }

    /// Keeps only the rows that `keep` accepts.
    pub fn retain(self, keep: impl Fn(&Self, usize) -> bool) -> Self {
        if (0..self.len()).all(|row| keep(&self, row)) {
            return self;
        }
        let (mut kept, mut line) = (Self::default(), 0);
        for row in 0..self.len() {
            if keep(&self, row) {
                self.fields(row).for_each(|field| kept.push_field(field));
                kept.end_row(self.lines.get(row).map_or(line, |&line| line as usize));
            }
            line += 1 + count_lines(self.record(row));
        }
        kept
    }

    pub fn push_field(&mut self, field: &[u8]) {
        self.text.extend_from_slice(field);
        self.end_field(false);
    }

    pub fn push_empty_fields(&mut self, count: usize) {
        let start = self.text.len();
        self.text.resize(start + count, b',');
        self.starts.extend(start as u32 + 1..self.text.len() as u32 + 1);
    }

    pub fn end_field(&mut self, was_quoted: bool) {
        self.text.push(if was_quoted { b'"' } else { b',' });
        self.starts.push(self.text.len() as u32);
    }

    pub fn end_row(&mut self, line: usize) {
        self.rows.push(self.starts.len() as u32 - 1);
        self.lines.push(line as u32);
    }

    pub fn bytes(&self) -> usize {
        self.text.len()
    }
}

pub(super) fn count_lines(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count()
}
