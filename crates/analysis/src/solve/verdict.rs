//! What a proof can end in.

use super::{Outcome, Scope};
use crate::Result;
use backchain_solver::Undecided;
use std::fmt;

/// The answer to whether a contract holds for every valid input.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub enum Verdict<M> {
    /// It does, for self-contained inputs of every size.
    Proved,
    /// It does not hold for this input, as running the chain has confirmed.
    Refuted(M),
    /// It holds within a scope. A larger input may break it.
    HoldsUpTo(Scope),
    /// Nothing was decided, for a reason.
    Unknown(Undecided),
}

impl<M> Verdict<M> {
    /// Whether it is [`Verdict::Proved`].
    pub fn is_proved(&self) -> bool {
        matches!(self, Verdict::Proved)
    }

    /// The counterexample, if there is one.
    pub fn counterexample(&self) -> Option<&M> {
        if let Verdict::Refuted(input) = self { Some(input) } else { None }
    }

    /// The same with its counterexample replaced.
    pub fn try_map<N>(self, convert: impl FnOnce(M) -> Result<N>) -> Result<Verdict<N>> {
        Ok(match self {
            Verdict::Proved => Verdict::Proved,
            Verdict::Refuted(input) => Verdict::Refuted(convert(input)?),
            Verdict::HoldsUpTo(scope) => Verdict::HoldsUpTo(scope),
            Verdict::Unknown(reason) => Verdict::Unknown(reason),
        })
    }
}

/// From the outcome of a search for a counterexample.
impl<M> From<Outcome<M>> for Verdict<M> {
    fn from(outcome: Outcome<M>) -> Self {
        match outcome {
            Outcome::Found(input) => Verdict::Refuted(input),
            Outcome::Impossible => Verdict::Proved,
            Outcome::NoneWithin(scope) => Verdict::HoldsUpTo(scope),
            Outcome::Unknown(reason) => Verdict::Unknown(reason),
        }
    }
}

impl<M> fmt::Display for Verdict<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Verdict::Proved => f.write_str("proved for all inputs that are valid and self-contained"),
            Verdict::Refuted(_) => f.write_str("refuted"),
            Verdict::HoldsUpTo(scope) => write!(
                f,
                "undecided: it holds {scope}\n  there is no proof for larger inputs, as {}",
                scope.unproved
            ),
            Verdict::Unknown(reason) => write!(f, "undecided: {reason}"),
        }
    }
}
