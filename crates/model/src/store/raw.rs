//! Unchecked writes, for loaders and engines that do their own checks.
//!
//! Each call writes one end of a link and nothing else. The caller sees to it that values fit their
//! features, that opposites agree, and that every contained object has its container set. A container
//! end stores nothing: it follows from [`Model::raw_set_container`]. A breach gives a wrong model,
//! but no undefined behaviour.

use std::ops::Range;

use super::column::{Column, Exception, Extent, Kind, NO_OBJECT, cell_mut, masked};
use super::{Buffer, Holder, Model, ModelError, Place};
use crate::{ClassId, FeatureId, ObjId, Slot};

/// One row of one column, ready for writing.
struct Row<'m> {
    column: &'m mut Column,
    place: Place,
    rows: &'m [u32],
}

impl Row<'_> {
    #[inline(always)]
    fn cell(&mut self) -> &mut u64 {
        let rows = || self.rows[self.place.class.index()] as usize;
        cell_mut(&mut self.column.cells, self.place.row as usize, rows, 0)
    }

    #[inline(always)]
    fn set_target(&mut self, target: ObjId) {
        let rows = || self.rows[self.place.class.index()] as usize;
        *cell_mut(&mut self.column.objects, self.place.row as usize, rows, NO_OBJECT) = target;
    }

    #[inline(always)]
    fn change_list(&mut self, change: impl FnOnce(Extent, &mut Column) -> Extent) {
        let extent = change(Extent::unpack(*self.cell()), self.column);
        self.column.cells[self.place.row as usize] = extent.pack();
    }
}

