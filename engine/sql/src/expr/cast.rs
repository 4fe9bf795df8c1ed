//! Casts. A loader's bytes and a chararray are read by different rules, as in `data::cast`.

use pigbook_data::{self as data, Schema, Type};
use pigbook_plan::{Expr, ExprKind};

use super::{Binding, Value};
use crate::Result;
use crate::syntax::{self, Sql, case, field_names, number, template};
use crate::translator::Translator;

/// Returns the value of a literal, also if it is a number that was negated or widened.
pub(crate) fn constant(expr: &Expr) -> Option<data::Value> {
    use data::Value::*;
    Some(match &expr.kind {
        ExprKind::Literal(value) => value.clone(),
        ExprKind::Negate => match constant(&expr.operands[0])? {
            Int(number) => Int(number.wrapping_neg()),
            Long(number) => Long(number.wrapping_neg()),
            Double(number) => Double(-number),
            _ => return None,
        },
        ExprKind::Cast { .. } => match (constant(&expr.operands[0])?, &expr.ty) {
            (Int(number), Type::Long) => Long(number.into()),
            (Int(number), Type::Float) => Float(number as f32),
            (Int(number), Type::Double) => Double(number.into()),
            (Float(number), Type::Double) => Double(number.into()),
            _ => return None,
        },
        _ => return None,
    })
}

/// Returns whether SQL holds both types alike, down to the names of their fields.
fn is_same_in_sql(a: &Type, b: &Type) -> bool {
    let same_rows = |a: &Schema, b: &Schema| match a.element().or(b.element()) {
        Some(_) => a.element() == b.element(),
        None => {
            let mut pairs = a.fields().iter().zip(b.fields());
            field_names(a) == field_names(b) && pairs.all(|(a, b)| is_same_in_sql(&a.ty, &b.ty))
        }
    };
    match (a, b) {
        (Type::Tuple(a), Type::Tuple(b)) => same_rows(a, b),
        (Type::Bag(a), Type::Bag(b)) => same_rows(&a.rows, &b.rows),
        (Type::Map(a), Type::Map(b)) => is_same_in_sql(&a.values, &b.values),
        (Type::Null | Type::Raw | Type::Chararray, Type::Raw | Type::Chararray) => true,
        _ => a == b,
    }
}

impl Translator<'_> {
    /// Translates a cast of the plan. If it is `required`, a failure is an error.
    pub(super) fn cast_expr(
        &mut self,
        operand: &Expr,
        to: &Type,
        required: bool,
        scope: &[Binding],
    ) -> Result<Sql> {
        if let Some(value) = constant(&operand.clone().cast(to, "")) {
            return self.literal(&value, to);
        }
        let value = self.value(operand, scope)?;
        if !required {
            return self.cast(value, to);
        }
        let checked = self.bind(vec![value], |this, values| {
            let text = this.text(values[0].clone())?;
            let number = this.cast(values[0].clone(), to)?;
            Ok(Value::new(this.call("required_number", [number, text])?, to))
        });
        Ok(checked?.sql)
    }

    pub fn cast(&mut self, value: Value, to: &Type) -> Result<Sql> {
        use Type::*;
        let from = value.ty.clone();
        if (from == DateTime || *to == DateTime) && from != *to && !to.is_bytearray() {
            self.require_utc()?;
        }
        match (&from, to) {
            _ if is_same_in_sql(&from, to) => Ok(value.sql),
            (Null, _) | (_, Null) => Ok(self.null(to)),
            (_, Dyn) => {
                if from.code() > Chararray.code() || from == DateTime {
                    self.opaque_type = Some(from.name());
                }
                let (name, text) = (self.string(from.name()), self.text(value)?);
                self.call_for("a bytearray of mixed types", "any", vec![name, text])
            }
            (_, Raw) => self.text(value),
            (Raw, Tuple(_) | Bag(_) | Map(_)) => self.parse(value.sql, to),
            (Dyn, Tuple(_) | Bag(_) | Map(_)) => {
                self.require_plain_bytearrays("a cast")?;
                let text = self.call("any_bytes", [value.sql])?;
                self.parse(text, to)
            }
            (Tuple(_), Tuple(schema)) => self.cast_tuple(value, schema, false),
            (Bag(_), Bag(bag)) => {
                let each = |this: &mut Self, row| {
                    Ok(Value::new(this.cast_tuple(row, &bag.rows, true)?, &Null))
                };
                Ok(self.map_items(value, each)?.sql)
            }
            (Map(_), Map(map)) => {
                let entries = Type::bag(data::layout::entry_schema(map));
                let from = Type::bag(value.schema());
                let value = Value::new(syntax::call("map_entries", [value.sql]), &from);
                Ok(syntax::call("map_from_entries", [self.cast(value, &entries)?]))
            }
            (Int, Long | Float | Double) | (Long, Float | Double) | (Float, Double) => {
                Ok(self.typed(value.sql, to))
            }
            (_, Chararray) if !from.is_complex() && from != Dyn => self.text(value),
            _ => {
                if from == Dyn && *to != Chararray {
                    self.require_plain_bytearrays("a cast")?;
                }
                let name = match &from {
                    Raw => to.name().to_owned(),
                    Dyn => format!("any_to_{}", to.name()),
                    _ => format!("{}_to_{}", from.name(), to.name()),
                };
                let what = format!("a cast from {} to {}", from.name(), to.name());
                self.call_for(what, &name, vec![value.sql])
            }
        }
    }

    /// Casts a tuple. One of another width becomes null, unless it is `in_bag`, where it is padded
    /// or cut.
    fn cast_tuple(&mut self, tuple: Value, to: &Schema, in_bag: bool) -> Result<Sql> {
        let (from, ty) = (tuple.schema(), Type::Tuple(to.clone()));
        if let (Some(_), Some(element)) = (from.element(), to.element()) {
            let each = |this: &mut Self, field| {
                Ok(Value::new(this.cast(field, &element.ty())?, &Type::Null))
            };
            return Ok(self.map_items(tuple, each)?.sql);
        }
        if !in_bag && from.element().or(to.element()).is_none() && from.width() != to.width() {
            return Ok(self.null(&ty));
        }
        let convert = |this: &mut Self, tuple: Value| {
            if to.element().is_some() {
                return this.splice(vec![(tuple, from.clone())], &ty);
            }
            let mut fields = Vec::new();
            for (at, ty) in to.columns().iter().enumerate() {
                let sql = match from.element().is_some() || at < from.width() {
                    true => this.field(&tuple, at).and_then(|field| this.cast(field, ty))?,
                    false => this.null(ty),
                };
                fields.push(Value::new(sql, ty));
            }
            let converted = this.tuple(fields, to).sql;
            if in_bag || from.element().is_none() {
                return Ok(converted);
            }
            let fits =
                template("$1 = $2", [this.call("list_size", [tuple.sql])?, number(to.width())]);
            Ok(case(vec![(fits, converted)], None))
        };
        if in_bag { convert(self, tuple) } else { self.unless_null(tuple, convert) }
    }
}
