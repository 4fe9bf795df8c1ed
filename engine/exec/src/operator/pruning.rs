//! Finds the filter conditions that a loader can use to skip parts of a file.

use pigbook_data::RunContext;
use pigbook_plan::{ComparisonOp, Expr, ExprKind, RowOp};
use pigbook_storage::{PruningComparisonOp, PruningPredicate};

use super::Pipeline;
use crate::eval::{LazyBatch, evaluate};

/// Returns the predicates on single fields that a loader can use to skip data, taken from the
/// filters directly after the LOAD. It stops at a filter that must see every row: a SAMPLE, or one
/// that can fail, such as an ASSERT.
pub(super) fn pruning_predicates(pipeline: &Pipeline, env: &RunContext) -> Vec<PruningPredicate> {
    // Discard warnings from evaluating constants here, since the filter will raise them itself.
    let env = env.without_warnings();
    let conditions = pipeline.steps.iter().map_while(|stage| match &stage.step {
        RowOp::Filter(condition) if !(condition.can_fail() || condition.counts_calls()) => {
            Some(condition)
        }
        _ => None,
    });
    conditions.flat_map(|condition| predicates_of(condition, &env)).collect()
}

fn predicates_of(condition: &Expr, env: &RunContext) -> Vec<PruningPredicate> {
    match (&condition.kind, &condition.operands[..]) {
        (ExprKind::And, operands) => {
            operands.iter().flat_map(|it| predicates_of(it, env)).collect()
        }
        (ExprKind::Compare(comparison), [left, right]) => {
            predicate(*comparison, left, right, env).into_iter().collect()
        }
        _ => Vec::new(),
    }
}

fn predicate(
    comparison: ComparisonOp,
    left: &Expr,
    right: &Expr,
    env: &RunContext,
) -> Option<PruningPredicate> {
    use ComparisonOp::*;
    let (field, other, is_flipped) = match (&left.kind, &right.kind) {
        (ExprKind::Column(field), _) => (*field, right, false),
        (_, ExprKind::Column(field)) => (*field, left, true),
        _ => return None,
    };
    if !(other.reads_only(|_| false) && other.is_deterministic()) {
        return None;
    }
    let constant = evaluate(other, &LazyBatch::new(Vec::new(), 1), env).ok()?.value(0);
    let side = match (comparison, is_flipped) {
        (NotEqual, _) => return None,
        (Equal, _) => PruningComparisonOp::Exactly,
        (Less | LessOrEqual, false) | (Greater | GreaterOrEqual, true) => {
            PruningComparisonOp::AtMost
        }
        _ => PruningComparisonOp::AtLeast,
    };
    Some(PruningPredicate { field, side, constant })
}
