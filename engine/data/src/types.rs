//! Pig's types, with the extra detail that determines their Arrow layout.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Field, OpenSchemaFieldType, Schema};

/// A Pig type. `Display` gives the form that DESCRIBE prints, in which `Null`, `Raw` and `Dyn` all
/// appear as `bytearray`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    /// The type of a column that is always null: the `null` literal, or a pruned field.
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    BigInteger,
    BigDecimal,
    DateTime,
    Chararray,
    /// A bytearray that holds a text loader's bytes. A cast parses them as that loader would.
    Raw,
    /// A bytearray that may hold a value of any type. Each value is tagged with its actual type.
    Dyn,
    Tuple(Schema),
    Bag(BagType),
    Map(MapType),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BagType {
    pub rows: Schema,
    /// The name of the bag's tuples, such as `t` in `{t: (x: int)}`.
    pub tuple_name: Option<Arc<str>>,
    /// Whether DESCRIBE shows `{}` instead of `{()}`, as Pig does for a function result that has no
    /// tuple schema.
    pub bare: bool,
    /// Whether the bag was loaded from a list of scalars, each wrapped in a one-field tuple.
    pub plain: bool,
}

impl BagType {
    /// Returns the bag's only field if the bag should be stored as a list of that field's values.
    /// That is so if it was loaded from such a list, or if the field has no name.
    pub fn plain_item(&self) -> Option<&Field> {
        let [item] = self.rows.fields() else { return None };
        let is_plain = self.plain || item.name.is_none();
        (is_plain && !matches!(item.ty, Type::Tuple(_))).then_some(item)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MapType {
    pub values: Arc<Type>,
    /// Whether DESCRIBE shows the type of the values, or just `map[]`.
    pub declared: bool,
}

impl Type {
    pub fn bag(rows: Schema) -> Self {
        Self::Bag(BagType { rows, tuple_name: None, bare: false, plain: false })
    }

    /// Returns the bag type for a list of scalars in a file. Each scalar becomes a one-field tuple.
    pub fn plain_bag(item: Field) -> Self {
        let rows = Schema::closed([item]);
        Self::Bag(BagType { rows, tuple_name: None, bare: false, plain: true })
    }

    pub fn named_bag(tuple_name: &str, rows: Schema) -> Self {
        Self::Bag(BagType { rows, tuple_name: Some(tuple_name.into()), bare: false, plain: false })
    }

    /// Returns the type of a bag with no schema, which DESCRIBE shows as `{}`.
    pub fn bare_bag() -> Self {
        Self::Bag(BagType {
            rows: Schema::unknown(OpenSchemaFieldType::Dyn),
            tuple_name: None,
            bare: true,
            plain: false,
        })
    }

    /// Returns a map type with these values. DESCRIBE shows it as `map[]` if they are bytearrays.
    pub fn map(values: Type) -> Self {
        Self::Map(MapType { declared: !values.is_bytearray(), values: Arc::new(values) })
    }

    pub fn is_bytearray(&self) -> bool {
        matches!(self, Self::Null | Self::Raw | Self::Dyn)
    }

    pub fn is_number(&self) -> bool {
        use Type::*;
        matches!(self, Int | Long | Float | Double | BigInteger | BigDecimal)
    }

    #[inline]
    pub fn is_complex(&self) -> bool {
        matches!(self, Self::Tuple(_) | Self::Bag(_) | Self::Map(_))
    }

    /// Returns the schema of a tuple, or of a bag's tuples.
    pub fn schema(&self) -> Option<&Schema> {
        match self {
            Self::Tuple(schema) | Self::Bag(BagType { rows: schema, .. }) => Some(schema),
            _ => None,
        }
    }

    /// Returns this tuple or bag type with its schema replaced. Other types are returned unchanged.
    pub fn with_schema(&self, schema: Schema) -> Self {
        match self {
            Self::Tuple(_) => Self::Tuple(schema),
            Self::Bag(bag) => {
                let plain = bag.plain && schema.fields().len() == 1;
                Self::Bag(BagType { rows: schema, plain, ..bag.clone() })
            }
            other => other.clone(),
        }
    }

    /// Returns whether both types are stored the same way, ignoring field names.
    pub fn same_layout(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Tuple(a), Self::Tuple(b)) => a.same_layout(b),
            (Self::Bag(a), Self::Bag(b)) => a.rows.same_layout(&b.rows),
            (Self::Map(a), Self::Map(b)) => a.values.same_layout(&b.values),
            _ => self == other,
        }
    }

    /// Returns the type's keyword, such as `bag`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Null | Self::Raw | Self::Dyn => "bytearray",
            Self::Boolean => "boolean",
            Self::Int => "int",
            Self::Long => "long",
            Self::Float => "float",
            Self::Double => "double",
            Self::BigInteger => "biginteger",
            Self::BigDecimal => "bigdecimal",
            Self::DateTime => "datetime",
            Self::Chararray => "chararray",
            Self::Tuple(_) => "tuple",
            Self::Bag(_) => "bag",
            Self::Map(_) => "map",
        }
    }

    /// Returns Pig's numeric code for the type. Numbers widen to the type with the larger code, and
    /// values of different types sort by their codes.
    pub fn code(&self) -> u8 {
        match self {
            Self::Null | Self::Raw | Self::Dyn => code::BYTEARRAY,
            Self::Boolean => code::BOOLEAN,
            Self::Int => code::INT,
            Self::Long => code::LONG,
            Self::Float => code::FLOAT,
            Self::Double => code::DOUBLE,
            Self::BigInteger => code::BIGINTEGER,
            Self::BigDecimal => code::BIGDECIMAL,
            Self::DateTime => code::DATETIME,
            Self::Chararray => code::CHARARRAY,
            Self::Tuple(_) => code::TUPLE,
            Self::Bag(_) => code::BAG,
            Self::Map(_) => code::MAP,
        }
    }
}

pub(crate) mod code {
    pub const NULL: u8 = 1;
    pub const BOOLEAN: u8 = 5;
    pub const INT: u8 = 10;
    pub const LONG: u8 = 15;
    pub const FLOAT: u8 = 20;
    pub const DOUBLE: u8 = 25;
    pub const DATETIME: u8 = 30;
    pub const BYTEARRAY: u8 = 50;
    pub const CHARARRAY: u8 = 55;
    pub const BIGINTEGER: u8 = 65;
    pub const BIGDECIMAL: u8 = 70;
    pub const MAP: u8 = 100;
    pub const TUPLE: u8 = 110;
    pub const BAG: u8 = 120;
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tuple(schema) => write!(f, "({schema})"),
            Self::Bag(BagType { bare: true, .. }) => f.write_str("{}"),
            Self::Bag(BagType { tuple_name: Some(name), rows, .. }) => {
                write!(f, "{{{name}: ({rows})}}")
            }
            Self::Bag(bag) => write!(f, "{{({})}}", bag.rows),
            Self::Map(MapType { declared: true, values }) => write!(f, "map[{values}]"),
            Self::Map(_) => f.write_str("map[]"),
            simple => f.write_str(simple.name()),
        }
    }
}
