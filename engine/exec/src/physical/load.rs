//! Plans a LOAD: lists its files or splits, estimates its size, and chooses its partitions.

use std::sync::Arc;

use pigbook_data::Type;
use pigbook_plan::{BoundLoad, Relation};
use pigbook_storage::{ExternalSplit, InputFile, SplitPlan};

use super::builder::{PlanBuilder, SizeEstimate};
use super::planner::{COMPRESSION_RATIO, PhysicalPlanner};
use crate::determinism;
use crate::metrics::OperatorMetrics;
use crate::operator::ScanConfig;

/// How many times more input a partition needs if it starts a JVM, as a user's loader does.
const JVM_WORK_FACTOR: f64 = 16.0;

impl PhysicalPlanner<'_> {
    pub(super) fn load(
        &mut self,
        relation: &Relation,
        load: &BoundLoad,
        meter: &Arc<OperatorMetrics>,
    ) -> pigbook_data::Result<PlanBuilder> {
        let is_external = relation.op.is_external_load();
        let listed = match is_external {
            true => self.external_splits(relation, load).map(|splits| (Vec::new(), splits)),
            false => self.list(relation, load).map(|it| (it, SplitPlan::default())),
        };
        let (files, external) = if self.is_dry_run { listed.unwrap_or_default() } else { listed? };
        let unpacked = |file| if load.loader.is_splittable(file) { 1.0 } else { COMPRESSION_RATIO };
        let file_bytes = |split: &ExternalSplit| split.file.as_ref().map(|it| it.1);
        // A split of unknown size is assumed to be worth a thread.
        let split_work = |split| {
            file_bytes(split).unwrap_or(JVM_WORK_FACTOR as u64 * self.options.split_bytes as u64)
                as f64
        };
        let work: f64 = files.iter().map(|file| file.bytes as f64 * unpacked(file)).sum::<f64>()
            + external.splits.iter().map(split_work).sum::<f64>();
        let bytes = files
            .iter()
            .map(|file| file.bytes)
            .chain(external.splits.iter().filter_map(file_bytes))
            .sum();
        self.info.input_bytes += bytes;
        tracing::info!(location = %load.location, files = files.len(), bytes, "listed the input");
        let used = relation.schema.columns().iter().filter(|ty| **ty != Type::Null).count();
        let output_bytes = work * (used + 1) as f64 / (relation.schema.width() + 1) as f64;
        let size = SizeEstimate { processed_bytes: work, output_bytes };
        let partitions = match self.determinism.scans.contains(relation) {
            true => determinism::partitions(bytes),
            false if is_external => {
                self.partitions(SizeEstimate { processed_bytes: work / JVM_WORK_FACTOR, ..size })
            }
            false => self.partitions(size),
        };
        let partitions =
            if is_external { partitions.min(external.splits.len().max(1)) } else { partitions };
        let mut scan = ScanConfig {
            pig_splits: Vec::new(),
            description: relation.describe(),
            loader: load.loader.clone(),
            schema: relation.schema.clone(),
            files,
            external,
            partitions,
            cache: self.cache.clone().filter(|_| !is_external),
            field_spans: load.field_spans.clone(),
            eager_fields: self.eager_fields(relation),
            may_prune: !self.hints.counts_every_statement,
            meter: meter.clone(),
        };
        if let Some(settings) = self.by_split.get(relation)
            && !self.determinism.scans.contains(relation)
        {
            scan.split_as_pig(settings);
        }
        Ok(PlanBuilder::of_scan(scan, size))
    }

    /// Lists the files of a LOAD, once for both its estimate and its scan.
    pub(super) fn list(
        &mut self,
        relation: &Relation,
        load: &BoundLoad,
    ) -> pigbook_data::Result<Vec<InputFile>> {
        if !self.listings.contains_key(relation) {
            self.listings.insert(relation.clone(), self.files.list(&load.location, self.env)?);
        }
        Ok(self.listings[relation].clone())
    }

    fn external_splits(
        &self,
        relation: &Relation,
        load: &BoundLoad,
    ) -> pigbook_data::Result<SplitPlan> {
        let filter = self.scan_condition(relation);
        // A loader may need no files at its path. But if it fails, missing ones are the likely cause.
        load.loader.plan_splits(&relation.schema, &filter, self.env).map_err(|error| {
            self.files.missing_input(&load.location).ok().flatten().unwrap_or(error)
        })
    }

    /// For a LOAD that is scanned several times, returns the typed fields that no earlier scan
    /// parses. This scan must parse them in every row.
    fn eager_fields(&mut self, load: &Relation) -> Vec<usize> {
        let Some(parsed) = self.repeated_loads.get_mut(&load.label).filter(|_| !self.env.strict)
        else {
            return Vec::new();
        };
        let is_typed = |at: &usize| {
            !matches!(load.schema.column(*at), Type::Null | Type::Raw | Type::Chararray)
        };
        (0..load.schema.width()).filter(is_typed).filter(|&at| parsed.insert(at)).collect()
    }
}
