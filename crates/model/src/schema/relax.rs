//! Variants of a schema with the same ids, for the models that a solver works on.

use super::{Feature, Schema};

impl Schema {
    /// This schema with no lower bounds and no abstract classes, so that any fragment of a model
    /// conforms to it. Its attributes are unsettable, so that a default value can be given. Every id
    /// stays the same.
    pub fn relaxed(&self) -> Schema {
        let mut declared = self.declared.clone();
        declared.classes.iter_mut().for_each(|class| class.is_abstract = false);
        declared.features.iter_mut().for_each(|feature| feature.lower = 0);
        declared
            .features
            .iter_mut()
            .filter(|feature| feature.target().is_none() && !feature.is_many())
            .for_each(|feature| feature.unsettable = true);
        Schema::tolerant(declared).expect("relaxing changes no id and no supertype")
    }

    /// This schema with no lower bounds. Every id stays the same.
    pub fn without_lower_bounds(&self) -> Schema {
        let mut schema = self.clone();
        schema.declared.features.iter_mut().for_each(|feature| feature.lower = 0);
        schema
    }

    /// Whether the two are equal but for lower bounds, so that a model of one is stored as a model of the other.
    pub fn has_same_models(&self, other: &Schema) -> bool {
        let (own, theirs) = (&self.declared, &other.declared);
        let is_alike = |(a, b): (&Feature, &Feature)| a == b || *a == Feature { lower: a.lower, ..b.clone() };
        std::ptr::eq(self, other)
            || (&own.packages, &own.classes, &own.enums) == (&theirs.packages, &theirs.classes, &theirs.enums)
                && own.features.len() == theirs.features.len()
                && own.features.iter().zip(&theirs.features).all(is_alike)
    }

    /// This schema in other namespaces, so that a [union](Schema::union) keeps it apart from itself.
    pub fn renamed(&self, suffix: &str) -> Schema {
        let mut declared = self.declared.clone();
        for package in declared.packages.iter_mut().filter(|package| package.namespace() != super::ECORE_URI)
        {
            (package.uri, package.prefix) =
                (Some(format!("{}{suffix}", package.namespace())), format!("{}{suffix}", package.prefix));
        }
        Schema::tolerant(declared).expect("renaming changes no id and no supertype")
    }
}
