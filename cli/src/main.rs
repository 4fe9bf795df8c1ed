//! The `pigbook` command: scripts, the Grunt shell and the Jupyter kernel.

mod arguments;
mod batch;
mod check;
mod checking;
mod cluster;
mod console;
mod diff;
mod driver;
mod fmt;
mod grunt;
mod install;
mod lineage;
mod logging;
mod lsp;
mod runner;
mod scripts;
mod serve;
mod settings;
mod sql;
mod test;

use std::io::{IsTerminal, stdin};
use std::process::ExitCode;

use anyhow::Result;
use pigbook_session::{Mode, ReturnCode, notebook};

use crate::arguments::{Arguments, CliCommand, ScriptInput};
use crate::batch::BatchScript;
use crate::logging::LogVariables;
use crate::settings::StartupSettings;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // Handle SIGXFSZ, so that a write past `ulimit -f` fails instead of killing the process.
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default());
    // The usual soft limit of 1,024 open files is too low when many threads spill to disk.
    let _ = rlimit::increase_nofile_limit(1 << 16);
    let arguments = Arguments::from_command_line();
    dispatch(&arguments).unwrap_or_else(|error| {
        console::print_error(&error);
        match arguments.command {
            Some(_) => ExitCode::FAILURE,
            // The script, its parameters or its settings could not be read.
            None => ExitCode::from(ReturnCode::IoException as u8),
        }
    })
}

fn dispatch(arguments: &Arguments) -> Result<ExitCode> {
    let log = arguments.log_options().start()?;
    let Some(command) = &arguments.command else { return run(arguments, log) };
    let settings = || StartupSettings::read(arguments);
    match command {
        CliCommand::Install { prefix } => install::install(prefix.as_deref())?,
        CliCommand::Classpath => {
            let class_path = pigbook_udf::java_class_path(&std::env::current_exe()?);
            println!("{}", class_path.map_err(console::with_hint)?);
        }
        CliCommand::Check(check) => return Ok(or_trouble(check::run(check))),
        CliCommand::Lineage(lineage) => return Ok(or_trouble(lineage::run(lineage))),
        CliCommand::Fmt(fmt) => return Ok(fmt::run(fmt)),
        CliCommand::Test(test) => return Ok(test::run(test)),
        CliCommand::Diff(diff) => return Ok(diff::run(diff)),
        CliCommand::Sql(sql) => return Ok(sql::run(sql)),
        CliCommand::Lsp { .. } => return lsp::serve(),
        CliCommand::Kernel { connection_file, .. } => {
            pigbook_kernel::serve(connection_file, settings()?.open_session(Mode::Notebook)?)?;
        }
        CliCommand::Scheduler { listen, .. } => cluster::scheduler(listen)?,
        CliCommand::Executor(executor) => cluster::executor(executor, settings()?)?,
        CliCommand::Serve => return serve::serve(&settings()?),
    }
    Ok(ExitCode::SUCCESS)
}

/// Prints the error of a subcommand for which the status 1 means that it found a fault.
fn or_trouble(result: Result<ExitCode>) -> ExitCode {
    result.inspect_err(console::print_error).unwrap_or(scripts::TROUBLE.into())
}

fn run(arguments: &Arguments, log: LogVariables) -> Result<ExitCode> {
    let settings = StartupSettings::read(arguments)?;
    let action = arguments.action();
    if let Some(path) = arguments.driver() {
        return driver::run(path, &arguments.driver_arguments, action, &settings, log);
    }
    let script = match arguments.input() {
        ScriptInput::Text(text) => BatchScript::from_argument(text),
        ScriptInput::File(path) if !path.exists() && path.to_string_lossy().contains("://") => {
            let mut session = settings.open_session(Mode::Script)?;
            let script =
                BatchScript::from_url(&path.to_string_lossy(), &mut session, settings.bootup()?)?;
            return script.perform(action, session);
        }
        ScriptInput::File(path) => BatchScript::from_file(path, settings.bootup()?)?,
        ScriptInput::Stdin if stdin().is_terminal() && action == batch::ScriptAction::Run => {
            return grunt::run_shell(&settings);
        }
        ScriptInput::Stdin => BatchScript::from_standard_input(settings.bootup()?)?,
    };
    script.perform(action, settings.open_session(Mode::Script)?)
}
