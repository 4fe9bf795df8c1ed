//! Formats plan nodes and expressions as text, for EXPLAIN.

use std::fmt::{self, Write};

use pigbook_data::{Schema, Type, Value};

use crate::{BagOp, EquiJoinKind, Expr, ExprKind, Relation, RelationOp, RowOp, SortExpr};

impl Relation {
    /// Returns a one-line description of this node's operation.
    pub fn describe(&self) -> String {
        let rows = |input: usize| &self.inputs[input].schema;
        match &self.op {
            RelationOp::Load(load) => {
                let (location, loader) = (&load.location, &load.loader);
                format!("load '{location}' with {loader}, parsing {}", parsed(&self.schema))
            }
            RelationOp::Values(rows) => format!("{} rows in memory", rows.len()),
            RelationOp::Row(step) => step.describe(rows(0)),
            RelationOp::Group { keys, .. } => {
                let keys = keys.iter().enumerate().map(|(at, key)| text(key, rows(at)));
                format!("group into bags by {}", joined(keys, " and "))
            }
            RelationOp::Aggregate { keys, folds } => {
                let folds =
                    joined(folds.iter().map(|fold| format!("{fold:?}").to_lowercase()), ", ");
                format!("aggregate by the first {keys} column(s), building no bags: {folds}")
            }
            RelationOp::Accumulate { keys, call } => {
                format!("accumulate {} by {}", text(call, rows(0)), list(keys, rows(0)))
            }
            RelationOp::Join { left, right, kind, .. } => {
                let kind = match kind {
                    EquiJoinKind::Inner => "inner",
                    EquiJoinKind::Left => "left outer",
                    EquiJoinKind::Right => "right outer",
                    EquiJoinKind::Full => "full outer",
                };
                format!("{kind} join where ({}) = ({})", list(left, rows(0)), list(right, rows(1)))
            }
            RelationOp::Cross => "pair every row with every other".to_owned(),
            RelationOp::Stream(stream) => format!("stream through `{}`", stream.command),
            RelationOp::Union => "union".to_owned(),
            RelationOp::Distinct => "distinct".to_owned(),
            RelationOp::Order(keys) => order_text(keys, rows(0)),
            RelationOp::Limit(count) => format!("limit to {}", text(count, rows(0))),
            RelationOp::Rank { .. } => "number the rows".to_owned(),
        }
    }
}

fn parsed(schema: &Schema) -> String {
    if schema.element().is_some() {
        return "whole rows".to_owned();
    }
    let used = (0..schema.width()).filter(|&at| schema.column(at) != Type::Null);
    match joined(used.map(|at| column_name(schema, at)), ", ") {
        names if names.is_empty() => "no field".to_owned(),
        names => names,
    }
}

impl RowOp {
    /// Returns a one-line description of the operation. `rows` is its input's schema.
    pub fn describe(&self, rows: &Schema) -> String {
        match self {
            RowOp::Project(exprs) => format!("generate {}", list(exprs, rows)),
            RowOp::Filter(condition) => format!("filter by {}", text(condition, rows)),
            RowOp::Unnest(columns) => {
                format!("flatten {}", joined(columns.iter().map(|&at| column_name(rows, at)), ", "))
            }
        }
    }
}

pub(crate) fn order_text(keys: &[SortExpr], rows: &Schema) -> String {
    let key = |key: &SortExpr| text(&key.value, rows) + if key.descending { " desc" } else { "" };
    format!("order by {}", joined(keys.iter().map(key), ", "))
}

fn column_name(rows: &Schema, index: usize) -> String {
    match rows.fields().get(index).and_then(|field| field.name.as_deref()) {
        _ if rows.element().is_some() => "*".to_owned(),
        Some(name) => name.to_owned(),
        None => format!("${index}"),
    }
}

fn joined(parts: impl Iterator<Item = String>, separator: &str) -> String {
    parts.collect::<Vec<_>>().join(separator)
}

fn list(exprs: &[Expr], rows: &Schema) -> String {
    joined(exprs.iter().map(|expr| text(expr, rows)), ", ")
}

fn text(expr: &Expr, rows: &Schema) -> String {
    let mut out = String::new();
    // Writing to a string cannot fail.
    let _ = write_expr(expr, rows, &mut out);
    out
}

