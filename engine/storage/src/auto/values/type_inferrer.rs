//! Counts how many of a column's values parse as each candidate type and format.

use super::dates::{ORDERS, UnresolvedDate, iso_date};
use super::fast_path::FastPathDecimal;
use super::number_stats::NumberStats;
use super::numbers::{DecimalMark, FormattedNumber, unit_of};
use super::words::{is_null_placeholder, parse_boolean};

pub const MARKS: [DecimalMark; 2] = [DecimalMark::Point, DecimalMark::Comma];

/// Excel's serial date numbers for the years 1970 to 2099.
pub(super) const SERIAL_DAYS: std::ops::Range<i64> = 25_569..73_051;

/// The number of values that are parsed before a column may be taken for plain text.
pub(super) const MIN_TEXT_VALUES: usize = 64;

/// Accumulates the statistics on a column's text values from which its type is inferred.
#[derive(Clone, Debug, Default)]
pub struct TypeInferrer {
    /// The number of values seen, not counting null placeholders such as `N/A`.
    pub(super) values: usize,
    pub has_placeholder: bool,
    /// Whether the column contains an Excel formula with no cached result.
    pub has_formula: bool,
    pub(super) booleans: usize,
    /// Number statistics assuming a decimal point (index 0) and a decimal comma (index 1).
    pub(super) numbers: [NumberStats; 2],
    pub(super) dates: DateStats,
    /// The count of digit strings with a leading zero or a dialling prefix, such as `007`.
    pub(super) codes: usize,
    /// The count of numbers with a unit other than a currency, such as `7 kg`.
    pub(super) measures: usize,
    /// The unit of the first number that has one, which may be a currency, `%` or a word.
    pub(super) first_unit: Option<String>,
    pub(super) serial_days: usize,
    /// The lengths of the shortest and the longest value.
    pub(super) lengths: Option<(usize, usize)>,
    /// The first value that fails to parse as a number with a decimal point, as one with a decimal
    /// comma, and as a date. Warnings quote these.
    pub(super) first_mismatches: [Option<ExampleValue>; 3],
    /// The count of values that are quoted without need, which marks them as text.
    pub quoted: usize,
    pub has_unquoted: bool,
}

/// An excerpt of a value and its zero-based line number, for use in a warning.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ExampleValue {
    pub line: u64,
    pub text: String,
}

/// Statistics on the values of a column that parse as dates.
#[derive(Clone, Debug, Default)]
pub(super) struct DateStats {
    /// The count of values that are valid dates day-first, month-first and year-first.
    pub counts: [usize; 3],
    pub has_time: bool,
    pub has_offset: bool,
    pub is_too_precise: bool,
    pub has_dots: bool,
    pub has_dashes: bool,
    /// Whether some date could also be a version number, such as `1.2.10`.
    pub may_be_version: bool,
    /// Bitsets of the values seen as the first and the last component of dates such as `03/04/24`.
    pub short_parts: [u128; 2],
    /// Whether some two-digit year is from 30 to 68, for which programs disagree on the century.
    pub has_ambiguous_century: bool,
}

/// The apparent type of a single cell, judged without the rest of its column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InferredCellKind {
    /// An empty cell, or a null placeholder such as `N/A`.
    Missing,
    Number,
    Date,
    Boolean,
    Text,
}

impl InferredCellKind {
    pub fn of(text: &str) -> Self {
        let is_date = |date: UnresolvedDate| ORDERS.iter().any(|&it| date.date(it, 2000).is_some());
        // Fast path: the CSV writer classifies every string, and one with no digit and no "inf"
        // cannot be a number or date.
        let may_be_typed = text.bytes().any(|byte| byte.is_ascii_digit())
            || text.as_bytes().windows(3).any(|part| part.eq_ignore_ascii_case(b"inf"));
        if text.is_empty() || is_null_placeholder(text) {
            Self::Missing
        } else if !may_be_typed {
            if parse_boolean(text).is_some() { Self::Boolean } else { Self::Text }
        } else if UnresolvedDate::parse(text.as_bytes()).is_some_and(is_date) {
            Self::Date
        } else if MARKS.iter().any(|&mark| FormattedNumber::parse(text, mark).is_some())
            || is_code(text)
        {
            Self::Number
        } else {
            Self::Text
        }
    }

    pub fn is_typed(self) -> bool {
        !matches!(self, Self::Missing | Self::Text)
    }
}

