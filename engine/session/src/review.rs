//! The result of `pigbook check` for one script: the dry run's errors and needs, with the lints.

use pigbook_syntax::{Diagnostic, SourceMap, SourceSpan};

use crate::ide::SessionSnapshot;
use crate::{
    Analyser, BoundScript, Document, Finding, Lint, Message, Requirement, RequirementStatus,
    Session, Severity,
};

pub struct Review {
    /// The errors, warnings and notes in the order of their places, each with its lint if it has one.
    pub problems: Vec<(Message, Option<&'static Lint>)>,
    pub requirements: Vec<Requirement>,
    pub readiness: Readiness,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Readiness {
    /// It has no error, and nothing that it needs is known to be missing.
    Ready,
    /// A parameter, an input or something else that it needs is missing.
    Incomplete,
    /// Some statement could not be checked without the user's code, or the output of a command.
    Unknown,
    Broken,
}

impl Session {
    /// Binds a script as [`Self::bind`] does, and also finds its lints. It is for a session from
    /// [`Self::for_checking`].
    pub fn review(&mut self, name: &str, document: &Document) -> Review {
        // An editor's analysis knows which errors hold whatever the unknown parts turn out to be.
        let findings = Analyser::new(&SessionSnapshot::new(&self.state)).all_findings(document);
        let BoundScript { mut messages, mut doubts, requirements, quit, file_faults, .. } =
            self.bind(name, document);
        // The notes are about what Apache Pig lacks, which is a question for `-c`.
        messages.retain(|message| message.severity != Severity::Note);
        messages.extend(file_faults);
        let findings = findings.map_err(|error| messages.push(error)).unwrap_or_default();
        let mut problems = Vec::from_iter(messages.into_iter().map(|message| (message, None)));
        let cells =
            Vec::from_iter((0..document.cells().len()).map(|at| document.cell_name(name, at)));
        let position = |span: &SourceSpan| {
            (cells.iter().position(|cell| *cell == span.source_name), span.line, span.column)
        };
        for finding in findings {
            let message = finding_message(&finding, name, document);
            if quit
                .as_ref()
                .zip(message.span.as_deref())
                .is_some_and(|(quit, at)| position(quit) < position(at))
            {
                continue;
            }
            if finding.lint.is_none() {
                doubts.retain(|doubt| !is_same_fault(doubt, &message));
                if problems.iter().any(|(known, _)| is_same_fault(known, &message)) {
                    continue;
                }
            }
            problems.push((message, finding.lint));
        }
        let readiness = if problems.iter().any(|(it, _)| it.severity == Severity::Error) {
            Readiness::Broken
        } else if requirements.iter().any(|it| it.status == RequirementStatus::Missing) {
            Readiness::Incomplete
        } else if !doubts.is_empty() {
            Readiness::Unknown
        } else {
            Readiness::Ready
        };
        problems.extend(doubts.into_iter().map(|doubt| (doubt, None)));
        problems.sort_by_cached_key(|(message, _)| message.span.as_deref().map(position));
        Review { problems, requirements, readiness }
    }
}

/// Returns whether `known`, or one of the syntax errors that it carries, is the same as `found`.
fn is_same_fault(known: &Message, found: &Message) -> bool {
    let start =
        |it: &Message| it.span.as_ref().map(|it| (it.source_name.clone(), it.line, it.column));
    // An error in a macro is at the call for an editor, and in the body for a run.
    let is_same = |known: &Message| {
        known.summary.ends_with(&found.summary)
            || start(known).is_some() && start(known) == start(found)
    };
    is_same(known) || known.related.iter().any(is_same)
}

fn finding_message(finding: &Finding, name: &str, document: &Document) -> Message {
    let Finding { place, severity, lint, message, notes, hint } = finding;
    let (name, text) = (document.cell_name(name, place.cell), &document.cells()[place.cell]);
    let (sources, span) = SourceMap::of_text(&name, text, place.range.clone());
    let error = Diagnostic::error(span, message).maybe_hint(hint.as_ref());
    let silencing = lint.map(|lint| format!("`-- pigbook: ignore {}` silences this", lint.code));
    let notes = notes.iter().cloned().chain(silencing).collect();
    Message::new(&Diagnostic { severity: *severity, notes, ..error }, &sources)
}
