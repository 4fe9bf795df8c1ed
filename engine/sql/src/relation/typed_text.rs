//! JsonLoader and FixedWidthLoader, which read text by rules of their own and not by Pig's casts.

use pigbook_data::{OpenSchemaFieldType, Schema, Type};
use pigbook_storage::{Loader, declared_schema, fixed_width_columns};

use crate::Result;
use crate::expr::Value;
use crate::syntax::{Sql, column, number, template};
use crate::translator::Translator;

fn has_nested_fields(schema: &Schema) -> bool {
    schema.columns().iter().any(Type::is_complex)
}

impl Translator<'_> {
    /// Returns the field at `at` of the column `fields`, or `None` if the loader uses Pig's casts.
    pub(super) fn typed_field(
        &mut self,
        loader: &Loader,
        at: usize,
        ty: &Type,
    ) -> Result<Option<Sql>> {
        let value = match loader.to_string().as_str() {
            "JsonLoader" => self.json_field(self.json_schema(loader)?, at)?,
            "FixedWidthLoader" => {
                self.fixed_width_field(&loader.arguments().unwrap_or_default(), at)?
            }
            _ => return Ok(None),
        };
        match value {
            Some(value) if value.ty == *ty || value.ty == Type::Raw => {
                self.cast(value, ty).map(Some)
            }
            _ => Err(self.refusal(format_args!("an AS clause that changes the types of {loader}"))),
        }
    }

    fn fixed_width_field(&mut self, arguments: &[&str], at: usize) -> Result<Option<Value>> {
        let columns = fixed_width_columns(arguments, "FixedWidthLoader")?;
        let ty = match arguments.get(2) {
            Some(text) => {
                declared_schema(text, OpenSchemaFieldType::Raw)?.columns().get(at).cloned()
            }
            None => Some(Type::Raw),
        };
        let Some((ty, range)) = ty.zip(columns.get(at)) else { return Ok(None) };
        if ty == Type::DateTime {
            self.require_utc()?;
        }
        let [first, last] =
            [range.start + 1, range.end].map(|it| number(it.min(i32::MAX as usize)));
        let arguments = vec![template("fields[1]", []), first, last];
        let text = self.call_for("the loader FixedWidthLoader", "fixed_column", arguments)?;
        let what = format!("a {} in FixedWidthLoader", ty.name());
        Ok(Some(Value::new(self.call_for(what, &format!("fixed_{}", ty.name()), vec![text])?, &ty)))
    }

    fn json_schema<'a>(&self, loader: &'a Loader) -> Result<&'a Schema> {
        let schema = loader.file_fields().filter(|it| it.element().is_none());
        schema.ok_or_else(|| self.refusal("JsonLoader without the types of its fields"))
    }

    /// Returns the texts of JsonLoader's fields in a line.
    pub(super) fn json_fields(&mut self, loader: &Loader, line: Sql) -> Result<Sql> {
        let schema = self.json_schema(loader)?;
        let is_nested = has_nested_fields(schema);
        let mut types = Vec::new();
        for ty in schema.columns() {
            let own = ty.schema().map(Schema::columns).unwrap_or_default();
            let names: Vec<Sql> =
                [&ty].into_iter().chain(&own).map(|it| self.string(it.name())).collect();
            types.extend(if is_nested { vec![self.list(names)] } else { names });
        }
        let name = if is_nested { "json_nested_fields" } else { "json_fields" };
        self.call_for("the loader JsonLoader", name, vec![line, self.list(types)])
    }

    fn json_field(&mut self, schema: &Schema, at: usize) -> Result<Option<Value>> {
        let Some(ty) = schema.columns().get(at).cloned() else { return Ok(None) };
        let field = template("$1[$2]", [column("fields"), number(at + 1)]);
        let texts = Schema::unknown(OpenSchemaFieldType::Raw);
        let rows = Value::new(field.clone(), &Type::bag(texts));
        let sql = match &ty {
            Type::Map(map) if matches!(*map.values, Type::Chararray | Type::Dyn | Type::Raw) => {
                let entries = self.map_items(rows, |this, pair| {
                    let (key, value) = (this.field(&pair, 0)?.sql, this.field(&pair, 1)?.sql);
                    Ok(Value::new(this.record([("key", key), ("value", value)]), &Type::Null))
                })?;
                let map = self.call("to_map", [entries.sql])?;
                self.cast(Value::new(map, &Type::map(Type::Chararray)), &ty)?
            }
            _ if let Some(own) = ty.schema().filter(|it| it.element().is_none()) => {
                let tuples = self.map_items(rows, |this, row| {
                    let mut fields = Vec::new();
                    for (at, ty) in own.columns().iter().enumerate() {
                        let text = this.field(&row, at)?.sql;
                        fields.push(Value::new(this.json_value(text, ty)?, ty));
                    }
                    Ok(this.tuple(fields, own))
                })?;
                if let Type::Bag(_) = ty { tuples.sql } else { template("$1[1]", [tuples.sql]) }
            }
            _ if has_nested_fields(schema) => {
                self.json_value(template("$1[1][1]", [field]), &ty)?
            }
            _ => self.json_value(field, &ty)?,
        };
        Ok(Some(Value::new(sql, &ty)))
    }

    /// Converts a text that is known to fit its type.
    fn json_value(&mut self, text: Sql, ty: &Type) -> Result<Sql> {
        match ty {
            Type::Float => self.call("json_float", [text]),
            _ if ty.is_complex() || matches!(ty, Type::BigInteger | Type::Null) => {
                Err(self.refusal(format_args!("this {} in JsonLoader", ty.name())))
            }
            _ => self.cast(Value::new(text, &Type::Raw), ty),
        }
    }
}
