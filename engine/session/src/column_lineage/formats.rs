//! How the fields that a LOAD reads line up with those that a STORE wrote.

use pigbook_data::Schema;
use pigbook_plan::FunctionDefinition;

use super::value::LoadedField;

/// The stored fields that a loaded field may hold.
pub(super) enum StoredField {
    None,
    At(usize),
    From(usize),
    Any,
}

pub(super) fn stored_field(
    (storer, stored): (&FunctionDefinition, &Schema),
    (loader, loaded): (&FunctionDefinition, &Schema),
    LoadedField { position, is_rest, .. }: LoadedField,
) -> StoredField {
    match alignment(storer, loader) {
        FieldAlignment::Position(added) if is_rest => {
            StoredField::From(position.saturating_sub(added))
        }
        FieldAlignment::Position(added) => {
            position.checked_sub(added).map_or(StoredField::None, StoredField::At)
        }
        FieldAlignment::Name => {
            let name = loaded.fields().get(position).and_then(|field| field.name.as_ref());
            match name.map(|name| stored.namesakes(name)).as_deref() {
                Some(&[only]) => StoredField::At(only),
                _ => StoredField::Any,
            }
        }
        FieldAlignment::Unknown => StoredField::Any,
    }
}

/// Where a loader finds the fields that a storer wrote.
#[derive(Clone, Copy, PartialEq)]
enum FieldAlignment {
    /// In order, after this many fields that the loader adds itself.
    Position(usize),
    /// By their names, where they have the same ones.
    Name,
    /// The loader splits the records in another way, so any field may hold any other.
    Unknown,
}

fn class(function: &FunctionDefinition) -> &str {
    function.class.rsplit('.').next().unwrap_or_default()
}

fn has_option(function: &FunctionDefinition, options: &[&str]) -> bool {
    let mut words = function.arguments.iter().skip(1).flat_map(|it| it.split_whitespace());
    words.any(|word| options.contains(&word.trim_start_matches('-')))
}

/// Returns the delimiter of a format of delimited text, or `None` for any other format.
fn delimiter(function: &FunctionDefinition) -> Option<u8> {
    let default = match class(function) {
        "PigStorage" | "PigStorageSchema" => b'\t',
        "CSVExcelStorage" | "CSVLoader" => b',',
        _ => return None,
    };
    let given = function.arguments.first().filter(|text| !text.is_empty());
    given.map_or(Some(default), |text| pigbook_storage::delimiter(text).ok())
}

/// Returns the delimiter of stored text, if the loader also splits it at one that is inside a value.
pub(super) fn unquoted_delimiter(
    storer: &FunctionDefinition,
    loader: &FunctionDefinition,
) -> Option<u8> {
    let is_plain = [storer, loader].into_iter().any(|it| plain_delimiter(it).is_some());
    delimiter(storer).filter(|_| is_plain)
}

/// Returns the delimiter of a format that has no quotes.
pub(super) fn plain_delimiter(function: &FunctionDefinition) -> Option<u8> {
    delimiter(function).filter(|_| class(function).starts_with("PigStorage"))
}

fn alignment(storer: &FunctionDefinition, loader: &FunctionDefinition) -> FieldAlignment {
    let added = usize::from(has_option(loader, &["tagFile", "tagPath", "tagsource"]));
    let is_text_loader =
        ["TextLoader", "RegExLoader", "LogLoader", "FixedWidthLoader", "XMLLoader"]
            .iter()
            .any(|name| class(loader).ends_with(name));
    match (delimiter(storer), delimiter(loader)) {
        // PigStorage takes its delimiter from a stored schema.
        (Some(_), Some(_)) if passes_schema(storer, loader) => FieldAlignment::Position(added),
        (Some(written), Some(read)) if written == read => FieldAlignment::Position(added),
        (Some(_), Some(_)) => FieldAlignment::Unknown,
        _ if is_text_loader => FieldAlignment::Unknown,
        (None, Some(_)) if class(storer) == "JsonStorage" => FieldAlignment::Unknown,
        // These may be told which of the stored fields to read.
        _ if ["ParquetLoader", "AvroStorage"].contains(&class(loader))
            && !loader.arguments.is_empty() =>
        {
            FieldAlignment::Name
        }
        _ => FieldAlignment::Position(added),
    }
}

/// Returns whether a loader gets the names and types of its fields from what a storer wrote.
pub(crate) fn passes_schema(storer: &FunctionDefinition, loader: &FunctionDefinition) -> bool {
    const SELF_DESCRIBING: [&str; 6] =
        ["AutoStorage", "AvroStorage", "Json", "OrcStorage", "Parquet", "HCat"];
    let describes = |function| SELF_DESCRIBING.iter().any(|it| class(function).starts_with(it));
    let writes = has_option(storer, &["schema"]) || class(storer) == "PigStorageSchema";
    let reads = class(loader).starts_with("PigStorage")
        && !has_option(loader, &["noschema", "tagFile", "tagPath", "tagsource"]);
    let is_told_fields = class(loader) != "AutoStorage" && !loader.arguments.is_empty();
    writes && reads || describes(storer) && describes(loader) && !is_told_fields
}
