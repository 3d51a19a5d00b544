//! The indexes by which an expression refers to definitions, rules and creations.

use serde::{Deserialize, Serialize};

/// A definition's index in its [`Definitions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct DefId(pub u32);

impl DefId {
    /// As an index.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A rule's index in its [`Module`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RuleId(pub u32);

impl RuleId {
    /// As an index.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One creation of one rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CreationId {
    /// The rule.
    pub rule: RuleId,
    /// The index among its creations.
    pub index: usize,
}
