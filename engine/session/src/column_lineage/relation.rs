//! Traces the nodes of a plan as the script wrote it, from its LOADs onwards.

use std::collections::HashMap;

use pigbook_plan::{Relation, RelationOp, inputs_first};

use super::expression::{RowScope, RowsLineage};
use super::value::{Dependencies, LoadedField, ValueLineage};
use crate::FieldRole::{Filter, GroupBy, Join, Sort, Transformation, Window};

/// Holds the lineage of each node, so that the outputs of a script share their common steps.
#[derive(Default)]
pub(super) struct PlanTracer {
    traced: HashMap<Relation, RowsLineage>,
    /// The LOADs and tables, which a [`LoadedField`] refers to by index.
    pub loads: Vec<Relation>,
}

impl PlanTracer {
    pub fn trace(&mut self, relation: &Relation) -> RowsLineage {
        for node in inputs_first(std::slice::from_ref(relation)) {
            if !self.traced.contains_key(&node) {
                let lineage =
                    if node.inputs.is_empty() { self.load(&node) } else { self.node(&node) };
                self.traced.insert(node, lineage);
            }
        }
        self.traced[relation].clone()
    }

    fn load(&mut self, node: &Relation) -> RowsLineage {
        let load = self.loads.len();
        self.loads.push(node.clone());
        let loaded = |position, is_rest| Dependencies::of(LoadedField { load, position, is_rest });
        // Even an empty line has one field.
        let width = node.schema.fields().len().max(1);
        let mut row = ValueLineage::tuple((0..width).map(|at| loaded(at, false).into()));
        if node.schema.element().is_some() {
            row.loaded_rest = loaded(width, true);
        }
        RowsLineage { row, rows: Dependencies::default() }
    }

    fn node(&self, node: &Relation) -> RowsLineage {
        let traced = &self.traced;

        let scopes: Vec<RowScope> = node
            .inputs
            .iter()
            .map(|it| RowScope { traced, input: &traced[it], schema: &it.schema })
            .collect();
        let (first, input) = (scopes[0], scopes[0].input);
        let rows = || scopes.iter().map(|it| it.input.rows.clone()).collect();
        let each_row = || scopes.iter().map(|it| it.input.row.clone());
        let columns = || scopes.iter().flat_map(|it| it.input.row.columns(it.schema));
        match &node.op {
            RelationOp::Row(step) => first.step(step, &node.schema),
            RelationOp::Group { keys, .. } => {
                let keys = scopes.iter().zip(keys).map(|(scope, key)| scope.value(key));
                let key = ValueLineage::merge(&Vec::from_iter(keys));
                let grouped = key.all().used_as(GroupBy);
                let row = ValueLineage::tuple([key].into_iter().chain(each_row()));
                RowsLineage { row, rows: rows() }.with_rows(grouped)
            }
            RelationOp::Join { left, right, .. } => {
                let keys = [first.uses(left, Join), scopes[1].uses(right, Join)];
                let joined = RowsLineage { row: ValueLineage::tuple(columns()), rows: rows() };
                joined.with_rows(keys.into_iter().collect())
            }
            RelationOp::Cross => RowsLineage { row: ValueLineage::tuple(columns()), rows: rows() },
            RelationOp::Union => {
                // An input has the same columns, but an open row is only a column of its schema.
                let row = |it: &RowScope| {
                    ValueLineage::of_columns(&node.schema, it.input.row.columns(it.schema))
                };
                let row = ValueLineage::merge(&Vec::from_iter(scopes.iter().map(row)));
                RowsLineage { row, rows: rows() }
            }
            RelationOp::Distinct => input.with_rows(input.row.all().used_as(GroupBy)),
            RelationOp::Order(keys) => {
                input.with_rows(first.uses(keys.iter().map(|key| &key.value), Sort))
            }
            RelationOp::Limit(count) => input.with_rows(first.uses([count], Filter)),
            RelationOp::Rank { ties, .. } => {
                let rank = ValueLineage::from(first.uses(ties, Window));
                RowsLineage {
                    row: ValueLineage::tuple([rank].into_iter().chain(columns())),
                    rows: rows(),
                }
            }
            RelationOp::Stream(stream) => {
                let all = input.row.all().through(&format!("STREAM `{}`", stream.command));
                let output = RowsLineage { row: all.used_as(Transformation).into(), rows: rows() };
                output.with_rows(all.used_as(Filter))
            }
            // Only the optimiser makes the other kinds of node.
            RelationOp::Aggregate { .. }
            | RelationOp::Accumulate { .. }
            | RelationOp::Load(_)
            | RelationOp::Values(_) => {
                let all = input.row.all();
                RowsLineage { row: all.used_as(Transformation).into(), rows: rows() }
                    .with_rows(all.used_as(GroupBy))
            }
        }
    }
}
