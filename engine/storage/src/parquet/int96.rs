//! The timestamps of Hive and Spark. As nanoseconds, which is how they are decoded unless asked
//! otherwise, those outside the years 1677 to 2262 would wrap around.

use std::slice::Iter;

use arrow::datatypes::{DataType, FieldRef, Fields, TimeUnit};
use parquet::arrow::arrow_reader::ArrowReaderMetadata;
use parquet::basic::Type as Physical;
use parquet::schema::types::ColumnDescPtr;

/// The file's fields, with each such timestamp in milliseconds.
pub fn in_milliseconds(footer: &ArrowReaderMetadata) -> Fields {
    let mut leaves = footer.parquet_schema().columns().iter();
    footer.schema().fields().iter().map(|it| field(it, &mut leaves)).collect()
}

fn field(old: &FieldRef, leaves: &mut Iter<ColumnDescPtr>) -> FieldRef {
    use DataType::*;
    let ty = match old.data_type() {
        Struct(fields) => Struct(fields.iter().map(|it| field(it, leaves)).collect()),
        List(item) => List(field(item, leaves)),
        LargeList(item) => LargeList(field(item, leaves)),
        ListView(item) => ListView(field(item, leaves)),
        LargeListView(item) => LargeListView(field(item, leaves)),
        FixedSizeList(item, size) => FixedSizeList(field(item, leaves), *size),
        Map(entries, is_sorted) => Map(field(entries, leaves), *is_sorted),
        leaf => match (leaves.next().map(|it| it.physical_type()), leaf) {
            (Some(Physical::INT96), Timestamp(_, zone)) => {
                Timestamp(TimeUnit::Millisecond, zone.clone())
            }
            _ => return old.clone(),
        },
    };
    old.as_ref().clone().with_data_type(ty).into()
}
