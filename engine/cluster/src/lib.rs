//! Cluster mode, on Apache DataFusion Ballista, which schedules the tasks and serves their outputs.
//!
//! The driver decides which tasks can run (`graph`), and submits them as a job (`job`). A small gRPC
//! service on the scheduler's port (`control`) carries what Ballista does not: stages, users' files,
//! progress, warnings, and notice that a driver or an executor has disconnected.

#[cfg(test)]
mod build_id;
mod control;
mod driver;
mod executor;
mod graph;
mod job;
mod network;
mod protocol;
mod results;
mod scheduler;
mod task;
mod task_queue;
mod tls;
mod token;
mod writer;

pub use driver::BallistaClusterClient;
pub use executor::{ExecutorAddresses, serve_executor};
pub use scheduler::serve_scheduler;
