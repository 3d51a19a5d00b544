//! What the check of the simplifier asks of it: each way in, on one expression, with the rewrites that
//! it applied.

use super::phrasing::phrased;
use super::{Assume, Facts, Rewrite, Simplifier, Want, passes::FULL};
use backchain_lang::core::{Expr, Query, Variable};

/// The simplifier, on expressions that call a query's definitions and read one variable, which holds an
/// object of the model.
pub struct Inspection<'q>(Simplifier<'q>);

/// An expression, simplified.
pub struct Simplified {
    /// The result.
    pub expr: Expr,
    /// The rewrites that were tried on the way to it.
    pub rewrites: Vec<Rewrite>,
}

impl<'q> Inspection<'q> {
    /// For the query's body and its parts. `recursive` is that of its definitions.
    pub fn new(query: &'q Query, recursive: &'q [bool], object: &Variable, assume: Assume) -> Self {
        let mut simplifier = Simplifier::new(query, recursive, assume, vec![query.body.clone()]);
        simplifier.variables.insert(object.clone(), Facts::INSTANCE);
        Inspection(simplifier)
    }

    /// Takes a closed constraint to hold.
    pub fn assume(&mut self, invariant: &Expr) {
        self.0.assume_invariants(std::slice::from_ref(invariant));
    }

    /// An expression with the same value, or with `wanted` one that is that truth value in the same
    /// cases. `None` if the budget does not suffice.
    pub fn simplified(&mut self, expr: &Expr, wanted: Option<bool>) -> Option<Simplified> {
        let simplifier = &mut self.0;
        simplifier.applied.iter().for_each(|applied| applied.set(false));
        let want = wanted.map_or(Want::Value, Want::Is);
        let mut expr = simplifier.within(FULL.0, |simplifier| simplifier.expr(expr, want))?;
        if wanted == Some(true) {
            expr = simplifier.minimal(expr);
        }
        let expr = phrased(simplifier, &expr);
        let rewrites = Rewrite::ALL.iter().copied().filter(|each| simplifier.applied[*each as usize].get());
        Some(Simplified { expr, rewrites: rewrites.collect() })
    }

    /// What is inferred of an expression's value.
    pub fn facts(&mut self, expr: &Expr) -> Facts {
        self.0.fuel = FULL.0;
        self.0.facts(expr)
    }

    /// Whether the second test is found to be `true` wherever the first is.
    pub fn entails(&self, test: &Expr, other: &Expr) -> bool {
        self.0.entails(test, other)
    }
}
