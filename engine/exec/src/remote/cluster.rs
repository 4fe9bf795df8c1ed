//! The interface that a cluster implements, and the stages that it is given to run.

use std::sync::Arc;

use datafusion_physical_plan::ExecutionPlan;
use futures::future::BoxFuture;
use pigbook_data::Schema;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::TaskReport;
use crate::ExecError;

/// A cluster that can run queries.
pub trait Cluster: Send + Sync {
    /// Opens a query. The cluster must pass the encoded configuration to
    /// `ExecutorQueryContext::unpack` on each executor.
    fn open(
        &self,
        config: Vec<u8>,
    ) -> BoxFuture<'static, Result<Arc<dyn ClusterConnection>, ExecError>>;
}

/// A connection to a cluster for one query. Dropping it stops the query's tasks and deletes their
/// output.
pub trait ClusterConnection: Send + Sync {
    fn capacity(&self) -> ClusterCapacity;

    /// Runs a stage and its inputs. `listener` receives the tasks' reports, and an error from it
    /// fails the call.
    fn run_stage(
        self: Arc<Self>,
        stage: Arc<QueryStage>,
        listener: TaskReportListener,
    ) -> BoxFuture<'static, Result<StageOutput, ExecError>>;
}

pub type TaskReportListener = Arc<dyn Fn(TaskReport) -> Result<(), ExecError> + Send + Sync>;

/// The resources of an executor or of a whole cluster.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ClusterCapacity {
    /// The number of tasks that can run at once.
    pub slots: usize,
    /// The memory that each task is guaranteed, in bytes.
    pub memory: usize,
}

/// The part of a plan between exchanges. It runs as one task for each partition.
pub struct QueryStage {
    /// An id that is unique within the query.
    pub id: usize,
    /// The serialised operators, which `ExecutorQueryContext::create_task` decodes.
    pub plan: ByteBuf,
    pub schema: Schema,
    pub partitions: usize,
    pub determinism: Determinism,
    /// An input that is not shuffled may be an input of other stages too.
    pub inputs: Vec<(InputDistribution, Arc<QueryStage>)>,
}

/// What happens if a task of a stage runs again on the same input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Determinism {
    /// It gives the same rows to the same partitions.
    Deterministic,
    /// Its rows may differ, since they depend on users' code, on memory or on the order of a shuffle.
    Indeterminate,
    /// It may write its rows to their final location a second time.
    HasSideEffects,
}

/// How the tasks of a stage read the output of an input stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum InputDistribution {
    /// The input's last column is each row's partition. Each task reads its own rows, without that
    /// column.
    Shuffled,
    /// Every task can read every partition.
    Broadcast,
}

/// A finished stage's output: a plan that reads it, and its size.
pub struct StageOutput {
    pub plan: Arc<dyn ExecutionPlan>,
    pub rows: u64,
    pub bytes: usize,
}
