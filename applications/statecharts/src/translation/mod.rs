//! The chain from state machines to symbolic transition graphs with assignment (STGA).

mod metamodels;
mod steps;

pub use metamodels::{chart, stga};
pub use steps::{AddMailboxes, Flatten};

backchain::chain!(pub Translation = Flatten >> AddMailboxes);
