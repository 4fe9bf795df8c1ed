//! The interpreter, which executes statements in order.

mod checks;
mod client;
mod commands;
mod data;
mod define;
mod doubts;
mod dry_files;
mod dry_run;
mod embedding;
mod explorer;
mod inspect;
pub(crate) mod magic;
mod replace;
mod requirements;
mod running;
mod scripts;
mod show;
mod state;
mod store;
mod testing;
mod track;
mod track_files;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use dry_run::DryRun;
use pigbook_data::RunContext;
use pigbook_data::datetime::Zone;
use pigbook_plan::{Alias, Binder, Relation, load_paths};
use pigbook_storage::InferenceScope;
use pigbook_syntax::ast::{GruntCommandName, Statement, StatementKind};
use pigbook_syntax::{
    CELL_SEPARATOR, Diagnostic, ParseMode, Parser, PreprocessorHost, script_batches,
};
use pigbook_udf::WorkerStartPolicy;
pub(crate) use state::SessionState;
use store::PendingStore;
use track::RecordingHost;
pub(crate) use track::draws_random_values;

use crate::host::SessionPreprocessorHost;
use crate::message::{self, diagnostic};
use crate::resolver::SessionResolver;
use crate::stand_ins::DryRunPolicy;
use crate::{ErrorKind, Event, Execution, Message, Mode, Outcome, Result, ReturnCode, TableLookup};

/// Executes one script or cell against the session's state.
pub(crate) struct Interpreter<'a> {
    pub state: &'a mut SessionState,
    events: &'a mut (dyn FnMut(Event) + Send),
    interrupted: Arc<AtomicBool>,
    /// Whether STOREs are queued to run together, as in a script and under `exec`.
    is_batch: bool,
    /// The context in which user code runs while it is registered or bound.
    udf_context: RunContext,
    pending_stores: Vec<PendingStore>,
    /// The real paths of the outputs that this cell has stored.
    stored: HashSet<PathBuf>,
    unused_errors: Vec<Diagnostic>,
    /// Set while a script is only bound and not run, as for `-c` or `-script`.
    dry_run: Option<DryRun>,
    /// How many `run` and `exec` statements are in progress.
    depth: usize,
    /// Whether registered UDF files may have changed since they were last checked.
    is_code_unchecked: bool,
    /// This cell's LOADs whose files are still missing, each with its statement's alias.
    missing_inputs: Vec<(Alias, Relation)>,
    /// The cell's id, if the client sends one.
    pub cell: Option<String>,
    /// Whether a cell's final assignment is previewed.
    previews: bool,
    /// The client's tables that are aliases until this cell ends.
    borrowed_tables: Vec<String>,
    /// Set while the statements come from `PigServer`, outside any `exec`.
    execution: Option<Execution>,
}

impl<'a> Interpreter<'a> {
    pub fn new(
        state: &'a mut SessionState,
        events: &'a mut (dyn FnMut(Event) + Send),
        interrupted: Arc<AtomicBool>,
    ) -> Self {
        let is_batch = state.mode == Mode::Script;
        state.return_code.failure = None;
        let mut this = Self {
            state,
            events,
            interrupted,
            is_batch,
            udf_context: RunContext::default(),
            pending_stores: Vec::new(),
            stored: HashSet::new(),
            unused_errors: Vec::new(),
            dry_run: None,
            depth: 0,
            is_code_unchecked: true,
            missing_inputs: Vec::new(),
            cell: None,
            previews: true,
            borrowed_tables: Vec::new(),
            execution: None,
        };
        this.expire_files();
        this
    }

    pub fn run(&mut self, name: &str, text: &str) -> Result<Outcome> {
        self.run_with_tables(name, text, None)
    }

    fn run_with_tables(
        &mut self,
        name: &str,
        text: &str,
        tables: Option<&TableLookup>,
    ) -> Result<Outcome> {
        for batch in script_batches(text) {
            if self.run_batch(name, &batch, tables)? == Outcome::Quit {
                return Ok(Outcome::Quit);
            }
        }
        Ok(Outcome::Done)
    }

    fn run_batch(
        &mut self,
        name: &str,
        text: &str,
        tables: Option<&TableLookup>,
    ) -> Result<Outcome> {
        if let Some(start) = pigbook_syntax::cell_magic_start(text) {
            self.with_udf_context(|this| this.cell_magic(text, start))?;
            return Ok(Outcome::Done);
        }
        let statements = self.parse(name, text)?;
        let outcome = self.statements_with_tables(&statements, tables)?;
        self.report_unused_errors();
        self.run_pending_stores()?;
        if let (Mode::Notebook, Outcome::Done, Some(last)) =
            (self.state.mode, outcome, statements.last())
        {
            self.with_udf_context(Self::check_missing_inputs)?;
            if self.previews {
                self.with_udf_context(|this| this.preview_assignment(last))?;
            }
        }
        Ok(outcome)
    }

