//! Runs `%%python` cells that have no `AS`, in one IPython process that lasts as long as the session.
//!
//! The process gets the event `cell`. Until it sends `finished`, it is a client of the session, and
//! may also send `print` and `display`. The session itself never runs such a cell, so no check can.

use std::time::{Duration, Instant};

use anyhow::Result;
use parking_lot::Mutex;
use pigbook_session::{ErrorKind, Event, Handle, Message, Outcome, Session, Severity};
use pigbook_session::{cell_magic_start, mask_secrets, script_batches};
use serde_json::{Value as Json, json};

use super::interpreter::PythonInterpreter;
use super::server::{Client, ClientServer};

/// How long a cell may ignore an interrupt before its process is killed.
const INTERRUPT_TIMEOUT: Duration = Duration::from_secs(5);

/// An output of a plain `%%python` cell.
pub enum PythonCellOutput {
    /// An output of the Pig statements that the cell runs.
    Event(Event),
    Printed {
        text: String,
        is_stderr: bool,
    },
    /// The type and content of a `display_data`, `update_display_data` or `clear_output` message.
    Display {
        kind: String,
        content: Json,
    },
}

/// A session's Python process, which starts at the first cell.
#[derive(Default)]
pub struct PythonCells {
    /// Whether there is a front end, which shows figures and the value of a cell's last expression.
    is_notebook: bool,
    interpreter: Option<PythonInterpreter>,
    server: ClientServer,
}

/// The connection to the process while it runs one cell.
struct RunningCell<'a> {
    interpreter: Mutex<&'a mut PythonInterpreter>,
    output: Mutex<&'a mut (dyn FnMut(PythonCellOutput) + Send)>,
    handle: Handle,
    interrupted_at: Mutex<Option<Instant>>,
}

/// Returns the code of a cell that starts with `%%python` alone, and the number of lines above it.
pub fn plain_python_cell(text: &str) -> Option<(&str, usize)> {
    let (above, cell) = text.split_at(cell_magic_start(text)?);
    let (line, code) = cell.split_once('\n').unwrap_or((cell, ""));
    line.trim().eq_ignore_ascii_case("%%python").then(|| (code, above.matches('\n').count() + 1))
}

impl PythonCells {
    pub(crate) fn in_notebook() -> Self {
        Self { is_notebook: true, ..Self::default() }
    }

    /// Runs a cell of any kind: a plain `%%python` cell here, and any other in the session.
    pub fn run(
        &mut self,
        session: &mut Session,
        cell: (&str, Option<&str>),
        text: &str,
        output: &mut (dyn FnMut(PythonCellOutput) + Send),
    ) -> Result<Outcome, Message> {
        for batch in script_batches(text) {
            if self.run_batch(session, cell, &batch, output)? == Outcome::Quit {
                return Ok(Outcome::Quit);
            }
        }
        Ok(Outcome::Done)
    }

    fn run_batch(
        &mut self,
        session: &mut Session,
        (name, id): (&str, Option<&str>),
        text: &str,
        output: &mut (dyn FnMut(PythonCellOutput) + Send),
    ) -> Result<Outcome, Message> {
        let Some((code, lines_above)) = plain_python_cell(text) else {
            return session.run_cell(name, id, text, &mut |it| output(PythonCellOutput::Event(it)));
        };
        let event = json!({
            "event": "cell", "code": code, "lines_above": lines_above,
            "folder": session.working_folder().to_string_lossy(), "is_notebook": self.is_notebook,
        });
        let mut interpreter = self
            .take_interpreter()
            .map_err(|error| error_message(ErrorKind::UserCode, &format!("{error:#}"), None))?;
        let cell = RunningCell {
            interpreter: Mutex::new(&mut interpreter),
            output: Mutex::new(output),
            handle: session.handle(),
            interrupted_at: Mutex::default(),
        };
        cell.handle.take_interrupt();
        cell.send(&event);
        let finished = cell.serve(&mut self.server, session);
        let kind = cell
            .interrupted_at
            .into_inner()
            .map_or(ErrorKind::UserCode, |_| ErrorKind::Interrupted);
        let Some(finished) = finished else {
            self.server = ClientServer::default();
            let end = interpreter.exit.unwrap_or("ignored the interrupt and was stopped".into());
            let summary = format!("Python {end}, so its variables are lost; the aliases are kept");
            return Err(error_message(kind, &summary, None));
        };
        self.interpreter = Some(interpreter);
        match finished["error"].as_str() {
            Some(summary) => Err(error_message(kind, summary, finished["traceback"].as_str())),
            None => Ok(Outcome::Done),
        }
    }

