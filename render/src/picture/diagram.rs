//! Draws boxes of text with arrows between them as SVG, laid out by dagre.

use dagre::graph::{Graph, GraphOptions};
use dagre::layout::types::LabelPos;
use dagre::{Align, EdgeLabel, LayoutOptions, NodeLabel, RankDir};
use unicode_width::UnicodeWidthStr;

use super::{GREY, Rgb, document, hex};
use crate::html::escape;
use crate::sanitize::clip;

pub(super) const LINE_CHARS: usize = 28;
/// The width in pixels of a character in an 11-pixel monospace font, rounded up.
const CHAR_WIDTH: f64 = 6.7;
const LINE_HEIGHT: f64 = 15.0;
const PADDING: f64 = 8.0;
const MARGIN: f64 = 4.0;

// Each box and label has its own pale background, so its text can be dark in both themes.
const STYLE: &str = "text{font-size:11px;font-family:Menlo,Consolas,'DejaVu Sans Mono',monospace;fill:#4a515b}\
.title{font-weight:bold;fill:#15181c}.rows{fill:#1b6e45}.lost{fill:#b3261e}.most{font-weight:bold;fill:#7a4a00}";

/// A box. Each line of text has a CSS class from [`STYLE`].
pub(super) struct TextBox {
    pub lines: Vec<(&'static str, String)>,
    pub colour: Rgb,
    pub stands_out: bool,
}

/// An arrow between two boxes, which it names by their indexes.
pub(super) struct Arrow {
    pub from: usize,
    pub to: usize,
    pub label: String,
    pub is_dashed: bool,
}

/// The way in which the arrows point.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Down,
    Right,
}

pub(super) fn draw(boxes: &[TextBox], edges: &[Arrow], direction: Direction) -> Option<String> {
    let graph = layout_graph(boxes, edges, direction);
    let (mut width, mut height) = (0_f64, 0_f64);
    let mut content = format!(
        r#"<style>{STYLE}</style><marker id="head" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="5" markerHeight="5" orient="auto"><path d="M0 0 8 4 0 8z" fill="{}"/></marker>"#,
        hex(GREY)
    );
    let mut labels = String::new();
    for Arrow { from, to, label, is_dashed } in edges {
        let (from, to) = (&from.to_string(), &to.to_string());
        let edge = graph.edge(from, to, None)?;
        let mut points: Vec<_> = edge.points.iter().map(|point| (point.x, point.y)).collect();
        // Enter the box from the front. An arrow to its side could pass behind a neighbouring box.
        if let ([.., before, end], Some(node)) = (&mut points[..], graph.node(to)) {
            let (x, y) = (node.x?, node.y?);
            let within = |offset: f64, reach: f64| offset.min(reach).max(-reach);
            *end = match direction {
                Direction::Down => (
                    x + within(before.0 - x, node.width / 2.0 - 2.0 * PADDING),
                    y - node.height / 2.0,
                ),
                Direction::Right => {
                    (x - node.width / 2.0, y + within(before.1 - y, node.height / 2.0 - PADDING))
                }
            };
        }
        width = points.iter().map(|point| point.0 + edge.width / 2.0).fold(width, f64::max);
        height = points.iter().map(|point| point.1 + edge.height / 2.0).fold(height, f64::max);
        content += &arrow(&points, *is_dashed);
        labels.extend(edge.x.zip(edge.y).map(|(x, y)| edge_label(label, x, y)));
    }
    for (index, step) in boxes.iter().enumerate() {
        let node = graph.node(&index.to_string())?;
        let (left, top) = (node.x? - node.width / 2.0, node.y? - node.height / 2.0);
        (width, height) = (width.max(left + node.width), height.max(top + node.height));
        content += &step.draw(left, top, node.width, node.height);
    }
    Some(document(width + MARGIN, height + MARGIN, &(content + &labels)))
}

