//! What the first rows of a table show: where it starts, and each column's name, type and spelling.

use std::sync::Arc;

use pigbook_data::text::excerpt;
use pigbook_data::{Env, Field, Result, Schema, Type, Warning};

use super::cell::Spelling;
use super::header::{self, Start};
use super::numbers::Mark;
use super::options::Header;
use super::remembered::Remembered;
use super::source::{Source, cell, is_blank, line_of};
use super::tally::{Tally, shared_evidence};
use super::{Auto, no_rows};
use crate::InputFile;
use crate::text::Block;
use crate::typed::names::field_names;

/// The rows among which the header is sought.
const TOP_ROWS: usize = 100;

static SURVEYS: Remembered<Survey> = Remembered::new();

pub struct Survey {
    pub source: Source,
    pub top: Top,
    pub columns: Vec<Surveyed>,
}

pub struct Surveyed {
    pub name: String,
    /// Its position among a row's cells.
    pub place: usize,
    pub ty: Type,
    pub spelling: Spelling,
    pub remark: Option<Warning>,
}

/// What stands above the data.
pub struct Top {
    pub headings: Option<Vec<String>>,
    /// The first line that may hold data.
    first_line: u64,
    pub remarks: Vec<Warning>,
}

impl Survey {
    pub fn of(auto: &Auto, file: &InputFile) -> Result<Arc<Self>> {
        SURVEYS.get(auto, file, || Self::take(auto, file))
    }

    pub fn schema(&self) -> Schema {
        Schema::closed(
            self.columns.iter().map(|column| Field::new(&column.name, column.ty.clone())),
        )
    }

    pub fn names(&self) -> Vec<String> {
        self.columns.iter().map(|column| column.name.clone()).collect()
    }

    fn take(auto: &Auto, file: &InputFile) -> Result<Self> {
        let source = Source::of(auto, file)?;
        let mut blocks = source.blocks(auto, file, 0..file.bytes, 4096, &Env::default())?;
        let (mut first, mut rows) = (Vec::new(), Vec::new());
        while rows.len() < TOP_ROWS
            && let Some(block) = blocks.next().transpose()?
        {
            top_rows(auto, &block, &mut rows)?;
            first.push(Ok(block));
        }
        let top = Top::find(auto, file, rows)?;
        let (mut tallies, mut left) =
            (vec![Tally::default(); top.headings.as_ref().map_or(0, Vec::len)], auto.sample_rows());
        let mut blocks = first.into_iter().chain(blocks);
        while left > 0
            && let Some(block) = blocks.next().transpose()?
        {
            let block = top.body(block)?;
            // In text, a cell beyond the header is a fault to report, and not another column.
            let may_widen = top.headings.is_none() || source.delimiter().is_none();
            for row in 0..block.table.len().min(left) {
                if may_widen && tallies.len() < block.table.width(row) {
                    tallies.resize(block.table.width(row), Tally::default());
                }
                for (at, tally) in tallies.iter_mut().enumerate() {
                    let text = String::from_utf8_lossy(cell(&block.table, row, at));
                    if !text.is_empty() && !auto.nulls.iter().any(|null| *null == text) {
                        tally.add(&text, || block.place(row));
                    }
                }
            }
            left = left.saturating_sub(block.table.len());
        }
        let columns = columns(auto, source, top.headings.as_deref(), &tallies);
        let survey = Self { source, top, columns };
        auto.check_types(&survey.names()).map(|()| survey)
    }
}

/// Adds the line and the cells of each row that is not blank, until there are enough.
fn top_rows(auto: &Auto, block: &Block, rows: &mut Vec<(u64, Vec<String>)>) -> Result<()> {
    for row in (0..block.table.len()).filter(|&row| !is_blank(&block.table, row)) {
        if rows.len() == TOP_ROWS {
            break;
        }
        let text = |at| String::from_utf8_lossy(cell(&block.table, row, at)).into_owned();
        let (line, cells) =
            (line_of(block, row)?, (0..block.table.width(row)).map(text).collect::<Vec<_>>());
        let is_passed_over = match auto.header {
            Header::Line(header) => line < header,
            _ => line == 0 && cells[0] == "sep=",
        };
        rows.extend((!is_passed_over).then_some((line, cells)));
    }
    Ok(())
}

