//! Date patterns such as `yyyy-MM-dd HH:mm`, compiled to a list of tokens.

use std::time::{SystemTime, UNIX_EPOCH};

use pigbook_data::datetime::calendar::Date;

use super::field::DateTimeField;

/// The Java library whose date pattern syntax and parsing rules apply.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum DatePatternDialect {
    Joda,
    /// `java.text.SimpleDateFormat`, which a few piggybank functions use. It accepts out-of-range
    /// values by carrying them, and ignores text after the date.
    Simple,
}

#[derive(Clone, Debug)]
pub(crate) struct DatePattern {
    pub(super) tokens: Vec<DatePatternToken>,
    pub(super) dialect: DatePatternDialect,
    /// The fields that the pattern contains, coarsest first.
    pub(super) fields: Vec<DateTimeField>,
    /// Whether the fields are a year, a month and a day, and perhaps a time on the 24-hour clock.
    pub(super) has_plain_fields: bool,
    /// The first year of the 100-year window in which two-digit years are interpreted.
    pub(super) first_short_year: i64,
}

#[derive(Clone, Debug)]
pub(super) enum DatePatternToken {
    Literal(String),
    /// A numeric field. `abuts` is true if another number follows with no separator, so that only
    /// `width` marks where this one ends.
    Number {
        field: DateTimeField,
        width: usize,
        abuts: bool,
    },
    ShortYear {
        field: DateTimeField,
        abuts: bool,
    },
    Name {
        field: DateTimeField,
        long: bool,
    },
    Fraction {
        digits: usize,
    },
    Offset {
        colon: bool,
        zero_is_z: bool,
    },
    ZoneName {
        long: bool,
    },
    ZoneId,
}

impl DatePattern {
    pub fn new(source: &str, dialect: DatePatternDialect) -> Result<Self, String> {
        let mut tokens = tokens(source, dialect)
            .map_err(|letter| format!("'{letter}' has no meaning in the date pattern '{source}'; put plain letters in single quotes"))?;
        if tokens.is_empty() {
            return Err("the date pattern is empty".to_owned());
        }
        let mut number_follows = false;
        for token in tokens.iter_mut().rev() {
            if let DatePatternToken::Number { abuts, .. }
            | DatePatternToken::ShortYear { abuts, .. } = token
            {
                *abuts = number_follows;
            }
            number_follows = matches!(
                token,
                DatePatternToken::Number { .. }
                    | DatePatternToken::ShortYear { .. }
                    | DatePatternToken::Fraction { .. }
            );
        }
        let mut fields: Vec<DateTimeField> =
            tokens.iter().filter_map(DatePatternToken::field).collect();
        fields.sort_by_key(|&field| field as usize);
        fields.dedup();
        let has_plain_fields = {
            use DateTimeField::*;
            let is_time = |field: &DateTimeField| matches!(field, Hour | Minute | Second | Milli);
            matches!(&fields[..], [Year | YearOfEra, Month, Day, time @ ..] if time.iter().all(is_time))
        };
        Ok(Self {
            tokens,
            dialect,
            fields,
            has_plain_fields,
            first_short_year: current_year() - 80,
        })
    }
}

impl DatePatternToken {
    fn field(&self) -> Option<DateTimeField> {
        match *self {
            Self::Number { field, .. }
            | Self::ShortYear { field, .. }
            | Self::Name { field, .. } => Some(field),
            Self::Fraction { .. } => Some(DateTimeField::Milli),
            _ => None,
        }
    }

    fn of_letters(letter: char, count: usize, dialect: DatePatternDialect) -> Option<Self> {
        let is_joda = dialect == DatePatternDialect::Joda;
        let long = count >= 4;
        let field = match letter {
            'G' => return Some(Self::Name { field: DateTimeField::Era, long }),
            'a' => return Some(Self::Name { field: DateTimeField::HalfDay, long }),
            'E' => return Some(Self::Name { field: DateTimeField::Weekday, long }),
            'M' if count >= 3 => return Some(Self::Name { field: DateTimeField::Month, long }),
            'S' if is_joda => return Some(Self::Fraction { digits: count }),
            'z' => return Some(Self::ZoneName { long }),
            'Z' if is_joda && count >= 3 => return Some(Self::ZoneId),
            'Z' => return Some(Self::Offset { colon: is_joda && count == 2, zero_is_z: false }),
            'X' if !is_joda => return Some(Self::Offset { colon: count == 3, zero_is_z: true }),
            'C' if is_joda => DateTimeField::Century,
            'x' if is_joda => DateTimeField::WeekYear,
            'e' if is_joda => DateTimeField::Weekday,
            'u' if !is_joda => DateTimeField::Weekday,
            'Y' if !is_joda => DateTimeField::WeekYear,
            'Y' if count != 2 => DateTimeField::YearOfEra,
            'y' | 'Y' => DateTimeField::Year,
            'M' => DateTimeField::Month,
            'w' => DateTimeField::Week,
            'D' => DateTimeField::DayOfYear,
            'd' => DateTimeField::Day,
            'H' => DateTimeField::Hour,
            'k' => DateTimeField::ClockHour,
            'K' => DateTimeField::HourOfHalfDay,
            'h' => DateTimeField::ClockHourOfHalfDay,
            'm' => DateTimeField::Minute,
            's' => DateTimeField::Second,
            'S' => DateTimeField::Milli,
            _ => return None,
        };
        Some(match field {
            DateTimeField::Year | DateTimeField::WeekYear if count == 2 => {
                Self::ShortYear { field, abuts: false }
            }
            _ => Self::Number { field, width: count, abuts: false },
        })
    }
}

/// Splits a date pattern into tokens. The error is the first unknown pattern letter.
fn tokens(source: &str, dialect: DatePatternDialect) -> Result<Vec<DatePatternToken>, char> {
    let mut tokens = Vec::new();
    let mut quoted = false;
    let mut rest = source.chars().peekable();
    while let Some(c) = rest.next() {
        if c == '\'' && rest.next_if_eq(&'\'').is_none() {
            quoted = !quoted;
        } else if c.is_ascii_alphabetic() && !quoted {
            let count = 1 + std::iter::from_fn(|| rest.next_if_eq(&c)).count();
            tokens.push(DatePatternToken::of_letters(c, count, dialect).ok_or(c)?);
        } else if let Some(DatePatternToken::Literal(text)) = tokens.last_mut() {
            text.push(c);
        } else {
            tokens.push(DatePatternToken::Literal(c.into()));
        }
    }
    Ok(tokens)
}

fn current_year() -> i64 {
    let seconds = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    Date::from_days((seconds / 86_400).cast_signed()).year
}
