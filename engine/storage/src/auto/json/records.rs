//! Splits a JSON file into records. A record is a line, an element of a top-level array, or a
//! top-level object.

use std::ops::Range;
use std::sync::Arc;

use pigbook_data::{Error, Result, RunContext};
use pigbook_filesystem::read_decompressed_prefix;

use super::nested::{self, MAX_VALUES};
use crate::InputFile;
use crate::auto::table::is_empty_row;
use crate::auto::{AutoStorageOptions, not_utf8_error};
use crate::formats::json::tokens::{JsonErrorMessage, JsonToken, JsonTokenizer, NOT_UTF8};
use crate::formats::text::{TextBlock, TextBlockReader, TextSyntax};

/// The size limit for a JSON file that is not JSON Lines, since such a file is read into memory
/// whole.
const MAX_DOCUMENT_BYTES: u64 = 512 << 20;

/// A batch of JSON records that have been located but not yet converted to rows.
pub enum UnparsedJsonRecords {
    Lines(TextBlock),
    /// Records of a document, as byte ranges. `start` is the batch's byte offset and line number,
    /// from which the records' line numbers are computed.
    Items {
        document: Arc<JsonDocument>,
        spans: Vec<Range<usize>>,
        bytes: u64,
        start: (usize, usize),
    },
}

/// The whole text of a JSON file that is not JSON Lines, decoded to UTF-8.
pub struct JsonDocument {
    text: Vec<u8>,
    file: InputFile,
}

/// Returns whether the file is JSON Lines, judging by whether its first line is a whole record. The
/// extension is ignored.
pub fn is_json_lines(auto: &AutoStorageOptions, file: &InputFile) -> Result<bool> {
    let start = decode_to_utf8(auto, file, read_decompressed_prefix(file, 64 << 10)?)?;
    let mut lines = start.trim_ascii_start().split(|byte| b"\r\n".contains(byte));
    let first = lines.next().unwrap_or_default();
    // A `}` at the end of the first line may close only a nested object, so check what follows it.
    let goes_on = lines.clone().flatten().find(|byte| !byte.is_ascii_whitespace());
    let is_closed =
        first.trim_ascii_end().ends_with(b"}") && !goes_on.is_some_and(|it| b",}]".contains(it));
    Ok(first.starts_with(b"{") && (lines.next().is_none() || is_closed))
}

pub fn batches(
    auto: &AutoStorageOptions,
    file: &InputFile,
    range: Range<u64>,
    rows: usize,
    env: &RunContext,
) -> Result<Box<dyn Iterator<Item = Result<UnparsedJsonRecords>> + Send>> {
    if is_json_lines(auto, file)? {
        let encoding = auto.encoding_of(file)?;
        let blocks = TextBlockReader::open(file, range, TextSyntax::LINES, encoding, rows, env)?;
        return Ok(Box::new(blocks.map(|block| {
            let mut block = block?;
            block.table = block.table.retain(|table, row| !is_empty_row(table, row));
            Ok(UnparsedJsonRecords::Lines(block))
        })));
    }
    let text = read_decompressed_prefix(file, MAX_DOCUMENT_BYTES + 1)?;
    if text.len() as u64 > MAX_DOCUMENT_BYTES {
        let error =
            file.unreadable("it is a JSON document of more than 512 MiB, which is the limit");
        return Err(error.hint("write it as JSON Lines, with one object a line"));
    }
    let document =
        Arc::new(JsonDocument { text: decode_to_utf8(auto, file, text)?, file: file.clone() });
    let (mut items, env) =
        (JsonDocumentCursor { document, at: 0, line: 0, is_in_array: false, rows }, env.clone());
    Ok(Box::new(std::iter::from_fn(move || items.next(&env).transpose())))
}

fn decode_to_utf8(
    auto: &AutoStorageOptions,
    file: &InputFile,
    mut bytes: Vec<u8>,
) -> Result<Vec<u8>> {
    if let Some(encoding) = auto.encoding_of(file)? {
        return Ok(encoding.decode(&bytes).0.into_owned().into_bytes());
    }
    if bytes.starts_with(b"\xEF\xBB\xBF") {
        bytes.drain(..3);
    }
    Ok(bytes)
}

/// A cursor that reads batches of records from a JSON document.
struct JsonDocumentCursor {
    document: Arc<JsonDocument>,
    at: usize,
    /// The zero-based line number of the byte offset `at`.
    line: usize,
    is_in_array: bool,
    rows: usize,
}

