//! The layout of the table in a file, and the classification of its rows as data, totals, comments
//! and so on.

use std::ops::Range;

use pigbook_data::text::excerpt;
use pigbook_data::{Error, Result, Warning};
use serde::{Deserialize, Serialize};

use super::source::{NO_DELIMITER, TableDialect, cell, cell_text};
use crate::auto::values::InferredCellKind;
use crate::formats::text::{TextBlock, TokenizedRecords};

/// The detected layout of the table in one file: its dialect, its data lines, and the rows to skip.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TableLayout {
    pub source: TableDialect,
    /// The zero-based range of lines between the header and any footnotes.
    pub lines: Range<u64>,
    /// The number of columns, or `None` while inference has not yet determined it.
    pub width: Option<usize>,
    /// With `-rejects`, the number of values that a row must have. Malformed rows are then set aside.
    pub required_width: Option<usize>,
    /// The header's cells, used to skip repeated headers. It is empty if such a row could be data.
    pub header: Vec<String>,
    /// The line numbers of the rows of totals that were detected at the start or end of the table.
    /// Other totals are recognized by their label.
    pub totals: Vec<u64>,
    pub keeps_totals: bool,
    pub keeps_empty_rows: bool,
    /// Whether a quoted value is always text, with its surrounding spaces kept.
    pub quotes_mark_text: bool,
    /// Whether some column holds numbers, dates or booleans.
    pub is_typed: bool,
    pub warnings: Vec<Warning>,
}

/// The classification of a row, which determines whether it is loaded and which warning it causes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RowRole {
    Data,
    /// A data row with fewer cells than the table has columns.
    Short,
    Total,
    /// A row with only delimiters, in a file where such rows are not loaded as nulls.
    Empty,
    RepeatedHeader,
    Comment,
    /// A row that `-rejects` sets aside.
    Rejected,
    /// A blank line, or a line above or below the table. Inference has already produced any warning
    /// for it.
    Outside,
}

impl TableLayout {
    /// Classifies the block's first `rows` rows. Returns an error for a row that is too wide or
    /// badly quoted.
    pub fn roles(&self, block: &TextBlock, rows: usize) -> Result<Vec<RowRole>> {
        let (table, first) = (&block.table, block.line_in_file()?);
        let lines = first..first + block.lines as u64;
        let is_inside = self.lines.start <= lines.start
            && lines.end <= self.lines.end
            && !self.totals.iter().any(|line| lines.contains(line));
        let mut roles = Vec::with_capacity(rows);
        let is_regular = is_inside
            && block.misquoted.is_empty()
            && self.required_width.is_none()
            && self.source != TableDialect::Sheet
            && table.common_width().is_some_and(|own| self.width.is_none_or(|all| all == own));
        let heading = self.header.first().map_or(&[][..], String::as_bytes);
        for row in 0..rows {
            // Only its first cell can make a row of a regular block anything but data. That cell
            // would be empty, padded, a comment, a heading or the label of a total.
            if is_regular
                && let Some(first @ ([b'$'..=b'~'] | [b'$'..=b'~', .., (b'!'..)])) =
                    table.field(row, 0)
                && first != heading
                && !is_total_label(first)
            {
                roles.push(RowRole::Data);
                continue;
            }
            let line = (!is_inside).then(|| first + table.line(row) as u64);
            let mut role = self.role(table, row, line);
            let is_too_wide =
                |width| (width..table.width(row)).any(|at| !cell(table, row, at).is_empty());
            if self.should_load(role) {
                if !block.misquoted.is_empty()
                    && block.misquoted.binary_search(&table.line(row)).is_ok()
                {
                    let reason = "a quote is not doubled, and does not end its value";
                    return Err(quoting_error(reason, &block.describe_row(row)));
                }
                if self.required_width.is_some() && self.defect(table, row).is_some() {
                    role = RowRole::Rejected;
                } else if self.width.is_some_and(is_too_wide) {
                    return Err(self.too_wide_error(block, row));
                }
            }
            roles.push(role);
        }
        match block.unclosed.filter(|_| rows == table.len()) {
            Some(line) => Err(unclosed_quote_error(block, line)),
            None => Ok(roles),
        }
    }

    /// Returns the reason why `-rejects` sets a malformed row aside, or `None` if the row is sound.
    pub fn defect(&self, table: &TokenizedRecords, row: usize) -> Option<String> {
        let (required, width) = (self.required_width?, table.width(row));
        let is_filled = |at| !cell(table, row, at).is_empty();
        let is_split = width > 1 && self.source.delimiter() == Some(NO_DELIMITER);
        if is_split || !table.fields(row).all(|it| it.is_ascii() || str::from_utf8(it).is_ok()) {
            return Some("it is not UTF-8 text; -encoding names another encoding".to_owned());
        }
        // A sheet does not store the empty cells at the end of a row.
        let is_short =
            width < required && self.source != TableDialect::Sheet && (0..width).any(is_filled);
        let is_wide = (self.width.unwrap_or(width)..width).any(is_filled);
        let (amount, noun) = (
            if is_short { "few" } else { "many" },
            if required == 1 { "column" } else { "columns" },
        );
        (is_short || is_wide)
            .then(|| format!("it has too {amount} values: {width} for {required} {noun}"))
    }

