//! Translates expressions.
//!
//! | Pig | SQL |
//! | --- | --- |
//! | a loader's bytearray, chararray | text |
//! | a bytearray that may hold any type | a struct of the type's name and the value's text |
//! | datetime | a struct of the milliseconds since 1970, and the zone's offset |
//! | bigdecimal | a struct of the unscaled integer and the scale |
//! | tuple | a struct, or a list if its width is unknown |
//! | bag | a list of tuples |
//! | map | a map |

mod aggregate;
mod bag;
mod call;
mod cast;
mod collection;
mod datetime;
mod format;
mod json;
mod key;
mod label;
mod lambda;
mod literal;
mod operator;
mod parse;
mod pattern;
mod regex;
mod text;
mod value;
mod whole_bag;
mod window;

use pigbook_data::Type;
use pigbook_plan::{ComparisonOp, Expr, ExprKind};
use pigbook_syntax::Span;
use sqlparser::ast::BinaryOperator;

pub(crate) use aggregate::GroupRows;
pub(crate) use key::KeyUse;
pub(crate) use pattern::literal_pattern;
pub(crate) use value::{Binding, Value};

use crate::syntax::{Sql, call, chain, has_subquery_and_lambda, number, size, template};
use crate::translator::Translator;
use crate::{Dialect, Result};

/// The most levels of one expression. DuckDB allows 1,000, of which a macro may take several.
const MAX_DEPTH: usize = 200;
const MAX_TERMS: usize = 50_000;

