//! ORDER, LIMIT and RANK.

use std::sync::Arc;

use datafusion_physical_expr::{LexOrdering, PhysicalSortExpr};
use datafusion_physical_plan::sorts::sort::SortExec;
use datafusion_physical_plan::sorts::sort_preserving_merge::SortPreservingMergeExec;
use pigbook_data::{Error, Schema};
use pigbook_plan::{Expr, Op, Relation, SortKey};

use super::flow::{Flow, picked};
use super::{Planner, concatenated};
use crate::Failure;
use crate::eval::{self, sort_options};
use crate::failure::Result;
use crate::meter::Meter;
use crate::operator::{
    self, Concatenate, ContinueRanks, Plan, Rank, Sort, SpillingSort, order_key,
};

/// A top-k cannot spill, so a larger LIMIT takes the start of a full sort.
const LARGEST_TOP: usize = 100_000;
/// Rows of text take about so many times their size while they are sorted.
const SORT_OVERHEAD: f64 = 3.0;

impl Planner<'_> {
    /// Rows with equal keys keep their order.
    pub(super) fn order(
        &mut self,
        relation: &Relation,
        keys: &[SortKey],
        top: Option<usize>,
        meter: &Arc<Meter>,
    ) -> Result<Flow> {
        let values: Vec<Expr> = keys.iter().map(|key| key.value.clone()).collect();
        let (flow, positions) =
            self.flow(&relation.inputs[0])?.with_keys(&relation.schema.columns(), &values, meter);
        let keys: Vec<_> =
            positions.into_iter().zip(keys.iter().map(|key| key.descending)).collect();
        let size = flow.size;
        let (plan, schema) = match top {
            Some(most) => self.top(flow, keys, most, meter)?,
            None => {
                let (input, output) = (flow.schema.clone(), relation.schema.clone());
                let (meter, env, divided) = (meter.clone(), self.env.clone(), Default::default());
                let (inputs, partitions) = (vec![self.finish(flow)], self.partitions(size));
                let sort =
                    Sort { input: input.clone(), keys, output, partitions, meter, env, divided };
                if self.may_hold(size.rows * SORT_OVERHEAD) {
                    self.notes.holds_all_rows = true;
                    let plan = operator::node(sort, inputs, &relation.schema, partitions);
                    return Ok(Flow::of_plan(plan, relation.schema.clone(), size));
                }
                let order = ordering(&input, &sort.keys)?;
                let sort = SpillingSort { sort: Sort { output: input.clone(), ..sort }, order };
                (operator::node(sort, inputs, &input, 1), input)
            }
        };
        let step = picked(&relation.schema, &schema, |at| at);
        Ok(Flow::of_plan(plan, schema, size).step(step, meter))
    }

    fn top(
        &mut self,
        flow: Flow,
        mut keys: Vec<(usize, bool)>,
        most: usize,
        meter: &Arc<Meter>,
    ) -> Result<(Plan, Schema)> {
        let (plan, schema) = self.numbered(flow);
        keys.push((schema.width() - 1, false));
        let order = ordering(&schema, &keys)?;
        let sort = SortExec::new(order.clone(), plan).with_preserve_partitioning(true);
        let mut plan = self.timed(sort.with_fetch(Some(most)), meter);
        if operator::partitions(&plan) > 1 {
            plan = self.timed(SortPreservingMergeExec::new(order, plan), meter);
        }
        Ok((plan, schema))
    }

    pub(super) fn limit(
        &mut self,
        relation: &Relation,
        count: &Expr,
        meter: &Arc<Meter>,
    ) -> Result<Flow> {
        const BYTES_A_ROW: f64 = 100.0;
        let is_known = !self.is_dry || relation.scalars().is_empty();
        let most = if is_known {
            eval::limit(count, self.env).map_err(Failure::at(&relation.label))?
        } else {
            usize::MAX
        };
        let input = &relation.inputs[0];
        let flow = match self.operation(input) {
            Op::Order(keys) if self.consumers[input] == 1 && (1..=LARGEST_TOP).contains(&most) => {
                self.notes.methods.push((
                    input.clone(),
                    format!("keeps only the top {most} rows, with no full sort"),
                ));
                let meter = self.meter(input);
                self.order(input, &keys, Some(most), &meter)?
            }
            _ => self.flow(input)?,
        };
        let (schema, mut size) = (flow.schema.clone(), flow.size);
        size.rows = size.rows.min(most as f64 * BYTES_A_ROW);
        size.work = size.work.min(size.rows);
        let plan = operator::node(Concatenate { most }, vec![self.finish(flow)], &schema, 1);
        let step = picked(&relation.schema, &schema, |at| at);
        Ok(Flow::of_plan(plan, schema, size).step(step, meter))
    }

    pub(super) fn rank(
        &mut self,
        relation: &Relation,
        ties: Vec<Expr>,
        dense: bool,
        meter: &Arc<Meter>,
    ) -> Result<Flow> {
        let flow = self.flow(&relation.inputs[0])?;
        let (input, size) = (flow.schema.clone(), flow.size);
        // A sort never parts ties. With no sort, rows stream on one thread, which suits a preview.
        let plan = self.finish(flow);
        let plan = if ties.is_empty() { concatenated(plan, &input) } else { plan };
        let (schema, partitions) =
            (Schema::of_types(relation.schema.columns()), operator::partitions(&plan));
        let rank = Rank { input, ties, dense, env: self.env.clone() };
        let mut plan = operator::node(rank, vec![plan], &schema, partitions);
        if partitions > 1 {
            let continued = ContinueRanks { dense, partitions: Default::default() };
            plan = operator::node(continued, vec![plan], &schema, partitions);
        }
        let step = picked(&schema, &schema, |at| at);
        Ok(Flow::of_plan(plan, schema, size).step(step, meter))
    }
}

/// Each key is a column, with whether it descends.
fn ordering(schema: &Schema, keys: &[(usize, bool)]) -> Result<LexOrdering> {
    let key =
        |&(at, descending)| PhysicalSortExpr::new(order_key(schema, at), sort_options(descending));
    Ok(LexOrdering::new(keys.iter().map(key)).ok_or_else(|| Error::bug("a sort has no key"))?)
}
