//! One attempt at running a set of plans.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use arrow::array::RecordBatch;
use datafusion_execution::TaskContext;
use futures::TryStreamExt;
use pigbook_data::{Column, Error, RunContext};
use pigbook_plan::{ExprKind, Relation, RelationOp, inputs_first};
use tokio::runtime::Handle;
use tracing::Instrument;

use crate::error::{ReplanReason, Result};
use crate::operator::{ExecutionPlanRef, each_partition};
use crate::physical::{PhysicalPlanner, ReplanHints};
use crate::remote::{Cluster, DistributedQuery};
use crate::{ExecError, RunEvent, RunProgress};

/// How often the waiting thread checks for an interrupt and reports progress.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// How many times a run is retried after a cluster has lost intermediate results.
const MAX_CLUSTER_RETRIES: usize = 3;

/// The state of one attempt at a run. A run makes another attempt if it runs out of memory or loses
/// an executor.
pub(crate) struct RunAttempt<'a> {
    pub planner: PhysicalPlanner<'a>,
    pub context: Arc<TaskContext>,
    pub runtime: Handle,
    pub env: &'a RunContext,
    pub on_event: &'a mut dyn FnMut(RunEvent),
    pub query: Option<DistributedQuery>,
}

impl RunAttempt<'_> {
    /// Returns the planner's hints for another attempt and the reason to show the user, or `None`
    /// if a retry would not fix `failure`.
    pub fn plan_retry(&self, failure: &ExecError) -> Option<(ReplanHints, &'static str)> {
        let mut hints = self.planner.hints.clone();
        if failure.is_lost_result {
            hints.lost_results += 1;
            let reason = "the cluster lost the results on an executor, so they are computed again";
            return (hints.lost_results <= MAX_CLUSTER_RETRIES).then_some((hints, reason));
        }
        let reason = match (failure.replan_reason?, &failure.statement) {
            (ReplanReason::Bag, Some(group)) if hints.skewed_groups.insert(group.clone()) => {
                "one key's bag does not fit in memory, so the new plan avoids building it if it can"
            }
            _ if self.planner.info.has_unspillable_operator => {
                hints.must_spill = true;
                "memory ran out, so the new plan's sorts and joins spill to disk"
            }
            _ if hints.has_half_memory => {
                hints.has_half_memory = false;
                "half of the memory was too little, so the new plan has all of it"
            }
            _ => return None,
        };
        Some((hints, reason))
    }

    /// Opens a query on `cluster`. All later plans of this attempt are made for it and run on it.
    pub fn open_cluster(
        &mut self,
        cluster: &dyn Cluster,
        roots: &[Relation],
        storers: &[pigbook_storage::Storer],
    ) -> Result<()> {
        let batch_rows = self.context.session_config().batch_size();
        let config = DistributedQuery::encode_config(roots, storers, batch_rows, self.env)?;
        let connection = self.wait(cluster.open(config))?;
        self.planner.cluster = Some(connection.capacity());
        self.query = Some(DistributedQuery::new(connection, self.env));
        Ok(())
    }

    /// On a cluster, runs `plan` there, and returns a plan that fetches its output, with the row
    /// count. In a local run, returns `plan` unchanged.
    pub fn distribute(
        &mut self,
        plan: ExecutionPlanRef,
    ) -> Result<(ExecutionPlanRef, Option<u64>)> {
        let Some(query) = &mut self.query else { return Ok((plan, None)) };
        let meters = self.planner.info.meters.iter().map(|(_, meter)| meter.clone());
        let sent = query.submit(&plan, meters.collect())?;
        self.wait(sent).map(|output| (output.plan, Some(output.rows)))
    }

    /// Computes each relation that an expression uses as a scalar, and gives the planner its value.
    pub fn compute_scalars(&mut self, roots: &[Relation]) -> Result<()> {
        let mut done = HashSet::new();
        for node in inputs_first(roots) {
            let mut scalars = Vec::new();
            for expr in node.op.expressions() {
                expr.any(&mut |part| {
                    if let ExprKind::Scalar(source, error) = &part.kind {
                        scalars.push((source.clone(), error.clone()));
                    }
                    false
                });
            }
            scalars.retain(|(source, _)| done.insert(source.clone()));
            for (source, error) in scalars {
                let plan = self.planner.plan(&source)?;
                let batches = self.collect(self.planner.first(2, plan, &source.schema))?;
                let columns_of = |batch| Column::from_batch(&source.schema, batch);
                let columns: Vec<Column> = batches.iter().flat_map(columns_of).collect();
                let mut values = columns.iter().flat_map(Column::values);
                self.planner.scalars.insert(source.clone(), values.next().unwrap_or_default());
                if values.next().is_some() {
                    return Err(ExecError::at(&source.label)(Error::clone(&error)));
                }
            }
        }
        Ok(())
    }

    /// Runs a plan whose output is known to be small, and returns all its batches.
    pub fn collect(&mut self, plan: ExecutionPlanRef) -> Result<Vec<RecordBatch>> {
        let (plan, context) = (self.distribute(plan)?.0, self.context.clone());
        let read = |batches| async { Ok(TryStreamExt::try_collect::<Vec<_>>(batches).await?) };
        Ok(self.wait(async move { each_partition(&plan, &context, read).await })?.concat())
    }

    /// Runs `work` on the engine's threads and waits for it, reporting progress. An interrupt
    /// aborts it at once.
    pub fn wait<T: Send + 'static>(
        &mut self,
        work: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<T> {
        let (sender, receiver) = mpsc::channel();
        let task =
            self.runtime.spawn(async move { sender.send(work.await).ok() }.in_current_span());
        loop {
            match receiver.recv_timeout(POLL_INTERVAL) {
                Ok(result) => return result,
                Err(RecvTimeoutError::Timeout) => {
                    self.env.check_interrupt().inspect_err(|_| task.abort())?
                }
                Err(RecvTimeoutError::Disconnected) => {
                    let cause = self.runtime.block_on(task).err().map(|error| error.to_string());
                    return Err(Error::bug(cause.unwrap_or_default()).into());
                }
            }
            self.report_progress();
        }
    }

    pub fn report_progress(&mut self) {
        let info = &self.planner.info;
        let loads = info.meters.iter().filter(|(node, _)| matches!(node.op, RelationOp::Load(_)));
        (self.on_event)(RunEvent::Progress(RunProgress {
            bytes_read: loads.clone().map(|(_, meter)| meter.bytes.get()).sum(),
            bytes_total: info.input_bytes,
            records_read: loads.map(|(_, meter)| meter.rows.get()).sum(),
        }));
    }
}
