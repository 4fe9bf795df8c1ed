//! Reads the wanted columns of the row groups that belong to a byte range.

use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::basic::Compression::{BROTLI, LZO};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::ChunkReader;
use pigbook_data::{Element, Field, Result, Schema};
use serde::{Deserialize, Serialize};

use super::batches::batches;
use super::remote::Ranges;
use super::{FORMAT, PIG_SCHEMA};
use crate::chunk::chunks;
use crate::files::disk;
use crate::loader::Scan;
use crate::typed::import::{self, Names};
use crate::typed::names::{align, field_names, warn_of_surplus};
use crate::typed::{ByColumn, Target, damaged, decode};
use crate::{Chunks, InputFile, declared};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ParquetLoader {
    /// The columns to read; all of them where this is absent.
    requested: Option<Schema>,
    by_position: bool,
}

impl ParquetLoader {
    pub fn parse(arguments: &[&str]) -> Result<Self> {
        let text = arguments.first().filter(|text| !text.trim().is_empty());
        Ok(Self {
            requested: text.map(|text| declared::parse(text, Element::Raw)).transpose()?,
            by_position: arguments.get(1).is_some_and(|word| word.eq_ignore_ascii_case("true")),
        })
    }

    pub fn schema(&self, model: impl FnOnce() -> Result<InputFile>) -> Result<Schema> {
        if let Some(requested) = &self.requested {
            return Ok(requested.clone());
        }
        let footer = footer(&model()?)?;
        let natural = import::schema(footer.schema().fields(), Names::Mended);
        let pairs = footer.metadata().file_metadata().key_value_metadata();
        let stored = pairs.into_iter().flatten().find(|pair| pair.key == PIG_SCHEMA);
        let stored =
            stored.and_then(|pair| declared::parse(pair.value.as_ref()?, Element::Raw).ok());
        // A tool that rewrites a file may change its columns and yet keep this note.
        let names =
            |schema: &Schema| schema.fields().iter().map(|it| it.name.clone()).collect::<Vec<_>>();
        Ok(stored.filter(|stored| names(stored) == names(&natural)).unwrap_or(natural))
    }

    pub fn read(&self, scan: Scan) -> Result<Chunks> {
        let (target, footer) = (Target::of(&scan), footer(scan.file)?);
        let places = self.places(&scan, &footer)?;
        let wanted = places.iter().enumerate().filter(|(at, _)| target.wants(*at));
        let mut roots: Vec<usize> = wanted.filter_map(|(_, place)| *place).collect();
        roots.sort_unstable();
        roots.dedup();

        // Each row group stands for an equal share of the file, so that damaged offsets lose none.
        let all = footer.metadata().row_groups();
        let share = scan.file.bytes / all.len().max(1) as u64;
        let is_wanted = |&at: &usize| {
            let rules_out = |bound: &super::Bound| {
                let place = places.get(bound.field).copied().flatten();
                place.is_some_and(|place| bound.rules_out(&footer, &all[at], place))
            };
            scan.range.contains(&(at as u64 * share)) && !scan.bounds.iter().any(rules_out)
        };
        let groups: Vec<usize> = (0..all.len()).filter(is_wanted).collect();
        let mut rows_left: i128 = groups.iter().map(|&at| i128::from(all[at].num_rows())).sum();
        let mut bytes_left = groups.len() as u64 * share;

        let mask = ProjectionMask::roots(footer.parquet_schema(), roots.iter().copied());
        let mut reader = match &scan.file.object {
            None => batches(disk::open(&scan.file.path)?, footer, mask, groups, &scan),
            Some(object) => {
                let chunks = |&at: &usize| {
                    let columns = all[at].columns().iter().enumerate();
                    let wanted = columns.filter(|(leaf, _)| mask.leaf_included(*leaf));
                    wanted.map(|(_, it)| it.byte_range()).map(|(at, size)| at..at + size).collect()
                };
                let ranges = Ranges::new(object, groups.iter().map(chunks).collect());
                batches(ranges, footer, mask, groups, &scan)
            }
        };
        let mut next = move || {
            let file = &target.file;
            let batch = reader.next().transpose()?;
            let rows = batch.as_ref().map_or(0, |batch| batch.num_rows());
            if rows as i128 > rows_left || (batch.is_none() && rows_left != 0) {
                return Err(damaged(
                    file,
                    FORMAT,
                    "it does not hold the rows that its footer counts",
                ));
            }
            let Some(batch) = batch else { return Ok(None) };
            let bytes = (i128::from(bytes_left) * rows as i128 / rows_left.max(1)) as u64;
            (rows_left, bytes_left) = (rows_left - rows as i128, bytes_left - bytes);
            let column = |place: &Option<usize>| {
                let array = batch.columns().get(roots.binary_search(&(*place)?).ok()?)?;
                Some(import::column(array, &target.env).map_err(|cause| file.unreadable(cause)))
            };
            let columns =
                places.iter().map(|place| column(place).transpose()).collect::<Result<_>>()?;
            Ok(Some((ByColumn { columns, rows, target: target.clone() }, bytes)))
        };
        Ok(chunks(std::iter::from_fn(move || next().transpose()), scan.chunk_rows))
    }

