//! The functions of dates and times that Apache Pig lacks.

use pigbook_data::datetime::DateTime;
use pigbook_data::datetime::calendar::{
    Date, MILLIS_PER_HOUR, MILLIS_PER_MINUTE, MILLIS_PER_SECOND,
};
use pigbook_data::{Error, Result};

use super::datetime::{of_time, parse_zone};
use crate::batch::quote;
use crate::body::{CallSite, FunctionBody};
use crate::compiled::CompiledArgument;
use crate::declaration::{FunctionDeclaration, function};

const FIELD: &[&str] = &["(time: datetime) -> int"];

pub(super) static FUNCTIONS: &[FunctionDeclaration] = &[
    function(&["GetDayOfWeek"], FIELD)
        .help("The day of the week in the datetime's own zone, from 1 for Monday to 7 for Sunday. This is DuckDB's `isodow`; its `dayofweek` gives 0 for Sunday.")
        .example("GetDayOfWeek(ToDate('2021-07-04'))")
        .body(|_| of_time(|time| time.date().weekday() as i32)),
    function(&["GetDayOfYear"], FIELD)
        .help("The day of the year in the datetime's own zone, from 1 to 366.")
        .example("GetDayOfYear(ToDate('2021-07-04'))")
        .body(|_| of_time(|time| time.date().ordinal() as i32)),
    function(&["ToTimeZone"], &["(time: datetime, zone: chararray) -> datetime"])
        .help("The same instant in another zone, which is an offset such as `+05:30` or a region such as `Asia/Tokyo`. The result keeps its zone, whereas DuckDB's `timezone` gives a local time with none.")
        .example("ToTimeZone(ToDate('2021-07-04T20:00Z'), 'Asia/Tokyo')")
        .body(to_zone),
    function(&["TruncateDate"], &["(time: datetime, unit: chararray) -> datetime"])
        .help("The start of the `year`, `quarter`, `month`, `week`, `day`, `hour`, `minute` or `second`. Weeks start on Monday. It uses the datetime's own zone, whereas DuckDB's `date_trunc` uses the session's. Near a clock change, it never gives a later instant than `time`, although DuckDB may.")
        .example("TruncateDate(ToDate('2021-07-04T09:30'), 'month')")
        .body(truncate),
];

fn to_zone(call: &CallSite) -> Result<FunctionBody> {
    let zones = CompiledArgument::checked(call, 1, parse_zone)?;
    let can_fail = zones.constant().is_none();
    let body = FunctionBody::fallible(move |batch| {
        let (mut times, mut zones) = (batch.datetimes(0), zones.for_batch(batch));
        batch.try_each(|row| {
            Ok(Some(DateTime::new(times.get(row)?.millis(), zones.get(row)?.clone())))
        })
    });
    Ok(FunctionBody { can_fail, ..body })
}

/// A unit to which a datetime is truncated.
#[derive(Clone, Copy)]
enum TruncationUnit {
    /// Whole days, with the function that gives the first day of a date's period.
    Days(fn(Date) -> Date),
    Millis(i64),
}

impl TruncationUnit {
    fn parse(name: &str) -> Result<Self, String> {
        Ok(match name.to_ascii_lowercase().as_str() {
            "year" => Self::Days(|date| Date { month: 1, day: 1, ..date }),
            "quarter" => {
                Self::Days(|date| Date { month: (date.month - 1) / 3 * 3 + 1, day: 1, ..date })
            }
            "month" => Self::Days(|date| Date { day: 1, ..date }),
            "week" => Self::Days(|date| Date::from_days(date.days() - date.weekday() + 1)),
            "day" => Self::Days(|date| date),
            "hour" => Self::Millis(MILLIS_PER_HOUR),
            "minute" => Self::Millis(MILLIS_PER_MINUTE),
            "second" => Self::Millis(MILLIS_PER_SECOND),
            _ => {
                let units = "year, quarter, month, week, day, hour, minute or second";
                return Err(format!("{} is not one of the units {units}", quote(name)));
            }
        })
    }

    /// Returns the instant at which the period of `time` starts, unless it is out of range.
    fn start(self, time: &DateTime) -> Option<i64> {
        match self {
            Self::Days(first) => time.zone().nearest_instant_of(first(time.date()).at(0)?),
            Self::Millis(unit) => {
                // Subtracting from the instant keeps apart the two hours that a clock change repeats.
                let elapsed = time.local_millis().rem_euclid(unit);
                let start = time.millis().checked_sub(elapsed)?;
                if time.zone().offset_at(start) == time.offset_millis() {
                    return Some(start);
                }
                // The clocks changed within this period, and may have skipped its start.
                let first = time.zone().first_instant_of(time.local_millis() - elapsed);
                Some(first.unwrap_or_else(|| clock_change(start, time)))
            }
        }
    }
}

/// Returns the first instant after `before` that has the offset of `time`.
fn clock_change(mut before: i64, time: &DateTime) -> i64 {
    let mut after = time.millis();
    while after - before > 1 {
        let middle = before.midpoint(after);
        if time.zone().offset_at(middle) == time.offset_millis() {
            after = middle;
        } else {
            before = middle;
        }
    }
    after
}

fn truncate(call: &CallSite) -> Result<FunctionBody> {
    let units = CompiledArgument::checked(call, 1, TruncationUnit::parse)?;
    Ok(FunctionBody::fallible(move |batch| {
        let (mut times, mut units) = (batch.datetimes(0), units.for_batch(batch));
        batch.try_each(|row| {
            let time = times.get(row)?;
            let start = units.get(row)?.start(time).ok_or_else(|| {
                Error::new(format!("the period of {time} starts before the range of a datetime"))
            })?;
            Ok(Some(DateTime::new(start, time.zone().clone())))
        })
    }))
}
