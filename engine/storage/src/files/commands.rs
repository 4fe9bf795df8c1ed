//! Grunt's own file commands, and the operations that `fs` shares with them.

use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use pigbook_data::{Env, Error, Result};

use super::list::matches;
use super::location::is_glob;
use super::{FileSystem, disk, name_of};
use crate::store::Scratch;

impl FileSystem {
    /// Runs one of Grunt's file commands (`ls`, `cat`, `cd`, `fs`, ...), writing what Pig prints.
    pub fn command(&mut self, name: &str, words: &[&str], out: &mut dyn Write) -> Result<()> {
        match (name.to_ascii_lowercase().as_str(), words) {
            ("fs", [command, words @ ..]) => self.hadoop_command(command, words, out),
            ("pwd", []) => print(out, format_args!("file:{}", self.working_folder.display())),
            ("cd", [] | [_]) => self.change_folder(words.first().copied()),
            ("ls", [] | [_]) => self.print_listing(words.first().unwrap_or(&"."), out),
            ("cat", [_, ..]) => words.iter().try_for_each(|written| {
                self.contents(written)?
                    .iter()
                    .try_for_each(|file| send(disk::open(file)?, file, out))
            }),
            ("mkdir", [folder]) => disk::make_folders(&self.resolve(folder)?),
            ("cp" | "copyfromlocal" | "copytolocal", [from, to]) => {
                let from = self.existing(from)?;
                self.copy(&from, &self.destination(&from, to)?, true)
            }
            ("mv", [from, to]) => {
                let from = self.existing(from)?;
                self.relocate(&from, &self.destination(&from, to)?, true)
            }
            (name @ ("rm" | "rmf"), [_, ..]) => self.remove_named(words, name == "rmf"),
            _ => Err(Error::new(format!("these are not the arguments that `{name}` takes"))),
        }
    }

    fn change_folder(&mut self, written: Option<&str>) -> Result<()> {
        let folder = match written {
            Some(written) => self.existing(written)?,
            None => self.home.clone().ok_or_else(|| Error::new("there is no home folder"))?,
        };
        if !disk::is_folder(&folder) {
            return Err(Error::new(format!("'{}' is not a folder", self.shown(&folder))));
        }
        self.working_folder = folder;
        Ok(())
    }

    fn print_listing(&self, written: &str, out: &mut dyn Write) -> Result<()> {
        for found in self.glob(written)? {
            for path in within(found)? {
                let details = match disk::status(&path) {
                    Ok(status) if status.is_dir() => "\t<dir>".to_owned(),
                    status => format!("<r 1>\t{}", status.map_or(0, |status| status.len())),
                };
                print(out, format_args!("file:{}{details}", path.display()))?;
            }
        }
        Ok(())
    }

    /// Pig's `rm` takes no globs, so one that would have matched is pointed out and left alone.
    fn remove_named(&self, words: &[&str], may_be_missing: bool) -> Result<()> {
        let mut paths = Vec::new();
        for written in words {
            let path = self.resolve(written)?;
            self.check_removable(&path, "delete")?;
            if disk::exists(&path) {
                paths.push(path);
            } else if !may_be_missing && is_glob(written) {
                let hint = format!("`rm` takes no globs; `fs -rm -r {written}` does");
                return Err(self.missing(written, &path).hint(hint));
            } else if !may_be_missing {
                return Err(self.missing(written, &path));
            }
        }
        paths.iter().filter(|path| disk::exists(path)).try_for_each(|path| disk::remove(path))
    }

    /// What a glob matches, which must be something.
    pub(super) fn glob(&self, written: &str) -> Result<Vec<PathBuf>> {
        let entry = self.entry(written)?;
        let paths = matches(&entry, &Env::default())?;
        if paths.is_empty() { Err(self.nothing_at(&entry)) } else { Ok(paths) }
    }

    /// The files that a glob matches, and those directly in the folders that it matches.
    pub(super) fn contents(&self, written: &str) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for found in self.glob(written)? {
            let inside = within(found.clone())?.into_iter().filter(|path| !disk::is_folder(path));
            // Schemas and checksums lie beside the data under names that start with a dot.
            files.extend(inside.filter(|path| *path == found || !name_of(path).starts_with('.')));
        }
        Ok(files)
    }

    /// Where `from` lands when it is sent to `to`: inside it, if that is a folder.
    pub(super) fn destination(&self, from: &Path, to: &str) -> Result<PathBuf> {
        let to = self.resolve(to)?;
        Ok(if disk::is_folder(&to) { to.join(from.file_name().unwrap_or_default()) } else { to })
    }

    /// The copy appears whole or not at all.
    pub(super) fn copy(&self, from: &Path, to: &Path, replace: bool) -> Result<()> {
        self.check_destination(from, to, replace)?;
        let scratch = Scratch::beside(to)?;
        copy_tree(from, &scratch.result())?;
        scratch.put_in_place(to, replace)
    }

    pub(super) fn relocate(&self, from: &Path, to: &Path, replace: bool) -> Result<()> {
        self.check_removable(from, "move")?;
        self.check_destination(from, to, replace)?;
        to.parent().map(disk::make_folders).transpose()?;
        match disk::rename(from, to) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => {
                self.copy(from, to, replace).and_then(|()| disk::remove(from))
            }
            moved => moved.map_err(disk::failure("move", from)),
        }
    }

    /// Only a file is ever replaced, and only by a file.
    fn check_destination(&self, from: &Path, to: &Path, replace: bool) -> Result<()> {
        let real_from = disk::real_path(from);
        if to.ancestors().any(|above| disk::real_path(above).starts_with(&real_from)) {
            let (from, to) = (self.shown(from), self.shown(to));
            return Err(Error::new(format!(
                "'{from}' cannot go to '{to}', which is itself or inside it"
            )));
        }
        if disk::exists(to) && (!replace || disk::is_folder(to) || disk::is_folder(from)) {
            let to = self.shown(to);
            return Err(Error::new(format!("'{to}' already exists"))
                .hint(format!("delete it first with `rmf {to}`")));
        }
        Ok(())
    }
}

/// What a folder holds, or a file itself.
pub(super) fn within(path: PathBuf) -> Result<Vec<PathBuf>> {
    if disk::is_folder(&path) { disk::children(&path) } else { Ok(vec![path]) }
}

pub(super) fn print(out: &mut dyn Write, line: std::fmt::Arguments) -> Result<()> {
    writeln!(out, "{line}").map_err(|error| Error::new(disk::cause(&error)))
}

pub(super) fn send(mut bytes: impl Read, path: &Path, out: &mut dyn Write) -> Result<()> {
    io::copy(&mut bytes, out).map(drop).map_err(disk::failure("copy", path))
}

fn copy_tree(from: &Path, to: &Path) -> Result<()> {
    if !disk::is_folder(from) {
        return disk::copy(from, to);
    }
    disk::make_folders(to)?;
    let copy_child =
        |child: &PathBuf| copy_tree(child, &to.join(child.file_name().unwrap_or_default()));
    disk::children(from)?.iter().try_for_each(copy_child)
}
