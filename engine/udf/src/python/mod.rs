//! Functions in Python, which run on CPython 3. Each registered file has workers of its own.

mod interpreter;
mod neighbours;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use pigbook_data::{Element, Env, Error, Field, Result, Schema, Type};
use pigbook_storage::FileSystem;
use serde::{Deserialize, Serialize};
use serde_json::json;

pub use self::interpreter::python_driver;
pub(crate) use self::interpreter::worker;
pub(crate) use self::neighbours::neighbours;
use crate::Call;
use crate::function::Binding;
use crate::workers::{Program, Workers};

#[derive(Clone, Debug, Default)]
pub(crate) struct Python {
    functions: BTreeMap<String, (Arc<Program>, Declared)>,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Dialect {
    /// Python 2's meaning, and Jython's form of a bytearray.
    Jython,
    Python,
}

#[derive(Serialize)]
pub(crate) struct Source {
    name: String,
    /// Absent for a cell.
    path: Option<PathBuf>,
    text: String,
    dialect: Dialect,
    #[serde(skip)]
    folder: PathBuf,
}

#[derive(Deserialize)]
struct Contents {
    functions: Vec<Declared>,
    /// Why only real Jython can run the file.
    needs_jython: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
struct Declared {
    name: String,
    schema: Option<String>,
    has_schema_function: bool,
}

impl Dialect {
    pub fn named(language: &str) -> Option<Self> {
        match language.to_ascii_lowercase().rsplit('.').next()? {
            "jython" | "jythonscriptengine" => Some(Self::Jython),
            "python" | "streaming_python" | "pythonscriptengine" => Some(Self::Python),
            _ => None,
        }
    }
}

impl Source {
    pub fn of_file(files: &FileSystem, written: &str, dialect: Dialect) -> Result<Self> {
        let (text, path) = (files.read_text(written)?, files.fetch(written)?);
        let folder = files.working_folder().to_owned();
        let name = path.strip_prefix(&folder).unwrap_or(&path).display().to_string();
        Ok(Self { name, path: Some(path), text, dialect, folder })
    }

    pub fn of_cell(files: &FileSystem, text: &str, namespace: &str) -> Self {
        let name = format!("%%python AS {namespace}");
        let folder = files.working_folder().to_owned();
        Self { name, path: None, text: text.to_owned(), dialect: Dialect::Python, folder }
    }
}

impl Python {
    /// Gives the reason, and registers nothing, if the source needs real Jython.
    pub fn register(
        &mut self,
        source: Source,
        namespace: Option<&str>,
        workers: &Workers,
        env: &Env,
    ) -> Result<Option<String>> {
        let setup = serde_json::to_value(&source).map_err(Error::bug)?;
        let program = Arc::new(interpreter::worker(source.name, source.folder, setup));
        workers.replace(&program);
        let contents: Contents =
            workers.ask(&program, &json!({ "do": "list" }), &[], env)?.answer(&program.name)?;
        let prefix = namespace.map(|namespace| format!("{namespace}.")).unwrap_or_default();
        self.functions.retain(|name, (older, declared)| {
            older.name != program.name || *name != format!("{prefix}{}", declared.name)
        });
        for declared in contents.functions {
            self.functions
                .insert(format!("{prefix}{}", declared.name), (program.clone(), declared));
        }
        Ok(contents.needs_jython)
    }

    pub fn bind(
        &self,
        call: &Call,
        workers: &Workers,
        env: Option<&Env>,
    ) -> Result<Option<Binding>> {
        #[derive(Deserialize)]
        struct Answer {
            schema: Option<String>,
        }
        let Some((program, declared)) = self.functions.get(call.name) else { return Ok(None) };
        let schema = match env.filter(|_| declared.has_schema_function) {
            None => declared.schema.clone(),
            Some(env) => {
                let given = call.arguments.iter().filter(|_| !call.is_spliced);
                let fields: Vec<_> = given.map(described).collect();
                let head = json!({ "do": "schema", "name": declared.name, "fields": fields });
                let context = format!("the schema function of {} failed", call.name);
                workers.ask(program, &head, &[], env)?.answer::<Answer>(&context)?.schema
            }
        };
        let result = match schema {
            Some(text) => result_field(&text)
                .map_err(|error| Error::new(format!("{}: {error}", call.name)))?,
            None => Field::unnamed(Type::Dyn),
        };
        Ok(Some(Binding {
            program: program.clone(),
            function: json!({ "name": declared.name, "type": result.ty.code() }),
            parameters: call.arguments.iter().map(|field| field.ty.clone()).collect(),
            result,
        }))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.functions.keys().map(String::as_str)
    }
}

/// A field as a schema function sees it. Names such as `a::b` cannot be written in a schema.
fn described(field: &Field) -> serde_json::Value {
    let name = field.name.as_deref().and_then(|name| name.rsplit("::").next());
    json!({ "alias": name, "type": field.ty.code(), "text": field.ty.to_string() })
}

/// Several fields stand for a tuple of them.
fn result_field(text: &str) -> Result<Field> {
    let schema = pigbook_storage::declared_schema(text, Element::Dyn)?;
    Ok(match schema.fields() {
        [only] => only.clone(),
        fields => Field::unnamed(Type::Tuple(Schema::closed(fields.to_vec()))),
    })
}
