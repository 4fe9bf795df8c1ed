//! Renders events as HTML that also works in an untrusted notebook, and in JupyterLab's export.
//!
//! In an untrusted notebook JupyterLab strips `<style>` and theme variables. So styles are inline,
//! and colours are translucent or inherited to suit both themes. The export also strips inline
//! styles, and shows most tags as text. It keeps `div`, `span`, `pre`, `code`, `b`, `i`, `abbr`,
//! `table`, `tr` and `td`, so any other tag goes through [`hidden_in_export`].
//!
//! A `budget` parameter is the number of bytes that the output should fit in.

mod diff;
mod example;
mod lineage;
mod pivot;
mod plan;
mod schema;
mod summary;
mod table;

use pigbook_session::{Event, Message, Progress, Severity};

use crate::sanitize::sanitize;
use crate::wording;

const LEFT: &str = r#" style="text-align:left""#;
const RIGHT: &str = r#" style="text-align:right""#;
const CODE: &str = "font-family:monospace;font-size:12px;white-space:pre-wrap";

pub(crate) fn render(event: &Event, budget: usize) -> Option<String> {
    let body = match event {
        Event::Table(table) => table::render(table, budget),
        Event::Description(description) => schema::description(description, budget),
        Event::Aliases(aliases) => schema::aliases(aliases, budget),
        Event::Plan(plan) => plan::render(plan, budget),
        Event::Lineage(traced) => lineage::render(traced, budget),
        Event::Example(example) => example::render(example, budget),
        Event::Profile(profile) => summary::profile(profile, budget),
        Event::Pivot(table) => pivot::render(table, budget),
        Event::Diff(diff) => diff::render(diff, false, budget),
        Event::Expectation(diff) => diff::render(diff, true, budget),
        Event::Progress(progress) => bar(progress),
        Event::Message(message) => notice(message),
        Event::Statistics(statistics) => footnote(&wording::statistics(statistics).join(" · ")),
        _ => return None,
    };
    // Without these classes MathJax would typeset whatever lies between two dollar signs.
    Some(format!(r#"<div class="pigbook mathjax_ignore tex2jax_ignore">{body}</div>"#))
}

fn bar(progress: &Progress) -> String {
    let Progress { bytes_read: read, bytes_total: total, .. } = *progress;
    // A `<progress>` with no value is indeterminate, which suits work after the last read, such as
    // a sort.
    let value =
        if read < total { format!(r#" value="{read}" max="{total}""#) } else { String::new() };
    let text = faint(&wording::progress_text(progress));
    // A notebook saved while a cell runs keeps its progress bar, and the kernel cannot remove it
    // after a reload. So the bar is visible only for three seconds after each update.
    hidden_in_export(&format!(
        "<style>@keyframes pigbook-progress{{from,to{{visibility:visible;height:2em}}}}</style>\
         <div style=\"visibility:hidden;height:0;animation:pigbook-progress 3s\">\
         <progress{value}></progress> {text}</div>"
    ))
}

fn notice(message: &Message) -> String {
    let rgb = match message.severity {
        Severity::Error => "225,87,89",
        Severity::Warning => "230,160,30",
        Severity::Note => "78,140,210",
    };
    // A message with no source excerpt still has a line with only the `|` gutter, which is removed.
    let mut lines: Vec<_> = message.plain.lines().collect();
    let has_excerpt = lines.iter().any(|line| line.trim_start().starts_with("-->"));
    lines.retain(|line| has_excerpt || line.trim() != "|");
    let frame = format!("border-left:3px solid rgb({rgb});background-color:rgba({rgb},0.12)");
    let style = format!("{CODE};word-break:normal;margin:4px 0;padding:6px 10px;{frame}");
    format!(r#"<pre style="{style}">{}</pre>"#, escape(&lines.join("\n")))
}

/// Escapes text for use as element content or in a double-quoted attribute.
pub(crate) fn escape(text: &str) -> String {
    html_escape::encode_double_quoted_attribute(&sanitize(text)).into_owned()
}

fn faint(text: &str) -> String {
    format!(r#"<span style="opacity:0.65;font-weight:normal">{}</span>"#, escape(text))
}

fn footnote(text: &str) -> String {
    format!(r#"<div style="opacity:0.65;font-size:12px;margin:3px 0">{}</div>"#, escape(text))
}

/// Renders a name in bold, followed by faint detail text.
fn title(name: &str, detail: &str) -> String {
    let name = escape(&wording::name(name));
    format!(r#"<div style="margin:4px 0"><b>{name}</b> {}</div>"#, faint(detail))
}

fn nowrap(html: &str) -> String {
    format!(r#"<span style="white-space:nowrap">{html}</span>"#)
}

fn scrolling(table: &str) -> String {
    format!(r#"<div style="overflow-x:auto">{table}</div>"#)
}

fn code(text: &str) -> String {
    format!(r#"<div style="{CODE}">{}</div>"#, escape(text))
}

/// Puts each piece of HTML on its own line.
fn lines(pieces: impl IntoIterator<Item = String>) -> String {
    pieces.into_iter().map(|html| format!("<div>{html}</div>")).collect()
}

/// Wraps HTML that the export would show as raw tags. The export keeps the class, which its style
/// sheet hides, and strips the inline style that overrides the class everywhere else.
fn hidden_in_export(html: &str) -> String {
    format!(r#"<div class="jp-LastModified-hidden" style="display:block">{html}</div>"#)
}

/// Renders `body` collapsed under `summary`. The export cannot expand anything, so it shows
/// `exported` instead, since it strips both of the attributes that hide it. An untrusted notebook
/// keeps only the style.
fn disclosure(summary: &str, body: &str, exported: &str) -> String {
    let details = format!(
        r#"<details><summary style="white-space:nowrap">{summary}</summary>{body}</details>"#
    );
    let hide = |html| format!(r#"<span hidden style="display:none">{html}</span>"#);
    let exported = Some(exported).filter(|html| !html.is_empty());
    hidden_in_export(&details) + &exported.map(hide).unwrap_or_default()
}

/// Builds a `<table>` from `head`, its [`heading`]s, and `body`, its `<tr>` elements.
fn table_element(head: &str, body: &str) -> String {
    let head = match head {
        "" => String::new(),
        _ => format!(r#"<tr style="border-bottom:1px solid rgba(128,128,128,0.6)">{head}</tr>"#),
    };
    format!(r#"<table style="margin:2px 0">{head}{body}</table>"#)
}

/// Builds the heading of a column. It is right-aligned if the column is `numeric`.
fn heading(html: &str, numeric: bool) -> String {
    format!(r#"<td role="columnheader"{}><b>{html}</b></td>"#, align_attribute(numeric))
}

fn headings(names: &[(&str, bool)]) -> String {
    names.iter().map(|&(name, numeric)| heading(name, numeric)).collect()
}

fn align_attribute(numeric: bool) -> &'static str {
    if numeric { RIGHT } else { LEFT }
}

/// Concatenates pieces until the budget is reached. Returns the text and the number of pieces used.
fn join_within_budget(pieces: impl Iterator<Item = String>, budget: usize) -> (String, usize) {
    let (mut joined, mut count) = (String::new(), 0);
    for piece in pieces {
        if joined.len() + piece.len() > budget {
            break;
        }
        joined += &piece;
        count += 1;
    }
    (joined, count)
}

/// Returns a footnote with the number of items not shown, or an empty string if all are shown.
fn omitted_note(shown: usize, total: usize, noun: &str) -> String {
    match total.saturating_sub(shown) {
        0 => String::new(),
        left => footnote(&format!("… {} not shown", wording::pluralize(left as u64, noun))),
    }
}
