//! Finds the files of a location.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use pigbook_data::{Env, Error, Result, Warning};
use serde::{Deserialize, Serialize};

use super::location::{Entry, Pattern, is_glob, matcher};
use super::{FileSystem, LARGEST_COMPANION, Location, disk, name_of, normalise};
use crate::store::PRIVATE_PREFIX;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InputFile {
    pub path: PathBuf,
    /// The path as messages show it.
    pub name: String,
    pub bytes: u64,
    pub modified: Option<SystemTime>,
}

impl InputFile {
    /// Where the file is, if that is on this machine's own disk.
    pub fn local_path(&self) -> Option<&Path> {
        Some(&self.path)
    }

    /// The first file that is not empty, if there is one.
    pub(crate) fn first_of(files: &[Self]) -> Option<&Self> {
        files.iter().find(|file| file.bytes > 0).or(files.first())
    }

    /// The error for a file that does not hold what its format promises.
    pub(crate) fn unreadable(&self, cause: impl std::fmt::Display) -> Error {
        Error::new(format!("cannot read '{}': {cause}", self.name))
    }
}

impl FileSystem {
    /// The files that a LOAD reads, in order. A missing path is an error that names near matches.
    pub fn list(&self, location: &Location, env: &Env) -> Result<Vec<InputFile>> {
        let mut files = Vec::new();
        for entry in &location.entries {
            let mut paths = matches(entry, env)?;
            paths.retain(|path| *path == entry.literal || !is_hidden(path));
            if paths.is_empty() {
                return Err(self.nothing_at(entry));
            }
            for path in paths {
                self.walk(path, &mut Vec::new(), &mut files, env)?;
            }
        }
        if files.is_empty() {
            let warning = Warning::new(format!("'{location}' holds no files to load"));
            env.warnings.add(warning.hint("files whose names start with _ or . are passed over"));
        }
        Ok(files)
    }

    /// The first file of a location, from which a loader takes its schema.
    pub(crate) fn first_file(&self, location: &Location) -> Option<InputFile> {
        InputFile::first_of(&self.list(location, &Env::default()).ok()?).cloned()
    }

    /// Why [`Self::first_file`] found none.
    pub(crate) fn no_files(&self, location: &Location) -> Error {
        let empty = || Error::new(format!("'{location}' holds no files to take a schema from"));
        self.list(location, &Env::default()).err().unwrap_or_else(empty)
    }

    /// The path and text of the file `name` in, or beside, the first thing at `location` to have one.
    pub(crate) fn companion(
        &self,
        location: &Location,
        name: &str,
    ) -> Result<Option<(String, Vec<u8>)>> {
        let env = Env::default();
        let paths = location.entries.iter().flat_map(|entry| matches(entry, &env)).flatten();
        let beside = |path: PathBuf| {
            if disk::is_folder(&path) { path.join(name) } else { path.with_file_name(name) }
        };
        let Some(path) = paths.map(beside).find(|path| disk::status(path).is_ok()) else {
            return Ok(None);
        };
        Ok(Some((self.shown(&path), disk::read_start(&path, LARGEST_COMPANION)?)))
    }

    /// `above` holds the folders that lead here, so that a link back to one is not followed.
    fn walk(
        &self,
        path: PathBuf,
        above: &mut Vec<PathBuf>,
        files: &mut Vec<InputFile>,
        env: &Env,
    ) -> Result<()> {
        env.check_interrupt()?;
        let status = disk::status(&path)?;
        if !status.is_dir() {
            let (name, modified) = (self.shown(&path), status.modified().ok());
            files.push(InputFile { path, name, bytes: status.len(), modified });
            return Ok(());
        }
        let real = disk::real_path(&path);
        if !above.contains(&real) {
            above.push(real);
            for child in disk::children(&path)?.into_iter().filter(|child| !is_hidden(child)) {
                self.walk(child, above, files, env)?;
            }
            above.pop();
        }
        Ok(())
    }

