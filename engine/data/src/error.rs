//! The error that every layer below the planner raises.

use std::fmt;

use arrow::error::ArrowError;
use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure in words for the user: its cause, and the mend where one is known.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error {
    pub message: String,
    pub hint: Option<String>,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), hint: None }
    }

    /// A broken invariant, which no script or data should be able to cause.
    pub fn bug(detail: impl fmt::Display) -> Self {
        Self::new(format!("internal error: {detail}"))
            .hint("this is a bug in Pigbook; please report it with the script that caused it")
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        Self::bug(error)
    }
}
