//! Tests of Extended Families-to-Persons.

mod runs;
