//! Typed SQL values: constants, tuples, and the lambdas that read lists.

use pigbook_data::{self as data, Field, Schema, Type, layout};
use sqlparser::ast;

use super::GroupRows;
use crate::syntax::{self, Sql, case, column, field_names, number, template, type_name};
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

    pub fn literal(&mut self, value: &data::Value, ty: &Type) -> Result<Sql> {
        use data::Value::*;
        let row = |this: &mut Self, fields: &[data::Value], schema: &Schema| -> Result<Sql> {
            if let Some(element) = schema.element() {
                let fields = fields.iter().map(|field| this.literal(field, &element.ty()));
                let fields = fields.collect::<Result<_>>()?;
                return Ok(this.list_of(fields, &Type::Tuple(schema.clone())));
            }
            let field = |(value, ty)| Ok(Value::new(this.literal(value, &ty)?, &ty));
            let fields = fields.iter().zip(schema.columns()).map(field).collect::<Result<_>>()?;
            Ok(this.tuple(fields, schema).sql)
        };
        Ok(match (value, ty) {
            (Null, _) => self.null(ty),
            (_, Type::Dyn) => {
                if value.code() > Type::Chararray.code() || matches!(value, DateTime(_)) {
                    self.opaque_type = Some(value.type_name());
                }
                let [name, text] =
                    [value.type_name(), &value.to_string()].map(|it| self.string(it));
                self.record([("type", name), ("text", text)])
            }
            (Boolean(flag), _) => Sql::value(ast::Value::Boolean(*flag)),
            (Int(whole), _) if *whole > i32::MIN => number(whole),
            (Long(whole), _) if self.dialect == Dialect::Spark => number(format!("{whole}L")),
            (Int(_) | Long(_), _) => self.typed(number(value), ty),
            (Double(real), _) if real.is_finite() && (*real != 0.0 || real.is_sign_positive()) => {
                // Without an exponent, the dialects read a number as a decimal.
                let text = format!("{real:?}");
                number(if text.contains('e') { text } else { format!("{text}e0") })
            }
            (Float(_) | Double(_), _) => self.typed(self.string(&value.to_string()), ty),
            (Chararray(_) | Bytes(_), _) => self.string(&value.to_string()),
            (Tuple(fields), Type::Tuple(schema)) => row(self, fields, schema)?,
            (Bag(rows), Type::Bag(bag)) => {
                let rows = rows.iter().map(|fields| row(self, fields, &bag.rows));
                let rows = rows.collect::<Result<_>>()?;
                self.list_of(rows, ty)
            }
            (Map(entries), Type::Map(map)) => {
                let schema = layout::entry_schema(map);
                let rows =
                    entries.iter().map(|(key, value)| vec![Chararray(key.clone()), value.clone()]);
                let entries = self.literal(&Bag(rows.collect()), &Type::bag(schema))?;
                syntax::call("map_from_entries", [entries])
            }
            _ => self.cast(Value::new(self.string(&value.to_string()), &Type::Chararray), ty)?,
        })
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

    /// Builds a lambda of `N` parameters. Their names differ from those of the lambdas around it.
    pub fn lambda<const N: usize>(
        &mut self,
        body: impl FnOnce(&mut Self, [Sql; N]) -> Result<Value>,
    ) -> Result<Value> {
        self.lambda_depth += 1;
        let names: [String; N] =
            std::array::from_fn(|at| format!("_{}{}", ["t", "u"][at], self.lambda_depth));
        let body = body(self, names.each_ref().map(|name| column(name)));
        self.lambda_depth -= 1;
        let (body, names) = (body?, names.each_ref().map(String::as_str));
        Ok(Value { sql: syntax::lambda(&names, body.sql, self.dialect), ty: body.ty })
    }

    /// Computes a list with one value for each item of `list`. Returns it as a bag if those values
    /// are tuples.
    pub fn map_items(
        &mut self,
        list: Value,
        each: impl FnOnce(&mut Self, Value) -> Result<Value>,
    ) -> Result<Value> {
        let ty = list.item_type();
        let items = match list.ty {
            Type::Map(_) => syntax::call("map_entries", [list.sql]),
            _ => list.sql,
        };
        let each = self.lambda(|this, [item]| each(this, Value::new(item, &ty)))?;
        let ty = Type::bag(each.schema());
        Ok(Value { sql: self.call("transform", [items, each.sql])?, ty })
    }

    /// Gives `body` values that it may repeat, and may use inside a lambda. Without this, nested
    /// expressions would grow exponentially.
    pub fn bind(
        &mut self,
        mut values: Vec<Value>,
        body: impl FnOnce(&mut Self, Vec<Value>) -> Result<Value>,
    ) -> Result<Value> {
        if values.iter().all(|value| syntax::is_simple(&value.sql)) {
            return body(self, values);
        }
        let is_single = values.len() == 1;
        let bound =
            if is_single { values.swap_remove(0) } else { self.tuple(values, &Schema::closed([])) };
        let body = self.lambda(|this, [name]| {
            let bound = Value::new(name, &bound.ty);
            let values = if is_single { vec![bound] } else { this.columns(&bound)? };
            body(this, values)
        })?;
        Ok(Value { sql: self.call("let", [bound.sql, body.sql])?, ty: body.ty })
    }

    /// Gives null for a null `value`, and otherwise the result of `body`, which may repeat it.
    pub fn unless_null(
        &mut self,
        value: Value,
        body: impl FnOnce(&mut Self, Value) -> Result<Sql>,
    ) -> Result<Sql> {
        if syntax::record_fields(&value.sql).is_some() {
            return body(self, value);
        }
        let guarded = self.bind(vec![value], |this, mut values| {
            let is_given = template("$1 IS NOT NULL", [values[0].sql.clone()]);
            let result = body(this, values.swap_remove(0))?;
            Ok(Value::new(case(vec![(is_given, result)], None), &Type::Null))
        });
        Ok(guarded?.sql)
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

    pub(super) fn concat_lists(&mut self, mut lists: Vec<Sql>, ty: &Type) -> Result<Sql> {
        match lists.len() {
            0 => Ok(self.list_of(lists, ty)),
            1 => Ok(lists.swap_remove(0)),
            _ => Ok(syntax::call("flatten", [self.list(lists)])),
        }
    }
}
