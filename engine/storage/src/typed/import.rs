//! Converts the Arrow schemas and arrays decoded from Parquet and Avro to Pig's types.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::OffsetBuffer;
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{
    DECIMAL256_MAX_PRECISION, DataType, Decimal32Type, Decimal64Type, Decimal128Type,
    Decimal256Type, DecimalType, Field as ArrowField, Fields, Int64Type, TimeUnit,
};
use pigbook_data::cast::{self, CastFailures};
use pigbook_data::datetime::calendar::MILLIS_PER_DAY;
use pigbook_data::datetime::{DateTime, Zone};
use pigbook_data::{
    Column, ColumnBuilder, Error, Field, ListParts, Result, RunContext, Schema, SourceLogicalType,
    Type,
};
use pigbook_data::{Value, Warning, layout};

use super::names::{names_keeping_valid, qualified_names};

/// The placeholder zone for Arrow timestamps that are UTC instants with no recorded time zone. They
/// are loaded in the default zone.
pub const NO_ZONE: &str = "+00:00";

/// Whether column names that are not valid Pig identifiers are sanitized, or kept as Pig's own
/// loaders keep them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ColumnNamePolicy {
    Keep,
    /// Names are given from left to right, as in every file that AutoStorage loads.
    Sanitize,
    /// A column whose name is valid keeps it, as the user of a data frame expects.
    SanitizeOthers,
}

/// Converts a file's Arrow fields to a Pig schema. A column that can only hold null gets the type
/// `Null`.
pub fn schema(fields: &Fields, names: ColumnNamePolicy) -> Schema {
    let written = fields.iter().map(|field| field.name().as_str());
    let chosen = match names {
        ColumnNamePolicy::Keep => written.map(str::to_owned).collect(),
        ColumnNamePolicy::Sanitize => qualified_names(written),
        ColumnNamePolicy::SanitizeOthers => names_keeping_valid(written),
    };
    let field = |(name, field): (&String, &std::sync::Arc<ArrowField>)| {
        let loaded = Field::loaded(name, field.name(), pig_type(field.data_type(), names));
        with_logical_types(loaded, field.data_type())
    };
    Schema::closed(chosen.iter().zip(fields).map(field))
}

pub fn pig_type(ty: &DataType, names: ColumnNamePolicy) -> Type {
    use DataType::*;
    match ty {
        Boolean => Type::Boolean,
        Int8 | Int16 | Int32 | UInt8 | UInt16 => Type::Int,
        Int64 | UInt32 => Type::Long,
        UInt64 => Type::BigInteger,
        Float16 | Float32 => Type::Float,
        Float64 => Type::Double,
        Decimal32(..) | Decimal64(..) | Decimal128(..) | Decimal256(..) => Type::BigDecimal,
        Date32 | Date64 | Timestamp(..) => Type::DateTime,
        Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => Type::Raw,
        Null => Type::Null,
        Union(members, _) if names != ColumnNamePolicy::Keep => {
            let mut types = members.iter().map(|(_, it)| pig_type(it.data_type(), names));
            let widest = types.try_fold(Type::Null, |all, ty| match (all, ty) {
                (Type::Null, ty) | (ty, Type::Null) => Some(ty),
                (all, ty) => super::merge::common_type(&all, &ty),
            });
            widest.filter(Type::is_number).unwrap_or(Type::Dyn)
        }
        Union(..) => Type::Dyn,
        Dictionary(_, values) => pig_type(values, names),
        RunEndEncoded(_, values) => pig_type(values.data_type(), names),
        Struct(fields) if fields.is_empty() => Type::Null,
        Struct(fields) => Type::Tuple(schema(fields, names)),
        List(item)
        | LargeList(item)
        | FixedSizeList(item, _)
        | ListView(item)
        | LargeListView(item) => {
            match (pig_type(item.data_type(), names), item.metadata().get("avro.name")) {
                (Type::Tuple(rows), Some(name)) => Type::named_bag(name, rows),
                (Type::Tuple(rows), None) => Type::bag(rows),
                (plain, _) => {
                    Type::plain_bag(with_logical_types(Field::unnamed(plain), item.data_type()))
                }
            }
        }
        Map(entries, _) => match entries.data_type() {
            Struct(pair) if pair.len() == 2 => Type::map(pig_type(pair[1].data_type(), names)),
            _ => Type::map(Type::Dyn),
        },
        _ => Type::Chararray,
    }
}

