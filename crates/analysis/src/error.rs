//! The one error type of backchain.

use backchain_backward::Unsupported;
use backchain_engine::Failure;
use backchain_lang::CompileError;
use backchain_model::{FileError, ModelError};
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
    Solve(#[from] backchain_solver::SolveError),
    /// A model was asked for, and none was found.
    #[cfg(feature = "solver")]
    #[error(transparent)]
    NoModel(Box<backchain_solver::NoModel>),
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
