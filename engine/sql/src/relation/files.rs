//! The paths of LOAD and STORE, and the tables that read files.

use std::fs::DirEntry;
use std::path::Path;

use pigbook_plan::{BoundLoad, Relation, RelationOp, inputs_first};
use pigbook_storage::Location;

use super::text_format::Records;
use crate::syntax::{Source, Sql, call, identifier, number};
use crate::translator::Translator;
use crate::{Dialect, Output, Result, Statement};

/// The endings of compressed files that DuckDB cannot read, or that Spark has not been tested on.
const OTHER_CODECS: [&str; 8] =
    [".bz", ".bz2", ".deflate", ".lz4", ".lzo", ".snappy", ".xz", ".zst"];

/// Returns the paths of a comma list, with each `{a,b}` expanded.
fn alternatives(written: &str) -> Vec<String> {
    let (mut depth, mut opening, mut cuts) = (0, None, Vec::new());
    for (at, c) in written.char_indices() {
        match c {
            ',' if depth == 0 => {
                return [&written[..at], &written[at + 1..]]
                    .into_iter()
                    .flat_map(alternatives)
                    .collect();
            }
            '{' => (depth, opening) = (depth + 1, opening.or(Some(at))),
            '}' if depth > 0 => {
                depth -= 1;
                cuts.extend((depth == 0).then_some(at));
            }
            _ => {}
        }
    }
    let (Some(start), Some(&end)) = (opening, cuts.first()) else {
        return vec![written.to_owned()];
    };
    let choices = alternatives(&written[start + 1..end]).into_iter();
    choices
        .flat_map(|it| alternatives(&[&written[..start], &it, &written[end + 1..]].concat()))
        .collect()
}

/// The ending of a file that Hadoop is still copying. Pig reads such a file, and Spark skips it.
const UNFINISHED_COPY: &str = "._COPYING_";

/// Returns whether there is such a file at `path`, or at most `depth` folders below it.
fn has_unfinished_copy(path: &Path, depth: usize) -> bool {
    let mut entries = path.read_dir().into_iter().flatten().flatten();
    let is_hidden = |entry: &DirEntry| entry.file_name().to_string_lossy().starts_with(['.', '_']);
    path.to_string_lossy().ends_with(UNFINISHED_COPY)
        || depth > 0
            && entries.any(|it| !is_hidden(&it) && has_unfinished_copy(&it.path(), depth - 1))
}

fn loads(output: &Output) -> Vec<BoundLoad> {
    let load = |node: Relation| match &node.op {
        RelationOp::Load(load) => Some((**load).clone()),
        _ => None,
    };
    inputs_first(std::slice::from_ref(&output.relation)).into_iter().filter_map(load).collect()
}

