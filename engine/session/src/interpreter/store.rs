//! STORE. In a script, STOREs are queued and run together (Pig's multi-query execution), so that
//! they share work.

use pigbook_exec::StoreRequest;
use pigbook_plan::{Alias, Relation, Resolver};
use pigbook_storage::{FileSystem, Location, OutputCommitter, StoreTarget, Storer};
use pigbook_syntax::secrets::mask;
use pigbook_syntax::{Diagnostic, Span, ast};

use super::Interpreter;
use super::replace::{ReplaceDecision, loads_of, locations_read, locations_read_except};
use crate::message::{at, from_failure};
use crate::provenance::StoreOrigin;
use crate::{BoundOutput, BoundStore, ErrorKind, Result, Transfer};

/// A STORE that has been bound and checked but has not run yet.
pub(super) struct PendingStore {
    alias: String,
    source: Alias,
    relation: Relation,
    location: Location,
    path: std::path::PathBuf,
    storer: Storer,
    function: String,
    overwrite: bool,
    /// The notebook, cell and alias of the STORE, or `None` outside a notebook.
    writer: Option<StoreOrigin>,
    /// The checksum of the notebook's earlier output, if this STORE replaces it.
    replaces: Option<String>,
    span: Span,
}

impl Interpreter<'_> {
    /// Returns the path that a STORE writes to, and its storer. A mounted table changes both.
    fn output(&self, store: &ast::StoreStatement) -> Result<(String, Storer)> {
        let (resolver, using) = (self.resolver(), store.using.as_ref());
        let default = resolver.setting("pig.default.store.func");
        self.binder().record_file_extensions(&store.path, using, default);
        self.state.catalog.instantiate(using, default, store.path.span, |function| {
            let (path, stand_in) = resolver.mounted_table(function, &store.path.value)?.unzip();
            let path = path.unwrap_or_else(|| store.path.value.clone());
            resolver.storer(stand_in.as_ref().unwrap_or(function), &path).map(|it| (path, it))
        })
    }

    pub(super) fn store(&mut self, store: &ast::StoreStatement, span: Span) -> Result<()> {
        let (alias, source) = self.alias(&store.input)?;
        if self.reads_pending_output(&source.relation()) {
            self.run_pending_stores()?;
        }
        let relation = self.refresh(&source)?;
        let output = match self.state.is_test {
            true => self.sandboxed_output(store)?,
            false => Some(self.output(store)?),
        };
        let (Some((written, storer)), at_path) = (output, at(store.path.span)) else {
            return Ok(());
        };
        let (location, path) = match storer.external_class() {
            Ok(class) if !class.output().is_path => (Location::named(&written), Default::default()),
            _ => {
                let location = self.state.files.locate(&written).map_err(&at_path)?;
                let path = location.output_name().map_err(&at_path)?;
                (location, path)
            }
        };
        if self.dry_run.is_some() {
            let function = self.storer_text(store.using.as_ref(), &storer);
            let definition = self.definition(store.using.as_ref(), "pig.default.store.func");
            let store = Some(BoundStore { location, storer, definition, function });
            self.add_output(BoundOutput {
                name: alias,
                alias: source,
                relation,
                span,
                store,
                env: self.env(),
            });
            return Ok(());
        }
        // STOREs that update what they have loaded stay in one batch, so each reads the old rows.
        let can_update =
            !location.is_path() || (storer.overwrites() && storer.external_state().is_none());
        let reads_it =
            || locations_read(&relation, &self.state.files).iter().any(|it| it.may_read(&location));
        if self.is_pending_output(&location) && !(can_update && reads_it()) {
            self.run_pending_stores()?;
        }
        self.track_change(&written, false);
        let writer = self.store_origin(&alias, &source, span).filter(|_| location.is_path());
        let overwrite = self.state.settings.overwrite;
        let replacement = match writer.as_ref().filter(|_| !(overwrite || storer.overwrites())) {
            Some(writer) => self.decide_replacement(writer, &relation, &location, &path)?,
            None => ReplaceDecision::Unknown,
        };
        let (replaces, refusal) = match replacement {
            ReplaceDecision::Unknown => (None, None),
            ReplaceDecision::Allowed(checksum) => (Some(checksum), None),
            ReplaceDecision::Refused(reason) => (None, Some(reason)),
        };
        let overwrite = overwrite || replaces.is_some();
        if let Err(error) = OutputCommitter::check(&self.state.files, &location, &storer, overwrite)
        {
            let error = at_path(error.or_kind(ErrorKind::Io));
            return Err(refusal.into_iter().fold(error, Diagnostic::note));
        }
        // What a user's storer adds to is not this STORE's own, so no later run may replace it.
        let is_new = || matches!(self.state.files.missing_input(&location), Ok(Some(_)));
        let writer = writer.filter(|_| overwrite || storer.external_state().is_none() || is_new());
        self.add_to_history(span);
        self.pending_stores.push(PendingStore {
            alias,
            source,
            relation,
            location,
            path,
            function: self.storer_text(store.using.as_ref(), &storer),
            storer,
            overwrite,
            writer,
            replaces,
            span,
        });
        let can_wait = self.is_batch && self.state.settings.multiquery;
        if can_wait { Ok(()) } else { self.run_pending_stores() }
    }

    /// Formats a store function as USING would name it, with DEFINE aliases expanded.
    fn storer_text(&self, using: Option<&ast::FunctionSpec>, storer: &Storer) -> String {
        let Some(using) = using else { return storer.to_string() };
        let definition = self.state.catalog.resolve(&using.name.text, &using.arguments);
        let quoted = |text: &String| {
            let text = mask(text).replace('\\', r"\\").replace('\'', r"\'").replace('\n', r"\n");
            format!("'{}'", text.replace('$', r"\u0024"))
        };
        let arguments: Vec<String> = definition.arguments.iter().map(quoted).collect();
        format!("{}({})", definition.class, arguments.join(", "))
    }

    /// Returns whether a pending STORE writes to `location`.
    pub(super) fn is_pending_output(&self, location: &Location) -> bool {
        self.pending_stores.iter().any(|waiting| location.may_read(&waiting.location))
    }

    /// Returns whether `relation` must wait for a pending STORE. As in Pig, a LOAD that feeds that
    /// STORE does not, so all its readers see the data from before the STORE.
    fn reads_pending_output(&self, relation: &Relation) -> bool {
        let read = std::cell::LazyCell::new(|| locations_read(relation, &self.state.files));
        let may_read = |read: &[Location], output| read.iter().any(|it| it.may_read(output));
        let mut affecting = self.pending_stores.iter().filter(|it| may_read(&read, &it.location));
        affecting.any(|waiting| {
            let own = loads_of(&waiting.relation);
            may_read(&locations_read_except(relation, &own, &self.state.files), &waiting.location)
        })
    }

    /// Runs the pending STOREs. All are tried unless `stop.on.failure` is set. Returns the last
    /// error.
    pub(super) fn run_pending_stores(&mut self) -> Result<()> {
        if self.pending_stores.is_empty() || self.dry_run.is_some() {
            return Ok(());
        }
        self.with_udf_context(Self::run_stores)
    }

    fn run_stores(&mut self) -> Result<()> {
        let (mut waiting, stop_on_failure) =
            (std::mem::take(&mut self.pending_stores), self.state.settings.stop_on_failure);
        // Bind again, since a REGISTER or SET may have run after a STORE was queued.
        for store in &mut waiting {
            store.relation = self.refresh(&store.source)?;
        }
        let (results, report) = self.with_run(|run, _| {
            let (files, env) = (run.files, run.env);
            let inputs = waiting.iter().flat_map(|store| locations_read(&store.relation, files));
            let inputs = std::cell::LazyCell::new(|| Vec::from_iter(inputs));
            let is_read = |store: &PendingStore| {
                store.storer.external_state().is_some()
                    && inputs.iter().any(|input| files.reads_output(input, &store.location, env))
            };
            let tasks: Vec<_> = waiting.iter().map(|it| it.request(files, is_read(it))).collect();
            run.store(&tasks, stop_on_failure).map_err(from_failure)
        })?;
        let (mut written, mut errors) = (Vec::new(), Vec::new());
        for (store, result) in waiting.into_iter().zip(results) {
            match result {
                Ok((records, bytes)) => {
                    written.push(Transfer {
                        alias: store.alias.clone(),
                        function: store.function.clone(),
                        location: store.location.to_string(),
                        records,
                        bytes,
                        cached: false,
                    });
                    self.note_stored(store);
                }
                Err(failure) => {
                    let note = match store.storer.external_class().map(|it| it.output()) {
                        Ok(output) if !output.refuses_existing => {
                            format!(
                                "{} may have left some rows in '{}'",
                                store.storer, store.location
                            )
                        }
                        _ => format!("nothing was stored in '{}'", store.location),
                    };
                    errors.push(from_failure(failure).or_at(store.span).note(note));
                }
            }
        }
        self.state.return_code.has_stored |= !written.is_empty();
        if !errors.is_empty() && !stop_on_failure {
            self.state.return_code.record_failed_store();
        }
        if written.is_empty() {
            self.report_warnings(report)
        } else {
            self.report_statistics(report, written)
        }
        let last = errors.pop();
        errors.iter().for_each(|error| self.report(error));
        last.map_or(Ok(()), Err)
    }

    fn note_stored(&mut self, store: PendingStore) {
        if store.replaces.is_some() {
            let message = format!("replaced the earlier output in '{}'", store.location);
            self.report(&Diagnostic::notice(None, message));
        }
        if let Some(writer) = store.writer {
            self.record(writer, &store.location, store.path);
        }
    }
}

impl PendingStore {
    fn request<'a>(&'a self, files: &'a FileSystem, is_read: bool) -> StoreRequest<'a> {
        let Self { location, storer, relation, overwrite, replaces, .. } = self;
        let (schema, overwrite, expected_checksum) =
            (&relation.schema, *overwrite, replaces.as_deref());
        let target =
            StoreTarget { files, location, storer, schema, overwrite, expected_checksum, is_read };
        StoreRequest { relation: relation.clone(), target }
    }
}
