//! Requests that change nothing, and so are answered while a cell runs.

use anyhow::{Result, bail};
use pigbook_render::inert;
use pigbook_session::{Handle, is_complete};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::wire::{PROTOCOL_VERSION, Request};

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Deserialize)]
struct Typing {
    code: String,
    /// In code points.
    cursor_pos: Option<usize>,
}

pub fn answer(request: &Request, session: &Handle) -> Result<Value> {
    Ok(match request.kind.as_str() {
        "kernel_info_request" => kernel_info(),
        "complete_request" => complete(&request.content()?, session),
        "inspect_request" => inspect(&request.content()?, session),
        "is_complete_request" => completeness(&request.content::<Typing>()?.code),
        "comm_info_request" => json!({ "status": "ok", "comms": {} }),
        other => bail!("this kernel does not know {other}"),
    })
}

fn kernel_info() -> Value {
    json!({
        "status": "ok",
        "protocol_version": PROTOCOL_VERSION,
        "implementation": "pigbook",
        "implementation_version": VERSION,
        "language_info": {
            "name": "pig",
            "version": "0.17.0",
            "mimetype": "text/x-pig",
            "file_extension": ".pig",
            "codemirror_mode": "pig",
            "pygments_lexer": "pig",
        },
        "banner": format!("Pigbook {VERSION}: Apache Pig Latin with no Hadoop. Type %help to begin."),
        "debugger": false,
        "supported_features": [],
        "help_links": [{ "text": "Pig Latin", "url": "https://pig.apache.org/docs/r0.17.0/basic.html" }],
    })
}

fn complete(typing: &Typing, session: &Handle) -> Value {
    let mut found = session.complete(&typing.code, typing.cursor());
    // A file's name may hold an escape sequence, which a console would echo.
    found.candidates.retain(|(text, _)| inert(text) == *text);
    let position = |byte| typing.code.char_indices().take_while(|(at, _)| *at < byte).count();
    let (start, end) = (position(found.replaces.start), position(found.replaces.end));
    let typed = |(text, kind): &(String, _)| json!({ "start": start, "end": end, "text": text, "type": kind });
    json!({
        "status": "ok",
        "matches": found.candidates.iter().map(|(text, _)| text).collect::<Vec<_>>(),
        "cursor_start": start,
        "cursor_end": end,
        "metadata": { "_jupyter_types_experimental": found.candidates.iter().map(typed).collect::<Vec<_>>() },
    })
}

fn inspect(typing: &Typing, session: &Handle) -> Value {
    let help = session.inspect(&typing.code, typing.cursor());
    let data = help.as_ref().map_or(json!({}), |text| json!({ "text/plain": inert(text) }));
    json!({ "status": "ok", "found": help.is_some(), "data": data, "metadata": {} })
}

/// An empty line ends any cell, since the last semicolon is optional.
fn completeness(code: &str) -> Value {
    let after_empty_line = code.rsplit_once('\n').is_some_and(|(_, last)| last.trim().is_empty());
    if after_empty_line || is_complete(code) {
        json!({ "status": "complete" })
    } else {
        json!({ "status": "incomplete", "indent": "    " })
    }
}

impl Typing {
    /// In bytes.
    fn cursor(&self) -> usize {
        let letter = self.cursor_pos.and_then(|position| self.code.char_indices().nth(position));
        letter.map_or(self.code.len(), |(at, _)| at)
    }
}