    pub fn should_load(&self, role: RowRole) -> bool {
        role < RowRole::Total || (role == RowRole::Total && self.keeps_totals)
    }

    /// Classifies one row. `line` is `None` if the row is known to be inside the table and not in
    /// `self.totals`.
    #[inline]
    fn role(&self, table: &TokenizedRecords, row: usize, line: Option<u64>) -> RowRole {
        if self.source.is_stored_null_row(table, row) {
            return RowRole::Data;
        }
        if line.is_some_and(|line| line < self.lines.start) {
            return RowRole::Outside;
        }
        let (width, is_below) = (table.width(row), line.is_some_and(|line| line >= self.lines.end));
        let first = cell(table, row, 0);
        let later = || (1..width).map(|at| cell(table, row, at)).find(|it| !it.is_empty());
        let Some(label) = (if first.is_empty() { later() } else { Some(first) }) else {
            return match self.width {
                _ if self.quotes_mark_text && (0..width).any(|at| table.is_quoted(row, at)) => {
                    RowRole::Data
                }
                _ if width <= 1 && self.width != Some(1) => RowRole::Outside,
                _ if self.keeps_empty_rows && !is_below => RowRole::Data,
                _ => RowRole::Empty,
            };
        };
        let is_heading = |(at, heading): (usize, &String)| {
            cell(table, row, at).strip_prefix(b"\xEF\xBB\xBF").unwrap_or(cell(table, row, at))
                == heading.as_bytes()
        };
        let is_marked = || self.quotes_mark_text && table.is_quoted(row, 0);
        if is_below {
            RowRole::Outside
        } else if self
            .header
            .first()
            .is_some_and(|it| first.last() == it.as_bytes().last() || it.is_empty())
            && self.header.iter().enumerate().all(is_heading)
            && !is_marked()
        {
            RowRole::RepeatedHeader
        } else if label[0] == b'#' && self.is_comment(table, row) {
            RowRole::Comment
        } else if (self.is_typed && is_total_label(label))
            || line.is_some_and(|it| self.totals.contains(&it))
        {
            RowRole::Total
        } else if self.width.is_some_and(|all| width < all) && self.source != TableDialect::Sheet {
            RowRole::Short
        } else {
            RowRole::Data
        }
    }

    /// Returns whether the row is a comment. A value can start with `#` too, so a comment must also
    /// differ from the data rows.
    #[cold]
    fn is_comment(&self, table: &TokenizedRecords, row: usize) -> bool {
        let (first, width) = (cell(table, row, 0), table.width(row));
        let kinds = || (0..width).map(|at| InferredCellKind::of(&cell_text(table, row, at)));
        let is_sentence = first.starts_with(b"# ")
            && self.is_typed
            && kinds().all(|kind| kind == InferredCellKind::Text);
        let is_other_width = self.width.map_or(width == 1 && self.is_typed, |all| all != width);
        first.starts_with(b"#")
            && self.source != TableDialect::Sheet
            && !table.is_quoted(row, 0)
            && (is_sentence || (is_other_width && (width == 1 || first.starts_with(b"# "))))
    }

    /// Formats an excerpt of a row with its file and line, for a warning or error.
    pub fn example(&self, block: &TextBlock, row: usize) -> String {
        let fields: Vec<_> = block.table.fields(row).take(100).collect();
        let line = fields.join(&self.source.delimiter().unwrap_or(b','));
        format!("{} ({})", excerpt(&line), block.describe_row(row))
    }

    pub fn too_wide_error(&self, block: &TextBlock, row: usize) -> Error {
        let example = self.example(block, row);
        Error::new(format!("a row has more values than the table has columns: {example}")).hint(
            "put quotes around a value that holds the separator; if the header or the separator \
             was mistaken, name it, as in AutoStorage('-header 3 -delimiter ;')",
        )
    }
}

pub fn unclosed_quote_error(block: &TextBlock, line: usize) -> Error {
    quoting_error("a quote is never closed", &block.describe_line(line))
}

fn quoting_error(what: &str, place: &str) -> Error {
    Error::new(format!("{what} ({place})")).hint(
        "fix that line; if quotes are plain text in this file, use AutoStorage('-quote none')",
    )
}

#[inline]
fn is_total_label(cell: &[u8]) -> bool {
    const LABELS: [&str; 6] =
        ["total", "totals", "subtotal", "sub-total", "sub total", "grand total"];
    let cell = cell.strip_suffix(b":").unwrap_or(cell);
    matches!(cell.last(), Some(b'l' | b'L' | b's' | b'S'))
        && LABELS.iter().any(|label| label.as_bytes().eq_ignore_ascii_case(cell))
}
