//! Tests of the prover.

mod case;
mod contracts;
mod diagnosis;
mod generated;
mod lint;
mod nodes;
mod paths;
mod rare;
mod traps;
mod verbs;
