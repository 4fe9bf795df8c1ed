//! Writes a task's rows to its executor's disk, as one Arrow IPC stream for each block: one for
//! each partition of a shuffle, or else just one.
//!
//! Ballista's own writer would first hold all the rows in memory, and then an encoded copy of them.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use arrow::array::{AsArray, RecordBatch};
use arrow::datatypes::Int32Type;
use arrow::ipc::writer::{IpcWriteOptions, StreamWriter};
use arrow::util::bit_util::set_bit;
use ballista_core::execution_plans::create_shuffle_path;
use ballista_core::extension::SessionConfigExt;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use futures::TryStreamExt;
use pigbook_data::Schema;
use pigbook_exec::ExecError;
use pigbook_exec::remote::{next_chunk, scatter};

use crate::results::TaskOutput;

type Result<T> = std::result::Result<T, ExecError>;

/// Returns the path of a block, which is where Ballista's Flight service looks for it.
pub(crate) fn block_path(work_folder: &str, task: &TaskOutput, block: usize) -> Result<PathBuf> {
    Ok(create_shuffle_path(work_folder, &task.folder.as_str().into(), 0, block, None, false)?)
}

/// Writes `batches` to the folder of `output`, and returns `output` with what was written. For a
/// shuffle, the batches have a column after those of `schema`, which is each row's partition.
pub(crate) async fn write(
    batches: SendableRecordBatchStream,
    (schema, shuffle_partitions): (&Schema, Option<usize>),
    (work_folder, mut output): (&str, TaskOutput),
    context: &TaskContext,
) -> Result<TaskOutput> {
    let (config, count) = (context.session_config(), shuffle_partitions.unwrap_or(1));
    let compression = config.ballista_config().shuffle_compression_codec()?;
    let options = IpcWriteOptions::default().try_with_compression(compression)?;
    let mut writers = Vec::from_iter((0..count).map(|_| None));
    let mut batches = batches.err_into();
    let partitions_of = |batch: &RecordBatch| {
        let indexes = batch.column(schema.width()).as_primitive::<Int32Type>();
        Ok(indexes.values().iter().map(|&index| index as usize).collect())
    };
    output.has_rows.resize(count.div_ceil(8), 0);
    while let chunk @ [_, ..] = &next_chunk(&mut batches, count).await?[..] {
        let parts = match shuffle_partitions {
            Some(_) => (0..).zip(scatter(chunk, schema, count, partitions_of)?).collect(),
            None => Vec::from_iter(chunk.iter().map(|batch| (0, batch.clone()))),
        };
        for (block, batch) in parts.into_iter().filter(|(_, batch)| batch.num_rows() > 0) {
            let new =
                || StreamWriter::try_new_with_options(Vec::new(), &batch.schema(), options.clone());
            let writer = writers[block].take().map_or_else(new, Ok)?;
            let (writer, rows) = (writers[block].insert(writer), batch.num_rows());
            for start in (0..rows).step_by(config.batch_size()) {
                writer.write(&batch.slice(start, config.batch_size().min(rows - start)))?;
            }
            append(work_folder, &mut output, block, std::mem::take(writer.get_mut()))?;
            output.rows += rows as u64;
        }
    }
    for (block, writer) in writers.into_iter().enumerate() {
        if let Some(writer) = writer {
            append(work_folder, &mut output, block, writer.into_inner()?)?;
            set_bit(&mut output.has_rows, block);
        }
    }
    Ok(output)
}

/// Opens the file for each write, since a shuffle can have more blocks than a process may have open.
fn append(work_folder: &str, output: &mut TaskOutput, block: usize, bytes: Vec<u8>) -> Result<()> {
    let path = block_path(work_folder, output, block)?;
    let write = || {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        File::options().create(true).append(true).open(&path)?.write_all(&bytes)
    };
    output.bytes += bytes.len() as u64;
    write().map_err(|error| ExecError::from(&error))
}
