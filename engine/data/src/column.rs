//! An Arrow array together with its Pig type.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, ArrowPrimitiveType, AsArray, BooleanArray, LargeBinaryArray, LargeListArray,
    LargeStringArray, PrimitiveArray, RecordBatch, StructArray, UInt64Array, new_null_array,
};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute;
use arrow::datatypes::{ArrowNativeType, Float32Type, Float64Type, Int32Type, Int64Type};

use crate::value::dedup_keys;
use crate::{ColumnBuilder, Result, Schema, Type, Value, layout, size, tagged};

/// A column of values of one Pig type, stored in Arrow as [`layout`] describes.
///
/// The typed accessors panic on a column of another type. The planner has already checked types.
#[derive(Clone, Debug)]
pub struct Column {
    ty: Type,
    array: ArrayRef,
}

/// A list column (bags, maps or open tuples) split into its offsets, its null mask and the
/// concatenated items of all rows.
///
/// The offsets start at zero and end at the number of items. A null row has no items.
#[derive(Clone, Debug)]
pub struct ListParts {
    pub offsets: OffsetBuffer<i64>,
    pub nulls: Option<NullBuffer>,
    /// The child columns: a bag's fields, a map's keys and values, or an open tuple's elements.
    pub items: Vec<Column>,
}

impl Column {
    pub fn new(ty: Type, array: ArrayRef) -> Self {
        debug_assert_eq!(&layout::data_type(&ty), array.data_type(), "the layout of {ty:?}");
        Self { ty, array }
    }

    pub fn from_array(ty: Type, array: impl Array + 'static) -> Self {
        Self::new(ty, Arc::new(array))
    }

    pub fn nulls(ty: Type, rows: usize) -> Self {
        Self { array: new_null_array(&layout::data_type(&ty), rows), ty }
    }

