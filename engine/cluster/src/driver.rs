//! The driver's client for a cluster. The driver is the process that runs the Pig script.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use pigbook_exec::ExecError;
use pigbook_exec::remote::{
    Cluster, ClusterCapacity, ClusterConnection, QueryStage, StageOutput, TaskReportListener,
};
use tokio::sync::Mutex;
use uuid::Uuid;

use crate::graph::StageGraph;
use crate::job::JobSpec;
use crate::network;
use crate::protocol::{
    ClientResponseStream, ControlClient, ControlRequest, ControlResponse, TaskState, TaskStatus,
    unexpected,
};
use crate::results::PartitionFetcher;
use crate::token::ClusterToken;

type Result<T> = std::result::Result<T, ExecError>;

/// A Ballista cluster, identified by its scheduler's address. Each query opens a new connection.
pub struct BallistaClusterClient(pub String);

impl Cluster for BallistaClusterClient {
    fn open(&self, config: Vec<u8>) -> BoxFuture<'static, Result<Arc<dyn ClusterConnection>>> {
        let address = self.0.clone();
        async move { Ok(Arc::new(SchedulerConnection::open(&address, config).await?) as _) }.boxed()
    }
}

/// The driver's connection to the scheduler for one query.
struct SchedulerConnection {
    id: String,
    client: ControlClient,
    token: ClusterToken,
    capacity: ClusterCapacity,
    /// Whether to compress shuffle files. It is off for a loopback scheduler, where it only costs
    /// time.
    compress: bool,
    /// Locked until a stage is complete, so that the query's jobs run one at a time.
    state: Mutex<SchedulerConnectionInner>,
}

/// The mutable state of a [`SchedulerConnection`].
struct SchedulerConnectionInner {
    responses: ClientResponseStream,
    graph: StageGraph,
}

impl SchedulerConnection {
    async fn open(address: &str, config: Vec<u8>) -> pigbook_data::Result<Self> {
        let (id, token) = (Uuid::new_v4().to_string(), ClusterToken::from_environment()?);
        let client = ControlClient::new(address, &token)?;
        let mut responses = client
            .request(&ControlRequest::Open { query: id.clone(), config: config.into() })
            .await?;
        let ControlResponse::Opened(capacity) = responses.next().await? else {
            return Err(unexpected());
        };
        tracing::info!(query = %id, scheduler = %address, slots = capacity.slots, "opened a query");
        let state =
            Mutex::new(SchedulerConnectionInner { responses, graph: StageGraph::default() });
        let compress = !network::is_loopback(address).await;
        Ok(Self { id, client, token, capacity, compress, state })
    }

    /// Submits a job, and records its tasks' outputs until it ends. If it ends because an input
    /// has been lost, that is not an error: the next job computes the input again.
    async fn run_job(
        &self,
        spec: JobSpec,
        listener: &TaskReportListener,
        SchedulerConnectionInner { responses, graph }: &mut SchedulerConnectionInner,
    ) -> Result<()> {
        let tasks: usize = spec.iter().map(|(_, partitions)| partitions.len()).sum();
        let request =
            ControlRequest::Submit { query: self.id.clone(), spec, compress: self.compress };
        let ControlResponse::Submitted { job: ours } = self.client.request_one(&request).await?
        else {
            return Err(unexpected().into());
        };
        tracing::info!(job = %ours, tasks, "submitted a job");
        let mut unreachable = BTreeMap::new();
        let outcome = loop {
            let TaskStatus { task, state, report, .. } =
                match responses.next().await.map_err(pigbook_data::Error::from)? {
                    ControlResponse::Reported(status) if status.job == ours => *status,
                    ControlResponse::Ended { job, outcome } if job == ours => break outcome,
                    // Ignore late reports from an earlier job that failed.
                    _ => continue,
                };
            let is_repeated = graph.is_repeated(task.stage, task.partition)?;
            match state {
                TaskState::Running if is_repeated => continue,
                TaskState::Running | TaskState::Failed => {}
                TaskState::Finished(output) => graph.finish(task.stage, task.partition, output),
                TaskState::FetchFailed(address, failure) => {
                    unreachable.insert(address, failure);
                    continue;
                }
            }
            listener(report).inspect_err(|failure| graph.fail(task.stage, failure.clone()))?;
        };
        tracing::info!(job = %ours, succeeded = outcome.is_ok(), "the job has ended");
        if unreachable.is_empty() {
            return Ok(outcome?);
        }
        unreachable.into_iter().try_for_each(|(address, failure)| {
            tracing::warn!(executor = %address, "the results on an executor are lost");
            if graph.discard_executor(&address) { Ok(()) } else { Err(failure) }
        })
    }
}

impl ClusterConnection for SchedulerConnection {
    fn capacity(&self) -> ClusterCapacity {
        self.capacity
    }

    fn run_stage(
        self: Arc<Self>,
        stage: Arc<QueryStage>,
        listener: TaskReportListener,
    ) -> BoxFuture<'static, Result<StageOutput>> {
        let output = async move {
            let state = &mut *self.state.lock().await;
            state.graph.add(&stage);
            while let job = state.graph.next_job(stage.id)?
                && !job.is_empty()
            {
                self.run_job(job, &listener, state).await?;
            }
            let fetcher = PartitionFetcher::new(self.token.clone(), None);
            Ok(state.graph.take_results(stage.id).open(0, &fetcher)?)
        };
        output.boxed()
    }
}
