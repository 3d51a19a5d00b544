//! Object ids, and the values that a feature can hold.

use serde::{Deserialize, Serialize};

/// An object of one model. Ids are dense, from 0, in order of creation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[repr(transparent)]
pub struct ObjId(pub u32);

impl ObjId {
    /// The id as an index.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// One value of a feature.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Slot<'a> {
    /// No value.
    Null,
    /// A truth value.
    Boolean(bool),
    /// An integer of any of Ecore's widths.
    Integer(i64),
    /// A floating-point number.
    Real(f64),
    /// Text.
    String(&'a str),
    /// A literal, by its position in the feature's enumeration.
    Enum(u32),
    /// An object of the same model.
    Object(ObjId),
}

impl Slot<'_> {
    /// The object, if this is one.
    #[inline]
    pub fn object(self) -> Option<ObjId> {
        match self {
            Slot::Object(object) => Some(object),
            _ => None,
        }
    }
}
