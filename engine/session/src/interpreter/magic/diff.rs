//! `%diff`, which shows how the rows of two aliases differ.

use pigbook_syntax::Diagnostic;
use pigbook_syntax::ast::SpannedString;

use super::{Interpreter, Magic, MagicArgumentKind, MagicHandler, as_relation};
use crate::diff::{self, DiffInput};
use crate::{Diff, DiffOptions, Event, Result, Tolerance};

pub(super) const MAGIC: Magic = Magic {
    name: "diff",
    syntax: "A B [BY FIELD ...] [-tolerance X] [-relative X]",
    summary: "how the rows of two aliases differ",
    help:
        "Compares two aliases as bags of rows, and shows the rows that only one has. With BY, rows
with the same key are paired, and it shows which fields have changed. Fractions match if
they are within -tolerance of each other, or within the share -relative of their size.",
    example: "%diff sales sales BY shop -tolerance 0.01",
    arguments: &[
        MagicArgumentKind::Alias,
        MagicArgumentKind::Alias,
        MagicArgumentKind::Fields(&["BY", "-tolerance", "-relative"]),
    ],
    body: MagicHandler::Line(run),
};

fn run(interpreter: &mut Interpreter, words: &[SpannedString]) -> Result<()> {
    let [a, b, rest @ ..] = words else { return Err(MAGIC.usage_error()) };
    let options = options(rest.iter().map(|it| it.value.as_str()), &MAGIC)?;
    let mut input = |word| {
        let (name, relation) = interpreter.named_relation(&as_relation(word))?;
        Ok::<_, Diagnostic>(DiffInput::new(name, relation))
    };
    let inputs = [input(a)?, input(b)?];
    let diff = interpreter.compare(&inputs, &options)?;
    interpreter.present(Event::Diff(diff.into()))
}

/// Reads `BY FIELD ...`, `-tolerance X` and `-relative X`, which are among the arguments of `magic`.
pub(super) fn options<'a>(
    mut words: impl Iterator<Item = &'a str>,
    magic: &Magic,
) -> Result<DiffOptions> {
    let (mut key, mut absolute, mut relative) = (None::<Vec<String>>, None, None);
    while let Some(word) = words.next() {
        let mut number =
            || words.next().and_then(|it| it.parse().ok()).ok_or_else(|| magic.usage_error());
        match (word, &mut key) {
            ("-tolerance", _) => absolute = Some(number()?),
            ("-relative", _) => relative = Some(number()?),
            (_, None) if word.eq_ignore_ascii_case("by") => key = Some(Vec::new()),
            (_, Some(key)) if !word.starts_with('-') => {
                key.extend(
                    word.split([',', '(', ')']).filter(|it| !it.is_empty()).map(str::to_owned),
                );
            }
            _ => return Err(magic.usage_error()),
        }
    }
    if key.as_ref().is_some_and(Vec::is_empty) {
        return Err(magic.usage_error());
    }
    let (key, tolerance) = (key.unwrap_or_default(), Tolerance::new(absolute, relative)?);
    Ok(DiffOptions { key, tolerance, ..DiffOptions::default() })
}

impl Interpreter<'_> {
    pub(crate) fn compare(
        &mut self,
        inputs: &[DiffInput; 2],
        options: &DiffOptions,
    ) -> Result<Diff> {
        let (diff, report) = self.with_run(|run, _| diff::compare(run, inputs, options))?;
        self.report_warnings(report);
        Ok(diff)
    }
}
