//! Detects a file's format from its first bytes, or else from its extension.

use std::path::Path;

use encoding_rs::Encoding;
use pigbook_data::Result;
use pigbook_filesystem::compression::CompressionCodec;
use pigbook_filesystem::{compression, read_decompressed_prefix};

use super::AutoStorageOptions;
use super::options::AutoStorageFormat;
use crate::InputFile;

const SNIFF_BYTES: u64 = 512;
const SAVE_AS_HINT: &str = "save it as .csv, .xlsx or .parquet";

/// File types that AutoStorage cannot read, as (magic bytes, description, hint for the user).
const UNSUPPORTED_FORMATS: [(&[u8], &str, &str); 5] = [
    (b"\xD0\xCF\x11\xE0", "an old or encrypted Office file", "save it as .xlsx or .csv"),
    (b"%PDF-", "a PDF document", SAVE_AS_HINT),
    (
        b"<!doctype html",
        "a web page",
        "if it was downloaded, fetch the raw file and not the page that shows it",
    ),
    (
        b"<html",
        "a web page",
        "if it was downloaded, fetch the raw file and not the page that shows it",
    ),
    (b"<?xml", "an XML document", "load it USING XMLLoader, with the name of its records' element"),
];

impl AutoStorageOptions {
    /// Detects the file's format. Returns `None` for an empty file, which fits any text format.
    pub(super) fn detect_format(&self, file: &InputFile) -> Result<Option<AutoStorageFormat>> {
        // Text files of many kinds end in `.seq`, so only its first bytes tell a SequenceFile.
        let extension = Some(inner_extension(file.content_path())).filter(|it| it != "seq");
        let named = self.format.or_else(|| AutoStorageFormat::from_name(&extension?));
        if matches!(named, Some(AutoStorageFormat::SelfDescribing(_))) {
            return Ok(named);
        }
        let start = read_decompressed_prefix(file, SNIFF_BYTES)?;
        let text = self.encoding_of(file)?.unwrap_or(encoding_rs::UTF_8).decode(&start).0;
        let starts_with = |bytes: &[u8], with: &[u8]| {
            bytes.get(..with.len()).is_some_and(|it| it.eq_ignore_ascii_case(with))
        };
        let is = |magic: &[u8]| {
            starts_with(&start, magic) || starts_with(text.trim_start().as_bytes(), magic)
        };
        if let Some((_, what, hint)) = UNSUPPORTED_FORMATS.iter().find(|(magic, ..)| is(magic))
            && (self.format.is_none() || named == Some(AutoStorageFormat::Xlsx))
        {
            return Err(file.unreadable(format!("it is {what}")).hint(*hint));
        }
        let recognised = AutoStorageFormat::self_describing()
            .find(|(_, it)| (it.has_magic_bytes)(&start, named.is_some()));
        Ok(Some(match start.as_slice() {
            [] if named != Some(AutoStorageFormat::Xlsx) => return Ok(None),
            _ if let Some(format) = self.format => format,
            _ if let Some((format, _)) = recognised => format,
            _ if start.starts_with(super::sqlite::MAGIC) => AutoStorageFormat::Sqlite,
            [b'P', b'K', 3, 4, ..] => AutoStorageFormat::Xlsx,
            _ if named != Some(AutoStorageFormat::Xlsx) && starts_as_json(&text) => {
                AutoStorageFormat::Json
            }
            _ => named.unwrap_or(AutoStorageFormat::Csv),
        }))
    }

    /// Returns an error if an option that would change the rows does not apply to `format`.
    pub(super) fn check_format(&self, format: AutoStorageFormat, file: &InputFile) -> Result<()> {
        let cause = if self.rejects.is_some() && !format.is_table() {
            "-rejects applies only to CSV, TSV and xlsx files"
        } else if self.has_no_dates && format != AutoStorageFormat::Json {
            "-dates none applies only to JSON; in a table, -type keeps a field as text"
        } else if self.table.is_some() && format != AutoStorageFormat::Sqlite {
            "-table is given, but it is not a SQLite database"
        } else {
            return Ok(());
        };
        Err(file.unreadable(cause))
    }

    /// Returns the encoding given by the file's byte order mark, or else by `-encoding`. Returns
    /// `None` for UTF-8, which needs no decoding.
    pub(super) fn encoding_of(&self, file: &InputFile) -> Result<Option<&'static Encoding>> {
        let named = self.encoding.as_ref().and_then(|label| Encoding::for_label(label.as_bytes()));
        let marked = Encoding::for_bom(&read_decompressed_prefix(file, 3)?);
        Ok(marked.map(|(encoding, _)| encoding).or(named).filter(|it| *it != encoding_rs::UTF_8))
    }
}

/// Returns whether `text` starts with a non-empty JSON object, or with an array of such objects.
fn starts_as_json(text: &str) -> bool {
    let text = text.trim_start();
    let object = text.strip_prefix('[').unwrap_or(text).trim_start().strip_prefix('{');
    // The first cell of a CSV line may itself be JSON, but then a delimiter follows it.
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<serde::de::IgnoredAny>();
    let is_cell = values.next().is_some_and(|it| it.is_ok())
        && text[values.byte_offset()..].starts_with(['\t', ',', ';', '|']);
    object.is_some_and(|members| members.trim_start().starts_with('"')) && !is_cell
}

/// Returns the extension without any compression suffix: `csv` for `a.csv.gz`.
pub(super) fn inner_extension(path: &Path) -> String {
    match CompressionCodec::of(path) {
        CompressionCodec::None => compression::extension(path),
        _ => compression::extension(&path.with_extension("")),
    }
}
