//! What a script's STOREs and file commands do to files, in order. A dry run changes no file, so it
//! asks this what a path would hold at each point.

use pigbook_storage::{FileSystem, Location, ResolvedPath};

/// A location, with the path that holds all of its files.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct FileSet {
    pub location: Location,
    /// For a glob, this ends before the first wildcard. A list or a table's name has none.
    root: Option<ResolvedPath>,
    /// Whether it is the whole of `root`.
    is_plain: bool,
}

pub(crate) enum FileChange {
    Made {
        files: FileSet,
        /// `None` if it is not known.
        is_folder: Option<bool>,
        origin: FileOrigin,
    },
    Removed(FileSet),
    /// Something may have been made or removed here, or with `None` anywhere.
    Unknown(Option<FileSet>),
}

pub(crate) enum FileOrigin {
    /// The STORE with this index among the script's outputs.
    Store(usize),
    Copy(FileSet),
    /// A file of the script's own text, or an empty folder.
    Other,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FileState {
    /// The script has not touched it.
    Unchanged,
    Made {
        is_folder: Option<bool>,
    },
    /// It is, or may be, a part of something that the script has made.
    InMade,
    Removed,
    Unknown,
}

/// Where the files of a [`FileSet`] come from.
#[derive(Default)]
pub(crate) struct FileSources {
    /// The indexes of the outputs that stored them.
    pub stores: Vec<usize>,
    /// The files that were copied to them, each with the number of changes before that copy.
    pub copies: Vec<(FileSet, usize)>,
    /// Whether some may have been there before the script.
    pub may_be_older: bool,
}

impl FileSet {
    pub fn new(files: &FileSystem, location: &Location) -> Self {
        let literal = files.output(location).ok();
        let root = literal.as_ref().map(|place| {
            let is_glob = |path: &&std::path::Path| {
                // The working folder's own name may have any character.
                let own = path.strip_prefix(files.working_folder()).unwrap_or(path);
                own.to_string_lossy().contains(['*', '?', '[', '{'])
            };
            place.with_path(place.path.ancestors().find(|it| !is_glob(it)).unwrap_or(&place.path))
        });
        let is_plain = root.as_ref().zip(literal).is_some_and(|(a, b)| a.path == b.path);
        Self { location: location.clone(), root, is_plain }
    }

    /// Returns its one path, unless it is a glob, a list or a name.
    pub fn path(&self) -> Option<&ResolvedPath> {
        self.root.as_ref().filter(|_| self.is_plain)
    }

    pub fn is_within(&self, other: &Self) -> bool {
        match self.root.as_ref().zip(other.path()) {
            Some((own, other)) => own.is_within(other),
            None => !self.location.is_path() && self.location == other.location,
        }
    }

    fn may_overlap(&self, other: &Self) -> bool {
        let roots = self.root.as_ref().zip(other.root.as_ref());
        roots.is_none_or(|(a, b)| a.is_within(b) || b.is_within(a))
    }

    pub fn is_written_by(&self, changes: &[FileChange]) -> bool {
        changes.iter().any(|it| matches!(it, FileChange::Made { files, .. } if self.reads(files)))
    }

    fn reads(&self, made: &Self) -> bool {
        match self.location.is_path() && made.location.is_path() {
            true => self.may_overlap(made) && self.location.may_read(&made.location),
            false => self.location.to_string() == made.location.to_string(),
        }
    }

    /// Returns where these files were before `from` was copied to `to`.
    fn before_copy(&self, from: &Self, to: &Self) -> Self {
        let narrowed = || {
            let below = self.root.as_ref()?.path.strip_prefix(&to.path()?.path).ok()?;
            let root = Some(from.path()?.join(below));
            Some(Self { location: from.location.clone(), root, is_plain: self.is_plain })
        };
        narrowed().unwrap_or_else(|| from.clone())
    }

    /// Returns what these files are after some changes.
    pub fn state_after(&self, changes: &[FileChange]) -> FileState {
        let mut removed = Vec::new();
        for change in changes.iter().rev() {
            match change {
                FileChange::Removed(files) if self.is_within(files) => return FileState::Removed,
                FileChange::Removed(files) => removed.push(files),
                FileChange::Unknown(files)
                    if files.as_ref().is_none_or(|it| self.may_overlap(it)) =>
                {
                    return FileState::Unknown;
                }
                FileChange::Made { files, is_folder, origin } if self.reads(files) => {
                    let is_empty = matches!((is_folder, origin), (Some(true), FileOrigin::Other));
                    if files.is_within(self) {
                        let is_folder = if self.is_within(files) { *is_folder } else { Some(true) };
                        return FileState::Made { is_folder };
                    } else if !is_empty && !removed.iter().any(|it| files.is_within(it)) {
                        return FileState::InMade;
                    }
                }
                FileChange::Made { .. } | FileChange::Unknown(_) => {}
            }
        }
        FileState::Unchanged
    }

    /// Returns where these files come from after some changes.
    pub fn sources_after(&self, changes: &[FileChange]) -> FileSources {
        let (mut sources, mut replaced) = (FileSources::default(), Vec::<&Self>::new());
        for (at, change) in changes.iter().enumerate().rev() {
            let replaces = match change {
                FileChange::Removed(files) => files,
                FileChange::Made { files, origin, .. }
                    if self.reads(files) && !replaced.iter().any(|it| files.is_within(it)) =>
                {
                    match origin {
                        FileOrigin::Store(output) => sources.stores.push(*output),
                        FileOrigin::Copy(from) => {
                            sources.copies.push((self.before_copy(from, files), at))
                        }
                        FileOrigin::Other => {}
                    }
                    // A copy may add to a folder, but a STORE makes all that is at its path.
                    let FileOrigin::Store(_) = origin else { continue };
                    files
                }
                FileChange::Made { .. } | FileChange::Unknown(_) => continue,
            };
            if self.is_within(replaces) {
                return sources;
            }
            replaced.push(replaces);
        }
        FileSources { may_be_older: true, ..sources }
    }
}
