//! Parses human-formatted numbers, with thousands separators, a currency or an accounting sign.

use pigbook_data::number::{self, DecimalDigits};
use serde::{Deserialize, Serialize};

/// The currency symbols and codes allowed before or after an amount. A symbol must be listed before
/// any shorter one that it contains.
const CURRENCIES: [&str; 38] = [
    "US$", "CA$", "AU$", "NZ$", "HK$", "A$", "C$", "R$", "$", "€", "£", "¥", "￥", "₹", "₩", "₽",
    "₺", "₪", "₱", "₦", "₫", "฿", "USD", "EUR", "GBP", "JPY", "CNY", "INR", "CAD", "AUD", "CHF",
    "SEK", "NOK", "DKK", "PLN", "kr", "zł", "Kč",
];
const SPACES: [char; 4] = [' ', '\u{A0}', '\u{202F}', '\u{2009}'];
const MINUS: [char; 2] = ['-', '\u{2212}'];

/// The number of decimal digits that always survive a round trip through a double.
pub const DOUBLE_DIGITS: usize = 15;

/// The character between a number's integer part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DecimalMark {
    Point,
    Comma,
}

/// A number parsed from any supported format, with details of how it was written.
#[derive(Debug)]
pub struct FormattedNumber {
    /// The number normalized to Java's syntax, without grouping or unit.
    pub text: String,
    /// The number's currency or `%`, or an empty string.
    pub unit: &'static str,
    /// Whether the number is negative in accounting style: `(12)` or `12-`.
    pub has_accounting_sign: bool,
    pub is_grouped: bool,
}

/// Flags that determine which Pig types can hold some numbers without loss.
#[derive(Clone, Copy, Debug, Default)]
pub struct RequiredPrecision {
    pub has_fraction: bool,
    pub exceeds_long: bool,
    pub exceeds_double: bool,
    /// Whether there is an infinity or NaN, which only a double can hold.
    pub needs_double: bool,
}

impl FormattedNumber {
    /// Parses a formatted number. Returns `None` for digits with a leading zero or a dialling
    /// prefix such as `+44`, which are codes.
    pub fn parse(text: &str, mark: DecimalMark) -> Option<Self> {
        let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        let accounted = bracketed.or_else(|| text.strip_suffix('-'));
        let (first_sign, rest) = split_sign(accounted.unwrap_or(text));
        let (unit, rest) = split_unit(rest);
        let inner = rest.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        let (second_sign, rest) = split_sign(inner.unwrap_or(rest));
        let signs = [accounted.and(Some(true)), first_sign, inner.and(Some(true)), second_sign];
        let mut signs = signs.into_iter().flatten();
        let (is_negative, None) = (signs.next(), signs.next()) else { return None };
        if is_negative == Some(false)
            && rest.len() > 6
            && !rest.contains(['.', ','])
            && !is_infinite(rest)
        {
            return None;
        }
        let mut plain = String::from(if is_negative == Some(true) { "-" } else { "" });
        let is_grouped = write_unsigned(rest, mark, !unit.is_empty(), &mut plain)?;
        let has_accounting_sign = accounted.or(inner).is_some();
        Some(Self { text: plain, unit, has_accounting_sign, is_grouped })
    }

    /// Like [`Self::parse`], but also accepts leading zeros and units such as `kg`. It is used when
    /// the script declares a numeric type.
    pub fn parse_leniently(text: &str, mark: DecimalMark) -> Option<Self> {
        Self::parse(text, mark).or_else(|| {
            let (sign, bare) = split_sign(split_measure(text).map_or(text, |(number, _)| number));
            let zeros =
                bare.as_bytes().windows(2).take_while(|it| matches!(it, [b'0', b'0'..=b'9']));
            let sign = if sign == Some(true) { "-" } else { "" };
            let digits = &bare[zeros.count()..];
            (digits.len() < text.len()).then(|| Self::parse(&[sign, digits].concat(), mark))?
        })
    }

    pub fn to_f64(&self) -> f64 {
        number::parse_double(self.text.as_bytes()).unwrap_or(f64::NAN)
    }
}

