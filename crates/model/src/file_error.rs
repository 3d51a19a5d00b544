//! What goes wrong with a file.

use std::fmt;
use std::path::{Path, PathBuf};

/// A file that cannot be read or written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct FileError {
    /// The file.
    pub file: PathBuf,
    /// The line of the fault, if it has one.
    pub line: Option<u32>,
    /// The cause.
    pub message: String,
}

impl FileError {
    /// A fault of a file as a whole.
    pub fn new(file: impl Into<PathBuf>, cause: impl fmt::Display) -> FileError {
        FileError { file: file.into(), line: None, message: cause.to_string() }
    }

    pub(crate) fn unreadable(file: &Path, cause: std::io::Error) -> FileError {
        FileError::new(file, format!("cannot read: {cause}"))
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file.display())?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))?;
        write!(f, ": {}", self.message)
    }
}
