//! Arithmetic, comparisons and conditionals.

use pigbook_data::{self as data, Type};
use pigbook_plan::{ArithmeticOp, ComparisonOp, Expr, ExprKind};
use sqlparser::ast::BinaryOperator;

use super::cast::constant;
use super::{Binding, KeyUse};
use crate::Result;
use crate::syntax::{Sql, binary, case, template};
use crate::translator::Translator;

impl Translator<'_> {
    pub(super) fn arithmetic(
        &mut self,
        operator: ArithmeticOp,
        expr: &Expr,
        mut operands: Vec<Sql>,
    ) -> Result<Sql> {
        let (name, sign) = match operator {
            ArithmeticOp::Add => ("add", BinaryOperator::Plus),
            ArithmeticOp::Subtract => ("subtract", BinaryOperator::Minus),
            ArithmeticOp::Multiply => ("multiply", BinaryOperator::Multiply),
            ArithmeticOp::Divide => ("divide", BinaryOperator::Divide),
            ArithmeticOp::Remainder => ("remainder", BinaryOperator::Modulo),
        };
        let is_plain = match operator {
            ArithmeticOp::Divide | ArithmeticOp::Remainder => {
                matches!(constant(&expr.operands[1]), Some(data::Value::Double(it)) if it != 0.0)
            }
            _ => matches!(expr.ty, Type::Float | Type::Double),
        };
        if is_plain {
            let right = operands.swap_remove(1);
            return Ok(binary(operands.swap_remove(0), sign, right));
        }
        let ty = expr.ty.name();
        self.call_for(format_args!("`{sign}` of {ty}s"), &format!("{name}_{ty}"), operands)
    }

    pub(super) fn compare(
        &mut self,
        operator: ComparisonOp,
        operands: &[Expr],
        scope: &[Binding],
    ) -> Result<Sql> {
        let (sign, usage) = match operator {
            ComparisonOp::Equal => (BinaryOperator::Eq, KeyUse::Equality),
            ComparisonOp::NotEqual => (BinaryOperator::NotEq, KeyUse::Equality),
            ComparisonOp::Less => (BinaryOperator::Lt, KeyUse::Order),
            ComparisonOp::LessOrEqual => (BinaryOperator::LtEq, KeyUse::Order),
            ComparisonOp::Greater => (BinaryOperator::Gt, KeyUse::Order),
            ComparisonOp::GreaterOrEqual => (BinaryOperator::GtEq, KeyUse::Order),
        };
        // SQL takes -0.0 to equal 0.0, which does not change whether it is above 0.0.
        let is_above_zero = matches!(operator, ComparisonOp::Greater | ComparisonOp::LessOrEqual)
            && matches!(constant(&operands[1]), Some(data::Value::Double(it)) if it.to_bits() == 0);
        let is_plain = is_above_zero || operands.iter().any(compares_as_in_sql);
        let ty =
            operands.iter().map(|it| &it.ty).find(|ty| **ty != Type::Null).unwrap_or(&Type::Null);
        let mut side = |operand: &Expr| match is_plain {
            true => self.value_as(operand, ty, scope),
            false => self.key_as(operand, ty, usage, scope),
        };
        Ok(binary(side(&operands[0])?, sign, side(&operands[1])?))
    }

    pub(super) fn in_list(
        &mut self,
        value: &Expr,
        items: &[Expr],
        scope: &[Binding],
    ) -> Result<Sql> {
        let mut key = |expr: &Expr| self.key_as(expr, &value.ty, KeyUse::Equality, scope);
        let mut test = template("$1 IN (0)", [key(value)?]);
        if let Sql::InList { list, .. } = &mut test {
            *list = items.iter().map(key).collect::<Result<_>>()?;
        }
        Ok(test)
    }

    /// Translates a conditional. Unlike in SQL, a null condition makes the result null.
    pub(super) fn case(&mut self, expr: &Expr, scope: &[Binding]) -> Result<Sql> {
        let (mut branches, mut otherwise) = (Vec::new(), None);
        let mut pairs = expr.operands.chunks(2).peekable();
        while let Some(pair) = pairs.next() {
            let result = self.value_as(&pair[pair.len() - 1], &expr.ty, scope)?;
            let [test, _] = pair else {
                otherwise = (!is_null(&pair[0])).then_some(result);
                break;
            };
            let condition = self.value_as(test, &Type::Boolean, scope)?;
            branches.push((condition.clone(), result));
            match pairs.peek() {
                _ if is_never_null(test) => {}
                Some([last]) if is_null(last) => {}
                Some([last]) => {
                    let result = self.value_as(last, &expr.ty, scope)?;
                    branches.push((template("NOT $1", [condition]), result));
                    break;
                }
                _ => branches.push((template("$1 IS NULL", [condition]), self.null(&expr.ty))),
            }
        }
        Ok(case(branches, otherwise))
    }
}

/// Returns whether this is a constant that SQL compares with any value as Pig does.
fn compares_as_in_sql(expr: &Expr) -> bool {
    match constant(expr) {
        Some(data::Value::Float(number)) => number != 0.0,
        Some(data::Value::Double(number)) => number != 0.0,
        // UTF-8 and UTF-16 order differ only between two characters from U+E000 up.
        Some(data::Value::Chararray(text)) => text.chars().all(|c| c < '\u{E000}'),
        _ => false,
    }
}

fn is_null(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Literal(data::Value::Null))
}

fn is_never_null(condition: &Expr) -> bool {
    match condition.kind {
        ExprKind::IsNull | ExprKind::Incomplete => true,
        ExprKind::Not | ExprKind::And | ExprKind::Or => {
            condition.operands.iter().all(is_never_null)
        }
        _ => false,
    }
}
