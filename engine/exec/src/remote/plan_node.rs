//! Serialises the operators of a stage, and rebuilds them on an executor.

use std::path::Path;
use std::sync::Arc;

use datafusion_physical_plan::union::UnionExec;
use pigbook_data::{Error, Schema};
use pigbook_plan::{Expr, ExprKind};
use pigbook_storage::InputFile;
use pigbook_syntax::secrets;
use pigbook_udf::{LocalizedArtifacts, TaskWorkers};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use tracing::level_filters::LevelFilter;

use super::{Determinism, StageOutput, decode, encode};
use crate::OperatorMetrics;
use crate::error::{Result, unreachable_path};
use crate::operator::{
    self, AccumulateExec, AggregateMode, CoGroupExec, CoalesceSmallResultExec,
    ConcatPartitionsExec, CrossJoinExec, ExchangeExec, ExchangeKind, ExecutionPlanRef,
    ExternalSortExec, ExternalStoreExec, GraceHashJoinExec, HashAggregateExec, HashPartitioner,
    InMemorySortExec, MaterializeExec, MemoryExec, MergePartitionsExec, Pipeline, RangePartitioner,
    RankCountExec, RankExec, RankOffsetExec, SampleKeysExec, ScanExec, SelectPartitionExec,
    StoreExec, StreamCommandExec, TopKExec,
};

/// The serialisable form of one stage's physical plan.
#[derive(Serialize, Deserialize)]
pub(super) enum PlanNode {
    Union(Vec<PlanNode>),
    /// An exchange that reads the stage's input with this index.
    Input(usize, ExchangeKind, OutputShape),
    Operator(OperatorNode, OutputShape, Vec<PlanNode>),
}

/// The schema and partition count of an operator's output.
#[derive(Serialize, Deserialize)]
pub(super) struct OutputShape {
    schema: Schema,
    partitions: usize,
}

impl PlanNode {
    /// Converts `plan` down to its exchanges, and appends the input of each exchange to `beyond`.
    pub fn of(
        plan: &ExecutionPlanRef,
        beyond: &mut Vec<(ExchangeKind, ExecutionPlanRef)>,
    ) -> Result<Self> {
        let partitions = operator::partitions(plan);
        let shape = || operator::schema(plan).map(|schema| OutputShape { schema, partitions });
        if let Some(exchange) = operator::downcast::<ExchangeExec>(plan) {
            beyond.push((exchange.kind, plan.children()[0].clone()));
            return Ok(Self::Input(beyond.len() - 1, exchange.kind, shape()?));
        }
        let inputs = plan.children().into_iter().map(|input| Self::of(input, beyond));
        let inputs = inputs.collect::<Result<_>>()?;
        if plan.is::<UnionExec>() {
            return Ok(Self::Union(inputs));
        }
        let unsupported = || Error::bug(format!("{plan:?} cannot go to a cluster"));
        Ok(Self::Operator(OperatorNode::of(plan).ok_or_else(unsupported)?, shape()?, inputs))
    }

    pub fn determinism(&self) -> Determinism {
        let (own, inputs) = match self {
            Self::Union(inputs) => (Determinism::Deterministic, &inputs[..]),
            Self::Input(_, ExchangeKind::Shuffle, _) => (Determinism::Indeterminate, &[][..]),
            Self::Input(..) => (Determinism::Deterministic, &[][..]),
            Self::Operator(operator, _, inputs) => (operator.determinism(), &inputs[..]),
        };
        inputs.iter().map(Self::determinism).fold(own, Determinism::max)
    }

    /// Serialises the plan, with a list of the secret values that it contains.
    pub fn encode(&self) -> Result<Vec<u8>> {
        let plan = ByteBuf::from(encode(self)?);
        Ok(encode(&(secrets::values_in(&plan), plan))?)
    }

    /// Deserialises a plan. If this process writes a log, it first registers the plan's secrets
    /// for masking, since they can be part of a path or a command.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let (values, plan): (Vec<String>, ByteBuf) = decode(bytes)?;
        if LevelFilter::current() != LevelFilter::OFF {
            values.iter().for_each(|value| secrets::remember("secret", value));
        }
        Ok(decode(&plan)?)
    }

    pub fn into_plan(self, resources: &mut PlanDecodeContext) -> Result<ExecutionPlanRef> {
        let mut plans = |inputs: Vec<PlanNode>| -> Result<Vec<ExecutionPlanRef>> {
            inputs.into_iter().map(|input| input.into_plan(resources)).collect()
        };
        match self {
            Self::Union(inputs) => Ok(UnionExec::try_new(plans(inputs)?)?),
            Self::Operator(operator, shape, inputs) => {
                let inputs = plans(inputs)?;
                operator.into_plan(&shape, inputs, resources)
            }
            Self::Input(at, kind, OutputShape { schema, partitions }) => {
                let input =
                    resources.inputs.get(at).ok_or_else(|| Error::bug("an input is missing"))?;
                let exchange = ExchangeExec { kind, bytes: input.bytes };
                Ok(operator::node(exchange, vec![input.plan.clone()], &schema, partitions))
            }
        }
    }
}

