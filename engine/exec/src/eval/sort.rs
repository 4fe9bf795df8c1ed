//! Rows of keys as bytes that compare as Pig compares the keys.

use arrow::array::ArrayRef;
use arrow::compute::SortOptions;
use arrow::row::{Row, RowConverter, Rows, SortField};
use pigbook_data::{Column, Result, key};

pub(crate) struct Comparable(Rows);

impl Comparable {
    /// Each key comes with whether it descends.
    pub fn new<'a>(keys: impl IntoIterator<Item = (&'a Column, bool)>) -> Result<Self> {
        let encode = |(column, descending)| {
            let array = key::for_order(column);
            (
                SortField::new_with_options(array.data_type().clone(), sort_options(descending)),
                array,
            )
        };
        let (fields, arrays): (Vec<SortField>, Vec<ArrayRef>) =
            keys.into_iter().map(encode).unzip();
        Ok(Self(RowConverter::new(fields)?.convert_columns(&arrays)?))
    }

    pub fn ascending(keys: &[Column]) -> Result<Self> {
        Self::new(keys.iter().map(|key| (key, false)))
    }

    pub fn row(&self, row: usize) -> Row<'_> {
        self.0.row(row)
    }

    /// Sorts row numbers by their keys, with ties in rising order, and keeps the first `most`.
    pub fn sort(&self, rows: &mut Vec<usize>, most: usize) {
        let order = |a: &usize, b: &usize| self.row(*a).cmp(&self.row(*b)).then(a.cmp(b));
        if most < rows.len() {
            rows.select_nth_unstable_by(most, order);
            rows.truncate(most);
        }
        rows.sort_unstable_by(order);
    }
}

/// Null is the least value in Pig.
pub(crate) fn sort_options(descending: bool) -> SortOptions {
    SortOptions { descending, nulls_first: !descending }
}
