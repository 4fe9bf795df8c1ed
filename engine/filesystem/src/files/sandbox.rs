//! The scratch folder of a test, which stands in for every file system.
//!
//! Every path that a script writes is resolved to a place in that folder, so nothing can change a
//! real file or reach a server. A local file is copied there when a LOAD or a command first needs it.
//! Code is read where it is, unless the test has written a file of that name.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use pigbook_data::{Error, Result};

use super::list::matches;
use super::resolve::DefaultScheme::{self, DefaultFs};
use super::{FileSystem, ResolvedPath};
use crate::local::{ScratchDir, disk};
use crate::names::SCHEMA_FILE;

const MAX_COPIED_PATHS: usize = 100_000;
const MAX_COPIED_BYTES: u64 = 1 << 30;

#[derive(Debug)]
pub(super) struct Sandbox {
    folder: ScratchDir,
    copies: Mutex<Copies>,
}

#[derive(Debug, Default)]
struct Copies {
    /// The real paths that have been copied. None is copied twice, so a deleted copy stays deleted.
    done: HashSet<PathBuf>,
    /// The real paths that the script writes itself, and below which nothing is copied.
    hidden: Vec<PathBuf>,
    bytes: u64,
}

/// How much of a real file or folder its copy gets.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum CopyExtent {
    /// The folder without its contents, or the file without its bytes.
    Name,
    /// The names of everything below it, which is enough to delete it.
    Names,
    /// The file, or the files that are directly in the folder.
    Children,
    All,
}

impl Sandbox {
    /// Returns the place that stands in for `place`.
    pub fn stand_in(&self, place: ResolvedPath) -> ResolvedPath {
        let store = match &place.remote {
            None if place.path.starts_with(self.folder.path()) => return place,
            None => self.local_root(),
            Some(remote) => {
                let name = remote.server.url(Path::new("")).replace("://", "-").replace('/', "-");
                self.folder.path().join(name)
            }
        };
        let path = place.path.iter().filter(|it| !["/", ".."].map(AsRef::as_ref).contains(it));
        ResolvedPath::local(path.fold(store, |path, name| path.join(name)))
            .with_interrupt(&place.interrupt)
    }

    fn local_root(&self) -> PathBuf {
        self.folder.path().join("file")
    }

    /// Returns the local path that `stand_in` stands for, if there is one.
    fn original(&self, stand_in: &Path) -> Option<PathBuf> {
        stand_in.strip_prefix(self.local_root()).ok().map(|below| Path::new("/").join(below))
    }

    /// Copies a real file or folder. `above` has the folders being copied, to end a cycle of links.
    fn copy(&self, real: &Path, extent: CopyExtent, above: &mut Vec<PathBuf>) -> Result<()> {
        let mut copies = self.copies.lock();
        let is_hidden = copies.hidden.iter().any(|it| real.starts_with(it));
        let target = disk::real_path(real);
        let is_own =
            target.starts_with(disk::real_path(self.folder.path())) || above.contains(&target);
        let Some(status) = real.metadata().ok().filter(|_| !is_hidden && !is_own) else {
            return Ok(());
        };
        let copy = self.stand_in(ResolvedPath::local(real.to_owned())).path;
        let has_bytes =
            matches!(extent, CopyExtent::Children | CopyExtent::All) && status.is_file();
        if !copies.done.contains(real) && !disk::exists(&copy) {
            copies.bytes += if has_bytes { status.len() } else { 0 };
            if copies.done.len() >= MAX_COPIED_PATHS || copies.bytes > MAX_COPIED_BYTES {
                let message = format!(
                    "a test reads at most 1 GiB and 100,000 files, and '{}' is past that",
                    real.display()
                );
                return Err(Error::io(message).hint("replace its LOAD with %%override"));
            }
            disk::make_folders(if status.is_dir() {
                &copy
            } else {
                copy.parent().unwrap_or(&copy)
            })?;
            if has_bytes {
                std::io::copy(&mut disk::open(real)?, &mut disk::create(&copy)?)
                    .map_err(disk::io_error("copy", real))?;
            } else if !status.is_dir() {
                disk::create(&copy)?;
            }
        }
        copies.done.insert(real.to_owned());
        drop(copies);
        if !status.is_dir() || extent == CopyExtent::Name {
            return Ok(());
        }
        above.push(target);
        for child in disk::children(real)? {
            let is_shallow = extent == CopyExtent::Children && child.is_dir();
            self.copy(&child, if is_shallow { CopyExtent::Name } else { extent }, above)?;
        }
        above.pop();
        Ok(())
    }
}

