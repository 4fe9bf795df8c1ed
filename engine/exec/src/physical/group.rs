//! GROUP with bags, GROUP without them, and DISTINCT.

use std::sync::Arc;

use datafusion_physical_expr::expressions::Column;
use datafusion_physical_expr::{Partitioning, PhysicalExpr};
use datafusion_physical_plan::aggregates::{AggregateExec, AggregateMode, PhysicalGroupBy};
use datafusion_physical_plan::repartition::RepartitionExec;
use pigbook_data::{Schema, Type, key};
use pigbook_functions::aggregate::Fold;
use pigbook_plan::{Expr, KeyParts, Relation, Step};

use super::flow::{Flow, Size, picked};
use super::{Planner, concatenated};
use crate::failure::Result;
use crate::meter::Meter;
use crate::operator::{
    self, Gather, GatherInput, Overflow, Reduce, Stage, aggregate_function, equality_key,
};

impl Planner<'_> {
    pub(super) fn group(
        &mut self,
        relation: &Relation,
        keys: &[Expr],
        in_pieces: bool,
        meter: &Arc<Meter>,
    ) -> Result<Flow> {
        const SHRINKAGE_OF_PIECES: f64 = 0.05;
        let KeyParts { inputs: parts, whole } = KeyParts::new(keys);
        let flows =
            relation.inputs.iter().map(|input| self.flow(input)).collect::<Result<Vec<_>>>()?;
        let size = flows.iter().fold(Size::default(), |size, flow| size.and(flow.size));
        let partitions = self.partitions(size);
        let (mut plans, mut inputs) = (Vec::new(), Vec::new());
        for (at, (flow, parts)) in flows.into_iter().zip(&parts).enumerate() {
            let bag = relation.schema.column(at + 1);
            let items = bag.schema().cloned().unwrap_or_else(|| flow.schema.clone());
            let (flow, key) = flow.with_keys(&items.columns(), parts, meter);
            let (plan, schema) = self.numbered(flow);
            plans.push(self.exchange(plan, &schema, &key, partitions)?);
            inputs.push(GatherInput { schema, key, items });
        }
        let key: Vec<Type> = parts[0].iter().map(|part| part.ty.clone()).collect();
        let schema =
            Schema::of_types(key.iter().cloned().chain(relation.schema.columns().split_off(1)));
        let mut columns = Expr::columns(&schema);
        let bags = columns.split_off(key.len());
        let (overflow, size) = match (in_pieces, self.shortages.hot.contains(&relation.label)) {
            (true, _) => (Overflow::GivePieces, size.times(SHRINKAGE_OF_PIECES)),
            (_, true) => (Overflow::Split, size),
            (_, false) => (Overflow::SplitUnlessHot, size),
        };
        let gather = Gather { key, inputs, overflow, meter: meter.clone(), env: self.env.clone() };
        let plan =
            self.settled(operator::node(gather, plans, &schema, partitions), &schema, columns);
        Ok(Flow::of_plan(plan, schema, size)
            .step(Step::Project([vec![whole], bags].concat()), meter))
    }

    pub(super) fn aggregate(
        &mut self,
        relation: &Relation,
        keys: usize,
        folds: &[Fold],
        meter: &Arc<Meter>,
    ) -> Result<Flow> {
        const SHRINKAGE: f64 = 0.3;
        let flow = self.flow(&relation.inputs[0])?;
        let size = flow.size;
        // Most aggregations are far smaller than their input, so all are first tried in memory.
        let flow = match self.shortages.must_spill {
            false => self.reduce(relation, flow, keys, folds, meter)?,
            true => self.reduce_spilling(relation, flow, keys, folds, meter)?,
        };
        let order = Expr::columns(&flow.schema).into_iter().take(keys).collect();
        let plan = self.settled(self.finish(flow), &relation.schema, order);
        Ok(Flow::of_plan(plan, relation.schema.clone(), size.times(SHRINKAGE)))
    }

    fn reduce(
        &mut self,
        relation: &Relation,
        flow: Flow,
        keys: usize,
        folds: &[Fold],
        meter: &Arc<Meter>,
    ) -> Result<Flow> {
        self.notes.holds_all_rows = true;
        let (input, size, partitions) =
            (flow.schema.clone(), flow.size, self.partitions(flow.size));
        let results = Schema::of_types(relation.schema.columns());
        let reduce = |stage, input: &Schema, plan| {
            let partitions = operator::partitions(&plan);
            let reduce = Reduce {
                input: input.clone(),
                keys,
                folds: folds.to_vec(),
                stage,
                meter: meter.clone(),
            };
            operator::node(reduce, vec![plan], &results, partitions)
        };
        let plan = if partitions == 1 {
            reduce(Stage::Whole, &input, concatenated(self.finish(flow), &input))
        } else {
            let partial = reduce(Stage::Partial, &input, self.finish(flow));
            reduce(
                Stage::Final,
                &results,
                self.exchange(partial, &results, &Vec::from_iter(0..keys), partitions)?,
            )
        };
        Ok(Flow::of_plan(plan, results.clone(), size)
            .step(picked(&results, &results, |at| at), meter))
    }

    fn reduce_spilling(
        &mut self,
        relation: &Relation,
        flow: Flow,
        keys: usize,
        folds: &[Fold],
        meter: &Arc<Meter>,
    ) -> Result<Flow> {
        let (input, size) = (Schema::of_types(flow.schema.columns()), flow.size);
        // A key that is not plain is hashed in another form, so one of its values is carried along.
        let carried: Vec<usize> =
            (0..keys).filter(|&at| !key::is_plain(&input.column(at))).collect();
        let folded =
            folds.iter().copied().zip(keys..).chain(carried.iter().map(|&at| (Fold::First, at)));
        let functions = folded
            .map(|(fold, at)| Ok(aggregate_function(fold, &input, at)?))
            .collect::<Result<Vec<_>>>()?;
        let named = |key: &dyn Fn(usize) -> Arc<dyn PhysicalExpr>| {
            PhysicalGroupBy::new_single((0..keys).map(|at| (key(at), at.to_string())).collect())
        };
        let (plan, partitions) = (self.finish(flow), self.partitions(size));
        let rows = plan.schema();
        let stage = |mode, keys, plan| {
            AggregateExec::try_new(
                mode,
                keys,
                functions.clone(),
                vec![None; functions.len()],
                plan,
                rows.clone(),
            )
        };
        let first_keys = named(&|at| equality_key(&input, at));
        let last = if partitions == 1 {
            stage(AggregateMode::Single, first_keys, concatenated(plan, &input))?
        } else {
            let partial = self.timed(stage(AggregateMode::Partial, first_keys, plan)?, meter);
            let last_keys = named(&|at| Arc::new(Column::new(&at.to_string(), at)));
            let exchange = RepartitionExec::try_new(
                partial,
                Partitioning::Hash(last_keys.input_exprs(), partitions),
            )?;
            stage(AggregateMode::FinalPartitioned, last_keys, Arc::new(exchange))?
        };
        let results = relation.schema.columns();
        let hashed = results
            .iter()
            .enumerate()
            .map(|(at, ty)| if at < keys { hashed_type(ty) } else { ty.clone() });
        let schema = Schema::of_types(hashed.chain(carried.iter().map(|&at| input.column(at))));
        let position = |at| carried.binary_search(&at).map_or(at, |nth| results.len() + nth);
        let step = picked(&relation.schema, &schema, position);
        Ok(Flow::of_plan(self.timed(last, meter), schema, size).step(step, meter))
    }
}

/// The type whose layout [`key::for_equality`] gives.
fn hashed_type(ty: &Type) -> Type {
    match ty {
        _ if key::is_plain(ty) => ty.clone(),
        Type::Null => Type::Boolean,
        Type::Float => Type::Int,
        Type::Double | Type::DateTime => Type::Long,
        _ => Type::Raw,
    }
}
