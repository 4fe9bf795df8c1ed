//! `pigbook sql`, which writes scripts as SQL.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use pigbook_session::Message;
use pigbook_session::sql::{self, Dialect, Statement, StatementKind};
use serde_json::{Value, json};

use crate::console;
use crate::scripts::{self, CommonOptions, FOUND_FAULT, Format, Script, TROUBLE};

#[derive(Debug, Args)]
pub struct SqlArguments {
    /// The script or notebook; with --format json, several of them or folders
    #[arg(required = true, value_name = "SCRIPT")]
    paths: Vec<PathBuf>,
    /// The engine that will run the SQL
    #[arg(long, value_enum, default_value_t = DialectName::Duckdb)]
    dialect: DialectName,
    #[command(flatten)]
    common: CommonOptions,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum DialectName {
    Duckdb,
    Spark,
}

/// What became of one script.
enum Outcome {
    Translated(Vec<Statement>),
    Refused(Vec<Message>),
    /// The script could not be read or bound.
    Failed(anyhow::Error),
}

pub fn run(arguments: &SqlArguments) -> ExitCode {
    ExitCode::from(translate_all(arguments).unwrap_or_else(|error| {
        console::print_error(&error);
        TROUBLE
    }))
}

fn translate_all(arguments: &SqlArguments) -> Result<u8> {
    let (paths, format) = (scripts::find_scripts(&arguments.paths)?, arguments.common.format);
    if paths.len() != 1 && format == Format::Text {
        bail!("there are {} scripts; name one, or use --format json", paths.len());
    }
    let (mut status, mut reports, mut out) = (0, Vec::new(), std::io::stdout().lock());
    for path in &paths {
        let outcome = translate(path, arguments).unwrap_or_else(Outcome::Failed);
        status = status.max(match outcome {
            Outcome::Translated(_) => 0,
            Outcome::Refused(_) => FOUND_FAULT,
            Outcome::Failed(_) => TROUBLE,
        });
        match (format, outcome) {
            (Format::Json, outcome) => reports.push(report(path, &outcome)),
            (_, Outcome::Translated(statements)) if statements.is_empty() => {
                console::eprint_line("warning: the script has no DUMP or STORE, so there is no SQL")
            }
            (_, Outcome::Translated(statements)) => write!(out, "{}", sql::script(&statements))?,
            (_, Outcome::Refused(messages)) => messages.iter().for_each(console::print_message),
            (_, Outcome::Failed(error)) => console::print_error(&error),
        }
    }
    if format == Format::Json {
        writeln!(out, "{:#}", json!({ "scripts": reports }))?;
    }
    Ok(status)
}

fn translate(path: &Path, arguments: &SqlArguments) -> Result<Outcome> {
    let dialect = match arguments.dialect {
        DialectName::Duckdb => Dialect::DuckDb,
        DialectName::Spark => Dialect::Spark,
    };
    let bound = arguments.common.script.bind(&Script::read(path)?)?;
    Ok(bound.to_sql(dialect).map_or_else(Outcome::Refused, Outcome::Translated))
}

fn report(path: &Path, outcome: &Outcome) -> Value {
    let (status, statements, errors): (_, &[Statement], _) = match outcome {
        Outcome::Translated(statements) => ("translated", statements, Vec::new()),
        Outcome::Refused(messages) => ("refused", &[], messages.iter().map(message).collect()),
        Outcome::Failed(error) => {
            let plain = || json!({ "message": format!("{error:#}") });
            ("error", &[], vec![error.downcast_ref().map_or_else(plain, message)])
        }
    };
    let statements: Vec<Value> = statements.iter().map(statement).collect();
    json!({ "path": path.to_string_lossy(), "status": status, "statements": statements, "errors": errors })
}

fn statement(Statement { kind, sql }: &Statement) -> Value {
    match kind {
        StatementKind::Setup => json!({ "kind": "setup", "sql": sql }),
        StatementKind::Dump { is_sorted } => {
            json!({ "kind": "dump", "sorted": is_sorted, "sql": sql })
        }
        StatementKind::Store { path, is_sorted } => {
            json!({ "kind": "store", "path": path, "sorted": is_sorted, "sql": sql })
        }
    }
}

fn message(message: &Message) -> Value {
    let span = message.span.as_deref();
    json!({
        "message": message.summary,
        "source": span.map(|it| &it.source_name),
        "line": span.map(|it| it.line),
        "column": span.map(|it| it.column),
    })
}
