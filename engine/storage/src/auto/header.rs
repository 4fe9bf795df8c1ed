//! Finds where a table starts, below any title, and whether it starts with a header.

use super::cell::is_placeholder;
use super::tally::is_typed;

/// How far down a header is looked for.
const DEEPEST: usize = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Start {
    pub row: usize,
    pub is_header: bool,
}

/// `rows` are the first that are not blank, with their cells trimmed.
pub fn find(rows: &[Vec<String>]) -> Start {
    // The later rows show what the table is like, whatever stands above it.
    let body = &rows[(rows.len() / 2).min(DEEPEST)..];
    let cells = |at: usize| {
        body.iter()
            .filter_map(move |row| row.get(at))
            .filter(|it| !it.is_empty() && !is_placeholder(it))
    };
    let width = body.iter().map(Vec::len).max().unwrap_or(0);
    let typed: Vec<usize> = (0..width)
        .filter(|&at| {
            cells(at).any(|it| is_typed(it))
                && cells(at).filter(|it| is_typed(it)).count() * 2 >= cells(at).count()
        })
        .collect();
    let filled = |row: &Vec<String>| row.iter().filter(|cell| !cell.is_empty()).count();
    let mut counts: Vec<usize> = body.iter().map(filled).collect();
    counts.sort_unstable();
    let usual = counts.get(counts.len() / 2).copied().unwrap_or(0);
    let is_wide = |row: &Vec<String>| filled(row) * 2 > usual;
    // A table that pandas wrote has no name for its first column.
    let names = |row: &Vec<String>| {
        filled(row) + usize::from(row.first().is_some_and(String::is_empty) && usual > 2)
    };
    let is_data = |row: &Vec<String>| {
        let cells = || {
            typed
                .iter()
                .filter_map(|&at| row.get(at))
                .filter(|it| !it.is_empty() && !is_placeholder(it))
        };
        let values = cells().filter(|it| is_typed(it)).count();
        is_wide(row) && values > 0 && values * 2 >= cells().count() && !has_run_of_years(row)
    };
    let top = &rows[..rows.len().min(DEEPEST)];
    // Details of an export, such as "Date,2024-03-01", look like data but are narrower.
    let first_data =
        top.iter().position(|row| is_data(row) && (filled(row) > 2 || filled(row) >= usual));
    let above =
        top[..first_data.unwrap_or(top.len())].iter().enumerate().filter(|(_, row)| is_wide(row));
    let header = match first_data {
        Some(_) => above.rev().max_by_key(|(_, row)| names(row)),
        None => above.clone().find(|(_, row)| names(row) >= usual.min(3)),
    };
    match (header, first_data) {
        (Some((row, _)), _) => Start { row, is_header: true },
        (None, data) => Start {
            row: top.iter().position(is_wide).or(data).unwrap_or(0),
            is_header: data.is_none(),
        },
    }
}

/// Tables with a column for each year have numbers for names.
fn has_run_of_years(row: &[String]) -> bool {
    let year = |cell: &String| cell.parse::<u16>().ok().filter(|year| (1800..2200).contains(year));
    let years: Vec<_> = row.iter().map(year).collect();
    years
        .windows(3)
        .any(|run| matches!(*run, [Some(a), Some(b), Some(c)] if b == a + 1 && c == b + 1))
}
