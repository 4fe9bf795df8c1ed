//! Reads files and runs backtick commands for the preprocessor (IMPORT and parameters).

use std::collections::HashMap;
use std::path::PathBuf;

use pigbook_data::{Error, RunContext};
use pigbook_storage::FileSystem;
use pigbook_syntax::limits::MAX_SCRIPT_BYTES;

use crate::shell::{self, StdStream};

/// The session's implementation of the preprocessor's host.
pub(crate) struct SessionPreprocessorHost<'a> {
    pub files: &'a FileSystem,
    /// The context for running commands.
    pub env: &'a RunContext,
    pub runs_commands: bool,
    pub unwritten: Option<&'a UnwrittenFiles>,
}

/// The texts of the files that `%%file` would have written, if this were not a dry run.
#[derive(Default)]
pub(crate) struct UnwrittenFiles(HashMap<PathBuf, String>);

impl UnwrittenFiles {
    pub fn insert(&mut self, files: &FileSystem, path: &str, text: &str) {
        self.0.extend(files.resolve(path).map(|path| (path, text.to_owned())));
    }

    pub fn get(&self, files: &FileSystem, path: &str) -> Option<String> {
        self.0.get(&files.resolve(path).ok()?).cloned()
    }
}

impl pigbook_syntax::PreprocessorHost for SessionPreprocessorHost<'_> {
    fn read_file(&self, path: &str) -> Result<String, String> {
        let unwritten = self.unwritten.and_then(|it| it.get(self.files, path));
        unwritten.map_or_else(|| self.files.read_text(path).map_err(|error| error.message), Ok)
    }

    fn read_resource(&self, jars: &[String], name: &str) -> Option<String> {
        pigbook_udf::read_jar_resource(self.files, jars, name, self.env)
    }

    fn runs_commands(&self) -> bool {
        self.runs_commands
    }

    fn run_command(&self, command: &str) -> Result<String, String> {
        if !self.runs_commands {
            return Err(shell::NOT_ALLOWED.to_owned());
        }
        let (mut output, mut errors) = (Vec::new(), Vec::new());
        let folder = self.files.working_folder();
        let status = shell::run("bash", command, folder, self.env, &mut |stream, bytes| {
            match stream {
                StdStream::Stdout => output.extend(bytes),
                StdStream::Stderr => errors.extend(bytes),
            }
            match output.len() + errors.len() {
                ..=MAX_SCRIPT_BYTES => Ok(()),
                _ => Err(Error::new("it prints more than a script can hold")),
            }
        });
        match status.map_err(|error| error.message)? {
            status if status.success() => Ok(String::from_utf8_lossy(&output).into_owned()),
            status => {
                Err(format!("{status}\n{}", String::from_utf8_lossy(&errors)).trim_end().to_owned())
            }
        }
    }
}
