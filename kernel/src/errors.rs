//! Errors, in the protocol's form or in Jupyter's log.

use std::io::{self, Write};

use serde_json::{Value, json};

/// The content of an `error` message.
pub fn failure(summary: &str, report: &str) -> Value {
    // JupyterLab draws bright red and blue so dark that they vanish in its dark theme.
    let report =
        report.replace("\x1b[1m\x1b[91m", "\x1b[31m").replace("\x1b[1m\x1b[94m", "\x1b[34m");
    let traceback: Vec<_> = report.lines().collect();
    json!({ "ename": "PigError", "evalue": summary, "traceback": traceback })
}

/// The reply to a request that ended in that `error` message.
pub fn failed(mut error: Value) -> Value {
    error["status"] = "error".into();
    error
}

/// The `error` message for a request that cannot be served.
pub fn refusal(error: &anyhow::Error) -> Value {
    let cause = pigbook_render::inert(&format!("{error:#}")).into_owned();
    failure(&cause, &format!("error: {cause}"))
}

/// `eprintln!` would panic if Jupyter's log were closed.
pub fn log(line: &str) {
    let _ = io::stderr().write_all(format!("pigbook: {line}\n").as_bytes());
}
