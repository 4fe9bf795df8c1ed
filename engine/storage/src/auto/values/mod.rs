//! Type inference for columns of text values, and the parsing of those values.

mod dates;
mod fast_path;
mod inference;
mod number_stats;
mod numbers;
mod runs;
mod type_inferrer;
mod value_format;
mod words;

pub use dates::DateOrder;
pub use inference::{FileLocaleHints, infer};
pub use numbers::{DecimalMark, RequiredPrecision};
pub use type_inferrer::{InferredCellKind, TypeInferrer};
pub use value_format::{ValueFormat, ValueParseError};
pub use words::{is_common_heading, is_missing_value_word};
