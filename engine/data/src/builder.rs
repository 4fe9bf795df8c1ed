//! Builds a column of any type, a value at a time.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, BooleanArray, BooleanBufferBuilder, Float32Array, Float64Array, Int32Array,
    Int64Array, LargeBinaryArray, LargeStringArray, NullArray, NullBufferBuilder,
};
use arrow::buffer::{Buffer, OffsetBuffer};

use crate::datetime::{DateTime, Zone};
use crate::{Column, Error, ListParts, Result, Schema, Type, Value, layout, tagged};

/// The maximum nesting depth of an untyped value. It has no schema to limit its depth, and every
/// statement could wrap it in another tuple.
const MAX_VALUE_DEPTH: usize = 500;

/// Collects values into a [`Column`]. It converts nothing: a value must be of the column's type,
/// and a tuple of its width, or [`finish`](Self::finish) fails.
#[derive(Debug)]
pub struct ColumnBuilder {
    ty: Type,
    nulls: NullBufferBuilder,
    data: BuilderBuffers,
    type_mismatch: Option<&'static str>,
    is_too_deep: bool,
    may_repeat_keys: bool,
}

/// The buffers that a [`ColumnBuilder`] fills, with one variant for each Arrow layout.
#[derive(Debug)]
enum BuilderBuffers {
    Null,
    Boolean(BooleanBufferBuilder),
    Int(Vec<i32>),
    Long(Vec<i64>),
    Float(Vec<f32>),
    Double(Vec<f64>),
    Bytes { offsets: Vec<i64>, bytes: Vec<u8> },
    Fields(Vec<ColumnBuilder>),
    Items { offsets: Vec<i64>, items: Vec<ColumnBuilder> },
}

impl ColumnBuilder {
    pub fn new(ty: &Type) -> Self {
        let builders = |types: Vec<Type>| types.iter().map(Self::new).collect();
        let items = |types| BuilderBuffers::Items { offsets: vec![0], items: builders(types) };
        let data = match ty {
            Type::Null => BuilderBuffers::Null,
            Type::Boolean => BuilderBuffers::Boolean(BooleanBufferBuilder::new(0)),
            Type::Int => BuilderBuffers::Int(Vec::new()),
            Type::Long => BuilderBuffers::Long(Vec::new()),
            Type::Float => BuilderBuffers::Float(Vec::new()),
            Type::Double => BuilderBuffers::Double(Vec::new()),
            Type::Tuple(schema) => match schema.element() {
                Some(element) => items(vec![element.ty()]),
                None => BuilderBuffers::Fields(builders(schema.columns())),
            },
            Type::Bag(bag) => items(bag.rows.columns()),
            Type::Map(map) => items(layout::entry_schema(map).columns()),
            _ => BuilderBuffers::Bytes { offsets: vec![0], bytes: Vec::new() },
        };
        Self {
            ty: ty.clone(),
            nulls: NullBufferBuilder::new(0),
            data,
            type_mismatch: None,
            is_too_deep: false,
            may_repeat_keys: false,
        }
    }

