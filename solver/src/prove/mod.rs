//! Proves contracts for inputs of every size.
