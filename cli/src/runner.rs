//! Runs scripts in a session and prints their events. Signals become session interrupts, so that a
//! STORE can remove its temporary files before the process exits.

use std::process::ExitCode;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicU64};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use pigbook_kernel::{PythonCellOutput, PythonCells};
use pigbook_session::{Handle, Outcome, Session};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use crate::console::Console;

/// How often an interrupt is repeated, since one sent just before a run starts is lost.
const INTERRUPT_INTERVAL: Duration = Duration::from_millis(20);
const NO_RUN: u64 = 0;

/// Whether the program exits or continues after Ctrl-C has stopped a run. SIGTERM always exits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnInterrupt {
    Exit,
    Continue,
}

pub struct ScriptRunner {
    pub session: Session,
    cells: PythonCells,
    runs: u64,
    shared: Arc<SharedSignalState>,
}

/// The state that the runner shares with the thread that waits for signals.
struct SharedSignalState {
    handle: Mutex<Handle>,
    /// The number of the run in progress, or [`NO_RUN`].
    current_run: AtomicU64,
    fatal_signal: AtomicI32,
}

impl ScriptRunner {
    pub fn new(session: Session, on_interrupt: OnInterrupt) -> Result<Self> {
        let signals = Signals::new([SIGINT, SIGTERM]).context("cannot listen for signals")?;
        let (handle, (current_run, fatal_signal)) = (session.handle().into(), Default::default());
        let shared = Arc::new(SharedSignalState { handle, current_run, fatal_signal });
        let watcher = shared.clone();
        thread::Builder::new().spawn(move || watcher.watch(signals, on_interrupt))?;
        Ok(Self { session, cells: PythonCells::default(), runs: 0, shared })
    }

    /// Goes on with another session, which signals then interrupt.
    pub fn replace_session(&mut self, session: Session) {
        *self.shared.handle.lock().unwrap_or_else(PoisonError::into_inner) = session.handle();
        (self.cells, self.session) = (PythonCells::default(), session);
    }

    pub fn run(&mut self, name: &str, text: &str) -> Result<Outcome> {
        let mut console = Console::default();
        let outcome = self.run_with(name, text, &mut |output| console.write(output));
        console.finish()?;
        outcome
    }

    /// Like [`Self::run`], but passes what would be printed to `output`.
    pub fn run_with(
        &mut self,
        name: &str,
        text: &str,
        output: &mut (dyn FnMut(PythonCellOutput) + Send),
    ) -> Result<Outcome> {
        let mut cells = std::mem::take(&mut self.cells);
        let outcome = self.interruptible(|session| cells.run(session, (name, None), text, output));
        self.cells = cells;
        Ok(outcome?)
    }

    /// Calls `work`, during which a signal interrupts the session.
    pub fn interruptible<T>(&mut self, work: impl FnOnce(&mut Session) -> T) -> T {
        self.runs += 1;
        self.shared.current_run.store(self.runs, SeqCst);
        let result = work(&mut self.session);
        self.shared.current_run.store(NO_RUN, SeqCst);
        result
    }

    /// Returns 128 plus the signal's number if a signal has asked the program to exit.
    pub fn exit_status(&self) -> Option<ExitCode> {
        let signal = self.shared.fatal_signal.load(SeqCst);
        (signal != 0).then(|| ExitCode::from(128 + signal as u8))
    }
}

impl SharedSignalState {
    fn watch(&self, mut signals: Signals, on_interrupt: OnInterrupt) {
        let is_fatal = |signal| signal == SIGTERM || on_interrupt == OnInterrupt::Exit;
        while let Some(signal) = signals.forever().next() {
            let run = self.current_run.load(SeqCst);
            if is_fatal(signal) {
                self.fatal_signal.store(signal, SeqCst);
                if run == NO_RUN {
                    let _ = emulate_default_handler(signal);
                }
            }
            while run != NO_RUN && self.current_run.load(SeqCst) == run {
                self.handle.lock().unwrap_or_else(PoisonError::into_inner).interrupt();
                thread::sleep(INTERRUPT_INTERVAL);
            }
        }
    }
}
