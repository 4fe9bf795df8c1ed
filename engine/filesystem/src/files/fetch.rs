//! Reads scripts, jars and other code. A path with no scheme is local, and a remote file is
//! downloaded.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use pigbook_data::{Error, Result, RunContext};

use super::resolve::DefaultScheme;
use super::sandbox::CopyExtent;
use super::{FileSystem, ResolvedPath, transfer};
use crate::FileIdentity;
use crate::local::{ScratchDir, disk};

impl FileSystem {
    /// Reads a script or another small text file.
    pub fn read_text(&self, written: &str) -> Result<String> {
        const MAX_BYTES: u64 = 64 << 20;
        let place = self.existing_code(written)?;
        if place.remote.is_some() && place.is_folder()? {
            return Err(Error::new(format!("cannot read '{place}': it is a folder")));
        }
        let bytes = place.read_start(MAX_BYTES + 1)?;
        if bytes.len() as u64 > MAX_BYTES {
            let shown = self.display_path(&place);
            return Err(Error::new(format!("'{shown}' is larger than 64 MiB")));
        }
        Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
    }

    /// Returns whether a script, jar or other code file exists.
    pub fn exists(&self, written: &str) -> bool {
        self.code_path(written).is_ok_and(|place| place.status().is_ok())
    }

    /// Returns the identity of a code file, or `None` if its status cannot be read.
    pub fn identity(&self, written: &str) -> Option<FileIdentity> {
        Some(self.code_path(written).ok()?.status().ok()?.identity())
    }

    /// Returns a local path for a code file or folder. A remote one is downloaded to a private
    /// copy, which lasts as long as this `FileSystem`.
    pub fn fetch(&self, written: &str) -> Result<PathBuf> {
        match self.code_path(written)?.local_path() {
            Some(path) => Ok(path.to_owned()),
            None => self.localize(&self.existing_code(written)?),
        }
    }

    fn existing_code(&self, written: &str) -> Result<ResolvedPath> {
        let place = self.code_path(written)?;
        place.lookup()?.ok_or_else(|| self.missing_error(written, &place))
    }

    /// Fetches each file of a folder, glob or comma list, as [`Self::fetch`] does.
    pub fn fetch_all(&self, written: &str, env: &RunContext) -> Result<Vec<PathBuf>> {
        self.copy_in(written, CopyExtent::All)?;
        let files = self.list(&self.location(written, DefaultScheme::LocalDisk)?, env)?;
        files.iter().map(|file| self.localize(&file.resolved_path())).collect()
    }

    /// Returns a local path with the contents of `place`, and downloads it if it is remote. A file
    /// is always downloaded to the same path, so a newer copy replaces the older one.
    fn localize(&self, place: &ResolvedPath) -> Result<PathBuf> {
        if let Some(path) = place.local_path() {
            return Ok(path.to_owned());
        }
        let all = self.fetched.get_or_init(ScratchDir::new).as_ref().map_err(Error::clone)?;
        let mut hasher = DefaultHasher::new();
        place.sibling("").to_string().hash(&mut hasher);
        let folder = all.path().join(format!("{:016x}", hasher.finish()));
        disk::make_folders(&folder)?;
        let copy =
            ResolvedPath::local(folder).join(place.path.file_name().unwrap_or("file".as_ref()));
        transfer::copy(place, &copy, true)?;
        Ok(copy.path)
    }
}
