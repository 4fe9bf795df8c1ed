//! Protects important folders from being deleted, moved or overwritten.

use std::path::Path;

use pigbook_data::{Error, Result};

use super::{FileSystem, ResolvedPath};
use crate::local::disk;
use crate::remote::RemoteProtocol;

impl FileSystem {
    /// Returns an error for the home folder, the working folder and their ancestors. A parameter
    /// that is empty by mistake can turn `rmf $ROOT/$DAY` into such a path.
    pub fn check_removable(&self, place: &ResolvedPath, verb: &str) -> Result<()> {
        check_writable(place, verb)?;
        let kept = match place.local_path() {
            Some(path) => self
                .protected_local_folder(path)
                .or_else(|| self.protected_local_folder(&self.outside_sandbox(place)?.path)),
            None => self.protected_remote_folder(place),
        };
        let Some((is_itself, what)) = kept else {
            return self.check_not_meant_for_hdfs(place, verb);
        };
        let is = if is_itself { "is" } else { "holds" };
        Err(Error::new(format!("refusing to {verb} '{place}': it {is} {what}"))
            .hint("check that no parameter in the path is empty"))
    }

    /// Returns an error for a local path that a script written for Hadoop meant to be on HDFS.
    pub(crate) fn check_not_meant_for_hdfs(&self, place: &ResolvedPath, verb: &str) -> Result<()> {
        if !place.is_meant_for_hdfs {
            return Ok(());
        }
        let mode = self.exectype.as_deref().unwrap_or_default();
        let parent = place.path.parent().unwrap_or(&place.path).display();
        Err(Error::new(format!(
            "refusing to {verb} '{place}' on this machine: in the mode `{mode}` it means a path on HDFS"
        ))
        .hint(format!(
            "name the cluster in fs.defaultFS, map the path with SET pigbook.mount \
             '{parent}=./data', or write 'file:{place}' for the local one"
        )))
    }

    /// If `path` is or contains a protected folder, returns whether it is that folder itself, and
    /// the folder's description.
    fn protected_local_folder(&self, path: &Path) -> Option<(bool, &'static str)> {
        // Deleting a symlink leaves its destination alone, so the last component is not followed.
        let real = match path.parent().zip(path.file_name()) {
            Some((parent, name)) => disk::real_path(parent).join(name),
            None => path.to_owned(),
        };
        let kept = [
            (Some(&self.working_folder), "the working folder"),
            (self.home.as_ref(), "the home folder"),
            (Some(&self.initial_folder), "the folder in which this run began"),
        ];
        kept.into_iter().find_map(|(folder, what)| {
            let (folder, real_folder) = (folder?, disk::real_path(folder?));
            (folder.starts_with(path) || real_folder.starts_with(&real))
                .then(|| (folder == path || real_folder == real, what))
        })
    }

    fn protected_remote_folder(&self, place: &ResolvedPath) -> Option<(bool, &'static str)> {
        let server = &place.remote.as_ref()?.server;
        let on_hdfs = (server.kind == RemoteProtocol::Hdfs)
            .then(|| place.with_path(self.config.home(server)));
        let kept = [
            (self.entered.clone(), "the working folder"),
            (on_hdfs.or(self.remote_home().unwrap_or_default()), "the home folder"),
            (Some(place.with_path("/")), "the whole bucket"),
        ];
        kept.into_iter().find_map(|(folder, what)| {
            folder.filter(|it| it.is_within(place)).map(|it| (it.path == place.path, what))
        })
    }
}

pub fn check_writable(place: &ResolvedPath, verb: &str) -> Result<()> {
    if place.kind() == Some(RemoteProtocol::Https) {
        return Err(Error::new(format!("cannot {verb} '{place}': https is only for reading")));
    }
    Ok(())
}
