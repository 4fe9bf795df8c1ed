//! Gives each number one spelling, whatever its type is and whichever program printed it.

/// The most digits that a number is written with before it gets an exponent.
const MAX_PLAIN_DIGITS: i64 = 40;

/// The parts of a number in JSON's syntax, which has no leading zeros, plus sign or spaces. Text
/// with those may be a code, and not a number.
pub(super) struct Decimal<'a> {
    is_negative: bool,
    whole: &'a [u8],
    fraction: &'a [u8],
    exponent: Option<i32>,
}

impl<'a> Decimal<'a> {
    pub fn parse(text: &'a [u8]) -> Option<Self> {
        fn digits(text: &[u8]) -> Option<(&[u8], &[u8])> {
            let count = text.iter().take_while(|it| it.is_ascii_digit()).count();
            (count > 0).then(|| text.split_at(count))
        }
        let unsigned = text.strip_prefix(b"-");
        let (whole, rest) = digits(unsigned.unwrap_or(text))?;
        let (fraction, rest) = rest.strip_prefix(b".").map_or(Some((&[][..], rest)), digits)?;
        let exponent = match rest {
            [] => None,
            [b'e' | b'E', exponent @ ..] => Some(str::from_utf8(exponent).ok()?.parse().ok()?),
            _ => return None,
        };
        let is_negative = unsigned.is_some();
        (whole.len() == 1 || whole[0] != b'0').then_some(Self {
            is_negative,
            whole,
            fraction,
            exponent,
        })
    }

    pub fn is_written_as_integer(&self) -> bool {
        self.fraction.is_empty() && self.exponent.is_none()
    }

    pub fn digit_count(&self) -> usize {
        self.whole.len() + self.fraction.len()
    }

    /// Appends the number with no needless zeros. A zero keeps its sign.
    pub fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.is_negative.then_some(b'-'));
        // Most numbers only lose the zeros at the end of their fraction.
        if self.exponent.is_none()
            && self.whole != b"0"
            && self.whole.len() as i64 <= MAX_PLAIN_DIGITS
        {
            out.extend_from_slice(self.whole);
            if let Some(last) = self.fraction.iter().rposition(|&it| it != b'0') {
                out.push(b'.');
                out.extend_from_slice(&self.fraction[..=last]);
            }
            return;
        }
        let all = self.whole.iter().chain(self.fraction).copied();
        let leading = all.clone().take_while(|&it| it == b'0').count();
        if leading == self.digit_count() {
            return out.push(b'0');
        }
        let count =
            self.digit_count() - leading - all.clone().rev().take_while(|&it| it == b'0').count();
        let mut digits = all.skip(leading).take(count);
        let point =
            self.whole.len() as i64 - leading as i64 + i64::from(self.exponent.unwrap_or(0));
        let zeros = |count: i64| std::iter::repeat_n(b'0', count.max(0) as usize);
        let is_plain = (-5..=MAX_PLAIN_DIGITS).contains(&point);
        let whole = if is_plain { point } else { 1 };
        out.extend(digits.by_ref().take(whole.max(0) as usize));
        out.extend(zeros(if whole > 0 { whole - count as i64 } else { 1 }));
        if whole < count as i64 {
            out.push(b'.');
            out.extend(zeros(-whole).chain(digits));
        }
        if !is_plain {
            out.extend(format!("E{}", point - 1).bytes());
        }
    }
}

/// Reads NaN and the infinities, as Java, C and Python print them.
pub(super) fn parse_special(text: &[u8]) -> Option<f64> {
    match text {
        b"NaN" | b"nan" | b"-nan" => Some(f64::NAN),
        b"Infinity" | b"inf" => Some(f64::INFINITY),
        b"-Infinity" | b"-inf" => Some(f64::NEG_INFINITY),
        _ => None,
    }
}
