//! Checked changes, which keep opposites and containment consistent as EMF does.

use super::Model;
use crate::{ClassId, FeatureId, FeatureType, Name, ObjId, Primitive, Slot};

/// A change that a model refuses. The model is left as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    /// The class is abstract.
    #[error("class `{0}` is abstract")]
    AbstractClass(Name),
    /// Ids or memory have run out.
    #[error("too many objects: a model holds fewer than 2^31, as memory allows")]
    TooManyObjects,
    /// The id is not from this model.
    #[error("the model has no object {}", .0.0)]
    NoSuchObject(ObjId),
    /// The document is not one of this model's.
    #[error("the model has no document {0}")]
    NoSuchDocument(usize),
    /// The object's class lacks the feature.
    #[error("class `{class}` has no feature `{feature}`")]
    NoSuchFeature {
        /// The object's class.
        class: Name,
        /// The feature.
        feature: String,
    },
    /// The value has the wrong type, or is out of range.
    #[error("{value} does not fit `{feature}`, of type `{ty}`")]
    DoesNotFit {
        /// The value.
        value: String,
        /// The feature.
        feature: String,
        /// Its type.
        ty: String,
    },
    /// `set` was called on a many-valued feature.
    #[error("`{0}` is many-valued: push its values one by one")]
    NotSingle(String),
    /// `push` was called on a single-valued feature.
    #[error("`{0}` is single-valued: set it")]
    NotMany(String),
    /// The object would be inside itself.
    #[error("{0} would contain itself")]
    ContainmentCycle(String),
    /// The object's class is not in the metamodel of its document.
    #[error("{0} is of a class that its document's metamodel lacks")]
    ForeignClass(String),
    /// The object has a container.
    #[error("{0} is not a root")]
    NotARoot(String),
}

impl Model {
    /// Adds an object, which is a root of the first document until something contains it.
    pub fn add(&mut self, class: ClassId) -> Result<ObjId, ModelError> {
        if self.schema[class].is_abstract {
            return Err(ModelError::AbstractClass(self.schema[class].name.clone()));
        }
        self.raw_add(class)
    }

    /// Sets a single-valued feature. An attribute that cannot be null takes its default instead.
    pub fn set(&mut self, object: ObjId, feature: FeatureId, value: Slot<'_>) -> Result<(), ModelError> {
        let date = self.date(feature, value);
        let (given, value) =
            (value, self.fitted(object, feature, date.as_deref().map_or(value, Slot::String))?);
        let declared = &self.schema[feature];
        if declared.is_many() {
            return Err(ModelError::NotSingle(self.schema.qualified_name(feature)));
        }
        match (value, &declared.ty) {
            (Slot::Object(target), _) => return self.link(object, feature, target),
            (Slot::Null, FeatureType::Data(data)) if data.nullable => self.raw_set(object, feature, value),
            (Slot::Null, _) => return self.unset(object, feature),
            _ => {
                self.raw_set(object, feature, value);
                self.forget_spellings(object, feature);
                self.respell(object, feature, given, value);
            }
        }
        Ok(())
    }

    /// A date as the store holds it.
    fn date(&self, feature: FeatureId, value: Slot<'_>) -> Option<String> {
        if let Slot::String(text) = value { self.schema[feature].ty.date(text) } else { None }
    }

    /// Keeps the text that was given for an attribute's last value, if another is held.
    fn respell(&mut self, object: ObjId, feature: FeatureId, given: Slot<'_>, held: Slot<'_>) {
        if let (Slot::String(text), true) = (given, given != held) {
            self.keep_spelling(object, feature, text);
        }
    }

    /// Appends to a many-valued feature, unless the value is null, or the feature is unique and has
    /// it already. Upper bounds are a matter of conformance, and are not enforced.
    pub fn push(&mut self, object: ObjId, feature: FeatureId, value: Slot<'_>) -> Result<(), ModelError> {
        let date = self.date(feature, value);
        let (given, value) =
            (value, self.fitted(object, feature, date.as_deref().map_or(value, Slot::String))?);
        let declared = &self.schema[feature];
        if !declared.is_many() {
            return Err(ModelError::NotMany(self.schema.qualified_name(feature)));
        }
        match value {
            Slot::Object(target) => return self.link(object, feature, target),
            Slot::Null => {}
            _ if declared.unique && self.list(object, feature).any(|held| held == value) => {}
            _ => {
                self.raw_push(object, feature, value);
                self.respell(object, feature, given, value);
            }
        }
        Ok(())
    }

    /// Removes the first occurrence of a value, and says whether there was one. An object that
    /// loses its container becomes a root.
    pub fn remove(&mut self, object: ObjId, feature: FeatureId, value: Slot<'_>) -> Result<bool, ModelError> {
        let date = self.date(feature, value);
        let value = self.fitted(object, feature, date.as_deref().map_or(value, Slot::String))?;
        let Some(position) = self.list(object, feature).position(|held| held == value) else {
            return Ok(false);
        };
        match value {
            Slot::Object(target) => self.unlink(object, feature, target),
            _ => self.raw_remove(object, feature, position),
        }
        Ok(true)
    }

    /// Removes all of a feature's values, so that it reads as its default.
    pub fn unset(&mut self, object: ObjId, feature: FeatureId) -> Result<(), ModelError> {
        self.fitted(object, feature, Slot::Null)?;
        while let Some(&target) = self.references(object, feature).last() {
            self.unlink(object, feature, target);
        }
        self.raw_unset(object, feature);
        Ok(())
    }

