//! One sheet of a workbook, as the text that its cells would have in a CSV file.

use std::io::BufReader;
use std::sync::Arc;

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use pigbook_data::{Env, Error, Result, Warning};

use super::Auto;
use super::numbers::Mark;
use super::source::Blocks;
use super::workbook::{self, FORMAT};
use crate::InputFile;
use crate::files::Source;
use crate::text::{Block, Origin, Syntax, Table};
use crate::typed::{damaged, decode};

const LARGEST_SHEET: usize = 512 << 20;
/// The empty cells before the last of a row count, though the file leaves them out.
const MOST_CELLS: u64 = 100_000_000;
const MOST_COLUMNS: u32 = 16_384;

pub fn blocks(auto: &Auto, file: &InputFile, env: &Env) -> Result<Blocks> {
    workbook::check(file, env)?;
    let source = BufReader::new(file.open()?);
    let mut book: Xlsx<BufReader<Box<dyn Source>>> = decode(file, FORMAT, || Xlsx::new(source))?;
    let name = choose(&book, auto, file, env)?;
    let mut cells = decode(file, FORMAT, || book.worksheet_cells_reader(&name))?;
    let (mut table, mut last, mut cell_count) = (Table::default(), None, 0);
    while let Some(cell) = decode(file, FORMAT, || cells.next_cell())? {
        let (row, column) = cell.get_position();
        let Some(text) = text(cell.get_value(), auto) else { continue };
        if last >= Some((row, column)) || column >= MOST_COLUMNS {
            return Err(damaged(file, FORMAT, "its cells are out of order"));
        }
        let mut next_column = 0;
        match last.replace((row, column)) {
            Some((same, before)) if same == row => next_column = before + 1,
            Some((finished, _)) => table.end_row(finished as usize),
            None => {}
        }
        table.push_empty_fields((column - next_column) as usize);
        table.push_field(text.as_bytes());
        cell_count += u64::from(column - next_column) + 1;
        if table.bytes() > LARGEST_SHEET {
            return Err(file
                .unreadable("its sheet holds more than 512 MiB, which is the limit")
                .hint("save it as CSV"));
        }
        if cell_count > MOST_CELLS {
            return Err(workbook::too_large(file, &format!("more than {MOST_CELLS} cells")));
        }
        env.check_interrupt()?;
    }
    last.into_iter().for_each(|(row, _)| table.end_row(row as usize));
    let origin = Arc::new(Origin::new(file, 0, Syntax::LINES, env));
    Ok(Box::new(std::iter::once(Ok(Block {
        table,
        origin,
        first_line: 0,
        bytes: file.bytes,
        unclosed: None,
    }))))
}

fn choose(
    book: &Xlsx<BufReader<Box<dyn Source>>>,
    auto: &Auto,
    file: &InputFile,
    env: &Env,
) -> Result<String> {
    let sheets = book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let shown: Vec<_> = sheets
        .clone()
        .filter(|it| it.visible == SheetVisible::Visible)
        .map(|it| it.name.as_str())
        .collect();
    let listed = format!("its sheets are {}", shown.join(", "));
    if let Some(wanted) = &auto.sheet {
        let found =
            sheets.map(|sheet| &sheet.name).find(|name| name.trim().eq_ignore_ascii_case(wanted));
        return found.cloned().ok_or_else(|| {
            Error::new(format!("'{}' has no sheet named '{wanted}'", file.name)).hint(listed)
        });
    }
    if let [first, second, ..] = shown[..] {
        let message = format!("only the sheet '{first}' of '{}' was loaded", file.name);
        env.warnings.add(
            Warning::new(message)
                .hint(format!("{listed}; name one, as in AutoStorage('-sheet {second}')")),
        );
    }
    shown
        .first()
        .map(|&name| name.to_owned())
        .ok_or_else(|| file.unreadable("it has no visible sheet"))
}

fn text(value: &DataRef, auto: &Auto) -> Option<String> {
    Some(match value {
        DataRef::Empty => return None,
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) if auto.decimal == Some(Mark::Comma) => {
            float(*number).replace('.', ",")
        }
        DataRef::Float(number) => float(*number),
        DataRef::Bool(flag) => flag.to_string(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::DateTime(time) => datetime(time),
        DataRef::Error(error) => error.to_string(),
    })
}

/// Written out in full, a huge number would pass for a code.
fn float(number: f64) -> String {
    if number.abs() < 1e18 { number.to_string() } else { format!("{number:.17e}") }
}

/// A duration, or a time with no day, is text such as `08:30:00`.
fn datetime(time: &ExcelDateTime) -> String {
    if time.is_duration() || time.as_f64() < 1.0 {
        let (sign, seconds) = (
            if time.as_f64() < 0.0 { "-" } else { "" },
            (time.as_f64().abs() * 86_400.0).round() as u64,
        );
        return format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    match time.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, 0) => format!("{year:04}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, milli) => {
            format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{milli:03}")
        }
    }
}
