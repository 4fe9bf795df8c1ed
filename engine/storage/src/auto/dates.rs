//! Dates as people write them. The year must have four digits.

use pigbook_data::datetime::{DateTime, Zone};
use serde::{Deserialize, Serialize};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// How to read a date such as 03/04/2024.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Order {
    DayFirst,
    MonthFirst,
}

/// Reads a date, with or without a time. One with no offset is a local time in `zone`.
pub fn parse(text: &str, order: Order, zone: &Zone) -> Option<DateTime> {
    if let [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, _, rest @ ..] = text.as_bytes()
        && let Some(time) = matches!(rest, [] | [b'T' | b' ', _, _, b':', ..])
            .then(|| DateTime::parse_iso(text, zone))
            .flatten()
    {
        return Some(time);
    }
    let (first, rest) = text.split_once(['/', '-', '.', ' '])?;
    let is_dotted = text[first.len()..].starts_with('.');
    let (second, rest) = rest.trim_start().split_once(['/', '-', '.', ' ', ','])?;
    let (third, time) = rest.trim_start().split_once([' ', 'T']).unwrap_or((rest.trim_start(), ""));
    let (year, month, day) = match (month_named(first), month_named(second)) {
        (Some(month), _) => (third, month, second),
        (_, Some(month)) => (third, month, first),
        _ if text[first.len()..].starts_with(' ') => return None,
        _ if first.len() == 4 => (first, number(second, 2)?, third),
        // Nobody who writes dates with dots puts the month first.
        _ if is_dotted || order == Order::DayFirst => (third, number(second, 2)?, first),
        _ => (third, number(first, 2)?, second),
    };
    let year = number(year.trim_end_matches(','), 4).filter(|year| *year >= 1000)?;
    DateTime::parse_iso(
        &format!("{year}-{month}-{}{}", number(day, 2)?, iso_time(time.trim())?),
        zone,
    )
}

fn month_named(word: &str) -> Option<u32> {
    let is_start =
        |month: &&str| month.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word));
    MONTHS.iter().position(is_start).filter(|_| word.len() >= 3).map(|at| at as u32 + 1)
}

fn number(text: &str, most_digits: usize) -> Option<u32> {
    text.parse().ok().filter(|_| text.len() <= most_digits && !text.starts_with('+'))
}

/// The ISO form of a time on either clock, from its `T`.
fn iso_time(text: &str) -> Option<String> {
    if text.is_empty() {
        return Some(String::new());
    }
    let text = text.replace([' ', '\u{202F}'], "").to_ascii_uppercase().replace("UTC", "Z");
    let (hour, rest) = text.split_once(':')?;
    let hour = number(hour, 2)?;
    Some(match (rest.strip_suffix("AM"), rest.strip_suffix("PM")) {
        (Some(rest), _) if hour <= 12 => format!("T{}:{rest}", hour % 12),
        (_, Some(rest)) if hour <= 12 => format!("T{}:{rest}", hour % 12 + 12),
        _ => format!("T{hour}:{rest}"),
    })
}
