//! The memory that values are in: a stack of bump arenas, which loops empty as they go.
//!
//! A value never changes, so it points only to older ones. At the end of a turn of a loop, all that
//! was allocated since the loop began is therefore dead, but for what the loop's results lead to.
//!
//! The lifetimes here are those of a whole evaluation, which is longer than most values live. That
//! is sound because every loop passes all that it keeps to [`Cx::sweep`], and anything else that
//! holds a value beyond a turn first passes it through [`Cx::keep`].

use super::val::Tuple;
use super::{Cx, Val};
use backchain_lang::core::deeper;
use bumpalo::Bump;
use smallvec::SmallVec;
use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::ptr::NonNull;

/// The bytes that a loop may allocate before it looks for dead ones.
const PATIENCE: usize = 256 << 10;

/// The bytes from which a slice that is extended gets room to be extended again.
const ROOMY: usize = 256;

#[derive(Default)]
pub(super) struct Arena {
    young: RefCell<Bump>,
    older: RefCell<Vec<Bump>>,
    /// Never emptied.
    kept: Bump,
    /// The bytes allocated so far, dead or alive.
    used: Cell<usize>,
    /// The latest slices in `young` that have room after them.
    growing: RefCell<Vec<Growing>>,
}

struct Growing {
    start: NonNull<u8>,
    len: usize,
    capacity: usize,
}

// SAFETY: it points into an arena that moves between threads with it.
unsafe impl Send for Growing {}

/// One loop's part of the stack.
pub(crate) struct Region {
    due: usize,
    /// How many older arenas are not the loop's, once it has any of its own.
    floor: Option<usize>,
}

#[inline]
fn lasting<'a, T: ?Sized>(allocated: &mut T) -> &'a mut T {
    // SAFETY: a bump arena never moves what it has allocated; see above for when it frees it.
    unsafe { &mut *std::ptr::from_mut(allocated) }
}

fn text(bytes: &[u8]) -> &str {
    // SAFETY: each caller has put whole strings end to end.
    unsafe { std::str::from_utf8_unchecked(bytes) }
}

/// Copies values out of some stretches of memory.
struct Rescue<'r> {
    from: SmallVec<[Range<usize>; 8]>,
    to: &'r Bump,
}

impl<'r> Rescue<'r> {
    fn new<'b>(from: impl Iterator<Item = &'b Bump>, to: &'r Bump) -> Self {
        // SAFETY: nothing is allocated during the iteration, and only addresses are taken from it.
        let chunks = from.flat_map(|bump| unsafe { bump.iter_allocated_chunks_raw() });
        Rescue { from: chunks.map(|(start, len)| start.addr()..start.addr() + len + 1).collect(), to }
    }

    fn covers(&self, address: usize) -> bool {
        self.from.iter().any(|range| range.contains(&address))
    }

    fn slice<'a, T: Copy>(&self, items: &'a [T], each: impl Fn(T) -> T) -> &'a [T] {
        match self.covers(items.as_ptr().addr()) {
            true => lasting(self.to.alloc_slice_fill_iter(items.iter().copied().map(each))),
            false => items,
        }
    }

    fn value<'a>(&self, value: Val<'a>) -> Val<'a> {
        match value {
            Val::String(string) => Val::String(text(self.slice(string.as_bytes(), |byte| byte))),
            Val::Objects(kind, side, objects) => {
                Val::Objects(kind, side, self.slice(objects, |object| object))
            }
            Val::Values(kind, values) => {
                Val::Values(kind, deeper(|| self.slice(values, |value| self.value(value))))
            }
            Val::Map(entries) => Val::Map(deeper(|| self.slice(entries, |value| self.value(value)))),
            Val::Tuple(tuple) if self.covers(std::ptr::from_ref(tuple).addr()) => {
                let parts = deeper(|| self.slice(tuple.parts, |(name, part)| (name, self.value(part))));
                Val::Tuple(lasting(self.to.alloc(Tuple { parts, ..*tuple })))
            }
            _ => value,
        }
    }
}

