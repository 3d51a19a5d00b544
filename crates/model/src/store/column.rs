//! The values of one feature: a column for each class that has it, with a cell for each row.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{Ordering, fence};

use crate::{ClassId, FeatureId, FeatureType, ObjId, Primitive, Schema, Slot};

/// An empty cell of a single-valued reference.
pub(super) const NO_OBJECT: ObjId = ObjId(u32::MAX);

/// Numbers are stored XOR this, so that a zeroed cell is empty. As a real it is a signalling NaN.
/// The one number that it would hide is recorded as [`Exception::Masked`].
pub(super) const MASK: u64 = 0xFFF4_B5C3_9A17_6E2D;

/// What an empty cell means, when it does not mean unset.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Exception {
    /// Set to null, or to an empty list.
    Null,
    /// Set to the number whose bits are [`MASK`].
    Masked,
}

/// What a feature's cells hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Boolean,
    Integer,
    Real,
    String,
    Enum,
    Object,
}

/// One feature's values for the objects of one class.
#[derive(Clone, Default)]
pub(super) struct Column {
    /// By row: an attribute's value, or the [`Extent`] of a list. Zero or missing when empty.
    pub cells: Vec<u64>,
    /// By row for a single-valued reference; the pool of lists for a many-valued one.
    pub objects: Vec<ObjId>,
    /// The pool of lists for a many-valued attribute.
    pub values: Vec<u64>,
}

impl Column {
    /// The list of objects in a row.
    #[inline(always)]
    pub fn listed(&self, row: usize) -> Option<&[ObjId]> {
        self.objects.get(Extent::unpack(*self.cells.get(row)?).range())
    }

    /// The only object in a row.
    #[inline(always)]
    pub fn single(&self, row: usize) -> Option<&ObjId> {
        self.objects.get(row).filter(|&&target| target != NO_OBJECT)
    }
}

/// The cell of a number, a truth value or a literal. That of any other value is empty.
#[inline(always)]
pub(super) fn masked(value: Slot<'_>) -> u64 {
    match value {
        Slot::Null | Slot::Object(_) | Slot::String(_) => 0,
        Slot::Boolean(value) => u64::from(value) ^ MASK,
        Slot::Integer(value) => value as u64 ^ MASK,
        Slot::Real(value) => value.to_bits() ^ MASK,
        Slot::Enum(value) => u64::from(value) ^ MASK,
    }
}

/// One feature's columns, with the facts that reading them needs close at hand.
#[derive(Clone)]
pub(super) struct Columns {
    /// By class, from the first that has been written to. Clones share them until the next write.
    by_class: Option<Arc<[Column]>>,
    first: usize,
    pub kind: Kind,
    pub many: bool,
    pub containment: bool,
    pub has_default: bool,
    /// The default, [`masked`].
    pub default: u64,
    /// For a container end, which stores nothing, the containment that it mirrors.
    pub mirrors: Option<FeatureId>,
}

impl Columns {
    pub fn new(schema: &Schema, id: FeatureId) -> Self {
        let feature = &schema[id];
        let kind = match &feature.ty {
            FeatureType::Class(_) => Kind::Object,
            FeatureType::Enum(_) => Kind::Enum,
            FeatureType::Data(data) => match data.primitive {
                Primitive::Boolean => Kind::Boolean,
                Primitive::Integer { .. } => Kind::Integer,
                Primitive::Real => Kind::Real,
                Primitive::String => Kind::String,
            },
        };
        let default = schema.default_of(id);
        Self {
            by_class: None,
            first: 0,
            kind,
            many: feature.is_many(),
            containment: feature.containment,
            has_default: default != Slot::Null,
            default: masked(default),
            mirrors: feature.opposite.filter(|_| schema.is_container_end(id)),
        }
    }

    #[inline(always)]
    pub fn of(&self, class: ClassId) -> Option<&Column> {
        self.by_class.as_deref()?.get(class.index().wrapping_sub(self.first))
    }

    pub fn clear(&mut self) {
        self.by_class = None;
    }

