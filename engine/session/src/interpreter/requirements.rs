//! Lists what a script needs as a dry run meets it, and whether each thing is there.

use pigbook_plan::{BoundLoad, Relation, RelationOp, inputs_first};
use pigbook_syntax::ast::SpannedString;
use pigbook_syntax::secrets::mask;
use pigbook_syntax::{SourceSpan, Span, UnknownValue};

use super::{DryRun, Interpreter, SessionState};
use crate::Requirement;
use crate::RequirementKind::{self, Class, Code, Command, File, Input, Parameter};
use crate::RequirementStatus::{self, Missing, Present, Unchecked};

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

    fn location_status(&self, location: &pigbook_storage::Location) -> Option<RequirementStatus> {
        let (state, written) = (&*self.state, &self.dry_run.as_ref()?.written);
        if location.is_path() && written.iter().flatten().any(|it| location.may_read(it)) {
            return None;
        }
        let may_look = location.is_on_local_disk()
            || location.is_path() && state.allows_stand_ins && state.permissions.remote;
        if !may_look || state.parser.placeholders().occur_in(&location.to_string()) {
            return Some(Unchecked);
        }
        Some(match state.files.missing_input(location) {
            Ok(None) => Present,
            _ if written.contains(&None) => Unchecked,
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
            None if language.is_some() => stand_ins.has_unread_script = true,
            None => stand_ins.has_unread_jar = true,
        }
        false
    }

    /// Records the classes that the latest statement's binding could not find.
    pub(super) fn add_class_requirements(&mut self, span: Span) {
        let Some(dry_run) = &self.dry_run else { return };
        for class in dry_run.stand_ins.classes.take() {
            self.add_requirement(Class, &class, Missing, span);
        }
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
