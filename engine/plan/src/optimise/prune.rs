//! Projection pruning: drops unused fields, down to those of a file and of the tuples in a bag.

use std::collections::HashMap;

use pigbook_data::{Schema, Type};
use pigbook_functions::aggregate::AggregateKind;

use super::required_fields::RequiredFields;
use super::rewrite;
use crate::{Expr, Relation, RelationOp, inputs_first};

/// The most columns into which a LOAD with no schema is scanned. A script that reads `$1000000`
/// gets whole rows instead.
const MAX_SCAN_COLUMNS: usize = 10_000;

pub(super) fn prune(roots: &[Relation]) -> Vec<Relation> {
    let mut requirements: HashMap<Relation, RequiredFields> =
        roots.iter().map(|root| (root.clone(), RequiredFields::All)).collect();
    for node in inputs_first(roots).iter().rev() {
        let on_inputs = on_inputs(node, requirements.get(node).unwrap_or(&RequiredFields::All));
        for (input, demand) in node.inputs.iter().zip(on_inputs) {
            requirements.entry(input.clone()).or_insert(RequiredFields::SHAPE).add(&demand);
        }
        requirements.extend(node.scalars().into_iter().map(|scalar| (scalar, RequiredFields::All)));
    }
    rewrite(roots, |old, op, inputs| narrow(old, op, inputs, &requirements[old]))
}

fn on_inputs(node: &Relation, demand: &RequiredFields) -> Vec<RequiredFields> {
    let widths: Vec<usize> = node.inputs.iter().map(|input| input.schema.width()).collect();
    let mut requirements = match &node.op {
        RelationOp::Load(_) | RelationOp::Values(_) => return Vec::new(),
        RelationOp::Row(step) => return vec![demand.on_input(step, &node.inputs[0].schema)],
        RelationOp::Distinct | RelationOp::Stream(_) => return vec![RequiredFields::All],
        RelationOp::Aggregate { keys, .. } => return vec![demand.whole_columns(*keys, widths[0])],
        // All inputs of a UNION must have the same layout, so a column is either dropped or kept
        // whole.
        RelationOp::Union => return vec![demand.whole_columns(0, widths[0]); widths.len()],
        RelationOp::Group { .. } => {
            (0..widths.len()).map(|at| demand.part(at + 1).parts(0, widths[at])).collect()
        }
        RelationOp::Join { .. } | RelationOp::Cross => {
            vec![demand.parts(0, widths[0]), demand.parts(widths[0], widths[1])]
        }
        RelationOp::Accumulate { .. } => vec![RequiredFields::SHAPE],
        RelationOp::Order(_) | RelationOp::Limit(_) => vec![demand.clone()],
        RelationOp::Rank { .. } => vec![demand.parts(1, widths[0])],
    };
    node.op.map(|input, key| {
        requirements[input].add_for(key, &RequiredFields::All);
        key.clone()
    });
    requirements
}

fn narrow(
    old: &Relation,
    op: RelationOp,
    inputs: Vec<Relation>,
    demand: &RequiredFields,
) -> Relation {
    let op = match &op {
        RelationOp::Load(_) => return narrow_load(old, demand),
        RelationOp::Values(_) => return old.clone(),
        RelationOp::Aggregate { keys, folds }
            if (*keys..old.schema.width())
                .any(|at| *demand.part(at) == RequiredFields::Nothing) =>
        {
            return narrow_aggregate(old, (*keys, folds), &inputs[0], demand);
        }
        RelationOp::Row(step) => RelationOp::Row(demand.narrow_step(step, &inputs[0].schema)),
        _ => op.map(|input, key| RequiredFields::All.narrow(key, &inputs[input].schema)),
    };
    let node = Relation::new(op, inputs, &old.label);
    let mut columns = node.schema.columns();
    match node.op {
        _ if *demand == RequiredFields::All => return node.with_schema(old.schema.clone()),
        RelationOp::Stream(_) => return node,
        // These operators output all their columns, and their readers pick the ones they need.
        RelationOp::Row(_)
        | RelationOp::Aggregate { .. }
        | RelationOp::Accumulate { .. }
        | RelationOp::Distinct
        | RelationOp::Limit(_)
        | RelationOp::Rank { .. } => return node,
        RelationOp::Group { .. } => {
            for (at, input) in node.inputs.iter().enumerate() {
                columns[at + 1] =
                    Type::bag(demand.part(at + 1).pruned_schema(input.schema.columns()));
            }
            return node.with_schema(Schema::of_types(columns));
        }
        _ => {}
    }
    node.with_schema(demand.pruned_schema(columns))
}

/// Leaves out the aggregates that nothing reads. Pig often does too, so a script may rely on it
/// to pass over values that they cannot read.
fn narrow_aggregate(
    old: &Relation,
    (keys, folds): (usize, &[AggregateKind]),
    input: &Relation,
    demand: &RequiredFields,
) -> Relation {
    let columns = 0..old.schema.width();
    let is_read = |&at: &usize| at < keys || *demand.part(at) != RequiredFields::Nothing;
    let kept = Vec::from_iter(columns.clone().filter(is_read));
    let values = kept.iter().map(|&at| Expr::column(&input.schema, at)).collect();
    let folds = kept[keys..].iter().map(|at| folds[at - keys]).collect();
    let node =
        input.project(values, &old.label).then(RelationOp::Aggregate { keys, folds }, &old.label);
    let restore = |at| {
        kept.binary_search(&at)
            .map_or(Expr::null(Type::Null), |nth| Expr::column(&node.schema, nth))
    };
    let restored = columns.map(restore).collect();
    node.equivalent_to(old).project(restored, &old.label)
}

fn narrow_load(load: &Relation, demand: &RequiredFields) -> Relation {
    let schema = &load.schema;
    let Some(element) = schema.element() else {
        let reads_text = matches!(&load.op, RelationOp::Load(load) if load.loader.reads_text());
        let field = |(at, field): (usize, &pigbook_data::Field)| match demand.part(at) {
            RequiredFields::Nothing => field.with_type(Type::Null),
            RequiredFields::Lookups if reads_text => field.with_type(Type::Raw),
            _ => field.clone(),
        };
        return load.with_schema(Schema::closed(schema.fields().iter().enumerate().map(field)));
    };
    // If only fixed positions are read, rows of any width can be scanned straight into columns.
    let width = match demand.part(0) {
        RequiredFields::Nothing => 1,
        RequiredFields::Parts(positions) if positions.len() <= MAX_SCAN_COLUMNS => {
            positions.len().max(1)
        }
        _ => return load.clone(),
    };
    let columns = load.with_schema(demand.part(0).pruned_schema(vec![element.ty(); width]));
    let columns = columns.equivalent_to(load);
    columns.project(vec![Expr::row(&columns.schema)], &load.label)
}
