//! One bounded formula: building it, and getting from it models that pass replay.

use super::SolveError;
use super::problem::Problem;
use crate::formula::{Answer, Control, Session, Strings, T, TRUE, Tuning};
use crate::symbolic::{Bounds, Evaluator, Values};
use crate::universe::{Bounded, Decoded, Layout, Skeleton};
use std::sync::Arc;

/// The units of Z3's work that a check may take, to which each term of the formula adds some.
const RESOURCES: usize = 3_000_000;

/// The terms that a formula may have.
const TERMS: usize = 3_000_000;

/// The models that may fail replay in one question, with something to learn from each and with nothing.
const LESSONS: usize = 300;
const BLOCKS: usize = 12;

/// How to build a formula.
#[derive(Clone)]
pub(super) struct Plan {
    pub layout: Layout,
    /// The share of the usual limits that it gets.
    pub share: f64,
    pub aim: Aim,
}

/// What a formula is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Aim {
    Model,
    /// Only objects and their containers, so it leaves out each fact that is about more.
    Tree,
    /// Each fact is an assumption, so that a conflict can name it.
    Conflict,
}

pub(super) enum Solved {
    Model(Box<Decoded>),
    /// With the assumptions that conflict.
    None(Vec<T>),
    Unknown(String),
}

pub(super) struct Attempt<'p> {
    problem: &'p Problem<'p>,
    evaluator: Evaluator<'p>,
    session: Option<Session>,
    control: &'p Control,
    tuning: Tuning,
    strings: Strings,
    tracks: bool,
    /// By fact of the problem.
    pub facts: Vec<T>,
    /// That every string is one that a file can hold, which is asserted only if one was not.
    storable: Vec<T>,
    /// Whether it has a model wherever the scope does.
    pub is_complete: bool,
}

