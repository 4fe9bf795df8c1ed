//! The executor's side of a distributed query.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use datafusion_physical_plan::ExecutionPlan;
use parking_lot::Mutex;
use pigbook_data::RunContext;
use pigbook_udf::{LocalizedArtifacts, TaskWorkers};

use super::driver::QueryConfig;
use super::plan_node::{PlanDecodeContext, PlanNode};
use super::status::TaskDiagnostics;
use super::{StageOutput, TaskReport, decode};
use crate::error::Result;
use crate::operator::{self, SelectPartitionExec};
use crate::{ExecError, OperatorMetrics};

/// The settings, unpacked files and UDF workers that one query's tasks share on an executor.
/// Dropping it kills the workers.
pub struct ExecutorQueryContext {
    pub batch_rows: usize,
    env: RunContext,
    artifacts: LocalizedArtifacts,
    idle: Mutex<Vec<TaskWorkers>>,
}

impl ExecutorQueryContext {
    /// Decodes a `QueryConfig` and unpacks its files into `folder`. This can be slow, since it may
    /// download jars for Java UDFs.
    pub fn unpack(config: &[u8], folder: &Path) -> Result<Self> {
        let QueryConfig { zone, started, strict, batch_rows, artifacts } = decode(config)?;
        let env = RunContext { zone, started, strict, ..RunContext::default() };
        let artifacts = artifacts.unpack(folder, &env)?;
        Ok(Self { batch_rows, env, artifacts, idle: Mutex::default() })
    }

    /// Deserialises a stage for one task, identified by stage and partition. The returned plan has
    /// only that task's partition.
    pub fn create_task(
        self: &Arc<Self>,
        task: (usize, usize),
        plan: &[u8],
        inputs: &[StageOutput],
    ) -> Result<(Arc<dyn ExecutionPlan>, TaskHandle)> {
        let RunContext { zone, started, strict, extensions, .. } = self.env.clone();
        let copies = self.artifacts.side_files.clone();
        let env = RunContext {
            zone,
            started,
            strict,
            task: task.1,
            side_file_copies: copies,
            extensions,
            ..RunContext::default()
        };
        let workers = self.idle.lock().pop().unwrap_or_else(|| self.artifacts.task_workers());
        let (artifacts, meters) = (&self.artifacts, Vec::new());
        let mut resources = PlanDecodeContext { inputs, artifacts, workers: &workers, meters };
        let plan = PlanNode::decode(plan)?.into_plan(&mut resources)?;
        let (own, schema) = (SelectPartitionExec { partition: None }, operator::schema(&plan)?);
        let meters = resources.meters;
        let handle = TaskHandle { query: self.clone(), task, env, workers: Some(workers), meters };
        Ok((operator::node(own, vec![plan], &schema, 1), handle))
    }
}

/// A handle on a running task, from which its reports are taken. Dropping it interrupts the task.
pub struct TaskHandle {
    query: Arc<ExecutorQueryContext>,
    task: (usize, usize),
    env: RunContext,
    /// The task's UDF workers, or `None` once its plan has finished.
    workers: Option<TaskWorkers>,
    meters: Vec<Arc<OperatorMetrics>>,
}

impl TaskHandle {
    /// Returns the task's run context, which must be put in the `TaskContext` that runs its plan.
    pub fn env(&self) -> &RunContext {
        &self.env
    }

    pub fn progress(&self) -> TaskReport {
        TaskReport {
            task: self.task,
            snapshots: self.meters.iter().map(|meter| meter.snapshot()).collect(),
            printed: self.env.reporter.take_printed().unwrap_or_default().into(),
            ..TaskReport::default()
        }
    }

    /// Returns a blocking function that runs the UDFs' finish hooks. An error from it fails the
    /// task.
    pub fn finisher(&mut self) -> impl FnOnce() -> Result<()> + use<> {
        let (workers, env, query) = (self.workers.take(), self.env.clone(), self.query.clone());
        move || {
            workers.iter().try_for_each(|workers| workers.finish(&env))?;
            query.idle.lock().extend(workers);
            Ok(())
        }
    }

    pub fn final_report(self, failure: Option<ExecError>) -> TaskReport {
        let (warnings, counters) = (self.env.warnings.take(), self.env.reporter.take_counters());
        let diagnostics = Some(TaskDiagnostics { warnings, counters });
        TaskReport { diagnostics, failure, ..self.progress() }
    }
}

impl Drop for TaskHandle {
    fn drop(&mut self) {
        self.env.interrupted.store(true, Ordering::Relaxed);
    }
}
