//! The generator and its specification, on `.slx` files that the tests write. They need gcc.

mod agreement;
mod bad_input;
mod blocks;
mod command;
mod completeness;
mod configuration;
mod gcc;
mod mat;
mod oracle;
mod random;
mod reading;
mod recordings;
mod simulator;
mod sketch;
mod values;
mod variables;

/// How many random models a test takes: its share, or `BACKCHAIN_CASES`.
fn cases(share: u64) -> u64 {
    std::env::var("BACKCHAIN_CASES").ok().and_then(|count| count.parse().ok()).unwrap_or(share)
}
