//! The text that Pig prints and stores for a value.

use pigbook_data::Type;

use super::Value;
use crate::Result;
use crate::syntax::Sql;
use crate::translator::Translator;

impl Translator<'_> {
    /// Returns a value's text, which is null if the value is.
    pub fn text(&mut self, value: Value) -> Result<Sql> {
        let text_of = |this: &mut Self, item| Ok(Value::new(this.text(item)?, &Type::Chararray));
        match &value.ty {
            Type::Null | Type::Raw | Type::Chararray => Ok(value.sql),
            Type::Boolean | Type::Int | Type::Long | Type::BigInteger => {
                Ok(self.typed(value.sql, &Type::Chararray))
            }
            Type::Dyn => Ok(self.member(value.sql, "text")),
            Type::Tuple(schema) if schema.element().is_none() => {
                self.unless_null(value, |this, tuple| {
                    let fields = this.columns(&tuple)?.into_iter().map(|field| this.text(field));
                    let fields = fields.collect::<Result<_>>()?;
                    this.call("tuple_text", [this.list(fields)])
                })
            }
            Type::Tuple(_) => {
                let fields = self.texts(value)?;
                self.call("tuple_text", [fields])
            }
            Type::Bag(_) => {
                let rows = self.map_items(value, text_of)?;
                self.call("bag_text", [rows.sql])
            }
            Type::Map(_) => {
                let map = self.cast(value, &Type::map(Type::Raw))?;
                self.call_for("the text of a map", "map_text", vec![map])
            }
            other => {
                let (what, name) = (format!("the text of a {}", other.name()), other.name());
                self.call_for(what, &format!("{name}_text"), vec![value.sql])
            }
        }
    }

    /// Returns the list of the texts of a tuple's fields.
    pub fn texts(&mut self, tuple: Value) -> Result<Sql> {
        let open = pigbook_data::Schema::unknown(pigbook_data::OpenSchemaFieldType::Raw);
        self.cast(tuple, &Type::Tuple(open))
    }
}
