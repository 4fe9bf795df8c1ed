//! How much memory the values of a page will take, found without decoding them.

use std::collections::VecDeque;

use parquet::basic::{Encoding, Type as Physical};
use parquet::column::page::Page;
use parquet::errors::{ParquetError, Result};
use parquet::schema::types::ColumnDescPtr;

use super::integers;

/// A value, or its offset, with its levels. A run of any number of them is a few bytes in a page.
const VALUE_BYTES: u64 = 16;
/// A rough figure below this is not worth making exact.
const TRIFLE: u64 = 1 << 20;
/// Beyond this, counting would itself take too much memory.
const MOST_COUNTED: u32 = 32 << 20;
/// Beyond this, finding the rows among a page's values would keep an interrupt waiting.
const MOST_WALKED: u32 = 256 << 20;

#[derive(Clone, Copy, Default)]
pub struct Weight {
    /// What is held however few rows a batch has.
    pub fixed: u64,
    /// The most that one batch takes besides, which is less for a smaller batch.
    pub flexible: u64,
    /// What a batch keeps of the page if it takes all its rows.
    pub whole: u64,
}

/// Weighs the pages of one column of one row group, in order.
pub struct Weigher {
    column: ColumnDescPtr,
    /// The length of each text in the dictionary, as a dictionary of integers.
    lengths: Option<Page>,
    longest: u64,
    dictionary_bytes: u64,
}

impl Weigher {
    pub fn new(column: ColumnDescPtr) -> Self {
        Self { column, lengths: None, longest: 0, dictionary_bytes: 0 }
    }

    pub fn weigh(&mut self, page: &Page, batch_rows: usize) -> Result<Weight> {
        let (own, values) = (page.buffer().len() as u64, u64::from(page.num_values()));
        if page.is_dictionary_page() {
            self.note_dictionary(page)?;
            self.dictionary_bytes = own;
            return Ok(Weight { fixed: own, ..Weight::default() });
        }
        let is_text = self.column.physical_type() == Physical::BYTE_ARRAY;
        // These two encodings repeat text that the page does not hold each time.
        let longest = match page.encoding() {
            Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY => self.longest,
            Encoding::DELTA_BYTE_ARRAY if is_text => own,
            _ => 0,
        };
        let width = match self.column.physical_type() {
            Physical::FIXED_LEN_BYTE_ARRAY => self.column.type_length().unsigned_abs().into(),
            _ => 0,
        };
        let taken = match self.column.max_rep_level() {
            0 => values.min(batch_rows as u64),
            _ if values.saturating_mul(VALUE_BYTES + width + longest) <= TRIFLE => values,
            // All of a page of lists may belong to one row.
            _ => self.most_items(page, batch_rows)?.unwrap_or(values),
        };
        let mut repeated = taken * longest;
        if repeated > TRIFLE && page.num_values() <= MOST_COUNTED {
            repeated = repeated.min(self.repeated_bytes(page)?);
        }
        let flexible = repeated.saturating_add(taken * (VALUE_BYTES + width));
        let whole = own.saturating_add(flexible);
        Ok(Weight { fixed: own.saturating_add(self.dictionary_bytes), flexible, whole })
    }

    /// The values of the largest batch, were a page of lists cut into batches from its start.
    fn most_items(&self, page: &Page, batch_rows: usize) -> Result<Option<u64>> {
        let reader = integers::repetitions(page, &self.column)?;
        let Some(mut reader) = reader.filter(|_| page.num_values() <= MOST_WALKED) else {
            return Ok(None);
        };
        let (mut levels, mut rows, mut items, mut most) = (Vec::new(), 0, 0, 0);
        while reader.read_records(1 << 16, None, None, &mut levels)?.0 > 0 {
            for level in levels.drain(..) {
                rows += usize::from(level == 0);
                if rows > batch_rows {
                    (rows, items) = (1, 0);
                }
                items += 1;
                most = most.max(items);
            }
        }
        Ok(Some(most))
    }

    fn note_dictionary(&mut self, page: &Page) -> Result<()> {
        let mut rest = &page.buffer()[..];
        // The decoder reserves room for as many as are counted.
        if page.num_values() as usize > rest.len() {
            return Err(ParquetError::EOF("a dictionary lacks the values that it counts".into()));
        }
        if self.column.physical_type() != Physical::BYTE_ARRAY {
            return Ok(());
        }
        let mut lengths = Vec::new();
        while let Some((prefix, after)) = rest.split_first_chunk()
            && let length = u32::from_le_bytes(*prefix)
            && let Some(after) = after.get(length as usize..)
        {
            lengths.extend_from_slice(prefix);
            (self.longest, rest) = (self.longest.max(length.into()), after);
        }
        self.lengths = Some(integers::dictionary(lengths));
        Ok(())
    }

    /// Reads a page of text as one of integers: the lengths of the dictionary's values that it
    /// refers to, or else those of the shared prefixes, which such a page starts with.
    fn repeated_bytes(&self, page: &Page) -> Result<u64> {
        let mut pages = VecDeque::from([page.clone()]);
        match &mut pages[0] {
            Page::DataPage { encoding, .. } | Page::DataPageV2 { encoding, .. }
                if *encoding == Encoding::DELTA_BYTE_ARRAY =>
            {
                *encoding = Encoding::DELTA_BINARY_PACKED
            }
            _ => self.lengths.iter().for_each(|lengths| pages.push_front(lengths.clone())),
        }
        let mut reader = integers::read(pages, Some(&self.column))?;
        let (mut defined, mut repeats, mut lengths) = (Vec::new(), Vec::new(), Vec::new());
        let all = page.num_values() as usize;
        reader.read_records(all, Some(&mut defined), Some(&mut repeats), &mut lengths)?;
        Ok(lengths.iter().map(|length| u64::from(length.unsigned_abs())).sum())
    }
}
