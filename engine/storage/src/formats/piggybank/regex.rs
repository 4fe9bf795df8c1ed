//! MyRegExLoader and the Apache log loaders. Each capture group of a line's first match is a field.

use std::sync::Arc;

use pigbook_data::regex::{JavaRegex, MatchScope};
use pigbook_data::text::excerpt;
use pigbook_data::{Error, Result, Warning};

use crate::chunk::chunks;
use crate::formats::text::{TextBlock, TextBlockReader, TextColumns, TokenizedRecords};
use crate::interface::{FormatDeclaration, InputCapabilities, InputFormat, ScanRequest, loader};
use crate::{Chunks, InputFile};

pub static DECLARATION: FormatDeclaration = FormatDeclaration {
    loaders: &[
        loader("MyRegExLoader", 1, |words| Ok(Arc::new(RegexLoader::parse(words)?))),
        loader("CommonLogLoader", 0, |_| Ok(Arc::new(RegexLoader::common_log()))),
        loader("CombinedLogLoader", 0, |_| Ok(Arc::new(RegexLoader::combined_log()))),
    ],
    storers: &[],
    self_describing: None,
    help: HELP,
};

const HELP: &str = r"MyRegExLoader('pattern')
CommonLogLoader()
CombinedLogLoader()

Load a field for each group of a pattern, or for each part of a line in a web server's log.

Example:
  pairs = LOAD 'pairs.txt' USING MyRegExLoader('(\\w+)=(\\d+)');";

/// The patterns of an Apache log line's first fields: address, identity, user and bracketed time.
const LOG_START: [&str; 4] = [WORD, WORD, WORD, r".(\S+\s+\S+)."];
const WORD: &str = r"(\S+)";

#[derive(Clone, Debug)]
pub struct RegexLoader {
    pub pattern: String,
}

impl RegexLoader {
    pub fn parse(arguments: &[&str]) -> Result<Self> {
        let Some(pattern) = arguments.first() else {
            return Err(Error::new("MyRegExLoader needs a pattern, with a group for each field"));
        };
        // Piggybank unescapes `\\` once more, after Pig Latin's own unescaping of the string.
        let loader = Self { pattern: pattern.replace(r"\\", r"\") };
        loader.compile().map(|_| loader)
    }

    pub fn common_log() -> Self {
        Self::log(&[r".(\S+)", WORD, r"(\S+.\S+).", WORD, WORD])
    }

    pub fn combined_log() -> Self {
        Self::log(&[
            r#""(\S+)"#,
            "(.+?)",
            r#"(HTTP[^"]+)""#,
            WORD,
            WORD,
            r#""([^"]*)""#,
            r#""(.*)""#,
        ])
    }

    fn log(rest: &[&str]) -> Self {
        Self { pattern: format!("^{}$", [&LOG_START, rest].concat().join(r"\s+")) }
    }

    fn compile(&self) -> Result<JavaRegex> {
        JavaRegex::new(&self.pattern, MatchScope::Anywhere).map_err(Error::new)
    }
}

impl InputFormat for RegexLoader {
    fn read(&self, scan: ScanRequest) -> Result<Chunks> {
        let (mut pattern, schema) = (self.compile()?, scan.schema.clone());
        let blocks = TextBlockReader::lines(&scan)?;
        let batches = blocks.map(move |block| {
            let block = block?;
            let (table, bytes) = (groups(&mut pattern, &block)?, block.bytes);
            Ok((TextColumns::new(TextBlock { table, ..block }, &schema, false), bytes))
        });
        Ok(chunks(batches, scan.chunk_rows))
    }

    fn is_splittable(&self, file: &InputFile) -> bool {
        !file.is_compressed()
    }

    fn capabilities(&self) -> InputCapabilities {
        InputCapabilities { reads_lines: true, reads_text: true, ..InputCapabilities::default() }
    }
}

fn groups(pattern: &mut JavaRegex, block: &TextBlock) -> Result<TokenizedRecords> {
    let (mut table, mut skipped) = (TokenizedRecords::default(), Vec::new());
    for row in 0..block.table.len() {
        let line = String::from_utf8_lossy(block.table.record(row));
        let is_found = pattern
            .capture(&line)
            .map_err(|cause| Error::new(format!("{cause} ({})", block.describe_row(row))))?;
        if !is_found {
            skipped.extend((!line.trim().is_empty()).then_some(row));
            continue;
        }
        for group in 1..=pattern.group_count() {
            table.push_field(pattern.group(&line, group).unwrap_or_default().as_bytes());
        }
        table.end_row(row);
    }
    if !skipped.is_empty() {
        let example = |&row: &usize| {
            format!("{} ({})", excerpt(block.table.record(row)), block.describe_row(row))
        };
        let warning = Warning::new("lines that do not match the loader's pattern were left out")
            .hint("load the lines USING TextLoader() to look at them");
        let warning = warning.count(skipped.len()).examples(skipped.iter().map(example));
        block.origin.env().warnings.add(warning);
    }
    Ok(table)
}