impl Translator<'_> {
    /// Translates an expression. `scope` has what each of its columns stands for.
    pub fn value(&mut self, expr: &Expr, scope: &[Binding]) -> Result<Value> {
        let at = |error: pigbook_syntax::Diagnostic| match expr.span == Span::default() {
            true => error,
            false => error.or_at(expr.span),
        };
        if self.depth == MAX_DEPTH {
            return Err(at(self.too_large()));
        }
        self.depth += 1;
        let value = self.value_of_kind(expr, scope);
        self.depth -= 1;
        let mut value = value.map_err(at)?;
        // These may repeat an operand, so nesting them can double the SQL at each level.
        use ExprKind::{Arithmetic, Call, Case, Cast, Compare};
        if matches!(expr.kind, Arithmetic(_) | Call(_) | Case | Cast { .. } | Compare(_))
            && size(&mut value.sql) > MAX_TERMS
        {
            return Err(at(self.too_large()));
        }
        let is_whole_in_spark = self.depth == 0 && self.dialect == Dialect::Spark;
        if is_whole_in_spark && has_subquery_and_lambda(&mut value.sql) {
            return Err(at(self.refusal("a field of another relation in this expression")));
        }
        Ok(value)
    }

    fn too_large(&self) -> pigbook_syntax::Diagnostic {
        self.refusal("an expression of this size").hint("compute it in several FOREACH statements")
    }

    pub fn values(&mut self, exprs: &[Expr], scope: &[Binding]) -> Result<Vec<Value>> {
        exprs.iter().map(|expr| self.value(expr, scope)).collect()
    }

    /// Translates an expression, and gives its structs the field names of `ty`.
    pub fn value_as(&mut self, expr: &Expr, ty: &Type, scope: &[Binding]) -> Result<Sql> {
        let value = self.value(expr, scope)?;
        self.cast(value, ty)
    }

    pub fn sql(&mut self, expr: &Expr, scope: &[Binding]) -> Result<Sql> {
        self.value_as(expr, &expr.ty, scope)
    }

    fn value_of_kind(&mut self, expr: &Expr, scope: &[Binding]) -> Result<Value> {
        let (ty, operands) = (&expr.ty, &*expr.operands);
        if *ty == Type::Null {
            return Ok(Value::new(self.null(ty), ty));
        }
        if let Some(rows) = self.group_rows(expr, scope)?.filter(|rows| !rows.is_distinct) {
            return self.collect(&rows, ty);
        }
        let all = |this: &mut Self| -> Result<Vec<Sql>> {
            operands.iter().map(|operand| this.value_as(operand, ty, scope)).collect()
        };
        let sql = match &expr.kind {
            ExprKind::Column(at) => match scope.get(*at) {
                Some(Binding::Value(value)) => return Ok(value.clone()),
                _ => return Err(self.refusal("this field")),
            },
            ExprKind::Literal(value) => self.literal(value, ty)?,
            ExprKind::Scalar(relation, _) => return self.scalar(relation),
            ExprKind::Cast { required, .. } => {
                self.cast_expr(&operands[0], ty, *required, scope)?
            }
            ExprKind::Arithmetic(operator) => {
                let operands = all(self)?;
                self.arithmetic(*operator, expr, operands)?
            }
            ExprKind::Negate if let Some(value) = cast::constant(expr) => {
                self.literal(&value, ty)?
            }
            ExprKind::Negate => {
                let (name, operands) = (format!("negate_{}", ty.name()), all(self)?);
                self.call_for(format_args!("`-` of a {}", ty.name()), &name, operands)?
            }
            ExprKind::Mean => self.mean(expr, scope)?,
            // SAMPLE compares a random number below 1 with its share.
            ExprKind::Compare(ComparisonOp::Less)
                if let ExprKind::Call(function) = &operands[0].kind
                    && function.name() == "RANDOM"
                    && let Some(pigbook_data::Value::Double(share)) =
                        cast::constant(&operands[1])
                    && (share <= 0.0 || share >= 1.0)
                    && self.dialect == Dialect::DuckDb =>
            {
                self.literal(&pigbook_data::Value::Boolean(share >= 1.0), ty)?
            }
            ExprKind::Compare(operator) => self.compare(*operator, operands, scope)?,
            ExprKind::InList(_) => self.in_list(&operands[0], &operands[1..], scope)?,
            ExprKind::IsNull => template("$1 IS NULL", [self.value(&operands[0], scope)?.sql]),
            ExprKind::Incomplete => {
                let key = self.value(&operands[0], scope)?;
                self.is_incomplete(key)?
            }
            ExprKind::Not => match &operands[0].kind {
                ExprKind::IsNull => {
                    template("$1 IS NOT NULL", [self.value(&operands[0].operands[0], scope)?.sql])
                }
                _ => template("NOT $1", [self.value_as(&operands[0], ty, scope)?]),
            },
            ExprKind::And | ExprKind::Or => {
                let is_and = matches!(expr.kind, ExprKind::And);
                let operator = if is_and { BinaryOperator::And } else { BinaryOperator::Or };
                let joined = chain(all(self)?, &operator);
                joined
                    .map_or_else(|| self.literal(&pigbook_data::Value::Boolean(is_and), ty), Ok)?
            }
            ExprKind::Case => self.case(expr, scope)?,
            ExprKind::Coalesce => call("coalesce", all(self)?),
            ExprKind::Field(at) => {
                let tuple = self.value(&operands[0], scope)?;
                return self.field(&tuple, *at);
            }
            ExprKind::Rest(at) => {
                let tuple = self.value(&operands[0], scope)?;
                self.call("list_from", [tuple.sql, number(at + 1)])?
            }
            ExprKind::Tuple => {
                let fields = self.values(operands, scope)?;
                return Ok(self.tuple(fields, &expr.schema()));
            }
            ExprKind::Splice => {
                let tuples = operands.iter().map(|it| Ok((self.value(it, scope)?, it.schema())));
                let tuples = tuples.collect::<Result<_>>()?;
                self.splice(tuples, ty)?
            }
            ExprKind::Lookup(key) => {
                let map = self.value(&operands[0], scope)?;
                let Type::Map(held) = &map.ty else { return Ok(Value::new(self.null(ty), ty)) };
                return Ok(Value::new(self.member(map.sql, key), &held.values));
            }
            ExprKind::Rows => {
                self.require_plain_bytearrays("FLATTEN")?;
                let value = self.value(&operands[0], scope)?;
                self.list(vec![self.list(vec![value.sql])])
            }
            ExprKind::Call(function) => self.builtin(function, expr, scope)?,
            ExprKind::Fold(kind) => self.fold(*kind, &operands[0], scope)?,
            ExprKind::Bag(operator) => return self.nested(operator, expr, scope),
            ExprKind::OrEmpty => {
                let bag = self.value(&operands[0], scope)?;
                return Ok(self.or_empty(bag, &operands[0]));
            }
            ExprKind::WarnOfNulls(_) => return self.value(&operands[0], scope),
            ExprKind::Assert(error) => {
                let holds = self.value_as(&operands[0], ty, scope)?;
                self.call_for("ASSERT", "assert", vec![holds, self.string(&error.message)])?
            }
            ExprKind::UserCall(_) => {
                let hint = "rewrite it with built-in functions, or port it by hand";
                return Err(self.refusal("a user's function").hint(hint));
            }
            _ => return Err(self.refusal("this expression")),
        };
        Ok(Value::new(sql, ty))
    }
}
