//! A private folder for temporary files, which outlasts its process only until the next one starts.

use std::path::Path;

use pigbook_data::Result;

use crate::files::disk;
use crate::store::{Scratch, sweep};

/// Deleted when it is dropped.
pub struct Workspace(Scratch);

impl Workspace {
    pub fn new() -> Result<Self> {
        let scratch = Scratch::temporary();
        scratch.map(Self).map_err(|error| error.hint("TMPDIR names the folder for temporary files"))
    }

    /// Deletes those of processes that were killed.
    pub fn sweep() {
        sweep(&std::env::temp_dir());
    }

    pub fn path(&self) -> &Path {
        self.0.folder()
    }

    /// Deletes it without waiting for its last owner. What stays is left to a later sweep.
    pub fn clear(&self) {
        let _ = disk::remove(self.path());
    }
}