    /// Puts these roots first, in this order. Any others follow in order of creation.
    pub fn set_roots(&mut self, roots: impl Into<Vec<ObjId>>) -> Result<(), ModelError> {
        let roots = roots.into();
        roots.iter().try_for_each(|&root| self.expect_root(root))?;
        self.leading_roots = roots;
        self.forget_order();
        Ok(())
    }

    /// Moves a root, with all that it contains, to another document.
    pub fn move_to_document(&mut self, root: ObjId, document: usize) -> Result<(), ModelError> {
        self.expect_root(root)?;
        if document >= self.documents.len() {
            return Err(ModelError::NoSuchDocument(document));
        }
        self.raw_set_root(root, document);
        Ok(())
    }

    fn expect_object(&self, object: ObjId) -> Result<(), ModelError> {
        if object.index() < self.len() { Ok(()) } else { Err(ModelError::NoSuchObject(object)) }
    }

    fn expect_root(&self, object: ObjId) -> Result<(), ModelError> {
        self.expect_object(object)?;
        self.container(object).map_or(Ok(()), |_| Err(ModelError::NotARoot(self.describe(object))))
    }

    /// The value as the feature would hold it: an integer becomes a real where need be.
    fn fitted<'v>(&self, object: ObjId, feature: FeatureId, value: Slot<'v>) -> Result<Slot<'v>, ModelError> {
        self.expect_object(object)?;
        let schema = &self.schema;
        let class = self.class_of(object);
        if !schema.has_feature(class, feature) {
            let (class, feature) = (schema[class].name.clone(), schema.qualified_name(feature));
            return Err(ModelError::NoSuchFeature { class, feature });
        }
        value.object().map_or(Ok(()), |target| self.expect_object(target))?;
        let ty = &schema[feature].ty;
        let fits = match (ty, value) {
            (_, Slot::Null) => true,
            (FeatureType::Class(wanted), Slot::Object(target)) => {
                schema.conforms(self.class_of(target), *wanted)
            }
            (FeatureType::Enum(id), Slot::Enum(literal)) => (literal as usize) < schema[*id].literals.len(),
            (FeatureType::Data(data), _) => match (data.primitive, value) {
                (Primitive::Integer { min, max }, Slot::Integer(value)) => (min..=max).contains(&value),
                (Primitive::Real, Slot::Integer(value)) => return Ok(Slot::Real(value as f64)),
                (Primitive::Boolean, Slot::Boolean(_))
                | (Primitive::Real, Slot::Real(_))
                | (Primitive::String, Slot::String(_)) => true,
                _ => false,
            },
            _ => false,
        };
        if fits {
            return Ok(value);
        }
        let value = self.show(feature, value);
        let (feature, ty) = (schema.qualified_name(feature), schema.type_name(ty).into());
        Err(ModelError::DoesNotFit { value, feature, ty })
    }

    fn link(&mut self, object: ObjId, feature: FeatureId, target: ObjId) -> Result<(), ModelError> {
        if let Some(containment) = self.columns[feature.index()].mirrors {
            self.fitted(target, containment, Slot::Object(object))?;
            return self.link(target, containment, object);
        }
        if self.schema[feature].containment {
            return self.contain(object, feature, target);
        }
        let held = self.references(object, feature);
        let Some(opposite) = self.schema[feature].opposite else {
            if !(self.schema[feature].unique && held.contains(&target)) {
                self.raw_push_reference(object, feature, target);
            }
            return Ok(());
        };
        self.fitted(target, opposite, Slot::Object(object))?;
        let held_back = self.references(target, opposite);
        if if held.len() < held_back.len() { held.contains(&target) } else { held_back.contains(&object) } {
            return Ok(());
        }
        self.make_room(object, feature);
        self.make_room(target, opposite);
        self.raw_push_reference(object, feature, target);
        if (object, feature) != (target, opposite) {
            self.raw_push_reference(target, opposite, object);
        }
        Ok(())
    }

    fn contain(&mut self, object: ObjId, feature: FeatureId, child: ObjId) -> Result<(), ModelError> {
        let held = self.container(child).zip(self.containing_feature(child));
        if held == Some((object, feature)) {
            return Ok(());
        }
        // Looking for contents first keeps the building of a deep tree linear.
        let may_be_above = child == object || self.contents(child).next().is_some();
        if may_be_above && self.lineage(object).any(|above| above == child) {
            return Err(ModelError::ContainmentCycle(self.describe(child)));
        }
        if let Some((container, containment)) = held {
            self.unlink(container, containment, child);
        }
        self.make_room(object, feature);
        self.raw_push_reference(object, feature, child);
        self.raw_set_container(child, object, feature);
        Ok(())
    }

    /// Takes the present target, if any, out of a single-valued reference.
    fn make_room(&mut self, object: ObjId, feature: FeatureId) {
        if let Some(target) = self.reference(object, feature) {
            self.unlink(object, feature, target);
        }
    }

    fn unlink(&mut self, object: ObjId, feature: FeatureId, target: ObjId) {
        if let Some(containment) = self.columns[feature.index()].mirrors {
            return self.unlink(target, containment, object);
        }
        self.remove_end(object, feature, target);
        if let Some(opposite) = self.schema[feature].opposite.filter(|_| !self.schema[feature].containment) {
            self.remove_end(target, opposite, object);
        }
    }

    fn remove_end(&mut self, object: ObjId, feature: FeatureId, target: ObjId) {
        let held = self.references(object, feature);
        let position = if self.schema[feature].unique {
            held.iter().rposition(|&each| each == target)
        } else {
            held.iter().position(|&each| each == target)
        };
        if let Some(position) = position {
            self.raw_remove(object, feature, position);
        }
        if self.holds(object, feature, target) {
            self.raw_set_root(target, self.document_of(target));
        }
    }
}
