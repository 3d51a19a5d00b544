//! Formulas: shared terms that fold constants, their text in SMT-LIB, and Z3's answers about them.

mod arithmetic;
mod assignment;
mod control;
mod regex;
mod session;
mod smt;
mod terms;
mod transcript;

pub(crate) use assignment::Assignment;
pub use control::{Control, interrupt};
pub(crate) use session::{Answer, Session, Tuning};
pub(crate) use smt::{LAST_CHARACTER, Strings, Writer};
pub(crate) use terms::{FALSE, Function, Head, Node, Range, Role, Sort, Substitution, T, TRUE, Terms};
