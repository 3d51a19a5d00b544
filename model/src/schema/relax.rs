//! Variants of a schema with the same ids, for the models that a solver works on.

use super::Schema;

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
