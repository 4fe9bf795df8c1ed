//! Builds sqlparser's syntax trees.
//!
//! A script's text enters a tree only as a string literal or a name, and never by being parsed.

mod literal;
mod name;
mod select;
mod tree;

pub(crate) use literal::{list, number, record, record_fields, string, type_name};
pub(crate) use name::{Names, field_names, identifier};
pub(crate) use select::{Select, Source, order_by, ordered_by, union_all, with};
pub(crate) use tree::{
    Sql, all_of, binary, call, case, cast, chain, column, has_subquery_and_lambda, is_simple,
    lambda, parse, size, substitute, template,
};
