//! The `pigbook` command: scripts, the Grunt shell and the Jupyter kernel.

mod arguments;
mod batch;
mod console;
mod driver;
mod grunt;
mod install;
mod notebook;
mod runner;
mod serve;
mod settings;

use std::io::{IsTerminal, stdin};
use std::process::ExitCode;

use anyhow::Result;
use pigbook_session::Mode;

use crate::arguments::{Arguments, Command, Input};
use crate::batch::Script;
use crate::settings::Settings;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    dispatch(&Arguments::from_command_line()).unwrap_or_else(|error| {
        console::report_failure(&error);
        ExitCode::FAILURE
    })
}

fn dispatch(arguments: &Arguments) -> Result<ExitCode> {
    if let Some(Command::Install { prefix }) = &arguments.command {
        install::install(prefix.as_deref())?;
        return Ok(ExitCode::SUCCESS);
    }
    if let Some(Command::Classpath) = &arguments.command {
        let class_path = pigbook_udf::java_class_path(&std::env::current_exe()?);
        let class_path = class_path.map_err(|error| match error.hint {
            Some(hint) => anyhow::anyhow!("{}; {hint}", error.message),
            None => anyhow::anyhow!(error.message),
        })?;
        println!("{class_path}");
        return Ok(ExitCode::SUCCESS);
    }
    let settings = Settings::read(arguments)?;
    if let Some(Command::Kernel { connection_file, .. }) = &arguments.command {
        pigbook_kernel::serve(connection_file, settings.open_session(Mode::Notebook)?)?;
        return Ok(ExitCode::SUCCESS);
    }
    if let Some(Command::Serve) = &arguments.command {
        return serve::serve(&settings);
    }
    let action = arguments.action();
    if let Some(path) = arguments.driver() {
        return driver::run(path, &arguments.driver_arguments, action, &settings);
    }
    let script = match arguments.input() {
        Input::Text(text) => Script::from_argument(text),
        Input::File(path) => Script::from_file(path, settings.bootup()?)?,
        Input::Standard if stdin().is_terminal() && action == batch::Action::Run => {
            return grunt::converse(&settings);
        }
        Input::Standard => Script::from_standard_input(settings.bootup()?)?,
    };
    script.perform(action, settings.open_session(Mode::Script)?)
}
