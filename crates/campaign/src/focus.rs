//! The search for the goals of a step with very many rules, which a search of the whole metamodel would seldom hit.
//!
//! The goals are taken a few at a time. Each group is tried on tiny models of the class that it is about, whose values
//! come from the constants in its rules.

use super::explore::Explorer;
use super::goals::{Condition, Goal};
use super::subject::{Run, Subject};
use backchain_analysis::dynamic::{ClassId, Model};
use backchain_lang::core::Expr;
use backchain_sample::{Varier, first_class, joined};
use fastrand::Rng;
use rayon::prelude::*;

/// The most goals that are searched for together.
const GOALS: usize = 24;

/// How many such groups are searched before their models are tried on all the other goals.
const GROUPS: usize = 64;

/// The search for a group ends after so many models in a row gain nothing, or so many that had to be run.
const IDLE_MODELS: usize = 150;
const IDLE_RUNS: usize = 10;

/// The expressions that say what a goal is about, if that is the chain's input.
fn expressions<'s>(subject: &'s Subject<'s>, goal: &Goal) -> Vec<&'s Expr> {
    match goal {
        _ if subject.step_of(goal) > 0 => Vec::new(),
        Goal::Meet(index) if let Condition::Input(query) = &subject.requirements[*index].condition => {
            query.bodies().rev().collect()
        }
        Goal::Kill(index) => {
            subject.variant(*index).rule().iter().flat_map(|rule| rule.expressions()).collect()
        }
        _ => Vec::new(),
    }
}

/// A few tiny models that achieve some of the goals about a class, and the first run that fails an oracle.
fn search(subject: &Subject<'_>, goals: &[Goal], rng: &mut Rng) -> (Vec<Model>, Option<Run>) {
    let code = Vec::from_iter(goals.iter().flat_map(|goal| expressions(subject, goal)));
    let Some((varier, mut parent)) = subject.varier.aimed_at(&code, rng) else { return (Vec::new(), None) };
    let (mut found, mut failing) = (Vec::<(Model, Vec<&Goal>)>::new(), None);
    let (mut open, mut idle_models, mut idle_runs) = (Vec::from_iter(goals), 0, 0);
    while !open.is_empty() && idle_models < IDLE_MODELS && idle_runs < IDLE_RUNS {
        idle_models += 1;
        let start = rng.choice(&found).filter(|_| rng.bool()).map_or(&parent, |(model, _)| model);
        let Some(model) = varier.vary(start, rng) else { continue };
        parent = model;
        if subject.campaign.clock.ends_search() {
            break;
        } else if !open.iter().any(|goal| subject.may_achieve(&parent, goal)) {
            continue;
        }
        idle_runs += 1;
        let Some(run) = subject.run_saved(&parent) else { continue };
        if !subject.problems(&run).is_empty() {
            failing.get_or_insert(run);
            continue;
        }
        let mut achieved = Vec::from_iter(open.extract_if(.., |goal| subject.achieves(&run, goal)));
        if !achieved.is_empty() {
            let is_replaced =
                |(_, own): &mut (Model, Vec<&Goal>)| own.iter().all(|goal| subject.achieves(&run, goal));
            achieved.extend(found.extract_if(.., is_replaced).flat_map(|(_, own)| own));
            found.push((parent.clone(), achieved));
            (idle_models, idle_runs) = (0, 0);
        }
    }
    (found.into_iter().map(|(model, _)| model).collect(), failing)
}

/// Joins small models into fewer valid ones, each within the limit of objects.
fn packed(varier: &Varier, models: impl Iterator<Item = Model>) -> Vec<Model> {
    let mut packs = Vec::<Model>::new();
    for model in models {
        let last = packs.last().filter(|last| last.len() + model.len() <= varier.objects);
        let both = last.and_then(|last| {
            let mut ways =
                [true, false].into_iter().filter_map(|one_root| joined(last, &model, one_root, ""));
            ways.find(|both| varier.admits(both))
        });
        if both.is_some() {
            packs.pop();
        }
        packs.push(both.unwrap_or(model));
    }
    packs
}

impl Explorer<'_> {
    /// Searches for each goal that is open. If it `packs` what it finds, which takes less time and memory, some goals
    /// may be lost again.
    pub fn focus(&mut self, packs: bool, see: impl Fn(usize)) {
        let subject = self.subject;
        let classes = self
            .open
            .par_iter()
            .filter_map(|goal| Some((first_class(&expressions(subject, goal))?, goal.clone())));
        let mut goals: Vec<(ClassId, Goal)> = classes.collect();
        // A model that kills a mutant meets many requirements too.
        goals.sort_by_key(|(class, goal)| (*class, matches!(goal, Goal::Meet(_))));
        let groups = Vec::from_iter(goals.chunk_by(|a, b| a.0 == b.0).flat_map(|own| own.chunks(GOALS)));
        for groups in groups.chunks(GROUPS).take_while(|_| !subject.campaign.clock.ends_exploring()) {
            let seeded = Vec::from_iter(groups.iter().map(|group| (group, self.rng.u64(..))));
            let searches = seeded.into_par_iter().map(|(group, seed)| {
                let open =
                    group.iter().map(|(_, goal)| goal).filter(|goal| self.open.binary_search(goal).is_ok());
                search(subject, &Vec::from_iter(open.cloned()), &mut Rng::with_seed(seed))
            });
            let (found, failing): (Vec<_>, Vec<_>) = searches.unzip();
            let found = found.into_iter().flatten();
            let models = if packs { packed(&subject.varier, found) } else { found.collect() };
            let mut runs: Vec<Run> = models.par_iter().filter_map(|model| subject.run_saved(model)).collect();
            runs.extend(failing.into_iter().flatten());
            self.take_in(runs);
            see(self.open.len());
        }
    }
}
