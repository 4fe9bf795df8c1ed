//! Finds test files, and divides each into its tests.
//!
//! A test starts at a cell's marker such as `-- %% test: adds up`, or in a notebook at a cell whose
//! first line is `-- test: adds up`. The cells before the first test run at the start of each.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use pigbook_session::{Document, script_cells};

use crate::batch::ScriptText;
use crate::scripts::{Script, find_scripts};

pub struct TestCase {
    pub file: String,
    pub name: String,
    /// The texts to run in turn, or the reason that the file cannot be read.
    pub parts: Result<Vec<ScriptText>>,
}

pub fn find(paths: &[PathBuf]) -> Result<Vec<TestCase>> {
    let mut cases = Vec::new();
    for given in paths {
        if !given.exists() {
            bail!("{} does not exist", given.display());
        }
        for path in find_scripts(std::slice::from_ref(given))? {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            if path == *given || stem.starts_with("test_") || stem.ends_with("_test") {
                cases.extend(of_file(path.strip_prefix(".").unwrap_or(&path), &stem));
            }
        }
    }
    Ok(cases)
}

/// Returns the tests of a file. One that has no named test is a single test, with the name `stem`.
fn of_file(path: &Path, stem: &str) -> Vec<TestCase> {
    let case = |name: &str, parts| TestCase {
        file: path.display().to_string(),
        name: name.to_owned(),
        parts,
    };
    let script = match Script::read(path) {
        Ok(script) => script,
        Err(error) => return vec![case(stem, Err(error))],
    };
    let cells: Vec<&str> = match &script.document {
        Document::Script(text) => {
            script_cells(text).into_iter().map(|(marker, body)| &text[marker..body.end]).collect()
        }
        Document::Notebook(cells) => cells.iter().map(String::as_str).collect(),
    };
    let starts = Vec::from_iter(
        cells.iter().enumerate().filter_map(|(at, cell)| Some((at, test_name(cell)?))),
    );
    let Some(&(shared, _)) = starts.first() else { return vec![case(stem, Ok(script.batches()))] };
    let test = |(nth, &(start, name)): (usize, &(usize, &str))| {
        let own = start..starts.get(nth + 1).map_or(cells.len(), |next| next.0);
        let kept = cells[..own.end]
            .iter()
            .enumerate()
            .map(|(at, cell)| (at < shared || own.contains(&at), *cell));
        // Another test's cell becomes an empty one of as many lines, so that errors keep their places.
        let blank = |cell: &str| format!("-- %%{}", "\n".repeat(cell.matches('\n').count()));
        let document = match script.document {
            Document::Script(_) => Document::Script(
                kept.map(|(is_kept, it)| if is_kept { it.to_owned() } else { blank(it) }).collect(),
            ),
            Document::Notebook(_) => {
                Document::Notebook(kept.filter(|it| it.0).map(|it| it.1.to_owned()).collect())
            }
        };
        let name = if name.is_empty() { format!("{stem} {}", nth + 1) } else { name.to_owned() };
        case(&name, Ok(Script { name: script.name.clone(), document }.batches()))
    };
    starts.iter().enumerate().map(test).collect()
}

fn test_name(cell: &str) -> Option<&str> {
    let comment = cell
        .lines()
        .next()?
        .trim_start_matches([' ', '\t', '\u{feff}'])
        .strip_prefix("--")?
        .trim_start();
    let (word, name) = comment.trim_start_matches("%%").trim_start().split_once(':')?;
    word.trim_end().eq_ignore_ascii_case("test").then_some(name.trim())
}
