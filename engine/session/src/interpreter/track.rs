//! Adds what each statement reads and defines to the record of the running cell.

use std::cell::RefCell;

use pigbook_plan::{Alias, Expr, Relation, load_paths};
use pigbook_syntax::PreprocessorHost;
use pigbook_syntax::ast::{GruntCommandName, RelationRef, Statement, StatementKind};

use super::Interpreter;
use super::replace::locations_read;
use crate::message::diagnostic;
use crate::stale::{CellRecords, Name, location_version, references, words};
use crate::{Result, StaleCell};

/// A preprocessor's host that keeps the path and the text of each file that is imported.
pub(super) struct RecordingHost<H> {
    pub host: H,
    pub imports: RefCell<Vec<(String, String)>>,
}

impl<H: PreprocessorHost> PreprocessorHost for RecordingHost<H> {
    fn read_file(&self, path: &str) -> Result<String, String> {
        let text = self.host.read_file(path);
        self.imports.borrow_mut().push((path.to_owned(), text.clone().unwrap_or_default()));
        text
    }

    fn read_resource(&self, jars: &[String], name: &str) -> Option<String> {
        self.host.read_resource(jars, name)
    }

    fn runs_commands(&self) -> bool {
        self.host.runs_commands()
    }

    fn run_command(&self, command: &str) -> Result<String, String> {
        self.host.run_command(command)
    }
}

