//! Parses one line for JsonLoader. It consumes tokens exactly as Pig does, so that malformed lines
//! give the same rows.

use pigbook_data::datetime::DateTime;
use pigbook_data::number::{self, decimal};
use pigbook_data::{ColumnBuilder, Field, RunContext, Schema, Type, Value};

use super::JsonKey;
use super::tokens::{JsonErrorMessage, JsonToken, JsonTokenizer};

const WRONG_TYPE: JsonErrorMessage = "a value is not of its field's type";

/// A field of JsonLoader's schema.
pub struct JsonField {
    name: Option<(String, JsonKey)>,
    /// The type of the values that the parser gives.
    pub ty: Type,
    /// The fields of a tuple, or of a bag's tuples.
    fields: Vec<JsonField>,
}

impl JsonField {
    pub fn all(schema: &Schema) -> Vec<Self> {
        schema.fields().iter().map(Self::new).collect()
    }

    fn new(field: &Field) -> Self {
        let fields = field.ty.schema().map_or(Vec::new(), Self::all);
        let ty = match &field.ty {
            Type::Map(_) => Type::map(Type::Chararray),
            ty if ty.is_bytearray() => Type::Raw,
            ty => ty.with_schema(Schema::of_types(fields.iter().map(|it| it.ty.clone()))),
        };
        let name = field.name.as_deref().map(|name| (name.to_owned(), JsonKey::new(name)));
        Self { name, ty, fields }
    }
}

/// Parses a line into builders. A method that fails may leave a part of a value in them.
pub struct JsonLineParser<'a> {
    pub tokens: JsonTokenizer<'a>,
    pub env: &'a RunContext,
    pub fault: Option<JsonErrorMessage>,
    pub has_keys_out_of_order: bool,
}

type Outcome<T = ()> = Result<T, JsonErrorMessage>;