impl TypeInferrer {
    /// Records one value, which must be trimmed and non-empty.
    #[inline(always)]
    pub fn add(&mut self, text: &[u8], line: impl Fn() -> u64) {
        match FastPathDecimal::parse(text) {
            Some(number) => {
                self.add_plain(number);
                // A point could also be a thousands separator, unless an earlier value has ruled
                // that out.
                if number.scale > 0 && self.first_mismatches[1].is_none() {
                    self.add_reading(
                        1,
                        FastPathDecimal::parse_grouped(text, MARKS[1]),
                        text,
                        &line,
                    );
                }
            }
            None => {
                if !self.add_formatted(text, &line) {
                    return self.has_placeholder = true;
                }
            }
        }
        self.values += 1;
        self.add_lengths((text.len(), text.len()));
    }

    #[inline(always)]
    pub(super) fn add_plain(&mut self, number: FastPathDecimal) {
        self.numbers[0].add_plain(number);
        if number.scale == 0 {
            self.numbers[1].add_plain(number);
        }
        self.serial_days += usize::from(SERIAL_DAYS.contains(&(number.to_f64() as i64)));
    }

    /// Records a value that is not a plain number. Returns false if it is a null placeholder.
    fn add_formatted(&mut self, text: &[u8], line: &dyn Fn() -> u64) -> bool {
        if iso_date(text).is_some() {
            self.dates.counts.iter_mut().for_each(|count| *count += 1);
            (0..2).for_each(|at| self.add_mismatch(at, text, line));
            return true;
        }
        if text.contains(&b',') {
            let point = FastPathDecimal::parse_grouped(text, DecimalMark::Point);
            let comma = FastPathDecimal::parse_grouped(text, DecimalMark::Comma);
            // If either mark gives a number, the general parsers would find no other, and no date.
            if point.is_some() || comma.is_some() {
                self.add_reading(0, point, text, line);
                self.add_reading(1, comma, text, line);
                self.add_mismatch(2, text, line);
                return true;
            }
        }
        if UnresolvedDate::parse(text).is_some_and(|date| self.dates.add(&date)) {
            (0..2).for_each(|at| self.add_mismatch(at, text, line));
            return true;
        }
        let text = str::from_utf8(text).unwrap_or_default();
        let is_value = !is_null_placeholder(text);
        if is_value {
            self.add_other(text, line);
        }
        is_value
    }

    #[inline(always)]
    fn add_reading(
        &mut self,
        at: usize,
        number: Option<(FastPathDecimal, bool)>,
        text: &[u8],
        line: &dyn Fn() -> u64,
    ) {
        match number {
            Some(number) => self.numbers[at].add_grouped(number),
            None => self.add_mismatch(at, text, line),
        }
    }

    fn add_other(&mut self, text: &str, line: &dyn Fn() -> u64) {
        self.add_mismatch(2, text.as_bytes(), line);
        self.first_unit = self.first_unit.take().or_else(|| unit_of(text).map(str::to_owned));
        if self.add_number(0, text, line) | self.add_number(1, text, line) {
            return;
        }
        if is_code(text) {
            self.codes += 1;
        } else if parse_boolean(text).is_some() {
            self.booleans += 1;
        } else if text.starts_with(|first: char| first.is_ascii_digit()) {
            self.measures +=
                usize::from(FormattedNumber::parse_leniently(text, DecimalMark::Point).is_some());
        }
    }

    fn add_number(&mut self, at: usize, text: &str, line: &dyn Fn() -> u64) -> bool {
        let number = FormattedNumber::parse(text, MARKS[at]);
        match &number {
            Some(number) => self.numbers[at].add(number, text),
            None => self.add_mismatch(at, text.as_bytes(), line),
        }
        number.is_some()
    }

    #[inline(always)]
    fn add_mismatch(&mut self, at: usize, text: &[u8], line: &dyn Fn() -> u64) {
        let example = || ExampleValue { line: line(), text: pigbook_data::text::excerpt(text) };
        self.first_mismatches[at].get_or_insert_with(example);
    }

    #[inline]
    pub(super) fn add_lengths(&mut self, (least, most): (usize, usize)) {
        let (shortest, longest) = self.lengths.get_or_insert((least, most));
        (*shortest, *longest) = (least.min(*shortest), most.max(*longest));
    }

