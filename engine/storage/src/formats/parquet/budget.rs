//! Adds up the estimated decoded size of the pages in one record batch, and stops a batch that
//! exceeds the memory budget.

use parking_lot::Mutex;
use parquet::errors::{ParquetError, Result};
use pigbook_data::Error;

use super::page_size::PageSizeEstimate;
use crate::InputFile;

pub const MAX_PAGE_BYTES: u64 = 512 << 20;
/// The target decoded size of a batch that has more than one row.
const TARGET_BATCH_BYTES: u64 = 32 << 20;
/// An extra allowance per column, so that a wide file with ordinary pages never exceeds the budget.
const COLUMN_ALLOWANCE_BYTES: u64 = 4 << 20;

/// The way in which decoding exceeded the memory budget.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BudgetExceeded {
    /// The batch is too large, but one with fewer rows may fit.
    Batch,
    /// A single page or row is too large, so a smaller batch cannot help.
    Page,
}

/// The memory budget for decoding one record batch, shared by the page readers of all columns.
pub struct BatchBudget {
    pub batch_rows: usize,
    usage: Mutex<BatchMemoryUsage>,
}

/// The estimated memory use of the batch that is being decoded.
#[derive(Default)]
struct BatchMemoryUsage {
    /// For each column, the size of its current page and whether that page began in this batch.
    pages: Vec<Option<(PageSizeEstimate, bool)>>,
    /// The number of columns that have a current page. `total` is the sum of those pages' sizes.
    columns: u64,
    total: PageSizeEstimate,
    /// The decoded size of the pages that this batch has consumed from start to end.
    taken: u64,
    exceeded: Option<BudgetExceeded>,
}

impl BatchBudget {
    pub fn new(batch_rows: usize, columns: usize) -> Self {
        let usage = BatchMemoryUsage { pages: vec![None; columns], ..BatchMemoryUsage::default() };
        Self { batch_rows, usage: Mutex::new(usage) }
    }

    pub fn start_batch(&self) {
        let mut usage = self.usage.lock();
        usage.taken = 0;
        usage.pages.iter_mut().flatten().for_each(|(_, is_new)| *is_new = false);
    }

    /// Returns the reason why decoding was stopped, if it exceeded the budget.
    pub fn exceeded(&self) -> Option<BudgetExceeded> {
        self.usage.lock().exceeded
    }

    /// Returns the error to report if decoding was stopped and a smaller batch cannot help.
    pub fn limit_error(&self, file: &InputFile) -> Option<Error> {
        let cause = "it has a page or a row of more than 512 MiB, which is the limit";
        let hint = "write it again with smaller row groups, or read fewer columns";
        (self.exceeded() == Some(BudgetExceeded::Page)).then(|| file.unreadable(cause).hint(hint))
    }

    /// Counts a page that stays in memory as it is. Returns an error if the pages so far are too large.
    pub fn add_undecoded_page(&self, bytes: u64) -> Result<()> {
        let mut usage = self.usage.lock();
        usage.taken += bytes;
        if usage.taken > 2 * MAX_PAGE_BYTES { usage.stop(BudgetExceeded::Page) } else { Ok(()) }
    }

    pub fn check_page(&self, bytes: u64) -> Result<()> {
        if bytes > MAX_PAGE_BYTES { self.usage.lock().stop(BudgetExceeded::Page) } else { Ok(()) }
    }

    /// Records `page` as the current page of `column`. Returns an error if the batch then exceeds
    /// the budget.
    pub fn add_page(&self, column: usize, page: PageSizeEstimate) -> Result<()> {
        let usage = &mut *self.usage.lock();
        if let Some(excess) = usage.exceeded {
            return usage.stop(excess);
        }
        let last = usage.pages[column].replace((page, true));
        usage.columns += u64::from(last.is_none());
        let (last, was_new) = last.unwrap_or_default();
        usage.taken += if was_new { last.whole } else { 0 };
        usage.total.fixed = (usage.total.fixed - last.fixed).saturating_add(page.fixed);
        usage.total.per_batch =
            (usage.total.per_batch - last.per_batch).saturating_add(page.per_batch);

        let batch = usage.taken.saturating_add(usage.total.per_batch);
        let allowance = usage.columns * COLUMN_ALLOWANCE_BYTES;
        let is_over_limit = batch.saturating_add(usage.total.fixed) > MAX_PAGE_BYTES + allowance;
        match self.batch_rows {
            1 if is_over_limit => usage.stop(BudgetExceeded::Page),
            2.. if is_over_limit || batch > TARGET_BATCH_BYTES + allowance => {
                usage.stop(BudgetExceeded::Batch)
            }
            _ => Ok(()),
        }
    }
}

impl BatchMemoryUsage {
    fn stop(&mut self, excess: BudgetExceeded) -> Result<()> {
        self.exceeded = Some(excess);
        Err(ParquetError::General("too heavy".into()))
    }
}
