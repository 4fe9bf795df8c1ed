//! Numbers as people write them.

use pigbook_data::number;
use serde::{Deserialize, Serialize};

/// What stands between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mark {
    Point,
    Comma,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Whole(i64),
    Real(f64),
}

/// Reads a number with or without grouped thousands. A code is none: see [`is_code`].
pub fn parse(text: &str, mark: Mark) -> Option<Number> {
    let unsigned = text.strip_prefix(['-', '+', '\u{2212}']).unwrap_or(text);
    let sign = if unsigned.len() < text.len() && !text.starts_with('+') { "-" } else { "" };
    if is_digits(unsigned) {
        let size = number::parse_long(unsigned.as_bytes()).filter(|_| !is_code(text))?;
        return Some(Number::Whole(if sign.is_empty() { size } else { -size }));
    }
    if is_infinite(text) {
        return Some(Number::Real(if sign.is_empty() { f64::INFINITY } else { f64::NEG_INFINITY }));
    }
    let (point, thousands) = if mark == Mark::Point { ('.', ',') } else { (',', '.') };
    let (whole, rest) =
        unsigned.split_at(unsigned.find([point, 'e', 'E']).unwrap_or(unsigned.len()));
    let is_tail = match rest.as_bytes() {
        [] => true,
        // 12E3 is more often a code than twelve thousand.
        [b'e' | b'E', b'+' | b'-', ..] => is_digits(&rest[2..]),
        [b'.' | b',', ..] => is_fraction(&rest[1..]),
        _ => false,
    };
    if !is_tail || (whole.len() > 1 && whole.starts_with('0')) {
        return None;
    }
    if mark == Mark::Point
        && !text.starts_with('\u{2212}')
        && (is_digits(whole) || whole.is_empty())
    {
        return number::parse_double(text.as_bytes()).map(Number::Real);
    }
    // Without a fraction, groups with plain spaces between them are likelier a telephone number.
    let parts = |letter| {
        [thousands, '\u{A0}', '\u{202F}', '\''].contains(&letter)
            || (letter == ' ' && !rest.is_empty())
    };
    let groups: Vec<&str> = whole.split(parts).collect();
    let is_grouped = groups[0].len() <= 3 && groups[1..].iter().all(|group| group.len() == 3);
    if !groups.iter().all(|group| is_digits(group)) || (groups.len() > 1 && !is_grouped) {
        return None;
    }
    let plain = [sign, &groups.concat(), &rest.replace(',', ".")].concat();
    match rest {
        "" => number::parse_long(plain.as_bytes()).map(Number::Whole),
        _ => number::parse_double(plain.as_bytes()).map(Number::Real),
    }
}

/// A number without its currency, unit or accountant's sign, if it has any of them.
pub fn undressed(text: &str) -> Option<String> {
    let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let negative = bracketed.or(text.strip_suffix('-')).or(text.strip_prefix('-'));
    let bare = negative.unwrap_or(text);
    let is_unit = |word: &str| word.len() <= 3 && word.chars().all(char::is_alphabetic);
    let bare =
        bare.rsplit_once(' ').filter(|(_, word)| is_unit(word)).map_or(bare, |(number, _)| number);
    let bare = bare.trim_matches(['$', '€', '£', '¥', '₹', '%', ' ', '\u{A0}']);
    let plain = format!("{}{bare}", if negative.is_some() { "-" } else { "" });
    (plain != text).then_some(plain)
}

/// Digits that would lose something as a number: a leading zero, a dialling prefix, or length.
pub fn is_code(text: &str) -> bool {
    let digits = text.strip_prefix('+').unwrap_or(text);
    let too_long = || digits.len() > 18 && number::parse_long(digits.as_bytes()).is_none();
    let is_dialled = digits.len() < text.len() && digits.len() > 6;
    is_digits(digits) && ((digits.len() > 1 && digits.starts_with('0')) || is_dialled || too_long())
}

pub fn is_infinite(text: &str) -> bool {
    matches!(text.strip_prefix(['-', '+']).unwrap_or(text), "inf" | "Inf" | "Infinity")
}

fn is_fraction(text: &str) -> bool {
    let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    is_digits(digits) && is_digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent))
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