    /// Merges in the statistics of values that appear later in the input.
    pub fn merge(&mut self, later: &Self) {
        self.values += later.values;
        self.has_placeholder |= later.has_placeholder;
        self.has_formula |= later.has_formula;
        self.booleans += later.booleans;
        self.numbers.iter_mut().zip(&later.numbers).for_each(|(own, later)| own.merge(later));
        self.dates.merge(&later.dates);
        self.codes += later.codes;
        self.measures += later.measures;
        self.first_unit = self.first_unit.take().or_else(|| later.first_unit.clone());
        self.serial_days += later.serial_days;
        later.lengths.into_iter().for_each(|lengths| self.add_lengths(lengths));
        for (own, later) in self.first_mismatches.iter_mut().zip(&later.first_mismatches) {
            *own = own.take().or_else(|| later.clone());
        }
        self.quoted += later.quoted;
        self.has_unquoted |= later.has_unquoted;
    }

    pub fn is_empty(&self) -> bool {
        self.values == 0 && !self.has_placeholder && !self.has_formula
    }

    /// Returns whether the values are all numbers, all dates or all booleans.
    pub fn is_typed(&self) -> bool {
        let numbers = self.numbers.iter().map(|numbers| numbers.count + self.codes);
        self.values > 0
            && numbers.chain(self.dates.counts).chain([self.booleans]).any(|it| it == self.values)
    }

    #[inline]
    pub fn may_be_dates(&self) -> bool {
        self.dates.counts.contains(&self.values)
    }

    /// Returns whether so many values have been plain text that the rest need not be parsed.
    #[inline]
    pub fn is_plainly_text(&self) -> bool {
        let typed = self.numbers[0].count + self.numbers[1].count + self.booleans + self.measures;
        self.values >= MIN_TEXT_VALUES
            && (typed + self.dates.counts.iter().sum::<usize>()) * 8 < self.values
    }

    /// Returns whether `text`, one of the column's values, is the sum of the others. The column
    /// must have at least `least` numbers.
    pub fn is_sum_of_others(&self, text: &str, least: usize) -> bool {
        MARKS.iter().zip(&self.numbers).any(|(&mark, numbers)| {
            let Some(number) = FormattedNumber::parse(text, mark) else { return false };
            let (total, decimals) = (number.to_f64(), number.text.split_once('.'));
            // Each value may have been rounded after the sum was taken.
            let slack = decimals.map_or(0.0, |(_, digits)| 0.1_f64.powi(digits.len() as i32));
            numbers.count == self.values
                && numbers.count >= least
                && total != 0.0
                && (numbers.sum - 2.0 * total).abs() <= 1.5 * slack + total.abs() * 1e-9
        })
    }
}

impl DateStats {
    /// Records `date`, and returns whether it is valid in at least one date order.
    #[inline(always)]
    fn add(&mut self, date: &UnresolvedDate) -> bool {
        let [first, second, last] = date.parts;
        let fits = match date.starts_with_year() {
            true => [date.date(ORDERS[0], 2000).is_some(); 3],
            false => ORDERS.map(|order| date.date(order, 2000).is_some()),
        };
        self.counts.iter_mut().zip(fits).for_each(|(count, fits)| *count += usize::from(fits));
        self.has_dots |= date.separator == b'.';
        self.has_dashes |= date.separator == b'-' && first.digits < 4;
        if let Some(time) = date.time {
            self.has_time = true;
            self.has_offset |= time.offset.is_some();
            self.is_too_precise |= time.is_too_precise;
        }
        if date.has_short_year() {
            self.has_ambiguous_century |= (30..69).contains(&last.value);
            if first.digits > 0 && second.digits > 0 {
                self.short_parts[0] |= 1 << first.value;
                self.short_parts[1] |= 1 << last.value;
                self.may_be_version |= date.separator == b'.'
                    && date.time.is_none()
                    && first.digits + second.digits < 4;
            }
        }
        fits.contains(&true)
    }

    pub fn merge(&mut self, other: &Self) {
        self.counts.iter_mut().zip(other.counts).for_each(|(own, other)| *own += other);
        self.has_time |= other.has_time;
        self.has_offset |= other.has_offset;
        self.is_too_precise |= other.is_too_precise;
        self.has_dots |= other.has_dots;
        self.has_dashes |= other.has_dashes;
        self.may_be_version |= other.may_be_version;
        self.short_parts.iter_mut().zip(other.short_parts).for_each(|(own, other)| *own |= other);
        self.has_ambiguous_century |= other.has_ambiguous_century;
    }
}

/// Returns whether `text`, which did not parse as a number, is all digits after an optional `+`,
/// like `007`.
fn is_code(text: &str) -> bool {
    let digits = text.strip_prefix('+').unwrap_or(text);
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}
