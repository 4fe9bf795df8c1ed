//! The JSON that JsonStorage writes for a value.

use pigbook_data::{Schema, Type};
use pigbook_storage::json_storage_keys;

use super::Value;
use crate::Result;
use crate::syntax::{Sql, call};
use crate::translator::Translator;

impl Translator<'_> {
    /// Returns a value's JSON, which is null if the value is. `declared` names its fields.
    pub fn json(&mut self, value: Value, declared: &Type) -> Result<Sql> {
        let schema = declared.schema().cloned().unwrap_or_else(|| Schema::closed([]));
        match &value.ty {
            Type::Dyn => Err(self.refusal("JsonStorage of a bytearray of mixed types")),
            Type::Tuple(own) if own.element().is_some() => {
                Err(self.refusal("JsonStorage of a tuple of unknown width"))
            }
            Type::Tuple(_) => self.unless_null(value, |this, tuple| {
                let mut members = Vec::new();
                for (at, key) in json_storage_keys(&schema).iter().enumerate() {
                    let field = this.field(&tuple, at)?;
                    let json = this.json(field, &schema.column(at))?;
                    members.push(this.call("json_member", [this.string(key), json])?);
                }
                this.call("json_object", [this.list(members)])
            }),
            Type::Bag(_) => {
                let rows = self.map_items(value, |this, row| {
                    Ok(Value::new(this.json(row, &Type::Tuple(schema))?, &Type::Chararray))
                })?;
                self.call("json_array", [rows.sql])
            }
            Type::Map(_) => {
                let texts = self.cast(value, &Type::map(Type::Raw))?;
                self.call("json_map", [texts])
            }
            Type::Null | Type::Raw | Type::Chararray | Type::DateTime => {
                let text = self.text(value)?;
                self.call("json_string", [text])
            }
            Type::Float | Type::Double => {
                // NaN and the infinities are written as strings.
                let (pattern, quoted) = (self.string(".*[Ny]$"), self.string(r#""\0""#));
                Ok(call("regexp_replace", [self.text(value)?, pattern, quoted]))
            }
            _ => self.text(value),
        }
    }
}
