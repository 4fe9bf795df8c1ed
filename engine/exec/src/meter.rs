//! Counts what passes through one node of the plan.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use datafusion_physical_plan::ExecutionPlan;
use pigbook_data::Error;
use pigbook_plan::Label;

use crate::Failure;

#[derive(Debug)]
pub struct Meter {
    pub label: Label,
    pub rows: Count,
    /// The bytes of files that a LOAD has read.
    pub bytes: Count,
    pub bytes_from_cache: Count,
    pub lost_to_nulls: Count,
    pub lost_to_empty_bags: Count,
    pub(crate) nanoseconds: Count,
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

    pub(crate) fn new(label: &Label) -> Self {
        Self {
            label: label.clone(),
            rows: Count::default(),
            bytes: Count::default(),
            bytes_from_cache: Count::default(),
            lost_to_nulls: Count::default(),
            lost_to_empty_bags: Count::default(),
            nanoseconds: Count::default(),
        }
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
