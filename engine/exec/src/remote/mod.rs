//! Running on a cluster, whatever schedules and shuffles there.
//!
//! The driver cuts a plan into [`Stage`]s and gives them to a [`Cluster`]. On an executor, a
//! [`Guest`] turns one partition of a stage into operators again, and sends back [`Report`]s.

mod guest;
mod ledger;
mod trip;
mod work;

use std::sync::Arc;

use datafusion_physical_plan::ExecutionPlan;
use futures::future::BoxFuture;
pub use guest::{Assignment, Guest};
pub use ledger::Report;
use pigbook_data::{Error, Schema};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
pub(crate) use trip::Trip;

use crate::Failure;

pub trait Cluster: Send + Sync {
    /// `brief` is for [`Guest::unpack`].
    fn open(&self, brief: Vec<u8>) -> BoxFuture<'static, Result<Arc<dyn Lease>, Failure>>;
}

/// The use of a cluster for one run. Dropping it stops the tasks and deletes their results.
pub trait Lease: Send + Sync {
    fn capacity(&self) -> Capacity;

    /// Runs a stage and all that it reads. An error from `listener` ends the wait.
    fn run(
        self: Arc<Self>,
        stage: Arc<Stage>,
        listener: Listener,
    ) -> BoxFuture<'static, Result<Arrival, Failure>>;
}

pub type Listener = Arc<dyn Fn(Report) -> Result<(), Failure> + Send + Sync>;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Capacity {
    /// The tasks that can run at once.
    pub slots: usize,
    /// The bytes that any one of them can count on.
    pub memory: usize,
}

/// Operators that run in one task for each partition.
pub struct Stage {
    /// No other stage of the run has it.
    pub id: usize,
    /// For [`Guest::assign`].
    pub work: ByteBuf,
    pub schema: Schema,
    pub partitions: usize,
    pub inputs: Vec<(Delivery, Arc<Stage>)>,
}

/// How the tasks of a stage get the rows of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Delivery {
    /// Divided among them by a hash of the last column. A task has its share as one partition.
    Shuffled,
    /// Every task can read every partition.
    Whole,
    /// The same, but other stages read it too, and it must run only once.
    Shared,
}

/// The result of a stage, ready to be read.
pub struct Arrival {
    pub plan: Arc<dyn ExecutionPlan>,
    pub rows: Option<u64>,
    pub bytes: usize,
}

/// MessagePack, since JSON's readers refuse expressions as deep as scripts have.
pub fn encode(value: &impl Serialize) -> Result<Vec<u8>, Error> {
    rmp_serde::to_vec_named(value).map_err(Error::bug)
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    let mut reader = rmp_serde::Deserializer::from_read_ref(bytes);
    reader.set_max_depth(u16::MAX.into());
    T::deserialize(&mut reader).map_err(Error::bug)
}
