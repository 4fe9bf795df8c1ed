//! Pig's types, schemas and values: their Arrow layout, text form, order and casts.

mod builder;
pub mod canonical;
pub mod cast;
mod column;
pub mod datetime;
mod error;
mod fields;
pub mod key;
pub mod layout;
mod metadata;
pub mod number;
pub mod regex;
mod reporter;
mod rows;
mod run_context;
mod schema;
pub mod size;
mod spilled;
pub mod tagged;
pub mod text;
mod types;
mod value;
mod warnings;

pub use bigdecimal::BigDecimal;
pub use bigdecimal::num_bigint::BigInt;
pub use pigbook_syntax::ErrorKind;

pub use builder::ColumnBuilder;
pub use column::{Column, ListParts};
pub use error::{Error, Result};
pub use metadata::{SourceFieldMetadata, SourceLogicalType};
pub use reporter::{Counter, Reporter};
pub use rows::InMemoryRows;
pub use run_context::RunContext;
pub use schema::{Field, OpenSchemaFieldType, Schema};
pub use spilled::SpilledBatches;
pub use types::{BagType, MapType, Type};
pub use value::Value;
pub use warnings::{InputPassId, Warning, WarningCollector};
