//! Parses one text value as a Pig type, using the number and date format of its column.

use pigbook_data::cast::{self, CastFailures};
use pigbook_data::datetime::calendar::Date;
use pigbook_data::datetime::{DateTime, Zone};
use pigbook_data::text::excerpt;
use pigbook_data::{ColumnBuilder, Error, RunContext, Type, Value, number};
use serde::{Deserialize, Serialize};

use super::dates::{DateOrder, UnresolvedDate, iso_date};
use super::fast_path::FastPathDecimal;
use super::numbers::{DecimalMark, FormattedNumber, RequiredPrecision, unit_of};
use super::words::{is_null_placeholder, parse_boolean};

/// The number and date format of one column in one file. If inference left several candidates, a
/// value on which they disagree is an error.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ValueFormat {
    pub marks: Vec<DecimalMark>,
    pub orders: Vec<DateOrder>,
    /// The first year of the 100-year window in which two-digit years are placed.
    pub first_year: i64,
    /// The currency or `%` that a number may have.
    pub unit: String,
    /// The column's first unit of any kind, which matters if the script makes the column numeric.
    pub(super) first_unit: Option<String>,
}

/// The reason why a text value could not be parsed as its column's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueParseError {
    NullPlaceholder,
    TypeMismatch,
    AmbiguousNumber,
    /// The date is valid both day-first and in this other order, with different results.
    AmbiguousDate(DateOrder),
    NonexistentLocalTime,
}

impl ValueFormat {
    /// Like [`Self::read`], and adds the value to `out`.
    #[inline(always)]
    pub fn push(
        &self,
        text: &[u8],
        ty: &Type,
        lenient: bool,
        env: &RunContext,
        out: &mut ColumnBuilder,
    ) -> Result<(), ValueParseError> {
        match ty {
            _ if self.push_plain(text, ty, env, out).is_some() => Ok(()),
            Type::DateTime => self
                .datetime(text, lenient, &env.zone, |millis, zone| out.push_datetime(millis, zone)),
            _ => self.read(text, ty, lenient, env).map(|value| out.push(&value)),
        }
    }

    /// Adds `text` to `out` only if it is a number or date in one of the commonest forms.
    #[inline(always)]
    pub fn push_plain(
        &self,
        text: &[u8],
        ty: &Type,
        env: &RunContext,
        out: &mut ColumnBuilder,
    ) -> Option<()> {
        match ty {
            Type::Long => out.push_long(self.plain_number(text).filter(|it| it.scale == 0)?.digits),
            Type::Double => out.push_double(self.plain_number(text)?.to_f64()),
            Type::DateTime => {
                out.push_datetime(env.zone.nearest_instant_of(iso_date(text)?.at(0)?)?, &env.zone)
            }
            _ => return None,
        }
        Some(())
    }

    #[inline(always)]
    fn plain_number(&self, text: &[u8]) -> Option<FastPathDecimal> {
        match (FastPathDecimal::parse(text), &self.marks[..]) {
            (Some(plain @ FastPathDecimal { scale: 0, .. }), _)
            | (Some(plain), [DecimalMark::Point]) => Some(plain),
            (_, &[mark]) => FastPathDecimal::parse_grouped(text, mark).map(|(number, _)| number),
            _ => None,
        }
    }

    /// Returns whether `text` is a number whose unit is not the column's first.
    pub fn has_other_unit(&self, text: &[u8]) -> bool {
        let unit = str::from_utf8(text).ok().and_then(unit_of);
        unit.is_some() && unit != self.first_unit.as_deref()
    }

    /// Parses `text`, which must be trimmed and non-empty, as `ty`. `lenient` is set when the
    /// script chose the type, and drops units and any digits that the type cannot hold.
    pub fn read(
        &self,
        text: &[u8],
        ty: &Type,
        lenient: bool,
        env: &RunContext,
    ) -> Result<Value, ValueParseError> {
        let utf8 = || str::from_utf8(text).unwrap_or_default();
        let value = match (ty, self.plain_number(text)) {
            (Type::Long, Some(FastPathDecimal { digits, scale: 0 })) => Some(Value::Long(digits)),
            (Type::Double, Some(number)) => Some(Value::Double(number.to_f64())),
            (Type::Boolean, _) => parse_boolean(utf8()).map(Value::Boolean),
            (Type::DateTime, _) => {
                let value =
                    |millis, zone: &Zone| Value::DateTime(DateTime::new(millis, zone.clone()));
                return self.datetime(text, lenient, &env.zone, value);
            }
            _ if ty.is_number() => {
                self.number(utf8(), lenient)?.and_then(|it| number_as(&it.text, ty, lenient, env))
            }
            _ => parse_as_pig_cast(utf8(), ty, env),
        };
        value.ok_or_else(|| misfit(text))
    }

    fn number(
        &self,
        text: &str,
        lenient: bool,
    ) -> Result<Option<FormattedNumber>, ValueParseError> {
        let parse = if lenient { FormattedNumber::parse_leniently } else { FormattedNumber::parse };
        let mut readings = self.marks.iter().filter_map(|&mark| parse(text, mark));
        match (readings.next(), readings.next()) {
            (Some(one), Some(other)) if one.text != other.text => {
                Err(ValueParseError::AmbiguousNumber)
            }
            (one, _) => Ok(one.filter(|it| lenient || it.unit.is_empty() || it.unit == self.unit)),
        }
    }

