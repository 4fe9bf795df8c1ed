//! Decodes a column chunk that has no nesting, a range of rows at a time.
//!
//! The `parquet` crate must be told before a row group which rows to skip, and it replaces
//! dictionary keys by their values. This reader skips whatever it is not asked for, and keeps the keys.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayData, ArrayRef, LargeBinaryArray, UInt32Array, make_array, new_null_array,
};
use arrow::buffer::{Buffer, NullBuffer, OffsetBuffer};
use arrow::compute::{concat, take};
use arrow::datatypes::DataType;
use bytes::{Buf, Bytes};
use parquet::basic::Encoding;
use parquet::column::page::{Page, PageReader};
use parquet::errors::{ParquetError, Result};

use super::rle::{RleDecoder, cut_short};

/// The values of consecutive rows.
pub enum DecodedRows {
    /// An index into [`FlatColumnReader::dictionary`] for each row.
    Keys(UInt32Array),
    Values(ArrayRef),
}

pub struct FlatColumnReader {
    pages: Box<dyn PageReader>,
    /// A type of fixed width, or `LargeBinary`.
    data_type: DataType,
    is_nullable: bool,
    /// The values of the dictionary page, if there is one, and then a null.
    pub dictionary: ArrayRef,
    page: Option<DataPageDecoder>,
    /// The next row that the reader would decode.
    pub position: usize,
}

/// What remains of the current data page.
struct DataPageDecoder {
    rows: usize,
    definition_levels: Option<RleDecoder>,
    /// The dictionary keys, or `None` if `plain` holds the values themselves.
    keys: Option<RleDecoder>,
    plain: Bytes,
}

impl FlatColumnReader {
    pub fn open(
        mut pages: Box<dyn PageReader>,
        data_type: DataType,
        is_nullable: bool,
    ) -> Result<Self> {
        let mut dictionary = new_null_array(&data_type, 1);
        if pages.peek_next_page()?.is_some_and(|page| page.is_dict)
            && let Some(Page::DictionaryPage { mut buf, num_values, .. }) = pages.get_next_page()?
        {
            dictionary =
                concat(&[&plain(&mut buf, num_values as usize, &data_type)?, &dictionary])?;
        }
        Ok(Self { pages, data_type, is_nullable, dictionary, page: None, position: 0 })
    }

    /// Decodes `rows`, which must not start before [`Self::position`]. A page that ends before them
    /// is neither read nor decompressed.
    pub fn read(&mut self, rows: Range<usize>) -> Result<DecodedRows> {
        const MAX_SKIPPED_ROWS: usize = 8192;
        while let gap @ 1.. = rows.start - self.position {
            let page_rows = match &self.page {
                Some(page) => page.rows,
                None => self
                    .pages
                    .peek_next_page()?
                    .and_then(|it| it.num_levels)
                    .ok_or_else(missing_rows)?,
            };
            if page_rows > gap {
                self.read_from_page(gap.min(MAX_SKIPPED_ROWS))?;
                continue;
            }
            if self.page.take().is_none() {
                self.pages.skip_next_page()?;
            }
            self.position += page_rows;
        }
        let mut pieces = Vec::new();
        while self.position < rows.end {
            pieces.push(self.read_from_page(rows.end - self.position)?);
        }
        if pieces.len() == 1 {
            return Ok(pieces.remove(0));
        }
        let keys = pieces.iter().map(|piece| match piece {
            DecodedRows::Keys(keys) => Some(&keys.values()[..]),
            DecodedRows::Values(_) => None,
        });
        if let Some(keys) = keys.collect::<Option<Vec<_>>>() {
            return Ok(DecodedRows::Keys(keys.concat().into()));
        }
        let values = pieces.into_iter().map(|piece| match piece {
            DecodedRows::Keys(keys) => take(&self.dictionary, &keys, None),
            DecodedRows::Values(values) => Ok(values),
        });
        let values = values.collect::<Result<Vec<_>, _>>()?;
        Ok(DecodedRows::Values(concat(&Vec::from_iter(values.iter().map(|it| &**it)))?))
    }

    /// Fails if the column has rows after [`Self::position`].
    pub fn check_end(&mut self) -> Result<()> {
        let next = self.pages.peek_next_page()?.and_then(|page| page.num_levels);
        if self.page.is_some() || next.is_some_and(|rows| rows > 0) {
            Err(missing_rows())
        } else {
            Ok(())
        }
    }

