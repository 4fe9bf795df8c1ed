//! Reads the code of an `.ipynb` file.

use std::path::Path;

use pigbook_data::{Error, Result};
use pigbook_syntax::{CELL_SEPARATOR, cell_magic_start};
use serde::Deserialize;

#[derive(Deserialize)]
struct IpynbFile {
    cells: Vec<IpynbCell>,
    #[serde(default)]
    metadata: serde_json::Value,
}

#[derive(Deserialize)]
struct IpynbCell {
    cell_type: String,
    source: MultilineString,
}

/// A cell's source, which nbformat stores as one string or as a list of lines.
#[derive(Deserialize)]
#[serde(untagged)]
enum MultilineString {
    Whole(String),
    Lines(Vec<String>),
}

impl IpynbFile {
    /// Returns the notebook's language, if it names one that is not Pig Latin.
    fn other_language(&self) -> Option<&str> {
        let language = self.metadata["kernelspec"]["language"].as_str();
        language.filter(|it| !it.to_lowercase().starts_with("pig"))
    }
}

/// Returns whether a file is a valid notebook that is not in Pig Latin.
pub fn is_in_other_language(path: &Path) -> bool {
    let notebook = std::fs::read(path).ok().and_then(|it| serde_json::from_slice(&it).ok());
    notebook.is_some_and(|it: IpynbFile| it.other_language().is_some())
}

/// Returns the texts of a notebook's code cells.
pub fn cells(name: &str, json: &str) -> Result<Vec<String>> {
    let notebook: IpynbFile = serde_json::from_str(json)
        .map_err(|cause| Error::new(format!("{name} is not a Jupyter notebook: {cause}")))?;
    if let Some(language) = notebook.other_language() {
        return Err(Error::new(format!("{name} is a notebook in {language}, not in Pig Latin")));
    }
    let code = notebook.cells.into_iter().filter(|cell| cell.cell_type == "code");
    Ok(code.map(|cell| cell.source.joined()).collect())
}

/// Joins a notebook's consecutive code cells into batches. Each `%%` cell is a batch by itself.
pub fn batches(cells: &[String]) -> Vec<String> {
    let batches = cells.chunk_by(|one, next| !is_magic_cell(one) && !is_magic_cell(next));
    let text = |cells: &[String]| match cells {
        [cell] if is_magic_cell(cell) => cell.clone(),
        _ => cells.iter().flat_map(|cell| [cell, "\n", CELL_SEPARATOR, "\n"]).collect(),
    };
    batches.map(text).collect()
}

/// Returns whether the cell starts with a cell magic, such as `%%table`, and so holds no
/// statements.
pub fn is_magic_cell(text: &str) -> bool {
    cell_magic_start(text).is_some()
}

impl MultilineString {
    fn joined(self) -> String {
        match self {
            Self::Whole(text) => text,
            Self::Lines(lines) => lines.concat(),
        }
    }
}
