//! Evaluates an expression, by dispatching on its kind.

use std::sync::Arc;

use arrow::array::{
    Array, BooleanArray, Float64Array, Int32Array, Int64Array, LargeBinaryArray, UInt32Array,
};
use arrow::compute;
use pigbook_data::cast::{self, CastFailures};
use pigbook_data::{Column, Error, RunContext, Type, Value, Warning, canonical, text};
use pigbook_functions::aggregate::AggregateKind;
use pigbook_plan::{Expr, ExprKind};

use super::operands::OperandEvaluator;
use super::{LazyBatch, arithmetic, bag, branch, compare, tuple};
use crate::error::Result;

pub(crate) fn evaluate(expr: &Expr, batch: &Arc<LazyBatch>, env: &RunContext) -> Result<Column> {
    compute(expr, batch, env).map_err(|failure| failure.or_span(expr.span))
}

fn compute(expr: &Expr, batch: &Arc<LazyBatch>, env: &RunContext) -> Result<Column> {
    let (ty, rows, eval) = (&expr.ty, batch.rows(), evaluator(env));
    if rows == 0 || *ty == Type::Null {
        return Ok(Column::nulls(ty.clone(), rows));
    }
    env.check_interrupt()?;
    let operand = |at: usize| evaluate(&expr.operands[at], batch, env);
    let operands = || evaluate_all(&expr.operands, batch, env);
    let column = match &expr.kind {
        ExprKind::Column(index) => batch.column(*index)?,
        ExprKind::Literal(value) => repeated(ty, value, rows)?,
        ExprKind::Scalar(..) => return Err(Error::bug("a scalar has not been computed").into()),
        // A constant is cast once. A cast of a number cannot warn, so no count is lost.
        ExprKind::Cast { .. }
            if rows > 1 && ty.is_number() && is_constant_number(&expr.operands[0]) =>
        {
            repeated(ty, &eval.constant(expr)?.value(0), rows)?
        }
        ExprKind::Cast { subject, required: false } => cast::cast(&operand(0)?, ty, subject, env)?,
        ExprKind::Cast { subject, required: true } => {
            required_cast(&operand(0)?, ty, subject, env)?
        }
        ExprKind::Arithmetic(operator) => {
            arithmetic::apply(*operator, &operand(0)?, &operand(1)?, env)?
        }
        // The sum and the count are of the same bag. It is evaluated once, so that it warns once.
        ExprKind::Mean if matches!(expr.operands[1].kind, ExprKind::Fold(AggregateKind::Count)) => {
            let values = evaluate(&expr.operands[1].operands[0], batch, env)?;
            let sum = cast::cast(&bag::fold(AggregateKind::Sum, &values)?, ty, "the sum", env)?;
            arithmetic::mean(&sum, &bag::fold(AggregateKind::Count, &values)?)?
        }
        ExprKind::Mean => arithmetic::mean(&operand(0)?, &operand(1)?)?,
        ExprKind::Negate => arithmetic::negate(&operand(0)?)?,
        ExprKind::Compare(operator) => {
            booleans(compare::apply(*operator, &expr.operands, batch, eval)?)
        }
        ExprKind::InList(keys) => booleans(compare::in_list(&expr.operands, keys, batch, eval)?),
        ExprKind::IsNull => booleans(compute::is_null(operand(0)?.array())?),
        ExprKind::Incomplete => booleans(tuple::incomplete(&operand(0)?)?),
        ExprKind::Not => booleans(compute::not(operand(0)?.booleans())?),
        ExprKind::And => booleans(branch::and_or(&expr.operands, false, batch, eval)?),
        ExprKind::Or => booleans(branch::and_or(&expr.operands, true, batch, eval)?),
        ExprKind::Case => branch::evaluate_case(expr, batch, eval)?,
        ExprKind::Coalesce => branch::coalesce(expr, batch, eval)?,
        ExprKind::Field(index) => tuple::field(&operand(0)?, *index)?,
        ExprKind::Rest(index) => tuple::rest(&operand(0)?, *index)?,
        ExprKind::Tuple => Column::tuples(&expr.schema(), &operands()?, None)?,
        ExprKind::Splice => tuple::splice(&operands()?, ty, rows, env)?,
        ExprKind::Lookup(key) => tuple::lookup(&operand(0)?, key)?,
        ExprKind::LookupInText(key) => {
            let mut failures = CastFailures::default();
            let found = cast::lookup_in_text(operand(0)?.bytes(), key, ty, env, &mut failures)?;
            failures.report(&format!("the map's value for '{key}'"), ty, env, |_| String::new())?;
            found
        }
        ExprKind::Rows => bag::rows_of(&operand(0)?, ty)?,
        ExprKind::Call(function) => function.call(&operands()?, rows, env)?,
        ExprKind::UserCall(function) => function.call(&operands()?, rows, env)?,
        ExprKind::Fold(fold) => bag::fold(*fold, &operand(0)?)?,
        ExprKind::Mode => bag::mode(&operand(0)?, env)?,
        ExprKind::Bag(op) => bag::apply(op, expr, batch, eval)?,
        ExprKind::OrEmpty => bag::or_empty(operand(0)?)?,
        ExprKind::WarnOfNulls(warning) => warn_of_nulls(operand(0)?, warning, env),
        ExprKind::Assert(error) => assert(expr, error, batch, env)?,
        ExprKind::Canonical(encoder) => encoder.encode(&operands()?, env)?,
        ExprKind::Shape => {
            let encoded = operand(0)?;
            let shapes = encoded.bytes().iter().map(|row| row.map(canonical::shape));
            Column::from_array(Type::Raw, LargeBinaryArray::from_iter(shapes))
        }
    };
    Ok(column.retyped(ty.clone()))
}

