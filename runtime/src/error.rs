//! The one error type of the typed API.

use crate::dynamic::{CompileError, FileError, ModelError, Unsupported};
use backchain_engine::Failure;
use std::fmt;

/// A result with [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Anything that can go wrong. It debugs as it displays, so that a failing test is readable.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file cannot be read or written.
    #[error(transparent)]
    File(#[from] FileError),
    /// Some OCL or ATL has a mistake.
    #[error(transparent)]
    Compile(#[from] CompileError),
    /// A model refuses a change.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// A run or an evaluation failed.
    #[error(transparent)]
    Run(#[from] Failure),
    /// A constraint cannot be carried backward.
    #[error(transparent)]
    Backward(#[from] Unsupported),
    /// A question cannot be put to the solver.
    #[cfg(feature = "solver")]
    #[error(transparent)]
    Solve(#[from] crate::solve::SolveError),
    /// A model was asked for, and none was found.
    #[cfg(feature = "solver")]
    #[error(transparent)]
    NoModel(Box<crate::solve::NoModel>),
    /// An interruption, or the end of a budget, came before there was anything to report.
    #[error("stopped before there was a result; the same command resumes a campaign")]
    Stopped,
    /// The request makes no sense.
    #[error("{0}")]
    Usage(String),
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The value, for the few calls that return no `Result`, and that say when they panic.
#[track_caller]
pub(crate) fn surely<T, E: fmt::Display>(result: Result<T, E>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}
