//! Our own operators, and the one adaptor through which DataFusion runs them.

mod cross;
mod exchange;
mod gather;
mod held;
mod join;
mod key;
mod numbering;
mod rank;
mod reduce;
mod scan;
mod settle;
mod share;
mod sort;
mod spill;
mod steps;
mod store;
mod stream;

use std::fmt;
use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion_common::tree_node::TreeNodeRecursion;
use datafusion_common::{DataFusionError, Result as FusionResult};
use datafusion_execution::{SendableRecordBatchStream, TaskContext, TryEmitter, async_try_stream};
use datafusion_physical_expr::{EquivalenceProperties, Partitioning, PhysicalExpr};
use datafusion_physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion_physical_plan::stream::RecordBatchStreamAdapter;
use datafusion_physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties, coop};
use futures::{StreamExt, TryStreamExt};
use pigbook_data::{Schema, layout};

pub(crate) use cross::Cross;
pub(crate) use exchange::{Concatenate, each_partition};
pub(crate) use gather::{Gather, GatherInput, Overflow};
pub(crate) use join::{Join, JoinSide};
pub(crate) use key::{equality_key, order_key};
pub(crate) use rank::{ContinueRanks, Rank};
pub(crate) use reduce::{Reduce, Stage};
pub(crate) use scan::Scan;
pub(crate) use settle::Settle;
pub(crate) use share::Share;
pub(crate) use sort::{Sort, SpillingSort};
pub(crate) use steps::Given;
pub(crate) use store::Store;
pub(crate) use stream::Stream;

use crate::Failure;
use crate::failure::Result;

pub(crate) type Plan = Arc<dyn ExecutionPlan>;

/// `Display` gives the operator's line in EXPLAIN.
pub(crate) trait Operator: fmt::Display + Send + Sync + 'static {
    fn run(self: Arc<Self>, task: Task, out: Sink) -> impl Future<Output = Result<()>> + Send;
}

/// One partition of one operator.
#[derive(Clone)]
pub(crate) struct Task {
    pub inputs: Vec<Plan>,
    pub partition: usize,
    pub context: Arc<TaskContext>,
}

impl Task {
    /// This task's own partition of an input.
    pub fn read(&self, input: usize) -> Result<SendableRecordBatchStream> {
        Ok(self.inputs[input].execute(self.partition, self.context.clone())?)
    }

    pub fn batch_rows(&self) -> usize {
        self.context.session_config().batch_size()
    }
}

pub(crate) struct Sink(TryEmitter<RecordBatch, Failure>);

impl Sink {
    /// Empty batches are sent too: each is a chance for the task to be cancelled.
    pub async fn send(&mut self, batch: RecordBatch) {
        self.0.emit(batch).await;
    }

    pub async fn forward(&mut self, mut batches: SendableRecordBatchStream) -> Result<()> {
        while let Some(batch) = batches.try_next().await? {
            self.send(batch).await;
        }
        Ok(())
    }
}

pub(crate) fn partitions(plan: &Plan) -> usize {
    plan.properties().partitioning.partition_count()
}

/// A node of DataFusion's plan, whose batches hold the physical columns of `schema`.
pub(crate) fn node(
    operator: impl Operator,
    inputs: Vec<Plan>,
    schema: &Schema,
    partitions: usize,
) -> Plan {
    let properties = PlanProperties::new(
        EquivalenceProperties::new(layout::batch_schema(schema)),
        Partitioning::UnknownPartitioning(partitions),
        EmissionType::Both,
        Boundedness::Bounded,
    );
    Arc::new(Node { operator: Arc::new(operator), inputs, properties: Arc::new(properties) })
}

struct Node<T> {
    operator: Arc<T>,
    inputs: Vec<Plan>,
    properties: Arc<PlanProperties>,
}

impl<T: Operator> ExecutionPlan for Node<T> {
    fn name(&self) -> &str {
        "PigExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Plan> {
        self.inputs.iter().collect()
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> FusionResult<TreeNodeRecursion>,
    ) -> FusionResult<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, inputs: Vec<Plan>) -> FusionResult<Plan> {
        Ok(Arc::new(Self {
            operator: self.operator.clone(),
            inputs,
            properties: self.properties.clone(),
        }))
    }

    fn execute(
        &self,
        partition: usize,
        context: Arc<TaskContext>,
    ) -> FusionResult<SendableRecordBatchStream> {
        let (operator, task) =
            (self.operator.clone(), Task { inputs: self.inputs.clone(), partition, context });
        let batches = async_try_stream(|emitter| operator.run(task, Sink(emitter)));
        let batches = batches.map_err(DataFusionError::from).boxed();
        Ok(Box::pin(coop::cooperative(RecordBatchStreamAdapter::new(self.schema(), batches))))
    }
}

impl<T: Operator> DisplayAs for Node<T> {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.operator.fmt(f)
    }
}

impl<T: Operator> fmt::Debug for Node<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.operator.fmt(f)
    }
}
