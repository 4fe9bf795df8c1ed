//! Magics: lines that start with `%`, and cells that start with `%%`.
//!
//! Each magic is declared in its own file, with its syntax, help, completion and body, and is
//! listed in [`MAGICS`].

mod aliases;
mod chart;
mod diff;
mod expect;
mod file;
mod help;
mod lineage;
mod overrides;
mod pivot;
mod profile;
mod python;
mod script;
mod sql;
mod table;
#[cfg(test)]
mod tests;
mod written_rows;

pub(crate) use overrides::Override;
use pigbook_syntax::Diagnostic;
use pigbook_syntax::ast::{self, Name, SpannedString};

use super::Interpreter;
use crate::Result;

/// Every magic, in the order in which `%help` lists them.
pub(crate) const MAGICS: &[Magic] = &[
    profile::MAGIC,
    chart::MAGIC,
    pivot::MAGIC,
    diff::MAGIC,
    lineage::MAGIC,
    aliases::MAGIC,
    sql::MAGIC,
    table::MAGIC,
    expect::MAGIC,
    overrides::MAGIC,
    file::MAGIC,
    python::MAGIC,
    script::LOAD,
    script::RUN,
    help::MAGIC,
];

/// The preprocessor's directives. They start with `%` too, but the parser handles them.
pub(crate) const DIRECTIVES: [&str; 2] = ["declare", "default"];

/// The declaration of a line magic or a cell magic.
pub(crate) struct Magic {
    /// The name, without `%` or `%%`.
    pub name: &'static str,
    /// What follows the name, as help and usage errors show it, such as `ALIAS X [Y ...]`.
    pub syntax: &'static str,
    /// One line for the list in `%help`.
    pub summary: &'static str,
    /// The text of `%help NAME`.
    pub help: &'static str,
    pub example: &'static str,
    /// What completion offers for each word after the name.
    pub arguments: &'static [MagicArgumentKind],
    body: MagicHandler,
}

/// The kind of word that a magic takes at one position, which decides how it is completed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum MagicArgumentKind {
    Keyword(&'static [&'static str]),
    Alias,
    /// A field of the alias that an earlier argument names, or one of these keywords. If it is the
    /// last argument, it may be repeated.
    Fields(&'static [&'static str]),
    HelpTopic,
    Path,
}

/// The function that executes a magic.
enum MagicHandler {
    /// `%name words…`, which may stand among statements.
    Line(fn(&mut Interpreter, &[SpannedString]) -> Result<()>),
    /// `%%name arguments` at the top of a cell, which takes the rest of the cell as its input.
    Cell(fn(&mut Interpreter, &CellMagicInput) -> Result<()>),
}

/// The text that a cell magic is given.
struct CellMagicInput<'a> {
    /// The rest of the magic's own line, without surrounding quotes.
    arguments: &'a str,
    /// The lines below the magic's own.
    body: &'a str,
    /// The number of the cell's lines that come before `body`.
    lines_above: usize,
}

impl Magic {
    pub fn named(name: &str) -> Option<&'static Self> {
        MAGICS.iter().find(|magic| magic.name.eq_ignore_ascii_case(name))
    }

    /// Returns the names of the cell magics, or of the line magics and directives.
    pub fn names(of_cells: bool) -> Vec<&'static str> {
        let magics = MAGICS.iter().filter(|magic| magic.is_cell() == of_cells).map(|it| it.name);
        let mut names: Vec<_> =
            magics.chain(DIRECTIVES.into_iter().filter(|_| !of_cells)).collect();
        names.sort_unstable();
        names
    }

    pub fn is_cell(&self) -> bool {
        matches!(self.body, MagicHandler::Cell(_))
    }

    /// Returns the whole syntax, such as `%profile ALIAS`.
    pub fn usage(&self) -> String {
        let prefix = if self.is_cell() { "%%" } else { "%" };
        format!("{prefix}{} {}", self.name, self.syntax).trim_end().to_owned()
    }

    /// Returns the kind of the word at `position`, where 0 is the first word after the name.
    pub fn argument(&self, position: usize) -> Option<MagicArgumentKind> {
        let repeated =
            self.arguments.last().filter(|last| matches!(last, MagicArgumentKind::Fields(_)));
        self.arguments.get(position).or(repeated).copied()
    }

    /// Returns whether `word` is the magic's name or one of its keywords, so that help on that word
    /// shows this magic.
    pub fn is_topic(&self, word: &str) -> bool {
        let keywords = self.arguments.iter().flat_map(|argument| match argument {
            MagicArgumentKind::Keyword(words) => *words,
            _ => &[],
        });
        keywords.chain([&self.name]).any(|it| it.eq_ignore_ascii_case(word))
    }

    fn usage_error(&self) -> Diagnostic {
        let rest = if self.is_cell() { ", with its input on the lines below" } else { "" };
        Diagnostic::error(None, format!("write this as `{}`{rest}", self.usage()))
    }
}

impl Interpreter<'_> {
    pub(super) fn magic(&mut self, name: &Name, words: &[SpannedString]) -> Result<()> {
        match Magic::named(&name.text) {
            Some(Magic { body: MagicHandler::Line(body), .. }) => body(self, words),
            Some(cell_magic) => Err(cell_magic.usage_error()),
            None => Err(unknown(&name.text, false).or_at(name.span)),
        }
    }

    /// Executes a cell whose `%%` is at the byte offset `start`.
    pub(super) fn cell_magic(&mut self, text: &str, start: usize) -> Result<()> {
        let cell = &text[start + 2..];
        let (line, body) = cell.split_once('\n').unwrap_or((cell, ""));
        let line = line.trim();
        let (name, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let arguments = arguments.trim().trim_matches(['\'', '"']);
        let lines_above = text[..start].matches('\n').count() + 1;
        match Magic::named(name) {
            Some(Magic { body: MagicHandler::Cell(run), .. }) => {
                run(self, &CellMagicInput { arguments, body, lines_above })
            }
            Some(line_magic) => Err(line_magic.usage_error()),
            None => Err(unknown(name, true)),
        }
    }
}

pub(crate) fn unknown(name: &str, is_cell: bool) -> Diagnostic {
    let prefix = if is_cell { "%%" } else { "%" };
    Diagnostic::error(None, format!("there is no `{prefix}{name}`"))
        .hint("`%help` lists what there is")
        .did_you_mean(name, Magic::names(is_cell))
}

/// Reads a word as the name of a relation, or as `@` for the last one.
fn as_relation(word: &SpannedString) -> ast::RelationRef {
    match word.value.as_str() {
        "@" => ast::RelationRef::Previous(word.span),
        name => ast::RelationRef::Alias(Name { text: name.to_owned(), span: word.span }),
    }
}
