//! The untyped model behind a typed one, and the handles of its objects.

#![allow(missing_docs, reason = "only generated code uses these")]

use crate::ObjId;
use crate::dynamic::Model;
use std::sync::atomic::{AtomicU32, Ordering};

/// An untyped model, with what tells its handles from those of others.
pub struct Store {
    pub model: Model,
    /// What marks the handles of the objects that were added to this very model.
    identity: u32,
    /// For each model that this was cloned from, oldest first, how many objects it had and its identity.
    inherited: Vec<(usize, u32)>,
}

impl Clone for Store {
    fn clone(&self) -> Store {
        let mut inherited = self.inherited.clone();
        if inherited.last().map_or(0, |&(len, _)| len) < self.model.len() {
            inherited.push((self.model.len(), self.identity));
        }
        Store { inherited, ..Store::new(self.model.clone()) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Handle {
    pub(super) id: ObjId,
    model: u32,
}

impl Store {
    pub fn new(model: Model) -> Store {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Store { model, identity: NEXT.fetch_add(1, Ordering::Relaxed), inherited: Vec::new() }
    }

    #[inline]
    pub(super) fn handle(&self, id: ObjId) -> Handle {
        let origin = self.inherited.get(self.inherited.partition_point(|&(len, _)| len <= id.index()));
        Handle { id, model: origin.map_or(self.identity, |&(_, identity)| identity) }
    }
}
