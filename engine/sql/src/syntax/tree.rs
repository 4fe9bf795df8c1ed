//! Builds expressions, from fixed templates or from their parts.

use std::ops::ControlFlow;

use sqlparser::ast::helpers::attached_token::AttachedToken;
use sqlparser::ast::{
    self, BinaryOperator, Expr, FunctionArg, FunctionArgExpr, FunctionArguments, Ident,
    UnaryOperator, Value,
};
use sqlparser::dialect::{DatabricksDialect, DuckDbDialect};
use sqlparser::parser::{Parser, ParserOptions};

use crate::Dialect;

/// An expression of SQL.
pub(crate) type Sql = Expr;

/// Parses an expression that is part of this crate's source. Its strings are kept as written.
pub(crate) fn parse(text: &'static str, dialect: Dialect) -> Sql {
    let parser = match dialect {
        Dialect::DuckDb => Parser::new(&DuckDbDialect {}),
        Dialect::Spark => Parser::new(&DatabricksDialect {}),
    };
    let parser = parser.with_options(ParserOptions::new().with_unescape(false));
    let parsed = parser.try_with_sql(text).and_then(|mut parser| parser.parse_expr());
    parsed.unwrap_or_else(|error| panic!("the template `{text}` is not valid: {error}"))
}

/// Fills in a template that both dialects share, in which `$1` stands for the first argument.
pub(crate) fn template<const N: usize>(text: &'static str, arguments: [Sql; N]) -> Sql {
    substitute(parse(text, Dialect::DuckDb), &mut |part| {
        let Expr::Value(value) = part else { return None };
        let Value::Placeholder(name) = &value.value else { return None };
        arguments.get(name[1..].parse::<usize>().ok()? - 1).cloned()
    })
}

/// Replaces parts of `tree` from the leaves up, and adds the brackets that the new parts need.
pub(crate) fn substitute(mut tree: Sql, replace: &mut dyn FnMut(&Sql) -> Option<Sql>) -> Sql {
    visit(&mut tree, &mut |part| match replace(part) {
        Some(replacement) => *part = replacement,
        None => bracket_operands(part),
    });
    tree
}

/// Counts the terms of an expression.
pub(crate) fn size(tree: &mut Sql) -> usize {
    let mut terms = 0;
    visit(tree, &mut |_| terms += 1);
    terms
}

/// Returns whether an expression may give a subquery to a function of lambdas, which Spark rejects.
pub(crate) fn has_subquery_and_lambda(tree: &mut Sql) -> bool {
    let (mut has_subquery, mut has_lambda) = (false, false);
    visit(tree, &mut |part| {
        has_subquery |= matches!(part, Expr::Subquery(_));
        has_lambda |= matches!(part, Expr::Lambda(_));
    });
    has_subquery && has_lambda
}

/// Visits each part of a tree. sqlparser's visitor is large, so it is instantiated only here.
fn visit(tree: &mut Sql, each: &mut dyn FnMut(&mut Sql)) {
    let _ = ast::visit_expressions_mut(tree, |part| {
        each(part);
        ControlFlow::<()>::Continue(())
    });
}

/// The precedence of an expression that can be followed by a subscript.
const ATOM: u8 = 9;
/// The precedence of comparisons. The dialects rank them differently, so none nests in another.
const COMPARISON: u8 = 4;

fn precedence(expr: &Expr) -> u8 {
    use BinaryOperator::*;
    match expr {
        Expr::BinaryOp { op: Or, .. } => 1,
        Expr::BinaryOp { op: And, .. } => 2,
        Expr::UnaryOp { op: UnaryOperator::Not, .. } => 3,
        Expr::BinaryOp { op: Plus | Minus, .. } => 5,
        Expr::BinaryOp { op: Multiply | Divide | Modulo | DuckIntegerDivide, .. } => 6,
        Expr::BinaryOp { .. }
        | Expr::IsNull(_)
        | Expr::IsNotNull(_)
        | Expr::IsDistinctFrom(..)
        | Expr::InList { .. } => COMPARISON,
        Expr::UnaryOp { .. } => 7,
        Expr::Value(value) if matches!(&value.value, Value::Number(it, _) if it.starts_with('-')) => {
            7
        }
        Expr::Case { .. } | Expr::Cast { .. } | Expr::Dictionary(_) | Expr::Value(_) => 8,
        _ => ATOM,
    }
}

