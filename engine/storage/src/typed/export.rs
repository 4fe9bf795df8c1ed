//! From Pig's types to the Arrow types that other tools expect.

use std::sync::Arc;

use arrow::array::{ArrayRef, LargeListArray, MapArray, StructArray, TimestampMillisecondArray};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::{DataType, Field as ArrowField, Fields};
use pigbook_data::{Column, Env, Error, Result, Schema, Type, Value, cast, tagged};

use super::names::column_names;

/// The closed schema as which rows of `schema` are stored, with every bytearray as `bytes`.
pub fn storable(schema: &Schema, bytes: &Type, storer: &str) -> Result<Schema> {
    if schema.is_unknown() {
        return Err(needs_schema(storer));
    }
    let field =
        |field: &pigbook_data::Field| Ok(field.with_type(storable_type(&field.ty, bytes, storer)?));
    Ok(Schema::closed(schema.fields().iter().map(field).collect::<Result<Vec<_>>>()?))
}

fn storable_type(ty: &Type, bytes: &Type, storer: &str) -> Result<Type> {
    Ok(match (ty, ty.schema()) {
        (_, Some(schema)) => ty.with_schema(storable(schema, bytes, storer)?),
        (Type::Map(map), _) => Type::map(storable_type(&map.values, bytes, storer)?),
        _ if ty.is_bytearray() => bytes.clone(),
        _ => ty.clone(),
    })
}

pub fn needs_schema(storer: &str) -> Error {
    Error::new(format!("{storer} needs to know the fields of every row, tuple and bag"))
        .hint("name them with AS, in the LOAD or in a FOREACH … GENERATE")
}

/// The physical columns of `from` as those of `to`, which [`storable`] made of it.
pub fn conform(columns: &[Column], from: &Schema, to: &Schema) -> Result<Vec<Column>> {
    // A value that does not fit must stop the STORE, and not be written as null.
    let env = Env { strict: true, ..Env::default() };
    let untyped = storable(from, &Type::Raw, "this storer")?;
    let mut rows = Column::tuples(from, columns, None)?;
    for schema in [untyped, to.clone()] {
        rows = cast::cast(&rows, &Type::Tuple(schema), "a stored value", &env)
            .map_err(|error| error.hint("it does not fit the relation's schema; cast it first"))?;
    }
    (0..to.width()).map(|at| rows.field(at)).collect()
}

/// Columns of a storable schema, under its names.
pub fn structs(schema: &Schema, columns: &[Column]) -> Result<StructArray> {
    named(&column_names(schema), columns)
}

fn named(names: &[String], columns: &[Column]) -> Result<StructArray> {
    let arrays = columns.iter().map(array).collect::<Result<Vec<_>>>()?;
    let field = |(name, array): (&String, &ArrayRef)| {
        ArrowField::new(name, array.data_type().clone(), true)
    };
    let fields: Fields = names.iter().zip(&arrays).map(field).collect();
    Ok(StructArray::try_new(fields, arrays, None)?)
}

fn array(column: &Column) -> Result<ArrayRef> {
    Ok(match column.ty() {
        Type::DateTime => {
            let millis = |bytes: Option<&[u8]>| Some(tagged::decode_datetime(bytes?)?.millis());
            let times: TimestampMillisecondArray = column.bytes().iter().map(millis).collect();
            Arc::new(times.with_timezone("UTC"))
        }
        // Their precision has no bound, which no decimal type of Arrow's allows.
        Type::BigInteger | Type::BigDecimal => {
            let text = |value: Value| (!value.is_null()).then(|| value.to_string());
            Arc::new(column.values().map(text).collect::<arrow::array::LargeStringArray>())
        }
        Type::Tuple(schema) => {
            let fields =
                (0..schema.width()).map(|at| column.field(at)).collect::<Result<Vec<_>>>()?;
            let (fields, arrays, _) = structs(schema, &fields)?.into_parts();
            Arc::new(StructArray::try_new(fields, arrays, column.null_buffer())?)
        }
        Type::Bag(bag) => {
            let bags = column.bags()?;
            let items: ArrayRef = Arc::new(structs(&bag.rows, &bags.items)?);
            let item = ArrowField::new_list_field(items.data_type().clone(), true);
            Arc::new(LargeListArray::try_new(item.into(), bags.offsets, items, bags.nulls)?)
        }
        Type::Map(_) => {
            let maps = column.bags()?;
            let values = array(&maps.items[1])?;
            let pair = Fields::from(vec![
                ArrowField::new("key", DataType::LargeUtf8, false),
                ArrowField::new("value", values.data_type().clone(), true),
            ]);
            let field = ArrowField::new("entries", DataType::Struct(pair.clone()), false);
            let entries =
                StructArray::try_new(pair, vec![maps.items[0].array().clone(), values], None)?;
            let offsets = OffsetBuffer::from_lengths(maps.ranges().map(|items| items.len()));
            Arc::new(MapArray::try_new(field.into(), offsets, entries, maps.nulls, false)?)
        }
        _ => column.array().clone(),
    })
}
