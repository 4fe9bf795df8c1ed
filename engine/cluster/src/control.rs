//! The control service, which tracks the scheduler's queries and executors. A query or executor
//! stays registered while its gRPC stream is open. Closing the stream removes it.

use std::collections::{HashMap, HashSet};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use ballista_core::config::{
    BALLISTA_SCHEDULER_MAX_PARTITIONS_PER_TASK, BALLISTA_SHUFFLE_COMPRESSION_CODEC,
};
use ballista_core::serde::protobuf::job_status::Status;
use ballista_core::serde::protobuf::scheduler_grpc_server::SchedulerGrpc;
use ballista_core::serde::protobuf::{ExecutorStoppedParams, JobStatus};
use ballista_core::utils::default_config_producer;
use ballista_scheduler::scheduler_server::SchedulerServer;
use datafusion_proto::protobuf::{LogicalPlanNode, PhysicalPlanNode};
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryFutureExt};
use parking_lot::Mutex;
use pigbook_data::{Error, Result};
use pigbook_exec::remote::ClusterCapacity;
use serde_bytes::ByteBuf;
use tokio::sync::mpsc::{self, Receiver, UnboundedSender};
use tokio::sync::watch;

use crate::job::{JobSpec, TaskSlot};
use crate::protocol::{ControlRequest, ControlResponse};
use crate::task_queue::TaskQueue;

/// How long a query waits for an executor to register before it fails.
const EXECUTOR_TIMEOUT: Duration = Duration::from_secs(10);

type BallistaScheduler = SchedulerServer<LogicalPlanNode, PhysicalPlanNode>;
/// The responses to one request, as the server produces them.
type ServerResponseStream = BoxStream<'static, ControlResponse>;
/// The sending end of a client's response stream.
type ResponseSender = UnboundedSender<ControlResponse>;

/// The registered executors by id, each with its capacity and its response stream.
#[derive(Default)]
pub(crate) struct ExecutorRegistry(
    watch::Sender<HashMap<String, (ClusterCapacity, ResponseSender)>>,
);

impl ExecutorRegistry {
    pub fn broadcast(&self, responses: impl Fn() -> ControlResponse) {
        self.0.borrow().values().for_each(|(_, sender)| drop(sender.send(responses())));
    }

    /// Returns the cluster's total task slots and the least memory of any slot. If no executor is
    /// registered, it waits up to `EXECUTOR_TIMEOUT` for one.
    async fn capacity(&self) -> Result<ClusterCapacity> {
        let mut executors = self.0.subscribe();
        let present =
            tokio::time::timeout(EXECUTOR_TIMEOUT, executors.wait_for(|it| !it.is_empty())).await;
        let Ok(Ok(present)) = present else {
            let waited = EXECUTOR_TIMEOUT.as_secs();
            let error = Error::new(format!("the cluster has had no executor for {waited} seconds"));
            return Err(error.hint("start one with `pigbook executor --scheduler HOST:PORT`"));
        };
        let each = || present.values().map(|(capacity, _)| capacity);
        let memory = each().map(|it| it.memory).min().unwrap_or_default();
        Ok(ClusterCapacity { slots: each().map(|it| it.slots).sum(), memory })
    }

    /// Returns an error once the cluster has had no executor for `EXECUTOR_TIMEOUT`.
    async fn no_executors_error(&self) -> Error {
        loop {
            drop(self.0.subscribe().wait_for(HashMap::is_empty).await);
            if let Err(error) = self.capacity().await {
                return error;
            }
        }
    }
}

/// Pigbook's own gRPC service on the scheduler. It submits jobs to Ballista, and relays what
/// Ballista does not carry between drivers and executors.
pub(crate) struct ControlService {
    ballista: BallistaScheduler,
    executors: Arc<ExecutorRegistry>,
    queries: Mutex<HashMap<String, RegisteredQuery>>,
    log: fn(&str),
}

/// A query that a driver has opened, with its encoded `QueryConfig`.
struct RegisteredQuery {
    config: ByteBuf,
    driver: ResponseSender,
    /// The number of jobs so far, and the tasks of the latest.
    job_number: usize,
    tasks: TaskQueue,
    /// The ids of the query's jobs that have ended. Reports from their tasks are refused.
    ended_jobs: HashSet<String>,
}

impl ControlService {
    pub fn new(
        ballista: BallistaScheduler,
        executors: Arc<ExecutorRegistry>,
        log: fn(&str),
    ) -> Self {
        Self { ballista, executors, queries: Mutex::default(), log }
    }

    pub async fn handle(
        self: Arc<Self>,
        request: ControlRequest,
        from: Option<SocketAddr>,
    ) -> ServerResponseStream {
        let once = |response| stream::iter([response]).boxed();
        let responses = match request {
            ControlRequest::Open { query, config } => self.open(query, config).await,
            ControlRequest::Register { executor, capacity } => {
                let from = from.map(|address| address.ip().to_canonical().to_string());
                Ok(self.register(executor, capacity, from.unwrap_or_default()))
            }
            ControlRequest::Submit { query, spec, compress } => {
                self.submit(query, spec, compress).await.map(once)
            }
            ControlRequest::GetConfig { query } => self.with_query(&query, |query| {
                Some(once(ControlResponse::Config(query.config.clone())))
            }),
            ControlRequest::GetTask { slot, executor } => self.with_query(&slot.query, |query| {
                (slot.job_number == query.job_number).then_some(())?;
                let (stage, partition) = query.tasks.assign(slot.index, &executor)?;
                Some(once(ControlResponse::Task(stage, partition)))
            }),
            ControlRequest::Report(status) => {
                self.with_query(&status.task.query.clone(), |query| {
                    (!query.ended_jobs.contains(&status.job)).then_some(())?;
                    query.driver.send(ControlResponse::Reported(status)).ok()?;
                    Some(once(ControlResponse::ReportAccepted))
                })
            }
        };
        responses.unwrap_or_else(|error| once(ControlResponse::Refused(error)))
    }

