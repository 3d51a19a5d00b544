//! Ecore: the built-in metamodel of metamodels, and the ways between its models and schemas.

mod built_in;
mod element;
mod export;
mod generics;
mod import;
mod uml;

use std::sync::Arc;

pub(crate) use built_in::built_in;
pub(crate) use export::export;
pub(crate) use generics::{Erasure, erasures, without_erasures};
pub(crate) use import::import;

use crate::{ClassId, ECORE_URI, FeatureId, FileError, Model, ModelError, Schema};

/// A class of Ecore, in a schema that includes it.
fn class(schema: &Schema, name: &str) -> Option<ClassId> {
    schema.classes_named(name).find(|&class| schema[schema[class].package].namespace() == ECORE_URI)
}

/// `EPackage.nsURI`, in a schema that includes Ecore.
pub(crate) fn namespace_feature(schema: &Schema) -> Option<FeatureId> {
    schema.feature_named(class(schema, "EPackage")?, "nsURI")
}

impl Schema {
    /// Ecore itself. An `.ecore` file is a model of it.
    pub fn ecore() -> Arc<Schema> {
        built_in::ECORE.clone()
    }

    /// The schema that a model of Ecore declares.
    pub fn from_ecore(model: &Model) -> Result<Schema, FileError> {
        import(model, &[0])
    }

    /// This schema as a model of Ecore, which can be saved as an `.ecore` file.
    pub fn to_ecore(&self) -> Result<Model, ModelError> {
        let mut model = Model::new(Schema::ecore());
        let is_own = |&id: &crate::PackageId| id.index() == 0 || built_in(self[id].namespace()).is_none();
        let roots: Vec<_> = self.packages().filter(|&id| self[id].parent.is_none()).filter(is_own).collect();
        export(self, &roots, &mut model, 0)?;
        Ok(model)
    }
}
