//! Grunt's commands: `sh`, `history`, `help`, the file commands and others.

use std::io::{self, Write};

use pigbook_data::RunContext;
use pigbook_syntax::ast::{GruntCommandName, SpannedString};
use pigbook_syntax::secrets::mask;
use pigbook_syntax::{Diagnostic, Span};

use super::Interpreter;
use crate::message::diagnostic;
use crate::shell::{self, StdStream};
use crate::{ErrorKind, Event, Mode, Result, ide};

impl Interpreter<'_> {
    pub(super) fn command(
        &mut self,
        command: GruntCommandName,
        written: &[SpannedString],
        span: Span,
    ) -> Result<()> {
        let words: Vec<&str> = written.iter().map(|word| word.value.as_str()).collect();
        match command {
            GruntCommandName::Kill => {
                return Err(Diagnostic::error(None, "there are no Hadoop jobs to kill")
                    .hint("an interrupt stops a running statement"));
            }
            GruntCommandName::Sql => {
                let message = "`sql` speaks to HCatalog, which is not supported";
                return Err(Diagnostic::error(None, message));
            }
            _ if self.dry_run.is_some() => self.add_command(command, written, span),
            GruntCommandName::Sh if !self.state.permissions.shell => {
                return Err(Diagnostic::error(None, shell::NOT_ALLOWED));
            }
            GruntCommandName::Sh => return self.shell(&words.join(" ")),
            GruntCommandName::Aliases => {
                let names: Vec<&str> = self.state.catalog.aliases().map(|(name, _)| name).collect();
                self.print(format!("aliases: [{}]", names.join(", ")));
            }
            GruntCommandName::History => {
                for (at, statement) in self.state.history.clone().into_iter().enumerate() {
                    // Mask again, since a value may have become a secret after the statement ran.
                    let statement = mask(&statement);
                    let number =
                        if words.is_empty() { format!("{}   ", at + 1) } else { String::new() };
                    self.print(number + &statement);
                }
            }
            GruntCommandName::Help => self
                .print(ide::help(&self.state.catalog, &self.state.udfs, None).unwrap_or_default()),
            GruntCommandName::Clear if self.state.mode == Mode::Grunt => {
                (self.events)(Event::Output(b"\x1b[2J\x1b[H".to_vec()))
            }
            GruntCommandName::Clear | GruntCommandName::Quit => {}
            file_command => return self.file_command(&format!("{file_command:?}"), &words),
        }
        Ok(())
    }

    /// Runs `work` so that an interrupt cancels its calls to remote file systems.
    pub fn with_interruptible_files<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.state.files.set_interrupt(self.interrupted.clone());
        let result = work(self);
        self.state.files.set_interrupt(outer);
        result
    }

    /// Adds a statement to the list that `history` prints.
    pub(super) fn add_to_history(&mut self, statement: Span) {
        let text = self.state.parser.sources().shown_text(statement);
        self.state.history.push(format!("{text};"));
    }

    /// Writes `text` to a local file, creating its folder if needed.
    pub(super) fn write_file(&self, written: &str, text: &str) -> pigbook_data::Result<()> {
        let path = self.state.files.resolve(written)?;
        let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
        folder
            .and_then(|()| std::fs::write(&path, text))
            .map_err(|error| pigbook_data::Error::new(format!("cannot write '{written}': {error}")))
    }

    fn file_command(&mut self, name: &str, words: &[&str]) -> Result<()> {
        if name != "Cd" {
            self.run_pending_stores()?;
            self.track_file_command(name, words);
        }
        let env = self.env();
        let writer = OutputEventWriter { events: self.events, env: &env };
        let mut out = io::BufWriter::with_capacity(64 << 10, writer);
        let result = self.state.files.command(name, words, &mut out);
        drop(out);
        env.check_interrupt().and(result).map_err(|error| diagnostic(error).or_kind(ErrorKind::Io))
    }

    fn shell(&mut self, line: &str) -> Result<()> {
        self.run_pending_stores()?;
        let (env, folder) = (self.env(), self.state.files.working_folder());
        let status = shell::run("sh", line, folder, &env, &mut |stream, bytes| {
            (self.events)(match stream {
                StdStream::Stdout => Event::Output(bytes),
                StdStream::Stderr => Event::ErrorOutput(bytes),
            });
            Ok(())
        });
        match status? {
            status if status.success() => Ok(()),
            status => Err(Diagnostic::error(None, format!("the command failed with {status}"))
                .or_kind(ErrorKind::UserCode)),
        }
    }
}

/// A writer that sends its bytes as [`Event::Output`], and fails after an interrupt.
struct OutputEventWriter<'a> {
    events: &'a mut (dyn FnMut(Event) + Send),
    env: &'a RunContext,
}

impl Write for OutputEventWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.env.check_interrupt().map_err(io::Error::other)?;
        (self.events)(Event::Output(bytes.to_vec()));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
