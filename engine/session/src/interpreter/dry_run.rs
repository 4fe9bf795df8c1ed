//! A dry run, which binds a script's statements but reads no rows and writes no file. It is the one
//! checker behind `-c`, `pigbook check`, and the commands that work on a script's plan.

use std::collections::{HashMap, HashSet};

use pigbook_plan::{FunctionDefinition, Relation};
use pigbook_storage::InferenceScope;
use pigbook_syntax::ast::{GruntCommandName, SpannedString};
use pigbook_syntax::{
    CELL_SEPARATOR, Diagnostic, ParseMode, Span, SyntaxTree, cell_magic_start, script_batches,
};

use super::Interpreter;
use crate::file_history::{FileChange, FileSet};
use crate::host::UnwrittenFiles;
use crate::stand_ins::StandIns;
use crate::{
    BoundOutput, BoundStep, Document, ErrorKind, Event, Message, Outcome, Requirement,
    RequirementKind, RequirementStatus, Result,
};

/// What a dry run has found so far.
#[derive(Default)]
pub(crate) struct DryRun {
    pub steps: Vec<BoundStep>,
    pub requirements: Vec<Requirement>,
    pub errors: Vec<Diagnostic>,
    /// The errors that may be due only to a stand-in.
    pub doubts: Vec<Diagnostic>,
    /// The aliases whose schemas depend on a stand-in.
    pub(super) uncertain_aliases: HashSet<String>,
    pub loaders: HashMap<Span, FunctionDefinition>,
    pub stand_ins: StandIns,
    pub unwritten: UnwrittenFiles,
    pub quit: Option<Span>,
    /// What the script does to files, in order.
    pub changes: Vec<FileChange>,
    /// Each reading of a LOAD, with its files and the number of changes before it.
    pub reads: Vec<(Relation, FileSet, usize)>,
    /// The errors that a run would meet among its files. They do not keep the script from being bound.
    pub file_faults: Vec<Diagnostic>,
    pub(super) is_notebook: bool,
    /// Whether this is a whole script, and not one that EXPLAIN looks at from a running session.
    is_whole: bool,
}

impl DryRun {
    pub(super) fn outputs(&self) -> impl Iterator<Item = &BoundOutput> {
        self.steps.iter().filter_map(BoundStep::output)
    }

    pub(super) fn relations(&self) -> Vec<Relation> {
        self.outputs().map(|output| output.relation.clone()).collect()
    }
}

