//! A new session's configuration: properties, parameters and the statements of `.pigbootup`.

use std::env;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use java_properties::PropertiesIter;
use pigbook_session::{Document, Message, Mode, Session};

use crate::arguments::Arguments;
use crate::batch::ScriptText;
use crate::console;

pub struct StartupSettings<'a> {
    /// The properties in Apache Pig's order of precedence: a later value overrides an earlier one.
    pub properties: Vec<(String, String)>,
    pub parameter_files: &'a [String],
    pub parameters: &'a [String],
}

impl<'a> StartupSettings<'a> {
    /// Adds properties and parameters from the command line to those of Pig's `pig.properties`.
    pub fn new(
        given: &[(String, String)],
        parameter_files: &'a [String],
        parameters: &'a [String],
    ) -> Result<Self> {
        let mut properties = Vec::new();
        if let Some(path) = site_properties().filter(|path| path.exists()) {
            read_properties(&path, &mut properties)?;
        }
        properties.extend(given.iter().cloned());
        Ok(Self { properties, parameter_files, parameters })
    }

    pub fn read(arguments: &'a Arguments) -> Result<Self> {
        let mut settings = Self::new(&arguments.property, &arguments.param_file, &arguments.param)?;
        let properties = &mut settings.properties;
        for path in &arguments.property_file {
            read_properties(path, properties)?;
        }
        let disabled_rules = arguments.optimizer_off.join(",");
        let flags = [
            ("exectype", arguments.exectype.as_deref()),
            ("stop.on.failure", arguments.stop_on_failure.then_some("true")),
            ("pigbook.hcatalog", arguments.use_hcatalog.then_some("true")),
            ("opt.multiquery", arguments.no_multiquery.then_some("false")),
            ("pig.optimizer.rules.disabled", Some(&*disabled_rules).filter(|it| !it.is_empty())),
        ];
        let given = flags.into_iter().filter_map(|(key, value)| Some((key.into(), value?.into())));
        properties.extend(given);
        Ok(settings)
    }

    pub fn open_session(&self, mode: Mode) -> Result<Session> {
        self.apply(Session::new(mode))
    }

    /// Gives a new session the properties and the parameters.
    pub fn apply(&self, mut session: Session) -> Result<Session> {
        self.apply_with(&mut session, console::print_message)?;
        Ok(session)
    }

    /// Like [`Self::apply`], and gives any warning about a property to `warn`.
    pub fn apply_with(&self, session: &mut Session, warn: fn(&Message)) -> Result<()> {
        for (key, value) in &self.properties {
            session.set(key, value)?.iter().for_each(warn);
        }
        for path in self.parameter_files {
            session.read_parameter_file(path)?;
        }
        for assignment in self.parameters {
            session.assign_parameter(assignment)?;
        }
        Ok(())
    }

    /// Reads the bootup file, if it exists. Its statements run before a script or Grunt.
    pub fn bootup(&self) -> Result<Option<ScriptText>> {
        let chosen = self.properties.iter().rfind(|(key, _)| key == "pig.load.default.statements");
        let path = match chosen {
            Some((_, path)) => Some(PathBuf::from(path)),
            None => env::home_dir().map(|home| home.join(".pigbootup")),
        };
        path.filter(|path| path.is_file()).map(|path| ScriptText::read(&path)).transpose()
    }

    /// Binds the bootup file, so that a script which is bound next sees what it defines.
    pub fn bind_bootup(&self, session: &mut Session) -> Result<()> {
        let Some(ScriptText { name, text }) = self.bootup()? else { return Ok(()) };
        Ok(session.check(&name, &Document::Script(text), &mut drop).map(drop)?)
    }
}

fn site_properties() -> Option<PathBuf> {
    let in_pig_home = || Some(PathBuf::from(env::var_os("PIG_HOME")?).join("conf"));
    let folder = env::var_os("PIG_CONF_DIR").map(PathBuf::from).or_else(in_pig_home)?;
    Some(folder.join("pig.properties"))
}

fn read_properties(path: &Path, properties: &mut Vec<(String, String)>) -> Result<()> {
    let failure = || format!("cannot read the properties in {}", path.display());
    let file = BufReader::new(File::open(path).with_context(failure)?);
    PropertiesIter::new(file)
        .read_into(|key, value| properties.push((key, value)))
        .with_context(failure)
}
