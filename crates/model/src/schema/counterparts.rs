//! The declarations that two schemas share, so that a model of one can link to an object of the other.

use super::{ClassId, FeatureId, FeatureType, Schema};

impl Schema {
    /// This schema's class with the name and the namespace of one in another.
    pub(crate) fn counterpart(&self, other: &Schema, class: ClassId) -> Option<ClassId> {
        let namespace = other[other[class].package].namespace();
        self.classes_named(&other[class].name).find(|&own| self[self[own].package].namespace() == namespace)
    }

    /// This schema's feature that holds just what one of another does.
    pub(crate) fn feature_counterpart(&self, other: &Schema, feature: FeatureId) -> Option<FeatureId> {
        let theirs = &other[feature];
        let id = self.feature_named(self.counterpart(other, theirs.owner)?, &theirs.name)?;
        let own = &self[id];
        let has_type = match (&own.ty, &theirs.ty) {
            (FeatureType::Class(a), FeatureType::Class(b)) => self.counterpart(other, *b) == Some(*a),
            (FeatureType::Enum(a), FeatureType::Enum(b)) => self[*a].literals == other[*b].literals,
            (FeatureType::Data(a), FeatureType::Data(b)) => {
                (a.primitive, a.nullable) == (b.primitive, b.nullable)
            }
            _ => false,
        };
        let is_alike =
            (own.upper, own.containment, &own.default) == (theirs.upper, theirs.containment, &theirs.default);
        (has_type && is_alike && self.is_container_end(id) == other.is_container_end(feature)).then_some(id)
    }

    /// Whether a reference can link to an object outside its model, which is of a class of another schema.
    pub fn holds_outside(&self, feature: FeatureId, other: &Schema, class: ClassId) -> bool {
        let admits = |wanted: ClassId| {
            self.is_eobject(wanted)
                || self.counterpart(other, class).is_some_and(|own| self.conforms(own, wanted))
        };
        // A built-in object, which is of one of Ecore's classes, takes no opposite end.
        let is_ecore = other[other[class].package].namespace() == super::ECORE_URI;
        let would_change_it = self[feature].containment
            || self.is_container_end(feature)
            || is_ecore && self[feature].opposite.is_some();
        !would_change_it && self[feature].target().is_some_and(admits)
    }
}
