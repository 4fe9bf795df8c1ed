//! The lints about numbers, keys and patterns.

use pigbook_data::{Type, Value};
use pigbook_plan::{self as plan, Relation, RelationOp, RowOp};
use pigbook_syntax::Span;
use pigbook_syntax::ast::{
    ArithmeticOp, Expr, ExprKind, Literal, NestedOperator, OperatorKind, TypeDef,
};

use super::{BoundStatement, as_call};

/// The constant factor from which a product with an int field is likely to overflow, as seconds
/// since 1970 do when they become milliseconds.
const LARGE_FACTOR: u64 = 1000;

pub(super) fn integer_divisions(statement: &BoundStatement) -> Vec<Span> {
    let rounded = statement.expressions.iter().filter_map(|expr| match as_call(expr)? {
        ("ROUND" | "ROUND_TO" | "CEIL", [value, ..]) => Some(value),
        _ => None,
    });
    let fractions = [
        (Type::Float, TypeDef::Float),
        (Type::Double, TypeDef::Double),
        (Type::BigDecimal, TypeDef::BigDecimal),
    ];
    // The fields of a statement's input that hold a quotient from an earlier statement.
    let mut quotients = Vec::new();
    for operator in &statement.operators {
        let input = match &operator.kind {
            OperatorKind::Filter { input, .. } => input,
            OperatorKind::Foreach { input, block, .. } if block.is_empty() => input,
            _ => continue,
        };
        let Some(input) = statement.resolution.relation(input) else { continue };
        let is_quotient = |expr: &&Expr| {
            let bound = statement.resolution.expression(expr).map(|it| &it.kind);
            matches!(bound, Some(plan::ExprKind::Column(column)) if holds_quotient(input, *column))
        };
        let expressions = Expr::with_descendants(operator.expressions()).into_iter();
        quotients.extend(expressions.filter(is_quotient).map(|expr| expr.span));
    }
    let is_whole_division = |expr: &&Expr| {
        (matches!(expr.kind, ExprKind::Arithmetic { operator: ArithmeticOp::Divide, .. })
            || quotients.contains(&expr.span))
            && matches!(statement.ty(expr), Some(Type::Int | Type::Long))
    };
    let values = converted_to(statement, &fractions).into_iter().chain(rounded);
    values.filter(is_whole_division).map(|expr| expr.span).collect()
}

/// Returns whether a column is a copy of the result of a division.
fn holds_quotient(mut relation: &Relation, mut column: usize) -> bool {
    while let Some(input) = relation.inputs.first() {
        relation = match &relation.op {
            RelationOp::Row(RowOp::Project(exprs)) => match exprs.get(column).map(|it| &it.kind) {
                Some(plan::ExprKind::Column(source)) => {
                    column = *source;
                    input
                }
                kind => {
                    return matches!(kind, Some(plan::ExprKind::Arithmetic(ArithmeticOp::Divide)));
                }
            },
            RelationOp::Row(RowOp::Filter(_))
            | RelationOp::Distinct
            | RelationOp::Order(_)
            | RelationOp::Limit(_) => input,
            RelationOp::Join { .. } => {
                let side = usize::from(column >= input.schema.width());
                column -= side * input.schema.width();
                &relation.inputs[side]
            }
            _ => break,
        };
    }
    false
}

/// Returns the greatest magnitude that an int can have, if its constants set one.
fn greatest(value: &plan::Expr) -> Option<u64> {
    let operand = |at: usize| greatest(value.operands.get(at)?);
    match &value.kind {
        plan::ExprKind::Literal(Value::Int(number)) => Some(number.unsigned_abs().into()),
        plan::ExprKind::Literal(Value::Null) => Some(0),
        plan::ExprKind::Cast { .. } | plan::ExprKind::Negate => operand(0),
        plan::ExprKind::Case => value
            .operands
            .chunks(2)
            .try_fold(0, |most: u64, pair| Some(most.max(greatest(pair.last()?)?))),
        plan::ExprKind::Arithmetic(operator) => match operator {
            ArithmeticOp::Add | ArithmeticOp::Subtract => operand(0)?.checked_add(operand(1)?),
            ArithmeticOp::Multiply => operand(0)?.checked_mul(operand(1)?),
            ArithmeticOp::Divide => operand(0),
            ArithmeticOp::Remainder => operand(1),
        },
        _ => None,
    }
}

