//! `pigbook lineage`, which traces each stored field back to the loaded fields that it depends on.

mod json;

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use pigbook_session::{
    BoundScript, ColumnLineage, Event, RequirementKind, Severity, column_lineage,
};

use crate::checking::{CheckingOptions, SessionFactory, in_parallel};
use crate::console::{self, Console};
use crate::scripts::{FOUND_FAULT, Script};

/// The most fields that are drawn. A larger graph is slow to lay out and hard to read.
const MAX_DRAWN_FIELDS: usize = 200;

#[derive(Debug, Args)]
pub struct LineageArguments {
    #[command(flatten)]
    options: CheckingOptions,
    /// How to print the result
    #[arg(long, value_enum, default_value_t = LineageFormat::Text)]
    format: LineageFormat,
    /// Trace only the fields with these names
    #[arg(long, value_delimiter = ',', value_name = "NAME")]
    field: Vec<String>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum LineageFormat {
    Text,
    Json,
    /// A drawn graph
    Svg,
    /// One OpenLineage event for each script, each on a line
    Openlineage,
}

/// Prints the lineage of the outputs that can be bound, and reports the statements that cannot.
pub fn run(arguments: &LineageArguments) -> Result<ExitCode> {
    let (files, sessions) = (arguments.options.files()?, arguments.options.sessions()?);
    let scripts = files.iter().map(|path| Script::read(path)).collect::<Result<Vec<_>>>()?;
    let bound = bind_together(&scripts, &sessions)?;
    let mut lineages = column_lineage(&bound)?;
    if !arguments.field.is_empty() {
        keep_fields(&mut lineages, &arguments.field)?;
    }
    let of_scripts = || scripts.iter().map(|script| script.name.as_str()).zip(&lineages);
    let text = match arguments.format {
        LineageFormat::Text => {
            let tables = lineages.iter().flatten().map(|it| Event::Lineage(Box::new(it.clone())));
            let tables = tables.filter_map(|event| Some(pigbook_render::to_text(&event)? + "\n"));
            Vec::from_iter(tables).join("\n")
        }
        LineageFormat::Json => format!("{:#}\n", json::outputs(of_scripts())),
        LineageFormat::Openlineage => {
            of_scripts().map(|(name, all)| format!("{}\n", json::job_event(name, all))).collect()
        }
        LineageFormat::Svg => {
            pigbook_render::lineage_svg(&lineages.concat(), MAX_DRAWN_FIELDS)
                .context("there are too many fields to draw; choose some with --field")?
                + "\n"
        }
    };
    let mut console = Console::default();
    console.show(Event::Output(text.into_bytes()));
    console.finish()?;
    for script in &bound {
        let shown = script.messages.iter().filter(|message| message.severity != Severity::Note);
        shown.chain(&script.doubts).for_each(console::print_message);
        for need in script.requirements.iter().filter(|it| it.kind == RequirementKind::IPython) {
            console::eprint_line(&format!("needs {need}"));
        }
    }
    Ok(if bound.iter().all(BoundScript::is_whole) { ExitCode::SUCCESS } else { FOUND_FAULT.into() })
}

/// Binds scripts that may read each other's outputs. Those need not exist yet, so a script whose
/// LOAD would get its schema from one is bound again once that schema is known.
fn bind_together(scripts: &[Script], sessions: &SessionFactory) -> Result<Vec<BoundScript>> {
    let bind = |at: usize, others: &[BoundScript]| {
        let mut session = sessions.open()?;
        let others = others.iter().enumerate().filter(|(other, _)| *other != at);
        session.assume_stored(others.flat_map(|(_, script)| script.outputs()));
        anyhow::Ok(session.bind(&scripts[at].name, &scripts[at].document))
    };
    let indexes = Vec::from_iter(0..scripts.len());
    let mut bound =
        in_parallel(&indexes, |&at| bind(at, &[])).into_iter().collect::<Result<Vec<_>>>()?;
    // Each round passes schemas one script further, so even the longest chain ends within these.
    for _ in 1..scripts.len() {
        let waiting = indexes.iter().copied().filter(|&at| bound[at].lacks_schema_from(&bound));
        let waiting = Vec::from_iter(waiting);
        let mut has_changed = false;
        for (at, again) in waiting.iter().zip(in_parallel(&waiting, |&at| bind(at, &bound))) {
            let again = again?;
            let schemas = |script: &BoundScript| {
                Vec::from_iter(script.outputs().map(|it| it.relation.schema.clone()))
            };
            has_changed |= schemas(&again) != schemas(&bound[*at]);
            bound[*at] = again;
        }
        if !has_changed {
            break;
        }
    }
    Ok(bound)
}

fn keep_fields(lineages: &mut [Vec<ColumnLineage>], names: &[String]) -> Result<()> {
    let is_named = |field: &str, name: &str| field == name || field.ends_with(&format!("::{name}"));
    for name in names {
        let mut fields = lineages.iter().flatten().flat_map(|lineage| &lineage.fields);
        ensure!(fields.any(|it| is_named(&it.name, name)), "no output has a field `{name}`");
    }
    for outputs in lineages {
        outputs.retain_mut(|lineage| {
            lineage.fields.retain(|field| names.iter().any(|name| is_named(&field.name, name)));
            !lineage.fields.is_empty()
        });
    }
    Ok(())
}
