//! The id of a term.

/// A term. Its operands have smaller numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(pub u32);

pub const FALSE: Term = Term(0);

pub const TRUE: Term = Term(1);

impl From<bool> for Term {
    fn from(value: bool) -> Term {
        if value { TRUE } else { FALSE }
    }
}
