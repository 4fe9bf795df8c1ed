//! The paths of LOAD and STORE, and the tables that read files.

use pigbook_plan::{BoundLoad, Relation, RelationOp, inputs_first};
use pigbook_storage::Location;

use super::text_format::Records;
use crate::syntax::{Source, call, identifier};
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

    /// Adds the statement that lists the files of a LOAD, and returns the table that reads them.
    /// They are Parquet files unless they have `records`.
    pub(super) fn files(
        &mut self,
        node: &Relation,
        location: &Location,
        records: Option<Records>,
    ) -> Result<Source> {
        let written = location.to_string();
        let name = self.table_names.take(&format!("{}_files", node.label.alias));
        if written.contains('\\')
            || written.contains("**")
            || written.matches(['{', ',']).count() > 16
        {
            return Err(self.refusal("this pattern of paths"));
        }
        let paths = alternatives(&written).into_iter().map(|path| self.local_path(path.trim()));
        let paths = paths.collect::<Result<Vec<_>>>()?;
        if self.dialect == Dialect::Spark {
            let [path] = &paths[..] else { return Err(self.refusal("a list of paths")) };
            let format = match records {
                None => "parquet",
                Some(Records::Lines) => "text",
                Some(_) => return Err(self.refusal("a record that is not one line")),
            };
            let (view, path) = (identifier(&name, self.dialect), self.string(path));
            self.setup.push(Statement::setup(format!(
                "CREATE OR REPLACE TEMPORARY VIEW {view}\n\
                 USING {format} OPTIONS (path {path}, recursiveFileLookup true)"
            )));
            return Ok(Source::Table(view));
        }
        let mut lists = Vec::new();
        for path in &paths {
            lists.push(self.call("files", [self.string(&path.replace("[^", "[!"))])?);
        }
        let files = if lists.len() > 1 { call("list_concat", lists) } else { lists.swap_remove(0) };
        let variable = identifier(&name, self.dialect);
        self.setup.push(Statement::setup(format!("SET VARIABLE {variable} = {files}")));
        let mut arguments = vec![call("getvariable", [self.string(&name)])];
        let is_gzip = paths.iter().any(|path| path.ends_with(".gz"));
        let (reader, argument) = match records {
            None => ("read_parquet", None),
            Some(Records::Lines) if is_gzip && paths.len() == 1 => ("pig_gzip_lines", None),
            Some(_) if is_gzip => return Err(self.refusal("this use of gzip files")),
            Some(Records::Lines) => ("pig_lines", None),
            Some(Records::Delimited(delimiter)) => ("pig_records", Some(delimiter)),
            Some(Records::QuotedLines(separator)) => ("pig_quoted_lines", Some(separator)),
        };
        arguments.extend(argument.map(|text| self.string(&text)));
        self.definitions.require(reader.trim_start_matches("pig_"));
        Ok(Source::Function(reader, arguments))
    }
}
