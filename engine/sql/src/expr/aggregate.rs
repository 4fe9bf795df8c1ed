//! Aggregates. On the bag of a GROUP they are SQL's own, and on any other bag they read a list.

use pigbook_data::{self as data, Type};
use pigbook_functions::aggregate::AggregateKind;
use pigbook_plan::{BagOp, Expr, ExprKind, RowOp, SortExpr};

use super::{Binding, KeyUse, Value};
use crate::relation::{Rows, substitute};
use crate::syntax::{self, Sql, all_of, call, case, ordered_by, template};
use crate::translator::Translator;
use crate::{Dialect, Result};

/// The rows of one group in a SELECT with GROUP BY, after any nested FILTER, ORDER and projection.
#[derive(Clone)]
pub(crate) struct GroupRows {
    /// The columns of the SELECT's input, which `columns` and `order` read.
    pub scope: Vec<Binding>,
    pub columns: Vec<Expr>,
    pub condition: Option<Sql>,
    pub order: Vec<SortExpr>,
    /// Whether the rows have one field, and only its distinct values count.
    pub is_distinct: bool,
}

impl GroupRows {
    pub fn new(input: &Rows, columns: Vec<Expr>, order: Vec<SortExpr>) -> Self {
        Self { scope: input.scope.clone(), columns, condition: None, order, is_distinct: false }
    }
}

/// Adds a FILTER clause to the call of an aggregate.
fn filtered(mut aggregate: Sql, rows: &GroupRows) -> Sql {
    if let Sql::Function(function) = &mut aggregate {
        function.filter = rows.condition.clone().map(Box::new);
    }
    aggregate
}

