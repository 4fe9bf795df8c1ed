//! What tasks tell the driver, and its account of that. A task may begin twice, and counts once.

use std::collections::BTreeMap;
use std::sync::Arc;

use pigbook_data::{Counter, Env, Warning};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::failure::Result;
use crate::meter::Reading;
use crate::{Failure, Meter};

#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    /// The stage and the partition.
    pub(super) task: (usize, usize),
    /// Since the task began.
    pub(super) readings: Vec<Reading>,
    /// Since the last report.
    pub(super) printed: ByteBuf,
    /// Present in the last report.
    pub(super) remarks: Option<Remarks>,
    pub(super) failure: Option<Failure>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Remarks {
    pub warnings: Vec<Warning>,
    pub counters: Vec<Counter>,
}

impl Report {
    pub fn is_last(&self) -> bool {
        self.remarks.is_some()
    }
}

impl From<Failure> for Report {
    /// For a task that could not start.
    fn from(failure: Failure) -> Self {
        Self { failure: Some(failure), ..Self::default() }
    }
}

#[derive(Default)]
pub(super) struct Ledger {
    /// By their numbers.
    pub meters: Vec<Arc<Meter>>,
    tasks: BTreeMap<(usize, usize), (Vec<Reading>, Option<Remarks>)>,
}

impl Ledger {
    pub fn enter(&mut self, report: Report, env: &Env) -> Result<()> {
        let Report { task, readings, printed, remarks, failure } = report;
        env.feedback.print(&printed);
        let (earlier, last_words) = self.tasks.entry(task).or_default();
        // A second result can differ from the one that others have read, as a sum of floats does
        // with the order of its rows. Ballista may also let the next stage read both.
        if last_words.is_some() {
            return Err(Failure::lost("an executor has gone"));
        }
        for reading in earlier.iter().map(Reading::negated).chain(readings.iter().copied()) {
            self.meters.get(reading.meter).into_iter().for_each(|meter| meter.add(&reading));
        }
        (*earlier, *last_words) = (readings, remarks);
        match failure {
            Some(mut failure) if failure.shortage.is_some() => {
                failure.error.hint = Some("raise it where the executors are started".to_owned());
                Err(failure)
            }
            Some(failure) => Err(failure),
            None => Ok(()),
        }
    }

    /// Passes on the warnings and counters, in the order of the rows.
    pub fn close(&mut self, env: &Env) {
        for remarks in std::mem::take(&mut self.tasks).into_values().filter_map(|it| it.1) {
            remarks.warnings.into_iter().for_each(|warning| env.warnings.add(warning));
            for Counter { group, name, value } in remarks.counters {
                env.feedback.count(group, name, value);
            }
        }
    }
}
