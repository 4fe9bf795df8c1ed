//! `pigbook diff`, which compares two outputs as bags of rows.

use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, ValueEnum};
use pigbook_session::{DiffOptions, Event, FileDiffOptions, Mode, Tolerance};

use crate::arguments::key_and_value;
use crate::console::{self, Console};
use crate::runner::{OnInterrupt, ScriptRunner};
use crate::scripts::{FOUND_FAULT, Format, TROUBLE};
use crate::settings::StartupSettings;

#[derive(Debug, Args)]
pub struct DiffArguments {
    /// A file, a folder or a glob, as a LOAD would name it
    a: String,
    /// The output to compare it with, in any format
    b: String,
    /// Pair rows by these fields, given as names or as $0, and show which fields have changed
    #[arg(short, long, value_name = "FIELD,...", value_delimiter = ',')]
    key: Vec<String>,
    /// Let fractions differ by this much; 0 compares untyped numbers by value
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    tolerance: Option<f64>,
    /// Let fractions differ by this share of their size, such as 1e-9
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    relative: Option<f64>,
    /// The names and types of text that has none, as in 'shop:chararray, amount:double'
    #[arg(long = "as", value_name = "SCHEMA")]
    schema: Option<String>,
    /// Which CSV or TSV starts with a header, if the other side does not have the same names
    #[arg(long, value_enum, value_name = "WHICH")]
    header: Option<Headers>,
    /// Compare only the rows, so that a renamed field is no difference
    #[arg(long)]
    ignore_names: bool,
    /// The loader of A, such as "PigStorage(',')", if its files do not tell
    #[arg(long, value_name = "LOADER")]
    using_a: Option<String>,
    /// The loader of B
    #[arg(long, value_name = "LOADER")]
    using_b: Option<String>,
    /// The most examples of each kind of difference
    #[arg(long, value_name = "N", default_value_t = DiffOptions::default().examples)]
    examples: usize,
    /// Give a setting a value, such as pigbook.memory
    #[arg(short = 'D', value_name = "KEY=VALUE", value_parser = key_and_value)]
    property: Vec<(String, String)>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Headers {
    A,
    B,
    Both,
    None,
}

pub fn run(arguments: &DiffArguments) -> ExitCode {
    compare(arguments).unwrap_or_else(|error| {
        console::print_error(&error);
        TROUBLE.into()
    })
}

fn compare(arguments: &DiffArguments) -> Result<ExitCode> {
    let DiffArguments { a, b, key, using_a, using_b, .. } = arguments;
    let options = DiffOptions {
        key: key.iter().map(|it| it.trim().to_owned()).collect(),
        tolerance: Tolerance::new(arguments.tolerance, arguments.relative)?,
        examples: arguments.examples,
        ignores_names: arguments.ignore_names,
    };
    let reading = FileDiffOptions {
        loaders: [using_a.clone(), using_b.clone()],
        headers: arguments
            .header
            .map(|given| [Headers::A, Headers::B].map(|it| given == it || given == Headers::Both)),
        schema: arguments.schema.clone(),
    };
    let mut session =
        StartupSettings::new(&arguments.property, &[], &[])?.open_session(Mode::Script)?;
    // A value that a loader cannot read would otherwise become a null, and equal other nulls.
    session.set("pigbook.strict", "true")?;
    let (mut runner, mut console) =
        (ScriptRunner::new(session, OnInterrupt::Exit)?, Console::default());
    let diff = runner.interruptible(|session| {
        session.diff_files([a, b], &reading, &options, &mut |it| console.show(it))
    });
    if let Some(status) = runner.exit_status() {
        return Ok(status);
    }
    let diff = diff?;
    let status = if diff.same { ExitCode::SUCCESS } else { FOUND_FAULT.into() };
    console.show(match arguments.format {
        Format::Text => Event::Diff(diff.into()),
        Format::Json => Event::Output((serde_json::to_string_pretty(&diff)? + "\n").into()),
    });
    console.finish().map(|()| status)
}
