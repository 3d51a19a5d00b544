//! The languages of backchain: syntax, type checking, the core form and its printed text.

pub mod core;
pub mod plan;
pub mod print;
