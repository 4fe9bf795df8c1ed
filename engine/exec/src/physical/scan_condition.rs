//! Describes the FILTERs after a LOAD to a user's loader, which may skip partitions by them.

use pigbook_data::{RunContext, Schema, Type};
use pigbook_plan::{ComparisonOp, Expr, ExprKind, Relation, RelationOp, RowOp, inputs_first};
use pigbook_storage::ScanCondition;

use super::PhysicalPlanner;
use crate::eval::{LazyBatch, evaluate};

impl PhysicalPlanner<'_> {
    /// Returns what the filters directly after `load` require of its rows. It stops at a filter that
    /// must see every row: a SAMPLE or an ASSERT.
    pub(super) fn scan_condition(&self, load: &Relation) -> ScanCondition {
        // Discard warnings from evaluating constants here, since the filter will raise them itself.
        let env = self.env.without_warnings();
        let nodes = inputs_first(&Vec::from_iter(self.consumers.keys().cloned()));
        let (mut node, mut parts) = (load, Vec::new());
        while !self.hints.counts_every_statement
            && self.consumers[node] == 1
            && let Some(reader) = nodes.iter().find(|it| it.inputs.contains(node))
            && let RelationOp::Row(RowOp::Filter(condition)) = self.operation(reader)
            && !(condition.counts_calls() || matches!(condition.kind, ExprKind::Assert(_)))
        {
            parts.push(translate(&condition, &load.schema, &env));
            node = reader;
        }
        ScanCondition::And(parts)
    }
}

fn translate(condition: &Expr, schema: &Schema, env: &RunContext) -> ScanCondition {
    use ComparisonOp::*;
    let compare = |field: &Expr, symbol, other: &Expr| {
        let index = field_index(field, schema)?;
        (other.reads_only(|_| false) && other.is_deterministic()).then_some(())?;
        let constant = evaluate(other, &LazyBatch::new(Vec::new(), 1), env).ok()?.value(0);
        (!constant.is_null()).then_some(ScanCondition::Compare(index, symbol, constant))
    };
    let all = || condition.operands.iter().map(|it| translate(it, schema, env)).collect();
    match (&condition.kind, &condition.operands[..]) {
        (ExprKind::And, _) => Some(ScanCondition::And(all())),
        (ExprKind::Or, _) => Some(ScanCondition::Or(all())),
        (ExprKind::InList(_), [field, choices @ ..]) => {
            let choices = choices.iter().map(|choice| compare(field, "==", choice));
            choices.collect::<Option<_>>().map(ScanCondition::Or)
        }
        (ExprKind::Compare(comparison), [left, right]) => {
            let (symbol, flipped) = match comparison {
                Equal => ("==", "=="),
                NotEqual => ("!=", "!="),
                Less => ("<", ">"),
                LessOrEqual => ("<=", ">="),
                Greater => (">", "<"),
                GreaterOrEqual => (">=", "<="),
            };
            compare(left, symbol, right).or_else(|| compare(right, flipped, left))
        }
        _ => None,
    }
    .unwrap_or(ScanCondition::Unknown)
}

/// Returns the field of the LOAD that `expr` reads, if it does so without changing the value.
fn field_index(expr: &Expr, schema: &Schema) -> Option<usize> {
    match (&expr.kind, &expr.operands[..], schema.element()) {
        (ExprKind::Column(index), _, None) => Some(*index),
        (ExprKind::Field(index), [Expr { kind: ExprKind::Column(_), .. }], Some(_)) => Some(*index),
        (ExprKind::Cast { .. }, [value], _)
            if value.ty == Type::Dyn || (value.ty == Type::Int && expr.ty == Type::Long) =>
        {
            field_index(value, schema)
        }
        _ => None,
    }
}
