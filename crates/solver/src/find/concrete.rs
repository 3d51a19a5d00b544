//! The search among concrete models, which goes beside the solver's. It grows a large model, or climbs to a small one. It
//! needs no formula, and never shows that there is no model.

use super::constants::{
    BANDED, BRIEF_GROWTH, CLIMB, CLIMBED, GROWN, GROWTH, GROWTHS, HINT, SEARCHED, SMALL, STEERINGS,
};
use super::{Finder, SolveError};
use crate::Extent;
use crate::formula::Control;
use backchain_engine::{Limits, Program, Value};
use backchain_lang::core::{Expr, Op, Query};
use backchain_model::Model;
use backchain_sample::{Aim, Blueprint, Constants, Order, Varier, distance, shrunk};
use std::sync::Arc;

/// How far a model is from being one that a finder asks for.
pub(super) type Guide = Arc<dyn Fn(&Model) -> f64 + Send + Sync>;

/// Makes models for a finder, and gives the first that a test takes.
pub(super) type Proposal =
    Arc<dyn Fn(&Finder, &dyn Fn(Model) -> Option<Model>) -> Option<Model> + Send + Sync>;

/// The query for the [distance] of a condition from a truth value.
pub fn distance_query(condition: &Query, truth: bool) -> Query {
    condition.with_body(distance(&condition.body, truth))
}

/// A distance as a number. One that could not be worked out is as far as can be.
pub fn measured<E>(distance: Result<Value, E>) -> f64 {
    match distance {
        Ok(Value::Real(distance)) => distance,
        _ => f64::MAX,
    }
}

impl Finder {
    /// Has its search among concrete models go where a function is least. That need not be 0 for a model that it asks for.
    pub fn guided_by(self, guide: impl Fn(&Model) -> f64 + Send + Sync + 'static) -> Finder {
        let earlier = self.guide.clone();
        Finder {
            guide: Some(Arc::new(move |model| {
                earlier.as_ref().map_or(0.0, |earlier| earlier(model)) + guide(model)
            })),
            ..self
        }
    }

    /// Has it first ask a function for a model. That is given the finder, and the test which a model must pass.
    #[doc(hidden)]
    pub fn proposing(
        self,
        propose: impl Fn(&Finder, &dyn Fn(Model) -> Option<Model>) -> Option<Model> + Send + Sync + 'static,
    ) -> Finder {
        Finder { proposal: Some(Arc::new(propose)), ..self }
    }

    pub(super) fn proposed(&self) -> Option<Model> {
        let propose = self.proposal.as_ref().filter(|_| self.partial.is_none())?;
        let blueprint = self.blueprint(false);
        propose(self, &|model| self.accepted(&blueprint, model, Limits::REPLAY))
    }

    /// Has it look only among concrete models, since for some reason its test has no constraint.
    pub fn by_running(self, reason: impl std::fmt::Display) -> Finder {
        Finder { untranslated: Some(reason.to_string()), ..self }
    }

    /// A number of objects that every model has, by the scopes of classes that share none.
    pub(super) fn least(&self) -> usize {
        let (mut scopes, mut counted, mut sum) = (self.scopes.clone(), Vec::new(), 0usize);
        scopes.sort_by_key(|(_, objects)| std::cmp::Reverse(*objects.start()));
        for (class, objects) in scopes {
            let classes = self.metamodel.schema.concrete_subclasses(class);
            if !classes.iter().any(|own| counted.contains(own)) {
                counted.extend_from_slice(classes);
                sum = sum.saturating_add(*objects.start());
            }
        }
        sum
    }

    /// Whether the scopes ask for so many objects that finding a model matters more than polishing it.
    pub(super) fn is_large(&self) -> bool {
        self.scopes.iter().any(|(_, objects)| *objects.start() > SMALL) || self.least() > BANDED
    }

    /// The objects that a model must have, by the scopes or the partial model.
    pub(super) fn size(&self) -> usize {
        self.least().max(self.partial.as_ref().map_or(0, |(partial, _)| partial.len()))
    }

    /// Whether its models are grown, before the solver is asked.
    pub(super) fn is_grown(&self) -> bool {
        let is_whole = self.partial.as_ref().is_some_and(|(partial, extent)| {
            *extent == Extent::Whole || partial.document_order().len() < partial.len()
        });
        !is_whole && (self.is_large() || self.size() > CLIMBED)
    }

    /// What its models meet: every constraint, or only those that are not derived.
    pub(super) fn blueprint(&self, with_derived: bool) -> Blueprint {
        let constraints = self.constraints.iter().filter(|each| with_derived || !each.is_derived);
        Blueprint::new(&self.metamodel, constraints.map(|each| (&*each.name, &each.query)))
    }

    /// A model as it is once it has been saved and loaded, if it then is one that it asks for.
    fn accepted(&self, blueprint: &Blueprint, model: Model, limits: Limits) -> Option<Model> {
        self.reloaded(model).filter(|model| {
            self.is_in_scope(model)
                && blueprint.admits(model, limits)
                && self.confirm.as_ref().is_none_or(|confirm| confirm(model, limits))
        })
    }

