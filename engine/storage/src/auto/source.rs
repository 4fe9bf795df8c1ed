//! Where the cells of a table come from: delimited text, or a sheet.

use std::ops::Range;

use encoding_rs::Encoding;
use pigbook_data::{Env, Error, Result};

use super::options::{Auto, Format};
use super::{not_utf8, sheet};
use crate::text::{Block, Quoting, Records, Syntax, Table};
use crate::{InputFile, compression};

const DELIMITERS: [u8; 5] = [b',', b'\t', b';', b'|', 1];

pub type Blocks = Box<dyn Iterator<Item = Result<Block>> + Send>;

#[derive(Clone, Copy, Debug)]
pub enum Source {
    Text { syntax: Syntax, encoding: Option<&'static Encoding> },
    Sheet,
}

impl Source {
    pub fn of(auto: &Auto, file: &InputFile) -> Result<Self> {
        let format = auto.format_of(file)?;
        if format == Format::Xlsx {
            return Ok(Self::Sheet);
        }
        let encoding = auto.encoding_of(file)?;
        let start = compression::unpack_start(file, 32 << 10)?;
        let start = encoding.unwrap_or(encoding_rs::UTF_8).decode(&start).0;
        if start.bytes().take(200).filter(|&byte| byte == 0).count() * 4 > start.len().min(200) {
            return Err(not_utf8(&format!("'{}'", file.name))
                .hint("if it is UTF-16, load it USING AutoStorage('-encoding utf-16le')"));
        }
        let usual = if format == Format::Tsv { b'\t' } else { b',' };
        let delimiter = auto.delimiter.or_else(|| sniff(&start)).unwrap_or(usual);
        let quoting = if auto.ignores_quotes { Quoting::None } else { Quoting::Standard };
        Ok(Self::Text { syntax: Syntax { delimiter, quoting }, encoding })
    }

    pub fn delimiter(self) -> Option<u8> {
        match self {
            Self::Text { syntax, .. } => Some(syntax.delimiter),
            Self::Sheet => None,
        }
    }

    /// Blocks whose text is all UTF-8.
    pub fn blocks(
        self,
        auto: &Auto,
        file: &InputFile,
        range: Range<u64>,
        rows: usize,
        env: &Env,
    ) -> Result<Blocks> {
        let Self::Text { syntax, encoding } = self else { return sheet::blocks(auto, file, env) };
        Ok(Box::new(Records::open(file, range, syntax, encoding, rows, env)?.map(|block| {
            let block = block?;
            if let Some(line) = block.unclosed {
                return Err(Error::new(format!("a quote is never closed ({})", block.place_of_line(line)))
                    .hint("mend that line; if quotes are plain text in this file, use AutoStorage('-quote none')"));
            }
            match block.table.first_row_not_utf8() {
                Some(row) => Err(not_utf8(&block.place(row))),
                None => Ok(block),
            }
        })))
    }
}

fn sniff(start: &str) -> Option<u8> {
    // Excel's own way of naming the separator.
    if let [b's', b'e', b'p', b'=', delimiter, b'\r' | b'\n', ..] = start.as_bytes() {
        return Some(*delimiter);
    }
    // One that is neither in the first line nor in many others is a stray within a value.
    let lines: Vec<_> = start.split(['\r', '\n']).filter(|line| !line.is_empty()).collect();
    let is_present = |delimiter: &u8| {
        let holds = |line: &&str| line.as_bytes().contains(delimiter);
        lines.first().is_some_and(holds)
            || lines.iter().copied().filter(holds).count() * 3 > lines.len()
    };
    let present: Vec<u8> = DELIMITERS.into_iter().filter(is_present).collect();
    if present.len() <= 1 {
        return present.first().copied();
    }
    // The sniffer also tries spaces and colons, which in a table nearly always belong to values.
    let found = csv_nose::Sniffer::new().sniff_bytes(start.as_bytes()).ok()?.dialect.delimiter;
    present.contains(&found).then_some(found)
}

/// A cell without the spaces around it; empty where the row has no such cell.
#[inline]
pub fn cell(table: &Table, row: usize, at: usize) -> &[u8] {
    table.field(row, at).unwrap_or_default().trim_ascii()
}

pub fn is_blank(table: &Table, row: usize) -> bool {
    (0..table.width(row)).all(|at| cell(table, row, at).is_empty())
}

/// The line of the file on which a row starts, counted from zero.
pub fn line_of(block: &Block, row: usize) -> Result<u64> {
    Ok(block.origin.lines_before()? + block.first_line + block.table.line(row) as u64)
}
