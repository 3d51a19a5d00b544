//! Contracts, and their verdicts.

use super::{Claim, Outcome, Scope};
use crate::{Constraint, Models, Output, Postcondition, Result};
use std::fmt;
use std::marker::PhantomData;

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
    Unknown(String),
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

    pub(super) fn try_map<N>(self, convert: impl FnOnce(M) -> Result<N>) -> Result<Verdict<N>> {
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

/// What a transformation from `S` to `T` promises. [`contract!`](crate::contract) declares one.
pub struct Contract<S, T> {
    claim: Claim,
    models: PhantomData<fn(S) -> T>,
}

impl<S, T> Clone for Contract<S, T> {
    fn clone(&self) -> Self {
        Contract::of(self.claim.clone())
    }
}

impl<S, T> fmt::Debug for Contract<S, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.claim.fmt(f)
    }
}

impl<S, T> Contract<S, T> {
    fn of(claim: Claim) -> Self {
        Contract { claim, models: PhantomData }
    }

    /// Its untyped form.
    pub fn claim(&self) -> &Claim {
        &self.claim
    }

    /// The contract that holds of an input if both do.
    pub fn and(&self, other: &Self) -> Self {
        Contract::of(Claim::And([self.claim.clone(), other.claim.clone()].into()))
    }

    /// The contract that holds of an input if either does.
    pub fn or(&self, other: &Self) -> Self {
        Contract::of(Claim::Or([self.claim.clone(), other.claim.clone()].into()))
    }

    /// The contract that holds of an input if this one does not.
    pub fn not(&self) -> Self {
        Contract::of(Claim::Not(self.claim.clone().into()))
    }

    /// The contract that holds of an input unless this one does and the other does not.
    pub fn implies(&self, other: &Self) -> Self {
        self.not().or(other)
    }
}

impl<S: Models, T: Models> Contract<S, T> {
    /// If `pre` holds of the input, then the run succeeds and `post` holds.
    pub fn new(pre: &Constraint<S>, post: &impl Postcondition<S, T>) -> Self {
        Contract::of(Claim::Implies(pre.query().clone(), post.as_query().clone()))
    }

    /// The run succeeds and `post` holds, on every input.
    pub fn always(post: &impl Postcondition<S, T>) -> Self {
        Contract::new(&Constraint::always(), post)
    }

    /// Whether it holds of one run.
    pub fn holds(&self, input: &S, output: &Output<T>) -> Result<bool> {
        self.claim.holds(
            &input.to_dynamic(),
            Some(&Output { model: output.model.to_dynamic().into_owned(), trace: output.trace.clone() }),
        )
    }
}
