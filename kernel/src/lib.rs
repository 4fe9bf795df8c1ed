//! The Jupyter kernel.
//!
//! One thread serves every socket and decides the order of all messages (`server`). Cells run on
//! another (`worker`), and completion on a pool, so neither can keep an interrupt waiting.

mod cells;
mod channels;
mod errors;
mod framing;
mod gate;
mod history;
mod iopub;
mod outputs;
mod queries;
mod router;
mod server;
mod signals;
mod wire;
mod worker;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use jupyter_protocol::ConnectionInfo;
use pigbook_session::Session;

/// Completion parses whatever has been typed, however deeply it nests.
const STACK_BYTES: usize = 64 << 20;
/// Completions beyond this number wait, instead of taking a stack each.
const MOST_QUERY_THREADS: usize = 8;

/// Serves the session until Jupyter asks for a shutdown, or is gone.
pub fn serve(connection_file: &Path, session: Session) -> Result<()> {
    let failure = || format!("cannot read the connection file {}", connection_file.display());
    let text = fs::read(connection_file).with_context(failure)?;
    let connection: ConnectionInfo = serde_json::from_slice(&text).with_context(failure)?;

    let mut builder = tokio::runtime::Builder::new_current_thread();
    builder.thread_stack_size(STACK_BYTES).max_blocking_threads(MOST_QUERY_THREADS);
    let runtime = builder.enable_all().build()?;
    let outcome = runtime.block_on(server::run(&connection, session));
    // A completion that is stuck on a slow disk must not keep the process alive.
    runtime.shutdown_background();
    outcome
}
