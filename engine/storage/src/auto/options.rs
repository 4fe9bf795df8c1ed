//! AutoStorage's options. Each one overrides something that would otherwise be detected or
//! inferred.

use pigbook_data::{Error, Field, OpenSchemaFieldType, Result, Schema, Type};
use serde::{Deserialize, Serialize};

use super::values::{DateOrder, DecimalMark};
use crate::declared;
use crate::formats::text::Quoting;
use crate::formats::{FORMATS, ipc};
use crate::interface::AutoStorageHooks;
use crate::options::{delimiter, unknown_option};

const OPTIONS: [&str; 17] = [
    "-format",
    "-delimiter",
    "-quote",
    "-encoding",
    "-header",
    "-sheet",
    "-decimal",
    "-dates",
    "-years",
    "-totals",
    "-empty",
    "-null",
    "-type",
    "-sample",
    "-member",
    "-table",
    "-rejects",
];

/// The parsed options of `AutoStorage(...)`. `None` means that the script did not give the option.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AutoStorageOptions {
    pub(super) format: Option<AutoStorageFormat>,
    pub(super) delimiter: Option<u8>,
    pub(super) quoting: Option<Quoting>,
    pub(super) encoding: Option<String>,
    pub(super) header: HeaderOption,
    pub(super) sheet: Option<String>,
    pub(super) decimal: Option<DecimalMark>,
    pub(super) dates: Option<DateOrder>,
    /// Whether JSON's strings stay text even if they are all dates (`-dates none`).
    pub(super) has_no_dates: bool,
    /// The first year of the 100-year window in which two-digit years are placed (`-years`).
    pub(super) first_year: Option<i64>,
    /// Whether rows of totals are loaded (`-totals`). By default they are loaded with a warning.
    pub(super) keeps_totals: Option<bool>,
    /// Whether a row with only delimiters is loaded, as a row of nulls (`-empty`).
    pub(super) keeps_empty_rows: Option<bool>,
    pub(super) nulls: Vec<String>,
    types: Vec<Field>,
    /// The number of rows of each file from which types are inferred (`-sample`).
    pub(super) sample: Option<usize>,
    /// The file to load from a zip archive (`-member`).
    pub(super) member: Option<String>,
    /// The table to load from a SQLite database (`-table`).
    pub(super) table: Option<String>,
    /// The path at which bad rows are set aside (`-rejects`).
    pub(super) rejects: Option<String>,
}

/// A file format that AutoStorage can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AutoStorageFormat {
    Csv,
    Tsv,
    Json,
    Xlsx,
    Sqlite,
    /// The self-describing format at this index of [`FORMATS`].
    SelfDescribing(usize),
}

/// The `-header` option: which line of a table holds the column names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum HeaderOption {
    #[default]
    Detect,
    None,
    /// The header is on this zero-based line.
    Line(u64),
}

impl AutoStorageOptions {
    /// Parses AutoStorage's arguments. A value extends to the next option, so that a sheet name can
    /// contain spaces.
    pub fn parse(arguments: &[&str]) -> Result<Self> {
        let mut auto = Self::default();
        let words = arguments.iter().flat_map(|text| text.split(' '));
        let mut words = words.filter(|it| !it.is_empty()).peekable();
        while let Some(option) = words.next() {
            if !OPTIONS.contains(&option) {
                return Err(unknown_option("AutoStorage", option, &OPTIONS));
            }
            let value: Vec<_> =
                std::iter::from_fn(|| words.next_if(|it| !OPTIONS.contains(it))).collect();
            auto.set(option, &value.join(" "))?;
        }
        Ok(auto)
    }

    /// Returns options with only the settings that apply to STORE, and defaults for the rest.
    pub(super) fn for_writing(
        format: Option<AutoStorageFormat>,
        delimiter: Option<u8>,
        header: HeaderOption,
    ) -> Self {
        Self { format, delimiter, header, ..Self::default() }
    }

