//! The paths that no command and no overwrite may take away.

use std::path::Path;

use pigbook_data::{Error, Result};

use super::{FileSystem, disk};

impl FileSystem {
    /// Refuses the home folder, the working folder, and every folder above them. A parameter that
    /// is empty by mistake turns `rmf $ROOT/$DAY` into just such a path.
    pub(crate) fn check_removable(&self, path: &Path, verb: &str) -> Result<()> {
        // Only the link goes where the last component is one, so that one is not followed.
        let real = match path.parent().zip(path.file_name()) {
            Some((parent, name)) => disk::real_path(parent).join(name),
            None => path.to_owned(),
        };
        let kept = [
            (Some(&self.working_folder), "the working folder"),
            (self.home.as_ref(), "the home folder"),
            (Some(&self.first_folder), "the folder in which this run began"),
        ];
        for (folder, what) in kept {
            let Some(folder) = folder else { continue };
            let real_folder = disk::real_path(folder);
            if folder.starts_with(path) || real_folder.starts_with(&real) {
                let is = if folder == path || real_folder == real { "is" } else { "holds" };
                let message = format!("refusing to {verb} '{}': it {is} {what}", path.display());
                return Err(
                    Error::new(message).hint("check that no parameter in the path is empty")
                );
            }
        }
        Ok(())
    }
}
