//! Parses the fields of a block of text into columns, on demand.

use std::ops::Range;

use arrow::array::{LargeBinaryArray, LargeStringArray, NullBufferBuilder};
use arrow::buffer::{Buffer, OffsetBuffer};
use pigbook_data::cast::{self, CastFailures};
use pigbook_data::{
    Column, ListParts, Result, RunContext, Schema, Type, Warning, layout, number, text,
};

use super::TextBlock;
use crate::chunk::{ColumnSource, SelectedRows, describe_field};

/// The columns of a block of text. As in Pig's text loaders, each field is bytes that are cast to
/// the schema's type.
pub struct TextColumns {
    pub block: TextBlock,
    pub schema: Schema,
    pub empty_is_null: bool,
    /// An extra first field for every row: the file's name or path, for `-tagFile` or `-tagPath`.
    pub tag: Option<Vec<u8>>,
    /// The number of leading rows that were already reported as a title or header. Their failed
    /// casts get no second warning.
    pub headings: usize,
}

impl ColumnSource for TextColumns {
    fn len(&self) -> usize {
        self.block.table.len()
    }

    fn column(&self, index: usize, rows: SelectedRows) -> Result<Column> {
        let env = self.block.origin.env();
        if self.schema.element().is_some() {
            return self.whole_rows(rows, env);
        }
        let ty = self.schema.column(index);
        let mut failures = CastFailures::default();
        let column = match (index.checked_sub(usize::from(self.tag.is_some())), &ty) {
            (None, _) => {
                let tags = rows.iter().map(|_| self.tag.as_deref());
                cast::parse_column(tags, &ty, env, &mut failures)
            }
            (Some(at), Type::Raw) => Ok(Column::from_array(Type::Raw, self.gather(at, rows))),
            (Some(at), Type::Chararray) => {
                let place = |row| self.block.describe_row(rows.get(row));
                let field = || describe_field(&self.schema, index);
                Ok(strings(self.gather(at, rows), field, place, env))
            }
            (Some(at), _) => {
                let text = &self.block.table.text;
                let fields = rows.iter().map(|row| self.span(row, at).map(|span| &text[span]));
                cast::parse_column(fields, &ty, env, &mut failures)
            }
        };
        let column = column.map_err(|mut error| {
            error.message += &format!(" ({})", self.block.origin.file().name);
            error
        })?;
        if failures.count > 0 {
            self.report(failures, index, rows, env)?;
        }
        if let Some(at) = index.checked_sub(usize::from(self.tag.is_some())) {
            self.warn_of_lossy_cast(at, index, rows, &column);
        }
        Ok(column)
    }
}

impl TextColumns {
    pub fn new(block: TextBlock, schema: &Schema, empty_is_null: bool) -> Self {
        Self { block, schema: schema.clone(), empty_is_null, tag: None, headings: 0 }
    }

    #[inline]
    fn span(&self, row: usize, at: usize) -> Option<Range<usize>> {
        self.block.table.span(row, at).filter(|span| !(self.empty_is_null && span.is_empty()))
    }

    /// Copies field `at` of each row into an array.
    pub fn gather(&self, at: usize, rows: SelectedRows) -> LargeBinaryArray {
        gather(&self.block.table.text, rows.iter().map(|row| self.span(row, at)))
    }

    fn whole_rows(&self, rows: SelectedRows, env: &RunContext) -> Result<Column> {
        let table = &self.block.table;
        let mut fields = Vec::with_capacity(rows.len() * table.width(0));
        let mut offsets = vec![0];
        for row in rows.iter() {
            fields.extend(self.tag.as_deref().map(Some));
            fields.extend(
                (0..table.width(row)).map(|at| self.span(row, at).map(|it| &table.text[it])),
            );
            offsets.push(fields.len() as i64);
        }
        let element = self.schema.element().map_or(Type::Raw, |element| element.ty());
        let items =
            cast::parse_column(fields.into_iter(), &element, env, &mut CastFailures::default())?;
        let offsets = OffsetBuffer::new(offsets.into());
        ListParts { offsets, nulls: None, items: vec![items] }.into_column(self.schema.column(0))
    }

