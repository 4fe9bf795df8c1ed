//! Plans JOIN and CROSS.

use std::sync::Arc;

use pigbook_data::{Schema, Type};
use pigbook_plan::{EquiJoinKind, Expr, ExprKind, Relation};

use super::PhysicalPlanner;
use super::builder::{PlanBuilder, SizeEstimate, projection};
use super::estimate::RowEstimate;
use super::join_filters::{first_input, matching_share};
use super::planner::materialize;
use crate::error::Result;
use crate::metrics::OperatorMetrics;
use crate::operator::{
    self, CrossJoinExec, ExecutionPlanRef, GraceHashJoinExec, HashJoin, JoinInputLayout, JoinKeys,
    SharedHashJoinExec,
};

/// The approximate ratio of a hash table's memory to the size of its rows as text.
const TABLE_OVERHEAD: f64 = 4.0;
/// The largest build side that all threads share, which avoids repartitioning the probe side.
const BROADCAST_BYTES: f64 = 64e6;

/// One planned input of a JOIN or CROSS.
struct PlannedJoinSide {
    plan: ExecutionPlanRef,
    schema: Schema,
    keys: Vec<usize>,
    size: SizeEstimate,
    /// Whether the last column is a row number, which records the order of the rows.
    is_numbered: bool,
}

/// Returns the indexes of the sides' row number columns in the joined row, given the index at which
/// each side starts.
fn number_positions(sides: [&PlannedJoinSide; 2], starts: [usize; 2]) -> Vec<usize> {
    let numbered = sides.into_iter().zip(starts).filter(|(side, _)| side.is_numbered);
    numbered.map(|(side, start)| start + side.schema.width() - 1).collect()
}

