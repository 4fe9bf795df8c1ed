//! Infers one schema for all the CSV files or sheets of a LOAD, matching their columns by name.

use std::collections::HashMap;
use std::sync::Arc;

use pigbook_data::{Field, Result, RunContext, Type, Warning};
use serde::{Deserialize, Serialize};

use super::dialect;
use super::file_inference::{InferenceAttempt, InferredFileStats};
use super::layout::TableLayout;
use super::source::TableDialect;
use crate::InputFile;
use crate::auto::options::AutoStorageFormat;
use crate::auto::values::{FileLocaleHints, ValueFormat, infer};
use crate::auto::{AutoStorageOptions, empty_file_error};
use crate::typed::names::{field_names, taken_name_warnings};

/// The schema inferred for the CSV files or sheets of a LOAD, and how to read each file.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InferredTableSchema {
    pub fields: Vec<Field>,
    /// For each field, an optional warning that explains why its type may not be the expected one.
    pub warnings: Vec<Option<Warning>>,
    /// How to read each file, in the LOAD's order. The entry is `None` for a file with no rows.
    pub files: Vec<Option<Arc<FileColumnMapping>>>,
    pub is_complete: bool,
}

/// How to read one file: its layout, and the source column of each field.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileColumnMapping {
    pub layout: TableLayout,
    /// For each field, its column index and value format in this file, or `None` if the file lacks
    /// the field.
    pub columns: Vec<Option<(usize, ValueFormat)>>,
    /// See [`InferredFileStats::record_offsets`].
    pub(super) record_offsets: Vec<(u64, u64)>,
}

impl InferredTableSchema {
    /// Infers the schema from `files`. `rows(i)` is the number of rows to sample from file `i`.
    pub fn infer(
        auto: &AutoStorageOptions,
        files: &[InputFile],
        formats: &[AutoStorageFormat],
        rows: impl Fn(usize) -> usize,
        env: &RunContext,
    ) -> Result<Self> {
        let stats = |(at, file): (usize, &InputFile)| {
            let source = match formats[at] {
                AutoStorageFormat::Xlsx => TableDialect::Sheet,
                _ => dialect::detect(auto, file, env)?,
            };
            InferenceAttempt { auto, file, source, rows: rows(at), env }.infer()
        };
        let file_stats = files.iter().enumerate().map(stats).collect::<Result<Vec<_>>>()?;
        let (headings, places) = match_columns(files, &file_stats)?;
        let names = field_names(headings.iter().map(String::as_str));
        let hints = |(file, stats): (&InputFile, &Option<InferredFileStats>)| {
            stats.as_ref().map(|it| {
                FileLocaleHints::of(&file.name, it.layout.source.delimiter(), &it.inferrers)
            })
        };
        let hints: Vec<_> = files.iter().zip(&file_stats).map(hints).collect();
        let mut columns = vec![vec![None; names.len()]; files.len()];
        let (mut fields, mut warnings) = (Vec::new(), Vec::new());
        for (index, ((name, heading), places)) in
            names.iter().zip(&headings).zip(&places).enumerate()
        {
            let inferrer = |&(file, at): &(usize, usize)| {
                Some((&file_stats[file].as_ref()?.inferrers[at], hints[file].as_ref()?))
            };
            let inferred =
                infer(auto, name, heading, &places.iter().filter_map(inferrer).collect::<Vec<_>>());
            for (&(file, at), value_format) in places.iter().zip(inferred.value_formats) {
                columns[file][index] = Some((at, value_format));
            }
            let given = auto.type_override(name);
            let ty: Type = given.cloned().unwrap_or(inferred.ty);
            let logical_type = inferred.logical_type.filter(|_| ty == Type::DateTime);
            let original = if heading.is_empty() { name } else { heading };
            fields.push(Field::loaded(name, original, ty).with_logical_type(logical_type));
            warnings.push(inferred.warning.filter(|_| given.is_none()));
        }
        for (warning, taken) in warnings.iter_mut().zip(taken_name_warnings(&fields)) {
            *warning = taken.or(warning.take());
        }
        let is_complete = file_stats.iter().flatten().all(|stats| stats.is_complete);
        let reading =
            |(stats, columns): (Option<InferredFileStats>, Vec<Option<(usize, ValueFormat)>>)| {
                let InferredFileStats { layout, inferrers, record_offsets, .. } = stats?;
                // Ignore unused trailing columns, so that a trailing delimiter in the header does not
                // make every row too short.
                let used = columns.iter().flatten().map(|(at, _)| at + 1).max().unwrap_or(0);
                let width = Some(used.max(inferrers.len().min(2)));
                let layout = TableLayout { width, ..layout };
                Some(Arc::new(FileColumnMapping { layout, columns, record_offsets }))
            };
        let files = file_stats.into_iter().zip(columns).map(reading).collect();
        Ok(Self { fields, warnings, files, is_complete })
    }
}

