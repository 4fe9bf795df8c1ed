//! The cells that this kernel has run, for a console that joins it.

use std::collections::HashSet;

use anyhow::Result;
use globset::{Glob, GlobSet};
use serde::Deserialize;
use serde_json::{Value, json};

/// Nothing outlives the kernel, so there is only ever one session. Zero also means this one.
const SESSION: i64 = 1;

#[derive(Default)]
pub struct History(Vec<String>);

#[derive(Deserialize)]
pub struct Query {
    #[serde(default)]
    output: bool,
    n: Option<usize>,
    #[serde(flatten)]
    access: Access,
}

#[derive(Deserialize)]
#[serde(tag = "hist_access_type", rename_all = "lowercase")]
enum Access {
    Tail,
    Range { session: Option<i64>, start: Option<usize>, stop: Option<usize> },
    Search { pattern: Option<String>, unique: Option<bool> },
}

impl History {
    pub fn add(&mut self, code: &str) {
        self.0.push(code.to_owned());
    }

    /// Also the number of the latest cell.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn answer(&self, query: Query) -> Result<Value> {
        let newest_first = self.0.iter().enumerate().map(|(at, code)| (at + 1, code)).rev();
        let found: Vec<_> = match query.access {
            Access::Tail => newest_first.collect(),
            Access::Range { session: None | Some(0 | SESSION), start, stop } => {
                let lines = start.unwrap_or_default()..stop.unwrap_or(usize::MAX);
                newest_first.filter(|(line, _)| lines.contains(line)).collect()
            }
            Access::Range { .. } => Vec::new(),
            Access::Search { pattern, unique } => {
                // Braces are common in Pig, and mean nothing in Jupyter's patterns.
                let pattern =
                    pattern.map_or("*".into(), |it| it.replace('{', "[{]").replace('}', "[}]"));
                let glob = GlobSet::new([Glob::new(&pattern)?])?;
                let mut seen = HashSet::new();
                let matching = newest_first.filter(|(_, code)| glob.is_match(code));
                matching.filter(|(_, code)| unique != Some(true) || seen.insert(*code)).collect()
            }
        };
        let entry = |(line, code)| match query.output {
            true => json!([SESSION, line, [code, null]]),
            false => json!([SESSION, line, code]),
        };
        let latest = found.into_iter().take(query.n.unwrap_or(usize::MAX));
        Ok(json!({ "status": "ok", "history": latest.rev().map(entry).collect::<Vec<_>>() }))
    }
}
