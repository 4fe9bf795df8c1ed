//! How the keys and values of JSON records become Pig's fields.

use std::collections::BTreeMap;

use pigbook_data::{Schema, Type};
use serde::{Deserialize, Serialize};

use crate::auto::values::ValueFormat;
use crate::formats::json::JsonKey;
use crate::typed::ScanCastContext;

/// How the JSON values at one path are converted to Pig values.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum JsonConversion {
    /// The script does not read the field.
    Skip,
    /// Strings are kept unchanged, and any other value becomes its JSON text.
    Text,
    Boolean,
    Number(Type),
    Dates(ValueFormat),
    Tuple(JsonObjectMapping),
    Bag(Box<JsonConversion>),
    Map,
    /// The value's text is cast to a type that the script chose with `-type` or AS.
    Cast(Type),
}

/// The mapping from a JSON object's keys to a tuple's fields.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct JsonObjectMapping {
    pub all: Vec<JsonFieldSpec>,
    pub index_by_key: BTreeMap<String, usize>,
}

/// The mapping from one JSON key to a field.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct JsonFieldSpec {
    pub key: JsonKey,
    /// The key, sanitized into a valid Pig field name.
    pub name: String,
    pub conversion: JsonConversion,
}

impl JsonObjectMapping {
    pub fn new(keys: &[String], all: Vec<JsonFieldSpec>) -> Self {
        Self { all, index_by_key: keys.iter().cloned().zip(0..).collect() }
    }

    /// Returns the mapping for a scan, which may leave fields out or give them other types with AS.
    pub fn for_scan(&self, target: &ScanCastContext) -> Self {
        let mut mapping = self.clone();
        for (at, JsonFieldSpec { conversion, .. }) in mapping.all.iter_mut().enumerate() {
            *conversion = match (&*conversion, target.schema.fields().get(at).map(|it| &it.ty)) {
                _ if !target.is_projected(at) => JsonConversion::Skip,
                (_, Some(Type::Chararray)) => JsonConversion::Text,
                (JsonConversion::Number(own), Some(ty)) if ty != own && ty.is_number() => {
                    JsonConversion::Cast(ty.clone())
                }
                _ => continue,
            };
        }
        mapping
    }

    pub fn types(&self) -> Vec<Type> {
        self.all.iter().map(|member| member.conversion.ty()).collect()
    }
}

impl JsonConversion {
    /// Returns the type of the converted values.
    pub fn ty(&self) -> Type {
        match self {
            Self::Skip => Type::Null,
            Self::Text => Type::Chararray,
            Self::Boolean => Type::Boolean,
            Self::Number(ty) | Self::Cast(ty) => ty.clone(),
            Self::Dates(_) => Type::DateTime,
            Self::Tuple(members) => Type::Tuple(Schema::of_types(members.types())),
            Self::Bag(item) => Type::bag(match item.ty() {
                Type::Tuple(rows) => rows,
                ty => Schema::of_types([ty]),
            }),
            Self::Map => Type::map(Type::Chararray),
        }
    }
}
