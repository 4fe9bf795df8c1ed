//! The builtin functions of dates and times.

use pigbook_data::datetime::calendar::{
    MILLIS_PER_DAY, MILLIS_PER_HOUR, MILLIS_PER_MINUTE, MILLIS_PER_SECOND,
};
use pigbook_data::datetime::{DateTime, Zone};
use pigbook_data::{Column, Error, Result, Type};

use crate::batch::{ArgumentBatch, quote};
use crate::body::{CallSite, FunctionBody};
use crate::compiled::CompiledArgument;
use crate::declaration::{FunctionDeclaration, function};
use crate::joda::{self, DatePattern, DatePatternDialect, Period};
use crate::output::ScalarResult;

const FIELD: &[&str] = &["(time: datetime) -> int"];
const COUNT: &[&str] = &["(time: datetime) -> long"];
const BETWEEN: &[&str] = &["(end: datetime, start: datetime) -> long"];
const SHIFT: &[&str] = &["(time: datetime, period: chararray) -> datetime"];

pub(super) static FUNCTIONS: &[FunctionDeclaration] = &[
    function(&["AddDuration"], SHIFT)
        .help("Adds an ISO 8601 period such as `P1M2D` or `PT1.5S`. Days and longer units follow the local clock; hours and shorter ones are elapsed time.")
        .example("AddDuration(ToDate('2020-01-31'), 'P1M')")
        .body(|call| shift(call, 1)),
    function(&["CurrentTime"], &["() -> datetime"])
        .help("The time at which its statement ran, the same for every row and every use of the alias.")
        .example("CurrentTime()")
        .body(|_| Ok(FunctionBody::infallible(|batch| batch.each(|_| DateTime::new(batch.seed_state.time, batch.env.zone.clone()))).nondeterministic())),
    function(&["DaysBetween"], BETWEEN)
        .help("The whole spans of 24 hours from `start` to `end`.")
        .example("DaysBetween(ToDate('2021-03-08'), ToDate('2021-03-01'))")
        .body(|_| between(elapsed::<MILLIS_PER_DAY>)),
    function(&["GetDay"], FIELD).help("The day of the month.").example("GetDay(ToDate('2021-07-04'))").body(|_| of_time(|time| time.date().day as i32)),
    function(&["GetHour"], FIELD).help("The hour of the day, from 0 to 23.").example("GetHour(ToDate('2021-07-04T09:30'))").body(|_| of_time(|time| time.time().hour as i32)),
    function(&["GetMilliSecond"], FIELD).help("The millisecond of the second.").example("GetMilliSecond(ToDate(1500L))").body(|_| of_time(|time| time.time().milli as i32)),
    function(&["GetMinute"], FIELD).help("The minute of the hour.").example("GetMinute(ToDate('2021-07-04T09:30'))").body(|_| of_time(|time| time.time().minute as i32)),
    function(&["GetMonth"], FIELD).help("The month, from 1 to 12.").example("GetMonth(ToDate('2021-07-04'))").body(|_| of_time(|time| time.date().month as i32)),
    function(&["GetSecond"], FIELD).help("The second of the minute.").example("GetSecond(ToDate('2021-07-04T09:30:15'))").body(|_| of_time(|time| time.time().second as i32)),
    function(&["GetWeek"], FIELD).help("The ISO week, from 1 to 53. Weeks start on Monday.").example("GetWeek(ToDate('2021-01-03'))").body(|_| of_time(|time| time.date().week().1 as i32)),
    function(&["GetWeekYear"], FIELD).help("The year that the ISO week belongs to.").example("GetWeekYear(ToDate('2021-01-03'))").body(|_| of_time(|time| time.date().week().0 as i32)),
    function(&["GetYear"], FIELD).help("The year.").example("GetYear(ToDate('2021-07-04'))").body(|_| of_time(|time| time.date().year as i32)),
    function(&["HoursBetween"], BETWEEN)
        .help("The whole hours from `start` to `end`.")
        .example("HoursBetween(ToDate('2021-03-02'), ToDate('2021-03-01'))")
        .body(|_| between(elapsed::<MILLIS_PER_HOUR>)),
    function(&["MilliSecondsBetween"], BETWEEN)
        .help("The milliseconds from `start` to `end`.")
        .example("MilliSecondsBetween(ToDate('2021-03-02'), ToDate('2021-03-01'))")
        .body(|_| between(elapsed::<1>)),
    function(&["MinutesBetween"], BETWEEN)
        .help("The whole minutes from `start` to `end`.")
        .example("MinutesBetween(ToDate('2021-03-02'), ToDate('2021-03-01'))")
        .body(|_| between(elapsed::<MILLIS_PER_MINUTE>)),
    function(&["MonthsBetween"], BETWEEN)
        .help("The whole calendar months from `start` to `end`.")
        .example("MonthsBetween(ToDate('2021-02-28'), ToDate('2021-01-31'))")
        .body(|_| between(joda::months_between)),
    function(&["SecondsBetween"], BETWEEN)
        .help("The whole seconds from `start` to `end`.")
        .example("SecondsBetween(ToDate('2021-03-02'), ToDate('2021-03-01'))")
        .body(|_| between(elapsed::<MILLIS_PER_SECOND>)),
    function(&["SubtractDuration"], SHIFT)
        .help("Subtracts an ISO 8601 period, in the way that AddDuration adds one.")
        .example("SubtractDuration(ToDate('2020-03-01'), 'P1D')")
        .body(|call| shift(call, -1)),
    function(
        &["ToDate"],
        &[
            "(millis: long) -> datetime",
            "ToDateISO(text: chararray) -> datetime",
            "ToDate2ARGS(text: chararray, pattern: chararray) -> datetime",
            "ToDate3ARGS(text: chararray, pattern: chararray, zone: chararray) -> datetime",
        ],
    )
    .help("A datetime from milliseconds since 1970, from ISO 8601 text, or from text in a Joda-Time pattern. `zone` is an offset such as `+05:30` or a region such as `Asia/Tokyo`. Text that does not fit is an error.")
    .example("ToDate('08/03/2019 14:15', 'dd/MM/yyyy HH:mm')")
    .body(|call| match call.parameters[..] {
        [Type::Long] => Ok(FunctionBody::infallible(from_millis).with_generated_name()),
        [_] => Ok(FunctionBody::fallible(from_iso)),
        _ => from_pattern(call),
    }),
    function(&["ToMilliSeconds"], COUNT).help("The milliseconds since 1970.").example("ToMilliSeconds(ToDate('2021-07-04'))").body(|_| of_time(DateTime::millis)),
    function(&["ToString"], &["(time: datetime) -> chararray", "(time: datetime, pattern: chararray) -> chararray"])
        .help("A datetime as ISO 8601 text, or as text in a Joda-Time pattern.")
        .example("ToString(ToDate('2021-07-04'), 'EEE d MMM yyyy')")
        .body(to_text),
    function(&["ToUnixTime"], COUNT).help("The whole seconds since 1970.").example("ToUnixTime(ToDate('2021-07-04'))").body(|_| of_time(|time| time.millis() / MILLIS_PER_SECOND)),
    function(&["WeeksBetween"], BETWEEN)
        .help("The whole spans of 168 hours from `start` to `end`.")
        .example("WeeksBetween(ToDate('2021-03-15'), ToDate('2021-03-01'))")
        .body(|_| between(elapsed::<{ 7 * MILLIS_PER_DAY }>)),
    function(&["YearsBetween"], BETWEEN)
        .help("The whole calendar years from `start` to `end`.")
        .example("YearsBetween(ToDate('2021-06-15'), ToDate('2000-06-16'))")
        .body(|_| between(joda::years_between)),
];

