//! Follows the STOREs and the file commands of a dry run, and finds those that would fail.

use pigbook_plan::{RelationOp, inputs_first};
use pigbook_storage::{Location, OutputCommitter, Storer};
use pigbook_syntax::{Diagnostic, Span};

use super::Interpreter;
use crate::file_history::{FileChange, FileOrigin, FileSet, FileState};
use crate::message::at;
use crate::{BoundOutput, BoundStore, RequirementKind, RequirementStatus};

impl Interpreter<'_> {
    pub(super) fn add_change(&mut self, change: FileChange) {
        if let Some(dry_run) = &mut self.dry_run {
            dry_run.changes.push(change);
        }
    }

    fn add_fault(&mut self, fault: Diagnostic) {
        if let Some(dry_run) = self.dry_run.as_mut().filter(|it| !it.file_faults.contains(&fault)) {
            dry_run.file_faults.push(fault);
        }
    }

    pub(super) fn file_state(&self, files: &FileSet) -> FileState {
        files.state_after(self.dry_run.as_ref().map_or(&[][..], |it| &it.changes))
    }

    fn file_set(&self, written: &str, is_local: bool) -> Option<FileSet> {
        let files = &self.state.files;
        let mut location = files.locate(written).ok()?;
        if is_local && !location.is_on_local_disk() {
            location =
                files.locate(&format!("file:{}", files.resolve(written).ok()?.display())).ok()?;
        }
        Some(FileSet::new(files, &location))
    }

    fn has_placeholder(&self, text: &str) -> bool {
        self.state.parser.placeholders().occur_in(text)
    }

    /// Returns whether the dry run may look at what is really at a location.
    pub(super) fn may_look_at(&self, location: &Location) -> bool {
        let may_ask = self.state.allows_stand_ins && self.state.permissions.remote;
        (location.is_on_local_disk() || location.is_path() && may_ask)
            && !self.has_placeholder(&location.to_string())
    }

    /// Like [`Self::file_state`], but an untouched path that can be looked at is made or removed.
    fn present_state(&self, files: &FileSet) -> FileState {
        match (self.file_state(files), files.path()) {
            (FileState::Unchanged, Some(path)) if self.may_look_at(&files.location) => {
                match path.lookup() {
                    Ok(Some(found)) => FileState::Made { is_folder: found.is_folder().ok() },
                    Ok(None) => FileState::Removed,
                    Err(_) => FileState::Unknown,
                }
            }
            (state, _) => state,
        }
    }

    /// Records what the next output reads, and what it stores.
    pub(super) fn follow_output(&mut self, output: &BoundOutput) {
        for node in inputs_first(std::slice::from_ref(&output.relation)) {
            let RelationOp::Load(load) = &node.op else { continue };
            let files = FileSet::new(&self.state.files, &load.location);
            // A user's loader may need no files at its path.
            if self.file_state(&files) == FileState::Removed && !node.op.is_external_load() {
                self.add_fault(removed_error(&files, load.path_span));
            }
            let Some(dry_run) = &mut self.dry_run else { return };
            dry_run.reads.push((node.clone(), files, dry_run.changes.len()));
        }
        let (Some(store), Some(dry_run)) = (&output.store, &self.dry_run) else { return };
        let files = FileSet::new(&self.state.files, &store.location);
        let origin = FileOrigin::Store(dry_run.outputs().count());
        if let Some(fault) = self.store_fault(output, store, &files) {
            self.add_fault(fault);
        }
        let is_folder = store.definition.class.ends_with("PigStorage").then_some(true);
        self.add_change(FileChange::Made { files, is_folder, origin });
    }

    fn store_fault(
        &self,
        output: &BoundOutput,
        store: &BoundStore,
        files: &FileSet,
    ) -> Option<Diagnostic> {
        let (BoundStore { location, storer, definition, .. }, dry_run) =
            (store, self.dry_run.as_ref()?);
        let is_known = Storer::is_known(&definition.class)
            && !definition.arguments.iter().any(|it| self.has_placeholder(it));
        if !(is_known && self.state.allows_stand_ins && location.is_path()) {
            return None;
        }
        let overwrite = self.state.settings.overwrite || storer.overwrites();
        // A notebook may replace what it stored itself.
        let is_repeat = || {
            dry_run.is_notebook
                && dry_run.outputs().any(|it| it.name == output.name && it.store.is_some())
        };
        match self.file_state(files) {
            FileState::Made { .. } if !overwrite && !is_repeat() => {
                let message = format!(
                    "the output '{location}' already exists, since the script makes it above"
                );
                let hint =
                    format!("give it another name, or delete it first with `rmf {location}`");
                Some(Diagnostic::error(output.span, message).hint(hint))
            }
            FileState::Unchanged if !dry_run.is_notebook && self.may_look_at(location) => {
                OutputCommitter::check(&self.state.files, location, storer, overwrite)
                    .err()
                    .map(at(output.span))
            }
            _ => None,
        }
    }

    /// Records that the script writes a file or a folder itself.
    pub(super) fn add_made(&mut self, path: &str, is_folder: bool) {
        if let Some(files) = self.file_set(path, false) {
            self.add_change(FileChange::Made {
                files,
                is_folder: Some(is_folder),
                origin: FileOrigin::Other,
            });
        }
    }

    /// Records a file command. `name` is in lower case, and has its dash if it is one of `fs`.
    pub(super) fn follow_command(&mut self, name: &str, words: &[&str], span: Span) {
        let count =
            words.iter().take_while(|it| name.starts_with('-') && it.starts_with('-')).count();
        let (options, paths) = words.split_at(count);
        let is_forced = name == "rmf" || options.contains(&"-f");
        match (name.trim_start_matches('-'), paths) {
            ("mkdir" | "touchz", _) => {
                paths.iter().for_each(|it| self.add_made(it, name != "-touchz"))
            }
            ("cd", _) => self.enter_folder(paths.first().copied(), span),
            ("rm" | "rmf" | "rmr" | "rmdir", _) => {
                let takes_folders =
                    name != "-rm" || options.iter().any(|it| it.eq_ignore_ascii_case("-r"));
                for path in paths {
                    let Some(files) = self.file_set(path, false) else { continue };
                    if !is_forced {
                        self.need_files(&files, span);
                    }
                    if !takes_folders
                        && self.present_state(&files) == (FileState::Made { is_folder: Some(true) })
                    {
                        let error =
                            Diagnostic::error(span, format!("'{}' is a folder", files.location));
                        self.add_fault(
                            error.hint("`fs -rm -r` deletes a folder with all that it holds"),
                        );
                    }
                    self.add_removed(files);
                }
            }
            (
                "cp" | "mv" | "put" | "get" | "getmerge" | "copyfromlocal" | "copytolocal"
                | "movefromlocal",
                [sources @ .., to],
            ) => {
                let replaces = is_forced || name == "-getmerge" || !name.starts_with('-');
                for from in sources {
                    self.add_copy(name.trim_start_matches('-'), [from, to], replaces, span);
                }
            }
            _ => {
                let read = Vec::from_iter(paths.iter().filter_map(|it| self.file_set(it, false)));
                read.iter().for_each(|files| self.need_files(files, span));
            }
        }
    }

    /// Records that a command fails unless these files are there.
    fn need_files(&mut self, files: &FileSet, span: Span) {
        let status = match (self.file_state(files), self.present_state(files)) {
            (FileState::Removed, _) => return self.add_fault(removed_error(files, span)),
            (FileState::Unchanged, FileState::Made { .. }) => Some(RequirementStatus::Present),
            _ => self.location_status(&files.location),
        };
        if let Some(status) = status {
            self.add_requirement(RequirementKind::File, &files.location.to_string(), status, span);
        }
    }

    fn add_removed(&mut self, files: FileSet) {
        // A path with an unknown parameter may be any other.
        if self.has_placeholder(&files.location.to_string()) {
            self.add_change(FileChange::Unknown(None));
        }
        self.add_change(match files.path() {
            Some(_) => FileChange::Removed(files),
            None => FileChange::Unknown(Some(files)),
        });
    }

    /// `replaces` is whether the command may replace a file with another.
    fn add_copy(&mut self, name: &str, [from, to]: [&str; 2], replaces: bool, span: Span) {
        let is_from_local = name == "put" || name.ends_with("fromlocal");
        let is_to_local = name.starts_with("get") || name == "copytolocal";
        let Some((from, mut files)) =
            self.file_set(from, is_from_local).zip(self.file_set(to, is_to_local))
        else {
            return;
        };
        self.need_files(&from, span);
        let is_folder = match self.present_state(&from) {
            _ if name == "getmerge" => Some(false),
            FileState::Made { is_folder } => is_folder,
            _ => None,
        };
        // What goes to a folder keeps its name, inside that folder.
        if self.present_state(&files) == (FileState::Made { is_folder: Some(true) })
            && let Some(inside) = from
                .path()
                .and_then(|it| self.file_set(&format!("{to}/{}", it.name()), is_to_local))
        {
            files = inside;
        }
        let target = self.present_state(&files);
        if let (Some(_), FileState::Made { is_folder: Some(is_onto_folder) }) =
            (from.path(), target)
            && (is_onto_folder || is_folder == Some(true) || !replaces)
        {
            let error = Diagnostic::error(span, format!("'{}' already exists", files.location));
            self.add_fault(error.hint(format!("delete it first with `rmf {}`", files.location)));
        }
        let is_certain = from.path().is_some()
            && matches!(target, FileState::Removed | FileState::Made { is_folder: Some(_) });
        // A schema that was stored with the rows goes with them.
        let is_copied =
            |store: &BoundStore| from.path().is_some() && store.is_read_at(&from.location);
        if let Some((store, schema)) =
            self.state.assumed_stores.iter().rfind(|it| is_copied(&it.0)).cloned()
        {
            self.state
                .assumed_stores
                .push((BoundStore { location: files.location.clone(), ..store }, schema));
        }
        let is_folder = is_folder.filter(|_| is_certain);
        self.add_change(FileChange::Made {
            files,
            is_folder,
            origin: FileOrigin::Copy(from.clone()),
        });
        if name == "mv" || name == "movefromlocal" {
            self.add_removed(from);
        }
    }

    /// Enters a folder, which need not be there yet, since this or another script may make it.
    fn enter_folder(&mut self, path: Option<&str>, span: Span) {
        let Some(files) = self.file_set(path.unwrap_or("."), false) else { return };
        let is_unknown = self.has_placeholder(&files.location.to_string());
        let is_entered = match path {
            Some(path) => {
                self.need_files(&files, span);
                self.state.files.assume_folder(path, is_unknown).is_ok()
            }
            None => {
                self.may_look_at(&files.location)
                    && self.state.files.command("Cd", &[], &mut std::io::sink()).is_ok()
            }
        };
        if !is_entered {
            let message = "this folder was not found, so the relative paths below may be wrong";
            self.report(&Diagnostic::warning(span, message));
        }
        if is_unknown || !is_entered {
            self.add_change(FileChange::Unknown(None));
        }
    }
}

fn removed_error(files: &FileSet, span: Span) -> Diagnostic {
    let message = format!(
        "'{}' is not there when it is needed, since the script removes it first",
        files.location
    );
    Diagnostic::error(span, message)
}
