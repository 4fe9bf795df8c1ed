//! What the subcommands that work on whole scripts share: their options, and how they find, read
//! and bind scripts and notebooks.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};
use pigbook_session::{BoundScript, Document, Mode, Permissions, RequirementKind, Session};

use crate::arguments::key_and_value;
use crate::batch::ScriptText;
use crate::notebook;
use crate::settings::StartupSettings;

/// The exit status when a subcommand has done its work and found a fault, as `diff` has it.
pub const FOUND_FAULT: u8 = 1;
/// The exit status when a subcommand could not do its work.
pub const TROUBLE: u8 = 2;

/// The options that say how a script is read.
#[derive(Debug, Args)]
pub struct ScriptOptions {
    /// Give a parameter a value
    #[arg(short, long, value_name = "NAME=VALUE")]
    pub param: Vec<String>,
    /// Read parameters from a file
    #[arg(short = 'm', long = "param_file", value_name = "FILE")]
    pub param_file: Vec<String>,
    /// Give a setting a value, as SET does
    #[arg(short = 'D', value_name = "KEY=VALUE", value_parser = key_and_value)]
    pub property: Vec<(String, String)>,
    /// Let a script's shell commands and backticks run
    #[arg(long)]
    pub allow_shell: bool,
}

/// The options of a subcommand that prints only text or JSON.
#[derive(Debug, Args)]
pub struct CommonOptions {
    #[command(flatten)]
    pub script: ScriptOptions,
    /// How to print the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// A script or a notebook, with the name that messages use for it.
pub struct Script {
    pub name: String,
    pub document: Document,
}

impl Script {
    pub fn read(path: &Path) -> Result<Self> {
        Self::new(ScriptText::read(path)?)
    }

    pub fn new(file: ScriptText) -> Result<Self> {
        let document = match file.name.ends_with(".ipynb") {
            true => Document::Notebook(notebook::cells(&file.name, &file.text)?),
            false => Document::Script(file.text),
        };
        Ok(Self { name: file.name, document })
    }

    /// Returns the texts that a session runs in turn, each as one batch.
    pub fn batches(&self) -> Vec<ScriptText> {
        let texts = match &self.document {
            Document::Script(text) => pigbook_session::script_batches(text),
            Document::Notebook(cells) => notebook::batches(cells),
        };
        texts.into_iter().map(|text| ScriptText { name: self.name.clone(), text }).collect()
    }
}

impl ScriptOptions {
    pub fn settings(&self) -> Result<StartupSettings<'_>> {
        StartupSettings::new(&self.property, &self.param_file, &self.param)
    }

    /// Opens a session that has these parameters and settings, and that runs shell commands only if
    /// they are allowed.
    pub fn open_session(&self) -> Result<Session> {
        self.open_with(Permissions { shell: self.allow_shell, ..Permissions::default() })
    }

    /// Binds a script, and loads none of its code. It is an error unless every statement is bound.
    pub fn bind(&self, script: &Script) -> Result<BoundScript> {
        let permissions = Permissions { shell: self.allow_shell, code: false, remote: true };
        let mut session = self.open_with(permissions)?;
        self.settings()?.bind_bootup(&mut session)?;
        let bound = session.bind(&script.name, &script.document);
        if let Some(error) = bound.errors().next() {
            return Err(error.clone().into());
        }
        if bound.requirements.iter().any(|it| it.kind == RequirementKind::IPython) {
            bail!("{} has a plain %%python cell, which may define any alias", script.name);
        }
        Ok(bound)
    }

    fn open_with(&self, permissions: Permissions) -> Result<Session> {
        let mut session = Session::new(Mode::Script);
        session.set_permissions(permissions);
        self.settings()?.apply(session)
    }
}

/// Expands paths to files. A folder gives the `.pig` files and Pig notebooks at any depth below it,
/// in the order of their names. Any other path is kept as it is.
pub fn find_scripts(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let is_script = |path: &Path| match path.extension() {
        Some(extension) if extension == "ipynb" => !notebook::is_in_other_language(path),
        other => other.is_some_and(|it| it == "pig"),
    };
    let (mut found, mut pending) = (Vec::new(), Vec::from_iter(paths.iter().rev().cloned()));
    while let Some(path) = pending.pop() {
        match path.is_dir() {
            true => pending.extend(entries(&path, is_script)?),
            false => found.push(path),
        }
    }
    Ok(found)
}

/// Returns a folder's wanted files and its folders in reverse order, without hidden ones and links.
pub fn entries(folder: &Path, is_wanted: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))? {
        let entry = entry?;
        let (path, kind) = (entry.path(), entry.file_type()?);
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        if !is_hidden && (kind.is_dir() || kind.is_file() && is_wanted(&path)) {
            found.push(path);
        }
    }
    found.sort_by(|a, b| b.cmp(a));
    Ok(found)
}
