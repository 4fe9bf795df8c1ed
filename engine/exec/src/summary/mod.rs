//! Summaries of whole relations, for `%profile` and `%chart`.
//!
//! A summary sees each row once, and its memory does not grow with the number of rows. Each
//! partition fills its own copy, and the copies are then merged in order.

mod budget;
mod density;
mod distribution;
mod doubles;
mod field;
mod frequencies;
mod grid;
mod grouped;
mod hash;
mod histogram;
mod line;
mod quantiles;

pub use budget::MemoryBudget;
use datafusion_execution::SendableRecordBatchStream;
pub use density::{Density, DensityCell};
pub use distribution::{Distribution, Moments};
pub use doubles::{DoubleReader, Skipped, TimeZones};
pub use field::FieldSummary;
use futures::TryStreamExt;
pub use grouped::{Grouped, PerField};
pub use histogram::{Bin, Histogram};
pub use line::{LineColumn, LineSummary};
use pigbook_data::Column;
use pigbook_plan::Relation;

use crate::PlanRunner;
use crate::error::Result;
use crate::operator::each_partition;

/// The X and Y of one row. A datetime is its milliseconds since the Unix epoch.
pub type Point = (f64, f64);

/// A reduction of a relation's rows, like DataFusion's `Accumulator`.
pub trait Summary: Clone + Send + Sync + 'static {
    /// Adds one batch of rows.
    fn update(&mut self, columns: &[Column]) -> pigbook_data::Result<()>;

    /// Adds the summary of the rows that follow this one's.
    fn merge(&mut self, later: Self);
}

impl PlanRunner<'_> {
    /// Returns the memory limit in bytes.
    pub fn memory(&self) -> usize {
        self.engine.options.memory
    }

    pub fn summary_budget(&self) -> MemoryBudget {
        MemoryBudget::share_of(self.engine.options.memory)
    }

    /// Computes a relation once, and adds all its rows to `empty`.
    pub fn summarise<S: Summary>(&mut self, relation: &Relation, empty: S) -> Result<S> {
        self.with_retries(std::slice::from_ref(relation), |attempt, roots| {
            let plan = attempt.planner.plan(&roots[0])?;
            let (plan, context) = (attempt.distribute(plan)?.0, attempt.context.clone());
            let (schema, env, mut whole) =
                (relation.schema.clone(), attempt.env.clone(), empty.clone());
            let empty = empty.clone();
            let read = move |mut batches: SendableRecordBatchStream| {
                let (schema, env, mut summary) = (schema.clone(), env.clone(), empty.clone());
                async move {
                    while let Some(batch) = batches.try_next().await? {
                        env.check_interrupt()?;
                        summary.update(&Column::from_batch(&schema, &batch))?;
                    }
                    Ok(summary)
                }
            };
            attempt.wait(async move {
                let parts = each_partition(&plan, &context, read).await?;
                parts.into_iter().for_each(|part| whole.merge(part));
                Ok(whole)
            })
        })
    }
}
