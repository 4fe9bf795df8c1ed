//! Translates a typed Pig plan into SQL for DuckDB or Spark.
//!
//! The SQL keeps Pig's meaning on any data. Where a dialect's own operator means something else,
//! the SQL calls a macro from `library/`. What has no exact form is refused with a diagnostic.
//! The plan is translated as it was bound, so the result does not depend on the optimiser.

mod expr;
mod library;
mod relation;
mod syntax;
mod translator;

use std::fmt;

use pigbook_data::datetime::Zone;
use pigbook_plan::Relation;
use pigbook_storage::{Location, Storer};
use pigbook_syntax::{Diagnostic, Span};

use crate::library::Definitions;
use crate::translator::Translator;

type Result<T> = std::result::Result<T, Diagnostic>;

/// The engine that the SQL is written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    DuckDb,
    Spark,
}

impl Dialect {
    /// The names that [`Self::parse`] accepts.
    pub const NAMES: [&str; 2] = ["duckdb", "spark"];

    pub fn parse(name: &str) -> Option<Self> {
        let at = Self::NAMES.iter().position(|known| known.eq_ignore_ascii_case(name))?;
        Some([Self::DuckDb, Self::Spark][at])
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::DuckDb => "DuckDB",
            Self::Spark => "Spark",
        })
    }
}

/// A DUMP or a STORE to translate.
pub struct Output {
    pub relation: Relation,
    pub span: Span,
    /// Where a STORE writes, or `None` for a DUMP.
    pub store: Option<Store>,
    /// The zone of a datetime that names none.
    pub zone: Zone,
    /// Whether a failed cast is an error, as `pigbook.strict` makes it.
    pub is_strict: bool,
}

pub struct Store {
    pub location: Location,
    pub storer: Storer,
}

/// What a statement of the SQL is for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StatementKind {
    /// A setting, a macro, a list of input files, or the file of a stored schema.
    Setup,
    /// The SELECT of a DUMP. It is sorted if the script's rows are.
    Dump { is_sorted: bool },
    /// The statement that writes the folder of a STORE.
    Store { path: String, is_sorted: bool },
}

/// One statement of SQL, without its semicolon.
#[derive(Clone, Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub sql: String,
}

impl Statement {
    fn setup(sql: impl Into<String>) -> Self {
        Self { kind: StatementKind::Setup, sql: sql.into() }
    }
}

/// Translates the outputs of a script into statements, which must run in their order. If any output
/// is refused, the result is the reason for each one.
pub fn translate(
    outputs: &[Output],
    dialect: Dialect,
) -> std::result::Result<Vec<Statement>, Vec<Diagnostic>> {
    let mut definitions = Definitions::new(dialect);
    let (mut statements, mut refusals) = (Vec::new(), Vec::<Diagnostic>::new());
    for (at, output) in outputs.iter().enumerate() {
        match Translator::new(dialect, output, &mut definitions).output(output, &outputs[..at]) {
            Ok(translated) => statements.extend(translated),
            Err(refusal) => {
                let refusal = refusal.or_at(output.span);
                if !refusals
                    .iter()
                    .any(|it| (it.span, &it.message) == (refusal.span, &refusal.message))
                {
                    refusals.push(refusal);
                }
            }
        }
    }
    if !refusals.is_empty() {
        return Err(refusals);
    }
    let settings = library::settings(dialect).iter().filter(|_| !outputs.is_empty());
    let settings = settings.map(|text| Statement::setup(*text));
    Ok(settings.chain(definitions.into_statements()).chain(statements).collect())
}

/// Joins statements into the text of one script.
pub fn script(statements: &[Statement]) -> String {
    let texts: Vec<String> = statements.iter().map(|it| format!("{};\n", it.sql)).collect();
    texts.join("\n")
}
