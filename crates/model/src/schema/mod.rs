//! A metamodel: its declarations, and the tables that answer questions about them quickly.

pub(crate) mod built_in_types;
mod counterparts;
mod data_type;
pub(crate) mod date;
mod declarations;
mod hierarchy;
mod relax;
pub(crate) mod uml;
mod union;
mod validate;
mod values;

use std::ops::Index;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub use data_type::{DataType, Primitive};
pub use declarations::*;
use hierarchy::Hierarchy;
pub use union::Embedding;
pub use validate::{Aspect, Culprit, SchemaError};
pub(crate) use values::code;

use crate::Slot;

/// All the packages of a metamodel, and those that it refers to. Share it as `Arc<Schema>`.
#[derive(Clone, Debug)]
pub struct Schema {
    declared: Declarations,
    hierarchy: Hierarchy,
}

/// The part of a schema that is serialised and compared.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Declarations {
    pub packages: Vec<Package>,
    pub classes: Vec<Class>,
    pub features: Vec<Feature>,
    pub enums: Vec<Enumeration>,
}

impl Schema {
    /// Checks the declarations and builds a schema. An id is a position in its vector.
    pub fn new(
        packages: Vec<Package>,
        classes: Vec<Class>,
        features: Vec<Feature>,
        enums: Vec<Enumeration>,
    ) -> Result<Schema, Vec<SchemaError>> {
        let schema = Self::tolerant(Declarations { packages, classes, features, enums })?;
        let errors = validate::mistakes(&schema);
        if errors.is_empty() { Ok(schema) } else { Err(errors) }
    }

    /// A package with nothing in it.
    pub fn empty(package: Package) -> Schema {
        let declared = Declarations { packages: vec![package], ..Declarations::default() };
        Schema { hierarchy: Hierarchy::new(&declared, &[]), declared }
    }

    /// Refuses only what cannot work at all. Like EMF, it tolerates such things as repeated names.
    pub(crate) fn tolerant(mut declared: Declarations) -> Result<Schema, Vec<SchemaError>> {
        let order = validate::supertypes_first(&declared)?;
        let mut listed = vec![false; declared.features.len()];
        for feature in declared.classes.iter().flat_map(|class| &class.features) {
            listed[feature.index()] = true;
        }
        for (feature, id) in declared.features.iter().zip(0..) {
            if !listed[id as usize] {
                declared.classes[feature.owner.index()].features.push(FeatureId(id));
            }
        }
        let mut hierarchy = Hierarchy::new(&declared, &order);
        uml::add_older_classes(&declared, &mut hierarchy.by_name);
        Ok(Schema { declared, hierarchy })
    }

    /// The name of the first package.
    pub fn name(&self) -> &str {
        self.declared.packages.first().map_or("", |package| &package.name)
    }

    /// Every package.
    pub fn packages(&self) -> impl ExactSizeIterator<Item = PackageId> + Clone + use<> {
        (0..self.declared.packages.len() as u32).map(PackageId)
    }

    /// Every class.
    pub fn classes(&self) -> impl ExactSizeIterator<Item = ClassId> + Clone + use<> {
        (0..self.declared.classes.len() as u32).map(ClassId)
    }

    /// Every feature.
    pub fn features(&self) -> impl ExactSizeIterator<Item = FeatureId> + Clone + use<> {
        (0..self.declared.features.len() as u32).map(FeatureId)
    }

    /// Every enumeration.
    pub fn enums(&self) -> impl ExactSizeIterator<Item = EnumId> + Clone + use<> {
        (0..self.declared.enums.len() as u32).map(EnumId)
    }

    /// The first class with this name, in any package.
    pub fn class_named(&self, name: &str) -> Option<ClassId> {
        self.classes_named(name).next()
    }

