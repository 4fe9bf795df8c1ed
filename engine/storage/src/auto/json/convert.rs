//! Converts JSON values to the Pig types that were inferred for them.

use pigbook_data::cast::{self, CastFailures};
use pigbook_data::{ColumnBuilder, Error, Result, RunContext, Type, Value, number};

use super::mapping::{JsonConversion, JsonObjectMapping};
use super::nested;
use crate::auto::AutoStorageOptions;
use crate::auto::values::{RequiredPrecision, ValueParseError};
use crate::formats::json::tokens::{JsonToken, JsonTokenizer};

/// Converts one JSON record to a row.
pub struct JsonRowConverter<'a> {
    pub auto: &'a AutoStorageOptions,
    pub env: &'a RunContext,
    pub place: &'a dyn Fn() -> String,
    /// The record's keys that schema inference did not see. They are not loaded.
    pub unknown_keys: Vec<String>,
}

impl JsonRowConverter<'_> {
    /// Adds a row to `columns`, from the object whose opening brace was the latest token.
    pub fn row(
        &mut self,
        tokens: &mut JsonTokenizer,
        members: &JsonObjectMapping,
        columns: &mut [ColumnBuilder],
    ) -> Result<()> {
        // Most objects list their keys in the same order, so the next known key is tried first.
        // `row` is looked up only once that has failed.
        let (mut at, mut row) = (0, None);
        loop {
            if !members.all.get(at).is_some_and(|member| tokens.skip_key(&member.key)) {
                if next(tokens)? != JsonToken::Key {
                    break;
                }
                let Some(known) = self.other_key(tokens, members)? else { continue };
                row.get_or_insert_with(|| columns[0].len() - usize::from(at > 0));
                at = known;
            }
            if let Some(row) = row {
                // The last value of a repeated key wins.
                columns[at].truncate(row);
            }
            let (member, first) = (&members.all[at], tokens.value().map_err(Error::new)?);
            self.value(first, tokens, &member.conversion, &member.name, &mut columns[at])?;
            at += 1;
        }
        match row {
            Some(row) => {
                columns.iter_mut().filter(|it| it.len() == row).for_each(ColumnBuilder::push_null)
            }
            None => columns[at..].iter_mut().for_each(ColumnBuilder::push_null),
        }
        Ok(())
    }

    /// Returns the field of the key that was the latest token. If it has none, skips its value.
    #[inline(never)]
    fn other_key(
        &mut self,
        tokens: &mut JsonTokenizer,
        members: &JsonObjectMapping,
    ) -> Result<Option<usize>> {
        tokens.colon().map_err(Error::new)?;
        let key = String::from_utf8_lossy(tokens.text());
        let known = members.index_by_key.get(&*key).copied();
        if known.is_none() {
            self.unknown_keys.push(key.into_owned());
            tokens.value().and_then(|first| nested::skip(first, tokens)).map_err(Error::new)?;
        }
        Ok(known)
    }

    /// Adds the value whose first token, `first`, was the latest. `name` is its field's.
    #[inline(always)]
    fn value(
        &mut self,
        first: JsonToken,
        tokens: &mut JsonTokenizer,
        conversion: &JsonConversion,
        name: &str,
        out: &mut ColumnBuilder,
    ) -> Result<()> {
        match conversion {
            JsonConversion::Skip => {
                nested::skip(first, tokens).map_err(Error::new)?;
                out.push_null();
            }
            _ if self.is_null(first, tokens) => out.push_null(),
            JsonConversion::Text => {
                out.push_bytes(&nested::text(first, tokens).map_err(Error::new)?)
            }
            JsonConversion::Number(Type::Long)
                if first == JsonToken::Integer
                    && let Some(number) = number::parse_long(tokens.text()) =>
            {
                out.push_long(number)
            }
            _ => return self.typed(first, tokens, conversion, name, out),
        }
        Ok(())
    }

    #[inline(always)]
    fn is_null(&self, token: JsonToken, tokens: &JsonTokenizer) -> bool {
        token == JsonToken::Null || (token == JsonToken::Text && self.auto.is_null(tokens.text()))
    }

    /// Like [`Self::value`], for a value that is not null or text.
    fn typed(
        &mut self,
        first: JsonToken,
        tokens: &mut JsonTokenizer,
        conversion: &JsonConversion,
        name: &str,
        out: &mut ColumnBuilder,
    ) -> Result<()> {
        let text = tokens.text();
        let outcome = match (conversion, first) {
            (JsonConversion::Boolean, JsonToken::True | JsonToken::False) => {
                out.push(&Value::Boolean(first == JsonToken::True));
                Ok(())
            }
            (JsonConversion::Number(ty), _) if first.is_number() => {
                push_number(first, text, ty, out).ok_or(ValueParseError::TypeMismatch)
            }
            (JsonConversion::Dates(_), JsonToken::Text) if text.is_empty() => {
                out.push_null();
                Ok(())
            }
            (JsonConversion::Dates(value_format), JsonToken::Text) => {
                value_format.push(text, &Type::DateTime, false, self.env, out)
            }
            (JsonConversion::Tuple(members), JsonToken::StartObject) => {
                return self.row(tokens, members, out.parts()).map(|()| out.end_parts());
            }
            (JsonConversion::Map, JsonToken::StartObject) => {
                return self.entries(tokens, name, out.parts()).map(|()| out.end_parts());
            }
            (JsonConversion::Bag(item), JsonToken::StartArray) => {
                return self.items(tokens, item, name, out.parts()).map(|()| out.end_parts());
            }
            (JsonConversion::Cast(ty), _) => {
                let text = nested::text(first, tokens).map_err(Error::new)?;
                return self.cast(&text, ty, name).map(|value| out.push(&value));
            }
            _ => Err(ValueParseError::TypeMismatch),
        };
        outcome.map_err(|cause| self.misfit(cause, first, tokens, conversion, name))
    }

    fn entries(
        &mut self,
        tokens: &mut JsonTokenizer,
        name: &str,
        parts: &mut [ColumnBuilder],
    ) -> Result<()> {
        while next(tokens)? == JsonToken::Key {
            parts[0].push_bytes(tokens.text());
            self.value(next(tokens)?, tokens, &JsonConversion::Text, name, &mut parts[1])?;
        }
        Ok(())
    }

    fn items(
        &mut self,
        tokens: &mut JsonTokenizer,
        item: &JsonConversion,
        name: &str,
        columns: &mut [ColumnBuilder],
    ) -> Result<()> {
        loop {
            match (item, next(tokens)?) {
                (_, JsonToken::EndArray) => return Ok(()),
                (JsonConversion::Tuple(members), JsonToken::StartObject) => {
                    self.row(tokens, members, columns)?
                }
                (_, first) if self.is_null(first, tokens) => {
                    columns.iter_mut().for_each(ColumnBuilder::push_null)
                }
                (_, first) => self.value(first, tokens, item, name, &mut columns[0])?,
            }
        }
    }

    fn cast(&self, text: &[u8], ty: &Type, name: &str) -> Result<Value> {
        let mut failures = CastFailures::default();
        let value = cast::parse_value(text, ty, self.env, &mut failures)?;
        if failures.count > 0 {
            let place = |_| format!(" ({})", (self.place)());
            failures.report(&format!("the field `{name}`"), ty, self.env, place)?;
        }
        Ok(value)
    }

    #[cold]
    fn misfit(
        &self,
        cause: ValueParseError,
        first: JsonToken,
        tokens: &mut JsonTokenizer,
        conversion: &JsonConversion,
        name: &str,
    ) -> Error {
        let error = |text: &[u8]| cause.into_error(text, name, &conversion.ty(), &(self.place)());
        nested::text(first, tokens).map_or_else(Error::new, |text| error(&text))
    }
}

#[inline(always)]
fn next(tokens: &mut JsonTokenizer) -> Result<JsonToken> {
    tokens.next_inside().map_err(Error::new)
}

#[inline]
fn push_number(token: JsonToken, text: &[u8], ty: &Type, out: &mut ColumnBuilder) -> Option<()> {
    match ty {
        Type::Long => out.push_long(number::parse_long(text)?),
        Type::BigInteger => out.push(&Value::BigInteger(number::parse_big_integer(text)?)),
        Type::BigDecimal => out.push(&Value::BigDecimal(number::decimal::parse(text)?)),
        _ => {
            let mut precision = RequiredPrecision::default();
            match token {
                JsonToken::OtherNumber => precision = RequiredPrecision::of(text),
                _ => precision.add_plain(text, token == JsonToken::Decimal),
            }
            out.push_double(number::parse_double(text).filter(|_| !precision.exceeds_double)?)
        }
    }
    Some(())
}
