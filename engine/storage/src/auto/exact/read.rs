//! A loader of delimited text that trims no value, skips no row and infers no type.

use std::sync::Arc;

use arrow::array::LargeBinaryBuilder;
use arrow::buffer::OffsetBuffer;
use pigbook_data::{Column, Error, ListParts, OpenSchemaFieldType, Result, Schema, Type};
use serde::{Deserialize, Serialize};

use crate::chunk::{ColumnSource, SelectedRows, chunks};
use crate::formats::text::{Quoting, TextBlock, TextBlockReader, TextSyntax};
use crate::interface::{FormatDeclaration, InputFormat, ScanRequest, loader};
use crate::{Chunks, InputFile, Loader};

const CLASS: &str = "pigbook.ExactText";

pub static DECLARATION: FormatDeclaration = FormatDeclaration {
    loaders: &[loader(CLASS, 1, |words| {
        let text = serde_json::from_str::<ExactText>(words.first().unwrap_or(&""));
        Ok(Arc::new(text.map_err(|_| Error::new("this loader is only for `pigbook diff`"))?))
    })],
    storers: &[],
    self_describing: None,
    help: "Reads delimited text for `pigbook diff`.",
};

/// Gives each record as an open row of bytes. An empty field is a null unless it has quotes.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct ExactText {
    pub syntax: TextSyntax,
    pub has_header: bool,
    /// Whether an empty line is no row, as in a table with several columns.
    pub skips_empty_lines: bool,
}

impl ExactText {
    pub fn loader(self) -> Result<Loader> {
        Loader::new(CLASS, &[serde_json::to_string(&self).map_err(Error::bug)?])
    }
}

impl InputFormat for ExactText {
    fn read(&self, scan: ScanRequest) -> Result<Chunks> {
        let (format, is_open) = (*self, scan.schema.element().is_some());
        if !is_open {
            return Err(Error::new("this loader is only for `pigbook diff`"));
        }
        let blocks =
            TextBlockReader::of_scan(&scan, scan.range.clone(), self.syntax, scan.chunk_rows)?;
        let batches = blocks.keeping_quoted_returns().map(move |block| {
            let block = block?;
            check_quotes(&block, format.syntax)?;
            let table = &block.table;
            let is_empty = |row| {
                table.width(row) <= 1 && table.record(row).is_empty() && !table.is_quoted(row, 0)
            };
            let rows = usize::from(format.has_header && block.starts_file())..table.len();
            let rows = rows.filter(|&row| !(format.skips_empty_lines && is_empty(row))).collect();
            let (bytes, has_quotes) = (block.bytes, format.syntax.quoting != Quoting::None);
            Ok((ExactRows { block, rows, has_quotes }, bytes))
        });
        Ok(chunks(batches, scan.chunk_rows))
    }

    fn is_splittable(&self, file: &InputFile) -> bool {
        !file.is_compressed()
    }
}

pub fn check_quotes(block: &TextBlock, syntax: TextSyntax) -> Result<()> {
    match block.misquoted.first().copied().or(block.unclosed) {
        Some(line) if syntax.quoting != Quoting::None => {
            Err(Error::io(format!("the quotes do not match ({})", block.describe_line(line)))
                .hint("name a loader that reads this file, such as --using-a 'AutoStorage()'"))
        }
        _ => Ok(()),
    }
}

struct ExactRows {
    block: TextBlock,
    rows: Vec<usize>,
    has_quotes: bool,
}

impl ColumnSource for ExactRows {
    fn len(&self) -> usize {
        self.rows.len()
    }

    fn column(&self, _: usize, rows: SelectedRows) -> Result<Column> {
        let table = &self.block.table;
        let rows = rows.iter().map(|nth| self.rows[nth]);
        let offsets = OffsetBuffer::<i64>::from_lengths(rows.clone().map(|row| table.width(row)));
        let count = offsets[offsets.len() - 1] as usize;
        let mut values = LargeBinaryBuilder::with_capacity(count, table.bytes());
        for row in rows {
            for (at, field) in table.fields(row).enumerate() {
                let is_value = !field.is_empty() || (self.has_quotes && table.is_quoted(row, at));
                values.append_option(is_value.then_some(field));
            }
        }
        let items = vec![Column::from_array(Type::Raw, values.finish())];
        let ty = Type::Tuple(Schema::unknown(OpenSchemaFieldType::Raw));
        ListParts { offsets, nulls: None, items }.into_column(ty)
    }
}
