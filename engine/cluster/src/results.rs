//! Reads a finished stage's output from the executors, partition by partition.
//!
//! Ballista's own reader loads each remote block into memory whole, over a new connection with no
//! TLS. So this module streams the blocks itself.

use std::collections::HashMap;
use std::fmt;
use std::fs::File;
use std::sync::{Arc, OnceLock};

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use arrow::ipc::reader::StreamReader;
use arrow::util::bit_util::get_bit;
use arrow_flight::flight_service_client::FlightServiceClient;
use ballista_core::client::BlockDataStream;
use ballista_core::error::BallistaError;
use ballista_core::serde::protobuf;
use ballista_core::serde::scheduler::{Action, ShuffleFileKind, ShuffleLayout};
use datafusion::common::{DataFusionError, Result as FusionResult};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use futures::stream::BoxStream;
use futures::{StreamExt, TryFutureExt, TryStreamExt, stream};
use parking_lot::Mutex;
use pigbook_data::{Error, Result, Schema, layout};
use pigbook_exec::ExecError;
use pigbook_exec::remote::StageOutput;
use prost::Message;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use tokio::runtime::Handle;
use tonic::transport::Channel;

use crate::network::{self, MAX_MESSAGE_BYTES, MAX_UNREAD_RESPONSES};
use crate::token::ClusterToken;
use crate::writer::block_path;

type BatchStream = BoxStream<'static, FusionResult<RecordBatch>>;

/// Where the rows of a finished task are.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct TaskOutput {
    /// The executor's address, as `HOST:PORT`.
    pub executor: String,
    /// The folder in the executor's work folder. No other run of any task has the same name.
    pub folder: String,
    pub rows: u64,
    pub bytes: u64,
    /// A bitmap of the blocks that have rows: one for each partition of a shuffle, or else just one.
    pub has_rows: ByteBuf,
}

/// The output of each task of a finished stage.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StageResults {
    pub schema: Schema,
    pub is_shuffled: bool,
    pub tasks: Vec<TaskOutput>,
}

impl StageResults {
    /// Returns a plan that reads the rows that were shuffled to `partition`. If they were not
    /// shuffled, it reads them all, with a partition for each task.
    pub fn open(&self, partition: usize, fetcher: &PartitionFetcher) -> Result<StageOutput> {
        let block = if self.is_shuffled { partition } else { 0 };
        let schema = layout::batch_schema(&self.schema);
        let stream = |tasks: &[TaskOutput]| -> Arc<dyn PartitionStream> {
            let tasks =
                tasks.iter().filter(|task| get_bit(&task.has_rows, block)).cloned().collect();
            let (schema, fetcher) = (schema.clone(), fetcher.clone());
            Arc::new(RemotePartition { schema, tasks, block, fetcher })
        };
        let together = if self.is_shuffled { self.tasks.len().max(1) } else { 1 };
        let partitions = self.tasks.chunks(together).map(stream).collect();
        let plan = StreamingTableExec::try_new(schema, partitions, None, [], false, None);
        Ok(StageOutput {
            plan: Arc::new(plan.map_err(Error::bug)?),
            rows: self.tasks.iter().map(|task| task.rows).sum(),
            bytes: self.tasks.iter().map(|task| task.bytes as usize).sum(),
        })
    }
}

/// Reads output partitions from executors over Arrow Flight, or from disk if they are local.
#[derive(Clone)]
pub(crate) struct PartitionFetcher {
    token: ClusterToken,
    /// The folder with this executor's own output files, or `None` on a driver.
    pub work_folder: Option<String>,
    /// The runtime that drives the connections. A task's thread can be too busy to answer pings.
    network: Handle,
    /// The connection to each executor, by its address. A handshake costs more than a small block.
    channels: Arc<Mutex<HashMap<String, Channel>>>,
    /// The address of the first executor from which a block could not be read.
    pub unreachable: Arc<OnceLock<String>>,
}

