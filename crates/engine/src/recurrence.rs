//! Notices a call that is made again while it is under way, and so never ends.
//!
//! This is Brent's method: each call is compared with one earlier call that is still open, the one at
//! the last depth that is a power of two. A cycle of any length is found within a few rounds of it.

/// Calls that are no deeper than this are not looked at, so most recursions pay nothing.
const SHALLOW: usize = 16;

/// Some of the calls that are under way, each known by a `K`.
pub struct Recurrence<K> {
    /// The open calls at the depths `SHALLOW`, twice that, and so on.
    checkpoints: Vec<K>,
}

impl<K> Default for Recurrence<K> {
    fn default() -> Self {
        Recurrence { checkpoints: Vec::new() }
    }
}

impl<K> Recurrence<K> {
    /// Takes note of a call that has `depth` open calls around it. If it repeats one of those, gives the
    /// depth of that one.
    #[inline]
    pub fn enter(
        &mut self,
        depth: usize,
        is_same: impl FnOnce(&K) -> bool,
        key: impl FnOnce() -> K,
    ) -> Option<usize> {
        if depth < SHALLOW {
            return None;
        }
        let index = (depth / SHALLOW).ilog2() as usize;
        if depth == SHALLOW << index {
            self.checkpoints.truncate(index);
            self.checkpoints.push(key());
            return None;
        }
        is_same(&self.checkpoints[index]).then_some(SHALLOW << index)
    }
}