impl Interpreter<'_> {
    /// Binds a whole document. It stops at the first error, unless the session allows stand-ins.
    pub fn bind(&mut self, name: &str, document: &Document) -> DryRun {
        let is_notebook = matches!(document, Document::Notebook(_));
        self.dry_run = Some(DryRun { is_whole: true, is_notebook, ..DryRun::default() });
        let parts = parts(name, document);
        let result = self.with_extent(InferenceScope::Sample, |this| this.bind_parts(&parts));
        self.add_placeholder_requirements();
        let mut dry_run = self.dry_run.take().unwrap_or_default();
        if let Err(error) = result {
            // An unknown value, or a file that the script writes first, may hold any text.
            let is_doubtful = self.state.allows_stand_ins
                && error.kind == ErrorKind::Syntax
                && !(self.state.parser.placeholders().values().is_empty()
                    && dry_run.changes.iter().all(|it| matches!(it, FileChange::Removed(_)))
                    && !dry_run.stand_ins.has_unread_code);
            dry_run.doubts.extend(is_doubtful.then(|| error.clone()));
            dry_run.errors.push(error);
        }
        let DryRun { errors, doubts, .. } = &mut dry_run;
        self.unused_errors.retain(|error| !errors.contains(error) && !doubts.contains(error));
        // A doubt about a statement that nothing uses does not matter.
        doubts.retain(|doubt| errors.contains(doubt));
        errors.retain(|error| !doubts.contains(error));
        if dry_run.errors.is_empty() || self.state.allows_stand_ins {
            self.report_unused_errors();
            self.state.parser.sources().take_extensions().iter().for_each(|it| self.report(it));
        }
        dry_run
    }

    fn bind_parts(&mut self, parts: &[(String, String)]) -> Result<()> {
        let mut follows_python = false;
        for (name, text) in parts {
            let outcome = match cell_magic_start(text) {
                Some(start) => {
                    // A plain `%%python` cell may define any alias or function.
                    let line = text[start..].lines().next().unwrap_or_default();
                    follows_python |= line.trim().eq_ignore_ascii_case("%%python");
                    self.bind_cell_magic(name, text, start).map(|()| Outcome::Done)
                }
                None if follows_python => self.parse(name, text).map(|_| Outcome::Done),
                None => self.parse(name, text).and_then(|statements| self.statements(&statements)),
            };
            if follows_python {
                let (kind, status) = (RequirementKind::IPython, RequirementStatus::Unchecked);
                self.add_requirement(kind, "IPython", status, Span::default());
            }
            if outcome? == Outcome::Quit {
                break;
            }
        }
        Ok(())
    }

    fn bind_cell_magic(&mut self, name: &str, text: &str, start: usize) -> Result<()> {
        let sources = SyntaxTree::parse(name, text, ParseMode::Interactive).sources;
        for notice in sources.take_extensions() {
            (self.events)(Event::Message(Message::new(&notice, &sources)));
        }
        self.with_udf_context(|this| this.cell_magic(text, start))
    }

    /// Runs `work` as a dry run within a running session.
    pub(super) fn with_dry_run<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<DryRun> {
        let outer = self.dry_run.replace(DryRun::default());
        let result = work(self);
        let dry_run = std::mem::replace(&mut self.dry_run, outer);
        result.map(|_| dry_run.unwrap_or_default())
    }

    pub(super) fn add_output(&mut self, output: BoundOutput) {
        self.add_plan_requirements(&output.relation);
        self.follow_output(&output);
        let Some(dry_run) = &mut self.dry_run else { return };
        let stored = output.store.clone().map(|store| (store, output.relation.schema.clone()));
        self.state.assumed_stores.extend(stored.filter(|_| self.state.allows_stand_ins));
        dry_run.steps.push(BoundStep::Output(Box::new(output)));
    }

    /// Records one of Grunt's commands. Only `cd` takes effect, since it changes what paths mean.
    pub(super) fn add_command(
        &mut self,
        name: GruntCommandName,
        words: &[SpannedString],
        span: Span,
    ) {
        use GruntCommandName::*;
        let paths = Vec::from_iter(words.iter().map(|word| word.value.as_str()));
        match (name, &paths[..]) {
            (Sh, [first, ..]) => {
                let program = first.split_whitespace().next().unwrap_or_default();
                let (kind, status) = (RequirementKind::Command, RequirementStatus::Unchecked);
                self.add_requirement(kind, program, status, span);
                self.add_change(FileChange::Unknown(None));
            }
            (Cd, _) if !self.dry_run.as_ref().is_some_and(|it| it.is_whole) => {}
            (Fs, [command, rest @ ..]) => self.follow_command(&command.to_lowercase(), rest, span),
            (Cat | Cd | CopyFromLocal | CopyToLocal | Cp | Ls | Mkdir | Mv | Rm | Rmf, _) => {
                self.follow_command(&format!("{name:?}").to_lowercase(), &paths, span)
            }
            _ => {}
        }
        let Some(dry_run) = &mut self.dry_run else { return };
        let words = paths.into_iter().map(str::to_owned).collect();
        dry_run.steps.push(BoundStep::Command { name, words, span });
    }
}

/// Returns the name and the text of each part of a document that is parsed on its own.
fn parts(name: &str, document: &Document) -> Vec<(String, String)> {
    let cell = |(index, text): (usize, &String)| match cell_magic_start(text) {
        Some(_) => (document.cell_name(name, index), text.clone()),
        None => (document.cell_name(name, index), format!("{text}\n{CELL_SEPARATOR}\n")),
    };
    match document {
        Document::Script(text) => {
            script_batches(text).into_iter().map(|text| (name.to_owned(), text)).collect()
        }
        Document::Notebook(cells) => cells.iter().enumerate().map(cell).collect(),
    }
}
