//! Pigbook's physical operators.

mod accumulate;
mod adapter;
mod aggregate;
mod boundary;
mod cogroup;
mod cogroup_table;
mod cross;
mod direct_ids;
mod external_store;
mod filters;
mod gather;
mod group_ids;
mod join;
mod join_filter;
mod join_table;
mod key;
mod materialize;
mod memory;
mod packed_keys;
mod partitioner;
mod partitions;
mod pipeline;
mod pruning;
mod radix;
mod rank;
mod scan;
mod scatter;
mod small_result;
mod sort;
mod spill;
mod spillable_buffer;
mod store;
mod stream;
mod top_k;

pub(crate) use accumulate::AccumulateExec;
pub(crate) use adapter::{
    BatchEmitter, ExecutionPlanRef, OperatorTask, PhysicalOperator, downcast, node, partitions,
    schema, unary,
};
pub(crate) use aggregate::{AggregateMode, HashAggregateExec};
pub(crate) use boundary::{ExchangeExec, ExchangeKind, SelectPartitionExec};
pub(crate) use cogroup::{CoGroupExec, OutOfMemoryPolicy};
pub(crate) use cogroup_table::CoGroupInputLayout;
pub(crate) use cross::CrossJoinExec;
pub(crate) use external_store::ExternalStoreExec;
pub(crate) use filters::JoinFilter;
pub(crate) use join::{GraceHashJoinExec, SharedHashJoinExec};
pub(crate) use join_filter::JoinKeys;
pub(crate) use join_table::{HashJoin, JoinInputLayout};
pub(crate) use key::equality_key;
pub(crate) use materialize::MaterializeExec;
pub(crate) use memory::MemoryExec;
pub(crate) use partitioner::{HashPartitioner, RangePartitioner, SampleKeysExec, SortColumns};
pub(crate) use partitions::{
    CoalesceSmallPartitionsExec, ConcatPartitionsExec, MergePartitionsExec, each_partition,
};
pub(crate) use pipeline::{Pipeline, PipelineStep};
pub(crate) use rank::{RankCountExec, RankExec, RankOffsetExec};
pub(crate) use scan::{ScanConfig, ScanExec};
pub use scatter::{next_chunk, scatter};
pub(crate) use small_result::CoalesceSmallResultExec;
pub(crate) use sort::{ExternalSortExec, InMemoryBatchSorter, InMemorySortExec};
pub(crate) use store::StoreExec;
pub(crate) use stream::StreamCommandExec;
pub(crate) use top_k::TopKExec;
