//! The session, and the handle by which other threads reach it.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arrow::array::RecordBatchReader;
use parking_lot::Mutex;
use pigbook_syntax::secrets::mask;
use pigbook_syntax::{SourceSpan, Span};

use crate::guard::{catch_panics, run_unless_interrupted};
use crate::ide::{self, Analyser, Completions, SessionSnapshot};
use crate::interpreter::{Interpreter, SessionState};
use crate::message::as_doubt;
use crate::{
    BoundOutput, BoundScript, Document, ErrorKind, Event, Message, NotebookIdentity, Permissions,
    Requirement, Result, ResultHandle, Severity, Transfer, Value,
};

/// The kind of front end, which decides when STOREs run and how DUMP returns its rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// STOREs are queued and run together. Bare aliases and magics do nothing.
    Script,
    /// Each STORE runs at once.
    Grunt,
    /// Like Grunt, but DUMP sends a [`Table`](crate::Table), and a cell's last
    /// relation is previewed.
    Notebook,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Done,
    /// The script ran `quit`, and the statements after it were skipped.
    Quit,
}

/// A Pig session: aliases, parameters, macros and settings, and the engine that runs statements.
pub struct Session {
    pub(crate) state: SessionState,
    handle: Handle,
}

/// Lets other threads interrupt a session or ask it for completions, even while it runs.
#[derive(Clone)]
pub struct Handle(Arc<SessionHandleState>);

#[derive(Default)]
struct SessionHandleState {
    /// The current run's interrupt flag. Each run gets a new flag, so that leftover tasks of an
    /// interrupted run stay cancelled.
    interrupted: Mutex<Arc<AtomicBool>>,
    /// A snapshot of the definitions at the end of the last run, for completion and inspection.
    definitions: Mutex<Arc<SessionSnapshot>>,
}

impl Session {
    /// Creates a session. This is cheap, since threads start at the first run. Relative paths
    /// resolve against the working folder.
    pub fn new(mode: Mode) -> Self {
        pigbook_storage::ScratchDir::sweep();
        Self { state: SessionState::new(mode), handle: Handle(Arc::default()) }
    }

    /// Runs a script or a cell, which error messages call `name`. After a syntax error nothing
    /// runs; after any other error, earlier statements keep their effect.
    ///
    /// The call blocks, so an async caller should make it on a separate thread.
    pub fn run(
        &mut self,
        name: &str,
        text: &str,
        events: &mut (dyn FnMut(Event) + Send),
    ) -> Result<Outcome, Message> {
        self.run_cell(name, None, text, events)
    }

    /// Like [`Self::run`], for a client that gives each cell an `id` that survives edits.
    pub fn run_cell(
        &mut self,
        name: &str,
        id: Option<&str>,
        text: &str,
        events: &mut (dyn FnMut(Event) + Send),
    ) -> Result<Outcome, Message> {
        self.interpret(events, |interpreter| {
            interpreter.cell = id.map(str::to_owned);
            interpreter.run(name, text)
        })
    }

    /// Sets the notebook that this session serves, and the folder for the records that let it
    /// recognise its outputs after a restart.
    pub fn set_notebook(&mut self, notebook: NotebookIdentity, records: Option<PathBuf>) {
        (self.state.provenance.notebook, self.state.provenance.folder) = (notebook, records);
    }

    /// Computes an alias, and gives the fields of each of its rows to `each`, in order.
    pub fn each_row(
        &mut self,
        alias: &str,
        events: &mut (dyn FnMut(Event) + Send),
        each: &mut (dyn FnMut(Vec<Value>) + Send),
    ) -> Result<(), Message> {
        self.interpret(events, |interpreter| interpreter.each_row(alias, each))
    }

    /// Returns a handle to an alias's schemas and plan, without computing it. [`Self::batches`]
    /// computes its rows.
    pub fn result(
        &mut self,
        alias: &str,
        events: &mut (dyn FnMut(Event) + Send),
    ) -> Result<ResultHandle, Message> {
        self.interpret(events, |interpreter| interpreter.result(alias))
    }

    /// Defines `alias` as a copy of all the rows of `table`, which spills to disk if it is large.
    /// Types and column names are converted as AutoStorage converts those of a Parquet file.
    pub fn register_table(
        &mut self,
        alias: &str,
        table: impl RecordBatchReader + Send,
        events: &mut (dyn FnMut(Event) + Send),
    ) -> Result<(), Message> {
        self.interpret(events, |interpreter| interpreter.register_table(alias, table))
    }

    /// Resolves a span of a plan to the text that it came from.
    pub fn locate(&self, span: Span) -> Option<SourceSpan> {
        SourceSpan::new(span, self.state.parser.sources())
    }

    /// Limits what scripts and parameters may do from now on.
    pub fn set_permissions(&mut self, permissions: Permissions) {
        self.state.permissions = permissions;
    }

