//! Builds Pig's columns from the numbers and bytes that a stripe's streams hold.

use std::io;

use arrow::array::{LargeBinaryArray, UInt64Array};
use arrow::buffer::OffsetBuffer;
use pigbook_data::datetime::Zone;
use pigbook_data::{Column, ColumnBuilder, Error, ListParts, RunContext, Type, Value, cast};

use super::compression::StreamReader;
use super::invalid;

/// What the decoders of one batch share.
pub struct DecodeContext<'a> {
    pub env: &'a RunContext,
    /// The zone of dates, and of timestamps that have none.
    pub zone: &'a Zone,
    /// Whether a decimal has its column's scale, or only the digits that it needs.
    pub keeps_scale: bool,
    /// The memory that the batch may still take. A few bytes of a file can stand for gigabytes.
    pub bytes_left: usize,
    pub truncated_timestamps: usize,
    pub null_keys: usize,
}

impl DecodeContext<'_> {
    /// Takes memory from the batch's allowance, or fails with the kind `OutOfMemory`.
    pub fn reserve(&mut self, bytes: usize) -> io::Result<()> {
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or(io::ErrorKind::OutOfMemory)?;
        Ok(())
    }
}

pub fn offsets(lengths: &[i64]) -> io::Result<OffsetBuffer<i64>> {
    if lengths.iter().any(|length| !(0..=i32::MAX.into()).contains(length)) {
        return Err(invalid("a value has an impossible length"));
    }
    Ok(OffsetBuffer::from_lengths(lengths.iter().map(|&length| length as usize)))
}

pub fn strings(
    offsets: OffsetBuffer<i64>,
    data: &mut StreamReader,
    ty: &Type,
    context: &mut DecodeContext,
) -> io::Result<Column> {
    let bytes = offsets[offsets.len() - 1] as usize;
    context.reserve(bytes)?;
    let array = LargeBinaryArray::new(offsets, data.take(bytes)?.to_vec().into(), None);
    let column = cast::cast(&Column::from_array(Type::Raw, array), ty, "a string", context.env);
    column.map_err(io::Error::other)
}

pub fn datetimes(
    instants: impl Iterator<Item = Option<i64>>,
    env: &RunContext,
) -> io::Result<Column> {
    let mut builder = ColumnBuilder::new(&Type::DateTime);
    for millis in instants {
        let millis = millis.ok_or_else(|| invalid("a date is out of range"))?;
        builder.push_datetime(millis, &env.zone);
    }
    builder.finish().map_err(io::Error::other)
}

/// Makes bags of lists. A struct is a bag's tuple, and any other item is the tuple's only field.
pub fn bags(mut lists: ListParts, ty: Type) -> Result<Column, Error> {
    if let Type::Tuple(fields) = lists.items[0].ty() {
        let fields = (0..fields.width()).map(|at| lists.items[0].field(at));
        lists.items = fields.collect::<Result<_, _>>()?;
    }
    lists.into_column(ty)
}

/// Makes Pig's maps, whose keys are distinct texts. An entry with a null key is left out.
pub fn maps(mut lists: ListParts, ty: Type, context: &mut DecodeContext) -> Result<Column, Error> {
    let [keys, values] = &lists.items[..] else { return Err(Error::bug("a map is not pairs")) };
    if *keys.ty() == Type::Chararray && keys.null_buffer().is_none() {
        return lists.into_column(ty)?.with_distinct_keys();
    }
    let has_key = |at: &usize| !keys.is_null(*at);
    let kept = Vec::from_iter((0..keys.len()).filter(has_key));
    context.null_keys += keys.len() - kept.len();
    let texts = Vec::from_iter(kept.iter().map(|&at| Value::Chararray(keys.value(at).to_string())));
    let values = values.take(&UInt64Array::from_iter_values(kept.iter().map(|&at| at as u64)))?;
    lists.offsets = OffsetBuffer::from_lengths(lists.ranges().map(|it| it.filter(has_key).count()));
    lists.items = vec![Column::from_values(&Type::Chararray, &texts)?, values];
    lists.into_column(ty)?.with_distinct_keys()
}
