//! `%%table`, which makes a relation from the rows in the rest of a cell.

use pigbook_data::{Error, Field, InMemoryRows, OpenSchemaFieldType, Schema, Warning, layout};
use pigbook_storage::{InferenceScope, Loader, ScratchDir, declared_schema};
use pigbook_syntax::Span;
use pigbook_syntax::ast::{Name, RelationRef};

use super::{CellMagicInput, Interpreter, Magic, MagicHandler};
use crate::Result;

pub(super) const MAGIC: Magic = Magic {
    name: "table",
    syntax: "NAME [AS (SCHEMA)] [OPTIONS]",
    summary: "makes a relation from the rows in the rest of the cell",
    help: "At the top of a cell, defines an alias from the lines below it, which are read as
AutoStorage reads a file: the first line names the fields, and the types are
inferred. With AS, the schema gives the names and any types, and no header is
needed. The options are AutoStorage's, such as -dates dmy or -delimiter space.",
    example: "%%table shops\nshop,town,staff\nnorth,Leeds,12\nsouth,Hove,7",
    arguments: &[],
    body: MagicHandler::Cell(run),
};

fn run(interpreter: &mut Interpreter, input: &CellMagicInput) -> Result<()> {
    let (name, rest) =
        input.arguments.split_once(char::is_whitespace).unwrap_or((input.arguments, ""));
    let (schema, options) = schema_and_options(rest.trim()).ok_or_else(|| MAGIC.usage_error())?;
    if name.is_empty() || input.body.trim().is_empty() {
        return Err(MAGIC.usage_error());
    }
    let schema = schema.map(|text| declared_schema(text, OpenSchemaFieldType::Raw)).transpose()?;
    let old = interpreter.state.catalog.get(name);
    interpreter.define_table(name, "typed rows", |this| {
        // Loaders read files, so the rows go to a temporary one, whose path no message should show.
        let folder = ScratchDir::new()?;
        let path = folder.path().join("rows").display().to_string();
        std::fs::write(&path, input.body).map_err(|error| Error::io(format!("{path}: {error}")))?;
        let rename = |text: &str| text.replace(&path, &format!("%%table {name}"));
        let table = read(this, &path, input.body, schema.as_ref(), options);
        for warning in this.udf_context.warnings.take() {
            this.udf_context.warnings.add(renamed(warning, &rename));
        }
        Ok(table.map_err(|error| Error { message: rename(&error.message), ..error })?)
    })?;
    interpreter.track_table(name, Some([input.arguments, input.body]));
    if let Some(old) = old.filter(|_| !interpreter.is_batch) {
        interpreter.report_stale_dependants(name, &old, &[]);
    }
    if !interpreter.previews || !interpreter.state.settings.preview {
        return Ok(());
    }
    interpreter.show(&RelationRef::Alias(Name { text: name.to_owned(), span: Span::default() }))
}

/// Splits `AS (schema) options`, in which either part may be missing.
pub(super) fn schema_and_options(text: &str) -> Option<(Option<&str>, &str)> {
    if text.is_empty() || text.starts_with('-') {
        return Some((None, text));
    }
    let (keyword, rest) = text.split_once('(')?;
    let (schema, options) = rest.rsplit_once(')')?;
    keyword.trim().eq_ignore_ascii_case("as").then_some((Some(schema), options))
}

fn read(
    interpreter: &Interpreter,
    path: &str,
    text: &str,
    declared: Option<&Schema>,
    options: &str,
) -> pigbook_data::Result<(Schema, InMemoryRows)> {
    let (files, env) = (&interpreter.state.files, &interpreter.udf_context);
    let header =
        declared.map(|schema| if has_header(text, schema) { "-header 1" } else { "-header none" });
    let options = [header.unwrap_or_default().to_owned(), options.to_owned()];
    let location = files.locate_input(&format!("file://{path}"))?;
    let (loader, inferred) =
        Loader::new("AutoStorage", &options)?.bind(files, &location, InferenceScope::Whole)?;
    let schema = declared.map_or(Ok(inferred.clone()), |it| with_inferred_types(it, &inferred))?;
    let batch_rows = interpreter.state.settings.engine_options(false).batch_rows;
    let mut batches = Vec::new();
    for file in files.list(&location, env)? {
        for chunk in loader.read(&file, 0..file.bytes, &schema, batch_rows, env)? {
            let chunk = chunk?;
            let arrays = (0..schema.width()).map(|at| Ok(chunk.column(at, None)?.into_array()));
            batches.push(layout::batch(arrays.collect::<Result<_, Error>>()?, chunk.rows())?);
        }
    }
    Ok((schema, InMemoryRows::new(batches)))
}

/// Returns whether the first line of `text` only repeats the names in `schema`.
fn has_header(text: &str, schema: &Schema) -> bool {
    let first = text.lines().next().unwrap_or_default();
    let words =
        first.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|it| !it.is_empty());
    words.map(Some).eq(schema.fields().iter().map(|field| field.name.as_deref()))
}

/// Returns `declared`, with the inferred type for each field that has none.
fn with_inferred_types(declared: &Schema, inferred: &Schema) -> pigbook_data::Result<Schema> {
    let (wanted, found) = (declared.fields().len(), inferred.fields().len());
    if wanted != found {
        return Err(Error::new(format!(
            "the schema has {wanted} field(s), but the rows have {found}"
        ))
        .hint(
            "separate the values with commas or tabs, or add an option such as -delimiter space",
        ));
    }
    let field = |(declared, inferred): (&Field, &Field)| match declared.ty.is_bytearray() {
        true => declared.with_type(inferred.ty.clone()),
        false => declared.clone(),
    };
    Ok(Schema::closed(declared.fields().iter().zip(inferred.fields()).map(field)))
}

fn renamed(warning: Warning, rename: &dyn Fn(&str) -> String) -> Warning {
    let examples = warning.examples.iter().map(|example| rename(example)).collect();
    Warning { message: rename(&warning.message), examples, ..warning }
}
