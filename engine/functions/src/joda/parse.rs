//! Parses text into a datetime, following a date pattern.

use pigbook_data::datetime::calendar::{
    Date, MILLIS_PER_DAY, MILLIS_PER_HOUR, MILLIS_PER_MINUTE, MILLIS_PER_SECOND, TimeOfDay,
};
use pigbook_data::datetime::scan::DateScanner;
use pigbook_data::datetime::{DateTime, Zone};

use super::field::{DateTimeField, LocalDateTime};
use super::pattern::{DatePattern, DatePatternDialect, DatePatternToken};

/// The zone abbreviations that Joda parses, each with its region and its UTC offset in hours.
const ZONE_ABBREVIATIONS: &[(&str, &str, i32)] = &[
    ("UTC", "UTC", 0),
    ("UT", "UTC", 0),
    ("GMT", "UTC", 0),
    ("EST", "America/New_York", -5),
    ("EDT", "America/New_York", -4),
    ("CST", "America/Chicago", -6),
    ("CDT", "America/Chicago", -5),
    ("MST", "America/Denver", -7),
    ("MDT", "America/Denver", -6),
    ("PST", "America/Los_Angeles", -8),
    ("PDT", "America/Los_Angeles", -7),
];

/// The year of a date that has none. It is a leap year, so that February 29 is valid.
const DEFAULT_YEAR: i64 = 2000;
const MAX_ZONE_ID_BYTES: usize = 40;

/// The raw field values, offset and zone parsed from text, before they are resolved to a date.
#[derive(Default)]
struct ParsedDateFields {
    values: [Option<i64>; DateTimeField::COUNT],
    offset: Option<i32>,
    zone: Option<Zone>,
}

impl DatePattern {
    /// Parses `text`. The result is in the zone that the text names, or else in `default`. An
    /// offset in the text determines the instant but not the zone.
    pub fn parse(&self, text: &str, default: &Zone) -> Option<DateTime> {
        self.parse_with(text, default, |millis, zone| DateTime::new(millis, zone.clone()))
    }

    /// Like [`DatePattern::parse`], but gives the instant and the zone to `finish`.
    #[inline]
    pub fn parse_with<T>(
        &self,
        text: &str,
        default: &Zone,
        finish: impl FnOnce(i64, &Zone) -> T,
    ) -> Option<T> {
        let mut reading = ParsedDateFields::default();
        let local = self.read(text, &mut reading)?;
        let zone = reading.zone.as_ref().unwrap_or(default);
        let millis = match (reading.offset, self.dialect) {
            (Some(offset), _) => local.checked_sub(offset.into()),
            (None, DatePatternDialect::Joda) => zone.first_instant_of(local),
            (None, DatePatternDialect::Simple) => zone.nearest_instant_of(local),
        };
        Some(finish(millis?, zone))
    }

    /// Like [`DatePattern::parse`], but an offset in the text becomes the zone.
    pub(crate) fn parse_keeping_offset(&self, text: &str, default: &Zone) -> Option<DateTime> {
        let mut reading = ParsedDateFields::default();
        let local = self.read(text, &mut reading)?;
        let zone = reading.offset.map(Zone::fixed).or(reading.zone);
        DateTime::from_local(local, zone.unwrap_or_else(|| default.clone()))
    }

    /// Fills in `reading` from `text`, and returns the local time.
    fn read(&self, text: &str, reading: &mut ParsedDateFields) -> Option<i64> {
        let mut rest = DateScanner(text.as_bytes());
        for token in &self.tokens {
            self.read_token(token, &mut rest, reading)?;
        }
        match self.dialect {
            DatePatternDialect::Joda if rest.0.is_empty() => self.resolve_strictly(reading),
            DatePatternDialect::Joda => None,
            DatePatternDialect::Simple => resolve_leniently(reading),
        }
    }

