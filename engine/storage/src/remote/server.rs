//! A store's address and settings: all that any process needs in order to reach it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind {
    Hdfs,
    S3,
    /// One file, which can only be read.
    Web,
}

/// `Debug` shows no secret.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Server {
    pub kind: Kind,
    pub(super) scheme: String,
    /// A NameNode, a name service, a bucket or a web server.
    pub(super) host: String,
    /// The URL as it was written, with any keys. Only that of a file on the web has a path.
    pub(super) address: String,
    pub(super) options: BTreeMap<String, String>,
}

impl Server {
    /// A path's URL, as messages show it.
    pub fn url(&self, path: &Path) -> String {
        format!("{}://{}{}", self.scheme, self.host, path.display())
    }

    /// Whether a path means the same file in both, whatever the keys and the name of the scheme.
    pub fn is_same_store(&self, other: &Self) -> bool {
        self.kind == other.kind && self.host == other.host
    }

    pub(super) fn option(&self, key: &str) -> Option<&str> {
        self.options.get(key).map(String::as_str)
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.url(Path::new("")))
    }
}

/// The parts of `scheme://keys@host/path`.
pub struct Url<'a> {
    pub scheme: &'a str,
    pub keys: Option<&'a str>,
    pub host: &'a str,
    /// Empty, or from the slash on.
    pub path: &'a str,
}

/// Hadoop's paths are not escaped and may hold globs, so they are cut here and not parsed as URLs.
pub fn split_url(written: &str) -> Option<Url<'_>> {
    let (scheme, rest) = written.split_once(':')?;
    let rest = match rest.strip_prefix("//") {
        Some(rest) => rest,
        None if scheme == "hdfs" && rest.starts_with('/') => rest,
        None => return None,
    };
    if !scheme.bytes().all(|byte| byte.is_ascii_alphanumeric()) || scheme == "file" {
        return None;
    }
    // A bucket has no port, and old scripts leave the slashes of a secret key unescaped.
    let authority = rest.split('/').next().unwrap_or_default();
    let has_slashes = scheme.starts_with(['s', 'S']) && authority.contains(':');
    let (keys, rest) = match if has_slashes { rest.find('@') } else { authority.rfind('@') } {
        Some(at) => (Some(&rest[..at]), &rest[at + 1..]),
        None => (None, rest),
    };
    let (host, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    Some(Url { scheme, keys, host, path })
}
