//! The two operators of a JOIN: one whose partitions share a table, and one that can spill.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use datafusion_execution::SendableRecordBatchStream;
use datafusion_execution::memory_pool::MemoryReservation;
use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};

use super::join_table::{HashJoin, JoinTable};
use super::materialize::SharedOnceFuture;
use super::spill::{MAX_SPILL_DEPTH, TableReservation, split};
use super::spillable_buffer::reserve;
use super::{BatchEmitter, OperatorTask, PhysicalOperator, each_partition, partitions};
use crate::ExecError;
use crate::error::{ReplanReason, Result};

/// A hash join whose partitions all probe one table of the whole first input. It cannot spill.
pub(crate) struct SharedHashJoinExec {
    join: HashJoin,
    table: SharedOnceFuture<(JoinTable, Vec<MemoryReservation>)>,
    finished_partitions: AtomicUsize,
}

impl SharedHashJoinExec {
    pub fn new(join: HashJoin) -> Self {
        Self { join, table: SharedOnceFuture::default(), finished_partitions: AtomicUsize::new(0) }
    }
}

impl PhysicalOperator for SharedHashJoinExec {
    async fn run(self: Arc<Self>, task: OperatorTask, mut out: BatchEmitter) -> Result<()> {
        let (join, OperatorTask { inputs, context, env, .. }) = (self.join.clone(), task.clone());
        let build = async move {
            let read = |mut batches: SendableRecordBatchStream| {
                let (reservation, mut held) = (reserve(&context, false), Vec::new());
                async move {
                    while let Some(batch) = batches.try_next().await? {
                        reservation.try_grow(JoinTable::bytes_for(&batch))?;
                        held.extend((batch.num_rows() > 0).then_some(batch));
                    }
                    Ok((held, reservation))
                }
            };
            let (batches, reservations): (Vec<_>, _) =
                each_partition(&inputs[0], &context, read).await?.into_iter().unzip();
            Ok((join.build(batches.into_iter().flatten().collect(), &env)?, reservations))
        };
        let (table, _) = &*self.table.get(build).await?;
        self.join.probe(table, task.read(1)?, &task, &mut out).await?;
        // Only the partition that finishes last knows which rows no other has matched.
        if self.finished_partitions.fetch_add(1, Ordering::AcqRel) + 1
            == partitions(&task.inputs[1])
        {
            self.join.emit_unmatched(table, &task, &mut out).await?;
        }
        Ok(())
    }
}

/// A hash join of one partition of each input. If the build side does not fit in memory, both sides
/// are split by key into files, and each pair of files is joined.
#[derive(Serialize, Deserialize)]
pub(crate) struct GraceHashJoinExec(pub HashJoin);

impl PhysicalOperator for GraceHashJoinExec {
    async fn run(self: Arc<Self>, task: OperatorTask, mut out: BatchEmitter) -> Result<()> {
        let mut pending = vec![(self.0.clone(), task.read(0)?, task.read(1)?, 0)];
        while let Some((join, mut small, large, depth)) = pending.pop() {
            let reservation = TableReservation::new(&task.context, depth < MAX_SPILL_DEPTH);
            let (mut held, mut bytes, mut fits) = (Vec::new(), 0, true);
            while fits && let Some(batch) = small.try_next().await? {
                bytes += JoinTable::bytes_for(&batch);
                fits = reservation.try_resize(bytes);
                held.push(batch);
            }
            if fits {
                let table = join.build(held, &task.env)?;
                join.probe(&table, large, &task, &mut out).await?;
                join.emit_unmatched(&table, &task, &mut out).await?;
                continue;
            }
            if depth == MAX_SPILL_DEPTH {
                return Err(ExecError::out_of_memory(ReplanReason::JoinKey, &join.meter.label));
            }
            let ([first, second], context) = (&join.sides, &task.context);
            let small = stream::iter(held).map(Ok).chain(small);
            let small = split(small, &first.schema, &first.keys, depth, context).await?;
            drop(reservation);
            let large = split(large, &second.schema, &second.keys, depth, context).await?;
            // Build on the smaller file of each pair. A skewed key is usually frequent on only one
            // side, which may be either.
            pending.extend(small.into_iter().zip(large).map(|(small, large)| {
                match small.bytes <= large.bytes {
                    true => (join.clone(), small.batches, large.batches, depth + 1),
                    false => (join.swapped(), large.batches, small.batches, depth + 1),
                }
            }));
        }
        Ok(())
    }
}

impl fmt::Display for SharedHashJoinExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "SharedHashJoinExec: {:?}, with one hash table of the first input",
            self.join.kind
        )
    }
}

impl fmt::Display for GraceHashJoinExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "GraceHashJoinExec: {:?}, with a hash table for each partition", self.0.kind)
    }
}
