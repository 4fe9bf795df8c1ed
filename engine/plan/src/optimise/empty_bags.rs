//! Finds the inputs of a COGROUP without which a group is dropped.

use std::cmp::Ordering;
use std::collections::HashMap;

use pigbook_data::Value;
use pigbook_functions::aggregate::AggregateKind;

use super::groups::{GroupProjectPattern, beneath_unnest};
use crate::{ComparisonOp, Expr, ExprKind, Relation, RelationOp, RowOp};

/// The inputs of a COGROUP that act as if they were marked INNER: later steps drop every group in
/// which the bag of one is empty.
#[derive(Default)]
pub struct InnerInputs {
    pub inputs: Vec<usize>,
    /// The COGROUP and those steps. Only their counts change if such groups are left out.
    pub nodes: Vec<Relation>,
}

/// Returns the inner inputs of each COGROUP that has some. `consumers` counts each node's readers.
pub fn inner_inputs(consumers: &HashMap<Relation, usize>) -> HashMap<Relation, InnerInputs> {
    let mut all = HashMap::<_, InnerInputs>::new();
    for last in consumers.keys() {
        let Some((group, inputs)) = inner_inputs_beneath(last, consumers) else { continue };
        let steps =
            std::iter::successors(Some(last), |node| (*node != group).then(|| &node.inputs[0]));
        let inner = all.entry(group.clone()).or_default();
        inner.nodes.extend(steps.cloned());
        inner.inputs.extend(inputs);
        inner.inputs.sort_unstable();
    }
    all
}

fn inner_inputs_beneath<'a>(
    node: &'a Relation,
    consumers: &HashMap<Relation, usize>,
) -> Option<(&'a Relation, Vec<usize>)> {
    let (projection, flattened) = match &node.op {
        RelationOp::Row(RowOp::Unnest(bags)) => (beneath_unnest(node, bags).0, &bags[..]),
        _ => (node, &[][..]),
    };
    let GroupProjectPattern { group, filters, exprs, .. } = GroupProjectPattern::of(projection)?;
    let mut steps =
        std::iter::successors(Some(node), |step| (*step != group).then(|| &step.inputs[0])).skip(1);
    let conditions = || filters.iter().map(|(condition, _)| *condition);
    if !(steps.all(|step| consumers[step] == 1) && conditions().all(Expr::is_pure)) {
        return None;
    }
    let flattened = if exprs.iter().all(Expr::is_pure) { flattened } else { &[] };
    let is_inner = |input: &usize| {
        conditions().any(|condition| rejects_empty_bag(condition, input + 1))
            || flattened.iter().any(|&at| is_empty_with(&exprs[at], input + 1))
    };
    let inputs = Vec::from_iter((0..group.inputs.len()).filter(is_inner));
    (group.inputs.len() > 1 && !inputs.is_empty()).then_some((group, inputs))
}

/// Returns whether `condition` is false or null for every group whose column `bag` is empty.
pub(super) fn rejects_empty_bag(condition: &Expr, bag: usize) -> bool {
    match condition.kind {
        ExprKind::And => condition.operands.iter().any(|part| rejects_empty_bag(part, bag)),
        ExprKind::Or => condition.operands.iter().all(|part| rejects_empty_bag(part, bag)),
        _ => matches!(if_empty(condition, bag), Some(Value::Null | Value::Boolean(false))),
    }
}

/// Returns whether `expr` is an empty bag whenever the column `bag` is.
fn is_empty_with(expr: &Expr, bag: usize) -> bool {
    match expr.kind {
        ExprKind::Column(at) => at == bag,
        ExprKind::OrEmpty | ExprKind::Bag(_) => is_empty_with(&expr.operands[0], bag),
        _ => false,
    }
}

/// Returns the value that `expr` has if the column `bag` is empty, or `None` if that is not known.
/// Every integer is returned as a long.
fn if_empty(expr: &Expr, bag: usize) -> Option<Value> {
    let operand = |at: usize| if_empty(&expr.operands[at], bag);
    let is_empty = || is_empty_with(&expr.operands[0], bag);
    Some(match &expr.kind {
        ExprKind::Literal(Value::Int(number)) => Value::Long((*number).into()),
        ExprKind::Literal(value @ Value::Long(_)) => value.clone(),
        ExprKind::Cast { .. } if expr.ty == pigbook_data::Type::Long => operand(0)?,
        ExprKind::Fold(AggregateKind::Count) if is_empty() => Value::Long(0),
        ExprKind::Fold(_) if is_empty() => Value::Null,
        ExprKind::Call(_) if expr.is_bag_size() && is_empty() => match expr.ty {
            pigbook_data::Type::Boolean => Value::Boolean(true),
            _ => Value::Long(0),
        },
        ExprKind::Not => match operand(0)? {
            Value::Boolean(flag) => Value::Boolean(!flag),
            other => other,
        },
        ExprKind::Compare(operator) => match (operand(0), operand(1)) {
            (Some(Value::Null), _) | (_, Some(Value::Null)) => Value::Null,
            (Some(Value::Long(a)), Some(Value::Long(b))) => {
                Value::Boolean(holds(*operator, a.cmp(&b)))
            }
            _ => return None,
        },
        _ => return None,
    })
}

fn holds(operator: ComparisonOp, order: Ordering) -> bool {
    match operator {
        ComparisonOp::Equal => order.is_eq(),
        ComparisonOp::NotEqual => order.is_ne(),
        ComparisonOp::Less => order.is_lt(),
        ComparisonOp::LessOrEqual => order.is_le(),
        ComparisonOp::Greater => order.is_gt(),
        ComparisonOp::GreaterOrEqual => order.is_ge(),
    }
}
