//! What comes before a byte range: how many lines, and whether it ends within quotes.
//!
//! Both take a pass over the earlier text, so they are worked out only when asked for, and the
//! ranges of a file share that pass.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use pigbook_data::{Env, Result};

use super::lines::Lines;
use super::{Records, Syntax};
use crate::InputFile;

const FILES_REMEMBERED: usize = 64;

/// Offsets at which records start, and the lines before each.
type Marks = Arc<Mutex<BTreeMap<u64, u64>>>;

/// A file, how it is read, and when the run began, so that no mark outlives a change to the file.
type Key = (InputFile, Syntax, i64);

static MARKS: Mutex<VecDeque<(Key, Marks)>> = Mutex::new(VecDeque::new());

pub struct Origin {
    file: InputFile,
    offset: u64,
    syntax: Syntax,
    env: Env,
    mark: OnceLock<Result<(u64, u64)>>,
}

impl Origin {
    pub fn new(file: &InputFile, offset: u64, syntax: Syntax, env: &Env) -> Self {
        let syntax = if syntax.spans_lines() { syntax } else { Syntax::LINES };
        Self { file: file.clone(), offset, syntax, env: env.clone(), mark: OnceLock::new() }
    }

    pub fn file(&self) -> &InputFile {
        &self.file
    }

    pub fn env(&self) -> &Env {
        &self.env
    }

    pub fn starts_file(&self) -> bool {
        self.offset == 0
    }

    /// The lines of the file that come before the range.
    pub fn lines_before(&self) -> Result<u64> {
        self.mark().map(|(_, lines)| lines)
    }

    /// The file and line, for a line of the range.
    pub fn place(&self, line: u64) -> String {
        match self.lines_before() {
            Ok(before) => format!("{} line {}", self.file.name, before + line + 1),
            Err(_) => self.file.name.clone(),
        }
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
        let lines = Lines::open(&self.file, start..self.offset, None, &self.env)?;
        let origin = Self::new(&self.file, start, self.syntax, &self.env);
        let mut records = Records::of_lines(lines, self.syntax, origin, usize::MAX);
        while records.next().transpose()?.is_some() {
            let (offset, lines) = records.progress();
            marks.insert(offset, before + lines);
        }
        let (offset, lines) = records.progress();
        Ok((offset, before + lines))
    }

    fn shared_marks(&self) -> Marks {
        let key = (self.file.clone(), self.syntax, self.env.started);
        let mut all = MARKS.lock();
        if let Some((_, marks)) = all.iter().find(|(known, _)| *known == key) {
            return marks.clone();
        }
        let marks = Marks::default();
        all.truncate(FILES_REMEMBERED - 1);
        all.push_front((key, marks.clone()));
        marks
    }
}