    #[inline(always)]
    pub fn for_writing(&mut self, class: ClassId) -> &mut Column {
        if self.of(class).is_none() || self.by_class.as_ref().is_some_and(|all| Arc::strong_count(all) > 1) {
            self.take_over(class.index());
        }
        let all =
            self.by_class.as_mut().and_then(exclusive).expect("the columns have just been made exclusive");
        &mut all[class.index() - self.first]
    }

    #[cold]
    fn take_over(&mut self, class: usize) {
        let first = if self.by_class.is_some() { self.first } else { class };
        let mut all = vec![Column::default(); first.saturating_sub(class)];
        match self.by_class.as_mut().and_then(exclusive) {
            Some(old) => all.extend(old.iter_mut().map(std::mem::take)),
            None => all.extend_from_slice(self.by_class.as_deref().unwrap_or_default()),
        }
        self.first = first.min(class);
        all.resize_with(all.len().max(class + 1 - self.first), Column::default);
        self.by_class = Some(all.into());
    }
}

/// [`Arc::get_mut`] without its locked instruction, which would cost more than the write itself.
#[inline]
pub(super) fn exclusive<T: ?Sized>(shared: &mut Arc<T>) -> Option<&mut T> {
    if Arc::strong_count(shared) != 1 {
        return None;
    }
    fence(Ordering::Acquire);
    // SAFETY: the store never makes a `Weak`, so this is the only pointer, and it is borrowed
    // mutably. The fence orders the write after the reads of owners that have since let go.
    Some(unsafe { &mut *Arc::as_ptr(shared).cast_mut() })
}

/// The cell of a row, growing the column towards the table's `rows` if it is too short.
#[inline]
pub(super) fn cell_mut<T: Copy>(
    cells: &mut Vec<T>,
    row: usize,
    rows: impl FnOnce() -> usize,
    empty: T,
) -> &mut T {
    if row >= cells.len() {
        grow(cells, rows(), empty);
    }
    &mut cells[row]
}

#[cold]
fn grow<T: Copy>(cells: &mut Vec<T>, rows: usize, empty: T) {
    if cells.is_empty() {
        *cells = vec![empty; rows];
    } else {
        cells.resize(rows.max(cells.len() + cells.len().min(1024)), empty);
    }
}

/// Where a list is in its column's pool.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    start: usize,
    pub len: usize,
    /// Whether the pool has room for the list up to the next power of two.
    roomy: bool,
}

impl Extent {
    #[inline]
    pub fn unpack(cell: u64) -> Self {
        Self { start: (cell >> 32) as usize, len: cell as u32 as usize >> 1, roomy: cell & 1 == 1 }
    }

    #[inline]
    pub fn pack(self) -> u64 {
        assert!(self.start >> 32 == 0 && self.len >> 31 == 0, "a column holds at most 2^32 values");
        if self.len == 0 {
            0
        } else {
            (self.start as u64) << 32 | (self.len as u64) << 1 | u64::from(self.roomy)
        }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start..self.start + self.len
    }

    /// Lists that are filled one after another lie end to end. One that is interrupted moves to the
    /// end of the pool, with room to double.
    #[inline(always)]
    pub fn push<T: Copy>(mut self, pool: &mut Vec<T>, item: T) -> Self {
        if self.len == 0 {
            self.start = pool.len();
        }
        let end = self.start + self.len;
        if self.roomy && !self.len.is_power_of_two() {
            pool[end] = item;
        } else if end == pool.len() {
            pool.push(item);
            self.roomy = false;
        } else {
            let start = pool.len();
            pool.extend_from_within(self.range());
            pool.resize(start + (self.len + 1).next_power_of_two(), item);
            (self.start, self.roomy) = (start, true);
        }
        self.len += 1;
        self
    }

    #[inline]
    pub fn replace<T: Copy>(self, pool: &mut Vec<T>, items: &[T]) -> Self {
        if items.len() <= self.len {
            pool[self.start..][..items.len()].copy_from_slice(items);
            return Self { len: items.len(), ..self };
        }
        let start = pool.len();
        pool.extend_from_slice(items);
        Self { start, len: items.len(), roomy: false }
    }

    pub fn remove<T: Copy>(self, pool: &mut [T], position: usize) -> Self {
        pool[self.range()].copy_within(position + 1.., position);
        Self { len: self.len - 1, ..self }
    }
}