fn write_expr(expr: &Expr, rows: &Schema, out: &mut String) -> fmt::Result {
    let operand = |at: usize| text(&expr.operands[at], rows);
    let all = || list(&expr.operands, rows);
    let between = |word: &str| joined((0..expr.operands.len()).map(operand), word);
    match &expr.kind {
        ExprKind::Column(index) => out.write_str(&column_name(rows, *index)),
        ExprKind::Literal(Value::Null) if expr.ty == Type::Null => out.write_str("_"),
        ExprKind::Literal(Value::Null) => out.write_str("null"),
        ExprKind::Literal(Value::Chararray(text)) => {
            out.write_str(&pigbook_data::text::excerpt(text.as_bytes()))
        }
        ExprKind::Literal(value) => write!(out, "{value}"),
        ExprKind::Scalar(relation, _) => write!(out, "the value of {}", relation.label.alias),
        ExprKind::Cast { .. } => write!(out, "({}){}", expr.ty.name(), operand(0)),
        ExprKind::Arithmetic(operator) => {
            write!(out, "({} {} {})", operand(0), operator.sign(), operand(1))
        }
        ExprKind::Mean => write!(out, "({} / {})", operand(0), operand(1)),
        ExprKind::Negate => write!(out, "-{}", operand(0)),
        ExprKind::Compare(operator) => {
            write!(out, "{} {} {}", operand(0), operator.sign(), operand(1))
        }
        ExprKind::InList(_) => {
            write!(out, "{} in a set of {} values", operand(0), expr.operands.len() - 1)
        }
        ExprKind::IsNull => write!(out, "{} is null", operand(0)),
        ExprKind::Incomplete => write!(out, "{} has a null", operand(0)),
        ExprKind::Not => write!(out, "not ({})", operand(0)),
        ExprKind::And => write!(out, "({})", between(" and ")),
        ExprKind::Or => write!(out, "({})", between(" or ")),
        ExprKind::Case => {
            let branch = |at| format!("{} ? {} : ", operand(2 * at), operand(2 * at + 1));
            let last = expr.operands.len() - 1;
            write!(out, "({}{})", joined((0..last / 2).map(branch), ""), operand(last))
        }
        ExprKind::Field(index) => write!(out, "{}.${index}", operand(0)),
        ExprKind::Rest(index) => write!(out, "{}.(${index} ..)", operand(0)),
        ExprKind::Tuple => write!(out, "({})", all()),
        ExprKind::Coalesce => write!(out, "COALESCE({})", all()),
        ExprKind::Canonical(_) => write!(out, "canonical({})", all()),
        ExprKind::Shape => write!(out, "shape({})", all()),
        ExprKind::Mode => write!(out, "mode({})", all()),
        ExprKind::Splice => write!(out, "splice({})", all()),
        ExprKind::Lookup(key) | ExprKind::LookupInText(key) => {
            write!(out, "{}#'{key}'", operand(0))
        }
        ExprKind::UserCall(function) => {
            let interface = function.batching().map(|it| format!(" as {:?}", it.interface));
            write!(out, "{}({}){}", function.name(), all(), interface.unwrap_or_default())
        }
        ExprKind::Call(function) => write!(out, "{}({})", function.name(), all()),
        ExprKind::Fold(fold) => write!(out, "{}({})", format!("{fold:?}").to_lowercase(), all()),
        ExprKind::Bag(op) => {
            let items = expr.operands[0].schema();
            let action = match op {
                BagOp::Step(step) => step.describe(&items),
                BagOp::Order(keys) => order_text(keys, &items),
                BagOp::Distinct => "distinct".to_owned(),
                BagOp::Limit => format!("limit to {}", operand(1)),
                BagOp::Cross => return write!(out, "cross({})", all()),
            };
            write!(out, "{}{{{action}}}", operand(0))
        }
        ExprKind::Assert(_) => write!(out, "assert({})", operand(0)),
        ExprKind::Rows | ExprKind::OrEmpty | ExprKind::WarnOfNulls(_) => {
            write_expr(&expr.operands[0], rows, out)
        }
    }
}