    /// Creates a session in which [`Self::bind`] goes on after an error, and uses a stand-in for each
    /// parameter, command, class or input that it cannot know. It must not run a script.
    pub fn for_checking(permissions: Permissions) -> Self {
        let mut state = SessionState::new(Mode::Script);
        (state.permissions, state.allows_stand_ins) = (permissions, true);
        state.parser.record_placeholders();
        Self { state, handle: Handle(Arc::default()) }
    }

    /// Tells a session for checking that other scripts have stored these outputs, so that a LOAD of
    /// one has its schema even if the files do not exist.
    pub fn assume_stored<'a>(&mut self, outputs: impl Iterator<Item = &'a BoundOutput>) {
        let stored = outputs.filter_map(|it| Some((it.store.clone()?, it.relation.schema.clone())));
        self.state.assumed_stores.extend(stored);
    }

    /// Binds a script or a notebook without running it. It changes no file, and calls no function on
    /// rows. The session keeps what the script defines.
    pub fn bind(&mut self, name: &str, document: &Document) -> BoundScript {
        let mut messages = Vec::new();
        let events = &mut |event| {
            if let Event::Message(message) = event {
                messages.push(message);
            }
        };
        let bound = self.interpret(events, |interpreter| Ok(interpreter.bind(name, document)));
        let dry_run = bound.map_err(|error| messages.push(error)).unwrap_or_default();
        let (sources, placeholders) =
            (self.state.parser.sources(), self.state.parser.placeholders());
        messages.extend(dry_run.errors.iter().map(|error| Message::new(error, sources)));
        let doubts =
            dry_run.doubts.into_iter().map(|doubt| Message::new(&as_doubt(doubt), sources));
        let mut doubts = Vec::from_iter(doubts);
        let mut file_faults =
            Vec::from_iter(dry_run.file_faults.iter().map(|it| Message::new(it, sources)));
        messages
            .iter_mut()
            .chain(&mut doubts)
            .chain(&mut file_faults)
            .for_each(|it| it.restore(&placeholders));
        BoundScript {
            steps: dry_run.steps,
            changes: dry_run.changes,
            reads: dry_run.reads,
            file_faults,
            requirements: dry_run.requirements,
            loaders: dry_run.loaders,
            quit: dry_run.quit.and_then(|span| SourceSpan::new(span, sources)),
            unread_inputs: dry_run.stand_ins.unread_inputs.into_inner(),
            sources: sources.clone(),
            messages,
            doubts,
            placeholders,
        }
    }

    /// Checks a script as `pig -c` does: binds it, fails at its first error, and lists what it needs.
    pub fn check(
        &mut self,
        name: &str,
        document: &Document,
        events: &mut (dyn FnMut(Event) + Send),
    ) -> Result<Vec<Requirement>, Message> {
        self.interpret(events, |interpreter| {
            let dry_run = interpreter.bind(name, document);
            dry_run.errors.into_iter().next().map_or(Ok(dry_run.requirements), Err)
        })
    }

    /// Returns the script with its parameters and macros expanded, as `pig -r` does.
    pub fn expand(&mut self, name: &str, text: &str) -> Result<String, Message> {
        self.interpret(&mut drop, |interpreter| {
            interpreter.with_parser(|parser, host| parser.expand(name, text, host))
        })
    }

    /// Returns the exit status that Apache Pig would have after `error`, which the latest call gave.
    pub fn return_code(&self, error: &Message) -> crate::ReturnCode {
        self.state.return_code.of(error.kind)
    }

    /// Changes a setting, as SET or `-D` does. Returns a warning if the key looks misspelt.
    pub fn set(&mut self, key: &str, value: &str) -> Result<Option<Message>, Message> {
        let warning = self.state.set(key, value, &Default::default());
        let message = |diagnostic| Message::new(&diagnostic, self.state.parser.sources());
        warning.map(|warning| warning.map(message)).map_err(message)
    }

    /// Assigns a parameter from `name=value`, as `-p` does.
    pub fn assign_parameter(&mut self, assignment: &str) -> Result<(), Message> {
        self.interpret(&mut drop, |interpreter| interpreter.assign_parameter(assignment))
    }

    /// Reads a `-param_file`. Later values win, so read files before `-p`.
    pub fn read_parameter_file(&mut self, path: &str) -> Result<(), Message> {
        self.interpret(&mut drop, |interpreter| interpreter.read_parameter_file(path))
    }

    /// Returns the name and the text of the script at a URL, for the command line.
    #[doc(hidden)]
    pub fn fetch_script(&mut self, url: &str) -> Result<(String, String), Message> {
        self.interpret(&mut drop, |interpreter| interpreter.fetch_script(url))
    }

    /// Returns the engine options that the settings select, for `pigbook executor`.
    #[doc(hidden)]
    pub fn engine_options(&self) -> pigbook_exec::EngineOptions {
        self.state.settings.engine_options(false)
    }

    /// Returns the size limit of a cell's output, which is the setting `pigbook.display.bytes`.
    pub fn output_limit(&self) -> usize {
        self.state.settings.display.bytes
    }

    pub fn handle(&self) -> Handle {
        self.handle.clone()
    }

    /// Moves the state into a new session with the same handle, and leaves this one empty.
    pub(crate) fn take(&mut self) -> Self {
        let empty = SessionState::new(self.state.mode);
        Self { state: std::mem::replace(&mut self.state, empty), handle: self.handle() }
    }

    /// Returns the flag that [`Handle::interrupt`] sets from now on.
    pub(crate) fn new_interrupt_flag(&self) -> Arc<AtomicBool> {
        let interrupted = Arc::<AtomicBool>::default();
        *self.handle.0.interrupted.lock() = interrupted.clone();
        interrupted
    }

    pub(crate) fn interpret<T: Send>(
        &mut self,
        events: &mut (dyn FnMut(Event) + Send),
        work: impl FnOnce(&mut Interpreter) -> Result<T> + Send,
    ) -> Result<T, Message> {
        self.interpret_with_flag(self.new_interrupt_flag(), events, work)
    }

    pub(crate) fn interpret_with_flag<T: Send>(
        &mut self,
        interrupted: Arc<AtomicBool>,
        events: &mut (dyn FnMut(Event) + Send),
        work: impl FnOnce(&mut Interpreter) -> Result<T> + Send,
    ) -> Result<T, Message> {
        let (state, shared) = (&mut self.state, &self.handle.0);
        let events = &mut |event| {
            log_event(&event);
            events(without_secrets(event));
        };
        let result =
            catch_panics(|| work(&mut Interpreter::new(state, events, interrupted.clone())));

        *shared.definitions.lock() = Arc::new(SessionSnapshot::new(state));
        result.map_err(|mut diagnostic| {
            // An interrupt can surface as another error, such as a failed read in a library.
            if interrupted.load(Ordering::Relaxed) {
                diagnostic.kind = ErrorKind::Interrupted;
            }
            let message = Message::new(&diagnostic, state.parser.sources());
            tracing::error!("{message}");
            message
        })
    }
}

