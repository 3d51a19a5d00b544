//! The typed view of models, constraints and transformations, which the macros generate types for.

mod constraint;
mod embedded;
pub(crate) mod endings;
pub(crate) mod generated;
mod model;
mod object;
mod store;
mod transformation;

pub use constraint::{Constraint, Relation, Term};
pub use model::{Models, TypedModel};
pub use object::{Concrete, Object, Values};
pub use transformation::{Configured, Postcondition, Transformation};
