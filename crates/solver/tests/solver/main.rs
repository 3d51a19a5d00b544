//! The solver against concrete evaluation, brute force and worked cases.

mod brute_force;
mod evaluation;
mod tally;
mod traps;
mod worked;
