//! STORE: tasks write parts in a hidden folder, and one rename makes them the output.

mod output;
mod part;
mod rows;
mod scratch;
mod storer;

pub use output::{Output, Phase};
pub(crate) use part::{FileWriter, Layout, Sink};
pub use part::{Part, PartWriter, Staging};
pub(crate) use rows::{RowFormat, Rows};
pub(crate) use scratch::{PRIVATE_PREFIX, Scratch};
pub use storer::Storer;
