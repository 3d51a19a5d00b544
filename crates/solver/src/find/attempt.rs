//! One bounded formula: building it, and getting from it models that pass replay.

use super::SolveError;
use super::constants::{BLOCKS, BOUNDED_TERMS, REFINEMENTS, SUMS, WORK, WORK_PER_TERM};
use super::facts::Origin;
use super::problem::Problem;
use crate::formula::{
    Answer, Control, Head, LAST_CHARACTER, Node, Session, Sort, Strings, TRUE, Term, Tuning,
};
use crate::symbolic::{Bounds, Evaluator, Exact, TOO_LARGE};
use crate::universe::{Bounded, Decoded, Skeleton, Space};
use crate::value::Values;
use backchain_model::Model;
use std::sync::Arc;

/// How to build a formula.
#[derive(Clone)]
pub(super) struct Plan {
    pub space: Space,
    /// The share of the usual limits that it gets.
    pub share: f64,
    pub aim: Aim,
    /// How deep in each other the joins of a long chain may be.
    pub joins: usize,
}

impl Plan {
    pub fn new(space: Space, share: f64, aim: Aim) -> Plan {
        Plan { space, share, aim, joins: usize::MAX }
    }
}

/// What a formula is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Aim {
    Model,
    /// Only objects and their containers, so it leaves out each fact that is about more.
    Tree,
    /// Each fact is an assumption, so that a conflict can name it.
    Conflict,
    /// The same, without the facts in the background.
    Core,
}

pub(super) enum Solved {
    Model(Box<Decoded>),
    /// With the assumptions that conflict.
    None(Vec<Term>),
    Unknown(String),
}

pub(super) struct Attempt<'p> {
    problem: &'p Problem<'p>,
    evaluator: Evaluator<'p, Exact<'p>>,
    session: Option<Session>,
    control: &'p Control,
    tuning: Tuning,
    strings: Strings,
    tracks: bool,
    share: f64,
    /// What the limit of work is divided by, during [`Attempt::briefly`].
    work_divisor: u32,
    /// The facts that it leaves out until a model breaks them.
    waiting: Vec<usize>,
    /// What has been asserted besides the facts.
    learnt: Vec<Term>,
    /// Whether to stop if adding one of the waiting facts makes the formula [hard](Attempt::is_hard).
    pub stops_if_hard: bool,
    /// By fact of the problem.
    pub facts: Vec<Term>,
    /// That every string is one that a file can hold, which is asserted only if one was not.
    storable: Vec<Term>,
    /// Whether it has a model wherever the scope does.
    pub is_complete: bool,
}

