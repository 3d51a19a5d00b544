//! Turns a constraint and a scope into a formula.
