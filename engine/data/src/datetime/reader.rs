//! Reads the values of a datetime column one after another.

use arrow::array::LargeBinaryArray;

use super::{DateTime, Zone};
use crate::{Column, Error, Result};

/// Decodes datetimes. Looking up a region is slow, so a zone is decoded only if it is not that of
/// the last value.
pub struct DateTimeReader<'a> {
    values: &'a LargeBinaryArray,
    last: DateTime,
    last_zone: &'a [u8],
}

impl<'a> DateTimeReader<'a> {
    pub fn new(column: &'a Column) -> Self {
        // The binary form of UTC is empty.
        Self { values: column.bytes(), last: DateTime::new(0, Zone::utc()), last_zone: &[] }
    }

    /// Returns the value in `row`, which must not be null.
    #[inline(always)]
    pub fn get(&mut self, row: usize) -> Result<&DateTime> {
        let ([_tag, millis @ ..], zone) =
            self.values.value(row).split_first_chunk::<9>().ok_or_else(damaged)?;
        self.last.millis = i64::from_le_bytes(*millis);
        if !zone.iter().eq(self.last_zone) {
            (self.last.zone, self.last_zone) = (Zone::decode(zone).ok_or_else(damaged)?, zone);
        }
        Ok(&self.last)
    }
}

#[cold]
fn damaged() -> Error {
    Error::bug("a datetime cannot be decoded")
}
