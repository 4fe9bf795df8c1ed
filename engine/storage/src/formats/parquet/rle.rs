//! Decodes Parquet's hybrid of run-length encoding and bit packing, in which pages hold their
//! definition levels and dictionary keys.

use bytes::{Buf, Bytes};
use parquet::errors::{ParquetError, Result};

/// Reads a sequence of integers of one bit width, from start to end.
pub struct RleDecoder {
    data: Bytes,
    width: usize,
    /// The value of the current run of equal values, and how many of them remain.
    repeated: (u32, usize),
    /// The groups of eight values that remain in the current bit-packed run.
    groups: usize,
    /// The values of the last unpacked group that have not been returned yet.
    unread: Vec<u32>,
}

impl RleDecoder {
    pub fn new(data: Bytes, width: u8) -> Result<Self> {
        if width > 32 {
            return Err(ParquetError::General("a page's integers are over 32 bits wide".into()));
        }
        Ok(Self { data, width: width.into(), repeated: (0, 0), groups: 0, unread: Vec::new() })
    }

    /// Skips the next `count` values if they are one run of `value`, and returns whether it did.
    pub fn skip_run_of(&mut self, value: u32, count: usize) -> Result<bool> {
        if count > 0 && self.unread.is_empty() {
            self.start_run()?;
        }
        let is_run = self.unread.is_empty() && self.repeated.0 == value && self.repeated.1 >= count;
        self.repeated.1 -= if is_run { count } else { 0 };
        Ok(is_run)
    }

    pub fn read(&mut self, count: usize) -> Result<Vec<u32>> {
        let mut values = Vec::with_capacity(count + 8);
        values.append(&mut self.unread);
        while values.len() < count {
            self.start_run()?;
            let wanted = count - values.len();
            let (repeats, groups) =
                (self.repeated.1.min(wanted), self.groups.min(wanted.div_ceil(8)));
            values.resize(values.len() + repeats, self.repeated.0);
            self.unpack(groups, &mut values)?;
            (self.repeated.1, self.groups) = (self.repeated.1 - repeats, self.groups - groups);
        }
        self.unread.extend(values.drain(count..));
        Ok(values)
    }

    /// Reads the header of the next run, unless values remain in the current one.
    fn start_run(&mut self) -> Result<()> {
        while self.repeated.1 == 0 && self.groups == 0 {
            let last =
                self.data.iter().take(5).position(|&byte| byte < 0x80).ok_or_else(cut_short)?;
            let digits = self.data[..=last].iter().rev();
            let header = digits.fold(0, |sum, byte| sum << 7 | usize::from(byte & 0x7F));
            self.data.advance(last + 1);
            if header & 1 == 1 {
                self.groups = header >> 1;
            } else {
                let value = self.data.try_get_uint_le(self.width.div_ceil(8));
                self.repeated = (value.map_err(|_| cut_short())? as u32, header >> 1);
            }
        }
        Ok(())
    }

    fn unpack(&mut self, groups: usize, values: &mut Vec<u32>) -> Result<()> {
        let (bytes, start) = (groups * self.width, values.len());
        // Some writers leave out the padding of the last group.
        if groups > 0 && self.width > 0 && self.data.len() <= bytes - self.width {
            return Err(cut_short());
        }
        values.resize(start + 8 * groups, 0);
        macro_rules! with_width {
            ($($width:literal)*) => {
                match self.width {
                    $($width => unpack::<$width>(&self.data, &mut values[start..]),)*
                    _ => {}
                }
            };
        }
        with_width!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32);
        self.data.advance(bytes.min(self.data.len()));
        Ok(())
    }
}

/// Unpacks groups of eight values. With a constant width, each value is one load, shift and mask.
fn unpack<const WIDTH: usize>(data: &[u8], values: &mut [u32]) {
    for (at, group) in values.as_chunks_mut::<8>().0.iter_mut().enumerate() {
        let (rest, mut padded) = (&data[at * WIDTH..], [0; 40]);
        let bytes = rest.first_chunk::<40>().unwrap_or_else(|| {
            padded[..rest.len()].copy_from_slice(rest);
            &padded
        });
        for (at, value) in group.iter_mut().enumerate() {
            let word =
                bytes[at * WIDTH / 8..].first_chunk().map_or(0, |it| u64::from_le_bytes(*it));
            *value = (word >> (at * WIDTH % 8) & ((1 << WIDTH) - 1)) as u32;
        }
    }
}

pub fn cut_short() -> ParquetError {
    ParquetError::EOF("a page lacks the values that it counts".into())
}
