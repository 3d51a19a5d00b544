//! Builds an input for one goal, by [steering](Steering) a model to the goal's constraint and past whatever fails its run.
//!
//! That takes milliseconds where the solver takes seconds, and reaches inputs of dozens of objects.

use super::explore::Explorer;
use super::goals::{Condition, Goal, Infection};
use super::hurdles::{Hurdle, Hurdles};
use super::subject::{Run, Subject};
use backchain_analysis::dynamic::{Departures, Limits, Model, Program, Query};
use backchain_analysis::solve::Inputs;
use backchain_lang::core::ExprKind;
use backchain_sample::{Aim, Steering, joined};
use fastrand::Rng;
use rayon::prelude::*;

/// How many goals are pursued before their models are tried on all the others.
const BATCH: usize = 16;

/// The most failing runs that one try mends.
const MENDS: usize = 60;

/// The most runs of one try that succeed and miss the goal, or that cannot be mended.
const MISSES: usize = 8;

/// How many of a mutant's departures are steered to.
const DEPARTURES: usize = 8;

/// How many tries do without those.
const PLAIN: usize = 4;

/// A constraint that earlier steps have grown to more nodes than this gets fewer tries, in proportion.
const LARGE: usize = 1000;

/// The most hurdles that a proof assumes to be passed.
const ASSUMED: usize = 6;

/// How an [approach](Pursuer::approach) ends.
pub enum Approach<'p> {
    /// With an input.
    Met(Box<Model>),
    /// With the hurdles of the step that it kept meeting, if any.
    Blocked(Vec<&'p Query>),
}

pub struct Pursuer<'s> {
    pub subject: &'s Subject<'s>,
    inputs: Inputs,
    /// By step.
    hurdles: Vec<Hurdles>,
}

/// One of some models. If it can, it has an object of a class that the aims range over, so that few repairs are needed.
fn related<'m>(aims: &[Aim], models: &'m [Model], rng: &mut Rng) -> Option<&'m Model> {
    let nodes = aims.first().into_iter().flat_map(|aim| aim.query().body.nodes());
    let classes = nodes.filter_map(|node| match node.kind() {
        ExprKind::AllInstances(_, class) => *class,
        _ => None,
    });
    let class = rng.choice(Vec::from_iter(classes));
    let has_it = |model: &&Model| class.is_some_and(|class| !model.instances(class).is_empty());
    rng.choice(Vec::from_iter(models.iter().filter(has_it))).or_else(|| rng.choice(models))
}

/// One of some models, which meets an aim if one of a few does.
fn meeting<'m>(aim: &Aim, models: &'m [Model], rng: &mut Rng) -> Option<&'m Model> {
    let (few, test) = (rng.choose_multiple(models, BATCH), Program::new(aim.query()).limited(Limits::SAMPLE));
    let good = Vec::from_iter(few.into_iter().filter(|model| test.holds(model) == Ok(true)));
    rng.choice(good).or_else(|| rng.choice(models))
}

impl<'s> Pursuer<'s> {
    pub fn new(subject: &'s Subject<'s>) -> Self {
        let inputs = subject.inputs(subject.campaign.settings.lint());
        Pursuer { subject, inputs, hurdles: subject.codes.iter().map(|_| Hurdles::default()).collect() }
    }

    /// A constraint on a step's input, as an aim for the chain's.
    fn aim(&self, step: usize, constraint: &Query) -> Option<Aim> {
        self.inputs.requirement(step, constraint).ok().map(Aim::new)
    }

    /// The constraints that lead to a goal, the easiest first. Those on a mutant's links take long to work out.
    fn aims(&self, goal: &Goal, has_links: bool) -> Vec<Aim> {
        let (subject, step) = (self.subject, self.subject.step_of(goal));
        let constraints = match *goal {
            Goal::Meet(index) => match &subject.requirements[index].condition {
                Condition::Input(query) => vec![query.clone()],
                Condition::AtMost { necessary, exact: Some(exact) } => vec![necessary.clone(), exact.clone()],
                Condition::AtMost { .. } | Condition::Breaks(_) => Vec::new(),
            },
            Goal::Kill(index) => {
                let infections = Infection::of(subject.code(step), &subject.mutants[index]).into_iter().rev();
                let departures = has_links.then(|| subject.departures(index)).flatten();
                let infections = infections.filter(|each| each.is_searched).map(|each| each.query);
                infections
                    .chain(departures.iter().flat_map(Departures::constraints).take(DEPARTURES))
                    .collect()
            }
            Goal::Fail(_) => Vec::new(),
        };
        constraints.iter().filter_map(|each| self.aim(step, each)).collect()
    }

    /// The hurdle at which a run fails, and the aim of getting past it.
    fn remedy(&self, run: &Run) -> Option<(&Hurdle, &Aim)> {
        let (step, failure) = (run.models.len() - 1, run.failure.as_ref()?);
        let must_stop = || self.subject.campaign.clock.ends_search();
        let hurdle = self.hurdles.get(step)?.missed(
            &self.subject.codes[step],
            &run.models[step],
            failure.place.as_ref(),
            &must_stop,
        )?;
        Some((hurdle, hurdle.aim.get_or_init(|| self.aim(step, &hurdle.constraint)).as_ref()?))
    }

