//! Tests of Extended Families-to-Persons.

mod proofs;
mod runs;
