//! The control service's messages and its client. Each request gets a stream of responses.

use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use pigbook_data::{Error, Result};
use pigbook_exec::ExecError;
use pigbook_exec::remote::{ClusterCapacity, TaskReport, decode, encode};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use tonic::codegen::http::uri::PathAndQuery;
use tonic::transport::Channel;
use tonic::{Code, Request, Status};
use tonic_prost::ProstCodec;

use crate::job::{JobSpec, StageSpec, TaskId, TaskSlot};
use crate::network::{self, MAX_MESSAGE_BYTES};
use crate::results::TaskOutput;
use crate::tls::HandshakeFailure;
use crate::token::{self, ClusterToken};

pub(crate) const SERVICE: &str = "pigbook.Control";
/// The gRPC method's path. It contains the version and a hash of the engine's source, so that a
/// scheduler refuses any driver or executor whose serialised plans could differ from its own.
pub(crate) const PATH: &str =
    concat!("/pigbook.Control/", env!("CARGO_PKG_VERSION"), "-", env!("PIGBOOK_BUILD_ID"));

/// A request from a driver or an executor to the scheduler's control service.
#[derive(Serialize, Deserialize)]
pub(crate) enum ControlRequest {
    /// Opens a query for a driver. It stays open until the driver closes the response stream.
    Open { query: String, config: ByteBuf },
    /// Submits one job of an open query.
    Submit { query: String, spec: JobSpec, compress: bool },
    /// Registers an executor. It stays registered until it closes the response stream.
    Register { executor: String, capacity: ClusterCapacity },
    /// Fetches a query's encoded `QueryConfig` for an executor.
    GetConfig { query: String },
    /// Asks what the executor at this address is to run in a slot that Ballista has given it.
    GetTask { slot: TaskSlot, executor: String },
    /// Forwards a task's report to its driver. It is refused once the job has ended, which makes
    /// the task stop.
    Report(Box<TaskStatus>),
}

/// What a task tells its driver.
#[derive(Serialize, Deserialize)]
pub(crate) struct TaskStatus {
    pub job: String,
    pub task: TaskId,
    pub state: TaskState,
    pub report: TaskReport,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum TaskState {
    Running,
    Finished(TaskOutput),
    /// The task's report has the error.
    Failed,
    /// An input could not be read from the executor at this address.
    FetchFailed(String, ExecError),
}

/// A response or notification from the control service.
#[derive(Serialize, Deserialize)]
pub(crate) enum ControlResponse {
    Opened(ClusterCapacity),
    Submitted {
        job: String,
    },
    Reported(Box<TaskStatus>),
    Ended {
        job: String,
        outcome: Result<()>,
    },
    /// An executor is registered. The string is its IP address as the scheduler sees it.
    Registered(String),
    TasksAvailable,
    Closed {
        query: String,
    },
    Config(ByteBuf),
    /// A stage, and the partition of it to compute.
    Task(StageSpec, usize),
    ReportAccepted,
    Refused(Error),
}

/// A failed call to the scheduler, classified by whether a retry could succeed.
pub(crate) enum RpcError {
    Transient(Error),
    Permanent(Error),
}

impl From<RpcError> for Error {
    fn from((RpcError::Transient(error) | RpcError::Permanent(error)): RpcError) -> Self {
        error
    }
}

/// A client for the scheduler's control service.
#[derive(Clone)]
pub(crate) struct ControlClient {
    pub address: String,
    pub channel: Channel,
}

/// The responses to one request, as the client receives them.
pub(crate) struct ClientResponseStream(BoxStream<'static, Result<ControlResponse, RpcError>>);

impl ControlClient {
    /// Creates a client, which connects when it sends its first request.
    pub fn new(address: &str, token: &ClusterToken) -> Result<Self> {
        let channel = network::channel(address, token)?;
        Ok(Self { address: address.to_owned(), channel })
    }

    pub async fn request(
        &self,
        request: &ControlRequest,
    ) -> Result<ClientResponseStream, RpcError> {
        let message = Request::new(encode(request).map_err(RpcError::Permanent)?);
        let mut grpc = tonic::client::Grpc::new(self.channel.clone())
            .max_decoding_message_size(MAX_MESSAGE_BYTES);
        let address = self.address.clone();
        let to_error = |status| rpc_error(&self.address, "cannot reach", &status);
        grpc.ready().await.map_err(|error| to_error(Status::from_error(error.into())))?;
        let (path, codec) =
            (PathAndQuery::from_static(PATH), ProstCodec::<Vec<u8>, Vec<u8>>::new());
        let responses = grpc.server_streaming(message, path, codec).await.map_err(to_error)?;
        let ended = futures::stream::iter([Err(Status::unavailable("it has stopped"))]);
        let responses = (responses.into_inner().chain(ended))
            .map_err(move |status| self::rpc_error(&address, "lost", &status))
            .map(|bytes| match decode(&bytes?).map_err(RpcError::Permanent)? {
                ControlResponse::Refused(error) => Err(RpcError::Permanent(error)),
                response => Ok(response),
            });
        Ok(ClientResponseStream(responses.boxed()))
    }

    /// Sends a request that has exactly one response, and returns that response.
    pub async fn request_one(&self, request: &ControlRequest) -> Result<ControlResponse> {
        Ok(self.request(request).await?.next().await?)
    }
}

impl ClientResponseStream {
    pub async fn next(&mut self) -> Result<ControlResponse, RpcError> {
        self.0.next().await.unwrap_or_else(|| Err(RpcError::Permanent(unexpected())))
    }
}

pub(crate) fn unexpected() -> Error {
    Error::bug("the scheduler's response does not match the request")
}

fn rpc_error(address: &str, verb: &str, status: &Status) -> RpcError {
    match (network::causes(status).find_map(HandshakeFailure::of), status.code()) {
        (Some(HandshakeFailure::OtherToken), _) => RpcError::Permanent(
            Error::new(format!("the token is wrong or missing for the scheduler at {address}"))
                .hint(format!(
                    "run as the user who started it, or set {} to the secret that it has",
                    token::VARIABLE
                )),
        ),
        (Some(HandshakeFailure::OtherProtocol), _) | (_, Code::Unimplemented) => {
            RpcError::Permanent(
                Error::new(format!(
                    "{address} is not a scheduler of this build of Pigbook ({}, build {})",
                    env!("CARGO_PKG_VERSION"),
                    env!("PIGBOOK_BUILD_ID")
                ))
                .hint("install the same build for the scheduler, the executors and the driver"),
            )
        }
        _ => {
            let cause = network::root_cause(status);
            RpcError::Transient(
                Error::new(format!("{verb} the scheduler at {address}: {cause}")).hint(
                    "start it with `pigbook scheduler`, or SET pigbook.scheduler '' to run here",
                ),
            )
        }
    }
}
