//! The built-in functions that build tuples, bags and maps, or take them apart.

use pigbook_data::{self as data, Schema, Type};
use pigbook_functions::BoundBuiltin;
use pigbook_plan::Expr;

use super::cast::constant;
use super::{Binding, KeyUse, Value};
use crate::Result;
use crate::syntax::{Sql, call};
use crate::translator::Translator;

/// The most dimensions of a CUBE. The SQL lists each of their subsets.
const MAX_CUBE_DIMENSIONS: usize = 8;

impl Translator<'_> {
    pub(super) fn collection_function(
        &mut self,
        name: &str,
        function: &BoundBuiltin,
        expr: &Expr,
        scope: &[Binding],
    ) -> Result<Sql> {
        let (ty, schema, operands) = (&expr.ty, expr.schema(), &*expr.operands);
        let row = Type::Tuple(schema.clone());
        let width = operands.len();
        match (name, operands) {
            ("TOKENIZE", _) => self.tokenize(expr, scope),
            ("TOTUPLE", _) => {
                let fields = self.values(operands, scope)?;
                self.cast(self.tuple(fields, &schema), ty)
            }
            ("TOBAG", _) => {
                let mut rows = Vec::new();
                for item in self.values(operands, scope)? {
                    if item.ty == Type::Dyn {
                        self.require_plain_bytearrays(name)?;
                    }
                    let fields = match (&item.ty, schema.element()) {
                        (Type::Tuple(own), None) if own.element().is_none() => {
                            self.columns(&item)?
                        }
                        (Type::Tuple(_), Some(_)) => {
                            // A null tuple becomes a tuple of one null.
                            let null = self.list(vec![
                                self.null(&Value::new(item.sql.clone(), &row).item_type()),
                            ]);
                            rows.push(call("coalesce", [self.cast(item, &row)?, null]));
                            continue;
                        }
                        _ => vec![item],
                    };
                    rows.push(self.cast(self.tuple(fields, &schema), &row)?);
                }
                Ok(self.list_of(rows, ty))
            }
            ("TOMAP", [_, _, ..]) => self.map_of_pairs(operands, ty, scope),
            ("TOMAP", [pairs]) if has_text_keys(&pairs.ty) => {
                let Type::Map(map) = ty else { return Err(self.refusal(name)) };
                let entries =
                    self.value_as(pairs, &Type::bag(data::layout::entry_schema(map)), scope)?;
                self.call_for("this call of TOMAP", "to_map", vec![entries])
            }
            ("KEYSET" | "VALUELIST" | "VALUESET", [map]) => {
                let map = self.value(map, scope)?;
                let entries = self.call_for(name, "map_entries", vec![map.sql.clone()])?;
                let entries = Value::new(entries, &Type::bag(map.schema()));
                let rows = self.map_items(entries, |this, entry| {
                    let field = this.field(&entry, usize::from(name != "KEYSET"))?;
                    Ok(Value::new(this.cast(this.tuple(vec![field], &schema), &row)?, &row))
                });
                match name {
                    "VALUESET" if !KeyUse::Equality.is_plain(&row) => {
                        Err(self.refusal("VALUESET of these values"))
                    }
                    "VALUESET" => self.call_for(name, "first_occurrences", vec![rows?.sql]),
                    _ => Ok(rows?.sql),
                }
            }
            ("PluckTuple", _) => {
                let (arguments, mut fields) =
                    (function.arguments().unwrap_or_default(), Vec::new());
                for (argument, operand) in arguments.iter().zip(operands) {
                    if schema.fields().iter().any(|kept| kept.name == argument.field.name) {
                        fields.push(self.value(operand, scope)?);
                    }
                }
                self.cast(self.tuple(fields, &schema), ty)
            }
            ("BagToString", [bag, delimiter @ ..]) => {
                let bag = self.value(bag, scope)?;
                let texts = |this: &mut Self, row| Ok(Value::new(this.texts(row)?, &Type::Null));
                let texts = call("flatten", [self.map_items(bag, texts)?.sql]);
                let delimiter = match delimiter {
                    [given] => self.sql(given, scope)?,
                    _ => self.string("_"),
                };
                self.call_for(name, "bag_to_string", vec![texts, delimiter])
            }
            ("BagToTuple", [bag]) => {
                Ok(call("flatten", [self.value_as(bag, &Type::bag(schema), scope)?]))
            }
            ("Distinct" | "SUBTRACT" | "DIFF", _)
                if operands.iter().all(|it| matches!(it.ty, Type::Bag(_))) =>
            {
                let bags = operands.iter().map(|bag| self.value_as(bag, ty, scope));
                let bags = bags.collect::<Result<_>>()?;
                self.require_plain_bytearrays(name)?;
                self.call_for(name, &format!("bag_{}", name.to_lowercase()), bags)
            }
            ("CubeDimensions", _) if width <= MAX_CUBE_DIMENSIONS => {
                let keeps = |subset: usize, at| subset >> (width - 1 - at) & 1 == 0;
                self.dimensions(function, expr, 1 << width, keeps, scope)
            }
            ("RollupDimensions", _) => {
                self.dimensions(function, expr, width + 1, |subset, at| at + subset < width, scope)
            }
            _ => self.whole_bag_function(name, function, expr, scope),
        }
    }

    fn map_of_pairs(&mut self, operands: &[Expr], ty: &Type, scope: &[Binding]) -> Result<Sql> {
        let Type::Map(map) = ty else { return Err(self.refusal("TOMAP")) };
        let (mut entries, mut keys) = (Vec::new(), Vec::new());
        for pair in operands.chunks(2) {
            if !matches!(pair[0].ty, Type::Chararray | Type::Null) {
                return Err(self.refusal("TOMAP with a key that is not a chararray"));
            }
            let key = self.value_as(&pair[0], &Type::Chararray, scope)?;
            let value = self.value_as(&pair[1], &map.values, scope)?;
            entries.push(self.record([("key", key), ("value", value)]));
            keys.extend(constant(&pair[0]).filter(|key| !key.is_null() && !keys.contains(key)));
        }
        let (is_plain, entries) = (keys.len() == entries.len(), self.list(entries));
        if is_plain {
            Ok(call("map_from_entries", [entries]))
        } else {
            self.call_for("this call of TOMAP", "to_map", vec![entries])
        }
    }

    /// Builds the bag of a CUBE or a ROLLUP. `keeps(subset, at)` says whether a subset has the
    /// dimension at that position.
    fn dimensions(
        &mut self,
        function: &BoundBuiltin,
        expr: &Expr,
        subsets: usize,
        keeps: impl Fn(usize, usize) -> bool,
        scope: &[Binding],
    ) -> Result<Sql> {
        let schema: Schema = expr.schema();
        let ty = schema.element().map_or(Type::Chararray, |element| element.ty());
        let marker = function.constructor().first().cloned();
        let marker =
            self.literal(&marker.map_or(data::Value::Null, data::Value::Chararray), &ty)?;
        let unknown = self.literal(&data::Value::Chararray("unknown".into()), &ty)?;
        let mut values = Vec::new();
        for operand in expr.operands.iter() {
            values.push(call("coalesce", [self.value_as(operand, &ty, scope)?, unknown.clone()]));
        }
        let row = |subset| {
            let field = |(at, value): (usize, &Sql)| {
                if keeps(subset, at) { value } else { &marker }.clone()
            };
            let fields = values.iter().enumerate().map(field);
            match schema.element() {
                Some(_) => self.list(fields.collect()),
                None => self.tuple(fields.map(|sql| Value::new(sql, &ty)).collect(), &schema).sql,
            }
        };
        Ok(self.list((0..subsets).map(row).collect()))
    }
}

/// Returns whether this is a bag of pairs, whose first field is a chararray.
fn has_text_keys(ty: &Type) -> bool {
    let Type::Bag(bag) = ty else { return false };
    matches!((bag.rows.element(), bag.rows.fields()), (None, [key, _]) if key.ty == Type::Chararray)
}