impl FileSystem {
    /// From now on, resolves every path to a place in a new scratch folder.
    pub fn enter_sandbox(&mut self) -> Result<()> {
        self.sandbox =
            Some(Arc::new(Sandbox { folder: ScratchDir::new()?, copies: Mutex::default() }));
        self.copy_in("file:/", CopyExtent::Name)?;
        self.copy_in(".", CopyExtent::Name)?;
        self.copy_in_tables()
    }

    /// In a sandbox, hides the real files at a path that the script is about to write, so that a
    /// test does not depend on the output of an earlier run.
    pub fn prepare_output(&self, written: &str) {
        let (Some(sandbox), Ok(place)) = (&self.sandbox, self.resolve_path(written, DefaultFs))
        else {
            return;
        };
        sandbox.copies.lock().hidden.extend(sandbox.original(&place.path));
    }

    /// Returns the real local path that a place in the sandbox stands for.
    pub(super) fn outside_sandbox(&self, place: &ResolvedPath) -> Option<ResolvedPath> {
        Some(place.with_path(self.sandbox.as_ref()?.original(place.local_path()?)?))
    }

    /// In a sandbox, copies the real files that a path, glob or list matches.
    pub(super) fn copy_in(&self, written: &str, extent: CopyExtent) -> Result<()> {
        let Some(sandbox) = &self.sandbox else { return Ok(()) };
        let entries = |scheme: DefaultScheme| {
            let list = self.location(written, scheme).into_iter().flat_map(|it| it.entries);
            list.chain(self.entry(written, scheme))
        };
        for mut entry in entries(DefaultFs).chain(entries(DefaultScheme::LocalDisk)) {
            let bases = entry.patterns.iter_mut().map(|it| &mut it.base);
            bases
                .chain([&mut entry.literal])
                .for_each(|it| *it = self.outside_sandbox(it).unwrap_or(it.clone()));
            for real in matches(&entry, &self.env())? {
                sandbox.copy(&real.path, extent, &mut Vec::new())?;
                if extent == CopyExtent::All && real.path.is_file() {
                    sandbox.copy(&real.sibling(SCHEMA_FILE).path, extent, &mut Vec::new())?;
                }
            }
        }
        Ok(())
    }

    /// In a sandbox, copies what a file command needs. `name` is in lower case.
    pub(super) fn copy_in_operands(&self, name: &str, words: &[&str]) -> Result<()> {
        let (name, words) = match (name, words) {
            ("fs", [name, words @ ..]) => (name.trim_start_matches('-'), words),
            _ => (name, words),
        };
        let is_recursive = words.contains(&"-R");
        let operands = Vec::from_iter(words.iter().copied().skip_while(|it| it.starts_with('-')));
        let is_listing = matches!(name, "ls" | "lsr" | "du");
        let operands = if operands.is_empty() && is_listing { vec!["."] } else { operands };
        for (at, written) in operands.iter().enumerate() {
            let is_folder = || {
                self.resolve_path(written, DefaultFs)
                    .is_ok_and(|it| self.outside_sandbox(&it).is_some_and(|it| it.path.is_dir()))
            };
            let extent = match name {
                "rm" | "rmf" | "rmr" | "rmdir" => CopyExtent::Names,
                "ls" if !is_recursive => CopyExtent::Children,
                "cat" | "text" | "tail" | "ls" | "lsr" | "du" | "count" => CopyExtent::All,
                "cd" | "mkdir" | "test" | "touchz" if is_folder() => CopyExtent::Name,
                // The last operand of a copy or a move is its target.
                _ if at + 1 == operands.len() && is_folder() => CopyExtent::Name,
                _ => CopyExtent::All,
            };
            self.copy_in(written, extent)?;
        }
        Ok(())
    }

    /// In a sandbox, replaces the file of each mounted table by its copy.
    pub(super) fn copy_in_tables(&mut self) -> Result<()> {
        let Some(sandbox) = &self.sandbox else { return Ok(()) };
        for table in &mut self.tables {
            table.path = sandbox.stand_in(ResolvedPath::local(table.path.clone())).path;
            let Some(real) = sandbox.original(&table.path) else { continue };
            sandbox.copy(&real, CopyExtent::All, &mut Vec::new())?;
        }
        Ok(())
    }

    /// Resolves the path of a script, a jar or other code, which is local if it has no scheme.
    pub(super) fn code_path(&self, written: &str) -> Result<ResolvedPath> {
        let place = self.resolve_path(written, DefaultScheme::LocalDisk)?;
        let real =
            self.outside_sandbox(&place).filter(|real| !place.path.is_file() && real.path.exists());
        Ok(real.unwrap_or(place))
    }
}
