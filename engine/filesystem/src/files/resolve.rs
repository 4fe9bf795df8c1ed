//! Resolves a path as a script wrote it into an absolute local path or a remote URL.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pigbook_data::{Error, Result};
use pigbook_syntax::secrets::mask;

use super::{FileSystem, ResolvedPath};
use crate::EqIgnored;
use crate::remote::{RemoteProtocol, RemoteStore, RemoteStoreConfig, split_url};

/// The file system to use for a path that has no scheme and is not under a mount.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum DefaultScheme {
    /// The one that `fs.defaultFS` names. Data paths use this.
    DefaultFs,
    /// The local disk. Code paths and the local side of a copy use this.
    LocalDisk,
}

impl FileSystem {
    /// Resolves a written path to a local path, without expanding globs. A remote path is an error.
    pub fn resolve(&self, written: &str) -> Result<PathBuf> {
        let place = self.resolve_path(written, DefaultScheme::LocalDisk)?;
        place.local_path().map(Path::to_owned).ok_or_else(|| not_local(written))
    }

    pub(super) fn resolve_path(
        &self,
        written: &str,
        scheme: DefaultScheme,
    ) -> Result<ResolvedPath> {
        let (base, rest) = self.split_base(written, scheme)?;
        Ok(self.join_base(&base, rest, written, scheme))
    }

    /// Joins `rest` to `base`. The two are the parts that `written` was split into.
    pub(super) fn join_base(
        &self,
        base: &ResolvedPath,
        rest: &str,
        written: &str,
        scheme: DefaultScheme,
    ) -> ResolvedPath {
        let mut place = base.join(rest);
        place.interrupt = self.interrupt.clone();
        if let Some(sandbox) = &self.sandbox {
            return sandbox.stand_in(place);
        }
        let is_mounted = self.mounted(written).is_some() && place.is_within(base);
        place.is_meant_for_hdfs = scheme == DefaultScheme::DefaultFs
            && self.emulates_hadoop()
            && (written.starts_with('/') || base.is_meant_for_hdfs)
            && place.remote.is_none()
            && !is_mounted;
        place
    }

    /// Splits a written path into the folder that it is relative to, and the remaining text.
    pub(super) fn split_base<'a>(
        &self,
        written: &'a str,
        scheme: DefaultScheme,
    ) -> Result<(ResolvedPath, &'a str)> {
        if written.trim().is_empty() {
            return Err(Error::new("the path is empty"));
        }
        if let Some((folder, rest)) = self.mounted(written) {
            return Ok((ResolvedPath::local(folder.to_owned()), rest));
        }
        if split_url(written).is_some() {
            let (server, path) = self.config.server(written)?;
            return Ok((self.root_of(server), path.trim_start_matches('/')));
        }
        let path = local_path(written)?;
        let is_local = scheme == DefaultScheme::LocalDisk || path.len() < written.len();
        let root = || ResolvedPath::local("/".into());
        let base = match (path.starts_with('/'), is_local) {
            (true, true) => root(),
            (true, false) => self.default_root()?.unwrap_or_else(root),
            (false, true) => ResolvedPath::local(self.working_folder.clone()),
            (false, false) => self.data_folder()?,
        };
        if base.remote.is_some()
            && let Some((folder, rest)) = self.mounted(&base.path.join(path).to_string_lossy())
            && let Some(start) = path.len().checked_sub(rest.len())
        {
            return Ok((ResolvedPath::local(folder.to_owned()), &path[start..]));
        }
        Ok((base, path.trim_start_matches('/')))
    }

    /// Returns the folder against which relative data paths are resolved.
    pub(super) fn data_folder(&self) -> Result<ResolvedPath> {
        Ok(match &self.entered {
            Some(ResolvedPath { remote: Some(remote), path, .. }) => {
                self.root_of(self.config.refresh(&remote.server)?).with_path(path)
            }
            Some(local) => local.clone(),
            None => self
                .remote_home()?
                .unwrap_or_else(|| ResolvedPath::local(self.working_folder.clone())),
        })
    }

    /// Returns the user's home folder in the default store, or `None` if that is the local disk.
    pub(super) fn remote_home(&self) -> Result<Option<ResolvedPath>> {
        let Some(root) = self.default_root()? else { return Ok(None) };
        let Some(remote) = &root.remote else { return Ok(None) };
        let home = self.config.home(&remote.server);
        Ok(Some(match self.mounted(&home.to_string_lossy()) {
            Some((folder, rest)) => ResolvedPath::local(folder.to_owned()).join(rest),
            None => root.with_path(home),
        }))
    }

    pub(super) fn default_root(&self) -> Result<Option<ResolvedPath>> {
        let Some(url) = self.config.default_store(!self.is_local_mode())? else { return Ok(None) };
        let (server, _) = self.config.server(url)?;
        if server.kind == RemoteProtocol::Https {
            return Err(Error::new("fs.defaultFS must be on hdfs or s3a, which have folders"));
        }
        Ok(Some(self.root_of(server)))
    }

    fn root_of(&self, server: RemoteStoreConfig) -> ResolvedPath {
        let remote = RemoteStore {
            server: Arc::new(server),
            interrupt: self.interrupt.clone(),
            resources: EqIgnored(Some(self.remote.0.clone())),
        };
        ResolvedPath::on(remote, "/".into())
    }

    /// If a path is under a mount, returns the mount's local folder and the rest of the path.
    pub(super) fn mounted<'a>(&self, written: &'a str) -> Option<(&Path, &'a str)> {
        // A mount for `/data` also applies to `hdfs://host/data`.
        let on_cluster = split_url(written).filter(|url| url.scheme == "hdfs").map(|url| url.path);
        [written].into_iter().chain(on_cluster).find_map(|path| {
            self.mounts.0.iter().find_map(|(prefix, folder)| {
                let rest = path.strip_prefix(prefix.as_str())?;
                (rest.is_empty() || rest.starts_with('/'))
                    .then(|| (folder.as_path(), rest.trim_start_matches('/')))
            })
        })
    }

    fn is_local_mode(&self) -> bool {
        self.exectype.as_ref().is_some_and(|mode| mode.ends_with("local"))
    }

    /// Returns whether the script asked for a Hadoop mode such as `-x mapreduce`, but runs on this
    /// machine.
    fn emulates_hadoop(&self) -> bool {
        let asks_for_hadoop = |mode: &String| !mode.is_empty() && mode != "cluster";
        self.exectype.as_ref().is_some_and(asks_for_hadoop)
            && !self.is_local_mode()
            && !self.has_scheduler
    }
}

/// Returns the path of a `file:` URL, or `written` itself if it is no URL. Other URLs are errors.
pub(super) fn local_path(written: &str) -> Result<&str> {
    if let Some(rest) = written.strip_prefix("file:").filter(|rest| rest.starts_with('/')) {
        return Ok(rest
            .strip_prefix("//localhost/")
            .map_or(rest, |_| &rest["//localhost".len()..]));
    }
    if split_url(written).is_some() { Err(not_local(written)) } else { Ok(written) }
}

fn not_local(written: &str) -> Error {
    Error::new(format!("'{}' is remote, and only a local path can be used here", mask(written)))
}

/// Returns whether this is an HTTPS URL. Such a URL is never treated as a glob.
pub(super) fn is_https(written: &str) -> bool {
    split_url(written).is_some_and(|url| url.scheme.eq_ignore_ascii_case("https"))
}
