//! Recognises the commonest JSON tokens with SIMD. The tokenizer reads the others byte by byte, and
//! also those that are too near the end of a block to fill a vector.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use wide::u8x16;

use super::tokens::JsonToken;

/// A key that is expected in an object, in a form that is quick to compare with JSON text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct JsonKey {
    /// The key in its quotes, and then a colon.
    written: String,
    /// The start of `written`, padded with zeros.
    head: [u8; 16],
    /// One bit for each byte of `head` that is not padding.
    filled: u32,
}

impl JsonKey {
    pub fn new(key: &str) -> Self {
        let written = format!("{}:", serde_json::Value::from(key));
        let head: [u8; 16] =
            std::array::from_fn(|at| written.as_bytes().get(at).copied().unwrap_or(0));
        Self { filled: (1 << written.len().min(head.len())) - 1, written, head }
    }

    #[inline]
    pub(super) fn written_len(&self) -> usize {
        self.written.len()
    }

    /// Returns whether `text` starts with this key and its colon.
    #[inline(always)]
    pub(super) fn starts(&self, text: &[u8]) -> bool {
        match text.first_chunk::<16>() {
            Some(head) if self.written.len() <= head.len() => {
                let same = u8x16::from_array(*head).simd_eq(u8x16::from_array(self.head));
                same.to_bitmask() & self.filled == self.filled
            }
            _ => text.starts_with(self.written.as_bytes()),
        }
    }
}

/// Returns a number of leading bytes that are printable ASCII, and not a quote or a backslash.
#[inline(always)]
pub(super) fn plain_ascii(text: &[u8]) -> usize {
    let mut length = 0;
    while let Some(window) = text[length..].first_chunk() {
        let bytes = u8x16::from_array(*window);
        let is = |byte: u8| bytes.simd_eq(u8x16::splat(byte));
        let others = (is(b'"') | is(b'\\') | !within(bytes, b' '..=b'~')).to_bitmask();
        if others != 0 {
            return length + others.trailing_zeros() as usize;
        }
        length += window.len();
    }
    length
}

/// Returns the length and kind of the number that starts `text`, without any exponent. At most
/// 16 bytes are read, so the caller must check that the number ends there.
#[inline(always)]
pub(super) fn plain_number(text: &[u8]) -> Option<(usize, JsonToken)> {
    let window = text.first_chunk()?;
    let digits = within(u8x16::from_array(*window), b'0'..=b'9').to_bitmask();
    let digits_from = |at: usize| (digits >> at).trailing_ones() as usize;
    let sign = usize::from(window[0] == b'-');
    let whole = digits_from(sign);
    if whole == 0 || (window[sign] == b'0' && whole > 1) {
        return None;
    }
    if window.get(sign + whole) != Some(&b'.') {
        return Some((sign + whole, JsonToken::Integer));
    }
    let fraction = digits_from(sign + whole + 1);
    (fraction > 0).then_some((sign + whole + 1 + fraction, JsonToken::Decimal))
}

/// Marks the bytes in `range`.
#[inline(always)]
fn within(bytes: u8x16, range: RangeInclusive<u8>) -> u8x16 {
    let offsets = bytes - u8x16::splat(*range.start());
    offsets.min(u8x16::splat(range.end() - range.start())).simd_eq(offsets)
}
