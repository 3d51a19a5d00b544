//! The schema of partial models.

use super::Schema;

impl Schema {
    /// This schema with no lower bounds and no abstract classes, so that any fragment of a model
    /// conforms to it. Every id stays the same.
    pub fn relaxed(&self) -> Schema {
        let mut declared = self.declared.clone();
        declared.classes.iter_mut().for_each(|class| class.is_abstract = false);
        declared.features.iter_mut().for_each(|feature| feature.lower = 0);
        Schema::tolerant(declared).expect("relaxing changes no id and no supertype")
    }
}
