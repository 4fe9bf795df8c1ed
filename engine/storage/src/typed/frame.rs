//! Converts any relation to Arrow batches for a data frame.
//!
//! Unlike [`ArrowExporter`](super::interchange::ArrowExporter), this may look at the rows before it
//! chooses the types. It can then keep zones, give decimals a scale, and accept an unknown schema.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::compute::cast;
use arrow::datatypes::{DataType, FieldRef, Fields, Schema as ArrowSchema, SchemaRef};
use pigbook_data::cast::{CastFailures, convert};
use pigbook_data::datetime::Zone;
use pigbook_data::{
    Column, ColumnBuilder, Field, Result, RunContext, Schema, SourceLogicalType, Type, Value,
    Warning, tagged,
};

use super::export::{self, plain_item};
use super::names::column_names;
use super::observed::{DECIMAL128_DIGITS, ObservedValues, RowsNeeded};

/// Looks at the rows that [`Self::rows_needed`] asks for, and then makes a [`FrameExporter`].
pub struct FrameExporterBuilder {
    source: Schema,
    observed: ObservedValues,
}

/// Converts a relation's batches to Arrow batches of one schema.
pub struct FrameExporter {
    source: Schema,
    target: Schema,
    schema: SchemaRef,
}

impl FrameExporterBuilder {
    pub fn new(source: &Schema) -> Self {
        Self { source: source.clone(), observed: ObservedValues::default() }
    }

    pub fn rows_needed(&self) -> RowsNeeded {
        RowsNeeded::of_schema(&self.source)
    }

    pub fn observe(&mut self, columns: &[Column]) {
        if self.source.element().is_some() {
            return super::rows_of(&self.source, columns).for_each(|it| self.observed.add_row(&it));
        }
        for (at, (field, column)) in self.source.fields().iter().zip(columns).enumerate() {
            if RowsNeeded::of_field(field) != RowsNeeded::None {
                column.values().for_each(|value| self.observed.part(at).add(&value));
            }
        }
    }

    /// Chooses the names and types, and adds a warning for each that is not the field's own.
    pub fn build(mut self, env: &RunContext) -> Result<FrameExporter> {
        let warn = |message| env.warnings.add(Warning::new(message));
        let fitted = self.observed.schema(&self.source, &mut |field, reason| match &field.name {
            Some(name) => warn(format!("`{name}` {reason}")),
            None => warn(format!("a field with no name {reason}")),
        });
        let target = export::renamed(&fitted, column_names);
        for (at, (field, column)) in fitted.fields().iter().zip(target.fields()).enumerate() {
            let column = column.name.as_deref().unwrap_or_default();
            let name = field.name.as_deref().map_or_else(|| format!("${at}"), str::to_owned);
            if field.original_name().or(name.rsplit("::").next()) != Some(column) {
                warn(format!("the field `{name}` is the column `{column}`"));
            }
        }
        let empty: Vec<_> = target.columns().into_iter().map(|ty| Column::nulls(ty, 0)).collect();
        let stored = export::to_struct_array(&target, &empty)?;
        let fields = frame_fields(stored.fields(), &target, &mut self.observed, &env.zone);
        let schema = Arc::new(ArrowSchema::new(fields));
        Ok(FrameExporter { source: self.source, target, schema })
    }
}

impl FrameExporter {
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    pub fn export(&self, columns: &[Column], env: &RunContext) -> Result<RecordBatch> {
        let rows = Column::tuples(&self.source, columns, None)?;
        let mut fitted = Vec::new();
        if self.source.element().is_some() {
            let rows = fit_column(&rows, &Type::Tuple(self.target.clone()), env)?;
            fitted = (0..self.target.width()).map(|at| rows.field(at)).collect::<Result<_>>()?;
        } else {
            for (column, field) in columns.iter().zip(self.target.fields()) {
                fitted.push(fit_column(column, &field.ty, env)?);
            }
        }
        let stored = export::to_struct_array(&self.target, &fitted)?;
        let mut arrays = Vec::new();
        for ((array, column), field) in
            stored.columns().iter().zip(&fitted).zip(&self.schema.fields)
        {
            if let count @ 1.. = count_other_offsets(column, field.data_type())? {
                let name = field.name();
                let message = format!("a datetime in `{name}` was moved to the column's time zone");
                let hint = "it is the same instant; a column has one zone, that of its first rows";
                env.warnings.add(Warning::new(message).count(count).hint(hint));
            }
            arrays.push(cast(array, field.data_type())?);
        }
        Ok(RecordBatch::try_new(self.schema(), arrays)?)
    }
}

fn fit_column(column: &Column, ty: &Type, env: &RunContext) -> Result<Column> {
    if column.ty().same_layout(ty) {
        return Ok(column.clone().retyped(ty.clone()));
    }
    let mut builder = ColumnBuilder::new(ty);
    for value in column.values() {
        builder.push(&fit(value, ty, env)?);
    }
    builder.finish()
}

