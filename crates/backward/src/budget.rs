//! What ends a translation early: a construct that has none, the caller's wish, or its size.

use backchain_lang::core::{Name, RuleSet};
use std::cell::{Cell, OnceCell};

/// The most nodes that one translation may build, which take under 1 GB.
const NODES: usize = 4_000_000;

/// The nodes between two questions whether to stop.
const STRIDE: usize = 256;

/// Why a translation has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Obstacle {
    /// A construct has no exact translation.
    Construct,
    /// It was [told to stop](crate::Backward::until).
    Stopped,
    /// It would have more than four million nodes.
    TooLarge,
}

/// A step that was not translated.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{step}` cannot be translated backward exactly: {reason}")]
pub struct Unsupported {
    /// The transformation.
    pub step: Name,
    /// The kind of reason.
    pub obstacle: Obstacle,
    /// The reason in words.
    pub reason: String,
}

/// The work of one translation so far.
pub(crate) struct Budget<'a> {
    must_stop: &'a dyn Fn() -> bool,
    nodes: Cell<usize>,
    end: OnceCell<(Obstacle, String)>,
}

impl<'a> Budget<'a> {
    pub fn new(must_stop: &'a dyn Fn() -> bool) -> Self {
        Budget { must_stop, nodes: Cell::new(0), end: OnceCell::new() }
    }

    /// Ends the translation, unless something else already has.
    pub fn end(&self, obstacle: Obstacle, reason: &str) {
        self.end.get_or_init(|| (obstacle, reason.into()));
    }

    /// Counts some nodes, and says whether the translation goes on.
    pub fn spend(&self, nodes: usize) -> bool {
        let before = self.nodes.replace(self.nodes.get().saturating_add(nodes));
        if self.nodes.get() > NODES {
            self.end(Obstacle::TooLarge, "the result would have more than four million nodes");
        } else if before / STRIDE != self.nodes.get() / STRIDE {
            self.poll();
        }
        self.end.get().is_none()
    }

    fn poll(&self) {
        if (self.must_stop)() {
            self.end(Obstacle::Stopped, "it was stopped first");
        }
    }

    /// The error, if the translation has ended at a step.
    pub fn outcome(&self, step: &RuleSet) -> Result<(), Unsupported> {
        self.poll();
        self.end.get().cloned().map_or(Ok(()), |(obstacle, reason)| {
            Err(Unsupported { step: step.module.name.clone(), obstacle, reason })
        })
    }
}
