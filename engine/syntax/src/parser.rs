//! The public entry points of the parser.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use crate::assignments::{self, ParameterAssignment};
use crate::ast::{Literal, SchemaDef, Statement};
use crate::expand::{ExpandedStatement, MacroExpander};
use crate::limits::ExpansionBudget;
use crate::macros::MacroDefinition;
use crate::parameters::{ParameterPrecedence, ParameterTable, leading_name};
use crate::source_map::SourceText;
use crate::{BoundValue, Diagnostic, Placeholders, SourceMap, SyntaxTree, grammar};

/// Gives the parser access to files and shell commands. Errors are messages for the user.
pub trait PreprocessorHost {
    /// Reads the file that an IMPORT names.
    fn read_file(&self, path: &str) -> Result<String, String>;
    /// Reads the file `name` from the first of `jars` that has it. They are given as REGISTER
    /// takes them.
    fn read_resource(&self, _jars: &[String], _name: &str) -> Option<String> {
        None
    }
    /// Runs a shell command that is a parameter's value in backticks, and returns its standard
    /// output.
    fn run_command(&self, command: &str) -> Result<String, String>;
    /// Returns whether commands may run. If not, one gets a placeholder where those are recorded.
    fn runs_commands(&self) -> bool {
        true
    }
}

/// Whether the text is a script or interactive input, which follow slightly different rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParseMode {
    /// A script, in which every operator must be assigned to an alias.
    Script,
    /// A notebook cell or Grunt input. Its `%default` overrides one from an earlier cell.
    Interactive,
}

/// The parameters and macros that are currently defined.
#[derive(Clone, Debug, Default)]
pub struct PreprocessorDefinitions {
    pub(crate) parameters: ParameterTable,
    pub(crate) macros: HashMap<String, Arc<MacroDefinition>>,
    /// The number of calls of each macro so far, which is part of the names of its renamed aliases.
    pub(crate) call_counts: HashMap<String, usize>,
    pub(crate) import_search_path: String,
    /// The registered jars, in which IMPORT also looks.
    pub(crate) jars: Vec<String>,
}

impl PreprocessorDefinitions {
    /// Returns the name and the value of each parameter that has been set since `earlier`.
    pub fn parameters_since<'a>(&'a self, earlier: &'a Self) -> Vec<(&'a str, &'a str)> {
        self.parameters.set_since(&earlier.parameters).collect()
    }

    /// Returns the name of each macro that has been defined since `earlier`, with the names of its
    /// parameters and results, and then its body.
    pub fn macros_since(&self, earlier: &Self) -> Vec<(&str, Vec<&str>)> {
        let mut found = Vec::new();
        for (name, new) in &self.macros {
            if earlier.macros.get(name).is_none_or(|old| !Arc::ptr_eq(old, new)) {
                let names = new.parameters.iter().chain(&new.results).map(|it| it.text.as_str());
                found.push((name.as_str(), names.chain(self.macro_body(name)).collect()));
            }
        }
        found
    }

    pub fn macro_body(&self, name: &str) -> Option<&str> {
        self.macros.get(name).map(|it| &it.source.text[it.body.clone()])
    }
}

/// Parses the scripts or cells of one session, and remembers what they define.
#[derive(Clone, Debug, Default)]
pub struct Parser {
    sources: SourceMap,
    definitions: PreprocessorDefinitions,
}

impl Parser {
    pub fn new() -> Self {
        Self::default()
    }

    /// Parses a script or cell into statements. On failure it returns the first error, with the
    /// other syntax errors in its `related`, and leaves the parameters and macros unchanged.
    pub fn parse(
        &mut self,
        source_name: &str,
        text: &str,
        mode: ParseMode,
        host: &dyn PreprocessorHost,
    ) -> Result<Vec<Statement>, Diagnostic> {
        let mut definitions = self.definitions.clone();
        if mode == ParseMode::Interactive {
            definitions.parameters.start_cell();
        }
        let expander = MacroExpander::new(&mut self.sources, &mut definitions, host, mode);
        let expanded = expander.run(source_name, text)?;
        self.definitions = definitions;
        Ok(expanded.into_iter().map(|expanded| expanded.statement).collect())
    }

    /// Parses a script whose parameters have been substituted already. Only its macros and imported
    /// files see `parameters`.
    pub fn parse_substituted(
        &mut self,
        source_name: &str,
        text: &str,
        parameters: &BTreeMap<String, String>,
        host: &dyn PreprocessorHost,
    ) -> Result<Vec<Statement>, Diagnostic> {
        let mut definitions = self.definitions.clone();
        for (name, value) in parameters {
            definitions.parameters.set(name, value, ParameterPrecedence::Explicit);
        }
        let mut expander =
            MacroExpander::new(&mut self.sources, &mut definitions, host, ParseMode::Script);
        expander.is_substituted = true;
        let expanded = expander.run(source_name, text)?;
        self.definitions = definitions;
        Ok(expanded.into_iter().map(|expanded| expanded.statement).collect())
    }

