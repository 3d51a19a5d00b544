//! What the facts can tell of each collection. The rest need not be encoded.

#![deny(clippy::wildcard_enum_match_arm)]

use backchain_lang::core::{Definitions, Effect, Expr, ExprKind};
use hashbrown::HashSet;

/// Sets of nodes, by address.
#[derive(Default)]
pub(crate) struct Observed {
    /// Those whose order is observed.
    pub ordered: HashSet<usize>,
    /// Those of which it matters only whether they have an element, and not how often.
    pub as_sets: HashSet<usize>,
}

/// What a repeated element in a node's first operand does to its value.
fn repeats(node: &Expr) -> Effect {
    if let ExprKind::Op(op, _) = node.kind() {
        op.signature().repeats
    } else if let ExprKind::Loop(kind, ..) = node.kind() {
        kind.signature().repeats
    } else {
        Effect::Seen
    }
}

impl Observed {
    /// A node may be shared, and then every use must ignore its repeats.
    pub fn note_repeats<'e>(&mut self, defs: &'e Definitions, facts: impl Iterator<Item = &'e Expr> + Clone) {
        let mut counted: Vec<&Expr> = facts.clone().collect();
        defs.observed(facts, |node, _| {
            self.as_sets.insert(node.address());
            counted.extend(node.children().skip(usize::from(repeats(node) != Effect::Seen)));
            if let ExprKind::Call(def, _) = node.kind() {
                counted.push(&defs[*def].body);
            }
        });
        while let Some(node) = counted.pop() {
            if self.as_sets.remove(&node.address()) && repeats(node) != Effect::Ignored {
                counted.extend(node.children().next());
            }
        }
    }
}
