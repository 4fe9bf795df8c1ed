//! The beginning and the commit of a STORE.

use std::path::{Path, PathBuf};

use pigbook_data::{Env, Error, Result, Schema};

use super::{Layout, PRIVATE_PREFIX, Part, Scratch, Staging, Storer};
use crate::files::{disk, name_of};
use crate::piggybank::MultiStorage;
use crate::{FileSystem, Location};

/// Up to this size a result is one file, because scripts move `part-r-00000` by name.
const LARGEST_JOINED: u64 = 16 << 20;

/// A STORE in progress. Dropped without a commit, it leaves nothing behind.
#[derive(Debug)]
pub struct Output {
    scratch: Scratch,
    staging: Staging,
    files: FileSystem,
    location: Location,
    overwrite: bool,
}

/// Pig names a part `part-m-…` or `part-r-…` after the phase of the job that wrote it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Map,
    Reduce,
}

impl Output {
    /// Refuses an existing output, unless `overwrite` or the storer's own option allows it.
    pub fn check(
        files: &FileSystem,
        location: &Location,
        storer: &Storer,
        overwrite: bool,
    ) -> Result<()> {
        let target = location.as_output()?;
        let Some(status) = disk::own_status(target) else { return Ok(()) };
        if !(overwrite || storer.overwrites()) {
            let error = Error::new(format!("the output '{location}' already exists"));
            return Err(match check_replaceable(files, location, target, status.is_dir()) {
                Ok(()) => error.hint(format!(
                    "delete it first with `rmf {location}`, or SET pigbook.overwrite true to replace it"
                )),
                Err(_) => error.hint("STORE makes something new; give it another name"),
            });
        }
        if !(status.is_dir() || status.is_file() || status.is_symlink()) {
            return Err(Error::new(format!(
                "refusing to overwrite '{location}': it is no ordinary file"
            )));
        }
        check_replaceable(files, location, target, status.is_dir())
    }

    /// Checks again, and makes the staging folder. `schema` has the relation's names and types.
    pub fn begin(
        files: &FileSystem,
        location: &Location,
        storer: &Storer,
        schema: &Schema,
        overwrite: bool,
    ) -> Result<Self> {
        Self::check(files, location, storer, overwrite)?;
        let target = location.as_output()?.to_owned();
        storer.plan(&target, schema)?;
        let scratch = Scratch::beside(&target)?;
        let folder = scratch.folder().to_owned();
        Ok(Self {
            scratch,
            staging: Staging { folder, target, storer: storer.clone(), schema: schema.clone() },
            files: files.clone(),
            location: location.clone(),
            overwrite: overwrite || storer.overwrites(),
        })
    }

    pub fn staging(&self) -> Staging {
        self.staging.clone()
    }

    /// Names the parts in this order, adds `_SUCCESS`, and renames the whole into place. Empty
    /// parts are left out and small ones are joined.
    pub fn commit(self, parts: Vec<Part>, phase: Phase, env: &Env) -> Result<()> {
        let Staging { target, storer, schema, .. } = &self.staging;
        if let Some(foreign) = storer.as_foreign() {
            let paths: Vec<PathBuf> = parts.into_iter().map(|part| part.path).collect();
            let result = self.scratch.result();
            foreign.code()?.store(&paths, schema, &result, phase, env)?;
            // A storer for a database or the like writes no files.
            if disk::own_status(&result).is_none() {
                return Ok(());
            }
        } else {
            self.arrange(parts, phase)?;
        }
        // Much may have happened to the target while the parts were written.
        Self::check(&self.files, &self.location, storer, self.overwrite)?;
        self.scratch.put_in_place(target, self.overwrite)
    }

    fn arrange(&self, mut parts: Vec<Part>, phase: Phase) -> Result<()> {
        let Staging { target, storer, schema, .. } = &self.staging;
        let (sink, layout) = storer.plan(target, schema)?;
        parts.retain(|part| part.records > 0);
        if parts.is_empty() {
            parts.push(self.staging.part()?.finish()?);
        }
        let is_small = parts.iter().map(|part| part.bytes).sum::<u64>() <= LARGEST_JOINED;
        let mut paths: Vec<PathBuf> = parts.into_iter().map(|part| part.path).collect();
        if paths.len() > 1 && (is_small || !matches!(layout, Layout::Parts { .. })) {
            sink.join(&paths)?;
            paths.truncate(1);
        }
        let result = self.scratch.result();
        let place =
            |part: &Path, at: &Path| disk::rename(part, at).map_err(disk::failure("write", target));
        if let Layout::Parts { suffix, companions } = &layout {
            disk::make_folders(&result)?;
            let phase = if phase == Phase::Map { 'm' } else { 'r' };
            for (number, path) in paths.iter().enumerate() {
                place(path, &result.join(format!("part-{phase}-{number:05}{suffix}")))?;
            }
            for (name, bytes) in companions {
                disk::write(&result.join(name), bytes)?;
            }
        } else {
            place(&paths[0], &result)?;
        }
        if !matches!(layout, Layout::File) {
            disk::write(&result.join("_SUCCESS"), &[])?;
        }
        Ok(())
    }
}

fn check_replaceable(
    files: &FileSystem,
    location: &Location,
    target: &Path,
    is_folder: bool,
) -> Result<()> {
    files.check_removable(target, "overwrite")?;
    let Some(foreign) = is_folder.then(|| foreign_file(target)).transpose()?.flatten() else {
        return Ok(());
    };
    let foreign = files.shown(&foreign);
    Err(Error::new(format!(
        "refusing to overwrite '{location}': '{foreign}' is not the output of a STORE"
    ))
    .hint(format!("if it may all go, delete it first with `rmf {location}`")))
}

/// Something in `folder` that no STORE, ours or Pig's, would have put there.
fn foreign_file(folder: &Path) -> Result<Option<PathBuf>> {
    const MARKERS: [&str; 6] =
        ["_SUCCESS", ".pig_schema", ".pig_header", ".pig_stats", "_metadata", "_common_metadata"];
    let is_stored = |name: &str| name.starts_with("part-") || MARKERS.contains(&name);
    for path in disk::children(folder)? {
        let name = name_of(&path);
        let checksummed = name.strip_prefix('.').and_then(|name| name.strip_suffix(".crc"));
        let is_ours = name.starts_with(PRIVATE_PREFIX)
            || (!disk::is_folder(&path) && is_stored(checksummed.unwrap_or(&name)))
            || holds_one_key(&path)?;
        if !is_ours {
            return Ok(Some(path));
        }
    }
    Ok(None)
}

/// Whether this is a folder that MultiStorage made for one of its keys.
fn holds_one_key(folder: &Path) -> Result<bool> {
    if !disk::own_status(folder).is_some_and(|status| status.is_dir()) {
        return Ok(false);
    }
    let children = disk::children(folder)?;
    for path in &children {
        if !(MultiStorage::is_own_name(name_of(path).trim_end_matches(".crc"))
            || holds_one_key(path)?)
        {
            return Ok(false);
        }
    }
    Ok(!children.is_empty())
}
