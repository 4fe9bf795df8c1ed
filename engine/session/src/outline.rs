//! A plan as the user wrote it: one step for each statement, however many nodes that became.

use std::collections::{HashMap, HashSet};

use pigbook_plan::{Label, Relation, inputs_first};
use pigbook_syntax::{Sources, ast};

pub(crate) struct OutlineStep {
    /// The statement's nodes, inputs first. The last gives its rows.
    pub nodes: Vec<Relation>,
    /// The positions of the steps that it reads.
    pub inputs: Vec<usize>,
}

impl OutlineStep {
    pub fn relation(&self) -> &Relation {
        &self.nodes[self.nodes.len() - 1]
    }
}

/// Each step comes after its inputs.
pub(crate) fn outline(roots: &[Relation]) -> Vec<OutlineStep> {
    let all = inputs_first(roots);
    let last: HashMap<&Label, &Relation> = all.iter().map(|node| (&node.label, node)).collect();
    let mut nodes: HashMap<&Label, Vec<Relation>> = HashMap::new();
    let (mut steps, mut positions) = (Vec::new(), HashMap::<Label, usize>::new());
    let scalars: HashSet<Relation> = all.iter().flat_map(Relation::scalars).collect();
    for node in &all {
        // Taking a field from another relation is no statement of its own.
        if scalars.contains(node) {
            positions
                .extend(positions.get(&node.inputs[0].label).map(|&at| (node.label.clone(), at)));
            continue;
        }
        nodes.entry(&node.label).or_default().push(node.clone());
        if last[&node.label] == node {
            let nodes = nodes.remove(&node.label).unwrap_or_default();
            let mut inputs = Vec::new();
            for input in nodes.iter().flat_map(Relation::dependencies) {
                inputs.extend(
                    positions.get(&input.label).filter(|at| !inputs.contains(*at)).copied(),
                );
            }
            positions.insert(node.label.clone(), steps.len());
            steps.push(OutlineStep { nodes, inputs });
        }
    }
    steps
}

/// The alias as people know it: empty for an operator that was given none.
pub(crate) fn shown_alias(alias: &str) -> &str {
    let is_made_up =
        alias == ast::ANONYMOUS_ALIAS || alias.starts_with(|first: char| first.is_ascii_digit());
    if is_made_up { "" } else { alias }
}

/// Such as `FILTER`.
pub(crate) fn operator(label: &Label, sources: &Sources) -> String {
    let text =
        sources.text(label.span).trim_start_matches(|letter: char| !letter.is_ascii_alphabetic());
    text.split(|letter: char| !letter.is_ascii_alphabetic())
        .next()
        .unwrap_or_default()
        .to_ascii_uppercase()
}

pub(crate) fn statement(label: &Label, sources: &Sources) -> String {
    let text = pigbook_syntax::secrets::mask(sources.text(label.span));
    let end = if text.ends_with('}') { "" } else { ";" };
    match (shown_alias(&label.alias), operator(label, sources).as_str()) {
        ("", _) | (_, "SPLIT" | "ASSERT") => format!("{text}{end}"),
        (alias, _) => format!("{alias} = {text}{end}"),
    }
}
