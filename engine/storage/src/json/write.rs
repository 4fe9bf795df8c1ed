//! Writes one JSON object a line.

use pigbook_data::{Column, Result, Schema, Type, Value, text};

use crate::store::RowFormat;
use crate::typed::export::needs_schema;
use crate::typed::names::column_names;
use crate::typed::{in_java_order, rows_of};

pub struct JsonRows {
    keys: Keys,
    /// JsonStorage quotes a map's values and the numbers that JSON lacks. AutoStorage keeps the
    /// former's types and writes the latter as null.
    as_pig: bool,
}

/// The keys of an object, each with the keys of what it holds.
#[derive(Default)]
struct Keys(Vec<(String, Keys)>);

impl JsonRows {
    pub fn pig(schema: &Schema) -> Result<Self> {
        Ok(Self { keys: Keys::of(schema, pig_names, "JsonStorage")?, as_pig: true })
    }

    pub fn plain(schema: &Schema) -> Result<Self> {
        Ok(Self { keys: Keys::of(schema, column_names, "AutoStorage")?, as_pig: false })
    }

    fn object(&self, fields: &[Value], keys: &Keys, out: &mut Vec<u8>) {
        // Only a tuple inside a bytearray or an untyped map has no keys.
        if keys.0.is_empty() {
            return list(b"[]", fields, out, |value, out| self.value(value, keys, out));
        }
        list(b"{}", keys.0.iter().enumerate(), out, |(at, (key, inner)), out| {
            write_string(key, out);
            out.push(b':');
            self.value(fields.get(at).unwrap_or(&Value::Null), inner, out);
        });
    }

    fn value(&self, value: &Value, keys: &Keys, out: &mut Vec<u8>) {
        let is_finite = match value {
            Value::Float(number) => number.is_finite(),
            Value::Double(number) => number.is_finite(),
            _ => true,
        };
        match value {
            Value::Null => out.extend(b"null"),
            _ if !is_finite && !self.as_pig => out.extend(b"null"),
            _ if !is_finite => write_string(&value.to_string(), out),
            Value::Chararray(text) => write_string(text, out),
            Value::Bytes(_) | Value::DateTime(_) => write_string(&value.to_string(), out),
            Value::Tuple(fields) => self.object(fields, keys, out),
            Value::Bag(rows) => list(b"[]", rows, out, |row, out| self.object(row, keys, out)),
            Value::Map(entries) => list(b"{}", in_java_order(entries), out, |(key, value), out| {
                write_string(key, out);
                out.push(b':');
                if self.as_pig && !value.is_null() {
                    write_string(&value.to_string(), out);
                } else {
                    self.value(value, keys, out);
                }
            }),
            _ => text::write_value(value, out),
        }
    }
}

impl RowFormat for JsonRows {
    fn rows(&self, schema: &Schema, columns: &[Column], out: &mut Vec<u8>) -> Result<()> {
        for row in rows_of(schema, columns) {
            self.object(&row, &self.keys, out);
            out.push(b'\n');
        }
        Ok(())
    }
}

impl Keys {
    fn of(schema: &Schema, names: fn(&Schema) -> Vec<String>, storer: &str) -> Result<Self> {
        if schema.is_unknown() {
            return Err(needs_schema(storer));
        }
        let inner = |ty: &Type| {
            let ty = if let Type::Map(map) = ty { &map.values } else { ty };
            ty.schema().map_or(Ok(Self::default()), |schema| Self::of(schema, names, storer))
        };
        let pairs = names(schema).into_iter().zip(schema.fields());
        pairs.map(|(name, field)| Ok((name, inner(&field.ty)?))).collect::<Result<_>>().map(Self)
    }
}

/// Pig numbers the fields that have no name, each kind on its own.
fn pig_names(schema: &Schema) -> Vec<String> {
    let mut unnamed = Vec::new();
    let name = |field: &pigbook_data::Field| {
        field.name.as_deref().map(str::to_owned).unwrap_or_else(|| {
            let kind = if field.ty.is_complex() { field.ty.name() } else { "val" };
            unnamed.push(kind);
            format!("{kind}_{}", unnamed.iter().filter(|it| **it == kind).count() - 1)
        })
    };
    schema.fields().iter().map(name).collect()
}

fn list<T>(
    brackets: &[u8; 2],
    items: impl IntoIterator<Item = T>,
    out: &mut Vec<u8>,
    write: impl Fn(T, &mut Vec<u8>),
) {
    out.push(brackets[0]);
    for (at, item) in items.into_iter().enumerate() {
        out.extend((at > 0).then_some(b','));
        write(item, out);
    }
    out.push(brackets[1]);
}

/// Escapes as Pig does: in capitals, and with surrogate pairs for what lies beyond 16 bits.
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
