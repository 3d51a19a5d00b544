//! Reads the values of features.

use super::column::{Column, Columns, Exception, Extent, Kind, MASK, NO_OBJECT};
use super::{Model, Span};
use crate::{FeatureId, ObjId, Slot};

impl Model {
    #[inline(always)]
    fn column<'m>(&self, object: ObjId, columns: &'m Columns) -> Option<(&'m Column, usize)> {
        let place = self.places[object.index()];
        Some((columns.of(place.class)?, place.row as usize))
    }

    #[inline(always)]
    pub(super) fn cell(&self, object: ObjId, columns: &Columns) -> u64 {
        let cell = self.column(object, columns).and_then(|(column, row)| column.cells.get(row));
        cell.copied().unwrap_or(0)
    }

    #[inline(always)]
    fn decode(&self, kind: Kind, cell: u64) -> Slot<'_> {
        match kind {
            Kind::Boolean => Slot::Boolean(cell ^ MASK != 0),
            Kind::Integer => Slot::Integer((cell ^ MASK) as i64),
            Kind::Real => Slot::Real(f64::from_bits(cell ^ MASK)),
            Kind::Enum => Slot::Enum((cell ^ MASK) as u32),
            Kind::String => Slot::String(self.text.get(Span(cell))),
            Kind::Object => Slot::Null,
        }
    }

    /// A single-valued attribute's value, or null if it is not of this kind.
    #[inline(always)]
    fn attribute(&self, object: ObjId, feature: FeatureId, kind: Kind) -> Slot<'_> {
        let columns = &self.columns[feature.index()];
        if columns.kind != kind || columns.many {
            return Slot::Null;
        }
        match self.cell(object, columns) {
            0 if !columns.has_default && self.exceptions.is_empty() => Slot::Null,
            0 => self.empty_cell(object, feature),
            cell => self.decode(kind, cell),
        }
    }

    /// The bits of a single-valued number or truth value that the object has, without a branch on
    /// whether it is set. `None` leaves the answer to [`Model::get`].
    #[inline(always)]
    #[doc(hidden)]
    pub fn raw_bits(&self, object: ObjId, feature: FeatureId) -> Option<u64> {
        let columns = &self.columns[feature.index()];
        let (cell, default) =
            (self.cell(object, columns), if self.exceptions.is_empty() { columns.default } else { 0 });
        let cell = std::hint::select_unpredictable(cell == 0, default, cell);
        (cell != 0).then_some(cell ^ MASK)
    }

    fn empty_cell(&self, object: ObjId, feature: FeatureId) -> Slot<'_> {
        match self.exceptions.get(&(object, feature)) {
            Some(Exception::Masked) => self.decode(self.columns[feature.index()].kind, 0),
            None if self.schema.has_feature(self.class_of(object), feature) => {
                self.schema.default_of(feature)
            }
            _ => Slot::Null,
        }
    }

    /// A single-valued feature's value, or its default if it is unset. Null if the object's class
    /// lacks the feature, or if the feature is many-valued.
    #[inline]
    pub fn get(&self, object: ObjId, feature: FeatureId) -> Slot<'_> {
        match self.columns[feature.index()].kind {
            Kind::Object => self.reference(object, feature).map_or(Slot::Null, Slot::Object),
            kind => self.attribute(object, feature, kind),
        }
    }

    /// A feature's values. A single-valued feature gives one, or none if it is null.
    #[inline]
    pub fn list(&self, object: ObjId, feature: FeatureId) -> List<'_> {
        let columns = &self.columns[feature.index()];
        List(if columns.kind == Kind::Object {
            Items::Objects(self.references(object, feature).iter())
        } else if columns.many {
            Items::Cells(self, columns.kind, self.listed_cells(object, feature).iter())
        } else {
            Items::Single(
                Some(self.get(object, feature)).filter(|value| !matches!(value, Slot::Null)).into_iter(),
            )
        })
    }

    pub(super) fn listed_cells(&self, object: ObjId, feature: FeatureId) -> &[u64] {
        let columns = &self.columns[feature.index()];
        let range = Extent::unpack(self.cell(object, columns)).range();
        self.column(object, columns).map_or(&[], |(column, _)| &column.values[range])
    }

    /// As EMF's `eIsSet`: whether it differs from its default or, if unsettable, has been set at all.
    pub fn is_set(&self, object: ObjId, feature: FeatureId) -> bool {
        let columns = &self.columns[feature.index()];
        let is_filled = match columns.kind {
            Kind::Object => !self.references(object, feature).is_empty(),
            _ => self.cell(object, columns) != 0,
        };
        if !is_filled && (self.exceptions.is_empty() || !self.exceptions.contains_key(&(object, feature))) {
            return false;
        }
        if self.schema[feature].unsettable || !columns.has_default {
            return true;
        }
        match (self.get(object, feature), self.schema.default_of(feature)) {
            (Slot::Real(value), Slot::Real(default)) => value.to_bits() != default.to_bits(),
            (value, default) => value != default,
        }
    }

    /// The target of a single-valued reference.
    #[inline(always)]
    pub fn reference(&self, object: ObjId, feature: FeatureId) -> Option<ObjId> {
        let columns = &self.columns[feature.index()];
        if columns.many { None } else { self.single_target(object, columns).copied() }
    }

    #[inline(always)]
    fn single_target<'m>(&'m self, object: ObjId, columns: &'m Columns) -> Option<&'m ObjId> {
        match columns.mirrors {
            Some(containment) => {
                let holder = self.holders.get(object.index())?;
                let is_held = holder.feature_or_document == containment.0 && holder.container != NO_OBJECT;
                is_held.then_some(&holder.container)
            }
            None => self.column(object, columns).and_then(|(column, row)| column.single(row)),
        }
    }

    /// The targets of a reference of any multiplicity.
    #[inline(always)]
    pub fn references(&self, object: ObjId, feature: FeatureId) -> &[ObjId] {
        let columns = &self.columns[feature.index()];
        let targets = if columns.many {
            self.column(object, columns).and_then(|(column, row)| column.listed(row))
        } else {
            self.single_target(object, columns).map(std::slice::from_ref)
        };
        targets.unwrap_or_default()
    }

    /// A single-valued string attribute.
    #[inline(always)]
    pub fn string(&self, object: ObjId, feature: FeatureId) -> Option<&str> {
        match self.attribute(object, feature, Kind::String) {
            Slot::String(value) => Some(value),
            _ => None,
        }
    }

    /// A single-valued integer attribute.
    #[inline]
    pub fn integer(&self, object: ObjId, feature: FeatureId) -> Option<i64> {
        match self.attribute(object, feature, Kind::Integer) {
            Slot::Integer(value) => Some(value),
            _ => None,
        }
    }

    /// A single-valued real attribute.
    #[inline]
    pub fn real(&self, object: ObjId, feature: FeatureId) -> Option<f64> {
        match self.attribute(object, feature, Kind::Real) {
            Slot::Real(value) => Some(value),
            _ => None,
        }
    }

    /// A single-valued boolean attribute.
    #[inline]
    pub fn boolean(&self, object: ObjId, feature: FeatureId) -> Option<bool> {
        match self.attribute(object, feature, Kind::Boolean) {
            Slot::Boolean(value) => Some(value),
            _ => None,
        }
    }

    /// A single-valued enumerated attribute, as the position of its literal.
    #[inline]
    pub fn literal(&self, object: ObjId, feature: FeatureId) -> Option<u32> {
        match self.attribute(object, feature, Kind::Enum) {
            Slot::Enum(value) => Some(value),
            _ => None,
        }
    }

    /// The object that contains this one.
    #[inline(always)]
    pub fn container(&self, object: ObjId) -> Option<ObjId> {
        Some(self.holder(object).container).filter(|&container| container != NO_OBJECT)
    }

    /// The container's feature that holds this object.
    #[inline]
    pub fn containing_feature(&self, object: ObjId) -> Option<FeatureId> {
        let holder = self.holder(object);
        (holder.container != NO_OBJECT).then_some(FeatureId(holder.feature_or_document))
    }
}

/// The values of one feature of one object.
#[derive(Clone)]
pub struct List<'m>(Items<'m>);

#[derive(Clone)]
enum Items<'m> {
    Single(std::option::IntoIter<Slot<'m>>),
    Objects(std::slice::Iter<'m, ObjId>),
    Cells(&'m Model, Kind, std::slice::Iter<'m, u64>),
}

impl<'m> Iterator for List<'m> {
    type Item = Slot<'m>;

    #[inline]
    fn next(&mut self) -> Option<Slot<'m>> {
        self.nth(0)
    }

    #[inline]
    fn nth(&mut self, n: usize) -> Option<Slot<'m>> {
        match &mut self.0 {
            Items::Single(value) => value.nth(n),
            Items::Objects(objects) => objects.nth(n).copied().map(Slot::Object),
            Items::Cells(model, kind, cells) => cells.nth(n).map(|&cell| match (*kind, cell) {
                (Kind::String, 0) => Slot::Null,
                _ => model.decode(*kind, cell),
            }),
        }
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        match &self.0 {
            Items::Single(value) => value.size_hint(),
            Items::Objects(objects) => objects.size_hint(),
            Items::Cells(.., cells) => cells.size_hint(),
        }
    }
}

impl ExactSizeIterator for List<'_> {}