    /// Every class with this name.
    pub fn classes_named(&self, name: &str) -> impl Iterator<Item = ClassId> + use<'_> {
        self.hierarchy.by_name.get(name).into_iter().flatten().copied()
    }

    /// A class's feature, its own or inherited.
    pub fn feature_named(&self, class: ClassId, name: &str) -> Option<FeatureId> {
        self.all_features(class).iter().copied().find(|&id| &*self[id].name == name)
    }

    /// A class's inherited features and then its own, as in EMF's `eAllStructuralFeatures`.
    #[inline]
    pub fn all_features(&self, class: ClassId) -> &[FeatureId] {
        &self.hierarchy.features[class.index()]
    }

    /// The containment references among [`all_features`](Self::all_features).
    #[inline]
    pub fn containments(&self, class: ClassId) -> &[FeatureId] {
        &self.hierarchy.containments[class.index()]
    }

    /// Whether `sub` is `sup` or inherits from it.
    #[inline]
    pub fn conforms(&self, sub: ClassId, sup: ClassId) -> bool {
        self.hierarchy.conforms(sub, sup)
    }

    /// A class that two others conform to, and that has no such subclass.
    pub fn common_superclass(&self, a: ClassId, b: ClassId) -> Option<ClassId> {
        let common =
            self.hierarchy.ancestors(a).filter(|&class| self.conforms(b, class) && !self.is_eobject(class));
        common.reduce(|best, class| if self.conforms(class, best) { class } else { best })
    }

    /// Whether objects of a class have a feature.
    #[inline]
    pub fn has_feature(&self, class: ClassId, feature: FeatureId) -> bool {
        self.conforms(class, self[feature].owner)
    }

    /// The classes that conform to this one and are not abstract, itself included, in order of id.
    #[inline]
    pub fn concrete_subclasses(&self, class: ClassId) -> &[ClassId] {
        &self.hierarchy.concrete[class.index()]
    }

    /// Whether this is Ecore's `EObject`, to which every class conforms.
    pub fn is_eobject(&self, class: ClassId) -> bool {
        self.declared.is_eobject(&self[class])
    }

    /// Whether a feature is the opposite of a containment.
    #[inline]
    pub fn is_container_end(&self, feature: FeatureId) -> bool {
        self[feature].opposite.is_some_and(|opposite| self[opposite].containment)
    }

    /// Whether a feature holds a value at most once, as it says or as its links demand.
    pub fn is_distinct(&self, feature: FeatureId) -> bool {
        self[feature].unique || self[feature].containment || self[feature].opposite.is_some()
    }

    /// Whether files hold a feature's values.
    pub fn is_saved(&self, feature: FeatureId) -> bool {
        !self[feature].transient && !self.is_container_end(feature)
    }

    /// Whether a feature has values once its model is saved and loaded.
    pub fn is_stored(&self, feature: FeatureId) -> bool {
        self.is_saved(feature) || self[feature].opposite.is_some_and(|other| self.is_saved(other))
    }

    /// Whether a conforming model respects a feature's multiplicity.
    pub fn is_checked(&self, feature: FeatureId) -> bool {
        self.is_stored(feature) && !self[feature].derived
    }

    /// What an unset feature reads as: its declared default, or 0, `false`, the first literal or null.
    pub fn default_of(&self, feature: FeatureId) -> Slot<'_> {
        let feature = &self[feature];
        if feature.is_many() {
            return Slot::Null;
        }
        let declared = feature.default.as_ref().and_then(|text| self.parse_value(&feature.ty, text));
        declared.unwrap_or(match &feature.ty {
            FeatureType::Enum(id) if !self[*id].literals.is_empty() => Slot::Enum(0),
            FeatureType::Data(data) if data.instance_class.as_deref() == Some("char") => Slot::String("\0"),
            FeatureType::Data(data) if !data.nullable => match data.primitive {
                Primitive::Boolean => Slot::Boolean(false),
                Primitive::Integer { .. } => Slot::Integer(0),
                Primitive::Real => Slot::Real(0.0),
                Primitive::String => Slot::Null,
            },
            _ => Slot::Null,
        })
    }

    /// The name of a type.
    pub fn type_name<'a>(&'a self, ty: &'a FeatureType) -> &'a str {
        match ty {
            FeatureType::Class(id) => &self[*id].name,
            FeatureType::Enum(id) => &self[*id].name,
            FeatureType::Data(data) => &data.name,
        }
    }

    /// The names of the constraints that are declared on the values of an attribute's type.
    pub fn constraints<'a>(&'a self, ty: &'a FeatureType) -> &'a [Name] {
        match ty {
            FeatureType::Class(_) => &[],
            FeatureType::Enum(id) => &self[*id].constraints,
            FeatureType::Data(data) => &data.constraints,
        }
    }

    /// A feature's name with its owner's, as in `Family.sons`.
    pub fn qualified_name(&self, feature: FeatureId) -> String {
        format!("{}.{}", self[self[feature].owner].name, self[feature].name)
    }
}

impl Declarations {
    fn is_eobject(&self, class: &Class) -> bool {
        &*class.name == "EObject" && self.packages[class.package.index()].namespace() == ECORE_URI
    }
}

macro_rules! index_by {
    ($($id:ty => $field:ident: $item:ty),*) => {$(
        impl Index<$id> for Schema {
            type Output = $item;

            #[inline]
            fn index(&self, id: $id) -> &$item {
                &self.declared.$field[id.index()]
            }
        }
    )*};
}

index_by! {
    PackageId => packages: Package,
    ClassId => classes: Class,
    FeatureId => features: Feature,
    EnumId => enums: Enumeration
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.declared == other.declared
    }
}

impl Eq for Schema {}

impl Serialize for Schema {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.declared.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Schema {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Schema::tolerant(Declarations::deserialize(deserializer)?)
            .map_err(|errors| serde::de::Error::custom(&errors[0]))
    }
}
