//! A job: tasks that can all run now, because their inputs are complete.
//!
//! Ballista only gives each task a free thread. Its plan has one partition for each task, with one
//! row that is a [`TaskSlot`], and the executor asks the control service what to run in it.

use std::sync::Arc;

use arrow::array::{AsArray, BinaryArray, RecordBatch};
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::execution::TaskContext;
use datafusion::physical_plan::{ExecutionPlan, collect};
use pigbook_data::{Error, Result, Schema};
use pigbook_exec::remote::{decode, encode};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::results::StageResults;

pub(crate) type BallistaPlanRef = Arc<dyn ExecutionPlan>;

/// The stages of a job, each with the partitions that are to be computed.
pub(crate) type JobSpec = Vec<(StageSpec, Vec<usize>)>;

/// One stage: its serialised operators, and where its inputs are.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StageSpec {
    pub id: usize,
    pub plan: ByteBuf,
    /// The columns that are written, which leave out the one that holds a shuffle's partitions.
    pub schema: Schema,
    /// The number of partitions among which each task divides its rows, if the output is shuffled.
    pub shuffle_partitions: Option<usize>,
    pub inputs: Vec<StageResults>,
}

/// Names one partition of one stage of a query.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct TaskId {
    pub query: String,
    pub stage: usize,
    pub partition: usize,
}

/// The place of one task in a job of a query.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct TaskSlot {
    pub query: String,
    /// How many jobs the query had submitted with this one.
    pub job_number: usize,
    pub index: usize,
}

impl TaskSlot {
    /// Returns Ballista's plan for a job of `tasks` tasks.
    pub fn plan(query: &str, job_number: usize, tasks: usize) -> Result<BallistaPlanRef> {
        let batch = |rows: &[Vec<u8>]| {
            let column = Arc::new(BinaryArray::from_iter_values(rows));
            RecordBatch::try_from_iter([("task", column as _)])
        };
        let slot = |index| Self { query: query.to_owned(), job_number, index };
        let partition = |index| Ok(vec![batch(&[encode(&slot(index))?])?]);
        let partitions = (0..tasks).map(partition).collect::<Result<Vec<_>>>()?;
        let plan = MemorySourceConfig::try_new_exec(&partitions, batch(&[])?.schema(), None);
        Ok(plan.map_err(Error::bug)?)
    }

    /// Reads a task's slot from the part of [`Self::plan`] that Ballista has given to the task, below
    /// its own writer.
    pub async fn of(writer: &BallistaPlanRef, context: Arc<TaskContext>) -> Result<Self> {
        let foreign = || Error::new("this executor runs only Pigbook's own jobs");
        let [input] = writer.children()[..] else { return Err(foreign()) };
        let batches = collect(input.clone(), context).await.map_err(Error::bug)?;
        let [batch] = &batches[..] else { return Err(foreign()) };
        let slots = batch.columns().first().and_then(|column| column.as_binary_opt::<i32>());
        decode(slots.and_then(|slots| slots.iter().next()?).ok_or_else(foreign)?)
    }
}
