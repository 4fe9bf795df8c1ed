//! A pull tokenizer for JSON.
//!
//! `serde_json` is used only to unescape strings, because JsonLoader must read tokens by position,
//! keep the valid start of a malformed line, and see each number's original text.

use std::ops::Range;

use super::simd::{self, JsonKey};

const MAX_DEPTH: u32 = 100;

/// The kind of a token. [`JsonTokenizer::text`] gives the text of the latest one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JsonToken {
    StartObject,
    EndObject,
    StartArray,
    EndArray,
    Key,
    Text,
    Integer,
    /// A number with a fraction and no exponent.
    Decimal,
    /// A number with an exponent, `NaN` or an infinity.
    OtherNumber,
    True,
    False,
    Null,
}

impl JsonToken {
    #[inline]
    pub fn is_number(self) -> bool {
        matches!(self, Self::Integer | Self::Decimal | Self::OtherNumber)
    }

    #[inline]
    pub fn is_opening(self) -> bool {
        matches!(self, Self::StartObject | Self::StartArray)
    }
}

/// A description of a JSON syntax or type error.
pub type JsonErrorMessage = &'static str;

pub const NOT_UTF8: JsonErrorMessage = "a string is not UTF-8";
const CUT_SHORT: JsonErrorMessage = "a value is cut short";

/// A JSON tokenizer that checks the syntax as it advances. It allocates only for a string with an
/// escape.
pub struct JsonTokenizer<'a> {
    text: &'a [u8],
    /// The text and whatever follows it in memory, so that SIMD can read past its end.
    padded: &'a [u8],
    at: usize,
    /// A stack with one bit for each open bracket, which is set for an object.
    open: u128,
    depth: u32,
    last: PreviousJsonToken,
    allows_nan: bool,
    /// Where the text of the latest token is. It starts at `usize::MAX` if it is in `unescaped`.
    token: Range<usize>,
    unescaped: String,
}

/// The kind of the previous token, which determines the punctuation that must come next.
#[derive(Clone, Copy, PartialEq)]
enum PreviousJsonToken {
    Opening,
    Key,
    Value,
}

impl<'a> JsonTokenizer<'a> {
    /// Creates a tokenizer of the first `length` bytes of `padded`.
    #[inline]
    pub fn new(padded: &'a [u8], length: usize) -> Self {
        let (text, last) = (&padded[..length], PreviousJsonToken::Opening);
        let (at, open, depth, allows_nan, token, unescaped) = Default::default();
        Self { text, padded, at, open, depth, last, allows_nan, token, unescaped }
    }

    /// Also accepts `NaN` and `Infinity`, which are invalid JSON but which Python writes.
    #[inline]
    pub fn lenient(self) -> Self {
        Self { allows_nan: true, ..self }
    }

    /// Resumes at byte `at`, which must be just after a top-level value or, if `is_in_array` is
    /// set, an element of the top-level array.
    pub fn resume(self, at: usize, is_in_array: bool) -> Self {
        Self { at, open: 0, depth: is_in_array.into(), last: PreviousJsonToken::Value, ..self }
    }

    /// Returns the number of bytes consumed.
    pub fn offset(&self) -> usize {
        self.at
    }

    /// Returns the number of open objects and arrays.
    pub fn depth(&self) -> u32 {
        self.depth
    }

    /// Returns the text of the latest token, which is UTF-8. A string has no quotes or escapes.
    #[inline]
    pub fn text(&self) -> &[u8] {
        self.text.get(self.token.clone()).unwrap_or(self.unescaped.as_bytes())
    }

    /// Returns the next token, or `None` at the end of the text. An unclosed object or array is an
    /// error.
    #[inline(always)]
    pub fn advance(&mut self) -> Result<Option<JsonToken>, JsonErrorMessage> {
        if self.depth == 0 {
            if self.peek().is_none() {
                return Ok(None);
            }
        } else if self.last == PreviousJsonToken::Key {
            self.colon()?;
        } else {
            let is_object = self.open & 1 == 1;
            if self.peek() == Some(if is_object { b'}' } else { b']' }) {
                (self.open, self.depth) = (self.open >> 1, self.depth - 1);
                self.last = PreviousJsonToken::Value;
                self.consume(1);
                return Ok(Some(if is_object {
                    JsonToken::EndObject
                } else {
                    JsonToken::EndArray
                }));
            }
            if self.last == PreviousJsonToken::Value {
                self.expect(b',', "a comma or a closing bracket is missing")?;
            }
            if is_object {
                self.last = PreviousJsonToken::Key;
                return match self.peek() {
                    Some(b'"') => self.string().map(|()| Some(JsonToken::Key)),
                    _ => Err("a key in double quotes is missing"),
                };
            }
        }
        self.value().map(Some)
    }

    /// Returns the next token inside an object or array.
    #[inline(always)]
    pub fn next_inside(&mut self) -> Result<JsonToken, JsonErrorMessage> {
        self.advance()?.ok_or(CUT_SHORT)
    }

