//! Writes a task's rows to its executor's disk, in the layout of Ballista's shuffle.

use std::sync::Arc;

use arrow::util::bit_util::set_bit;
use ballista_core::error::BallistaError;
use ballista_core::execution_plans::sort_shuffle::SortShuffleConfig;
use ballista_core::execution_plans::{ShuffleWriterExec, SortShuffleWriterExec};
use ballista_core::extension::SessionConfigExt;
use ballista_executor::execution_engine::{
    DefaultQueryStageExec, QueryStageExecutor, ShuffleWriterVariant,
};
use datafusion::common::{DataFusionError, Result};
use datafusion::execution::TaskContext;
use datafusion::physical_expr::Partitioning;
use datafusion::physical_expr::expressions::Column;
use pigbook_exec::ExecError;

use crate::job::BallistaPlanRef;
use crate::results::TaskOutput;

/// Runs `plan`, and writes its rows to the folder of `output` in `work_folder`. Returns `output`
/// with what was written. A shuffle divides the rows by the hash of their last column.
pub(crate) async fn write(
    plan: BallistaPlanRef,
    shuffle_partitions: Option<usize>,
    (work_folder, mut output): (String, TaskOutput),
    context: Arc<TaskContext>,
) -> Result<TaskOutput, ExecError> {
    let folder = output.folder.as_str().into();
    let writer = match shuffle_partitions {
        None => ShuffleWriterVariant::Passthrough(ShuffleWriterExec::try_new(
            folder,
            0,
            plan,
            work_folder,
        )?),
        Some(partitions) => {
            let (schema, settings) = (plan.schema(), context.session_config().ballista_config());
            let last = schema.fields().len() - 1;
            let key = Arc::new(Column::new(schema.field(last).name(), last));
            let config = SortShuffleConfig::new(true, settings.shuffle_sort_based_batch_size())
                .with_memory_limit_per_task_bytes(
                    settings.shuffle_sort_based_memory_limit_per_task_bytes(),
                );
            let by_key = Partitioning::Hash(vec![key], partitions);
            let writer =
                SortShuffleWriterExec::try_new(folder, 0, plan, work_folder, by_key, config);
            ShuffleWriterVariant::Sort(writer?)
        }
    };
    let blocks = DefaultQueryStageExec::new(writer).execute_query_stage(0, context).await;
    output.has_rows.resize(shuffle_partitions.unwrap_or(1).div_ceil(8), 0);
    for block in blocks.map_err(|error| unwrap_ballista_error(&error))? {
        if block.num_rows > 0 {
            set_bit(&mut output.has_rows, block.partition_id as usize);
            output.file_id = block.file_id;
        }
        output.rows += block.num_rows;
        output.bytes += block.num_bytes;
    }
    Ok(output)
}

/// Extracts our error from a Ballista error, which does not expose its cause through `source()`.
fn unwrap_ballista_error(error: &DataFusionError) -> ExecError {
    let DataFusionError::External(inner) = error.find_root() else { return error.into() };
    match inner.downcast_ref() {
        Some(BallistaError::DataFusionError(inner)) => unwrap_ballista_error(inner),
        Some(BallistaError::IoError(inner)) => inner.into(),
        _ => error.into(),
    }
}
