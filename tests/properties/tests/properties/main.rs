//! Seeded property tests. `BACKCHAIN_CASES` sets the number of seeds, and `BACKCHAIN_SEED` the first.

mod cases;
mod census;
mod engine;
mod growth;
mod namesakes;
mod outside;
mod preconditions;
mod rewriting;
mod simplifier;
mod statements;
mod table;
mod worked;
