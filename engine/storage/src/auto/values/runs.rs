//! Records runs of plain numbers and dates, which are most of the values in a large file.
//!
//! A run gives the same statistics as [`TypeInferrer::add`] on each of its values. It is faster
//! because it checks once what cannot change, and updates most statistics only at its end.

use super::dates::iso_date;
use super::fast_path::FastPathDecimal;
use super::type_inferrer::{MIN_TEXT_VALUES, SERIAL_DAYS, TypeInferrer};

/// The most values in a run, so that the sum of numbers with 15 digits fits an `i64`.
const MAX_RUN: usize = 1000;

impl TypeInferrer {
    /// Records the leading `texts` that are in the plainest form of the column's type so far, and
    /// returns their number. They must be unquoted, but need not be trimmed.
    #[inline]
    pub fn add_run<'a>(&mut self, texts: impl Iterator<Item = &'a [u8]>) -> usize {
        let (texts, values) = (texts.take(MAX_RUN), self.values);
        let count = match self.first_mismatches.each_ref().map(Option::is_some) {
            _ if values < MIN_TEXT_VALUES || self.is_plainly_text() => 0,
            [false, false, _] => self.add_integers(texts),
            [false, true, _] => self.add_decimals(texts),
            [true, true, _] => self.add_dates(texts),
            [true, false, _] => 0,
        };
        self.values += count;
        self.has_unquoted |= count > 0;
        count
    }

    #[inline(never)]
    fn add_integers<'a>(&mut self, texts: impl Iterator<Item = &'a [u8]>) -> usize {
        let (mut count, mut sum, mut bits, mut serial_days) = (0, 0, 0, 0);
        let (mut shortest, mut longest) = (usize::MAX, 0);
        for text in texts {
            let Some(FastPathDecimal { digits, scale: 0 }) = FastPathDecimal::parse(text) else {
                break;
            };
            (count, sum, bits) = (count + 1, sum + digits, bits | digits);
            serial_days += usize::from(SERIAL_DAYS.contains(&digits));
            (shortest, longest) = (shortest.min(text.len()), longest.max(text.len()));
        }
        for numbers in &mut self.numbers {
            numbers.count += count;
            numbers.sum += sum as f64;
            numbers.has_unitless_nonzero |= bits != 0;
            numbers.has_integer |= count > 0;
        }
        self.serial_days += serial_days;
        self.add_lengths((shortest, longest));
        count
    }

    /// Adds numbers to a column in which a point is known not to group thousands.
    #[inline(never)]
    fn add_decimals<'a>(&mut self, texts: impl Iterator<Item = &'a [u8]>) -> usize {
        let mut count = 0;
        for text in texts {
            let Some(number) = FastPathDecimal::parse(text) else { break };
            self.add_plain(number);
            self.add_lengths((text.len(), text.len()));
            count += 1;
        }
        count
    }

    #[inline(never)]
    fn add_dates<'a>(&mut self, texts: impl Iterator<Item = &'a [u8]>) -> usize {
        const LENGTH: usize = "2024-03-14".len();
        let count = texts.map_while(iso_date).count();
        if count > 0 {
            self.dates.counts.iter_mut().for_each(|own| *own += count);
            self.add_lengths((LENGTH, LENGTH));
        }
        count
    }
}