    #[inline]
    pub fn ty(&self) -> &Type {
        &self.ty
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.nulls.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the approximate size in bytes of the values pushed so far.
    pub fn bytes(&self) -> usize {
        self.len() * size_of::<i64>()
            + match &self.data {
                BuilderBuffers::Bytes { bytes, .. } => bytes.len(),
                BuilderBuffers::Fields(parts) | BuilderBuffers::Items { items: parts, .. } => {
                    parts.iter().map(Self::bytes).sum()
                }
                _ => 0,
            }
    }

    #[inline]
    pub fn push_long(&mut self, number: i64) {
        let BuilderBuffers::Long(numbers) = &mut self.data else {
            return self.push(&Value::Long(number));
        };
        numbers.push(number);
        self.nulls.append_non_null();
    }

    #[inline]
    pub fn push_double(&mut self, number: f64) {
        let BuilderBuffers::Double(numbers) = &mut self.data else {
            return self.push(&Value::Double(number));
        };
        numbers.push(number);
        self.nulls.append_non_null();
    }

    /// Pushes the datetime of an instant and a zone, without cloning the zone.
    #[inline]
    pub fn push_datetime(&mut self, millis: i64, zone: &Zone) {
        let (BuilderBuffers::Bytes { offsets, bytes }, Type::DateTime) = (&mut self.data, &self.ty)
        else {
            return self.push(&Value::DateTime(DateTime::new(millis, zone.clone())));
        };
        tagged::encode_datetime(millis, zone, bytes);
        offsets.push(bytes.len() as i64);
        self.nulls.append_non_null();
    }

    pub fn push(&mut self, value: &Value) {
        match (&mut self.data, &self.ty, value) {
            (BuilderBuffers::Null, ..) | (.., Value::Null) => return self.push_null(),
            (BuilderBuffers::Boolean(flags), _, Value::Boolean(flag)) => flags.append(*flag),
            (BuilderBuffers::Int(numbers), _, Value::Int(number)) => numbers.push(*number),
            (BuilderBuffers::Long(numbers), _, Value::Long(number)) => numbers.push(*number),
            (BuilderBuffers::Float(numbers), _, Value::Float(number)) => numbers.push(*number),
            (BuilderBuffers::Double(numbers), _, Value::Double(number)) => numbers.push(*number),
            (_, Type::Chararray, Value::Chararray(text)) => {
                return self.push_bytes(text.as_bytes());
            }
            (_, Type::Raw, Value::Bytes(bytes)) => return self.push_bytes(bytes),
            (BuilderBuffers::Bytes { offsets, bytes }, ty, _)
                if *ty == Type::Dyn || ty.code() == value.code() =>
            {
                self.is_too_deep |= value.is_deeper_than(MAX_VALUE_DEPTH);
                tagged::encode(value, bytes);
                offsets.push(bytes.len() as i64);
            }
            (_, Type::Tuple(_), Value::Tuple(fields)) => return self.push_tuple(fields),
            (BuilderBuffers::Items { offsets, items }, Type::Bag(bag), Value::Bag(rows)) => {
                for row in rows {
                    if !push_row(&bag.rows, items, row) {
                        self.type_mismatch = Some("tuple of another width");
                    }
                }
                offsets.push(items[0].len() as i64);
            }
            (BuilderBuffers::Items { offsets, items }, Type::Map(_), Value::Map(entries)) => {
                for (key, value) in entries {
                    items[0].push_bytes(key.as_bytes());
                    items[1].push(value);
                }
                offsets.push(items[0].len() as i64);
            }
            _ => return self.push_mismatch(value.type_name()),
        }
        self.nulls.append_non_null();
    }

    #[inline]
    pub fn push_null(&mut self) {
        match self.data {
            // A column of the type `Null` has no mask, so its rows are only counted.
            BuilderBuffers::Null => self.nulls.append_non_null(),
            _ => self.push_masked(),
        }
    }

    fn push_masked(&mut self) {
        match &mut self.data {
            BuilderBuffers::Null => {}
            BuilderBuffers::Boolean(flags) => flags.append(false),
            BuilderBuffers::Int(numbers) => numbers.push(0),
            BuilderBuffers::Long(numbers) => numbers.push(0),
            BuilderBuffers::Float(numbers) => numbers.push(0.0),
            BuilderBuffers::Double(numbers) => numbers.push(0.0),
            BuilderBuffers::Bytes { offsets, bytes } => offsets.push(bytes.len() as i64),
            BuilderBuffers::Fields(fields) => fields.iter_mut().for_each(Self::push_null),
            BuilderBuffers::Items { offsets, items } => offsets.push(items[0].len() as i64),
        }
        self.nulls.append_null();
    }

    /// Pushes a Raw value, the UTF-8 of a chararray, or a value in the tagged form.
    #[inline]
    pub fn push_bytes(&mut self, value: &[u8]) {
        let (offsets, bytes) = match &mut self.data {
            BuilderBuffers::Bytes { offsets, bytes } => (offsets, bytes),
            BuilderBuffers::Null => return self.push_null(),
            _ => return self.push_mismatch("bytearray"),
        };
        bytes.extend_from_slice(value);
        offsets.push(bytes.len() as i64);
        self.nulls.append_non_null();
    }

    /// Returns the builders of a tuple's fields, a bag's columns, or a map's keys and values. What
    /// is pushed to them becomes one value at the next [`Self::end_parts`].
    #[inline]
    pub fn parts(&mut self) -> &mut [Self] {
        match &mut self.data {
            BuilderBuffers::Fields(parts) | BuilderBuffers::Items { items: parts, .. } => parts,
            _ => &mut [],
        }
    }

    /// Ends a tuple, bag or map. If a map's key is repeated, its last value wins.
    #[inline]
    pub fn end_parts(&mut self) {
        if let BuilderBuffers::Items { offsets, items } = &mut self.data {
            self.may_repeat_keys = matches!(self.ty, Type::Map(_));
            offsets.push(items[0].len() as i64);
        }
        self.nulls.append_non_null();
    }

    /// Keeps only the first `rows` values, and drops any parts that were not ended.
    pub fn truncate(&mut self, rows: usize) {
        let rows = rows.min(self.len());
        self.nulls.truncate(rows);
        match &mut self.data {
            BuilderBuffers::Null => {}
            BuilderBuffers::Boolean(flags) => flags.truncate(rows),
            BuilderBuffers::Int(numbers) => numbers.truncate(rows),
            BuilderBuffers::Long(numbers) => numbers.truncate(rows),
            BuilderBuffers::Float(numbers) => numbers.truncate(rows),
            BuilderBuffers::Double(numbers) => numbers.truncate(rows),
            BuilderBuffers::Bytes { offsets, bytes } => {
                offsets.truncate(rows + 1);
                bytes.truncate(offsets[rows] as usize);
            }
            BuilderBuffers::Fields(fields) => fields.iter_mut().for_each(|it| it.truncate(rows)),
            BuilderBuffers::Items { offsets, items } => {
                offsets.truncate(rows + 1);
                items.iter_mut().for_each(|it| it.truncate(offsets[rows] as usize));
            }
        }
    }

    pub(crate) fn push_tuple(&mut self, values: &[Value]) {
        match &mut self.data {
            BuilderBuffers::Fields(fields) if fields.len() == values.len() => {
                fields.iter_mut().zip(values).for_each(|(field, value)| field.push(value));
            }
            BuilderBuffers::Items { offsets, items } if matches!(self.ty, Type::Tuple(_)) => {
                values.iter().for_each(|value| items[0].push(value));
                offsets.push(items[0].len() as i64);
            }
            _ => return self.push_mismatch("tuple of another width"),
        }
        self.nulls.append_non_null();
    }

    fn push_mismatch(&mut self, what: &'static str) {
        self.type_mismatch = Some(what);
        self.push_null();
    }

    pub fn finish(mut self) -> Result<Column> {
        if let Some(what) = self.type_mismatch {
            return Err(Error::bug(format!("a {what} was put in a column of {}", self.ty)));
        }
        if self.is_too_deep {
            return Err(Error::new(format!(
                "a value nests more than {MAX_VALUE_DEPTH} levels deep"
            )));
        }
        let rows = self.len();
        let nulls = self.nulls.finish();
        let finish_all = |builders: Vec<Self>| builders.into_iter().map(Self::finish).collect();
        let array: ArrayRef = match self.data {
            BuilderBuffers::Null => Arc::new(NullArray::new(rows)),
            BuilderBuffers::Boolean(mut flags) => {
                Arc::new(BooleanArray::new(flags.finish(), nulls))
            }
            BuilderBuffers::Int(numbers) => Arc::new(Int32Array::new(numbers.into(), nulls)),
            BuilderBuffers::Long(numbers) => Arc::new(Int64Array::new(numbers.into(), nulls)),
            BuilderBuffers::Float(numbers) => Arc::new(Float32Array::new(numbers.into(), nulls)),
            BuilderBuffers::Double(numbers) => Arc::new(Float64Array::new(numbers.into(), nulls)),
            BuilderBuffers::Bytes { offsets, bytes } => {
                let (offsets, bytes) = (OffsetBuffer::new(offsets.into()), Buffer::from_vec(bytes));
                match self.ty {
                    Type::Chararray => Arc::new(LargeStringArray::try_new(offsets, bytes, nulls)?),
                    _ => Arc::new(LargeBinaryArray::try_new(offsets, bytes, nulls)?),
                }
            }
            BuilderBuffers::Fields(fields) => {
                let columns: Result<Vec<Column>> = finish_all(fields);
                let schema = self.ty.schema().ok_or_else(|| Error::bug("fields of no tuple"))?;
                return Column::tuples(schema, &columns?, nulls);
            }
            BuilderBuffers::Items { offsets, items } => {
                let offsets = OffsetBuffer::new(offsets.into());
                let lists =
                    ListParts { offsets, nulls, items: finish_all(items)? }.into_column(self.ty)?;
                return if self.may_repeat_keys { lists.with_distinct_keys() } else { Ok(lists) };
            }
        };
        Ok(Column::new(self.ty, array))
    }
}

/// Pushes a row onto the builders of its columns. Returns `false` if the row has the wrong width.
fn push_row(schema: &Schema, columns: &mut [ColumnBuilder], row: &[Value]) -> bool {
    match schema.element() {
        Some(_) => columns[0].push_tuple(row),
        None if row.len() != columns.len() => return false,
        None => columns.iter_mut().zip(row).for_each(|(column, value)| column.push(value)),
    }
    true
}
