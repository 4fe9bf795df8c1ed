//! Prunes the row groups and pages whose min/max statistics show that no row can pass a FILTER.

use std::cmp::Ordering;
use std::ops::Range;

use arrow::array::{Array, ArrayRef};
use parquet::arrow::arrow_reader::ArrowReaderMetadata;
use parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use parquet::file::metadata::{
    PageIndexPolicy, ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData,
};
use parquet::file::reader::ChunkReader;
use pigbook_data::{RunContext, Value};

use crate::interface::{PruningComparisonOp, PruningPredicate};
use crate::typed::import;
use crate::typed::panics::catch_quietly;

impl PruningPredicate {
    /// Returns whether the statistics of column `place` prove that no row of `group` satisfies the
    /// predicate.
    pub(super) fn can_prune(
        &self,
        footer: &ArrowReaderMetadata,
        group: &RowGroupMetaData,
        place: usize,
    ) -> bool {
        self.min_max(footer, group, place)
            .is_some_and(|(least, greatest)| self.rules_out(least, greatest))
    }

    fn rules_out(&self, least: Value, greatest: Value) -> bool {
        let all_above = compare(&least, &self.constant) == Some(Ordering::Greater);
        let all_below = compare(&greatest, &self.constant) == Some(Ordering::Less);
        match self.side {
            PruningComparisonOp::AtMost => all_above,
            PruningComparisonOp::Exactly => all_above || all_below,
            // Floating-point columns cannot be pruned here: statistics omit NaN, which Pig orders
            // above every number.
            PruningComparisonOp::AtLeast => {
                all_below && !matches!(greatest, Value::Float(_) | Value::Double(_))
            }
        }
    }

    fn min_max(
        &self,
        footer: &ArrowReaderMetadata,
        group: &RowGroupMetaData,
        place: usize,
    ) -> Option<(Value, Value)> {
        let name = footer.schema().fields().get(place)?.name();
        let converter =
            StatisticsConverter::try_new(name, footer.schema(), footer.parquet_schema()).ok()?;
        let column = group.columns().get(converter.parquet_column_index()?)?;
        // Old writers computed min and max by signed comparison, which is wrong for types with an
        // unsigned sort order.
        if column.statistics()?.is_min_max_deprecated()
            && !column.column_descr().sort_order().is_signed()
        {
            return None;
        }
        let value = |array| import::first_value(&array, &RunContext::default()).ok();
        let least = value(converter.row_group_mins([group]).ok()?)?;
        Some((least, value(converter.row_group_maxes([group]).ok()?)?))
    }
}

/// Finds the rows that may pass a scan's filters, from the statistics in a file's page index.
pub struct PagePruner {
    footer: ArrowReaderMetadata,
    indexed: ParquetMetaData,
    /// Each predicate, with the place of its column in the file.
    predicates: Vec<(PruningPredicate, usize)>,
}

impl PagePruner {
    /// Returns `None` if there is no predicate, or the file has no page index that can be read.
    pub fn new(
        footer: &ArrowReaderMetadata,
        source: &impl ChunkReader,
        predicates: Vec<(PruningPredicate, usize)>,
    ) -> Option<Self> {
        let first = footer.metadata().row_groups().first()?.columns().first()?;
        first.offset_index_offset().filter(|_| !predicates.is_empty())?;
        let mut reader =
            ParquetMetaDataReader::new_with_metadata(ParquetMetaData::clone(footer.metadata()))
                .with_page_index_policy(PageIndexPolicy::Optional);
        let indexed =
            catch_quietly(|| reader.read_page_indexes(source).and_then(|()| reader.finish()))?
                .ok()?;
        Some(Self { footer: footer.clone(), indexed, predicates })
    }

    /// Returns the ranges of the rows of a row group that no predicate rules out, in order.
    pub fn wanted_rows(&self, group: usize) -> Option<Vec<Range<usize>>> {
        let rows = usize::try_from(self.indexed.row_group(group).num_rows()).ok()?;
        let pruned = |(predicate, place): &(_, _)| {
            catch_quietly(|| self.pruned_rows(predicate, *place, group, rows))?
        };
        let mut pruned: Vec<_> = self.predicates.iter().filter_map(pruned).flatten().collect();
        pruned.sort_unstable_by_key(|rows| rows.start);
        let (mut wanted, mut start) = (Vec::new(), 0);
        for skipped in pruned.into_iter().chain(std::iter::once(rows..rows)) {
            wanted.extend((start < skipped.start).then_some(start..skipped.start));
            start = start.max(skipped.end);
        }
        Some(wanted)
    }

    fn pruned_rows(
        &self,
        predicate: &PruningPredicate,
        place: usize,
        group: usize,
        rows: usize,
    ) -> Option<Vec<Range<usize>>> {
        let (schema, leaves) = (self.footer.schema(), self.footer.parquet_schema());
        let converter =
            StatisticsConverter::try_new(schema.fields().get(place)?.name(), schema, leaves)
                .ok()?;
        let (statistics, offsets) = (self.indexed.column_index()?, self.indexed.offset_index()?);
        let pages = offsets.get(group)?.get(converter.parquet_column_index()?)?.page_locations();
        let starts =
            Vec::from_iter(pages.iter().map(|page| page.first_row_index as usize).chain([rows]));
        let least = converter.data_page_mins(statistics, offsets, [&group]).ok()?;
        let greatest = converter.data_page_maxes(statistics, offsets, [&group]).ok()?;
        (starts.is_sorted() && least.len() == pages.len() && greatest.len() == pages.len())
            .then_some(())?;
        let value = |all: &ArrayRef, at| {
            import::first_value(&all.slice(at, 1), &RunContext::default()).unwrap_or_default()
        };
        let pruned = (0..pages.len())
            .filter(|&at| predicate.rules_out(value(&least, at), value(&greatest, at)));
        Some(pruned.map(|at| starts[at]..starts[at + 1]).collect())
    }
}

/// Compares a statistic with a constant. Returns `None` unless Parquet and Pig are certain to agree
/// on the order.
fn compare(statistic: &Value, constant: &Value) -> Option<Ordering> {
    match (statistic, constant) {
        (Value::Int(a), Value::Int(b)) => Some(a.cmp(b)),
        (Value::Long(a), Value::Long(b)) => Some(a.cmp(b)),
        (Value::Float(a), Value::Float(b)) => a.partial_cmp(b),
        (Value::Double(a), Value::Double(b)) => a.partial_cmp(b),
        // Outside ASCII, Parquet's UTF-8 byte order can differ from Java's UTF-16 order.
        (Value::Chararray(a), Value::Chararray(b)) if b.is_ascii() => Some(a.cmp(b)),
        _ => None,
    }
}
