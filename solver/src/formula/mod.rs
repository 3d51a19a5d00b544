//! Formulas: shared terms that fold constants, their text in SMT-LIB, and Z3's answers about them.

mod arithmetic;
mod control;
mod regex;
mod session;
mod smt;
mod terms;
mod transcript;

pub use control::{Control, interrupt};
pub(crate) use session::{Answer, Assignment, Session, Tuning};
pub(crate) use smt::{Strings, Writer};
pub(crate) use terms::{FALSE, Function, Head, Node, Range, Sort, Substitution, T, TRUE, Terms};
