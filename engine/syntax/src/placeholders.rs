//! Placeholders, which let a script be checked when some of its parameters have no known value.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::Span;

/// A value that is not known: that of a parameter which has none, or of a command that was not run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum UnknownValue {
    Parameter(String),
    Command(String),
}

/// The unknown values that have been replaced, each with its first place. Clones share the list.
#[derive(Clone, Debug, Default)]
pub struct Placeholders(Arc<Mutex<Vec<(UnknownValue, Span)>>>);

impl UnknownValue {
    /// Returns the text that stands for the value. It is an int, so it parses in an expression and
    /// as part of a name or a path. It is long, so it can be recognised after any macro call.
    fn placeholder(&self) -> String {
        const BILLION: u64 = 1_000_000_000;
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        (BILLION + hasher.finish() % BILLION).to_string()
    }
}

impl Placeholders {
    /// Records an unknown value, and returns its placeholder.
    pub(crate) fn add(&self, value: UnknownValue, span: Span) -> String {
        let (text, mut all) = (value.placeholder(), self.lock());
        if all.iter().all(|(earlier, _)| *earlier != value) {
            all.push((value, span));
        }
        text
    }

    pub fn values(&self) -> Vec<(UnknownValue, Span)> {
        self.lock().clone()
    }

    pub fn occur_in(&self, text: &str) -> bool {
        self.lock().iter().any(|(value, _)| text.contains(&value.placeholder()))
    }

    /// Returns `text` with each placeholder written as what it stands for, such as `${day}`.
    pub fn restore(&self, text: &str) -> String {
        // A command may hold the placeholders of earlier values.
        self.lock().iter().rev().fold(text.to_owned(), |text, (value, _)| {
            let written = match value {
                UnknownValue::Parameter(name) => format!("${{{name}}}"),
                UnknownValue::Command(command) => format!("`{command}`"),
            };
            text.replace(&value.placeholder(), &written)
        })
    }

    fn lock(&self) -> MutexGuard<'_, Vec<(UnknownValue, Span)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
