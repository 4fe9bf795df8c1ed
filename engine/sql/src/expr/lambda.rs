//! The lambdas that read lists, and that give a name to a value that is used several times.

use pigbook_data::{Schema, Type};

use super::Value;
use crate::Result;
use crate::syntax::{self, Sql, case, column, template};
use crate::translator::Translator;

impl Translator<'_> {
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
}
