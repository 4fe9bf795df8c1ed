//! What `check` and `lineage` share: they bind many scripts, each in a session of its own, and go on
//! past what they cannot know.

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, ensure};
use clap::Args;
use pigbook_session::{Permissions, Session, SourceSpan};
use serde_json::{Value, json};

use crate::scripts::{ScriptOptions, find_scripts};
use crate::settings::StartupSettings;

#[derive(Debug, Args)]
pub struct CheckingOptions {
    #[command(flatten)]
    script: ScriptOptions,
    /// Load registered code to learn its schemas, which runs its top level and its constructors
    #[arg(long)]
    allow_code: bool,
    /// Look for inputs and their schemas on HDFS, S3 and the web
    #[arg(long)]
    allow_remote: bool,
    /// Scripts and notebooks, or folders of them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
}

/// Opens the session in which one script is checked.
pub struct SessionFactory<'a> {
    settings: StartupSettings<'a>,
    permissions: Permissions,
}

impl CheckingOptions {
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        let files = find_scripts(&self.paths)?;
        ensure!(!files.is_empty(), "found no .pig script and no Pig notebook");
        Ok(files)
    }

    /// Reads the settings and the parameters, and reports any fault in them once.
    pub fn sessions(&self) -> Result<SessionFactory<'_>> {
        let (shell, code, remote) = (self.script.allow_shell, self.allow_code, self.allow_remote);
        let (settings, permissions) =
            (self.script.settings()?, Permissions { shell, code, remote });
        settings.bind_bootup(&mut settings.apply(Session::for_checking(permissions))?)?;
        Ok(SessionFactory { settings, permissions })
    }
}

impl SessionFactory<'_> {
    pub fn open(&self) -> Result<Session> {
        let mut session = Session::for_checking(self.permissions);
        self.settings.apply_with(&mut session, |_| {})?;
        self.settings.bind_bootup(&mut session)?;
        Ok(session)
    }
}

/// Calls `work` on each item on all cores, and returns the results in the order of the items.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    /// Plans are dropped recursively, so a thread needs as much stack as the main one, and more.
    const STACK_BYTES: usize = 64 << 20;
    let next = AtomicUsize::new(0);
    let take_items = || {
        let indexes = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        Vec::from_iter(indexes.map_while(|at| Some((at, work(items.get(at)?)))))
    };
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    let mut results = std::thread::scope(|scope| {
        let builder = || std::thread::Builder::new().stack_size(STACK_BYTES);
        let spawned =
            (1..cores.min(items.len())).map(|_| builder().spawn_scoped(scope, take_items));
        // If a thread cannot start, the others do its share.
        let threads = Vec::from_iter(spawned.flatten());
        let mut results = take_items();
        for thread in threads {
            results.extend(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Returns a place as JSON. In a notebook, `cell` counts the code cells from one.
pub fn place_json(span: Option<&SourceSpan>) -> Value {
    let Some(SourceSpan { source_name, line, column, .. }) = span else { return Value::Null };
    let in_cell = source_name.rsplit_once(":cell ");
    let in_cell = in_cell.and_then(|(file, cell)| Some((file, cell.parse::<usize>().ok()?)));
    let (file, cell) = in_cell.unzip();
    json!({ "file": file.unwrap_or(source_name), "cell": cell, "line": line, "column": column })
}