    /// Steers a model to a constraint on a step's input, and to a run that succeeds.
    pub fn approach(&self, step: usize, constraint: &Query) -> Approach<'_> {
        let Some(aim) = self.aim(step, constraint) else { return Approach::Blocked(Vec::new()) };
        let mut met = Vec::<(&Hurdle, usize)>::new();
        let (varier, rng) = (&self.subject.varier, &mut Rng::with_seed(self.subject.campaign.settings.seed));
        for _ in 0..2 {
            let mut steering = varier.steering(varier.empty(), 1, rng);
            for _ in 0..MENDS / 2 {
                if !steering.meet(&aim) {
                    break;
                }
                let run = self.subject.run_sample(steering.model());
                if run.failure.is_none() {
                    return Approach::Met(steering.model().into());
                }
                let Some((hurdle, remedy)) = self.remedy(&run) else { break };
                let is_mended = steering.meet(remedy);
                // What cannot be had along with the constraint counts most.
                let weight = if is_mended && steering.meets(&aim) { 1 } else { 10 };
                match met.iter_mut().find(|(other, _)| std::ptr::eq(*other, hurdle)) {
                    Some((_, sum)) => *sum += weight,
                    None => met
                        .extend((hurdle.is_sure && run.models.len() - 1 == step).then_some((hurdle, weight))),
                }
                if !is_mended {
                    break;
                }
            }
        }
        met.sort_by_key(|(_, weight)| std::cmp::Reverse(*weight));
        Approach::Blocked(met.into_iter().take(ASSUMED).map(|(hurdle, _)| &hurdle.constraint).collect())
    }

    /// One try. It gives a run that achieves a goal, and that fails only if it could not be mended.
    fn steered(&self, goal: &Goal, aims: &[Aim], mut steering: Steering<'_>, rng: &mut Rng) -> Option<Run> {
        let subject = self.subject;
        let confirmed = |run: &Run| subject.run_saved(run.input()).filter(|run| subject.achieves(run, goal));
        let (mut aim, mut mends, mut misses, mut failing) = (aims.first()?, 0, 0, None);
        if steering.model().is_empty() {
            steering.meet(aim).then(|| steering.tidy(aim))?;
        }
        while mends < MENDS && misses < MISSES && !subject.campaign.clock.ends_exploring() {
            if !steering.meet(aim) {
                if std::ptr::eq(aim, &aims[0]) {
                    break;
                }
                (aim, misses) = (&aims[0], misses + 2);
                continue;
            }
            let run = subject.run_sample(steering.model());
            let has_failed = run.failure.is_some();
            if (!has_failed || failing.is_none())
                && subject.achieves(&run, goal)
                && let Some(run) = confirmed(&run)
            {
                if !has_failed {
                    return Some(run);
                }
                failing = Some(run);
            }
            if self.remedy(&run).is_some_and(|(_, remedy)| steering.meet(remedy)) {
                mends += 1;
                continue;
            }
            misses += 1 + usize::from(has_failed);
            aim = rng.choice(aims)?;
            if has_failed || steering.meets(aim) {
                steering.disturb(aim);
            }
        }
        failing
    }

    /// A run that achieves a goal, if one of some tries gives one. They start from nothing, or from one of some models.
    fn pursue(&self, goal: &Goal, tries: usize, starts: &[Model], rng: &mut Rng) -> Option<Run> {
        let (mut aims, varier, mut failing) = (self.aims(goal, false), &self.subject.varier, None);
        let size =
            aims.first().filter(|_| self.subject.step_of(goal) > 0).map_or(0, |aim| aim.query().size());
        // Few tries are best spent on models that already run, so the first, which starts from nothing, is left out.
        let turns = if size > LARGE { 1..1 + tries * LARGE / size } else { 0..tries };
        for turn in turns {
            if turn == PLAIN {
                aims = self.aims(goal, true);
            }
            // What one firing leaves behind may show only in the next, so some tries start from two models side by side.
            let start = match turn % 4 {
                3 if let Some(aim) = aims.first()
                    && let [Some(first), Some(second)] = [(); 2].map(|()| meeting(aim, starts, rng)) =>
                {
                    joined(first, second, false, "").filter(|both| varier.admits(both))
                }
                1 | 3 => related(&aims, starts, rng).cloned(),
                _ => None,
            };
            let start = start.unwrap_or_else(|| varier.empty());
            match self.steered(
                goal,
                &aims,
                varier.steering(start, 1 + usize::from(turn >= 2 * PLAIN), rng),
                rng,
            ) {
                Some(run) if run.failure.is_none() => return Some(run),
                Some(_) if failing.is_some() => break,
                run => failing = failing.or(run),
            }
        }
        failing
    }
}

impl Explorer<'_> {
    /// Gives each goal that is open some tries. `see` is told how many are open.
    pub fn pursue(&mut self, pursuer: &Pursuer<'_>, tries: usize, see: impl Fn(usize)) {
        // A model that kills a mutant meets many requirements too, so the mutants go first.
        let mut pending = self.open.clone();
        while !pending.is_empty() && !self.subject.campaign.clock.ends_exploring() {
            // Neighbours often fall to one model, so a batch is spread over all the goals.
            let stride = pending.len().div_ceil(BATCH).min(BATCH);
            let places = (0..pending.len()).rev().step_by(stride).take(BATCH);
            let batch = Vec::from_iter(
                Vec::from_iter(places).into_iter().map(|at| (pending.remove(at), self.rng.u64(..))),
            );
            let runs = batch.into_par_iter().with_max_len(1).filter_map(|(goal, seed)| {
                pursuer.pursue(&goal, tries, &self.passing, &mut Rng::with_seed(seed))
            });
            self.take_in(runs.collect());
            pending.retain(|goal| self.open.binary_search(goal).is_ok());
            see(self.open.len());
        }
    }
}
