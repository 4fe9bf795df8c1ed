//! The state that a session's file operations share.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use pigbook_data::{Result, RunContext};

use super::{ResolvedPath, SchemaCache};
use crate::local::ScratchDir;
use crate::names::normalise;
use crate::remote::{HadoopConfig, RemoteResources};
use crate::{EqIgnored, InterruptFlag};

/// A session's view of files: its working folder, mounts and remote stores, with every operation on
/// a path.
#[derive(Clone, Debug)]
pub struct FileSystem {
    pub(super) working_folder: PathBuf,
    /// The working folder before any `cd`. It is protected from deletion.
    pub(super) initial_folder: PathBuf,
    pub(super) home: Option<PathBuf>,
    /// Path prefixes, longest first, and the local folders that they map to. A prefix may contain
    /// credentials.
    pub(super) mounts: EqIgnored<Vec<(String, PathBuf)>>,
    /// Those of the mounts that are tables.
    pub(super) tables: Vec<super::TableMount>,
    /// The folder of the last `cd`, which may be remote. Relative data paths resolve against it.
    pub(super) entered: Option<ResolvedPath>,
    pub(super) config: HadoopConfig,
    /// The `-x` flag, in lower case.
    pub(super) exectype: Option<String>,
    pub(super) has_scheduler: bool,
    pub(super) interrupt: InterruptFlag,
    /// The folder for downloaded code. It is deleted when the last clone of this value is dropped.
    pub(super) fetched: Arc<OnceLock<Result<ScratchDir>>>,
    /// The connections to remote stores and the cache of file prefixes, which clones share.
    pub(super) remote: EqIgnored<RemoteResources>,
    /// If caching is off, the size of the private prefix cache that each listing gets.
    pub(super) listing_prefix_bytes: Option<u64>,
    pub(super) schemas: EqIgnored<Arc<SchemaCache>>,
    /// In a test, the scratch folder to which every path leads.
    pub(super) sandbox: Option<Arc<super::sandbox::Sandbox>>,
}

/// A saved working folder, which [`FileSystem::restore_folder`] returns to.
#[derive(Clone, Debug)]
pub struct SavedWorkingFolder(PathBuf, Option<Box<ResolvedPath>>);

impl Default for FileSystem {
    fn default() -> Self {
        Self::new(PathBuf::from("."))
    }
}

impl FileSystem {
    pub fn new(working_folder: PathBuf) -> Self {
        let folder = normalise(&std::path::absolute(&working_folder).unwrap_or(working_folder));
        Self {
            initial_folder: folder.clone(),
            working_folder: folder,
            home: std::env::home_dir(),
            mounts: EqIgnored::default(),
            tables: Vec::new(),
            entered: None,
            config: HadoopConfig::new(),
            exectype: None,
            has_scheduler: false,
            interrupt: InterruptFlag::default(),
            fetched: Arc::default(),
            remote: EqIgnored::default(),
            listing_prefix_bytes: None,
            schemas: EqIgnored::default(),
            sandbox: None,
        }
    }

    /// Uses `home` as the user's home folder, instead of the one from the environment.
    pub fn with_home(self, home: PathBuf) -> Self {
        Self { home: Some(home), ..self }
    }

    /// Sets the interrupt flag for calls that are not part of a run, and returns the previous flag.
    pub fn set_interrupt(&mut self, interrupted: Arc<AtomicBool>) -> Arc<AtomicBool> {
        std::mem::replace(&mut self.interrupt.0, interrupted)
    }

    /// Returns a context with this file system's interrupt flag, for work outside a run.
    pub fn env(&self) -> RunContext {
        RunContext { interrupted: self.interrupt.0.clone(), ..RunContext::default() }
    }

    pub fn schema_cache(&self) -> &SchemaCache {
        &self.schemas.0
    }

    /// Returns the local working folder, even if `cd` has entered a remote one.
    pub fn working_folder(&self) -> &Path {
        &self.working_folder
    }

    pub fn current_folder(&self) -> SavedWorkingFolder {
        SavedWorkingFolder(self.working_folder.clone(), self.entered.clone().map(Box::new))
    }

    /// Undoes every `cd` since [`Self::current_folder`] returned this value.
    pub fn restore_folder(&mut self, SavedWorkingFolder(local, entered): &SavedWorkingFolder) {
        (self.working_folder, self.entered) = (local.clone(), entered.as_deref().cloned());
    }

    /// Formats a path for a message, relative to the working folder if it is inside that folder.
    pub fn display_path(&self, place: &ResolvedPath) -> String {
        let real = self.outside_sandbox(place);
        let place = real.as_ref().unwrap_or(place);
        let below = place.local_path().and_then(|it| it.strip_prefix(&self.working_folder).ok());
        let below = below.filter(|rest| !rest.as_os_str().is_empty());
        below.map_or_else(|| place.to_string(), |rest| rest.display().to_string())
    }
}
