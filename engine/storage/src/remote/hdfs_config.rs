//! The settings of HDFS that a client needs.

use super::config::Properties;

/// These travel with every file, so the servers' own settings are left out.
const FOR_CLIENTS: [&str; 6] = [
    "dfs.client.",
    "dfs.data.transfer.protection",
    "dfs.ha.namenodes.",
    "dfs.namenode.rpc-address.",
    "dfs.user.home.dir.prefix",
    "hadoop.security.authentication",
];

pub fn options(mut all: Properties) -> Properties {
    all.retain(|key, _| FOR_CLIENTS.iter().any(|start| key.starts_with(start)));
    all
}

/// A name that is neither a name service nor has a port is a NameNode on the usual one.
pub fn with_port(host: &str, options: &Properties) -> String {
    let has_port = host.rsplit(']').next().is_some_and(|rest| rest.contains(':'));
    if has_port || options.contains_key(&format!("dfs.ha.namenodes.{host}")) {
        host.to_owned()
    } else {
        format!("{host}:8020")
    }
}
