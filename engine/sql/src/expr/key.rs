//! Converts values to keys, on which SQL's order and equality give Pig's.

use pigbook_data::{Schema, Type};
use pigbook_plan::Expr;
use sqlparser::ast::BinaryOperator;

use super::{Binding, Value};
use crate::Result;
use crate::syntax::{self, Sql, binary, template};
use crate::translator::Translator;

/// What a key must preserve. A key for order also serves for equality.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum KeyUse {
    Equality,
    Order,
}

impl KeyUse {
    /// Returns whether a value of this type is its own key.
    pub fn is_plain(self, ty: &Type) -> bool {
        match ty {
            Type::Null | Type::Boolean | Type::Int | Type::Long | Type::BigInteger | Type::Raw => {
                true
            }
            Type::Chararray => self == Self::Equality,
            Type::Tuple(schema) if self == Self::Equality => match schema.element() {
                Some(element) => self.is_plain(&element.ty()),
                None => schema.fields().iter().all(|field| self.is_plain(&field.ty)),
            },
            _ => false,
        }
    }
}

impl Translator<'_> {
    pub fn key_as(
        &mut self,
        expr: &Expr,
        ty: &Type,
        usage: KeyUse,
        scope: &[Binding],
    ) -> Result<Sql> {
        let sql = self.value_as(expr, ty, scope)?;
        self.key(Value::new(sql, ty), usage)
    }

    /// Returns the key of a value, which is null if the value is.
    pub fn key(&mut self, value: Value, usage: KeyUse) -> Result<Sql> {
        match &value.ty {
            ty if usage.is_plain(ty) => Ok(value.sql),
            Type::Dyn => {
                self.require_plain_bytearrays("a comparison")?;
                match usage {
                    KeyUse::Equality => Ok(value.sql),
                    KeyUse::Order => {
                        self.call_for("the order of mixed types", "any_key", vec![value.sql])
                    }
                }
            }
            Type::Tuple(schema) if schema.element().is_none() => {
                self.unless_null(value, |this, tuple| {
                    let mut keys = Vec::new();
                    for field in this.columns(&tuple)? {
                        keys.push(Value::new(this.inner_key(field, usage)?, &Type::Null));
                    }
                    Ok(this.tuple(keys, &Schema::closed([])).sql)
                })
            }
            Type::Tuple(_) | Type::Bag(_) | Type::Map(_) => {
                // Pig sorts a shorter one first, and ignores the order within a bag or a map.
                let name = if let Type::Tuple(_) = value.ty { "tuple_key" } else { "bag_key" };
                let keys = self.map_items(value, |this, item| {
                    Ok(Value::new(this.inner_key(item, usage)?, &Type::Null))
                })?;
                self.call_for("a comparison of bags or maps", name, vec![keys.sql])
            }
            Type::Float | Type::Double => self.call("double_key", [value.sql]),
            other => {
                let what = format!("a comparison of {}s", other.name());
                self.call_for(what, &format!("{}_key", other.name()), vec![value.sql])
            }
        }
    }

    /// Returns the key of a value within another, where NULLS FIRST does not reach.
    fn inner_key(&mut self, value: Value, usage: KeyUse) -> Result<Sql> {
        let key = self.key(value, usage)?;
        if usage == KeyUse::Order { self.call("nulls_first", [key]) } else { Ok(key) }
    }

    /// Tests whether a key is null, or is a tuple with a null field.
    pub fn is_incomplete(&mut self, key: Value) -> Result<Sql> {
        match &key.ty {
            Type::Tuple(schema) if schema.element().is_some() => self.call("has_null", [key.sql]),
            Type::Tuple(_) => {
                let fields = self.columns(&key)?.into_iter();
                let tests = fields.map(|field| template("$1 IS NULL", [field.sql]));
                let any = tests.reduce(|a, b| binary(a, BinaryOperator::Or, b));
                Ok(any.unwrap_or_else(|| syntax::column("false")))
            }
            _ => Ok(template("$1 IS NULL", [key.sql])),
        }
    }

    /// Refuses `what` if a bytearray may hold a value that its text cannot stand for.
    pub fn require_plain_bytearrays(&self, what: &str) -> Result<()> {
        let Some(held) = self.opaque_type else { return Ok(()) };
        Err(self
            .refusal(format_args!("{what} of a bytearray that may hold a {held}"))
            .hint("give every relation and field a schema, so that their types are known"))
    }
}
