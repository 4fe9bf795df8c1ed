//! Reads a CSV file or sheet with the layout and types that were inferred for it.

use std::collections::BTreeMap;
use std::sync::Arc;

use pigbook_data::text::excerpt;
use pigbook_data::{Column, ColumnBuilder, Error, Result, Type, Value, Warning};

use super::inferred_schema::{FileColumnMapping, InferredTableSchema};
use super::layout::RowRole;
use super::rejects;
use super::source::cell;
use crate::Chunks;
use crate::auto::AutoStorageOptions;
use crate::auto::values::ValueParseError;
use crate::chunk::{ColumnSource, SelectedRows, chunks};
use crate::formats::text::{SplitLineNumbering, TextBlock};
use crate::interface::ScanRequest;
use crate::typed::ScanCastContext;

/// Reads a range of one file. `position` is the file's index in the inferred schema.
pub fn read(
    auto: &AutoStorageOptions,
    inferred: &Arc<InferredTableSchema>,
    position: usize,
    scan: ScanRequest,
) -> Result<Chunks> {
    let Some(reading) = inferred.files[position].clone() else {
        return Ok(Box::new(std::iter::empty()));
    };
    let source = &reading.layout.source;
    if let Some(syntax) = source.syntax().filter(|_| scan.range.start > 0) {
        let file_start = SplitLineNumbering::new(scan.file, 0, syntax, scan.env);
        file_start.add_record_offsets(&reading.record_offsets);
    }
    let blocks = source.blocks(auto, scan.file, scan.range.clone(), scan.chunk_rows, scan.env)?;
    let reader = Arc::new(TableReadContext {
        auto: auto.clone(),
        inferred: inferred.clone(),
        reading,
        target: ScanCastContext::of(&scan),
    });
    if scan.range.start == 0 {
        reader.warnings().for_each(|warning| scan.env.warnings.add(warning));
    }
    let batches = blocks.map(move |block| {
        let block = block?;
        let (rows, bytes) = (reader.data_rows(&block)?, block.bytes);
        Ok((TextCellBatch { block, rows, reader: reader.clone() }, bytes))
    });
    Ok(chunks(batches, scan.chunk_rows))
}

/// The state shared by all batches that AutoStorage reads from one CSV file or sheet.
struct TableReadContext {
    auto: AutoStorageOptions,
    inferred: Arc<InferredTableSchema>,
    reading: Arc<FileColumnMapping>,
    target: ScanCastContext,
}

impl TableReadContext {
    /// Returns the warnings from inference for this file and for the fields that the script reads.
    fn warnings(&self) -> impl Iterator<Item = Warning> {
        let ScanCastContext { schema, file, .. } = &self.target;
        let fields = schema.fields().iter().zip(&self.inferred.fields).enumerate();
        let read = fields.filter(|(_, (wanted, _))| wanted.ty != Type::Null);
        let of_fields = read.filter_map(|(at, (wanted, own))| match self.reading.columns[at] {
            Some(_) => self.inferred.warnings[at].clone().filter(|_| wanted.ty == own.ty),
            None => {
                let name = own.name.as_deref().unwrap_or_default();
                let message =
                    format!("some files have no column `{name}`, so it is null in their rows");
                let hint = "if they have it under another heading, load them apart and rename it; \
                            a folder such as `year=2024` does fill in the column of its name";
                Some(Warning::new(message).hint(hint).examples([file.name.clone()]))
            }
        });
        self.reading.layout.warnings.iter().cloned().chain(of_fields)
    }

    /// Returns the indexes of the block's rows to load, and warns about rows that are not ordinary
    /// data.
    fn data_rows(&self, block: &TextBlock) -> Result<Vec<u32>> {
        let (table, layout) = (&block.table, &self.reading.layout);
        let (roles, _) =
            rejects::classify(&self.auto, &self.inferred, &self.reading, block, &self.target.env)?;
        let (mut rows, mut odd) = (Vec::with_capacity(roles.len()), BTreeMap::<_, Vec<_>>::new());
        for (row, &role) in roles.iter().enumerate() {
            rows.extend(layout.should_load(role).then_some(row as u32));
            if role != RowRole::Data {
                odd.entry(role).or_default().push(row);
            }
        }
        // Inference drops a column that has no heading and no value in the sample. A later value in
        // it is an error.
        let mut is_unused = vec![true; layout.width.unwrap_or(0)];
        self.reading.columns.iter().flatten().for_each(|(at, _)| is_unused[*at] = false);
        for at in (0..is_unused.len()).filter(|&at| is_unused[at]) {
            if let Some(&row) = rows.iter().find(|&&row| !cell(table, row as usize, at).is_empty())
            {
                return Err(layout.too_wide_error(block, row as usize));
            }
        }
        for (role, rows) in odd {
            let warning = match (&self.auto.rejects, self.warning_text(role)) {
                (Some(path), _) if role == RowRole::Rejected => crate::auto::rejects::warning(path),
                (_, Some((message, hint))) => Warning::new(message).hint(hint),
                _ => continue,
            };
            let warning = warning.count(rows.len());
            let examples = rows.into_iter().map(|row| layout.example(block, row));
            self.target.env.warnings.add(warning.examples(examples));
        }
        Ok(rows)
    }

