//! `pigbook scheduler`: Ballista's scheduler and our control service, on one port with one token.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::task::{Context, Poll};

use ballista_core::config::TaskSchedulingPolicy;
use ballista_core::serde::protobuf::scheduler_grpc_server::SchedulerGrpcServer;
use ballista_core::utils::{default_config_producer, default_session_builder};
use ballista_scheduler::cluster::BallistaCluster;
use ballista_scheduler::config::SchedulerConfig;
use ballista_scheduler::scheduler_process::create_scheduler;
use futures::future::BoxFuture;
use futures::stream::BoxStream;
use futures::{FutureExt, StreamExt};
use pigbook_data::{Error, Result};
use pigbook_exec::remote::{decode, encode};
use pigbook_exec::runtime;
use tonic::body::Body;
use tonic::codegen::{Service, http};
use tonic::server::{Grpc, NamedService, ServerStreamingService};
use tonic::service::Routes;
use tonic::{Request, Response, Status};
use tonic_prost::ProstCodec;

use crate::control::{ControlService, ExecutorRegistry};
use crate::network::{self, GrpcServer, MAX_MESSAGE_BYTES};
use crate::protocol::{ControlResponse, PATH, SERVICE};
use crate::token::ClusterToken;

/// Runs a scheduler until SIGINT or SIGTERM. `log` receives a line for each notable event.
pub fn serve_scheduler(listen: &str, log: fn(&str)) -> Result<()> {
    let (token, threads) =
        (ClusterToken::from_environment()?, std::thread::available_parallelism());
    let runtime = runtime(threads.map_or(1, usize::from))?;
    runtime.block_on(network::until_stopped(async {
        let server = GrpcServer::bind(listen, &token, log).await?;
        let address = server.address;
        let executors = Arc::new(ExecutorRegistry::default());
        let cluster = BallistaCluster::new_memory(
            address.to_string(),
            Arc::new(default_session_builder),
            Arc::new(default_config_producer),
        );
        let config = Arc::new(config(address, executors.clone()));
        let ballista = create_scheduler(cluster, config).await.map_err(Error::bug)?;
        let tasks =
            SchedulerGrpcServer::new(ballista.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES);
        let control = ControlGrpcServer(Arc::new(ControlService::new(ballista, executors, log)));
        log(&format!("scheduler listening on {address}"));
        match server.serve(Routes::new(tasks).add_service(control)).await {}
    }))
}

fn config(address: SocketAddr, executors: Arc<ExecutorRegistry>) -> SchedulerConfig {
    SchedulerConfig {
        bind_port: address.port(),
        // Executors pull their tasks. With push scheduling, Ballista would open a port on each,
        // with no TLS.
        scheduling_policy: TaskSchedulingPolicy::PullStaged,
        on_work_available: Some(Arc::new(move |_| {
            executors.broadcast(|| ControlResponse::TasksAvailable)
        })),
        override_create_grpc_client_endpoint: Some(network::refuse_plain_connections()),
        // Turn off Ballista's timed clean-up. Executors delete a query's output when the control
        // service notifies them that it has closed.
        finished_job_data_clean_up_interval_seconds: 0,
        finished_job_state_clean_up_interval_seconds: 10,
        executor_timeout_seconds: 30,
        ..SchedulerConfig::default()
    }
}

/// Exposes [`ControlService`] as a tonic service with one server-streaming method.
#[derive(Clone)]
struct ControlGrpcServer(Arc<ControlService>);

impl NamedService for ControlGrpcServer {
    const NAME: &'static str = SERVICE;
}

impl Service<http::Request<Body>> for ControlGrpcServer {
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Self::Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        let control = self.clone();
        let response = async move {
            if request.uri().path() != PATH {
                tracing::warn!(path = request.uri().path(), "refused a request from another build");
                return Status::unimplemented("another build").into_http();
            }
            let mut grpc =
                Grpc::new(ProstCodec::new()).max_decoding_message_size(MAX_MESSAGE_BYTES);
            grpc.server_streaming(control, request).await
        };
        response.map(Ok).boxed()
    }
}

impl ServerStreamingService<Vec<u8>> for ControlGrpcServer {
    type Response = Vec<u8>;
    type ResponseStream = BoxStream<'static, Result<Vec<u8>, Status>>;
    type Future = BoxFuture<'static, Result<Response<Self::ResponseStream>, Status>>;

    fn call(&mut self, request: Request<Vec<u8>>) -> Self::Future {
        let control = self.0.clone();
        let response = async move {
            let message = decode(request.get_ref());
            let message = message.map_err(|_| Status::unimplemented("another build"))?;
            let responses = control.handle(message, request.extensions().get().copied()).await;
            let encoded = |response| encode(&response).map_err(|it| Status::internal(it.message));
            Ok(Response::new(responses.map(encoded).boxed()))
        };
        response.boxed()
    }
}
