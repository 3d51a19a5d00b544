//! What the facts can tell of each collection. The rest need not be encoded.

use backchain_lang::core::{Definitions, Expr, ExprKind, Loop, Op};
use hashbrown::HashSet;

/// Sets of nodes, by address.
#[derive(Default)]
pub(crate) struct Observed {
    /// Those whose order is observed.
    pub ordered: HashSet<usize>,
    /// Those of which it matters only whether they have an element, and not how often.
    pub as_sets: HashSet<usize>,
}

/// Whether a node's value is the same, however often its first operand has each element.
fn ignores_repeats(node: &Expr) -> bool {
    matches!(
        node.kind(),
        ExprKind::Loop(Loop::Exists | Loop::ForAll, ..)
            | ExprKind::Op(Op::AsSet | Op::Includes | Op::Excludes | Op::IsEmpty | Op::NotEmpty, _)
    )
}

/// Whether that holds of which elements the node has.
fn passes_repeats(node: &Expr) -> bool {
    matches!(
        node.kind(),
        ExprKind::Loop(Loop::Map | Loop::Select, ..)
            | ExprKind::Op(Op::Flatten | Op::AsBag | Op::AsSequence, _)
    )
}

impl Observed {
    /// A node may be shared, and then every use must ignore its repeats.
    pub fn note_repeats<'e>(&mut self, defs: &'e Definitions, facts: impl Iterator<Item = &'e Expr> + Clone) {
        let mut counted: Vec<&Expr> = facts.clone().collect();
        defs.observed(facts, |node, _| {
            self.as_sets.insert(node.address());
            counted.extend(node.children().skip(usize::from(ignores_repeats(node) || passes_repeats(node))));
            if let ExprKind::Call(def, _) = node.kind() {
                counted.push(&defs[*def].body);
            }
        });
        while let Some(node) = counted.pop() {
            if self.as_sets.remove(&node.address()) && passes_repeats(node) {
                counted.extend(node.children().next());
            }
        }
    }
}
