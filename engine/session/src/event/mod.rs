//! The events that a session sends to its front end. Users' text in them is not escaped; the
//! renderer does that.

mod diff;
mod example;
mod lineage;
mod pivot;
mod plan;
mod summary;
mod table;

use std::fmt;
use std::time::Duration;

pub use diff::{ChangedRow, Diff, DiffSide, DiffValues, UnmatchedRow};
pub use example::{Example, ExampleBag, ExampleRow, ExampleStep};
pub use lineage::{ColumnLineage, Dataset, FieldLineage, FieldRole, InputField};
pub use pigbook_data::Counter;
pub use pigbook_plan::PigOperator;
pub use pigbook_syntax::{ErrorKind, Severity, SourceSpan};
pub use pivot::{Pivot, PivotRow};
pub use plan::{FusedTime, JoinInputCounts, Measured, Plan, PlanStep};
pub use summary::{
    Axis, BarValue, Bin, Chart, ChartKind, ChartNote, CommonValue, DensityCell, FieldProfile,
    NumberStatistics, Point, Profile, Series, Skipped, Zone,
};
pub use table::{Cell, Table};

use crate::Schema;

/// An output of a running script or cell.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// Bytes that Apache Pig would print on standard output, including DUMP's rows outside a
    /// notebook.
    Output(Vec<u8>),
    /// A command's standard error, or text that a user's function printed.
    ErrorOutput(Vec<u8>),
    /// A DUMP in a notebook, or a preview.
    Table(Table),
    Description(Description),
    Plan(Plan),
    Example(Example),
    Profile(Profile),
    Chart(Chart),
    Pivot(Pivot),
    Diff(Box<Diff>),
    /// The result of `%%expect`, in which A is the expected rows.
    Expectation(Box<Diff>),
    Lineage(Box<ColumnLineage>),
    /// The result of `%aliases`.
    Aliases(Vec<AliasSummary>),
    /// Sent a few times a second once a run has taken half a second, until
    /// [`Event::ProgressEnded`].
    Progress(Progress),
    ProgressEnded,
    /// A SET has changed the size limit of a cell's output to this many bytes.
    OutputLimit(usize),
    /// The script that `%load` read, which a notebook puts into a cell.
    NextInput(String),
    /// A warning or a notice.
    Message(Message),
    Statistics(Statistics),
}

/// The result of DESCRIBE. `Display` formats it as Apache Pig does.
#[derive(Clone, Debug)]
pub struct Description {
    pub alias: String,
    pub schema: Schema,
}

#[derive(Clone, Debug)]
pub struct AliasSummary {
    pub alias: String,
    pub schema: Schema,
    /// The text of the statement that defined the alias.
    pub statement: String,
}

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub bytes_read: u64,
    pub bytes_total: u64,
    pub records_read: u64,
    pub elapsed: Duration,
}

/// An error, warning or notice, formatted for the user, with control characters escaped.
#[derive(Clone, Debug)]
pub struct Message {
    pub severity: Severity,
    pub kind: ErrorKind,
    /// The text that the message is about, if there is any.
    pub span: Option<Box<SourceSpan>>,
    /// The message alone, without the source line or the hint.
    pub summary: String,
    /// The message, the source line with the span underlined, and the hint. `Display` prints this.
    pub plain: String,
    /// The text of `plain` with ANSI colours.
    pub coloured: String,
    /// The further syntax errors in the same text. `plain` and `coloured` show them too.
    pub related: Vec<Message>,
}

/// The inputs, outputs, counters and duration of one run.
#[derive(Clone, Debug)]
pub struct Statistics {
    pub read: Vec<Transfer>,
    pub written: Vec<Transfer>,
    /// The counters that users' functions and commands incremented.
    pub counters: Vec<Counter>,
    /// The number of temporary files that this process wrote because rows did not fit in memory.
    pub spill_files: u64,
    pub elapsed: Duration,
}

/// The records and bytes that one LOAD read or one STORE wrote.
#[derive(Clone, Debug)]
pub struct Transfer {
    pub alias: String,
    /// The store function with its arguments, for loading the output again. Empty for an input.
    pub function: String,
    /// The path or URL as the script wrote it.
    pub location: String,
    pub records: u64,
    pub bytes: u64,
    /// Whether the rows came from the session's cache instead of the files.
    pub cached: bool,
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.schema.is_unknown() {
            true => write!(f, "Schema for {} unknown.", self.alias),
            false => write!(f, "{}: {{{}}}", self.alias, self.schema),
        }
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.plain)
    }
}

impl std::error::Error for Message {}