/// Splits a value such as `7 kg` into its number and its unit.
fn split_measure(text: &str) -> Option<(&str, &str)> {
    text.rsplit_once(' ')
        .filter(|(_, word)| word.len() <= 3 && word.chars().all(char::is_alphabetic))
}

/// Returns the unit that [`FormattedNumber::parse_leniently`] removes from `text`, if there is one.
pub fn unit_of(text: &str) -> Option<&str> {
    if text.bytes().all(|byte| byte.is_ascii_digit() || b"+-.,' ".contains(&byte)) {
        return None;
    }
    let parse = |mark| FormattedNumber::parse_leniently(text, mark);
    match parse(DecimalMark::Point).or_else(|| parse(DecimalMark::Comma))?.unit {
        "" => split_measure(text).map(|(_, unit)| unit),
        unit => Some(unit),
    }
}

impl RequiredPrecision {
    /// Returns the precision needed for `text`, a number in Java or JSON syntax.
    pub fn of(text: &[u8]) -> Self {
        if text.iter().any(|byte| matches!(byte, b'I' | b'N')) {
            return Self { has_fraction: true, needs_double: true, ..Self::default() };
        }
        let has_fraction = text.iter().any(|byte| matches!(byte, b'.' | b'e' | b'E'));
        Self {
            has_fraction,
            exceeds_long: !has_fraction && number::parse_long(text).is_none(),
            exceeds_double: !round_trips_as_double(text),
            needs_double: false,
        }
    }

    /// Merges in the precision of `text`, which is digits with an optional minus and fraction.
    #[inline]
    pub fn add_plain(&mut self, text: &[u8], has_fraction: bool) {
        const LONG_DIGITS: usize = 18;
        self.has_fraction |= has_fraction;
        if text.len() > DOUBLE_DIGITS {
            self.exceeds_double = self.exceeds_double || !round_trips_as_double(text);
            self.exceeds_long |=
                !has_fraction && text.len() > LONG_DIGITS && number::parse_long(text).is_none();
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.has_fraction |= other.has_fraction;
        self.exceeds_long |= other.exceeds_long;
        self.exceeds_double |= other.exceeds_double;
        self.needs_double |= other.needs_double;
    }

    /// Returns the narrowest type that holds all the numbers exactly, if there is one.
    pub fn ty(self) -> Option<pigbook_data::Type> {
        use pigbook_data::Type::*;
        match self {
            Self { has_fraction: false, exceeds_long: false, .. } => Some(Long),
            Self { has_fraction: false, .. } => Some(BigInteger),
            Self { exceeds_double: false, .. } => Some(Double),
            Self { needs_double: false, .. } => Some(BigDecimal),
            _ => None,
        }
    }
}

/// Returns whether `text` survives a round trip through a double with the same digits.
fn round_trips_as_double(text: &[u8]) -> bool {
    let has_exponent = text.iter().any(|byte| byte.eq_ignore_ascii_case(&b'e'));
    if !has_exponent && text.len() <= DOUBLE_DIGITS {
        return true;
    }
    let written = significant_digits(text);
    let Some(real) = number::parse_double(text).filter(|it| it.is_finite() && *it != 0.0) else {
        return written.count() == 0;
    };
    // Also accept more digits than the shortest form has, as printed by C's `%.17g`.
    written.clone().eq(DecimalDigits::of_double(real).digits()) || {
        let printed = format!("{real:.*e}", written.clone().count().min(800) - 1);
        written.eq(significant_digits(printed.as_bytes()))
    }
}

/// Returns the digits of a number's mantissa, without the zeros at either end.
fn significant_digits(text: &[u8]) -> impl Iterator<Item = &u8> + Clone {
    let mantissa = text.split(|byte| byte.eq_ignore_ascii_case(&b'e')).next().unwrap_or_default();
    let is_significant = |byte: &u8| matches!(byte, b'1'..=b'9');
    let start = mantissa.iter().position(is_significant).unwrap_or(0);
    let end = mantissa.iter().rposition(is_significant).map_or(0, |last| last + 1);
    mantissa[start..end].iter().filter(|byte| byte.is_ascii_digit())
}

/// Splits off a leading sign: `Some(true)` for a minus, `Some(false)` for a plus, or `None`.
fn split_sign(text: &str) -> (Option<bool>, &str) {
    match (text.strip_prefix(MINUS), text.strip_prefix('+')) {
        (Some(rest), _) => (Some(true), rest),
        (_, Some(rest)) => (Some(false), rest),
        _ => (None, text),
    }
}

fn split_unit(text: &str) -> (&'static str, &str) {
    let is_digit = |letter: char| letter.is_ascii_digit();
    if text.starts_with(is_digit) && text.ends_with(is_digit) {
        return ("", text);
    }
    let around = |unit: &'static str| {
        // `EUR12` and `CAD001` are more often codes than amounts.
        let after = text
            .strip_prefix(unit)
            .filter(|rest| !unit.ends_with(char::is_alphabetic) || rest.starts_with(SPACES));
        Some((unit, after.or_else(|| text.strip_suffix(unit))?))
    };
    // Comparing one byte first is much quicker than comparing each currency whole.
    let (first, last) = (text.as_bytes().first(), text.as_bytes().last());
    let may_be = |unit: &&str| unit.as_bytes().first() == first || unit.as_bytes().last() == last;
    let found = text.strip_suffix('%').map(|rest| ("%", rest));
    let (unit, rest) = found
        .or_else(|| CURRENCIES.iter().copied().filter(may_be).find_map(around))
        .unwrap_or(("", text));
    (unit, rest.trim_matches(SPACES))
}