    #[inline]
    fn read_token(
        &self,
        token: &DatePatternToken,
        text: &mut DateScanner,
        reading: &mut ParsedDateFields,
    ) -> Option<()> {
        let is_joda = self.dialect == DatePatternDialect::Joda;
        let (field, value) = match *token {
            DatePatternToken::Literal(ref literal) => return text.literal(literal.as_bytes()),
            DatePatternToken::Number { field, width, abuts } if is_joda => {
                (field, read_number(text, field, width, abuts)?)
            }
            DatePatternToken::Number { field, width, abuts } => {
                (field, read_lenient_number(text, abuts.then_some(width))?)
            }
            DatePatternToken::ShortYear { field, abuts } => {
                (field, self.read_short_year(text, abuts)?)
            }
            DatePatternToken::Name { field, .. } => (field, read_name(text, field)?),
            DatePatternToken::Fraction { digits } => {
                (DateTimeField::Milli, text.fraction(digits, MILLIS_PER_SECOND)?)
            }
            DatePatternToken::Offset { .. } | DatePatternToken::ZoneName { .. } if !is_joda => {
                let named = read_abbreviation(text).map(|(_, hours)| hours * 3_600_000);
                reading.offset = Some(read_offset(text).or(named)?);
                return Some(());
            }
            DatePatternToken::Offset { .. } => {
                return read_offset(text).map(|offset| reading.offset = Some(offset));
            }
            DatePatternToken::ZoneName { long: true } => return None,
            DatePatternToken::ZoneName { .. } => {
                return read_abbreviation(text).map(|(id, _)| reading.zone = Zone::parse(id));
            }
            DatePatternToken::ZoneId => {
                return read_zone_id(text).map(|zone| reading.zone = Some(zone));
            }
        };
        reading.values[field as usize] = Some(value);
        Some(())
    }

    /// Reads the year of a `yy` token. Exactly two digits mean a year near the present, and any
    /// other number is a literal year.
    fn read_short_year(&self, text: &mut DateScanner, abuts: bool) -> Option<i64> {
        let before = text.0;
        let year = if abuts { text.digits(2)? } else { text.signed(9)? };
        if before.len() - text.0.len() == 2 && before[0].is_ascii_digit() {
            return Some(self.first_short_year + (year - self.first_short_year).rem_euclid(100));
        }
        (!abuts).then_some(year)
    }

    /// Resolves parsed fields to a local time as Joda does.
    fn resolve_strictly(&self, reading: &ParsedDateFields) -> Option<i64> {
        let local =
            if self.has_plain_fields { plain_fields(reading)? } else { self.set_fields(reading)? };
        let TimeOfDay { hour, minute, second, milli } = local.time;
        local.date.at(hour * MILLIS_PER_HOUR
            + minute * MILLIS_PER_MINUTE
            + second * MILLIS_PER_SECOND
            + milli)
    }

    /// Sets each field and rounds down to it, and then sets them all again. The second pass matters
    /// only if fields contradict each other.
    fn set_fields(&self, reading: &ParsedDateFields) -> Option<LocalDateTime> {
        let below_year = DateTimeField::Month..=DateTimeField::Weekday;
        let lacks_year = self.fields.first().is_some_and(|first| below_year.contains(first));
        let default_year = lacks_year.then_some((DateTimeField::Year, DEFAULT_YEAR));
        let given =
            self.fields.iter().filter_map(|&field| Some((field, reading.values[field as usize]?)));
        let values = default_year.into_iter().chain(given);
        let mut local = LocalDateTime {
            date: Date { year: 1970, month: 1, day: 1 },
            time: TimeOfDay::default(),
        };
        for (field, value) in values.clone() {
            field.set(&mut local, value)?;
            field.floor(&mut local.date)?;
        }
        for (field, value) in values {
            field.set(&mut local, value)?;
        }
        if let Some(finest) = self.fields.last() {
            finest.floor(&mut local.date)?;
        }
        Some(local)
    }
}

/// Resolves fields that are independent of each other, and so can be taken all at once.
#[inline(always)]
fn plain_fields(reading: &ParsedDateFields) -> Option<LocalDateTime> {
    use DateTimeField::*;
    let get = |field: DateTimeField| reading.values[field as usize];
    let below = |field, limit| Some(get(field).unwrap_or(0)).filter(|it| (0..limit).contains(it));
    let year = get(Year).or(get(YearOfEra).filter(|&year| year > 0))?;
    let (hour, minute, second) = (below(Hour, 24)?, below(Minute, 60)?, below(Second, 60)?);
    let time = TimeOfDay { hour, minute, second, milli: below(Milli, 1000)? };
    Some(LocalDateTime { date: Date::new(year, get(Month)?, get(Day)?)?, time })
}

