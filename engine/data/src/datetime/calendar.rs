//! The Gregorian calendar over Joda-Time's range, which is far wider than that of `jiff`.

use std::ops::RangeInclusive;

pub const MILLIS_PER_SECOND: i64 = 1000;
pub const MILLIS_PER_MINUTE: i64 = 60 * MILLIS_PER_SECOND;
pub const MILLIS_PER_HOUR: i64 = 60 * MILLIS_PER_MINUTE;
pub const MILLIS_PER_DAY: i64 = 24 * MILLIS_PER_HOUR;

/// The range of years in which every instant fits an `i64` of milliseconds.
pub const YEARS: RangeInclusive<i64> = -292_275_054..=292_278_993;

/// The number of days in 400 years, after which dates and weekdays repeat.
pub(super) const DAYS_PER_CYCLE: i64 = 146_097;
const DAYS_FROM_MARCH_OF_YEAR_ZERO_TO_1970: i64 = 719_468;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Date {
    pub year: i64,
    pub month: i64,
    pub day: i64,
}

impl Date {
    /// Returns the date, or `None` if it does not exist.
    #[inline]
    pub fn new(year: i64, month: i64, day: i64) -> Option<Self> {
        let exists = YEARS.contains(&year)
            && (1..=12).contains(&month)
            && (1..=days_in_month(year, month)).contains(&day);
        exists.then_some(Self { year, month, day })
    }

    /// Returns day number `ordinal` of `year`, counting from 1.
    pub fn from_ordinal(year: i64, ordinal: i64) -> Option<Self> {
        let date = Self::from_days(Self::new(year, 1, 1)?.days() + ordinal - 1);
        (date.year == year).then_some(date)
    }

    /// Returns the date of an ISO week-year, week and weekday, where Monday is weekday 1.
    pub fn from_week(week_year: i64, week: i64, weekday: i64) -> Option<Self> {
        let in_first_week = Self::new(week_year, 1, 4)?;
        let days = in_first_week.days() - in_first_week.weekday() + (week - 1) * 7 + weekday;
        let date = Self::from_days(days);
        (date.week() == (week_year, week)).then_some(date)
    }

    /// Returns the date that is `days` after 1970-01-01.
    #[inline]
    pub fn from_days(days: i64) -> Self {
        // Years are counted from March, so the leap day comes last and a formula gives the month.
        let days = days + DAYS_FROM_MARCH_OF_YEAR_ZERO_TO_1970;
        let in_cycle = days.rem_euclid(DAYS_PER_CYCLE) as u32;
        let years = (in_cycle - in_cycle / 1460 + in_cycle / 36_524 - in_cycle / 146_096) / 365;
        let in_year = in_cycle - (365 * years + years / 4 - years / 100);
        let after_march = (5 * in_year + 2) / 153;
        let month = (after_march + 2) % 12 + 1;
        Self {
            year: days.div_euclid(DAYS_PER_CYCLE) * 400 + i64::from(years) + i64::from(month <= 2),
            month: month.into(),
            day: (in_year - (153 * after_march + 2) / 5 + 1).into(),
        }
    }

    /// Returns the number of days since 1970-01-01.
    #[inline]
    pub fn days(self) -> i64 {
        let year = self.year - i64::from(self.month <= 2);
        let years = year.rem_euclid(400);
        let in_year = (153 * ((self.month + 9) % 12) + 2) / 5 + self.day - 1;
        let in_cycle = 365 * years + years / 4 - years / 100 + in_year;
        year.div_euclid(400) * DAYS_PER_CYCLE + in_cycle - DAYS_FROM_MARCH_OF_YEAR_ZERO_TO_1970
    }

    /// Returns the local time at `millis_of_day` on this date, in milliseconds since 1970.
    #[inline]
    pub fn at(self, millis_of_day: i64) -> Option<i64> {
        self.days().checked_mul(MILLIS_PER_DAY)?.checked_add(millis_of_day)
    }

    /// Returns the day of the year, counting from 1.
    #[inline]
    pub fn ordinal(self) -> i64 {
        let after_february =
            if self.month > 2 { i64::from(is_leap_year(self.year)) - 2 } else { 0 };
        (367 * self.month - 362) / 12 + after_february + self.day
    }

    /// Returns the day of the week, where Monday is 1 and Sunday is 7.
    #[inline]
    pub fn weekday(self) -> i64 {
        (self.days() + 3).rem_euclid(7) + 1
    }

    /// Returns the ISO week-year and week number. A week belongs to the year of its Thursday.
    #[inline]
    pub fn week(self) -> (i64, i64) {
        let length = |year| 365 + i64::from(is_leap_year(year));
        let (year, thursday) = match self.ordinal() - self.weekday() + 4 {
            ordinal @ ..1 => (self.year - 1, ordinal + length(self.year - 1)),
            ordinal @ 366.. if ordinal > length(self.year) => (self.year + 1, 1),
            ordinal => (self.year, ordinal),
        };
        (year, (thursday - 1) / 7 + 1)
    }

    /// Adds `months`. If the resulting month is too short, returns its last day.
    pub fn plus_months(self, months: i64) -> Option<Self> {
        let months = (self.year * 12 + self.month - 1).checked_add(months)?;
        let (year, month) = (months.div_euclid(12), months.rem_euclid(12) + 1);
        Self::new(year, month, self.day.min(days_in_month(year, month)))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TimeOfDay {
    pub hour: i64,
    pub minute: i64,
    pub second: i64,
    pub milli: i64,
}

impl TimeOfDay {
    /// Returns the time of day of `local`, a local time in milliseconds since 1970.
    #[inline]
    pub fn from_local_millis(local: i64) -> Self {
        let millis = local.rem_euclid(MILLIS_PER_DAY);
        Self {
            hour: millis / MILLIS_PER_HOUR,
            minute: millis / MILLIS_PER_MINUTE % 60,
            second: millis / MILLIS_PER_SECOND % 60,
            milli: millis % MILLIS_PER_SECOND,
        }
    }
}

#[inline]
pub fn is_leap_year(year: i64) -> bool {
    year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
}

#[inline]
pub fn days_in_month(year: i64, month: i64) -> i64 {
    match month {
        2 => 28 + i64::from(is_leap_year(year)),
        _ => 31 - i64::from(matches!(month, 4 | 6 | 9 | 11)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_jiff() {
        let epoch = jiff::civil::date(1970, 1, 1);
        for days in (-4_000_000..2_900_000).step_by(997) {
            let theirs = epoch + jiff::Span::new().days(days);
            let ours = Date::from_days(days);
            let (year, month, day) = (theirs.year(), theirs.month(), theirs.day());
            assert_eq!(Some(ours), Date::new(year.into(), month.into(), day.into()));
            assert_eq!(ours.days(), days);
            assert_eq!(ours.ordinal(), i64::from(theirs.day_of_year()));
            let week = theirs.iso_week_date();
            assert_eq!(ours.week(), (week.year().into(), week.week().into()));
            assert_eq!(Date::from_week(ours.week().0, ours.week().1, ours.weekday()), Some(ours));
        }
    }
}
