//! What can go wrong.

/// Why a model gives no tests.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The model is outside the subset, or has a mistake. The text names the element.
    #[error("{0}")]
    Model(String),
    /// A file cannot be read, or the translation fails.
    #[error(transparent)]
    Backchain(#[from] backchain::Error),
}

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;