    fn set(&mut self, option: &str, value: &str) -> Result<()> {
        let takes =
            |what: &str| Error::new(format!("AutoStorage's {option} takes {what}, not '{value}'"));
        let count = value.parse::<usize>().ok().filter(|&count| count > 0);
        match (option, value) {
            (_, "") => return Err(Error::new(format!("AutoStorage's {option} needs a value"))),
            ("-format", _) => {
                let others = AutoStorageFormat::self_describing().map(|(_, it)| it.extension);
                let names: Vec<_> = ["csv", "tsv", "json"].into_iter().chain(others).collect();
                let unknown = || takes(&format!("{}, sqlite or xlsx", names.join(", ")));
                self.format = Some(AutoStorageFormat::from_name(value).ok_or_else(unknown)?);
            }
            ("-delimiter", "space") => self.delimiter = Some(b' '),
            ("-delimiter", _) => self.delimiter = Some(delimiter(value)?),
            ("-quote", "none") => self.quoting = Some(Quoting::None),
            ("-quote", "double") => self.quoting = Some(Quoting::Standard),
            ("-quote", "single") => self.quoting = Some(Quoting::Single),
            ("-quote", "backslash") => self.quoting = Some(Quoting::Backslash),
            ("-quote", _) => return Err(takes("double, single, backslash or none")),
            ("-encoding", _) => {
                encoding_rs::Encoding::for_label_no_replacement(value.as_bytes())
                    .ok_or_else(|| takes("an encoding such as windows-1252 or shift_jis"))?;
                self.encoding = Some(value.to_owned());
            }
            ("-header", "none") => self.header = HeaderOption::None,
            ("-header", _) => {
                self.header = HeaderOption::Line(
                    count.ok_or_else(|| takes("a line's number or none"))? as u64 - 1,
                )
            }
            ("-sheet", _) => self.sheet = Some(value.to_owned()),
            ("-member", _) => self.member = Some(value.to_owned()),
            ("-table", _) => self.table = Some(value.to_owned()),
            ("-rejects", _) => self.rejects = Some(value.to_owned()),
            ("-decimal", "point" | ".") => self.decimal = Some(DecimalMark::Point),
            ("-decimal", "comma" | ",") => self.decimal = Some(DecimalMark::Comma),
            ("-decimal", _) => return Err(takes("point or comma")),
            ("-dates", "none") => self.has_no_dates = true,
            ("-dates", "dmy") => self.dates = Some(DateOrder::DayFirst),
            ("-dates", "mdy") => self.dates = Some(DateOrder::MonthFirst),
            ("-dates", "ymd") => self.dates = Some(DateOrder::YearFirst),
            ("-dates", _) => return Err(takes("dmy, mdy, ymd or none")),
            ("-years", _) => {
                let year = count.filter(|year| (1000..9900).contains(year));
                self.first_year = Some(year.ok_or_else(|| takes("a year such as 1950"))? as i64);
            }
            ("-totals", "keep" | "skip") => self.keeps_totals = Some(value == "keep"),
            ("-empty", "keep" | "skip") => self.keeps_empty_rows = Some(value == "keep"),
            ("-totals" | "-empty", _) => return Err(takes("keep or skip")),
            ("-null", _) => self.nulls.push(value.to_owned()),
            ("-type", _) => self
                .types
                .extend(declared::parse(value, OpenSchemaFieldType::Raw)?.fields().iter().cloned()),
            (_, "all") => self.sample = Some(usize::MAX),
            _ => self.sample = Some(count.ok_or_else(|| takes("a number of rows or all"))?),
        }
        Ok(())
    }

    #[inline]
    pub(super) fn is_null(&self, text: &[u8]) -> bool {
        self.nulls.iter().any(|null| null.as_bytes() == text)
    }

    pub(super) fn type_override(&self, name: &str) -> Option<&Type> {
        self.types.iter().find(|field| field.name.as_deref() == Some(name)).map(|field| &field.ty)
    }

    /// Returns an error if `-type` names a field that is not in `schema`.
    pub(super) fn check_types(&self, schema: &Schema) -> Result<()> {
        let names: Vec<_> = schema.fields().iter().filter_map(|it| it.name.as_deref()).collect();
        let mut typed = self.types.iter().map(|field| field.name.as_deref().unwrap_or_default());
        match typed.find(|name| !names.contains(name)) {
            Some(name) => {
                Err(Error::new(format!("AutoStorage's -type names `{name}`, which is not a field"))
                    .hint(format!("the fields are {}", names.join(", "))))
            }
            None => Ok(()),
        }
    }
}

impl AutoStorageFormat {
    pub(super) fn from_name(extension: &str) -> Option<Self> {
        Some(match extension {
            "csv" => Self::Csv,
            "tsv" | "tab" => Self::Tsv,
            "json" | "jsonl" | "ndjson" => Self::Json,
            "sqlite" | "sqlite3" => Self::Sqlite,
            "feather" | "arrows" | "ipc" => return Self::from_name(ipc::EXTENSION),
            "xlsx" | "xlsm" => Self::Xlsx,
            _ => Self::self_describing().find(|(_, it)| it.extension == extension)?.0,
        })
    }

    /// Returns each self-describing format with its declaration.
    pub(super) fn self_describing() -> impl Iterator<Item = (Self, &'static AutoStorageHooks)> {
        let formats = (0..FORMATS.len()).map(Self::SelfDescribing);
        formats.filter_map(|format| Some((format, format.declaration()?)))
    }

    /// Returns `None` for the formats that AutoStorage reads itself.
    pub(super) fn declaration(self) -> Option<&'static AutoStorageHooks> {
        let Self::SelfDescribing(index) = self else { return None };
        FORMATS.get(index)?.self_describing.as_ref()
    }

    pub(super) fn is_ipc(self) -> bool {
        self.declaration().is_some_and(|it| it.extension == ipc::EXTENSION)
    }

    pub(super) fn is_table(self) -> bool {
        matches!(self, Self::Csv | Self::Tsv | Self::Xlsx)
    }
}
