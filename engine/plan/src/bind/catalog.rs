//! What the statements so far have defined.

use std::collections::{BTreeMap, HashMap};

use pigbook_storage::{FileSystem, Loader, Storer};
use pigbook_syntax::{Diagnostic, Span, ast};
use pigbook_udf::Registry;

use super::{Result, at};
use crate::Relation;

#[derive(Clone, Debug, Default)]
pub struct Catalog {
    pub files: FileSystem,
    pub registry: Registry,
    /// What `SET pig.default.load.func` and `pig.default.store.func` name.
    pub default_loader: Option<String>,
    pub default_storer: Option<String>,
    aliases: BTreeMap<String, Relation>,
    /// The aliases whose statements have an error, which is raised only if they are used.
    broken: HashMap<String, Diagnostic>,
    previous: Option<String>,
    definitions: HashMap<String, Definition>,
    commands: HashMap<String, ast::StreamCommand>,
}

/// A class and the arguments of its constructor.
#[derive(Clone, Debug)]
pub struct Definition {
    pub class: String,
    pub arguments: Vec<String>,
}

impl Catalog {
    pub fn new(files: FileSystem) -> Self {
        Self { files, ..Self::default() }
    }

    pub fn assign(&mut self, name: &str, relation: Relation) {
        self.aliases.insert(name.to_owned(), relation);
        self.broken.remove(name);
        self.previous = Some(name.to_owned());
    }

    pub fn assign_error(&mut self, name: &str, error: Diagnostic) {
        self.aliases.remove(name);
        self.broken.insert(name.to_owned(), error);
        self.previous = Some(name.to_owned());
    }

    pub fn get(&self, name: &str) -> Option<&Relation> {
        self.aliases.get(name)
    }

    /// Whether the name is an alias, sound or not.
    pub(super) fn has(&self, name: &str) -> bool {
        self.aliases.contains_key(name) || self.broken.contains_key(name)
    }

    /// The aliases that a script can name, in alphabetical order.
    pub fn aliases(&self) -> impl Iterator<Item = (&str, &Relation)> {
        let all = self.aliases.iter().map(|(name, alias)| (name.as_str(), alias));
        all.filter(|(name, _)| *name != ast::ANONYMOUS_ALIAS)
    }

    /// The name that was assigned last, which `@` stands for.
    pub fn previous(&self, span: Span) -> Result<&str> {
        let error = || Diagnostic::error(span, "no relation has been defined yet").wrong_name();
        self.previous.as_deref().ok_or_else(error)
    }

    pub fn lookup(&self, name: &str, span: Span) -> Result<&Relation> {
        if let Some(error) = self.broken.get(name) {
            return Err(error.clone());
        }
        self.get(name).ok_or_else(|| {
            Diagnostic::error(span, format!("there is no relation named `{name}`"))
                .wrong_name()
                .hint(format!("define it first, as in `{name} = LOAD 'file';`"))
                .did_you_mean(name, self.aliases().map(|(name, _)| name))
        })
    }

    /// Takes note of a DEFINE. Any other statement changes nothing.
    pub fn define(&mut self, statement: &ast::Statement) {
        if let ast::StatementKind::DefineFunction { name, function } = &statement.kind {
            let definition = self.resolve(&function.name.text, &function.arguments);
            self.definitions.insert(name.text.clone(), definition);
        }
        if let ast::StatementKind::DefineCommand { name, command } = &statement.kind {
            self.commands.insert(name.text.clone(), command.clone());
        }
    }

    pub(super) fn command(&self, name: &ast::Name) -> Result<&ast::StreamCommand> {
        self.commands.get(&name.text).ok_or_else(|| {
            Diagnostic::error(name.span, format!("no command is defined as `{}`", name.text))
                .wrong_name()
                .hint("DEFINE it first, or write the command itself in backticks")
                .did_you_mean(&name.text, self.commands.keys())
        })
    }

    /// The same files and definitions with no aliases, as `exec` starts with.
    pub fn without_aliases(&self) -> Self {
        Self { aliases: BTreeMap::new(), broken: HashMap::new(), previous: None, ..self.clone() }
    }

    /// The names that DEFINE and REGISTER have given to functions.
    pub fn defined_names(&self) -> impl Iterator<Item = &str> {
        self.definitions.keys().map(String::as_str).chain(self.registry.names())
    }

    /// The class that a name stands for. Arguments written at the use win over those of a DEFINE.
    pub fn resolve(&self, name: &str, arguments: &[ast::Text]) -> Definition {
        let arguments: Vec<String> = arguments.iter().map(|text| text.value.clone()).collect();
        match self.definitions.get(name) {
            Some(defined) if arguments.is_empty() => defined.clone(),
            Some(defined) => Definition { class: defined.class.clone(), arguments },
            None => Definition { class: name.to_owned(), arguments },
        }
    }

    pub fn loader(&self, using: Option<&ast::FunctionSpec>, path: &ast::Text) -> Result<Loader> {
        self.instantiate(using, self.default_loader.as_deref(), path.span, |class, arguments| {
            let users = self.registry.loader(&self.files, class, arguments, &path.value)?;
            users.map_or_else(|| Loader::new(class, arguments), Ok)
        })
    }

    pub fn storer(&self, using: Option<&ast::FunctionSpec>, span: Span) -> Result<Storer> {
        self.instantiate(using, self.default_storer.as_deref(), span, |class, arguments| {
            let users = self.registry.storer(&self.files, class, arguments)?;
            users.map_or_else(|| Storer::new(class, arguments), Ok)
        })
    }

    fn instantiate<T>(
        &self,
        using: Option<&ast::FunctionSpec>,
        default: Option<&str>,
        span: Span,
        make: impl FnOnce(&str, &[String]) -> pigbook_data::Result<T>,
    ) -> Result<T> {
        let Some(spec) = using else {
            return make(default.unwrap_or("PigStorage"), &[]).map_err(at(span));
        };
        let Definition { class, arguments } = self.resolve(&spec.name.text, &spec.arguments);
        make(&class, &arguments).map_err(at(spec.span))
    }
}
