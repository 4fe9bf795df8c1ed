//! Schema inference for a LOAD with AutoStorage: the files' format, their fields, and how to read
//! each file.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use pigbook_data::{Error, Field, Result, RunContext, Schema, Value, Warning};
use pigbook_filesystem::SchemaCacheKey;
use serde::{Deserialize, Serialize};

use super::options::AutoStorageFormat;
use super::partitions::{self, ConstantColumns, PartitionColumn};
use super::source_file::SourceFile;
use super::{AutoStorageOptions, empty_file_error, json, rejects, sqlite, table};
use crate::interface::{
    InferenceScope, InputCapabilities, InputFormat, ScanRequest, SchemaRequest, SerializedLoadState,
};
use crate::{Chunks, InputFile, ScratchDir};

/// The number of rows sampled from the first file. The other files share the same number between
/// them.
const SAMPLE_ROWS: usize = 20_000;
const MIN_SAMPLE_ROWS: usize = 100;

/// The schema that AutoStorage inferred for a LOAD, with all that is needed to read its files.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InferredSchema {
    auto: AutoStorageOptions,
    contents: FormatSpecificSchema,
    /// The fields stored in the files, without partition columns.
    file_schema: Schema,
    partitions: Vec<PartitionColumn>,
    /// Maps each file's URL to its index (`None` for an empty file) and whether it can be split
    /// into byte ranges.
    files: BTreeMap<String, (Option<usize>, bool)>,
    /// The indexes of the files that are [derived](SourceFile::is_derived).
    derived: BTreeSet<usize>,
    is_sample: bool,
}

/// The format-specific part of an inferred schema. A self-describing format needs only its name.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
enum FormatSpecificSchema {
    Table(Arc<table::InferredTableSchema>),
    Json(Arc<json::InferredJsonSchema>),
    Sqlite(Vec<Warning>),
    SelfDescribing(AutoStorageFormat),
}

/// How AutoStorage reads the delimited text files of a LOAD, for a program that reads them itself.
pub struct TextTables<'a> {
    /// The URL of each file that has rows, and how it is read.
    pub files: Vec<(&'a str, &'a table::FileColumnMapping)>,
    /// The fields that come from the names of folders. They follow those of the files.
    pub partitions: Vec<&'a Field>,
    /// The texts that `-null` names.
    pub nulls: &'a [String],
}

impl InferredSchema {
    /// Returns the serialised schema of a LOAD's files, from the session's cache if possible.
    pub fn infer_cached(
        auto: &AutoStorageOptions,
        request: &SchemaRequest,
    ) -> Result<SerializedLoadState> {
        let (cache, location) = (request.files.schema_cache(), request.location.clone());
        let files = request.files.list_for_schema(&location)?;
        let options = |is_sample: bool| format!("{auto:?} {is_sample}");
        // A schema from all the rows serves a preview too.
        let mut key = SchemaCacheKey { options: options(false), location, files };
        let mut known = cache.get(&key);
        if known.is_none() && request.scope == InferenceScope::Sample {
            key.options = options(true);
            known = cache.get(&key);
        }
        if let Some(state) = known {
            return Ok(state);
        }
        let is_cacheable = key.files.iter().all(|file| file.identity.is_cacheable());
        let inferred = Self::infer(auto, request, &key.files)?;
        let state =
            SerializedLoadState::new(rmp_serde::to_vec(&inferred).map_err(Error::bug)?.into());
        if is_cacheable {
            key.options = options(inferred.is_sample);
            cache.insert(key, state.clone());
        }
        Ok(state)
    }

