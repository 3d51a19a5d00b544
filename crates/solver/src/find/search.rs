//! The search for a first model, in growing scopes.

use super::attempt::Attempt;
use super::constants::{BEYOND_EMPTY, BRIEF, SMALL_LEVELS};
use super::minimise::smallest;
use super::problem::Problem;
use super::strategies::{Tried, level};
use super::{Outcome, Scope, SolveError};
use crate::formula::Control;
use crate::universe::Pool;
use backchain_model::Model;

/// A part of the search: some levels, at some share of the usual work.
#[derive(Clone, Copy)]
pub(super) struct Pass {
    /// Whether it has the first two levels, or all the later ones.
    pub is_small: bool,
    /// Whether it gets only [`BRIEF`] of the work, and ends at the first level that needs more.
    pub is_brief: bool,
}

/// The search for a first model, as far as it has come.
pub(super) struct Search<'p> {
    problem: &'p Problem<'p>,
    control: &'p Control,
    /// The largest scope that is known to have no model, and its pools.
    covered: Option<(Scope, Vec<Pool>)>,
    why: String,
    /// How many levels were too much even for the whole of the work.
    failures: usize,
    /// A model with no object is kept in hand, while one with a root is looked for.
    empty: Option<Model>,
}

impl<'p> Search<'p> {
    pub fn new(problem: &'p Problem<'p>, control: &'p Control) -> Self {
        Search { problem, control, covered: None, why: String::new(), failures: 0, empty: None }
    }

    /// Goes on, and gives a model if it finds one that need not be bettered.
    pub fn pass(&mut self, Pass { is_small, is_brief }: Pass) -> Result<Option<Model>, SolveError> {
        let (problem, control, mut last) = (self.problem, self.control, None);
        let levels = problem.levels().into_iter().enumerate();
        for (index, (size, is_thorough)) in levels.filter(|(index, _)| (*index < SMALL_LEVELS) == is_small) {
            let pools = match problem.pools(size, true) {
                Err(error) if index == 0 => return Err(error),
                Err(_) => continue,
                Ok(pools) => pools,
            };
            let is_repeated = |earlier: &Vec<Pool>| *earlier == pools && !problem.has_lists();
            let is_covered =
                self.covered.as_ref().is_some_and(|(scope, own)| scope.level >= size || is_repeated(own));
            let is_hint = size > problem.finder.settings.objects;
            if is_covered || last.as_ref().is_some_and(is_repeated) || self.failures >= 2 && !is_hint {
                continue;
            } else if control.stop().is_some() {
                break;
            }
            let wanted =
                |attempt: &mut Attempt<'_>| self.empty.iter().map(|_| attempt.one_root(false)).collect();
            let whole = if self.empty.is_some() { BEYOND_EMPTY } else { 1.0 };
            let share = if is_brief { BRIEF } else { whole };
            match level(problem, &pools, (size, is_thorough), share, control, &wanted)? {
                Tried::Model(mut found) => {
                    found.0.scale_work(whole / share);
                    let model = smallest(problem, *found, &pools, control)?;
                    if !model.is_empty() || problem.finder.may_be_empty || problem.finder.is_rough {
                        return Ok(Some(model));
                    }
                    self.empty = Some(model);
                }
                Tried::None(scope) => self.covered = Some((scope, pools.clone())),
                Tried::Unknown(reason) if is_brief => {
                    self.why = reason;
                    break;
                }
                Tried::Unknown(reason) => (self.why, self.failures) = (reason, self.failures + 1),
            }
            last = Some(pools);
        }
        Ok(None)
    }

    /// The model with no object, if that is one and no better has been found.
    pub fn empty(&self) -> Option<&Model> {
        self.empty.as_ref()
    }

    /// How it has ended.
    pub fn outcome(self) -> Outcome<Model> {
        match (self.empty, self.control.stop(), self.covered) {
            (Some(empty), ..) => Outcome::Found(empty),
            (None, Some(reason), Some((scope, _))) => {
                Outcome::Unknown(self.control.undecided(format!("{reason}; there is none with {scope}")))
            }
            (None, None, Some((scope, _))) => Outcome::NoneWithin(scope),
            (None, reason, None) => Outcome::Unknown(self.control.undecided(reason.unwrap_or(self.why))),
        }
    }
}

impl Problem<'_> {
    /// Whether the level bounds more than the number of objects.
    fn has_lists(&self) -> bool {
        self.features
            .iter()
            .any(|&feature| self.schema()[feature].is_many() && self.schema()[feature].target().is_none())
    }
}