    pub fn with_parser<T>(
        &mut self,
        work: impl FnOnce(&mut Parser, &dyn PreprocessorHost) -> Result<T>,
    ) -> Result<T> {
        let env = self.env();
        let (result, imports) = self.with_interruptible_files(|Self { state, dry_run, .. }| {
            state.parser.set_jars(state.udfs.jar_paths());
            let runs_commands = state.permissions.shell;
            let unwritten = dry_run.as_ref().map(|dry_run| &dry_run.unwritten);
            let host = SessionPreprocessorHost {
                files: &state.files,
                env: &env,
                runs_commands,
                unwritten,
            };
            let host = RecordingHost { host, imports: Default::default() };
            (work(&mut state.parser, &host), host.imports.into_inner())
        });
        imports.iter().for_each(|(path, text)| self.track_code_file(path, text));
        result.map_err(|error| error.or_kind(ErrorKind::Syntax))
    }

    pub fn parse(&mut self, name: &str, text: &str) -> Result<Vec<Statement>> {
        // A notebook's cells keep their rules in a script, such as that an operator needs no alias.
        let is_script = self.is_batch && !text.contains(CELL_SEPARATOR);
        let mode = if is_script { ParseMode::Script } else { ParseMode::Interactive };
        self.with_parser(|parser, host| parser.parse(name, text, mode, host))
    }

    fn statements(&mut self, statements: &[Statement]) -> Result<Outcome> {
        self.statements_with_tables(statements, None)
    }

    fn statements_with_tables(
        &mut self,
        statements: &[Statement],
        tables: Option<&TableLookup>,
    ) -> Result<Outcome> {
        let env = self.env();
        for (at, statement) in statements.iter().enumerate() {
            env.check_interrupt()?;
            if let StatementKind::Command { command: GruntCommandName::Quit, .. } = statement.kind {
                if let Some(dry_run) = self.dry_run.as_mut().filter(|_| self.depth == 0) {
                    dry_run.quit = Some(statement.span);
                }
                return Ok(Outcome::Quit);
            }
            let _span = self.log_statement(statement);
            let deferred = self.unused_errors.len();
            let result = self.statement_with_tables(statement, &statements[at + 1..], tables);
            self.track_statement(statement, result.is_err());
            let result = result.map_err(|error| error.or_at(statement.span));
            self.record_statement(statement, result, deferred)?;
        }
        Ok(Outcome::Done)
    }

    /// Logs a statement, and returns a guard that tags later log entries with its location.
    fn log_statement(&self, statement: &Statement) -> tracing::span::EnteredSpan {
        let sources = self.state.parser.sources();
        let location = || sources.location(statement.span).map(tracing::field::display);
        let span = tracing::info_span!("statement", at = location()).entered();
        match &statement.kind {
            // A secret's value is masked only once its SET has run.
            StatementKind::Set { .. } => tracing::debug!("SET"),
            _ => tracing::debug!("{}", sources.text(statement.span)),
        }
        span
    }

    fn statement(&mut self, statement: &Statement, later: &[Statement]) -> Result<()> {
        use StatementKind::*;
        let span = statement.span;
        if let Some(execution) = self.execution
            && self.intercept(statement, execution)?
        {
            return Ok(());
        }
        // Run a pending STORE before binding a LOAD of its output, since the loader may read the
        // schema from it.
        let files = &self.state.files;
        let loads = load_paths(statement).into_iter().flat_map(|it| files.possible_inputs(it));
        if loads.flat_map(|it| files.locate(it)).any(|location| self.is_pending_output(&location)) {
            self.run_pending_stores()?;
        }
        if !matches!(statement.kind, Command { .. } | Register { .. } | Set { .. }) {
            self.refresh_code();
        }
        match &statement.kind {
            Assign { .. }
            | Realias { .. }
            | Split(_)
            | Assert { .. }
            | DefineFunction { .. }
            | DefineCommand { .. } => self.define(statement, later),
            Register { path, language, namespace } => {
                self.register(path, language.as_ref(), namespace.as_ref())
            }
            Set { key, value } => self.set(key.as_ref(), value.as_ref()),
            Store(store) => self.store(store, span),
            Dump(relation) => self.dump(relation, span),
            Command { command, words } => {
                self.forget_found_inputs();
                let result = self.command(*command, words, span);
                if result.is_err() {
                    self.state.return_code.failure.get_or_insert(ReturnCode::IoException);
                }
                self.expire_files();
                result
            }
            Run(call) => self.run_script(call),
            Exec(call) => self.exec_script(call.as_ref()),
            _ if self.dry_run.is_some() => Ok(()),
            Describe { relation, nested } => self.describe(relation, nested.as_ref()),
            Explain { subject, format, brief, analyze } => {
                self.explain(subject, *format, *brief, *analyze, span)
            }
            Illustrate(subject) => self.illustrate(subject, span),
            Show(relation) => self.show(relation),
            Magic { .. } if self.is_batch => Ok(()),
            Magic { name, words } => self.magic(name, words),
        }
    }

