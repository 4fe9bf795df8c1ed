//! Counts what passes through one node of the plan.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use datafusion_physical_plan::ExecutionPlan;
use pigbook_data::Error;
use pigbook_plan::Label;
use serde::{Deserialize, Serialize};

use crate::Failure;

/// It is serialised without its counts.
#[derive(Debug, Default, Deserialize)]
#[serde(from = "(usize, Label)")]
pub struct Meter {
    /// Its position among those of its run.
    number: usize,
    pub label: Label,
    pub rows: Count,
    /// The bytes of files that a LOAD has read.
    pub bytes: Count,
    pub bytes_from_cache: Count,
    pub lost_to_nulls: Count,
    pub lost_to_empty_bags: Count,
    pub(crate) nanoseconds: Count,
}

/// The counts of an executor's copy of a meter.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Reading {
    pub meter: usize,
    counts: [u64; 5],
}

impl Reading {
    /// Adding this takes the reading back.
    pub fn negated(&self) -> Self {
        Self { counts: self.counts.map(u64::wrapping_neg), ..*self }
    }
}

#[derive(Debug, Default)]
pub struct Count(AtomicU64);

impl Count {
    pub(crate) fn add(&self, amount: usize) {
        self.0.fetch_add(amount as u64, Ordering::Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

impl Meter {
    /// DataFusion's operators keep their own time.
    pub(crate) fn add_time_of(&self, plan: &dyn ExecutionPlan) {
        self.nanoseconds
            .add(plan.metrics().and_then(|metrics| metrics.elapsed_compute()).unwrap_or(0));
    }

    pub(crate) fn reading(&self) -> Reading {
        Reading { meter: self.number, counts: self.counts().map(Count::get) }
    }

    pub(crate) fn add(&self, reading: &Reading) {
        for (count, amount) in self.counts().into_iter().zip(reading.counts) {
            count.0.fetch_add(amount, Ordering::Relaxed);
        }
    }

    fn counts(&self) -> [&Count; 5] {
        [&self.rows, &self.bytes, &self.lost_to_nulls, &self.lost_to_empty_bags, &self.nanoseconds]
    }

    /// Summed over all threads.
    pub fn time(&self) -> Duration {
        Duration::from_nanos(self.nanoseconds.get())
    }

    /// Times some work, and lays its error at this node's statement.
    pub(crate) fn work<T>(&self, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Failure> {
        let start = Instant::now();
        let result = work();
        self.nanoseconds.add(start.elapsed().as_nanos() as usize);
        result.map_err(Failure::at(&self.label))
    }
}

impl From<(usize, Label)> for Meter {
    fn from((number, label): (usize, Label)) -> Self {
        Self { number, label, ..Self::default() }
    }
}

impl Serialize for Meter {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.number, &self.label).serialize(serializer)
    }
}
