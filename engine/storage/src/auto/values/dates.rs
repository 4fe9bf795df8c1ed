//! Parses dates and times in common human formats, such as `03/04/24` and `Apr 1, 2024 3:00 PM`.

use pigbook_data::datetime::calendar::Date;
use pigbook_data::datetime::scan::DateScanner;
use serde::{Deserialize, Serialize};

const MONTHS: &str =
    "january february march april may june july august september october november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";

/// The order of day, month and year in a date such as 03/04/24.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
    YearFirst,
}

pub const ORDERS: [DateOrder; 3] =
    [DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::YearFirst];

/// A parsed date and optional time, whose three parts are not yet assigned to day, month and year.
pub struct UnresolvedDate {
    pub parts: [DateComponent; 3],
    /// The separator that follows the first component, such as `/`.
    pub separator: u8,
    pub time: Option<ParsedTimeOfDay>,
}

/// The day, month or year of a date, as it was written.
#[derive(Clone, Copy)]
pub struct DateComponent {
    pub value: i64,
    /// The number of digits written, or zero for a month name.
    pub digits: usize,
}

/// The time of day that follows a date, with its UTC offset if one was written.
#[derive(Clone, Copy)]
pub struct ParsedTimeOfDay {
    pub millis_of_day: i64,
    /// The UTC offset in milliseconds.
    pub offset: Option<i32>,
    /// Whether the time has sub-millisecond digits, which a Pig datetime cannot hold.
    pub is_too_precise: bool,
}

impl UnresolvedDate {
    #[inline(always)]
    pub fn parse(text: &[u8]) -> Option<Self> {
        let mut rest = DateScanner(text);
        let (parts, separator) = match iso_parts(&mut rest) {
            Some(parts) => (parts, b'-'),
            None => parts(&mut rest)?,
        };
        let has_time = !rest.0.is_empty() && !skip(&mut rest, b"T, ").is_empty();
        let time = if has_time { Some(time(&mut rest)?) } else { None };
        rest.0.is_empty().then_some(Self { parts, separator, time })
    }

    /// Returns whether the date starts with a full year, and so is the same in every order.
    #[inline]
    pub fn starts_with_year(&self) -> bool {
        self.parts[0].digits == 4
    }

    #[inline]
    pub fn has_short_year(&self) -> bool {
        self.parts.iter().all(|part| part.digits <= 2)
    }

    /// Returns the date when read in `order`. An unambiguous date is the same in every order. A
    /// two-digit year is placed in the 100 years from `first_year`.
    #[inline(always)]
    pub fn date(&self, order: DateOrder, first_year: i64) -> Option<Date> {
        let [a, b, c] = self.parts;
        let (year, month, day) = match order {
            _ if self.starts_with_year() => (a, b, c),
            _ if a.digits == 0 => (c, a, b),
            DateOrder::YearFirst if c.digits <= 2 => (a, b, c),
            _ if b.digits == 0 => (c, b, a),
            DateOrder::DayFirst => (c, b, a),
            DateOrder::MonthFirst => (c, a, b),
            DateOrder::YearFirst => return None,
        };
        let year = match year.digits {
            2 => first_year + (year.value - first_year).rem_euclid(100),
            4 if year.value >= 1000 || (a.digits, b.digits, c.digits) == (4, 2, 2) => year.value,
            _ => return None,
        };
        Date::new(year, month.value, day.value)
            .filter(|_| month.digits <= 2 && (1..=2).contains(&day.digits))
    }
}

/// Parses a valid date such as `2024-03-14` that has no time. It is the same in every order.
#[inline(always)]
pub fn iso_date(text: &[u8]) -> Option<Date> {
    let mut rest = DateScanner(text);
    let [year, month, day] = iso_parts(&mut rest).filter(|_| rest.0.is_empty())?;
    Date::new(year.value, month.value, day.value)
}

