//! Writes JSON Lines, for JsonStorage and AutoStorage.

use pigbook_data::{Column, Error, Field, Result, RunContext, Schema, Type, Value, text};

use crate::interface::RowFormat;
use crate::typed::export::{not_utf8_error, renamed, storable, write_datetime};
use crate::typed::names::column_names;
use crate::typed::{in_java_order, rows_of};

/// Encodes each row as one line of JSON.
pub struct JsonRowFormat {
    /// The relation's schema, with each field renamed to its JSON key.
    keys: Schema,
    /// Whether to follow Pig's JsonStorage, which writes map values, NaN and infinities as strings,
    /// replaces invalid UTF-8, and writes every tuple as an object. AutoStorage writes a value
    /// unchanged or fails.
    is_pig_compatible: bool,
}

impl JsonRowFormat {
    pub fn for_json_storage(schema: &Schema) -> Result<Self> {
        let keys = with_pig_names(&storable(schema, "JsonStorage")?);
        Ok(Self { keys, is_pig_compatible: true })
    }

    pub fn for_auto_storage(schema: &Schema) -> Result<Self> {
        let keys = renamed(&storable(schema, "AutoStorage")?, column_names);
        Ok(Self { keys, is_pig_compatible: false })
    }

    /// Writes a tuple as an object, or as an array if `keys` is `None`, as it is inside a bytearray
    /// or an untyped map.
    fn tuple(&self, values: &[Value], keys: Option<&Schema>, out: &mut Vec<u8>) -> Result<()> {
        let Some(keys) = keys else {
            let untyped = Field::unnamed(Type::Dyn);
            return write_list(b"[]", values, out, |value, out| self.value(value, &untyped, out));
        };
        write_list(b"{}", keys.fields().iter().enumerate(), out, |(at, field), out| {
            write_string(field.name.as_deref().unwrap_or_default(), out);
            out.push(b':');
            self.value(values.get(at).unwrap_or(&Value::Null), field, out)
        })
    }

    fn value(&self, value: &Value, field: &Field, out: &mut Vec<u8>) -> Result<()> {
        let is_finite = match value {
            Value::Float(number) => number.is_finite(),
            Value::Double(number) => number.is_finite(),
            _ => true,
        };
        match (value, &field.ty) {
            (Value::Null, _) => out.extend(b"null"),
            _ if !is_finite && !self.is_pig_compatible => {
                let hint = "replace it with null, or store it in a .parquet or .csv file";
                return Err(Error::new(format!("JSON has no way to write {value}")).hint(hint));
            }
            _ if !is_finite => write_string(&value.to_string(), out),
            (Value::Chararray(text), _) => write_string(text, out),
            (Value::Bytes(bytes), _)
                if !self.is_pig_compatible && str::from_utf8(bytes).is_err() =>
            {
                return Err(not_utf8_error(bytes));
            }
            (Value::DateTime(time), _) if !self.is_pig_compatible => {
                out.push(b'"');
                write_datetime(time, field.metadata.logical_type, out);
                out.push(b'"');
            }
            (Value::Bytes(_) | Value::DateTime(_), _) => write_string(&value.to_string(), out),
            (Value::Tuple(values), ty) => self.tuple(values, ty.schema(), out)?,
            (Value::Bag(rows), Type::Bag(bag)) if bag.plain => {
                let item = &bag.rows.fields()[0];
                write_list(b"[]", rows, out, |row, out| {
                    self.value(row.first().unwrap_or(&Value::Null), item, out)
                })?
            }
            (Value::Bag(rows), ty) => {
                write_list(b"[]", rows, out, |row, out| self.tuple(row, ty.schema(), out))?
            }
            (Value::Map(entries), ty) => {
                let values =
                    if let Type::Map(map) = ty { Type::clone(&map.values) } else { Type::Dyn };
                self.map(entries, &Field::unnamed(values), out)?
            }
            _ => text::write_value(value, out),
        }
        Ok(())
    }

    fn map(&self, entries: &[(String, Value)], values: &Field, out: &mut Vec<u8>) -> Result<()> {
        let entries =
            if self.is_pig_compatible { in_java_order(entries) } else { entries.iter().collect() };
        write_list(b"{}", entries, out, |(key, value), out| {
            write_string(key, out);
            out.push(b':');
            if self.is_pig_compatible && !value.is_null() {
                write_string(&value.to_string(), out);
                return Ok(());
            }
            self.value(value, values, out)
        })
    }
}

impl RowFormat for JsonRowFormat {
    fn rows(
        &self,
        schema: &Schema,
        columns: &[Column],
        out: &mut Vec<u8>,
        _: &RunContext,
    ) -> Result<()> {
        for row in rows_of(schema, columns) {
            self.tuple(&row, Some(&self.keys), out)?;
            out.push(b'\n');
        }
        Ok(())
    }
}

/// Renames fields at every depth to the keys that JsonStorage writes. Plain lists become ordinary
/// bags, as Pig has no such lists.
fn with_pig_names(schema: &Schema) -> Schema {
    let field = |(name, field): (String, &Field)| {
        let ty = match &field.ty {
            Type::Tuple(fields) => Type::Tuple(with_pig_names(fields)),
            Type::Bag(bag) => Type::bag(with_pig_names(&bag.rows)),
            other => other.clone(),
        };
        Field::new(&name, ty)
    };
    Schema::closed(pig_names(schema).into_iter().zip(schema.fields()).map(field))
}

/// Returns the field names. As in Pig, unnamed fields are numbered separately for each kind:
/// `val_0`, `val_1`, `tuple_0`.
pub fn pig_names(schema: &Schema) -> Vec<String> {
    let mut unnamed = Vec::new();
    let name = |field: &Field| {
        field.name.as_deref().map(str::to_owned).unwrap_or_else(|| {
            let kind = if field.ty.is_complex() { field.ty.name() } else { "val" };
            unnamed.push(kind);
            format!("{kind}_{}", unnamed.iter().filter(|it| **it == kind).count() - 1)
        })
    };
    schema.fields().iter().map(name).collect()
}

fn write_list<T>(
    brackets: &[u8; 2],
    items: impl IntoIterator<Item = T>,
    out: &mut Vec<u8>,
    write: impl Fn(T, &mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    out.push(brackets[0]);
    for (at, item) in items.into_iter().enumerate() {
        out.extend((at > 0).then_some(b','));
        write(item, out)?;
    }
    out.push(brackets[1]);
    Ok(())
}

/// Writes a JSON string as Pig does, with upper-case hex escapes and with surrogate pairs for
/// characters above U+FFFF.
fn write_string(text: &str, out: &mut Vec<u8>) {
    out.push(b'"');
    for letter in text.chars() {
        match letter {
            '"' | '\\' => out.extend([b'\\', letter as u8]),
            '\n' => out.extend(b"\\n"),
            '\r' => out.extend(b"\\r"),
            '\t' => out.extend(b"\\t"),
            '\u{8}' => out.extend(b"\\b"),
            '\u{C}' => out.extend(b"\\f"),
            ' '..='\u{FFFF}' => out.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes()),
            _ => {
                for unit in letter.encode_utf16(&mut [0; 2]) {
                    out.extend(format!("\\u{unit:04X}").bytes());
                }
            }
        }
    }
    out.push(b'"');
}
