//! Hive-style partition columns: a folder such as `year=2024` gives a value to every row of the
//! files below it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use pigbook_data::{Column, Field, Result, RunContext, Schema, Type, Value};
use serde::{Deserialize, Serialize};

use super::AutoStorageOptions;
use super::values::{FileLocaleHints, TypeInferrer, ValueFormat, infer};
use crate::typed::names::field_names;
use crate::{Chunks, InputFile, LazyRecordChunk, Location};

const HIVE_NULL: &str = "__HIVE_DEFAULT_PARTITION__";

/// A partition column, whose values come from `key=value` folder names.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PartitionColumn {
    pub field: Field,
    /// The column's index in the relation. If the files have a column of the same name, it is that
    /// column's index.
    pub index: usize,
    value_format: ValueFormat,
    /// The partition value of each file, or `None` for null.
    values: Vec<Option<String>>,
}

/// Returns, for each file, the `key=value` pairs in the folder names between the LOAD's path and
/// the file.
pub fn folder_key_values(location: &Location, files: &[InputFile]) -> Vec<Vec<(String, String)>> {
    let mut all = location.roots().chain(files.iter().map(|file| file.path.as_path()));
    let first = all.next().unwrap_or(Path::new(""));
    let shared =
        |path: &Path| path.iter().zip(first).take_while(|(one, other)| one == other).count();
    let depth = all.map(shared).min().unwrap_or(0);
    let pair = |name: &std::ffi::OsStr| {
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (key, value) = name.to_str()?.split_once('=').filter(|(key, _)| !key.is_empty())?;
        Some((decoded(key), decoded(value)))
    };
    let pairs = |file: &InputFile| {
        file.path.parent().into_iter().flatten().skip(depth).filter_map(pair).collect()
    };
    files.iter().map(pairs).collect()
}

/// Infers the partition columns from `folders`. Columns that are not in the files' schema, `own`,
/// are placed after its fields.
pub fn infer_columns(
    auto: &AutoStorageOptions,
    folders: &[Vec<(String, String)>],
    own: &Schema,
) -> Vec<PartitionColumn> {
    let mut keys: Vec<&str> = Vec::new();
    for (key, _) in folders.iter().flatten() {
        keys.extend((!keys.iter().any(|it| it.eq_ignore_ascii_case(key))).then_some(key.as_str()));
    }
    let column = |key: &str| {
        let mut headings = own.fields().iter().map(|it| it.original_name().or(it.name.as_deref()));
        headings.position(|heading| heading.is_some_and(|it| it.eq_ignore_ascii_case(key)))
    };
    keys.sort_by_key(|key| column(key).is_some());
    let taken = own.fields().iter().map(|field| field.name.as_deref().unwrap_or_default());
    let names = field_names(taken.chain(keys.iter().copied())).split_off(own.fields().len());
    let partition = |(nth, (key, name)): (usize, (&str, String))| {
        let value = |pairs: &Vec<(String, String)>| {
            let (_, value) = pairs.iter().rfind(|(own, _)| own.eq_ignore_ascii_case(key))?;
            Some(value.clone())
                .filter(|it| !it.is_empty() && it != HIVE_NULL && !auto.is_null(it.as_bytes()))
        };
        let (values, mut inferrer): (Vec<_>, _) =
            (folders.iter().map(value).collect(), TypeInferrer::default());
        values.iter().flatten().for_each(|value| inferrer.add(value.as_bytes(), || 0));
        let mut inferred = infer(auto, &name, key, &[(&inferrer, &FileLocaleHints::default())]);
        let ty = if inferrer.has_placeholder { Type::Chararray } else { inferred.ty };
        let ty = auto.type_override(&name).cloned().unwrap_or(ty);
        let logical_type = inferred.logical_type.filter(|_| ty == Type::DateTime);
        let field = Field::loaded(&name, key, ty).with_logical_type(logical_type);
        let index = column(key).unwrap_or(own.fields().len() + nth);
        PartitionColumn { field, index, value_format: inferred.value_formats.remove(0), values }
    };
    keys.into_iter().zip(names).enumerate().map(partition).collect()
}

impl PartitionColumn {
    /// Returns the partition value of the file with index `position`, parsed as `ty`.
    pub fn value(
        &self,
        position: usize,
        file: &InputFile,
        ty: &Type,
        env: &RunContext,
    ) -> Result<Value> {
        let name = self.field.name.as_deref().unwrap_or_default();
        match (&self.values[position], ty) {
            (None, _) | (_, Type::Null) => Ok(Value::Null),
            (Some(text), Type::Chararray) => Ok(Value::Chararray(text.clone())),
            (Some(text), _) => (self.value_format.read(text.as_bytes(), ty, true, env))
                .map_err(|cause| cause.into_error(text.as_bytes(), name, ty, &file.name)),
        }
    }
}

/// Adds partition values to `chunks`. A column at index `width` or above is filled with its
/// constant. In a column that the file also has, only nulls are replaced.
pub fn with_constants(chunks: Chunks, width: usize, constants: ConstantColumns) -> Chunks {
    let constants = Arc::new(constants);
    let extend = move |own| {
        Box::new(ChunkWithConstants { own, width, constants: constants.clone() })
            as Box<dyn LazyRecordChunk>
    };
    Box::new(chunks.map(move |chunk| chunk.map(&extend)))
}

/// The type and value of each column that is constant within a file, by column index.
pub type ConstantColumns = BTreeMap<usize, (Type, Result<Value>)>;

/// A chunk of a file's rows with the file's partition values added.
struct ChunkWithConstants {
    own: Box<dyn LazyRecordChunk>,
    width: usize,
    constants: Arc<ConstantColumns>,
}

impl LazyRecordChunk for ChunkWithConstants {
    fn rows(&self) -> usize {
        self.own.rows()
    }

    fn bytes(&self) -> u64 {
        self.own.bytes()
    }

    fn dictionary(
        &self,
        index: usize,
        rows: Option<&[u32]>,
    ) -> Result<Option<crate::DictionaryColumn>> {
        if self.constants.contains_key(&index) {
            Ok(None)
        } else {
            self.own.dictionary(index, rows)
        }
    }

    fn column(&self, index: usize, rows: Option<&[u32]>) -> Result<Column> {
        let Some((ty, value)) = self.constants.get(&index) else {
            return self.own.column(index, rows);
        };
        let count = rows.map_or(self.rows(), <[u32]>::len);
        let own = (index < self.width).then(|| self.own.column(index, rows)).transpose()?;
        match own {
            None => Column::from_values(ty, std::iter::repeat_n(&value.clone()?, count)),
            Some(own) if own.array().null_count() == 0 => Ok(own),
            // The folder's value may not parse as the type of the file's column. The nulls then
            // stay null.
            Some(own) => {
                let or_folder =
                    |it: Value| if it.is_null() { value.clone().unwrap_or_default() } else { it };
                Column::from_values(ty, &own.values().map(or_folder).collect::<Vec<_>>())
            }
        }
    }
}
