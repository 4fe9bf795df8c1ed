//! Cluster mode, on Apache DataFusion Ballista, which schedules the tasks and shuffles their rows.
//!
//! To Ballista, each of our stages is one opaque operator (`fragment`). What it has no words for
//! goes through a small service on the scheduler's port (`desk`): users' files, progress, warnings,
//! and the news that a driver or an executor has gone.

mod desk;
mod driver;
mod executor;
mod fragment;
mod network;
mod protocol;
mod results;
mod scheduler;
mod task;
mod token;

pub use driver::Remote;
pub use executor::{Addresses, serve_executor};
pub use scheduler::serve_scheduler;