/// Consumes a date such as `2024-03-14`. This is a shortcut for the commonest form of [`parts`].
#[inline(always)]
fn iso_parts(text: &mut DateScanner) -> Option<[DateComponent; 3]> {
    let (&[y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2], rest @ ([] | [b'T' | b' ', ..])) =
        text.0.split_first_chunk()?
    else {
        return None;
    };
    if ![y1, y2, y3, y4, m1, m2, d1, d2].iter().all(u8::is_ascii_digit) {
        return None;
    }
    text.0 = rest;
    let pair = |tens: u8, units: u8| i64::from(tens - b'0') * 10 + i64::from(units - b'0');
    let part = |value, digits| DateComponent { value, digits };
    Some([part(pair(y1, y2) * 100 + pair(y3, y4), 4), part(pair(m1, m2), 2), part(pair(d1, d2), 2)])
}

/// Consumes a date, and returns its components and the separator after the first.
fn parts(text: &mut DateScanner) -> Option<([DateComponent; 3], u8)> {
    if name(text, WEEKDAYS).is_some() {
        skip(text, b", ");
    }
    let first = part(text)?;
    let separator = *skip(text, b"/-. ").first()?;
    let second = part(text)?;
    let between = *skip(text, b"/-., ").first()?;
    let is_named = first.digits == 0 || second.digits == 0;
    (is_named || (between == separator && separator != b' '))
        .then_some(([first, second, part(text)?], separator))
}

#[inline]
fn skip<'a>(text: &mut DateScanner<'a>, bytes: &[u8]) -> &'a [u8] {
    let count = text.0.iter().take(2).take_while(|byte| bytes.contains(byte)).count();
    text.0.split_off(..count).unwrap_or_default()
}

/// Consumes one of `names`, or an abbreviation of 3 or more letters, and returns its 1-based index.
fn name(text: &mut DateScanner, names: &str) -> Option<i64> {
    let length = text.0.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    let (word, rest) = Some(text.0.split_at(length)).filter(|_| length >= 3)?;
    let is_start =
        |name: &str| name.as_bytes().get(..length).is_some_and(|it| it.eq_ignore_ascii_case(word));
    let at = names.split(' ').position(is_start)?;
    text.0 = rest;
    Some(at as i64 + 1)
}

fn part(text: &mut DateScanner) -> Option<DateComponent> {
    let before = text.0.len();
    let Some(value) = text.digits(4) else {
        return name(text, MONTHS).map(|value| DateComponent { value, digits: 0 });
    };
    let digits = before - text.0.len();
    if let [b's', b't', rest @ ..] | [b'n' | b'r', b'd', rest @ ..] | [b't', b'h', rest @ ..] =
        text.0
    {
        text.0 = rest;
    }
    Some(DateComponent { value, digits })
}

/// Parses a 12-hour or 24-hour time with an optional UTC offset.
fn time(text: &mut DateScanner) -> Option<ParsedTimeOfDay> {
    let sixtieths = |text: &mut DateScanner| {
        text.attempt(|text| text.literal(b":").and_then(|()| text.digits(2)).filter(|&it| it < 60))
    };
    let (mut hour, minute, second) = (text.digits(2)?, sixtieths(text)?, sixtieths(text));
    let (mut millis, mut is_too_precise) = (0, false);
    if second.is_some() && !skip(text, b".,").is_empty() {
        let mut digits = text.0.iter().take_while(|byte| byte.is_ascii_digit()).skip(3);
        is_too_precise = digits.any(|&digit| digit != b'0');
        millis = text.fraction(18, 1000)?;
    }
    let _ = text.literal(b" ").or_else(|| text.literal("\u{202F}".as_bytes()));
    if let [half @ (b'A' | b'a' | b'P' | b'p'), b'M' | b'm', rest @ ..] = text.0 {
        let past = if half.eq_ignore_ascii_case(&b'P') { 12 } else { 0 };
        (hour, text.0) = ((hour <= 12).then_some(hour % 12 + past)?, rest.trim_ascii_start());
    }
    let is_utc = [&b"Z"[..], b"UTC", b"GMT"].iter().any(|word| text.literal(word).is_some());
    let offset = text.offset().or(is_utc.then_some(0));
    let millis_of_day = ((hour * 60 + minute) * 60 + second.unwrap_or(0)) * 1000 + millis;
    (hour < 24).then_some(ParsedTimeOfDay { millis_of_day, offset, is_too_precise })
}
