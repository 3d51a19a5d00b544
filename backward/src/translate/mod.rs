//! Substitutes the definition of a target model into a constraint on it.
