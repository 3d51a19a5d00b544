//! Why a question has no answer.

use std::fmt;

/// What ended the work on a question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// A time-out or a deadline.
    TimeLimit,
    /// Ctrl-C, or the answer was no longer wanted.
    Interrupted,
    /// The limit on memory.
    MemoryLimit,
    /// The solver did the work that it was allowed, or the formula was too large. More effort may help.
    Effort,
    /// A construct is beyond the analyses.
    Unsupported,
    /// The claim holds only because no input is known to which it applies.
    NoInput,
}

/// A cause, and an explanation for people, which it reads as.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Undecided {
    /// For programs to act on.
    pub cause: Cause,
    explanation: String,
}

impl Cause {
    /// With the particulars.
    pub fn explained(self, explanation: impl fmt::Display) -> Undecided {
        Undecided { cause: self, explanation: explanation.to_string() }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Cause::TimeLimit => "the time limit was reached",
            Cause::Interrupted => "it was interrupted",
            Cause::MemoryLimit => "the limit of memory was reached",
            Cause::Effort => "the limit of work was reached",
            Cause::Unsupported => "it is beyond the analyses",
            Cause::NoInput => "it applies to no input",
        })
    }
}

impl From<Cause> for Undecided {
    fn from(cause: Cause) -> Undecided {
        cause.explained(cause)
    }
}

impl std::ops::Deref for Undecided {
    type Target = str;

    fn deref(&self) -> &str {
        &self.explanation
    }
}

impl fmt::Display for Undecided {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self)
    }
}