    /// Consumes `key` and its colon if they come next, after which [`Self::value`] must be called.
    /// This is much faster than [`Self::advance`], but may miss unusual escapes or spacing.
    #[inline(always)]
    pub fn skip_key(&mut self, key: &JsonKey) -> bool {
        let start = match (self.last, self.text.get(self.at..self.at + 2)) {
            (PreviousJsonToken::Value, Some(b",\"")) => self.at + 1,
            (PreviousJsonToken::Value, Some(b", ")) => self.at + 2,
            (PreviousJsonToken::Opening, _) => self.at,
            _ => return false,
        };
        let end = start + key.written_len();
        let is_next =
            self.open & 1 == 1 && end <= self.text.len() && key.starts(&self.padded[start..]);
        if is_next {
            self.at = end;
        }
        is_next
    }

    /// Consumes the colon after a key, after which [`Self::value`] must be called.
    #[inline]
    pub fn colon(&mut self) -> Result<(), JsonErrorMessage> {
        self.expect(b':', "a colon is missing after a key")
    }

    /// Returns the first token of the value that comes next.
    #[inline(always)]
    pub fn value(&mut self) -> Result<JsonToken, JsonErrorMessage> {
        self.last = PreviousJsonToken::Value;
        match self.peek().ok_or(CUT_SHORT)? {
            b'"' => self.string().map(|()| JsonToken::Text),
            b'{' | b'[' if self.depth >= MAX_DEPTH => Err("values nest more than 100 deep"),
            bracket @ (b'{' | b'[') => {
                self.open = self.open << 1 | u128::from(bracket == b'{');
                (self.depth, self.last) = (self.depth + 1, PreviousJsonToken::Opening);
                self.consume(1);
                Ok(if bracket == b'{' { JsonToken::StartObject } else { JsonToken::StartArray })
            }
            _ => match simd::plain_number(&self.padded[self.at..]) {
                Some((length, number))
                    if self.text.get(self.at + length).is_some_and(|&it| !is_in_word(it)) =>
                {
                    self.consume(length);
                    Ok(number)
                }
                _ => self.word().ok_or("something other than a JSON value stands where one should"),
            },
        }
    }

    #[inline(never)]
    fn word(&mut self) -> Option<JsonToken> {
        self.consume(self.text[self.at..].iter().take_while(|&&it| is_in_word(it)).count());
        match self.text() {
            b"true" => Some(JsonToken::True),
            b"false" => Some(JsonToken::False),
            b"null" => Some(JsonToken::Null),
            b"NaN" | b"Infinity" | b"-Infinity" if self.allows_nan => Some(JsonToken::OtherNumber),
            word => number_token(word),
        }
    }

    #[inline(always)]
    fn string(&mut self) -> Result<(), JsonErrorMessage> {
        let start = self.at + 1;
        let end = start + simd::plain_ascii(&self.padded[start..]);
        if self.text.get(end) != Some(&b'"') {
            return self.unusual_string();
        }
        (self.token, self.at) = (start..end, end + 1);
        Ok(())
    }

    /// Reads a string that may have escapes or characters outside ASCII.
    #[inline(never)]
    fn unusual_string(&mut self) -> Result<(), JsonErrorMessage> {
        let (start, mut escaped) = (self.at, false);
        loop {
            let rest = self.text.get(self.at + 1..).unwrap_or_default();
            self.at += 1 + memchr::memchr2(b'"', b'\\', rest).ok_or("a string is never closed")?;
            if self.text[self.at] == b'"' {
                break;
            }
            (self.at, escaped) = (self.at + 1, true);
        }
        self.at += 1;
        let quoted = str::from_utf8(&self.text[start..self.at]).map_err(|_| NOT_UTF8)?;
        self.token = start + 1..self.at - 1;
        if escaped || quoted.bytes().min() < Some(b' ') {
            self.token.start = usize::MAX;
            self.unescaped = serde_json::from_str(quoted)
                .map_err(|_| "a string has a bad escape or a bare control character")?;
        }
        Ok(())
    }

    /// Makes the next `length` bytes the latest token.
    #[inline(always)]
    fn consume(&mut self, length: usize) {
        self.token = self.at..self.at + length;
        self.at += length;
    }

    #[inline(always)]
    fn expect(&mut self, byte: u8, fault: JsonErrorMessage) -> Result<(), JsonErrorMessage> {
        if self.peek() != Some(byte) {
            return Err(fault);
        }
        self.at += 1;
        Ok(())
    }

    /// Skips white space, and returns the next byte.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        loop {
            let byte = *self.text.get(self.at)?;
            if byte > b' ' || !byte.is_ascii_whitespace() {
                return Some(byte);
            }
            self.at += 1;
        }
    }
}

#[inline(always)]
fn is_in_word(byte: u8) -> bool {
    byte != b',' && (byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.'))
}

/// Returns the kind of `word`, or `None` if it is not a JSON number.
fn number_token(word: &[u8]) -> Option<JsonToken> {
    // This requires a digit, and returns what follows the digits.
    fn after_digits(text: &[u8]) -> Option<&[u8]> {
        let count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then(|| &text[count..])
    }
    let rest = match word.strip_prefix(b"-").unwrap_or(word) {
        [b'0', rest @ ..] => rest,
        unsigned => after_digits(unsigned)?,
    };
    let (rest, token) = match rest {
        [b'.', fraction @ ..] => (after_digits(fraction)?, JsonToken::Decimal),
        _ => (rest, JsonToken::Integer),
    };
    match rest {
        [] => Some(token),
        [b'e' | b'E', b'+' | b'-', exponent @ ..] | [b'e' | b'E', exponent @ ..] => {
            after_digits(exponent)?.is_empty().then_some(JsonToken::OtherNumber)
        }
        _ => None,
    }
}
