//! The protocol's form of an error.

use serde_json::{Value, json};

/// The content of an `error` message.
pub fn failure(summary: &str, report: &str) -> Value {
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
