//! Renders a session's events as text, HTML and pictures.
//!
//! All text from a script or its data goes through [`sanitize()`], and is also escaped in HTML and
//! SVG, so that no value can inject terminal escapes or markup.

mod dataflow;
mod html;
mod lineage;
mod number;
mod picture;
mod sanitize;
mod text;
mod wording;

use pigbook_session::{ColumnLineage, Event};

pub use picture::{Png, rasterize};
pub use sanitize::{SanitizingDecoder, sanitize};
pub use wording::{progress_text, value as value_text};

/// The most fields whose lineage a notebook draws.
const MAX_DRAWN_FIELDS: usize = 60;

/// One output of a notebook's cell, with a plain-text fallback.
#[derive(Clone, Debug)]
pub struct RichOutput {
    pub markup: Markup,
    pub text: String,
}

/// The content of an output. A picture is an output of its own, because JupyterLab's HTML export
/// removes the images in HTML.
#[derive(Clone, Debug)]
pub enum Markup {
    Html(String),
    Svg(String),
}

/// Renders an event for a terminal, with no final line break. Returns `None` for events with no
/// text form, such as raw bytes and the end of progress.
pub fn to_text(event: &Event) -> Option<String> {
    text::render(event, usize::MAX)
}

/// Renders an event as a notebook's outputs, omitting rows to keep their total near `max_bytes`.
pub fn to_rich(event: &Event, max_bytes: usize) -> Vec<RichOutput> {
    let Some(text) = text::render(event, max_bytes / 5) else { return Vec::new() };
    let mut room = max_bytes.saturating_sub(text.len());
    let mut outputs = Vec::new();
    if let Event::Chart(chart) = event
        && let Some(svg) = picture::chart(chart)
    {
        return vec![RichOutput { markup: Markup::Svg(svg), text }];
    }
    if let Event::Plan(plan) = event
        && let Some(svg) = picture::graph(plan).filter(|svg| svg.len() < room / 2)
    {
        room -= svg.len();
        outputs.push(RichOutput { markup: Markup::Svg(svg), text: "The dataflow:".into() });
    }
    if let Event::Lineage(lineage) = event
        && let Some(svg) = lineage_svg(std::slice::from_ref(lineage), MAX_DRAWN_FIELDS)
        && svg.len() < room / 2
    {
        room -= svg.len();
        outputs.push(RichOutput { markup: Markup::Svg(svg), text: "The lineage:".into() });
    }
    let html = html::render(event, room).map(Markup::Html);
    outputs.extend(html.map(|markup| RichOutput { markup, text }));
    outputs
}

/// Draws the lineage of some results as one graph, or returns `None` if it has too many fields.
pub fn lineage_svg(lineages: &[ColumnLineage], max_fields: usize) -> Option<String> {
    picture::lineage(lineages, max_fields)
}
