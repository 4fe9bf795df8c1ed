//! Scans numbers, literals and offsets in date text. A public method that fails consumes nothing.

use super::calendar::{MILLIS_PER_HOUR, MILLIS_PER_MINUTE, MILLIS_PER_SECOND};

/// A cursor over date text. It holds the bytes that have not been read yet.
#[derive(Clone, Copy, Debug)]
pub struct DateScanner<'a>(pub &'a [u8]);

impl DateScanner<'_> {
    /// Skips `literal`, in either letter case.
    #[inline]
    pub fn literal(&mut self, literal: &[u8]) -> Option<()> {
        let (head, rest) = self.0.split_at_checked(literal.len())?;
        head.eq_ignore_ascii_case(literal).then(|| self.0 = rest)
    }

    /// Reads a number of 1 to `limit` digits. It reads at most 18, so the result fits an `i64`.
    #[inline]
    pub fn digits(&mut self, limit: usize) -> Option<i64> {
        let (mut value, mut count) = (0, 0);
        for digit in self.0.iter().take(limit.min(18)).take_while(|b| b.is_ascii_digit()) {
            value = value * 10 + i64::from(digit - b'0');
            count += 1;
        }
        self.0 = &self.0[count..];
        (count > 0).then_some(value)
    }

    /// Like [`DateScanner::digits`], but accepts a leading sign.
    #[inline]
    pub fn signed(&mut self, limit: usize) -> Option<i64> {
        self.attempt(|text| Some(text.sign().unwrap_or(1) * text.digits(limit)?))
    }

    /// Reads the digits after a decimal point, and returns that fraction of `unit`, rounded down.
    pub fn fraction(&mut self, limit: usize, unit: i64) -> Option<i64> {
        // Like Joda, this truncates each digit's weight to whole tenths of a millisecond.
        let (mut weight, mut tenths, mut count) = (unit * 10, 0, 0);
        while count < limit.min(18)
            && let Some(digit) = self.digits(1)
        {
            weight /= 10;
            tenths += digit * weight;
            count += 1;
        }
        (count > 0).then_some(tenths / 10)
    }

    /// Reads a UTC offset such as `+hh`, `+hhmm` or `+hh:mm:ss`, and returns it in milliseconds.
    pub fn offset(&mut self) -> Option<i32> {
        self.attempt(|text| {
            let sign = text.sign()?;
            let mut millis = text.two_digits_below(24)? * MILLIS_PER_HOUR;
            let separated = text.0.first() == Some(&b':');
            let continues = |text: &mut Self, separators: &[u8]| match text.0.split_first() {
                Some((byte, rest)) if separated && separators.contains(byte) => {
                    text.0 = rest;
                    true
                }
                Some((byte, _)) => !separated && byte.is_ascii_digit(),
                None => false,
            };
            if continues(text, b":") {
                millis += text.two_digits_below(60)? * MILLIS_PER_MINUTE;
                if continues(text, b":") {
                    millis += text.two_digits_below(60)? * MILLIS_PER_SECOND;
                    if continues(text, b".,") {
                        millis += text.fraction(3, MILLIS_PER_SECOND)?;
                    }
                }
            }
            i32::try_from(sign * millis).ok()
        })
    }

    /// Runs `read`, and restores the position if it fails.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut copy = *self;
        let value = read(&mut copy)?;
        *self = copy;
        Some(value)
    }

    #[inline]
    fn sign(&mut self) -> Option<i64> {
        let (sign, rest) = match self.0 {
            [b'+', rest @ ..] => (1, rest),
            [b'-', rest @ ..] => (-1, rest),
            _ => return None,
        };
        self.0 = rest;
        Some(sign)
    }

    fn two_digits_below(&mut self, limit: i64) -> Option<i64> {
        Some(self.digits(1)? * 10 + self.digits(1)?).filter(|&value| value < limit)
    }
}
