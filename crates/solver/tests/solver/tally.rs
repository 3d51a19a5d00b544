//! Runs a property on many seeds, and counts how each case ended.

use backchain_generator::seeds;
use backchain_solver::Settings;
use std::collections::BTreeMap;

/// Limits that keep a case short.
pub fn brief() -> Settings {
    Settings { effort: 0.2, objects: 3, ..Settings::default() }
}

/// How a case ended: under a heading, with what to show of it if `BACKCHAIN_SHOW` is part of that.
pub type Ending = (String, String);

/// The heading of a wrong answer.
pub const WRONG: &str = "wrong";

/// By heading, how many cases ended so.
pub struct Tally(BTreeMap<String, usize>);

impl Tally {
    /// Runs every case, and fails with the shortest of those that are wrong or panic.
    pub fn of(usual: u64, case: impl Fn(u64) -> Vec<Ending> + std::panic::RefUnwindSafe) -> Tally {
        let (mut counts, mut wrong) = (BTreeMap::new(), Vec::new());
        let shown = std::env::var("BACKCHAIN_SHOW").ok();
        for seed in seeds(usual) {
            let endings = std::panic::catch_unwind(|| case(seed));
            for (heading, text) in endings.unwrap_or_else(|_| vec![(WRONG.into(), "it panicked".into())]) {
                if heading == WRONG {
                    wrong.push(format!("seed {seed}: {text}"));
                } else if shown.as_ref().is_some_and(|shown| heading.contains(shown)) {
                    println!("{heading}, seed {seed}: {text}\n");
                }
                *counts.entry(heading).or_default() += 1;
            }
        }
        println!("{counts:#?}");
        wrong.sort_by_key(String::len);
        assert!(wrong.is_empty(), "{}", wrong[..wrong.len().min(4)].join("\n\n"));
        Tally(counts)
    }

    /// The share of the cases that have a heading.
    pub fn share(&self, heading: &str) -> f64 {
        self.0.get(heading).copied().unwrap_or(0) as f64 / self.0.values().sum::<usize>() as f64
    }
}
