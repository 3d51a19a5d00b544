//! The one definition of a valid input. `check` tests it, the finder looks for models that meet it, and the
//! simplifier and the prover assume no more than it says.
//!
//! A model is **valid** if its metamodel's invariants are `true` of each of its objects, and:
//!
//! 1. No object's class is abstract.
//! 2. Each value fits its feature's type. An integer is within the type's range, a real is finite and fits its
//!    width, and a date or a character is one. A value is `null` only in a single-valued feature whose type allows that, or in a list of strings.
//! 3. Each feature meets its [`Demands`], and no two objects of a file have one id, as `xmi:id` or as ID attribute.
//!    No two objects in a reference have the same [keys](Schema::keys).
//! 4. A reference holds an object once, if it [is distinct](Schema::is_distinct). The two ends of an opposite pair
//!    agree, so each linked object has the other end, and fits its type.
//! 5. Containment is a forest, and a containment that is not [stored](Schema::is_stored) is empty.
//!
//! The store and the readers see to most of this, and [`Model::breaches`] finds the rest.
//!
//! Any other feature that is not stored may have values, since a file can state them. No step passes them on.
//!
//! A valid model is **self-contained** if it is one file, and each link leads to an object of that file or to a
//! built-in object, such as `EString`. A proof covers the valid, self-contained inputs. A built-in object is of one
//! of Ecore's classes and is in no `allInstances()`. Its own links, and its container, are built-in objects. It
//! meets points 1 to 5, but no invariant is tested on it, and its ID may be that of an object of the input.

use crate::ecore::{built_in, namespace_feature};
use crate::{ECORE_URI, FeatureId, Model, ObjId, Schema, Slot};

/// What a valid model demands of one feature, in each object that has it. Of a feature that is not
/// [checked](Schema::is_checked) it demands nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Demands {
    /// The fewest values. A `null` is a value in a list, and none in a single-valued feature.
    pub lower: u32,
    /// The most values; `None` for any number.
    pub upper: Option<u32>,
    /// Whether no two values in an attribute's list are equal, as OCL's `=` has it. For references, see
    /// [`Schema::is_distinct`], which always holds.
    pub distinct: bool,
    /// Whether no two objects of one input have equal values, `null` aside. Two inputs may share a value. An ID
    /// with a default is not counted here, since any number of objects may leave it unset.
    pub is_id: bool,
}

impl Schema {
    /// What a valid model demands of a feature.
    pub fn demands(&self, feature: FeatureId) -> Demands {
        if !self.is_checked(feature) {
            return Demands::default();
        }
        let declared = &self[feature];
        Demands {
            lower: declared.lower,
            upper: declared.upper,
            distinct: declared.unique && declared.is_many() && declared.target().is_none(),
            is_id: self.identifies(feature) && self.default_of(feature) == Slot::Null,
        }
    }

    /// Whether a valid model sets an attribute although it has a default. OCL cannot tell whether it does.
    pub fn must_be_set(&self, feature: FeatureId) -> bool {
        self[feature].unsettable && self.demands(feature).lower > 0 && self.default_of(feature) != Slot::Null
    }

    /// The attributes whose values tell apart the objects in a reference of a valid model. Those of a map have their `key`.
    pub fn keys(&self, feature: FeatureId) -> &[FeatureId] {
        let declared = &self[feature];
        let fits = |&key: &FeatureId| {
            self.is_checked(key) && declared.target().is_some_and(|target| self.has_feature(target, key))
        };
        let entries = declared.target().filter(|&target| declared.containment && self[target].is_map_entry);
        let of_map = entries.into_iter().flat_map(|entry| self.all_features(entry));
        let of_map =
            of_map.into_iter().find(|&&key| &*self[key].name == "key" && self[key].target().is_none());
        let keys =
            of_map.filter(|_| declared.keys.is_empty()).map_or(&declared.keys[..], std::slice::from_ref);
        if declared.is_many() && self.is_checked(feature) && keys.iter().all(fits) { keys } else { &[] }
    }

    /// Whether a feature's value, where it is set, must be no other object's ID.
    pub fn identifies(&self, feature: FeatureId) -> bool {
        let declared = &self[feature];
        declared.is_id && !declared.is_many() && declared.target().is_none() && self.is_checked(feature)
    }

    /// Whether a reference of an object of a self-contained input can lead to a built-in object, such as `EString`.
    pub fn may_link_built_in(&self, feature: FeatureId) -> bool {
        let declared = &self[feature];
        declared.target().is_some_and(|target| self[self[target].package].namespace() == ECORE_URI)
            && !declared.containment
            && declared.opposite.is_none()
            && namespace_feature(self).is_some()
    }
}

impl Model {
    /// Whether an object is one of those that need no file: of Ecore, or of XML Schema's types.
    pub fn is_built_in(&self, object: ObjId) -> bool {
        let document = &self.documents()[self.document_of(object)];
        document.path.is_none() && document.uri.as_deref().and_then(built_in).is_some()
    }

    /// Whether each link leads to an object of the same file, or to a built-in one. An object that stands inside a
    /// reference which is no containment is in no file, as EMF sees it.
    pub fn is_self_contained(&self) -> bool {
        if self.has_proxies() || !self.hosts().is_empty() || !self.parts().is_empty() {
            return false;
        }
        if self.documents().len() == 1 {
            return true;
        }
        let schema = self.schema();
        self.document_order().iter().all(|&object| {
            let document = self.document_of(object);
            schema.all_features(self.class_of(object)).iter().all(|&feature| {
                self.references(object, feature).iter().all(|&target| {
                    self.document_of(target) == document
                        || schema.may_link_built_in(feature) && self.is_built_in(target)
                })
            })
        })
    }
}
