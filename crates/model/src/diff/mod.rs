//! Compares models by structure. Each becomes a labelled [`graph`]. An exact [`search`] says whether
//! the two are the same; if not, a [`pairing`] of their objects gives the [`report`].

mod colours;
mod graph;
mod hash;
mod pairing;
mod partition;
mod report;
mod search;

use graph::{Graph, Names};
pub use report::{Change, Difference};

use crate::Model;

/// What differs between two models. Empty if, and only if, they are the same but for ids, the order
/// of roots, and the order of unordered features.
///
/// Classes and features go by name, so the schemas need not be the same. Transient values are
/// ignored. An object of another file is known by its address.
pub fn diff(a: &Model, b: &Model) -> Vec<Difference> {
    let mut names = Names::default();
    let graphs = [a, b].map(|model| Graph::new(model, &mut names, true));
    if search::are_isomorphic(&graphs) {
        return Vec::new();
    }
    report::differences(&graphs, &pairing::pair(&graphs))
}

/// A number that is the same for models that [`diff`] calls equal, in every run. Others seldom
/// share one.
pub fn fingerprint(model: &Model) -> u64 {
    colours::fingerprint(&Graph::new(model, &mut Names::default(), true))
}

/// As [`fingerprint`], but blind to attributes.
pub fn shape_fingerprint(model: &Model) -> u64 {
    colours::fingerprint(&Graph::new(model, &mut Names::default(), false))
}
