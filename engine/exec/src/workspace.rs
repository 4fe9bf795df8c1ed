//! A private folder for temporary files, which outlasts its process only until the next one starts.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::{env, io};

use pigbook_data::{Error, Result};
use uuid::Uuid;

/// Starts the name of a folder that is locked for as long as its owner lives.
const LOCKED_PREFIX: &str = "pigbook-work-";

pub struct Workspace {
    folder: PathBuf,
    _lock: File,
}

impl Workspace {
    pub fn new() -> Result<Self> {
        let parent = env::temp_dir();
        sweep(&parent);
        Self::within(&parent).map_err(|error| {
            Error::new(format!("cannot make a temporary folder in '{}': {error}", parent.display()))
                .hint("TMPDIR names the place for such files")
        })
    }

    pub fn path(&self) -> &Path {
        &self.folder
    }

    /// The folder gets the name that a sweep looks for only once it is locked.
    fn within(parent: &Path) -> io::Result<Self> {
        let id = Uuid::new_v4().simple();
        let unlocked = parent.join(format!("pigbook-new-{id}"));
        DirBuilder::new().mode(0o700).create(&unlocked)?;
        let lock = File::open(&unlocked)?;
        // Where there are no locks, no sweep can take one either.
        let _ = lock.try_lock();
        let folder = parent.join(format!("{LOCKED_PREFIX}{id}"));
        fs::rename(&unlocked, &folder)?;
        Ok(Self { folder, _lock: lock })
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        // What cannot be deleted now is left to a later sweep.
        let _ = fs::remove_dir_all(&self.folder);
    }
}

/// Deletes the workspaces of processes that were killed.
fn sweep(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let is_workspace = entry.file_name().to_string_lossy().starts_with(LOCKED_PREFIX)
            && entry.file_type().is_ok_and(|kind| kind.is_dir());
        if is_workspace && File::open(entry.path()).is_ok_and(|it| it.try_lock().is_ok()) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
