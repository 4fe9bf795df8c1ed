//! `pigbook executor`: polls the scheduler for tasks, and serves their output on one port.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use arrow_flight::flight_service_server::FlightServiceServer;
use ballista_core::extension::SessionConfigExt;
use ballista_core::serde::BallistaCodec;
use ballista_core::serde::protobuf::scheduler_grpc_client::SchedulerGrpcClient;
use ballista_core::utils::default_config_producer;
use ballista_executor::execution_loop::poll_loop;
use ballista_executor::executor::Executor;
use ballista_executor::executor_process::{ExecutorProcessConfig, structure_executor_metadata};
use ballista_executor::flight_service::BallistaFlightService;
use ballista_executor::health::ExecutorHealth;
use ballista_executor::metrics::LoggingMetricsCollector;
use datafusion::execution::runtime_env::RuntimeEnv;
use futures::TryFutureExt;
use pigbook_data::{Error, Result};
use pigbook_exec::remote::ClusterCapacity;
use pigbook_exec::{Engine, EngineOptions, runtime};
use pigbook_storage::ScratchDir;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use tonic::service::Routes;
use uuid::Uuid;

use crate::network::{self, GrpcServer, MAX_MESSAGE_BYTES};
use crate::protocol::{
    ClientResponseStream, ControlClient, ControlRequest, ControlResponse, RpcError, unexpected,
};
use crate::results::PartitionFetcher;
use crate::task::{ExecutorState, PigExecutionEngine};
use crate::token::ClusterToken;

const RETRY_INTERVAL: Duration = Duration::from_millis(250);

/// The network addresses given to `pigbook executor`, each as `HOST:PORT`.
pub struct ExecutorAddresses {
    pub scheduler: String,
    pub listen: String,
    /// The address that other machines use to reach this executor, if it differs from `listen`.
    pub advertise: Option<String>,
}

/// Runs an executor until SIGINT or SIGTERM. `log` receives a line for each notable event.
pub fn serve_executor(
    addresses: &ExecutorAddresses,
    options: EngineOptions,
    log: fn(&str),
) -> Result<()> {
    let capacity =
        ClusterCapacity { slots: options.threads, memory: options.memory / options.threads };
    let (token, workspace) = (ClusterToken::from_environment()?, ScratchDir::new()?);
    let folder = workspace.path().to_str().map(str::to_owned);
    let folder = folder.ok_or_else(|| Error::new("the path in TMPDIR is not valid UTF-8"))?;
    addresses.advertise.as_deref().map(network::host_and_port).transpose()?;
    // Tasks run on the engine's threads. The network has its own runtime, so that it responds even
    // when every task thread is busy.
    let (engine, runtime) = (Arc::new(Engine::new(options)?), runtime(2)?);
    let served = runtime.block_on(network::until_stopped(async {
        let scheduler = &addresses.scheduler;
        let client = ControlClient::new(scheduler, &token)?;
        if !token.is_explicit && !network::is_loopback(scheduler).await {
            return Err(ClusterToken::missing(&format!("taking work from {scheduler}")));
        }
        let server = GrpcServer::bind(&addresses.listen, &token, log).await?;
        let bound = server.address;
        let results = FlightServiceServer::new(BallistaFlightService::new(folder.clone()));
        log(&format!("executor listening on {bound}"));
        let process =
            ExecutorProcess { addresses, bound, capacity, client, engine, folder, token, log };
        tokio::select! {
            never = server.serve(Routes::new(results)) => match never {},
            error = process.stay_registered() => Err(error),
        }
    }));
    runtime.shutdown_timeout(Duration::from_secs(1));
    served
}

/// A running executor: its addresses, its engine and its client for the scheduler.
struct ExecutorProcess<'a> {
    addresses: &'a ExecutorAddresses,
    bound: SocketAddr,
    capacity: ClusterCapacity,
    client: ControlClient,
    engine: Arc<Engine>,
    folder: String,
    token: ClusterToken,
    log: fn(&str),
}

