//! The latest cells that this kernel has run, for a console that joins it.

use std::collections::{HashSet, VecDeque};

use anyhow::{Result, ensure};
use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

/// Nothing outlives the kernel, so there is only ever one session. Zero also means this one.
const SESSION: i64 = 1;
const MOST_CELLS: usize = 1000;
const MOST_BYTES: usize = 1 << 20;
const MOST_PATTERN_BYTES: usize = 1000;

#[derive(Default)]
pub struct History {
    /// Each with its number, oldest first.
    cells: VecDeque<(usize, String)>,
    bytes: usize,
    count: usize,
}

#[derive(Deserialize)]
pub struct Query {
    output: Option<bool>,
    #[serde(flatten)]
    access: Access,
}

#[derive(Deserialize)]
#[serde(tag = "hist_access_type", rename_all = "lowercase")]
enum Access {
    Tail { n: Option<usize> },
    Range { session: Option<i64>, start: Option<usize>, stop: Option<usize> },
    Search { n: Option<usize>, pattern: Option<String>, unique: Option<bool> },
}

impl History {
    pub fn add(&mut self, code: &str) {
        self.count += 1;
        // It would push out every other cell, and then itself.
        if code.len() > MOST_BYTES {
            return;
        }
        self.bytes += code.len();
        self.cells.push_back((self.count, code.to_owned()));
        while (self.cells.len() > MOST_CELLS || self.bytes > MOST_BYTES)
            && let Some((_, oldest)) = self.cells.pop_front()
        {
            self.bytes -= oldest.len();
        }
    }

    /// The number of the latest cell, which is Jupyter's `execution_count`.
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn answer(&self, query: Query) -> Result<Value> {
        let newest_first = self.cells.iter().rev();
        let found: Vec<_> = match query.access {
            Access::Tail { n } => newest_first.take(n.unwrap_or(MOST_CELLS)).collect(),
            Access::Range { session: None | Some(0 | SESSION), start, stop } => {
                let lines = start.unwrap_or_default()..stop.unwrap_or(usize::MAX);
                newest_first.filter(|(line, _)| lines.contains(line)).collect()
            }
            Access::Range { .. } => Vec::new(),
            Access::Search { n, pattern, unique } => {
                let pattern = wildcards(pattern.as_deref().unwrap_or("*"))?;
                let mut seen = HashSet::new();
                newest_first
                    .filter(|(_, code)| pattern.is_match(code))
                    .filter(|(_, code)| unique != Some(true) || seen.insert(code))
                    .take(n.unwrap_or(MOST_CELLS))
                    .collect()
            }
        };
        let entry = |(line, code): &(usize, String)| match query.output {
            Some(true) => json!([SESSION, line, [code, null]]),
            _ => json!([SESSION, line, code]),
        };
        Ok(json!({ "status": "ok", "history": Vec::from_iter(found.into_iter().rev().map(entry)) }))
    }
}

/// Only `*` and `?` are special. A file glob would also take Pig's brackets, braces and backslashes.
fn wildcards(pattern: &str) -> Result<Regex> {
    // The search runs on the thread that serves the sockets.
    ensure!(pattern.len() <= MOST_PATTERN_BYTES, "the pattern is over {MOST_PATTERN_BYTES} bytes");
    // In the escaped text, every `*` and `?` comes straight after a backslash of its own.
    let pattern = regex::escape(pattern).replace(r"\*", ".*").replace(r"\?", ".");
    Ok(Regex::new(&format!("(?s)^{pattern}$"))?)
}