    fn warning_text(&self, role: RowRole) -> Option<(&'static str, &'static str)> {
        Some(match role {
            RowRole::Short => (
                "rows with fewer values than the table has columns were filled with nulls",
                "check that the file is whole, and that values with line breaks are in quotes",
            ),
            RowRole::Total if self.auto.keeps_totals.is_none() => (
                "a row that looks like a total was loaded as data",
                "leave it out with AutoStorage('-totals skip'), or confirm it with '-totals keep'",
            ),
            RowRole::Empty if self.auto.keeps_empty_rows.is_none() => (
                "empty rows were passed over",
                "confirm it with AutoStorage('-empty skip'), or load them as nulls with '-empty keep'",
            ),
            RowRole::RepeatedHeader => (
                "rows that repeat the header were passed over",
                "if the first row is data too, use AutoStorage('-header none')",
            ),
            RowRole::Comment => (
                "lines that start with # were taken for comments and passed over",
                "if one is data, put quotes around its first value",
            ),
            _ => return None,
        })
    }
}

/// A batch of rows split into text cells. A column is parsed only when it is requested.
struct TextCellBatch {
    block: TextBlock,
    rows: Vec<u32>,
    reader: Arc<TableReadContext>,
}

impl ColumnSource for TextCellBatch {
    fn len(&self) -> usize {
        self.rows.len()
    }

    fn column(&self, index: usize, rows: SelectedRows) -> Result<Column> {
        let TableReadContext {
            auto,
            inferred,
            reading,
            target: ScanCastContext { schema, env, .. },
        } = &*self.reader;
        let (table, ty) = (&self.block.table, schema.column(index));
        let Some(Some((at, value_format))) = reading.columns.get(index) else {
            return Ok(Column::nulls(ty, rows.len()));
        };
        let name = inferred.fields[index].name.as_deref().unwrap_or_default();
        let is_chosen = ty != inferred.fields[index].ty || auto.type_override(name).is_some();
        let is_text = matches!(ty, Type::Chararray | Type::Raw);
        let (mut builder, mut nulled) = (ColumnBuilder::new(&ty), Vec::new());
        let (mut other_units, may_be_plain) = (Vec::new(), !is_text && auto.nulls.is_empty());
        for row in rows.iter().map(|nth| self.rows[nth] as usize) {
            if may_be_plain
                && value_format
                    .push_plain(table.bare_field(row, *at), &ty, env, &mut builder)
                    .is_some()
            {
                continue;
            }
            let text = cell(table, row, *at);
            let is_marked = || reading.layout.quotes_mark_text && table.is_quoted(row, *at);
            if reading.layout.source.is_uncalculated(text) {
                return Err(uncalculated_formula_error(name, &self.block.describe_row(row)));
            } else if auto.is_null(text) {
                builder.push_null();
            } else if is_text && is_marked() && !self.is_null_row(row) {
                builder.push_bytes(table.field(row, *at).unwrap_or_default());
            } else if text.is_empty() {
                builder.push_null();
            } else if is_text {
                builder.push_bytes(text);
            } else {
                match value_format.push(text, &ty, is_chosen, env, &mut builder) {
                    Ok(()) if is_chosen && ty.is_number() && value_format.has_other_unit(text) => {
                        other_units.push(row)
                    }
                    Ok(()) => {}
                    Err(_) if text == b"NaN" && ty == Type::Double && is_marked() => {
                        builder.push(&Value::Double(f64::NAN))
                    }
                    Err(cause)
                        if cause == ValueParseError::NullPlaceholder
                            || (cause == ValueParseError::TypeMismatch && is_chosen) =>
                    {
                        nulled.push(row);
                        builder.push_null();
                    }
                    Err(cause) => {
                        let place = self.block.describe_row(row);
                        return Err(cause.into_error(text, name, &ty, &place));
                    }
                }
            }
        }
        self.report_nulled(&nulled, name, *at, &ty)?;
        self.report_other_units(&other_units, name, *at);
        builder.finish()
    }
}

impl TextCellBatch {
    /// Returns whether the row is `"",""`, which is how programs write a row of nulls so that
    /// readers do not skip it.
    fn is_null_row(&self, row: usize) -> bool {
        let table = &self.block.table;
        table.fields(row).all(<[u8]>::is_empty)
            && (0..table.width(row)).all(|at| table.is_quoted(row, at))
    }

    fn example(&self, row: usize, at: usize) -> String {
        format!("{} ({})", excerpt(cell(&self.block.table, row, at)), self.block.describe_row(row))
    }

    fn report_other_units(&self, rows: &[usize], name: &str, at: usize) {
        if rows.is_empty() {
            return;
        }
        let env = &self.reader.target.env;
        let message = format!("the numbers in the field `{name}` are not all in one unit");
        let hint = "units are removed, and never converted: load the field as a chararray to \
                    convert them, or set these rows aside with -type and -rejects";
        let examples = rows.iter().map(|&row| self.example(row, at));
        env.warnings.add(Warning::new(message).hint(hint).count(rows.len()).examples(examples));
    }

    fn report_nulled(&self, nulled: &[usize], name: &str, at: usize, ty: &Type) -> Result<()> {
        let Some(&first) = nulled.first() else { return Ok(()) };
        let (env, ty) = (&self.reader.target.env, ty.name());
        let text = |row| cell(&self.block.table, row, at);
        let example = |&row: &usize| self.example(row, at);
        let hint = format!(
            "if that is how the file says \"no value\", name it: AutoStorage('-null {}')",
            excerpt(text(first)).trim_matches('\'')
        );
        if env.strict {
            let message = format!("the field `{name}` cannot be read as {ty}: {}", example(&first));
            return Err(Error::new(message).hint(hint));
        }
        let warning =
            Warning::new(format!("the field `{name}` could not be read as {ty} and became null"));
        env.warnings
            .add(warning.hint(hint).count(nulled.len()).examples(nulled.iter().map(example)));
        Ok(())
    }
}

fn uncalculated_formula_error(name: &str, place: &str) -> Error {
    Error::new(format!("the field `{name}` has a formula that was never calculated ({place})"))
        .hint("open the workbook in a spreadsheet and save it, which stores the results of its formulas")
}
