//! Encodes rows as bytes that are equal exactly where two outputs have the same row.
//!
//! The outputs may differ in their types and in the order of their fields, and either may be untyped
//! text. Each has a [`RowEncoder`], whose [`Rule`]s come from the types on both sides. No type is
//! ever guessed from a value, so `007` and `7` stay different.

mod number;
mod row;
mod rule;
mod token;
mod writer;

pub use row::RowEncoder;
pub use rule::{Rule, pair_fields, short_name};
pub use token::{approximate_numbers, field_text, fields, has_fraction, is_absent, shape};
pub use writer::item_length;
