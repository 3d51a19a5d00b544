//! Schemas, the model store and the file formats of backchain.

mod schema;
mod slot;

pub use schema::{
    Annotation, Class, ClassId, Culprit, DataType, ECORE_URI, Embedding, EnumId, EnumLiteral,
    Enumeration, Feature, FeatureId, FeatureType, Name, Operation, Package, PackageId, Parameter,
    Primitive, Schema, SchemaError,
};
pub use slot::{ObjId, Slot};
