//! The evaluation of expressions: values, the memory that they are in, and each kind of node.

mod actions;
mod arena;
mod context;
mod interpreter;
mod lookup;
mod loops;
mod val;

pub(crate) use arena::Region;
pub use context::Cx;
pub(crate) use context::{Callee, Shared};
pub(crate) use interpreter::Code;
pub use interpreter::Compiled;
pub(crate) use lookup::grouped;
pub use val::Val;
pub(crate) use val::{Items, Key, Seen};
