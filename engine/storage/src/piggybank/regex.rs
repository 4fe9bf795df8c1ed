//! MyRegExLoader and the Apache log loaders: a field for each group of a line's first match.

use fancy_regex::Regex;
use pigbook_data::text::excerpt;
use pigbook_data::{Error, Result, Warning};
use serde::{Deserialize, Serialize};

use crate::Chunks;
use crate::chunk::chunks;
use crate::loader::Scan;
use crate::text::{Block, Records, Syntax, Table, TextColumns};

/// Address, identity, user and the time between its brackets.
const LOG_START: [&str; 4] = [WORD, WORD, WORD, r".(\S+\s+\S+)."];
const WORD: &str = r"(\S+)";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RegexLoader {
    pattern: String,
}

impl RegexLoader {
    pub fn parse(arguments: &[&str]) -> Result<Self> {
        let Some(pattern) = arguments.first() else {
            return Err(Error::new("MyRegExLoader needs a pattern, with a group for each field"));
        };
        // Piggybank halves the backslashes once more than the script's own escapes do.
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

    pub fn read(&self, scan: Scan) -> Result<Chunks> {
        let (regex, schema) = (self.compile()?, scan.schema.clone());
        let blocks =
            Records::open(scan.file, scan.range, Syntax::LINES, None, scan.chunk_rows, scan.env)?;
        let batches = blocks.map(move |block| {
            let block = block?;
            let (table, bytes) = (groups(&regex, &block)?, block.bytes);
            Ok((TextColumns::new(Block { table, ..block }, &schema, false), bytes))
        });
        Ok(chunks(batches, scan.chunk_rows))
    }

    fn compile(&self) -> Result<Regex> {
        Regex::new(&with_ascii_classes(&self.pattern)).map_err(|cause| {
            Error::new(format!("'{}' is not a valid regular expression: {cause}", self.pattern))
        })
    }
}

fn groups(regex: &Regex, block: &Block) -> Result<Table> {
    let (mut table, mut skipped) = (Table::default(), Vec::new());
    for row in 0..block.table.len() {
        let line = String::from_utf8_lossy(block.table.record(row));
        let found = regex.captures(&*line).map_err(|cause| {
            Error::new(format!("the pattern gave up on {}: {cause}", block.place(row)))
        })?;
        let Some(groups) = found else {
            skipped.extend((!line.trim().is_empty()).then_some(row));
            continue;
        };
        for group in groups.iter().skip(1) {
            table.push_field(group.map_or("", |group| group.as_str()).as_bytes());
        }
        table.end_row(row);
    }
    if !skipped.is_empty() {
        let example =
            |&row: &usize| format!("{} ({})", excerpt(block.table.record(row)), block.place(row));
        let warning = Warning::new("lines that do not match the loader's pattern were left out")
            .hint("load the lines USING TextLoader() to look at them");
        block
            .origin
            .env()
            .warnings
            .add(warning.count(skipped.len()).examples(skipped.iter().map(example)));
    }
    Ok(table)
}

/// Java's `\d`, `\s` and `\w` know only ASCII.
fn with_ascii_classes(pattern: &str) -> String {
    let (mut rewritten, mut letters) = (String::new(), pattern.chars());
    while let Some(letter) = letters.next() {
        match (letter == '\\').then(|| letters.next()).flatten() {
            Some('d') => rewritten += "[0-9]",
            Some('D') => rewritten += "[^0-9]",
            Some('s') => rewritten += r"[ \t-\r]",
            Some('S') => rewritten += r"[^ \t-\r]",
            Some('w') => rewritten += "[0-9A-Za-z_]",
            Some('W') => rewritten += "[^0-9A-Za-z_]",
            // These are word boundaries to the `regex` crate.
            Some(bracket @ ('<' | '>')) => rewritten.push(bracket),
            escaped => rewritten.extend([letter].into_iter().chain(escaped)),
        }
    }
    rewritten
}
