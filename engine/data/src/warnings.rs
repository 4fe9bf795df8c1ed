//! Things that went wrong with single values, counted during a run and shown once after it.

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

const EXAMPLES_KEPT: usize = 3;

/// One kind of trouble, how often it arose, and a few instances.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Warning {
    pub message: String,
    pub hint: Option<String>,
    /// The number of values or rows concerned; zero where the trouble is not a matter of count.
    pub count: u64,
    pub examples: Vec<String>,
}

impl Warning {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), hint: None, count: 0, examples: Vec::new() }
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    pub fn count(mut self, count: usize) -> Self {
        self.count = count as u64;
        self
    }

    /// Takes as many of `examples` as are ever shown, so they may be made lazily.
    pub fn examples(mut self, examples: impl IntoIterator<Item = String>) -> Self {
        self.examples.extend(examples.into_iter().take(EXAMPLES_KEPT));
        self
    }
}

/// The warnings of a run. Add to it once a batch, not once a row: it takes a lock.
#[derive(Debug, Default)]
pub struct Warnings(Mutex<Vec<Warning>>);

impl Warnings {
    /// Adds a warning, or merges it into an earlier one with the same message.
    pub fn add(&self, warning: Warning) {
        let mut all = self.0.lock();
        let Some(known) = all.iter_mut().find(|known| known.message == warning.message) else {
            all.push(warning);
            return;
        };
        known.count += warning.count;
        for example in warning.examples {
            if known.examples.len() < EXAMPLES_KEPT && !known.examples.contains(&example) {
                known.examples.push(example);
            }
        }
    }

    pub fn take(&self) -> Vec<Warning> {
        std::mem::take(&mut self.0.lock())
    }
}
