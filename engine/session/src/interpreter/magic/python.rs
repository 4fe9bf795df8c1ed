//! `%%python`, which registers the Python functions in the rest of a cell.

use pigbook_syntax::Diagnostic;

use super::{CellMagicInput, Interpreter, Magic, MagicArgumentKind, MagicHandler};
use crate::Result;
use crate::message::format_names;

pub(super) const MAGIC: Magic = Magic {
    name: "python",
    syntax: "[AS name]",
    summary: "runs the rest of the cell as Python, or defines its functions",
    help: "At the top of a cell, with AS, makes the Python functions below it callable as \
           name.function(...).\n@outputSchema gives a function's result its name and type.\n\
           Without AS, runs the cell in IPython, where pig['alias'].to_pandas() reads a relation \
           and pig['alias'] = frame defines one.",
    example: "%%python AS my\n@outputSchema('n:int')\ndef twice(n):\n    return n * 2",
    arguments: &[MagicArgumentKind::Keyword(&["AS"])],
    body: MagicHandler::Cell(run),
};

fn run(interpreter: &mut Interpreter, input: &CellMagicInput) -> Result<()> {
    let is_name = |word: &str| word.chars().all(|it| it.is_alphanumeric() || it == '_');
    let namespace = match input.arguments.split_whitespace().collect::<Vec<_>>()[..] {
        [word, namespace] if word.eq_ignore_ascii_case("as") && is_name(namespace) => namespace,
        [] if interpreter.dry_run.is_some() => return Ok(()),
        // The kernel and the command line run such a cell themselves.
        [] => {
            let message = "`%%python` with no AS runs only directly in a Pig notebook, in Grunt or \
                           under `pigbook FILE`";
            return Err(Diagnostic::error(None, message));
        }
        _ => return Err(MAGIC.usage_error()),
    };
    if let Some(dry_run) = &mut interpreter.dry_run
        && !interpreter.state.permissions.code
    {
        dry_run.stand_ins.unread_namespaces.push(namespace.to_owned());
        return Ok(());
    }
    // Pad with empty lines, so that the line numbers in tracebacks match the editor's.
    let code = "\n".repeat(input.lines_above) + input.body;
    let Interpreter { state, cell, udf_context, .. } = interpreter;
    let names =
        state.udfs.register_cell(&state.files, &code, namespace, cell.as_deref(), udf_context)?;
    state.catalog.expire_settings();
    if interpreter.dry_run.is_some() {
        return Ok(());
    }
    interpreter.track_python_functions(&names, input.body);
    let defined = if names.is_empty() { "no function".to_owned() } else { format_names(&names) };
    interpreter.report(&Diagnostic::notice(None, format!("defined {defined}")));
    Ok(())
}
