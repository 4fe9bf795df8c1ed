//! Runs a Ballista task with Pigbook's operators, and reports its progress to the driver.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, fs};

use ballista_core::JobId;
use ballista_core::serde::protobuf::ShuffleWritePartition;
use ballista_executor::execution_engine::{ExecutionEngine, QueryStageExecutor};
use datafusion::common::Result as FusionResult;
use datafusion::common::runtime::JoinSet;
use datafusion::execution::TaskContext;
use datafusion::physical_plan::metrics::MetricsSet;
use datafusion::prelude::SessionConfig;
use parking_lot::Mutex;
use pigbook_data::Error;
use pigbook_exec::remote::{ExecutorQueryContext, TaskHandle, TaskReport};
use pigbook_exec::{Engine, ExecError};
use tokio::sync::{Notify, OnceCell};
use tokio::time::timeout;
use tracing::Instrument;
use uuid::Uuid;

use crate::job::{BallistaPlanRef, StageSpec, TaskId, TaskSlot};
use crate::protocol::{
    ControlClient, ControlRequest, ControlResponse, TaskState, TaskStatus, unexpected,
};
use crate::results::{PartitionFetcher, TaskOutput};
use crate::writer;

/// How often a task reports progress. A refused report cancels the task, so this is also the delay
/// of a cancellation.
const REPORT_INTERVAL: Duration = Duration::from_millis(200);

type Result<T> = std::result::Result<T, ExecError>;

/// The state that an executor's tasks share while it is registered with a scheduler.
pub(crate) struct ExecutorState {
    /// The address at which other machines reach this executor.
    pub address: String,
    client: ControlClient,
    engine: Arc<Engine>,
    fetcher: PartitionFetcher,
    queries: Mutex<HashMap<String, Arc<QueryResources>>>,
    /// Notified when the executor should poll the scheduler: a task has finished, or new tasks may
    /// be available.
    pub poll_notify: Notify,
}

/// One query's context and folders on this executor. The folders are deleted once the query has
/// closed and its tasks have ended.
#[derive(Default)]
struct QueryResources {
    context: OnceCell<Arc<ExecutorQueryContext>>,
    folders: Mutex<HashSet<PathBuf>>,
}

impl Drop for QueryResources {
    fn drop(&mut self) {
        self.folders.get_mut().iter().for_each(|folder| drop(fs::remove_dir_all(folder)));
    }
}

impl ExecutorState {
    pub fn new(
        address: String,
        client: ControlClient,
        engine: Arc<Engine>,
        fetcher: PartitionFetcher,
    ) -> Self {
        let (queries, poll_notify) = Default::default();
        Self { address, client, engine, fetcher, queries, poll_notify }
    }

    pub fn close(&self, query: &str) {
        let resources = self.queries.lock().remove(query);
        tokio::task::spawn_blocking(|| drop(resources));
    }

    pub fn close_all(&self) {
        self.queries.lock().clear();
    }

    fn folder(&self) -> &str {
        self.fetcher.work_folder.as_deref().unwrap_or_default()
    }

    /// Returns the name of a new folder in the work folder, which lasts as long as the query.
    fn new_folder(&self, resources: &QueryResources) -> String {
        let name = Uuid::new_v4().to_string();
        resources.folders.lock().insert(Path::new(self.folder()).join(&name));
        name
    }

    /// Returns the query's context. The first call fetches its configuration and unpacks its files.
    async fn query_context(
        &self,
        query: &str,
        resources: &QueryResources,
    ) -> Result<Arc<ExecutorQueryContext>> {
        let unpack = || async {
            let request = ControlRequest::GetConfig { query: query.to_owned() };
            let reply = self.client.request_one(&request).await.inspect_err(|_| self.close(query));
            let ControlResponse::Config(config) = reply? else { return Err(unexpected().into()) };
            let folder = Path::new(self.folder()).join(self.new_folder(resources));
            let unpack = move || ExecutorQueryContext::unpack(&config, &folder).map(Arc::new);
            self.engine.runtime()?.spawn_blocking(unpack).await.map_err(Error::bug)?
        };
        resources.context.get_or_try_init(unpack).await.cloned()
    }
}

/// The Ballista execution engine that runs each task with Pigbook's operators.
pub(crate) struct PigExecutionEngine(pub Arc<ExecutorState>);

impl ExecutionEngine for PigExecutionEngine {
    fn create_query_stage_exec(
        &self,
        job: JobId,
        _: usize,
        _: usize,
        _: Vec<usize>,
        plan: BallistaPlanRef,
        _: &str,
        _: &SessionConfig,
    ) -> FusionResult<Arc<dyn QueryStageExecutor>> {
        Ok(Arc::new(ExecutorTask { executor: self.0.clone(), job, plan }))
    }
}

/// One Ballista task: one partition of one stage.
struct ExecutorTask {
    executor: Arc<ExecutorState>,
    job: JobId,
    /// Ballista's plan, which only holds the task's slot.
    plan: BallistaPlanRef,
}