impl PhysicalPlanner<'_> {
    pub(super) fn join(
        &mut self,
        relation: &Relation,
        keys: [&[Expr]; 2],
        kind: EquiJoinKind,
        null_equals_null: bool,
        meter: &Arc<OperatorMetrics>,
    ) -> Result<PlanBuilder> {
        let [left, right] = self.sides(relation, keys, kind, meter)?;
        let size = left.size.plus(right.size);
        // The hash table is built from the first input, so put the smaller side first.
        let swapped = right.size.output_bytes <= left.size.output_bytes;
        let starts = if swapped { [right.schema.width(), 0] } else { [0, left.schema.width()] };
        let key_pairs = left.keys.iter().zip(&right.keys);
        let key_positions: Vec<_> =
            key_pairs.map(|(l, r)| [starts[0] + l, starts[1] + r]).collect();
        let numbers = number_positions([&left, &right], starts);
        let (small, large) = if swapped { (right, left) } else { (left, right) };
        let kind = if swapped { kind.swapped() } else { kind };
        let both = Schema::of_types([small.schema.columns(), large.schema.columns()].concat());
        let width = relation.inputs[0].schema.width();
        let position = |at: usize| if at < width { starts[0] + at } else { starts[1] + at - width };

        self.info.build_sides.push((relation.label.clone(), swapped.into()));
        let is_small = size.processed_bytes < super::planner::MAX_SORTED_BYTES as f64;
        let wanted = (0..relation.schema.width())
            .filter(|&at| relation.schema.column(at) != Type::Null)
            .map(position);
        let is_sorted = is_small || !numbers.is_empty();
        let keys = key_positions.iter().flatten().copied().filter(|_| is_sorted);
        let mut kept: Vec<usize> = wanted.chain(keys).chain(numbers.iter().copied()).collect();
        kept.sort_unstable();
        kept.dedup();
        // A batch needs at least one column, even if only its row count is used.
        let columns = if kept.is_empty() { vec![0] } else { kept.clone() };
        let schema = Schema::of_types(columns.iter().map(|&at| both.column(at)));
        let sides = [&small, &large]
            .map(|side| JoinInputLayout { schema: side.schema.clone(), keys: side.keys.clone() });
        let join =
            HashJoin { sides, kind, null_equals_null, projection: columns, meter: meter.clone() };
        let builder = self.hash_join(join, [small, large], schema)?;
        let restore = |at| {
            kept.binary_search(&at)
                .map_or(Expr::null(Type::Null), |nth| Expr::column(&builder.schema, nth))
        };
        let restored = (0..both.width()).map(restore).collect();
        let builder = builder.prepare(restored, meter);
        let builder = if is_sorted {
            self.in_key_order(relation, builder, &key_positions, &numbers, meter)
        } else {
            builder
        };
        let step = projection(&relation.schema, &builder.schema, position);
        Ok(builder.step(step, meter))
    }

    /// Plans both inputs. If they are large, the keys of the one that is computed first filter the
    /// other.
    fn sides(
        &mut self,
        relation: &Relation,
        keys: [&[Expr]; 2],
        kind: EquiJoinKind,
        meter: &Arc<OperatorMetrics>,
    ) -> Result<[PlannedJoinSide; 2]> {
        let estimates = self.estimate_inputs(relation);
        let bytes =
            |estimates: &[RowEstimate], at: usize| estimates[at].bytes(&relation.inputs[at].schema);
        let first = estimates.as_deref().map_or(0, first_input);
        let second = 1 - first;
        let mut planned = self.side(relation, first, keys[first], meter)?;
        let mut share = 1.0;
        if let Some(estimates) = &estimates
            && self.may_filter_joins()
            && !kind.keeps_unmatched(second)
            && self.fits_in_memory(bytes(estimates, first))
        {
            planned.plan = materialize(planned.plan, &planned.schema);
            share = matching_share(&estimates[first], &estimates[second]);
            let each_share = share.powf(1.0 / planned.keys.len() as f64);
            for (&column, key) in planned.keys.iter().zip(keys[second]) {
                let keys = JoinKeys::new(planned.plan.clone(), column);
                self.place_join_filter((&relation.inputs[second], key), &keys, each_share, false);
            }
        }
        let mut other = self.side(relation, second, keys[second], meter)?;
        if let Some(estimates) = &estimates {
            planned.size.output_bytes = bytes(estimates, first);
            other.size.output_bytes = bytes(estimates, second) * share;
        }
        Ok(if first == 0 { [planned, other] } else { [other, planned] })
    }

    fn side(
        &mut self,
        relation: &Relation,
        input: usize,
        keys: &[Expr],
        meter: &Arc<OperatorMetrics>,
    ) -> Result<PlannedJoinSide> {
        let columns = relation.schema.columns();
        let (left, right) = columns.split_at(relation.inputs[0].schema.width());
        let (builder, keys) =
            self.builder(&relation.inputs[input])?.with_keys([left, right][input], keys, meter);
        let (size, is_numbered) = (builder.size, self.determinism.ordered.contains(relation));
        let (plan, schema) = self.finish_with(builder, is_numbered);
        Ok(PlannedJoinSide { plan, schema, keys, size, is_numbered })
    }

    /// Chooses the operator for a hash join of a smaller and a larger side.
    fn hash_join(
        &mut self,
        join: HashJoin,
        [small, large]: [PlannedJoinSide; 2],
        schema: Schema,
    ) -> Result<PlanBuilder> {
        let (size, label) = (small.size.plus(large.size), join.meter.label.clone());
        let partitions = self.reducers(&label, size);
        let is_small = small.size.output_bytes < BROADCAST_BYTES
            && self.fits_in_memory(small.size.output_bytes * TABLE_OVERHEAD);
        let plan = if is_small && self.cluster.is_none() {
            self.info.has_unspillable_operator = true;
            let tasks = operator::partitions(&large.plan);
            operator::node(
                SharedHashJoinExec::new(join),
                vec![small.plan, large.plan],
                &schema,
                tasks,
            )
        } else if is_small
            // With a broadcast side, no single task knows which of its rows are unmatched, so that
            // side cannot be outer.
            && !join.kind.keeps_unmatched(0)
            && self.parallel(&label).is_none()
        {
            let tasks = operator::partitions(&large.plan);
            let small = self.replicated(small.plan, &small.schema, tasks);
            operator::node(GraceHashJoinExec(join), vec![small, large.plan], &schema, tasks)
        } else {
            let exchange = |side: PlannedJoinSide| {
                self.exchange(side.plan, &side.schema, &side.keys, partitions)
            };
            operator::node(
                GraceHashJoinExec(join),
                vec![exchange(small)?, exchange(large)?],
                &schema,
                partitions,
            )
        };
        Ok(PlanBuilder::of_plan(plan, schema, size))
    }

    /// Sorts a join's result by key, taking the key from whichever side is not null. Without row
    /// `numbers`, only a small result is sorted. With them, any result is, and they break ties.
    fn in_key_order(
        &mut self,
        relation: &Relation,
        builder: PlanBuilder,
        keys: &[[usize; 2]],
        numbers: &[usize],
        meter: &Arc<OperatorMetrics>,
    ) -> PlanBuilder {
        let (schema, size) = (builder.schema.clone(), builder.size);
        let either = |sides: &[usize; 2]| {
            let [left, right] = sides.map(|at| Expr::column(&schema, at));
            Expr::if_else(Expr::predicate(ExprKind::IsNull, [left.clone()]), right, left)
        };
        let ties = numbers.iter().map(|&at| Expr::column(&schema, at));
        let keys = keys.iter().map(either).chain(ties).collect();
        if !numbers.is_empty() {
            return self.ascending(builder, keys, meter);
        }
        let plan = self.finish(builder);
        let plan = self.sorted_if_small(plan, &schema, keys, (relation, size));
        PlanBuilder::of_plan(plan, schema, size)
    }

    pub(super) fn cross(
        &mut self,
        relation: &Relation,
        meter: &Arc<OperatorMetrics>,
    ) -> Result<PlanBuilder> {
        const BYTES_PER_ROW: f64 = 50.0;
        let (left, right) =
            (self.side(relation, 0, &[], meter)?, self.side(relation, 1, &[], meter)?);
        let (width, swapped) =
            (relation.inputs[0].schema.width(), left.size.output_bytes < right.size.output_bytes);
        let starts = if swapped { [right.schema.width(), 0] } else { [0, left.schema.width()] };
        let numbers = number_positions([&left, &right], starts);
        let (large, small) = if swapped { (right, left) } else { (left, right) };
        let size =
            large.size.plus(small.size).times((small.size.output_bytes / BYTES_PER_ROW).max(1.0));
        let both = Schema::of_types([large.schema.columns(), small.schema.columns()].concat());
        let step = projection(&relation.schema, &both, |at| {
            if at < width { starts[0] + at } else { starts[1] + at - width }
        });
        let partitions = operator::partitions(&large.plan);
        let inputs = vec![large.plan, self.broadcast(small.plan, &small.schema)];
        let plan = operator::node(CrossJoinExec, inputs, &both, partitions);
        let builder = PlanBuilder::of_plan(plan, both, size);
        let builder = if numbers.is_empty() {
            builder
        } else {
            self.in_key_order(relation, builder, &[], &numbers, meter)
        };
        Ok(builder.step(step, meter))
    }
}
