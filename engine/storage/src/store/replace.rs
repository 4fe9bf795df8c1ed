//! What a STORE may take the place of.

use pigbook_data::{Error, Result};

use super::SUCCESS;
use crate::files::Place;
use crate::piggybank::MultiStorage;
use crate::remote::Kind;
use crate::workspace::PRIVATE_PREFIX;
use crate::{FileSystem, Location};

/// `target` has been found.
pub fn check_replaceable(files: &FileSystem, location: &Location, target: &Place) -> Result<()> {
    files.check_removable(target, "overwrite")?;
    let is_folder = is_own_folder(target);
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
fn foreign_file(folder: &Place) -> Result<Option<Place>> {
    const MARKERS: [&str; 6] =
        [SUCCESS, ".pig_schema", ".pig_header", ".pig_stats", "_metadata", "_common_metadata"];
    let is_stored = |name: &str| name.starts_with("part-") || MARKERS.contains(&name);
    for place in folder.children()? {
        let name = place.name();
        let checksummed = name.strip_prefix('.').and_then(|name| name.strip_suffix(".crc"));
        let is_ours = name.starts_with(PRIVATE_PREFIX)
            || (!place.may_be_folder() && is_stored(checksummed.unwrap_or(&name)))
            || holds_one_key(&place)?;
        if !is_ours {
            return Ok(Some(place));
        }
    }
    Ok(None)
}

/// Whether this is a folder that MultiStorage made for one of its keys.
fn holds_one_key(folder: &Place) -> Result<bool> {
    if !is_own_folder(folder) {
        return Ok(false);
    }
    let children = folder.children()?;
    for place in &children {
        if !(MultiStorage::is_own_name(place.name().trim_end_matches(".crc"))
            || holds_one_key(place)?)
        {
            return Ok(false);
        }
    }
    // Some servers go on listing a prefix for a while after its last key has gone.
    Ok(!children.is_empty() || folder.kind() == Some(Kind::S3))
}

fn is_own_folder(found: &Place) -> bool {
    found.may_be_folder() && !found.is_link()
}
