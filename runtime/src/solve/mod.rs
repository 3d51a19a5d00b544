//! Finding models and proving contracts, with Z3.
//!
//! A chain has the same verbs whether it is a type ([`Solve`]), a value with parameters and limits
//! ([`Configured`](crate::Configured)), or known only at run time ([`Inputs`]). [`find`] asks for the models of a
//! metamodel, and [`Finder`] is its untyped form.

pub(crate) mod assertions;
mod contract;
mod find;
mod macros;
mod tract;
mod verbs;

pub use backchain_analysis::solve::*;
pub use contract::Contract;
pub use find::{AnyTerm, Find, find};
pub use tract::{Completion, Tract, Trial};
pub use verbs::Solve;
