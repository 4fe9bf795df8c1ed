//! Adapts one file's columns to the whole LOAD's schema, matching fields by name at every depth.

use arrow::array::ArrayRef;
use pigbook_data::{
    Column, Error, Field, ListParts, Result, RunContext, Schema, Type, Warning, cast,
};

use super::names::{match_by_name, name_in_file, taken_name_warnings};
use super::{ScanCastContext, import, merge};
use crate::InputFile;
use crate::interface::ScanRequest;

/// How the LOAD's fields match a file's columns, which depends on where its schema came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FieldMatching {
    /// The schema was merged from the files. Fields match by name, and values are only widened.
    Merged,
    /// The script declared the schema. Fields match by name, and values are cast.
    ByName,
    /// The script declared the schema. Fields match by position, and values are cast.
    ByPosition,
}

/// Maps the columns of a Parquet, ORC or Avro file to the LOAD's schema, casting them and filling in
/// missing ones with nulls.
pub struct SchemaAdapter {
    /// For each field of the LOAD, the index of its column in the file, if the file has it.
    pub column_indexes: Vec<Option<usize>>,
    file_schema: Schema,
    expected: Schema,
    matching: FieldMatching,
    file: InputFile,
    env: RunContext,
}

impl SchemaAdapter {
    /// Creates an adapter from `own`, the schema of the file that `scan` reads, to `expected`.
    pub fn new(
        own: Schema,
        expected: Option<&Schema>,
        fields: FieldMatching,
        scan: &ScanRequest,
    ) -> Self {
        let expected = expected.cloned().unwrap_or_else(|| merge::without_null_types(&own));
        let (file, env) = (scan.file.clone(), scan.env.clone());
        let adapter = Self {
            column_indexes: fields.column_indexes(&expected, &own),
            file_schema: own,
            expected,
            matching: fields,
            file,
            env,
        };
        adapter.warn_of_missing_columns(&adapter.expected, &adapter.file_schema, "");
        if scan.range.start == 0 {
            let warnings = taken_name_warnings(adapter.expected.fields()).into_iter().enumerate();
            let target = ScanCastContext::of(scan);
            let read = warnings.filter_map(|(at, it)| it.filter(|_| target.is_projected(at)));
            read.for_each(|warning| scan.env.warnings.add(warning));
        }
        adapter
    }

    /// Returns whether field `index` has the type `ty` both in the LOAD and in the file.
    pub fn has_type(&self, index: usize, ty: &Type) -> bool {
        let own = self.column_indexes[index].map(|place| self.file_schema.column(place));
        own.as_ref() == Some(ty) && self.expected.fields()[index].ty == *ty
    }

    /// Returns field `index` of the LOAD, or `None` if the file lacks it or it was not read. `read`
    /// looks up an array by its column index in the file.
    pub fn column<'a>(
        &self,
        index: usize,
        read: impl FnOnce(usize) -> Option<&'a ArrayRef>,
    ) -> Result<Option<Column>> {
        let Some((place, array)) = self.column_indexes[index].and_then(|at| Some((at, read(at)?)))
        else {
            return Ok(None);
        };
        let column = import::column(array, &self.file_schema.column(place), &self.env);
        self.adapt_column(index, column).map(Some)
    }

    /// Returns field `index` of the LOAD, given the result of decoding its column in the file.
    pub fn adapt_column(&self, index: usize, decoded: Result<Column>) -> Result<Column> {
        decoded
            .and_then(|column| self.adapt(&column, &self.expected.fields()[index]))
            .map_err(|error| Error { hint: error.hint.clone(), ..self.file.unreadable(error) })
    }

    fn adapt(&self, column: &Column, to: &Field) -> Result<Column> {
        let is_closed = to.ty.schema().is_none_or(|schema| schema.element().is_none());
        match (column.ty(), &to.ty) {
            (own, ty) if own == ty => Ok(column.clone()),
            (Type::Tuple(own), Type::Tuple(fields)) if is_closed => {
                let columns = self.adapt_all(own, fields, column.len(), |at| column.field(at))?;
                Column::tuples(fields, &columns, column.null_buffer())
            }
            (Type::Bag(own), Type::Bag(bag)) if is_closed => {
                let bags = column.bags()?;
                let item = |at: usize| Ok(bags.items[at].clone());
                let items = self.adapt_all(&own.rows, &bag.rows, bags.item_count(), item)?;
                ListParts { items, ..bags }.into_column(to.ty.clone())
            }
            (Type::Map(_), Type::Map(map)) => {
                let mut maps = column.bags()?;
                let values = to.with_type(Type::clone(&map.values));
                maps.items[1] = self.adapt(&maps.items[1], &values)?;
                maps.into_column(to.ty.clone())
            }
            (own, ty) => {
                let subject = format!("the field `{}`", name_in_file(to));
                if self.matching == FieldMatching::Merged
                    && merge::common_type(own, ty).as_ref() != Some(ty)
                {
                    let message = format!("{subject} has changed from {ty} to {own}");
                    return Err(Error::new(message).hint("run the LOAD again"));
                }
                cast::cast(column, ty, &subject, &self.env)
            }
        }
    }

    fn adapt_all(
        &self,
        own: &Schema,
        expected: &Schema,
        rows: usize,
        column: impl Fn(usize) -> Result<Column>,
    ) -> Result<Vec<Column>> {
        let adapt = |(field, place): (&Field, Option<usize>)| match place {
            Some(at) => self.adapt(&column(at)?, field),
            None => Ok(Column::nulls(field.ty.clone(), rows)),
        };
        let indexes = self.matching.column_indexes(expected, own);
        expected.fields().iter().zip(indexes).map(adapt).collect()
    }

    fn warn_of_missing_columns(&self, expected: &Schema, own: &Schema, prefix: &str) {
        for (field, place) in
            expected.fields().iter().zip(self.matching.column_indexes(expected, own))
        {
            let name = format!("{prefix}{}", name_in_file(field));
            let Some(place) = place else {
                let message =
                    format!("some files have no column `{name}`, so it is null in their rows");
                let warning = Warning::new(message).examples([self.file.name.clone()]);
                self.env.warnings.add(warning.hint("check that these files belong together"));
                continue;
            };
            if let Some((expected, own)) = field.ty.schema().zip(own.fields()[place].ty.schema()) {
                self.warn_of_missing_columns(expected, own, &format!("{name}."));
            }
        }
    }
}

impl FieldMatching {
    /// Returns the index in `own` of each field of `expected`. If any field is unnamed, as a plain
    /// list's item is, matching is by position.
    fn column_indexes(self, expected: &Schema, own: &Schema) -> Vec<Option<usize>> {
        let (expected, own) = (expected.fields(), own.fields());
        let has_unnamed = expected.iter().chain(own).any(|field| field.name.is_none());
        match self {
            Self::Merged if !has_unnamed => match_by_name(expected, own, &[name_in_file]),
            Self::ByName if !has_unnamed => {
                match_by_name(expected, own, &[name_in_file, name_in_script])
            }
            _ => (0..expected.len()).map(|at| (at < own.len()).then_some(at)).collect(),
        }
    }
}

fn name_in_script(field: &Field) -> &str {
    field.name.as_deref().unwrap_or_default()
}
