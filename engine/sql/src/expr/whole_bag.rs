//! The built-in functions that choose among the tuples of a bag, or compute statistics of it.

use pigbook_data::{self as data, OpenSchemaFieldType, Schema, Type};
use pigbook_functions::BoundBuiltin;
use pigbook_plan::{Expr, SortExpr};

use super::cast::constant;
use super::{Binding, KeyUse, Value};
use crate::syntax::{Sql, all_of, call, case, template};
use crate::translator::Translator;
use crate::{Dialect, Result};

impl Translator<'_> {
    pub(super) fn whole_bag_function(
        &mut self,
        name: &str,
        function: &BoundBuiltin,
        expr: &Expr,
        scope: &[Binding],
    ) -> Result<Sql> {
        let refusal = self.refusal(format_args!("this call of {name}"));
        if self.dialect == Dialect::Spark {
            return Err(refusal);
        }
        let (words, operands) = (function.constructor(), &*expr.operands);
        let has_field =
            |bag: &Expr, at: usize| bag.schema().element().is_none() && at < bag.schema().width();
        let value = match (name, operands) {
            ("TOP" | "Top", [count, field, bag]) => {
                let Some(data::Value::Int(at @ 0..)) = constant(field) else { return Err(refusal) };
                if !has_field(bag, at as usize) && bag.schema().element().is_none() {
                    return Err(refusal);
                }
                let keeps_least = words.first().is_some_and(|it| it.eq_ignore_ascii_case("ASC"));
                let order = if keeps_least { "DESC NULLS LAST" } else { "ASC NULLS FIRST" };
                let bag = self.value(bag, scope)?;
                let keyed = self.map_items(bag.clone(), |this, row| {
                    let field = this.field(&row, at as usize)?;
                    let key = call(
                        "create_sort_key",
                        [this.key(field, KeyUse::Order)?, this.string(order)],
                    );
                    Ok(Value::new(this.record([("key", key), ("item", row.sql)]), &Type::Null))
                })?;
                let count = self.sql(count, scope)?;
                Value::new(self.call("top", [keyed.sql, count])?, &bag.ty)
            }
            ("ExtremalTupleByNthField" | "MaxTupleBy1stField", [bag]) => {
                let at = words.first().map_or(Some(1), |it| it.parse::<usize>().ok());
                let at = at.and_then(|it| it.checked_sub(1)).filter(|&at| has_field(bag, at));
                let order =
                    words.get(1).map(|it| it.trim().to_ascii_lowercase()).unwrap_or_default();
                let wants_least =
                    ["min", "desc", "-", "small", "least"].iter().any(|it| order.starts_with(it));
                let bag = self.value(bag, scope)?;
                self.extremal(bag, at.ok_or(refusal)?, !wants_least)?
            }
            ("COV" | "COR", [_, _, ..]) => self.pairwise(name, words, operands, scope)?,
            ("ScoreGenerator", [bag]) if has_field(bag, 2) => {
                let bag = self.value(bag, scope)?;
                if !matches!(bag.schema().column(2), Type::Int | Type::Long) {
                    return Err(refusal);
                }
                let counts = self.map_items(bag, |this, row| {
                    let (hour, count) = (this.field(&row, 1)?, this.field(&row, 2)?);
                    let hour = call("coalesce", [this.text(hour)?, this.string("")]);
                    let count = this.cast(count, &Type::Double)?;
                    Ok(Value::new(this.record([("key", hour), ("value", count)]), &Type::Null))
                })?;
                return self.call("scores", [counts.sql]);
            }
            ("INVERSEMAP", [map]) => {
                let texts = self.value_as(map, &Type::map(Type::Raw), scope)?;
                let keys = Type::bag(Schema::unknown(OpenSchemaFieldType::Raw));
                Value::new(self.call("inversemap", [texts])?, &Type::map(keys))
            }
            ("DIFF", [a, b])
                if a.ty == b.ty && !a.ty.is_complex() && KeyUse::Equality.is_plain(&a.ty) =>
            {
                let values = self.values(operands, scope)?;
                self.bind(values, |this, values| {
                    let rows =
                        values.iter().map(|it| this.tuple(vec![it.clone()], &Schema::closed([])));
                    let rows: Vec<Value> = rows.collect();
                    let ty = Type::bag(rows[0].schema());
                    let both = this.list(rows.into_iter().map(|it| it.sql).collect());
                    let differ =
                        template("$1 IS DISTINCT FROM $2", [0, 1].map(|at| values[at].sql.clone()));
                    Ok(Value::new(case(vec![(differ, both)], Some(this.list(Vec::new()))), &ty))
                })?
            }
            _ => return Err(refusal),
        };
        self.cast(value, &expr.ty)
    }

    /// Returns the first tuple that is least or greatest in the field at `at`, which is not null.
    fn extremal(&mut self, bag: Value, at: usize, descending: bool) -> Result<Value> {
        let is_given = self.lambda(|this, [row]| {
            let field = this.field(&Value::new(row, &bag.item_type()), at)?;
            Ok(Value::new(template("$1 IS NOT NULL", [field.sql]), &Type::Boolean))
        })?;
        let given = Value::new(self.call("filter", [bag.sql.clone(), is_given.sql])?, &bag.ty);
        let key = SortExpr { value: Expr::column(&bag.schema(), at), descending };
        Ok(Value::new(template("$1[1]", [self.sort(given, &[key])?.sql]), &bag.item_type()))
    }

    /// Translates COV or COR, which give a tuple for each pair of bags.
    fn pairwise(
        &mut self,
        name: &str,
        names: &[String],
        bags: &[Expr],
        scope: &[Binding],
    ) -> Result<Value> {
        let mut series = Vec::new();
        for bag in self.values(bags, scope)? {
            let numbers = self.map_items(bag, |this, row| {
                use Type::*;
                let first = this.field(&row, 0)?;
                if !matches!(first.ty, Int | Long | Float | Double | Raw) {
                    return Err(this.refusal(format_args!("{name} of a {}", first.ty.name())));
                }
                Ok(Value::new(this.cast(first, &Double)?, &Null))
            })?;
            series.push(Value::new(numbers.sql, &Type::Null));
        }
        self.bind(series, |this, series| {
            let label = |this: &Self, at: usize| {
                let label = names.get(at).cloned().unwrap_or_else(|| format!("var{at}"));
                Value::new(this.string(&label), &Type::Chararray)
            };
            let (mut rows, mut tests) = (Vec::new(), Vec::new());
            for (a, xs) in series.iter().enumerate() {
                tests.push(template("list_count($1) = len($1)", [xs.sql.clone()]));
                for (b, ys) in series.iter().enumerate().skip(a + 1) {
                    let pair = [xs.sql.clone(), ys.sql.clone()];
                    tests.push(template("len($1) <= len($2)", pair.clone()));
                    let value = Value::new(this.call(&name.to_lowercase(), pair)?, &Type::Double);
                    let fields = vec![label(this, a), label(this, b), value];
                    rows.push(this.tuple(fields, &Schema::closed([])));
                }
            }
            let ty = Type::bag(rows[0].schema());
            let rows = this.list(rows.into_iter().map(|it| it.sql).collect());
            Ok(Value::new(
                case(all_of(tests).map(|it| (it, rows)).into_iter().collect(), None),
                &ty,
            ))
        })
    }
}
