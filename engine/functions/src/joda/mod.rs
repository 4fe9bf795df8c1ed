//! The parts of Joda-Time that Pig's functions expose: patterns, periods and differences.

mod between;
mod field;
mod parse;
mod pattern;
mod period;
mod print;

pub(crate) use between::{days_between, months_between, years_between};
pub(crate) use pattern::{DatePattern, DatePatternDialect};
pub use period::Period;
