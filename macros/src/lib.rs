//! The procedural macros of backchain.
