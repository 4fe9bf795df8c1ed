//! The driver's side of a distributed query.

use std::sync::Arc;

use futures::future::BoxFuture;
use futures::{FutureExt, TryFutureExt};
use parking_lot::Mutex;
use pigbook_data::RunContext;
use pigbook_data::datetime::Zone;
use pigbook_plan::{ExprKind, Relation, RelationOp, inputs_first};
use pigbook_storage::Storer;
use pigbook_udf::JobArtifacts;
use serde::{Deserialize, Serialize};

use super::plan_node::PlanNode;
use super::status::TaskStatusTracker;
use super::{ClusterConnection, InputDistribution, QueryStage, StageOutput, encode};
use crate::ExecError;
use crate::error::Result;
use crate::metrics::OperatorMetrics;
use crate::operator::{self, ExchangeExec, ExchangeKind, ExecutionPlanRef, unary};

/// The settings and shipped files that every task of a query needs.
#[derive(Serialize, Deserialize)]
pub(super) struct QueryConfig {
    pub zone: Zone,
    pub started: i64,
    pub strict: bool,
    pub batch_rows: usize,
    pub artifacts: JobArtifacts,
}

/// One attempt at a run on a cluster. It splits plans into stages, submits them and collects the
/// tasks' reports.
pub(crate) struct DistributedQuery {
    connection: Arc<dyn ClusterConnection>,
    tracker: Arc<Mutex<TaskStatusTracker>>,
    env: RunContext,
    shared: Vec<(ExecutionPlanRef, Arc<QueryStage>)>,
    stages: usize,
}

impl DistributedQuery {
    pub fn encode_config(
        roots: &[Relation],
        storers: &[Storer],
        batch_rows: usize,
        env: &RunContext,
    ) -> Result<Vec<u8>> {
        let mut artifacts = JobArtifacts::default();
        for node in inputs_first(roots) {
            add_artifacts(&node.op, &mut artifacts).map_err(ExecError::at(&node.label))?;
        }
        storers.iter().try_for_each(|storer| artifacts.add_storer(storer))?;
        let (zone, started, strict) = (env.zone.clone(), env.started, env.strict);
        Ok(encode(&QueryConfig { zone, started, strict, batch_rows, artifacts })?)
    }

    pub fn new(connection: Arc<dyn ClusterConnection>, env: &RunContext) -> Self {
        let env = env.clone();
        Self { connection, tracker: Arc::default(), env, shared: Vec::new(), stages: 0 }
    }

    /// Submits `plan` to the cluster, and returns a future of its output.
    pub fn submit(
        &mut self,
        plan: &ExecutionPlanRef,
        meters: Vec<Arc<OperatorMetrics>>,
    ) -> Result<BoxFuture<'static, Result<StageOutput>>> {
        let stage = self.split_stages(plan)?;
        self.tracker.lock().meters = meters;
        let (tracker, env) = (self.tracker.clone(), self.env.clone());
        let (schema, exchange) = (stage.schema.clone(), ExchangeExec::new(ExchangeKind::Shared));
        let listener = Arc::new(move |report| tracker.lock().record(report, &env));
        let ended = self.connection.clone().run_stage(stage, listener);
        let guarded =
            move |it: StageOutput| StageOutput { plan: unary(exchange, it.plan, &schema), ..it };
        Ok(ended.map_ok(guarded).boxed())
    }

    /// Splits `plan` into a tree of stages at its exchanges.
    fn split_stages(&mut self, plan: &ExecutionPlanRef) -> Result<Arc<QueryStage>> {
        let mut beyond = Vec::new();
        let node = PlanNode::of(plan, &mut beyond)?;
        let (encoded, determinism) = (node.encode()?.into(), node.determinism());
        let input = |(kind, plan)| match kind {
            ExchangeKind::Shuffle => Ok((InputDistribution::Shuffled, self.split_stages(&plan)?)),
            ExchangeKind::Broadcast | ExchangeKind::CoalesceIfSmall(_) => {
                Ok((InputDistribution::Broadcast, self.split_stages(&plan)?))
            }
            ExchangeKind::Shared => Ok((InputDistribution::Broadcast, self.split_shared(plan)?)),
        };
        let inputs = beyond.into_iter().map(input).collect::<Result<_>>()?;
        let (schema, partitions) = (operator::schema(plan)?, operator::partitions(plan));
        self.stages += 1;
        let id = self.stages;
        Ok(Arc::new(QueryStage { id, plan: encoded, schema, partitions, determinism, inputs }))
    }

    /// Like [`Self::split_stages`], but reuses the stage if `plan` has been split before.
    fn split_shared(&mut self, plan: ExecutionPlanRef) -> Result<Arc<QueryStage>> {
        if let Some((_, stage)) = self.shared.iter().find(|(known, _)| Arc::ptr_eq(known, &plan)) {
            return Ok(stage.clone());
        }
        let stage = self.split_stages(&plan)?;
        self.shared.push((plan, stage.clone()));
        Ok(stage)
    }
}

impl Drop for DistributedQuery {
    fn drop(&mut self) {
        self.tracker.lock().close(&self.env);
    }
}

/// Adds the code and files that `op` needs on an executor.
fn add_artifacts(op: &RelationOp, artifacts: &mut JobArtifacts) -> pigbook_data::Result<()> {
    let mut packed = match op {
        RelationOp::Load(load) => artifacts.add_loader(&load.loader),
        RelationOp::Stream(stream) => artifacts.add_stream(stream),
        _ => Ok(()),
    };
    for expr in op.expressions() {
        expr.any(&mut |part| {
            packed = packed.clone().and_then(|()| match &part.kind {
                ExprKind::UserCall(function) => artifacts.add_function(function),
                ExprKind::Call(function) => artifacts.add_side_files(function.side_files()),
                _ => Ok(()),
            });
            false
        });
    }
    packed
}
