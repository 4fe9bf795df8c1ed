//! The command-line arguments: Apache Pig's options, plus Pigbook's subcommands.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, Args, CommandFactory, Parser, Subcommand};
use pigbook_session::ReturnCode;

use crate::batch::ScriptAction;
use crate::check::CheckArguments;
use crate::fmt::FmtArguments;
use crate::lineage::LineageArguments;
use crate::logging::LogOptions;

const USAGE: &str = "\
pigbook [OPTIONS]                  the Grunt shell, or a script on standard input
       pigbook [OPTIONS] SCRIPT           a .pig script or an .ipynb notebook
       pigbook [OPTIONS] DRIVER.py [ARGUMENTS]
       pigbook [OPTIONS] -e STATEMENTS
       pigbook check [OPTIONS] PATH...
       pigbook lineage [OPTIONS] PATH...
       pigbook fmt [--check] [PATH...]
       pigbook test [PATH...]
       pigbook diff [--key FIELD,...] A B
       pigbook sql [--dialect duckdb|spark] SCRIPT
       pigbook lsp
       pigbook install [--prefix DIR]
       pigbook scheduler [--listen HOST:PORT]
       pigbook executor --scheduler HOST:PORT";

const EPILOGUE: &str = "\
As in Apache Pig, a long option may take one dash: -param, -param_file, -version.
PIGBOOK_LOG sets the log level of each target, as in `info,object_store=debug`.
Pig's options -4, -w, -N and -printCmdDebug are accepted and do nothing.";

#[derive(Debug, Parser)]
#[command(version, about, override_usage = USAGE, after_help = EPILOGUE, rename_all = "snake_case")]
#[command(args_conflicts_with_subcommands = true, args_override_self = true)]
#[command(disable_help_subcommand = true, disable_version_flag = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<CliCommand>,

    #[arg(hide = true, conflicts_with_all = ["file", "execute"])]
    script: Option<PathBuf>,
    #[arg(hide = true)]
    pub driver_arguments: Vec<OsString>,
    /// The script to run
    #[arg(short, long, value_name = "SCRIPT", conflicts_with = "execute")]
    file: Option<PathBuf>,
    /// Run the rest of the command line as statements
    #[arg(short, long, value_name = "STATEMENTS", num_args = 1.., allow_hyphen_values = true)]
    execute: Vec<String>,

    /// Give a parameter a value
    #[arg(short, long, value_name = "NAME=VALUE")]
    pub param: Vec<String>,
    /// Read parameters from a file
    #[arg(short = 'm', long, value_name = "FILE")]
    pub param_file: Vec<String>,
    /// Give a setting a value, as SET does
    #[arg(short = 'D', value_name = "KEY=VALUE", value_parser = key_and_value)]
    pub property: Vec<(String, String)>,
    /// Read settings from a Java properties file
    #[arg(short = 'P', long = "propertyFile", value_name = "FILE")]
    pub property_file: Vec<PathBuf>,

    /// Check the script and list what it needs, reading no data
    #[arg(short, long)]
    check: bool,
    /// Write the script with its parameters and macros expanded, and run nothing
    #[arg(short = 'r', long)]
    dryrun: bool,

    /// Where to run: local, or cluster with -Dpigbook.scheduler=HOST:PORT
    #[arg(short = 'x', long, value_name = "MODE")]
    pub exectype: Option<String>,
    /// Put HCatalog's jars on the class path of your own classes
    #[arg(long = "useHCatalog")]
    pub use_hcatalog: bool,
    /// Stop at the first STORE that fails
    #[arg(short = 'F', long)]
    pub stop_on_failure: bool,
    /// Run each STORE on its own
    #[arg(short = 'M', long)]
    pub no_multiquery: bool,
    /// Turn off an optimiser rule, such as PushUpFilter or ColumnMapKeyPrune, or All of them
    #[arg(short = 't', long, value_name = "RULE")]
    pub optimizer_off: Vec<String>,

    #[command(flatten)]
    log: LogOptions,

    /// Print the version
    #[arg(short = 'i', short_alias = 'V', long, action = ArgAction::Version)]
    version: (),
    #[command(flatten)]
    ignored: IgnoredPigOptions,
}

