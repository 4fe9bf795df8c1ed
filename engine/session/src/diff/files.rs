//! Compares two stored outputs, for `pigbook diff`.

use pigbook_data::canonical::pair_fields;
use pigbook_data::{OpenSchemaFieldType, Schema};
use pigbook_plan::{BoundLoad, PigOperator, Relation, RelationOp, StatementRef};
use pigbook_storage::{ExactInput, HeaderHints, Loader, declared_schema};
use pigbook_syntax::ast::{OperatorKind, StatementKind};
use pigbook_syntax::{Diagnostic, Span};

use super::{DiffInput, DiffOptions};
use crate::interpreter::Interpreter;
use crate::{Diff, Event, Message, Result, Session};

/// How to read two outputs, where their files do not tell.
#[derive(Clone, Debug, Default)]
pub struct FileDiffOptions {
    /// The loader of each, as USING would name it.
    pub loaders: [Option<String>; 2],
    /// Whether each starts with a header, if it is delimited text.
    pub headers: Option<[bool; 2]>,
    /// The names and types of delimited text, as AS would give them.
    pub schema: Option<String>,
}

impl Session {
    /// Compares the rows at two locations, each of which is written as in a LOAD.
    pub fn diff_files(
        &mut self,
        paths: [&str; 2],
        reading: &FileDiffOptions,
        options: &DiffOptions,
        events: &mut (dyn FnMut(Event) + Send),
    ) -> Result<Diff, Message> {
        self.interpret(events, |it| {
            it.with_interruptible_files(|it| diff_files(it, paths, reading, options))
        })
    }
}

fn diff_files(
    interpreter: &mut Interpreter,
    [a, b]: [&str; 2],
    reading: &FileDiffOptions,
    options: &DiffOptions,
) -> Result<Diff> {
    let mut named = |side: usize| {
        reading.loaders[side].as_deref().map(|it| loader(interpreter, it)).transpose()
    };
    let loaders = [named(0)?, named(1)?];
    let declared = reading
        .schema
        .as_deref()
        .map(|it| declared_schema(it, OpenSchemaFieldType::Raw))
        .transpose()?;
    let files = &interpreter.state.files;
    let locations = [files.locate_input(a)?, files.locate_input(b)?];
    let fields = declared.as_ref().map_or(&[][..], Schema::fields);
    let hints = HeaderHints { given: reading.headers, key: &options.key, declared: fields };
    let opened = ExactInput::open_pair(files, &locations, loaders, &hints)?;
    let inputs = [0, 1].map(|side| {
        let (input, location) = (&opened[side], locations[side].clone());
        let (name, path_span) = (location.to_string(), Span::default());
        let load =
            BoundLoad { location, loader: input.loader.clone(), path_span, field_spans: [].into() };
        let schema = declared
            .as_ref()
            .map_or_else(|| input.schema.clone(), |it| with_types(&input.schema, it));
        let label = StatementRef::new(PigOperator::Load, ["a", "b"][side], path_span);
        let relation =
            Relation::declared(RelationOp::Load(load.into()), Vec::new(), schema, &label);
        let ExactInput { empty_is_null, is_json, .. } = *input;
        DiffInput { name, relation, empty_is_null, is_stored: true, is_json }
    });
    let are_numbered = opened.each_ref().map(|it| it.is_inexact && is_numbered(&it.schema));
    let ignores_names = options.ignores_names || are_numbered.contains(&true);
    let mut diff =
        interpreter.compare(&inputs, &DiffOptions { ignores_names, ..options.clone() })?;
    let rows_differ = !diff.same;
    for (side, (input, DiffInput { name, .. })) in opened.iter().zip(&inputs).enumerate() {
        if rows_differ && input.starts_with_words && !input.has_header && reading.headers.is_none()
        {
            diff.notes.push(format!(
                "the first line of {name} is compared as a row; if it is a header, say so with --header"
            ));
        }
        if input.is_inexact {
            diff.notes.push(format!(
                "{name} is read by AutoStorage, which trims spaces and skips titles and notes"
            ));
        }
        // AutoStorage chooses its own header, which the other side or the user must bear out.
        let other = &opened[1 - side];
        let is_text = other.is_inexact || other.separator.is_some();
        let is_borne_out = names(&input.schema).eq(names(&inputs[1 - side].relation.schema))
            || !is_text && !other.schema.is_unknown()
            || options.key.iter().any(|it| !it.starts_with('$'));
        let is_confirmed = reading.headers.is_some_and(|it| it[side]);
        if input.is_inexact && !(are_numbered[side] || is_borne_out || is_confirmed) {
            diff.same = false;
            diff.notes.push(format!(
                "only {name} starts with these names; if they are a header, say so with --header"
            ));
        }
        let Some(separator) = input.separator.filter(|_| input.is_separator_guessed) else {
            continue;
        };
        let split = format!("{name} is split at {:?}", char::from(separator));
        if !is_confirmed && other.separator.is_some_and(|it| it != separator) {
            diff.same = false;
            diff.notes.push(format!(
                "the separators differ: {split}; if that is meant, name its loader with --using-{}",
                ["a", "b"][side]
            ));
        } else {
            diff.notes.push(split);
        }
    }
    Ok(diff)
}

fn names(schema: &Schema) -> impl Iterator<Item = Option<&str>> {
    schema.fields().iter().map(|it| it.name.as_deref())
}

/// Returns whether the fields have the names that AutoStorage gives to a table with no header.
fn is_numbered(schema: &Schema) -> bool {
    names(schema).next() == Some(Some("c0"))
}

/// Gives rows with no types those of `declared`, and its names too if they have none.
fn with_types(own: &Schema, declared: &Schema) -> Schema {
    let Some(element) = own.element() else { return own.clone() };
    let mut fields = if own.is_unknown() { declared.fields() } else { own.fields() }.to_vec();
    for [at, given] in pair_fields(&fields, declared.fields()) {
        fields[at] = fields[at].with_type(declared.fields()[given].ty.clone());
    }
    Schema::open(element, fields)
}

/// Creates the built-in loader that `using` names, such as `PigStorage(',')`.
fn loader(interpreter: &mut Interpreter, using: &str) -> Result<Loader> {
    let statements = interpreter.parse("--using", &format!("rows = LOAD 'rows' USING {using};"))?;
    if let [statement] = &statements[..]
        && let StatementKind::Assign { operator, .. } = &statement.kind
        && let OperatorKind::Load(load) = &operator.kind
        && let (Some(function), None) = (&load.using, &load.schema)
    {
        let arguments = Vec::from_iter(function.arguments.iter().map(|it| it.value.clone()));
        return Ok(Loader::new(&function.name.text, &arguments)?);
    }
    Err(Diagnostic::error(None, format!("`{using}` is not a loader"))
        .hint("write it as in PigStorage(',')"))
}
