//! Grunt's own file commands, such as `ls`, `cd` and `rmf`.

use std::io::Write;

use pigbook_data::{Error, Result};

use super::commands::{children_or_self, copy_bytes, default_schemes, print};
use super::location::is_glob;
use super::resolve::DefaultScheme::DefaultFs;
use super::{FileSystem, ResolvedPath};

impl FileSystem {
    /// Runs one of Grunt's file commands (`ls`, `cat`, `cd`, `fs`, ...), writing what Pig prints.
    pub fn command(&mut self, name: &str, words: &[&str], out: &mut dyn Write) -> Result<()> {
        let lower = name.to_ascii_lowercase();
        self.copy_in_operands(&lower, words)?;
        match (lower.as_str(), words) {
            ("fs", [command, words @ ..]) => self.hadoop_command(command, words, out),
            ("pwd", []) => print(out, format_args!("{}", self.data_folder()?.url())),
            ("cd", [] | [_]) => self.change_folder(words.first().copied()),
            ("ls", [] | [_]) => self.print_listing(words.first().unwrap_or(&"."), out),
            ("cat", [_, ..]) => words.iter().try_for_each(|written| {
                let files = self.contents(written)?;
                files.iter().try_for_each(|file| copy_bytes(file.open_at(0)?, file, out))
            }),
            ("mkdir", [folder]) => self.resolve_path(folder, DefaultFs)?.make_folders(),
            (name @ ("cp" | "copyfromlocal" | "copytolocal" | "mv"), [from, to]) => {
                let [source, target] = default_schemes(name);
                let from = self.existing(from, source)?;
                let to = self.destination(&from, to, target)?;
                if name == "mv" {
                    self.move_path(&from, &to, true)
                } else {
                    self.copy(&from, &to, true)
                }
            }
            (name @ ("rm" | "rmf"), [_, ..]) => self.remove_named(words, name == "rmf"),
            _ => Err(Error::new(format!("these are not the arguments that `{name}` takes"))),
        }
    }

    /// Enters a folder as `cd` does, without looking for it. If `is_for_data_only`, scripts and code
    /// are still looked for where they were.
    pub fn assume_folder(&mut self, written: &str, is_for_data_only: bool) -> Result<()> {
        let folder = self.resolve_path(written, DefaultFs)?;
        if let Some(path) = folder.local_path().filter(|_| !is_for_data_only) {
            self.working_folder = path.to_owned();
        }
        self.entered = Some(folder);
        Ok(())
    }

    fn change_folder(&mut self, written: Option<&str>) -> Result<()> {
        let folder = match written {
            Some(written) => self.existing(written, DefaultFs)?,
            None => (self.remote_home()?.or_else(|| self.home.clone().map(ResolvedPath::local)))
                .ok_or_else(|| Error::new("there is no home folder"))?,
        };
        if !folder.is_folder()? {
            return Err(Error::new(format!("'{}' is not a folder", self.display_path(&folder))));
        }
        if let Some(path) = folder.local_path() {
            self.working_folder = path.to_owned();
        }
        self.entered = Some(folder);
        Ok(())
    }

    fn print_listing(&self, written: &str, out: &mut dyn Write) -> Result<()> {
        for found in self.glob(written, DefaultFs)? {
            for place in children_or_self(found)? {
                let details = match place.status() {
                    Ok(status) if status.is_folder => "\t<dir>".to_owned(),
                    Ok(status) => format!("<r {}>\t{}", status.replication, status.bytes),
                    Err(_) => "<r 1>\t0".to_owned(),
                };
                print(out, format_args!("{}{details}", place.url()))?;
            }
        }
        Ok(())
    }

    /// Runs `rm` or `rmf`. As in Pig, these do not expand globs, so `rm` reports a glob as missing
    /// and suggests `fs -rm`.
    fn remove_named(&self, words: &[&str], may_be_missing: bool) -> Result<()> {
        let mut places = Vec::new();
        for written in words {
            let place = self.resolve_path(written, DefaultFs)?;
            self.check_removable(&place, "delete")?;
            if let Some(found) = place.lookup()? {
                places.push(found);
            } else if !may_be_missing && is_glob(written) {
                let hint = format!("`rm` takes no globs; `fs -rm -r {written}` does");
                return Err(self.missing_error(written, &place).hint(hint));
            } else if !may_be_missing {
                return Err(self.missing_error(written, &place));
            }
        }
        places.iter().try_for_each(ResolvedPath::remove)
    }
}
