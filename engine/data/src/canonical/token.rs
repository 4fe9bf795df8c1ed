//! The tokens of an encoded row, and the functions that read them.
//!
//! A token is a tag and a payload. A tuple, bag or map is its tag, its items and [`END`].

use super::number::Decimal;
use crate::Value;

/// The place of a field that a short row lacks.
pub(super) const ABSENT: u8 = 0;
pub(super) const NULL: u8 = 1;
pub(super) const TEXT: u8 = 2;
/// A number that must be matched exactly, as its decimal digits.
pub(super) const NUMBER: u8 = 3;
/// A boolean or a datetime, as its text.
pub(super) const WORD: u8 = 4;
/// A number to which a tolerance applies, as eight bytes that sort as the numbers do.
pub(super) const APPROXIMATE: u8 = 5;
pub(super) const TUPLE: u8 = 6;
pub(super) const BAG: u8 = 7;
pub(super) const MAP: u8 = 8;
pub(super) const END: u8 = 9;

/// The length byte of a payload whose real length is in the next eight bytes.
const LONG: u8 = u8::MAX;

#[inline]
pub(super) fn push(tag: u8, payload: &[u8], out: &mut Vec<u8>) {
    match u8::try_from(payload.len()) {
        Ok(length) if length < LONG => out.extend([tag, length]),
        _ => out.extend([tag, LONG].into_iter().chain((payload.len() as u64).to_be_bytes())),
    }
    out.extend_from_slice(payload);
}

pub(super) fn push_approximate(number: f64, out: &mut Vec<u8>) {
    out.push(APPROXIMATE);
    out.extend((crate::key::of_double(number) ^ i64::MIN).to_be_bytes());
}

fn approximate(payload: &[u8]) -> f64 {
    let key = i64::from_be_bytes(payload.try_into().unwrap_or_default()) ^ i64::MIN;
    f64::from_bits((key ^ ((key >> 63) & i64::MAX)).cast_unsigned())
}

/// Takes the first token off `rest`, and returns its tag and its payload.
fn next<'a>(rest: &mut &'a [u8]) -> Option<(u8, &'a [u8])> {
    let tag = *rest.split_off_first()?;
    let length = match tag {
        TEXT | NUMBER | WORD => match *rest.split_off_first()? {
            LONG => u64::from_be_bytes(rest.split_off(..8)?.try_into().ok()?) as usize,
            short => short.into(),
        },
        APPROXIMATE => 8,
        _ => 0,
    };
    Some((tag, rest.split_off(..length)?))
}

fn tokens(mut rest: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    std::iter::from_fn(move || next(&mut rest))
}

/// Splits an encoded row into its encoded fields.
pub fn fields(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (start, mut depth) = (rest, 0);
        loop {
            match next(&mut rest)?.0 {
                TUPLE | BAG | MAP => depth += 1,
                END => depth -= 1,
                _ => {}
            }
            if depth == 0 {
                return Some(&start[..start.len() - rest.len()]);
            }
        }
    })
}

pub fn is_absent(field: &[u8]) -> bool {
    field == [ABSENT]
}

/// Returns the encoding without the values of its approximate numbers. Only values of the same shape
/// can be within a tolerance of each other.
pub fn shape(mut rest: &[u8]) -> Vec<u8> {
    let (mut out, mut start) = (Vec::with_capacity(rest.len()), rest);
    while let Some((tag, _)) = next(&mut rest) {
        let length = if tag == APPROXIMATE { 1 } else { start.len() - rest.len() };
        out.extend_from_slice(&start[..length]);
        start = rest;
    }
    out
}

pub fn approximate_numbers(encoded: &[u8]) -> impl Iterator<Item = f64> {
    tokens(encoded).filter(|(tag, _)| *tag == APPROXIMATE).map(|(_, it)| approximate(it))
}

/// Returns whether the encoding has a number, or text that reads as one, with a point or an exponent.
pub fn has_fraction(encoded: &[u8]) -> bool {
    let is_fraction = |text| Decimal::parse(text).is_some_and(|it| !it.is_written_as_integer());
    tokens(encoded).any(|(tag, text)| matches!(tag, TEXT | NUMBER) && is_fraction(text))
}

/// Formats an encoded field as Pig prints a value. Returns `None` for a null.
pub fn field_text(field: &[u8]) -> Option<String> {
    let (tag, payload) = tokens(field).next()?;
    let items = || fields(&field[1..field.len() - 1]).map(|it| field_text(it).unwrap_or_default());
    let list = |items: Vec<String>| items.join(",");
    Some(match tag {
        ABSENT | NULL => return None,
        APPROXIMATE => Value::Double(approximate(payload)).to_string(),
        TUPLE => format!("({})", list(items().collect())),
        BAG => format!("{{{}}}", list(items().collect())),
        MAP => {
            let texts = Vec::from_iter(items());
            format!("[{}]", list(texts.chunks(2).map(|entry| entry.join("#")).collect()))
        }
        _ => {
            let escape =
                |it: std::str::Utf8Chunk| format!("{}{}", it.valid(), it.invalid().escape_ascii());
            payload.utf8_chunks().map(escape).collect()
        }
    })
}
