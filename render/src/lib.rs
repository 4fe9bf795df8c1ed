//! Text, HTML and SVG forms of a session's events.
//!
//! Everything that comes from a script or its data goes through [`inert`], and in HTML and SVG
//! through escaping too, so no value can act on a terminal or a page.

mod html;
mod picture;
mod text;
mod visible;
mod words;

use pigbook_session::Event;

pub use visible::{InertStream, inert};
pub use words::progress_text;

/// An event as a notebook shows it.
#[derive(Clone, Debug)]
pub struct Rich {
    pub html: String,
    pub text: String,
}

/// The event for a terminal, with no line break at the end. Bytes and ends of progress have none.
pub fn to_text(event: &Event) -> Option<String> {
    text::render(event, usize::MAX)
}

/// The event in two forms, which leave out rows so as to take about `most_bytes` together.
pub fn to_rich(event: &Event, most_bytes: usize) -> Option<Rich> {
    let text = text::render(event, most_bytes / 5)?;
    let html = html::render(event, most_bytes.saturating_sub(text.len()))?;
    Some(Rich { html, text })
}
