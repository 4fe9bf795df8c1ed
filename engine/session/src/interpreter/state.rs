//! The session's state, which persists from one cell to the next.

use std::collections::BTreeMap;

use pigbook_data::RunContext;
use pigbook_exec::{Engine, VolatileResults};
use pigbook_plan::Catalog;
use pigbook_storage::FileSystem;
use pigbook_syntax::{Diagnostic, Parser};
use pigbook_udf::UdfRegistry;

use super::magic::Override;
use super::testing::TEST_SETTINGS;
use crate::embedding::EmbeddingState;
use crate::message;
use crate::provenance::OutputOwnerRegistry;
use crate::return_code::ReturnCodeState;
use crate::settings::{Settings, only_shapes_tables};
use crate::stale::CellRecords;
use crate::{BoundStore, Mode, Permissions, Result, Schema, placement};

pub(crate) struct SessionState {
    pub mode: Mode,
    pub permissions: Permissions,
    /// Whether a dry run goes on after an error, and past a parameter or a class that is not known.
    pub allows_stand_ins: bool,
    /// The STOREs that such a dry run takes to have run, each with its schema.
    pub assumed_stores: Vec<(BoundStore, Schema)>,
    pub parser: Parser,
    pub catalog: Catalog,
    pub files: FileSystem,
    pub udfs: UdfRegistry,
    pub settings: Settings,
    /// The engine, started on first use. A changed setting drops it and its cache.
    pub engine: Option<Engine>,
    pub volatile: VolatileResults,
    pub history: Vec<String>,
    pub provenance: OutputOwnerRegistry,
    pub cells: CellRecords,
    pub return_code: ReturnCodeState,
    pub embedding: EmbeddingState,
    pub is_test: bool,
    /// The rows of each `%%override`, by its alias. Only a test or a dry run uses them.
    pub overrides: BTreeMap<String, Override>,
}

impl Drop for SessionState {
    /// Stops the UDF workers explicitly, because a handle or a plan may keep the registry alive.
    fn drop(&mut self) {
        self.udfs.stop();
    }
}

impl SessionState {
    pub fn new(mode: Mode) -> Self {
        Self {
            mode,
            permissions: Permissions::default(),
            allows_stand_ins: false,
            assumed_stores: Vec::new(),
            parser: Parser::new(),
            catalog: Catalog::default(),
            files: FileSystem::default(),
            udfs: UdfRegistry::default(),
            settings: Settings::new(),
            engine: None,
            volatile: VolatileResults::default(),
            history: Vec::new(),
            provenance: OutputOwnerRegistry::default(),
            cells: CellRecords::default(),
            return_code: ReturnCodeState::default(),
            embedding: EmbeddingState::default(),
            is_test: false,
            overrides: BTreeMap::new(),
        }
    }

    /// Applies a setting. `env` can interrupt the download of any jars that it names.
    pub fn set(&mut self, key: &str, value: &str, env: &RunContext) -> Result<Option<Diagnostic>> {
        pigbook_syntax::secrets::remember(key, value);
        let fixed = TEST_SETTINGS.iter().find(|it| it.0 == key && self.is_test);
        let value = fixed.map_or(value, |it| it.1);
        self.files.set(key, value)?;
        if key == "pig.import.search.path" {
            self.parser.set_import_search_path(value);
        }
        if !only_shapes_tables(key) && self.settings.get(key) != Some(value) {
            self.engine = None;
        }
        let warning = self.settings.set(key, value)?;
        if matches!(key, "pigbook.cache" | "pigbook.memory") {
            self.files.configure_caches(self.settings.cache, self.settings.memory);
        }
        self.catalog.expire_settings();
        self.udfs.properties.insert(key.to_owned(), value.to_owned());
        if matches!(key, "pig.additional.jars" | "pig.additional.jars.uris") {
            let warnings = self.udfs.register_list(&self.files, value, env)?;
            return Ok(warnings.into_iter().next().map(message::warning));
        }
        Ok(warning.or_else(|| placement::notice(&self.settings, key)))
    }
}
