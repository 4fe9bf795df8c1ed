//! `%sql`, which shows a relation as SQL.

use pigbook_sql::Dialect;
use pigbook_syntax::Diagnostic;
use pigbook_syntax::ast::SpannedString;

use super::{Interpreter, Magic, MagicArgumentKind, MagicHandler, as_relation};
use crate::{Event, Result, sql};

pub(super) const MAGIC: Magic = Magic {
    name: "sql",
    syntax: "ALIAS [duckdb|spark]",
    summary: "the SQL that gives the same rows",
    help: "Prints SQL that gives the rows of an alias, for DuckDB unless you name Spark.
Each alias becomes a CTE. What has no exact translation is an error.",
    example: "%sql sales",
    arguments: &[MagicArgumentKind::Alias, MagicArgumentKind::Keyword(&Dialect::NAMES)],
    body: MagicHandler::Line(run),
};

fn run(interpreter: &mut Interpreter, words: &[SpannedString]) -> Result<()> {
    let (alias, dialect) = match words {
        [alias] => (alias, Dialect::DuckDb),
        [alias, name] => (
            alias,
            Dialect::parse(&name.value).ok_or_else(|| MAGIC.usage_error().or_at(name.span))?,
        ),
        _ => return Err(MAGIC.usage_error()),
    };
    let (_, relation) = interpreter.named_relation(&as_relation(alias))?;
    let output = sql::dump(relation, alias.span, &interpreter.env());
    let first = |mut refusals: Vec<Diagnostic>| refusals.swap_remove(0);
    let statements = pigbook_sql::translate(&[output], dialect).map_err(first)?;
    interpreter.present(Event::Output(sql::script(&statements).into_bytes()))
}
