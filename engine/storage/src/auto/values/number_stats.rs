//! Statistics on a column's numbers, to choose a numeric type or to recognize codes and versions.

use pigbook_data::Type;

use super::fast_path::FastPathDecimal;
use super::numbers::{FormattedNumber, RequiredPrecision};
use super::words::{LABELS, PHONES, QUANTITIES, contains_word, ends_with_word};

/// Statistics on the values of a column that parse as numbers with one given decimal separator.
#[derive(Clone, Debug, Default)]
pub struct NumberStats {
    pub count: usize,
    pub sum: f64,
    pub precision: RequiredPrecision,
    /// The first two distinct units (a currency or `%`). Two are enough to detect mixed units.
    units: Vec<&'static str>,
    pub has_unitless_nonzero: bool,
    /// Whether some number contains a point or a comma, so that the decimal separator matters.
    pub has_point_or_comma: bool,
    /// Whether some number has both grouped thousands and a fraction, so that it cannot be a list
    /// or a code.
    pub has_grouping_and_fraction: bool,
    /// The count of unitless accounting-style negatives, such as `(1)`, which could also be
    /// footnote markers.
    accounting_negatives: usize,
    /// The count of values that look like a phone number, an IP address or a code such as `12E3`.
    code_like: usize,
    addresses: usize,
    /// The count of values that look like a year and month, such as `2023.10`.
    months: usize,
    /// Whether some number cannot be a version number, for example because it is negative, large or
    /// has many decimals.
    has_non_version: bool,
    /// Whether some fraction has a trailing zero, as in `1.10`, which numeric parsing would lose.
    pub has_trailing_zero: bool,
    pub has_integer: bool,
    /// For each digit `d`, a bitset of the integer parts `n` seen as `n.d`. `padded_tenths` is the
    /// same for `n.d0`. Seeing both `1.1` and `1.10` suggests version numbers.
    tenths: [u128; 10],
    padded_tenths: [u128; 10],
}

/// The reason why a column whose values all parse as numbers is loaded as text.
pub enum KeepAsTextReason {
    /// The values are identifiers, such as phone numbers or IP addresses.
    Codes,
    Versions,
    MixedUnits,
    Precision,
}

impl NumberStats {
    #[inline(always)]
    pub fn add_plain(&mut self, number: FastPathDecimal) {
        self.count += 1;
        self.sum += number.to_f64();
        self.has_unitless_nonzero |= number.digits != 0;
        self.has_integer |= number.scale == 0;
        if number.scale > 0 {
            self.precision.has_fraction = true;
            self.has_point_or_comma = true;
            self.has_trailing_zero |= number.scale > 1 && number.digits % 10 == 0;
            let is_month = (190_001..210_000).contains(&number.digits)
                && (1..=12).contains(&(number.digits % 100));
            self.months += usize::from(number.scale == 2 && is_month);
            if !self.has_non_version {
                self.add_possible_version(number);
            }
        }
    }

    fn add_possible_version(&mut self, FastPathDecimal { digits, scale }: FastPathDecimal) {
        let power = 10_i64.pow(scale as u32);
        let (whole, fraction) = (digits / power, digits % power);
        let is_padded = scale > 1 && fraction < power / 10;
        // Versions such as `2023.1` start with a year, so 2010 to 2037 use bits 100 to 127.
        let bit = if (2010..2038).contains(&whole) { whole - 1910 } else { whole };
        if digits < 0 || scale > 2 || is_padded || (whole >= 100 && bit == whole) {
            self.has_non_version = true;
        } else if scale == 1 {
            self.tenths[fraction as usize] |= 1 << bit;
        } else if fraction % 10 == 0 {
            self.padded_tenths[fraction as usize / 10] |= 1 << bit;
        }
    }

    /// Adds a number from [`FastPathDecimal::parse_grouped`] that has a comma or grouped thousands.
    #[inline]
    pub fn add_grouped(&mut self, (number, is_grouped): (FastPathDecimal, bool)) {
        let has_fraction = number.scale > 0;
        self.count += 1;
        self.sum += number.to_f64();
        self.precision.has_fraction |= has_fraction;
        self.has_non_version = true;
        self.has_trailing_zero |= has_fraction && number.digits % 10 == 0;
        self.has_point_or_comma = true;
        self.has_grouping_and_fraction |= is_grouped && has_fraction;
        self.has_unitless_nonzero |= number.digits != 0;
    }

