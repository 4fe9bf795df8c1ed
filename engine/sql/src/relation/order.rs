//! ORDER, LIMIT and RANK, and the order of rows that they depend on.
//!
//! A table of SQL has no order. So a CTE carries the keys of its order as columns, but only if a
//! later statement needs them.

use pigbook_data::Type;
use pigbook_plan::{BagOp, Expr, ExprKind, PigOperator, Relation, RelationOp, SortExpr};
use sqlparser::ast::OrderByExpr;

use super::{Rows, substitute};
use crate::Result;
use crate::expr::{Binding, KeyUse, Value};
use crate::syntax::{order_by, ordered_by, template};
use crate::translator::Translator;

/// How much of the order of a node's rows its readers depend on.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Eq, Ord)]
pub(crate) enum OrderNeed {
    #[default]
    Nothing,
    /// The order that an ORDER gave them, if any.
    Sorted,
    /// Also the order of the lines in their files.
    All,
}

/// The functions whose result depends on the order of the bag that is their first argument.
const READ_IN_ORDER: &str =
    "BagToString BagToTuple Over Stitch TOMAP COV COR ExtremalTupleByNthField MaxTupleBy1stField";

/// Returns the bag whose order decides the value of `expr`, if there is one.
fn ordered_operand(expr: &Expr) -> Option<&Expr> {
    match &expr.kind {
        ExprKind::Bag(BagOp::Limit) => expr.operands.first(),
        ExprKind::Call(it) if matches!(it.name(), "TOP" | "Top") => expr.operands.get(2),
        ExprKind::Call(it) if READ_IN_ORDER.split(' ').any(|name| name == it.name()) => {
            expr.operands.first().filter(|bag| matches!(bag.ty, Type::Bag(_)))
        }
        _ => None,
    }
}

fn is_sorted_in_block(bag: &Expr) -> bool {
    match bag.kind {
        ExprKind::Bag(BagOp::Order(_) | BagOp::Distinct) => true,
        ExprKind::Bag(BagOp::Step(_) | BagOp::Limit) | ExprKind::OrEmpty => {
            is_sorted_in_block(&bag.operands[0])
        }
        _ => false,
    }
}

impl Translator<'_> {
    /// Finds what each node must keep of its order. The last of `nodes` is the output.
    pub(super) fn find_order_needs(&mut self, nodes: &[Relation]) {
        let mut bags = OrderNeed::Sorted;
        for expr in nodes.iter().flat_map(|node| node.op.expressions()) {
            expr.any(&mut |part| {
                if let Some(bag) = ordered_operand(part) {
                    bags = OrderNeed::All;
                    self.reads_bag_order |= !is_sorted_in_block(bag);
                }
                // Its sums follow the order of its bag, if there is one.
                if matches!(&part.kind, ExprKind::Call(it) if it.name() == "ScoreGenerator") {
                    bags = OrderNeed::All;
                }
                false
            });
        }
        self.order_needs.extend(nodes.last().map(|output| (output.clone(), OrderNeed::Sorted)));
        for node in nodes.iter().rev() {
            let own = *self.order_needs.entry(node.clone()).or_default();
            let passed = match &node.op {
                RelationOp::Row(_) => own,
                RelationOp::Order(_) if own == OrderNeed::All => own,
                RelationOp::Rank { ties, .. } if !ties.is_empty() => own.max(OrderNeed::Sorted),
                RelationOp::Rank { .. } | RelationOp::Limit(_) => OrderNeed::All,
                RelationOp::Group { .. } => bags,
                _ => OrderNeed::Nothing,
            };
            for input in &node.inputs {
                let need = self.order_needs.entry(input.clone()).or_default();
                *need = passed.max(*need);
            }
        }
    }

    pub fn order_by(&mut self, keys: &[SortExpr], scope: &[Binding]) -> Result<Vec<OrderByExpr>> {
        let mut sort_key = |key: &SortExpr| {
            let value = self.value(&key.value, scope)?;
            Ok(order_by(self.key(value, KeyUse::Order)?, key.descending))
        };
        keys.iter().map(&mut sort_key).collect()
    }

    pub(super) fn order(&mut self, node: &Relation, keys: &[SortExpr]) -> Result<Rows> {
        let mut rows = self.table(&node.inputs[0])?;
        let keys = keys.iter().map(|key| key.map(|value| substitute(value, &rows.columns)));
        let mut keys: Vec<SortExpr> = keys.collect();
        // Pigbook's sort is stable, so the earlier order breaks ties.
        if self.order_needs[node] == OrderNeed::All {
            keys.append(&mut rows.order);
        }
        if node.label.kind == PigOperator::Order {
            rows.select.order_by = self.order_by(&keys, &rows.scope)?;
        }
        Ok(Rows { order: keys, is_sorted: true, ..rows })
    }

    pub(super) fn limit(&mut self, node: &Relation, count: &Expr) -> Result<Rows> {
        let mut rows = self.table(&node.inputs[0])?;
        rows.select.limit = self.limit_count(count)?;
        if rows.select.limit.is_some() {
            rows.select.order_by = self.whole_order(&rows, "LIMIT")?;
        }
        Ok(rows)
    }

    /// Translates RANK. `keys` is the number of keys after BY, which lead its input's order.
    pub(super) fn rank(&mut self, node: &Relation, keys: usize, is_dense: bool) -> Result<Rows> {
        let input = &node.inputs[0];
        let mut rows = if keys > 0 { self.translated[input].clone() } else { self.table(input)? };
        let (function, order) = match (keys, is_dense) {
            (0, _) => ("row_number() OVER ()", self.whole_order(&rows, "RANK")?),
            (_, true) => ("dense_rank() OVER ()", self.order_by(&rows.order[..keys], &rows.scope)?),
            (_, false) => ("rank() OVER ()", self.order_by(&rows.order[..keys], &rows.scope)?),
        };
        let rank = self.call("rank", [ordered_by(template(function, []), order)])?;
        let rank = rows.add(Value::new(rank, &Type::Long));
        rows.columns.insert(0, rank);
        Ok(rows)
    }

    fn whole_order(&mut self, rows: &Rows, operator: &str) -> Result<Vec<OrderByExpr>> {
        if rows.order.is_empty() {
            let what = format!("{operator} on rows whose order Pig does not define");
            return Err(self.refusal(what).hint("ORDER the rows first"));
        }
        self.order_by(&rows.order, &rows.scope)
    }
}
