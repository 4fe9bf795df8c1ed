//! What lasts from one run to the next: the threads and the cache.

use std::sync::Arc;

use datafusion_execution::TaskContext;
use datafusion_execution::config::SessionConfig;
use datafusion_execution::disk_manager::{DiskManager, DiskManagerMode};
use datafusion_execution::memory_pool::FairSpillPool;
use datafusion_execution::runtime_env::RuntimeEnvBuilder;
use pigbook_data::Error;
use tokio::runtime::Runtime;

use crate::cache::{ResultCache, ScanCache};
use crate::failure::Result;
use crate::remote::Cluster;
use crate::spills::Spills;

/// Expressions and chains of operators are walked by recursion. Pages that are not touched cost nothing.
const STACK_BYTES: usize = 256 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    pub threads: usize,
    /// In bytes.
    pub memory: usize,
    pub batch_rows: usize,
    /// The least input that deserves a thread of its own.
    pub split_bytes: usize,
    pub optimise: bool,
    pub cache: bool,
    /// The partitions that a cluster gives a statement with no PARALLEL.
    pub default_parallel: Option<usize>,
}

pub struct Engine {
    pub(crate) options: Options,
    /// Absent only while the engine is being dropped.
    runtime: Option<Runtime>,
    pub(crate) scans: Arc<ScanCache>,
    pub(crate) results: ResultCache,
    spills: Arc<Spills>,
    pub(crate) cluster: Option<Box<dyn Cluster>>,
}

impl Engine {
    pub fn new(options: Options) -> pigbook_data::Result<Self> {
        let runtime = runtime(options.threads)?;
        let scans = Arc::new(ScanCache::new(options.memory / 4));
        Ok(Self {
            results: ResultCache::new(options.memory / 16),
            options,
            runtime: Some(runtime),
            scans,
            spills: Arc::new(Spills::new()),
            cluster: None,
        })
    }

    /// Sends all work to `cluster`, and so caches none.
    pub fn on(mut self, cluster: Box<dyn Cluster>) -> Self {
        (self.cluster, self.options.cache) = (Some(cluster), false);
        self
    }

    pub fn runtime(&self) -> Result<&Runtime> {
        Ok(self.runtime.as_ref().ok_or_else(|| Error::bug("the engine has stopped"))?)
    }

    /// A pool of the memory that the cache leaves, less some for the batches in flight.
    pub(crate) fn context(&self) -> Result<Arc<TaskContext>> {
        let free = self.options.memory - self.scans.bytes() - self.results.bytes();
        self.context_with(free, SessionConfig::new().with_batch_size(self.options.batch_rows))
    }

    /// For a task on an executor, which has one thread's share of the memory.
    pub fn task_context(&self, config: SessionConfig) -> Result<Arc<TaskContext>> {
        self.context_with(self.options.memory / self.options.threads, config)
    }

    fn context_with(&self, memory: usize, config: SessionConfig) -> Result<Arc<TaskContext>> {
        let disk = DiskManager::builder().with_mode(DiskManagerMode::Custom(self.spills.clone()));
        let runtime = RuntimeEnvBuilder::new()
            .with_memory_pool(Arc::new(FairSpillPool::new(memory / 4 * 3)))
            .with_disk_manager_builder(disk)
            .build_arc()?;
        let config = config.with_target_partitions(self.options.threads);
        let (scalar, higher_order, aggregate, window) = Default::default();
        Ok(Arc::new(TaskContext::new(
            None,
            String::new(),
            config,
            scalar,
            higher_order,
            aggregate,
            window,
            runtime,
        )))
    }
}

/// Threads with the stack that plans need.
pub fn runtime(threads: usize) -> pigbook_data::Result<Runtime> {
    tokio::runtime::Builder::new_multi_thread()
        .worker_threads(threads)
        .thread_stack_size(STACK_BYTES)
        .thread_name("pigbook-worker")
        .enable_all()
        .build()
        .map_err(|error| Error::new(format!("cannot start {threads} threads: {error}")))
}

impl Drop for Engine {
    /// Waiting for the threads could take as long as the work that was interrupted.
    fn drop(&mut self) {
        self.spills.close();
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}
