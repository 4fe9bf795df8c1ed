//! The columns into which JSON records are parsed, and their cast to the types of the LOAD.

use pigbook_data::{Column, ColumnBuilder, Field, Result, Schema, Type};

use crate::chunk::{ColumnSource, SelectedRows};
use crate::typed::{ColumnMajorBatch, ScanCastContext};

/// A batch of parsed JSON records.
pub struct JsonColumns(ColumnMajorBatch);

impl JsonColumns {
    /// Creates a builder for each of the types that a parser gives. The builders drop the values,
    /// at any depth, that `target` does not need.
    pub fn builders(types: &[Type], target: &ScanCastContext) -> Vec<ColumnBuilder> {
        let builder = |(at, ty): (usize, &Type)| match target.schema.fields().get(at) {
            _ if target.schema.element().is_some() => ColumnBuilder::new(ty),
            wanted => ColumnBuilder::new(&pruned(ty, wanted.map_or(&Type::Null, |it| &it.ty))),
        };
        types.iter().enumerate().map(builder).collect()
    }

    pub fn new(
        builders: Vec<ColumnBuilder>,
        rows: usize,
        target: &ScanCastContext,
    ) -> Result<Self> {
        let column = |(at, builder): (usize, ColumnBuilder)| {
            target.is_projected(at).then(|| builder.finish()).transpose()
        };
        let columns = builders.into_iter().enumerate().map(column).collect::<Result<_>>()?;
        Ok(Self(ColumnMajorBatch { columns, rows, target: target.clone() }))
    }
}

impl ColumnSource for JsonColumns {
    fn len(&self) -> usize {
        self.0.rows
    }

    fn column(&self, index: usize, rows: SelectedRows) -> Result<Column> {
        let ColumnMajorBatch { columns, target, .. } = &self.0;
        match columns.get(index).filter(|_| target.schema.element().is_none()) {
            Some(Some(column)) if !keeps_values(column.ty(), &target.schema.column(index)) => {
                target.convert(index, rows.iter().map(|row| column.value(row)))
            }
            _ => self.0.column(index, rows),
        }
    }
}

/// Returns `own` with `Null` for each simple value that `wanted` leaves out. Tuples, bags and maps
/// remain, so that a parser finds a builder for everything that it reads.
fn pruned(own: &Type, wanted: &Type) -> Type {
    match (own, wanted, own.schema()) {
        (Type::Map(map), Type::Null, _) => Type::map(pruned(&map.values, wanted)),
        (_, Type::Null, None) => Type::Null,
        (_, _, Some(schema)) if schema.element().is_none() => {
            let field = |(at, field): (usize, &Field)| match wanted.schema() {
                Some(inner) if is_alike(schema, inner) => pruned(&field.ty, &inner.fields()[at].ty),
                None if *wanted == Type::Null => pruned(&field.ty, wanted),
                _ => field.ty.clone(),
            };
            own.with_schema(Schema::of_types(schema.fields().iter().enumerate().map(field)))
        }
        _ => own.clone(),
    }
}

/// Returns whether a cast from `own` to `wanted` only drops values or leaves them as they are.
fn keeps_values(own: &Type, wanted: &Type) -> bool {
    match (own, wanted, own.schema().zip(wanted.schema())) {
        (_, Type::Null | Type::Dyn, _) => true,
        (Type::Map(own), Type::Map(wanted), _) => keeps_values(&own.values, &wanted.values),
        (_, _, Some((a, b))) if own.code() == wanted.code() && is_alike(a, b) => {
            a.fields().iter().zip(b.fields()).all(|(a, b)| keeps_values(&a.ty, &b.ty))
        }
        _ => own.same_layout(wanted),
    }
}

fn is_alike(a: &Schema, b: &Schema) -> bool {
    a.element().is_none() && b.element().is_none() && a.width() == b.width()
}