impl OperatorNode {
    fn determinism(&self) -> Determinism {
        let is_built_in = |pipeline: &Pipeline| {
            let mut exprs = pipeline.steps.iter().flat_map(|it| it.step.expressions());
            !exprs.any(Expr::calls_udf)
        };
        let is_deterministic = match self {
            Self::ExternalStoreExec(_) => return Determinism::HasSideEffects,
            Self::Pipeline(pipeline) => is_built_in(pipeline),
            Self::ScanExec(scan) => {
                is_built_in(&scan.pipeline) && scan.config.loader.external_state().is_none()
            }
            // Its partial results can differ, but all those of a key go to the same partition.
            Self::HashAggregateExec(aggregate) => aggregate.mode == AggregateMode::Partial,
            Self::HashPartitioner(_)
            | Self::MemoryExec(_)
            | Self::RangePartitioner(_)
            | Self::SampleKeysExec(_)
            | Self::SelectPartitionExec(_) => true,
            _ => false,
        };
        if is_deterministic { Determinism::Deterministic } else { Determinism::Indeterminate }
    }
}

/// The executor's resources that a deserialised operator may need. The run's context is not among
/// them, since operators get it from the `TaskContext`.
pub(super) struct PlanDecodeContext<'a> {
    pub inputs: &'a [StageOutput],
    pub artifacts: &'a LocalizedArtifacts,
    pub workers: &'a TaskWorkers,
    /// The metrics that the task reports to the driver.
    pub meters: Vec<Arc<OperatorMetrics>>,
}

impl PlanDecodeContext<'_> {
    fn report(&mut self, meter: &Arc<OperatorMetrics>) {
        self.meters.push(meter.clone());
    }

    /// Makes the UDF calls in `exprs` use this task's workers.
    fn attach_functions(&self, exprs: &[Expr]) {
        for expr in exprs {
            expr.any(&mut |part| {
                if let ExprKind::UserCall(function) = &part.kind {
                    self.workers.attach_function(function);
                }
                false
            });
        }
    }

    fn attach_pipeline(&mut self, pipeline: &Pipeline) {
        pipeline.scan.iter().for_each(|scan| self.report(scan));
        for step in &pipeline.steps {
            self.attach_functions(step.step.expressions());
            self.report(&step.meter);
        }
    }
}

/// Fails if this machine cannot see the hidden folder that a STORE has made beside its local output.
fn check_reachable(hidden: Option<&Path>) -> Result<()> {
    match hidden.filter(|folder| !folder.is_dir()) {
        Some(folder) => Err(unreachable_path(folder.parent().unwrap_or(folder).display()).into()),
        None => Ok(()),
    }
}

/// Declares the operators that can be sent to an executor. An operator that has metrics, UDFs or
/// local paths is followed by the code that connects it to the task's resources.
macro_rules! operator_nodes {
    ($($name:ident $(: |$it:ident, $task:ident| $attach:expr)?,)*) => {
        /// One serialisable operator.
        #[derive(Serialize, Deserialize)]
        pub(super) enum OperatorNode {
            $($name(Arc<$name>),)*
        }

        impl OperatorNode {
            fn of(plan: &ExecutionPlanRef) -> Option<Self> {
                None$(.or_else(|| operator::downcast(plan).map(Self::$name)))*
            }

            fn into_plan(
                self,
                shape: &OutputShape,
                inputs: Vec<ExecutionPlanRef>,
                resources: &mut PlanDecodeContext,
            ) -> Result<ExecutionPlanRef> {
                let shared = || Error::bug("an operator is shared");
                match self {
                    $(Self::$name(operator) => {
                        let mut _operator = Arc::into_inner(operator).ok_or_else(shared)?;
                        $(let ($it, $task) = (&mut _operator, resources); $attach;)?
                        Ok(operator::node(_operator, inputs, &shape.schema, shape.partitions))
                    })*
                }
            }
        }
    };
}

operator_nodes! {
    CoalesceSmallResultExec,
    ConcatPartitionsExec,
    CrossJoinExec,
    HashPartitioner,
    MaterializeExec,
    MemoryExec,
    MergePartitionsExec,
    RangePartitioner,
    RankCountExec,
    RankOffsetExec,
    SampleKeysExec,
    SelectPartitionExec,
    CoGroupExec: |it, task| task.report(&it.meter),
    ExternalSortExec: |it, task| task.report(&it.sorter.meter),
    GraceHashJoinExec: |it, task| task.report(&it.0.meter),
    HashAggregateExec: |it, task| task.report(&it.meter),
    InMemorySortExec: |it, task| task.report(&it.sorter.meter),
    Pipeline: |it, task| task.attach_pipeline(it),
    RankExec: |it, task| task.attach_functions(&it.ties),
    StoreExec: |it, _task| check_reachable(it.staging.local_folder())?,
    ExternalStoreExec: |it, task| {
        task.workers.attach_storer(&mut it.tasks.storer)?;
        check_reachable(it.tasks.local_folder())?
    },
    TopKExec: |it, task| task.report(&it.meter),
    AccumulateExec: |it, task| {
        task.report(&it.meter);
        task.attach_functions(std::slice::from_ref(&it.call));
    },
    ScanExec: |it, task| {
        task.report(&it.config.meter);
        task.attach_pipeline(&it.pipeline);
        InputFile::link_for_prefetch(&mut it.config.files);
        task.workers.attach_loader(&mut it.config.loader)?;
        it.config.check_reachable()?
    },
    StreamCommandExec: |it, task| {
        task.report(&it.meter);
        it.stream = Arc::new(task.artifacts.stream(&it.stream));
    },
}
