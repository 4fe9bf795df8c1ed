//! Finds Python, and starts it on the modules that are built into this program.

use std::path::PathBuf;

use serde_json::Value as Json;

use crate::workers::Program;

pub(super) fn worker(name: String, folder: PathBuf, setup: Json) -> Program {
    let (arguments, environment, remedy) = Default::default();
    Program { name, executable: "python3".into(), arguments, environment, folder, remedy, setup }
}
