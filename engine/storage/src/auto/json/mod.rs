//! AutoStorage's reader for JSON Lines and for JSON arrays of objects. Each key becomes a field.

mod convert;
mod inference;
mod mapping;
mod nested;
mod records;

use std::collections::BTreeMap;

use pigbook_data::{Error, Result, RunContext, Schema, Warning};
use serde::{Deserialize, Serialize};

use convert::JsonRowConverter;
use inference::{MAX_RECORD_KEYS, ObservedJsonObjects};
use mapping::JsonObjectMapping;
use records::UnparsedJsonRecords;
pub use records::is_json_lines;

use super::parallel::map_in_order;
use super::{AutoStorageOptions, empty_file_error};
use crate::chunk::chunks;
use crate::formats::json::JsonColumns;
use crate::interface::ScanRequest;
use crate::typed::ScanCastContext;
use crate::{Chunks, InputFile};

const BATCH_ROWS: usize = 4096;

/// The schema inferred from the JSON records in all the files of a LOAD.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InferredJsonSchema {
    members: JsonObjectMapping,
    pub schema: Schema,
    warnings: Vec<Warning>,
    pub is_complete: bool,
}

impl InferredJsonSchema {
    /// Infers the schema from `files`. `rows(i)` is the number of records to sample from file `i`.
    pub fn infer(
        auto: &AutoStorageOptions,
        files: &[InputFile],
        rows: impl Fn(usize) -> usize,
        env: &RunContext,
    ) -> Result<Self> {
        let (mut all, mut is_complete) = (ObservedJsonObjects::default(), true);
        for (at, file) in files.iter().enumerate() {
            let (mut batches, mut left) =
                (records::batches(auto, file, 0..file.bytes, BATCH_ROWS, env)?, rows(at));
            let counted = std::iter::from_fn(|| {
                let batch = if left == 0 { None } else { batches.next() }?;
                let count = batch.as_ref().map_or(0, UnparsedJsonRecords::len).min(left);
                left -= count;
                Some(batch.map(|batch| (batch, count)))
            });
            let inferred = |(batch, count): (UnparsedJsonRecords, usize)| {
                let mut objects = ObservedJsonObjects::default();
                for at in 0..count {
                    let place = &|| batch.describe_row(at);
                    batch.read(at, |tokens| objects.add(tokens, place).map_err(Error::new))?;
                }
                Ok(objects)
            };
            map_in_order(counted, inferred, |objects| all.merge(objects))?;
            is_complete &= left > 0;
            if all.keys.len() > MAX_RECORD_KEYS {
                return Err(file.unreadable(format!(
                    "its records have more than {MAX_RECORD_KEYS} different keys"
                )));
            }
        }
        if all.keys.is_empty() {
            return Err(empty_file_error(&files[0]));
        }
        let mut warnings = Vec::new();
        let (members, schema) = all.resolve(auto, &|name| auto.type_override(name), &mut warnings);
        Ok(Self { members, schema, warnings, is_complete })
    }
}

pub fn read(
    auto: &AutoStorageOptions,
    inferred: &InferredJsonSchema,
    scan: ScanRequest,
) -> Result<Chunks> {
    let target = ScanCastContext::of(&scan);
    if scan.range.start == 0 {
        inferred.warnings.iter().for_each(|warning| scan.env.warnings.add(warning.clone()));
    }
    let batches = records::batches(auto, scan.file, scan.range, scan.chunk_rows, scan.env)?;
    let auto = auto.clone();
    let members = inferred.members.for_scan(&target);
    let rows = batches.map(move |batch| {
        let batch = batch?;
        Ok((convert_batch(&batch, &members, &auto, &target)?, batch.bytes()))
    });
    Ok(chunks(rows, scan.chunk_rows))
}

fn convert_batch(
    batch: &UnparsedJsonRecords,
    members: &JsonObjectMapping,
    auto: &AutoStorageOptions,
    target: &ScanCastContext,
) -> Result<JsonColumns> {
    let types = members.types();
    let (mut columns, mut unknown) = (JsonColumns::builders(&types, target), BTreeMap::new());
    for at in 0..batch.len() {
        let place = &|| batch.describe_row(at);
        let mut reader =
            JsonRowConverter { auto, env: &target.env, place, unknown_keys: Vec::new() };
        batch.read(at, |tokens| reader.row(tokens, members, &mut columns))?;
        for key in reader.unknown_keys {
            unknown.entry(key).or_insert((at, 0)).1 += 1;
        }
    }
    // Warn about five unknown keys at most. If the keys are data, such as user IDs, there are very
    // many.
    for (key, (first, count)) in unknown.into_iter().take(5) {
        let warning =
            Warning::new(format!("the key `{key}` was not loaded, as the first records lack it"))
                .hint("take the fields from every record with AutoStorage('-sample all')");
        target.env.warnings.add(warning.count(count).examples([batch.describe_row(first)]));
    }
    JsonColumns::new(columns, batch.len(), target)
}
