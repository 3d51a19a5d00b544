//! When a campaign must stop: at the end of its budget, or on Ctrl-C. It then reports what it has.

use backchain_analysis::dynamic::Chain;
use backchain_analysis::solve::Control;
use backchain_lang::core::Expr;
use std::time::{Duration, Instant};

/// The share of a budget after which nothing more is searched for. The rest is for making the suite small.
const SEARCHING: f64 = 0.85;

/// The time that is kept for the reports, for each node of the rules.
const WRITING: Duration = Duration::from_micros(150);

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
    /// Starts a budget, of which a part is kept for writing the suite and the reports of a chain.
    pub fn start(budget: Option<Duration>, chain: &Chain) -> Clock {
        let code = chain.steps().iter().flat_map(|step| step.transformation().module.expressions());
        let writing = WRITING.mul_f64(code.map(Expr::size).sum::<usize>() as f64);
        let budget = budget.map(|budget| budget - writing.min(budget / 2));
        let after = |share: f64| {
            Instant::now().checked_add(Duration::try_from_secs_f64(budget?.as_secs_f64() * share).ok()?)
        };
        Clock { search_deadline: after(SEARCHING), deadline: after(1.0) }
    }

    pub fn ends_search(&self) -> bool {
        is_past(self.search_deadline)
    }

    /// Exploring gathers models, so it also ends where memory is short.
    pub fn ends_exploring(&self) -> bool {
        self.ends_search() || Control::is_memory_short()
    }

    pub fn ends_all(&self) -> bool {
        is_past(self.deadline)
    }
}
