//! Parses the numbers that have no unit, exponent or unusual sign, without allocating.

use super::numbers::{DOUBLE_DIGITS, DecimalMark};

/// A number of at most 15 digits with only an optional minus and decimal point. This is the fast
/// path: nearly all numbers have this form, and it needs no allocation.
#[derive(Clone, Copy)]
pub struct FastPathDecimal {
    /// The unscaled value: -125 for `-1.25`.
    pub digits: i64,
    /// The number of digits after the decimal point.
    pub scale: usize,
}

impl FastPathDecimal {
    #[inline(always)]
    pub fn parse(text: &[u8]) -> Option<Self> {
        let unsigned = text.strip_prefix(b"-").unwrap_or(text);
        if unsigned.len() > DOUBLE_DIGITS || matches!(unsigned, [] | [b'0', b'0'..=b'9', ..]) {
            return None;
        }
        let (mut digits, mut scale) = (0, 0);
        for (at, byte) in unsigned.iter().enumerate() {
            match byte {
                b'0'..=b'9' => digits = digits * 10 + i64::from(byte - b'0'),
                b'.' if scale == 0 && at + 1 < unsigned.len() => scale = unsigned.len() - at - 1,
                _ => return None,
            }
        }
        Self::signed(digits, scale, unsigned.len() < text.len())
    }

    /// Parses a number whose thousands may be grouped in threes, such as `1,234.5` or `1.234,5`.
    /// Returns it with whether they are.
    #[inline(always)]
    pub fn parse_grouped(text: &[u8], mark: DecimalMark) -> Option<(Self, bool)> {
        let (point, thousands) =
            if mark == DecimalMark::Point { (b'.', b',') } else { (b',', b'.') };
        let unsigned = text.strip_prefix(b"-").unwrap_or(text);
        if unsigned.len() > DOUBLE_DIGITS {
            return None;
        }
        let (mut digits, mut rest) = (0, unsigned);
        // This consumes digits, and returns their number and the byte after them.
        let mut run = || {
            let mut count = 0;
            while let Some(&byte) = rest.split_off_first() {
                if !byte.is_ascii_digit() {
                    return (count, Some(byte));
                }
                (digits, count) = (digits * 10 + i64::from(byte - b'0'), count + 1);
            }
            (count, None)
        };
        let (first, mut next) = run();
        let is_grouped = next == Some(thousands);
        if first == 0
            || (is_grouped && first > 3)
            || (unsigned[0] == b'0' && (first > 1 || is_grouped))
        {
            return None;
        }
        while next == Some(thousands) {
            next = Some(run()).filter(|&(count, _)| count == 3)?.1;
        }
        let scale = match next {
            None => 0,
            Some(byte) => {
                Some(run()).filter(|&(count, end)| byte == point && count > 0 && end.is_none())?.0
            }
        };
        Some((Self::signed(digits, scale, unsigned.len() < text.len())?, is_grouped))
    }

    /// Negative zero does not fit in an `i64`, so it is left to the general parser.
    #[inline]
    fn signed(digits: i64, scale: usize, is_negative: bool) -> Option<Self> {
        (digits != 0 || !is_negative)
            .then_some(Self { digits: if is_negative { -digits } else { digits }, scale })
    }

    /// Returns the nearest double. Both operands of the division are exact, so the result is
    /// rounded only once.
    #[inline]
    pub fn to_f64(self) -> f64 {
        const POWERS: [f64; DOUBLE_DIGITS] =
            [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14];
        self.digits as f64 / POWERS[self.scale]
    }
}

#[cfg(test)]
mod tests {
    use super::super::numbers::FormattedNumber;
    use super::*;

    #[test]
    fn grouped_numbers_are_those_of_the_general_parser() {
        let pieces = ["", "0", "7", "12", "050", "345", "6789", ",", ".", "-"];
        for choice in 0..100_000 {
            let text = String::from_iter((0..5).map(|at| pieces[choice / 10_usize.pow(at) % 10]));
            let marks = [DecimalMark::Point, DecimalMark::Comma];
            let fast = marks.map(|mark| FastPathDecimal::parse_grouped(text.as_bytes(), mark));
            if fast.iter().any(Option::is_some) {
                let general = marks.map(|mark| FormattedNumber::parse(&text, mark));
                assert_eq!(
                    fast.map(|it| it.map(|(number, is_grouped)| (number.to_f64(), is_grouped))),
                    general.map(|it| it.map(|number| (number.to_f64(), number.is_grouped))),
                    "{text}"
                );
            }
        }
    }
}
