//! The Avro schema under which a relation is stored.

use std::collections::{HashMap, HashSet};

use pigbook_data::{Error, Result, Schema, Type};
use serde_json::{Value as Json, json};

use crate::typed::export::needs_schema;

/// The schema that Pig derives from a relation's own: a record, in which every field may be null.
pub fn derive(schema: &Schema, name: &str, namespace: Option<&str>) -> Result<Json> {
    let mut record = record(schema, name, &mut HashSet::new())?;
    if let Some(namespace) = namespace {
        record["namespace"] = namespace.into();
    }
    Ok(record)
}

/// `taken` holds the names of the records so far, since Avro allows each name once.
fn record(schema: &Schema, name: &str, taken: &mut HashSet<String>) -> Result<Json> {
    if schema.is_unknown() {
        return Err(needs_schema("AvroStorage"));
    }
    let mut choices = [name.to_owned()].into_iter().chain((1..).map(|n| format!("{name}_{n}")));
    let name = choices
        .find(|choice| !is_primitive(choice) && taken.insert(choice.clone()))
        .unwrap_or_default();
    let mut fields = Vec::new();
    for (at, field) in schema.fields().iter().enumerate() {
        let name =
            field.name.as_ref().map_or_else(|| format!("{name}_{at}"), |it| it.replace("::", "__"));
        fields.push(json!({"type": nullable(&field.ty, &name, taken)?, "name": name}));
    }
    Ok(json!({"type": "record", "name": name, "fields": fields}))
}

fn nullable(ty: &Type, name: &str, taken: &mut HashSet<String>) -> Result<Json> {
    let avro = match ty {
        Type::Null | Type::Raw | Type::Dyn => "bytes".into(),
        Type::Chararray => "string".into(),
        Type::DateTime => "long".into(),
        Type::BigInteger | Type::BigDecimal => {
            return Err(Error::new(format!("AvroStorage cannot store the {ty} `{name}`"))
                .hint("cast it to chararray or double first"));
        }
        Type::Tuple(schema) => record(schema, name, taken)?,
        Type::Bag(bag) => json!({"type": "array", "items": record(&bag.rows, name, taken)?}),
        Type::Map(map) => json!({"type": "map", "values": nullable(&map.values, name, taken)?}),
        Type::Boolean | Type::Int | Type::Long | Type::Float | Type::Double => ty.name().into(),
    };
    Ok(json!(["null", avro]))
}

fn is_primitive(name: &str) -> bool {
    Shape::primitive(name).is_some()
}

/// What an Avro schema asks of a value.
#[derive(Clone, Debug)]
pub enum Shape {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    Bytes,
    String,
    Fixed(usize),
    Enum(Vec<String>),
    Array(Box<Shape>),
    Map(Box<Shape>),
    Record(Vec<(String, Shape)>),
    Union(Vec<Shape>),
}

impl Shape {
    pub fn of(schema: &Json) -> Result<Self> {
        Self::parse(schema, &mut HashMap::new()).ok_or_else(|| {
            Error::new("AvroStorage's schema is not a valid Avro schema, or is recursive")
        })
    }

    fn parse(schema: &Json, named: &mut HashMap<String, Self>) -> Option<Self> {
        let simple = |name: &str| name.rsplit('.').next().unwrap_or(name).to_owned();
        let shape = match schema {
            Json::String(name) => {
                return Self::primitive(name).or_else(|| named.get(&simple(name)).cloned());
            }
            Json::Array(choices) => {
                Self::Union(choices.iter().map(|it| Self::parse(it, named)).collect::<Option<_>>()?)
            }
            _ => match schema.get("type")?.as_str() {
                Some("array") => Self::Array(Self::parse(&schema["items"], named)?.into()),
                Some("map") => Self::Map(Self::parse(&schema["values"], named)?.into()),
                Some("fixed") => Self::Fixed(schema["size"].as_u64()? as usize),
                Some("enum") => Self::Enum(serde_json::from_value(schema["symbols"].clone()).ok()?),
                Some("record") => {
                    let field = |it: &Json| {
                        Some((it["name"].as_str()?.into(), Self::parse(&it["type"], named)?))
                    };
                    Self::Record(
                        schema["fields"].as_array()?.iter().map(field).collect::<Option<_>>()?,
                    )
                }
                _ => Self::parse(&schema["type"], named)?,
            },
        };
        named.extend(schema["name"].as_str().map(|name| (simple(name), shape.clone())));
        Some(shape)
    }

    fn primitive(name: &str) -> Option<Self> {
        Some(match name {
            "null" => Self::Null,
            "boolean" => Self::Boolean,
            "int" => Self::Int,
            "long" => Self::Long,
            "float" => Self::Float,
            "double" => Self::Double,
            "bytes" => Self::Bytes,
            "string" => Self::String,
            _ => return None,
        })
    }
}
