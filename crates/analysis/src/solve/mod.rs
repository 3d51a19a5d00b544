//! Finding models and proving contracts, with Z3. A [`Finder`] asks about the models of a metamodel, and
//! [`Inputs`] about those that a chain reads.

mod claim;
mod classify;
mod completeness;
mod diagnosis;
mod emptiness;
mod faults;
mod hazards;
mod inputs;
mod lint;
mod linter;
mod missing;
mod pairs;
mod paths;
mod prove;
mod verdict;

pub use backchain_backward::Fault;
pub use backchain_sample::Constants;
#[doc(hidden)]
pub use backchain_solver::requires_only_bounds;
pub use backchain_solver::{
    Cause, Contradiction, Control, Extent, Finder, NoModel, Outcome, Reason, Samples, Scope, Settings,
    SolveError, Undecided, description, interrupt, requirements,
};
pub use claim::{Claim, Claims};
pub use classify::{Class, Classifier};
pub use completeness::completeness;
pub use diagnosis::Diagnosis;
pub use emptiness::Emptiness;
pub use inputs::Inputs;
pub use lint::{Lint, LintFinding, Severity};
pub use paths::PathCondition;
pub use verdict::Verdict;

/// Parts of the analyses that campaigns and the typed API also use.
#[doc(hidden)]
pub mod shared {
    pub use super::claim::ClaimTest;
    pub use super::faults::Question;
    pub use super::linter::Linter;
    pub use super::pairs::Pairs;
}
