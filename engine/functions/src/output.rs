//! Result columns, built without a [`Value`] for each row.

use arrow::array::{
    ArrowPrimitiveType, BooleanBuilder, LargeStringArray, NullBufferBuilder, PrimitiveArray,
};
use arrow::buffer::{Buffer, OffsetBuffer};
use arrow::datatypes::{ArrowNativeType, Float32Type, Float64Type, Int32Type, Int64Type};
use pigbook_data::datetime::DateTime;
use pigbook_data::{Column, ColumnBuilder, ListParts, Result, Type, Value};

/// A Rust type that a function can return as one of Pig's scalar types.
pub(crate) trait ScalarResult: Sized {
    fn collect(rows: impl ExactSizeIterator<Item = Result<Option<Self>>>) -> Result<Column>;
}

/// A Rust number type, with its Arrow and Pig equivalents.
pub(crate) trait NativeNumber: ArrowNativeType {
    type Arrow: ArrowPrimitiveType<Native = Self>;
    const TYPE: Type;
}

impl NativeNumber for i32 {
    type Arrow = Int32Type;
    const TYPE: Type = Type::Int;
}

impl NativeNumber for i64 {
    type Arrow = Int64Type;
    const TYPE: Type = Type::Long;
}

impl NativeNumber for f32 {
    type Arrow = Float32Type;
    const TYPE: Type = Type::Float;
}

impl NativeNumber for f64 {
    type Arrow = Float64Type;
    const TYPE: Type = Type::Double;
}

macro_rules! output_of_number {
    ($($number:ty),*) => {$(
        impl ScalarResult for $number {
            fn collect(rows: impl ExactSizeIterator<Item = Result<Option<Self>>>) -> Result<Column> {
                collect_numbers(rows)
            }
        }
    )*};
}

output_of_number!(i32, i64, f32, f64);

fn collect_numbers<T: NativeNumber>(
    rows: impl ExactSizeIterator<Item = Result<Option<T>>>,
) -> Result<Column> {
    let mut numbers = Vec::with_capacity(rows.len());
    let mut nulls = NullBufferBuilder::new(rows.len());
    for number in rows {
        let number = number?;
        nulls.append(number.is_some());
        numbers.push(number.unwrap_or_default());
    }
    Ok(Column::from_array(T::TYPE, PrimitiveArray::<T::Arrow>::new(numbers.into(), nulls.finish())))
}

impl ScalarResult for bool {
    fn collect(rows: impl ExactSizeIterator<Item = Result<Option<Self>>>) -> Result<Column> {
        let mut flags = BooleanBuilder::with_capacity(rows.len());
        for flag in rows {
            flags.append_option(flag?);
        }
        Ok(Column::from_array(Type::Boolean, flags.finish()))
    }
}

impl ScalarResult for &str {
    fn collect(rows: impl ExactSizeIterator<Item = Result<Option<Self>>>) -> Result<Column> {
        let mut texts = ChararrayBuilder::with_capacity(rows.len());
        for text in rows {
            texts.push(text?);
        }
        texts.finish()
    }
}

impl ScalarResult for DateTime {
    fn collect(rows: impl ExactSizeIterator<Item = Result<Option<Self>>>) -> Result<Column> {
        let mut builder = ColumnBuilder::new(&Type::DateTime);
        for time in rows {
            match &time? {
                Some(time) => builder.push_datetime(time.millis(), time.zone()),
                None => builder.push_null(),
            }
        }
        builder.finish()
    }
}

/// A builder for a column of chararrays.
pub(crate) struct ChararrayBuilder {
    buffer: String,
    offsets: Vec<i64>,
    nulls: NullBufferBuilder,
}

impl ChararrayBuilder {
    pub fn with_capacity(rows: usize) -> Self {
        let mut offsets = Vec::with_capacity(rows + 1);
        offsets.push(0);
        let nulls = NullBufferBuilder::new(rows);
        Self { buffer: String::with_capacity(rows * 8), offsets, nulls }
    }

    #[inline]
    pub fn push(&mut self, text: Option<&str>) {
        self.buffer.push_str(text.unwrap_or_default());
        self.offsets.push(self.buffer.len() as i64);
        self.nulls.append(text.is_some());
    }

    /// Returns the shared text buffer. Text appended to it becomes a row at the next [`Self::end`].
    pub fn buffer(&mut self) -> &mut String {
        &mut self.buffer
    }

    #[inline]
    pub fn end(&mut self, is_valid: bool) {
        if !is_valid {
            self.buffer.truncate(self.offsets[self.nulls.len()] as usize);
        }
        self.offsets.push(self.buffer.len() as i64);
        self.nulls.append(is_valid);
    }

    pub fn finish(mut self) -> Result<Column> {
        let (offsets, bytes) =
            (OffsetBuffer::new(self.offsets.into()), Buffer::from_vec(self.buffer.into_bytes()));
        let texts = LargeStringArray::try_new(offsets, bytes, self.nulls.finish())?;
        Ok(Column::from_array(Type::Chararray, texts))
    }
}

/// A builder for a column of tuples or bags of chararrays.
pub(crate) struct ChararrayListBuilder {
    items: ChararrayBuilder,
    offsets: Vec<i64>,
    nulls: NullBufferBuilder,
}

impl ChararrayListBuilder {
    pub fn with_capacity(rows: usize) -> Self {
        Self {
            items: ChararrayBuilder::with_capacity(rows * 4),
            offsets: vec![0],
            nulls: NullBufferBuilder::new(rows),
        }
    }

    pub fn items(&mut self) -> &mut ChararrayBuilder {
        &mut self.items
    }

    pub fn end(&mut self, is_valid: bool) {
        self.offsets.push(self.items.nulls.len() as i64);
        self.nulls.append(is_valid);
    }

    /// Builds the column. `ty` must be an open tuple, an open bag, or a bag with one chararray
    /// field.
    pub fn finish(mut self, ty: &Type) -> Result<Column> {
        let mut items = self.items.finish()?;
        if let Some(schema) = ty.schema().filter(|schema| schema.element().is_some()) {
            items = tag(&items)?;
            if matches!(ty, Type::Bag(_)) {
                let offsets = OffsetBuffer::from_repeated_length(1, items.len());
                items = ListParts { offsets, nulls: None, items: vec![items] }
                    .into_column(schema.column(0))?;
            }
        }
        let offsets = OffsetBuffer::new(self.offsets.into());
        ListParts { offsets, nulls: self.nulls.finish(), items: vec![items] }
            .into_column(ty.clone())
    }
}

/// Converts a chararray column to a Dyn column. One `Value` is reused to avoid allocating per row.
fn tag(texts: &Column) -> Result<Column> {
    let mut builder = ColumnBuilder::new(&Type::Dyn);
    let mut value = Value::Chararray(String::new());
    for text in texts.strings() {
        match (text, &mut value) {
            (Some(text), Value::Chararray(held)) => {
                text.clone_into(held);
                builder.push(&value);
            }
            _ => builder.push_null(),
        }
    }
    builder.finish()
}
