//! A search that gave no model, with its explanation.

use super::{Finder, Outcome, Reason};
use std::fmt;

/// Why a search gave no model.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub struct NoModel {
    /// How it ended.
    pub outcome: Outcome<()>,
    /// A minimal set of things that conflict, if one is known.
    pub conflict: Vec<Reason>,
    /// The invariants that do not type-check, and so were not applied.
    pub unapplied: Vec<String>,
}

impl NoModel {
    /// Explains an outcome of a finder.
    pub fn new(finder: &Finder, outcome: Outcome<()>) -> NoModel {
        NoModel {
            conflict: finder.explain(&outcome),
            outcome,
            unapplied: finder.metamodel().unapplied.iter().map(|each| each.name.to_string()).collect(),
        }
    }
}

impl fmt::Display for NoModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "no model: {}", self.outcome)?;
        if !self.conflict.is_empty() {
            f.write_str(if self.conflict.len() == 1 { "\nthis cannot hold:" } else { "\nthese conflict:" })?;
        }
        self.conflict.iter().try_for_each(|reason| write!(f, "\n  - {reason}"))?;
        self.unapplied
            .iter()
            .try_for_each(|name| write!(f, "\nnot applied, as it does not type-check: {name}"))
    }
}
