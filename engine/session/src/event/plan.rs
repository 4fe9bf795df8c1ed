//! The answer to EXPLAIN.

use std::time::Duration;

use crate::Schema;

#[derive(Clone, Debug)]
pub struct Plan {
    /// Each step comes after its inputs.
    pub steps: Vec<PlanStep>,
    /// The operators that run, as an indented tree; `None` under `-brief`.
    pub physical: Option<String>,
}

/// One statement of the script.
#[derive(Clone, Debug)]
pub struct PlanStep {
    pub alias: String,
    /// Such as `FILTER`.
    pub operator: String,
    pub statement: String,
    pub schema: Schema,
    /// Positions in [`Plan::steps`].
    pub inputs: Vec<usize>,
    /// What the optimiser did here, in plain words.
    pub notes: Vec<String>,
    /// Known once the alias has run.
    pub measured: Option<Measured>,
}

#[derive(Clone, Debug, Default)]
pub struct Measured {
    pub rows_in: u64,
    pub rows_out: u64,
    /// Rows dropped because a condition was null rather than false.
    pub lost_to_nulls: u64,
    /// Rows dropped because FLATTEN met an empty bag.
    pub lost_to_empty_bags: u64,
    /// Summed over all threads.
    pub time: Duration,
}