/// Masks secrets in the output and statistics of users' code and commands. Messages and statements
/// are masked where they are created.
fn without_secrets(event: Event) -> Event {
    match event {
        Event::ErrorOutput(bytes) => {
            let pieces =
                bytes.utf8_chunks().map(|it| [mask(it.valid()).as_bytes(), it.invalid()].concat());
            Event::ErrorOutput(pieces.flatten().collect())
        }
        Event::Statistics(mut statistics) => {
            let transfers = statistics.read.iter_mut().chain(&mut statistics.written);
            let names = statistics.counters.iter_mut().flat_map(|it| [&mut it.group, &mut it.name]);
            let texts = transfers.map(|transfer| &mut transfer.location).chain(names);
            texts.for_each(|text| *text = mask(text).into_owned());
            Event::Statistics(statistics)
        }
        other => other,
    }
}

/// Copies warnings, notices and the totals of each input and output to the log.
fn log_event(event: &Event) {
    match event {
        Event::Message(message) if message.severity == Severity::Note => {
            tracing::info!("{message}")
        }
        Event::Message(message) => tracing::warn!("{message}"),
        Event::Statistics(statistics) => {
            for (verb, totals) in [("read", &statistics.read), ("wrote", &statistics.written)] {
                for Transfer { records, bytes, location, .. } in totals {
                    tracing::info!(records, bytes, "{verb} {location}");
                }
            }
        }
        _ => {}
    }
}

impl Handle {
    /// Stops the run in progress, if there is one, with an error of kind
    /// [`ErrorKind::Interrupted`].
    pub fn interrupt(&self) {
        self.0.interrupted.lock().store(true, Ordering::Relaxed);
    }

    /// Returns whether there has been an interrupt since the last run started or this was last
    /// called. It is for a caller that does work of its own between runs.
    pub fn take_interrupt(&self) -> bool {
        std::mem::take(&mut *self.0.interrupted.lock()).load(Ordering::Relaxed)
    }

    /// Runs slow work on an event, such as rendering it. If the run is interrupted first, returns
    /// `None` and lets the work finish in the background.
    #[doc(hidden)]
    pub fn unless_interrupted<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        let interrupted = self.0.interrupted.lock().clone();
        run_unless_interrupted(&interrupted, work)
    }

    /// Returns an analyser that knows what the session had defined at the end of its last run.
    pub fn analyser(&self) -> Analyser {
        let known = self.0.definitions.lock().clone();
        Analyser::new(&known)
    }

    /// Returns the completions at `cursor`, which is a byte offset.
    pub fn complete(&self, text: &str, cursor: usize) -> Completions {
        let known = self.0.definitions.lock().clone();
        let found = catch_panics(|| Ok(ide::complete(&known, text, cursor)));
        found.unwrap_or(Completions { replaces: cursor..cursor, candidates: Vec::new() })
    }

    /// Returns plain-text help for the function, operator or alias at the cursor.
    pub fn inspect(&self, text: &str, cursor: usize) -> Option<String> {
        let known = self.0.definitions.lock().clone();
        catch_panics(|| Ok(ide::inspect(&known, text, cursor))).ok()?
    }
}
