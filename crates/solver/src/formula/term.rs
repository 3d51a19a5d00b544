//! The id of a term.

/// A term. Its operands have smaller numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct T(pub u32);

pub const FALSE: T = T(0);

pub const TRUE: T = T(1);

impl From<bool> for T {
    fn from(value: bool) -> T {
        if value { TRUE } else { FALSE }
    }
}
