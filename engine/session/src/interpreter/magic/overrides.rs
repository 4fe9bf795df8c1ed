//! `%%override`, by which a test replaces an alias of the script that it runs with a few rows.

use pigbook_data::cast::{CastFailures, parse_value};
use pigbook_data::{Field, InMemoryRows, OpenSchemaFieldType, RunContext, Schema, Value};
use pigbook_plan::{Alias, PigOperator, Relation, RelationOp, StatementRef};
use pigbook_storage::{declared_schema, is_namesake};
use pigbook_syntax::Diagnostic;
use pigbook_syntax::ast::{FunctionSpec, Name, OperatorKind, Statement, StatementKind};

use super::table::schema_and_options;
use super::written_rows::WrittenRows;
use super::{CellMagicInput, Interpreter, Magic, MagicHandler};
use crate::message::format_names;
use crate::{ErrorKind, Result};

pub(super) const MAGIC: Magic = Magic {
    name: "override",
    syntax: "ALIAS [AS (SCHEMA)] [-empty]",
    summary: "in a test, replaces an alias with the rows in the rest of the cell",
    help:
        "At the top of a cell of a file that `pigbook test` runs. Every later statement that defines
the alias gives it the rows below instead, with the schema that it would have had, or that
of AS. Write the rows as DUMP prints them, or as a table with a header.",
    example: "%%override sales\n(north,3,1)",
    arguments: &[],
    body: MagicHandler::Cell(run),
};

/// The rows that take the place of an alias.
#[derive(Clone)]
pub(crate) struct Override {
    schema: Option<Schema>,
    rows: WrittenRows,
    pub is_used: bool,
}

fn run(interpreter: &mut Interpreter, input: &CellMagicInput) -> Result<()> {
    let arguments = input.arguments.trim_end_matches(';');
    let (name, rest) = arguments.split_once(char::is_whitespace).unwrap_or((arguments, ""));
    let (schema, options) = schema_and_options(rest.trim()).ok_or_else(|| MAGIC.usage_error())?;
    if name.is_empty() || !["", "-empty"].contains(&options.trim()) {
        return Err(MAGIC.usage_error());
    }
    let schema = schema.map(|text| declared_schema(text, OpenSchemaFieldType::Raw)).transpose()?;
    let rows = WrittenRows::parse(input.body, !options.trim().is_empty())?;
    if !interpreter.takes_overrides() {
        let message = "`%%override` works only under `pigbook test`, which keeps real outputs safe";
        let hint = "elsewhere, `%%table` defines an alias from a few rows";
        return Err(Diagnostic::error(None, message).hint(hint));
    }
    interpreter.state.overrides.insert(name.to_owned(), Override { schema, rows, is_used: false });
    Ok(())
}

impl Interpreter<'_> {
    fn takes_overrides(&self) -> bool {
        self.state.is_test || self.dry_run.is_some()
    }

    /// Executes a statement that defines an overridden alias. Returns `false` for any other statement.
    pub(in crate::interpreter) fn define_override(
        &mut self,
        statement: &Statement,
    ) -> Result<bool> {
        let overrides = &self.state.overrides;
        if overrides.is_empty() || !self.takes_overrides() {
            return Ok(false);
        }
        let names = statement.assigned();
        let given = Vec::from_iter(names.iter().map(|name| overrides.get(&name.text).cloned()));
        if given.iter().all(Option::is_none) {
            return Ok(false);
        }
        let needs_binding = given.iter().any(|it| it.as_ref().is_none_or(|it| it.schema.is_none()));
        let bound = needs_binding.then(|| self.binder().statement(&without_input(statement)));
        let note = "an override takes its schema from this statement, unless it has its own AS";
        let bound = bound.transpose().map_err(|it| it.note(note).or_kind(ErrorKind::Type))?;
        let mut bound = bound.into_iter().flatten();
        for (name, given) in names.into_iter().zip(given) {
            let original = bound.next().map(|(_, alias)| alias);
            let alias = match given {
                Some(given) => Some(self.overriding_alias(statement, name, given, original)?),
                None => original,
            };
            alias.into_iter().for_each(|alias| self.state.catalog.assign(&name.text, alias));
        }
        Ok(true)
    }

    fn overriding_alias(
        &mut self,
        statement: &Statement,
        name: &Name,
        given: Override,
        original: Option<Alias>,
    ) -> Result<Alias> {
        if given.is_used {
            let message = format!(
                "`{}` is defined again, and its override replaces this statement too",
                name.text
            );
            let hint = "to test this statement, give its alias another name";
            self.report(&Diagnostic::warning(name.span, message).hint(hint));
        }
        let declared = given.schema.or(original.map(|it| it.relation().schema.clone()));
        let schema = match declared.filter(|it| !it.is_unknown()) {
            Some(schema) => Schema::closed(schema.fields().iter().cloned()),
            None => Schema::unknown(OpenSchemaFieldType::Raw),
        };
        let rows = typed_rows(&given.rows, &schema, &self.env()).map_err(|cause| {
            Diagnostic::error(name.span, format!("the override of `{}` {cause}", name.text))
                .or_kind(ErrorKind::Type)
        })?;
        let values = RelationOp::Values(InMemoryRows::from_values(&schema, &rows)?);
        let label = StatementRef::new(PigOperator::Table, &name.text, statement.span);
        let used = self.state.overrides.get_mut(&name.text);
        used.into_iter().for_each(|it| it.is_used = true);
        Ok(self.binder().table(statement, Relation::declared(values, Vec::new(), schema, &label)))
    }
}

