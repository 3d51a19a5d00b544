//! Makes valid models by random edits, and shrinks them. It trusts only the interpreter, so its models
//! can audit a proof. A campaign searches with the same edits.

mod constants;
mod edits;
mod validity;
mod vary;
mod walk;

pub use constants::Constants;
pub use edits::{joined, shrunk, values};
pub use validity::Validity;
pub use vary::{Varier, first_class};
