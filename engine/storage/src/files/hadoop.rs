//! `fs -COMMAND`: the everyday part of Hadoop's shell.

use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use pigbook_data::datetime::{DateTime, Zone};
use pigbook_data::{Env, Error, Result};

use super::commands::{print, send, within};
use super::list::matches;
use super::{FileSystem, disk};
use crate::compression::Codec;
use crate::store::Scratch;

/// Each command, its options, and its operands. `[…]` may be left out and `...` repeated.
const COMMANDS: &[(&str, &[&str], &str)] = &[
    ("-cat", &[], "PATH..."),
    ("-copyFromLocal", &["-f"], "FROM... TO"),
    ("-copyToLocal", &["-f"], "FROM... TO"),
    ("-count", &[], "PATH..."),
    ("-cp", &["-f"], "FROM... TO"),
    ("-du", &["-s"], "[PATH...]"),
    ("-get", &["-f"], "FROM... TO"),
    ("-getmerge", &["-nl"], "FROM... TO"),
    ("-ls", &["-R", "-d"], "[PATH...]"),
    ("-lsr", &[], "[PATH...]"),
    ("-mkdir", &["-p"], "PATH..."),
    ("-moveFromLocal", &[], "FROM... TO"),
    ("-mv", &[], "FROM... TO"),
    ("-put", &["-f"], "FROM... TO"),
    ("-rm", &["-f", "-r", "-R", "-skipTrash"], "PATH..."),
    ("-rmdir", &[], "PATH..."),
    ("-rmr", &["-f", "-skipTrash"], "PATH..."),
    ("-tail", &[], "PATH..."),
    ("-test", &["-d", "-e", "-f", "-s", "-z"], "PATH..."),
    ("-text", &[], "PATH..."),
    ("-touchz", &[], "PATH..."),
];

impl FileSystem {
    pub(super) fn hadoop_command(
        &self,
        name: &str,
        words: &[&str],
        out: &mut dyn Write,
    ) -> Result<()> {
        let (options, operands) = arguments(name, words)?;
        let has = |option| options.contains(&option);
        match (name, operands) {
            ("-mkdir", _) => {
                operands.iter().try_for_each(|it| disk::make_folders(&self.resolve(it)?))
            }
            ("-touchz", _) => operands.iter().try_for_each(|written| self.touch(written)),
            ("-test", _) => operands.iter().try_for_each(|written| self.test(written, options)),
            ("-rm" | "-rmr" | "-rmdir", _) => self.remove_matches(name, options, operands, out),
            ("-getmerge", [from @ .., to]) => self.merge(from, to, has("-nl")),
            ("-cat" | "-text" | "-tail", _) => self.print_files(name, operands, out),
            ("-ls" | "-lsr" | "-du" | "-count", _) => self.report(name, options, operands, out),
            (_, [from @ .., to]) => {
                let sources = self.glob_all(from)?;
                if sources.len() > 1 && !disk::is_folder(&self.resolve(to)?) {
                    return Err(Error::new(format!(
                        "'{to}' must be a folder to take several files"
                    )));
                }
                sources.iter().try_for_each(|from| match name {
                    "-mv" | "-moveFromLocal" => {
                        self.relocate(from, &self.destination(from, to)?, false)
                    }
                    _ => self.copy(from, &self.destination(from, to)?, has("-f")),
                })
            }
            (_, []) => Err(Error::bug(format!("fs {name} has no operands"))),
        }
    }

    fn glob_all(&self, globs: &[&str]) -> Result<Vec<PathBuf>> {
        Ok(globs.iter().map(|glob| self.glob(glob)).collect::<Result<Vec<_>>>()?.concat())
    }

    fn touch(&self, written: &str) -> Result<()> {
        let path = self.resolve(written)?;
        if disk::status(&path).is_ok_and(|status| status.len() > 0) {
            return Err(Error::new(format!("'{written}' already exists and is not an empty file")));
        }
        disk::append(&path).map(drop)
    }

    fn test(&self, written: &str, options: &[&str]) -> Result<()> {
        for path in self.glob(written)? {
            let status = disk::status(&path)?;
            let fault = options.iter().find_map(|&option| match option {
                "-d" if !status.is_dir() => Some("not a folder"),
                "-f" if !status.is_file() => Some("not a file"),
                "-s" if status.len() == 0 => Some("empty"),
                "-z" if status.len() > 0 => Some("not empty"),
                _ => None,
            });
            if let Some(fault) = fault {
                return Err(Error::new(format!("'{}' is {fault}", self.shown(&path))));
            }
        }
        Ok(())
    }

    /// Every match is checked before any is deleted.
    fn remove_matches(
        &self,
        name: &str,
        options: &[&str],
        globs: &[&str],
        out: &mut dyn Write,
    ) -> Result<()> {
        let mut paths = Vec::new();
        for glob in globs {
            let may_be_missing = options.contains(&"-f");
            paths.extend(if may_be_missing {
                matches(&self.entry(glob)?, &Env::default())?
            } else {
                self.glob(glob)?
            });
        }
        let recursive = name == "-rmr" || options.contains(&"-r") || options.contains(&"-R");
        for path in &paths {
            self.check_removable(path, "delete")?;
            let is_folder = disk::own_status(path).is_some_and(|status| status.is_dir());
            let fault = match name {
                "-rmdir" if !is_folder || !disk::children(path)?.is_empty() => {
                    "not an empty folder"
                }
                "-rm" if is_folder && !recursive => "a folder",
                _ => continue,
            };
            return Err(Error::new(format!("'{}' is {fault}", self.shown(path)))
                .hint("`fs -rm -r` deletes a folder with all that it holds"));
        }
        for path in paths.iter().filter(|path| disk::exists(path)) {
            disk::remove(path)?;
            if name != "-rmdir" {
                print(out, format_args!("Deleted {}", self.shown(path)))?;
            }
        }
        Ok(())
    }

