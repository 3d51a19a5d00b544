//! Lets a caller see what an evaluation reads, so that it knows which edits can change the result.

use backchain_model::{ClassId, FeatureId, ObjId};

/// One thing that an expression can read of a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reading {
    /// The values of an object's feature.
    Feature(ObjId, FeatureId),
    /// An object's container.
    Container(ObjId),
    /// What an object contains.
    Contents(ObjId),
    /// The objects of a class, or of any.
    Instances(Option<ClassId>),
}

/// The caller's side of an [observed](crate::Program::observed) evaluation.
pub trait Observer: Sync {
    /// Takes note of a reading.
    fn read(&self, reading: Reading);

    /// The objects of a class, or of any. The model would work these out anew after each edit.
    fn instances(&self, class: Option<ClassId>) -> &[ObjId];
}
