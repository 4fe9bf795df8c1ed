//! The storers, by name.

use std::fmt;
use std::path::Path;

use pigbook_data::{Result, Schema};
use serde::{Deserialize, Serialize};

use super::part::{Layout, Sink};
use super::rows::Rows;
use crate::compression::Codec;
use crate::options::{Class, ExcelOptions, PigStorageOptions, instantiate};
use crate::schema_file;
use crate::text::write::Plain;

const CLASSES: &[Class<Format>] = &[
    ("PigStorage", 2, |words| PigStorageOptions::parse(words).map(Format::PigStorage)),
    ("CSVExcelStorage", 4, |words| ExcelOptions::parse(words).map(Format::Excel)),
];

/// A storer and its options. `Display` gives its short name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Storer {
    name: String,
    format: Format,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Format {
    PigStorage(PigStorageOptions),
    Excel(ExcelOptions),
}

impl Storer {
    pub fn new(class: &str, arguments: &[String]) -> Result<Self> {
        instantiate(CLASSES, "storer", class, arguments).map(|(name, format)| Self { name, format })
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        CLASSES.iter().map(|(name, ..)| *name)
    }

    pub(super) fn overwrites(&self) -> bool {
        matches!(&self.format, Format::PigStorage(options) if options.overwrite)
    }

    /// How to write rows of `schema` to `target`, or why that cannot be done.
    pub(super) fn plan(&self, target: &Path, schema: &Schema) -> Result<(Box<dyn Sink>, Layout)> {
        let codec = Codec::for_output(target);
        let layout = Layout::parts(codec.suffix());
        Ok(match &self.format {
            Format::PigStorage(options) => {
                let delimiter = options.delimiter;
                let companions = if options.schema {
                    schema_file::describe(schema, delimiter)?
                } else {
                    Vec::new()
                };
                (Rows::sink(Plain { delimiter }, schema, codec), Layout { companions, ..layout })
            }
            Format::Excel(options) => (Rows::sink(*options, schema, codec), layout),
        })
    }
}

impl Default for Storer {
    fn default() -> Self {
        Self { name: "PigStorage".into(), format: Format::PigStorage(PigStorageOptions::default()) }
    }
}

impl fmt::Display for Storer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