    /// Builds a column from `values`, each of which must be null or of type `ty`.
    pub fn from_values<'a>(ty: &Type, values: impl IntoIterator<Item = &'a Value>) -> Result<Self> {
        let mut builder = ColumnBuilder::new(ty);
        values.into_iter().for_each(|value| builder.push(value));
        builder.finish()
    }

    /// Returns the arrays of `batch` as columns, with their types taken from `schema`.
    pub fn from_batch(schema: &Schema, batch: &RecordBatch) -> Vec<Self> {
        Self::from_arrays(schema, batch.columns())
    }

    fn from_arrays(schema: &Schema, arrays: &[ArrayRef]) -> Vec<Self> {
        let column = |(at, array): (usize, &ArrayRef)| Self::new(schema.column(at), array.clone());
        arrays.iter().enumerate().map(column).collect()
    }

    /// Builds a column of tuples from `columns`, which are the physical columns of `schema`.
    pub fn tuples(schema: &Schema, columns: &[Self], nulls: Option<NullBuffer>) -> Result<Self> {
        let ty = Type::Tuple(schema.clone());
        match schema.element() {
            Some(_) => columns[0].with_nulls(nulls.as_ref()).map(|rows| rows.retyped(ty)),
            None => Ok(Self::from_array(ty, structs(columns, nulls)?)),
        }
    }

    pub fn ty(&self) -> &Type {
        &self.ty
    }

    pub fn array(&self) -> &ArrayRef {
        &self.array
    }

    pub fn into_array(self) -> ArrayRef {
        self.array
    }

    /// Returns the same array with another Pig type, which must have the same Arrow layout.
    pub fn retyped(self, ty: Type) -> Self {
        Self::new(ty, self.array)
    }

    pub fn len(&self) -> usize {
        self.array.len()
    }

    pub fn is_empty(&self) -> bool {
        self.array.is_empty()
    }

    pub fn is_null(&self, row: usize) -> bool {
        matches!(self.ty, Type::Null) || self.array.is_null(row)
    }

    /// Returns the null mask, or `None` if no row is null.
    pub fn null_buffer(&self) -> Option<NullBuffer> {
        self.array.logical_nulls().filter(|nulls| nulls.null_count() > 0)
    }

    pub fn booleans(&self) -> &BooleanArray {
        self.array.as_boolean()
    }

    pub fn primitive<T: ArrowPrimitiveType>(&self) -> &PrimitiveArray<T> {
        self.array.as_primitive()
    }

    pub fn strings(&self) -> &LargeStringArray {
        self.array.as_string()
    }

    /// Returns the binary array: the bytes of a Raw column, or the [`tagged`] encodings of a Dyn,
    /// datetime or big-number column.
    #[inline]
    pub fn bytes(&self) -> &LargeBinaryArray {
        self.array.as_binary()
    }

    /// Returns one field of a column of fixed-width tuples. It is null where the tuple is null.
    pub fn field(&self, index: usize) -> Result<Self> {
        let tuples = self.array.as_struct();
        let ty = self.ty.schema().map_or(Type::Null, |schema| schema.column(index));
        Self::new(ty, tuples.column(index).clone()).with_nulls(tuples.nulls())
    }

    /// Splits a column of bags, maps or open tuples into its offsets and items.
    pub fn bags(&self) -> Result<ListParts> {
        let lists = self.array.as_list::<i64>();
        let offsets = lists.offsets();
        let nulls = self.null_buffer();
        let hides_items = |row| lists.is_null(row) && offsets[row] != offsets[row + 1];
        if nulls.is_some() && (0..self.len()).any(hides_items) {
            // Arrow allows a null list to have items. `take` with a null index drops them.
            let rows = UInt64Array::new((0..self.len() as u64).collect(), nulls);
            return self.take(&rows)?.bags();
        }
        let (first, last) = (offsets[0], offsets[self.len()]);
        let values = lists.values().slice(first as usize, (last - first) as usize);
        let offsets = match first {
            0 => offsets.clone(),
            _ => OffsetBuffer::new(offsets.iter().map(|offset| offset - first).collect()),
        };
        Ok(ListParts { offsets, nulls, items: self.items_of(&values) })
    }

    fn items_of(&self, values: &ArrayRef) -> Vec<Self> {
        match &self.ty {
            Type::Bag(bag) => Self::from_arrays(&bag.rows, values.as_struct().columns()),
            Type::Map(map) => {
                Self::from_arrays(&layout::entry_schema(map), values.as_struct().columns())
            }
            tuple => {
                let element = tuple.schema().and_then(Schema::element);
                vec![Self::new(element.map_or(Type::Dyn, |element| element.ty()), values.clone())]
            }
        }
    }

    /// Returns the rows at the given indices. A null index gives a null.
    pub fn take(&self, rows: &dyn Array) -> Result<Self> {
        Ok(Self { ty: self.ty.clone(), array: compute::take(&self.array, rows, None)? })
    }

    /// Like [`Self::take`], for indices that may repeat a row many times. Fails if the result would
    /// be too large.
    pub fn repeat<T: ArrowPrimitiveType>(&self, rows: &PrimitiveArray<T>) -> Result<Self> {
        let within = rows.values().iter().map(|row| row.as_usize().min(self.len().max(1) - 1));
        size::check_repeats(&self.array, within)?;
        self.take(rows)
    }

    pub fn slice(&self, start: usize, rows: usize) -> Self {
        Self { ty: self.ty.clone(), array: self.array.slice(start, rows) }
    }

    /// Returns a copy that is also null in every row where `nulls` is null.
    pub fn with_nulls(&self, nulls: Option<&NullBuffer>) -> Result<Self> {
        match nulls {
            Some(nulls) if nulls.null_count() > 0 && self.ty != Type::Null => {
                let hidden = BooleanArray::new(!nulls.inner(), None);
                Ok(Self { ty: self.ty.clone(), array: compute::nullif(&self.array, &hidden)? })
            }
            _ => Ok(self.clone()),
        }
    }

    /// Returns these maps without repeated keys. The last value of each key wins.
    pub fn with_distinct_keys(&self) -> Result<Self> {
        let (maps, mut keys) = (self.bags()?, Vec::new());
        let texts = maps.items[0].strings();
        let has_repeats = |entries: Range<usize>| {
            keys.clear();
            keys.extend(entries.clone().map(|at| (texts.value(at), ())));
            dedup_keys(&mut keys);
            keys.len() < entries.len()
        };
        if texts.null_count() == 0 && !maps.ranges().any(has_repeats) {
            return maps.into_column(self.ty.clone());
        }
        let mut builder = ColumnBuilder::new(&self.ty);
        for map in self.values() {
            builder.push(&if let Value::Map(entries) = map { Value::map(entries) } else { map });
        }
        builder.finish()
    }

    /// Builds a column from several arrays of type `ty`. Each pick indexes a source and a row.
    pub fn interleave(ty: &Type, sources: &[&dyn Array], picks: &[(usize, usize)]) -> Result<Self> {
        if *ty == Type::Null || picks.is_empty() {
            return Ok(Self::nulls(ty.clone(), picks.len()));
        }
        Ok(Self::new(ty.clone(), compute::interleave(sources, picks)?))
    }

    pub fn value(&self, row: usize) -> Value {
        value_at(&self.ty, &self.array, row)
    }

    pub fn values(&self) -> impl Iterator<Item = Value> {
        (0..self.len()).map(|row| self.value(row))
    }
}

