//! Reads one cell as a type, in the spelling of its column.

use pigbook_data::cast::{self, Failures};
use pigbook_data::text::excerpt;
use pigbook_data::{Env, Error, Type, Value};

use super::dates::{self, Order};
use super::numbers::{self, Mark, Number};

/// What people and programs write for "no value" among numbers and dates.
const PLACEHOLDERS: [&str; 17] = [
    "NA", "N/A", "NaN", "NaT", "null", "None", "-", "--", "\u{2013}", "?", r"\N", "#N/A",
    "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?",
];

/// What is known of how a column is written. Where nothing is, a value must read alike either way.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spelling {
    pub decimal: Option<Mark>,
    pub dates: Option<Order>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trouble {
    Placeholder,
    Misfit,
    AmbiguousNumber,
    AmbiguousDate,
}

impl Spelling {
    pub fn or(self, other: Self) -> Self {
        Self { decimal: self.decimal.or(other.decimal), dates: self.dates.or(other.dates) }
    }

    /// `text` is trimmed and not empty.
    pub fn read(self, text: &str, ty: &Type, env: &Env) -> Result<Value, Trouble> {
        let value = match ty {
            Type::Boolean => boolean(text).map(Value::Boolean),
            Type::Int => self.whole(text)?.and_then(|it| it.try_into().ok()).map(Value::Int),
            Type::Long => self.whole(text)?.map(Value::Long),
            Type::Float => self.real(text)?.map(|it| Value::Float(it as f32)),
            Type::Double => self.real(text)?.map(Value::Double),
            Type::DateTime => {
                let read = |order| dates::parse(text, order, &env.zone).map(Value::DateTime);
                let is_iso = text.as_bytes().get(4) == Some(&b'-');
                let order = self.dates.or(is_iso.then_some(Order::DayFirst));
                agreed(order, [Order::DayFirst, Order::MonthFirst], read)
                    .ok_or(Trouble::AmbiguousDate)?
            }
            _ => {
                let is_big = matches!(ty, Type::BigInteger | Type::BigDecimal);
                let value = match self.decimal {
                    Some(Mark::Comma) if is_big => {
                        as_pig_reads(&text.replace('.', "").replace(',', "."), ty, env)
                    }
                    _ => as_pig_reads(text, ty, env),
                };
                value.filter(|value| !value.is_null())
            }
        };
        value.ok_or_else(
            || if is_placeholder(text) { Trouble::Placeholder } else { Trouble::Misfit },
        )
    }

    /// The same for a type that the script chose, which also takes codes, amounts and units.
    pub fn read_leniently(self, text: &str, ty: &Type, env: &Env) -> Result<Value, Trouble> {
        match self.read(text, ty, env) {
            Err(Trouble::Misfit) if ty.is_number() && numbers::is_code(text) => {
                as_pig_reads(text, ty, env).ok_or(Trouble::Misfit)
            }
            Err(Trouble::Misfit) if ty.is_number() => {
                self.read(&numbers::undressed(text).ok_or(Trouble::Misfit)?, ty, env)
            }
            outcome => outcome,
        }
    }

    fn number(self, text: &str) -> Result<Option<Number>, Trouble> {
        let read = |mark| numbers::parse(text, mark);
        agreed(self.decimal, [Mark::Point, Mark::Comma], read).ok_or(Trouble::AmbiguousNumber)
    }

    fn whole(self, text: &str) -> Result<Option<i64>, Trouble> {
        Ok(self.number(text)?.and_then(|number| match number {
            Number::Whole(whole) => Some(whole),
            Number::Real(real) => (real.fract() == 0.0 && real.abs() < 9e15).then_some(real as i64),
        }))
    }

    fn real(self, text: &str) -> Result<Option<f64>, Trouble> {
        Ok(self.number(text)?.map(|number| match number {
            Number::Whole(whole) => whole as f64,
            Number::Real(real) => real,
        }))
    }
}

/// The reading in the known way, or else the only one there is. `None` where two ways disagree.
fn agreed<W, T: PartialEq>(
    known: Option<W>,
    ways: [W; 2],
    read: impl Fn(W) -> Option<T>,
) -> Option<Option<T>> {
    if let Some(way) = known {
        return Some(read(way));
    }
    match ways.map(read) {
        [Some(one), Some(other)] if one != other => None,
        [one, other] => Some(one.or(other)),
    }
}

fn as_pig_reads(text: &str, ty: &Type, env: &Env) -> Option<Value> {
    let mut failures = Failures::default();
    cast::parse_value(text.as_bytes(), ty, env, &mut failures).ok().filter(|_| failures.count == 0)
}

pub fn boolean(text: &str) -> Option<bool> {
    let is = |word| text.eq_ignore_ascii_case(word);
    (is("true") || is("false")).then(|| is("true"))
}

pub fn is_placeholder(text: &str) -> bool {
    PLACEHOLDERS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

impl Trouble {
    /// The error for `text` at `place`, in the field `name` of the type that the survey gave it.
    pub fn error(self, text: &str, name: &str, ty: &Type, place: &str) -> Error {
        let value = format!("{} in the field `{name}` ({place})", excerpt(text.as_bytes()));
        match self {
            Self::AmbiguousNumber => Error::new(format!("{value} may have decimals or thousands, and the file does not show which"))
                .hint("name its decimal mark with AutoStorage('-decimal point') or AutoStorage('-decimal comma')"),
            Self::AmbiguousDate => Error::new(format!("{value} may have the day or the month first, and the file does not show which"))
                .hint("say which with AutoStorage('-dates dmy') or AutoStorage('-dates mdy')"),
            Self::Placeholder | Self::Misfit => {
                Error::new(format!("{value} does not fit {}, the type of the first rows", ty.name())).hint(format!(
                    "take types from every row with AutoStorage('-sample all'), \
                     or give this one, as in AutoStorage('-type {name}:chararray')"
                ))
            }
        }
    }
}
