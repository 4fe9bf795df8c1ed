//! Lists what a script needs as a dry run meets it, and whether each thing is there.

use pigbook_plan::{BoundLoad, Relation, RelationOp, inputs_first};
use pigbook_syntax::ast::{
    GruntCommandName, OperatorKind, SpannedString, Statement, StatementKind,
};
use pigbook_syntax::secrets::mask;
use pigbook_syntax::{SourceSpan, Span, UnknownValue};

use super::{DryRun, Interpreter, SessionState};
use crate::Requirement;
use crate::RequirementKind::{self, Class, Code, Command, File, Input, Parameter, Unsupported};
use crate::RequirementStatus::{self, Missing, Present, Unchecked};
use crate::file_history::{FileSet, FileState};

impl Interpreter<'_> {
    pub(super) fn add_requirement(
        &mut self,
        kind: RequirementKind,
        name: &str,
        status: RequirementStatus,
        span: Span,
    ) {
        let Some(dry_run) = &mut self.dry_run else { return };
        let name = mask(&self.state.parser.placeholders().restore(name)).into_owned();
        if !dry_run.requirements.iter().any(|it| it.kind == kind && it.name == name) {
            let span = SourceSpan::new(span, self.state.parser.sources());
            dry_run.requirements.push(Requirement { kind, name, status, span });
        }
    }

    /// Records the inputs, commands and files that computing a relation needs.
    pub(super) fn add_plan_requirements(&mut self, relation: &Relation) {
        for node in inputs_first(std::slice::from_ref(relation)) {
            match &node.op {
                RelationOp::Load(load) => self.add_input(load),
                RelationOp::Stream(stream) => {
                    let span = node.label.span;
                    self.add_requirement(
                        Command,
                        &format!("`{}`", stream.command),
                        Unchecked,
                        span,
                    );
                    for (path, _) in &stream.files {
                        let path = path.display().to_string();
                        let status = self.file_status(&path).unwrap_or(Present);
                        self.add_requirement(File, &path, status, span);
                    }
                }
                _ => {}
            }
        }
    }

    /// Records the inputs of every alias. After an error, it is not known which ones are used.
    pub(super) fn add_all_inputs(&mut self) {
        let aliases = self.state.catalog.aliases();
        let relations = Vec::from_iter(aliases.map(|(_, alias)| alias.relation()));
        for node in inputs_first(&relations) {
            if let RelationOp::Load(load) = &node.op {
                self.add_input(load);
            }
        }
    }

    /// Records the input of a LOAD, unless the script has written it.
    fn add_input(&mut self, BoundLoad { location, loader, path_span, .. }: &BoundLoad) {
        let status = match self.location_status(location) {
            // A user's loader may need no files at its path.
            Some(Missing) if loader.external_class().is_some() => Unchecked,
            Some(status) => status,
            None => return,
        };
        self.add_requirement(Input, &location.to_string(), status, *path_span);
    }

    /// Returns whether there is a file at `path`, or `None` if the script writes it first.
    pub(super) fn file_status(&self, path: &str) -> Option<RequirementStatus> {
        self.state.files.locate(path).map_or(Some(Unchecked), |it| self.location_status(&it))
    }

    /// Returns whether a location has files, or `None` if that is up to the script itself.
    pub(super) fn location_status(
        &self,
        location: &pigbook_storage::Location,
    ) -> Option<RequirementStatus> {
        self.dry_run.as_ref()?;
        let state = self.file_state(&FileSet::new(&self.state.files, location));
        if location.is_path() && !matches!(state, FileState::Unchanged | FileState::Unknown) {
            return None;
        }
        if !self.may_look_at(location) {
            return Some(Unchecked);
        }
        Some(match self.state.files.missing_input(location) {
            Ok(None) => Present,
            _ if state == FileState::Unknown => Unchecked,
            _ => Missing,
        })
    }

    /// Records the code that a REGISTER needs, and returns whether a dry run may read it.
    pub(super) fn may_register(
        &mut self,
        path: &SpannedString,
        language: Option<&str>,
        namespace: Option<&str>,
    ) -> bool {
        let status = self.file_status(&path.value);
        if let Some(status) = status {
            self.add_requirement(Code, &path.value, status, path.span);
        }
        let SessionState { permissions, allows_stand_ins, .. } = *self.state;
        // Listing the classes of a jar runs none of them.
        let may_load = permissions.code || language.is_none();
        if may_load && (status == Some(Present) || permissions.code && !allows_stand_ins) {
            return true;
        }
        let Some(DryRun { stand_ins, .. }) = &mut self.dry_run else { return true };
        match namespace {
            Some(namespace) => stand_ins.unread_namespaces.push(namespace.to_owned()),
            None => stand_ins.has_unread_code = true,
        }
        false
    }

    /// Records the classes that a statement's binding could not find, and returns whether it uses
    /// something that is not supported.
    pub(super) fn add_statement_requirements(&mut self, statement: &Statement) -> bool {
        let classes = self.dry_run.as_ref().map(|it| it.stand_ins.classes.take());
        for class in classes.unwrap_or_default() {
            self.add_requirement(Class, &class, Missing, statement.span);
        }
        let operators = statement.operators();
        let unsupported = match statement.kind {
            StatementKind::Command { command: GruntCommandName::Kill, .. } => Some("`kill`"),
            StatementKind::Command { command: GruntCommandName::Sql, .. } => Some("`sql`"),
            _ => operators.iter().find_map(|operator| match operator.kind {
                OperatorKind::Native(_) => Some("MAPREDUCE"),
                OperatorKind::Order { using: Some(_), .. } => Some("ORDER with USING"),
                _ => None,
            }),
        };
        unsupported
            .inspect(|name| self.add_requirement(Unsupported, name, Missing, statement.span))
            .is_some()
    }

    pub(super) fn add_placeholder_requirements(&mut self) {
        for (value, span) in self.state.parser.placeholders().values() {
            match value {
                UnknownValue::Parameter(name) => {
                    self.add_requirement(Parameter, &name, Missing, span)
                }
                UnknownValue::Command(command) => {
                    self.add_requirement(Command, &format!("`{command}`"), Unchecked, span)
                }
            }
        }
    }
}
