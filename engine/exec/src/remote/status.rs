//! The reports that tasks send to the driver, and the driver's totals. A task that is restarted is
//! counted only once.

use std::collections::BTreeMap;
use std::sync::Arc;

use pigbook_data::{Counter, RunContext, Warning};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::error::Result;
use crate::metrics::MetricsSnapshot;
use crate::{ExecError, OperatorMetrics};

/// A task's progress or final status, sent from its executor to the driver.
#[derive(Default, Serialize, Deserialize)]
pub struct TaskReport {
    /// The task's stage id and partition index.
    pub(super) task: (usize, usize),
    /// The task's metrics, accumulated since it started.
    pub(super) snapshots: Vec<MetricsSnapshot>,
    /// What UDFs have printed since the previous report.
    pub(super) printed: ByteBuf,
    /// The task's warnings and counters. Only its final report has them.
    pub(super) diagnostics: Option<TaskDiagnostics>,
    pub(super) failure: Option<ExecError>,
}

/// The warnings and user counters of a finished task.
#[derive(Serialize, Deserialize)]
pub(super) struct TaskDiagnostics {
    pub warnings: Vec<Warning>,
    pub counters: Vec<Counter>,
}

impl From<ExecError> for TaskReport {
    /// Builds the report of a task that failed to start.
    fn from(failure: ExecError) -> Self {
        Self { failure: Some(failure), ..Self::default() }
    }
}

/// Holds each task's latest report on the driver, and adds its metrics to the run's.
#[derive(Default)]
pub(super) struct TaskStatusTracker {
    /// The run's metrics, indexed by their ids.
    pub meters: Vec<Arc<OperatorMetrics>>,
    tasks: BTreeMap<(usize, usize), (Vec<MetricsSnapshot>, Option<TaskDiagnostics>)>,
}

impl TaskStatusTracker {
    pub fn record(&mut self, report: TaskReport, env: &RunContext) -> Result<()> {
        let TaskReport { task, snapshots: readings, printed, diagnostics: remarks, failure } =
            report;
        env.reporter.print(&printed);
        let (earlier, final_diagnostics) = self.tasks.entry(task).or_default();
        for reading in earlier.iter().map(MetricsSnapshot::negated).chain(readings.iter().copied())
        {
            self.meters.get(reading.id).into_iter().for_each(|meter| meter.add(&reading));
        }
        (*earlier, *final_diagnostics) = (readings, remarks);
        match failure {
            Some(mut failure) if failure.replan_reason.is_some() => {
                failure.error.hint = Some("raise it where the executors are started".to_owned());
                Err(failure)
            }
            Some(failure) => Err(failure),
            None => Ok(()),
        }
    }

    /// Adds the finished tasks' warnings and counters to the run's, in stage and partition order.
    pub fn close(&mut self, env: &RunContext) {
        for remarks in std::mem::take(&mut self.tasks).into_values().filter_map(|it| it.1) {
            remarks.warnings.into_iter().for_each(|warning| env.warnings.add(warning));
            for Counter { group, name, value } in remarks.counters {
                env.reporter.count(group, name, value);
            }
        }
    }
}
