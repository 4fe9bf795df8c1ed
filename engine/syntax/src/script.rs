//! The parser as its callers see it.

use std::collections::HashMap;
use std::sync::Arc;

use crate::assignments::{self, Assignment};
use crate::ast::{Literal, Schema, Statement};
use crate::expand::{Expanded, Expander};
use crate::limits::TextBudget;
use crate::macros::Macro;
use crate::parameters::{Parameters, Standing};
use crate::sources::Source;
use crate::{Diagnostic, Sources, grammar};

/// What the parser needs from the world. An error is its cause, in words.
pub trait Host {
    /// The text of a file that IMPORT names.
    fn read_file(&self, path: &str) -> Result<String, String>;
    /// The standard output of a shell command that stands in backticks as a parameter's value.
    fn run_command(&self, command: &str) -> Result<String, String>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// A script, in which an operator needs an alias.
    Script,
    /// A notebook's cell or an entry in Grunt, whose `%default` replaces that of an earlier one.
    Interactive,
}

/// The parameters and macros in force.
#[derive(Clone, Debug, Default)]
pub struct Definitions {
    pub(crate) parameters: Parameters,
    pub(crate) macros: HashMap<String, Arc<Macro>>,
    /// How often each macro has been called, which numbers the aliases of its next call.
    pub(crate) call_counts: HashMap<String, usize>,
    pub(crate) import_search_path: String,
}

/// Parses the scripts or cells of one session, and remembers what they define.
#[derive(Clone, Debug, Default)]
pub struct Parser {
    sources: Sources,
    definitions: Definitions,
}

impl Parser {
    pub fn new() -> Self {
        Self::default()
    }

    /// A failure leaves the parameters and macros as they were.
    pub fn parse(
        &mut self,
        source_name: &str,
        text: &str,
        mode: Mode,
        host: &dyn Host,
    ) -> Result<Vec<Statement>, Diagnostic> {
        let mut definitions = self.definitions.clone();
        if mode == Mode::Interactive {
            definitions.parameters.start_cell();
        }
        let expander = Expander::new(&mut self.sources, &mut definitions, host, mode);
        let expanded = expander.run(source_name, text)?;
        self.definitions = definitions;
        Ok(expanded.into_iter().map(|expanded| expanded.statement).collect())
    }

    /// The script with parameters substituted and macros expanded, as for `pig -r`.
    /// It defines nothing.
    pub fn expand(
        &mut self,
        source_name: &str,
        text: &str,
        host: &dyn Host,
    ) -> Result<String, Diagnostic> {
        let mut definitions = self.definitions.clone();
        let expander = Expander::new(&mut self.sources, &mut definitions, host, Mode::Script);
        let expanded = expander.run(source_name, text)?;
        Ok(expanded.into_iter().map(|Expanded { text, .. }| text + ";\n").collect())
    }

    /// Gives a parameter exactly this value.
    pub fn set_parameter(&mut self, name: &str, value: &str) {
        self.definitions.parameters.set(name, value, Standing::Given);
    }

    /// Reads `name=value` as `-p` does: quotes, backticks and other parameters are resolved.
    pub fn assign_parameter(
        &mut self,
        assignment: &str,
        host: &dyn Host,
    ) -> Result<(), Diagnostic> {
        let source = self.sources.add("-param", assignment)?;
        self.assign(&source, vec![assignments::single(&source)?], host)
    }

    /// Reads the text of a `-param_file`. Later values win, so read files before `-p`.
    pub fn read_parameter_file(
        &mut self,
        source_name: &str,
        text: &str,
        host: &dyn Host,
    ) -> Result<(), Diagnostic> {
        let source = self.sources.add(source_name, text)?;
        self.assign(&source, assignments::in_file(&source)?, host)
    }

    fn assign(
        &mut self,
        source: &Source,
        assignments: Vec<Assignment>,
        host: &dyn Host,
    ) -> Result<(), Diagnostic> {
        let mut parameters = self.definitions.parameters.clone();
        let mut budget = TextBudget::default();
        for (name, value) in assignments {
            let value = parameters.evaluate(source, value, host, &mut budget)?;
            parameters.set(name, &value, Standing::Given);
        }
        self.definitions.parameters = parameters;
        Ok(())
    }

    /// Gives `pig.import.search.path` a value from outside a script. The parser sees a SET itself.
    pub fn set_import_search_path(&mut self, folders: &str) {
        folders.clone_into(&mut self.definitions.import_search_path);
    }

    pub fn sources(&self) -> &Sources {
        &self.sources
    }

    pub fn definitions(&self) -> &Definitions {
        &self.definitions
    }

    /// Puts back the parameters of `earlier`, as `run` does after a script, and keeps the macros.
    pub fn restore_parameters(&mut self, earlier: Definitions) {
        self.definitions.parameters = earlier.parameters;
    }

    /// Swaps the parameters and macros, as `exec` does around a script, and returns the old ones.
    pub fn replace_definitions(&mut self, definitions: Definitions) -> Definitions {
        std::mem::replace(&mut self.definitions, definitions)
    }
}

/// Parses a schema such as `a:int, b:{(c)}`. Its spans point nowhere.
pub fn parse_schema(text: &str) -> Result<Schema, Diagnostic> {
    grammar::parse_schema(&Arc::new(Source::detached(text)))
}

/// Parses a constant such as `(1, 'a', {(-2L)})`.
pub fn parse_constant(text: &str) -> Result<Literal, Diagnostic> {
    grammar::parse_constant(&Arc::new(Source::detached(text)))
}
