//! Runs Pig plans.
//!
//! The scan, sorts, aggregation, grouping and expression evaluator are our own, because they follow
//! Pig's rules. DataFusion supplies the `ExecutionPlan` interface, the memory pool, spill files,
//! and the operators for repartitioning, UNION, in-memory hash joins, top-k and merging sorted
//! runs.

mod attempt;
mod cache;
mod counts;
mod determinism;
mod engine;
mod error;
mod eval;
mod event;
mod export;
mod metrics;
mod operator;
mod physical;
pub mod remote;
mod run;
mod shared_scans;
mod snapshot;
mod spill_dir;
mod store;
pub mod summary;

pub use cache::VolatileResults;
pub use counts::{JoinCounts, JoinInputCounts, NodeCounts, RunCounts, RunLookup};
pub use engine::{Engine, EngineOptions, runtime};
pub use error::ExecError;
pub use event::{RunEvent, RunProgress, RunRetry};
pub use metrics::{AtomicCount, OperatorMetrics};
pub use run::{ExplainedPlans, FirstRows, PlanRunner};
pub use store::StoreRequest;
