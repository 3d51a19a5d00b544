//! Goes through all that a builder can build, or through a seeded sample of it.

use std::ops::Range;

/// The decisions of one run of a builder.
#[derive(Default)]
pub struct Choices {
    /// Each decision, with how many ways it has.
    made: Vec<(usize, usize)>,
    replayed: usize,
    /// What makes new decisions. Without it, each takes its first way.
    rng: Option<fastrand::Rng>,
}

impl Choices {
    /// One of some options; `None` if there is none.
    pub fn pick<T: Clone>(&mut self, options: &[T]) -> Option<T> {
        let ways = options.len().max(1);
        if self.replayed == self.made.len() {
            self.made.push((self.rng.as_mut().map_or(0, |rng| rng.usize(..ways)), ways));
        }
        self.replayed += 1;
        options.get(self.made[self.replayed - 1].0).cloned()
    }

    /// Moves on to the next run, if there is one.
    fn advance(&mut self) -> bool {
        self.replayed = 0;
        while let Some((way, ways)) = self.made.pop() {
            if way + 1 < ways {
                self.made.push((way + 1, ways));
                return true;
            }
        }
        false
    }
}

fn all<T>(build: &impl Fn(&mut Choices) -> Option<T>) -> impl Iterator<Item = T> {
    let (mut choices, mut is_open) = (Choices::default(), true);
    let runs = std::iter::from_fn(move || {
        let built = is_open.then(|| build(&mut choices))?;
        is_open = choices.advance();
        Some(built)
    });
    runs.flatten()
}

/// Visits all that can be built, unless that is more than there are seeds; then one thing for each seed.
pub fn explore<T>(seeds: Range<u64>, build: impl Fn(&mut Choices) -> Option<T>, visit: impl FnMut(T)) {
    let count = seeds.clone().count();
    if all(&build).nth(count).is_none() {
        return all(&build).for_each(visit);
    }
    let seeded = |seed| Choices { rng: Some(fastrand::Rng::with_seed(seed)), ..Choices::default() };
    (seeds.start..).filter_map(|seed| build(&mut seeded(seed))).take(count).for_each(visit);
}
