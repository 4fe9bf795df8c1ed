//! Statements and Grunt's commands.

use super::{Expr, FunctionSpec, Name, Operator, Relation, Text};
use crate::Span;

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub kind: StatementKind,
    /// The whole statement, without its semicolon.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StatementKind {
    /// `alias = operator`, or `=> operator`, whose alias is [`ANONYMOUS_ALIAS`].
    Assign {
        alias: Name,
        operator: Operator,
    },
    /// `alias = other`
    Realias {
        alias: Name,
        source: Relation,
    },
    /// A bare alias or an operator with no alias, which a notebook previews.
    Show(Relation),
    Store(Store),
    Split(Split),
    Assert {
        input: Relation,
        condition: Expr,
        message: Option<Text>,
    },
    DefineFunction {
        name: Name,
        function: FunctionSpec,
    },
    DefineCommand {
        name: Name,
        command: StreamCommand,
    },
    /// `REGISTER path [USING language [AS namespace]]`
    Register {
        path: Text,
        language: Option<Text>,
        namespace: Option<Name>,
    },
    /// `SET key value`. With no value it shows the setting, and with no key all of them.
    Set {
        key: Option<Text>,
        value: Option<Text>,
    },
    /// A DUMP with no alias has [`Relation::Previous`].
    Dump(Relation),
    /// `DESCRIBE relation`, or `DESCRIBE relation::nested` for an alias in a FOREACH block.
    Describe {
        relation: Relation,
        nested: Option<Name>,
    },
    Explain {
        subject: Inspection,
        format: ExplainFormat,
        brief: bool,
    },
    Illustrate(Inspection),
    /// `run script`, which shares the caller's aliases.
    Run(ScriptCall),
    /// `exec script`, which has its own aliases. With no script it runs the waiting STOREs.
    Exec(Option<ScriptCall>),
    /// One of Grunt's other commands. The parser has checked the number of words.
    Command {
        command: Command,
        words: Vec<Text>,
    },
    /// A line such as `%chart bar totals name`. The name is in lower case and has no `%`.
    Magic {
        name: Name,
        words: Vec<Text>,
    },
}

/// The alias that Pig gives to the result of `=>`. No script can spell it.
pub const ANONYMOUS_ALIAS: &str = "____RESERVED____";

#[derive(Clone, Debug, PartialEq)]
pub struct Store {
    pub input: Relation,
    pub path: Text,
    pub using: Option<FunctionSpec>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Split {
    pub input: Relation,
    pub branches: Vec<SplitBranch>,
    pub otherwise: Option<Otherwise>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SplitBranch {
    pub alias: Name,
    pub condition: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Otherwise {
    pub alias: Name,
    /// `OTHERWISE ALL` also takes the rows whose conditions are null.
    pub all: bool,
}

/// A command in backticks and the clauses that DEFINE may give it.
#[derive(Clone, Debug, PartialEq)]
pub struct StreamCommand {
    pub command: Text,
    pub ship: Vec<Text>,
    pub cache: Vec<Text>,
    pub inputs: Vec<StreamHandle>,
    pub outputs: Vec<StreamHandle>,
    pub stderr: Option<StreamLog>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StreamHandle {
    /// `None` for `stdin` or `stdout`.
    pub file: Option<Text>,
    pub using: Option<FunctionSpec>,
    pub span: Span,
}

/// `STDERR('folder' LIMIT n)`
#[derive(Clone, Debug, PartialEq)]
pub struct StreamLog {
    pub folder: Text,
    pub limit: Option<u32>,
}

/// What EXPLAIN or ILLUSTRATE looks at.
#[derive(Clone, Debug, PartialEq)]
pub struct Inspection {
    /// `None` means the whole of `script` where there is one, and else the previous relation.
    pub relation: Option<Relation>,
    pub script: Option<ScriptCall>,
    pub out: Option<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExplainFormat {
    Text,
    Dot,
    Xml,
}

/// A script's path and the parameters that it is given.
#[derive(Clone, Debug, PartialEq)]
pub struct ScriptCall {
    pub path: Text,
    /// Each is `name=value`, for [`Parser::assign_parameter`](crate::Parser::assign_parameter).
    pub parameters: Vec<Text>,
    pub parameter_files: Vec<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Aliases,
    Cat,
    Cd,
    Clear,
    CopyFromLocal,
    CopyToLocal,
    Cp,
    Fs,
    Help,
    /// Its only possible word is `-n`.
    History,
    Kill,
    Ls,
    Mkdir,
    Mv,
    Pwd,
    Quit,
    Rm,
    Rmf,
    Sh,
    /// A statement for HCatalog.
    Sql,
}
