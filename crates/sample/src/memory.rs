//! What one repair of a steered model leaves for the next.

use backchain_model::FeatureId;
use fastrand::Rng;
use hashbrown::{HashMap, HashSet};

/// One in so many repairs may undo an earlier one.
const RASH: usize = 12;

/// An iterator with the values of its free variables, and an element that is to be its witness, each as a number.
pub(crate) type Candidate = (u64, u64);

/// What the repairs so far have settled. An object is known by its birth, since its id may be used again.
#[derive(Default)]
pub(crate) struct Memory {
    /// The features that have been set on purpose.
    pub settled: HashSet<(u64, FeatureId)>,
    /// By iterator, the element that is being made its witness.
    pub witnesses: HashMap<u64, u64>,
    /// The elements that no repair could make witnesses.
    pub hopeless: HashSet<Candidate>,
    /// By iterator, how often it has had to ask for a further element.
    pub added: HashMap<u64, usize>,
    /// Whether the present repair may change what is settled.
    pub is_rash: bool,
}

impl Memory {
    pub fn next_repair(&mut self, rng: &mut Rng) {
        self.is_rash = rng.usize(..RASH) == 0;
    }

    pub fn give_up(&mut self, candidate: Candidate) {
        self.hopeless.insert(candidate);
    }
}