/// Finds each product of ints that shows signs of being large: it becomes a long afterwards, or it
/// has a large constant factor.
pub(super) fn int_products(statement: &BoundStatement) -> Vec<Span> {
    let is_int_product = |expr: &&Expr| {
        let most = || statement.resolution.expression(expr).and_then(greatest);
        is_product(expr)
            && statement.ty(expr) == Some(&Type::Int)
            && most().is_none_or(|it| it > i32::MAX as u64)
    };
    let is_large = |expr: &&Expr| match constant_factor(expr) {
        (factor, true) => factor > i32::MAX as u64,
        (factor, false) => factor >= LARGE_FACTOR,
    };
    let widened = converted_to(statement, &[(Type::Long, TypeDef::Long)]).into_iter();
    let widened = widened.filter(is_int_product).filter(|expr| !constant_factor(expr).1);
    let large = statement.expressions.iter().copied().filter(is_int_product).filter(is_large);
    let found: Vec<&Expr> = widened.chain(large).collect();
    // Of `a * 1000 * b`, only the whole is reported.
    let is_part = |expr: &Expr| {
        found.iter().any(|outer| outer.operands().iter().any(|it| it.span == expr.span))
    };
    found.iter().filter(|expr| !is_part(expr)).map(|expr| expr.span).collect()
}

/// Finds each other product of two ints, unless one of them is a constant or is plainly small.
pub(super) fn unbounded_products(statement: &BoundStatement) -> Vec<Span> {
    let is_small = |side: &&Expr| match &side.kind {
        ExprKind::Arithmetic { operator: ArithmeticOp::Remainder, .. } => true,
        // These give the parts of a date, as GetMonth does.
        _ if as_call(side).is_some_and(|(name, _)| name.starts_with("Get")) => true,
        _ => statement.resolution.expression(side).is_some_and(is_one_of_constants),
    };
    let reported = int_products(statement);
    let mut found: Vec<&Expr> = Vec::new();
    for expr in statement.expressions.iter().filter(|it| is_product(it)) {
        let is_unbounded =
            statement.ty(expr) == Some(&Type::Int) && !expr.operands().iter().any(is_small);
        found.extend((is_unbounded || reported.contains(&expr.span)).then_some(*expr));
    }
    let is_part = |expr: &Expr| {
        found.iter().any(|outer| outer.operands().iter().any(|it| it.span == expr.span))
    };
    let outer = found.iter().filter(|expr| !is_part(expr)).map(|expr| expr.span);
    outer.filter(|span| !reported.contains(span)).collect()
}

/// Returns whether a value is a constant, or a choice between constants.
fn is_one_of_constants(value: &pigbook_plan::Expr) -> bool {
    match value.kind {
        pigbook_plan::ExprKind::Case => {
            value.operands.chunks(2).all(|pair| pair.last().is_some_and(is_one_of_constants))
        }
        pigbook_plan::ExprKind::Column(_) | pigbook_plan::ExprKind::Scalar(..) => false,
        _ => value.operands.iter().all(is_one_of_constants),
    }
}

/// Returns the values that become one of `types`: by a cast, by AS, or beside a value of that type.
fn converted_to<'a>(statement: &BoundStatement<'a>, types: &[(Type, TypeDef)]) -> Vec<&'a Expr> {
    let is_written = |ty: &TypeDef| types.iter().any(|(_, it)| it == ty);
    let has_type = |expr: &Expr| types.iter().any(|(it, _)| statement.ty(expr) == Some(it));
    let mut found: Vec<&Expr> = Vec::new();
    for expr in &statement.expressions {
        match &expr.kind {
            ExprKind::Cast { to, value } if is_written(to) => found.push(value),
            ExprKind::Arithmetic { left, right, .. } | ExprKind::Compare { left, right, .. } => {
                found.extend(
                    [(left, right), (right, left)]
                        .iter()
                        .filter(|it| has_type(it.1))
                        .map(|it| &**it.0),
                );
            }
            _ => {}
        }
    }
    for kind in statement.kinds() {
        let OperatorKind::Foreach { generate, .. } = kind else { continue };
        let typed = generate
            .iter()
            .filter(|item| item.rename.iter().any(|it| it.ty.as_ref().is_some_and(is_written)));
        found.extend(typed.map(|item| &item.expr));
    }
    found
}

fn is_product(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Arithmetic { operator: ArithmeticOp::Multiply, .. })
}

