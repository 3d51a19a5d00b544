//! The search by variation: a model that achieves something new is kept, and varied further.
//!
//! Each batch of models depends only on the seed and on the batches before it, so the result is the
//! same on any number of cores.

use super::goals::Goal;
use super::subject::{Effect, Run, Subject};
use backchain_analysis::dynamic::Model;
use fastrand::Rng;
use rayon::prelude::*;
use std::collections::{BTreeSet, HashSet};

const BATCH: usize = 16;

/// How many models that achieved nothing new are kept to vary.
const RECENT: usize = 32;

/// A search ends after this many times its patience, even if it still gains.
const LONGEST: usize = 8;

pub struct Explorer<'s> {
    pub subject: &'s Subject<'s>,
    pub rng: Rng,
    /// The goals that nothing has achieved yet, in their order.
    pub open: Vec<Goal>,
    /// The runs that each achieved some goal first, with what they are known to achieve.
    pub found: Vec<(Run, BTreeSet<Goal>)>,
    /// The inputs of those of them that succeed, which stay when those are taken away.
    pub passing: Vec<Model>,
    /// The models that gained something, and the latest of the others.
    parents: Vec<Model>,
    recent: Vec<Model>,
    /// The mutants that some model weakly kills: their step's output differs, though the chain's does not.
    infected: HashSet<usize>,
    failed: BTreeSet<Goal>,
    /// Whether it puts each run to the oracles.
    seeks_failures: bool,
}

/// What one model did.
struct Trial {
    run: Run,
    achieved: BTreeSet<Goal>,
    infected: Vec<usize>,
}

impl<'s> Explorer<'s> {
    pub fn new(subject: &'s Subject<'s>, open: Vec<Goal>) -> Self {
        Explorer {
            subject,
            rng: Rng::with_seed(subject.campaign.settings.seed),
            open,
            found: Vec::new(),
            passing: Vec::new(),
            parents: Vec::new(),
            recent: vec![Model::new(subject.campaign.chain.source().schema.clone())],
            infected: HashSet::new(),
            failed: BTreeSet::new(),
            seeks_failures: true,
        }
    }

    /// A search for a single goal, which consults no oracle.
    pub fn aiming_at(subject: &'s Subject<'s>, goal: Goal) -> Self {
        Explorer { seeks_failures: false, ..Explorer::new(subject, vec![goal]) }
    }

    fn trial(&self, run: Run) -> Trial {
        let mut achieved =
            if self.seeks_failures { self.subject.achieved(&run, &[]) } else { BTreeSet::new() };
        let mut infected = Vec::new();
        for goal in self.open.iter().take_while(|_| !self.subject.campaign.clock.ends_search()) {
            let is_achieved = match *goal {
                Goal::Kill(mutant) => {
                    let effect = self.subject.effect(&run, mutant);
                    infected.extend((effect == Effect::Masked).then_some(mutant));
                    effect >= Effect::Stopped
                }
                _ => self.subject.achieves(&run, goal),
            };
            achieved.extend(is_achieved.then(|| goal.clone()));
        }
        Trial { run, achieved, infected }
    }

    /// Takes in a trial, and says whether it gained anything.
    fn admit(&mut self, Trial { run, achieved, infected }: Trial) -> bool {
        let before = (self.open.len(), self.failed.len(), self.infected.len());
        self.open.retain(|goal| !achieved.contains(goal));
        self.failed.extend(achieved.iter().filter(|goal| matches!(goal, Goal::Fail(_))).cloned());
        self.infected.extend(infected);
        let is_first = (self.open.len(), self.failed.len()) != (before.0, before.1);
        let has_gained = is_first || self.infected.len() != before.2;
        if has_gained {
            self.parents.push(run.input().clone());
        } else if self.recent.len() < RECENT {
            self.recent.push(run.input().clone());
        } else {
            self.recent[self.rng.usize(1..RECENT)] = run.input().clone();
        }
        if is_first {
            self.passing.extend(run.failure.is_none().then(|| run.input().clone()));
            self.found.push((run, achieved));
        }
        has_gained
    }

    /// Adds a starting point, such as a user's test or the solver's model. It is varied even if it gains nothing.
    pub fn start_from(&mut self, run: Run) {
        let input = run.input().clone();
        if !self.admit(self.trial(run)) {
            self.parents.push(input);
        }
    }

    /// Takes in some models from elsewhere, and keeps those that gain something.
    pub fn take_in(&mut self, mut runs: Vec<Run>) {
        // Batches start small and double, since a goal that an early model achieves need not be tried on the rest.
        let mut count = 1;
        while !runs.is_empty() {
            let trials = runs.par_drain(..count.min(runs.len())).map(|run| self.trial(run));
            for trial in Vec::from_par_iter(trials) {
                self.admit(trial);
            }
            count = BATCH.min(2 * count);
        }
    }

    /// Whether there is nothing left to look for. An oracle in Rust can fail where no goal is open.
    fn is_done(&self) -> bool {
        self.open.is_empty() && (!self.seeks_failures || self.subject.campaign.oracles.is_empty())
    }

    /// The models that it varies.
    pub fn models(&self) -> impl Iterator<Item = &Model> {
        self.parents.iter().chain(&self.recent)
    }

    /// Goes on until so many models in a row gain nothing. `see` is told how many goals are open.
    pub fn explore(&mut self, patience: usize, see: impl Fn(usize)) {
        let mut idle = 0;
        for _ in 0..LONGEST * patience.div_ceil(BATCH) {
            if idle >= patience || self.is_done() || self.subject.campaign.clock.ends_exploring() {
                break;
            }
            let seeds: Vec<u64> = (0..BATCH).map(|_| self.rng.u64(..)).collect();
            let trials = seeds.into_par_iter().filter_map(|seed| {
                let rng = &mut Rng::with_seed(seed);
                let parents =
                    if rng.bool() && !self.parents.is_empty() { &self.parents } else { &self.recent };
                let (varier, parent) = (&self.subject.varier, rng.choice(parents)?);
                let model = match rng.u8(..10) {
                    0 => varier.crossed(parent, rng.choice(&self.parents)?, rng),
                    _ => varier.vary(parent, rng),
                }?;
                Some(self.trial(self.subject.run_saved(&model)?))
            });
            let trials: Vec<Trial> = trials.collect();
            let gains =
                trials.into_iter().map(|trial| self.admit(trial)).filter(|has_gained| *has_gained).count();
            idle = if gains > 0 { 0 } else { idle + BATCH };
            see(self.open.len());
        }
    }
}
