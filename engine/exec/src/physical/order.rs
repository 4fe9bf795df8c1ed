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
use crate::operator::{self, Concatenate, Rank, Sort, order_key};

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
        let size = flow.size;
        if top.is_none() && self.may_hold(size.rows * SORT_OVERHEAD) {
            self.notes.holds_all_rows = true;
            let (partitions, output) = (self.partitions(size), relation.schema.clone());
            let keys = positions.into_iter().zip(keys.iter().map(|key| key.descending)).collect();
            let (input, meter, env) = (flow.schema.clone(), meter.clone(), self.env.clone());
            let sort =
                Sort { input, keys, output, partitions, meter, env, divided: Default::default() };
            let plan = operator::node(sort, vec![self.finish(flow)], &relation.schema, partitions);
            return Ok(Flow::of_plan(plan, relation.schema.clone(), size));
        }
        let (plan, schema) = self.numbered(flow);
        let directed = positions
            .into_iter()
            .zip(keys.iter().map(|key| key.descending))
            .chain([(schema.width() - 1, false)]);
        let order = directed.map(|(at, descending)| {
            PhysicalSortExpr::new(order_key(&schema, at), sort_options(descending))
        });
        let order = LexOrdering::new(order).ok_or_else(|| Error::bug("a sort has no key"))?;
        let sort =
            SortExec::new(order.clone(), plan).with_preserve_partitioning(true).with_fetch(top);
        let mut plan = self.timed(sort, meter);
        if operator::partitions(&plan) > 1 {
            plan = self.timed(SortPreservingMergeExec::new(order, plan), meter);
        }
        let step = picked(&relation.schema, &schema, |at| at);
        Ok(Flow::of_plan(plan, schema, size).step(step, meter))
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
        let plan = concatenated(self.finish(flow), &input);
        let schema = Schema::of_types(relation.schema.columns());
        let plan = operator::node(
            Rank { input, ties, dense, env: self.env.clone() },
            vec![plan],
            &schema,
            1,
        );
        let step = picked(&schema, &schema, |at| at);
        Ok(Flow::of_plan(plan, schema, size).step(step, meter))
    }
}
