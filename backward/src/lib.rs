//! Carries a constraint backward through a chain, and simplifies the result.

pub mod simplify;
pub mod translate;
