//! Copies and moves within a store, or from one to another.

use std::io::{self, ErrorKind};
use std::path::Path;

use pigbook_data::Result;

use super::{Place, disk};
use crate::Workspace;
use crate::remote::Kind;
use crate::store::Stage;

/// The copy appears whole or not at all, as far as its store allows.
pub fn copy(from: &Place, to: &Place, replace: bool) -> Result<()> {
    if to.remote.is_some() {
        return Stage::beside(to)?.publish(vec![(from.clone(), "".into())], replace);
    }
    let scratch = Workspace::beside(&to.path)?;
    download(from, &scratch.result())?;
    scratch.put_in_place(&to.path, replace)
}

pub fn relocate(from: &Place, to: &Place, replace: bool) -> Result<()> {
    let has_renames = matches!(to.kind(), None | Some(Kind::Hdfs));
    if has_renames && from.is_in_store_of(to) {
        to.path.parent().map(|parent| to.at(parent).make_folders()).transpose()?;
        if let Some(remote) = &to.remote {
            return remote.rename(&from.path, &to.path, replace);
        }
        match disk::rename(&from.path, &to.path) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => {}
            moved => return moved.map_err(disk::failure("move", &from.path)),
        }
    }
    copy(from, to, replace).and_then(|()| from.remove())
}

/// Copies a file or a folder to a local path that does not exist yet.
pub fn download(from: &Place, to: &Path) -> Result<()> {
    let from = &from.found()?.unwrap_or_else(|| from.clone());
    if from.is_folder()? {
        disk::make_folders(to)?;
        let copy_child =
            |child: &Place| download(child, &to.join(child.path.file_name().unwrap_or_default()));
        return from.children()?.iter().try_for_each(copy_child);
    }
    let Some(local) = from.local_path().filter(|path| path.is_file()) else {
        let mut bytes = io::BufReader::with_capacity(256 << 10, from.open_at(0)?);
        return io::copy(&mut bytes, &mut disk::create(to)?)
            .map(drop)
            .map_err(disk::failure("write", to));
    };
    disk::copy(local, to)
}
