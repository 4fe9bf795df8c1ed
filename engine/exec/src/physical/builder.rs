//! Builds a physical plan, fusing consecutive row-wise operators into one pipeline.

use std::sync::Arc;

use pigbook_data::{RunContext, Schema, Type};
use pigbook_plan::{Expr, ExprKind, RowOp};

use crate::metrics::OperatorMetrics;
use crate::operator::{self, ExecutionPlanRef, JoinFilter, Pipeline, PipelineStep, ScanConfig};

/// A physical plan under construction: a source, and the row-wise steps after it that can still be
/// fused with later ones.
pub(super) struct PlanBuilder {
    source: PipelineSource,
    steps: Vec<PipelineStep>,
    join_filters: Vec<JoinFilter>,
    /// The columns that the plan outputs so far.
    pub schema: Schema,
    pub size: SizeEstimate,
}

/// What a [`PlanBuilder`]'s steps read from.
enum PipelineSource {
    Scan(Box<ScanConfig>),
    Plan(ExecutionPlanRef),
}

/// Estimated sizes in bytes. They only choose algorithms and partition counts, and never change
/// results.
#[derive(Clone, Copy, Default)]
pub(super) struct SizeEstimate {
    /// The bytes processed to produce this plan, including its inputs.
    pub processed_bytes: f64,
    /// The bytes that this plan outputs.
    pub output_bytes: f64,
}

impl SizeEstimate {
    pub fn plus(self, other: Self) -> Self {
        Self {
            processed_bytes: self.processed_bytes + other.processed_bytes,
            output_bytes: self.output_bytes + other.output_bytes,
        }
    }

    pub fn at_most(self, other: Self) -> Self {
        Self {
            processed_bytes: self.processed_bytes.min(other.processed_bytes),
            output_bytes: self.output_bytes.min(other.output_bytes),
        }
    }

    pub fn times(self, factor: f64) -> Self {
        Self {
            processed_bytes: self.processed_bytes * factor.max(1.0),
            output_bytes: self.output_bytes * factor,
        }
    }
}

impl PlanBuilder {
    pub fn of_scan(scan: ScanConfig, size: SizeEstimate) -> Self {
        Self::new(scan.schema.clone(), PipelineSource::Scan(Box::new(scan)), size)
    }

    pub fn of_plan(plan: ExecutionPlanRef, schema: Schema, size: SizeEstimate) -> Self {
        Self::new(schema, PipelineSource::Plan(plan), size)
    }

    fn new(schema: Schema, source: PipelineSource, size: SizeEstimate) -> Self {
        Self { source, steps: Vec::new(), join_filters: Vec::new(), schema, size }
    }

    pub fn partitions(&self) -> usize {
        match &self.source {
            PipelineSource::Scan(scan) => scan.partitions,
            PipelineSource::Plan(plan) => operator::partitions(plan),
        }
    }

    /// Tells the loader that only its first `limit` rows are needed, if this is a scan whose steps keep
    /// every row. A scan with a cache is left alone, so that it still finds the whole split there.
    pub fn push_down_limit(mut self, limit: usize) -> Self {
        const MAX_SERIAL_ROWS: usize = 1_000_000;
        let keeps_rows = self.steps.iter().all(|it| matches!(it.step, RowOp::Project(_)));
        if let PipelineSource::Scan(scan) = &mut self.source
            && keeps_rows
            && scan.cache.is_none()
        {
            scan.loader = scan.loader.clone().with_limit(Some(limit));
            // Each partition of a user's loader starts a JVM, which a few rows are not worth.
            let mut exprs = self.steps.iter().flat_map(|it| it.step.expressions());
            if !scan.external.splits.is_empty()
                && limit <= MAX_SERIAL_ROWS
                && !exprs.any(Expr::counts_calls)
            {
                scan.partitions = 1;
            }
        }
        self
    }

    /// Adds the step that produces a plan node's output. Its rows count in the node's metrics.
    pub fn step(self, step: RowOp, meter: &Arc<OperatorMetrics>) -> Self {
        self.then(step, meter, true)
    }

    /// Applies a join filter to the rows that the plan outputs so far.
    pub fn with_join_filter(mut self, filter: JoinFilter) -> Self {
        self.join_filters.push(JoinFilter { before: self.steps.len(), ..filter });
        self
    }

    /// Adds an internal projection, whose rows are not counted in the node's metrics.
    pub fn prepare(self, exprs: Vec<Expr>, meter: &Arc<OperatorMetrics>) -> Self {
        self.then(RowOp::Project(exprs), meter, false)
    }

    fn then(mut self, step: RowOp, meter: &Arc<OperatorMetrics>, counted: bool) -> Self {
        let schema = step.schema(&self.schema);
        let input = std::mem::replace(&mut self.schema, schema);
        self.steps.push(PipelineStep { step, input, meter: meter.clone(), counted });
        self
    }

    /// Adds a projection that keeps the columns whose type in `carried` is not Null, and computes
    /// `keys`. A key that is a plain column stays in place, and other keys are appended. Returns
    /// each key's column index.
    pub fn with_keys(
        self,
        carried: &[Type],
        keys: &[Expr],
        meter: &Arc<OperatorMetrics>,
    ) -> (Self, Vec<usize>) {
        let carry = |(at, ty): (usize, &Type)| match ty {
            Type::Null => Expr::null(Type::Null),
            _ => Expr::column(&self.schema, at),
        };
        let mut exprs: Vec<Expr> = carried.iter().enumerate().map(carry).collect();
        let mut positions = Vec::new();
        for key in keys {
            let at = if let ExprKind::Column(at) = key.kind { at } else { exprs.len() };
            exprs.resize(exprs.len().max(at + 1), Expr::null(Type::Null));
            exprs[at] = key.clone();
            positions.push(at);
        }
        (self.prepare(exprs, meter), positions)
    }

    /// Returns the finished plan and its schema. If `numbered`, a row number column is appended,
    /// which records the order of the rows.
    pub fn finish(
        self,
        numbered: bool,
        batch_rows: usize,
        task: Option<usize>,
        env: &RunContext,
    ) -> (ExecutionPlanRef, Schema) {
        let partitions = self.partitions();
        let pipeline = Pipeline {
            steps: self.steps,
            join_filters: self.join_filters,
            output: self.schema,
            numbered,
            batch_rows,
            scan: None,
            task,
        };
        pipeline.counted().for_each(|meter| meter.planned_partitions.add(partitions));
        let columns = pipeline.columns();
        let plan = match self.source {
            PipelineSource::Scan(scan) => scan.into_plan(pipeline, env),
            PipelineSource::Plan(plan) if pipeline.is_empty() => plan,
            PipelineSource::Plan(plan) => {
                operator::node(pipeline, vec![plan], &columns, partitions)
            }
        };
        (plan, columns)
    }
}

/// Returns a projection to the columns of `wanted`. `position` maps each one's index to its index
/// in `schema`.
pub(super) fn projection(
    wanted: &Schema,
    schema: &Schema,
    position: impl Fn(usize) -> usize,
) -> RowOp {
    let pick = |(at, ty): (usize, Type)| match ty {
        Type::Null => Expr::null(Type::Null),
        _ => Expr::column(schema, position(at)),
    };
    RowOp::Project(wanted.columns().into_iter().enumerate().map(pick).collect())
}