    /// Decodes up to `limit` rows of the current page, or else of the next one.
    fn read_from_page(&mut self, limit: usize) -> Result<DecodedRows> {
        let mut page = match self.page.take() {
            Some(page) => page,
            None => DataPageDecoder::new(
                self.pages.get_next_page()?.ok_or_else(missing_rows)?,
                self.is_nullable,
            )?,
        };
        let rows = page.rows.min(limit);
        let nulls = page.nulls(rows)?;
        let present = rows - nulls.as_ref().map_or(0, NullBuffer::null_count);
        let decoded = match &mut page.keys {
            Some(keys) => {
                let (keys, null) = (keys.read(present)?, self.dictionary.len() as u32 - 1);
                if keys.iter().fold(false, |any, &key| any | (key >= null)) {
                    return Err(ParquetError::General("a key is outside its dictionary".into()));
                }
                DecodedRows::Keys(match &nulls {
                    Some(nulls) => spread(keys, nulls, null).into(),
                    None => keys.into(),
                })
            }
            None => {
                let values = plain(&mut page.plain, present, &self.data_type)?;
                DecodedRows::Values(match nulls {
                    Some(_) if present == 0 => new_null_array(&self.data_type, rows),
                    Some(nulls) => {
                        let places = spread(0..present as u32, &nulls, 0);
                        take(&values, &UInt32Array::new(places.into(), Some(nulls)), None)?
                    }
                    None => values,
                })
            }
        };
        (page.rows, self.position) = (page.rows - rows, self.position + rows);
        self.page = Some(page).filter(|page| page.rows > 0);
        Ok(decoded)
    }
}

impl DataPageDecoder {
    fn new(page: Page, is_nullable: bool) -> Result<Self> {
        let (rows, encoding, mut plain) =
            (page.num_values() as usize, page.encoding(), page.buffer().clone());
        let unlisted = || ParquetError::General("a page's encoding is not in the footer".into());
        let (skipped, level_bytes) = match page {
            Page::DataPage { .. } if !is_nullable => (0, 0),
            Page::DataPage { def_level_encoding: Encoding::RLE, .. } => {
                (0, plain.try_get_u32_le().map_err(|_| cut_short())?)
            }
            Page::DataPageV2 { rep_levels_byte_len, def_levels_byte_len, .. } => {
                (rep_levels_byte_len as usize, def_levels_byte_len)
            }
            _ => return Err(unlisted()),
        };
        let levels = split_off(&mut plain, skipped + level_bytes as usize)?.slice(skipped..);
        let definition_levels = is_nullable.then(|| RleDecoder::new(levels, 1)).transpose()?;
        let keys = match encoding {
            Encoding::PLAIN => None,
            Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY => {
                // A page of nulls may have no bytes at all.
                let width = plain.try_get_u8().unwrap_or(0);
                Some(RleDecoder::new(std::mem::take(&mut plain), width)?)
            }
            _ => return Err(unlisted()),
        };
        Ok(Self { rows, definition_levels, keys, plain })
    }

    /// Reads which of the next rows are null. Returns `None` if none is.
    fn nulls(&mut self, rows: usize) -> Result<Option<NullBuffer>> {
        let Some(levels) = &mut self.definition_levels else { return Ok(None) };
        if levels.skip_run_of(1, rows)? {
            return Ok(None);
        }
        let nulls = NullBuffer::from_iter(levels.read(rows)?.into_iter().map(|level| level == 1));
        Ok(Some(nulls).filter(|nulls| nulls.null_count() > 0))
    }
}

/// Takes `count` values in the PLAIN encoding from the start of `data`.
fn plain(data: &mut Bytes, count: usize, data_type: &DataType) -> Result<ArrayRef> {
    if let Some(width) = data_type.primitive_width() {
        let values = Buffer::from(&split_off(data, count * width)?[..]);
        return Ok(make_array(
            ArrayData::builder(data_type.clone()).len(count).add_buffer(values).build()?,
        ));
    }
    // Each value starts with its length. The first pass finds the offsets, and so the total size.
    let (mut offsets, mut total) = (Vec::with_capacity(count.min(data.len()) + 1), 0);
    offsets.push(0);
    for at in 0..count {
        let length =
            data.get(total + 4 * at..).and_then(<[u8]>::first_chunk).ok_or_else(cut_short)?;
        total += u32::from_le_bytes(*length) as usize;
        offsets.push(total as i64);
    }
    let (encoded, mut bytes) = (split_off(data, total + 4 * count)?, Vec::with_capacity(total));
    for (at, ends) in (1..).zip(offsets.windows(2)) {
        bytes.extend_from_slice(&encoded[ends[0] as usize + 4 * at..ends[1] as usize + 4 * at]);
    }
    Ok(Arc::new(LargeBinaryArray::new(
        OffsetBuffer::new(offsets.into()),
        Buffer::from_vec(bytes),
        None,
    )))
}

/// Returns `numbers` in the places of the rows that are not null, and `filler` in the others.
fn spread(numbers: impl IntoIterator<Item = u32>, nulls: &NullBuffer, filler: u32) -> Vec<u32> {
    let mut all = vec![filler; nulls.len()];
    nulls.valid_indices().zip(numbers).for_each(|(row, number)| all[row] = number);
    all
}

fn split_off(data: &mut Bytes, count: usize) -> Result<Bytes> {
    (count <= data.len()).then(|| data.split_to(count)).ok_or_else(cut_short)
}

pub fn missing_rows() -> ParquetError {
    ParquetError::General("it does not hold the rows that its footer counts".into())
}
