//! Describes a location in the terms of Hadoop's API, for a user's Java loader or storer.

use pigbook_data::Result;
use serde::{Deserialize, Serialize};

use super::sandbox::CopyExtent;
use super::{FileSystem, ResolvedPath};

/// What a class needs in order to resolve a location as this file system does.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HadoopPaths {
    /// The location with its mounts applied, or `None` if it cannot be a path, as `hbase://t` cannot.
    pub path: Option<String>,
    /// The URL of the folder against which a relative path is resolved.
    pub working_folder: String,
    /// The URL of `fs.defaultFS`.
    pub default_store: String,
    /// A path in each remote store that the location may lead to.
    pub remote: Vec<ResolvedPath>,
}

impl FileSystem {
    pub fn hadoop_paths(&self, written: &str) -> Result<HadoopPaths> {
        self.copy_in(written, CopyExtent::All)?;
        let (location, default_root) = (self.locate(written).ok(), self.default_root()?);
        let entries = || location.iter().flat_map(|it| &it.entries);
        let places = || entries().map(|entry| entry.literal.clone());
        let folder = self.data_folder()?;
        let all = places().chain(default_root.clone()).chain([folder.clone()]);
        let remote: Vec<_> = all.filter(|place| place.remote.is_some()).collect();
        let is_plain = remote.is_empty()
            && self.sandbox.is_none()
            && entries().all(|it| self.mounted(&it.written).is_none());
        let path = match is_plain {
            true => written.to_owned(),
            false => places().map(|place| place.url()).collect::<Vec<_>>().join(","),
        };
        Ok(HadoopPaths {
            path: location.is_some().then_some(path),
            working_folder: folder.url(),
            default_store: default_root.map_or_else(|| "file:///".to_owned(), |root| root.url()),
            remote,
        })
    }
}