impl<'a> Cx<'a> {
    /// A new slice. The iterator evaluates no expression.
    #[inline]
    pub(crate) fn slice<T: Copy>(&self, items: impl ExactSizeIterator<Item = T>) -> &'a mut [T] {
        self.arena.used.update(|used| used + items.len() * size_of::<T>());
        lasting(self.arena.young.borrow().alloc_slice_fill_iter(items))
    }

    /// Strings end to end, which have `len` bytes between them.
    #[inline]
    pub(crate) fn joined<'s>(&self, len: usize, pieces: impl Iterator<Item = &'s str>) -> &'a str {
        self.arena.used.update(|used| used + len);
        let young = self.arena.young.borrow();
        let mut bytes = bumpalo::collections::Vec::with_capacity_in(len, &young);
        pieces.for_each(|piece| bytes.extend_from_slice_copy(piece.as_bytes()));
        text(lasting(bytes.into_bump_slice_mut()))
    }

    /// One slice and then another. Extending the result again takes time only for what is added.
    pub(crate) fn extended<T: Copy>(&self, head: &'a [T], tail: &[T]) -> &'a [T] {
        let (held, added) = (size_of_val(head), size_of_val(tail));
        let mut growing = self.arena.growing.borrow_mut();
        let has_room = |each: &Growing| {
            each.start.addr().get() == head.as_ptr().addr()
                && each.len == held
                && each.capacity >= held + added
        };
        let start = if let Some(buffer) = growing.iter_mut().find(|each| has_room(each)) {
            buffer.len += added;
            buffer.start.cast::<T>()
        } else {
            let count = (head.len() + tail.len()) << usize::from(held >= ROOMY);
            let start = NonNull::from(self.slice((0..count).map(|_| std::mem::MaybeUninit::<T>::uninit())))
                .cast::<T>();
            // SAFETY: the new buffer has room for at least the head and the tail.
            unsafe { start.copy_from_nonoverlapping(NonNull::from(head).cast(), head.len()) };
            if held >= ROOMY {
                growing.truncate(7);
                growing.insert(
                    0,
                    Growing { start: start.cast(), len: held + added, capacity: count * size_of::<T>() },
                );
            }
            start
        };
        // SAFETY: the buffer starts with the head, and has room after it that no slice covers.
        unsafe {
            start.add(head.len()).copy_from_nonoverlapping(NonNull::from(tail).cast(), tail.len());
            std::slice::from_raw_parts(start.as_ptr(), head.len() + tail.len())
        }
    }

    /// Like [`Cx::extended`], for strings.
    pub(crate) fn extended_text(&self, head: &'a str, tail: &str) -> &'a str {
        text(self.extended(head.as_bytes(), tail.as_bytes()))
    }

    /// Values that last as long as the evaluation.
    pub(crate) fn keep(&self, values: &[Val<'a>]) -> &'a [Val<'a>] {
        let is_plain = |value: &Val<'a>| {
            matches!(value, Val::Object(..) | Val::Boolean(_) | Val::Integer(_) | Val::Null)
        };
        let Arena { young, older, kept, .. } = &self.arena;
        let copies = lasting(kept.alloc_slice_copy(values));
        if !values.iter().all(is_plain) {
            let (young, older) = (young.borrow(), older.borrow());
            let rescue = Rescue::new(older.iter().chain([&*young]), kept);
            copies.iter_mut().for_each(|value| *value = rescue.value(*value));
        }
        copies
    }

    /// Marks the start of a loop.
    #[inline]
    pub(crate) fn region(&self) -> Region {
        Region { due: self.arena.used.get() + PATIENCE, floor: None }
    }

    /// Marks the end of a turn, after which only these values of the loop are used.
    #[inline]
    pub(crate) fn sweep(&self, region: &mut Region, live: &mut [Val<'a>]) {
        if self.arena.used.get() > region.due {
            self.collect(region, live);
        }
    }

    #[cold]
    fn collect(&self, region: &mut Region, live: &mut [Val<'a>]) {
        let (mut young, mut older) = (self.arena.young.borrow_mut(), self.arena.older.borrow_mut());
        self.arena.growing.borrow_mut().clear();
        let mut last = std::mem::take(&mut *young);
        if let Some(floor) = region.floor {
            let rescue = Rescue::new(older[floor..].iter().chain([&last]), &young);
            live.iter_mut().for_each(|value| *value = rescue.value(*value));
            self.indexes.borrow_mut().retain(|(_, address), _| !rescue.covers(*address));
            drop(rescue);
            older.truncate(floor);
            if young.allocated_bytes() == 0 {
                last.reset();
                *young = last;
                region.due = self.arena.used.get() + PATIENCE + size_of_val(live);
                return;
            }
        } else {
            older.push(last);
            region.floor = Some(older.len());
        }
        region.due = self.arena.used.get() + PATIENCE + size_of_val(live) + 4 * young.allocated_bytes();
    }
}