    /// The file's column for each field of the relation.
    fn places(&self, scan: &Scan, footer: &ArrowReaderMetadata) -> Result<Vec<Option<usize>>> {
        let own = names(footer);
        Ok(match &self.requested {
            Some(requested) if self.by_position => {
                (0..requested.width()).map(|at| (at < own.len()).then_some(at)).collect()
            }
            Some(requested) => {
                let name = |field: &Field| field.name.as_deref().unwrap_or_default().to_owned();
                align(
                    &requested.fields().iter().map(name).collect::<Vec<_>>(),
                    &own,
                    scan.file,
                    scan.env,
                )
            }
            None if scan.model == scan.file => (0..own.len()).map(Some).collect(),
            None => {
                let places = align(&names(&self::footer(scan.model)?), &own, scan.file, scan.env);
                warn_of_surplus(&places, &own, scan.file, scan.env);
                places
            }
        })
    }
}

fn footer(file: &InputFile) -> Result<ArrowReaderMetadata> {
    fn load(file: &InputFile, source: impl ChunkReader) -> Result<ArrowReaderMetadata> {
        decode(file, FORMAT, || ArrowReaderMetadata::load(&source, ArrowReaderOptions::new()))
    }
    file.read_ahead();
    let footer = match &file.object {
        Some(object) => load(file, Ranges::new(object, Vec::new()))?,
        None => load(file, disk::open(&file.path)?)?,
    };
    let groups = footer.metadata().row_groups();
    let rows: i128 = groups.iter().map(|group| i128::from(group.num_rows())).sum();
    if rows != footer.metadata().file_metadata().num_rows().into() {
        return Err(damaged(file, FORMAT, "its footer gives two counts of its rows"));
    }
    let mut columns = groups.iter().flat_map(|group| group.columns());
    let lies_outside = |column: &ColumnChunkMetaData| {
        let start = column.dictionary_page_offset().unwrap_or(column.data_page_offset());
        [start, column.compressed_size()].iter().any(|&it| !(0..file.bytes as i64).contains(&it))
    };
    if columns.clone().any(lies_outside) {
        return Err(damaged(file, FORMAT, "its footer points outside it"));
    }
    if columns.any(|column| matches!(column.compression(), BROTLI(_) | LZO)) {
        let error = file.unreadable("Parquet's Brotli and LZO compression are not supported");
        return Err(error.hint("write it again with snappy, gzip, lz4 or zstd"));
    }
    Ok(footer)
}

fn names(footer: &ArrowReaderMetadata) -> Vec<String> {
    field_names(footer.schema().fields().iter().map(|it| it.name().as_str()))
}
