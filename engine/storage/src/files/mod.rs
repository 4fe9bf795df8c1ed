//! The one way to files. Only [`disk`] speaks to the operating system.

mod commands;
pub(crate) mod disk;
mod guard;
mod hadoop;
mod list;
mod location;

use std::io::Read;
use std::path::{Component, Path, PathBuf};

use pigbook_data::{Env, Error, Result};

pub use list::InputFile;
pub use location::Location;

/// The most that is read of a file that describes the others.
pub(crate) const LARGEST_COMPANION: u64 = 16 << 20;

/// The working folder, the mounts, and every operation on a path.
#[derive(Clone, Debug)]
pub struct FileSystem {
    working_folder: PathBuf,
    /// The working folder before any `cd`, which stays safe from deletion.
    first_folder: PathBuf,
    home: Option<PathBuf>,
    /// Prefixes of written paths, longest first, and the folders that stand for them.
    mounts: Vec<(String, PathBuf)>,
}

impl Default for FileSystem {
    fn default() -> Self {
        Self::new(PathBuf::from("."))
    }
}

impl FileSystem {
    pub fn new(working_folder: PathBuf) -> Self {
        let folder = normalise(&std::path::absolute(&working_folder).unwrap_or(working_folder));
        let home = std::env::home_dir();
        Self { first_folder: folder.clone(), working_folder: folder, home, mounts: Vec::new() }
    }

    /// Takes `home` for the user's home folder, in place of the one that the environment names.
    pub fn with_home(self, home: PathBuf) -> Self {
        Self { home: Some(home), ..self }
    }

    /// Takes note of a session's setting, if it bears on files.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        match key {
            "pigbook.mount" => self.set_mounts(value),
            _ => Ok(()),
        }
    }

    /// Replaces the mounts by those of a `pigbook.mount` value: `/user/hue=./data,/logs=/mnt/logs`.
    pub fn set_mounts(&mut self, setting: &str) -> Result<()> {
        let mut mounts = Vec::new();
        for mount in setting.split(',').map(str::trim).filter(|mount| !mount.is_empty()) {
            let sides = mount.split_once('=').map(|(from, to)| (from.trim(), to.trim()));
            let Some((prefix, folder)) = sides.filter(|(a, b)| !a.is_empty() && !b.is_empty())
            else {
                return Err(Error::new(format!("'{mount}' is not a mount"))
                    .hint("write PATH=FOLDER, as in '/user/hue=./data'"));
            };
            let folder = normalise(&self.working_folder.join(local_path(folder)?));
            mounts.push((prefix.trim_end_matches('/').to_owned(), folder));
        }
        mounts.sort_by_key(|(prefix, _)| std::cmp::Reverse(prefix.len()));
        self.mounts = mounts;
        Ok(())
    }

    pub fn working_folder(&self) -> &Path {
        &self.working_folder
    }

    /// The whole of a script or other small file.
    pub fn read_text(&self, written: &str) -> Result<String> {
        const LONGEST: u64 = 64 << 20;
        let path = self.existing(written)?;
        let mut bytes = Vec::new();
        let read = disk::open(&path)?.take(LONGEST + 1).read_to_end(&mut bytes);
        if read.map_err(disk::failure("read", &path))? as u64 > LONGEST {
            return Err(Error::new(format!("'{written}' is larger than 64 MiB")));
        }
        Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
    }

    /// A path on this machine with the contents of a script, jar or other file of code.
    pub fn fetch(&self, written: &str) -> Result<PathBuf> {
        self.resolve(written)
    }

    /// As [`Self::fetch`], for each file of a folder, glob or list.
    pub fn fetch_all(&self, written: &str, env: &Env) -> Result<Vec<PathBuf>> {
        Ok(self.list(&self.locate(written)?, env)?.into_iter().map(|file| file.path).collect())
    }

    pub fn exists(&self, written: &str) -> bool {
        self.resolve(written).is_ok_and(|path| disk::status(&path).is_ok())
    }

    /// The absolute path that one written path stands for, with no globbing.
    pub fn resolve(&self, written: &str) -> Result<PathBuf> {
        let (base, rest) = self.anchor(written)?;
        Ok(normalise(&base.join(rest)))
    }

    fn existing(&self, written: &str) -> Result<PathBuf> {
        let path = self.resolve(written)?;
        if !disk::exists(&path) {
            return Err(self.missing(written, &path));
        }
        Ok(path)
    }

    /// Splits a written path into the folder from which it starts and the text below that.
    fn anchor<'a>(&self, written: &'a str) -> Result<(PathBuf, &'a str)> {
        if written.trim().is_empty() {
            return Err(Error::new("the path is empty"));
        }
        // A cluster's own URL names the same file as the bare path does.
        let on_cluster = written
            .strip_prefix("hdfs://")
            .map(|rest| rest.find('/').map_or("/", |slash| &rest[slash..]));
        for path in [written].into_iter().chain(on_cluster) {
            for (prefix, folder) in &self.mounts {
                if let Some(rest) = path.strip_prefix(prefix.as_str())
                    && (rest.is_empty() || rest.starts_with('/'))
                {
                    return Ok((folder.clone(), rest.trim_start_matches('/')));
                }
            }
        }
        let path = local_path(written)?;
        let base = if path.starts_with('/') { Path::new("/") } else { &self.working_folder };
        Ok((base.to_owned(), path.trim_start_matches('/')))
    }

    /// A path as messages show it: from the working folder, if it lies below that.
    pub(crate) fn shown(&self, path: &Path) -> String {
        let below = path.strip_prefix(&self.working_folder).ok();
        below.filter(|rest| !rest.as_os_str().is_empty()).unwrap_or(path).display().to_string()
    }
}

/// The path within a `file:` URL, or `written` itself where it is no URL.
fn local_path(written: &str) -> Result<&str> {
    if let Some(rest) = written.strip_prefix("file:").filter(|rest| rest.starts_with('/')) {
        return Ok(rest
            .strip_prefix("//localhost/")
            .map_or(rest, |_| &rest["//localhost".len()..]));
    }
    let is_scheme = |scheme: &str| scheme.bytes().all(|byte| byte.is_ascii_alphanumeric());
    match written.split_once("://") {
        Some((scheme, rest)) if is_scheme(scheme) => {
            let host = rest.split('/').next().unwrap_or_default();
            Err(Error::new(format!(
                "'{written}' is on {scheme}, and only local files are supported"
            ))
            .hint(format!(
                "copy the data to a folder and SET pigbook.mount '{scheme}://{host}=./data'"
            )))
        }
        _ => Ok(written),
    }
}

/// Resolves `.` and `..` in the text of a path, as Hadoop does.
fn normalise(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}

/// The last component of a path.
pub(crate) fn name_of(path: &Path) -> std::borrow::Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}
