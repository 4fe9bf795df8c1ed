//! Follows base rows through a plan, one node at a time, and records their [`Lineage`].

use std::collections::{BTreeMap, HashMap};

use pigbook_data::{Error, Schema, Type, Value};
use pigbook_plan::{Expr, ExprKind, Relation, RelationOp, SortExpr, StatementRef};

use super::full_data::Lookup;
use super::lineage::{
    BaseRow, Derivation, DroppedRow, Lineage, LineageRow, NodeRows, RowId, TracedBag,
};
use super::nested::block_input;
use super::runner::{Result, RowValues, SampleRunner, physical, values_relation};

/// About the most rows that are followed at one node, so that a CROSS or FLATTEN stays fast.
pub(super) const MAX_ROWS: usize = 2000;

/// Where the base rows of a trace come from.
#[derive(Clone, Copy)]
pub(super) enum BaseData<'a> {
    /// The inputs. The base rows have all the rows of these LOADs, and only some of the others'.
    Real { whole_loads: &'a [Relation] },
    /// The rows are made up, and are run as if there were no others. So they cannot change what
    /// happens to a real row. They take their scalars from this lineage of real rows.
    MadeUp { real: &'a Lineage },
}

pub(super) struct Tracer<'a, 'b> {
    pub runner: &'a mut SampleRunner<'b>,
    pub lineage: Lineage,
    pub is_real: bool,
    /// The node that is being traced.
    pub node: Relation,
    /// The bags that nested operators gave, by the address of their operands and the first row.
    /// Each use of a nested alias shares those operands, so the alias is traced once.
    pub traced_bags: HashMap<(*const Expr, RowId), Vec<TracedBag>>,
}

/// Follows the base rows through `nodes`, which must be in dependency order.
pub(super) fn trace(
    runner: &mut SampleRunner,
    nodes: &[Relation],
    base_rows: &[BaseRow],
    data: BaseData,
) -> Result<Lineage> {
    let mut lineage = Lineage::default();
    for load in nodes.iter().filter(|node| node.inputs.is_empty()) {
        let is_complete = match data {
            BaseData::Real { whole_loads } => whole_loads.contains(load),
            BaseData::MadeUp { .. } => true,
        };
        lineage.nodes.insert(load.clone(), NodeRows { is_complete, ..NodeRows::default() });
    }
    for BaseRow { load, fields } in base_rows {
        let row = LineageRow::new(&load.schema, Vec::new(), Derivation::Loaded);
        let id = lineage.add(LineageRow { fields: fields.clone(), ..row });
        lineage.nodes.entry(load.clone()).or_default().rows.push(id);
    }
    if let BaseData::MadeUp { real } = data {
        lineage.scalars.clone_from(&real.scalars);
    }
    let Some(node) = nodes.first().cloned() else { return Ok(lineage) };
    let is_real = matches!(data, BaseData::Real { .. });
    let mut tracer = Tracer { runner, lineage, is_real, node, traced_bags: HashMap::new() };
    for node in nodes.iter().filter(|node| !node.inputs.is_empty()) {
        tracer.node = node.clone();
        let rows = tracer.trace_node(node).map_err(|mut failure| {
            failure.statement = Some(node.label.clone());
            failure
        })?;
        tracer.runner.env.check_interrupt()?;
        tracer.lineage.nodes.insert(node.clone(), rows);
    }
    Ok(tracer.lineage)
}

/// Returns the value that a condition has in the full data for each followed row of a node.
pub(super) fn test(
    runner: &mut SampleRunner,
    lineage: &mut Lineage,
    node: &Relation,
    condition: &Expr,
) -> Result<Vec<Value>> {
    let (rows, traced_bags) = (lineage.of(node).to_vec(), HashMap::new());
    let mut tracer = Tracer {
        runner,
        lineage: std::mem::take(lineage),
        is_real: true,
        node: node.clone(),
        traced_bags,
    };
    for source in node.filter(condition.clone(), &StatementRef::none()).scalars() {
        tracer.compute_scalar(&source)?;
    }
    let values = tracer.evaluate(Some(node), &rows, std::slice::from_ref(condition))?;
    *lineage = tracer.lineage;
    Ok(values.into_iter().flatten().map(|(value, _)| value).collect())
}

impl Tracer<'_, '_> {
    fn trace_node(&mut self, node: &Relation) -> Result<NodeRows> {
        node.scalars().iter().try_for_each(|source| self.compute_scalar(source))?;
        let (input, schema) = (&node.inputs[0], &node.schema);
        let (rows, first_new) = (self.lineage.of(input).to_vec(), self.lineage.rows.len());
        let mut traced = match &node.op {
            RelationOp::Row(step) => self.row_op(Some(input), &rows, step, schema)?,
            RelationOp::Join { left, right, kind, .. } => self.join(node, [left, right], *kind)?,
            RelationOp::Cross => self.cross(node)?,
            RelationOp::Group { keys, .. } => self.group(node, keys)?,
            RelationOp::Union => self.union(node),
            RelationOp::Distinct => self.distinct(&rows, schema),
            RelationOp::Order(keys) => self.order(Some(input), &rows, keys, schema)?,
            RelationOp::Limit(_) => self.limit(node, &rows)?,
            RelationOp::Rank { .. } => self.rank(node, &rows)?,
            _ => self.stream(node, &rows)?,
        };
        let is_partial = |id: &RowId| self.lineage.partly_followed.contains(id);
        let is_whole = |it| self.is_complete(it) && !self.lineage.of(it).iter().any(is_partial);
        traced.is_complete = !self.is_real
            || node.inputs.iter().all(is_whole)
                && self.lineage.rows[first_new..].iter().all(|row| !row.is_unchecked)
                && traced.dropped.iter().all(|it| !it.is_unchecked);
        let nested =
            node.block.iter().map(|alias| self.nested_alias(block_input(node), &alias.bag));
        Ok(NodeRows { nested: nested.collect(), ..traced })
    }

    pub fn is_complete(&self, node: &Relation) -> bool {
        self.lineage.nodes[node].is_complete
    }

    fn compute_scalar(&mut self, source: &Relation) -> Result<()> {
        if self.lineage.scalars.contains_key(source) {
            return Ok(());
        }
        let traced = self.lineage.nodes.get(source);
        let rows = traced.map_or(&[][..], |it| &it.rows);
        let mut is_exact = traced.is_some_and(|it| it.is_complete)
            && rows.iter().all(|&id| self.lineage[id].is_exact());
        let mut values = self.lineage.fields(rows);
        if !is_exact {
            let none = &StatementRef::none();
            let two = RelationOp::Limit(Expr::literal(Type::Long, Value::Long(2)));
            let (keys, outputs) = (vec![Expr::boolean(true)], Expr::columns(&source.schema));
            let lookup =
                Lookup { relation: source.then(two, none), keys, outputs, stops_early: false };
            if let Some(found) = self.runner.look_up(source, &lookup, &[vec![Value::Boolean(true)]])
            {
                (values, is_exact) = (found.into_values().flatten().collect(), true);
            }
        }
        if values.len() > 1 {
            let alias = &source.label.alias;
            let message = format!("`{alias}` is used as one value, but has more than one row");
            return Err(Error::new(message).into());
        }
        let value = values.into_iter().flatten().next().unwrap_or_default();
        self.lineage.scalars.insert(source.clone(), (value, is_exact));
        Ok(())
    }

    /// Returns a row that passes `parent` on unchanged.
    pub fn pass(&mut self, parent: RowId, schema: &Schema, is_checked: bool) -> RowId {
        let row = LineageRow { is_unchecked: !is_checked, ..self.lineage.copy_of(parent, schema) };
        self.lineage.add(row)
    }

    pub fn dropped(&self, row: RowId, reason: &str, is_checked: bool) -> DroppedRow {
        let is_unchecked = !is_checked || self.lineage[row].is_unchecked;
        DroppedRow { row, reason: reason.to_owned(), is_unchecked }
    }

    fn union(&mut self, node: &Relation) -> NodeRows {
        let mut rows = Vec::new();
        for input in &node.inputs {
            let mut own = self.lineage.of(input).to_vec();
            self.lineage.partly_followed.extend(own.split_off(own.len().min(MAX_ROWS)));
            rows.extend(own.into_iter().map(|id| self.pass(id, &node.schema, true)));
        }
        NodeRows { rows, ..NodeRows::default() }
    }

    pub fn distinct(&mut self, rows: &[RowId], schema: &Schema) -> NodeRows {
        let mut equal = BTreeMap::<(RowValues, Option<RowId>), Vec<RowId>>::new();
        for &id in rows {
            // Rows that are known only in part may differ in the rest, so they are not merged.
            let row = &self.lineage[id];
            equal
                .entry((row.fields.clone(), (!row.is_exact()).then_some(id)))
                .or_default()
                .push(id);
        }
        let merge = |parents: Vec<RowId>| {
            let row = self.lineage.copy_of(parents[0], schema);
            self.lineage.add(LineageRow { parents, derivation: Derivation::First, ..row })
        };
        NodeRows { rows: equal.into_values().map(merge).collect(), ..NodeRows::default() }
    }

    pub fn order(
        &mut self,
        node: Option<&Relation>,
        rows: &[RowId],
        keys: &[SortExpr],
        schema: &Schema,
    ) -> Result<NodeRows> {
        let exprs: Vec<Expr> = keys.iter().map(|key| key.value.clone()).collect();
        let mut keyed: Vec<_> = self.evaluate(node, rows, &exprs)?.into_iter().zip(rows).collect();
        keyed.sort_by(|(one, _), (other, _)| {
            let orders = one.iter().zip(other).zip(keys).map(|((one, other), key)| {
                if key.descending { other.0.cmp(&one.0) } else { one.0.cmp(&other.0) }
            });
            orders.fold(std::cmp::Ordering::Equal, std::cmp::Ordering::then)
        });
        let rows = keyed.into_iter().map(|(_, &id)| self.pass(id, schema, true)).collect();
        Ok(NodeRows { rows, ..NodeRows::default() })
    }

    /// Runs the node's operator on the followed rows alone. Also returns whether those are all the
    /// rows of its input.
    fn run_alone(&mut self, node: &Relation, rows: &[RowId]) -> Result<(Vec<RowValues>, bool)> {
        let input = &node.inputs[0];
        let is_whole =
            self.is_complete(input) && rows.iter().all(|&id| self.lineage[id].is_exact());
        if rows.is_empty() {
            return Ok((Vec::new(), is_whole));
        }
        let values = values_relation(physical(&input.schema), &self.lineage.fields(rows))?;
        let op = node.op.map(|_, expr| self.lineage.resolve(expr));
        let inputs = vec![values.with_schema(input.schema.clone())];
        let alone = Relation::declared(op, inputs, node.schema.clone(), &node.label);
        let has_scalars = node.scalars().iter().all(|source| self.lineage.scalars[source].1);
        let limit = rows.len().max(MAX_ROWS) + 1;
        Ok((self.runner.rows(&alone, limit, None)?, is_whole && has_scalars))
    }

    fn limit(&mut self, node: &Relation, rows: &[RowId]) -> Result<NodeRows> {
        let (kept, is_whole) = self.run_alone(node, rows)?;
        // Which rows come first is known only from a run of the whole plan, unless all are kept.
        let limit = |input: &Relation| (input.then(node.op.clone(), &node.label), 0, Vec::new());
        let found = (!is_whole || kept.len() < rows.len())
            .then(|| self.find_rows(&node.inputs[0], rows, limit))
            .flatten();
        let (mut traced, is_checked) = (NodeRows::default(), is_whole || found.is_some());
        for (at, &id) in rows.iter().enumerate() {
            match found.as_ref().map_or(at < kept.len(), |found| found[at].is_some()) {
                true => traced.rows.push(self.pass(id, &node.schema, is_checked)),
                false => traced.dropped.push(self.dropped(id, "past the limit", is_checked)),
            }
        }
        Ok(traced)
    }

    fn rank(&mut self, node: &Relation, rows: &[RowId]) -> Result<NodeRows> {
        let (ranked, is_whole) = self.run_alone(node, rows)?;
        let has_ties = !node.op.expressions().is_empty();
        let rank = |input: &Relation| {
            (input.then(node.op.clone(), &node.label), 1, vec![Expr::column(&node.schema, 0)])
        };
        let found =
            (!is_whole || !has_ties).then(|| self.find_rows(&node.inputs[0], rows, rank)).flatten();
        let mut ranks = Vec::new();
        for (at, (&id, alone)) in rows.iter().zip(ranked).enumerate() {
            let real = found.as_ref().and_then(|found| found[at].as_ref());
            let mut row = LineageRow::new(&node.schema, vec![id], Derivation::All);
            row.push((real.unwrap_or(&alone)[0].clone(), is_whole || real.is_some()));
            row.append(&self.lineage[id]);
            ranks.push(self.lineage.add(row));
        }
        Ok(NodeRows { rows: ranks, ..NodeRows::default() })
    }

    /// Runs a STREAM command, which does not say which input rows an output row comes from.
    fn stream(&mut self, node: &Relation, rows: &[RowId]) -> Result<NodeRows> {
        let (mut output, is_whole) = self.run_alone(node, rows)?;
        // Only the real input shows how its rows are divided among the command's processes.
        if is_whole && self.is_real && may_have_several_splits(node) {
            output = self.runner.rows(node, MAX_ROWS + 1, None)?;
        }
        self.lineage.partly_followed.extend(rows.iter().filter(|_| output.len() > MAX_ROWS));
        let add = |fields| {
            let row = LineageRow::new(&node.schema, rows.to_vec(), Derivation::Untraced);
            self.lineage.add(LineageRow { fields, is_unchecked: !is_whole, ..row })
        };
        Ok(NodeRows { rows: output.into_iter().map(add).collect(), ..NodeRows::default() })
    }
}

/// Returns whether a STREAM may start several processes even for a few rows.
fn may_have_several_splits(stream: &Relation) -> bool {
    let is_cause = |node: &Relation| match &node.op {
        RelationOp::Stream(stream) => stream.splits != Default::default(),
        op => matches!(op, RelationOp::Union),
    };
    pigbook_plan::inputs_first(std::slice::from_ref(stream)).iter().any(is_cause)
}

/// Returns whether a condition is that of a SAMPLE which keeps some rows and drops others.
pub(super) fn is_proper_sample(condition: &Expr) -> bool {
    let [random, share] = &condition.operands[..] else { return false };
    matches!(condition.kind, ExprKind::Compare(pigbook_plan::ComparisonOp::Less))
        && matches!(&random.kind, ExprKind::Call(function) if function.name() == "RANDOM")
        && matches!(share.kind, ExprKind::Literal(Value::Double(share)) if share > 0.0 && share < 1.0)
}