fn with_logical_types(mut field: Field, ty: &DataType) -> Field {
    let mut values = ty;
    while let DataType::Map(entries, _) = values
        && let DataType::Struct(pair) = entries.data_type()
        && let [_, value] = &pair[..]
    {
        values = value.data_type();
        field.metadata.value_type = logical_type(values);
    }
    field.with_logical_type(logical_type(ty))
}

fn logical_type(ty: &DataType) -> Option<SourceLogicalType> {
    use DataType::*;
    Some(match *ty {
        Date32 | Date64 => SourceLogicalType::Date,
        Timestamp(_, None) => SourceLogicalType::LocalTimestamp,
        UInt64 => SourceLogicalType::Decimal { precision: 20, scale: 0 },
        Decimal32(precision, scale @ 0..)
        | Decimal64(precision, scale @ 0..)
        | Decimal128(precision, scale @ 0..)
        | Decimal256(precision, scale @ 0..) => SourceLogicalType::Decimal { precision, scale },
        Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => SourceLogicalType::Binary,
        Dictionary(_, ref values) => return logical_type(values),
        RunEndEncoded(_, ref values) => return logical_type(values.data_type()),
        _ => return None,
    })
}

/// Converts an Arrow array to a column of type `ty`, which is the array's [`pig_type`], possibly
/// refined by a schema in the file's metadata.
pub fn column(array: &ArrayRef, ty: &Type, env: &RunContext) -> Result<Column> {
    use DataType::*;
    match (array.data_type(), ty) {
        (Dictionary(_, values), _) => column(&strict_cast(array, values)?, ty, env),
        (RunEndEncoded(_, values), _) => column(&strict_cast(array, values.data_type())?, ty, env),
        (Union(..), _) => {
            let value = |row| {
                let value = first_value(&array.as_union().value(row), env)?;
                cast::convert(value, ty, env, &mut CastFailures::default())
            };
            Column::from_values(ty, &(0..array.len()).map(value).collect::<Result<Vec<_>>>()?)
        }
        (_, Type::Null | Type::Dyn) => Ok(Column::nulls(ty.clone(), array.len())),
        (_, Type::DateTime) => datetimes(array, env),
        (_, Type::BigInteger | Type::BigDecimal) => {
            let (texts, mut failures) = (decimal_texts(array)?, CastFailures::default());
            let texts = texts.as_string::<i64>().iter().map(|text| text.map(str::as_bytes));
            let numbers = cast::parse_column(texts, ty, env, &mut failures)?;
            failures.report("a column", ty, env, |_| String::new()).map(|()| numbers)
        }
        (Struct(_), Type::Tuple(schema)) => {
            let pairs = array.as_struct().columns().iter().zip(schema.fields());
            let fields = pairs.map(|(array, field)| column(array, &field.ty, env));
            Column::tuples(schema, &fields.collect::<Result<Vec<_>>>()?, array.nulls().cloned())
        }
        (
            List(item)
            | LargeList(item)
            | FixedSizeList(item, _)
            | ListView(item)
            | LargeListView(item),
            Type::Bag(bag),
        ) => {
            let lists = strict_cast(array, &LargeList(item.clone()))?;
            let lists = lists.as_list::<i64>();
            let items = if is_item_single_field(item, &bag.rows) {
                vec![column(lists.values(), &bag.rows.column(0), env)?]
            } else {
                let tuples = column(lists.values(), &Type::Tuple(bag.rows.clone()), env)?;
                (0..bag.rows.width()).map(|at| tuples.field(at)).collect::<Result<_>>()?
            };
            let (offsets, nulls) = (lists.offsets().clone(), lists.nulls().cloned());
            ListParts { offsets, nulls, items }.into_column(ty.clone())
        }
        (Map(..), Type::Map(map)) => {
            let maps = array.as_map();
            let keys = Column::new(Type::Chararray, strict_cast(maps.keys(), &LargeUtf8)?);
            let offsets = OffsetBuffer::new(maps.offsets().iter().map(|&it| it.into()).collect());
            let items = vec![keys, column(maps.values(), &map.values, env)?];
            let maps = ListParts { offsets, nulls: maps.nulls().cloned(), items };
            maps.into_column(ty.clone())?.with_distinct_keys()
        }
        _ => Ok(Column::new(ty.clone(), strict_cast(array, &layout::data_type(ty))?)),
    }
}

