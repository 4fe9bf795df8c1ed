//! `pigbook fmt`, which lays out scripts in place.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::console;
use crate::scripts::{FOUND_FAULT, TROUBLE, entries};

#[derive(Debug, Args)]
pub struct FmtArguments {
    /// Change nothing, list the scripts that would change, and exit with 1 if there are any
    #[arg(long)]
    check: bool,
    /// Scripts, or folders of .pig files; with none, or with -, standard input is printed laid out
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

/// Formats every script, and goes on after one that fails.
pub fn run(FmtArguments { check, paths }: &FmtArguments) -> ExitCode {
    let (mut status, mut pending) = (0, Vec::from_iter(paths.iter().rev().cloned()));
    pending.extend(paths.is_empty().then(|| PathBuf::from("-")));
    while let Some(path) = pending.pop() {
        let has_changed = if path == Path::new("-") {
            format_standard_input(*check)
        } else if path.is_dir() {
            let is_script = |path: &Path| path.extension().is_some_and(|it| it == "pig");
            entries(&path, is_script).map(|found| pending.extend(found)).map(|()| false)
        } else {
            format_file(&path, *check)
        };
        match has_changed {
            Ok(true) if *check => {
                // A closed pipe loses only the list, and the status still tells.
                let _ = writeln!(io::stdout(), "{}", path.display());
                status = status.max(FOUND_FAULT);
            }
            Ok(_) => {}
            Err(error) => {
                console::print_error(&error);
                status = TROUBLE;
            }
        }
    }
    status.into()
}

fn format_standard_input(check: bool) -> Result<bool> {
    let mut old = Vec::new();
    io::stdin().read_to_end(&mut old).context("cannot read standard input")?;
    let new = formatted("stdin", &old)?;
    if !check {
        io::stdout().write_all(&new).context("cannot write to standard output")?;
    }
    Ok(new != old)
}

fn format_file(path: &Path, check: bool) -> Result<bool> {
    let name = path.display().to_string();
    ensure!(!name.ends_with(".ipynb"), "{name} is a notebook; format its cells in JupyterLab");
    let old = fs::read(path).with_context(|| format!("cannot read {name}"))?;
    let new = formatted(&name, &old)?;
    if new != old && !check {
        replace(path, &new).with_context(|| format!("cannot write {name}"))?;
    }
    Ok(new != old)
}

/// Formats a script's bytes. If they are not UTF-8, each is read as the character of that number
/// and written back as the same byte, so that comments and strings in any 8-bit encoding survive.
fn formatted(name: &str, bytes: &[u8]) -> Result<Vec<u8>> {
    if let Ok(text) = str::from_utf8(bytes) {
        return Ok(pigbook_session::format(name, text, true)?.into_bytes());
    }
    let text: String = bytes.iter().copied().map(char::from).collect();
    Ok(pigbook_session::format(name, &text, true)?.chars().map(|letter| letter as u8).collect())
}

/// Replaces a file in one step, so that a full disk or a crash leaves the old one whole.
fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let target = path.canonicalize()?;
    let metadata = target.metadata()?;
    ensure!(metadata.is_file(), "it is not an ordinary file");
    ensure!(!metadata.permissions().readonly(), "it is read-only");
    let mut file = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
    file.write_all(bytes)?;
    file.as_file().set_permissions(metadata.permissions())?;
    file.as_file().sync_all()?;
    file.persist(&target)?;
    Ok(())
}
