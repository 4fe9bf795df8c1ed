//! GROUP, COGROUP and DISTINCT.

use pigbook_data::{self as data, Field, Schema, Type};
use pigbook_plan::{Expr, ExprKind, Relation, SortExpr};

use super::{Rows, substitute};
use crate::Result;
use crate::expr::{Binding, GroupRows, KeyUse, Value};
use crate::syntax::{Source, number, ordered_by, template, union_all};
use crate::translator::Translator;

/// The input of a GROUP BY. Its `columns` are the parts of the key.
struct GroupInput {
    rows: Rows,
    bags: Vec<GroupRows>,
    /// For a COGROUP, the number of the input that each row came from.
    origin: Option<Expr>,
}

impl Translator<'_> {
    pub(super) fn group(&mut self, node: &Relation, keys: &[Expr]) -> Result<Rows> {
        let constant = |key: &Expr| match &key.kind {
            ExprKind::Literal(value) if !value.is_null() && !key.ty.is_complex() => {
                Some(value.clone())
            }
            _ => None,
        };
        let first: Option<data::Value> = constant(&keys[0]);
        let is_constant = first.is_some() && keys.iter().all(|key| constant(key) == first);
        let is_in_parts = keys.iter().all(|key| matches!(key.kind, ExprKind::Tuple));
        let parts = keys.iter().map(|key| match (is_constant, is_in_parts) {
            (true, _) => Vec::new(),
            (_, true) => key.operands.to_vec(),
            _ => vec![key.clone()],
        });
        let parts: Vec<Vec<Expr>> = parts.collect();
        let whole = |parts: &[Expr]| match (is_constant, is_in_parts) {
            (true, _) => keys[0].clone(),
            (_, true) => Expr { operands: parts.into(), ..keys[0].clone() },
            _ => parts[0].clone(),
        };
        let GroupInput { rows: input, bags, origin } = match &parts[..] {
            [parts] => self.group_input(node, parts)?,
            _ => self.cogroup_input(node, &parts)?,
        };
        let mut rows = self.group_by(&input)?;
        if is_constant {
            // GROUP ALL gives no row for an empty input, but an aggregate of SQL gives one.
            rows.select.having = Some(template("count(*) > 0", []));
        } else if let Some(origin) = origin {
            // Null keys of different inputs are different groups.
            let key = self.value(&whole(&input.columns), &input.scope)?;
            let parts = [self.is_incomplete(key)?, self.sql(&origin, &input.scope)?];
            rows.select.group_by.push(template("CASE WHEN $1 THEN $2 END", parts));
        }
        rows.columns = vec![whole(&rows.columns)];
        for bag in bags {
            let ty = node.schema.column(rows.columns.len());
            rows.columns.push(Expr::new(ty, ExprKind::Column(rows.scope.len()), []));
            rows.scope.push(Binding::Group(Box::new(bag)));
        }
        Ok(rows)
    }

    /// Groups rows by all their columns, which become the columns of the result.
    fn group_by(&mut self, input: &Rows) -> Result<Rows> {
        let mut rows = Rows { is_grouped: true, ..Rows::new(input.select.from.clone()) };
        for mut part in self.values(&input.columns, &input.scope)? {
            rows.select.group_by.push(self.key(part.clone(), KeyUse::Equality)?);
            if rows.select.group_by.last() != Some(&part.sql) {
                let name = if part.ty.is_complex() { "any_nested_value" } else { "any_value" };
                part.sql = self.call(name, [part.sql])?;
            }
            let part = rows.add(part);
            rows.columns.push(part);
        }
        Ok(rows)
    }

    fn group_input(&mut self, node: &Relation, parts: &[Expr]) -> Result<GroupInput> {
        let input = &node.inputs[0];
        let is_own = input.label == node.label;
        let mut rows = if is_own { self.translated[input].clone() } else { self.table(input)? };
        let (width, mut positions) = (rows.columns.len(), Vec::new());
        for part in parts {
            positions.push(if let ExprKind::Column(at) = part.kind {
                at
            } else {
                rows.columns.len()
            });
            if !matches!(part.kind, ExprKind::Column(_)) {
                rows.columns.push(substitute(part, &rows.columns));
            }
        }
        if is_own || rows.columns.len() > width {
            rows = self.subquery(rows)?;
        }
        let bag = GroupRows::new(&rows, rows.columns[..width].to_vec(), rows.order.clone());
        rows.columns = positions.into_iter().map(|at| rows.columns[at].clone()).collect();
        Ok(GroupInput { rows, bags: vec![bag], origin: None })
    }

    /// Puts the rows of all inputs in one table. It has the key, the input's number, a column for
    /// each input's tuple, and the row's place in its input if that is needed.
    fn cogroup_input(&mut self, node: &Relation, parts: &[Vec<Expr>]) -> Result<GroupInput> {
        let inputs = node.inputs.iter().map(|input| self.table(input));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let is_ordered = inputs.iter().any(|rows| !rows.order.is_empty());
        let has_order: Vec<bool> = inputs.iter().map(|rows| !rows.order.is_empty()).collect();
        let mut fields: Vec<Field> =
            parts[0].iter().map(|it| Field::new("key", it.ty.clone())).collect();
        fields.push(Field::new("input", Type::Int));
        for input in &node.inputs {
            fields.push(Field::new(&input.label.alias, Type::Tuple(input.schema.clone())));
        }
        fields.extend(is_ordered.then(|| Field::new("place", Type::Long)));
        let (schema, mut queries, mut last) = (Schema::closed(fields), Vec::new(), None);
        for (own, mut rows) in inputs.into_iter().enumerate() {
            let mut columns: Vec<Expr> =
                parts[own].iter().map(|it| substitute(it, &rows.columns)).collect();
            columns.push(Expr::literal(Type::Int, data::Value::Int(own as i32 + 1)));
            for (at, input) in node.inputs.iter().enumerate() {
                let row = Expr::row(&input.schema);
                columns.push(if at == own {
                    substitute(&row, &rows.columns)
                } else {
                    Expr::null(row.ty)
                });
            }
            if is_ordered {
                let order = self.order_by(&rows.order, &rows.scope)?;
                let numbered = ordered_by(template("row_number() OVER ()", []), order);
                let place = if has_order[own] { numbered } else { number(0) };
                columns.push(rows.add(Value::new(place, &Type::Long)));
            }
            rows.forget_order();
            let (query, reader) = self.close(Rows { columns, ..rows }, Some(&schema))?;
            queries.push(query);
            last = Some(reader);
        }
        let reader = last.ok_or_else(|| self.refusal("a COGROUP with no input"))?;
        let mut rows = reader.reading(Source::Query(Box::new(union_all(queries))));
        let mut rest = rows.columns.split_off(parts[0].len());
        let (origin, mut bags) = (rest.remove(0), Vec::new());
        for (at, input) in node.inputs.iter().enumerate() {
            let columns = match input.schema.element() {
                Some(_) => vec![rest[at].clone()],
                None => {
                    (0..input.schema.width()).map(|field| rest[at].clone().field(field)).collect()
                }
            };
            let place = rest.last().filter(|_| has_order[at]).cloned();
            let order = place.map(|value| SortExpr { value, descending: false });
            let condition = template("$1 = $2", [self.sql(&origin, &rows.scope)?, number(at + 1)]);
            let bag = GroupRows::new(&rows, columns, Vec::from_iter(order));
            bags.push(GroupRows { condition: Some(condition), ..bag });
        }
        Ok(GroupInput { rows, bags, origin: Some(origin) })
    }

    pub(super) fn distinct_rows(&mut self, node: &Relation) -> Result<Rows> {
        let mut rows = self.table(&node.inputs[0])?;
        rows.forget_order();
        if !node.schema.columns().iter().all(|ty| KeyUse::Equality.is_plain(ty)) {
            return self.group_by(&rows);
        }
        rows.select.is_distinct = true;
        Ok(rows)
    }
}
