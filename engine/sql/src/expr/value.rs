//! Typed SQL values, and how tuples are built and read.

use pigbook_data::{Field, Schema, Type, layout};
use sqlparser::ast;

use super::GroupRows;
use crate::syntax::{self, Sql, column, field_names, number, template, type_name};
use crate::translator::Translator;
use crate::{Dialect, Result};

/// An expression of SQL with its Pig type.
///
/// A struct's fields are read by name, and the plan renames fields freely. So this type has the
/// names that the SQL value really has, which may differ from those in the plan.
#[derive(Clone)]
pub(crate) struct Value {
    pub sql: Sql,
    pub ty: Type,
}

impl Value {
    pub fn new(sql: Sql, ty: &Type) -> Self {
        Self { sql, ty: ty.clone() }
    }

    /// Returns the schema of a tuple, of a bag's tuples or of a map's entries.
    pub fn schema(&self) -> Schema {
        match &self.ty {
            Type::Map(map) => layout::entry_schema(map),
            other => other.schema().cloned().unwrap_or_else(|| Schema::closed([])),
        }
    }

    /// Returns the type of the items of a bag, a map's entries or a tuple of unknown width.
    pub fn item_type(&self) -> Type {
        match (&self.ty, self.schema().element()) {
            (Type::Tuple(_), Some(element)) => element.ty(),
            _ => Type::Tuple(self.schema()),
        }
    }
}

/// What a column of the plan stands for.
#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "nearly every binding is the large variant")]
pub(crate) enum Binding {
    Value(Value),
    /// The bag of a GROUP, which is built only if it is needed whole.
    Group(Box<GroupRows>),
}

impl Translator<'_> {
    pub fn typed(&self, sql: Sql, ty: &Type) -> Sql {
        syntax::cast(sql, type_name(ty, self.dialect))
    }

    pub fn null(&self, ty: &Type) -> Sql {
        self.typed(Sql::value(ast::Value::Null), ty)
    }

    /// Builds a list of the type `ty`, which an empty list must state.
    pub fn list_of(&self, items: Vec<Sql>, ty: &Type) -> Sql {
        if items.is_empty() { self.typed(self.list(items), ty) } else { self.list(items) }
    }

    /// Builds a tuple of fixed width, with the names of `schema`.
    pub fn tuple(&self, fields: Vec<Value>, schema: &Schema) -> Value {
        let name = |at: usize| schema.fields().get(at).and_then(|field| field.name.clone());
        let typed =
            fields.iter().enumerate().map(|(at, it)| Field::maybe_named(name(at), it.ty.clone()));
        let schema = Schema::closed(typed);
        if fields.is_empty() {
            let ty = Type::Tuple(schema);
            return Value::new(self.list_of(Vec::new(), &ty), &ty);
        }
        let fields = field_names(&schema).into_iter().zip(fields.into_iter().map(|it| it.sql));
        Value { sql: syntax::record(fields, self.dialect), ty: Type::Tuple(schema) }
    }

    /// Builds one tuple of a bag from the physical columns of `schema`.
    pub fn row(&self, mut columns: Vec<Value>, schema: &Schema) -> Value {
        if schema.element().is_some() {
            columns.swap_remove(0)
        } else {
            self.tuple(columns, schema)
        }
    }

    pub fn field(&mut self, tuple: &Value, at: usize) -> Result<Value> {
        let schema = tuple.schema();
        if let Some(element) = schema.element() {
            let first = usize::from(self.dialect == Dialect::DuckDb);
            let sql = template("$1[$2]", [tuple.sql.clone(), number(at + first)]);
            return Ok(Value::new(sql, &element.ty()));
        }
        let sql = match syntax::record_fields(&tuple.sql) {
            Some(fields) => fields[at].clone(),
            None => self.member(tuple.sql.clone(), &field_names(&schema)[at]),
        };
        Ok(Value::new(sql, &schema.column(at)))
    }

    /// Returns the physical columns of one tuple of a bag.
    pub fn columns(&mut self, row: &Value) -> Result<Vec<Value>> {
        match row.schema().element() {
            Some(_) => Ok(vec![row.clone()]),
            None => (0..row.schema().width()).map(|at| self.field(row, at)).collect(),
        }
    }

    /// Concatenates tuples into one of unknown width. Each comes with its declared schema.
    pub(super) fn splice(&mut self, tuples: Vec<(Value, Schema)>, ty: &Type) -> Result<Sql> {
        let element = Value::new(column("_"), ty).item_type();
        let (mut lists, mut fields) = (Vec::new(), Vec::new());
        for (tuple, declared) in tuples {
            if tuple.schema().element().is_none() {
                for field in self.columns(&tuple)? {
                    fields.push(self.cast(field, &element)?);
                }
                continue;
            }
            lists.extend((!fields.is_empty()).then(|| self.list(std::mem::take(&mut fields))));
            let nulls = self.list(vec![self.null(&element); declared.fields().len().max(1)]);
            lists.push(syntax::call("coalesce", [self.cast(tuple, ty)?, nulls]));
        }
        lists.extend((!fields.is_empty()).then(|| self.list(fields)));
        self.concat_lists(lists, ty)
    }

    fn concat_lists(&self, mut lists: Vec<Sql>, ty: &Type) -> Result<Sql> {
        match lists.len() {
            0 => Ok(self.list_of(lists, ty)),
            1 => Ok(lists.swap_remove(0)),
            _ => Ok(syntax::call("flatten", [self.list(lists)])),
        }
    }
}
