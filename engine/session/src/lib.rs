//! Runs Pig Latin, and reports its output as typed events.
//!
//! A [`Session`] keeps aliases, parameters and settings from one piece of text to the next. The
//! kernel, Grunt and the script runner are all thin consumers of its [`Event`]s.
//!
//! A program gets rows as Arrow batches through [`Session::result`], and supplies them through
//! [`Session::register_table`].
//!
//! ```
//! use pigbook_session::{Event, Mode, Session};
//!
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("trees.tsv");
//! std::fs::write(&path, "oak\t3\nelm\t4\noak\t5\n")?;
//!
//! let mut session = Session::new(Mode::Script);
//! session.assign_parameter(&format!("input={}", path.display()))?;
//! let script = "
//!     trees = LOAD '$input' AS (kind:chararray, height:int);
//!     tallest = FOREACH (GROUP trees BY kind) GENERATE group, MAX(trees.height);
//!     DUMP tallest;";
//! let mut printed = Vec::new();
//! session.run("example", script, &mut |event| {
//!     if let Event::Output(bytes) = event {
//!         printed.extend(bytes);
//!     }
//! })?;
//! assert_eq!(printed, b"(elm,4)\n(oak,5)\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bound;
mod client;
mod column_lineage;
mod diff;
mod display;
mod embedding;
mod event;
mod explain;
mod explore;
mod explorer;
mod file_history;
mod guard;
mod host;
mod ide;
mod illustrate;
mod interpreter;
mod message;
pub mod notebook;
mod outline;
mod overview;
mod placement;
mod provenance;
mod resolver;
mod result;
mod return_code;
mod review;
mod session;
mod settings;
mod shell;
pub mod sql;
mod stale;
mod stand_ins;

pub use arrow;
pub use bound::{
    BoundOutput, BoundScript, BoundStep, BoundStore, Permissions, Requirement, RequirementKind,
    RequirementStatus,
};
pub use client::{RunOptions, TableLookup};
pub use column_lineage::column_lineage;
pub use diff::{DiffOptions, FileDiffOptions, Tolerance};
pub use embedding::{BatchStatus, Execution, Query, StartedStore};
pub use event::*;
pub use explorer::{
    Explorer, ExplorerTarget, FieldFilter, FieldSort, FilterTest, PAGE_ROWS, Page, View,
};
pub use ide::{Analyser, Completions, Document, Finding, Hover, LINTS, Lint, Place, format};
pub use overview::{AliasOverview, FieldOverview};
pub use pigbook_data::{BagType, Field, MapType, Schema, Type, Value};
pub use pigbook_plan as plan;
pub use pigbook_syntax::secrets::mask as mask_secrets;
pub use pigbook_syntax::{
    BoundValue, CELL_SEPARATOR, cell_magic_start, is_complete, script_batches, script_cells,
};
pub use provenance::NotebookIdentity;
pub use result::{BatchStream, ResultHandle};
pub use return_code::ReturnCode;
pub use review::{Readiness, Review};
pub use session::{Handle, Mode, Outcome, Session};
pub use stale::StaleCell;

type Result<T, E = pigbook_syntax::Diagnostic> = std::result::Result<T, E>;
