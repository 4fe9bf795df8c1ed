//! How a JVM worker is started.

use std::path::Path;

use pigbook_data::{Env, Result};
use serde_json::{Value as Json, json};

use super::jars::Jars;
use super::{Script, build, maven, tools};
use crate::workers::Program;

/// The name of the program that runs classes, and no script.
pub(super) const FOR_JARS: &str = "Java";

const OPTIONS: [&str; 7] = [
    // So that one list serves Java 8 and its successors.
    "-XX:+IgnoreUnrecognizedVMOptions",
    // Standard output carries the replies.
    "-XX:+DisplayVMOutputToStderr",
    // There is a JVM for each busy core already.
    "-XX:+UseSerialGC",
    // A killed JVM would leave its file of these behind.
    "-XX:-UsePerfData",
    "-Dfile.encoding=UTF-8",
    // Java 8's names and formats for dates and numbers, which Pig's answers have.
    "-Djava.locale.providers=JRE,SPI",
    "-Djava.awt.headless=true",
];

/// Libraries of Pig's age reflect on these, which Java has since closed.
const OPENED: [&str; 7] = [
    "java.io",
    "java.lang",
    "java.lang.reflect",
    "java.nio",
    "java.util",
    "java.util.regex",
    "sun.nio.ch",
];

/// Fetches and compiles whatever the worker needs and the cache lacks.
pub(super) fn program(
    jars: &Jars,
    script: Option<&Script>,
    folder: &Path,
    env: &Env,
) -> Result<Program> {
    let executable = tools::jdk("java")?;
    let pig = maven::pig_jars(env)?;
    let mut own = vec![build::worker(&pig, env)?];
    if let Some(script) = script {
        own.extend(maven::fetch(script.language, &[script.interpreter], env)?);
    }
    let mut arguments = OPTIONS.map(str::to_owned).to_vec();
    arguments.extend(OPENED.map(|package| format!("--add-opens=java.base/{package}=ALL-UNNAMED")));
    arguments.push(format!("-Dpython.cachedir={}", tools::cache()?.join("jython").display()));
    // As in Pig, its own classes come before those of users' jars.
    let class_path = tools::class_path(own.iter().chain(&pig).chain(jars.paths()))?;
    arguments.extend(["-cp".to_owned(), class_path, "pigbook.Worker".to_owned()]);
    let source =
        script.map(|it| json!({ "path": it.path, "language": it.language, "text": it.text }));
    let name = match script {
        Some(Script { path, language, .. }) => {
            format!("{} ({language})", path.strip_prefix(folder).unwrap_or(path).display())
        }
        None => FOR_JARS.to_owned(),
    };
    let setup = json!({ "script": source, "jars": jars.versions() });
    Ok(Program { name, executable, arguments, folder: folder.to_owned(), setup, ..absent() })
}

/// Stands in where a statement is bound without a JVM. It cannot be started.
pub(super) fn absent() -> Program {
    Program {
        name: "no JVM".to_owned(),
        executable: "java".into(),
        arguments: Vec::new(),
        environment: Vec::new(),
        folder: "".into(),
        remedy: tools::INSTALL_JAVA.to_owned(),
        setup: Json::Object(Default::default()),
    }
}