    /// A large model, or else the names of what stayed broken.
    pub(super) fn grown(
        &self,
        control: &Control,
        is_brief: bool,
    ) -> Result<Result<Model, Vec<String>>, SolveError> {
        if self.size() > GROWN {
            return Err(SolveError::TooLarge(format!(
                "the scopes ask for {} objects, and the limit is {GROWN}",
                self.size()
            )));
        }
        self.expect_fit()?;
        let (blueprint, mut obstacles) = (self.blueprint(true), Vec::new());
        for attempt in (0..if is_brief { 1 } else { GROWTHS }).take_while(|_| control.stop().is_none()) {
            // Where the repairs find no beginning, the solver may.
            let is_seeded = attempt == 1 && self.partial.is_none();
            let start = if is_seeded { self.about(&self.metamodel).small_model(control)? } else { None };
            let order = Order {
                scopes: &self.scopes,
                given: self.partial.as_ref().map(|(partial, _)| partial),
                start,
                seed: u64::from(self.settings.seed) << 32 | attempt,
                effort: self.settings.effort,
                work: if self.size() > SEARCHED {
                    u64::MAX
                } else if is_brief {
                    self.settings.scaled(BRIEF_GROWTH * (self.size() + 20)) as u64
                } else {
                    self.settings.scaled(GROWTH + self.size() * GROWTH / 100) as u64
                },
                must_stop: &|| control.stop().is_some() || Control::is_memory_short(),
            };
            match blueprint
                .grow(&order)
                .map(|model| self.accepted(&blueprint, model, Limits { elements: 1 << 27, ..Limits::REPLAY }))
            {
                Ok(Some(model)) => return Ok(Ok(model)),
                Ok(None) => obstacles = vec!["a test of the whole model".into()],
                Err(names) => obstacles = names,
            }
        }
        Ok(Err(obstacles))
    }

    /// A small model that steering to the constraints reaches. That takes far less time than the solver needs to give up.
    pub fn steered(&self) -> Option<Model> {
        let control = self.control();
        self.climbed_by(self.settings.scaled(STEERINGS), 0, &|| control.stop().is_some())
    }

    /// Whether a constraint is so large that only steering is likely to get far.
    pub(super) fn is_intricate(&self) -> bool {
        self.constraints.iter().any(|each| each.query.size() > HINT)
    }

    /// A steered model, or else one that a search for the least distance reaches.
    pub(super) fn climbed(&self, must_stop: &dyn Fn() -> bool) -> Option<Model> {
        let tries = self.settings.scaled(STEERINGS * if self.is_intricate() { STEERINGS } else { 1 });
        self.climbed_by(tries, self.settings.scaled(CLIMB), must_stop)
    }

    /// The same, with so many tries at steering, and a search that ends after so many models that come no nearer. The model has as
    /// few objects as it can.
    fn climbed_by(&self, tries: usize, patience: usize, must_stop: &dyn Fn() -> bool) -> Option<Model> {
        if self.partial.is_some() || self.is_large() {
            return None;
        }
        // The walk keeps the invariants, and is drawn to the constraints.
        let readable = self.constraints.iter().filter(|each| each.query.size() <= HINT);
        let blueprint = readable
            .clone()
            .fold(Blueprint::new(&self.metamodel, []), |blueprint, each| blueprint.hinting(&each.query));
        let measurable = readable.filter(|each| !each.is_derived || self.guide.is_none());
        let distances = Vec::from_iter(
            measurable.map(|each| Program::new(&distance_query(&each.query, true)).limited(Limits::SAMPLE)),
        );
        let code = self.constraints.iter().flat_map(|each| each.query.bodies());
        let code: Vec<&Expr> =
            code.chain(self.metamodel.invariants.iter().map(|invariant| &invariant.body)).collect();
        let (varier, whole) = (Varier::new(blueprint, CLIMBED, Constants::of(code)), self.blueprint(false));
        let accepted = |model| self.accepted(&whole, model, Limits::SAMPLE);
        let distance = |model: &Model| {
            let outside = self.scopes.iter().map(|(class, objects)| {
                let count = model.instances(*class).len();
                count.abs_diff(count.min(*objects.end()).max(*objects.start())) as f64
            });
            let own = distances.iter().map(|program| measured(program.evaluate(model)));
            let sum: f64 = outside.chain(own).chain(self.guide.iter().map(|guide| guide(model))).sum();
            if sum == 0.0 && (model.is_empty() || accepted(model.clone()).is_none()) {
                f64::MIN_POSITIVE
            } else {
                sum
            }
        };
        let rng = &mut fastrand::Rng::with_seed(self.settings.seed.into());
        let conjuncts = self.constraints.iter().flat_map(|each| {
            each.query
                .body
                .operands_of(Op::And)
                .into_iter()
                .map(|part| Aim::new(each.query.with_body(part.clone())))
        });
        let (aims, mut tries) = (Vec::from_iter(conjuncts), 0..tries.max(STEERINGS / 2));
        let steered = tries.find_map(|turn| {
            accepted(varier.steered(
                &aims,
                1 << (turn % STEERINGS).saturating_sub(STEERINGS - 3),
                rng,
                must_stop,
            )?)
            .filter(|model| !model.is_empty())
        });
        let model = steered.or_else(|| accepted(varier.climb(&distance, patience, rng, must_stop)?))?;
        Some(
            shrunk(&model, |smaller| smaller, |smaller| accepted(smaller).filter(|_| !must_stop()))
                .unwrap_or(model),
        )
    }
}
