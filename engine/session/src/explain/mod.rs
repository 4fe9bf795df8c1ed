//! Builds EXPLAIN's result: the user's statements, how each was optimised, and its row counts.

mod counts;
mod files;
mod notes;

use std::collections::HashMap;

pub(crate) use counts::add_counts;
pub(crate) use files::{as_dot, as_text};
use pigbook_exec::ExplainedPlans;
use pigbook_plan::{Relation, RelationOp, StatementRef, inputs_first};
use pigbook_syntax::SourceMap;

use crate::outline::{StatementPlanNodes, shown_alias, statement};
use crate::{Plan, PlanStep};

/// Returns the plan of `steps`, with no counts.
pub(crate) fn plan(
    steps: &[StatementPlanNodes],
    explanation: ExplainedPlans,
    sources: &SourceMap,
) -> Plan {
    let mut optimised: HashMap<StatementRef, Vec<Relation>> = HashMap::new();
    for node in inputs_first(&explanation.optimised) {
        optimised.entry(node.label.clone()).or_default().push(node);
    }
    let positions = positions(steps);
    let step = |step: &StatementPlanNodes| {
        let label = &step.relation().label;
        let inputs: Vec<&StatementRef> =
            step.inputs.iter().map(|&at| &steps[at].relation().label).collect();
        let now = optimised.get(label).map_or(&[][..], Vec::as_slice);
        let mut notes = notes::optimiser_notes(step, &inputs, now);
        let methods = explanation.methods.iter().filter(|(node, _)| node.label == *label);
        notes.extend(methods.map(|(_, method)| method.clone()));
        let sides = explanation.build_sides.iter().filter(|(join, _)| join == label);
        let joins = step.nodes.iter().filter(|node| matches!(node.op, RelationOp::Join { .. }));
        notes.extend(joins.zip(sides).map(|(join, (_, side))| notes::hash_join(join, *side)));
        notes.dedup();
        let read = step.nodes.iter().flat_map(|node| &node.inputs).map(|input| &input.label);
        PlanStep {
            alias: shown_alias(&label.alias).to_owned(),
            operator: label.kind,
            statement: statement(label, sources),
            schema: step.relation().schema.clone(),
            inputs: step.inputs.clone(),
            row_inputs: read
                .filter(|it| *it != label)
                .filter_map(|it| positions.get(it).copied())
                .collect(),
            notes,
            rows: None,
            measured: None,
        }
    };
    let steps = steps.iter().map(step).collect();
    Plan { steps, physical: Some(explanation.physical), ..Plan::default() }
}

fn positions(steps: &[StatementPlanNodes]) -> HashMap<&StatementRef, usize> {
    steps.iter().enumerate().map(|(at, step)| (&step.relation().label, at)).collect()
}
