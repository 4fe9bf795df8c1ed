//! The files that the tasks of a STORE write.

use std::path::{Path, PathBuf};

use pigbook_data::{Column, Error, Result, Schema};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::Storer;
use crate::files::disk;

/// A format, ready to write rows of one schema.
pub(crate) trait Sink: Send {
    fn create(&self, path: &Path) -> Result<Box<dyn FileWriter>>;

    /// Makes the first of `files`, which this sink wrote, hold the rows of them all.
    fn join(&self, files: &[PathBuf]) -> Result<()>;
}

pub(crate) trait FileWriter: Send {
    fn write(&mut self, columns: &[Column]) -> Result<()>;
    fn finish(self: Box<Self>) -> Result<()>;
}

/// How the files of an output are arranged.
pub(crate) enum Layout {
    /// A folder of numbered parts, with other files beside them.
    Parts { suffix: String, companions: Vec<(&'static str, Vec<u8>)> },
    /// The parts are folders, which are joined into the output.
    Tree,
    /// The parts are joined into one file, which is the output.
    File,
}

impl Layout {
    pub fn parts(suffix: &str) -> Self {
        Self::Parts { suffix: suffix.to_owned(), companions: Vec::new() }
    }
}

/// All that a task needs in order to write a part.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Staging {
    pub(super) folder: PathBuf,
    pub(super) target: PathBuf,
    pub(super) storer: Storer,
    pub(super) schema: Schema,
}

impl Staging {
    /// The folder that takes the parts, if it is on this machine's own disk.
    pub fn local_folder(&self) -> Option<&Path> {
        Some(&self.folder)
    }

    /// Opens a file under a name that no other task has.
    pub fn part(&self) -> Result<PartWriter> {
        let (sink, _) = self.storer.plan(&self.target, &self.schema)?;
        let path = self.folder.join(Uuid::new_v4().simple().to_string());
        Ok(PartWriter {
            writer: sink.create(&path)?,
            path,
            target: self.target.clone(),
            records: 0,
        })
    }
}

pub struct PartWriter {
    writer: Box<dyn FileWriter>,
    path: PathBuf,
    target: PathBuf,
    records: u64,
}

impl PartWriter {
    /// Writes the physical columns of a batch.
    pub fn write(&mut self, columns: &[Column]) -> Result<()> {
        self.records += columns.first().map_or(0, Column::len) as u64;
        self.writer.write(columns).map_err(renaming(&self.path, &self.target))
    }

    pub fn finish(self) -> Result<Part> {
        self.writer.finish().map_err(renaming(&self.path, &self.target))?;
        Ok(Part { records: self.records, bytes: disk::size(&self.path)?, path: self.path })
    }
}

/// Makes an error name the output, since the part's own path means nothing to the user.
fn renaming(part: &Path, target: &Path) -> impl FnOnce(Error) -> Error {
    move |error| Error {
        message: error.message.replace(&*part.to_string_lossy(), &target.to_string_lossy()),
        ..error
    }
}

/// A finished part.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    pub records: u64,
    pub bytes: u64,
    pub(super) path: PathBuf,
}
