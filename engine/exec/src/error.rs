//! The error type of execution, and its conversions to and from DataFusion's errors.

use std::fmt;

use datafusion_common::DataFusionError;
use pigbook_data::{Error, ErrorKind};
use pigbook_plan::StatementRef;
use pigbook_syntax::Span;
use serde::{Deserialize, Serialize};

/// An error raised while a plan runs, with its location in the script.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ExecError {
    pub error: Error,
    /// The statement that was running, if known.
    pub statement: Option<StatementRef>,
    /// The part of the statement that failed, or the default span if that is unknown.
    pub span: Span,
    pub(crate) replan_reason: Option<ReplanReason>,
    /// Whether a cluster lost intermediate results, which another attempt would recompute.
    pub(crate) is_lost_result: bool,
}

/// What did not fit in memory. It decides whether the run is planned again, and how.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum ReplanReason {
    Rows,
    Bag,
    JoinKey,
}

impl ExecError {
    pub fn at(label: &StatementRef) -> impl Fn(Error) -> Self {
        move |error| Self { statement: Some(label.clone()), ..error.into() }
    }

    /// Sets the error's span, unless it already has one.
    pub(crate) fn or_span(self, span: Span) -> Self {
        if self.span == Span::default() { Self { span, ..self } } else { self }
    }

    /// Sets the error's statement, unless it already has one.
    pub(crate) fn or_statement(self, label: &StatementRef) -> Self {
        Self { statement: self.statement.or_else(|| Some(label.clone())), ..self }
    }

    /// Returns the error for results that were stored on an executor that is now unreachable.
    pub fn lost_result(cause: impl fmt::Display) -> Self {
        let error = Error::io(format!("the cluster keeps losing results: {cause}"))
            .hint("see that executors stay up, and that each can be reached where it listens");
        Self { is_lost_result: true, ..error.into() }
    }

    pub(crate) fn out_of_memory(reason: ReplanReason, statement: &StatementRef) -> Self {
        Self { statement: Some(statement.clone()), ..reason.into() }
    }
}

/// Returns the error for a local path that exists on the driver but not on an executor.
pub(crate) fn unreachable_path(path: impl fmt::Display) -> Error {
    Error::io(format!("an executor cannot see the local path '{path}'"))
        .hint("use hdfs:// or s3://, or a folder that every machine has at the same path")
}

impl From<ReplanReason> for ExecError {
    fn from(reason: ReplanReason) -> Self {
        let cause = match reason {
            ReplanReason::Rows => "this work",
            ReplanReason::Bag => "a single bag",
            ReplanReason::JoinKey => "a single key with many rows on both sides",
        };
        let error =
            Error::new(format!("{cause} does not fit in the memory that pigbook.memory allows"))
                .or_kind(ErrorKind::OutOfMemory)
                .hint("raise it, as in `SET pigbook.memory '8g'`, or keep fewer fields and rows");
        Self { replan_reason: Some(reason), ..error.into() }
    }
}

impl From<Error> for ExecError {
    fn from(error: Error) -> Self {
        Self {
            error,
            statement: None,
            span: Span::default(),
            replan_reason: None,
            is_lost_result: false,
        }
    }
}

impl From<arrow::error::ArrowError> for ExecError {
    fn from(error: arrow::error::ArrowError) -> Self {
        DataFusionError::from(error).into()
    }
}

impl From<ExecError> for DataFusionError {
    fn from(failure: ExecError) -> Self {
        Self::External(Box::new(failure))
    }
}

impl From<&std::io::Error> for ExecError {
    fn from(error: &std::io::Error) -> Self {
        let message = format!("cannot use a temporary file: {error}");
        Error::io(message).hint("TMPDIR names the folder for such files").into()
    }
}

impl From<DataFusionError> for ExecError {
    fn from(error: DataFusionError) -> Self {
        (&error).into()
    }
}

impl From<&DataFusionError> for ExecError {
    fn from(error: &DataFusionError) -> Self {
        let root = error.find_root() as &dyn std::error::Error;
        let causes = std::iter::successors(Some(root), |cause| cause.source());
        for cause in causes {
            if let Some(failure) = cause.downcast_ref::<Self>() {
                return failure.clone();
            }
            if let Some(error) = cause.downcast_ref::<std::io::Error>() {
                return error.into();
            }
        }
        match error.find_root() {
            DataFusionError::ResourcesExhausted(_) => ReplanReason::Rows.into(),
            other => Error::bug(other.strip_backtrace()).into(),
        }
    }
}

impl fmt::Display for ExecError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl std::error::Error for ExecError {}

pub(crate) type Result<T, E = ExecError> = std::result::Result<T, E>;