impl Translator<'_> {
    /// Refuses the ways of reading a script's own output that would mean something else in SQL.
    pub(super) fn check_files(&self, output: &Output, earlier: &[Output]) -> Result<()> {
        for load in loads(output) {
            let stores = earlier.iter().flat_map(|it| &it.store);
            for store in stores.filter(|store| load.location.may_read(&store.location)) {
                let folder = format!("{}/", store.location.to_string().trim_end_matches('/'));
                let what = match load.location.to_string().strip_prefix(&folder) {
                    // The LOAD was bound before that schema existed.
                    _ if store.describes_schema() => "a LOAD of a schema that this script stores",
                    None | Some("" | "*" | "part*" | "part-*") => continue,
                    Some(_) => "a LOAD that names the parts that this script stores",
                };
                return Err(self.refusal(what).or_at(load.path_span));
            }
            if output.store.as_ref().is_some_and(|it| load.location.may_read(&it.location)) {
                return Err(self.refusal("a STORE into the place that its rows are loaded from"));
            }
        }
        Ok(())
    }

    /// Returns a path of the local disk in a form that the dialects read as Pig does.
    pub(super) fn local_path(&self, written: &str) -> Result<String> {
        let path =
            written.strip_prefix("file://").or(written.strip_prefix("file:")).unwrap_or(written);
        if path.split('/').next().is_some_and(|first| first.contains(':')) {
            return Err(self.refusal("a path that is not on the local disk"));
        }
        if let Some(ending) = OTHER_CODECS.iter().find(|ending| path.ends_with(**ending)) {
            return Err(self.refusal(format_args!("a file that ends in {ending}")));
        }
        let path = path.trim_end_matches('/');
        Ok(if path.starts_with('~') { format!("./{path}") } else { path.to_owned() })
    }

    /// Returns each path or pattern of a LOAD.
    fn paths(&self, location: &Location) -> Result<Vec<String>> {
        let written = location.to_string();
        // A file that has just the name that is written is loaded, whatever is in that name.
        let name = written.trim_start_matches("./");
        let is_name = location.roots().any(|root| root.ends_with(name) && root.exists());
        if written.contains('\\')
            || written.contains("**")
            || written.matches(['{', ',']).count() > 16
            || is_name && written.contains(['*', '?', '[', '{'])
        {
            return Err(self.refusal("this pattern of paths"));
        }
        if is_name && self.dialect == Dialect::DuckDb {
            return Ok(vec![self.local_path(&written)?]);
        }
        alternatives(&written).into_iter().map(|path| self.local_path(path.trim())).collect()
    }

    /// Adds the statement that lists the files of a LOAD in DuckDB, and returns that list.
    pub(super) fn file_list(&mut self, node: &Relation, location: &Location) -> Result<Sql> {
        let mut lists = Vec::new();
        for path in self.paths(location)? {
            lists.push(self.call("files", [self.string(&path.replace("[^", "[!"))])?);
        }
        let files = if lists.len() > 1 { call("list_concat", lists) } else { lists.swap_remove(0) };
        Ok(self.variable(&format!("{}_files", node.label.alias), &files))
    }

    fn variable(&mut self, name: &str, value: &Sql) -> Sql {
        let name = self.table_names.take(name);
        let variable = identifier(&name, self.dialect);
        self.setup.push(Statement::setup(format!("SET VARIABLE {variable} = {value}")));
        call("getvariable", [self.string(&name)])
    }

    /// Returns the table that reads the files of a LOAD. They are Parquet files unless they have
    /// `records`.
    pub(super) fn files(
        &mut self,
        node: &Relation,
        location: &Location,
        records: Option<Records>,
    ) -> Result<Source> {
        let paths = self.paths(location)?;
        if self.dialect == Dialect::Spark {
            let [path] = &paths[..] else { return Err(self.refusal("a list of paths")) };
            if location.roots().any(|root| has_unfinished_copy(root, 8)) {
                return Err(self.refusal(format_args!("a file that ends in {UNFINISHED_COPY}")));
            }
            let (format, options) = match records {
                None => ("parquet", ", mergeSchema true"),
                Some(Records::Lines) => ("text", ""),
                Some(_) => return Err(self.refusal("a record that is not just any one line")),
            };
            let name = self.table_names.take(&format!("{}_files", node.label.alias));
            let (view, path) = (identifier(&name, self.dialect), self.string(path));
            self.setup.push(Statement::setup(format!(
                "CREATE OR REPLACE TEMPORARY VIEW {view}\n\
                 USING {format} OPTIONS (path {path}, recursiveFileLookup true{options})"
            )));
            return Ok(Source::Table(view));
        }
        let mut files = self.file_list(node, location)?;
        let is_gzip = paths.iter().any(|path| path.ends_with(".gz"));
        let (reader, arguments) = match records {
            None => {
                let checked = self.call("parquet_files", [files])?;
                files = self.variable(&format!("{}_parquet", node.label.alias), &checked);
                ("pig_parquet", vec![])
            }
            Some(Records::Lines) if is_gzip && paths.len() == 1 => ("pig_gzip_lines", vec![]),
            Some(_) if is_gzip => return Err(self.refusal("this use of gzip files")),
            Some(Records::Lines) => ("pig_lines", vec![]),
            Some(Records::Delimited(end)) => ("pig_records", vec![self.string(&end)]),
            Some(Records::QuotedLines(separator)) => {
                ("pig_quoted_lines", vec![self.string(&separator)])
            }
            Some(Records::Short(None, bytes)) => ("pig_short_lines", vec![number(bytes)]),
            Some(Records::Short(Some(end), bytes)) => {
                ("pig_short_records", vec![self.string(&end), number(bytes)])
            }
            Some(Records::Elements(tag)) => ("pig_elements", vec![self.string(&tag)]),
        };
        self.definitions.require(reader.trim_start_matches("pig_"));
        Ok(Source::Function(reader, [files].into_iter().chain(arguments).collect()))
    }
}
