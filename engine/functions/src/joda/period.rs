//! ISO 8601 periods such as `P1Y2M3DT4H`.

use pigbook_data::datetime::DateTime;
use pigbook_data::datetime::calendar::{
    Date, MILLIS_PER_DAY, MILLIS_PER_HOUR, MILLIS_PER_MINUTE, MILLIS_PER_SECOND,
};
use pigbook_data::datetime::scan::DateScanner;

#[derive(Clone, Copy, Debug, Default)]
pub struct Period {
    pub years: i64,
    pub months: i64,
    pub weeks: i64,
    pub days: i64,
    pub millis: i64,
}

impl Period {
    pub fn parse(source: &str) -> Option<Self> {
        let mut text = DateScanner(source.as_bytes());
        text.literal(b"P")?;
        let [years, months, weeks, days] =
            [b"Y", b"M", b"W", b"D"].map(|unit| count_of(&mut text, unit));
        let mut millis = 0;
        if text.literal(b"T").is_some() {
            text.0.first()?;
            millis += count_of(&mut text, b"H") * MILLIS_PER_HOUR;
            millis += count_of(&mut text, b"M") * MILLIS_PER_MINUTE;
            millis += text.attempt(seconds_as_millis).unwrap_or(0);
        }
        text.0.is_empty().then_some(Self { years, months, weeks, days, millis })
    }

    /// Adds the period to `start`, `times` times. Days and larger units are added in local time,
    /// and smaller units as elapsed time. Returns `None` if the result is out of range.
    pub fn add_to(self, start: &DateTime, times: i64) -> Option<DateTime> {
        let zone = start.zone();
        let mut millis = start.millis();
        for (months, days) in
            [(self.years * 12, 0), (self.months, 0), (0, self.weeks * 7), (0, self.days)]
        {
            if (months, days) == (0, 0) {
                continue;
            }
            let mut local = millis.checked_add(zone.offset_at(millis).into())?;
            if months != 0 {
                let date = Date::from_days(local.div_euclid(MILLIS_PER_DAY));
                local = date.plus_months(months * times)?.at(local.rem_euclid(MILLIS_PER_DAY))?;
            }
            millis = zone.nearest_instant_of(local.checked_add(days * times * MILLIS_PER_DAY)?)?;
        }
        Some(DateTime::new(millis.checked_add(self.millis * times)?, zone.clone()))
    }
}

/// Reads a number followed by the letter `unit`. Returns zero if the text has no such number next.
fn count_of(text: &mut DateScanner, unit: &[u8]) -> i64 {
    text.attempt(|text| int(text).filter(|_| text.literal(unit).is_some())).unwrap_or(0)
}

fn seconds_as_millis(text: &mut DateScanner) -> Option<i64> {
    let sign = if text.0.starts_with(b"-") { -1 } else { 1 };
    let mut millis = int(text)? * MILLIS_PER_SECOND;
    if text.literal(b".").or_else(|| text.literal(b",")).is_some() {
        millis += sign * text.fraction(18, MILLIS_PER_SECOND).unwrap_or(0);
    }
    text.literal(b"S").map(|()| millis)
}

fn int(text: &mut DateScanner) -> Option<i64> {
    text.signed(10).filter(|&value| i32::try_from(value).is_ok())
}
