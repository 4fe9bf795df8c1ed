//! How a dry run binds the functions and the inputs that it cannot read.

use std::cell::{Cell, RefCell};

use pigbook_data::{OpenSchemaFieldType, Schema};
use pigbook_plan::FunctionDefinition;
use pigbook_storage::{FileSystem, InferenceScope, Loader, Location};
use pigbook_syntax::Parser;

use crate::BoundStore;

#[derive(Clone, Copy)]
pub(crate) struct DryRunPolicy<'a> {
    pub stand_ins: &'a StandIns,
    /// Whether a class or a file that is missing gets a stand-in instead of an error.
    pub allows_missing: bool,
    pub reads_remote: bool,
    pub assumed_stores: &'a [(BoundStore, Schema)],
    pub parser: &'a Parser,
}

/// The registered code that a dry run has not read, and the stand-ins that it has used.
#[derive(Default)]
pub(crate) struct StandIns {
    pub unread_namespaces: Vec<String>,
    /// Whether a jar, or a script with no namespace, was not read. It may hold any function.
    pub has_unread_code: bool,
    /// The classes that no registered code can hold, since this list was last emptied.
    pub classes: RefCell<Vec<String>>,
    /// Whether a function's result or an input's schema was not known, since this was last cleared.
    pub are_used: Cell<bool>,
    /// The load function of the LOAD that is being bound.
    pub loader: RefCell<Option<FunctionDefinition>>,
    pub unread_inputs: RefCell<Vec<(Location, FunctionDefinition)>>,
}

impl DryRunPolicy<'_> {
    /// Returns whether a class or a function that was not found gets a stand-in.
    pub fn stands_in_for(&self, name: &str) -> bool {
        let StandIns { unread_namespaces, has_unread_code, .. } = self.stand_ins;
        let is_own = |namespace: &str| unread_namespaces.iter().any(|it| it == namespace);
        let is_unread = *has_unread_code
            || name.split_once('.').is_some_and(|(namespace, _)| is_own(namespace));
        // A name with a dot is that of a Java class, whose jar a scheduler may supply.
        let is_missing = !is_unread
            && self.allows_missing
            && name.contains('.')
            && !name.starts_with("org.apache.pig.builtin.");
        self.stand_ins.classes.borrow_mut().extend(is_missing.then(|| name.to_owned()));
        self.stand_ins.are_used.update(|used| used || is_unread || is_missing);
        is_unread || is_missing
    }

    /// Returns whether a loader or a storer that could not be created gets a stand-in.
    pub fn stands_in_for_format(&self, function: &FunctionDefinition, is_built_in: bool) -> bool {
        let has_placeholder = |text: &String| self.parser.placeholders().occur_in(text);
        let has_stand_in = self.allows_missing
            && (function.arguments.iter().any(has_placeholder)
                || !is_built_in && self.stands_in_for(&function.class));
        self.stand_ins.are_used.update(|used| used || has_stand_in);
        has_stand_in
    }

    /// Returns the schema to assume for an input, or `None` if its files can be read for theirs.
    pub fn schema(&self, files: &FileSystem, loader: &Loader, input: &Location) -> Option<Schema> {
        let function = self.stand_ins.loader.borrow().clone()?;
        let is_external = loader.external_class().is_some();
        let mut stores = self.assumed_stores.iter();
        let stored = stores.rfind(|(store, _)| store.gives_schema(input, &function));
        let may_read = (self.reads_remote || input.is_on_local_disk())
            && !self.parser.placeholders().occur_in(&input.to_string());
        let is_readable = stored.is_none()
            && may_read
            && !is_external
            && !matches!(files.missing_input(input), Ok(Some(_)));
        if is_readable {
            return None;
        }
        self.stand_ins.are_used.set(true);
        self.stand_ins.unread_inputs.borrow_mut().push((input.clone(), function));
        if let Some((_, schema)) = stored.filter(|(_, schema)| !schema.is_unknown()) {
            return Some(Schema::closed(schema.fields().iter().cloned()));
        }
        // Some loaders have a schema of their own, or take it from their arguments.
        let nowhere = files.locate(NOWHERE).ok().filter(|_| !is_external);
        let own =
            loader.clone().bind(files, nowhere.as_ref().unwrap_or(input), InferenceScope::Sample);
        Some(own.map_or(Schema::unknown(OpenSchemaFieldType::Raw), |(_, schema)| schema))
    }
}

/// A local path at which there can be no file.
const NOWHERE: &str = "file:///dev/null/input";
