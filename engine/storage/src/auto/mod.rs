//! AutoStorage: the format from the extension, names from the header, and types from the data.
//!
//! A survey of a file's first rows settles how it is read. Whatever later contradicts the survey
//! is an error that names the line and the option that mends it.

mod cell;
mod dates;
mod header;
mod json;
mod numbers;
mod options;
mod remembered;
mod sheet;
mod source;
mod survey;
mod table;
mod tally;
mod workbook;
mod write;

use std::path::Path;

use encoding_rs::Encoding;
use pigbook_data::{Error, Result, Schema};

pub use options::Auto;
use options::Format;

use crate::avro::Avro;
use crate::compression::{self, Codec};
use crate::loader::Scan;
use crate::parquet::ParquetLoader;
use crate::{Chunks, InputFile};

impl Auto {
    pub fn schema(&self, model: &InputFile) -> Result<Schema> {
        match self.format_of(model)? {
            Format::Parquet => ParquetLoader::default().schema(|| Ok(model.clone())),
            Format::Avro => Avro::auto().schema(|| Ok(model.clone())),
            Format::Json => Ok(json::Survey::of(self, model)?.schema()),
            Format::Csv | Format::Tsv | Format::Xlsx => {
                Ok(survey::Survey::of(self, model)?.schema())
            }
        }
    }

    pub fn read(&self, scan: Scan) -> Result<Chunks> {
        let (format, first) = (self.format_of(scan.file)?, self.format_of(scan.model)?);
        if scan.file.bytes == 0 && !matches!(format, Format::Parquet | Format::Avro | Format::Xlsx)
        {
            return Ok(Box::new(std::iter::empty()));
        }
        match format {
            Format::Parquet if first == format => ParquetLoader::default().read(scan),
            Format::Avro if first == format => Avro::auto().read(scan),
            Format::Json if first == format => json::read(self, scan),
            _ if format.is_table() && first.is_table() => table::read(self, scan),
            _ => Err(scan
                .file
                .unreadable(format!("it is not in the format of '{}'", scan.model.name))
                .hint("load each format on its own, with a glob such as 'folder/*.csv'")),
        }
    }

    pub fn splits(&self, file: &InputFile) -> bool {
        let is_plain =
            || Codec::of(&file.path) == Codec::None && self.encoding_of(file) == Ok(None);
        match self.format_of(file) {
            Ok(Format::Parquet | Format::Avro) => true,
            Ok(Format::Csv | Format::Tsv) => is_plain(),
            Ok(Format::Json) => is_plain() && json::is_in_lines(self, file) == Ok(true),
            Ok(Format::Xlsx) | Err(_) => false,
        }
    }

    pub fn is_parquet(&self, file: &InputFile) -> bool {
        self.format_of(file) == Ok(Format::Parquet)
    }

    /// A file with no telling extension, such as a part file, goes by its first bytes.
    fn format_of(&self, file: &InputFile) -> Result<Format> {
        if let Some(format) = self.format.or_else(|| Format::named(&inner_extension(&file.path))) {
            return Ok(format);
        }
        Ok(match file.read_start(4)?.as_slice() {
            b"PAR1" => Format::Parquet,
            b"Obj\x01" => Format::Avro,
            b"PK\x03\x04" => Format::Xlsx,
            [b'{', b'"', ..] => Format::Json,
            workbook::OLD_OFFICE => return Err(workbook::old_or_encrypted(file)),
            _ => Format::Csv,
        })
    }

    /// `None` for UTF-8, which needs no decoding.
    fn encoding_of(&self, file: &InputFile) -> Result<Option<&'static Encoding>> {
        let named = self.encoding.as_ref().and_then(|label| Encoding::for_label(label.as_bytes()));
        let marked = Encoding::for_bom(&compression::unpack_start(file, 3)?);
        Ok(marked.map(|(encoding, _)| encoding).or(named).filter(|it| *it != encoding_rs::UTF_8))
    }
}

/// The extension that is left once a codec's is taken off.
fn inner_extension(path: &Path) -> String {
    match Codec::of(path) {
        Codec::None => compression::extension(path),
        _ => compression::extension(&path.with_extension("")),
    }
}

fn not_utf8(place: &str) -> Error {
    Error::new(format!("{place} is not UTF-8 text"))
        .hint("name the file's encoding, as in AutoStorage('-encoding windows-1252')")
}

fn no_rows(file: &InputFile) -> Error {
    file.unreadable("it is empty, so AutoStorage can take no fields from it")
}