fn layout_graph(
    boxes: &[TextBox],
    edges: &[Arrow],
    direction: Direction,
) -> Graph<NodeLabel, EdgeLabel> {
    let mut graph =
        Graph::with_options(GraphOptions { directed: true, multigraph: true, compound: true });
    // All boxes get the same width, so that they line up.
    let widths = boxes.iter().flat_map(|step| &step.lines).map(|(_, line)| text_width(line));
    let width = widths.fold(0.0, f64::max) + 2.0 * PADDING + 4.0;
    for (index, step) in boxes.iter().enumerate() {
        let height = step.lines.len() as f64 * LINE_HEIGHT + 1.5 * PADDING;
        graph
            .set_node(index.to_string(), Some(NodeLabel { width, height, ..NodeLabel::default() }));
    }
    for Arrow { from, to, label, .. } in edges {
        let height = if label.is_empty() { 0.0 } else { LINE_HEIGHT };
        let edge = EdgeLabel {
            width: text_width(label),
            height,
            labelpos: LabelPos::Center,
            ..EdgeLabel::default()
        };
        graph.set_edge(from.to_string(), to.to_string(), Some(edge), None);
    }
    // With this alignment a chain of joins runs straight down, instead of drifting sideways.
    let spacing = LayoutOptions {
        align: (direction == Direction::Down).then_some(Align::UL),
        rankdir: if direction == Direction::Down { RankDir::TB } else { RankDir::LR },
        nodesep: 16.0,
        ranksep: 30.0,
        marginx: MARGIN,
        marginy: MARGIN,
        ..LayoutOptions::default()
    };
    dagre::layout(&mut graph, Some(spacing));
    graph
}

fn text_width(text: &str) -> f64 {
    text.width() as f64 * CHAR_WIDTH
}

fn edge_label(text: &str, x: f64, y: f64) -> String {
    if text.is_empty() {
        return String::new();
    }
    let width = text_width(text) + PADDING;
    let text = escape(text);
    let (left, top, baseline) = (x - width / 2.0, y - LINE_HEIGHT / 2.0, y + 4.0);
    format!(
        r##"<rect x="{left:.0}" y="{top:.0}" width="{width:.0}" height="{LINE_HEIGHT}" rx="7" fill="#e3f1e8"/><text x="{x:.0}" y="{baseline:.0}" text-anchor="middle" class="rows">{text}</text>"##
    )
}

/// Draws an edge as a curve from the first point to the last, with the other points as control
/// points.
fn arrow(points: &[(f64, f64)], is_dashed: bool) -> String {
    let dashes = if is_dashed { r#" stroke-dasharray="4 3""# } else { "" };
    let [(x1, y1), .., (x2, y2)] = points else { return String::new() };
    let bend = |pair: &[(f64, f64)]| {
        let (x, y) = pair[0];
        format!("Q{x:.0} {y:.0} {:.0} {:.0}", x.midpoint(pair[1].0), y.midpoint(pair[1].1))
    };
    let bends: String = points[1..].windows(2).map(bend).collect();
    format!(
        r#"<path d="M{x1:.0} {y1:.0}{bends}L{x2:.0} {y2:.0}" fill="none" stroke="{}" stroke-width="1.5"{dashes} marker-end="url(#head)"/>"#,
        hex(GREY)
    )
}

impl TextBox {
    fn draw(&self, left: f64, top: f64, width: f64, height: f64) -> String {
        let line = |(at, (class, text)): (usize, &(&str, String))| {
            let baseline = (at + 1) as f64 * LINE_HEIGHT + 2.0;
            let (x, text) = (PADDING + 4.0, escape(text));
            format!(r#"<text x="{x}" y="{baseline}" class="{class}">{text}</text>"#)
        };
        let (lines, colour): (String, _) =
            (self.lines.iter().enumerate().map(line).collect(), hex(self.colour));
        let (fill, stroke) = if self.stands_out { ("#fff1d0", 3) } else { ("#f3f5f8", 1) };
        format!(
            r#"<g transform="translate({left:.0} {top:.0})"><rect width="{width:.0}" height="{height:.0}" rx="4" fill="{fill}" stroke="{colour}" stroke-width="{stroke}"/><rect width="5" height="{height:.0}" rx="2" fill="{colour}"/>{lines}</g>"#
        )
    }
}

/// Wraps text to the width of a box, between its clauses if they fit and otherwise between words.
/// Each line but the first starts with `indent`.
pub(super) fn wrapped(text: &str, indent: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    let clauses = text.split_inclusive(", ").flat_map(|clause| clause.split_inclusive(": "));
    let words = clauses.map(str::trim).flat_map(|clause| match clause.width() < LINE_CHARS {
        true => vec![clause],
        false => clause.split_whitespace().collect(),
    });
    for word in words.map(|word| clip(word, LINE_CHARS - 1)) {
        match lines.last_mut() {
            Some(line) if line.width() + 1 + word.width() <= LINE_CHARS => {
                line.extend([" ", &word])
            }
            Some(_) => lines.push(format!("{indent}{word}")),
            None => lines.push(word),
        }
    }
    lines
}
