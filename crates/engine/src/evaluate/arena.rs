//! The memory that values are in: a stack of bump arenas, which loops and recursions empty as they go.
//!
//! A value never changes, so it points only to older ones. At the end of a turn of a loop, all that
//! was allocated since the loop began is therefore dead, but for what the loop's results lead to.
//! The same goes for a call and its result.
//!
//! The lifetimes here are those of a whole evaluation, which is longer than most values live. That
//! is sound because every loop passes all that it keeps to [`Cx::sweep`], and anything else that
//! holds a value beyond a turn first passes it through [`Cx::keep`].

use super::val::Tuple;
use super::{Cx, Val};
use backchain_lang::core::deeper;
use bumpalo::Bump;
use hashbrown::HashMap;
use smallvec::SmallVec;
use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::ptr::NonNull;

/// The bytes that a loop may allocate before it looks for dead ones.
const PATIENCE: usize = 256 << 10;

/// The bytes from which a slice that is extended gets room to be extended again.
const ROOMY: usize = 256;

/// The bytes of kept values beyond which large results are worked out again instead.
const PLENTY: usize = 128 << 20;

/// The bytes of new values that count as much work as one turn of a loop.
const BYTES_A_TURN: usize = 256;

#[derive(Default)]
pub(super) struct Arena {
    young: RefCell<Bump>,
    older: RefCell<Vec<Bump>>,
    /// The stretches of memory that those have, in order.
    stretches: RefCell<Vec<Range<usize>>>,
    /// Never emptied.
    kept: Bump,
    /// The bytes allocated so far, dead or alive.
    used: Cell<usize>,
    /// From how many of those the end of a call sweeps.
    due: Cell<usize>,
    /// How many of those have been counted as work.
    charged: Cell<usize>,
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

/// One loop's or call's part of the stack.
pub(crate) struct Region {
    due: usize,
    /// How many arenas, from the oldest, hold what is older than the loop.
    floor: usize,
}

#[inline]
fn lasting<'a, T: ?Sized>(allocated: &mut T) -> &'a mut T {
    // SAFETY: a bump arena never moves what it has allocated; see above for when it frees it.
    unsafe { &mut *std::ptr::from_mut(allocated) }
}

#[inline]
fn text(bytes: &[u8]) -> &str {
    // SAFETY: each caller has put whole strings end to end.
    unsafe { std::str::from_utf8_unchecked(bytes) }
}

fn is_plain(value: &Val<'_>) -> bool {
    matches!(value, Val::Object(..) | Val::Boolean(_) | Val::Integer(_) | Val::Null)
}

/// The memory that some arenas have handed out, in order.
fn stretches<'b>(bumps: impl IntoIterator<Item = &'b Bump>) -> SmallVec<[Range<usize>; 16]> {
    // SAFETY: nothing is allocated during the iteration, and only addresses are taken from it.
    let chunks = bumps.into_iter().flat_map(|bump| unsafe { bump.iter_allocated_chunks_raw() });
    let mut all = SmallVec::from_iter(chunks.map(|(start, len)| start.addr()..start.addr() + len + 1));
    all.sort_unstable_by_key(|range: &Range<usize>| range.start);
    all
}