impl Model {
    #[inline(always)]
    fn row(&mut self, object: ObjId, feature: FeatureId) -> Row<'_> {
        let place = self.places[object.index()];
        let column = self.columns[feature.index()].for_writing(place.class);
        Row { column, place, rows: &self.rows }
    }

    /// As [`Model::row`], for a write that may change the document order.
    #[inline(always)]
    fn reference_row(&mut self, object: ObjId, feature: FeatureId) -> Row<'_> {
        if self.columns[feature.index()].containment {
            self.forget_order();
        }
        self.row(object, feature)
    }

    /// Adds a root of any class, even an abstract one.
    #[inline]
    #[doc(hidden)]
    pub fn raw_add(&mut self, class: ClassId) -> Result<ObjId, ModelError> {
        if self.len() + 1 >= Self::MAX_OBJECTS {
            return Err(ModelError::TooManyObjects);
        }
        self.forget_order();
        let rows = &mut self.rows[class.index()];
        self.places.push(Place { class, row: *rows });
        *rows += 1;
        Ok(ObjId(self.len() as u32 - 1))
    }

    /// Adds `repeats` groups of roots, each with these classes in turn, and returns the first id.
    /// Member `k` of group `i` is `first + i * pattern.len() + k`.
    #[doc(hidden)]
    pub fn raw_add_pattern(&mut self, pattern: &[ClassId], repeats: usize) -> Result<ObjId, ModelError> {
        let first = self.len();
        let count = pattern.len().saturating_mul(repeats);
        if first.saturating_add(count) >= Self::MAX_OBJECTS || self.places.try_reserve(count).is_err() {
            return Err(ModelError::TooManyObjects);
        }
        self.forget_order();
        if let &[class] = pattern {
            let first_row = self.rows[class.index()];
            self.places.extend((first_row..first_row + count as u32).map(|row| Place { class, row }));
        } else {
            self.places.resize(first + count, Place { class: ClassId(0), row: 0 });
            for (at, &class) in pattern.iter().enumerate() {
                let among =
                    |classes: &[ClassId]| classes.iter().filter(|&&other| other == class).count() as u32;
                let (first_row, stride) = (self.rows[class.index()] + among(&pattern[..at]), among(pattern));
                for (group, index) in self.places[first..].chunks_exact_mut(pattern.len()).zip(0..) {
                    group[at] = Place { class, row: first_row + index * stride };
                }
            }
        }
        pattern.iter().for_each(|class| self.rows[class.index()] += repeats as u32);
        Ok(ObjId(first as u32))
    }

    /// Takes over a buffer of text without copying it, for [`Model::raw_set_texts`].
    #[doc(hidden)]
    pub fn raw_adopt(&mut self, buffer: String) -> Buffer {
        self.text.adopt(buffer)
    }

    /// Sets a single-valued string attribute of many objects, each to a range of an adopted buffer.
    #[doc(hidden)]
    pub fn raw_set_texts(
        &mut self,
        feature: FeatureId,
        buffer: Buffer,
        texts: impl Iterator<Item = (ObjId, Range<usize>)>,
    ) {
        for (object, range) in texts {
            let span = self.text.span(buffer, range);
            *self.row(object, feature).cell() = span.0;
        }
    }

    #[inline]
    pub(super) fn set_cell(&mut self, object: ObjId, feature: FeatureId, cell: u64) {
        *self.row(object, feature).cell() = cell;
    }

    #[inline]
    pub(super) fn push_cell(&mut self, object: ObjId, feature: FeatureId, cell: u64) {
        self.row(object, feature).change_list(|list, column| list.push(&mut column.values, cell));
    }

    #[inline(always)]
    fn encode(&mut self, value: Slot<'_>) -> u64 {
        match value {
            Slot::String(value) => self.text.push(value).0,
            _ => masked(value),
        }
    }

    /// Sets a single-valued feature. Null is an explicit null, which hides the default: to restore
    /// that, use [`Model::raw_unset`].
    #[inline(always)]
    #[doc(hidden)]
    pub fn raw_set(&mut self, object: ObjId, feature: FeatureId, value: Slot<'_>) {
        match value {
            Slot::Object(target) => self.raw_set_reference(object, feature, target),
            Slot::Null => self.set_null(object, feature),
            _ => {
                let cell = self.encode(value);
                self.set_cell(object, feature, cell);
                if cell == 0 {
                    self.exceptions.insert((object, feature), Exception::Masked);
                }
            }
        }
    }

    fn set_null(&mut self, object: ObjId, feature: FeatureId) {
        self.raw_unset(object, feature);
        if self.columns[feature.index()].has_default || self.schema[feature].unsettable {
            self.exceptions.insert((object, feature), Exception::Null);
        }
    }

    /// Empties a feature of any multiplicity, so that it reads as its default.
    #[doc(hidden)]
    pub fn raw_unset(&mut self, object: ObjId, feature: FeatureId) {
        let columns = &self.columns[feature.index()];
        if columns.kind == Kind::Object && !columns.many {
            self.raw_set_reference(object, feature, NO_OBJECT);
        } else {
            *self.reference_row(object, feature).cell() = 0;
        }
        self.exceptions.remove(&(object, feature));
    }

    /// Empties the features that are not [stored](crate::Schema::is_stored), as saving and loading would. What they
    /// contain stays.
    pub fn clear_transients(&mut self) {
        let schema = self.schema.clone();
        for feature in schema.features().filter(|&id| !schema.is_stored(id) && !schema[id].containment) {
            if !self.hosts().contains(&feature) {
                self.columns[feature.index()].clear();
            }
        }
        self.exceptions.retain(|&(_, feature), _| schema.is_stored(feature));
    }

    /// Sets a single-valued reference.
    #[inline]
    #[doc(hidden)]
    pub fn raw_set_reference(&mut self, object: ObjId, feature: FeatureId, target: ObjId) {
        self.reference_row(object, feature).set_target(target);
    }

    /// Appends to a many-valued feature. Only a list of strings can hold null; others skip it.
    #[inline]
    #[doc(hidden)]
    pub fn raw_push(&mut self, object: ObjId, feature: FeatureId, value: Slot<'_>) {
        match value {
            Slot::Object(target) => self.raw_push_reference(object, feature, target),
            Slot::Null if self.columns[feature.index()].kind != Kind::String => {}
            _ => {
                let cell = self.encode(value);
                self.push_cell(object, feature, cell);
            }
        }
    }

    /// Appends to a many-valued reference, or sets a single-valued one.
    #[inline(always)]
    #[doc(hidden)]
    pub fn raw_push_reference(&mut self, object: ObjId, feature: FeatureId, target: ObjId) {
        let many = self.columns[feature.index()].many;
        let mut row = self.reference_row(object, feature);
        if many {
            row.change_list(|list, column| list.push(&mut column.objects, target));
        } else {
            row.set_target(target);
        }
    }

    /// Replaces the targets of a reference of any multiplicity.
    #[inline]
    #[doc(hidden)]
    pub fn raw_set_references(&mut self, object: ObjId, feature: FeatureId, targets: &[ObjId]) {
        let many = self.columns[feature.index()].many;
        let mut row = self.reference_row(object, feature);
        if many {
            row.change_list(|list, column| list.replace(&mut column.objects, targets));
        } else {
            row.set_target(targets.first().copied().unwrap_or(NO_OBJECT));
        }
    }

    /// Removes the value at a position of [`Model::list`].
    pub(super) fn raw_remove(&mut self, object: ObjId, feature: FeatureId, position: usize) {
        let columns = &self.columns[feature.index()];
        if !columns.many {
            return self.raw_unset(object, feature);
        }
        let kind = columns.kind;
        self.reference_row(object, feature).change_list(|list, column| match kind {
            Kind::Object => list.remove(&mut column.objects, position),
            _ => list.remove(&mut column.values, position),
        });
    }

    /// Writes one end of a link over the target at a position.
    pub(crate) fn replace_reference(
        &mut self,
        object: ObjId,
        feature: FeatureId,
        position: usize,
        target: ObjId,
    ) {
        self.forget_order();
        let (class, row, columns) =
            (self.class_of(object), self.row_of(object), &mut self.columns[feature.index()]);
        let is_many = columns.many;
        let column = columns.for_writing(class);
        let index = if is_many { Extent::unpack(column.cells[row]).range().start + position } else { row };
        column.objects[index] = target;
    }

    /// Records which object, and which of its features, holds `child`.
    #[inline(always)]
    #[doc(hidden)]
    pub fn raw_set_container(&mut self, child: ObjId, container: ObjId, feature: FeatureId) {
        self.set_holder(child, Holder { container, feature_or_document: feature.0 });
    }

    /// Records that `child` is a root of a document.
    #[inline]
    #[doc(hidden)]
    pub fn raw_set_root(&mut self, child: ObjId, document: usize) {
        self.set_holder(child, Holder::root(document));
    }
}
