//! Where a declaration or an expression stands in the user's source.

use super::Name;
use serde::{Deserialize, Serialize};
use std::fmt;

/// A line and a column, counted from 1. Both are 0 for a node that no user wrote.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    /// The line.
    pub line: u32,
    /// The column, in characters.
    pub column: u32,
}

/// A position in a named file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    /// The file, as the user named it.
    pub file: Name,
    /// The position in it.
    pub position: Position,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.position {
            Position { line: 0, .. } => write!(f, "{}", self.file),
            Position { line, column: 0 } => write!(f, "{}:{line}", self.file),
            Position { line, column } => write!(f, "{}:{line}:{column}", self.file),
        }
    }
}
