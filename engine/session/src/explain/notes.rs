//! Describes what the optimiser did to a statement.

use pigbook_data::Type;
use pigbook_plan::{Relation, RelationOp, RowOp, StatementRef};

use crate::message::format_names;
use crate::outline::{StatementPlanNodes, shown_alias};

/// Describes how the optimiser changed a statement. `now` holds its nodes in the optimised plan.
pub(super) fn optimiser_notes(
    step: &StatementPlanNodes,
    inputs: &[&StatementRef],
    now: &[Relation],
) -> Vec<String> {
    let has =
        |nodes: &[Relation], test: fn(&RelationOp) -> bool| nodes.iter().any(|node| test(&node.op));
    let mut notes = Vec::new();
    match &step.relation().op {
        RelationOp::Load(_) => {
            let scans: Vec<&Relation> =
                now.iter().filter(|node| matches!(node.op, RelationOp::Load(_))).collect();
            notes.extend(pruned_fields(step.relation(), &scans));
            notes.extend((scans.len() > 1).then(|| {
                format!("scanned {} times, once for each statement that uses it", scans.len())
            }));
        }
        RelationOp::Row(RowOp::Filter(_)) => {
            let reads = now.iter().flat_map(|node| &node.inputs).map(|input| &input.label);
            let new =
                reads.filter(|label| **label != step.relation().label && !inputs.contains(label));
            let mut names: Vec<&str> = new.map(|label| shown_alias(&label.alias)).collect();
            names.dedup();
            notes.extend(match names.iter().all(|name| !name.is_empty()) {
                _ if names.is_empty() => None,
                true => Some(format!(
                    "filter pushed up to {}, so that the steps between see fewer rows",
                    format_names(&names)
                )),
                false => Some("filter pushed up, so that earlier steps see fewer rows".to_owned()),
            });
        }
        _ => {}
    }
    if has(&step.nodes, |op| matches!(op, RelationOp::Group { .. })) {
        let builds_bags = has(now, |op| matches!(op, RelationOp::Group { .. }));
        if !builds_bags && has(now, |op| matches!(op, RelationOp::Join { .. })) {
            notes.push(
                "rows joined to their group's aggregates, so that no bags are built".to_owned(),
            );
        } else if has(now, |op| matches!(op, RelationOp::Aggregate { .. })) {
            notes.push(
                "group fused with the aggregates that follow it, so they need no bags".to_owned(),
            );
        }
        let group = now.iter().find(|node| matches!(node.op, RelationOp::Group { .. }));
        notes.extend(group.map(bag_contents));
    }
    notes
}

/// Describes a written join whose hash table is built from the input at index `side`.
pub(super) fn hash_join(join: &Relation, side: usize) -> String {
    let built = &join.inputs[side].label;
    let name = match shown_alias(&built.alias) {
        _ if *built == join.label => "the join so far".to_owned(),
        "" => format!("its inline {}", built.kind),
        alias => format!("`{alias}`"),
    };
    format!("hash join, with a table of the smaller side, {name}")
}

fn pruned_fields(load: &Relation, scans: &[&Relation]) -> Option<String> {
    if scans.iter().any(|scan| scan.schema.element().is_some()) {
        return None;
    }
    let width = scans.iter().map(|scan| scan.schema.width()).max()?;
    let is_parsed = |&at: &usize| {
        let mut fields = scans.iter().filter_map(|scan| scan.schema.fields().get(at));
        fields.any(|field| field.ty != Type::Null)
    };
    let name = |at: usize| {
        let name = load.schema.fields().get(at).and_then(|field| field.name.as_deref());
        name.map_or(format!("${at}"), str::to_owned)
    };
    let parsed: Vec<String> = (0..width).filter(is_parsed).map(name).collect();
    let (count, names) = (parsed.len(), format_names(&parsed));
    match load.schema.fields().len() {
        _ if count == 0 => Some("fields pruned: rows are only counted".to_owned()),
        0 => Some(format!("fields pruned: parses only {names}")),
        all if all == count => None,
        all => Some(format!("fields pruned: parses {count} of {all}, {names}")),
    }
}

fn bag_contents(group: &Relation) -> String {
    if let RelationOp::Group { in_pieces: true, .. } = group.op {
        return "reduces each bag in pieces, and then merges their results".to_owned();
    }
    let columns = group.schema.columns();
    let bags = columns.iter().skip(1).filter_map(Type::schema);
    let fields: Vec<Type> = bags.flat_map(|rows| rows.columns()).collect();
    match fields.iter().filter(|ty| **ty != Type::Null).count() {
        used if used < fields.len() => {
            format!("builds bags of only the fields that are used, {used} of {}", fields.len())
        }
        _ => "builds bags of whole rows".to_owned(),
    }
}