/// Formats numbers with all their digits. Arrow cuts off those beyond a decimal's declared precision,
/// which DuckDB's HUGEINT may have.
fn decimal_texts(array: &ArrayRef) -> Result<ArrayRef> {
    use DataType::*;
    let (scale, fits) = match *array.data_type() {
        Decimal32(digits, scale) => (scale, fits::<Decimal32Type>(array, digits)),
        Decimal64(digits, scale) => (scale, fits::<Decimal64Type>(array, digits)),
        Decimal128(digits, scale) => (scale, fits::<Decimal128Type>(array, digits)),
        Decimal256(digits, scale) => (scale, fits::<Decimal256Type>(array, digits)),
        _ => (0, true),
    };
    if fits {
        return strict_cast(array, &LargeUtf8);
    }
    strict_cast(&strict_cast(array, &Decimal256(DECIMAL256_MAX_PRECISION, scale))?, &LargeUtf8)
}

fn fits<T: DecimalType>(array: &ArrayRef, digits: u8) -> bool {
    array.as_primitive::<T>().validate_decimal_precision(digits).is_ok()
}

pub fn first_value(array: &ArrayRef, env: &RunContext) -> Result<Value> {
    Ok(column(array, &pig_type(array.data_type(), ColumnNamePolicy::Keep), env)?.value(0))
}

/// Returns whether a list's item maps to the single field of the bag's tuples, not to the tuple.
fn is_item_single_field(item: &ArrowField, rows: &Schema) -> bool {
    match pig_type(item.data_type(), ColumnNamePolicy::Keep) {
        Type::Tuple(fields) => tuple_depth(rows) > tuple_depth(&fields),
        _ => true,
    }
}

/// Returns how many tuples are nested in `schema`, each as the only field of its parent.
fn tuple_depth(schema: &Schema) -> usize {
    match schema.fields() {
        [Field { ty: Type::Tuple(inner), .. }] => 1 + tuple_depth(inner),
        _ => 0,
    }
}

/// Converts Arrow dates and timestamps to datetimes. A value with no zone is read as local time in
/// the default zone.
fn datetimes(array: &ArrayRef, env: &RunContext) -> Result<Column> {
    let (times, divisor, written) = match array.data_type() {
        DataType::Timestamp(TimeUnit::Second, zone) => (1000, 1, zone.as_deref()),
        DataType::Timestamp(TimeUnit::Millisecond, zone) => (1, 1, zone.as_deref()),
        DataType::Timestamp(TimeUnit::Microsecond, zone) => (1, 1000, zone.as_deref()),
        DataType::Timestamp(TimeUnit::Nanosecond, zone) => (1, 1_000_000, zone.as_deref()),
        DataType::Date32 => (MILLIS_PER_DAY, 1, None),
        _ => (1, 1, None),
    };
    let zone = written.filter(|name| *name != NO_ZONE).and_then(Zone::parse);
    let zone = zone.as_ref().unwrap_or(&env.zone);
    let datetime = |count: i64| {
        let millis = count.saturating_mul(times).div_euclid(divisor);
        let local = written.is_none().then(|| zone.nearest_instant_of(millis)).flatten();
        Value::DateTime(DateTime::new(local.unwrap_or(millis), zone.clone()))
    };
    let (mut builder, counts) =
        (ColumnBuilder::new(&Type::DateTime), strict_cast(array, &DataType::Int64)?);
    let counts = counts.as_primitive::<Int64Type>();
    if let cut @ 1.. = counts.iter().flatten().filter(|count| count % divisor != 0).count() {
        env.warnings.add(truncation_warning().count(cut));
    }
    for count in counts {
        builder.push(&count.map_or(Value::Null, datetime));
    }
    builder.finish()
}

pub fn truncation_warning() -> Warning {
    Warning::new("a datetime holds milliseconds, so finer digits were cut off")
        .hint("to keep them, have the file hold a long or text")
}

/// Casts with Arrow's kernel, returning an error instead of a null for a value that does not fit.
fn strict_cast(array: &ArrayRef, to: &DataType) -> Result<ArrayRef> {
    cast_with_options(array, to, &CastOptions { safe: false, ..CastOptions::default() }).map_err(
        |cause| Error::new(format!("a column of {} is not supported: {cause}", array.data_type())),
    )
}
