//! One of our stages as a single operator in Ballista's plan, and its codec.

use std::fmt;
use std::sync::Arc;

use arrow::array::{AsArray, RecordBatch, UInt32Array};
use arrow::datatypes::UInt32Type;
use ballista_core::serde::BallistaPhysicalExtensionCodec;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{Result, internal_datafusion_err, internal_err};
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::{Distribution, EquivalenceProperties, Partitioning, PhysicalExpr};
use datafusion::physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, InputDistributionRequirements, PlanProperties,
};
use datafusion_proto::physical_plan::{PhysicalExtensionCodec, PhysicalProtoConverterExtension};
use pigbook_data::{Schema, layout};
use pigbook_exec::remote::{decode, encode};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::results::Results;

pub(crate) type Plan = Arc<dyn ExecutionPlan>;

/// A job as the driver submits it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Outline {
    pub head: Head,
    pub partitions: usize,
    /// One for each of the head's sources that is part of this job.
    pub inputs: Vec<Outline>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Head {
    pub run: String,
    pub stage: usize,
    pub work: ByteBuf,
    pub schema: Schema,
    pub sources: Vec<Source>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Source {
    Shuffled,
    Whole,
    /// Ballista's jobs are trees, so a stage with several readers is an earlier job.
    Earlier(Results),
}

impl Head {
    /// The sources that are children in Ballista's plan.
    fn children(&self) -> impl Iterator<Item = &Source> {
        self.sources.iter().filter(|source| !matches!(source, Source::Earlier(_)))
    }
}

impl Outline {
    /// Ballista ends a stage below a repartition or a coalesce.
    pub fn into_plan(self) -> Result<Plan> {
        let mut children = vec![numbers(self.partitions)?];
        for (source, input) in self.head.children().zip(self.inputs) {
            let last = input.head.schema.width().saturating_sub(1);
            let input = input.into_plan()?;
            children.push(match source {
                Source::Shuffled => {
                    let address = Arc::new(Column::new(input.schema().field(last).name(), last));
                    let by_address = Partitioning::Hash(vec![address], self.partitions);
                    Arc::new(RepartitionExec::try_new(input, by_address)?)
                }
                _ => Arc::new(CoalescePartitionsExec::new(input)),
            });
        }
        Fragment::plan(Arc::new(self.head), children)
    }
}

/// Each partition holds its own number. Ballista renumbers a task's partitions from zero, and
/// what it leaves of this tells the task which one it has.
fn numbers(partitions: usize) -> Result<Plan> {
    let batch = |numbers: Vec<u32>| {
        RecordBatch::try_from_iter([("partition", Arc::new(UInt32Array::from(numbers)) as _)])
    };
    let each = (0..partitions as u32).map(|number| Ok(vec![batch(vec![number])?]));
    let each = each.collect::<Result<Vec<_>>>()?;
    Ok(MemorySourceConfig::try_new_exec(&each, batch(Vec::new())?.schema(), None)?)
}

pub(crate) struct Fragment {
    pub head: Arc<Head>,
    /// The partitions' numbers, and then the inputs.
    children: Vec<Plan>,
    properties: Arc<PlanProperties>,
}

impl Fragment {
    fn plan(head: Arc<Head>, children: Vec<Plan>) -> Result<Plan> {
        let Some(numbers) = children.first() else { return internal_err!("a stage is bare") };
        let properties = PlanProperties::new(
            EquivalenceProperties::new(layout::batch_schema(&head.schema)),
            Partitioning::UnknownPartitioning(numbers.properties().partitioning.partition_count()),
            EmissionType::Both,
            Boundedness::Bounded,
        );
        Ok(Arc::new(Self { head, children, properties: Arc::new(properties) }))
    }

    /// In a task, its partition.
    pub async fn partition(&self, context: Arc<TaskContext>) -> Result<usize> {
        match &datafusion::physical_plan::collect(self.children[0].clone(), context).await?[..] {
            [only] => Ok(only.column(0).as_primitive::<UInt32Type>().value(0) as usize),
            all => internal_err!("a task has {} partitions", all.len()),
        }
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Plan> {
        self.children[1..].iter().map(|input| {
            match input.downcast_ref::<CoalescePartitionsExec>() {
                Some(coalesce) => coalesce.input(),
                None => input,
            }
        })
    }
}

impl ExecutionPlan for Fragment {
    fn name(&self) -> &str {
        "PigStage"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Plan> {
        self.children.iter().collect()
    }

    /// Ballista gives every task all of an input that is wanted as a single partition.
    fn input_distribution_requirements(&self) -> InputDistributionRequirements {
        let wanted = self.head.children().map(|source| match source {
            Source::Whole => Distribution::SinglePartition,
            _ => Distribution::UnspecifiedDistribution,
        });
        let numbers = Distribution::UnspecifiedDistribution;
        InputDistributionRequirements::new([numbers].into_iter().chain(wanted).collect())
    }

    fn benefits_from_input_partitioning(&self) -> Vec<bool> {
        vec![false; self.children.len()]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, children: Vec<Plan>) -> Result<Plan> {
        Self::plan(self.head.clone(), children)
    }

    fn execute(&self, _: usize, _: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        internal_err!("a stage runs only as the operators that a task makes of it")
    }
}

impl DisplayAs for Fragment {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// The work is left out, since it may hold the keys to a store.
impl fmt::Debug for Fragment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PigStage {}", self.head.stage)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Codec(BallistaPhysicalExtensionCodec);

/// No message of Ballista's starts so, since Protobuf has no field zero.
const OURS: u8 = 0;

impl PhysicalExtensionCodec for Codec {
    fn try_decode(
        &self,
        bytes: &[u8],
        inputs: &[Plan],
        context: &TaskContext,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<Plan> {
        let [OURS, head @ ..] = bytes else {
            return self.0.try_decode(bytes, inputs, context, converter);
        };
        let head = decode(head).map_err(|error| internal_datafusion_err!("{error}"))?;
        Fragment::plan(Arc::new(head), inputs.to_vec())
    }

    fn try_encode(
        &self,
        plan: Plan,
        bytes: &mut Vec<u8>,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<()> {
        let Some(fragment) = plan.downcast_ref::<Fragment>() else {
            return self.0.try_encode(plan, bytes, converter);
        };
        bytes.push(OURS);
        bytes.extend(encode(&fragment.head).map_err(|error| internal_datafusion_err!("{error}"))?);
        Ok(())
    }
}
