//! Seeded random cases.

use fastrand::Rng;

/// A generator for each case. `BACKCHAIN_CASES` raises their number.
pub fn cases(usual: u64) -> impl Iterator<Item = (u64, Rng)> {
    let asked = std::env::var("BACKCHAIN_CASES").ok().and_then(|count| count.parse().ok());
    (0..usual.max(asked.unwrap_or(0))).map(|seed| (seed, Rng::with_seed(seed)))
}
