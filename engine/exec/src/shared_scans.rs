//! Decides whether a LOAD with several readers is scanned once for them all, or once for each.
//!
//! A scan for each is usually cheaper, since it parses only the fields and rows that its reader
//! needs, and buffers nothing.

use std::os::unix::fs::FileTypeExt;
use std::path::Path;

use pigbook_plan::{BoundLoad, Relation, RelationOp, inputs_first};
use pigbook_storage::InputFile;

use crate::PlanRunner;
use crate::physical::COMPRESSION_RATIO;

impl PlanRunner<'_> {
    /// Returns whether `load` is a pipe, which can be read only once, or is slow to decompress and
    /// fits in memory.
    pub(crate) fn is_scanned_once(&self, load: &BoundLoad, roots: &[Relation]) -> bool {
        let is_pipe = |path: &Path| path.metadata().is_ok_and(|it| it.file_type().is_fifo());
        if load.location.roots().any(is_pipe) {
            return true;
        }
        let files =
            self.files.list(&load.location, &self.env.without_warnings()).unwrap_or_default();
        let bytes = |files: &mut dyn Iterator<Item = &InputFile>| {
            COMPRESSION_RATIO * files.map(|file| file.bytes).sum::<u64>() as f64
        };
        let (all, options) = (bytes(&mut files.iter()), &self.engine.options);
        let compressed = bytes(&mut files.iter().filter(|file| file.is_compressed()));
        // A shared scan is read to its end before any reader starts.
        let stops_early =
            |node: &Relation| matches!(node.op, RelationOp::Limit(_)) && self.is_pipelined(node);
        compressed > (all / 2.0).max(options.split_bytes as f64)
            && all < options.memory as f64 / 4.0
            && !inputs_first(roots).iter().any(stops_early)
    }
}
