//! The public API of the analysis, which the kernel and the language server share.

use std::ops::Range;
use std::path::PathBuf;

use pigbook_storage::FileSystem;
use pigbook_syntax::limits::MAX_SCRIPT_BYTES;
use pigbook_syntax::{Diagnostic, SourceMap, cell_magic_start, script_parts};

use super::analysis::Analysis;
use super::{Completions, Lint, SessionSnapshot, complete, hover, rename};
use crate::guard::catch_panics;
use crate::{Message, Result, Severity};

/// The text that an editor has open.
#[derive(Clone, Debug)]
pub enum Document {
    /// A script, which counts as one cell.
    Script(String),
    /// The code cells of a notebook, in the order in which Run All would run them.
    Notebook(Vec<String>),
}

/// A range of bytes in one cell of a [`Document`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub cell: usize,
    pub range: Range<usize>,
}

/// An error or a lint, with its place in the document.
#[derive(Clone, Debug)]
pub struct Finding {
    pub place: Place,
    pub severity: Severity,
    /// The lint that found it, or `None` for an error.
    pub lint: Option<&'static Lint>,
    pub message: String,
    pub notes: Vec<String>,
    pub hint: Option<String>,
}

/// Plain text about the name at a place.
#[derive(Clone, Debug)]
pub struct Hover {
    pub place: Place,
    pub text: String,
}

/// Answers an editor's questions about a document. It runs no command and none of the user's code,
/// writes nothing, and reads only files on the local disk. Every offset is in bytes.
#[derive(Clone)]
pub struct Analyser(SessionSnapshot);

impl Analyser {
    /// Creates an analyser with no session, which resolves relative paths against `folder`.
    pub fn in_folder(folder: PathBuf) -> Self {
        let files = FileSystem::new(folder);
        Self::new(&SessionSnapshot { files, ..SessionSnapshot::default() })
    }

    /// Creates an analyser that also knows what a session has defined.
    pub(crate) fn new(session: &SessionSnapshot) -> Self {
        Self(SessionSnapshot { is_offline: true, ..session.clone() })
    }

    /// Returns the document's errors, and the lints that suit an editor, in the order of their places.
    pub fn findings(&self, document: &Document) -> Result<Vec<Finding>, Message> {
        let is_shown =
            |finding: &Finding| finding.lint.is_none_or(|lint| lint.is_shown_in(document));
        Ok(self.all_findings(document)?.into_iter().filter(is_shown).collect())
    }

    /// Like [`Self::findings`], with every lint.
    pub fn all_findings(&self, document: &Document) -> Result<Vec<Finding>, Message> {
        guarded(document, || Ok(Analysis::new(&self.0, document).findings))
    }

    pub fn hover(
        &self,
        document: &Document,
        cell: usize,
        offset: usize,
    ) -> Result<Option<Hover>, Message> {
        guarded(document, || Ok(hover::hover(&Analysis::new(&self.0, document), cell, offset)))
    }

    /// Returns where the alias, macro or defined function at the offset got its name.
    pub fn definition(
        &self,
        document: &Document,
        cell: usize,
        offset: usize,
    ) -> Result<Option<Place>, Message> {
        guarded(document, || Ok(hover::definition(&Analysis::new(&self.0, document), cell, offset)))
    }

    /// Returns the edits that give the alias at the offset a new name. It is an error if that could
    /// change what the document does.
    pub fn rename(
        &self,
        document: &Document,
        cell: usize,
        offset: usize,
        new_name: &str,
    ) -> Result<Vec<(Place, String)>, Message> {
        guarded(document, || rename::rename(&self.0, document, cell, offset, new_name))
    }

    /// Returns the completions at an offset of a script.
    pub fn complete(&self, text: &str, offset: usize) -> Result<Completions, Message> {
        guarded(&Document::Script(text.to_owned()), || {
            // Completion reads the cursor's part of the script, after the statements of the others.
            let mut parts = script_parts(&text[..text.floor_char_boundary(offset)]);
            let (start, last) = parts.pop().map_or((0, String::new()), |it| (it.start, it.text));
            parts.retain(|part| cell_magic_start(&part.text).or(cell_magic_start(&last)).is_none());
            let earlier: String = parts.into_iter().map(|part| part.text).collect();
            let found = complete(&self.0, &(earlier.clone() + &last), usize::MAX);
            let moved = |at: usize| start + at.saturating_sub(earlier.len());
            Ok(Completions {
                replaces: moved(found.replaces.start)..moved(found.replaces.end),
                ..found
            })
        })
    }
}

impl Document {
    pub fn cells(&self) -> &[String] {
        match self {
            Self::Script(text) => std::slice::from_ref(text),
            Self::Notebook(cells) => cells,
        }
    }

    /// Returns the name that messages use for one cell of a document called `name`.
    pub fn cell_name(&self, name: &str, index: usize) -> String {
        match self {
            Self::Script(_) => name.to_owned(),
            Self::Notebook(_) => format!("{name}:cell {}", index + 1),
        }
    }

    pub(super) fn text(&self, place: &Place) -> &str {
        &self.cells()[place.cell][place.range.clone()]
    }
}

impl Place {
    /// Returns whether the offset is in this place, or at its end, where a cursor often is.
    pub(super) fn touches(&self, cell: usize, offset: usize) -> bool {
        self.cell == cell && self.range.start <= offset && offset <= self.range.end
    }
}

/// Refuses a document that is too large to run, and turns a panic into an error.
pub(super) fn guarded<T: Send>(
    document: &Document,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T, Message> {
    let result = match document.cells().iter().map(String::len).sum::<usize>() {
        ..=MAX_SCRIPT_BYTES => catch_panics(work),
        _ => Err(Diagnostic::error(
            None,
            format!("the text is larger than {} MB", MAX_SCRIPT_BYTES >> 20),
        )),
    };
    result.map_err(|error| Message::new(&error, &SourceMap::default()))
}
