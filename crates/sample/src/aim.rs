//! Constraints whose parts are evaluated one by one.

use backchain_engine::Program;
use backchain_lang::core::{Expr, Query, Variable};
use hashbrown::HashMap;
use std::sync::{Arc, RwLock};

/// An expression that is ready to evaluate, with its free variables.
pub(crate) struct Planned {
    /// It keeps the address alive by which this is found.
    _expr: Expr,
    pub variables: Vec<Variable>,
    pub program: Program,
}

/// By the address of the expression.
type Plans = HashMap<usize, Arc<Planned>>;

/// A constraint that repairs can work towards. It keeps the plan of each part that they have looked at.
#[derive(Clone)]
pub struct Aim(Arc<(Query, RwLock<Plans>)>);

impl Aim {
    /// That of making a constraint `true`.
    pub fn new(constraint: Query) -> Aim {
        Aim(Arc::new((constraint, RwLock::default())))
    }

    /// The constraint.
    pub fn query(&self) -> &Query {
        &self.0.0
    }

    /// An expression that calls its definitions.
    pub(crate) fn planned(&self, expr: &Expr) -> Arc<Planned> {
        let (query, plans) = &*self.0;
        let known = plans.read().ok().and_then(|all| all.get(&expr.address()).cloned());
        known.unwrap_or_else(|| {
            let (own, variables) = (query.with_body(expr.clone()), expr.free_variables());
            let program = Program::several(&own, &[(variables.clone(), own.body.clone())]);
            let planned = Arc::new(Planned { _expr: expr.clone(), variables, program });
            plans.write().iter_mut().for_each(|all| _ = all.insert(expr.address(), planned.clone()));
            planned
        })
    }
}
