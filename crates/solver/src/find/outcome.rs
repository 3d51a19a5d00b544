//! What a search can end in.

use crate::formula::Undecided;
use backchain_engine::Failure;
use backchain_lang::core::Place;
use std::fmt;

/// The answer to whether there is a model.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub enum Outcome<M> {
    /// There is, and concrete evaluation has confirmed this one.
    Found(M),
    /// There is none, of any size.
    Impossible,
    /// There is none within a scope. There may be a larger one.
    NoneWithin(Scope),
    /// The search did not end, for a reason.
    Unknown(Undecided),
}

impl<M> Outcome<M> {
    /// The model, or else the same outcome for any type of model.
    pub fn into_model<N>(self) -> Result<M, Outcome<N>> {
        match self {
            Outcome::Found(model) => Ok(model),
            Outcome::Impossible => Err(Outcome::Impossible),
            Outcome::NoneWithin(scope) => Err(Outcome::NoneWithin(scope)),
            Outcome::Unknown(reason) => Err(Outcome::Unknown(reason)),
        }
    }

    /// The same with its model replaced.
    pub fn map<N>(self, replace: impl FnOnce(M) -> N) -> Outcome<N> {
        self.into_model().map_or_else(|none| none, |model| Outcome::Found(replace(model)))
    }

    /// The same, by a function that may fail.
    pub fn try_map<N, E>(self, replace: impl FnOnce(M) -> Result<N, E>) -> Result<Outcome<N>, E> {
        self.into_model().map_or_else(Ok, |model| replace(model).map(Outcome::Found))
    }

    /// The model, if there is one.
    pub fn model(&self) -> Option<&M> {
        if let Outcome::Found(model) = self { Some(model) } else { None }
    }
}

impl<M> fmt::Display for Outcome<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Outcome::Found(_) => f.write_str("found"),
            Outcome::Impossible => f.write_str("impossible at any size"),
            Outcome::NoneWithin(scope) => write!(f, "none within this scope: {scope}"),
            Outcome::Unknown(reason) => write!(f, "undecided: {reason}"),
        }
    }
}

/// The models that a search has covered.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Scope {
    /// For each class or group of classes that matters, how many objects, besides any that were given.
    pub objects: Vec<(String, usize)>,
    /// The other bounds: on lists, recursion, strings and reals, and the user's own scopes.
    pub bounds: Vec<String>,
    /// Why there is no proof for all sizes.
    pub unproved: String,
    pub(super) level: usize,
}

impl Scope {
    /// The models that two searches have both covered.
    pub fn and(mut self, other: Scope) -> Scope {
        for (classes, count) in other.objects {
            match self.objects.iter_mut().find(|(own, _)| *own == classes) {
                Some((_, own)) => *own = count.min(*own),
                None => self.objects.push((classes, count)),
            }
        }
        let bounds = Vec::from_iter(other.bounds.into_iter().filter(|bound| !self.bounds.contains(bound)));
        self.bounds.extend(bounds);
        Scope { level: self.level.min(other.level), ..self }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let objects: Vec<String> =
            self.objects.iter().map(|(classes, count)| format!("{count} {classes}")).collect();
        write!(
            f,
            "up to {}",
            if objects.is_empty() { "any number of objects".into() } else { objects.join(", ") }
        )?;
        self.bounds.iter().try_for_each(|bound| write!(f, "; {bound}"))
    }
}

/// One of the things that conflict.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reason {
    /// What it is.
    pub description: String,
    /// Where it was written, if that is known.
    pub place: Option<Place>,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.description)?;
        self.place.iter().try_for_each(|place| write!(f, " ({place})"))
    }
}

/// A question that cannot be put.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SolveError {
    /// A scope or a partial model needs more room than a formula can have.
    #[error("the question is too large: {0}")]
    TooLarge(String),
    /// A constraint or a partial model is of another metamodel, or is not self-contained.
    #[error("{0}")]
    Mismatch(String),
    /// A model could not be replayed, as when a Rust helper is not registered.
    #[error(transparent)]
    Replay(#[from] Failure),
    /// Something was proved, and a model shows that it is false. This is a fault of backchain.
    #[error(transparent)]
    Contradiction(#[from] super::Contradiction),
    /// The Z3 that is linked is too old.
    #[error("backchain needs Z3 4.13.3 or later, and is linked to {0}; turn on its feature `download-z3`")]
    OldSolver(String),
}