    #[inline]
    fn unambiguous_date(&self, written: &UnresolvedDate) -> Result<Option<Date>, ValueParseError> {
        if written.starts_with_year() {
            return Ok(written.date(DateOrder::YearFirst, self.first_year));
        }
        let read = |&order: &DateOrder| Some((order, written.date(order, self.first_year)?));
        let mut readings = self.orders.iter().filter_map(read);
        let Some((_, date)) = readings.next() else { return Ok(None) };
        match readings.find(|(_, other)| *other != date) {
            Some((order, _)) => Err(ValueParseError::AmbiguousDate(order)),
            None => Ok(Some(date)),
        }
    }

    /// Parses a datetime, and gives its instant and its zone to `finish`.
    #[inline]
    fn datetime<T>(
        &self,
        text: &[u8],
        lenient: bool,
        zone: &Zone,
        finish: impl FnOnce(i64, &Zone) -> T,
    ) -> Result<T, ValueParseError> {
        let written = UnresolvedDate::parse(text).ok_or_else(|| misfit(text))?;
        let date = self.unambiguous_date(&written)?;
        let time = written.time;
        let local = date.and_then(|date| date.at(time.map_or(0, |time| time.millis_of_day)));
        let local = local
            .filter(|_| lenient || !time.is_some_and(|it| it.is_too_precise))
            .ok_or_else(|| misfit(text))?;
        let own = time.and_then(|time| time.offset).map(Zone::fixed);
        let zone = own.as_ref().unwrap_or(zone);
        let millis = match time {
            Some(_) => zone.first_instant_of(local),
            // In some time zones, daylight saving time skips midnight, so a plain date takes the
            // nearest valid instant.
            None => zone.nearest_instant_of(local),
        };
        Ok(finish(millis.ok_or(ValueParseError::NonexistentLocalTime)?, zone))
    }
}

/// Returns why `text` is not a value of its column's type.
#[cold]
fn misfit(text: &[u8]) -> ValueParseError {
    match str::from_utf8(text).is_ok_and(is_null_placeholder) {
        true => ValueParseError::NullPlaceholder,
        false => ValueParseError::TypeMismatch,
    }
}

/// Converts `text`, a number in Java's syntax, to the numeric type `ty`.
fn number_as(text: &str, ty: &Type, lenient: bool, env: &RunContext) -> Option<Value> {
    let whole = || {
        let exact = number::decimal::parse(text.as_bytes()).filter(|it| it.is_integer());
        Some(number::decimal::truncate(&exact?))
    };
    let long = || number::parse_long(text.as_bytes()).or_else(|| whole()?.try_into().ok());
    match ty {
        Type::Int => long()?.try_into().ok().map(Value::Int),
        Type::Long => long().map(Value::Long),
        Type::BigInteger => whole().map(Value::BigInteger),
        Type::Double if !lenient && RequiredPrecision::of(text.as_bytes()).exceeds_double => None,
        _ => parse_as_pig_cast(text, ty, env),
    }
}

fn parse_as_pig_cast(text: &str, ty: &Type, env: &RunContext) -> Option<Value> {
    let mut failures = CastFailures::default();
    let value = cast::parse_value(text.as_bytes(), ty, env, &mut failures).ok();
    value.filter(|value| failures.count == 0 && !value.is_null())
}

impl ValueParseError {
    /// Builds the user-facing error for the value `text`, found at `place` in the field `name` of
    /// inferred type `ty`.
    pub fn into_error(self, text: &[u8], name: &str, ty: &Type, place: &str) -> Error {
        let (what, hint) = match self {
            Self::AmbiguousNumber => (
                "may have decimals or thousands, and the file does not show which".into(),
                "name its decimal mark with AutoStorage('-decimal point') or AutoStorage('-decimal comma')".into(),
            ),
            Self::AmbiguousDate(order) => {
                let (part, option) = if order == DateOrder::YearFirst { ("year", "ymd") } else { ("month", "mdy") };
                (
                    format!("may have the day or the {part} first, and the file does not show which"),
                    format!(
                        "say which with AutoStorage('-dates dmy') or AutoStorage('-dates {option}'), \
                         or keep the text with '-type {name}:chararray'"
                    ),
                )
            }
            Self::NonexistentLocalTime => (
                "is a time that the clocks of the default zone skip".into(),
                "name the zone of the file, as in SET pig.datetime.default.tz 'UTC'".into(),
            ),
            Self::NullPlaceholder | Self::TypeMismatch => (
                format!("does not fit {}, the type of the first rows", ty.name()),
                format!(
                    "take types from every row with AutoStorage('-sample all'), \
                     or give this one, as in AutoStorage('-type {name}:chararray')"
                ),
            ),
        };
        Error::new(format!("{} in the field `{name}` ({place}) {what}", excerpt(text))).hint(hint)
    }
}
