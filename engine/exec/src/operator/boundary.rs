//! Where rows pass from one stage of a cluster's job to the next. A task runs one partition of a
//! stage, and can read another partition's rows only across such a boundary.

use std::fmt;
use std::sync::Arc;

use datafusion_common::DataFusionError;
use futures::TryStreamExt;
use pigbook_data::{Env, layout};
use serde::{Deserialize, Serialize};

use super::{Operator, Sink, Task, partitions};
use crate::Failure;
use crate::failure::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Crossing {
    /// A task gets the rows that are addressed to it, without their addresses, in any order.
    Shuffle,
    /// A task can read any partition.
    Whole,
    /// The same, for several stages.
    Shared,
    /// The first task gets all the rows, if they are no more than so many bytes.
    Converge(usize),
}

/// The driver cuts the plan here. In a task, the input is what Ballista has brought.
pub(crate) struct Boundary {
    pub crossing: Crossing,
    /// The size of the input, once that is known.
    pub bytes: usize,
    pub env: Env,
}

impl Operator for Boundary {
    async fn run(self: Arc<Self>, task: Task, mut out: Sink) -> Result<()> {
        let (own, all) = (task.partition, partitions(&task.inputs[0]));
        let wanted = match self.crossing {
            Crossing::Shuffle => 0..all,
            Crossing::Converge(most) if self.bytes <= most => 0..if own == 0 { all } else { 0 },
            _ => own..own + 1,
        };
        let addresses = usize::from(self.crossing == Crossing::Shuffle);
        let loss = |error: DataFusionError| Failure::lost(error.find_root().message());
        for partition in wanted {
            let mut batches = task.inputs[0].execute(partition, task.context.clone())?;
            while let Some(batch) = batches.try_next().await.map_err(loss)? {
                self.env.check_interrupt()?;
                let arrays = batch.columns()[..batch.num_columns() - addresses].to_vec();
                out.send(layout::batch(arrays, batch.num_rows())?).await;
            }
        }
        Ok(())
    }
}

impl Boundary {
    pub fn new(crossing: Crossing, env: &Env) -> Self {
        Self { crossing, bytes: 0, env: env.clone() }
    }
}

/// Gives one partition of its input, whichever is asked for.
#[derive(Serialize, Deserialize)]
pub(crate) struct Pick {
    /// Absent for the task's own, until that is known.
    pub partition: Option<usize>,
    #[serde(skip)]
    pub env: Env,
}

impl Operator for Pick {
    async fn run(self: Arc<Self>, task: Task, mut out: Sink) -> Result<()> {
        let mut batches = task.inputs[0].execute(self.partition.unwrap_or(0), task.context)?;
        while let Some(batch) = batches.try_next().await? {
            self.env.check_interrupt()?;
            out.send(batch).await;
        }
        Ok(())
    }
}

impl fmt::Display for Boundary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.crossing {
            Crossing::Shuffle => "Stage: shuffled",
            Crossing::Whole => "Stage: open to every task",
            Crossing::Shared => "Stage: a job of its own, computed once",
            Crossing::Converge(_) => "Stage: brought to one task if it is small",
        })
    }
}

impl fmt::Display for Pick {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.partition.is_some() { "In each task" } else { "The task's own rows" })
    }
}
