//! `pigbook test`, which runs each test of some files in a session and a scratch folder of its own.

mod cases;
mod report;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};
use pigbook_kernel::{PythonCellOutput, plain_python_cell};
use pigbook_session::{Event, Mode, Outcome, Session, Severity};

use self::cases::TestCase;
use self::report::{TestResult, TestStatus};
use crate::console::{self, Console};
use crate::runner::{OnInterrupt, ScriptRunner};
use crate::scripts::{FOUND_FAULT, ScriptOptions, TROUBLE};

#[derive(Debug, Args)]
pub struct TestArguments {
    /// Test files, or folders with files named test_*.pig or *_test.pig, or such notebooks
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Run only the tests whose names have this text
    #[arg(short = 'k', value_name = "TEXT")]
    filter: Option<String>,
    #[command(flatten)]
    script: ScriptOptions,
    /// How to print the result
    #[arg(long, value_enum, default_value_t = TestFormat::Text)]
    format: TestFormat,
    /// Also write the result to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum TestFormat {
    Text,
    Json,
    Junit,
}

pub fn run(arguments: &TestArguments) -> ExitCode {
    run_all(arguments).unwrap_or_else(|error| {
        console::print_error(&error);
        TROUBLE.into()
    })
}

fn run_all(arguments: &TestArguments) -> Result<ExitCode> {
    let mut cases = cases::find(&arguments.paths)?;
    cases.retain(|case| arguments.filter.as_ref().is_none_or(|text| case.name.contains(text)));
    if cases.is_empty() {
        bail!(
            "no test was found; in a folder, test files are named test_*.pig or *_test.pig, or the same with .ipynb"
        );
    }
    let mut runner = ScriptRunner::new(Session::new(Mode::Script), OnInterrupt::Exit)?;
    let (mut results, mut console) = (Vec::new(), Console::default());
    for case in cases {
        runner.replace_session(arguments.script.open_session()?);
        let (start, mut result) = (Instant::now(), TestResult::new(&case));
        let outcome = run_case(&case, &arguments.script, &mut runner, &mut result);
        // The thread that waits for signals would otherwise keep the last scratch folder.
        runner.replace_session(Session::new(Mode::Script));
        if let Some(status) = runner.exit_status() {
            return Ok(status);
        }
        result.finish(outcome, start.elapsed());
        if arguments.format == TestFormat::Text {
            console.show(Event::Output(report::text(&result).into()));
        }
        results.push(result);
    }
    if let Some(path) = &arguments.junit {
        let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
        let written = folder.and_then(|()| std::fs::write(path, report::junit(&results)));
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    let text = match arguments.format {
        TestFormat::Text => report::totals(&results),
        TestFormat::Json => report::json(&results)?,
        TestFormat::Junit => report::junit(&results),
    };
    console.show(Event::Output(text.into()));
    console.finish()?;
    let has_passed = results.iter().all(|it| it.status == TestStatus::Passed);
    Ok(if has_passed { ExitCode::SUCCESS } else { FOUND_FAULT.into() })
}

/// Runs a test up to its first error or failed expectation.
fn run_case(
    case: &TestCase,
    options: &ScriptOptions,
    runner: &mut ScriptRunner,
    result: &mut TestResult,
) -> Result<()> {
    let parts = case.parts.as_ref().map_err(|error| anyhow::anyhow!("{error:#}"))?;
    runner.session.start_test()?;
    for part in options.settings()?.bootup()?.iter().chain(parts) {
        if plain_python_cell(&part.text).is_some() && !options.allow_shell {
            bail!("a plain %%python cell may write anywhere, so it runs only with `--allow-shell`");
        }
        let outcome = runner.run_with(&part.name, &part.text, &mut |output| match output {
            PythonCellOutput::Event(Event::Expectation(diff)) => result.expectations.push(*diff),
            PythonCellOutput::Event(Event::Output(bytes) | Event::ErrorOutput(bytes)) => {
                result.print(&bytes)
            }
            PythonCellOutput::Event(Event::Message(it)) if it.severity != Severity::Note => {
                result.warnings.push(it.plain);
            }
            PythonCellOutput::Printed { text, .. } => result.print(text.as_bytes()),
            _ => {}
        });
        // An unused override is the likely cause of whatever else has gone wrong.
        if outcome.is_err() && !result.expectations.is_empty() {
            runner
                .session
                .check_overrides()
                .err()
                .into_iter()
                .for_each(|it| result.warnings.push(it.plain));
        }
        if outcome? == Outcome::Quit {
            bail!("the test ends at `quit`, before all of it has run");
        }
    }
    runner.session.check_overrides()?;
    if result.expectations.is_empty() {
        bail!("the test checks nothing; give it a cell that starts with `%%expect ALIAS`");
    }
    Ok(())
}
