//! FOREACH, FILTER and FLATTEN.

use pigbook_data::{Schema, Type};
use pigbook_plan::{Expr, ExprKind, Relation, RowOp, SortExpr};

use super::{OrderNeed, Rows, substitute};
use crate::Result;
use crate::expr::Value;
use crate::syntax::all_of;
use crate::translator::Translator;

/// Returns whether an expression only picks and arranges columns, so that repeating it is free.
fn is_trivial(expr: &Expr) -> bool {
    use ExprKind::*;
    !expr.any(&mut |part| !matches!(part.kind, Column(_) | Literal(_) | Field(_) | Tuple))
}

impl Translator<'_> {
    pub(super) fn step(&mut self, node: &Relation, step: &RowOp) -> Result<Rows> {
        let mut rows = self.open_input(node)?;
        if self.order_needs[node] == OrderNeed::Nothing {
            rows.forget_order();
        }
        let mut uses = vec![usize::from(matches!(step, RowOp::Filter(_))); rows.columns.len()];
        step.expressions().iter().for_each(|expr| expr.visit_columns(&mut |at| uses[at] += 1));
        if rows.columns.iter().zip(uses).any(|(column, uses)| uses > 1 && !is_trivial(column)) {
            rows = self.subquery(rows)?;
        }
        match step {
            RowOp::Project(exprs) => {
                rows.columns = exprs.iter().map(|expr| substitute(expr, &rows.columns)).collect()
            }
            RowOp::Filter(condition) => {
                let condition = substitute(condition, &rows.columns);
                let condition = self.value_as(&condition, &Type::Boolean, &rows.scope)?;
                let select = &mut rows.select;
                let clause =
                    if rows.is_grouped { &mut select.having } else { &mut select.condition };
                *clause = all_of(clause.take().into_iter().chain([condition]));
            }
            RowOp::Unnest(columns) => {
                if rows.is_grouped {
                    rows = self.subquery(rows)?;
                }
                let keeps_order = self.order_needs[node] == OrderNeed::All;
                for &at in columns {
                    rows = self.unnest(rows, at, keeps_order)?;
                }
            }
        }
        Ok(rows)
    }

    /// Replaces the bag or map at `at` by each of its tuples in turn.
    fn unnest(&mut self, mut rows: Rows, at: usize, keeps_order: bool) -> Result<Rows> {
        let collection = self.value(&rows.columns[at], &rows.scope)?;
        let mut items = self.flattened(collection);
        let (is_open, is_numbered) =
            (items.schema().element().is_some(), keeps_order && !rows.order.is_empty());
        if is_numbered {
            let numbered = self.lambda(|this, [item, index]| {
                let fields =
                    vec![Value::new(item, &items.item_type()), Value::new(index, &Type::Long)];
                Ok(this.tuple(fields, &Schema::closed([])))
            })?;
            let ty = Type::bag(numbered.schema());
            items = Value::new(self.call("transform", [items.sql, numbered.sql])?, &ty);
        }
        let item = Value::new(self.call("unnest", [items.sql.clone()])?, &items.item_type());
        rows.columns[at] = rows.add(item);
        let mut rows = self.subquery(rows)?;
        let mut item = rows.columns[at].clone();
        if is_numbered {
            rows.order.push(SortExpr { value: item.clone().field(1), descending: false });
            item = item.field(0);
        }
        // The plan has a closed tuple here, even around a tuple of unknown width.
        rows.columns[at] = if is_open { Expr::tuple([item]) } else { item };
        Ok(rows)
    }
}
