//! Runs, checks or expands a whole script.

use std::fs;
use std::io::{self, Read, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use pigbook_session::{Document, Event, Outcome, RequirementKind, Session};

use crate::console::{self, Console};
use crate::notebook;
use crate::runner::{OnInterrupt, ScriptRunner};
use crate::scripts::Script;

/// What to do with a script: run it, check it (`-c`) or expand it (`-r`).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScriptAction {
    Run,
    Check,
    Expand,
}

/// The text of a script, and the name that error messages use for it.
#[derive(Clone)]
pub struct ScriptText {
    pub name: String,
    pub text: String,
}

/// A script or notebook that is run non-interactively, with its bootup statements.
pub struct BatchScript {
    script: Script,
    file: Option<PathBuf>,
    bootup: Option<ScriptText>,
}

impl ScriptText {
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let bytes = fs::read(path).with_context(|| format!("cannot read {name}"))?;
        Ok(Self::decode(name, &bytes))
    }

    /// Decodes UTF-8 lossily, so that a Latin-1 byte in a comment is accepted, as in Apache Pig.
    fn decode(name: String, bytes: &[u8]) -> Self {
        Self { name, text: String::from_utf8_lossy(bytes).into_owned() }
    }
}

impl BatchScript {
    pub fn from_argument(text: String) -> Self {
        let script = Script { name: "-e".into(), document: Document::Script(text) };
        Self { script, file: None, bootup: None }
    }

    pub fn from_standard_input(bootup: Option<ScriptText>) -> Result<Self> {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes).context("cannot read standard input")?;
        Self::from_source(ScriptText::decode("stdin".into(), &bytes), None, bootup)
    }

    pub fn from_file(path: &Path, bootup: Option<ScriptText>) -> Result<Self> {
        Self::from_source(ScriptText::read(path)?, Some(path.into()), bootup)
    }

    pub fn from_url(url: &str, session: &mut Session, bootup: Option<ScriptText>) -> Result<Self> {
        let (name, text) = session.fetch_script(url)?;
        Self::from_source(ScriptText { name, text }, None, bootup)
    }

    fn from_source(
        source: ScriptText,
        file: Option<PathBuf>,
        bootup: Option<ScriptText>,
    ) -> Result<Self> {
        Ok(Self { script: Script::new(source)?, file, bootup })
    }

    /// Returns the texts to run, each as one batch: the bootup file, then the script or the
    /// notebook's groups of cells.
    fn parts(&self) -> Vec<ScriptText> {
        self.bootup.iter().cloned().chain(self.script.batches()).collect()
    }

    pub fn perform(&self, action: ScriptAction, mut session: Session) -> Result<ExitCode> {
        let result = match action {
            ScriptAction::Run => return self.run(session),
            ScriptAction::Check => self.check(&mut session),
            ScriptAction::Expand => self.expand(&mut session),
        };
        result.map(|()| ExitCode::SUCCESS).or_else(|error| report_failure(error, &session))
    }

    fn run(&self, session: Session) -> Result<ExitCode> {
        let mut runner = ScriptRunner::new(session, OnInterrupt::Exit)?;
        for part in &self.parts() {
            let outcome = runner.run(&part.name, &part.text);
            if let Some(status) = runner.exit_status() {
                outcome.err().iter().for_each(console::print_error);
                return Ok(status);
            }
            match outcome {
                Ok(Outcome::Quit) => break,
                Ok(_) => {}
                Err(error) => return report_failure(error, &runner.session),
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    fn check(&self, session: &mut Session) -> Result<()> {
        let mut console = Console::default();
        let mut needs = Vec::new();
        let bootup = self.bootup.clone().map(Script::new).transpose()?;
        for Script { name, document } in bootup.iter().chain([&self.script]) {
            needs.extend(session.check(name, document, &mut |event| console.show(event))?);
        }
        console.finish()?;
        console::eprint_line(&format!("{} syntax OK", self.script.name));
        for need in needs.iter().filter(|need| need.kind != RequirementKind::Input) {
            console::eprint_line(&format!("needs {need}"));
        }
        Ok(())
    }

    fn expand(&self, session: &mut Session) -> Result<()> {
        let text = session.expand(&self.script.name, &statements(&self.parts()))?;
        let Some(file) = &self.file else {
            let mut console = Console::default();
            console.show(Event::Output(text.into_bytes()));
            return console.finish();
        };
        // Write both files, because tools that wrap Apache Pig may read either.
        for extension in ["substituted", "expanded"] {
            let path = file.with_added_extension(extension);
            write_expanded(&path, &text)
                .with_context(|| format!("cannot write {}", path.display()))?;
            console::eprint_line(&format!("wrote {}", path.display()));
        }
        Ok(())
    }
}

/// Prints the error of a statement, and returns Pig's exit status for it. Other errors are passed on.
fn report_failure(error: anyhow::Error, session: &Session) -> Result<ExitCode> {
    let Some(message) = error.downcast_ref() else { return Err(error) };
    console::print_error(&error);
    Ok(ExitCode::from(session.return_code(message) as u8))
}

/// Joins parts into one text, because expanding one part does not keep its definitions for the next.
fn statements(parts: &[ScriptText]) -> String {
    let texts = parts.iter().map(|part| part.text.as_str());
    texts.filter(|text| !notebook::is_magic_cell(text)).collect::<Vec<_>>().join("\n")
}

/// Writes an expanded script. Secrets stay unmasked so that it can run, so a file that contains one
/// is made readable only by its owner.
fn write_expanded(path: &Path, text: &str) -> io::Result<()> {
    const PRIVATE: u32 = 0o600;
    if pigbook_session::mask_secrets(text) == text {
        return fs::write(path, text);
    }
    let mut file =
        fs::File::options().write(true).create(true).truncate(true).mode(PRIVATE).open(path)?;
    file.set_permissions(fs::Permissions::from_mode(PRIVATE))?;
    file.write_all(text.as_bytes())
}
