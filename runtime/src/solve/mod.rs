//! Finding models and proving contracts, with Z3.
//!
//! [`find`] and [`Solve`] are the typed ways in. [`Finder`] and [`Inputs`] ask the same of metamodels
//! and chains that are known only at run time.

pub(crate) mod assertions;
mod claim;
mod classify;
mod contract;
mod diagnosis;
mod emptiness;
mod faults;
mod hazards;
mod inputs;
mod lint;
mod linter;
mod macros;
mod missing;
mod paths;
mod prove;
mod tract;
mod typed;

pub use backchain_backward::Fault;
pub use backchain_sample::Constants;
pub use backchain_solver::{
    Contradiction, Control, Extent, Finder, Outcome, Reason, Samples, Scope, Settings, SolveError,
    description, interrupt, requirements, z3,
};
pub use claim::Claim;
pub(crate) use claim::ClaimTest;
pub use classify::{AnyTerm, Class, Classifier};
pub use contract::{Contract, Verdict};
pub use diagnosis::Diagnosis;
pub use emptiness::Emptiness;
pub use inputs::Inputs;
pub use lint::{Finding, Lint, Severity};
pub(crate) use linter::Linter;
pub use paths::PathCondition;
pub use tract::{Completion, Tract, Trial};
pub use typed::{Find, NoModel, Solve, find};
