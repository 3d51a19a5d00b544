//! Finds models that satisfy a constraint.