    fn infer(
        auto: &AutoStorageOptions,
        request: &SchemaRequest,
        all: &[InputFile],
    ) -> Result<Self> {
        let (location, env) = (request.location, &request.files.env());
        let (mut files, mut formats, mut by_url) =
            (Vec::<InputFile>::new(), Vec::<AutoStorageFormat>::new(), BTreeMap::new());
        let (mut listed_files, mut derived, mut copies) = (Vec::new(), BTreeSet::new(), Vec::new());
        for listed in all {
            env.check_interrupt()?;
            let mut entry = (None, false);
            if let Some(source) = SourceFile::detect(auto, listed, env)? {
                let is_derived = source.is_derived();
                let SourceFile { ref file, format, copy } = source;
                derived.extend(is_derived.then_some(files.len()));
                copies.extend(copy);
                listed_files.push(listed.clone());
                if formats.first().is_some_and(|first| {
                    format != *first && !(format.is_table() && first.is_table())
                }) {
                    let error =
                        file.unreadable(format!("it is not in the format of '{}'", files[0].name));
                    return Err(error
                        .hint("load each format on its own, with a glob such as 'folder/*.csv'"));
                }
                entry = (Some(files.len()), !is_derived && is_splittable(auto, file, format)?);
                files.push(file.clone());
                formats.push(format);
            }
            by_url.insert(listed.resolved_path().url(), entry);
        }
        let rows = |position: usize| match (auto.sample, request.scope) {
            (Some(rows), _) => rows,
            (None, InferenceScope::Whole) => usize::MAX,
            (None, InferenceScope::Sample) if position == 0 => SAMPLE_ROWS,
            (None, InferenceScope::Sample) => (SAMPLE_ROWS / files.len()).max(MIN_SAMPLE_ROWS),
        };
        let format = *formats.first().ok_or_else(|| empty_file_error(&all[0]))?;
        auto.check_format(format, &files[0])?;
        let (contents, file_schema, is_complete) = match format {
            AutoStorageFormat::Sqlite => {
                let (schema, mut warnings) = sqlite::infer(auto, &files, env)?;
                for &position in &derived {
                    warnings.extend(sqlite::missing_log_warning(&files[position])?);
                }
                (FormatSpecificSchema::Sqlite(warnings), schema, true)
            }
            AutoStorageFormat::SelfDescribing(_) => {
                let request = SchemaRequest { listing: Some(&files), ..*request };
                let schema = reader(format)?.schema(&request)?;
                (FormatSpecificSchema::SelfDescribing(format), schema, true)
            }
            AutoStorageFormat::Json => {
                let inferred = json::InferredJsonSchema::infer(auto, &files, rows, env)?;
                let (schema, is_complete) = (inferred.schema.clone(), inferred.is_complete);
                (FormatSpecificSchema::Json(Arc::new(inferred)), schema, is_complete)
            }
            AutoStorageFormat::Csv | AutoStorageFormat::Tsv | AutoStorageFormat::Xlsx => {
                let inferred =
                    table::InferredTableSchema::infer(auto, &files, &formats, rows, env)?;
                let (schema, is_complete) =
                    (Schema::closed(inferred.fields.clone()), inferred.is_complete);
                (FormatSpecificSchema::Table(Arc::new(inferred)), schema, is_complete)
            }
        };
        let key_values = partitions::folder_key_values(location, &listed_files);
        let partitions = partitions::infer_columns(auto, &key_values, &file_schema);
        let is_sample = !is_complete && auto.sample.is_none();
        let auto = auto.clone();
        let inferred =
            Self { auto, contents, file_schema, partitions, files: by_url, derived, is_sample };
        inferred.auto.check_types(&inferred.full_schema()).map(|()| inferred)
    }

    /// Returns the index of a listed file, the file to read for it, and the folder that holds that
    /// file if it is a copy. Returns `None` for an empty file.
    fn open(
        &self,
        listed: &InputFile,
        env: &RunContext,
    ) -> Result<Option<(usize, InputFile, Option<ScratchDir>)>> {
        let position = match self.files.get(&listed.resolved_path().url()) {
            Some((Some(position), _)) => *position,
            Some((None, _)) => return Ok(None),
            None => {
                let message =
                    format!("'{}' has appeared since the LOAD looked at its files", listed.name);
                return Err(Error::new(message).hint("run the statement again"));
            }
        };
        if !self.derived.contains(&position) {
            return Ok(Some((position, listed.clone(), None)));
        }
        Ok(SourceFile::detect(&self.auto, listed, env)?.map(|it| (position, it.file, it.copy)))
    }

    /// Returns the fields of the files, followed by the partition columns.
    fn full_schema(&self) -> Schema {
        let own = self.file_schema.fields();
        let partitions = self.partitions.iter().filter(|it| it.index >= own.len());
        Schema::closed(own.iter().chain(partitions.map(|it| &it.field)).cloned())
    }
}

impl InputFormat for InferredSchema {
    fn schema(&self, _: &SchemaRequest) -> Result<Schema> {
        Ok(self.full_schema())
    }