    fn take_interpreter(&mut self) -> Result<PythonInterpreter> {
        self.interpreter.take().map_or_else(|| PythonInterpreter::start(self.server.folder()?), Ok)
    }
}

impl RunningCell<'_> {
    /// Answers requests until the process sends `finished`, and returns that message.
    fn serve(&self, server: &mut ClientServer, session: &mut Session) -> Option<Json> {
        loop {
            let message = server.next_request(self)?;
            if message["do"] == "finished" {
                return Some(message);
            }
            let show = &mut |event| self.output.lock()(PythonCellOutput::Event(event));
            let Some(reply) = server.reply(&message, session, self, show) else { continue };
            // The client raises KeyboardInterrupt for this error, so it needs no signal as well.
            if reply["kind"] == json!(ErrorKind::Interrupted) {
                self.interrupted_at.lock().get_or_insert_with(Instant::now);
            }
            self.send(&reply);
        }
    }

    fn print(&self, text: &str, is_stderr: bool) {
        let text = mask_secrets(text).into_owned();
        self.output.lock()(PythonCellOutput::Printed { text, is_stderr });
    }

    /// Passes on the first interrupt. Returns false if the cell has ignored it for too long.
    fn is_responsive(&self, interpreter: &PythonInterpreter) -> bool {
        let mut interrupted_at = self.interrupted_at.lock();
        if self.handle.take_interrupt() && interrupted_at.is_none() {
            *interrupted_at = Some(Instant::now());
            interpreter.process.interrupt();
        }
        interrupted_at.is_none_or(|at| at.elapsed() < INTERRUPT_TIMEOUT)
    }
}

impl Client for RunningCell<'_> {
    fn send(&self, event: &Json) {
        self.interpreter.lock().process.send(format!("{event}\n").as_bytes());
    }

    fn receive(&self) -> Option<Json> {
        let mut interpreter = self.interpreter.lock();
        while self.is_responsive(&interpreter) {
            let Some(mut message) = interpreter.messages.pop_front() else {
                if interpreter.exit.is_some() {
                    break;
                }
                let errors = interpreter.poll();
                if !errors.is_empty() {
                    self.print(&String::from_utf8_lossy(&errors), true);
                }
                continue;
            };
            let text = |key| message[key].as_str().unwrap_or_default();
            match text("do") {
                "print" => self.print(text("text"), text("stream") == "stderr"),
                "display" => {
                    let (kind, content) = (text("type").to_owned(), message["content"].take());
                    self.output.lock()(PythonCellOutput::Display { kind, content });
                }
                _ => return Some(message),
            }
        }
        None
    }
}

fn error_message(kind: ErrorKind, summary: &str, traceback: Option<&str>) -> Message {
    let summary = pigbook_render::sanitize(&mask_secrets(summary)).into_owned();
    let coloured =
        traceback.map_or(format!("error: {summary}"), |it| mask_secrets(it).into_owned());
    let colours = regex::Regex::new("\x1b\\[[0-9;]*m").expect("the pattern is valid");
    let plain = pigbook_render::sanitize(&colours.replace_all(&coloured, "")).into_owned();
    Message {
        severity: Severity::Error,
        kind,
        span: None,
        summary,
        plain,
        coloured,
        related: vec![],
    }
}
