//! Finds the files of a location.

use std::path::PathBuf;
use std::sync::Arc;

use pigbook_data::{Error, Result, RunContext, Warning};

use super::location::{GlobPattern, LocationEntry, is_glob, matcher};
use super::resolve::DefaultScheme;
use super::sandbox::CopyExtent;
use super::{FileSystem, InputFile, Location, ResolvedPath};
use crate::local::disk;
use crate::names::{MAX_SIDECAR_BYTES, PRIVATE_PREFIX};
use crate::remote::{FilePrefixCache, RemoteProtocol, RemoteResources};
use crate::{EqIgnored, InterruptFlag};

impl FileSystem {
    /// Lists the files that a LOAD reads, in order. A missing path is an error that suggests
    /// similar names.
    pub fn list(&self, location: &Location, env: &RunContext) -> Result<Vec<InputFile>> {
        let mut files = Vec::new();
        for entry in &location.entries {
            let entry = entry.with_interrupt(&InterruptFlag::of(env));
            let places = visible_matches(&entry, env)?;
            if places.is_empty() {
                return Err(self.no_match_error(&entry));
            }
            for alike in places.chunk_by(|a, b| a.remote.is_some() && a.remote == b.remote) {
                match alike {
                    [local] if local.remote.is_none() => {
                        self.walk(local, &mut Vec::new(), &mut files, env)?
                    }
                    _ => files.extend(self.remote_files(alike)?),
                }
            }
        }
        if files.is_empty() {
            let warning = Warning::new(format!("'{location}' holds no files to load"));
            env.warnings.add(warning.hint("files whose names start with _ or . are passed over"));
        }
        self.set_listing_resources(&mut files);
        InputFile::link_for_prefetch(&mut files);
        Ok(files)
    }

    /// If caching is off, gives a listing a prefix cache that lasts only as long as its files do.
    /// Without any cache, each look at the start of a remote file would be a new request.
    fn set_listing_resources(&self, files: &mut [InputFile]) {
        let Some(bytes) = self.listing_prefix_bytes else { return };
        let prefixes = Arc::new(FilePrefixCache::default());
        prefixes.reset(bytes);
        let resources = RemoteResources { prefixes, ..self.remote.0.clone() };
        for file in files.iter_mut().filter_map(|file| file.remote_file.as_mut()) {
            file.remote.resources = EqIgnored(Some(resources.clone()));
        }
    }

    /// Resolves the location of a LOAD. Text with commas is a list if all of its items exist, as in
    /// Pig. Otherwise it is one path, if a file has that name.
    pub fn locate_input(&self, written: &str) -> Result<Location> {
        self.copy_in(written, CopyExtent::All)?;
        let list = self.locate(written);
        let exists = |location: &Location| matches!(self.missing_input(location), Ok(None));
        if !written.contains(',') || list.as_ref().is_ok_and(exists) {
            return list;
        }
        let entry = self.entry(written, DefaultScheme::DefaultFs);
        let whole = entry.map(|it| Location { written: it.written.clone(), entries: vec![it] });
        whole.ok().filter(exists).map_or(list, Ok)
    }

    /// Returns the error that [`Self::list`] would give for a path or glob that matches nothing, or
    /// `None` if all of them match.
    pub fn missing_input(&self, location: &Location) -> Result<Option<Error>> {
        for entry in location.entries.iter().map(|entry| entry.with_interrupt(&self.interrupt)) {
            if visible_matches(&entry, &self.env())?.is_empty() {
                return Ok(Some(self.no_match_error(&entry)));
            }
        }
        Ok(None)
    }

    /// Lists the files of a location for a loader that reads its schema from them. It is an error
    /// if there are none.
    pub fn list_for_schema(&self, location: &Location) -> Result<Vec<InputFile>> {
        let empty = || Error::new(format!("'{location}' holds no files to take a schema from"));
        Some(self.list(location, &self.env())?).filter(|files| !files.is_empty()).ok_or_else(empty)
    }

    /// Returns the first non-empty file of a location, or `None` if there are no files. An
    /// unreachable remote store is an error, so that it is not mistaken for an empty one.
    pub fn first_file(&self, location: &Location) -> Result<Option<InputFile>> {
        for entry in location.entries.iter().filter(|entry| entry.literal.remote.is_some()) {
            if matches(&entry.with_interrupt(&self.interrupt), &self.env())?.is_empty() {
                return Ok(None);
            }
        }
        match self.list(location, &self.env()) {
            Err(error) if location.entries.iter().all(|it| it.literal.remote.is_some()) => {
                Err(error)
            }
            files => Ok(InputFile::first_non_empty(&files.unwrap_or_default()).cloned()),
        }
    }

