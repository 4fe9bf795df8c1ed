//! The definitions that give Pig's meaning to an operation in each dialect.
//!
//! They are written in SQL, in the files beside this one, with an empty line between two of them.
//! One that starts with `CREATE` is copied to the top of a script that uses it. One that starts with
//! `INLINE` is expanded where it is called. An operation that a dialect does not define is refused.
//!
//! A macro's argument is pasted into its body. So a definition that reads a value many times first
//! binds it to a lambda's parameter, as in `list_transform([x], lambda _x: …)[1]`. If a definition
//! uses its own parameter inside a lambda, no caller may have a lambda parameter of the same name.
//! A field is read as `_x['name']`, because DuckDB cannot bind `_x.name` in a HAVING clause.

use std::collections::HashMap;
use std::sync::LazyLock;

use sqlparser::ast::{Expr, FunctionArg, FunctionArgExpr, FunctionArguments};

use crate::syntax::{self, Sql};
use crate::{Dialect, Statement};

const DUCKDB: &[&str] = &[
    include_str!("duckdb/any.sql"),
    include_str!("duckdb/auto.sql"),
    include_str!("duckdb/big_numbers.sql"),
    include_str!("duckdb/collections.sql"),
    include_str!("duckdb/datetime.sql"),
    include_str!("duckdb/files.sql"),
    include_str!("duckdb/formats.sql"),
    include_str!("duckdb/json.sql"),
    include_str!("duckdb/numbers.sql"),
    include_str!("duckdb/rare.sql"),
    include_str!("duckdb/text.sql"),
];
const SPARK: &[&str] = &[
    include_str!("spark/any.sql"),
    include_str!("spark/collections.sql"),
    include_str!("spark/numbers.sql"),
    include_str!("spark/text.sql"),
];
const PREFIX: &str = "pig_";

/// Returns the statements with which every script starts.
pub(crate) fn settings(dialect: Dialect) -> &'static [&'static str] {
    match dialect {
        Dialect::DuckDb => &[],
        Dialect::Spark => &[
            "-- Without ANSI mode, integers wrap around and casts follow Java, as in Pig.\n\
             SET spark.sql.ansi.enabled = false",
            "SET spark.sql.mapKeyDedupPolicy = LAST_WIN",
            "SET spark.sql.analyzer.maxIterations = 10000",
            "SET spark.sql.session.timeZone = UTC",
        ],
    }
}

struct Definition {
    /// The whole statement, with its comment. An inline definition has none.
    statement: Option<&'static str>,
    parameters: Vec<&'static str>,
    body: &'static str,
}

/// The definitions of a dialect, by their names without the prefix.
type Library = HashMap<&'static str, Definition>;

fn read(files: &[&'static str]) -> Library {
    let definition = |text: &'static str| {
        let text = text.trim().strip_suffix(';')?;
        let comments = text.split_inclusive('\n').take_while(|line| line.starts_with("--"));
        let code = &text[comments.map(str::len).sum()..];
        let (name, rest) = code.split_once(PREFIX)?.1.split_once('(')?;
        let (parameters, rest) = rest.split_once(')')?;
        let parameters = parameters.split(',').filter_map(|it| it.split_whitespace().next());
        let body = rest.strip_prefix(" AS").or(rest.split_once("RETURN ").map(|it| it.1))?;
        let statement = code.starts_with("CREATE").then_some(text);
        Some((name, Definition { statement, parameters: parameters.collect(), body }))
    };
    files.iter().flat_map(|file| file.split("\n\n")).filter_map(definition).collect()
}

fn library(dialect: Dialect) -> &'static Library {
    static LIBRARIES: LazyLock<[Library; 2]> = LazyLock::new(|| [read(DUCKDB), read(SPARK)]);
    &LIBRARIES[dialect as usize]
}

