//! Draws column lineage as SVG, with a box for each field, from the loaded ones on the left to the
//! results on the right. An indirect dependency is dashed.

use std::collections::HashMap;

use pigbook_session::{ColumnLineage, Dataset, InputField};

use super::colour;
use super::diagram::{self, Arrow, Direction, LINE_CHARS, TextBox, wrapped};
use crate::lineage::{by_field, roles, targets};
use crate::sanitize::clip;

const MAX_LABEL_CHARS: usize = 36;
/// The colours of the boxes, as in EXPLAIN.
const RESULT: usize = 0;
const LOADED: usize = 2;

/// Returns `None` if there would be more than `max_boxes` boxes.
pub(crate) fn draw(lineages: &[ColumnLineage], max_boxes: usize) -> Option<String> {
    let mut graph = FieldGraph::default();
    // The results come first, so that a stored field and the field that loads it are one box.
    for (at, lineage) in lineages.iter().enumerate() {
        for (name, _) in targets(lineage) {
            graph.result(at, lineage, name);
        }
    }
    for (at, lineage) in lineages.iter().enumerate() {
        for (name, inputs) in targets(lineage) {
            let to = graph.result(at, lineage, name);
            for same in by_field(inputs) {
                let InputField { dataset, field, stored_as, .. } = same[0];
                let stored = stored_as.iter().map(|(dataset, field)| graph.find(dataset, field));
                let stored: Option<Vec<usize>> = stored.collect();
                if let Some(stored) = stored.filter(|boxes| !boxes.is_empty()) {
                    stored.into_iter().for_each(|from| graph.add_arrow(from, to, &same));
                    continue;
                }
                // No STORE that wrote the field is drawn, so its origins lead straight to it.
                let from = graph.field(dataset, field, LOADED);
                graph.add_arrow(from, to, &same);
                for origin in same.iter().flat_map(|input| &input.origins) {
                    let origin = graph.field(&origin.dataset, &origin.field, LOADED);
                    graph.add_arrow(origin, from, &[]);
                }
            }
        }
    }
    let is_small = graph.boxes.len() <= max_boxes && graph.arrows.len() <= 4 * max_boxes;
    is_small.then(|| diagram::draw(&graph.boxes, &graph.arrows, Direction::Right))?
}

#[derive(Default)]
struct FieldGraph {
    boxes: Vec<TextBox>,
    arrows: Vec<Arrow>,
    /// The index of the box of each namespace, dataset, field and colour.
    places: HashMap<(String, String, String, usize), usize>,
}

impl FieldGraph {
    fn result(&mut self, index: usize, lineage: &ColumnLineage, field: &str) -> usize {
        let (written, name) = (lineage.alias.clone(), index.to_string());
        let unstored = Dataset { written, namespace: String::new(), name };
        self.field(lineage.dataset.as_ref().unwrap_or(&unstored), field, RESULT)
    }

    /// Returns the box of a stored field, if it is drawn.
    fn find(&self, dataset: &Dataset, field: &str) -> Option<usize> {
        let key = (dataset.namespace.clone(), dataset.name.clone(), field.to_owned(), RESULT);
        self.places.get(&key).copied()
    }

    fn field(&mut self, dataset: &Dataset, field: &str, colour_index: usize) -> usize {
        let key = (dataset.namespace.clone(), dataset.name.clone(), field.to_owned(), colour_index);
        let place = *self.places.entry(key).or_insert(self.boxes.len());
        if place < self.boxes.len() {
            return place;
        }
        let title = wrapped(field, "").into_iter().map(|line| ("title", line));
        // The end of a path tells more than its start.
        let path: String = clip(&dataset.written.chars().rev().collect::<String>(), LINE_CHARS - 1)
            .chars()
            .rev()
            .collect();
        let lines = title.chain([("", path)]).collect();
        self.boxes.push(TextBox { lines, colour: colour(colour_index), stands_out: false });
        self.boxes.len() - 1
    }

    fn add_arrow(&mut self, from: usize, to: usize, same: &[&InputField]) {
        if from != to && !self.arrows.iter().any(|it| (it.from, it.to) == (from, to)) {
            let is_dashed = !same.is_empty() && same.iter().all(|it| !it.role.is_direct());
            self.arrows.push(Arrow {
                from,
                to,
                label: clip(&roles(same), MAX_LABEL_CHARS),
                is_dashed,
            });
        }
    }
}