/// If a statement is a LOAD with AS, returns one with that schema that needs no file and no class.
fn without_input(statement: &Statement) -> Statement {
    let mut statement = statement.clone();
    if let StatementKind::Assign { operator, .. } = &mut statement.kind
        && let OperatorKind::Load(load) = &mut operator.kind
        && load.schema.is_some()
    {
        let (text, span) = ("TextLoader".to_owned(), load.path.span);
        "file:/dev/null".clone_into(&mut load.path.value);
        load.using = Some(FunctionSpec { name: Name { text, span }, arguments: Vec::new(), span });
    }
    statement
}

/// Reads the values as a loader would. An error is the end of a sentence about the override.
fn typed_rows(
    written: &WrittenRows,
    schema: &Schema,
    env: &RunContext,
) -> Result<Vec<Vec<Value>>, String> {
    let fields = schema.fields();
    let names = || format_names(&Vec::from_iter(fields.iter().filter_map(|it| it.name.as_deref())));
    // For each field, the position of its values. A header may leave fields out, which are then null.
    let mut sources =
        Vec::from_iter((0..fields.len()).map(|at| written.header.is_empty().then_some(at)));
    for (at, heading) in written.header.iter().enumerate().filter(|_| !schema.is_unknown()) {
        let find = |is_meant: &dyn Fn(&Field) -> bool| {
            (0..fields.len()).find(|&it| sources[it].is_none() && is_meant(&fields[it]))
        };
        let found =
            find(&|it| it.name == heading.name).or_else(|| find(&|it| is_namesake(it, heading)));
        let name = heading.name.as_deref().unwrap_or_default();
        sources[found.ok_or_else(|| {
            format!("has the heading `{name}`, but the fields are {}", names())
        })?] = Some(at);
    }
    let typed = |value: Option<&Value>, field: &Field| {
        let Some(text) = value.filter(|it| !it.is_null()).map(Value::to_string) else {
            return Ok(Value::Null);
        };
        let mut failures = CastFailures::default();
        let value = parse_value(text.as_bytes(), &field.ty, env, &mut failures).ok();
        value
            .filter(|_| failures.count == 0)
            .ok_or_else(|| format!("has `{text}`, which does not fit `{field}`"))
    };
    let row = |row: &Vec<Value>| match schema.element() {
        Some(element) => {
            row.iter().map(|it| typed(Some(it), &Field::unnamed(element.ty()))).collect()
        }
        None if written.header.is_empty() && row.len() != fields.len() => {
            Err(format!("has a row of {} value(s), but the schema is ({schema})", row.len()))
        }
        None => fields
            .iter()
            .zip(&sources)
            .map(|(field, at)| typed(at.map(|at| &row[at]), field))
            .collect(),
    };
    written.rows.iter().map(row).collect()
}
