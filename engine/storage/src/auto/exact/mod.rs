//! Chooses how `pigbook diff` reads two outputs.
//!
//! AutoStorage tidies what it reads: it trims spaces, skips comments, and reads `$7` as 7. That
//! would hide differences, so text is read as it is wherever that is possible.

mod delimited;
mod header;
mod read;

use pigbook_data::canonical::short_name;
use pigbook_data::{Field, Result, Schema, Type};
use pigbook_filesystem::{FileSystem, InputFile, Location, read_decompressed_prefix};

use self::delimited::DelimitedOutput;
pub use self::header::HeaderHints;
pub(crate) use self::read::DECLARATION;
use super::options::{AutoStorageFormat, AutoStorageOptions};
use super::partitions::folder_key_values;
use super::source_file::SourceFile;
use crate::{InferenceScope, Loader};

/// The start of every record that BinStorage writes.
const BINARY_RECORD: &[u8] = b"\x01\x02\x03";

/// The loader and the schema with which one output is compared.
pub struct ExactInput {
    pub loader: Loader,
    pub schema: Schema,
    /// Whether the format writes a null and empty text in the same way.
    pub empty_is_null: bool,
    /// Whether the first line of each file was taken for a header.
    pub has_header: bool,
    /// Whether the first line has only different words, as a header would.
    pub starts_with_words: bool,
    /// The separator of delimited text for which the user named no loader.
    pub separator: Option<u8>,
    /// Whether neither the files' names nor a stored schema bear that separator out.
    pub is_separator_guessed: bool,
    /// Whether the text is tidied by AutoStorage, because no other loader reads it.
    pub is_inexact: bool,
    pub is_json: bool,
}

enum DetectedOutput {
    Delimited(Box<DelimitedOutput>),
    Other(Box<ExactInput>),
}

impl ExactInput {
    /// Opens two outputs, each with its loader if the user named one.
    pub fn open_pair(
        files: &FileSystem,
        locations: &[Location; 2],
        [first, second]: [Option<Loader>; 2],
        hints: &HeaderHints,
    ) -> Result<[Self; 2]> {
        use DetectedOutput::*;
        let open = |location, loader: Option<Loader>| match loader {
            Some(loader) => Ok(Other(Self::bind(files, location, loader)?.into())),
            None => detect(files, location),
        };
        let (a, b) = (open(&locations[0], first)?, open(&locations[1], second)?);
        let [a_width, b_width] = [&a, &b].map(|output| match output {
            Delimited(text) => text.width(),
            Other(input) => input.schema.fields().len(),
        });
        let [a_header, b_header] = hints.headers(&a, &b);
        let bind = |output: DetectedOutput, has_header, other_width| match output {
            Delimited(text) => text.bind(files, has_header, other_width),
            Other(input) => Ok(*input),
        };
        Ok([bind(a, a_header, b_width)?, bind(b, b_header, a_width)?])
    }

    fn bind(files: &FileSystem, location: &Location, loader: Loader) -> Result<Self> {
        let (loader, schema) = loader.bind(files, location, InferenceScope::Whole)?;
        let empty_is_null = loader.reads_text();
        Ok(Self {
            loader,
            schema,
            empty_is_null,
            has_header: false,
            starts_with_words: false,
            separator: None,
            is_separator_guessed: false,
            is_inexact: false,
            is_json: false,
        })
    }
}

fn detect(files: &FileSystem, location: &Location) -> Result<DetectedOutput> {
    use AutoStorageFormat::*;
    let (auto, env) = (AutoStorageOptions::default(), files.env());
    let bind = |class| {
        Ok(DetectedOutput::Other(
            ExactInput::bind(files, location, Loader::new(class, &[])?)?.into(),
        ))
    };
    let mut listed = Vec::new();
    for file in files.list(location, &env)? {
        listed.extend((!read_decompressed_prefix(&file, 1)?.is_empty()).then_some(file));
    }
    let Some(first) = listed.first() else { return bind("PigStorage") };
    if read_decompressed_prefix(first, 3)?.starts_with(BINARY_RECORD) {
        return bind("BinStorage");
    }
    let source = SourceFile::detect(&auto, first, &env)?;
    let format = source.as_ref().map_or(Csv, |it| it.format);
    if matches!(format, Csv | Tsv)
        && source.is_some_and(|it| !it.is_derived())
        && auto.encoding_of(first)?.is_none()
        && !is_partitioned(location, &listed)
    {
        return Ok(DetectedOutput::Delimited(
            DelimitedOutput::detect(files, location, listed)?.into(),
        ));
    }
    let options = Vec::from_iter((format == Json).then(|| "-dates none".to_owned()));
    let mut input = ExactInput::bind(files, location, Loader::new("AutoStorage", &options)?)?;
    if format.is_table() {
        input.schema =
            Schema::closed(input.schema.fields().iter().map(|it| it.with_type(Type::Raw)));
    }
    (input.empty_is_null, input.is_inexact) = (format == Xlsx, format.is_table());
    input.is_json = format == Json;
    Ok(DetectedOutput::Other(input.into()))
}

/// Returns whether folders such as `year=2024` hold a part of each row.
fn is_partitioned(location: &Location, files: &[InputFile]) -> bool {
    folder_key_values(location, files).iter().any(|values| !values.is_empty())
}

/// Returns whether two fields have the same name, apart from letter case and a prefix such as `a::`.
pub fn is_namesake(a: &Field, b: &Field) -> bool {
    let names = a.name.as_deref().zip(b.name.as_deref());
    names.is_some_and(|(a, b)| short_name(a).eq_ignore_ascii_case(short_name(b)))
}