/// The definitions that a script uses, each after those that it needs.
pub(crate) struct Definitions {
    dialect: Dialect,
    statements: Vec<String>,
    /// The body of each macro that was made for this script, with its name.
    generated: HashMap<String, String>,
    /// Whether calls must be expanded, because Spark allows a SQL function in only some places.
    pub must_inline: bool,
}

impl Definitions {
    pub fn new(dialect: Dialect) -> Self {
        let must_inline = dialect == Dialect::Spark;
        Self { dialect, statements: Vec::new(), generated: HashMap::new(), must_inline }
    }

    /// Calls the definition `pig_NAME`. Returns `None` if the dialect has none.
    pub fn call(&mut self, name: &str, arguments: Vec<Sql>) -> Option<Sql> {
        let definition = library(self.dialect).get(name)?;
        if definition.statement.is_some() && !self.must_inline {
            self.require(name);
            return Some(syntax::call(&format!("{PREFIX}{name}"), arguments));
        }
        let body = syntax::parse(definition.body, self.dialect);
        Some(syntax::substitute(body, &mut |part| match part {
            Expr::Identifier(name) => arguments
                .get(definition.parameters.iter().position(|it| *it == name.value)?)
                .cloned(),
            Expr::Function(function) => {
                let FunctionArguments::List(list) = &function.args else { return None };
                let name = function.name.to_string();
                let name = name.strip_prefix(PREFIX)?;
                let arguments = list.args.iter().filter_map(|argument| match argument {
                    FunctionArg::Unnamed(FunctionArgExpr::Expr(value)) => Some(value.clone()),
                    _ => None,
                });
                self.call(name, arguments.collect())
            }
            _ => None,
        }))
    }

    /// Adds the statement that defines `pig_NAME` to the script.
    pub fn require(&mut self, name: &str) {
        let Some(definition) = library(self.dialect).get(name) else { return };
        let Some(statement) = definition.statement else { return };
        if self.statements.iter().any(|known| known == statement) {
            return;
        }
        callees(definition.body).for_each(|callee| self.require(callee));
        self.statements.push(statement.to_owned());
    }

    /// Defines a DuckDB macro of one parameter for this script, and returns its name.
    pub fn generate(&mut self, kind: &str, parameter: &str, body: &Sql) -> String {
        let body = format!("{body:#}").replace('\n', "\n  ");
        let fresh = format!("{PREFIX}{kind}_{}", self.generated.len() + 1);
        let name = self.generated.entry(body.clone()).or_insert_with(|| {
            self.statements.push(format!(
                "-- Reads a {kind} of one type from its text, as Pig's loaders do.\n\
                 CREATE OR REPLACE TEMP MACRO {fresh}({parameter}) AS\n  {body}"
            ));
            fresh
        });
        name.clone()
    }

    pub fn into_statements(self) -> impl Iterator<Item = Statement> {
        self.statements.into_iter().map(Statement::setup)
    }
}

/// Returns the names of the definitions that `body` calls.
fn callees(body: &str) -> impl Iterator<Item = &str> {
    body.split(PREFIX).skip(1).filter_map(|rest| Some(rest.split_once('(')?.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_definition_is_read_and_can_be_called() {
        for (dialect, files) in [(Dialect::DuckDb, DUCKDB), (Dialect::Spark, SPARK)] {
            let lines = files.iter().flat_map(|file| file.lines());
            let written = lines.filter(|it| it.starts_with("CREATE") || it.starts_with("INLINE"));
            assert_eq!(library(dialect).len(), written.count());
            for (name, definition) in library(dialect) {
                let arguments = vec![syntax::column("x"); definition.parameters.len()];
                assert!(Definitions::new(dialect).call(name, arguments).is_some());
                for callee in callees(definition.body) {
                    let callee = &library(dialect)[callee];
                    let is_defined = definition.statement.is_none() || callee.statement.is_some();
                    assert!(is_defined, "{name} is a statement, and calls an inline definition");
                }
            }
        }
    }
}
