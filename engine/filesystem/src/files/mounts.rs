//! The setting `pigbook.mount`, which maps a cluster's paths and tables to local files.

use std::path::PathBuf;

use pigbook_data::{Error, Result};

use super::FileSystem;
use super::resolve::local_path;
use crate::EqIgnored;
use crate::names::normalise;

/// A table of HBase or HCatalog, and the local file or folder that stands in for it.
#[derive(Clone, Debug)]
pub struct TableMount {
    /// The table's name with its scheme, such as `hcat://sales.orders`. It is also a path that
    /// leads to `path`.
    pub name: String,
    pub path: PathBuf,
    /// The options for AutoStorage that follow the path of an HCatalog table.
    pub options: String,
}

impl FileSystem {
    /// Replaces the mounts by those of a `pigbook.mount` value: `/user/hue=./data,/logs=/mnt/logs`.
    pub fn set_mounts(&mut self, setting: &str) -> Result<()> {
        let (mut mounts, mut tables) = (Vec::new(), Vec::<TableMount>::new());
        let mut has_options = false;
        for mount in setting.split(',').map(str::trim).filter(|mount| !mount.is_empty()) {
            // A table's options may have commas, as in `-type a:int, b:int`.
            if let Some(table) = tables.last_mut().filter(|_| has_options && !mount.contains('=')) {
                table.options += &format!(", {mount}");
                continue;
            }
            let sides = mount.split_once('=').map(|(from, to)| (from.trim(), to.trim()));
            let Some((prefix, target)) = sides.filter(|(a, b)| !a.is_empty() && !b.is_empty())
            else {
                return Err(Error::new(format!("'{mount}' is not a mount"))
                    .hint("write PATH=FOLDER, as in '/user/hue=./data'"));
            };
            let start = target.find(" -").filter(|_| prefix.starts_with("hcat://"));
            let (target, options) = target.split_at(start.unwrap_or(target.len()));
            let path = normalise(&self.working_folder.join(local_path(target.trim_end())?));
            let mut name = prefix.trim_end_matches('/').to_owned();
            if let Some((scheme @ ("hbase" | "hcat"), table)) = prefix.split_once("://") {
                name = table_name(scheme, table);
                let (name, path, options) = (name.clone(), path.clone(), options.trim().to_owned());
                tables.push(TableMount { name, path, options });
            }
            has_options = start.is_some();
            mounts.push((name, path));
        }
        mounts.sort_by_key(|(prefix, _)| std::cmp::Reverse(prefix.len()));
        (self.mounts, self.tables) = (EqIgnored(mounts), tables);
        self.copy_in_tables()
    }

    /// Returns the mount of a table, as a script names it. `scheme` is `hbase` or `hcat`.
    pub fn table_mount(&self, scheme: &str, table: &str) -> Option<&TableMount> {
        let name = table_name(scheme, table.strip_prefix(&format!("{scheme}://")).unwrap_or(table));
        self.tables.iter().find(|mount| mount.name == name)
    }

    /// Returns the paths that a LOAD of `written` may read, whatever its loader is: `written` itself,
    /// and the mounted tables of that name.
    pub fn possible_inputs<'a>(&'a self, written: &'a str) -> impl Iterator<Item = &'a str> {
        let tables = ["hbase", "hcat"].into_iter().flat_map(|it| self.table_mount(it, written));
        [written].into_iter().chain(tables.map(|mount| mount.name.as_str()))
    }
}

/// Gives a table one spelling. Both systems have a default database, and Hive ignores letter case.
fn table_name(scheme: &str, table: &str) -> String {
    let (table, default) = match scheme {
        "hcat" => (table.to_lowercase(), "default."),
        _ => (table.to_owned(), "default:"),
    };
    format!("{scheme}://{}", table.strip_prefix(default).unwrap_or(&table))
}
