//! Encodes a batch of rows.

use std::collections::BTreeSet;

use arrow::array::{Array, LargeBinaryArray};
use arrow::buffer::OffsetBuffer;
use serde::{Deserialize, Serialize};

use super::Rule;
use super::token::{ABSENT, NULL};
use super::writer::ValueWriter;
use crate::text::ColumnTextWriter;
use crate::{Column, Result, RunContext, Schema, Type};

/// Encodes the rows of one side of a comparison.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RowEncoder {
    pub schema: Schema,
    /// The position and the rule of each field, in the order in which they are encoded.
    pub fields: Vec<(usize, Rule)>,
    /// In an open row, the values from this position on follow those of `fields`, with no types.
    pub rest: usize,
    /// The positions in the encoded row of the fields to which a tolerance applies.
    pub approximate: BTreeSet<usize>,
    /// Whether empty text is a null, because one side's format cannot tell the two apart.
    pub empty_is_null: bool,
}

impl RowEncoder {
    /// Returns a Raw column with the encoding of each row. `columns` are those of the schema.
    pub fn encode(&self, columns: &[Column], env: &RunContext) -> Result<Column> {
        let open = self.schema.element().map(|_| columns[0].bags()).transpose()?;
        let (rows, columns) = (columns[0].len(), open.as_ref().map_or(columns, |it| &it.items));
        let readers = Vec::from_iter(columns.iter().map(ColumnTextWriter::new));
        let mut writer = ValueWriter {
            out: Vec::new(),
            is_approximate: false,
            empty_is_null: self.empty_is_null,
            zone: &env.zone,
            depth: 0,
            spare: Vec::new(),
        };
        let mut offsets = vec![0];
        for row in 0..rows {
            let items = open.as_ref().map(|lists| lists.range(row));
            let rest = self.rest..items.as_ref().map_or(0, ExactSizeIterator::len);
            let known = self.fields.iter().map(|(at, rule)| (*at, rule));
            for (nth, (at, rule)) in known.chain(rest.map(|at| (at, &Rule::Untyped))).enumerate() {
                writer.is_approximate = self.approximate.contains(&nth);
                match &items {
                    None => write(&columns[at], &readers[at], row, rule, &mut writer),
                    Some(items) if at >= items.len() => writer.out.push(ABSENT),
                    Some(items) => {
                        write(&columns[0], &readers[0], items.start + at, rule, &mut writer)
                    }
                }
            }
            offsets.push(writer.out.len() as i64);
        }
        writer.out.shrink_to_fit();
        let encoded =
            LargeBinaryArray::new(OffsetBuffer::new(offsets.into()), writer.out.into(), None);
        Ok(Column::from_array(Type::Raw, encoded))
    }
}

/// Encodes one value of a column. Text and whole numbers are read without building a value.
#[inline]
fn write(
    column: &Column,
    reader: &ColumnTextWriter,
    row: usize,
    rule: &Rule,
    out: &mut ValueWriter,
) {
    match reader {
        ColumnTextWriter::Bytes(array) if array.is_null(row) => out.out.push(NULL),
        ColumnTextWriter::Bytes(array) if matches!(column.ty(), Type::Raw) => {
            out.text(array.value(row), rule)
        }
        ColumnTextWriter::Bytes(array) => out.chararray(array.value(row), rule),
        ColumnTextWriter::Int(array) if array.is_valid(row) => {
            out.text(itoa::Buffer::new().format(array.value(row)).as_bytes(), rule);
        }
        ColumnTextWriter::Long(array) if array.is_valid(row) => {
            out.text(itoa::Buffer::new().format(array.value(row)).as_bytes(), rule);
        }
        _ => out.value(&column.value(row), rule),
    }
}
