//! The loader of a LOAD statement.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use pigbook_data::{Result, RunContext, Schema};
use pigbook_filesystem::{FileSystem, InputFile, Location};
use serde::{Deserialize, Serialize};

use crate::chunk::Chunks;
use crate::classes;
use crate::formats::text::LineReaderSettings;
use crate::handle::{FormatHandle, SerializableFormat};
use crate::interface::{
    ExternalLoader, InferenceScope, InputCapabilities, InputFormat, PruningPredicate,
    ScanCondition, ScanRequest, SchemaRequest, SplitPlan, SplitRequest, SplitScan,
};

/// An [`InputFormat`] or [`ExternalLoader`] as a plan holds it, with what has been pushed down to it.
/// It can be sent to an executor, and equal built-in loaders read the same rows.
/// `Display` shows its class name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Loader {
    handle: FormatHandle<dyn InputFormat, dyn ExternalLoader>,
    /// The fields that [`Self::bind`] found, if the files name their columns. For an external loader,
    /// those of the AS clause.
    fields: Option<Schema>,
    schema_source: Option<InputFile>,
    filters: Vec<PruningPredicate>,
    limit: Option<usize>,
    line_settings: LineReaderSettings,
}

impl Loader {
    /// Creates a built-in loader. `class` is the name as the script wrote it.
    pub fn new(class: &str, arguments: &[String]) -> Result<Self> {
        Ok(Self::from_handle(FormatHandle::BuiltIn(SerializableFormat::new(class, arguments)?)))
    }

    /// Creates a loader from a class that another crate implements, such as a user's Java class.
    /// Only `name` and `state` are compared and serialised, so they must identify the class fully.
    pub fn external(name: &str, state: Vec<u8>, class: Arc<dyn ExternalLoader>) -> Self {
        Self::from_handle(FormatHandle::external(name, state, class))
    }

    fn from_handle(handle: FormatHandle<dyn InputFormat, dyn ExternalLoader>) -> Self {
        let (fields, schema_source, filters, limit, line_settings) = Default::default();
        Self { handle, fields, schema_source, filters, limit, line_settings }
    }

    /// Returns the state that [`Self::external`] was given, or `None` for a built-in loader.
    pub fn external_state(&self) -> Option<&[u8]> {
        self.handle.external_state()
    }

    /// Gives a deserialised external loader the class that was created again from its state.
    pub fn attach(&mut self, class: Arc<dyn ExternalLoader>) {
        self.handle.attach(class);
    }

    /// Returns the class of an external loader. It finds its own input, so the rows are never cached.
    pub fn external_class(&self) -> Option<&dyn ExternalLoader> {
        self.handle.external_class().ok()
    }

    /// Returns the arguments of a built-in loader, or `None` for an external one.
    pub fn arguments(&self) -> Option<Vec<&str>> {
        self.handle.arguments()
    }

    /// Returns the fields that [`Self::bind`] found, if the files name their columns.
    pub fn file_fields(&self) -> Option<&Schema> {
        self.fields.as_ref()
    }