/// For each merged column, the (file index, column index) of each of its occurrences.
type MergedColumnSources = Vec<Vec<(usize, usize)>>;

/// Matches columns across files. Returns the merged headings in order of first appearance, and
/// where each column occurs.
fn match_columns(
    files: &[InputFile],
    file_stats: &[Option<InferredFileStats>],
) -> Result<(Vec<String>, MergedColumnSources)> {
    let mut file_stats: Vec<_> =
        file_stats.iter().enumerate().filter_map(|(at, it)| Some((at, it.as_ref()?))).collect();
    // A file with no header uses the columns of one that has a header, as when a large CSV was
    // split into parts. So files with headers go first.
    file_stats.sort_by_key(|(_, stats)| stats.headings.is_none());
    let &(first, model) = file_stats.first().ok_or_else(|| empty_file_error(&files[0]))?;
    let mut all = CrossFileColumnMerger::default();
    for &(file, stats) in &file_stats {
        let mismatch = |cause: String| {
            files[file].unreadable(format!("{cause} '{}'", files[first].name)).hint(
                "load files of different tables apart; if the files have no header, use AutoStorage('-header none')",
            )
        };
        let headings = stats.headings.as_ref().or(model.headings.as_ref());
        if stats.headings.is_none() && headings.is_some_and(|it| it.len() != stats.inferrers.len())
        {
            return Err(mismatch("it has no header, and another number of columns than".into()));
        }
        let heading = |at: usize| headings.and_then(|all| all.get(at)).map_or("", String::as_str);
        let last_used = stats.inferrers.iter().rposition(|inferrer| !inferrer.is_empty());
        let is_column = |&at: &usize| {
            !heading(at).is_empty()
                || !stats.inferrers[at].is_empty()
                || (headings.is_none() && Some(at) < last_used)
        };
        let own: Vec<_> =
            (0..stats.inferrers.len()).filter(is_column).map(|at| (at, heading(at))).collect();
        if all.add(file, &own) == 0 && file != first {
            return Err(mismatch("it has none of the columns of".into()));
        }
    }
    Ok((all.headings, all.places))
}

/// Merges the columns of several files into one list, matching them by heading.
#[derive(Default)]
struct CrossFileColumnMerger {
    headings: Vec<String>,
    places: MergedColumnSources,
    /// The column indexes by exact heading. A column with no heading is keyed by its position.
    /// `folded` is the same by normalized heading.
    exact: HashMap<String, Vec<usize>>,
    folded: HashMap<String, Vec<usize>>,
}

impl CrossFileColumnMerger {
    /// Adds a file's columns, and returns how many of them matched columns of earlier files.
    fn add(&mut self, file: usize, own: &[(usize, &str)]) -> usize {
        let key = |&(at, heading): &(usize, &str)| {
            if heading.is_empty() { format!("\0{at}") } else { heading.to_owned() }
        };
        let mut uses = HashMap::new();
        let exact = |column: &(usize, &str)| {
            let nth = uses.entry(key(column)).and_modify(|nth| *nth += 1).or_insert(0);
            self.exact.get(&key(column))?.get(*nth).copied()
        };
        let exact: Vec<Option<usize>> = own.iter().map(exact).collect();
        let (known, mut is_taken) = (self.headings.len(), vec![false; self.headings.len()]);
        exact.iter().flatten().for_each(|&index| is_taken[index] = true);
        for (column, exact) in own.iter().zip(exact) {
            let similar = || match self.folded.get(&normalize_heading(&key(column)))?[..] {
                [index] if index < known && !is_taken[index] => Some(index),
                _ => None,
            };
            let index = exact.or_else(similar).unwrap_or(self.headings.len());
            if index < known {
                is_taken[index] = true;
            } else {
                self.exact.entry(key(column)).or_default().push(index);
                self.folded.entry(normalize_heading(&key(column))).or_default().push(index);
                self.headings.push(column.1.to_owned());
                self.places.push(Vec::new());
            }
            self.places[index].push((file, column.0));
        }
        is_taken.into_iter().filter(|&is_taken| is_taken).count()
    }
}

/// Normalizes case and word separators, so that `First Name` matches `first_name` but `Change %`
/// does not match `Change $`.
fn normalize_heading(heading: &str) -> String {
    let heading = heading.to_lowercase();
    let words = heading.split([' ', '_', '\n']).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}
