//! Random walks through the valid models, which no goal guides.

use crate::Varier;
use backchain_model::{ClassId, Model};
use fastrand::Rng;

/// How many edits may fail for each model that is wanted.
const TRIES: usize = 2;

/// How often a class is tried from nothing.
const STARTS: usize = 4;

impl Varier {
    /// A small valid model with an object of a class, if a few tries give one.
    pub fn containing(&self, class: ClassId, rng: &mut Rng) -> Option<Model> {
        let mut tries = (0..STARTS).filter_map(|_| self.spawned(class, rng));
        tries.find(|model| !model.instances(class).is_empty())
    }

    /// Up to `count` valid models, each a few edits from one of `starts` or from one before it. They are
    /// mostly small, since a small model is quick to run and shows most faults.
    pub fn walk(&self, starts: &[Model], count: usize, rng: &mut Rng) -> Vec<Model> {
        let (empty, mut models) = (self.empty(), Vec::<Model>::new());
        for _ in 0..TRIES * count {
            let parent = match rng.usize(..8) {
                0 => None,
                1 => rng.choice(starts),
                2 | 3 => rng.choice(&models),
                _ => models.last(),
            };
            let parent = parent.or_else(|| rng.choice(starts).filter(|_| rng.bool())).unwrap_or(&empty);
            models.extend(self.vary(parent, rng));
            if models.len() == count {
                break;
            }
        }
        models
    }
}
