//! The wording and number formats that text, HTML and pictures share.

pub(crate) mod chart;
pub(crate) mod diff;
pub(crate) mod example;
pub(crate) mod labels;
pub(crate) mod pivot;
pub(crate) mod profile;

use std::time::Duration;

use pigbook_session::{Cell, Progress, Schema, Statistics, Table, Transfer};

use crate::sanitize::clip;

/// The maximum number of characters shown of an alias, a field name or a path.
const MAX_NAME_CHARS: usize = 100;

pub(crate) const ALIAS_COLUMNS: [(&str, bool); 3] =
    [("alias", false), ("fields", false), ("statement", false)];

/// Formats progress, as in `45% · 1.2 GB of 2.7 GB · 3,000,000 rows · 4 s left`.
pub fn progress_text(progress: &Progress) -> String {
    let Progress { bytes_read: read, bytes_total: total, records_read, elapsed } = *progress;
    let rows = pluralize(records_read, "row");
    if read == 0 || read >= total {
        return format!("{} and {rows} read · working for {} s", size(read), elapsed.as_secs());
    }
    let left = (elapsed.as_secs_f64() * (total - read) as f64 / read as f64).ceil();
    let percent = (100.0 * read as f64 / total as f64).floor();
    format!("{percent}% · {} of {} · {rows} · {left} s left", size(read), size(total))
}

/// Formats a run's statistics: one line for each input, output and counter, and one for the time.
pub(crate) fn statistics(statistics: &Statistics) -> Vec<String> {
    let line = |verb, preposition, transfer: &Transfer| {
        let (records, place) = (pluralize(transfer.records, "record"), name(&transfer.location));
        let size = if transfer.cached { "cached".into() } else { size(transfer.bytes) };
        format!("{verb} {records} ({size}) {preposition} {place}")
    };
    let read = statistics.read.iter().map(|transfer| line("Read", "from", transfer));
    let written = statistics.written.iter().map(|transfer| line("Stored", "in", transfer));
    let counters = statistics.counters.iter().map(|counter| {
        format!("Counter {} / {}: {}", name(&counter.group), name(&counter.name), counter.value)
    });
    let took = format!("Took {}", time(statistics.elapsed));
    read.chain(written).chain(counters).chain([took]).collect()
}

/// Formats a table's row count, as in `totals: first 100 of 2,500 rows`.
pub(crate) fn table_size(table: &Table, shown: usize) -> String {
    let size = match table.total {
        Some(total) if total == shown as u64 => pluralize(total, "row"),
        Some(total) => format!("first {shown} of {}", pluralize(total, "row")),
        None => format!("first {}", pluralize(shown as u64, "row")),
    };
    let size = match shown < table.rows.len() {
        true => format!("{size} · raise pigbook.display.bytes to see {}", table.rows.len()),
        false => size,
    };
    if table.alias.is_empty() { size } else { format!("{}: {size}", name(&table.alias)) }
}

pub(crate) fn name(text: &str) -> String {
    clip(text, MAX_NAME_CHARS)
}

/// Joins a statement's lines into one, and truncates it to `limit` characters.
pub(crate) fn one_line(statement: &str, limit: usize) -> String {
    clip(&statement.lines().map(str::trim).collect::<Vec<_>>().join(" "), limit)
}

pub(crate) fn field_names(schema: &Schema) -> String {
    let names: Vec<_> = (0..schema.fields().len()).map(|at| column(schema, at).0).collect();
    if names.is_empty() { "unknown".into() } else { names.join(", ") }
}

/// Returns a column's name and type name. A column beyond the schema's fields is named by position.
pub(crate) fn column(schema: &Schema, index: usize) -> (String, &'static str) {
    let field = schema.fields().get(index);
    let given = field.and_then(|field| field.name.as_deref());
    (given.map_or_else(|| format!("${index}"), name), field.map_or("", |field| field.ty.name()))
}

/// Formats a value as Pig prints it, on one line of at most `limit` characters.
pub fn value(cell: &Cell, limit: usize) -> String {
    let mut text = String::new();
    write_value(cell, &mut text, limit.saturating_mul(4));
    if *cell == Cell::Null { "NULL".into() } else { clip(&text, limit) }
}

fn write_value(cell: &Cell, out: &mut String, max_bytes: usize) {
    let write_tuple = |cells: &Vec<Cell>, out: &mut String| {
        write_list(["(", ")"], cells, cells.len(), out, |cell, out| {
            write_value(cell, out, max_bytes)
        });
    };
    match cell {
        _ if out.len() > max_bytes => {}
        Cell::Null => {}
        Cell::Number(text) | Cell::Text { text, cut: 0 } => out.push_str(text),
        Cell::Text { text, .. } => out.extend([text, "…"]),
        Cell::Tuple(cells) => write_tuple(cells, out),
        Cell::Bag { rows, total } => write_list(["{", "}"], rows, *total, out, write_tuple),
        Cell::Map { entries, total } => {
            write_list(["[", "]"], entries, *total, out, |(key, value), out| {
                out.extend([key, "#"]);
                write_value(value, out, max_bytes);
            });
        }
    }
}

fn write_list<T>(
    [open, close]: [&str; 2],
    items: &[T],
    total: usize,
    out: &mut String,
    write_item: impl Fn(&T, &mut String),
) {
    out.push_str(open);
    for (index, item) in items.iter().enumerate() {
        out.extend((index > 0).then_some(','));
        write_item(item, out);
    }
    out.extend((total > items.len()).then_some(",…").into_iter().chain([close]));
}

/// Formats a count with its noun, as in `1 row` or `1,200 rows`.
pub(crate) fn pluralize(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", with_thousands_separators(count), if count == 1 { "" } else { "s" })
}

pub(crate) fn with_thousands_separators(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", with_thousands_separators(count / 1000), count % 1000),
    }
}

fn size(bytes: u64) -> String {
    let units = [(1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB")];
    match units.into_iter().find(|(unit, _)| bytes as f64 >= *unit) {
        Some((unit, name)) => format!("{:.1} {name}", bytes as f64 / unit),
        None => pluralize(bytes, "byte"),
    }
}

pub(crate) fn time(elapsed: Duration) -> String {
    match elapsed.as_millis() {
        0 => "under 1 ms".into(),
        millis @ 1..1000 => format!("{millis} ms"),
        _ => format!("{:.1} s", elapsed.as_secs_f64()),
    }
}