impl<'p> Attempt<'p> {
    pub fn new(problem: &'p Problem<'p>, plan: &Plan, control: &'p Control) -> Result<Attempt<'p>, String> {
        let (settings, space) = (&problem.finder.settings, &plan.space);
        let (slots, terms) = (
            space.pools.iter().map(|pool| pool.capacity).sum::<usize>(),
            settings.scaled((BOUNDED_TERMS as f64 * plan.share) as usize).min(2 * BOUNDED_TERMS),
        );
        if let Some(reason) = control.stop() {
            return Err(reason);
        } else if space.band.is_none() && slots * slots > terms {
            return Err(TOO_LARGE.into());
        }
        let bounds = Bounds {
            depth: (slots + 2).clamp(6, 64),
            assumes_acyclic: space.band.is_some(),
            uses_witnesses: space.band.is_none(),
            joins: plan.joins,
        };
        let mut values = Values::new();
        values.control = Some(control.clone());
        let universe = Bounded::new(&mut values, space.clone());
        let given = space.pools.iter().map_while(|pool| pool.given).enumerate();
        let mut env = given
            .map(|(slot, object)| (problem.given[object.index()].clone(), Bounded::object(&mut values, slot)))
            .collect();
        let (schema, defs) = (problem.schema(), &problem.query.defs);
        let mut evaluator = Evaluator::new(
            values,
            universe,
            Exact::new(&problem.observed, bounds),
            schema,
            defs,
            terms,
            control,
        );
        let is_waiting = problem.is_waiting.lock().map_err(|error| error.to_string())?.clone();
        let waits = |index: usize| is_waiting[index] && plan.aim == Aim::Model && space.band.is_none();
        let facts = problem.facts.iter().enumerate().map(|(index, fact)| {
            let is_left_out = match plan.aim {
                Aim::Tree => !problem.is_about_tree(fact),
                Aim::Core => problem.is_background[index],
                _ => waits(index),
            };
            if is_left_out { TRUE } else { evaluator.holds(&fact.expr, &mut env) }
        });
        let mut attempt = Attempt {
            problem,
            facts: facts.collect(),
            evaluator,
            session: None,
            control,
            tuning: Tuning { seed: settings.seed, ..Tuning::default() },
            strings: Strings::Atoms,
            tracks: matches!(plan.aim, Aim::Conflict | Aim::Core),
            share: plan.share,
            work_divisor: 1,
            waiting: (0..problem.facts.len()).filter(|&index| waits(index)).collect(),
            learnt: Vec::new(),
            stops_if_hard: false,
            storable: Vec::new(),
            is_complete: space.band.is_none() && space.palette.is_none(),
        };
        let (universe, values) = attempt.parts();
        universe.vary(values, if plan.aim == Aim::Tree { &[] } else { &problem.features });
        attempt.settle().map(|()| attempt)
    }

    /// Chooses the encoding of strings, and the limit of work, for the facts that are in the formula now.
    fn settle(&mut self) -> Result<(), String> {
        self.evaluator.outcome()?;
        let Evaluator { values, notes, encoding, .. } = &mut self.evaluator;
        self.is_complete &= !notes.has_cut_joins;
        let formulas = self.facts.iter().chain(values.axioms.iter()).copied();
        let strings = if !encoding.learns() {
            Strings::needed(values, formulas, Strings::Theory)
        } else {
            Strings::Theory
        };
        let is_beyond =
            |node: &Node| matches!(&node.head, Head::Text(text) if text.contains(|c| c > LAST_CHARACTER));
        self.is_complete &= strings != Strings::Theory || !values.nodes().any(is_beyond);
        let is_sum = |node: &&Node| {
            node.sort != Sort::Bool && matches!(node.head, Head::Ite | Head::Multiply | Head::Named(_))
        };
        self.tuning.is_selective =
            strings == Strings::Theory || values.nodes().filter(is_sum).nth(SUMS).is_some();
        let work = (WORK + WORK_PER_TERM * values.len()) as f64 * self.share;
        self.tuning.resources = self.problem.finder.settings.scaled(work as usize) as u32;
        if std::mem::replace(&mut self.strings, strings) < strings && strings == Strings::Theory {
            let (universe, values) = self.parts();
            self.storable = universe.spell_strings(values);
        }
        self.session = None;
        Ok(())
    }

    /// Takes in some of the waiting facts that a model breaks, and says whether there are any. Invariants go
    /// first, since a run may fail only for want of them. Of the rest it adds at most one more than it
    /// has added so far.
    fn admit(&mut self, model: &Model) -> Result<bool, String> {
        let problem = self.problem;
        let (invariants, others): (Vec<usize>, _) =
            self.waiting.iter().partition(|&&index| problem.facts[index].origin == Origin::Metamodel);
        let mut broken = problem.broken(model, &invariants);
        if broken.is_empty() {
            broken = problem.broken(model, &others);
            broken.truncate(
                1 + problem.is_background.iter().filter(|&&is_it| is_it).count() - self.waiting.len(),
            );
        }
        if broken.is_empty() {
            return Ok(false);
        }
        for &index in &broken {
            problem.is_waiting.lock().map_err(|error| error.to_string())?[index] = false;
            self.facts[index] = self.evaluator.holds(&problem.facts[index].expr, &mut Vec::new());
        }
        self.waiting.retain(|index| !broken.contains(index));
        self.settle()?;
        if self.stops_if_hard && self.is_hard() { Err("it has become hard".into()) } else { Ok(true) }
    }

    /// The bounds that it relies on, besides its pools.
    pub fn bounds(&mut self) -> Vec<String> {
        let Evaluator { notes, encoding: Exact { bounds, .. }, .. } = &self.evaluator;
        let own = [
            notes
                .has_cut_depth
                .then(|| format!("recursions, ranges and computed lists of up to {}", bounds.depth)),
            notes.has_exact_reals.then(|| "real arithmetic that needs no rounding".into()),
            notes.spells_reals.then(|| "no real that is -0.0".into()),
            (self.strings == Strings::Theory).then(|| "characters up to U+2FFFF".into()),
        ];
        self.parts().0.bounds.iter().cloned().chain(own.into_iter().flatten()).collect()
    }

    pub fn parts(&mut self) -> (&mut Bounded, &mut Values) {
        (&mut self.evaluator.universe, &mut self.evaluator.values)
    }

    /// Whether it has strings or reals that are likely to be hard for the solver.
    pub fn is_hard(&self) -> bool {
        self.strings == Strings::Theory || self.evaluator.notes.has_exact_reals || self.is_long()
    }

    /// Whether it has Skolem witnesses, as through a long chain.
    pub fn is_long(&self) -> bool {
        self.evaluator.has_witnesses()
    }

    pub fn has_cut_joins(&self) -> bool {
        self.evaluator.notes.has_cut_joins
    }

    /// Z3 is not started until it is needed.
    fn session(&mut self) -> (&mut Session, &mut Evaluator<'p, Exact<'p>>) {
        let session = self.session.get_or_insert_with(|| {
            let formulas = [if self.tracks { &[] } else { &self.facts[..] }, &self.learnt].concat();
            Session::new(&mut self.evaluator.values, &formulas, self.strings, self.tuning, self.control)
        });
        session.tuning.resources = (self.tuning.resources / self.work_divisor).max(1);
        (session, &mut self.evaluator)
    }

    /// Multiplies its limit of work from now on.
    pub fn scale_work(&mut self, factor: f64) {
        self.share *= factor;
        self.tuning.resources = (f64::from(self.tuning.resources) * factor) as u32;
    }

    /// Does some work with a share of the usual resources.
    pub fn briefly<R>(&mut self, share: u32, work: impl FnOnce(&mut Self) -> R) -> R {
        self.work_divisor = if self.is_long() { 20 * share } else { share };
        let result = work(self);
        self.work_divisor = 1;
        result
    }

    fn learn(&mut self, formula: Term) {
        let (session, evaluator) = self.session();
        session.assert(&mut evaluator.values, formula);
        self.learnt.push(formula);
    }

    /// Rules out the assignments in which some terms are all true.
    pub fn block(&mut self, terms: &[Term]) {
        let all = self.evaluator.values.all(terms.iter().copied());
        let none = self.evaluator.values.not(all);
        self.learn(none);
    }

    /// Whether the formula and some assumptions are satisfiable, without replay.
    pub fn check(&mut self, assumptions: &[Term]) -> Answer {
        if let Err(failure) = self.evaluator.outcome() {
            return Answer::Unknown(failure);
        } else if !self.tracks && self.facts.contains(&crate::formula::FALSE) {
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

    pub fn solve(&mut self, assumptions: &[Term]) -> Result<Solved, SolveError> {
        let mut blocks = 0;
        let rounds = (REFINEMENTS as f64 * (4.0 * self.share).min(1.0)) as usize;
        for _ in 0..self.problem.finder.settings.scaled(rounds).max(BLOCKS + 1) + self.waiting.len() {
            let mut assignment = match self.check(assumptions) {
                Answer::Satisfiable(assignment) => assignment,
                Answer::Unsatisfiable(core) => return Ok(Solved::None(core)),
                Answer::Unknown(reason) => return Ok(Solved::Unknown(reason)),
            };
            let spells_strings = self.strings == Strings::Theory;
            let (universe, values) = self.parts();
            let Some(Decoded { model, shape, detail }) =
                universe.decode(values, &mut assignment, spells_strings)
            else {
                break;
            };
            match self.admit(&model) {
                Ok(true) => continue,
                Ok(false) => {}
                Err(reason) => return Ok(Solved::Unknown(reason)),
            }
            if let Some(model) = if self.tracks { None } else { self.problem.replay(model.clone())? } {
                return Ok(Solved::Model(Decoded { model, shape, detail }.into()));
            }
            let mut lemmas = self.evaluator.refinements(&mut assignment);
            if lemmas.is_empty() && !self.storable.is_empty() {
                lemmas = std::mem::take(&mut self.storable);
                // A JSON input can hold these, so the scope must say that they are left out.
                self.parts().0.note_bound("no U+0000, U+FFFE or U+FFFF in a string".into());
            }
            lemmas.iter().for_each(|&lemma| self.learn(lemma));
            let (session, evaluator) = self.session();
            match session.refine(&mut evaluator.values, &mut assignment) {
                Err(reason) => return Ok(Solved::Unknown(reason)),
                Ok(is_refined) if is_refined || !lemmas.is_empty() => {}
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