pub(crate) fn evaluate_all(
    exprs: &[Expr],
    batch: &Arc<LazyBatch>,
    env: &RunContext,
) -> Result<Vec<Column>> {
    evaluator(env).all(exprs, batch)
}

/// Evaluates the row count of a LIMIT.
pub(crate) fn limit(count: &Expr, env: &RunContext) -> Result<usize> {
    evaluator(env).limit(count)
}

fn evaluator(env: &RunContext) -> OperandEvaluator<'_> {
    OperandEvaluator { env, evaluate }
}

fn booleans(flags: BooleanArray) -> Column {
    Column::from_array(Type::Boolean, flags)
}

fn is_constant_number(expr: &Expr) -> bool {
    expr.ty.is_number() && matches!(expr.kind, ExprKind::Literal(_))
}

fn repeated(ty: &Type, value: &Value, rows: usize) -> Result<Column> {
    match value {
        Value::Null => Ok(Column::nulls(ty.clone(), rows)),
        Value::Boolean(flag) if *ty == Type::Boolean => Ok(booleans(branch::all(*flag, rows))),
        Value::Int(number) if *ty == Type::Int => {
            Ok(Column::from_array(Type::Int, Int32Array::from_value(*number, rows)))
        }
        Value::Long(number) if *ty == Type::Long => {
            Ok(Column::from_array(Type::Long, Int64Array::from_value(*number, rows)))
        }
        Value::Double(number) if *ty == Type::Double => {
            Ok(Column::from_array(Type::Double, Float64Array::from_value(*number, rows)))
        }
        _ => Ok(Column::from_values(ty, [value])?.repeat(&UInt32Array::from(vec![0; rows]))?),
    }
}

fn required_cast(column: &Column, to: &Type, subject: &str, env: &RunContext) -> Result<Column> {
    let strict = RunContext { strict: true, ..env.clone() };
    let hint = "give the field a number type in AS, so that such a value becomes null";
    Ok(cast::cast(column, to, subject, &strict).map_err(|error| error.hint(hint))?)
}

fn warn_of_nulls(column: Column, warning: &Warning, env: &RunContext) -> Column {
    if let Some(nulls) = column.null_buffer() {
        env.warnings.add(warning.clone().count(nulls.null_count()));
    }
    column
}

fn assert(expr: &Expr, error: &Error, batch: &Arc<LazyBatch>, env: &RunContext) -> Result<Column> {
    let holds = evaluate(&expr.operands[0], batch, env)?;
    let flags = holds.booleans();
    let Some(culprit) = (0..flags.len()).find(|&row| flags.is_null(row) || !flags.value(row))
    else {
        return Ok(holds);
    };
    let row = evaluate(&expr.operands[1], &batch.branch(vec![culprit as u32]), env)?.value(0);
    let row = text::excerpt(row.to_string().as_bytes());
    Err(Error { message: format!("{error}, on the row {row}"), ..Error::clone(error) }.into())
}