impl ExecutorProcess<'_> {
    /// Registers with the scheduler, and again whenever the connection is lost. It returns only on
    /// a permanent error.
    async fn stay_registered(&self) -> Error {
        let mut last_error = String::new();
        loop {
            match self.register().await {
                Err(RpcError::Permanent(error)) => return error,
                Err(RpcError::Transient(error)) if error.message != last_error => {
                    (self.log)(&format!("{error}; trying again"));
                    last_error = error.message;
                }
                _ => {}
            }
            sleep(RETRY_INTERVAL).await;
        }
    }

    /// Registers with the scheduler and runs tasks until the connection is lost. Each registration
    /// uses a new id, so that the scheduler reassigns any task that the old connection missed.
    async fn register(&self) -> Result<(), RpcError> {
        let (id, capacity) = (Uuid::new_v4().to_string(), self.capacity);
        let request = ControlRequest::Register { executor: id.clone(), capacity };
        let mut responses = self.client.request(&request).await?;
        let ControlResponse::Registered(seen_as) = responses.next().await? else {
            return Err(RpcError::Permanent(unexpected()));
        };
        (self.log)(&format!("joined the scheduler at {}", self.client.address));
        let fetcher = PartitionFetcher::new(self.token.clone(), Some(self.folder.clone()));
        let address = self.advertised_address(&seen_as).map_err(RpcError::Permanent)?;
        let (client, engine) = (self.client.clone(), self.engine.clone());
        let state = Arc::new(ExecutorState::new(address, client, engine, fetcher));
        let executor = self.ballista_executor(id, &state).map_err(RpcError::Permanent)?;
        let scheduler = SchedulerGrpcClient::new(self.client.channel.clone())
            .max_decoding_message_size(MAX_MESSAGE_BYTES);
        let codec: BallistaCodec = BallistaCodec::default();
        let (poll, health) = (Arc::new(Notify::new()), ExecutorHealth::new());
        let polling = poll_loop(scheduler, executor, codec, Some(poll.clone()), None, health);
        let ended = tokio::select! {
            ended = polling.map_err(|error| RpcError::Transient(Error::new(error.to_string()))) => ended,
            ended = handle_notifications(&mut responses, &state) => ended,
            ended = poll_with_backoff(&state.poll_notify, &poll) => ended,
        };
        state.close_all();
        ended
    }

    /// Returns the address at which others reach this executor. `seen_as` is this machine's IP
    /// address as the scheduler sees it.
    fn advertised_address(&self, seen_as: &str) -> Result<String> {
        let ip = match self.bound.ip() {
            any if any.is_unspecified() => seen_as.parse::<IpAddr>().map_err(Error::bug)?,
            ip => ip,
        };
        if ip.is_loopback() && !seen_as.parse().is_ok_and(|it: IpAddr| it.is_loopback()) {
            (self.log)("warning: other machines cannot fetch results from loopback; see --listen");
        }
        let own = SocketAddr::new(ip, self.bound.port()).to_string();
        Ok(self.addresses.advertise.clone().unwrap_or(own))
    }

    fn ballista_executor(&self, id: String, state: &Arc<ExecutorState>) -> Result<Arc<Executor>> {
        let (name, port) = network::host_and_port(&state.address)?;
        let options = ExecutorProcessConfig {
            executor_id: id,
            external_host: Some(name.to_owned()),
            port,
            grpc_port: port,
            ..ExecutorProcessConfig::default()
        };
        let (slots, refuse) = (self.capacity.slots, network::refuse_plain_connections());
        let config =
            default_config_producer().with_ballista_override_create_grpc_client_endpoint(refuse);
        Ok(Arc::new(Executor::new(
            structure_executor_metadata(&Arc::new(options), slots as u32),
            &self.folder,
            Arc::new(|_| Ok(Arc::new(RuntimeEnv::default()))),
            Arc::new(move || config.clone()),
            Arc::default(),
            Arc::new(LoggingMetricsCollector::default()),
            slots,
            Arc::new(PigExecutionEngine(state.clone())),
        )))
    }
}

/// Handles the scheduler's notifications: a query has closed, or tasks may be available.
async fn handle_notifications(
    responses: &mut ClientResponseStream,
    state: &ExecutorState,
) -> Result<(), RpcError> {
    loop {
        match responses.next().await? {
            ControlResponse::Closed { query } => state.close(&query),
            _ => state.poll_notify.notify_one(),
        }
    }
}

/// Makes the executor poll for tasks: at once after each wake-up, and then with exponential
/// backoff. A wake-up can arrive just before the scheduler has the task ready.
async fn poll_with_backoff(wake_up: &Notify, poll: &Notify) -> Result<(), RpcError> {
    const MIN_PAUSE: Duration = Duration::from_millis(1);
    const MAX_PAUSE: Duration = Duration::from_secs(1);
    let mut pause = MIN_PAUSE;
    loop {
        poll.notify_one();
        let was_woken = timeout(pause, wake_up.notified()).await.is_ok();
        pause = if was_woken { MIN_PAUSE } else { MAX_PAUSE.min(pause * 2) };
    }
}
