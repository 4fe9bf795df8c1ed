//! ParquetLoader, which reads the projected columns of the row groups assigned to a byte range.

use parquet::arrow::ProjectionMask;
use pigbook_data::{OpenSchemaFieldType, Result, Schema};
use pigbook_filesystem::disk;

use super::footer;
use super::lazy_column::FlatColumn;
use super::pig_schema::metadata_value;
use super::pruning::PagePruner;
use super::remote::PrefetchingChunkReader;
use super::row_group::RowGroupReader;
use crate::interface::{
    InputCapabilities, InputFormat, PruningPredicate, ScanRequest, SchemaRequest,
};
use crate::typed::adapter::{FieldMatching, SchemaAdapter};
use crate::typed::{ScanCastContext, losses, merge};
use crate::{Chunks, InputFile, declared};

#[derive(Clone, Debug, Default)]
pub struct ParquetLoader {
    /// The columns that the loader's argument lists, or `None` to read all of them.
    requested: Option<Schema>,
    by_position: bool,
}

impl ParquetLoader {
    pub fn parse(arguments: &[&str]) -> Result<Self> {
        let text = arguments.first().filter(|text| !text.trim().is_empty());
        Ok(Self {
            requested: text
                .map(|text| declared::parse(text, OpenSchemaFieldType::Raw))
                .transpose()?,
            by_position: arguments.get(1).is_some_and(|word| word.eq_ignore_ascii_case("true")),
        })
    }
}

impl InputFormat for ParquetLoader {
    fn schema(&self, request: &SchemaRequest) -> Result<Schema> {
        match &self.requested {
            Some(requested) => Ok(requested.clone()),
            None => merge::schemas(
                &request.list()?,
                |file| Ok(footer::schema(&footer::read(file)?)),
                |file, place| Ok(footer::has_large_longs(&footer::read(file)?, place)),
            ),
        }
    }

    fn read(&self, scan: ScanRequest) -> Result<Chunks> {
        let (target, footer) = (ScanCastContext::of(&scan), footer::read(scan.file)?);
        let fields = match (&self.requested, self.by_position) {
            (None, _) => FieldMatching::Merged,
            (Some(_), false) => FieldMatching::ByName,
            (Some(_), true) => FieldMatching::ByPosition,
        };
        let expected = self.requested.as_ref().or(scan.fields);
        let adapter = SchemaAdapter::new(footer::schema(&footer), expected, fields, &scan);
        let places = &adapter.column_indexes;
        let wanted = places.iter().enumerate().filter(|(at, _)| target.is_projected(*at));
        let mut roots: Vec<usize> = wanted.filter_map(|(_, place)| *place).collect();
        roots.sort_unstable();
        roots.dedup();
        let read = roots.iter().filter_map(|&at| footer.schema().fields().get(at));
        losses::report_metadata(read, metadata_value(footer.metadata(), "pandas"), &scan);

        // Row groups are assigned to byte ranges as if they were equal in size, so that corrupt
        // offsets cannot cause one to be skipped.
        let all = footer.metadata().row_groups();
        let share = scan.file.bytes / all.len().max(1) as u64;
        let is_wanted = |&at: &usize| {
            let rules_out = |bound: &PruningPredicate| {
                let place = places.get(bound.field).copied().flatten();
                place.is_some_and(|place| bound.can_prune(&footer, &all[at], place))
            };
            scan.range.contains(&(at as u64 * share)) && !scan.filters.iter().any(rules_out)
        };
        // Row groups after the limit are left out, so that they are not prefetched.
        let mut rows_needed = scan.limit.map_or(i128::MAX / 2, |limit| limit as i128);
        let is_within_limit = |&at: &usize| {
            let is_needed = rows_needed > 0;
            rows_needed -= i128::from(all[at].num_rows());
            is_needed
        };
        let groups: Vec<usize> =
            (0..all.len()).filter(is_wanted).take_while(is_within_limit).collect();

        let flat = |at: usize, place| {
            let ty = scan.schema.column(at);
            let is_uncast = scan.schema.element().is_none() && adapter.has_type(at, &ty);
            FlatColumn::of(&footer, place, ty).filter(|_| is_uncast)
        };
        let field = |(at, place): (usize, &Option<usize>)| {
            place.filter(|_| target.is_projected(at)).map(|place| (place, flat(at, place)))
        };
        let fields = places.iter().enumerate().map(field).collect();
        let predicates = scan.filters.iter();
        let predicates =
            predicates.filter_map(|it| Some((it.clone(), (*places.get(it.field)?)?))).collect();
        let (adapter, target, chunk_rows) = (adapter.into(), target.into(), scan.chunk_rows);
        let reader = RowGroupReader { footer: footer.clone(), adapter, target, fields, chunk_rows };
        let Some(object) = &scan.file.remote_file else {
            let file = disk::open(&scan.file.path)?;
            let pages = PagePruner::new(&footer, &file, predicates);
            return Ok(reader.read(file, groups, pages, share));
        };
        let mask = ProjectionMask::roots(footer.parquet_schema(), roots);
        let ranges = |&at: &usize| {
            let columns = all[at].columns().iter().enumerate();
            let wanted = columns.filter(|(leaf, _)| mask.leaf_included(*leaf));
            let starts =
                wanted.map(|(_, it)| (footer::chunk_start(it) as u64, it.compressed_size()));
            starts.map(|(at, size)| at..at + size as u64).collect()
        };
        let source = PrefetchingChunkReader::new(object, groups.iter().map(ranges).collect());
        Ok(reader.read(source, groups, None, share))
    }

    fn is_splittable(&self, _: &InputFile) -> bool {
        true
    }

    fn capabilities(&self) -> InputCapabilities {
        InputCapabilities {
            names_columns: true,
            filter_pushdown: true,
            limit_pushdown: true,
            ..InputCapabilities::default()
        }
    }
}
