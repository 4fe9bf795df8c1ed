//! Schemas and types as they were written.

use super::Name;
use crate::Span;

#[derive(Clone, Debug, PartialEq)]
pub struct Schema {
    pub fields: Vec<FieldDef>,
    pub span: Span,
}

/// `name`, `name:type` or `type`.
#[derive(Clone, Debug, PartialEq)]
pub struct FieldDef {
    pub name: Option<Name>,
    pub ty: Option<Type>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Boolean,
    Int,
    Long,
    Float,
    Double,
    BigInteger,
    BigDecimal,
    DateTime,
    Chararray,
    Bytearray,
    /// No fields for `tuple()`. In a cast the fields have types and no names.
    Tuple(Vec<FieldDef>),
    /// `bag{name:(fields)}`, with `None` for the fields of `bag{}`.
    Bag {
        tuple_name: Option<Name>,
        fields: Option<Vec<FieldDef>>,
    },
    /// The values of the map, or `None` for `map[]`.
    Map(Option<Box<FieldDef>>),
}