pub(super) fn elapsed<const UNIT: i64>(start: &DateTime, end: &DateTime) -> i64 {
    end.millis().wrapping_sub(start.millis()) / UNIT
}

pub(super) fn parse_iso(text: &str, default: &Zone) -> Result<DateTime> {
    DateTime::parse_iso(text, default).ok_or_else(|| {
        Error::new(format!(
            "{} is not an ISO 8601 date, or is no real time in the zone {default}",
            quote(text)
        ))
        .hint("for another form give a pattern, as in ToDate(text, 'dd/MM/yyyy')")
    })
}

pub(super) fn parse_zone(id: &str) -> Result<Zone, String> {
    Zone::parse(id)
        .ok_or_else(|| format!("{} is not a time zone such as +05:30 or Asia/Tokyo", quote(id)))
}

pub(super) fn date_pattern(call: &CallSite) -> Result<CompiledArgument<DatePattern>> {
    CompiledArgument::checked(call, 1, |source| DatePattern::new(source, DatePatternDialect::Joda))
}

pub(super) fn of_time<T: ScalarResult>(
    compute: impl Fn(&DateTime) -> T + Send + Sync + 'static,
) -> Result<FunctionBody> {
    Ok(FunctionBody::infallible(move |batch| {
        let mut times = batch.datetimes(0);
        batch.try_each(|row| Ok(Some(compute(times.get(row)?))))
    })
    .with_generated_name())
}

