//! The resources of an evaluation.

/// The resources that an evaluation may use. Beyond one, it fails with [`FailureKind::Resource`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The depth of recursive helpers and lazy rules.
    pub depth: usize,
    /// The bytes of stack that those take.
    pub stack: usize,
    /// The elements of a collection, and the bytes of a string. It is never more than 2^31 - 1.
    pub elements: usize,
    /// The turns of loops and the calls of recursive helpers and lazy rules, in one step's run or one
    /// value. A few hundred bytes of new values count as a turn. `u64::MAX` is no limit; with any other,
    /// a run keeps to one thread, so that it always stops at the same place.
    pub work: u64,
}

impl Limits {
    /// For small models that a program made, on which a query that needs more is likely not to end.
    pub const SMALL: Limits = Limits { depth: 2_000, stack: 64 << 20, elements: 1 << 18, work: 5_000_000 };

    /// For each of hundreds of random small models. One that needs more is passed over.
    pub const SAMPLE: Limits = Limits { depth: 200, elements: 1 << 14, work: 200_000, ..Limits::SMALL };

    /// For checking a model that a solver gave, which may be large.
    pub const REPLAY: Limits = Limits { elements: 1 << 22, work: u64::MAX, ..Limits::SMALL };
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { depth: 500_000, stack: 2 << 30, elements: 1 << 27, work: u64::MAX }
    }
}
