//! The boundaries between the stages of a cluster job. A task runs one partition of a stage, and
//! can read other partitions' rows only through an exchange.

use std::fmt;
use std::sync::Arc;

use datafusion_common::DataFusionError;
use futures::TryStreamExt;
use serde::{Deserialize, Serialize};

use super::{BatchEmitter, OperatorTask, PhysicalOperator, partitions};
use crate::ExecError;
use crate::error::Result;

/// How rows pass from one stage to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum ExchangeKind {
    /// Each task reads the rows partitioned to it, in any order.
    Shuffle,
    /// Each task can read any partition of the input.
    Broadcast,
    /// Like `Broadcast`, but several stages read the input.
    Shared,
    /// If the input has at most this many bytes, the first task reads all of it. Otherwise each
    /// task reads its own partition.
    CoalesceIfSmall(usize),
}

/// A stage boundary, at which the driver splits the plan. On an executor, its input is the previous
/// stage's output.
pub(crate) struct ExchangeExec {
    pub kind: ExchangeKind,
    /// The input's size in bytes. It is known only on an executor.
    pub bytes: usize,
}

impl PhysicalOperator for ExchangeExec {
    async fn run(self: Arc<Self>, task: OperatorTask, mut out: BatchEmitter) -> Result<()> {
        let (own, all) = (task.partition, partitions(&task.inputs[0]));
        let wanted = match self.kind {
            ExchangeKind::Shuffle => 0..all,
            ExchangeKind::CoalesceIfSmall(limit) if self.bytes <= limit => {
                0..if own == 0 { all } else { 0 }
            }
            _ => own..own + 1,
        };
        let loss = |error: DataFusionError| ExecError::lost_result(error.find_root().message());
        for partition in wanted {
            let mut batches = task.inputs[0].execute(partition, task.context.clone())?;
            while let Some(batch) = batches.try_next().await.map_err(loss)? {
                task.env.check_interrupt()?;
                out.send(batch).await;
            }
        }
        Ok(())
    }
}

impl ExchangeExec {
    pub fn new(kind: ExchangeKind) -> Self {
        Self { kind, bytes: 0 }
    }
}

/// Outputs one fixed partition of its input, whichever output partition is requested.
#[derive(Serialize, Deserialize)]
pub(crate) struct SelectPartitionExec {
    /// The partition to read. `None` means the partition that the cluster task runs.
    pub partition: Option<usize>,
}

impl PhysicalOperator for SelectPartitionExec {
    async fn run(self: Arc<Self>, task: OperatorTask, mut out: BatchEmitter) -> Result<()> {
        let partition = self.partition.unwrap_or(task.env.task);
        let mut batches = task.inputs[0].execute(partition, task.context)?;
        while let Some(batch) = batches.try_next().await? {
            task.env.check_interrupt()?;
            out.send(batch).await;
        }
        Ok(())
    }
}

impl fmt::Display for ExchangeExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.kind {
            ExchangeKind::Shuffle => "ExchangeExec: shuffled",
            ExchangeKind::Broadcast => "ExchangeExec: broadcast to every task",
            ExchangeKind::Shared => "ExchangeExec: computed once, for several stages",
            ExchangeKind::CoalesceIfSmall(_) => {
                "ExchangeExec: coalesced into one task if it is small"
            }
        })
    }
}

impl fmt::Display for SelectPartitionExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.partition {
            Some(partition) => {
                write!(f, "SelectPartitionExec: partition {partition}, in each task")
            }
            None => f.write_str("SelectPartitionExec: the task's own partition"),
        }
    }
}
