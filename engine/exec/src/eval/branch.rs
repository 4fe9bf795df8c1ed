//! AND, OR, CASE and COALESCE. An operand that could fail, warn or be expensive is evaluated only
//! on the rows that need it.

use std::sync::Arc;

use arrow::array::{Array, BooleanArray, BooleanBufferBuilder};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use pigbook_data::{Column, Value};
use pigbook_plan::{ArithmeticOp, Expr, ExprKind};

use super::LazyBatch;
use super::operands::OperandEvaluator;
use crate::error::Result;

/// Evaluates OR if `decisive` is true, and AND if it is false. `decisive` is the operand value that
/// short-circuits.
pub(super) fn and_or(
    operands: &[Expr],
    decisive: bool,
    batch: &Arc<LazyBatch>,
    eval: OperandEvaluator,
) -> Result<BooleanArray> {
    let mut undecided = BooleanBuffer::new_set(batch.rows());
    let mut has_no_null = undecided.clone();
    for operand in operands {
        let flags = evaluate_where(operand, &undecided, batch, eval)?;
        undecided = &undecided & &!&rows_equal_to(&flags, decisive);
        if let Some(nulls) = flags.nulls() {
            has_no_null = &has_no_null & nulls.inner();
        }
    }
    // A row is null if no operand decided it and some operand was null.
    let decided = !&undecided;
    let nulls = Some(NullBuffer::new(&decided | &has_no_null)).filter(|it| it.null_count() > 0);
    Ok(BooleanArray::new(if decisive { decided } else { undecided }, nulls))
}

pub(super) fn evaluate_case(
    case: &Expr,
    batch: &Arc<LazyBatch>,
    eval: OperandEvaluator,
) -> Result<Column> {
    if let [condition, value, Expr { kind: ExprKind::Literal(Value::Null), .. }] = &*case.operands
        && is_cheap_and_infallible(value)
    {
        let chosen = rows_equal_to(eval.one(condition, batch)?.booleans(), true);
        return Ok(eval.one(value, batch)?.with_nulls(Some(&NullBuffer::new(chosen)))?);
    }
    let mut sources = vec![Column::nulls(case.ty.clone(), 1)];
    let mut picks = vec![(0, 0); batch.rows()];
    let mut open = BooleanBuffer::new_set(batch.rows());
    for branch in case.operands.chunks(2) {
        let mut chosen = open.clone();
        if let [condition, _] = branch {
            let flags = evaluate_where(condition, &open, batch, eval)?;
            chosen = &open & &rows_equal_to(&flags, true);
            open = &open & &rows_equal_to(&flags, false);
        }
        let (value, source) = (&branch[branch.len() - 1], sources.len());
        let rows = chosen.set_indices();
        if matches!(value.kind, ExprKind::Literal(_)) {
            rows.for_each(|row| picks[row] = (source, 0));
            sources.push(eval.constant(value)?);
        } else if is_cheap_and_infallible(value) {
            rows.for_each(|row| picks[row] = (source, row));
            sources.push(eval.one(value, batch)?);
        } else {
            rows.enumerate().for_each(|(at, row)| picks[row] = (source, at));
            sources.push(eval.one(value, &batch.branch(chosen.set_indices_u32().collect()))?);
        }
    }
    let sources: Vec<&dyn Array> = sources.iter().map(|column| &**column.array()).collect();
    Ok(Column::interleave(&case.ty, &sources, &picks)?)
}

pub(super) fn coalesce(
    expr: &Expr,
    batch: &Arc<LazyBatch>,
    eval: OperandEvaluator,
) -> Result<Column> {
    let mut sources = vec![eval.one(&expr.operands[0], batch)?];
    let Some(nulls) = sources[0].null_buffer() else { return Ok(sources.remove(0)) };
    let mut open: Vec<u32> = (!nulls.inner()).set_indices_u32().collect();
    let mut picks: Vec<_> = (0..batch.rows()).map(|row| (0, row)).collect();
    for operand in &expr.operands[1..] {
        let values = eval.one(operand, &batch.branch(open.clone()))?;
        (0..).zip(&open).for_each(|(at, &row)| picks[row as usize] = (sources.len(), at));
        open.retain(|&row| values.is_null(picks[row as usize].1));
        sources.push(values);
    }
    let sources: Vec<&dyn Array> = sources.iter().map(|column| &**column.array()).collect();
    Ok(Column::interleave(&expr.ty, &sources, &picks)?)
}

/// Evaluates `condition` for the `wanted` rows. Its values for other rows are unspecified.
fn evaluate_where(
    condition: &Expr,
    wanted: &BooleanBuffer,
    batch: &Arc<LazyBatch>,
    eval: OperandEvaluator,
) -> Result<BooleanArray> {
    if is_cheap_and_infallible(condition) || wanted.count_set_bits() == batch.rows() {
        return Ok(eval.one(condition, batch)?.booleans().clone());
    }
    let rows: Vec<u32> = wanted.set_indices_u32().collect();
    let found = eval.one(condition, &batch.branch(rows.clone()))?;
    let spread = |bits: &BooleanBuffer| {
        let mut all = BooleanBufferBuilder::new(batch.rows());
        all.append_n(batch.rows(), false);
        bits.set_indices().for_each(|at| all.set_bit(rows[at] as usize, true));
        all.finish()
    };
    let nulls = found.null_buffer().map(|nulls| NullBuffer::new(!&spread(&!nulls.inner())));
    Ok(BooleanArray::new(spread(found.booleans().values()), nulls))
}

/// Returns whether `expr` can be evaluated on all rows instead of a subset: it is cheap, and cannot
/// fail or warn.
fn is_cheap_and_infallible(expr: &Expr) -> bool {
    use ExprKind::*;
    !expr.any(&mut |part| match part.kind {
        Column(_) | Literal(_) | Compare(_) | IsNull | Incomplete | Not | And | Or | Case => false,
        Field(_) | Tuple | Negate => false,
        Arithmetic(operator) => {
            matches!(operator, self::ArithmeticOp::Divide | self::ArithmeticOp::Remainder)
        }
        Cast { .. } => !(part.ty.is_number() && part.operands[0].ty.is_number()) || part.can_fail(),
        _ => true,
    })
}

pub(super) fn all(flag: bool, rows: usize) -> BooleanArray {
    let values = if flag { BooleanBuffer::new_set(rows) } else { BooleanBuffer::new_unset(rows) };
    BooleanArray::new(values, None)
}

fn rows_equal_to(flags: &BooleanArray, wanted: bool) -> BooleanBuffer {
    let values = if wanted { flags.values().clone() } else { !flags.values() };
    flags.nulls().map_or(values.clone(), |nulls| &values & nulls.inner())
}

pub(crate) fn true_rows(flags: &Column) -> Vec<u32> {
    let wanted = rows_equal_to(flags.booleans(), true);
    let mut rows = Vec::with_capacity(wanted.count_set_bits());
    rows.extend(wanted.set_indices_u32());
    rows
}
