//! The audit, which every proof must pass before it is a verdict.
//!
//! A small bounded search looks for the model that the proof denies. It shares the constraint with the proof,
//! but not the encoding for all sizes. Then the question is tried on random valid models, by the interpreter
//! alone, which trusts neither the backward translation, the simplifier nor any encoding.

use super::contradiction::Contradiction;
use super::search::{Pass, Search};
use super::{Finder, Samples, SolveError};
use crate::formula::Control;
use backchain_engine::{Limits, Program};
use backchain_model::Model;
use backchain_sample::Constants;

/// The bounded search that a proof must survive.
pub(super) const SEARCH: Pass = Pass { is_small: true, is_brief: true };

impl Finder {
    /// Whether a valid model is one that it asks for, as far as the interpreter alone can tell. Scopes and
    /// derived constraints play no part.
    fn test(&self) -> impl Fn(&Model) -> bool {
        let own = self.constraints.iter().filter(|each| !each.is_derived);
        let programs = Vec::from_iter(own.map(|each| Program::new(&each.query).limited(Limits::SAMPLE)));
        move |model| {
            programs.iter().all(|program| program.holds(model) == Ok(true))
                && self.confirm.as_ref().is_none_or(|confirm| confirm(model, Limits::SAMPLE))
        }
    }

    /// Its samples, unless they are the caller's business. No random model completes a partial one.
    fn samples(&self) -> Option<Samples> {
        if self.partial.is_some() || self.is_sampled_by_caller {
            return None;
        }
        let code = self.constraints.iter().flat_map(|each| each.query.bodies());
        let invariants = self.metamodel.invariants.iter().map(|invariant| &invariant.body);
        Some(Samples::new(&self.about(&self.metamodel), Constants::of(code.chain(invariants))))
    }

    /// A model from the audit's search alone.
    pub(super) fn small_model(&self, control: &Control) -> Result<Option<Model>, SolveError> {
        let rough = Finder { scopes: Vec::new(), expected: None, is_rough: true, ..self.clone() };
        rough
            .solve(control, |problem, control| Search::new(problem, control).pass(SEARCH))?
            .unwrap_or(Ok(None))
    }

    /// A model that it asks for, if one of a few random ones that are aimed at its last constraint is. That takes far less
    /// time than the solver needs to start, and gives less plain values.
    pub fn guessed(&self, samples: &Samples) -> Option<Model> {
        let (last, is_wanted) = (self.constraints.last().filter(|_| self.partial.is_none())?, self.test());
        samples.aimed(&last.query, &|model| self.is_in_scope(model) && is_wanted(model))
    }

    /// The first of some samples that it asks for and that passes a test, made as small as it can be. Its scopes
    /// play no part.
    pub fn among(&self, samples: &Samples, test: &(dyn Fn(&Model) -> bool + Sync)) -> Option<Model> {
        let (is_wanted, control) = (self.test(), self.control());
        if self.partial.is_some() || control.stop().is_some() {
            return None;
        }
        let is_wanted = |model: &Model| control.stop().is_none() && is_wanted(model) && test(model);
        samples.first(&is_wanted)
    }
}

/// Audits a proof that a finder has no model. It is an error if one turns up, and the proof is void if the
/// audit is cut short. `is_searched` says that [`SEARCH`] has been done, with no scope.
pub(super) fn audit(
    finder: &Finder,
    control: &Control,
    is_searched: bool,
) -> Result<Result<(), String>, SolveError> {
    let searched = if is_searched { None } else { finder.small_model(control)? };
    match searched.or_else(|| finder.among(&finder.samples()?, &|_| true)) {
        Some(model) => Err(Contradiction::of(finder, &model).into()),
        None => Ok(control.stop().map_or(Ok(()), Err)),
    }
}

/// A sample that a finder asks for, for when the solver has found no model.
pub(super) fn sampled_model(finder: &Finder) -> Option<Model> {
    finder.among(&finder.samples()?, &|model| finder.is_in_scope(model))
}
