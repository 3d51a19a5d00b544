//! When a campaign must stop: at the end of its budget, or on Ctrl-C. It then reports what it has.

use backchain_analysis::solve::Control;
use std::time::{Duration, Instant};

/// The share of a budget after which nothing more is searched for. The rest is for making the suite small.
const SEARCHING: f64 = 0.85;

#[derive(Clone, Copy, Default)]
pub struct Clock {
    /// When the search ends, and when all work does.
    pub search_deadline: Option<Instant>,
    deadline: Option<Instant>,
}

fn is_past(deadline: Option<Instant>) -> bool {
    Control::is_interrupted() || deadline.is_some_and(|deadline| Instant::now() >= deadline)
}

impl Clock {
    pub fn start(budget: Option<Duration>) -> Clock {
        let after = |share: f64| {
            Instant::now().checked_add(Duration::try_from_secs_f64(budget?.as_secs_f64() * share).ok()?)
        };
        Clock { search_deadline: after(SEARCHING), deadline: after(1.0) }
    }

    pub fn ends_search(&self) -> bool {
        is_past(self.search_deadline)
    }

    pub fn ends_all(&self) -> bool {
        is_past(self.deadline)
    }
}
