//! Finding models and proving contracts, with Z3. A [`Finder`] asks about the models of a metamodel, and
//! [`Inputs`] about those that a chain reads.

mod claim;
mod classify;
mod completeness;
mod diagnosis;
mod emptiness;
mod faults;
mod findings;
mod hazards;
mod implied;
mod inputs;
mod interim;
mod judged;
mod lint;
mod linter;
mod missing;
mod nearest;
mod pairs;
mod parts;
mod paths;
mod prove;
mod relevance;
mod spectrum;
mod stepwise;
mod suspects;
mod trial;
mod verdict;

pub use backchain_backward::Fault;
pub use backchain_lang::core::WarningKind;
pub use backchain_sample::Constants;
pub use backchain_solver::{
    Cause, Contradiction, Control, Extent, Finder, NoModel, Outcome, Reason, Samples, Scope, Settings,
    SolveError, Undecided, description, interrupt, requirements,
};
pub use claim::{Claim, Claims};
pub use classify::{Class, Classifier};
pub use completeness::completeness;
pub use diagnosis::Diagnosis;
pub use emptiness::Emptiness;
pub use findings::{Lint, LintFinding, Severity};
pub use inputs::Inputs;
pub use judged::Judged;
pub use paths::PathCondition;
pub use suspects::{Suspect, SuspectBinding};
pub use verdict::Verdict;

/// Parts of the analyses that campaigns and the typed API also use.
#[doc(hidden)]
pub mod shared {
    pub use super::claim::ClaimTest;
    pub use super::faults::Question;
    pub use super::interim::{Interim, Lemma};
    pub use super::linter::{Linter, Try};
    pub use super::pairs::Pairs;
}
