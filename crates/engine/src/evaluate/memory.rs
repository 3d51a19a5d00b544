//! The bump arenas of one thread. [`super::arena`] says how they are filled and emptied.

use bumpalo::Bump;
use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::ptr::NonNull;

#[derive(Default)]
pub(super) struct Arena {
    pub(super) young: RefCell<Bump>,
    pub(super) older: RefCell<Vec<Bump>>,
    /// The stretches of memory that those have, in order.
    pub(super) stretches: RefCell<Vec<Range<usize>>>,
    /// Never emptied.
    pub(super) kept: Bump,
    /// The bytes allocated so far, dead or alive.
    pub(super) used: Cell<usize>,
    /// From how many of those the end of a call sweeps.
    pub(super) due: Cell<usize>,
    /// How many of those have been counted as work.
    pub(super) charged: Cell<usize>,
    /// The latest slices in `young` that have room after them.
    pub(super) growing: RefCell<Vec<Growing>>,
}

pub(super) struct Growing {
    pub(super) start: NonNull<u8>,
    pub(super) len: usize,
    pub(super) capacity: usize,
}

/// One loop's or call's part of the stack.
pub(crate) struct Region {
    pub(super) due: usize,
    /// How many arenas, from the oldest, hold what is older than the loop.
    pub(super) floor: usize,
}

// SAFETY: it points into an arena that moves between threads with it.
unsafe impl Send for Growing {}
