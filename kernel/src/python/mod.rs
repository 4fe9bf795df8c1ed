//! Serves the Python package, whether it has started `pigbook serve` or runs in a `%%python` cell.
//!
//! It is in this crate because its client gets the same MIME bundles as a front end does.

mod cells;
mod interpreter;
mod requests;
mod server;

pub use cells::{PythonCellOutput, PythonCells, plain_python_cell};
pub use server::{Client, ClientServer};
