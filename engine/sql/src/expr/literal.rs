//! Constants.

use pigbook_data::{self as data, Schema, Type, layout};
use sqlparser::ast;

use super::Value;
use crate::syntax::{self, Sql, number};
use crate::translator::Translator;
use crate::{Dialect, Result};

impl Translator<'_> {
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
}