#[tonic::async_trait]
impl QueryStageExecutor for ExecutorTask {
    /// Runs the task. Its output and its error go only to the driver: Ballista would log the error
    /// on the scheduler, which does not know the secrets to mask in it.
    async fn execute_query_stage(
        &self,
        _: usize,
        context: Arc<TaskContext>,
    ) -> FusionResult<Vec<ShuffleWritePartition>> {
        let (id, spec) = self.assignment(context.clone()).await?;
        let fetcher = self.executor.fetcher.for_task();
        let (outcome, report) = match self.start(&id, spec, fetcher.clone(), &context).await {
            Ok((running, mut handle)) => {
                let outcome = self.wait_for_completion(&id, running, &mut handle).await;
                let report = handle.final_report(outcome.as_ref().err().cloned());
                (outcome, report)
            }
            Err(failure) => (Err(failure.clone()), failure.into()),
        };
        let succeeded = outcome.is_ok();
        tracing::debug!(succeeded, stage = id.stage, partition = id.partition, "{self} has ended");
        let state = match (outcome, fetcher.unreachable.get()) {
            (Ok(output), _) => TaskState::Finished(output),
            (Err(failure), Some(address)) => TaskState::FetchFailed(address.clone(), failure),
            (Err(_), None) => TaskState::Failed,
        };
        self.send_report(&id, state, report).await?;
        let failed = || ExecError::from(Error::new("the task failed; see its driver")).into();
        succeeded.then(Vec::new).ok_or_else(failed)
    }

    /// Returns no metrics, because the control service carries ours while the task is running.
    fn collect_plan_metrics(&self) -> Vec<MetricsSet> {
        Vec::new()
    }
}

/// A spawned Tokio task that is aborted when this value is dropped.
type AbortOnDrop<T> = JoinSet<Result<T>>;

impl ExecutorTask {
    /// Asks the scheduler which task this is.
    async fn assignment(&self, context: Arc<TaskContext>) -> Result<(TaskId, StageSpec)> {
        let slot = TaskSlot::of(&self.plan, context).await?;
        let (query, executor) = (slot.query.clone(), self.executor.address.clone());
        match self.executor.client.request_one(&ControlRequest::GetTask { slot, executor }).await? {
            ControlResponse::Task(spec, partition) => {
                Ok((TaskId { query, stage: spec.id, partition }, spec))
            }
            _ => Err(unexpected().into()),
        }
    }

    async fn start(
        &self,
        TaskId { query, stage, partition }: &TaskId,
        spec: StageSpec,
        fetcher: PartitionFetcher,
        given: &Arc<TaskContext>,
    ) -> Result<(AbortOnDrop<TaskOutput>, TaskHandle)> {
        let (executor, stage, partition) = (&self.executor, *stage, *partition);
        let resources = executor.queries.lock().entry(query.clone()).or_default().clone();
        let query_context = executor.query_context(query, &resources).await?;
        let config = given.session_config().clone().with_batch_size(query_context.batch_rows);
        let (runtime, shuffle) = (executor.engine.runtime()?.handle(), spec.shuffle_partitions);
        let schema = spec.schema.clone();
        // Build the plan on the engine's threads, since only their stacks suffice for a deep plan.
        let prepare = move || {
            let inputs = spec.inputs.iter().map(|input| input.open(partition, &fetcher));
            let inputs = inputs.collect::<pigbook_data::Result<Vec<_>>>()?;
            query_context.create_task((stage, partition), &spec.plan, &inputs)
        };
        let (plan, handle) = runtime.spawn_blocking(prepare).await.map_err(Error::bug)??;
        let context = executor.engine.task_context(config, handle.env())?;
        let (address, folder) = (executor.address.clone(), executor.new_folder(&resources));
        let output = TaskOutput { executor: address, folder, ..TaskOutput::default() };
        let work_folder = executor.folder().to_owned();
        let work = async move {
            let (batches, place) = (plan.execute(0, context.clone())?, (&*work_folder, output));
            let written = writer::write(batches, (&schema, shuffle), place, &context).await;
            drop(resources);
            written
        };
        let span = tracing::info_span!("task", job = %self.job, stage, partition);
        span.in_scope(|| tracing::debug!("starting the task"));
        let mut running = JoinSet::new();
        running.spawn_on(work.instrument(span), runtime);
        Ok((running, handle))
    }

    /// Waits for the task's plan and then its UDFs to finish, reporting progress meanwhile.
    async fn wait_for_completion<T: 'static>(
        &self,
        id: &TaskId,
        work: AbortOnDrop<T>,
        handle: &mut TaskHandle,
    ) -> Result<T> {
        let written = self.wait_reporting(id, work, handle).await?;
        let mut finishing = JoinSet::new();
        finishing.spawn_blocking(handle.finisher());
        self.wait_reporting(id, finishing, handle).await?;
        Ok(written)
    }

    async fn wait_reporting<T: 'static>(
        &self,
        id: &TaskId,
        mut work: AbortOnDrop<T>,
        about: &TaskHandle,
    ) -> Result<T> {
        loop {
            match timeout(REPORT_INTERVAL, work.join_next()).await {
                Ok(joined) => return joined.ok_or_else(unexpected)?.map_err(Error::bug)?,
                Err(_) => self.send_report(id, TaskState::Running, about.progress()).await?,
            }
        }
    }

    async fn send_report(&self, id: &TaskId, state: TaskState, report: TaskReport) -> Result<()> {
        let status =
            TaskStatus { job: self.job.as_str().to_owned(), task: id.clone(), state, report };
        self.executor.client.request_one(&ControlRequest::Report(Box::new(status))).await?;
        Ok(())
    }
}

impl Drop for ExecutorTask {
    /// Triggers a poll, which sends the scheduler the task status that Ballista has just queued.
    fn drop(&mut self) {
        self.executor.poll_notify.notify_one();
    }
}

impl fmt::Display for ExecutorTask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a task of job {}", self.job)
    }
}

impl fmt::Debug for ExecutorTask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