/// Puts brackets around each operand that binds less tightly than its place requires. sqlparser
/// prints a tree as it is, and adds none.
fn bracket_operands(expr: &mut Expr) {
    let own = precedence(expr);
    let require = |operand: &mut Box<Expr>, least: u8| {
        if precedence(operand) < least {
            let inner = std::mem::replace(&mut **operand, Expr::value(Value::Null));
            **operand = Expr::Nested(Box::new(inner));
        }
    };
    match expr {
        Expr::BinaryOp { left, right, .. } | Expr::IsDistinctFrom(left, right) => {
            require(left, own + u8::from(own == COMPARISON));
            require(right, own + 1);
        }
        Expr::UnaryOp { expr, .. } => require(expr, 8),
        Expr::IsNull(expr) | Expr::IsNotNull(expr) | Expr::InList { expr, .. } => {
            require(expr, COMPARISON + 1)
        }
        Expr::CompoundFieldAccess { root, .. } => require(root, ATOM),
        _ => {}
    }
}

pub(crate) fn binary(left: Sql, op: BinaryOperator, right: Sql) -> Sql {
    let mut expr = Expr::BinaryOp { left: Box::new(left), op, right: Box::new(right) };
    bracket_operands(&mut expr);
    expr
}

/// Joins operands with an associative operator. A long chain is put in brackets in runs, because
/// the dialects limit the depth of an expression.
pub(crate) fn chain(mut operands: Vec<Sql>, op: &BinaryOperator) -> Option<Sql> {
    const RUN: usize = 50;
    let join = |run: Vec<Sql>| run.into_iter().reduce(|a, b| binary(a, op.clone(), b));
    while operands.len() > RUN {
        let runs = operands.chunks(RUN).filter_map(|run| join(run.to_vec()));
        operands = runs.map(|run| Expr::Nested(Box::new(run))).collect();
    }
    join(operands)
}

/// Joins conditions with AND. Returns `None` if there are none.
pub(crate) fn all_of(conditions: impl IntoIterator<Item = Sql>) -> Option<Sql> {
    chain(conditions.into_iter().collect(), &BinaryOperator::And)
}

pub(crate) fn call(name: &str, arguments: impl IntoIterator<Item = Sql>) -> Sql {
    let args = arguments.into_iter().map(|it| FunctionArg::Unnamed(FunctionArgExpr::Expr(it)));
    Expr::Function(ast::Function {
        name: Ident::new(name).into(),
        uses_odbc_syntax: false,
        parameters: FunctionArguments::None,
        args: FunctionArguments::List(ast::FunctionArgumentList {
            duplicate_treatment: None,
            args: args.collect(),
            clauses: Vec::new(),
        }),
        filter: None,
        null_treatment: None,
        over: None,
        within_group: Vec::new(),
    })
}

/// Builds a CASE from pairs of condition and result.
pub(crate) fn case(branches: Vec<(Sql, Sql)>, otherwise: Option<Sql>) -> Sql {
    let branch = |(condition, result)| ast::CaseWhen { condition, result };
    Expr::Case {
        case_token: AttachedToken::empty(),
        end_token: AttachedToken::empty(),
        operand: None,
        conditions: branches.into_iter().map(branch).collect(),
        else_result: otherwise.map(Box::new),
    }
}

pub(crate) fn cast(value: Sql, data_type: ast::DataType) -> Sql {
    let mut cast = template("CAST($1 AS INT)", [value]);
    if let Expr::Cast { data_type: target, .. } = &mut cast {
        *target = data_type;
    }
    cast
}

pub(crate) fn lambda(parameters: &[&str], body: Sql, dialect: Dialect) -> Sql {
    let parameter =
        |name: &&str| ast::LambdaFunctionParameter { name: Ident::new(*name), data_type: None };
    let params = match parameters {
        [only] => ast::OneOrManyWithParens::One(parameter(only)),
        _ => ast::OneOrManyWithParens::Many(parameters.iter().map(parameter).collect()),
    };
    let syntax = match dialect {
        Dialect::DuckDb => ast::LambdaSyntax::LambdaKeyword,
        Dialect::Spark => ast::LambdaSyntax::Arrow,
    };
    Expr::Lambda(ast::LambdaFunction { params, body: Box::new(body), syntax })
}

/// Refers to a column or a lambda's parameter whose name this crate chose.
pub(crate) fn column(name: &str) -> Sql {
    Expr::Identifier(Ident::new(name))
}

/// Returns whether an expression is a name or a subscript of one, and so may be repeated.
pub(crate) fn is_simple(expr: &Sql) -> bool {
    match expr {
        Expr::Identifier(_) | Expr::CompoundIdentifier(_) => true,
        Expr::CompoundFieldAccess { root, .. } => is_simple(root),
        _ => false,
    }
}
