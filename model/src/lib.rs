//! Schemas, the model store and the file formats of backchain.

mod schema;
mod slot;
mod store;

pub use schema::{
    Annotation, Class, ClassId, Culprit, DataType, ECORE_URI, Embedding, EnumId, EnumLiteral,
    Enumeration, Feature, FeatureId, FeatureType, Name, Operation, Package, PackageId, Parameter,
    Primitive, Schema, SchemaError,
};
pub use slot::{ObjId, Slot};
pub use store::{Buffer, Document, List, Model, ModelError, Span};
