//! Why a run or an evaluation gave no result.

use crate::Violation;
use backchain_lang::core::{Name, Place};
use backchain_lang::plan::Cause;
use backchain_model::ObjId;
use std::fmt;
use std::ops::{Deref, DerefMut};

/// The most violations that a message lists.
const SHOWN: usize = 20;

/// The kinds of [`Failure`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum FailureKind {
    /// A guard, a local or a binding is `invalid`.
    Invalid,
    /// Two rules claim one match.
    Conflict,
    /// A value does not fit its feature.
    Misfit,
    /// A feature would have more values than it may, perhaps through its opposite.
    TooManyValues,
    /// An object would have two containers.
    TwoContainers,
    /// An object would contain itself.
    ContainmentCycle,
    /// A helper, a lazy rule or a template leads to a call of itself with the same arguments.
    Endless,
    /// A limit of depth, size or ids was reached.
    Resource,
    /// A reference leads into a file that could not be loaded.
    MissingFile,
    /// A parameter or a Rust helper is missing, or the model is of another metamodel.
    Setup,
    /// The input is not valid, and no rule was run. [`Details::violations`] says why.
    InvalidInput,
    /// The rules made an output that is not valid. [`Details::violations`] says why.
    InvalidOutput,
}

impl FailureKind {
    /// Whether it is part of what a transformation means, so that its preconditions exclude it.
    pub fn is_fault(self) -> bool {
        self < FailureKind::Resource
    }

    /// Whether ATL goes on after such a fault.
    pub(crate) fn is_tolerated_by_atl(self) -> bool {
        matches!(self, FailureKind::Misfit | FailureKind::TooManyValues | FailureKind::TwoContainers)
    }
}

/// A run or an evaluation that gave no result. It dereferences to its details.
#[derive(Clone, PartialEq)]
pub struct Failure(Box<Details>);

/// What is known of a [`Failure`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Details {
    /// Its kind.
    pub kind: FailureKind,
    /// What went wrong.
    pub message: String,
    /// The transformation, with its index in the chain.
    pub step: Option<(usize, Name)>,
    /// The rule.
    pub rule: Option<Name>,
    /// The feature of the binding.
    pub binding: Option<Name>,
    /// Where the guilty part was declared.
    pub place: Option<Place>,
    /// The objects of the step's input that the rule fired for, each with its description.
    pub objects: Vec<(ObjId, String)>,
    /// The expression in which `invalid` arose.
    pub cause: Option<Cause>,
    /// What is wrong with an input or an output that was refused.
    pub violations: Vec<Violation>,
}

impl Failure {
    /// A failure of which nothing more is known.
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Failure {
        Failure(Box::new(Details {
            kind,
            message: message.into(),
            step: None,
            rule: None,
            binding: None,
            place: None,
            objects: Vec::new(),
            cause: None,
            violations: Vec::new(),
        }))
    }

    pub(crate) fn at(mut self, place: &Place) -> Failure {
        self.place = Some(place.clone()).filter(|place| !place.file.is_empty());
        self
    }
}

impl Deref for Failure {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl DerefMut for Failure {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.place.iter().try_for_each(|place| write!(f, "{place}: "))?;
        f.write_str(&self.message)?;
        if let Some(rule) = &self.rule {
            f.write_str("\n  in ")?;
            self.binding.iter().try_for_each(|binding| write!(f, "the binding of `{binding}` in "))?;
            write!(f, "rule `{rule}`")?;
            self.step.iter().try_for_each(|(_, step)| write!(f, " of `{step}`"))?;
        }
        self.objects.iter().try_for_each(|(_, object)| write!(f, "\n  for {object}"))?;
        for violation in self.violations.iter().take(SHOWN) {
            match self.kind {
                FailureKind::InvalidInput => write!(f, "\n  {}", violation.located())?,
                _ => write!(f, "\n  {violation}")?,
            }
        }
        if let more @ 1.. = self.violations.len().saturating_sub(SHOWN) {
            write!(f, "\n  and {more} more")?;
        }
        self.cause.iter().try_for_each(|cause| write!(f, "\n  because {cause}"))
    }
}

impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Failure {}
