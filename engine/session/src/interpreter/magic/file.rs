//! `%%file`, which writes the rest of a cell to a file.

use pigbook_syntax::Diagnostic;

use super::{CellMagicInput, Interpreter, Magic, MagicArgumentKind, MagicHandler};
use crate::Result;

pub(super) const MAGIC: Magic = Magic {
    name: "file",
    syntax: "PATH",
    summary: "writes the rest of the cell to a file",
    help: "At the top of a cell, writes the lines below it to a file.",
    example: "%%file shops.csv\nshop,town",
    arguments: &[MagicArgumentKind::Path],
    body: MagicHandler::Cell(run),
};

fn run(interpreter: &mut Interpreter, input: &CellMagicInput) -> Result<()> {
    let CellMagicInput { arguments: path, body, .. } = *input;
    if path.is_empty() {
        return Err(MAGIC.usage_error());
    }
    if let Some(dry_run) = &mut interpreter.dry_run {
        dry_run.unwritten.insert(&interpreter.state.files, path, body);
        interpreter.add_made(path, false);
        return Ok(());
    }
    let end = if body.is_empty() || body.ends_with('\n') { "" } else { "\n" };
    interpreter.track_change(path, true);
    interpreter.write_file(path, &format!("{body}{end}"))?;
    interpreter.report(&Diagnostic::notice(None, format!("wrote '{path}'")));
    Ok(())
}
