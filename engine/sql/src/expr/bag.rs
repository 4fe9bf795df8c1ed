//! The operators of a nested FOREACH block, on lists.

use pigbook_data::{self as data, Schema, Type};
use pigbook_plan::{BagOp, Expr, ExprKind, RowOp, SortExpr};

use super::cast::constant;
use super::{Binding, KeyUse, Value};
use crate::syntax::{Sql, call, number, template};
use crate::translator::Translator;
use crate::{Dialect, Result};

impl Translator<'_> {
    pub(super) fn nested(
        &mut self,
        operator: &BagOp,
        expr: &Expr,
        scope: &[Binding],
    ) -> Result<Value> {
        if let BagOp::Cross = operator {
            let bags = self.values(&expr.operands, scope)?;
            return self.bind(bags, |this, bags| this.cross(&bags, Vec::new(), &expr.schema()));
        }
        // Projecting before a LIMIT lets a GROUP collect only the fields that are needed.
        if let (BagOp::Step(RowOp::Project(_)), ExprKind::Bag(BagOp::Limit), [bag, count]) =
            (operator, &expr.operands[0].kind, &*expr.operands[0].operands)
        {
            let projected = Expr { operands: [bag.clone()].into(), ..expr.clone() };
            let operands = [projected, count.clone()];
            return self
                .value(&Expr::new(expr.ty.clone(), ExprKind::Bag(BagOp::Limit), operands), scope);
        }
        let bag = self.value(&expr.operands[0], scope)?;
        match operator {
            BagOp::Step(RowOp::Project(exprs)) => self.map_items(bag, |this, row| {
                let scope = this.row_scope(&row)?;
                let columns = this.values(exprs, &scope)?;
                Ok(this.row(columns, &expr.schema()))
            }),
            BagOp::Step(RowOp::Filter(condition)) => {
                let test = self.lambda(|this, [row]| {
                    let scope = this.row_scope(&Value::new(row, &bag.item_type()))?;
                    Ok(Value::new(
                        this.value_as(condition, &Type::Boolean, &scope)?,
                        &Type::Boolean,
                    ))
                })?;
                Ok(Value::new(self.call("filter", [bag.sql, test.sql])?, &bag.ty))
            }
            BagOp::Step(RowOp::Unnest(columns)) => {
                columns.iter().try_fold(bag, |bag, &at| self.unnest_in_bag(bag, at))
            }
            BagOp::Order(keys) => self.sort(bag, keys),
            BagOp::Distinct => self.distinct(bag),
            _ => match self.limit_count(&expr.operands[1])? {
                Some(count) => Ok(Value::new(self.call("list_head", [bag.sql, count])?, &bag.ty)),
                None => Ok(bag),
            },
        }
    }

    /// Translates the count of a LIMIT. A negative count is no limit.
    pub fn limit_count(&mut self, count: &Expr) -> Result<Option<Sql>> {
        match constant(count) {
            // No dialect's list is longer than the largest int, and Spark's LIMIT takes an int.
            Some(data::Value::Long(count)) if count < 0 => Ok(None),
            Some(data::Value::Long(count)) if count <= i32::MAX.into() => Ok(Some(number(count))),
            _ => {
                let count = self.sql(count, &[])?;
                self.call_for("a LIMIT that is not a constant", "limit", vec![count]).map(Some)
            }
        }
    }

    /// Returns what the columns of the plan stand for, within one tuple of a bag.
    pub(super) fn row_scope(&mut self, row: &Value) -> Result<Vec<Binding>> {
        Ok(self.columns(row)?.into_iter().map(Binding::Value).collect())
    }

    /// Replaces a null bag by an empty one. `source` is the bag's expression.
    pub(super) fn or_empty(&self, bag: Value, source: &Expr) -> Value {
        let mut source = source;
        while let ExprKind::Bag(_) = source.kind {
            source = &source.operands[0];
        }
        if let ExprKind::OrEmpty = source.kind {
            return bag;
        }
        Value::new(call("coalesce", [bag.sql, self.list(Vec::new())]), &bag.ty)
    }

    /// Returns the list that FLATTEN goes through. A null bag gives one null tuple.
    pub fn flattened(&mut self, collection: Value) -> Value {
        let ty = Type::bag(collection.schema());
        let items = match collection.ty {
            Type::Map(_) => call("map_entries", [collection.sql]),
            _ => collection.sql,
        };
        let null = Sql::value(sqlparser::ast::Value::Null);
        Value::new(call("coalesce", [items, self.list(vec![null])]), &ty)
    }

    fn unnest_in_bag(&mut self, bag: Value, at: usize) -> Result<Value> {
        let bags = self.map_items(bag, |this, row| {
            let mut columns = this.columns(&row)?;
            let items = this.flattened(columns[at].clone());
            this.map_items(items, |this, item| {
                // The plan has a closed tuple here, even around a tuple of unknown width.
                let is_open = item.schema().element().is_some();
                columns[at] =
                    if is_open { this.tuple(vec![item], &Schema::closed([])) } else { item };
                Ok(this.tuple(columns, &Schema::closed([])))
            })
        })?;
        Ok(Value::new(call("flatten", [bags.sql]), &bags.ty))
    }

    /// Combines `columns` with every tuple of each bag in turn.
    fn cross(&mut self, bags: &[Value], mut columns: Vec<Value>, schema: &Schema) -> Result<Value> {
        let rows = self.map_items(bags[0].clone(), |this, row| {
            columns.extend(this.columns(&row)?);
            match &bags[1..] {
                [] => Ok(this.tuple(columns, schema)),
                rest => this.cross(rest, columns, schema),
            }
        })?;
        Ok(if bags.len() > 1 { Value::new(call("flatten", [rows.sql]), &rows.ty) } else { rows })
    }

    /// Sorts a bag. Tuples with equal keys keep their order.
    pub(super) fn sort(&mut self, bag: Value, keys: &[SortExpr]) -> Result<Value> {
        let (ty, row_type) = (bag.ty.clone(), bag.item_type());
        let keys_of = |this: &mut Self, row: Sql| -> Result<Vec<Sql>> {
            let scope = this.row_scope(&Value::new(row, &row_type))?;
            let mut key = |key: &SortExpr| {
                this.value(&key.value, &scope).and_then(|value| this.key(value, KeyUse::Order))
            };
            keys.iter().map(&mut key).collect()
        };
        if self.dialect == Dialect::Spark {
            let comparator = self.lambda(|this, [a, b]| {
                let mut tests = Vec::new();
                for ((a, b), key) in keys_of(this, a)?.into_iter().zip(keys_of(this, b)?).zip(keys)
                {
                    tests.push(this.call("compare", if key.descending { [b, a] } else { [a, b] })?);
                }
                Ok(Value::new(call("coalesce", tests.into_iter().chain([number(0)])), &Type::Int))
            })?;
            return Ok(Value::new(call("array_sort", [bag.sql, comparator.sql]), &ty));
        }
        let keyed = self.map_items(bag, |this, row| {
            let mut arguments = Vec::new();
            for (value, key) in keys_of(this, row.sql.clone())?.into_iter().zip(keys) {
                let direction = if key.descending { "DESC NULLS LAST" } else { "ASC NULLS FIRST" };
                arguments.extend([value, this.string(direction)]);
            }
            let key = call("create_sort_key", arguments);
            Ok(Value::new(this.record([("key", key), ("item", row.sql)]), &Type::Null))
        })?;
        Ok(Value::new(self.call("sorted_items", [keyed.sql])?, &ty))
    }

    /// Sorts a bag as Pig's nested DISTINCT does, and keeps each tuple that differs from the last.
    fn distinct(&mut self, bag: Value) -> Result<Value> {
        let key = |value| SortExpr { value, descending: false };
        let keys: Vec<SortExpr> = Expr::columns(&bag.schema()).into_iter().map(key).collect();
        let sorted = self.sort(bag, &keys)?;
        self.bind(vec![sorted], |this, mut bags| {
            let bag = bags.swap_remove(0);
            let is_new = this.lambda(|this, [row, index]| {
                let before = template("$1[$2 - 1]", [bag.sql.clone(), index]);
                let mut key = |sql| this.key(Value::new(sql, &bag.item_type()), KeyUse::Equality);
                let differs = template("$1 IS DISTINCT FROM $2", [key(row)?, key(before)?]);
                Ok(Value::new(differs, &Type::Boolean))
            })?;
            Ok(Value::new(this.call("filter", [bag.sql, is_new.sql])?, &bag.ty))
        })
    }
}
