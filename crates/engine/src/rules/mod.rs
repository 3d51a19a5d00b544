//! What is worked out of the rules once, before any run.

pub(crate) mod layout;
pub(crate) mod warming;
