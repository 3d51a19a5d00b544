//! Where an expression stands while it is translated.

use backchain_lang::core::{Expr, RuleId, Variable};

/// One firing of a rule, as expressions that are cheap to repeat.
#[derive(Clone)]
pub(super) struct Firing {
    pub rule: RuleId,
    pub tuple: Vec<Expr>,
    /// For a lazy rule that is not unique, what tells this call from every other.
    pub path: Option<Expr>,
}

/// Where an expression stands.
#[derive(Clone, Default)]
pub(super) struct Within {
    /// Whether it is the transformation's, rather than the constraint's.
    pub in_rules: bool,
    /// What takes the place of each variable.
    pub values: Vec<(Variable, Expr)>,
    /// The firing whose creations and locals it can read.
    pub firing: Option<Firing>,
    /// What tells this evaluation of it from every other, if it can fire a lazy rule.
    pub path: Option<Expr>,
    /// The position in a `distinct foreach`, which is yet to be added to the path.
    pub turn: Option<Expr>,
}