    fn read(&self, scan: ScanRequest) -> Result<Chunks> {
        let ScanRequest { file, env, .. } = scan;
        let Some((position, source, copy)) = self.open(file, env)? else {
            return Ok(Box::new(std::iter::empty()));
        };
        let range = if copy.is_some() { 0..source.bytes } else { scan.range.clone() };
        let (all, width) = (scan.schema.fields(), self.file_schema.fields().len());
        let wanted = &all[..all.len().min(width)];
        // An AS clause may declare more fields than the files have. The extra fields are null.
        let surplus = all.iter().enumerate().skip(width);
        let surplus = surplus.map(|(at, it)| (at, (it.ty.clone(), Ok(Value::Null))));
        let constant = |partition: &PartitionColumn| {
            let ty = &all.get(partition.index)?.ty;
            Some((partition.index, (ty.clone(), partition.value(position, file, ty, env))))
        };
        let constants: ConstantColumns =
            surplus.chain(self.partitions.iter().filter_map(constant)).collect();
        let schema = if constants.is_empty() {
            scan.schema.clone()
        } else {
            Schema::closed(wanted.to_vec())
        };
        let scan = ScanRequest {
            file: &source,
            range,
            schema: &schema,
            fields: Some(&self.file_schema),
            ..scan
        };
        let chunks = match &self.contents {
            FormatSpecificSchema::Table(inferred) => {
                table::read(&self.auto, inferred, position, scan)
            }
            FormatSpecificSchema::Json(inferred) => json::read(&self.auto, inferred, scan),
            FormatSpecificSchema::SelfDescribing(format) => reader(*format)?.read(scan),
            FormatSpecificSchema::Sqlite(warnings) => {
                warnings
                    .iter()
                    .filter(|_| position == 0)
                    .for_each(|it| env.warnings.add(it.clone()));
                sqlite::read(&self.auto, &self.file_schema, scan)
            }
        }?;
        // The closure owns the copy, which therefore lasts as long as the chunks are read.
        let chunks: Chunks = Box::new(chunks.inspect(move |_| {
            let _owned = &copy;
        }));
        Ok(if constants.is_empty() {
            chunks
        } else {
            partitions::with_constants(chunks, wanted.len(), constants)
        })
    }

    fn store_rejects(&self, request: &SchemaRequest, overwrite: bool) -> Result<()> {
        let (Some(path), FormatSpecificSchema::Table(table)) = (&self.auto.rejects, &self.contents)
        else {
            return Ok(());
        };
        let (auto, env) = (&self.auto, &request.files.env());
        rejects::write(request, (path, format!("{auto:?}")), overwrite, &|listed, visit| {
            let Some((position, file, _copy)) = self.open(listed, env)? else { return Ok(()) };
            table::for_each_reject(auto, table, (position, &file), env, visit)
        })
    }

    fn is_splittable(&self, file: &InputFile) -> bool {
        self.files.get(&file.resolved_path().url()).is_some_and(|(_, splits)| *splits)
    }

    fn capabilities(&self) -> InputCapabilities {
        let inner = match self.contents {
            FormatSpecificSchema::SelfDescribing(format) => {
                reader(format).map(|it| it.capabilities()).unwrap_or_default()
            }
            _ => InputCapabilities::default(),
        };
        let is_sampled = self.is_sample;
        let may_lack_fields = is_sampled && matches!(self.contents, FormatSpecificSchema::Json(_));
        InputCapabilities { names_columns: true, is_sampled, may_lack_fields, ..inner }
    }

    fn text_tables(&self) -> Option<TextTables<'_>> {
        let FormatSpecificSchema::Table(table) = &self.contents else { return None };
        let mut files = Vec::new();
        for (url, (position, is_plain)) in &self.files {
            if let Some(mapping) = position.and_then(|at| table.files[at].as_deref()) {
                files.push(is_plain.then_some((url.as_str(), mapping))?);
            }
        }
        let width = self.file_schema.fields().len();
        let partitions = self.partitions.iter().map(|it| (it.index >= width).then_some(&it.field));
        let partitions = partitions.collect::<Option<_>>()?;
        let tables = TextTables { files, partitions, nulls: &self.auto.nulls };
        self.auto.rejects.is_none().then_some(tables)
    }

    fn is_stored_as_text(&self, index: usize) -> bool {
        matches!(self.contents, FormatSpecificSchema::Table(_) | FormatSpecificSchema::Json(_))
            && index < self.file_schema.fields().len()
    }
}

fn is_splittable(
    auto: &AutoStorageOptions,
    file: &InputFile,
    format: AutoStorageFormat,
) -> Result<bool> {
    let is_plain = || Ok::<_, Error>(!file.is_compressed() && auto.encoding_of(file)?.is_none());
    Ok(match format {
        AutoStorageFormat::SelfDescribing(_) => reader(format)?.is_splittable(file),
        AutoStorageFormat::Csv | AutoStorageFormat::Tsv => is_plain()?,
        AutoStorageFormat::Json => is_plain()? && json::is_json_lines(auto, file)?,
        AutoStorageFormat::Xlsx | AutoStorageFormat::Sqlite => false,
    })
}

/// Creates the reader of a self-describing format.
fn reader(format: AutoStorageFormat) -> Result<Box<dyn InputFormat>> {
    Ok((format.declaration().ok_or_else(|| Error::bug("the format has no reader"))?.reader)())
}
