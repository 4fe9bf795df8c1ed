//! The state of the translation of one DUMP or STORE.

use std::collections::HashMap;
use std::fmt::Display;

use pigbook_data::datetime::Zone;
use pigbook_plan::Relation;
use pigbook_syntax::Diagnostic;
use sqlparser::ast::{Ident, Query};

use crate::library::Definitions;
use crate::relation::{OrderNeed, Rows};
use crate::syntax::{self, Names, Sql};
use crate::{Dialect, Output, Result, Statement};

pub(crate) struct Translator<'a> {
    pub dialect: Dialect,
    pub zone: Zone,
    pub definitions: &'a mut Definitions,
    /// The statements that must run before the query.
    pub setup: Vec<Statement>,
    /// The query's CTEs, each after those that it reads.
    pub tables: Vec<(Ident, Query)>,
    pub table_names: Names,
    /// The SELECT of each node that has been translated.
    pub translated: HashMap<Relation, Rows>,
    /// For each node that has become a CTE, the rows that a reader of that CTE starts from.
    pub named: HashMap<Relation, Rows>,
    pub order_needs: HashMap<Relation, OrderNeed>,
    /// Whether an expression depends on the order of a bag that it does not sort.
    pub reads_bag_order: bool,
    /// The number of columns that have been added to carry an order.
    pub order_columns: usize,
    /// The number of expressions around the one that is being translated.
    pub depth: usize,
    /// The number of lambdas around the expression that is being translated.
    pub lambda_depth: usize,
    /// The type of a value that has been put in a bytearray, and whose text cannot stand for it in a
    /// comparison or a cast.
    pub opaque_type: Option<&'static str>,
}

impl<'a> Translator<'a> {
    pub fn new(dialect: Dialect, output: &Output, definitions: &'a mut Definitions) -> Self {
        let (setup, tables, table_names, translated, named, order_needs) = Default::default();
        Self {
            dialect,
            zone: output.zone.clone(),
            definitions,
            setup,
            tables,
            table_names,
            translated,
            named,
            order_needs,
            reads_bag_order: false,
            order_columns: 0,
            depth: 0,
            lambda_depth: 0,
            opaque_type: None,
        }
    }

    /// Returns the error for something that has no exact form. A caller adds its place.
    pub fn refusal(&self, what: impl Display) -> Diagnostic {
        Diagnostic::error(None, format!("{what} has no exact translation for {}", self.dialect))
    }

    /// Calls a definition of the dialect's library, or refuses `what` if there is none.
    pub fn call_for(&mut self, what: impl Display, name: &str, arguments: Vec<Sql>) -> Result<Sql> {
        self.definitions.call(name, arguments).ok_or_else(|| self.refusal(what))
    }

    /// Calls a definition that the dialect is known to have.
    pub fn call<const N: usize>(&mut self, name: &str, arguments: [Sql; N]) -> Result<Sql> {
        self.call_for(format_args!("the operation `{name}`"), name, arguments.into())
    }

    pub fn string(&self, text: &str) -> Sql {
        syntax::string(text, self.dialect)
    }

    pub fn list(&self, items: Vec<Sql>) -> Sql {
        syntax::list(items, self.dialect)
    }

    /// Builds a struct whose names are this crate's own.
    pub fn record<const N: usize>(&self, fields: [(&str, Sql); N]) -> Sql {
        syntax::record(fields.map(|(name, value)| (name.to_owned(), value)), self.dialect)
    }

    /// Reads a field of a struct.
    pub fn member(&self, record: Sql, name: &str) -> Sql {
        syntax::template("$1[$2]", [record, self.string(name)])
    }
}