    pub fn add(&mut self, number: &FormattedNumber, written: &str) {
        let (real, precision) = (number.to_f64(), RequiredPrecision::of(number.text.as_bytes()));
        self.count += 1;
        self.sum += real;
        self.precision.merge(precision);
        self.has_non_version = true;
        self.has_trailing_zero |= precision.has_fraction && written.ends_with('0');
        self.has_point_or_comma |= written.contains(['.', ',']);
        self.has_integer |= !written.contains(['.', ',']);
        self.has_grouping_and_fraction |= number.is_grouped && precision.has_fraction;
        if !number.unit.is_empty() {
            return self.add_unit(number.unit);
        }
        self.has_unitless_nonzero |= real != 0.0;
        self.accounting_negatives += usize::from(number.has_accounting_sign);
        let is_address = written.parse::<std::net::Ipv4Addr>().is_ok();
        self.addresses += usize::from(is_address);
        self.code_like += usize::from(is_address || may_be_code(written));
    }

    fn add_unit(&mut self, unit: &'static str) {
        if self.units.len() < 2 && !self.units.contains(&unit) {
            self.units.push(unit);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.sum += other.sum;
        self.precision.merge(other.precision);
        other.units.iter().for_each(|unit| self.add_unit(unit));
        self.has_unitless_nonzero |= other.has_unitless_nonzero;
        self.has_point_or_comma |= other.has_point_or_comma;
        self.has_grouping_and_fraction |= other.has_grouping_and_fraction;
        self.accounting_negatives += other.accounting_negatives;
        self.code_like += other.code_like;
        self.addresses += other.addresses;
        self.months += other.months;
        self.has_non_version |= other.has_non_version;
        self.has_trailing_zero |= other.has_trailing_zero;
        self.has_integer |= other.has_integer;
        for digit in 0..10 {
            self.tenths[digit] |= other.tenths[digit];
            self.padded_tenths[digit] |= other.padded_tenths[digit];
        }
    }

    pub fn unit(&self) -> &'static str {
        self.units.first().copied().unwrap_or_default()
    }

    /// Returns whether every number could also be a code, in which case the column is no evidence
    /// of the file's decimal separator.
    pub fn may_be_codes(&self) -> bool {
        self.code_like == self.count
    }

    /// Returns the numeric type for the column, or the reason to keep it as text. `lengths` is the
    /// shortest and longest value length. `may_group` means that the file may group thousands with
    /// spaces or points, so a few code-like values prove nothing.
    pub fn ty(
        &self,
        heading: &str,
        lengths: (usize, usize),
        may_group: bool,
    ) -> Result<Type, KeepAsTextReason> {
        let is_label = ends_with_word(heading, LABELS) || ends_with_word(heading, PHONES);
        let are_alike = lengths.0 == lengths.1
            && (self.count > 3 || !may_group || lengths.0 != 11)
            && !contains_word(heading, QUANTITIES);
        let ty = self.precision.ty().ok_or(KeepAsTextReason::Precision)?;
        if self.units.len() > 1 || (self.unit() == "%" && self.has_unitless_nonzero) {
            Err(KeepAsTextReason::MixedUnits)
        } else if (self.code_like > 0 && (is_label || are_alike))
            || (self.addresses == self.count && (self.count > 1 || !may_group))
            || self.accounting_negatives == self.count
            || (ty == Type::BigInteger && (is_label || lengths.0 >= 15))
        {
            Err(KeepAsTextReason::Codes)
        } else if self.are_versions(heading) {
            Err(KeepAsTextReason::Versions)
        } else {
            Ok(ty)
        }
    }

    /// Returns whether the values look like version numbers, where `1.1` and `1.10` differ. Prices
    /// such as `2.5` and `2.50` do not count.
    fn are_versions(&self, heading: &str) -> bool {
        let meet = |digit: usize| digit != 5 && self.tenths[digit] & self.padded_tenths[digit] != 0;
        // 3.9 next to 3.10 suggests versions, since a program would print numbers as 3.9 and 3.1.
        let follows_ninth = self.tenths[9] & self.padded_tenths[1] != 0
            && self.padded_tenths[2..].iter().all(|wholes| *wholes == 0);
        (self.has_trailing_zero
            && (ends_with_word(heading, LABELS) || (self.months == self.count && self.count > 1)))
            || (!self.has_non_version
                && (follows_ninth || (1..10).any(meet))
                && !contains_word(heading, QUANTITIES))
    }
}

fn may_be_code(text: &str) -> bool {
    let has_groups = |separator: char, least: usize| {
        text.split(separator).count() >= least
            && text.chars().all(|it| it == separator || it.is_ascii_digit())
    };
    (has_groups(' ', 3) && text.len() % 4 == 3 && !text.ends_with("000")) || has_groups('E', 2)
}
