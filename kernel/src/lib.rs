//! The Jupyter kernel.
//!
//! One thread serves every socket and decides the order of all messages (`server`). Cells run on a
//! second thread (`worker`), and each completion request on its own (`introspection_pool`), so that
//! neither can delay an interrupt.

mod channels;
mod comms;
mod connection;
mod errors;
mod execution;
mod framing;
mod history;
mod info;
mod introspection;
mod introspection_pool;
mod iopub;
mod listener;
mod mime;
mod outputs;
mod python;
mod queue;
mod router;
mod server;
mod signals;
mod wire;
mod worker;

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use jupyter_protocol::ConnectionInfo;
use pigbook_session::{NotebookIdentity, Session};
use serde_json::{Map, Value};

pub use crate::python::{Client, ClientServer, PythonCellOutput, PythonCells, plain_python_cell};

/// Serves the session until Jupyter asks for a shutdown or exits.
pub fn serve(connection_file: &Path, mut session: Session) -> Result<()> {
    let connection = read_connection(connection_file).with_context(|| {
        format!("cannot read the connection file {}", connection_file.display())
    })?;
    session.set_notebook(notebook(connection_file), records_folder());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(server::run(&connection, session))
}

/// Identifies the notebook. The connection file's path identifies the kernel, because Jupyter
/// reuses it on a restart.
fn notebook(connection_file: &Path) -> NotebookIdentity {
    let whole = |path: &Path| std::path::absolute(path).unwrap_or_default().display().to_string();
    let name = env::var_os("JPY_SESSION_NAME").filter(|name| !name.is_empty());
    NotebookIdentity { path: name.map(|name| whole(name.as_ref())), kernel: whole(connection_file) }
}

fn records_folder() -> Option<PathBuf> {
    let named = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
    Some(named.or_else(|| Some(env::home_dir()?.join(".local/state")))?.join("pigbook/outputs"))
}

fn read_connection(file: &Path) -> Result<ConnectionInfo> {
    let mut fields: Map<String, Value> = serde_json::from_slice(&fs::read(file)?)?;
    // Refuse CurveZMQ keys. Ignoring them would publish unencrypted outputs that were meant to be
    // private.
    ensure!(
        fields.get("curve_secretkey").is_none_or(Value::is_null),
        "it asks for CurveZMQ encryption, which this kernel lacks; use the ipc transport instead"
    );
    // Use the same default as `jupyter_client`.
    fields.entry("signature_scheme").or_insert("hmac-sha256".into());
    Ok(serde_json::from_value(fields.into())?)
}
