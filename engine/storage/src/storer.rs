//! The storer of a STORE statement.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use pigbook_data::{Result, Schema};
use serde::{Deserialize, Serialize};

use crate::classes;
use crate::handle::{FormatHandle, SerializableFormat};
use crate::interface::{ExternalStorer, OutputFormat, StorerProperties, WritePlan, WriteRequest};

/// An [`OutputFormat`] or [`ExternalStorer`] as a plan holds it, with the session's properties that
/// affect it. It can be sent to an executor. `Display` shows its class name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Storer {
    handle: FormatHandle<dyn OutputFormat, dyn ExternalStorer>,
    pub(crate) properties: StorerProperties,
}

impl Storer {
    /// Creates a built-in storer. `class` is the name as the script wrote it.
    pub fn new(class: &str, arguments: &[String]) -> Result<Self> {
        Ok(Self {
            handle: FormatHandle::BuiltIn(SerializableFormat::new(class, arguments)?),
            properties: Default::default(),
        })
    }

    /// Creates a storer from a class that another crate implements, such as a user's Java class.
    /// Only `name` and `state` are serialised, so they must identify the class fully.
    pub fn external(name: &str, state: Vec<u8>, class: Arc<dyn ExternalStorer>) -> Self {
        Self { handle: FormatHandle::external(name, state, class), properties: Default::default() }
    }

    /// Returns the state that [`Self::external`] was given, or `None` for a built-in storer.
    pub fn external_state(&self) -> Option<&[u8]> {
        self.handle.external_state()
    }

    /// Gives a deserialised external storer the class that was created again from its state.
    pub fn attach(&mut self, class: Arc<dyn ExternalStorer>) {
        self.handle.attach(class);
    }

    /// Returns the class of an external storer, or an error for a built-in one.
    pub fn external_class(&self) -> Result<&dyn ExternalStorer> {
        self.handle.external_class()
    }

    /// Returns the arguments of a built-in storer, or `None` for an external one.
    pub fn arguments(&self) -> Option<Vec<&str>> {
        self.handle.arguments()
    }

    /// Returns whether the session's properties ask for compressed text.
    pub fn has_codec(&self) -> bool {
        !matches!(self.properties.codec(true), Ok(None))
    }

    /// Takes the properties that affect a storer from the session's properties.
    pub fn with_properties(self, properties: &BTreeMap<String, String>) -> Self {
        Self { properties: StorerProperties::new(properties), ..self }
    }

    /// Returns whether `class` names a built-in storer.
    pub fn is_known(class: &str) -> bool {
        classes::find::<dyn OutputFormat>(class).is_ok()
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        classes::short_names::<dyn OutputFormat>()
    }

    /// See [`OutputFormat::overwrites`].
    pub fn overwrites(&self) -> bool {
        self.format().is_ok_and(|format| format.overwrites())
            || self.external_class().is_ok_and(|class| class.output().overwrites)
    }

    pub(crate) fn format(&self) -> Result<&(dyn OutputFormat + 'static)> {
        self.handle.built_in()
    }

    /// Returns the schema that the format is given for a relation with `schema`.
    pub fn stored(&self, schema: &Schema) -> Schema {
        self.properties.stored(schema)
    }

    /// Returns the names and contents of the files that describe `schema` beside its parts.
    pub fn schema_files(&self, schema: &Schema, delimiter: u8) -> Result<Vec<(&str, Vec<u8>)>> {
        crate::schema_file::describe(&self.stored(schema), delimiter)
    }

    /// Decides how to write rows of `schema` to `target`.
    pub(crate) fn plan(&self, target: &Path, schema: &Schema) -> Result<WritePlan> {
        let schema = &self.stored(schema);
        self.format()?.plan(&WriteRequest { target, schema, properties: &self.properties })
    }
}

impl fmt::Display for Storer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.handle, f)
    }
}