    fn merge(&self, globs: &[&str], to: &str, add_newlines: bool) -> Result<()> {
        let target = self.resolve(to)?;
        if disk::is_folder(&target) {
            return Err(Error::new(format!("'{to}' is a folder; name the file to write")));
        }
        let files = globs.iter().map(|glob| self.contents(glob)).collect::<Result<Vec<_>>>()?;
        let scratch = Scratch::beside(&target)?;
        let mut merged = disk::create(&scratch.result())?;
        for file in files.concat() {
            send(disk::open(&file)?, &file, &mut merged)?;
            if add_newlines {
                print(&mut merged, format_args!(""))?;
            }
        }
        scratch.put_in_place(&target, true)
    }

    fn print_files(&self, name: &str, globs: &[&str], out: &mut dyn Write) -> Result<()> {
        for path in self.glob_all(globs)? {
            let status = disk::status(&path)?;
            if status.is_dir() {
                let folder = self.shown(&path);
                return Err(Error::new(format!("'{folder}' is a folder"))
                    .hint(format!("write `fs {name} {folder}/*`")));
            }
            let start = if name == "-tail" { status.len().saturating_sub(1024) } else { 0 };
            let codec = if name == "-text" { Codec::of(&path) } else { Codec::None };
            let bytes = codec.reader(disk::open_at(&path, start)?);
            send(bytes.map_err(disk::failure("read", &path))?, &path, out)?;
        }
        Ok(())
    }

    fn report(
        &self,
        name: &str,
        options: &[&str],
        globs: &[&str],
        out: &mut dyn Write,
    ) -> Result<()> {
        let recursive = name == "-lsr" || options.contains(&"-R");
        let itself = name == "-count" || options.contains(&"-s") || options.contains(&"-d");
        for found in self.glob_all(globs)? {
            let paths = match () {
                () if itself => vec![found.clone()],
                () if recursive && disk::is_folder(&found) => descendants(&found)?,
                () => within(found.clone())?,
            };
            if name == "-ls"
                && !itself
                && !recursive
                && disk::is_folder(&found)
                && !paths.is_empty()
            {
                print(out, format_args!("Found {} items", paths.len()))?;
            }
            for path in &paths {
                let facts = match name {
                    "-du" => format!("{} ", usage(path)?[2]),
                    "-count" => usage(path).map(|[a, b, c]| format!("{a:12} {b:12} {c:18}"))?,
                    _ => long_listing(path),
                };
                print(out, format_args!("{facts} {}", self.shown(path)))?;
            }
        }
        Ok(())
    }
}

/// Checks the words of a command, and parts them into options and operands.
fn arguments<'a>(name: &str, words: &'a [&'a str]) -> Result<(&'a [&'a str], &'a [&'a str])> {
    let Some((_, known, operands)) = COMMANDS.iter().find(|command| command.0 == name) else {
        let names: Vec<_> = COMMANDS.iter().map(|command| command.0).collect();
        let hint = match pigbook_syntax::suggest(name, &names) {
            Some(meant) => format!("did you mean `fs {meant}`?"),
            None => format!("the commands are {}", names.join(", ")),
        };
        return Err(Error::new(format!("`fs {name}` is not supported")).hint(hint));
    };
    let (options, given) =
        words.split_at(words.iter().take_while(|it| it.starts_with('-')).count());
    let needed = operands.split(' ').filter(|operand| !operand.starts_with('[')).count();
    if given.len() < needed || options.iter().any(|option| !known.contains(option)) {
        let known: String = known.iter().map(|option| format!(" [{option}]")).collect();
        return Err(Error::new(format!("these are not the arguments that `fs {name}` takes"))
            .hint(format!("write `fs {name}{known} {operands}`")));
    }
    Ok((options, if given.is_empty() { &["."] } else { given }))
}

fn descendants(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for child in disk::children(folder)? {
        paths.push(child.clone());
        if disk::own_status(&child).is_some_and(|status| status.is_dir()) {
            paths.extend(descendants(&child)?);
        }
    }
    Ok(paths)
}

/// The folders, files and bytes at and below a path.
fn usage(path: &Path) -> Result<[u64; 3]> {
    let below = if disk::is_folder(path) { descendants(path)? } else { Vec::new() };
    let paths = below.iter().map(PathBuf::as_path).chain([path]);
    Ok(paths.flat_map(disk::status).fold([0; 3], |[folders, files, bytes], status| {
        if status.is_dir() {
            [folders + 1, files, bytes]
        } else {
            [folders, files + 1, bytes + status.len()]
        }
    }))
}

fn long_listing(path: &Path) -> String {
    let Some(status) = disk::status(path).ok().or_else(|| disk::own_status(path)) else {
        return "?".into();
    };
    let right = |(at, letter): (usize, char)| {
        if status.mode() & (0o400_u32 >> at) != 0 { letter } else { '-' }
    };
    let rights: String = "rwxrwxrwx".chars().enumerate().map(right).collect();
    let (kind, copies) = if status.is_dir() { ('d', '-') } else { ('-', '1') };
    let time = DateTime::new(status.mtime().saturating_mul(1000), Zone::system()).to_string();
    let time = time.get(.."yyyy-MM-ddTHH:mm".len()).unwrap_or_default().replace('T', " ");
    format!(
        "{kind}{rights}   {copies} {} {} {:10} {time}",
        status.uid(),
        status.gid(),
        status.len()
    )
}
