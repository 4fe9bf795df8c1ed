//! Distributed execution, independent of the system that schedules tasks and shuffles rows.
//!
//! The driver splits a plan into [`QueryStage`]s and submits them to a [`Cluster`]. On an executor,
//! an [`ExecutorQueryContext`] deserialises the stage for each task, which sends back
//! [`TaskReport`]s.

mod cluster;
mod codec;
mod driver;
mod executor;
mod plan_node;
mod status;

pub use cluster::{
    Cluster, ClusterCapacity, ClusterConnection, Determinism, InputDistribution, QueryStage,
    StageOutput, TaskReportListener,
};
pub use codec::{decode, encode};
pub(crate) use driver::DistributedQuery;
pub use executor::{ExecutorQueryContext, TaskHandle};
pub use status::TaskReport;

pub use crate::operator::{next_chunk, scatter};
