//! What a suite is to achieve: requirements to meet, and mutants to kill.

mod callers;
mod code;
mod edit;
mod infection;
mod irregular;
mod mutants;
mod observed;
mod operators;
mod partitions;
mod pitfalls;
mod reach;
mod requirements;
mod templates;
#[cfg(test)]
mod tests;

pub(super) use code::{Code, Holder, callee, needs_run};
pub(super) use edit::Edit;
pub use edit::Operator;
pub(super) use infection::Infection;
pub(super) use irregular::irregular;
pub(super) use mutants::{Mutant, mutants};
pub(super) use observed::Observed;
pub(super) use pitfalls::pitfalls;
pub use requirements::Criterion;
pub(super) use requirements::{Condition, Requirement, requirements};

pub(super) use templates::template_mutants;

use indexmap::IndexMap;

/// One thing that a test can be kept for.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Goal {
    /// It meets the requirement at this index.
    Meet(usize),
    /// It kills the mutant at this index.
    Kill(usize),
    /// It fails the oracle of this name.
    Fail(String),
}

/// Values by key, in the order in which the keys first came. Rule inheritance copies a rule's
/// expressions, and this gathers the copies.
fn grouped<K: Eq + std::hash::Hash, V>(items: impl IntoIterator<Item = (K, V)>) -> Vec<(K, Vec<V>)> {
    let mut groups = IndexMap::<K, Vec<V>>::new();
    for (key, value) in items {
        groups.entry(key).or_default().push(value);
    }
    groups.into_iter().collect()
}
