//! ParquetLoader and ParquetStorer.

mod batches;
mod bounds;
mod int96;
mod integers;
mod pages;
mod read;
mod remote;
mod scale;
mod weight;
mod write;

pub use bounds::{Bound, Side};
pub use read::ParquetLoader;
pub use write::ParquetSink;

const FORMAT: &str = "Parquet";

/// The footer's key under which Pig keeps the schema of the relation that it stored.
const PIG_SCHEMA: &str = "pig.schema";