impl JsonLineParser<'_> {
    /// Adds the row numbered `row` to `columns`. The fields from an error onwards are null.
    pub fn record(&mut self, fields: &[JsonField], columns: &mut [ColumnBuilder], row: usize) {
        let outcome = match self.tokens.advance() {
            Ok(Some(JsonToken::StartObject)) => self.fill(fields, columns),
            _ => Err("there is no object"),
        };
        if let Err(fault) = outcome {
            self.fault.get_or_insert(fault);
            columns.iter_mut().filter(|it| it.len() == row).for_each(replace_with_null);
        }
    }

    fn fill(&mut self, fields: &[JsonField], columns: &mut [ColumnBuilder]) -> Outcome {
        for (field, out) in fields.iter().zip(columns) {
            let first = match &field.name {
                Some((_, key)) if self.tokens.skip_key(key) => Some(self.tokens.value()?),
                _ => self.after_other_key(field, fields)?,
            };
            match first {
                None | Some(JsonToken::Null) => out.push_null(),
                Some(token) if field.ty.is_complex() => self.complex(token, field, out)?,
                Some(token) => self.scalar(token, &field.ty, out)?,
            }
        }
        Ok(())
    }

    /// Consumes the token that Pig takes for a field's key, and returns the one that it takes
    /// for the start of the value.
    #[inline(never)]
    fn after_other_key(
        &mut self,
        field: &JsonField,
        fields: &[JsonField],
    ) -> Outcome<Option<JsonToken>> {
        let token = self.tokens.advance()?;
        if token == Some(JsonToken::Key) {
            let is_named = |field: &JsonField| {
                field.name.as_ref().is_some_and(|(name, _)| name.as_bytes() == self.tokens.text())
            };
            self.has_keys_out_of_order |= !is_named(field) && fields.iter().any(is_named);
        } else if token == Some(JsonToken::Null) {
            return Ok(None);
        } else {
            self.fault.get_or_insert("there are fewer values than fields");
        }
        self.tokens.advance()
    }

    fn complex(&mut self, token: JsonToken, field: &JsonField, out: &mut ColumnBuilder) -> Outcome {
        let is_whole = match (token, &field.ty) {
            (JsonToken::StartObject, Type::Tuple(_)) => self.tuple(&field.fields, out.parts())?,
            (JsonToken::StartArray, Type::Bag(_)) => self.bag(&field.fields, out.parts())?,
            (JsonToken::StartObject, Type::Map(_)) => return self.map(out),
            _ => {
                self.fault.get_or_insert(WRONG_TYPE);
                false
            }
        };
        if is_whole {
            out.end_parts()
        } else {
            replace_with_null(out)
        }
        Ok(())
    }

    /// Reads a tuple's fields, and returns whether its object ends after them.
    fn tuple(&mut self, fields: &[JsonField], columns: &mut [ColumnBuilder]) -> Outcome<bool> {
        self.fill(fields, columns)?;
        let is_whole = self.tokens.advance()? == Some(JsonToken::EndObject);
        if !is_whole {
            self.fault.get_or_insert("an object has more values than its tuple has fields");
        }
        Ok(is_whole)
    }

    /// Reads a bag's tuples, and returns whether they are all whole.
    fn bag(&mut self, fields: &[JsonField], columns: &mut [ColumnBuilder]) -> Outcome<bool> {
        loop {
            match self.tokens.advance()?.ok_or(WRONG_TYPE)? {
                JsonToken::EndArray => return Ok(true),
                JsonToken::StartObject if !self.tuple(fields, columns)? => return Ok(false),
                // A bag with no declared fields has one column, of whole tuples.
                JsonToken::StartObject if fields.is_empty() => columns[0].end_parts(),
                JsonToken::StartObject => {}
                token => {
                    let first = fields.first().ok_or("a bag's fields are not declared")?;
                    self.scalar(token, &first.ty, &mut columns[0])?;
                    columns[1..].iter_mut().for_each(ColumnBuilder::push_null);
                }
            }
        }
    }

    /// Reads a map as Pig does: every value becomes a chararray, and the first closing brace ends
    /// the map.
    fn map(&mut self, out: &mut ColumnBuilder) -> Outcome {
        let [keys, values] = out.parts() else { return Err(WRONG_TYPE) };
        loop {
            match self.tokens.advance()?.ok_or(WRONG_TYPE)? {
                JsonToken::EndObject => break,
                JsonToken::Key => keys.push_bytes(self.tokens.text()),
                token => {
                    // Each token of a nested value replaces the one before it.
                    values.truncate(keys.len() - 1);
                    self.scalar(token, &Type::Chararray, values)?;
                }
            }
        }
        out.end_parts();
        Ok(())
    }

    #[inline(always)]
    fn scalar(&mut self, token: JsonToken, ty: &Type, out: &mut ColumnBuilder) -> Outcome {
        if token.is_opening() {
            self.fault.get_or_insert("an object or array stands where a simple value should");
        }
        let (text, is_dropped) = (self.tokens.text(), matches!(out.ty(), Type::Null));
        // A value that is dropped is parsed only if it may not fit its type.
        match (token, ty) {
            (JsonToken::Null, _) => out.push_null(),
            (_, Type::Chararray | Type::Raw) => out.push_bytes(text),
            (_, Type::Float | Type::Double) if is_dropped && token.is_number() => out.push_null(),
            (JsonToken::Integer, Type::Int | Type::Long)
                if is_dropped && text.len() <= if matches!(ty, Type::Int) { 9 } else { 18 } =>
            {
                out.push_null()
            }
            _ => out.push(&parse(token, text, ty, self.env).ok_or(WRONG_TYPE)?),
        }
        Ok(())
    }
}

/// Ends the value that `out` is building as a null.
fn replace_with_null(out: &mut ColumnBuilder) {
    out.truncate(out.len());
    out.push_null();
}

#[inline(always)]
fn parse(token: JsonToken, text: &[u8], ty: &Type, env: &RunContext) -> Option<Value> {
    let whole = || {
        let truncated = || number::parse_double(text).filter(|it| it.abs() <= i64::MAX as f64);
        number::parse_long(text).or_else(|| Some(truncated()? as i64))
    };
    Some(match (token, ty) {
        (_, Type::DateTime) => {
            Value::DateTime(DateTime::parse_iso(str::from_utf8(text).ok()?, &env.zone)?)
        }
        (_, Type::BigDecimal) => Value::BigDecimal(decimal::parse(text)?),
        (JsonToken::True | JsonToken::False, Type::Boolean) => {
            Value::Boolean(token == JsonToken::True)
        }
        _ if !token.is_number() => return None,
        (_, Type::Int) => Value::Int(whole()?.try_into().ok()?),
        (_, Type::Long) => Value::Long(whole()?),
        (_, Type::Float) => Value::Float(number::parse_double(text)? as f32),
        (_, Type::Double) => Value::Double(number::parse_double(text)?),
        (_, Type::BigInteger) => Value::BigInteger(decimal::truncate(&decimal::parse(text)?)),
        _ => return None,
    })
}