    /// Warns about casts that succeed but lose information, such as a fraction read as an int. Only
    /// a chunk's first rows are checked, to keep this cheap.
    fn warn_of_lossy_cast(&self, at: usize, index: usize, rows: SelectedRows, column: &Column) {
        const SAMPLE: usize = 16;
        let (is_misread, what, hint): (fn(&[u8]) -> bool, _, _) = match column.ty() {
            Type::Int | Type::Long => (
                |text| number::parse_double(text).is_some_and(|it| it.fract() != 0.0),
                "has fractions, which were cut off",
                "declare it as double; if a point parts thousands, load USING AutoStorage()",
            ),
            Type::DateTime => (
                |text| text.len() > 4 && text.iter().all(u8::is_ascii_digit),
                "has bare numbers, which were read as years",
                "load it as chararray or long, and convert it with ToDate",
            ),
            _ => return,
        };
        let read = rows.iter().take(SAMPLE).enumerate().filter(|&(nth, _)| !column.is_null(nth));
        let mut fields = read.filter_map(|(_, row)| Some((row, self.block.table.field(row, at)?)));
        if let Some((row, field)) = fields.find(|(_, field)| is_misread(field)) {
            let example = format!("{} ({})", text::excerpt(field), self.block.describe_row(row));
            let warning = Warning::new(format!("{} {what}", describe_field(&self.schema, index)));
            self.block.origin.env().warnings.add(warning.hint(hint).examples([example]));
        }
    }

    #[cold]
    fn report(
        &self,
        mut failures: CastFailures,
        index: usize,
        rows: SelectedRows,
        env: &RunContext,
    ) -> Result<()> {
        if !env.strict {
            let is_heading = |(row, _): &mut (usize, String)| rows.get(*row) < self.headings;
            failures.count -= failures.examples.extract_if(.., is_heading).count();
        }
        let place = |row| format!(" ({})", self.block.describe_row(rows.get(row)));
        let field = describe_field(&self.schema, index);
        failures.report(&field, &self.schema.column(index), env, place)
    }
}

/// Concatenates spans of `text` into an array. A missing span becomes a null.
#[inline]
fn gather(
    text: &[u8],
    spans: impl ExactSizeIterator<Item = Option<Range<usize>>>,
) -> LargeBinaryArray {
    let rows = spans.len();
    let mut nulls = NullBufferBuilder::new(rows);
    let mut starts = Vec::with_capacity(rows);
    let mut offsets = Vec::with_capacity(rows + 1);
    let mut total = 0;
    offsets.push(0);
    for span in spans {
        nulls.append(span.is_some());
        let span = span.unwrap_or_default();
        total += span.end - span.start;
        starts.push(span.start as u32);
        offsets.push(total as i64);
    }
    let bytes = layout::concat_texts(starts.iter().map(|&at| &text[at as usize..]), &offsets);
    let offsets = OffsetBuffer::new(offsets.into());
    LargeBinaryArray::new(offsets, Buffer::from_vec(bytes), nulls.finish())
}

/// Converts bytes to a chararray column, with a warning for fields that are not valid UTF-8.
pub fn strings(
    bytes: LargeBinaryArray,
    subject: impl Fn() -> String,
    place: impl Fn(usize) -> String,
    env: &RunContext,
) -> Column {
    let texts = LargeStringArray::try_from_binary(bytes.clone()).unwrap_or_else(|_| {
        let fields = bytes.iter().map(Option::unwrap_or_default).enumerate();
        let bad = fields.filter(|(_, field)| str::from_utf8(field).is_err());
        let example = |(row, field)| format!("{} ({})", text::excerpt(field), place(row));
        let message = format!("{} has bytes that are not UTF-8, which became \u{FFFD}", subject());
        let hint = "name the file's encoding, as in USING AutoStorage('-encoding windows-1252'), \
                    or load the field as bytearray to keep its bytes";
        let warning = Warning::new(message).hint(hint).count(bad.clone().count());
        env.warnings.add(warning.examples(bad.map(example)));
        bytes.iter().map(|field| field.map(String::from_utf8_lossy)).collect()
    });
    Column::from_array(Type::Chararray, texts)
}
