//! The requests that are answered with plain text and Pig's own values.

use anyhow::Result;
use pigbook_session::{Mode, Query, Session};
use serde::Deserialize;
use serde_json::json;

use super::events::{fields, relay, send};
use crate::console::{self, Console};
use crate::settings::StartupSettings;

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "lowercase")]
pub(super) enum StdioRequest {
    /// Replaces the session with a new one. The initial session is in Grunt mode.
    Open {
        mode: RequestedSessionMode,
    },
    Set {
        key: String,
        value: String,
    },
    /// Assigns a parameter, written `name=value` as for `-p`.
    Parameter {
        assignment: String,
    },
    Run {
        name: String,
        text: String,
    },
    /// Defines the aliases of a script, and runs nothing.
    Check {
        name: String,
        text: String,
    },
    Rows {
        alias: String,
    },
    /// This and the next four are the methods of [`Session`] that serve `PigServer`.
    Register(Query),
    Begin,
    Discard,
    Launch,
    Inspect {
        statement: String,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum RequestedSessionMode {
    Script,
    Grunt,
    Notebook,
}

pub(super) fn perform(
    request: StdioRequest,
    session: &mut Session,
    settings: &StartupSettings,
) -> Result<()> {
    let mut console = Console::default();
    let events = &mut |event| relay(event, &mut console);
    match request {
        StdioRequest::Open { mode } => {
            *session = settings.open_session(match mode {
                RequestedSessionMode::Script => Mode::Script,
                RequestedSessionMode::Grunt => Mode::Grunt,
                RequestedSessionMode::Notebook => Mode::Notebook,
            })?
        }
        StdioRequest::Set { key, value } => {
            session.set(&key, &value)?.iter().for_each(console::print_message)
        }
        StdioRequest::Parameter { assignment } => session.assign_parameter(&assignment)?,
        StdioRequest::Run { name, text } => session.run(&name, &text, events).map(drop)?,
        StdioRequest::Check { name, text } => {
            session.check(&name, &pigbook_session::Document::Script(text), events).map(drop)?
        }
        StdioRequest::Rows { alias } => session.each_row(&alias, events, &mut |row| {
            send(&json!({ "event": "row", "fields": fields(&row) }));
        })?,
        StdioRequest::Register(query) => session.register(&query, events)?,
        StdioRequest::Begin => session.begin_batch(),
        StdioRequest::Discard => session.discard_batch(),
        StdioRequest::Launch => session.execute_batch(events)?,
        StdioRequest::Inspect { statement } => session.inspect_batch(&statement, events)?,
    }
    console.finish()
}
