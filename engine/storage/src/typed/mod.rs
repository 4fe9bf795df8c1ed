//! Code shared by the formats that store typed values, such as Parquet, Avro, JSON and BinStorage.

pub mod adapter;
pub mod export;
pub mod frame;
pub mod import;
pub mod interchange;
pub mod losses;
pub mod merge;
pub mod names;
pub mod observed;
pub mod panics;

use arrow::array::UInt64Array;
use pigbook_data::cast::{self, CastFailures};
use pigbook_data::{Column, ColumnBuilder, Error, Result, RunContext, Schema, Type, Value};
use pigbook_filesystem::disk;

use crate::InputFile;
use crate::chunk::{ColumnSource, SelectedRows, describe_field};
use crate::interface::ScanRequest;

/// The schema to which a scan casts its values, with the file to name in errors.
#[derive(Clone)]
pub struct ScanCastContext {
    pub schema: Schema,
    pub file: InputFile,
    pub env: RunContext,
}

impl ScanCastContext {
    pub fn of(scan: &ScanRequest) -> Self {
        Self { schema: scan.schema.clone(), file: scan.file.clone(), env: scan.env.clone() }
    }

    /// Returns whether the field at `index` is needed, or has been pruned by projection pushdown.
    pub fn is_projected(&self, index: usize) -> bool {
        self.schema.element().is_some()
            || self.schema.fields().get(index).is_some_and(|field| field.ty != Type::Null)
    }

    /// Casts `values` to the type of the field at `index`, one by one.
    pub fn convert(&self, index: usize, values: impl Iterator<Item = Value>) -> Result<Column> {
        let ty = self.schema.column(index);
        let (mut builder, mut failures) = (ColumnBuilder::new(&ty), CastFailures::default());
        for value in values {
            let value = cast::convert(value, &ty, &self.env, &mut failures);
            builder.push(&value.map_err(|error| self.add_file_name(error))?);
        }
        let place = |_| format!(" ({})", self.file.name);
        failures.report(&describe_field(&self.schema, index), &ty, &self.env, place)?;
        builder.finish()
    }

    fn add_file_name(&self, mut error: Error) -> Error {
        error.message += &format!(" ({})", self.file.name);
        error
    }
}

/// A batch that was decoded into columns. A column that is `None` is all null.
pub struct ColumnMajorBatch {
    pub columns: Vec<Option<Column>>,
    pub rows: usize,
    pub target: ScanCastContext,
}

impl ColumnSource for ColumnMajorBatch {
    fn len(&self) -> usize {
        self.rows
    }

    fn column(&self, index: usize, rows: SelectedRows) -> Result<Column> {
        let ScanCastContext { schema, env, .. } = &self.target;
        if schema.element().is_some() {
            let field = |column: &Option<Column>, row| {
                column.as_ref().map_or(Value::Null, |column| column.value(row))
            };
            let tuple = |row| Value::Tuple(self.columns.iter().map(|it| field(it, row)).collect());
            return self.target.convert(index, rows.iter().map(tuple));
        }
        let Some(Some(column)) = self.columns.get(index) else {
            return Ok(Column::nulls(schema.column(index), rows.len()));
        };
        let column = match rows.as_range() {
            Some(run) => column.slice(run.start, run.len()),
            None => column.take(&UInt64Array::from_iter_values(rows.iter().map(|it| it as u64)))?,
        };
        cast::cast(&column, &schema.column(index), &describe_field(schema, index), env)
            .map_err(|error| self.target.add_file_name(error))
    }
}

/// A batch that was decoded into rows of values.
pub struct RowMajorBatch {
    pub rows: Vec<Vec<Value>>,
    pub target: ScanCastContext,
}

impl ColumnSource for RowMajorBatch {
    fn len(&self) -> usize {
        self.rows.len()
    }

    fn column(&self, index: usize, rows: SelectedRows) -> Result<Column> {
        let value = |row: usize| match self.target.schema.element() {
            Some(_) => Value::Tuple(self.rows[row].clone()),
            None => self.rows[row].get(index).cloned().unwrap_or_default(),
        };
        self.target.convert(index, rows.iter().map(value))
    }
}

/// Iterates over a batch row by row, for storers that write one row at a time.
pub fn rows_of<'a>(
    schema: &'a Schema,
    columns: &[Column],
) -> impl Iterator<Item = Vec<Value>> + 'a {
    let arrays: Vec<_> = columns.iter().map(|column| column.array().clone()).collect();
    (0..columns.first().map_or(0, Column::len)).map(move |row| schema.row(&arrays, row))
}

/// Runs a third-party decoder on a user's file. Errors, and the panics that corrupt input can
/// cause, become an error that names the file.
pub fn decode<T, E: std::fmt::Display>(
    file: &InputFile,
    format: &str,
    decoder: impl FnOnce() -> Result<T, E>,
) -> Result<T> {
    match panics::catch_quietly(decoder) {
        Some(result) => result.map_err(|cause| corrupt_file_error(file, format, cause)),
        None => Err(corrupt_file_error(file, format, "its contents contradict one another")),
    }
}

pub fn corrupt_file_error(file: &InputFile, format: &str, cause: impl std::fmt::Display) -> Error {
    let hint = format!("the file is cut short or damaged, or is not {format}");
    file.store_error().unwrap_or_else(|| file.unreadable(cause).hint(hint))
}

/// Returns an error if `file` is a pipe, which has no size and would pass for an empty file.
pub fn refuse_pipe(file: &InputFile) -> Result<()> {
    match file.local_path().filter(|_| file.bytes == 0).map(disk::check_regular_file) {
        Some(Err(_)) => Err(file
            .unreadable("this format cannot be read from a pipe")
            .hint("copy it to a file first, with cp")),
        _ => Ok(()),
    }
}

/// Returns a map's entries in the iteration order of Java's `HashMap`, which is the order in which
/// Pig writes them.
pub fn in_java_order(entries: &[(String, Value)]) -> Vec<&(String, Value)> {
    let buckets = (entries.len() * 4).div_ceil(3).next_power_of_two().max(16);
    let mut ordered: Vec<_> = entries.iter().collect();
    ordered.sort_by_cached_key(|(key, _)| {
        let hash = pigbook_data::text::java_hash(key) as u32;
        (hash ^ (hash >> 16)) as usize % buckets
    });
    ordered
}