    /// See [`InputFormat::text_tables`].
    pub fn text_tables(&self) -> Option<crate::TextTables<'_>> {
        self.handle.built_in().ok()?.text_tables()
    }

    pub fn line_settings(&self) -> &LineReaderSettings {
        &self.line_settings
    }

    /// Tells an external loader the schema that the LOAD's AS clause gives.
    pub fn with_declared(self, schema: &Schema) -> Self {
        match self.external_class() {
            Some(_) => Self { fields: Some(schema.clone()), ..self },
            None => self,
        }
    }

    /// See [`ExternalLoader::plan`].
    pub fn plan_splits(
        &self,
        schema: &Schema,
        filter: &ScanCondition,
        env: &RunContext,
    ) -> Result<SplitPlan> {
        let declared = self.fields.as_ref();
        self.handle.external_class()?.plan(&SplitRequest { declared, schema, filter, env })
    }

    /// See [`ExternalLoader::read`].
    pub fn read_split(
        &self,
        plan: &SplitPlan,
        index: usize,
        schema: &Schema,
        chunk_rows: usize,
        env: &RunContext,
    ) -> Result<Chunks> {
        let (limit, chunk_rows) = (self.limit, chunk_rows.max(1));
        self.handle.external_class()?.read(&SplitScan {
            plan,
            index,
            schema,
            limit,
            chunk_rows,
            env,
        })
    }

    /// Returns whether `class` names a built-in loader.
    pub fn is_known(class: &str) -> bool {
        classes::find::<dyn InputFormat>(class).is_ok()
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        classes::short_names::<dyn InputFormat>()
    }

    fn capabilities(&self) -> InputCapabilities {
        let external = InputCapabilities { limit_pushdown: true, ..Default::default() };
        self.handle.built_in().map_or(external, |format| format.capabilities())
    }

    /// Takes the settings that affect this loader from the session's.
    pub fn with_settings<'a>(mut self, setting: impl Fn(&str) -> Option<&'a str>) -> Result<Self> {
        if self.capabilities().reads_lines {
            self.line_settings = LineReaderSettings::new(setting)?;
        }
        Ok(self)
    }

    /// See [`InputCapabilities::reads_text`].
    pub fn reads_text(&self) -> bool {
        self.capabilities().reads_text
    }

    /// See [`InputCapabilities::is_sampled`].
    pub fn is_sampled(&self) -> bool {
        self.capabilities().is_sampled
    }

    /// See [`InputCapabilities::may_lack_fields`].
    pub fn may_lack_fields(&self) -> bool {
        self.capabilities().may_lack_fields
    }

    /// See [`InputFormat::is_stored_as_text`].
    pub fn is_stored_as_text(&self, index: usize) -> bool {
        self.handle.built_in().is_ok_and(|format| format.is_stored_as_text(index))
    }

    /// See [`InputFormat::is_splittable`].
    pub fn is_splittable(&self, file: &InputFile) -> bool {
        self.line_settings == LineReaderSettings::default()
            && self.handle.built_in().is_ok_and(|format| format.is_splittable(file))
    }

    /// Finds the schema at `location`. Returns it with a loader that reads files in that schema.
    pub fn bind(
        mut self,
        files: &FileSystem,
        location: &Location,
        scope: InferenceScope,
    ) -> Result<(Self, Schema)> {
        let request = SchemaRequest { files, location, scope, listing: None };
        let FormatHandle::BuiltIn(mut handle) = self.handle.clone() else {
            let schema = self.handle.external_class()?.schema();
            return Ok((self, schema));
        };
        if let Some(state) = handle.format.infer(&request)? {
            handle = handle.with_state(state)?;
        }
        let schema = handle.format.schema(&request)?;
        self.handle = FormatHandle::BuiltIn(handle);
        self.fields = self.capabilities().names_columns.then(|| schema.clone());
        Ok((self, schema))
    }

    /// See [`InputFormat::store_rejects`]. The loader must be bound to all the rows of `location`.
    pub fn store_rejects(
        &self,
        files: &FileSystem,
        location: &Location,
        overwrite: bool,
    ) -> Result<()> {
        let request =
            SchemaRequest { files, location, scope: InferenceScope::Whole, listing: None };
        self.handle.built_in().map_or(Ok(()), |format| format.store_rejects(&request, overwrite))
    }

    /// Prepares the loader to read all of `files` as one relation.
    pub fn for_files(self, files: &[InputFile]) -> Self {
        let first = InputFile::first_non_empty(files).filter(|_| self.capabilities().names_columns);
        Self { schema_source: first.cloned(), ..self }
    }

    /// Pushes filters down. They are dropped if the format ignores them, so that they do not cause
    /// a cache miss.
    pub fn with_filters(self, filters: Vec<PruningPredicate>) -> Self {
        if self.capabilities().filter_pushdown { Self { filters, ..self } } else { self }
    }

    /// Pushes down a limit on the rows needed from each split, unless the format ignores it.
    pub fn with_limit(self, limit: Option<usize>) -> Self {
        if self.capabilities().limit_pushdown { Self { limit, ..self } } else { self }
    }

    /// Returns whether a pushed-down filter or limit lets the format skip records.
    pub fn may_skip_records(&self) -> bool {
        !self.filters.is_empty() || self.limit.is_some()
    }

    /// Reads the records that start in a byte range of `file`, as the physical columns of `schema`,
    /// in chunks of at most `chunk_rows`. If the file is not splittable, all of its records belong
    /// to the range that starts at zero.
    pub fn read(
        &self,
        file: &InputFile,
        mut range: Range<u64>,
        schema: &Schema,
        chunk_rows: usize,
        env: &RunContext,
    ) -> Result<Chunks> {
        let (format, file) = (self.handle.built_in()?, &file.for_run(env));
        let is_splittable = self.is_splittable(file);
        if (range.is_empty() && file.bytes > 0) || (range.start > 0 && !is_splittable) {
            return Ok(Box::new(std::iter::empty()));
        }
        if !is_splittable {
            range.end = file.bytes;
        }
        let schema_source = self.schema_source.as_ref().map(|first| first.for_run(env));
        format.read(ScanRequest {
            file,
            range,
            schema,
            filters: &self.filters,
            limit: self.limit,
            fields: self.fields.as_ref(),
            schema_source: schema_source.as_ref().unwrap_or(file),
            line_settings: &self.line_settings,
            chunk_rows: chunk_rows.max(1),
            env,
        })
    }
}

impl fmt::Display for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.handle, f)
    }
}
