//! The code that a session has registered.

use std::collections::BTreeMap;

use pigbook_data::{Env, Error, Result, Warning};
use pigbook_storage::FileSystem;

use crate::python::{Dialect, Python, Source};
use crate::workers::Workers;
use crate::{Call, UserFunction};

/// Clones share their workers, but not what is registered later.
#[derive(Clone, Debug, Default)]
pub struct Registry {
    /// What SET and `-D` have given.
    pub properties: BTreeMap<String, String>,
    /// The statement in progress, which hears what users' code says and can interrupt it. With
    /// none, as for completion, no process is started or asked.
    pub env: Option<Env>,
    workers: Workers,
    python: Python,
}

impl Registry {
    /// `REGISTER path [USING language [AS namespace]]`
    pub fn register(
        &mut self,
        files: &FileSystem,
        path: &str,
        language: Option<&str>,
        namespace: Option<&str>,
    ) -> Result<Vec<Warning>> {
        let Some(env) = &self.env else { return Ok(Vec::new()) };
        let Some(language) = language else {
            return Ok(vec![Warning::new("the classes in this jar cannot be used")]);
        };
        let Some(dialect) = Dialect::named(language) else {
            return Err(Error::new(format!("functions in {language} are not supported")));
        };
        let source = Source::of_file(files, path, dialect)?;
        match self.python.register(source, namespace, &self.workers, env)? {
            None => Ok(Vec::new()),
            Some(reason) => Err(Error::new(format!("'{path}' needs real Jython, since {reason}"))),
        }
    }

    /// A `%%python` cell.
    pub fn register_cell(&mut self, files: &FileSystem, text: &str, namespace: &str) -> Result<()> {
        let Some(env) = &self.env else { return Ok(()) };
        let source = Source::of_cell(files, text, namespace);
        self.python.register(source, Some(namespace), &self.workers, env).map(drop)
    }

    /// `None` where the name is no user's function, and so may be a built-in one.
    pub fn bind(&self, call: &Call) -> Result<Option<UserFunction>> {
        let binding = self.python.bind(call, &self.workers, self.env.as_ref())?;
        Ok(binding.map(|binding| UserFunction::new(call, binding, &self.workers)))
    }

    /// The functions that are known without a search, with their namespaces.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.python.names()
    }

    /// Lets users' code finish, and gives up any that is still busy. An interrupt stops it all.
    pub fn end_run(&self, env: &Env) -> Result<()> {
        let finished = self.workers.finish(env);
        env.feedback.close();
        if env.check_interrupt().is_err() {
            self.workers.stop();
        }
        finished
    }

    /// Kills the workers. They start again at the next need.
    pub fn stop(&self) {
        self.workers.stop();
    }
}
