//! `%%expect`, which fails unless an alias has the rows in the rest of a cell.

use pigbook_data::{InMemoryRows, OpenSchemaFieldType, Schema, Value};
use pigbook_plan::{Relation, RelationOp, StatementRef};
use pigbook_syntax::ast::SpannedString;
use pigbook_syntax::{Diagnostic, Span};

use super::written_rows::WrittenRows;
use super::{
    CellMagicInput, Interpreter, Magic, MagicArgumentKind, MagicHandler, as_relation, diff,
};
use crate::diff::DiffInput;
use crate::{ErrorKind, Event, Result};

pub(super) const MAGIC: Magic = Magic {
    name: "expect",
    syntax: "ALIAS [BY FIELD ...] [-tolerance X] [-relative X] [-empty]",
    summary: "fails unless an alias has the rows in the rest of the cell",
    help: "At the top of a cell, compares an alias with the rows below, in any order, and fails if
they differ. Write the rows as DUMP prints them, or as a table with a header. -empty
expects no rows. The other options are those of %diff.",
    example: "%%expect sales\n(north,3,1)\n(south,4,2)",
    arguments: &[
        MagicArgumentKind::Alias,
        MagicArgumentKind::Fields(&["BY", "-tolerance", "-relative", "-empty"]),
    ],
    body: MagicHandler::Cell(run),
};

fn run(interpreter: &mut Interpreter, input: &CellMagicInput) -> Result<()> {
    let words = Vec::from_iter(input.arguments.trim_end_matches(';').split_whitespace());
    let [alias, rest @ ..] = &words[..] else { return Err(MAGIC.usage_error()) };
    let options = diff::options(rest.iter().copied().filter(|it| *it != "-empty"), &MAGIC)?;
    let WrittenRows { header, rows } = WrittenRows::parse(input.body, rest.contains(&"-empty"))?;
    interpreter.run_pending_stores()?;
    let alias = SpannedString { value: (*alias).to_owned(), span: Span::default() };
    let named = interpreter.named_relation(&as_relation(&alias));
    let (name, relation) = named.map_err(|mut error| {
        error.span.take_if(|span| *span == Span::default());
        error
    })?;
    if interpreter.dry_run.is_some() {
        return Ok(());
    }
    let schema = Schema::open(OpenSchemaFieldType::Dyn, header);
    let values = RelationOp::Values(InMemoryRows::from_values(&schema, &rows)?);
    let expected = Relation::declared(values, Vec::new(), schema, &StatementRef::none());
    // DUMP prints nothing for both, so they are told apart only if the rows have a quoted empty text.
    let empty_is_null = !rows.iter().flatten().any(|it| *it == Value::Chararray(String::new()));
    let message = format!("`{name}` does not have the expected rows");
    let inputs = [
        DiffInput { empty_is_null, ..DiffInput::new("the expected rows".into(), expected) },
        DiffInput::new(name, relation),
    ];
    let diff = interpreter.compare(&inputs, &options)?;
    let is_same = diff.same;
    interpreter.present(Event::Expectation(diff.into()))?;
    if is_same {
        Ok(())
    } else {
        Err(Diagnostic::error(None, message).or_kind(ErrorKind::Execution))
    }
}
