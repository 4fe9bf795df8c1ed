//! The session's implementation of the binder's [`Resolver`].

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use pigbook_data::{Result, Schema, Type};
use pigbook_plan::{FunctionDefinition, Resolver};
use pigbook_storage::{
    FileSystem, InferenceScope, Loader, Location, SavedWorkingFolder, Storer, TableStandIn,
    table_stand_in,
};
use pigbook_udf::{BoundUdfCall, UdfRegistry, UnboundUdfCall, WorkerStartPolicy};

use crate::settings::flag;
use crate::stand_ins::DryRunPolicy;

/// Resolves paths and functions against a session's file system and registered code.
pub(crate) struct SessionResolver<'a> {
    files: Cow<'a, FileSystem>,
    udfs: &'a UdfRegistry,
    workers: WorkerStartPolicy<'a>,
    dry_run: Option<DryRunPolicy<'a>>,
}

impl<'a> SessionResolver<'a> {
    pub fn new(
        files: &'a FileSystem,
        udfs: &'a UdfRegistry,
        workers: WorkerStartPolicy<'a>,
    ) -> Self {
        Self { files: Cow::Borrowed(files), udfs, workers, dry_run: None }
    }

    pub fn in_dry_run(self, policy: DryRunPolicy<'a>) -> Self {
        Self { dry_run: Some(policy), ..self }
    }

    /// Returns whether PigStorage takes the place of a loader or a storer that could not be created.
    fn has_stand_in(&self, function: &FunctionDefinition, is_built_in: bool) -> bool {
        self.dry_run.is_some_and(|policy| policy.stands_in_for_format(function, is_built_in))
    }

    /// Creates the built-in or user-defined storer that writes `path`.
    pub fn storer(&self, function: &FunctionDefinition, path: &str) -> Result<Storer> {
        let FunctionDefinition { class, arguments } = function;
        let registered = self.udfs.storer(&self.files, class, arguments, path, self.workers)?;
        let storer = match registered.map_or_else(|| Storer::new(class, arguments), Ok) {
            Err(_) if self.has_stand_in(function, Storer::is_known(class)) => {
                Storer::new("PigStorage", &[])?
            }
            storer => storer?,
        };
        Ok(storer.with_properties(&self.udfs.properties))
    }
}

impl Resolver for SessionResolver<'_> {
    fn setting(&self, key: &str) -> Option<&str> {
        self.udfs.properties.get(key).map(String::as_str)
    }

    fn working_folder(&self) -> &Path {
        self.files.working_folder()
    }

    fn save_folder(&self) -> SavedWorkingFolder {
        self.files.current_folder()
    }

    fn in_folder(&self, folder: &SavedWorkingFolder) -> Rc<dyn Resolver + '_> {
        let mut files = FileSystem::clone(&self.files);
        files.restore_folder(folder);
        Rc::new(SessionResolver { files: Cow::Owned(files), ..*self })
    }

    fn locate(&self, path: &str) -> Result<Location> {
        self.files.locate_input(path)
    }

    fn is_missing(&self, location: &Location) -> bool {
        matches!(self.files.missing_input(location), Ok(Some(_)))
    }

    fn mounted_table(
        &self,
        function: &FunctionDefinition,
        table: &str,
    ) -> Result<Option<(String, FunctionDefinition)>> {
        let FunctionDefinition { class, arguments } = function;
        let found = table_stand_in(&self.files, class, arguments, table, |key| self.setting(key))?;
        Ok(found.map(|TableStandIn { path, class, arguments }| {
            (path, FunctionDefinition { class: class.to_owned(), arguments })
        }))
    }

    fn loader(&self, function: &FunctionDefinition, path: &str) -> Result<Loader> {
        let FunctionDefinition { class, arguments } = function;
        self.dry_run.inspect(|it| *it.stand_ins.loader.borrow_mut() = Some(function.clone()));
        let registered = self.udfs.loader(&self.files, class, arguments, path, self.workers)?;
        match registered.map_or_else(|| Loader::new(class, arguments), Ok) {
            Err(_) if self.has_stand_in(function, Loader::is_known(class)) => {
                Loader::new("PigStorage", &[])
            }
            loader => loader,
        }
    }

    fn infer_schema(
        &self,
        loader: Loader,
        location: &Location,
        scope: InferenceScope,
    ) -> Result<(Loader, Schema)> {
        if let Some(policy) = self.dry_run.filter(|it| it.allows_missing)
            && let Some(schema) = policy.schema(&self.files, &loader, location)
        {
            return Ok((loader, schema));
        }
        let (loader, schema) = loader.bind(&self.files, location, scope)?;
        // Previews, completion and checks of a script write nothing.
        if scope == InferenceScope::Whole && matches!(self.workers, WorkerStartPolicy::Allowed(_)) {
            let overwrite =
                self.setting("pigbook.overwrite").is_some_and(|it| flag(it).is_ok_and(|on| on));
            loader.store_rejects(&self.files, location, overwrite)?;
        }
        Ok((loader, schema))
    }

    fn fetch(&self, path: &str) -> Result<PathBuf> {
        // A STREAM's schema does not depend on its files, so completion need not download them.
        match self.workers {
            WorkerStartPolicy::Denied => Ok(path.into()),
            _ => self.files.fetch(path),
        }
    }

    fn function(&self, call: &UnboundUdfCall) -> Result<Option<BoundUdfCall>> {
        let found = self.udfs.bind(&self.files, call, self.workers)?;
        let Some(policy) = self.dry_run else { return Ok(found) };
        let is_built_in = call.is_native || pigbook_functions::is_extension(call.name);
        if found.is_none() && !is_built_in && policy.stands_in_for(call.name) {
            return Ok(Some(self.udfs.bind_unchecked(call)));
        }
        let is_unchecked = found.as_ref().is_some_and(|it| it.result().ty == Type::Dyn)
            && matches!(self.workers, WorkerStartPolicy::Denied);
        policy.stand_ins.are_used.update(|used| used || is_unchecked);
        Ok(found)
    }

    fn function_names(&self) -> Vec<&str> {
        self.udfs.names().collect()
    }

    fn is_approximate(&self) -> bool {
        self.dry_run.is_none() && matches!(self.workers, WorkerStartPolicy::Denied)
    }
}
