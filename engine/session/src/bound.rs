//! A script that has been bound and not run: what it would write, and what it needs.

use std::collections::HashMap;
use std::fmt;

use pigbook_data::RunContext;
use pigbook_plan::{Alias, FunctionDefinition, Relation};
use pigbook_storage::{Location, Storer};
use pigbook_syntax::ast::GruntCommandName;
use pigbook_syntax::{Diagnostic, Placeholders, SourceMap, SourceSpan, Span};

use crate::column_lineage::passes_schema;
use crate::file_history::{FileChange, FileSet};
use crate::{Message, Severity};

/// What a session may do for a script. The default allows everything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Permissions {
    /// Whether commands in backticks, and `sh`, may run. Binding never runs `sh`.
    pub shell: bool,
    /// Whether binding may load the user's code to ask for its schemas, which runs the top level of
    /// a module and the constructor of a class.
    pub code: bool,
    /// Whether binding may read schemas from remote stores.
    pub remote: bool,
}

impl Default for Permissions {
    fn default() -> Self {
        Self { shell: true, code: true, remote: true }
    }
}

/// The result of [`Session::bind`](crate::Session::bind).
#[derive(Default)]
pub struct BoundScript {
    /// The outputs and commands in order, with those of the scripts that `run` and `exec` name.
    pub steps: Vec<BoundStep>,
    pub requirements: Vec<Requirement>,
    /// The errors, warnings and notes.
    pub messages: Vec<Message>,
    /// A note for each statement that failed to bind, but may be right once the stand-ins that it
    /// depends on are known.
    pub doubts: Vec<Message>,
    /// The load function of each LOAD, by the span of its operator.
    pub loaders: HashMap<Span, FunctionDefinition>,
    /// The inputs that were not read, so that any schema of theirs is unknown.
    pub(crate) unread_inputs: Vec<(Location, FunctionDefinition)>,
    /// What the script does to files, in order.
    pub(crate) changes: Vec<FileChange>,
    /// Each reading of a LOAD, with its files and the number of changes before it.
    pub(crate) reads: Vec<(Relation, FileSet, usize)>,
    /// The errors that a run would meet among its files, such as an output that exists.
    pub(crate) file_faults: Vec<Message>,
    /// The `quit` that ends the script, if it has one.
    pub(crate) quit: Option<SourceSpan>,
    /// The texts that the spans of the steps and their plans refer to.
    pub sources: SourceMap,
    /// The values that were not known. There are none unless the session allows stand-ins.
    pub placeholders: Placeholders,
}

pub enum BoundStep {
    Output(Box<BoundOutput>),
    /// A file command, `sh` or another of Grunt's commands.
    Command {
        name: GruntCommandName,
        words: Vec<String>,
        span: Span,
    },
}

/// A STORE or a DUMP.
pub struct BoundOutput {
    /// The name by which the statement reads its relation. It is empty for an inline operator.
    pub name: String,
    /// The statement that defined the relation, which leads to the aliases that it read.
    pub alias: Alias,
    /// The plan as the script wrote it, not optimised.
    pub relation: Relation,
    pub span: Span,
    /// Where a STORE writes, or `None` for a DUMP.
    pub store: Option<BoundStore>,
    /// The settings that it would run with.
    pub env: RunContext,
}

#[derive(Clone)]
pub struct BoundStore {
    pub location: Location,
    pub storer: Storer,
    /// The class and the arguments that the script gave, which a stand-in's storer does not have.
    pub definition: FunctionDefinition,
    /// The storer as USING would name it, with secrets masked.
    pub function: String,
}

/// Something outside a script that it needs in order to run. `Display` describes it.
#[derive(Clone, Debug)]
pub struct Requirement {
    pub kind: RequirementKind,
    /// The name, path or command, with secrets masked.
    pub name: String,
    pub status: RequirementStatus,
    /// The first place that needs it.
    pub span: Option<SourceSpan>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RequirementKind {
    Parameter,
    Input,
    /// A jar or a script that REGISTER names.
    Code,
    /// A user's function, loader or storer that no registered code is known to hold.
    Class,
    /// A command of `sh`, of STREAM or in backticks.
    Command,
    /// A file that STREAM ships or caches, or that a file command names.
    File,
    /// IPython, for a plain `%%python` cell. The statements after that cell are only parsed.
    IPython,
    /// A statement that Pigbook refuses, since it needs Hadoop.
    Unsupported,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequirementStatus {
    Present,
    Missing,
    /// It was not looked for, as on a remote store or at a path that has an unknown parameter.
    Unchecked,
}

impl BoundStep {
    pub(crate) fn output(&self) -> Option<&BoundOutput> {
        match self {
            Self::Output(output) => Some(output),
            Self::Command { .. } => None,
        }
    }
}

impl BoundScript {
    pub fn outputs(&self) -> impl Iterator<Item = &BoundOutput> {
        self.steps.iter().filter_map(BoundStep::output)
    }

    pub fn errors(&self) -> impl Iterator<Item = &Message> {
        self.messages.iter().filter(|message| message.severity == Severity::Error)
    }

    /// Returns whether every statement was bound.
    pub fn is_whole(&self) -> bool {
        let has_python = self.requirements.iter().any(|it| it.kind == RequirementKind::IPython);
        self.errors().next().is_none() && self.doubts.is_empty() && !has_python
    }

    /// Returns whether one of `scripts` stores the schema of an input that this one could not read.
    pub fn lacks_schema_from(&self, scripts: &[Self]) -> bool {
        let stores = || scripts.iter().flat_map(Self::outputs).filter_map(|it| it.store.as_ref());
        let is_given = |(input, loader): &_| stores().any(|it| it.gives_schema(input, loader));
        self.unread_inputs.iter().any(is_given)
    }

    /// Formats a diagnostic whose span is in this script, with its source line.
    pub fn message(&self, diagnostic: &Diagnostic) -> Message {
        Message::new(diagnostic, &self.sources)
    }
}

impl BoundStore {
    /// Returns whether a LOAD of `input` reads what this STORE writes.
    pub(crate) fn is_read_at(&self, input: &Location) -> bool {
        match input.is_path() && self.location.is_path() {
            true => input.may_read(&self.location),
            false => input.to_string() == self.location.to_string(),
        }
    }

    /// Returns whether `loader` finds the stored fields' names and types at `input`.
    pub(crate) fn gives_schema(&self, input: &Location, loader: &FunctionDefinition) -> bool {
        passes_schema(&self.definition, loader) && self.is_read_at(input)
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = &self.name;
        match self.kind {
            RequirementKind::Parameter => write!(f, "the parameter {name}"),
            RequirementKind::Input => write!(f, "the input {name}"),
            RequirementKind::Code => write!(f, "the code in {name}"),
            RequirementKind::Class => write!(f, "the class {name}"),
            RequirementKind::Command => write!(f, "the command {name}"),
            RequirementKind::File => write!(f, "the file {name}"),
            RequirementKind::Unsupported => write!(f, "{name}, which Pigbook does not support"),
            RequirementKind::IPython => f.write_str(
                "IPython; names and types after the first plain %%python cell are not checked",
            ),
        }
    }
}