impl PartitionFetcher {
    /// Creates a fetcher whose connections run on the current Tokio runtime.
    pub fn new(token: ClusterToken, work_folder: Option<String>) -> Self {
        let (channels, unreachable) = Default::default();
        Self { token, work_folder, network: Handle::current(), channels, unreachable }
    }

    /// Returns a copy that has its own connections, and records its own failures.
    pub fn for_task(&self) -> Self {
        Self { channels: Arc::default(), unreachable: Arc::default(), ..self.clone() }
    }
}

/// One partition of a stage's output: the same block of each of some tasks.
struct RemotePartition {
    schema: SchemaRef,
    tasks: Vec<TaskOutput>,
    block: usize,
    fetcher: PartitionFetcher,
}

impl RemotePartition {
    fn batches(&self) -> std::result::Result<BatchStream, ExecError> {
        let (mut local, mut remote) = (Vec::new(), Vec::new());
        for task in &self.tasks {
            let folder = self.fetcher.work_folder.as_ref();
            match folder.map(|folder| block_path(folder, task, self.block)).transpose()? {
                Some(path) if path.exists() => local.push(path),
                _ => remote.push(task.clone()),
            }
        }
        // Each partition starts with another task, so that they do not all ask one executor.
        let first = self.block % remote.len().max(1);
        remote.rotate_left(first);
        let (mut channels, mut fetches) = (self.fetcher.channels.lock(), Vec::new());
        for task in remote {
            let address = task.executor.clone();
            if !channels.contains_key(&address) {
                let _on_network = self.fetcher.network.enter();
                channels.insert(address.clone(), network::channel(&address, &self.fetcher.token)?);
            }
            let batches = fetch(channels[&address].clone(), task, self.block);
            let unreachable = self.fetcher.unreachable.clone();
            let record = move |_: &DataFusionError| drop(unreachable.set(address.clone()));
            let record_later = record.clone();
            fetches.push(batches.inspect_err(record).map_ok(|it| it.inspect_err(record_later)));
        }
        let fetched = stream::iter(fetches).buffered(MAX_UNREAD_RESPONSES).try_flatten();
        let read = |path| -> FusionResult<_> {
            let reader = StreamReader::try_new_buffered(File::open(path)?, None)?;
            Ok(stream::iter(reader).err_into())
        };
        Ok(stream::iter(local).map(read).try_flatten().chain(fetched).boxed())
    }
}

/// Asks an executor for the bytes of one block, and decodes them as they arrive.
async fn fetch(channel: Channel, task: TaskOutput, block: usize) -> FusionResult<BatchStream> {
    let TaskOutput { executor: address, folder, .. } = task;
    let (host, port) = network::host_and_port(&address).map_err(ExecError::from)?;
    let action = Action::FetchPartition {
        layout: ShuffleLayout::Passthrough,
        job_id: folder.as_str().into(),
        stage_id: 0,
        partition_id: block,
        host: host.to_owned(),
        port,
        file_id: None,
        file_kind: ShuffleFileKind::Data,
        byte_ranges: Vec::new(),
    };
    let action: protobuf::Action = action.try_into().map_err(BallistaError::into_datafusion)?;
    let request = arrow_flight::Action::new("IO_BLOCK_TRANSPORT", action.encode_to_vec());
    let failure = move |status| {
        let cause = network::root_cause(&status);
        DataFusionError::Execution(format!("{address} does not answer: {cause}"))
    };
    let mut client = FlightServiceClient::new(channel).max_decoding_message_size(MAX_MESSAGE_BYTES);
    let response = client.do_action(request).await.map_err(failure.clone())?;
    let bytes = response.into_inner().map_ok(|it| it.body).map_err(failure);
    Ok(BlockDataStream::try_new(bytes).await?.boxed())
}

impl PartitionStream for RemotePartition {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, _: Arc<TaskContext>) -> SendableRecordBatchStream {
        let batches = stream::iter([self.batches().map_err(DataFusionError::from)]).try_flatten();
        Box::pin(RecordBatchStreamAdapter::new(self.schema.clone(), batches))
    }
}

impl fmt::Debug for RemotePartition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "block {} of {} tasks", self.block, self.tasks.len())
    }
}