    /// Runs `work` with UDF workers allowed to start and with remote calls interruptible, then sends
    /// the workers' printed output and warnings as events. Every statement runs inside it.
    fn with_udf_context<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let env = self.env();
        let outer = std::mem::replace(&mut self.udf_context, env.clone());
        let result = self.with_interruptible_files(work);
        self.udf_context = outer;
        env.reporter.take_printed().map(Event::ErrorOutput).into_iter().for_each(&mut self.events);
        message::merged_warnings(env.warnings.take()).iter().for_each(|it| self.report(it));
        result
    }

    /// Makes each alias check its files again at its next use. Between two calls, each file is
    /// checked only once.
    fn expire_files(&mut self) {
        self.state.catalog.expire_files(RunContext::default().started);
        self.is_code_unchecked = true;
    }

    fn refresh_code(&mut self) {
        if std::mem::take(&mut self.is_code_unchecked) && self.state.udfs.refresh(&self.udf_context)
        {
            self.state.catalog.expire_settings();
        }
    }

    /// Returns the alias's relation, bound again if its files, functions or settings have changed.
    fn refresh(&mut self, alias: &Alias) -> Result<Relation> {
        self.refresh_code();
        let relation = self.binder().refresh(alias);
        self.track_output(alias);
        let relation = relation.map_err(|error| error.or_kind(ErrorKind::Type))?;
        self.check_streams(&relation).map(|()| relation)
    }

    /// Runs `work` with LOADs inferring their schemas from a sample or the whole input, as `extent`
    /// selects.
    fn with_extent<T>(&mut self, extent: InferenceScope, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.state.catalog.set_extent(extent);
        let result = work(self);
        self.state.catalog.set_extent(outer);
        result
    }

    fn binder(&self) -> Binder<'_> {
        Binder::new(&self.state.catalog, self.state.parser.sources(), self.resolver())
    }

    fn resolver(&self) -> SessionResolver<'_> {
        let SessionState { files, udfs, permissions, allows_stand_ins, parser, .. } = &*self.state;
        let Some(dry_run) = &self.dry_run else {
            return SessionResolver::new(
                files,
                udfs,
                WorkerStartPolicy::Allowed(&self.udf_context),
            );
        };
        let workers = match permissions.code {
            true => WorkerStartPolicy::JavaIfInstalled(&self.udf_context),
            false => WorkerStartPolicy::Denied,
        };
        SessionResolver::new(files, udfs, workers).in_dry_run(DryRunPolicy {
            stand_ins: &dry_run.stand_ins,
            allows_missing: *allows_stand_ins,
            reads_remote: permissions.remote,
            assumed_stores: &self.state.assumed_stores,
            parser,
        })
    }

    pub fn env(&self) -> RunContext {
        let settings = &self.state.settings;
        let zone = settings.zone.clone().unwrap_or_else(Zone::system);
        let interrupted = self.interrupted.clone();
        RunContext { zone, strict: settings.strict, interrupted, ..RunContext::default() }
    }

    fn report(&mut self, diagnostic: &Diagnostic) {
        (self.events)(Event::Message(Message::new(diagnostic, self.state.parser.sources())));
    }

    /// Sends an event, then checks for an interrupt, because the front end may have abandoned
    /// rendering it.
    fn present(&mut self, event: Event) -> Result<()> {
        (self.events)(event);
        self.env().check_interrupt().map_err(diagnostic)
    }

    fn print(&mut self, line: impl std::fmt::Display) {
        (self.events)(Event::Output(format!("{line}\n").into_bytes()));
    }
}
