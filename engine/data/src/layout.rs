//! The Arrow layout of each Pig type.
//!
//! | Pig | Arrow |
//! | --- | --- |
//! | boolean, int, long, float, double | the same primitive |
//! | chararray | `LargeUtf8` |
//! | Raw | `LargeBinary` |
//! | Dyn, datetime, biginteger, bigdecimal | `LargeBinary` in the [`tagged`](crate::tagged) form |
//! | closed tuple | `Struct` of its fields |
//! | open tuple | `LargeList` of Raw or Dyn |
//! | bag | `LargeList` of a `Struct` of its schema's columns |
//! | map | a bag of (key, value) with distinct keys |
//!
//! Offsets have 64 bits, so no column or bag can overflow them. Arrow's fields are named by
//! position, so renaming a Pig field never touches data.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow::datatypes::{DataType, Field, FieldRef, Fields, Schema as ArrowSchema, SchemaRef};

use crate::{MapType, Result, Schema, Type};

pub fn data_type(ty: &Type) -> DataType {
    match ty {
        Type::Null => DataType::Null,
        Type::Boolean => DataType::Boolean,
        Type::Int => DataType::Int32,
        Type::Long => DataType::Int64,
        Type::Float => DataType::Float32,
        Type::Double => DataType::Float64,
        Type::Chararray => DataType::LargeUtf8,
        Type::Raw | Type::Dyn | Type::DateTime | Type::BigInteger | Type::BigDecimal => {
            DataType::LargeBinary
        }
        Type::Tuple(schema) if schema.element().is_some() => {
            DataType::LargeList(item(DataType::LargeBinary))
        }
        Type::Tuple(schema) => row_type(schema),
        Type::Bag(bag) => DataType::LargeList(item(row_type(&bag.rows))),
        Type::Map(map) => DataType::LargeList(item(row_type(&entry_schema(map)))),
    }
}

/// Returns the Arrow schema of a relation's batches.
pub fn batch_schema(schema: &Schema) -> SchemaRef {
    Arc::new(ArrowSchema::new(fields(schema.columns().iter().map(data_type))))
}

/// Builds a batch of `rows` rows from `arrays`, which may be empty.
pub fn batch(arrays: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
    let schema = ArrowSchema::new(fields(arrays.iter().map(|array| array.data_type().clone())));
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(Arc::new(schema), arrays, &options)?)
}

/// Returns the bytes of a text array with these offsets. Each of `texts` starts with one value, and
/// should continue to the end of its buffer.
#[inline]
pub fn concat_texts<'a>(texts: impl Iterator<Item = &'a [u8]>, offsets: &[i64]) -> Vec<u8> {
    /// Values up to this length are copied as a fixed-size array and then truncated, which is much
    /// faster than calling `memcpy`.
    const SHORT: usize = 32;
    // If this were inlined, the compiler would merge both copies into one call.
    #[inline(never)]
    fn append_long(bytes: &mut Vec<u8>, text: &[u8]) {
        bytes.extend_from_slice(text);
    }
    let mut bytes = Vec::with_capacity(offsets.last().map_or(0, |&end| end as usize) + SHORT);
    for (text, ends) in texts.zip(offsets.windows(2)) {
        let length = (ends[1] - ends[0]) as usize;
        match text.first_chunk::<SHORT>() {
            Some(short) if length <= SHORT => bytes.extend_from_slice(short),
            _ => append_long(&mut bytes, &text[..length]),
        }
        bytes.truncate(ends[1] as usize);
    }
    bytes
}

/// Returns the (key, value) schema of a map's entries.
pub fn entry_schema(map: &MapType) -> Schema {
    let value = crate::Field::new("value", Type::clone(&map.values));
    Schema::closed([crate::Field::new("key", Type::Chararray), value])
}

/// Returns nullable Arrow fields of the given types, each named by its position.
pub fn fields(types: impl IntoIterator<Item = DataType>) -> Fields {
    types.into_iter().enumerate().map(|(at, ty)| Field::new(at.to_string(), ty, true)).collect()
}

pub(crate) fn item(ty: DataType) -> FieldRef {
    Arc::new(Field::new_list_field(ty, true))
}

fn row_type(schema: &Schema) -> DataType {
    DataType::Struct(fields(schema.columns().iter().map(data_type)))
}