impl ListParts {
    /// Reassembles the parts into a column of type `ty`, which is a bag, map or open tuple.
    pub fn into_column(self, ty: Type) -> Result<Column> {
        let values: ArrayRef = match ty {
            Type::Tuple(_) => self.items[0].array.clone(),
            _ => Arc::new(structs(&self.items, None)?),
        };
        let item = layout::item(values.data_type().clone());
        let lists = LargeListArray::try_new(item, self.offsets, values, self.nulls)?;
        Ok(Column::from_array(ty, lists))
    }

    /// Returns the number of rows.
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn item_count(&self) -> usize {
        self.offsets[self.len()] as usize
    }

    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }

    /// Returns the range of item indices that belong to `row`.
    pub fn range(&self, row: usize) -> Range<usize> {
        self.offsets[row] as usize..self.offsets[row + 1] as usize
    }

    pub fn ranges(&self) -> impl ExactSizeIterator<Item = Range<usize>> {
        self.offsets.windows(2).map(|ends| ends[0] as usize..ends[1] as usize)
    }

    /// Returns the row index of each item.
    pub fn parent_rows(&self) -> Vec<usize> {
        let mut owners = Vec::with_capacity(self.item_count());
        for (row, range) in self.ranges().enumerate() {
            owners.resize(range.end, row);
        }
        owners
    }
}

fn structs(columns: &[Column], nulls: Option<NullBuffer>) -> Result<StructArray> {
    let fields = layout::fields(columns.iter().map(|column| column.array.data_type().clone()));
    let arrays = columns.iter().map(|column| column.array.clone()).collect();
    Ok(StructArray::try_new(fields, arrays, nulls)?)
}

fn value_at(ty: &Type, array: &dyn Array, row: usize) -> Value {
    if array.is_null(row) {
        return Value::Null;
    }
    let items = || {
        let lists = array.as_list::<i64>();
        let offsets = lists.offsets();
        (lists.values(), offsets[row] as usize..offsets[row + 1] as usize)
    };
    match ty {
        Type::Null => Value::Null,
        Type::Boolean => Value::Boolean(array.as_boolean().value(row)),
        Type::Int => Value::Int(array.as_primitive::<Int32Type>().value(row)),
        Type::Long => Value::Long(array.as_primitive::<Int64Type>().value(row)),
        Type::Float => Value::Float(array.as_primitive::<Float32Type>().value(row)),
        Type::Double => Value::Double(array.as_primitive::<Float64Type>().value(row)),
        Type::Chararray => Value::Chararray(array.as_string::<i64>().value(row).to_owned()),
        Type::Raw => Value::Bytes(array.as_binary::<i64>().value(row).to_vec()),
        Type::Dyn | Type::DateTime | Type::BigInteger | Type::BigDecimal => {
            tagged::decode(array.as_binary::<i64>().value(row))
        }
        Type::Tuple(schema) => Value::Tuple(match schema.element() {
            Some(element) => {
                let (values, range) = items();
                range.map(|at| value_at(&element.ty(), values, at)).collect()
            }
            None => schema.row(array.as_struct().columns(), row),
        }),
        Type::Bag(bag) => {
            let (values, range) = items();
            Value::Bag(range.map(|at| bag.rows.row(values.as_struct().columns(), at)).collect())
        }
        Type::Map(map) => {
            let (values, range) = items();
            let entries = values.as_struct();
            let keys = entries.column(0).as_string::<i64>();
            let entry = |at| (keys.value(at).into(), value_at(&map.values, entries.column(1), at));
            Value::Map(range.map(entry).collect())
        }
    }
}

impl Schema {
    /// Returns the field values of one row. `arrays` are the physical columns of this schema.
    pub fn row(&self, arrays: &[ArrayRef], row: usize) -> Vec<Value> {
        if self.element().is_none() {
            let fields = self.fields().iter().zip(arrays);
            return fields.map(|(field, array)| value_at(&field.ty, array, row)).collect();
        }
        match value_at(&self.column(0), &arrays[0], row) {
            Value::Tuple(fields) => fields,
            _ => Vec::new(),
        }
    }
}
