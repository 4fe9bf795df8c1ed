//! `pigbook check`, which reports the errors, the lints and the needs of scripts without running them.

use std::process::ExitCode;

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum};
use pigbook_session::{
    Event, LINTS, Lint, Message, Readiness, Requirement, RequirementKind, RequirementStatus,
    Review, Severity,
};
use serde_json::{Value, json};

use crate::checking::{CheckingOptions, in_parallel, place_json};
use crate::console::{self, Console};
use crate::scripts::{FOUND_FAULT, Format, Script, TROUBLE};

#[derive(Debug, Args)]
pub struct CheckArguments {
    #[command(flatten)]
    options: CheckingOptions,
    /// How to print the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Exit with 1 for these too, and not only for errors
    #[arg(long, value_enum, value_delimiter = ',', value_name = "WHAT")]
    deny: Vec<Denied>,
    /// Leave out these lints
    #[arg(long, value_delimiter = ',', value_name = "CODE", hide_possible_values = true)]
    #[arg(value_parser = PossibleValuesParser::new(LINTS.iter().map(|lint| lint.code)))]
    ignore: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Denied {
    Warnings,
    Notes,
    /// Any script that is not ready to run
    Unready,
}

/// Each state of a script, with its name in JSON and its description.
const STATES: [(Readiness, &str, &str); 4] = [
    (Readiness::Ready, "ready", "ready to run"),
    (Readiness::Incomplete, "incomplete", "missing something"),
    (Readiness::Unknown, "unknown", "not fully checked"),
    (Readiness::Broken, "broken", "with errors"),
];

/// Checks every script, and goes on after one that cannot be read.
pub fn run(arguments: &CheckArguments) -> Result<ExitCode> {
    let (files, sessions) = (arguments.options.files()?, arguments.options.sessions()?);
    let results = in_parallel(&files, |path| {
        let Script { name, document } = Script::read(path)?;
        let mut review = sessions.open()?.review(&name, &document);
        let is_ignored = |lint: &Lint| arguments.ignore.iter().any(|code| code == lint.code);
        review.problems.retain(|(_, lint)| !lint.is_some_and(is_ignored));
        anyhow::Ok((name, review))
    });
    let read = results.into_iter().filter_map(|it| it.inspect_err(console::print_error).ok());
    let reviews: Vec<(String, Review)> = read.collect();
    let text = match arguments.format {
        Format::Text => as_text(&reviews),
        Format::Json => format!("{:#}\n", as_json(&reviews)),
    };
    let mut console = Console::default();
    console.show(Event::Output(text.into_bytes()));
    console.finish()?;
    let is_denied = |what| arguments.deny.contains(&what);
    let fails = |(_, review): &(String, Review)| {
        review.readiness == Readiness::Broken
            || is_denied(Denied::Unready) && review.readiness != Readiness::Ready
            || is_denied(Denied::Warnings) && count(review, Severity::Warning) > 0
            || is_denied(Denied::Notes) && count(review, Severity::Note) > 0
    };
    Ok(match reviews.iter().any(fails) {
        _ if reviews.len() < files.len() => TROUBLE.into(),
        true => FOUND_FAULT.into(),
        false => ExitCode::SUCCESS,
    })
}

/// Returns each problem of a script, including the further syntax errors that one message carries.
fn problems(review: &Review) -> impl Iterator<Item = (&Message, Option<&'static Lint>)> {
    review.problems.iter().flat_map(|(message, lint)| {
        std::iter::once(message).chain(&message.related).map(|message| (message, *lint))
    })
}

fn count(review: &Review, severity: Severity) -> usize {
    problems(review).filter(|(message, _)| message.severity == severity).count()
}

fn as_text(reviews: &[(String, Review)]) -> String {
    let mut text = String::new();
    for (name, review) in reviews {
        text.extend(review.problems.iter().map(|(message, _)| format!("{message}\n\n")));
        let state = match review.readiness {
            Readiness::Ready => "ready to run",
            Readiness::Incomplete => "something is missing",
            Readiness::Unknown => "not fully checked",
            Readiness::Broken => "has errors",
        };
        let mut lines = format!("{name}: {state}\n");
        for need in sorted(&review.requirements) {
            lines += &match need.status {
                _ if need.kind == RequirementKind::Unsupported => format!("    needs {need}\n"),
                RequirementStatus::Present => format!("    needs {need}\n"),
                RequirementStatus::Missing => format!("    needs {need} (missing)\n"),
                RequirementStatus::Unchecked => format!("    needs {need} (not checked)\n"),
            };
        }
        text += &pigbook_render::sanitize(&lines);
        text.push('\n');
    }
    let states = STATES.iter().filter_map(|(state, _, words)| {
        let scripts = reviews.iter().filter(|(_, review)| review.readiness == *state).count();
        (scripts > 0 || *state == Readiness::Ready).then(|| format!("{scripts} {words}"))
    });
    let total = |severity| reviews.iter().map(|(_, review)| count(review, severity)).sum();
    let counted =
        |count: usize, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let [errors, warnings, notes] =
        [(Severity::Error, "error"), (Severity::Warning, "warning"), (Severity::Note, "note")]
            .map(|(severity, noun)| counted(total(severity), noun));
    let (scripts, states) = (counted(reviews.len(), "script"), Vec::from_iter(states).join(", "));
    format!("{text}{scripts}: {states}. {errors}, {warnings}, {notes}.\n")
}

fn sorted(requirements: &[Requirement]) -> Vec<&Requirement> {
    let mut sorted = Vec::from_iter(requirements);
    sorted.sort_by_key(|need| need.kind);
    sorted
}

fn as_json(reviews: &[(String, Review)]) -> Value {
    let word = |value: &dyn std::fmt::Debug| format!("{value:?}").to_lowercase();
    let problem = |(message, lint): (&Message, Option<&Lint>)| {
        json!({
            "severity": word(&message.severity), "code": lint.map(|it| it.code),
            "message": message.summary, "mend": lint.map(|it| it.mend),
            "place": place_json(message.span.as_deref()), "rendered": message.plain,
        })
    };
    let need = |Requirement { kind, name, status, span }: &Requirement| json!({ "kind": word(kind), "name": name, "status": word(status), "place": place_json(span.as_ref()) });
    let script = |(name, review): &(String, Review)| {
        let state = STATES.iter().find(|(state, ..)| *state == review.readiness);
        json!({
            "path": name, "state": state.map(|(_, name, _)| name),
            "problems": Vec::from_iter(problems(review).map(problem)),
            "needs": Vec::from_iter(sorted(&review.requirements).into_iter().map(need)),
        })
    };
    let mut summary = json!({ "scripts": reviews.len() });
    for (state, name, _) in STATES {
        summary[name] = reviews.iter().filter(|(_, it)| it.readiness == state).count().into();
    }
    json!({ "scripts": Vec::from_iter(reviews.iter().map(script)), "summary": summary })
}