/// Returns the product of a product's constant factors, and whether it has no others.
fn constant_factor(expr: &Expr) -> (u64, bool) {
    match &expr.kind {
        ExprKind::Literal(Literal::Int(number)) => (number.unsigned_abs().into(), true),
        // Rounding down, as in `n / 1000 * 1000`, gives no more than `n`.
        ExprKind::Arithmetic {
            operator: ArithmeticOp::Divide | ArithmeticOp::Remainder, ..
        } => (0, false),
        ExprKind::Arithmetic { operator: ArithmeticOp::Multiply, left, right } => {
            let (left, right) = (constant_factor(left), constant_factor(right));
            (left.0.saturating_mul(right.0), left.1 && right.1)
        }
        _ => (1, false),
    }
}

/// Finds each loaded bytearray that is a sort key, or is given to MIN or MAX.
pub(super) fn untyped_keys(statement: &BoundStatement) -> Vec<Span> {
    let mut keys = Vec::new();
    for kind in statement.kinds() {
        match kind {
            OperatorKind::Order { keys: own, .. } | OperatorKind::Rank { keys: own, .. } => {
                keys.extend(own)
            }
            OperatorKind::Foreach { block, .. } => {
                for nested in block {
                    if let NestedOperator::Order { keys: own, .. } = &nested.operator {
                        keys.extend(own);
                    }
                }
            }
            _ => {}
        }
    }
    let sorted =
        keys.into_iter().map(|it| &it.key).filter(|key| statement.ty(key) == Some(&Type::Raw));
    let compared = statement.expressions.iter().filter_map(|expr| {
        let ("MIN" | "MAX", [bag]) = as_call(expr)? else { return None };
        matches!(statement.ty(bag)?.schema()?.fields(), [only] if only.ty == Type::Raw)
            .then_some(bag)
    });
    sorted.chain(compared).map(|expr| expr.span).collect()
}

/// Finds each key of a JOIN or COGROUP whose conversion to the first input's type can change it.
pub(super) fn unlike_keys(statement: &BoundStatement) -> Vec<Span> {
    // No value changes between the types of one class.
    let class = |key: &Expr| match statement.ty(key)? {
        Type::Int | Type::Long | Type::BigInteger => Some(Type::Long),
        Type::Raw | Type::Chararray => Some(Type::Chararray),
        other => (other.is_number() || *other == Type::DateTime).then(|| other.clone()),
    };
    let mut found = Vec::new();
    for kind in statement.kinds() {
        let sides: Vec<&Vec<Expr>> = match kind {
            OperatorKind::Join { inputs, .. } => inputs.iter().map(|it| &it.keys).collect(),
            OperatorKind::Group { inputs, .. } => inputs.iter().map(|it| &it.keys).collect(),
            _ => continue,
        };
        let is_plain = |keys: &&Vec<Expr>| keys.iter().all(|key| statement.ty(key).is_some());
        let [first, others @ ..] = &sides[..] else { continue };
        let pairs = others
            .iter()
            .filter(|_| sides.iter().all(is_plain))
            .flat_map(|keys| first.iter().zip(*keys));
        // Text against a number is an error, which the binder reports.
        let is_text = |key| statement.ty(key) == Some(&Type::Chararray);
        let unlike = pairs.filter(|(a, b)| {
            class(a).zip(class(b)).is_some_and(|(a, b)| a != b) && !is_text(a) && !is_text(b)
        });
        found.extend(unlike.map(|(_, key)| key.span));
    }
    found
}

/// Finds each pattern of MATCHES that is written as for grep or SQL's LIKE.
pub(super) fn partial_patterns(statement: &BoundStatement) -> Vec<Span> {
    let is_partial = |pattern: &str| {
        let is_plain =
            |text: &str| !text.is_empty() && !text.contains(|it| r"\.[]{}()*+?|^$".contains(it));
        let (start, end) =
            (pattern.strip_prefix('^'), pattern.strip_suffix('$').filter(|it| !it.ends_with('\\')));
        match (start, end) {
            (Some(rest), None) => !rest.ends_with(['*', '+', ')']),
            (None, Some(rest)) => !rest.starts_with(['.', '(', '[']) && !rest.contains(['*', '+']),
            (Some(_), Some(_)) => false,
            (None, None) => is_plain(pattern),
        }
    };
    let partial = statement.expressions.iter().filter_map(|expr| {
        let ExprKind::Matches { pattern, .. } = &expr.kind else { return None };
        let ExprKind::Literal(Literal::Chararray(text)) = &pattern.kind else { return None };
        (!statement.has_placeholder && is_partial(text)).then_some(pattern.span)
    });
    partial.collect()
}
