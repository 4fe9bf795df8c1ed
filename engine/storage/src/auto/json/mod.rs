//! JSON Lines, and JSON documents that are an array of objects: a field for each key.

mod records;
mod shape;
mod tree;

use std::collections::BTreeMap;
use std::sync::Arc;

use pigbook_data::{Env, Result, Schema, Warning};

use records::Batch;
pub use records::is_in_lines;
use shape::{Members, Reader};

use super::remembered::Remembered;
use super::{Auto, no_rows};
use crate::chunk::chunks;
use crate::loader::Scan;
use crate::typed::{ByRow, Target};
use crate::{Chunks, InputFile};

static SURVEYS: Remembered<Survey> = Remembered::new();

/// The keys and types of a file's first records.
pub struct Survey {
    members: Members,
    remarks: Vec<Warning>,
}

impl Survey {
    pub fn of(auto: &Auto, file: &InputFile) -> Result<Arc<Self>> {
        SURVEYS.get(auto, file, || {
            let (mut members, mut left) = (Members::default(), auto.sample_rows());
            let mut batches = records::batches(auto, file, 0..file.bytes, 4096, &Env::default())?;
            while left > 0
                && let Some(batch) = batches.next().transpose()?
            {
                for at in 0..batch.len().min(left) {
                    members.add(&batch.record(at)?, &|| batch.place(at));
                }
                left = left.saturating_sub(batch.len());
            }
            let remarks = members.settle(auto, file)?;
            if members.schema().is_unknown() {
                Err(no_rows(file))
            } else {
                Ok(Self { members, remarks })
            }
        })
    }

    pub fn schema(&self) -> Schema {
        self.members.schema()
    }
}

pub fn read(auto: &Auto, scan: Scan) -> Result<Chunks> {
    let (survey, target) = (Survey::of(auto, scan.model)?, Target::of(&scan));
    if scan.range.start == 0 {
        survey.remarks.iter().for_each(|remark| scan.env.warnings.add(remark.clone()));
    }
    let batches = records::batches(auto, scan.file, scan.range, scan.chunk_rows, scan.env)?;
    let auto = auto.clone();
    let rows = batches.map(move |batch| {
        let batch = batch?;
        Ok((rows(&batch, &survey, &auto, &target)?, batch.bytes()))
    });
    Ok(chunks(rows, scan.chunk_rows))
}

fn rows(batch: &Batch, survey: &Survey, auto: &Auto, target: &Target) -> Result<ByRow> {
    let (mut rows, mut unknown) = (Vec::with_capacity(batch.len()), BTreeMap::new());
    for at in 0..batch.len() {
        let mut reader =
            Reader { auto, env: &target.env, place: &|| batch.place(at), unknown: Vec::new() };
        rows.push(reader.row(&survey.members, &batch.record(at)?, |index| target.wants(index))?);
        reader.unknown.into_iter().for_each(|key| unknown.entry(key).or_insert((at, 0)).1 += 1);
    }
    // A warning for each would be no help where the keys are themselves data.
    for (key, (first, count)) in unknown.into_iter().take(5) {
        let warning = Warning::new(format!(
            "the key `{key}` was not loaded, as the first records lack it"
        ))
        .hint(
            "take the fields from every record of the first file with AutoStorage('-sample all')",
        );
        target.env.warnings.add(warning.count(count).examples([batch.place(first)]));
    }
    Ok(ByRow { rows, target: target.clone() })
}
