//! The context that expressions, functions and operators can use during a run.

use std::any::Any;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use crate::datetime::Zone;
use crate::{Error, Reporter, Result, WarningCollector};

/// The settings and shared state of one run. Clones share the mutable parts.
#[derive(Clone, Debug)]
pub struct RunContext {
    /// The default time zone, for datetimes that do not specify one.
    pub zone: Zone,
    /// When the run began, in milliseconds since 1970.
    pub started: i64,
    /// Whether a failed cast is an error instead of a null.
    pub strict: bool,
    /// On a cluster, the partition that this task processes. In a local run, the index of the UNION
    /// input.
    pub task: usize,
    /// On a cluster, maps each path that a built-in function reads to its copy on this executor.
    pub side_file_copies: Arc<HashMap<String, PathBuf>>,
    pub warnings: Arc<WarningCollector>,
    pub reporter: Arc<Reporter>,
    pub interrupted: Arc<AtomicBool>,
    /// State that other crates keep for the length of the run. See [`Self::extension`].
    pub extensions: Arc<Mutex<Vec<Arc<dyn Any + Send + Sync>>>>,
}

impl RunContext {
    /// Returns a context whose warnings are discarded, for work that the run itself repeats.
    pub fn without_warnings(&self) -> Self {
        Self { warnings: Arc::default(), ..self.clone() }
    }

    /// Returns the local path of a file that a built-in function reads. `written` is the path as it
    /// appears in the script.
    pub fn side_file<'a>(&'a self, written: &'a str) -> &'a Path {
        self.side_file_copies.get(written).map_or(Path::new(written), PathBuf::as_path)
    }

    /// Returns the run's one value of type `T`, which is created on first use. This is where a cache
    /// goes if all the tasks of a run share it and no later run may see it.
    pub fn extension<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        let mut all = self.extensions.lock().unwrap_or_else(PoisonError::into_inner);
        all.iter().find_map(|it| it.clone().downcast().ok()).unwrap_or_else(|| {
            let created = Arc::new(T::default());
            all.push(created.clone());
            created
        })
    }

    /// Returns an error if the user has interrupted the run. Long loops call this regularly.
    pub fn check_interrupt(&self) -> Result<()> {
        if self.interrupted.load(Ordering::Relaxed) {
            return Err(Error::interrupted());
        }
        Ok(())
    }
}

impl Default for RunContext {
    fn default() -> Self {
        Self {
            zone: Zone::utc(),
            started: jiff::Timestamp::now().as_millisecond(),
            strict: false,
            task: 0,
            side_file_copies: Arc::default(),
            warnings: Arc::default(),
            reporter: Arc::default(),
            interrupted: Arc::default(),
            extensions: Arc::default(),
        }
    }
}
