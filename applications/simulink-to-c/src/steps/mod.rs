//! The steps of the generator. They share no definition with the specification, so that it checks them.

mod analyse;
mod build;
mod flatten;
mod metamodels;
mod print;

pub use analyse::{InferShapes, InferTypes, Order};
pub use build::{BuildCode, Expand, Simplify};
pub use flatten::Flatten;
pub use metamodels::{code, graph};
pub use print::Print;