    pub(super) fn nothing_at(&self, entry: &Entry) -> Error {
        let Some(pattern) = entry.patterns.first() else {
            return self.missing(&entry.written, &entry.literal);
        };
        let tried = entry.literal.display();
        let error = Error::new(format!("no file matches '{}' (tried {tried})", entry.written));
        error.hint(self.near(&entry.written, &pattern.base.join(pattern.levels.join("/"))))
    }

    pub(super) fn missing(&self, written: &str, path: &Path) -> Error {
        let tried = match path.to_str() {
            Some(same) if same == written => String::new(),
            _ => format!(" (tried {})", path.display()),
        };
        Error::new(format!("'{written}' does not exist{tried}")).hint(self.near(written, path))
    }

    /// What the writer of a missing path may have meant.
    fn near(&self, written: &str, path: &Path) -> String {
        if written.starts_with('~') {
            return "Pig does not expand ~; write the home folder's path in full".into();
        }
        let folder = path.ancestors().find(|it| disk::is_folder(it)).unwrap_or(Path::new("/"));
        let mut rest = path.strip_prefix(folder).unwrap_or(path).iter();
        let wanted = rest.next().unwrap_or_default().to_string_lossy();
        let siblings = disk::children(folder).unwrap_or_default();
        let names: Vec<_> =
            siblings.iter().filter(|it| !is_hidden(it)).map(|it| name_of(it)).collect();
        let stem = |name: &str| name.trim().split('.').next().unwrap_or_default().to_lowercase();
        let similar = pigbook_syntax::suggest(&wanted, &names)
            .into_iter()
            .chain(names.iter().filter(|name| stem(name) == stem(&wanted)))
            .map(|name| normalise(&folder.join(&**name).join(rest.as_path())));
        let here = self.working_folder.join(&*name_of(path));
        if let Some(meant) = similar.chain([here]).find(|meant| disk::status(meant).is_ok()) {
            return format!("did you mean '{}'?", self.shown(&meant));
        }
        if let Some(parent) = path.parent().filter(|it| *it != folder && written.starts_with('/')) {
            let parent = parent.display();
            return format!(
                "to read a cluster's path from a folder, SET pigbook.mount '{parent}=./data'"
            );
        }
        match names.len() {
            0 => format!("'{}' holds no files", folder.display()),
            1..=8 => format!("'{}' holds {}", folder.display(), names.join(", ")),
            n => {
                format!("'{}' holds {} and {} more", folder.display(), names[..6].join(", "), n - 6)
            }
        }
    }
}

/// The paths that an entry names, hidden ones included. A file that has the very name wins over
/// the glob, so that `sales[1].csv` can be loaded.
pub(super) fn matches(entry: &Entry, env: &Env) -> Result<Vec<PathBuf>> {
    if disk::exists(&entry.literal) {
        return Ok(vec![entry.literal.clone()]);
    }
    let mut paths = Vec::new();
    for pattern in &entry.patterns {
        paths.extend(expand(pattern, env)?);
    }
    paths.sort();
    paths.dedup();
    Ok(paths)
}

fn expand(pattern: &Pattern, env: &Env) -> Result<Vec<PathBuf>> {
    let mut paths = vec![pattern.base.clone()];
    for level in &pattern.levels {
        let glob = is_glob(level).then(|| matcher(level)).transpose()?;
        for folder in std::mem::take(&mut paths).iter().filter(|path| disk::is_folder(path)) {
            env.check_interrupt()?;
            let Some(glob) = &glob else {
                paths.push(normalise(&folder.join(level)));
                continue;
            };
            let fits = |name: &str| glob.is_match(name) && !name.starts_with(PRIVATE_PREFIX);
            paths.extend(disk::children(folder)?.into_iter().filter(|it| fits(&name_of(it))));
        }
    }
    paths.retain(|path| disk::exists(path));
    Ok(paths)
}

pub(super) fn is_hidden(path: &Path) -> bool {
    name_of(path).starts_with(['.', '_'])
}
