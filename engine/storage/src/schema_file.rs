//! `.pig_schema` and `.pig_header`, which lie beside stored rows and describe them.

use std::sync::Arc;

use pigbook_data::{BagType, Element, Error, Field, MapType, Result, Schema, Type};
use serde::{Deserialize, Serialize};

use crate::files::LARGEST_COMPANION;
use crate::{FileSystem, InputFile, Location};

pub const SCHEMA_FILE: &str = ".pig_schema";

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct StoredSchema {
    fields: Vec<StoredField>,
    version: i32,
    sort_keys: Vec<i32>,
    sort_key_orders: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct StoredField {
    name: Option<Arc<str>>,
    #[serde(rename = "type")]
    code: u8,
    schema: Option<StoredSchema>,
}

/// The schema that was stored at `location`, with `element` for what has no type.
pub fn find(files: &FileSystem, location: &Location, element: Element) -> Result<Option<Schema>> {
    let Some((name, json)) = files.companion(location, SCHEMA_FILE)? else { return Ok(None) };
    parse(&name, &json, element)
}

/// The schema that was stored with the rows of `file`.
pub fn beside(file: &InputFile, element: Element) -> Result<Option<Schema>> {
    let Some(place) = file.place().companion(SCHEMA_FILE)? else { return Ok(None) };
    parse(&place.to_string(), &place.read_start(LARGEST_COMPANION)?, element)
}

pub fn parse(name: &str, json: &[u8], element: Element) -> Result<Option<Schema>> {
    let invalid = |cause: String| Error::new(format!("'{name}' is not a valid schema: {cause}"));
    let stored = serde_json::from_slice(json).map_err(|error| invalid(error.to_string()))?;
    let schema = read_schema(Some(&stored), element).map_err(invalid)?;
    Ok((!schema.is_unknown()).then_some(schema))
}

/// The names and contents of the files that describe `schema`; none where it is unknown.
pub fn describe(schema: &Schema, delimiter: u8) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let Some(stored) = store_fields(schema.fields()) else { return Ok(Vec::new()) };
    let name = |(at, field): (usize, &Field)| match &field.name {
        Some(name) => name.as_bytes().to_vec(),
        None => format!("${at}").into_bytes(),
    };
    let names: Vec<_> = schema.fields().iter().enumerate().map(name).collect();
    let header = [names.join(&delimiter), vec![b'\n']].concat();
    Ok(vec![
        (SCHEMA_FILE, serde_json::to_vec(&stored).map_err(Error::bug)?),
        (".pig_header", header),
    ])
}

fn read_schema(stored: Option<&StoredSchema>, element: Element) -> Result<Schema, String> {
    let field = |field: &StoredField| {
        Ok(Field { name: field.name.clone(), ty: read_type(field, element)? })
    };
    let fields =
        stored.iter().flat_map(|it| &it.fields).map(field).collect::<Result<Vec<_>, String>>()?;
    Ok(if fields.is_empty() { Schema::unknown(element) } else { Schema::closed(fields) })
}

fn read_type(field: &StoredField, element: Element) -> Result<Type, String> {
    use Type::*;
    let inner = read_schema(field.schema.as_ref(), element)?;
    let bag = match inner.fields() {
        [Field { name, ty: Tuple(rows) }] => {
            BagType { rows: rows.clone(), tuple_name: name.clone(), bare: false }
        }
        fields => BagType { rows: inner.clone(), tuple_name: None, bare: fields.is_empty() },
    };
    let map = match inner.fields() {
        [values] => Map(MapType { values: Arc::new(values.ty.clone()), declared: true }),
        _ => Type::map(element.ty()),
    };
    let simple = [Boolean, Int, Long, Float, Double, BigInteger, BigDecimal, DateTime, Chararray];
    let mut types = simple.into_iter().chain([element.ty(), Bag(bag), map, Tuple(inner)]);
    // Codes 0 and 1 are Pig's for an unknown type and for the null literal.
    (types.find(|ty| ty.code() == field.code).or((field.code <= 1).then(|| element.ty())))
        .ok_or_else(|| format!("{} is not the code of a type", field.code))
}

fn store_fields(fields: &[Field]) -> Option<StoredSchema> {
    let store = |field: &Field| {
        let schema = match &field.ty {
            Type::Tuple(schema) => store_fields(schema.fields()),
            Type::Bag(bag) if !bag.bare => store_fields(&[Field {
                name: bag.tuple_name.clone(),
                ty: Type::Tuple(bag.rows.clone()),
            }]),
            Type::Map(map) if map.declared => {
                store_fields(&[Field::unnamed(Type::clone(&map.values))])
            }
            _ => None,
        };
        StoredField { name: field.name.clone(), code: field.ty.code(), schema }
    };
    let fields: Vec<_> = fields.iter().map(store).collect();
    (!fields.is_empty()).then(|| StoredSchema { fields, ..StoredSchema::default() })
}
