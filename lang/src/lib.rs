//! The syntax, type checker and core form of backchain's languages.