    fn with_query<T>(
        &self,
        query: &str,
        work: impl FnOnce(&mut RegisteredQuery) -> Option<T>,
    ) -> Result<T> {
        let result = self.queries.lock().get_mut(query).and_then(work);
        result.ok_or_else(|| Error::new("the job is over"))
    }

    async fn open(self: Arc<Self>, query: String, config: ByteBuf) -> Result<ServerResponseStream> {
        let (driver, responses) =
            response_channel(ControlResponse::Opened(self.executors.capacity().await?));
        tracing::info!(query = %query, "a driver has opened a query");
        let (job_number, tasks, ended_jobs) = Default::default();
        let entry =
            RegisteredQuery { config, driver: driver.clone(), job_number, tasks, ended_jobs };
        self.queries.lock().insert(query.clone(), entry);
        tokio::spawn(async move {
            driver.closed().await;
            tracing::info!(query = %query, "the query has closed");
            self.queries.lock().remove(&query);
            self.executors.broadcast(|| ControlResponse::Closed { query: query.clone() });
        });
        Ok(responses)
    }

    fn register(
        self: Arc<Self>,
        executor_id: String,
        capacity: ClusterCapacity,
        from: String,
    ) -> ServerResponseStream {
        (self.log)(&format!("an executor at {from} has joined, with {} thread(s)", capacity.slots));
        let (executor, responses) = response_channel(ControlResponse::Registered(from.clone()));
        let entry = (capacity, executor.clone());
        self.executors.0.send_modify(|all| drop(all.insert(executor_id.clone(), entry)));
        tokio::spawn(async move {
            executor.closed().await;
            self.executors.0.send_modify(|all| drop(all.remove(&executor_id)));
            let stopped = ExecutorStoppedParams { executor_id, reason: "gone".to_owned() };
            drop(self.ballista.executor_stopped(tonic::Request::new(stopped)).await);
            (self.log)(&format!("an executor at {from} has left"));
            self.executors.broadcast(|| ControlResponse::TasksAvailable);
        });
        responses
    }

    async fn submit(
        self: Arc<Self>,
        query: String,
        job: JobSpec,
        compress: bool,
    ) -> Result<ControlResponse> {
        const STATUSES: usize = 4096;
        let (driver, number, slots) = self.with_query(&query, |query| {
            (query.job_number, query.tasks) = (query.job_number + 1, TaskQueue::new(job));
            Some((query.driver.clone(), query.job_number, query.tasks.slots()))
        })?;
        let plan = TaskSlot::plan(&query, number, slots)?;
        let config = default_config_producer()
            .with_target_partitions(1)
            .set_usize(BALLISTA_SCHEDULER_MAX_PARTITIONS_PER_TASK, 1)
            .set_str(BALLISTA_SHUFFLE_COMPRESSION_CODEC, if compress { "lz4" } else { "none" });
        let sessions = &self.ballista.state.session_manager;
        let session =
            sessions.create_or_update_session(&query, &config).map_err(Error::bug).await?;
        let (sender, statuses) = mpsc::channel(STATUSES);
        let job = self.ballista.submit_physical_plan(&query, session, plan, Some(sender));
        let job: String = job.await.map_err(Error::bug)?.into();
        tracing::info!(query = %query, %job, "submitted a job");
        tokio::spawn(self.watch_job(query, job.clone(), driver, statuses));
        Ok(ControlResponse::Submitted { job })
    }

    /// Waits for a job to end, cancels it if it failed, and sends the outcome to the driver.
    async fn watch_job(
        self: Arc<Self>,
        query: String,
        job: String,
        driver: ResponseSender,
        statuses: Receiver<JobStatus>,
    ) {
        let outcome = tokio::select! {
            outcome = outcome(statuses) => outcome,
            error = self.executors.no_executors_error() => Err(error),
            () = driver.closed() => Err(Error::new("its driver has left")),
        };
        drop(self.with_query(&query, |query| Some(query.ended_jobs.insert(job.clone()))));
        if outcome.is_err() {
            drop(self.ballista.cancel_job(job.as_str().into()).await);
        }
        let end = if outcome.is_ok() { "has succeeded" } else { "has failed or been cancelled" };
        (self.log)(&format!("job {job} {end}"));
        drop(driver.send(ControlResponse::Ended { job, outcome }));
    }
}

/// Waits for a job's final status.
async fn outcome(mut statuses: Receiver<JobStatus>) -> Result<()> {
    while let Some(status) = statuses.recv().await {
        match status.status {
            Some(Status::Successful(_)) => return Ok(()),
            Some(Status::Failed(job)) => {
                return Err(Error::new(format!("the cluster's job failed: {}", job.error.trim())));
            }
            _ => {}
        }
    }
    Err(Error::bug("the scheduler has forgotten a job"))
}

/// Returns a response stream that starts with `first`, and a sender for further responses.
fn response_channel(first: ControlResponse) -> (ResponseSender, ServerResponseStream) {
    let (sender, mut receiver) = mpsc::unbounded_channel();
    let rest = stream::poll_fn(move |context| receiver.poll_recv(context));
    (sender, stream::iter([first]).chain(rest).boxed())
}
