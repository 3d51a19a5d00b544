//! Guests: objects that a file puts inside a reference which is no containment. Files of older UML
//! hold the nodes of an activity so. A guest has a container and a place in document order like any
//! child, and is saved where it stood. EMF does not count it among the file's objects.

use super::Model;
use crate::{FeatureId, ObjId};

impl Model {
    /// The references that hold, or have held, guests.
    #[inline]
    pub(crate) fn hosts(&self) -> &[FeatureId] {
        &self.origins.hosts
    }

    pub(crate) fn add_host(&mut self, feature: FeatureId) {
        if !self.hosts().contains(&feature) {
            let hosts = &mut self.origins_mut().hosts;
            hosts.push(feature);
            hosts.sort_unstable();
        }
    }

    /// Whether an object stands inside this feature of another, as a child or as a guest.
    #[inline]
    pub(crate) fn holds(&self, object: ObjId, feature: FeatureId, target: ObjId) -> bool {
        let holder = self.holder(target);
        holder.container == object && holder.feature_or_document == feature.0
    }

    pub(crate) fn guests_in(
        &self,
        object: ObjId,
        feature: FeatureId,
    ) -> impl DoubleEndedIterator<Item = &ObjId> {
        let targets = if self.hosts().contains(&feature) { self.references(object, feature) } else { &[] };
        targets.iter().filter(move |&&target| self.holds(object, feature, target))
    }

    pub(super) fn guests(&self, object: ObjId) -> impl DoubleEndedIterator<Item = &ObjId> {
        self.hosts().iter().flat_map(move |&feature| self.guests_in(object, feature))
    }
}
