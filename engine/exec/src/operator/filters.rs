//! The state that a pipeline's filters keep between the batches of one partition.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef};
use pigbook_data::RunContext;
use pigbook_plan::Expr;

use super::join_filter::{JoinKeys, KeySet};
use crate::error::Result;
use crate::eval::{LazyBatch, evaluate, true_rows};

/// How many batches a join filter is not applied to, after one that it hardly reduced.
const PAUSED_BATCHES: usize = 15;

/// Evaluates a FILTER. If it reads one column that a file holds as a dictionary, the condition is
/// decided once for each value of the dictionary.
pub(super) struct FilterEvaluator {
    column: Option<usize>,
    /// The latest dictionary, and the condition's result for each of its values: 0 for false, 1 for
    /// true and 2 for null.
    decided: Option<(ArrayRef, Vec<u8>)>,
}

impl FilterEvaluator {
    pub fn new(condition: Option<&Expr>) -> Self {
        let mut last = None;
        condition.into_iter().for_each(|it| it.visit_columns(&mut |at| last = Some(at)));
        let column = last.filter(|&last| {
            condition.is_some_and(|it| it.reads_only(|at| at == last) && it.is_silent())
        });
        Self { column, decided: None }
    }

    /// Returns the rows for which `condition` is true, and the number for which it is null.
    pub fn apply(
        &mut self,
        condition: &Expr,
        batch: &Arc<LazyBatch>,
        env: &RunContext,
    ) -> Result<(Vec<u32>, usize)> {
        let dictionary = self.column.filter(|_| batch.rows() > 0).map(|at| batch.dictionary(at));
        let Some(dictionary) = dictionary.transpose()?.flatten() else {
            let flags = evaluate(condition, batch, env)?;
            return Ok((true_rows(&flags), flags.array().null_count()));
        };
        let (values, keys) = (dictionary.values, dictionary.keys.values());
        let known = self.decided.take().filter(|(known, _)| Arc::ptr_eq(known, values.array()));
        let (_, flags) = self.decided.insert(match known {
            Some(known) => known,
            None => {
                let entries = LazyBatch::new(vec![values.clone(); batch.width()], values.len());
                (
                    values.into_array(),
                    evaluate(condition, &entries, env)?
                        .booleans()
                        .iter()
                        .map(|it| it.map_or(2, u8::from))
                        .collect(),
                )
            }
        });
        let (flags, mut rows, mut count, mut nulls) = (&flags[..], vec![0; keys.len()], 0, 0);
        for (row, &key) in (0..).zip(keys) {
            let flag = flags[key as usize];
            rows[count] = row;
            count += usize::from(flag & 1);
            nulls += usize::from(flag >> 1);
        }
        rows.truncate(count);
        Ok((rows, nulls))
    }
}

/// A join filter within a pipeline.
#[derive(Clone, Debug)]
pub(crate) struct JoinFilter {
    /// The index of the pipeline's step before which it applies.
    pub before: usize,
    pub key: Expr,
    pub keys: Arc<JoinKeys>,
    /// Whether all the rows with one key must pass or fail together. Otherwise a later GROUP could
    /// compute with a part of a group, and warn of the result before the join drops it.
    pub is_consistent: bool,
}

/// A [`JoinFilter`] whose keys are known.
pub(super) struct JoinFilterEvaluator {
    pub filter: JoinFilter,
    pub set: Arc<Option<KeySet>>,
    pub paused_batches: usize,
}

impl JoinFilterEvaluator {
    /// Filters a batch. `env` must discard warnings, since the join computes the key again.
    pub fn apply(&mut self, batch: Arc<LazyBatch>, env: &RunContext) -> Result<Arc<LazyBatch>> {
        let Some(set) = Option::as_ref(&self.set).filter(|_| batch.rows() > 0) else {
            return Ok(batch);
        };
        if self.paused_batches > 0 {
            self.paused_batches -= 1;
            return Ok(batch);
        }
        let rows = set.passing_rows(evaluate(&self.filter.key, &batch, env)?.array());
        if 10 * rows.len() > 9 * batch.rows() && !self.filter.is_consistent {
            self.paused_batches = PAUSED_BATCHES.min(batch.rows() / 64);
            return Ok(batch);
        }
        if rows.len() < batch.rows() {
            self.filter.keys.record_dropped_rows();
        }
        Ok(batch.filter(rows))
    }
}
