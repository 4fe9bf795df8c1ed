//! Adds up the weights of the pages that go into one batch, and stops one that is too heavy.

use parking_lot::Mutex;
use parquet::errors::{ParquetError, Result};

use super::weight::Weight;

pub const LARGEST_PAGE: u64 = 512 << 20;
/// A batch of several rows is kept near this.
const USUAL_BATCH: u64 = 32 << 20;
/// What each column is allowed on top, so that a wide file of ordinary pages is never refused.
const COLUMN_BYTES: u64 = 4 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Excess {
    /// Fewer rows may fit.
    Batch,
    /// Even one row needs too much.
    Page,
}

pub struct Scale {
    pub batch_rows: usize,
    load: Mutex<Load>,
}

#[derive(Default)]
struct Load {
    /// By column: the page that is being read, and whether this batch began it.
    pages: Vec<Option<(Weight, bool)>>,
    /// Over those pages, their number and their weight.
    columns: u64,
    total: Weight,
    /// The weight of the pages that this batch has taken whole.
    taken: u64,
    excess: Option<Excess>,
}

impl Scale {
    pub fn new(batch_rows: usize, columns: usize) -> Self {
        Self {
            batch_rows,
            load: Mutex::new(Load { pages: vec![None; columns], ..Load::default() }),
        }
    }

    pub fn start_batch(&self) {
        let mut load = self.load.lock();
        load.taken = 0;
        load.pages.iter_mut().flatten().for_each(|(_, is_new)| *is_new = false);
    }

    /// Why the decoder was stopped, if it was.
    pub fn excess(&self) -> Option<Excess> {
        self.load.lock().excess
    }

    pub fn check_page(&self, bytes: u64) -> Result<()> {
        if bytes > LARGEST_PAGE { self.load.lock().stop(Excess::Page) } else { Ok(()) }
    }

    /// Takes a page in place of its column's last.
    pub fn put(&self, column: usize, page: Weight) -> Result<()> {
        let load = &mut *self.load.lock();
        if let Some(excess) = load.excess {
            return load.stop(excess);
        }
        let last = load.pages[column].replace((page, true));
        load.columns += u64::from(last.is_none());
        let (last, was_new) = last.unwrap_or_default();
        load.taken += if was_new { last.whole } else { 0 };
        load.total.fixed = (load.total.fixed - last.fixed).saturating_add(page.fixed);
        load.total.flexible = (load.total.flexible - last.flexible).saturating_add(page.flexible);

        let batch = load.taken.saturating_add(load.total.flexible);
        let allowance = load.columns * COLUMN_BYTES;
        let is_too_heavy = batch.saturating_add(load.total.fixed) > LARGEST_PAGE + allowance;
        match self.batch_rows {
            1 if is_too_heavy => load.stop(Excess::Page),
            2.. if is_too_heavy || batch > USUAL_BATCH + allowance => load.stop(Excess::Batch),
            _ => Ok(()),
        }
    }
}

impl Load {
    fn stop(&mut self, excess: Excess) -> Result<()> {
        self.excess = Some(excess);
        Err(ParquetError::General("too heavy".into()))
    }
}
