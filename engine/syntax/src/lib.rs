//! Parses Pig Latin text into a syntax tree with spans.
//!
//! A [`Parser`] has three stages. The preprocessor substitutes parameters, the grammar parses
//! statements, and the expander reads imports and expands macro calls, whose text goes through the
//! same stages. [`SourceMap`] maps each [`Span`] back to the text that the user typed.
//!
//! For editors, [`SyntaxTree`] runs the same lexer and grammar on the text as it was typed, and
//! keeps every token and every error. [`format()`] lays those tokens out again.

mod assignments;
pub mod ast;
mod bound;
mod cell_magic;
mod diagnostic;
mod error_kind;
mod escapes;
mod expand;
mod format;
mod grammar;
mod keywords;
mod lexer;
pub mod limits;
mod macro_scope;
mod macros;
mod parameters;
mod parser;
mod placeholders;
mod preprocess;
mod render;
mod script_cells;
pub mod secrets;
mod source_map;
mod tree;

pub use bound::BoundValue;
pub use cell_magic::cell_magic_start;
pub use diagnostic::{Diagnostic, Severity, SourceSpan, suggest};
pub use error_kind::ErrorKind;
pub use escapes::string_literal;
pub use format::format;
pub use grammar::{ScriptItem, has_parameter, operator_keywords};
pub use keywords::{
    ArgumentKind, RESERVED_WORDS, TYPE_KEYWORDS, UNRESERVED_KEYWORDS, line_keywords,
};
pub use lexer::{Token, TokenKind};
pub use macros::{MacroDefinition, MacroInvocation};
pub use parser::{
    ParseMode, Parser, PreprocessorDefinitions, PreprocessorHost, parse_constant, parse_schema,
};
pub use placeholders::{Placeholders, UnknownValue};
pub use script_cells::{CELL_SEPARATOR, ScriptPart, script_batches, script_cells, script_parts};
pub use source_map::{SourceLocation, SourceMap, Span};
pub use tree::{StatementNode, SyntaxTree, Terminator, is_complete};