/// Resolves parsed fields to a local time as `SimpleDateFormat` does: a value that is out of range
/// carries into the next larger field.
fn resolve_leniently(reading: &ParsedDateFields) -> Option<i64> {
    let get = |field: DateTimeField| reading.values[field as usize];
    let year = get(DateTimeField::Year).or(get(DateTimeField::WeekYear)).unwrap_or(1970);
    let month = Date::new(year, 1, 1)?.plus_months(get(DateTimeField::Month).unwrap_or(1) - 1)?;
    let day = get(DateTimeField::Day).or(get(DateTimeField::DayOfYear)).unwrap_or(1);
    let on_the_dial = get(DateTimeField::HourOfHalfDay)
        .or(get(DateTimeField::ClockHourOfHalfDay).map(|hour| if hour == 12 { 0 } else { hour }));
    let hour = get(DateTimeField::Hour)
        .or(get(DateTimeField::ClockHour).map(|hour| if hour == 24 { 0 } else { hour }))
        .unwrap_or(on_the_dial.unwrap_or(0) + 12 * get(DateTimeField::HalfDay).unwrap_or(0));
    month.at((day - 1) * MILLIS_PER_DAY
        + hour * MILLIS_PER_HOUR
        + get(DateTimeField::Minute).unwrap_or(0) * MILLIS_PER_MINUTE
        + get(DateTimeField::Second).unwrap_or(0) * MILLIS_PER_SECOND
        + get(DateTimeField::Milli).unwrap_or(0))
}

#[inline(always)]
fn read_number(
    text: &mut DateScanner,
    field: DateTimeField,
    width: usize,
    abuts: bool,
) -> Option<i64> {
    let year_digits = if abuts { width } else { width.max(9) };
    match field {
        DateTimeField::Year | DateTimeField::WeekYear => text.signed(year_digits),
        DateTimeField::YearOfEra => text.digits(year_digits),
        DateTimeField::Century => text.signed(width),
        DateTimeField::Weekday => text.digits(width),
        DateTimeField::DayOfYear => text.digits(width.max(3)),
        _ => text.digits(width.max(2)),
    }
}

/// Reads a number, which may have leading spaces and a minus sign. The sign counts towards `width`.
fn read_lenient_number(text: &mut DateScanner, width: Option<usize>) -> Option<i64> {
    text.0 = text.0.trim_ascii_start();
    if width.is_some_and(|width| text.0.len() < width) {
        return None;
    }
    let width = width.unwrap_or(9).min(9);
    match text.literal(b"-") {
        Some(()) => text.digits(width - 1).map(|value| -value),
        None => text.digits(width),
    }
}

/// Reads a name such as a month's, either in full or as its first three letters.
fn read_name(text: &mut DateScanner, field: DateTimeField) -> Option<i64> {
    let (names, first) = field.names();
    let mut named = (first..).zip(names.iter().map(|name| name.as_bytes()));
    let found = named
        .find(|(_, name)| text.literal(name).or_else(|| text.literal(name.get(..3)?)).is_some());
    found.map(|(value, _)| value)
}

fn read_offset(text: &mut DateScanner) -> Option<i32> {
    text.literal(b"Z").map(|()| 0).or_else(|| text.offset())
}

fn read_abbreviation(text: &mut DateScanner) -> Option<(&'static str, i32)> {
    let &(name, id, hours) =
        ZONE_ABBREVIATIONS.iter().find(|entry| text.0.starts_with(entry.0.as_bytes()))?;
    text.literal(name.as_bytes()).map(|()| (id, hours))
}

/// Reads the longest time zone ID, such as `Europe/Paris`, at the start of the text.
fn read_zone_id(text: &mut DateScanner) -> Option<Zone> {
    text.0.first().filter(|first| first.is_ascii_alphabetic())?;
    let is_in_id = |byte: &&u8| byte.is_ascii_alphanumeric() || b"/_+-".contains(byte);
    let longest = text.0.iter().take(MAX_ZONE_ID_BYTES).take_while(is_in_id).count();
    (1..=longest).rev().find_map(|length| {
        let (id, rest) = text.0.split_at(length);
        Zone::parse(str::from_utf8(id).ok()?).inspect(|_| text.0 = rest)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_fields_resolve_as_if_they_were_set_in_turn() {
        for source in ["y M d H s", "Y M d m SSS"] {
            let plain = DatePattern::new(source, DatePatternDialect::Joda).unwrap();
            assert!(plain.has_plain_fields);
            let general = DatePattern { has_plain_fields: false, ..plain.clone() };
            let numbers = [0, 2, 13, 24, 29, 31, 60, 1900];
            for choice in 0..1 << 15 {
                let text =
                    [0, 3, 6, 9, 12].map(|at| numbers[choice >> at & 7].to_string()).join(" ");
                let millis =
                    |it: &DatePattern| it.parse_with(&text, &Zone::utc(), |millis, _| millis);
                assert_eq!(millis(&plain), millis(&general), "{text}");
            }
        }
    }
}