    /// Returns the script's text with parameters substituted and macros expanded, for `pig -r`. The
    /// parser's own definitions do not change.
    pub fn expand(
        &mut self,
        source_name: &str,
        text: &str,
        host: &dyn PreprocessorHost,
    ) -> Result<String, Diagnostic> {
        let mut definitions = self.definitions.clone();
        let expander =
            MacroExpander::new(&mut self.sources, &mut definitions, host, ParseMode::Script);
        let expanded = expander.run(source_name, text)?;
        Ok(expanded.into_iter().map(|ExpandedStatement { text, .. }| text + ";\n").collect())
    }

    /// Parses text as it was typed. Unlike those of [`SyntaxTree::parse`], the tree's spans are in
    /// this parser's sources, so a statement with no parameter can be bound as it stands.
    pub fn syntax_tree<'a>(&mut self, text: &'a str, mode: ParseMode) -> SyntaxTree<'a> {
        SyntaxTree::parse_into(&mut self.sources, "", text, mode)
    }

    /// From now on, substitutes a placeholder for a parameter that has no value, and for a command
    /// in backticks, which is not run. It is for a copy of the parser that serves an editor.
    pub fn allow_placeholders(&mut self) {
        self.definitions.parameters.allow_placeholders();
    }

    /// Like [`Self::allow_placeholders`], for a check of a script. Each placeholder is recorded, and a
    /// command runs if the host allows it.
    pub fn record_placeholders(&mut self) {
        self.definitions.parameters.placeholders.get_or_insert_default();
    }

    pub fn placeholders(&self) -> Placeholders {
        self.definitions.parameters.placeholders.clone().unwrap_or_default()
    }

    /// Returns how often a placeholder has been used, directly or through another parameter.
    pub fn placeholder_uses(&self) -> usize {
        self.definitions.parameters.placeholder_uses()
    }

    /// Reads `name=value` as `-p` does: quotes, backticks and other parameters are resolved.
    pub fn assign_parameter(
        &mut self,
        assignment: &str,
        host: &dyn PreprocessorHost,
    ) -> Result<(), Diagnostic> {
        let source = self.sources.add("-param", assignment)?;
        self.assign(&source, vec![assignments::parse_single(&source)?], host)
    }

    /// Gives a parameter a value that is never read as Pig Latin, whatever its text holds.
    pub fn bind_parameter(&mut self, name: &str, value: &BoundValue) -> Result<(), Diagnostic> {
        if leading_name(name) != Some(name) {
            let error = Diagnostic::error(None, format!("`{name}` cannot be a parameter's name"));
            return Err(error.or_kind(crate::ErrorKind::Syntax));
        }
        self.definitions.parameters.bind(name, value);
        Ok(())
    }

    /// Gives one parameter the value that it has in `earlier`, or none.
    pub fn restore_parameter(&mut self, name: &str, earlier: &PreprocessorDefinitions) {
        self.definitions.parameters.restore(name, &earlier.parameters);
    }

    /// Reads the text of a `-param_file`. Later values win, so read files before `-p`.
    pub fn read_parameter_file(
        &mut self,
        source_name: &str,
        text: &str,
        host: &dyn PreprocessorHost,
    ) -> Result<(), Diagnostic> {
        let source = self.sources.add(source_name, text)?;
        self.assign(&source, assignments::parse_file(&source)?, host)
    }

    fn assign(
        &mut self,
        source: &SourceText,
        assignments: Vec<ParameterAssignment>,
        host: &dyn PreprocessorHost,
    ) -> Result<(), Diagnostic> {
        let mut parameters = self.definitions.parameters.clone();
        let mut budget = ExpansionBudget::default();
        for (name, value) in assignments {
            let value = parameters.evaluate(source, value, host, &mut budget)?;
            parameters.set(name, &value, ParameterPrecedence::Explicit);
        }
        self.definitions.parameters = parameters;
        Ok(())
    }

    /// Sets `pig.import.search.path` from outside a script. The parser itself handles a SET of it.
    pub fn set_import_search_path(&mut self, folders: &str) {
        folders.clone_into(&mut self.definitions.import_search_path);
    }

    /// Sets the jars that are registered before the next text. The parser adds those of the text.
    pub fn set_jars(&mut self, jars: Vec<String>) {
        self.definitions.jars = jars;
    }

    pub fn sources(&self) -> &SourceMap {
        &self.sources
    }

    pub fn definitions(&self) -> &PreprocessorDefinitions {
        &self.definitions
    }

    /// Restores the parameters of `earlier` but keeps the current macros, as `run` does after a
    /// script.
    pub fn restore_parameters(&mut self, earlier: PreprocessorDefinitions) {
        self.definitions.parameters = earlier.parameters;
    }

    /// Restores the parameters and macros of `earlier`, as `exec` does after a script.
    pub fn restore_definitions(&mut self, earlier: PreprocessorDefinitions) {
        self.definitions = earlier;
    }
}

/// Parses a schema such as `a:int, b:{(c)}`. The result has no source, so its spans are empty.
pub fn parse_schema(text: &str) -> Result<SchemaDef, Diagnostic> {
    grammar::parse_schema(&Arc::new(SourceText::detached(text)))
}

/// Parses a constant such as `(1, 'a', {(-2L)})`.
pub fn parse_constant(text: &str) -> Result<Literal, Diagnostic> {
    grammar::parse_constant(&Arc::new(SourceText::detached(text)))
}
