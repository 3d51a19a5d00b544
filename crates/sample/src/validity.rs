//! A quick test of whether a model is valid, which is safe on the cycles that random models have.

use backchain_engine::{Limits, Program, Value};
use backchain_lang::core::{Expr, ExprKind, Loop, Metamodel, Op, Query};
use backchain_model::{ClassId, Model, ObjId};

/// What a metamodel and some assumptions ask of a model.
pub struct Validity {
    /// Each of its expressions gives the objects that break a constraint, or else whether that holds.
    program: Program,
    constraints: usize,
    /// By document, the classes that it may have.
    pub(crate) documents: Vec<Vec<ClassId>>,
}

/// For a constraint on all the objects of a class, those that break it. For any other, itself.
fn located(constraint: &Expr) -> Expr {
    match constraint.kind() {
        ExprKind::Loop(Loop::ForAll, all, variable, body)
            if matches!(all.kind(), ExprKind::AllInstances(..)) =>
        {
            all.clone().looped(Loop::Select, variable.clone(), body.clone().then(Op::Holds).then(Op::Not))
        }
        _ => constraint.clone().then(Op::Holds),
    }
}

impl Validity {
    /// Plans the invariants and the assumptions.
    pub fn new<'q>(metamodel: &Metamodel, assumptions: impl IntoIterator<Item = &'q Query>) -> Validity {
        let mut query =
            Query { defs: metamodel.defs.clone(), ..Query::new(metamodel.schema.clone(), Expr::null()) };
        let mut constraints =
            Vec::from_iter(metamodel.invariants.iter().map(|invariant| invariant.for_all()));
        for assumption in assumptions {
            constraints.extend(query.absorb(assumption).operands_of(Op::And).into_iter().cloned());
        }
        let bodies = Vec::from_iter(constraints.iter().map(|constraint| (Vec::new(), located(constraint))));
        Validity {
            program: Program::several(&query, &bodies).limited(Limits::SAMPLE),
            constraints: bodies.len(),
            documents: metamodel.documents.clone(),
        }
    }

    /// For each thing that is wrong, the object that it is wrong with, if that is known.
    pub fn culprits(&self, model: &Model) -> Vec<Option<ObjId>> {
        let mut culprits: Vec<_> = model.breaches().iter().map(|breach| Some(breach.object)).collect();
        if !self.documents.is_empty() {
            let is_misplaced = |object: &&ObjId| {
                let classes = self.documents.get(model.document_of(**object));
                classes.is_none_or(|classes| !classes.contains(&model.class_of(**object)))
            };
            culprits.extend(model.document_order().iter().filter(is_misplaced).copied().map(Some));
        }
        if self.constraints == 0 {
            return culprits;
        }
        let is_whole = self.program.with(model, None, |evaluator| {
            for index in 0..self.constraints {
                match evaluator.value(index, &[]) {
                    Ok(Value::Collection(_, objects)) => culprits.extend(objects.iter().map(Value::object)),
                    Ok(value) if value.is_true() => {}
                    Ok(_) => culprits.push(None),
                    Err(_) => return false,
                }
            }
            true
        });
        if is_whole != Ok(true) {
            culprits.push(None);
        }
        culprits
    }

    /// Whether nothing is wrong with a model.
    pub fn admits(&self, model: &Model) -> bool {
        self.culprits(model).is_empty()
    }
}
