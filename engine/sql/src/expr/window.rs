//! Piggybank's Over and Stitch, which compute window functions on a sorted bag.

use pigbook_data::{self as data, Type};
use pigbook_functions::aggregate::AggregateKind;
use pigbook_plan::Expr;

use super::cast::constant;
use super::{Binding, KeyUse, Value};
use crate::Result;
use crate::syntax::{Sql, call, number, template};
use crate::translator::Translator;

/// A call of Over, apart from its bag.
struct Window<'a> {
    function: &'a str,
    /// The numbers of tuples before and after the current one, where -1 is no bound.
    bounds: [i32; 2],
    extras: &'a [Expr],
}

impl Translator<'_> {
    pub(super) fn stitch(&mut self, expr: &Expr, scope: &[Binding]) -> Result<Sql> {
        let mut stitched = self.value_as(&expr.operands[0], &expr.ty, scope)?;
        for bag in &expr.operands[1..] {
            let bag = self.value_as(bag, &expr.ty, scope)?;
            stitched = self.call_for("Stitch", "stitch", vec![stitched, bag])?;
        }
        Ok(stitched)
    }

    pub(super) fn over(&mut self, expr: &Expr, scope: &[Binding]) -> Result<Sql> {
        let operands = &*expr.operands;
        let function = self.constant_text(&operands[1], "a window function")?.to_lowercase();
        let bounds = [self.int_or(operands.get(2), -1)?, self.int_or(operands.get(3), 0)?];
        let window =
            Window { function: &function, bounds, extras: operands.get(4..).unwrap_or_default() };
        let bag = self.value(&operands[0], scope)?;
        let results = self.bind(vec![bag], |this, mut bags| {
            let bag = bags.swap_remove(0);
            let each = this.lambda(|this, [_, place]| {
                let result = this.window_value(&window, &bag, place)?;
                let row = Type::Tuple(expr.schema());
                Ok(Value::new(this.cast(this.tuple(vec![result], &expr.schema()), &row)?, &row))
            })?;
            Ok(Value::new(this.call_for("Over", "over", vec![bag.sql, each.sql])?, &expr.ty))
        });
        Ok(results?.sql)
    }

    /// Reads a constant int of at least -1.
    fn int_or(&self, operand: Option<&Expr>, default: i32) -> Result<i32> {
        match operand.map_or(Some(data::Value::Int(default)), constant) {
            Some(data::Value::Int(value @ -1..)) => Ok(value),
            _ => Err(self.refusal("this argument of Over")),
        }
    }

    /// Computes the result for the tuple at `place`, which counts from 1.
    fn window_value(&mut self, window: &Window, bag: &Value, place: Sql) -> Result<Value> {
        let size = self.call("list_size", [bag.sql.clone()])?;
        let [before, after] = window.bounds;
        let first = if before < 0 {
            number(1)
        } else {
            template("$1 - $2", [place.clone(), number(before)])
        };
        let last = if after < 0 {
            size.clone()
        } else {
            template("$1 + $2", [place.clone(), number(after)])
        };
        let int = |this: &Self, sql| Value::new(this.typed(sql, &Type::Int), &Type::Int);
        let value_at = |this: &mut Self, place: Sql| {
            let row = template("$1[greatest($2, 0)]", [bag.sql.clone(), place]);
            this.field(&Value::new(row, &bag.item_type()), 0)
        };
        Ok(match window.function {
            "row_number" => int(self, place),
            "cume_dist" => Value::new(template("$1 / $2", [place, size]), &Type::Double),
            "ntile" => {
                let buckets = number(self.int_or(window.extras.first(), 1)?);
                int(self, template("($1 - 1) * least($2, $3) // $3 + 1", [place, buckets, size]))
            }
            "first_value" => value_at(self, first)?,
            "last_value" => value_at(self, last)?,
            "lead" | "lag" => {
                let sign = if window.function == "lead" { 1 } else { -1 };
                let distance = sign * self.int_or(window.extras.first(), 1)?;
                let wanted = template("$1 + $2", [place, number(distance)]);
                let value = value_at(self, wanted.clone())?;
                let Some(default) = window.extras.get(1) else { return Ok(value) };
                if constant(default).is_none() {
                    return Err(self.refusal("a default of Over that is not a constant"));
                }
                let ty = if default.ty == value.ty { value.ty.clone() } else { Type::Dyn };
                let parts =
                    [wanted, size, self.cast(value, &ty)?, self.value_as(default, &ty, &[])?];
                Value::new(
                    template("CASE WHEN $1 >= 1 AND $1 <= $2 THEN $3 ELSE $4 END", parts),
                    &ty,
                )
            }
            "rank" | "dense_rank" | "percent_rank" => {
                let changes = self.rank_changes(window, bag, place)?;
                match window.function {
                    "rank" => int(self, template("$1[-1]", [changes])),
                    "dense_rank" => int(self, call("len", [changes])),
                    _ => Value::new(
                        template("($1[-1] - 1) / ($2 - 1)", [changes, size]),
                        &Type::Double,
                    ),
                }
            }
            _ => {
                let frame =
                    template("list_slice($1, greatest($2, 1), $3)", [bag.sql.clone(), first, last]);
                self.window_aggregate(window.function, Value::new(frame, &bag.ty))?
            }
        })
    }

    /// Lists the places up to `place` at which the ordering fields differ from those before.
    fn rank_changes(&mut self, window: &Window, bag: &Value, place: Sql) -> Result<Sql> {
        let is_change = self.lambda(|this, [at]| {
            let mut keys = Vec::new();
            for back in [0, 1] {
                let row = template("$1[$2 - $3]", [bag.sql.clone(), at.clone(), number(back)]);
                let (row, mut fields) = (Value::new(row, &bag.item_type()), Vec::new());
                for position in window.extras {
                    let position = usize::try_from(this.int_or(Some(position), 0)?).ok();
                    let position = position.filter(|&at| at < row.schema().fields().len());
                    fields.push(this.field(
                        &row,
                        position.ok_or_else(|| this.refusal("this field of Over"))?,
                    )?);
                }
                keys.push(
                    this.key(this.tuple(fields, &data::Schema::closed([])), KeyUse::Equality)?,
                );
            }
            let parts = [at, keys.swap_remove(0), keys.swap_remove(0)];
            Ok(Value::new(template("$1 = 1 OR $2 IS DISTINCT FROM $3", parts), &Type::Boolean))
        })?;
        self.call("filter", [call("generate_series", [number(1), place]), is_change.sql])
    }

    /// Computes `count`, or an aggregate such as `sum(int)`, of the first fields of `frame`.
    fn window_aggregate(&mut self, function: &str, frame: Value) -> Result<Value> {
        let (name, ty) = function.trim_end_matches(')').split_once('(').unwrap_or((function, ""));
        let adds = matches!(name, "sum" | "avg");
        let ty = match ty {
            "" => frame.schema().element().map_or(frame.schema().column(0), |it| it.ty()),
            "int" if !adds => Type::Int,
            "float" if !adds => Type::Float,
            "int" | "long" => Type::Long,
            "float" | "double" | "bytearray" => Type::Double,
            "chararray" => Type::Chararray,
            _ => return Err(self.refusal("this window function")),
        };
        let values = self.map_items(frame, |this, row| {
            let first = this.field(&row, 0)?;
            Ok(Value::new(this.cast(first, &ty)?, &ty))
        })?;
        let mut fold = |kind| self.call_aggregate("list_", kind, &ty, values.sql.clone());
        Ok(match name {
            "count" => Value::new(fold(AggregateKind::Count)?, &Type::Long),
            "sum" => Value::new(fold(AggregateKind::Sum)?, &ty),
            "min" => Value::new(fold(AggregateKind::Min)?, &ty),
            "max" => Value::new(fold(AggregateKind::Max)?, &ty),
            _ => {
                let parts = [fold(AggregateKind::Sum)?, fold(AggregateKind::Count)?];
                Value::new(template("$1 / $2", parts), &Type::Double)
            }
        })
    }
}