fn columns(
    auto: &Auto,
    source: Source,
    headings: Option<&[String]>,
    tallies: &[Tally],
) -> Vec<Surveyed> {
    let heading = |at: usize| headings.and_then(|all| all.get(at)).map_or("", String::as_str);
    let last_used = tallies.iter().rposition(|tally| !tally.is_empty());
    let is_column = |&at: &usize| {
        !heading(at).is_empty()
            || !tallies[at].is_empty()
            || (headings.is_none() && Some(at) < last_used)
    };
    let places: Vec<usize> = (0..tallies.len()).filter(is_column).collect();
    // A sheet's own numbers are written with a point.
    let decimal = auto.decimal.or(source.delimiter().is_none().then_some(Mark::Point));
    let (chosen, shared) =
        (Spelling { decimal, dates: auto.dates }, shared_evidence(tallies.iter()));
    let column = |(name, &place): (String, &usize)| {
        let tally = &tallies[place];
        // 1.234 is in doubt only among semicolons, which go with decimal commas.
        let decimal =
            (source.delimiter() != Some(b';') && !tally.has_comma()).then_some(Mark::Point);
        let spelling = chosen.or(tally.evidence()).or(shared).or(Spelling { decimal, dates: None });
        let given = auto.type_of(&name).cloned();
        let remark = tally.remark(&name, spelling).filter(|_| given.is_none());
        Surveyed { ty: given.unwrap_or_else(|| tally.ty(spelling)), name, place, spelling, remark }
    };
    field_names(places.iter().map(|&at| heading(at))).into_iter().zip(&places).map(column).collect()
}

impl Top {
    fn find(auto: &Auto, file: &InputFile, rows: Vec<(u64, Vec<String>)>) -> Result<Self> {
        let (lines, rows): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        if rows.is_empty() {
            return Err(no_rows(file));
        }
        let Start { row, is_header } = match auto.header {
            Header::Detect => header::find(&rows),
            chosen => Start { row: 0, is_header: chosen != Header::None },
        };
        let example = |row: usize| {
            let text = rows[row].join(" ");
            format!("{} ({} line {})", excerpt(text.trim().as_bytes()), file.name, lines[row] + 1)
        };
        let mut remarks = Vec::new();
        if row > 0 {
            let hint = format!(
                "AutoStorage('-header {}') confirms that the header is on that line",
                lines[row] + 1
            );
            let warning =
                Warning::new("lines above the table were passed over").hint(hint).count(row);
            remarks.push(warning.examples((0..row).map(example)));
        }
        if !is_header && auto.header == Header::Detect {
            let hint = format!(
                "confirm it with AutoStorage('-header none'), or take names from that line with '-header {}'",
                lines[row] + 1
            );
            let warning = Warning::new(
                "the first row looks like data and not a header, so the fields are named c0, c1, …",
            );
            remarks.push(warning.hint(hint).examples([example(row)]));
        }
        Ok(Self {
            first_line: lines[row] + u64::from(is_header),
            headings: is_header.then(|| rows[row].clone()),
            remarks,
        })
    }

    /// The block without what stands above the data, its blank rows, and any repeat of the header.
    pub fn body(&self, mut block: Block) -> Result<Block> {
        let mut above = 0;
        while above < block.table.len() && line_of(&block, above)? < self.first_line {
            above += 1;
        }
        block.table = block.table.retain(|table, row| {
            let is_heading =
                |(at, heading): (usize, &String)| cell(table, row, at) == heading.as_bytes();
            let is_header = |headings: &Vec<String>| {
                headings.len() > 1 && headings.iter().enumerate().all(is_heading)
            };
            row >= above && !is_blank(table, row) && !self.headings.as_ref().is_some_and(is_header)
        });
        Ok(block)
    }
}