/// Copies values out of some stretches of memory.
struct Rescue<'r, 'a> {
    /// Each list is in order.
    from: [&'r [Range<usize>]; 2],
    to: &'r Bump,
    /// The copies of what may be large, by the address and size of the original, which may be shared.
    moved: HashMap<(usize, usize), Val<'a>>,
}

impl<'r, 'a> Rescue<'r, 'a> {
    fn new(from: [&'r [Range<usize>]; 2], to: &'r Bump) -> Self {
        Rescue { from, to, moved: HashMap::new() }
    }

    fn covers(&self, address: usize) -> bool {
        self.from.iter().any(|ranges| {
            let after = ranges.partition_point(|range| range.start <= address);
            ranges[..after].last().is_some_and(|range| range.contains(&address))
        })
    }

    fn value(&mut self, value: Val<'a>) -> Val<'a> {
        fn extent<T: ?Sized>(held: &T) -> (usize, usize) {
            (std::ptr::from_ref(held).addr(), size_of_val(held))
        }
        let (original, is_flat) = match value {
            Val::String(string) => (extent(string), true),
            Val::Objects(_, _, objects) => (extent(objects), true),
            Val::Values(_, values) | Val::Map(values) => {
                (extent(values), !values.iter().take(16).any(Val::nests))
            }
            Val::Tuple(tuple) => (extent(tuple), !tuple.parts.iter().any(|(_, part)| part.nests())),
            _ => return value,
        };
        if !self.covers(original.0) {
            return value;
        } else if is_flat && original.1 < ROOMY {
            return self.copy(value);
        }
        let copy = self.moved.get(&original).copied().unwrap_or_else(|| deeper(|| self.copy(value)));
        self.moved.insert(original, copy);
        // Collections of several kinds may have the very same elements.
        value.items().zip(copy.items()).map_or(copy, |((kind, _), (_, items))| items.as_kind(kind))
    }

    fn copy(&mut self, value: Val<'a>) -> Val<'a> {
        let to = self.to;
        let mut all = |values: &[Val<'a>]| {
            lasting(to.alloc_slice_fill_iter(values.iter().map(|&each| self.value(each))))
        };
        match value {
            Val::String(string) => Val::String(lasting(to.alloc_str(string))),
            Val::Objects(kind, side, objects) => {
                Val::Objects(kind, side, lasting(to.alloc_slice_copy(objects)))
            }
            Val::Values(kind, values) => Val::Values(kind, all(values)),
            Val::Map(entries) => Val::Map(all(entries)),
            Val::Tuple(tuple) => {
                let parts = to
                    .alloc_slice_fill_iter(tuple.parts.iter().map(|&(name, part)| (name, self.value(part))));
                Val::Tuple(lasting(to.alloc(Tuple { parts: lasting(parts), ..*tuple })))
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
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn joined<'s>(&self, len: usize, pieces: impl Iterator<Item = &'s str>) -> &'a str {
        self.arena.used.update(|used| used + len);
        let young = self.arena.young.borrow();
        let mut bytes = bumpalo::collections::Vec::with_capacity_in(len, &young);
        for piece in pieces {
            bytes.extend_from_slice_copy(piece.as_bytes());
        }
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
        let Arena { young, kept, .. } = &self.arena;
        let copies = lasting(kept.alloc_slice_copy(values));
        if !values.iter().all(is_plain) {
            let (young, older) = (stretches([&*young.borrow()]), self.arena.stretches.borrow());
            let mut rescue = Rescue::new([&young, &older], kept);
            copies.iter_mut().for_each(|value| *value = rescue.value(*value));
        }
        copies
    }

    /// Like [`Cx::keep`], for one value.
    pub(crate) fn kept(&self, value: Val<'a>) -> Val<'a> {
        if is_plain(&value) { value } else { self.keep(&[value])[0] }
    }

    /// Marks the start of a loop.
    #[inline]
    pub(crate) fn region(&self) -> Region {
        Region { due: self.arena.used.get() + PATIENCE, floor: self.arena.older.borrow().len() + 1 }
    }

    /// Marks the end of a turn, after which only these values of the loop are used.
    #[inline]
    pub(crate) fn sweep(&self, region: &mut Region, live: &mut [Val<'a>]) {
        if self.arena.used.get() > region.due {
            self.collect(region, live);
        }
    }

    /// Marks the end of a call. The calls around it began as long ago, and each would sweep again, so
    /// this waits until enough has been allocated since the last sweep of any.
    #[inline]
    pub(crate) fn returned(&self, mut region: Region, result: Val<'a>) -> Val<'a> {
        let mut live = [result];
        if self.arena.used.get() > region.due.max(self.arena.due.get()) {
            self.collect(&mut region, &mut live);
            self.arena.due.set(region.due);
        }
        live[0]
    }

    /// Marks the end of a piece of work, after which only what has been kept is used.
    pub(crate) fn sweep_all(&self) {
        if self.arena.used.get() - self.arena.charged.get() > PATIENCE / 8
            || !self.arena.older.borrow().is_empty()
        {
            self.collect(&mut Region { due: 0, floor: 0 }, &mut []);
        }
    }

    /// Whether a result is too large to keep, beside those that have been kept.
    pub(crate) fn is_burden(&self, result: Val<'a>) -> bool {
        let len = if let Val::String(text) = result {
            text.len()
        } else {
            result.items().map_or(0, |(_, items)| items.len())
        };
        len > ROOMY && self.arena.kept.allocated_bytes() > PLENTY
    }

    #[cold]
    fn collect(&self, region: &mut Region, live: &mut [Val<'a>]) {
        let (mut young, mut older) = (self.arena.young.borrow_mut(), self.arena.older.borrow_mut());
        self.arena.growing.borrow_mut().clear();
        self.spends(
            (self.arena.used.get() - self.arena.charged.replace(self.arena.used.get())) / BYTES_A_TURN,
        );
        let mut last = std::mem::take(&mut *young);
        let floor = region.floor;
        if older.len() >= floor {
            let dying = stretches(older[floor..].iter().chain([&last]));
            let mut rescue = Rescue::new([&dying, &[]], &young);
            live.iter_mut().for_each(|value| *value = rescue.value(*value));
            self.indexes.borrow_mut().retain(|(_, address), _| !rescue.covers(*address));
            drop(rescue);
            if older.drain(floor..).count() > 0 {
                *self.arena.stretches.borrow_mut() = stretches(&*older).into_vec();
            }
            if young.allocated_bytes() == 0 {
                last.reset();
                *young = last;
                region.due = self.arena.used.get() + PATIENCE + size_of_val(live);
                return;
            }
        } else {
            older.push(last);
            *self.arena.stretches.borrow_mut() = stretches(&*older).into_vec();
        }
        region.due = self.arena.used.get() + PATIENCE + size_of_val(live) + 4 * young.allocated_bytes();
    }
}
