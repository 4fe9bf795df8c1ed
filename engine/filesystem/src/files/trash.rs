//! Hadoop's trash, to which `fs -rm` moves a path if `fs.trash.interval` turns it on.

use std::path::PathBuf;

use pigbook_data::{Error, Result, RunContext};

use super::{FileSystem, ResolvedPath};
use crate::local::disk;

impl FileSystem {
    /// Moves a path to the trash and returns its new path. Returns `None` if the trash is off or
    /// the path is already in it. As in Hadoop, either the NameNode's setting or the client's turns
    /// the trash on.
    pub(super) fn move_to_trash(&self, place: &ResolvedPath) -> Result<Option<ResolvedPath>> {
        if self.sandbox.is_some() {
            return Ok(None);
        }
        let explain = |error: Error| error.hint("to delete it at once, add -skipTrash");
        if let Some(remote) = &place.remote
            && let Some(path) = remote.trash(&place.path).map_err(explain)?
        {
            return Ok(Some(place.with_path(path)));
        }
        if !self.config.has_trash(place.remote.is_some())? {
            return Ok(None);
        }
        let home = place.remote.as_ref().map(|remote| self.config.home(&remote.server));
        let home = home.or_else(|| self.home.clone());
        let home =
            home.ok_or_else(|| explain(Error::new("there is no home folder to hold the trash")))?;
        let trash = place.with_path(home).join(".Trash");
        if place.is_within(&trash) {
            return Ok(None);
        }
        let below: PathBuf = place.path.iter().skip(1).collect();
        let mut target = trash.join("Current").join(below);
        if target.lookup()?.is_some() {
            target = target.sibling(&format!("{}{}", target.name(), RunContext::default().started));
        }
        if trash.local_path().is_some() && trash.lookup()?.is_none() {
            // The trash is private, so that files deleted from a private folder do not become
            // readable by others.
            let mut builder = std::fs::DirBuilder::new();
            let made =
                std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700).create(&trash.path);
            made.map_err(disk::io_error("write", &trash.path))?;
        }
        let parent = place.with_path(target.path.parent().unwrap_or(&trash.path));
        parent.make_folders().map_err(explain)?;
        self.move_path(place, &target, false).map_err(explain)?;
        Ok(Some(target))
    }
}