impl JsonDocumentCursor {
    fn next(&mut self, env: &RunContext) -> Result<Option<UnparsedJsonRecords>> {
        const BATCH_BYTES: usize = 4 << 20;
        let document = self.document.clone();
        let mut tokens = JsonTokenizer::new(&document.text, document.text.len())
            .lenient()
            .resume(self.at, self.is_in_array);
        let mut spans = Vec::new();
        while spans.len() < self.rows
            && (spans.is_empty() || tokens.offset() - self.at < BATCH_BYTES)
        {
            env.check_interrupt()?;
            match self.next_record_span(&mut tokens) {
                Ok(Some(span)) => spans.push(span),
                Ok(None) => break,
                Err(fault) => {
                    let place = document.describe_line((self.at, self.line), tokens.offset());
                    return Err(invalid_json_error(fault, &place));
                }
            }
        }
        let share = |at: usize| at as u64 * document.file.bytes / document.text.len().max(1) as u64;
        let bytes = share(tokens.offset()) - share(self.at);
        let start = (self.at, self.line);
        (self.at, self.line) = (tokens.offset(), document.line(start, tokens.offset()));
        Ok((!spans.is_empty()).then_some(UnparsedJsonRecords::Items {
            document,
            spans,
            bytes,
            start,
        }))
    }

    fn next_record_span(
        &mut self,
        tokens: &mut JsonTokenizer,
    ) -> Result<Option<Range<usize>>, JsonErrorMessage> {
        loop {
            match tokens.advance()? {
                None => return Ok(None),
                Some(JsonToken::StartArray) if !self.is_in_array => self.is_in_array = true,
                Some(JsonToken::EndArray) => self.is_in_array = false,
                Some(JsonToken::StartObject) => {
                    let start = tokens.offset() - 1;
                    nested::skip(JsonToken::StartObject, tokens)?;
                    return Ok(Some(start..tokens.offset()));
                }
                Some(_) => return Err("a record is not an object"),
            }
        }
    }
}

impl JsonDocument {
    /// Returns the line number of `offset`, counting on from an earlier offset whose line is known.
    fn line(&self, (start, line): (usize, usize), offset: usize) -> usize {
        let between = self.text.get(start..offset.min(self.text.len())).unwrap_or_default();
        line + memchr::memchr_iter(b'\n', between).count()
    }

    fn describe_line(&self, start: (usize, usize), offset: usize) -> String {
        format!("{} line {}", self.file.name, self.line(start, offset) + 1)
    }
}

impl UnparsedJsonRecords {
    pub fn len(&self) -> usize {
        match self {
            Self::Lines(block) => block.table.len(),
            Self::Items { spans, .. } => spans.len(),
        }
    }

    pub fn bytes(&self) -> u64 {
        match self {
            Self::Lines(block) => block.bytes,
            Self::Items { bytes, .. } => *bytes,
        }
    }

    /// Calls `read` with the tokens of a record, after its opening brace. A syntax error anywhere
    /// in the record replaces any error from `read`.
    #[inline]
    pub fn read(
        &self,
        at: usize,
        read: impl FnOnce(&mut JsonTokenizer) -> Result<()>,
    ) -> Result<()> {
        let (padded, length) = match self {
            Self::Lines(block) => (block.table.text_from(at), block.table.record(at).len()),
            Self::Items { document, spans, .. } => {
                (&document.text[spans[at].start..], spans[at].len())
            }
        };
        let check = || {
            check_record(JsonTokenizer::new(padded, length).lenient())
                .map_err(|fault| invalid_json_error(fault, &self.describe_row(at)))
        };
        if length > MAX_VALUES {
            check()?;
        }
        let mut tokens = JsonTokenizer::new(padded, length).lenient();
        if tokens.advance() != Ok(Some(JsonToken::StartObject)) {
            return check();
        }
        match read(&mut tokens) {
            Ok(()) if tokens.advance() == Ok(None) => Ok(()),
            outcome => check().and(outcome),
        }
    }

    pub fn describe_row(&self, at: usize) -> String {
        match self {
            Self::Lines(block) => block.describe_row(at),
            Self::Items { document, spans, start, .. } => {
                document.describe_line(*start, spans[at].start)
            }
        }
    }
}

/// Checks that `tokens` are exactly one JSON object.
#[cold]
fn check_record(mut tokens: JsonTokenizer) -> Result<(), JsonErrorMessage> {
    let first = tokens.advance()?;
    first.map(|first| nested::skip(first, &mut tokens)).transpose()?;
    match (first, tokens.advance()) {
        (Some(JsonToken::StartObject), Ok(None)) => Ok(()),
        (Some(JsonToken::StartObject), _) => Err("more text follows the object"),
        _ => Err("a record is not an object"),
    }
}

fn invalid_json_error(fault: JsonErrorMessage, place: &str) -> Error {
    if fault == NOT_UTF8 {
        return not_utf8_error(place);
    }
    Error::new(format!("{place} cannot be read as JSON: {fault}"))
        .hint("AutoStorage reads one object a line, or one array of objects, with no comments")
}