    /// Finds a sidecar file such as `.pig_schema` in a folder of `location`, or next to one of its
    /// files. Returns the path and contents of the first one found.
    pub fn read_sidecar(
        &self,
        location: &Location,
        name: &str,
    ) -> Result<Option<(String, Vec<u8>)>> {
        for entry in
            location.entries.iter().filter(|it| it.literal.kind() != Some(RemoteProtocol::Https))
        {
            let found = match matches(&entry.with_interrupt(&self.interrupt), &self.env()) {
                Err(error) if entry.literal.remote.is_some() => return Err(error),
                found => found.unwrap_or_default(),
            };
            let beside = |it: &ResolvedPath| {
                if it.may_be_folder() { it.join(name) } else { it.sibling(name) }
            };
            let mut wanted: Vec<_> = found.iter().map(beside).collect();
            wanted.dedup();
            if let Some(place) =
                ResolvedPath::existing(&wanted)?.iter().find(|it| it.status().is_ok())
            {
                return Ok(Some((self.display_path(place), place.read_start(MAX_SIDECAR_BYTES)?)));
            }
        }
        Ok(None)
    }

    /// Adds the visible files at or below a local path to `files`. `above` holds the ancestors
    /// being visited, so that a cycle of symbolic links is not followed.
    fn walk(
        &self,
        place: &ResolvedPath,
        above: &mut Vec<PathBuf>,
        files: &mut Vec<InputFile>,
        env: &RunContext,
    ) -> Result<()> {
        env.check_interrupt()?;
        let status = place.status()?;
        if !status.is_folder {
            files.push(InputFile::new(place, self.display_path(place), &status)?);
            return Ok(());
        }
        let real = disk::real_path(&place.path);
        if !above.contains(&real) {
            above.push(real);
            for child in place.children()?.iter().filter(|child| !child.is_hidden()) {
                self.walk(child, above, files, env)?;
            }
            above.pop();
        }
        Ok(())
    }

    /// Returns the visible files at or below some remote paths. The folders of each depth are
    /// listed concurrently.
    fn remote_files(&self, found: &[ResolvedPath]) -> Result<Vec<InputFile>> {
        let mut places = ResolvedPath::descendants(found, |place| !place.is_hidden())?;
        places.extend_from_slice(found);
        places.retain(|place| !place.may_be_folder());
        places.sort_by(|a, b| a.path.cmp(&b.path));
        let file = |place| InputFile::new(place, self.display_path(place), &place.status()?);
        places.iter().map(file).collect()
    }
}

/// Returns the paths that an entry matches, hidden ones included. A file with exactly that name
/// wins over the glob, so that `sales[1].csv` can be loaded.
pub(super) fn matches(entry: &LocationEntry, env: &RunContext) -> Result<Vec<ResolvedPath>> {
    if let Some(literal) = entry.literal.lookup()? {
        return Ok(vec![literal]);
    }
    let mut places = Vec::new();
    for pattern in &entry.patterns {
        places.extend(expand(pattern, env)?);
    }
    places.sort_by(|a, b| a.path.cmp(&b.path));
    places.dedup();
    in_batches(&places, env, ResolvedPath::existing)
}

/// Returns the matches of an entry, leaving out hidden paths unless the entry names them exactly.
fn visible_matches(entry: &LocationEntry, env: &RunContext) -> Result<Vec<ResolvedPath>> {
    let mut places = matches(entry, env)?;
    places.retain(|place| *place == entry.literal || !place.is_hidden());
    Ok(places)
}

fn expand(pattern: &GlobPattern, env: &RunContext) -> Result<Vec<ResolvedPath>> {
    let mut places = vec![pattern.base.clone()];
    for level in &pattern.levels {
        let glob = is_glob(level).then(|| matcher(level)).transpose()?;
        places = in_batches(&places, env, |folders| {
            let Some(glob) = &glob else {
                let folders = folders.iter().filter(|it| it.may_be_folder());
                return Ok(folders.map(|it| it.join(level)).collect());
            };
            let fits = |name: &str| glob.is_match(name) && !name.starts_with(PRIVATE_PREFIX);
            let children = ResolvedPath::children_of(folders)?;
            Ok(children.into_iter().filter(|it| fits(&it.name())).collect())
        })?;
    }
    Ok(places)
}

/// Applies `step` to `places` in batches. It checks for an interrupt between batches, and fails
/// before a glob's matches can fill the memory.
fn in_batches(
    places: &[ResolvedPath],
    env: &RunContext,
    step: impl Fn(&[ResolvedPath]) -> Result<Vec<ResolvedPath>>,
) -> Result<Vec<ResolvedPath>> {
    const BATCH: usize = 256;
    const MAX_MATCHES: usize = 1_000_000;
    let mut found = Vec::new();
    for batch in places.chunks(BATCH) {
        env.check_interrupt()?;
        found.extend(step(batch)?);
        if found.len() > MAX_MATCHES {
            return Err(Error::new("a glob matches over 1,000,000 paths")
                .hint("narrow it, or name the folders that hold them"));
        }
    }
    Ok(found)
}
