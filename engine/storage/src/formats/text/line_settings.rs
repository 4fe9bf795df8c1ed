//! The settings of Hadoop's line reader, which change where records end and which are dropped.

use memchr::memmem;
use pigbook_data::{Error, Result, RunContext, Warning};
use serde::{Deserialize, Serialize};

use super::lines::with_line_feeds;
use super::{LineReader, MAX_RECORD_BYTES, Quoting, TextSyntax, TokenizedRecords, too_long};

const DELIMITER: &str = "textinputformat.record.delimiter";
/// The current name of the limit on a line's length, and then its older name.
const MAX_LENGTH: [&str; 2] =
    ["mapreduce.input.linerecordreader.line.maxlength", "mapred.linerecordreader.maxlength"];

/// The settings of Hadoop's `LineRecordReader`. A file is read as one split if any is set.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineReaderSettings {
    /// The text that ends a record, in place of a line break.
    pub delimiter: Option<String>,
    /// A record is dropped if it has at least this many bytes, counting its delimiter.
    pub max_length: Option<usize>,
}

impl LineReaderSettings {
    pub fn new<'a>(setting: impl Fn(&str) -> Option<&'a str>) -> Result<Self> {
        let parse = |(key, text): (&str, &str)| {
            let invalid = |_| Error::new(format!("{key} takes a number of bytes, not '{text}'"));
            text.trim().parse::<usize>().map_err(invalid)
        };
        let max_length = MAX_LENGTH.iter().find_map(|&key| Some((key, setting(key)?))).map(parse);
        Ok(Self {
            delimiter: setting(DELIMITER).filter(|it| !it.is_empty()).map(str::to_owned),
            max_length: max_length.transpose()?.filter(|&bytes| bytes <= MAX_RECORD_BYTES),
        })
    }

    pub(super) fn has_delimiter(&self) -> bool {
        self.delimiter.is_some()
    }

    /// Removes the lines that are too long from `text`, which must have its original line ends.
    pub(super) fn without_long_lines(&self, text: Vec<u8>, env: &RunContext) -> Vec<u8> {
        if self.max_length.is_none() {
            return text;
        }
        let is_same_line = |&a: &u8, &b: &u8| a != b'\n' && (a != b'\r' || b == b'\n');
        let kept = text.chunk_by(is_same_line).filter(|line| self.keeps(line, env));
        // Otherwise a CR before a dropped line and an LF after it would become one line end.
        kept.flat_map(|line| with_line_feeds(line.to_vec())).collect()
    }

    /// Reads the next records that end in the delimiter, about `bytes` in total, and splits them
    /// into fields. `rest` holds the start of a record from one call to the next.
    pub(super) fn read_delimited(
        &self,
        lines: &mut LineReader,
        rest: &mut Vec<u8>,
        syntax: TextSyntax,
        bytes: usize,
    ) -> Result<Option<TokenizedRecords>> {
        if syntax.quoting != Quoting::None {
            let message = format!("the CSV loaders do not support the setting {DELIMITER}");
            return Err(Error::new(message).hint("use PigStorage, or SET it to ''"));
        }
        let delimiter = self.delimiter.as_deref().unwrap_or("\n").as_bytes();
        let mut table = TokenizedRecords::default();
        while table.is_empty() {
            if rest.len() > MAX_RECORD_BYTES {
                return Err(too_long(lines.file()).hint(format!("check the setting {DELIMITER}")));
            }
            // The amount doubles within a long record, so that it is searched only a few times.
            let is_last = lines.read_bytes(bytes.max(rest.len()), rest)? == 0;
            let ends = memmem::find_iter(rest, delimiter).map(|at| (at, at + delimiter.len()));
            let mut start = 0;
            for (end, next) in ends.chain(is_last.then_some((rest.len(), rest.len()))) {
                if start < next && self.keeps(&rest[start..next], lines.env()) {
                    let is_separator =
                        |&byte: &u8| byte == syntax.delimiter && syntax != TextSyntax::LINES;
                    rest[start..end].split(is_separator).for_each(|field| table.push_field(field));
                    table.end_row(table.len());
                }
                start = next;
            }
            rest.drain(..start);
            if is_last {
                break;
            }
        }
        Ok((!table.is_empty()).then_some(table))
    }

    fn keeps(&self, record: &[u8], env: &RunContext) -> bool {
        let Some(limit) = self.max_length.filter(|&limit| record.len() >= limit) else {
            return true;
        };
        let warning = Warning::new(format!("a line of {limit} bytes or more was dropped"));
        env.warnings.add(warning.hint(format!("that is the setting {}", MAX_LENGTH[0])));
        false
    }
}
