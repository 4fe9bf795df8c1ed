//! The loaders, by name.

use std::fmt;
use std::ops::Range;

use pigbook_data::{Env, Result, Schema};
use serde::{Deserialize, Serialize};

use crate::compression::Codec;
use crate::options::{Class, ExcelOptions, PigStorageOptions, instantiate};
use crate::text::delimited::Delimited;
use crate::{Chunks, FileSystem, InputFile, Location};

const CLASSES: &[Class<Format>] = &[
    ("PigStorage", 2, |words| {
        Ok(Format::Delimited(Delimited::pig_storage(PigStorageOptions::parse(words)?)))
    }),
    ("TextLoader", 0, |_| Ok(Format::Delimited(Delimited::TEXT_LOADER))),
    ("CSVExcelStorage", 4, |words| {
        Ok(Format::Delimited(Delimited::excel(ExcelOptions::parse(words)?)))
    }),
    ("CSVLoader", 0, |_| Ok(Format::Delimited(Delimited::CSV_LOADER))),
];

/// A loader and its options. `Display` gives its short name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Loader {
    name: String,
    format: Format,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Format {
    Delimited(Delimited),
}

/// The arguments of [`Loader::read`].
pub(crate) struct Scan<'a> {
    pub file: &'a InputFile,
    pub range: Range<u64>,
    pub schema: &'a Schema,
    pub chunk_rows: usize,
    pub env: &'a Env,
}

impl Loader {
    /// `class` is the name as the script wrote it. An unknown one gets "did you mean".
    pub fn new(class: &str, arguments: &[String]) -> Result<Self> {
        instantiate(CLASSES, "loader", class, arguments).map(|(name, format)| Self { name, format })
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        CLASSES.iter().map(|(name, ..)| *name)
    }

    /// Whether a field that is asked for as Raw comes in Pig's text form.
    pub fn reads_text(&self) -> bool {
        matches!(self.format, Format::Delimited(_))
    }

    /// What the loader itself knows of the rows at `location`: a closed schema, or an unknown one
    /// whose element says what an untyped field holds. Missing files are no error here.
    pub fn schema(&self, files: &FileSystem, location: &Location) -> Result<Schema> {
        match &self.format {
            Format::Delimited(format) => format.schema(files, location),
        }
    }

    /// Whether a file can be read in byte ranges, side by side.
    pub fn splits(&self, file: &InputFile) -> bool {
        Codec::of(&file.path) == Codec::None
    }

    /// Reads the records that belong to a byte range of `file`, as the physical columns of
    /// `schema`, in chunks of at most `chunk_rows`. A field of `Type::Null` is never asked for.
    /// All of a file that does not split belongs to the range that starts it.
    pub fn read(
        &self,
        file: &InputFile,
        mut range: Range<u64>,
        schema: &Schema,
        chunk_rows: usize,
        env: &Env,
    ) -> Result<Chunks> {
        let splits = self.splits(file);
        if (range.is_empty() && file.bytes > 0) || (range.start > 0 && !splits) {
            return Ok(Box::new(std::iter::empty()));
        }
        if !splits {
            range.end = file.bytes;
        }
        let scan = Scan { file, range, schema, chunk_rows: chunk_rows.max(1), env };
        match &self.format {
            Format::Delimited(format) => format.read(scan),
        }
    }
}

impl Default for Loader {
    fn default() -> Self {
        let format = Format::Delimited(Delimited::pig_storage(PigStorageOptions::default()));
        Self { name: "PigStorage".into(), format }
    }
}

impl fmt::Display for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
