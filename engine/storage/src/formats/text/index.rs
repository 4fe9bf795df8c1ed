//! Finds delimiters and line ends with SIMD, 64 bytes at a time, as the bits of a `u64`.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::{Quoting, TextSyntax, TokenizedRecords};

const LANES: usize = 64;

/// Locates the fields in whole lines of unquoted text, where only `delimiter` and LF are special.
pub fn plain(text: Vec<u8>, delimiter: u8) -> TokenizedRecords {
    if delimiter == b'\n' {
        let mut table = TokenizedRecords::default();
        table.starts.extend(memchr::memchr_iter(b'\n', &text).map(|end| end as u32 + 1));
        table.rows.extend(1..table.starts.len() as u32);
        return TokenizedRecords { text, ..table };
    }
    let mut table = table_for(&text);
    for_each_window(
        &text,
        [delimiter, b'\n'],
        #[inline(always)]
        |offset, [delimiters, line_ends]| {
            add(&mut table, offset, delimiters | line_ends, line_ends);
            true
        },
    );
    TokenizedRecords { text, ..table }
}

/// Locates the fields in whole lines whose quotes only enclose entire fields, which all dialects
/// read alike. Returns them with the number of lines. Any other text is returned as the error, for
/// the slower parser.
pub fn quoted(text: Vec<u8>, syntax: TextSyntax) -> Result<(TokenizedRecords, usize), Vec<u8>> {
    let mut table = table_for(&text);
    let inner_lines = scan_quoted(
        &text,
        syntax,
        #[inline(always)]
        |offset, field_ends, row_ends| add(&mut table, offset, field_ends, row_ends),
    );
    let Some(inner_lines) = inner_lines else { return Err(text) };
    let lines = table.len() + inner_lines;
    Ok((TokenizedRecords { text, quoted: true, has_line_breaks: inner_lines > 0, ..table }, lines))
}

/// Returns the number of lines in text that [`quoted`] would accept, without locating its fields.
pub fn count_quoted_lines(text: &[u8], syntax: TextSyntax) -> Option<usize> {
    let mut rows = 0;
    let found = |_, _, row_ends: u64| rows += row_ends.count_ones() as usize;
    scan_quoted(text, syntax, found).map(|inner_lines| rows + inner_lines)
}

/// Calls `found` with the offset of each window, and the ends of fields and of rows in it. Returns
/// the number of line breaks inside quotes, or `None` if some quote does not enclose a whole field.
#[inline]
fn scan_quoted(
    text: &[u8],
    syntax: TextSyntax,
    mut found: impl FnMut(u32, u64, u64),
) -> Option<usize> {
    let mut inner_lines = 0;
    // Flags for the previous window's last byte, in bit 0: it was inside quotes, ended a field, or
    // was a closing quote.
    let (mut was_inside, mut was_end, mut was_closing) = (0u64, 1u64, 0u64);
    let regular = for_each_window(
        text,
        [b'"', syntax.delimiter, b'\n'],
        #[inline(always)]
        |offset, [quotes, delimiters, line_feeds]| {
            let inside = prefix_parity(quotes) ^ was_inside.wrapping_neg();
            let (opening, closing) = (quotes & inside, quotes & !inside);
            let ends = (delimiters | line_feeds) & !inside;
            let field_starts = ends << 1 | was_end;
            let mut odd = opening & !field_starts | (closing << 1 | was_closing) & !ends;
            odd |= match syntax.quoting {
                Quoting::Excel | Quoting::Unescaped => line_feeds & inside,
                Quoting::CsvLoader => line_feeds & (inside | field_starts),
                _ => 0,
            };
            (was_inside, was_end, was_closing) = (inside >> 63, ends >> 63, closing >> 63);
            if line_feeds & inside != 0 {
                inner_lines += (line_feeds & inside).count_ones() as usize;
            }
            found(offset, ends, line_feeds & !inside);
            odd == 0
        },
    );
    (regular && was_inside == 0).then_some(inner_lines)
}

fn table_for(text: &[u8]) -> TokenizedRecords {
    let mut table = TokenizedRecords::default();
    table.starts.reserve(text.len() / 8);
    table.rows.reserve(text.len() / 32);
    table
}

/// Calls `visit` with the offset of each 64-byte window of `text`, and a mask of where each of the
/// `wanted` bytes is in it. Stops and returns false if `visit` does.
///
/// The loop is compiled for each generation of CPUs, whose instructions for counting bits matter as
/// much as their wider vectors. `visit` gains from those only if it is inlined.
#[inline(always)]
fn for_each_window<const N: usize>(
    text: &[u8],
    wanted: [u8; N],
    mut visit: impl FnMut(u32, [u64; N]) -> bool,
) -> bool {
    let (whole, rest) = text.as_chunks::<LANES>();
    let mut last = [0; LANES];
    last[..rest.len()].copy_from_slice(rest);
    dispatch!(Level::new(), simd => {
        for at in 0..=whole.len() {
            let (bytes, filled) =
                whole.get(at).map_or((&last, (1 << rest.len()) - 1), |it| (it, !0));
            let (window, mut masks) = (u8x64::load_array(simd, *bytes), [0; N]);
            for (mask, &byte) in masks.iter_mut().zip(&wanted) {
                *mask = window.simd_eq(u8x64::splat(simd, byte)).to_bitmask() & filled;
            }
            if !visit((at * LANES) as u32, masks) {
                return false;
            }
        }
        true
    })
}

#[inline(always)]
fn add(table: &mut TokenizedRecords, offset: u32, field_ends: u64, mut row_ends: u64) {
    let known = table.starts.len();
    while row_ends != 0 {
        let through_this = row_ends ^ (row_ends - 1);
        table.rows.push(known as u32 - 1 + (field_ends & through_this).count_ones());
        row_ends &= row_ends - 1;
    }
    // Offsets are written eight at a time and the surplus is truncated, which avoids an
    // unpredictable branch.
    let mut ends = field_ends;
    while ends != 0 {
        let mut group = [0; 8];
        for start in &mut group {
            *start = offset + ends.trailing_zeros() + 1;
            ends &= ends.wrapping_sub(1);
        }
        table.starts.extend_from_slice(&group);
    }
    table.starts.truncate(known + field_ends.count_ones() as usize);
}

/// Returns the prefix XOR: bit N is set if an odd number of bits 0 to N are set. This marks the
/// bytes inside quotes.
#[inline]
fn prefix_parity(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].iter().fold(bits, |bits, shift| bits ^ bits << shift)
}
