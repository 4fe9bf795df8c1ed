//! What a session tells its front end. Events hold users' text as it is: escaping is the renderer's.

mod example;
mod plan;
mod summary;
mod table;

use std::fmt;
use std::time::Duration;

pub use example::{Example, ExampleRow, ExampleStep};
pub use pigbook_data::Counter;
pub use pigbook_syntax::Severity;
pub use plan::{Measured, Plan, PlanStep};
pub use summary::{Axis, Bin, Chart, ChartKind, FieldProfile, Profile, Series};
pub use table::{Cell, Table};

use crate::Schema;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// What Apache Pig prints on standard output. Outside a notebook, DUMP comes this way too.
    Output(Vec<u8>),
    /// What a command has written to its standard error, or a user's function has printed.
    ErrorOutput(Vec<u8>),
    /// A DUMP in a notebook, or a preview.
    Table(Table),
    Description(Description),
    Plan(Plan),
    Example(Example),
    Profile(Profile),
    Chart(Chart),
    /// The answer to `%aliases`.
    Aliases(Vec<AliasSummary>),
    /// Comes a few times a second once work has taken half a second, until [`Event::ProgressEnded`].
    Progress(Progress),
    ProgressEnded,
    /// A warning or a notice.
    Message(Message),
    Statistics(Statistics),
}

/// The answer to DESCRIBE. `Display` gives Apache Pig's line for it.
#[derive(Clone, Debug)]
pub struct Description {
    pub alias: String,
    pub schema: Schema,
}

#[derive(Clone, Debug)]
pub struct AliasSummary {
    pub alias: String,
    pub schema: Schema,
    /// The statement that defined it.
    pub statement: String,
}

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub bytes_read: u64,
    pub bytes_total: u64,
    pub records_read: u64,
    pub elapsed: Duration,
}

/// An error, warning or notice. Control characters in it are already made visible.
#[derive(Clone, Debug)]
pub struct Message {
    pub severity: Severity,
    /// The cause alone.
    pub summary: String,
    /// The cause, the line with the place underlined, and the hint. `Display` gives this.
    pub plain: String,
    /// The same with ANSI colours.
    pub coloured: String,
}

/// What one run read and wrote.
#[derive(Clone, Debug)]
pub struct Statistics {
    pub read: Vec<Transfer>,
    pub written: Vec<Transfer>,
    /// Those that users' own code has raised.
    pub counters: Vec<Counter>,
    pub elapsed: Duration,
}

#[derive(Clone, Debug)]
pub struct Transfer {
    pub alias: String,
    /// The storer with its arguments, by which an output can be loaded again. Empty for an input.
    pub function: String,
    /// As the script wrote it.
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