#[derive(Debug, Subcommand)]
pub enum CliCommand {
    /// Report the errors, likely mistakes and needs of scripts, without running them
    Check(CheckArguments),
    /// Trace each stored field back to the loaded fields that it depends on
    Lineage(LineageArguments),
    /// Lay out scripts in place
    Fmt(FmtArguments),
    /// Run tests that are written in Pig
    Test(crate::test::TestArguments),
    /// Compare two outputs as bags of rows
    Diff(crate::diff::DiffArguments),
    /// Write a script as SQL for DuckDB or Spark
    Sql(crate::sql::SqlArguments),
    /// Serve an editor, over the Language Server Protocol
    Lsp {
        /// Some editors pass this to every server. There is no other transport.
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Register the Pig kernel with Jupyter
    Install {
        /// Register it under DIR, such as a virtual environment, instead of for this user
        #[arg(long, value_name = "DIR")]
        prefix: Option<PathBuf>,
    },
    /// Print the class path for compiling Java functions, and for programs that use PigServer
    Classpath,
    /// Serve as a Jupyter kernel; Jupyter runs this
    Kernel {
        connection_file: PathBuf,
        /// Some front ends pass their own arguments on to every kernel.
        #[arg(hide = true, trailing_var_arg = true, allow_hyphen_values = true)]
        ignored: Vec<OsString>,
    },
    /// Schedule the work of a cluster
    Scheduler {
        /// Where drivers and executors reach it; any but a loopback address needs a token
        #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:50050")]
        listen: String,
        #[command(flatten)]
        log: LogOptions,
    },
    /// Do the work of a cluster
    Executor(ExecutorArguments),
    /// Serve a program that embeds Pig, over lines of JSON
    #[command(hide = true)]
    Serve,
}

#[derive(Debug, Args)]
pub struct ExecutorArguments {
    /// Where the scheduler listens
    #[arg(long, value_name = "HOST:PORT")]
    pub scheduler: String,
    /// Where results are served; port 0 is any free one
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:0")]
    pub listen: String,
    /// Where others reach it, if that is not where it listens
    #[arg(long, value_name = "HOST:PORT")]
    pub advertise: Option<String>,
    /// Set pigbook.threads or pigbook.memory
    #[arg(short = 'D', value_name = "KEY=VALUE", value_parser = key_and_value)]
    pub property: Vec<(String, String)>,
    #[command(flatten)]
    log: LogOptions,
}

/// Options of Apache Pig that are accepted and have no effect.
#[derive(Debug, Args)]
struct IgnoredPigOptions {
    #[arg(short = '4', long, hide = true)]
    log4jconf: Option<OsString>,
    #[arg(short, long, hide = true)]
    warning: bool,
    #[arg(short = 'N', long = "no_fetch", hide = true)]
    no_fetch: bool,
    #[arg(long = "printCmdDebug", hide = true)]
    print_command: bool,
}

/// Where the script comes from: `-e`, a file or standard input.
pub enum ScriptInput<'a> {
    Text(String),
    File(&'a Path),
    Stdin,
}

impl Arguments {
    /// Parses the process's arguments. Exits after a usage error, `--help` or `--version`.
    pub fn from_command_line() -> Self {
        let mut words = with_double_dashes(std::env::args_os());
        // Pig requires -D to come first, so accept `pigbook -Dkey=value executor` too, by moving
        // the subcommand to the front.
        let settings =
            words.iter().skip(1).take_while(|it| it.as_encoded_bytes().starts_with(b"-D"));
        let next = 1 + settings.count();
        if words.get(next).is_some_and(|word| word == "executor") {
            words[1..=next].rotate_right(1);
        }
        let is_diff = words.get(1).is_some_and(|word| word == "diff");
        // Like diff(1), `pigbook diff` exits with 2 after a usage error, as clap does by itself.
        let fail = |error: clap::Error| if is_diff { error.exit() } else { exit(&error) };
        let arguments = Self::try_parse_from(words).unwrap_or_else(fail);
        if let (Some(word), None) = (arguments.driver_arguments.first(), arguments.driver()) {
            let message = format!("unexpected argument '{}' found", word.display());
            exit(&Self::command().error(ErrorKind::UnknownArgument, message));
        }
        arguments
    }

    /// Returns the script's path if it is a Python driver program (`.py`).
    pub fn driver(&self) -> Option<&Path> {
        let script = self.file.as_deref().or(self.script.as_deref());
        script.filter(|path| path.extension().is_some_and(|extension| extension == "py"))
    }

    pub fn input(&self) -> ScriptInput<'_> {
        match self.file.as_deref().or(self.script.as_deref()) {
            Some(path) if path != Path::new("-") => ScriptInput::File(path),
            _ if self.execute.is_empty() => ScriptInput::Stdin,
            _ => ScriptInput::Text(self.execute.join(" ")),
        }
    }

    pub fn log_options(&self) -> &LogOptions {
        match &self.command {
            Some(CliCommand::Scheduler { log, .. }) => log,
            Some(CliCommand::Executor(executor)) => &executor.log,
            _ => &self.log,
        }
    }

    pub fn action(&self) -> ScriptAction {
        match (self.dryrun, self.check) {
            (true, _) => ScriptAction::Expand,
            (_, true) => ScriptAction::Check,
            _ => ScriptAction::Run,
        }
    }
}

/// Prints the help, the version or a usage error, and exits with the status that Pig would.
fn exit(error: &clap::Error) -> ! {
    let _ = error.print();
    std::process::exit(if error.use_stderr() { ReturnCode::ParseException as i32 } else { 0 })
}

/// Turns Pig's `-param` into `--param`, which clap would otherwise read as `-p aram`.
fn with_double_dashes(words: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let command = Arguments::command();
    let long_names: Vec<_> = command.get_arguments().filter_map(Arg::get_long).collect();
    let mut in_statements = false;
    let convert = |word: OsString| {
        let Some(name) = word.to_str().and_then(|word| word.strip_prefix('-')) else { return word };
        let is_long = !in_statements && (name == "help" || long_names.contains(&name));
        in_statements |= matches!(name, "e" | "execute" | "-execute" | "-");
        if is_long { format!("--{name}").into() } else { word }
    };
    words.map(convert).collect()
}

pub fn key_and_value(word: &str) -> Result<(String, String), &'static str> {
    let (key, value) = word.split_once('=').ok_or("expected KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}
