//! Finding models and proving contracts, with Z3.
//!
//! [`find`] and [`Solve`] are the typed ways in. [`Finder`] and [`Inputs`] ask the same of metamodels
//! and chains that are known only at run time.

pub(crate) mod assertions;
mod classify;
mod contract;
mod diagnosis;
mod inputs;
mod lint;
mod macros;
mod missing;
mod paths;
mod tract;
mod typed;

pub use backchain_backward::Fault;
pub use backchain_solver::{
    Control, Extent, Finder, Outcome, Reason, Scope, Settings, SolveError, description, interrupt,
    requirements, z3,
};
pub use classify::{AnyTerm, Class, Classifier};
pub use contract::{Claim, Contract, Verdict};
pub use diagnosis::Diagnosis;
pub use inputs::Inputs;
pub use lint::{Finding, Lint, Severity};
pub use paths::PathCondition;
pub use tract::{Completion, Tract, Trial};
pub use typed::{Find, NoModel, Solve, find};