impl Interpreter<'_> {
    pub fn stale_cells(&mut self, notebook: &[String]) -> Result<Vec<StaleCell>> {
        let stale = self.with_interruptible_files(|Self { state, .. }| {
            state.cells.stale(notebook, &state.files)
        });
        // An interrupted listing looks like a file that has changed.
        self.env().check_interrupt().map(|()| stale).map_err(diagnostic)
    }

    /// Records a statement that has just been executed.
    pub(super) fn track_statement(&mut self, statement: &Statement, has_failed: bool) {
        use StatementKind::*;
        let Some(record) = &mut self.state.cells.running else { return };
        record.runs_shell |=
            matches!(statement.kind, Command { command: GruntCommandName::Sh, .. });
        let text = self.state.parser.sources().text(statement.span).to_owned();
        let mut inputs = mentioned_names(&text);
        if let DefineFunction { name, .. }
        | DefineCommand { name, .. }
        | Register { namespace: Some(name), .. } = &statement.kind
        {
            inputs.retain(|input| *input != Name::Function(name.text.clone()));
        }
        if !load_paths(statement).is_empty() || matches!(statement.kind, Store(_)) {
            inputs.push(Name::Folder);
        }
        if let Command { command: GruntCommandName::Cd, words } = &statement.kind {
            let is_relative = |path: &str| !path.starts_with('/') && !path.contains(":/");
            inputs = Vec::from_iter(
                words.iter().any(|it| is_relative(&it.value)).then_some(Name::Folder),
            );
        }
        inputs.extend(matches!(statement.kind, Store(_)).then(Name::overwrite));
        inputs.iter().for_each(|name| self.state.cells.read(name.clone()));
        if let Register { path, .. } = &statement.kind {
            self.track_code_file(&path.value, "");
        }
        if has_failed {
            return self.track_failure(statement, &text);
        }
        let (cells, files) = (&mut self.state.cells, &self.state.files);
        match &statement.kind {
            Set { key: Some(key), value: Some(value) } => {
                cells.write(Name::of_setting(&key.value).as_slice(), &value.value, &[], false);
            }
            Command { command: GruntCommandName::Cd, .. } => {
                cells.write(&[Name::Folder], (text, files.working_folder()), &inputs, false);
            }
            // The other definitions of an `exec` end with it.
            _ if self.is_batch => {}
            DefineFunction { name, .. } | DefineCommand { name, .. } => {
                cells.write(&[Name::Function(name.text.clone())], text, &inputs, false);
            }
            Register { path, namespace, .. } => {
                let name = match namespace {
                    Some(namespace) => Name::Function(namespace.text.clone()),
                    None => Name::Code(path.value.clone()),
                };
                let code = self.tracked_location(&path.value, true);
                let version = code.map(|it| location_version(&it, &self.state.files));
                self.state.cells.write(&[name], (text, version), &[], false);
            }
            _ => self.track_assignment(statement, &text, inputs),
        }
    }

    fn track_assignment(&mut self, statement: &Statement, text: &str, mut inputs: Vec<Name>) {
        let assigned = Vec::from_iter(statement.assigned().into_iter().map(|it| it.text.as_str()));
        let lookup = |name: &&str| self.state.catalog.lookup(name, statement.span).ok().cloned();
        let aliases = Vec::from_iter(assigned.iter().filter_map(lookup));
        let Some(first) = aliases.first() else { return };
        inputs.extend(first.named_inputs().map(|(name, _)| Name::Alias(name.to_owned())));
        let names = assigned.iter().map(|name| Name::Alias((*name).to_owned()));
        let names = Vec::from_iter(names.chain([Name::Previous]));
        self.state.cells.write(&names, text, &inputs, aliases.iter().any(draws_random_values));
    }

    /// A statement that failed has no plan, so each of its words may be an alias that it needs.
    fn track_failure(&mut self, statement: &Statement, text: &str) {
        self.state.cells.read_globals();
        // An alias that it only assigns is not one that it needs.
        let occurs_once = |name: &&str| {
            let tokens = text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
            tokens.filter(|it| it == name).count() == 1
        };
        let assigned = statement.assigned().into_iter().map(|it| it.text.as_str());
        let only_assigned = Vec::from_iter(assigned.filter(occurs_once));
        for word in words(text).into_iter().filter(|it| !only_assigned.contains(&it.as_str())) {
            self.state.catalog.get(&word).iter().for_each(|relation| self.track_files(relation));
            self.state.cells.read(Name::Alias(word));
        }
        let (cells, files) = (&mut self.state.cells, &self.state.files);
        let paths = load_paths(statement).into_iter().flat_map(|it| files.possible_inputs(it));
        for location in paths.flat_map(|it| files.locate_input(it)) {
            cells.read_file(location, false, files);
        }
    }

    /// Records that a command, such as DUMP, was given the relation `syntax`, which is `alias`.
    pub(super) fn track_use(&mut self, syntax: &RelationRef, name: Option<&str>, alias: &Alias) {
        if self.is_batch {
            return;
        }
        if matches!(syntax, RelationRef::Previous(_)) {
            self.state.cells.read(Name::Previous);
        }
        let inputs = alias.named_inputs().map(|(input, _)| input).filter(|_| name.is_none());
        for name in inputs.chain(name) {
            self.state.cells.read(Name::Alias(name.to_owned()));
        }
    }

    /// Records that an output depends on the files, functions and settings beneath an alias. Unlike
    /// the aliases that it reads, those are looked up again at each use.
    pub(super) fn track_output(&mut self, alias: &Alias) {
        if self.state.cells.running.is_none() {
            return;
        }
        self.state.cells.read_globals();
        self.track_files(&alias.relation());
        for input in alias.inputs_first(|_| true) {
            if input.own_nodes().iter().any(|node| node.op.runs_user_code()) {
                let names =
                    mentioned_names(self.state.parser.sources().text(input.statement().span));
                let functions = names.into_iter().filter(|it| *it != Name::Previous);
                functions.for_each(|name| self.state.cells.read(name));
            }
        }
    }

    fn track_files(&mut self, relation: &Relation) {
        let (cells, files) = (&mut self.state.cells, &self.state.files);
        locations_read(relation, files)
            .into_iter()
            .for_each(|it| cells.read_file(it, false, files));
    }

    /// Records that the cell reads a script, or code to register. `text` is any Pig Latin in it.
    /// Remote code is not watched for changes.
    pub(super) fn track_code_file(&mut self, path: &str, text: &str) {
        let Some(record) = &mut self.state.cells.running else { return };
        record.words.extend(references(text));
        self.state.cells.read(Name::Folder);
        if let Some(location) = self.tracked_location(path, true) {
            self.state.cells.read_file(location, true, &self.state.files);
        }
    }

    /// Records the functions of a `%%python` cell, which replace those of its last run.
    pub(super) fn track_python_functions(&mut self, names: &[String], code: &str) {
        let CellRecords { definitions, running: Some(record), .. } = &mut self.state.cells else {
            return;
        };
        definitions.retain(|name, definition| {
            let is_own = record.id.is_some() && definition.cell == record.id;
            !(is_own && matches!(name, Name::Function(_))) || record.writes.contains_key(name)
        });
        let names = Vec::from_iter(names.iter().cloned().map(Name::Function));
        self.state.cells.write(&names, code, &[], false);
    }

    /// Records a table in memory. `text` holds its rows, or is `None` if a program supplied them,
    /// which may supply others each time.
    pub(super) fn track_table(&mut self, name: &str, text: Option<[&str; 2]>) {
        if !self.is_batch {
            let names = [Name::Alias(name.to_owned()), Name::Previous];
            self.state.cells.write(&names, text, &[], text.is_none());
        }
    }
}

/// Returns whether executing an alias's statement again would give it other rows.
pub(crate) fn draws_random_values(alias: &Alias) -> bool {
    let is_random = |node: &Relation| {
        node.op.is_volatile() || node.op.expressions().into_iter().any(Expr::is_random)
    };
    alias.own_nodes().iter().any(is_random)
}

/// Returns the functions that a statement may call, and `@` if it has that.
fn mentioned_names(text: &str) -> Vec<Name> {
    let name = |word: String| if word == "@" { Name::Previous } else { Name::Function(word) };
    references(text).into_iter().map(name).collect()
}