fn between(count: fn(&DateTime, &DateTime) -> i64) -> Result<FunctionBody> {
    let run = move |batch: &ArgumentBatch| {
        let (mut ends, mut starts) = (batch.datetimes(0), batch.datetimes(1));
        batch.try_each(|row| Ok(Some(count(starts.get(row)?, ends.get(row)?))))
    };
    Ok(FunctionBody::infallible(run).with_generated_name())
}

fn shift(call: &CallSite, times: i64) -> Result<FunctionBody> {
    let periods = CompiledArgument::checked(call, 1, |text| {
        Period::parse(text).ok_or_else(|| {
            format!("{} is not an ISO 8601 period such as P1Y2M3D or PT4H5M6S", quote(text))
        })
    })?;
    let body = FunctionBody::fallible(move |batch| {
        let (mut starts, mut periods) = (batch.datetimes(0), periods.for_batch(batch));
        batch.try_each(|row| {
            let start = starts.get(row)?;
            let end = periods.get(row)?.add_to(start, times);
            end.map(Some).ok_or_else(|| {
                Error::new(format!("the period takes {start} out of the range of a datetime"))
            })
        })
    });
    Ok(body.with_generated_name())
}

fn from_millis(batch: &ArgumentBatch) -> Result<Column> {
    let millis = batch.numbers::<i64>(0);
    batch.each(|row| DateTime::new(millis[row], batch.env.zone.clone()))
}

fn from_iso(batch: &ArgumentBatch) -> Result<Column> {
    let texts = batch.texts(0);
    batch.try_each(|row| parse_iso(texts.value(row), &batch.env.zone).map(Some))
}

fn from_pattern(call: &CallSite) -> Result<FunctionBody> {
    let patterns = date_pattern(call)?;
    let zones = (call.arguments.len() > 2)
        .then(|| CompiledArgument::checked(call, 2, parse_zone))
        .transpose()?;
    Ok(FunctionBody::fallible(move |batch| {
        let (texts, mut patterns) = (batch.texts(0), patterns.for_batch(batch));
        let mut zones = zones.as_ref().map(|zones| zones.for_batch(batch));
        batch.push_each(|row, out| {
            let chosen = zones.as_mut().map(|zones| zones.get(row)).transpose()?;
            let zone = chosen.as_deref().unwrap_or(&batch.env.zone);
            let push = |millis, own: &Zone| out.push_datetime(millis, chosen.as_deref().unwrap_or(own));
            patterns.get(row)?.parse_with(texts.value(row), zone, push).ok_or_else(|| {
                let (text, pattern) = (quote(texts.value(row)), quote(batch.texts(1).value(row)));
                let message = format!("{text} does not fit the pattern {pattern}, or is no real time in the zone {zone}");
                Error::new(message).hint("FILTER such rows out first; in a pattern, MM is the month and mm the minute")
            })
        })
    }))
}

fn to_text(call: &CallSite) -> Result<FunctionBody> {
    if call.arguments.len() == 1 {
        return Ok(
            FunctionBody::infallible(|batch| batch.chararray_column(0)).with_generated_name()
        );
    }
    let patterns = date_pattern(call)?;
    let can_fail = patterns.constant().is_none();
    let body = FunctionBody::fallible(move |batch| {
        let (mut times, mut patterns) = (batch.datetimes(0), patterns.for_batch(batch));
        batch.write_each(|row, out| {
            patterns.get(row)?.print(times.get(row)?, out);
            Ok(true)
        })
    });
    Ok(FunctionBody { can_fail, ..body }.with_generated_name())
}
