//! The syntax tree. Parameters, macros and IMPORT are resolved before it is built.

mod expression;
mod operator;
mod schema;
mod statement;

pub use expression::*;
pub use operator::*;
pub use schema::*;
pub use statement::*;

use crate::Span;

/// An alias, a field's name or a function's name. Prefixes (`a::b`) and dots are part of the text.
#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

/// A string without its quotes and with its escapes resolved, or one word of a command.
#[derive(Clone, Debug, PartialEq)]
pub struct Text {
    pub value: String,
    pub span: Span,
}

/// A class and the arguments of its constructor, as in `PigStorage(',')`.
#[derive(Clone, Debug, PartialEq)]
pub struct FunctionSpec {
    pub name: Name,
    pub arguments: Vec<Text>,
    pub span: Span,
}