/// Validates a number that has no sign or unit and appends it to `out` in Java's syntax. Returns
/// whether it had thousands separators, or `None` if it is invalid.
fn write_unsigned(
    text: &str,
    mark: DecimalMark,
    is_amount: bool,
    out: &mut String,
) -> Option<bool> {
    if is_infinite(text) {
        out.push_str("Infinity");
        return Some(false);
    }
    let (point, thousands) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let (mantissa, exponent) =
        text.split_once(['e', 'E']).map_or((text, None), |(a, b)| (a, Some(b)));
    let (whole, fraction) =
        mantissa.split_once(point).map_or((mantissa, None), |(a, b)| (a, Some(b)));
    let separator = whole.chars().find(|letter| !letter.is_ascii_digit());
    let is_whole = match separator {
        None => !whole.is_empty() || fraction.is_some_and(|it| !it.is_empty()),
        Some(separator) => {
            let may_be_indian = separator == ',' && (is_amount || fraction.is_some());
            ([thousands, '\'', '\u{2019}'].contains(&separator) || SPACES.contains(&separator))
                && exponent.is_none()
                && is_grouped(whole, separator, may_be_indian)
        }
    };
    let is_exponent = |text: &str| {
        let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
        (1..=3).contains(&digits.len()) && is_digits(digits)
    };
    let is_fraction = |text: &str| {
        is_digits(text) && (mark == DecimalMark::Point || !(text.is_empty() || whole.is_empty()))
    };
    if !(is_whole && fraction.is_none_or(is_fraction) && exponent.is_none_or(is_exponent))
        || (whole.len() > 1 && whole.starts_with('0'))
    {
        return None;
    }
    out.extend(whole.chars().filter(char::is_ascii_digit));
    out.extend(fraction.into_iter().flat_map(|digits| [".", digits]));
    out.extend(exponent.into_iter().flat_map(|digits| ["e", digits]));
    Some(separator.is_some())
}

/// Returns whether `whole` has valid thousands groups: three digits each, or Indian-style as in
/// `12,34,567`.
fn is_grouped(whole: &str, separator: char, may_be_indian: bool) -> bool {
    let groups: Vec<&str> = whole.split(separator).collect();
    let [first, middle @ .., last] = &groups[..] else { return false };
    let all_have =
        |size| (1..=size).contains(&first.len()) && middle.iter().all(|it| it.len() == size);
    groups.iter().all(|group| is_digits(group))
        && last.len() == 3
        && (all_have(3) || (may_be_indian && all_have(2)))
}

fn is_infinite(text: &str) -> bool {
    matches!(text, "inf" | "Inf" | "infinity" | "Infinity")
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}
