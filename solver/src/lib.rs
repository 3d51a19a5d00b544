//! Every question that goes to Z3: finding models, proving contracts, and lint.

pub mod find;
pub mod lint;
pub mod prove;
pub mod session;
pub mod symbolic;