impl Translator<'_> {
    /// Returns the rows of a group that `bag` stands for, if SQL's aggregates can read them.
    pub(super) fn group_rows(
        &mut self,
        bag: &Expr,
        scope: &[Binding],
    ) -> Result<Option<GroupRows>> {
        let operator = match &bag.kind {
            ExprKind::Column(at) => {
                let Some(Binding::Group(rows)) = scope.get(*at) else { return Ok(None) };
                return Ok(Some((**rows).clone()));
            }
            ExprKind::OrEmpty => return self.group_rows(&bag.operands[0], scope),
            ExprKind::Bag(operator) => operator,
            _ => return Ok(None),
        };
        let Some(rows) = self.group_rows(&bag.operands[0], scope)? else { return Ok(None) };
        let over_rows = |expr: &Expr| substitute(expr, &rows.columns);
        let is_computed =
            |expr: &Expr| !matches!(expr.kind, ExprKind::Column(_) | ExprKind::Field(_));
        Ok(match operator {
            BagOp::Step(RowOp::Project(exprs)) => {
                let is_same = matches!(&exprs[..], [only] if is_same_value(only));
                let can_follow = !rows.is_distinct || is_same;
                can_follow.then(|| GroupRows {
                    columns: exprs.iter().map(over_rows).collect(),
                    ..rows.clone()
                })
            }
            BagOp::Step(RowOp::Filter(test)) if !rows.columns.iter().any(is_computed) => {
                let test = self.value_as(&over_rows(test), &Type::Boolean, &rows.scope)?;
                Some(GroupRows {
                    condition: all_of(rows.condition.clone().into_iter().chain([test])),
                    ..rows
                })
            }
            BagOp::Order(keys) if !rows.is_distinct => {
                let keys = keys.iter().map(|key| key.map(over_rows));
                Some(GroupRows { order: keys.chain(rows.order.clone()).collect(), ..rows.clone() })
            }
            BagOp::Distinct if rows.columns.len() == 1 && bag.schema().element().is_none() => {
                Some(GroupRows { is_distinct: true, ..rows })
            }
            _ => None,
        })
    }

    /// Builds the bag of a group's rows, with the field names of `ty`.
    pub(super) fn collect(&mut self, rows: &GroupRows, ty: &Type) -> Result<Value> {
        if self.reads_bag_order && rows.order.is_empty() {
            let hint = "Pig does not define that order; sort the bag with a nested ORDER";
            return Err(self.refusal("the order of this bag's tuples").hint(hint));
        }
        let columns = self.values(&rows.columns, &rows.scope)?;
        let row = self.row(columns, &Value::new(syntax::column("_"), ty).schema());
        let ty = Type::bag(row.schema());
        let sql = if self.dialect == Dialect::Spark {
            self.collect_in_spark(rows, row)?
        } else {
            let order = self.order_by(&rows.order, &rows.scope)?;
            let list = filtered(ordered_by(call("list", [row.sql]), order), rows);
            let empty = self.list(Vec::new());
            if rows.condition.is_some() { call("coalesce", [list, empty]) } else { list }
        };
        Ok(Value { sql, ty })
    }

    /// Spark's aggregates have no ORDER BY, so the sort keys are collected too.
    fn collect_in_spark(&mut self, rows: &GroupRows, row: Value) -> Result<Sql> {
        if rows.order.is_empty() {
            return Ok(filtered(call("collect_list", [row.sql]), rows));
        }
        let mut fields = vec![row];
        for key in &rows.order {
            fields.push(self.value(&key.value, &rows.scope)?);
        }
        let keyed = self.tuple(fields, &data::Schema::closed([]));
        let schema = keyed.schema();
        let key = |(at, key): (usize, &SortExpr)| key.map(|_| Expr::column(&schema, at + 1));
        let keys: Vec<SortExpr> = rows.order.iter().enumerate().map(key).collect();
        let all = Value::new(filtered(call("collect_list", [keyed.sql]), rows), &Type::bag(schema));
        let sorted = self.sort(all, &keys)?;
        Ok(self.map_items(sorted, |this, keyed| this.field(&keyed, 0))?.sql)
    }

    /// Counts the tuples of a bag, or the entries of a map.
    pub(super) fn size(&mut self, bag: &Expr, scope: &[Binding]) -> Result<Sql> {
        if let Some(rows) = self.group_rows(bag, scope)?.filter(|rows| !rows.is_distinct) {
            return Ok(filtered(template("count(*)", []), &rows));
        }
        let bag = self.value(bag, scope)?;
        let is_map = matches!(bag.ty, Type::Map(_));
        self.call("list_size", [if is_map { call("map_keys", [bag.sql]) } else { bag.sql }])
    }

    pub(super) fn fold(
        &mut self,
        kind: AggregateKind,
        bag: &Expr,
        scope: &[Binding],
    ) -> Result<Sql> {
        let projection = match &bag.kind {
            ExprKind::Bag(BagOp::Step(RowOp::Project(exprs))) => exprs.first(),
            _ => None,
        };
        if kind == AggregateKind::Count
            && let Some(ExprKind::Literal(data::Value::Boolean(_))) = projection.map(|it| &it.kind)
        {
            return self.size(&bag.operands[0], scope);
        }
        let rows = self.group_rows(bag, scope)?;
        if let Some(rows) = rows.filter(|rows| !rows.is_distinct || kind == AggregateKind::Count) {
            return self.aggregate(kind, &rows);
        }
        let (ty, first) = (bag.schema().column(0), Expr::column(&bag.schema(), 0));
        let source =
            self.value(if projection.is_some() { &bag.operands[0] } else { bag }, scope)?;
        let values = self.map_items(source, |this, row| {
            let scope = this.row_scope(&row)?;
            this.value(projection.unwrap_or(&first), &scope)
        })?;
        self.call_aggregate("list_", kind, &ty, values.sql)
    }

    fn aggregate(&mut self, kind: AggregateKind, rows: &GroupRows) -> Result<Sql> {
        let value = self.value(&rows.columns[0], &rows.scope)?;
        if kind == AggregateKind::Count {
            let count = match rows.is_distinct {
                true => template("count(DISTINCT $1)", [self.key(value, KeyUse::Equality)?]),
                false => call("count", [value.sql]),
            };
            return Ok(filtered(count, rows));
        }
        // A macro takes no FILTER clause, but every aggregate ignores nulls.
        let (ty, value) = (value.ty, value.sql);
        let value = match &rows.condition {
            Some(condition) => case(vec![(condition.clone(), value)], None),
            None => value,
        };
        self.call_aggregate("", kind, &ty, value)
    }

    /// Calls the definition of an aggregate. `form` is `list_` if the values are a list.
    pub(super) fn call_aggregate(
        &mut self,
        form: &str,
        kind: AggregateKind,
        ty: &Type,
        values: Sql,
    ) -> Result<Sql> {
        let mut arguments = vec![values];
        let name = match kind {
            AggregateKind::Count => "count".to_owned(),
            AggregateKind::Sum => format!("sum_{}", ty.name()),
            AggregateKind::Min | AggregateKind::Max => {
                let name = if kind == AggregateKind::Min { "min" } else { "max" };
                match ty {
                    _ if KeyUse::Order.is_plain(ty) => name.to_owned(),

                    _ => format!("{name}_{}", ty.name()),
                }
            }
            AggregateKind::Quantile(fraction) => {
                arguments.push(self.literal(&data::Value::Double(fraction), &Type::Double)?);
                "quantile".to_owned()
            }
            _ => return Err(self.refusal("a variance, a deviation or a correlation")),
        };
        let what = format!("this aggregate of {}s", ty.name());
        self.call_for(what, &format!("{form}{name}"), arguments)
    }

    pub(super) fn mean(&mut self, expr: &Expr, scope: &[Binding]) -> Result<Sql> {
        if expr.ty != Type::Double {
            let arguments =
                vec![self.sql(&expr.operands[0], scope)?, self.sql(&expr.operands[1], scope)?];
            return self.call_for("AVG of big numbers", "mean_bigdecimal", arguments);
        }
        let [sum, count] = [0, 1].map(|at| self.sql(&expr.operands[at], scope));
        Ok(match sum? {
            Sql::Function(mut sum) if sum.name.to_string() == "sum" => {
                sum.name = sqlparser::ast::Ident::new("avg").into();
                Sql::Function(sum)
            }
            sum => template("$1 / $2", [sum, count?]),
        })
    }
}

/// Returns whether a projection of one field gives that field unchanged.
fn is_same_value(expr: &Expr) -> bool {
    match expr.kind {
        ExprKind::WarnOfNulls(_) => is_same_value(&expr.operands[0]),
        ref kind => matches!(kind, ExprKind::Column(0)),
    }
}
