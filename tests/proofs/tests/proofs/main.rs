//! Tests of the prover.

mod audit;
mod case;
mod contracts;
mod diagnosis;
mod documents;
mod emptiness;
mod findings;
mod generated;
mod induction;
mod injectors;
mod liberal;
mod lint;
mod metamodels;
mod nodes;
mod odd_files;
mod paths;
mod printers;
mod rare;
mod recursions;
mod saving;
mod termination;
mod traps;
mod verbs;
