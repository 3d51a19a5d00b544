//! A quick test of whether a model is valid, which is safe on the cycles that random models have.

use crate::dynamic::{Limits, Metamodel, Model, Program, Query, Side};
use crate::{ObjId, Value};
use backchain_lang::core::{Expr, Loop, Op};

const LIMITS: Limits = Limits { depth: 200, elements: 1 << 14, work: 200_000, ..Limits::SMALL };

pub struct Validity {
    /// Each gives the objects that break an invariant.
    invariants: Vec<Program>,
    assumptions: Vec<Program>,
}

impl Validity {
    pub fn new<'q>(metamodel: &Metamodel, assumptions: impl IntoIterator<Item = &'q Query>) -> Validity {
        let invariants = metamodel.invariants.iter().map(|invariant| {
            let breaks = invariant.body.clone().then(Op::Holds).then(Op::Not);
            let all = Expr::all_instances(Side::Source, invariant.context);
            Program::new(&metamodel.query(all.looped(Loop::Select, invariant.variable.clone(), breaks)))
                .limited(LIMITS)
        });
        let assumptions = assumptions.into_iter().map(|query| Program::new(query).limited(LIMITS));
        Validity { invariants: invariants.collect(), assumptions: assumptions.collect() }
    }

    /// For each thing that is wrong, the object that it is wrong with, if that is known.
    pub fn culprits(&self, model: &Model) -> Vec<Option<ObjId>> {
        let mut culprits: Vec<_> = model.breaches().iter().map(|breach| Some(breach.object)).collect();
        for invariant in &self.invariants {
            match invariant.evaluate(model) {
                Ok(Value::Collection(_, objects)) => culprits.extend(objects.iter().map(Value::object)),
                _ => {
                    culprits.push(None);
                    return culprits;
                }
            }
        }
        let broken = self.assumptions.iter().filter(|assumption| assumption.holds(model) != Ok(true));
        culprits.extend(broken.map(|_| None));
        culprits
    }

    pub fn admits(&self, model: &Model) -> bool {
        self.culprits(model).is_empty()
    }
}
