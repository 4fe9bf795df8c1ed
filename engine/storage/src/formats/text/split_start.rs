//! Finds the line number and the first record of a byte range that starts in the middle of a file.
//!
//! Both need a scan of the earlier text, because a range may start inside quotes. The scan is done
//! only on demand, and the ranges of a file share its results.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use pigbook_data::{Result, RunContext};

use super::scanner::RecordScanner;
use super::{LineReader, TextSyntax};
use crate::InputFile;

const MAX_FILES: usize = 64;

/// Byte offsets at which records start, each with the number of lines before it.
type RecordOffsets = Arc<Mutex<BTreeMap<u64, u64>>>;

/// The record offsets that a run has found in its most recent files. It is a [`RunContext`]
/// extension, so it is dropped with the run.
#[derive(Default)]
struct RecordOffsetsCache(Mutex<VecDeque<((InputFile, TextSyntax), RecordOffsets)>>);

/// The start of the byte range that is being read, which turns line numbers in the range into line
/// numbers in the file.
pub struct SplitLineNumbering {
    file: InputFile,
    offset: u64,
    syntax: TextSyntax,
    env: RunContext,
    mark: OnceLock<Result<(u64, u64)>>,
}

impl SplitLineNumbering {
    pub fn new(file: &InputFile, offset: u64, syntax: TextSyntax, env: &RunContext) -> Self {
        let syntax = if syntax.spans_lines() { syntax } else { TextSyntax::LINES };
        Self { file: file.clone(), offset, syntax, env: env.clone(), mark: OnceLock::new() }
    }

    pub fn file(&self) -> &InputFile {
        &self.file
    }

    pub fn env(&self) -> &RunContext {
        &self.env
    }

    pub fn starts_file(&self) -> bool {
        self.offset == 0
    }

    /// Returns the number of lines before the range.
    pub fn lines_before(&self) -> Result<u64> {
        self.mark().map(|(_, lines)| lines)
    }

    /// Formats "FILE line N" for a line that is counted from the start of the range.
    pub fn describe_line(&self, line: u64) -> String {
        match self.lines_before() {
            Ok(before) => format!("{} line {}", self.file.name, before + line + 1),
            Err(_) => self.file.name.clone(),
        }
    }

    /// Records offsets at which records of the file start, each with the number of lines before it.
    /// The ranges of this run then scan the earlier text only from the nearest one.
    pub fn add_record_offsets(&self, offsets: &[(u64, u64)]) {
        self.shared_marks().lock().extend(offsets.iter().copied());
    }

    pub(super) fn first_record(&self) -> Result<u64> {
        self.mark().map(|(offset, _)| offset)
    }

    fn mark(&self) -> Result<(u64, u64)> {
        self.mark.get_or_init(|| if self.starts_file() { Ok((0, 0)) } else { self.scan() }).clone()
    }

    fn scan(&self) -> Result<(u64, u64)> {
        let marks = self.shared_marks();
        let mut marks = marks.lock();
        let (&start, &before) = marks.range(..=self.offset).next_back().unwrap_or((&0, &0));
        let lines = LineReader::open(&self.file, start..self.offset, None, &self.env)?;
        let mut records = RecordScanner::new(lines, self.syntax, usize::MAX);
        while records.skip()? {
            let (offset, lines) = records.progress();
            marks.insert(offset, before + lines);
        }
        let (offset, lines) = records.progress();
        Ok((offset, before + lines))
    }

    fn shared_marks(&self) -> RecordOffsets {
        let key = (self.file.clone(), self.syntax);
        let cache = self.env.extension::<RecordOffsetsCache>();
        let mut all = cache.0.lock();
        if let Some((_, marks)) = all.iter().find(|(known, _)| *known == key) {
            return marks.clone();
        }
        let marks = RecordOffsets::default();
        all.truncate(MAX_FILES - 1);
        all.push_front((key, marks.clone()));
        marks
    }
}
