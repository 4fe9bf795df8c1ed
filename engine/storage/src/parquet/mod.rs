//! ParquetLoader and ParquetStorer.

mod bounds;
mod read;
mod remote;
mod write;

pub use bounds::{Bound, Side};
pub use read::ParquetLoader;
pub use write::ParquetSink;

/// The footer's key under which Pig keeps the schema of the relation that it stored.
const PIG_SCHEMA: &str = "pig.schema";
