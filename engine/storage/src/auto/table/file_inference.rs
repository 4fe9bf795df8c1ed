//! Scans one CSV file or sheet to detect its layout and collect statistics on each column.

use pigbook_data::{Error, Result, RunContext};

use super::body::SampledBlockIter;
use super::boundaries::{self, DetectedLayoutAndColumns};
use super::layout::{RowRole, TableLayout, unclosed_quote_error};
use super::rows::{SampledRow, check_width};
use super::source::{TableDialect, cell, is_empty_row};
use crate::InputFile;
use crate::auto::AutoStorageOptions;
use crate::auto::options::HeaderOption;
use crate::auto::parallel::map_in_order;
use crate::auto::values::TypeInferrer;
use crate::formats::text::{Quoting, TextBlock, TextSyntax};

/// The number of rows searched for a header. Fewer are searched if the rows are very wide.
const HEADER_SEARCH_ROWS: usize = 200;
const HEADER_SEARCH_CELLS: usize = 200_000;
const BLOCK_ROWS: usize = 8192;
/// All the columns of this many rows are read together, while their text is in the CPU's cache.
const CACHED_ROWS: usize = 64;
const BYTES_PER_RECORD_OFFSET: u64 = 4 << 20;

/// The result of scanning one file: its layout, its column names, and statistics on each column.
pub struct InferredFileStats {
    pub layout: TableLayout,
    pub headings: Option<Vec<String>>,
    pub inferrers: Vec<TypeInferrer>,
    /// Whether the whole file was scanned, and not just a sample.
    pub is_complete: bool,
    /// Some byte offsets at which records start, each with the number of lines before it. With
    /// them, the reader of a range need not scan the whole file before it.
    pub record_offsets: Vec<(u64, u64)>,
    has_line_breaks: bool,
}

/// One attempt at inferring a file's layout and types, with a given dialect and sample size.
#[derive(Clone, Copy)]
pub struct InferenceAttempt<'a> {
    pub auto: &'a AutoStorageOptions,
    pub file: &'a InputFile,
    pub source: TableDialect,
    pub rows: usize,
    pub env: &'a RunContext,
}

