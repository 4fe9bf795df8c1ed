//! Loaders and storers that run outside this process. Their records pass through a temporary file
//! in BinStorage's format, which keeps every type.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pigbook_data::{Env, Error, Result, Schema};
use serde::{Deserialize, Serialize};

use crate::loader::Scan;
use crate::{Chunks, InputFile, Phase, binary};

pub trait ForeignLoader: Send + Sync {
    /// Writes all the records of `file` to the file `into`.
    fn load(&self, file: &Path, into: &Path, env: &Env) -> Result<()>;
}

pub trait ForeignStorer: Send + Sync {
    /// Stores the records of `parts` at `into`, which does not exist yet.
    fn store(
        &self,
        parts: &[PathBuf],
        schema: &Schema,
        into: &Path,
        phase: Phase,
        env: &Env,
    ) -> Result<()>;
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct Foreign<T: ?Sized> {
    /// Differs wherever the code or its arguments do, so that a cache can go by it.
    identity: String,
    #[serde(skip)]
    code: Option<Arc<T>>,
}

impl<T: ?Sized> Foreign<T> {
    pub fn new(identity: String, code: Arc<T>) -> Self {
        Self { identity, code: Some(code) }
    }

    pub fn code(&self) -> Result<&T> {
        self.code.as_deref().ok_or_else(|| Error::bug("a loader or storer has lost its code"))
    }

    pub fn identity(&self) -> &str {
        &self.identity
    }
}

impl Foreign<dyn ForeignLoader> {
    pub fn read(&self, scan: Scan) -> Result<Chunks> {
        let failure = |error| Error::new(format!("cannot use a temporary file: {error}"));
        let records = tempfile::NamedTempFile::new().map_err(failure)?;
        self.code()?.load(&scan.file.path, records.path(), scan.env)?;
        let bytes = records.as_file().metadata().map_err(failure)?.len();
        let file = InputFile { path: records.path().to_owned(), bytes, ..scan.file.clone() };
        // The reader opens the file at once, and so outlasts its name.
        binary::read(Scan { file: &file, range: 0..bytes, ..scan })
    }
}

// Deriving these would ask the same of `T`.

impl<T: ?Sized> Clone for Foreign<T> {
    fn clone(&self) -> Self {
        Self { identity: self.identity.clone(), code: self.code.clone() }
    }
}

impl<T: ?Sized> PartialEq for Foreign<T> {
    fn eq(&self, other: &Self) -> bool {
        self.identity == other.identity
    }
}

impl<T: ?Sized> Eq for Foreign<T> {}

impl<T: ?Sized> fmt::Debug for Foreign<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.identity)
    }
}
