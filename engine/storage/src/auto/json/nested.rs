//! Passes over a nested JSON value, or writes it as text.

use std::borrow::Cow;

use crate::formats::json::tokens::{JsonErrorMessage, JsonToken, JsonTokenizer};

/// The limit on values in one record. It bounds memory, since two bytes of JSON can take dozens
/// once parsed.
pub const MAX_VALUES: usize = 10_000_000;

/// Checks and consumes the rest of the value whose first token, `first`, was the latest.
#[inline(always)]
pub fn skip(first: JsonToken, tokens: &mut JsonTokenizer) -> Result<(), JsonErrorMessage> {
    if first.is_opening() { skip_members(tokens) } else { Ok(()) }
}

fn skip_members(tokens: &mut JsonTokenizer) -> Result<(), JsonErrorMessage> {
    let (depth, mut values) = (tokens.depth(), 1);
    while tokens.depth() >= depth {
        let token = tokens.next_inside()?;
        values += usize::from(token != JsonToken::Key && !is_closing(token));
        if values > MAX_VALUES {
            return Err("a record has more than 10000000 values");
        }
    }
    Ok(())
}

/// Like [`skip`], and returns a string's contents, or the JSON text of any other value.
#[inline(always)]
pub fn text<'t>(
    first: JsonToken,
    tokens: &'t mut JsonTokenizer,
) -> Result<Cow<'t, [u8]>, JsonErrorMessage> {
    Ok(if first.is_opening() {
        without_spaces(first, tokens)?.into()
    } else {
        tokens.text().into()
    })
}

fn without_spaces(
    first: JsonToken,
    tokens: &mut JsonTokenizer,
) -> Result<Vec<u8>, JsonErrorMessage> {
    let (depth, mut last, mut out) = (tokens.depth(), first, tokens.text().to_vec());
    while tokens.depth() >= depth {
        let token = tokens.next_inside()?;
        if last == JsonToken::Key {
            out.push(b':');
        } else if !last.is_opening() && !is_closing(token) {
            out.push(b',');
        }
        if matches!(token, JsonToken::Key | JsonToken::Text) {
            let string = serde_json::Value::from(String::from_utf8_lossy(tokens.text()));
            out.extend(string.to_string().bytes());
        } else {
            out.extend(tokens.text());
        }
        last = token;
    }
    Ok(out)
}

fn is_closing(token: JsonToken) -> bool {
    matches!(token, JsonToken::EndObject | JsonToken::EndArray)
}