/// Converts a value to a type that was chosen to hold it. A short tuple is padded with nulls.
fn fit(value: Value, ty: &Type, env: &RunContext) -> Result<Value> {
    let row = |values: Vec<Value>, schema: &Schema| {
        let padded = values.into_iter().chain(std::iter::repeat(Value::Null));
        padded.zip(schema.fields()).map(|(value, field)| fit(value, &field.ty, env)).collect()
    };
    Ok(match (value, ty) {
        (Value::Tuple(values), Type::Tuple(schema)) => Value::Tuple(row(values, schema)?),
        (Value::Bag(rows), Type::Bag(bag)) => {
            Value::Bag(rows.into_iter().map(|it| row(it, &bag.rows)).collect::<Result<_>>()?)
        }
        (Value::Map(entries), Type::Map(map)) => {
            let entry = |(key, value)| Ok((key, fit(value, &map.values, env)?));
            Value::Map(entries.into_iter().map(entry).collect::<Result<_>>()?)
        }
        (value, _) => convert(value, ty, env, &mut CastFailures::default())?,
    })
}

fn frame_fields(
    stored: &Fields,
    schema: &Schema,
    seen: &mut ObservedValues,
    zone: &Zone,
) -> Fields {
    let fields = stored.iter().zip(schema.fields()).enumerate();
    fields.map(|(at, (stored, field))| frame_field(stored, field, seen.part(at), zone)).collect()
}

/// Refines the Arrow field that a file would store. `zone` is for a field with no datetime in it.
fn frame_field(
    stored: &FieldRef,
    field: &Field,
    seen: &mut ObservedValues,
    zone: &Zone,
) -> FieldRef {
    use DataType::*;
    let retyped = |field: &FieldRef, ty| Arc::new(field.as_ref().clone().with_data_type(ty));
    let ty = match (stored.data_type(), &field.ty) {
        (Timestamp(unit, Some(_)), _) => {
            let name = seen.zone.as_ref().unwrap_or(zone).arrow_name();
            Timestamp(*unit, Some(name.unwrap_or_else(|| "UTC".into()).into()))
        }
        (Decimal256(precision @ ..=DECIMAL128_DIGITS, scale), _) => Decimal128(*precision, *scale),
        (LargeUtf8, _) if field.metadata.logical_type == Some(SourceLogicalType::Categorical) => {
            Dictionary(Int32.into(), LargeUtf8.into())
        }
        (Struct(fields), Type::Tuple(schema)) => Struct(frame_fields(fields, schema, seen, zone)),
        (LargeList(item), Type::Bag(bag)) => LargeList(match plain_item(&field.ty) {
            Some(plain) => frame_field(item, plain, seen.part(0), zone),
            None => frame_field(item, &Field::unnamed(Type::Tuple(bag.rows.clone())), seen, zone),
        }),
        (Map(entries, is_sorted), Type::Map(map)) => {
            let Struct(pair) = entries.data_type() else { return stored.clone() };
            let values = field.with_type(Type::clone(&map.values));
            let pair = vec![pair[0].clone(), frame_field(&pair[1], &values, seen.part(0), zone)];
            Map(retyped(entries, Struct(pair.into())), *is_sorted)
        }
        _ => return stored.clone(),
    };
    retyped(stored, ty)
}

/// Counts the datetimes, at any depth, whose local time is different in their column's zone.
fn count_other_offsets(column: &Column, ty: &DataType) -> Result<usize> {
    let each = |columns: &[Column], fields: &Fields| -> Result<usize> {
        columns
            .iter()
            .zip(fields)
            .map(|(it, field)| count_other_offsets(it, field.data_type()))
            .sum()
    };
    match ty {
        DataType::Timestamp(_, Some(name)) => {
            let zone = Zone::parse(name).unwrap_or_else(Zone::utc);
            let mut own = Vec::new();
            tagged::encode_datetime(0, &zone, &mut own);
            // The zone follows the tag and the instant. Only a value in another zone is decoded.
            let is_other = |bytes: &&[u8]| bytes.get(9..) != own.get(9..);
            let others = column.bytes().iter().flatten().filter(is_other);
            let times = others.filter_map(tagged::decode_datetime);
            Ok(times.filter(|time| time.offset_millis() != zone.offset_at(time.millis())).count())
        }
        DataType::Struct(fields) => {
            each(&(0..fields.len()).map(|at| column.field(at)).collect::<Result<Vec<_>>>()?, fields)
        }
        DataType::LargeList(item) | DataType::Map(item, _) => match item.data_type() {
            DataType::Struct(fields) => each(&column.bags()?.items, fields),
            plain => count_other_offsets(&column.bags()?.items[0], plain),
        },
        _ => Ok(0),
    }
}
