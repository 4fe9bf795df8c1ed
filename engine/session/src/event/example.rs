//! The answer to ILLUSTRATE.

use super::Cell;
use crate::Schema;

#[derive(Clone, Debug)]
pub struct Example {
    /// From the LOADs to the alias, each step after its inputs.
    pub steps: Vec<ExampleStep>,
}

#[derive(Clone, Debug)]
pub struct ExampleStep {
    pub alias: String,
    pub statement: String,
    pub schema: Schema,
    /// What the statement gives on the rows of the steps before it.
    pub rows: Vec<ExampleRow>,
    /// Rows of its inputs that it lets go, each under that input's schema.
    pub dropped: Vec<(Schema, ExampleRow)>,
    /// The aliases of a FOREACH block, as they stand on the way to `rows`.
    pub nested: Vec<ExampleStep>,
    /// What the step has no example of, such as "a row that is dropped".
    pub missing: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct ExampleRow {
    pub cells: Vec<Cell>,
    /// Loaded rows are numbered from 1. These are the ones that this row comes from.
    pub origins: Vec<usize>,
    /// Whether one of them is in no input file, and was made up.
    pub made_up: bool,
    /// Such as "the condition is null" or "no match".
    pub remark: Option<String>,
}