impl InferenceAttempt<'_> {
    /// Scans the file, and retries with other quoting styles if the detected one does not fit.
    /// Returns `None` if the file has no rows.
    pub fn infer(self) -> Result<Option<InferredFileStats>> {
        let first = self.run(false, &[]);
        let TableDialect::Text { syntax, is_aligned } = self.source else { return first };
        if self.auto.quoting.is_some() || self.file.store_error().is_some() {
            return first;
        }
        let with = |quoting| {
            let source =
                TableDialect::Text { syntax: TextSyntax { quoting, ..syntax }, is_aligned };
            Self { source, ..self }.run(quoting == Quoting::None, &[]).ok().flatten()
        };
        let other = match &first {
            Err(_) => {
                [Quoting::Backslash, Quoting::None, Quoting::Unescaped].into_iter().find_map(with)
            }
            // Two stray quotes parse as one valid multi-line value, so check whether the file reads
            // as well with quoting off.
            Ok(Some(own)) if own.has_line_breaks && own.inferrers.len() > 1 => with(Quoting::None)
                .filter(|other| {
                    let typed = |stats: &InferredFileStats| {
                        stats.inferrers.iter().filter(|it| it.is_typed()).count()
                    };
                    other.layout.warnings.len() <= own.layout.warnings.len()
                        && typed(other) >= typed(own)
                        && (syntax.delimiter == b'\t' || typed(own) > 0)
                }),
            Ok(_) => None,
        };
        self.env.check_interrupt()?;
        other.map_or(first, |other| Ok(Some(other)))
    }

    /// Scans the file once. `is_strict` is set when quoting is turned off as a trial, and requires
    /// all rows to have the full width. `totals` lists the lines already known to be totals.
    fn run(self, is_strict: bool, totals: &[u64]) -> Result<Option<InferredFileStats>> {
        let Self { auto, file, source, .. } = self;
        let (mut record_offsets, mut offset) = (Vec::new(), 0);
        let blocks = source.blocks(auto, file, 0..file.bytes, BLOCK_ROWS, self.env)?;
        let mut blocks = blocks.inspect(|block| {
            let Ok(block) = block else { return };
            if offset / BYTES_PER_RECORD_OFFSET > record_offsets.len() as u64 {
                record_offsets.push((offset, block.first_line));
            }
            offset += block.bytes;
        });
        let (first_blocks, top) = self.read_first_rows(&mut blocks)?;
        if top.is_empty() || (is_strict && has_quoted_values(&top)) {
            return Ok(None);
        }
        let usual_width = most_common_width(&top);
        let mut beginning = boundaries::detect_start(auto, file, source, top);
        if auto.rejects.is_some() {
            let named = beginning
                .headings
                .as_ref()
                .and_then(|all| all.iter().rposition(|it| !it.is_empty()));
            let required = named.map_or(usual_width, |last| last + 1);
            beginning.layout.required_width = Some(required);
            if source != TableDialect::Sheet {
                beginning.layout.width.get_or_insert(required.max(usual_width));
            }
        }
        beginning.layout.totals = totals.to_vec();
        let blocks = first_blocks.into_iter().map(Ok).chain(blocks);
        let mut body = SampledBlockIter::new(blocks, self.rows, beginning.layout.lines.start);
        let (mut inferrers, mut has_line_breaks) = (Vec::new(), false);
        let mut merge = |(later, breaks): (Vec<TypeInferrer>, bool)| {
            inferrers.resize(inferrers.len().max(later.len()), TypeInferrer::default());
            inferrers.iter_mut().zip(&later).for_each(|(all, later)| all.merge(later));
            has_line_breaks |= breaks;
        };
        let inferrer = |layout: &TableLayout, (block, rows): &(TextBlock, usize)| {
            self.collect_column_stats(layout, block, *rows, is_strict)
        };
        map_in_order(&mut body, |piece| inferrer(&beginning.layout, &piece), &mut merge)?;
        let last_rows = if body.is_truncated { Vec::new() } else { body.last_rows(source)? };
        let last =
            (!body.is_truncated).then(|| beginning.end_above_notes(file, &last_rows)).flatten();
        let DetectedLayoutAndColumns { mut layout, headings, first_data, .. } = beginning;
        let has_notes = last.map(|row| row.line) != last_rows.last().map(|row| row.line);
        if auto.keeps_empty_rows == Some(true) && !has_notes {
            layout.lines.end = u64::MAX;
        }
        for piece in &body.last {
            merge(inferrer(&layout, piece)?);
        }
        let named = headings.as_ref().map_or(0, Vec::len);
        inferrers.resize(inferrers.len().max(named), TypeInferrer::default());
        if totals.is_empty() && !body.is_truncated {
            let ends = [(first_data.as_ref(), false), (last, true)].into_iter();
            let is_total = |(row, is_last): (Option<&SampledRow>, bool)| {
                row.filter(|row| boundaries::is_total(row, &inferrers, is_last)).map(|row| row.line)
            };
            layout.totals = ends.filter_map(is_total).collect();
            if !layout.totals.is_empty() && !layout.keeps_totals {
                return self.run(is_strict, &layout.totals);
            }
        }
        let is_complete = !body.is_truncated;
        drop(body);
        Ok(Some(InferredFileStats {
            layout,
            headings,
            inferrers,
            is_complete,
            record_offsets,
            has_line_breaks,
        }))
    }

    /// Reads the first blocks, and returns them with the non-empty rows to search for a header.
    fn read_first_rows(
        self,
        blocks: &mut impl Iterator<Item = Result<TextBlock>>,
    ) -> Result<(Vec<TextBlock>, Vec<SampledRow>)> {
        let (mut first, mut rows, mut cells) = (Vec::new(), Vec::new(), 0);
        let is_enough = |rows: usize, cells: usize| {
            rows == HEADER_SEARCH_ROWS || (rows > 4 && cells > HEADER_SEARCH_CELLS)
        };
        while !is_enough(rows.len(), cells)
            && let Some(block) = blocks.next().transpose()?
        {
            let before = rows.len();
            for row in (0..block.table.len()).filter(|&row| !is_empty_row(&block.table, row)) {
                if is_enough(rows.len(), cells) {
                    break;
                }
                let row = SampledRow::of(&block, row, self.source)?;
                let is_passed_over = match self.auto.header {
                    HeaderOption::Line(header) => row.line < header,
                    _ => {
                        row.line == 0
                            && row.non_empty_count() == 1
                            && row.text(0).starts_with("sep=")
                            && row.text(0).len() <= 5
                    }
                };
                cells += row.cells.len();
                rows.extend((!is_passed_over).then_some(row));
            }
            if let Some(line) = block.unclosed.filter(|_| rows.is_empty()) {
                return Err(unclosed_quote_error(&block, line));
            }
            first.extend((rows.len() > before || block.unclosed.is_some()).then_some(block));
        }
        Ok((first, rows))
    }

    /// Returns statistics on each column over the block's first `rows` rows, and whether any value
    /// contains a line break.
    fn collect_column_stats(
        self,
        layout: &TableLayout,
        block: &TextBlock,
        rows: usize,
        is_strict: bool,
    ) -> Result<(Vec<TypeInferrer>, bool)> {
        let (table, first) = (&block.table, block.line_in_file()?);
        let roles = layout.roles(block, rows)?;
        let rows: Vec<usize> = (0..rows).filter(|&row| layout.should_load(roles[row])).collect();
        let widths = || rows.iter().map(|&row| table.width(row));
        let is_ragged = |role: &RowRole| matches!(role, RowRole::Short | RowRole::Rejected);
        if is_strict && (roles.iter().any(is_ragged) || widths().min() != widths().max()) {
            return Err(Error::new("the rows differ in width"));
        }
        let width = layout.width.unwrap_or_else(|| widths().max().unwrap_or(0));
        check_width(block, width)?;
        // Excel quotes any value with a comma, whatever the delimiter, so such quotes do not mark
        // text.
        let is_special = |&byte: &u8| byte == b',' || Some(byte) == self.source.delimiter();
        // This returns false once the rest of the column need not be read.
        let add = |inferrer: &mut TypeInferrer, at: usize, mut rows: &[usize]| {
            let mut may_run = self.auto.nulls.is_empty();
            loop {
                if may_run {
                    let count = inferrer.add_run(rows.iter().map(|&row| table.bare_field(row, at)));
                    (rows, may_run) = (&rows[count..], count > 0);
                }
                let Some(&row) = rows.split_off_first() else { return true };
                let text = cell(table, row, at);
                if text.is_empty() || self.auto.is_null(text) {
                    inferrer.has_placeholder |= !text.is_empty();
                } else if inferrer.is_plainly_text() {
                    return false;
                } else if layout.source.is_uncalculated(text) {
                    inferrer.has_formula = true;
                } else {
                    let is_quoted = layout.quotes_mark_text && table.is_quoted(row, at);
                    inferrer.add(text, || first + table.line(row) as u64);
                    inferrer.quoted += usize::from(is_quoted && !text.iter().any(is_special));
                    inferrer.has_unquoted |= !is_quoted;
                }
            }
        };
        let (mut inferrers, mut unsettled) =
            (vec![TypeInferrer::default(); width], Vec::from_iter(0..width));
        for rows in rows.chunks(CACHED_ROWS) {
            self.env.check_interrupt()?;
            unsettled.retain(|&at| add(&mut inferrers[at], at, rows));
        }
        Ok((inferrers, block.lines > table.len()))
    }
}

/// Returns the number of cells that most rows have. A tie goes to the greater number.
fn most_common_width(rows: &[SampledRow]) -> usize {
    let widths = || rows.iter().map(|row| row.cells.len());
    widths().max_by_key(|&width| (widths().filter(|&it| it == width).count(), width)).unwrap_or(1)
}

/// Returns whether the whole first row, or a value in most rows, is in quotes. If so, the quotes
/// are CSV syntax, even if the rows also split evenly with quoting off.
fn has_quoted_values(rows: &[SampledRow]) -> bool {
    let is_quoted = |text: &str| text.len() > 1 && text.starts_with('"') && text.ends_with('"');
    let quoted = rows.iter().filter(|row| row.values().any(|cell| is_quoted(&cell.text))).count();
    rows[0].values().all(|cell| is_quoted(&cell.text)) || quoted * 2 > rows.len()
}