impl<'p> Attempt<'p> {
    pub fn new(problem: &'p Problem<'p>, plan: &Plan, control: &'p Control) -> Result<Attempt<'p>, String> {
        let (settings, layout) = (&problem.finder.settings, &plan.layout);
        let (slots, terms) = (
            layout.pools.iter().map(|pool| pool.capacity).sum::<usize>(),
            settings.scaled((TERMS as f64 * plan.share) as usize).min(2 * TERMS),
        );
        if layout.band.is_none() && slots * slots > terms {
            return Err("the formula would be too large".into());
        }
        let mut bounds = Bounds {
            depth: (slots + 2).clamp(6, 64),
            terms,
            assumes_acyclic: layout.band.is_some(),
            uses_witnesses: layout.band.is_none(),
            counts: 0,
        };
        let (mut evaluator, facts) = loop {
            let mut values = Values::new();
            let universe = Box::new(Bounded::new(&mut values, layout.clone()));
            let given = layout.pools.iter().map_while(|pool| pool.given).enumerate();
            let mut env = given
                .map(|(slot, object)| {
                    (problem.given[object.index()].clone(), Bounded::object(&mut values, slot))
                })
                .collect();
            let mut evaluator = Evaluator::new(
                values,
                universe,
                problem.schema(),
                &problem.query.defs,
                &problem.observed,
                bounds,
                control,
            );
            let kept =
                problem.facts.iter().filter(|fact| plan.aim != Aim::Tree || problem.is_about_tree(fact));
            let facts: Vec<T> = kept.map(|fact| evaluator.holds(&fact.expr, &mut env)).collect();
            match evaluator.notes.failure.take() {
                Some(failure) => return Err(failure),
                None if evaluator.notes.needs_listing => bounds.uses_witnesses = false,
                None => break (evaluator, facts),
            }
        };
        let Evaluator { universe, values, notes, opaque, .. } = &mut evaluator;
        let universe = universe.as_bounded().ok_or("the universe is bounded")?;
        universe.vary(values, if plan.aim == Aim::Tree { &[] } else { &problem.features });
        let needed = Strings::needed(values, facts.iter().chain(&values.axioms).copied(), Strings::Theory);
        let strings = if opaque.is_empty() { needed } else { Strings::Theory };
        let storable = if strings == Strings::Theory { universe.spell_strings(values) } else { Vec::new() };
        universe.bounds.extend(
            notes
                .has_cut_depth
                .then(|| format!("recursions, ranges and computed lists of up to {}", bounds.depth)),
        );
        universe
            .bounds
            .extend(notes.has_exact_reals.then(|| "real arithmetic that needs no rounding".into()));
        universe.bounds.extend((strings == Strings::Theory).then(|| "characters up to U+2FFFF".into()));
        let resources =
            settings.scaled(((RESOURCES + 300 * values.len()) as f64 * plan.share) as usize) as u32;
        let tuning = Tuning { seed: settings.seed, resources, is_unbounded: false, rewrites: false };
        let is_complete = layout.band.is_none() && layout.palette.is_none();
        Ok(Attempt {
            problem,
            evaluator,
            session: None,
            control,
            tuning,
            strings,
            tracks: plan.aim == Aim::Conflict,
            facts,
            storable,
            is_complete,
        })
    }

    pub fn parts(&mut self) -> (&mut Bounded, &mut Values) {
        (
            self.evaluator.universe.as_bounded().expect("an attempt's universe is bounded"),
            &mut self.evaluator.values,
        )
    }

    /// Whether it has strings or reals that are likely to be hard for the solver.
    pub fn is_hard(&self) -> bool {
        self.strings == Strings::Theory || self.evaluator.notes.has_exact_reals || self.is_long()
    }

    /// Whether it chooses witnesses, as through a long chain.
    pub fn is_long(&self) -> bool {
        self.evaluator.has_witnesses()
    }

    /// Z3 is not started until it is needed.
    fn session(&mut self) -> (&mut Session, &mut Evaluator<'p>) {
        let facts = if self.tracks { &[] } else { &self.facts[..] };
        (
            self.session.get_or_insert_with(|| {
                Session::new(&mut self.evaluator.values, facts, self.strings, self.tuning, self.control)
            }),
            &mut self.evaluator,
        )
    }

    /// Does some work with a share of the usual resources.
    pub fn briefly<R>(&mut self, share: u32, work: impl FnOnce(&mut Self) -> R) -> R {
        let share = if self.is_long() { 20 * share } else { share };
        self.session().0.tuning.resources = (self.tuning.resources / share).max(1);
        let result = work(self);
        self.session().0.tuning.resources = self.tuning.resources;
        result
    }

    /// Rules out the assignments in which some terms are all true.
    pub fn block(&mut self, terms: &[T]) {
        let (session, evaluator) = self.session();
        let all = evaluator.values.all(terms.iter().copied());
        let none = evaluator.values.not(all);
        session.assert(&mut evaluator.values, none);
    }

    /// Whether the formula and some assumptions are satisfiable, without replay.
    pub fn check(&mut self, assumptions: &[T]) -> Answer {
        if !self.tracks && self.facts.contains(&crate::formula::FALSE) {
            return Answer::Unsatisfiable(Vec::new());
        }
        let (session, evaluator) = self.session();
        session.check(
            &mut evaluator.values,
            &assumptions.iter().copied().filter(|&assumption| assumption != TRUE).collect::<Vec<_>>(),
        )
    }

    /// The objects and the tree of some assignment.
    pub fn skeleton(&mut self) -> Option<Arc<Skeleton>> {
        let Answer::Satisfiable(mut assignment) = self.check(&[]) else { return None };
        let (universe, values) = self.parts();
        Some(universe.skeleton(values, &mut assignment))
    }

    pub fn solve(&mut self, assumptions: &[T]) -> Result<Solved, SolveError> {
        let (mut blocks, spells_strings) = (0, self.strings == Strings::Theory);
        for _ in 0..self.problem.finder.settings.scaled(LESSONS) {
            let mut assignment = match self.check(assumptions) {
                Answer::Satisfiable(assignment) => assignment,
                Answer::Unsatisfiable(core) => return Ok(Solved::None(core)),
                Answer::Unknown(reason) => return Ok(Solved::Unknown(reason)),
            };
            let (universe, values) = self.parts();
            let Some(Decoded { model, shape, detail }) =
                universe.decode(values, &mut assignment, spells_strings)
            else {
                break;
            };
            if let Some(model) = if self.tracks { None } else { self.problem.replay(model.clone())? } {
                return Ok(Solved::Model(Decoded { model, shape, detail }.into()));
            }
            let mut lessons = self.evaluator.lessons(&mut assignment);
            lessons.extend(if lessons.is_empty() { std::mem::take(&mut self.storable) } else { Vec::new() });
            let (session, evaluator) = self.session();
            lessons.iter().for_each(|&lesson| session.assert(&mut evaluator.values, lesson));
            match session.refine(&mut evaluator.values, &mut assignment) {
                Err(reason) => return Ok(Solved::Unknown(reason)),
                Ok(is_refined) if is_refined || !lessons.is_empty() => {}
                Ok(_) if self.tracks => return Ok(Solved::Model(Decoded { model, shape, detail }.into())),
                Ok(_) if blocks == BLOCKS => break,
                Ok(_) => {
                    (blocks, self.is_complete) = (blocks + 1, false);
                    self.block(&[shape, detail].concat());
                }
            }
        }
        Ok(Solved::Unknown("the solver's models did not pass concrete evaluation".into()))
    }
}
