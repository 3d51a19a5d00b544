//! Answers the questions of `lint`, and audits the proofs among the answers.

use super::claim::Condition;
use super::faults::{Question, Safe};
use super::inputs::found_by;
use super::stepwise::Stepwise;
use super::trial::Trial;
use super::{Contradiction, Fault, Finder, Inputs, Outcome, Samples, SolveError};
use crate::dynamic::{Checker, Limits, Model, Obstacle};
use crate::{Error, Result};
use backchain_lang::core::Expr;
use backchain_solver::Cause;
use rayon::prelude::*;
use std::collections::HashSet;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

/// Up to so many unproved questions before one are assumed from the start of its thorough search.
const ASSUMED: usize = 24;

/// From so many questions, an input for each is guessed at before the solver is asked.
const MANY: usize = 300;

/// The share of the usual effort for a search or a proof through a recursion. Its formula grows exponentially with
/// the scope, so the whole would take minutes for each question, and gain about one object.
const THROUGH_RECURSION: f64 = 0.05;

fn restrained(finder: &Finder) -> Finder {
    let mut settings = finder.settings();
    if finder.is_recursive() {
        settings.effort *= THROUGH_RECURSION;
    }
    finder.clone().with(settings)
}

/// How hard a question is tried. Each gets one try before any gets the next.
#[derive(Clone, Copy, PartialEq)]
pub enum Try<'t> {
    /// A search of the smallest scopes, and a short try at a proof.
    Brief,
    /// Steering, and then the prover alone.
    Steered,
    /// Everything. It says of each question whether that is unproved so far.
    Thorough(&'t [bool]),
}

impl Try<'_> {
    /// Its share of a question's time. Z3 does not count all its work on strings, and the other questions must not wait for that.
    fn share(self) -> f64 {
        match self {
            Try::Brief => 0.025,
            Try::Steered => 0.05,
            Try::Thorough(_) => 1.0,
        }
    }
}

/// Answers the questions about one chain.
pub struct Linter<'l> {
    inputs: Inputs,
    /// By step.
    pub questions: Vec<Question>,
    samples: &'l Samples,
    stepwise: Stepwise,
    checkers: Arc<[Checker]>,
    /// By sample.
    trials: OnceLock<Vec<Trial>>,
}

impl<'l> Linter<'l> {
    /// Derives the questions. `samples` are of these inputs.
    pub fn new(inputs: &Inputs, samples: &'l Samples) -> Result<Self> {
        let own = Inputs { finder: inputs.finder.clone().or_empty().sampled_by_caller(), ..inputs.clone() }
            .hinted();
        let mut linter = Linter {
            stepwise: Stepwise::new(&own),
            inputs: own,
            questions: Question::of_chain(inputs)?,
            samples,
            checkers: inputs
                .chain
                .metamodels()
                .skip(1)
                .map(|each| Checker::new(each).limited(Limits::SMALL))
                .collect(),
            trials: OnceLock::new(),
        };
        (0..inputs.chain.steps().len()).try_for_each(|step| linter.prove_together(step))?;
        Ok(linter)
    }

    /// Tries to prove many requirements on a step's output at once, since each alone would be carried through all its rules.
    fn prove_together(&mut self, step: usize) -> Result<()> {
        let own = self.questions.iter_mut().filter(|each| each.step == step && each.fault.is_none());
        let open = own.filter_map(|each| each.safe.as_mut().ok());
        let open =
            Vec::from_iter(open.filter(|safe| safe.is_exact && safe.query.body != Expr::boolean(true)));
        if open.len() < MANY {
            return Ok(());
        }
        let all = open[1..].iter().fold(open[0].query.clone(), |all, safe| all.and(&safe.query));
        let inputs = Inputs { finder: self.inputs.finder.clone().started(), ..self.inputs.clone() };
        if let Ok(finder) = inputs.reaching(step + 1, "the fault", &all.negated())
            && let Outcome::Impossible = finder.find_briefly()?
        {
            open.into_iter().for_each(|safe| safe.query.body = Expr::boolean(true));
        }
        Ok(())
    }

    /// Runs the samples, as far as the time allows.
    pub fn try_samples(&self) {
        let (chain, control) = (&self.inputs.chain, self.inputs.finder.unlimited_control());
        let trials = self.samples.models().par_iter().map(|input| {
            control.stop().is_none().then(|| Trial::new(chain, &self.checkers, input, Limits::SAMPLE))
        });
        if let Some(trials) = trials.collect() {
            _ = self.trials.set(trials);
        }
    }

    /// Whether every sample has been run, so that proofs can be audited.
    pub fn can_audit(&self) -> bool {
        self.trials.get().is_some()
    }

    fn tried(&self) -> impl Iterator<Item = (&Model, &Trial)> {
        self.trials.get().into_iter().flat_map(|trials| self.samples.models().iter().zip(trials))
    }

    /// The test that an input shows something of a question's kind.
    fn shows(&self, question: &Question) -> impl Fn(&Model, Limits) -> bool + Send + Sync + use<> {
        let Question { step, fault, .. } = *question;
        let own = Question::unasked(step, fault, None, String::new());
        let chain = self.inputs.chain.first(step + 1).unwrap_or_else(|| self.inputs.chain.clone());
        let checkers = if fault.is_none() { self.checkers.clone() } else { Arc::default() };
        move |input, limits| {
            fault == Some(Fault::Idle) || Trial::new(&chain, &checkers, input, limits).shows(&own)
        }
    }

    /// The questions that must not go wrong for one to have its meaning.
    fn earlier(&self, index: usize) -> impl Iterator<Item = (usize, &Safe)> {
        let question = &self.questions[index];
        let is_ordered = question.fault.is_some()
            && question.rule.is_none()
            && question.safe.as_ref().is_ok_and(|safe| safe.is_exact);
        let earlier = self.questions[..index]
            .iter()
            .enumerate()
            .rev()
            .take_while(move |(_, other)| is_ordered && other.step == question.step);
        earlier.filter(|(_, other)| other.fails_run()).filter_map(|(index, other)| {
            Some((
                index,
                other
                    .safe
                    .as_ref()
                    .ok()
                    .filter(|safe| safe.is_exact && safe.query.body != Expr::boolean(true))?,
            ))
        })
    }

    /// The inputs on which a question goes wrong, although some earlier ones do not.
    fn finder(&self, clock: &Finder, question: &Question, safe: &Safe, assumed: &[&Safe]) -> Result<Finder> {
        let inputs = Inputs { finder: clock.clone(), ..self.inputs.clone() };
        let wanted = assumed.iter().fold(safe.query.negated(), |rest, earlier| earlier.query.and(&rest));
        let finder =
            inputs.reaching(safe.steps, "the fault", &wanted)?.confirming_within(self.shows(question));
        Ok(if question.rule.is_some() { finder.rough() } else { finder })
    }

    /// Looks for an input on which a question goes wrong, and on which nothing before it in its step does.
    pub fn ask(&self, index: usize, how: Try<'_>) -> Result<Outcome<Model>> {
        let (question, mut settings) = (&self.questions[index], self.inputs.finder.settings());
        settings.timeout = Duration::try_from_secs_f64(settings.timeout.as_secs_f64() * how.share())
            .unwrap_or(Duration::MAX);
        let clock = self.inputs.finder.clone().with(settings).started();
        let is_open = if let Try::Thorough(is_open) = how { Some(is_open) } else { None };
        let safe = match &question.safe {
            Ok(safe) if safe.query.body == Expr::boolean(true) => return Ok(Outcome::Impossible),
            Ok(safe) => safe,
            Err(reason) => {
                return Ok(self
                    .sampled(question, &clock)
                    .map_or(Outcome::Unknown(Cause::Unsupported.explained(reason)), Outcome::Found));
            }
        };
        if let Some(cause) = clock.control().cause() {
            return Ok(Outcome::Unknown(cause.into()));
        } else if question.rule.is_some()
            && let Some((input, _)) = self.tried().find(|(_, trial)| trial.shows(question))
        {
            return Ok(Outcome::Found(input.clone()));
        }
        if is_open.is_some() && question.rule.is_none() && self.is_ruled_out_stepwise(safe)? {
            return Ok(Outcome::Impossible);
        }
        let open =
            self.earlier(index).filter(|(earlier, _)| is_open.is_some_and(|is_open| is_open[*earlier]));
        let mut assumed = Vec::from_iter(open.map(|(_, safe)| safe).take(ASSUMED));
        loop {
            let finder = self.finder(&clock, question, safe, &assumed);
            let outcome = match (how, finder) {
                (Try::Brief, Ok(finder))
                    if self.questions.len() >= MANY
                        && let Some(input) = finder.guessed(self.samples) =>
                {
                    Outcome::Found(input)
                }
                (Try::Brief, Ok(finder)) => finder.find_briefly()?,
                (Try::Steered, Ok(finder)) => match finder.steered() {
                    Some(input) => Outcome::Found(input),
                    None => restrained(&finder).refute()?.map_or_else(
                        |why| Outcome::Unknown(clock.control().undecided(why)),
                        |()| Outcome::Impossible,
                    ),
                },
                (Try::Thorough(_), Ok(finder)) => match restrained(&finder).find()? {
                    outcome @ (Outcome::Found(_) | Outcome::Impossible) => outcome,
                    undecided => finder
                        .among(self.samples, &|input| finder.is_in_scope(input))
                        .map_or(undecided, Outcome::Found),
                },
                (_, Err(Error::Backward(unsupported)))
                    if unsupported.obstacle == Obstacle::Construct
                        && let Some(input) = self.sampled(question, &clock) =>
                {
                    Outcome::Found(input)
                }
                (_, error) => found_by(error)?,
            };
            let broken = outcome.model().map(|input| self.broken_before(index, input)).unwrap_or_default();
            let broken = Vec::from_iter(
                broken.into_iter().filter(|each| !assumed.iter().any(|own| std::ptr::eq(*own, *each))),
            );
            if broken.is_empty() {
                return Ok(outcome);
            }
            assumed.extend(broken);
        }
    }

    /// Whether a constraint on a later model is proved from the steps just before that.
    fn is_ruled_out_stepwise(&self, safe: &Safe) -> Result<bool> {
        let (broken, is_input) = (safe.query.negated(), safe.steps < self.inputs.chain.steps().len());
        Ok(broken.target.is_none()
            && (is_input && self.stepwise.is_absurd(safe.steps, &broken)?
                || self.stepwise.rules_out(safe.steps, &broken, 1)?))
    }

    /// The constraints of the questions before one that an input breaks.
    fn broken_before(&self, index: usize, input: &Model) -> Vec<&Safe> {
        let before = self.inputs.chain.first(self.questions[index].step);
        let Ok(output) = before.map(|chain| chain.limited(Limits::REPLAY).attempt(input)).transpose() else {
            return Vec::new();
        };
        let is_broken = |safe: &&Safe| {
            let condition = safe.planned.get_or_init(|| Condition::new(&safe.query));
            condition.holds(input, output.as_ref(), Limits::REPLAY) == Ok(false)
        };
        self.earlier(index).map(|(_, safe)| safe).filter(is_broken).collect()
    }

    /// Whether the model that a question is about breaks its constraint, in the run on an input.
    fn breaks(&self, safe: &Safe, input: &Model) -> bool {
        let before = self.inputs.chain.first(safe.steps);
        before.map(|chain| chain.limited(Limits::SAMPLE).attempt(input)).transpose().is_ok_and(|output| {
            let condition = safe.planned.get_or_init(|| Condition::new(&safe.query));
            condition.holds(input, output.as_ref(), Limits::SAMPLE) == Ok(false)
        })
    }

    /// A sample that shows a question, which cannot be put to the solver.
    fn sampled(&self, question: &Question, finder: &Finder) -> Option<Model> {
        let shows = self.shows(question);
        let is_own = |input: &Model| match &question.safe {
            Ok(safe) => self.breaks(safe, input),
            Err(_) => question.fails_run(),
        };
        self.tried().find(|(input, trial)| trial.shows(question) && is_own(input))?;
        let test = |input: &Model| finder.is_in_scope(input) && shows(input, Limits::SAMPLE) && is_own(input);
        finder.among(self.samples, &test)
    }

    /// Each fault that the samples show in a step that has no translation, with a smallest input.
    pub(super) fn shown_by_running(&self) -> Vec<(Question, Model)> {
        let Inputs { chain, finder } = &self.inputs;
        let is_same = |a: &Question, b: &Question| (a.step, a.fault, &a.place) == (b.step, b.fault, &b.place);
        let mut faults = Vec::<Question>::new();
        for whole in self.questions.iter().filter(|question| question.is_whole_step()) {
            for fault in self.tried().flat_map(|(_, trial)| trial.faults(chain, whole.step)) {
                if !faults.iter().any(|earlier| is_same(earlier, &fault)) {
                    faults.push(fault);
                }
            }
        }
        let shown = faults.into_par_iter().filter_map(|fault| {
            let shows = |input: &Model| {
                let shown = Trial::new(chain, &[], input, Limits::SAMPLE).faults(chain, fault.step);
                finder.is_in_scope(input) && shown.iter().any(|each| is_same(each, &fault))
            };
            let input = finder.among(self.samples, &shows)?;
            Some((fault, input))
        });
        shown.collect()
    }

    /// The audit of all the proofs at once: whatever goes wrong on a sample, some question of its kind in that
    /// step must be unproved.
    pub fn audit(&self, is_open: &[bool]) -> Result<()> {
        let open = Vec::from_iter(
            self.questions.iter().zip(is_open).filter(|(_, is_open)| **is_open).map(|(each, _)| each),
        );
        let is_allowed = |step: usize, test: &dyn Fn(&Question) -> bool| {
            open.iter().any(|each| each.step == step && test(each))
        };
        let idle =
            self.questions.iter().zip(is_open).filter(|(each, is_open)| each.rule.is_some() && !**is_open);
        let idle = Vec::from_iter(idle.map(|(each, _)| each));
        for (input, trial) in self.tried() {
            let failed = trial.failure.as_ref().and_then(|failure| Some((failure.step.as_ref()?.0, failure)));
            let failed = failed.filter(|(step, _)| {
                !is_allowed(*step, &|each| each.fails_run() && (each.safe.is_err() || trial.shows(each)))
            });
            let is_unexplained = |steps: &HashSet<usize>, fault| {
                steps
                    .iter()
                    .any(|&step| !is_allowed(step, &|each| each.fault == fault || each.is_whole_step()))
            };
            let wrong = [
                failed.map(|(_, failure)| format!("a run that fails: {failure}")),
                is_unexplained(
                    &trial.unresolved.iter().map(|each| each.0).collect(),
                    Some(Fault::Unresolved),
                )
                .then(|| "a binding that leaves out an object".into()),
                is_unexplained(&trial.invalid, None).then(|| "an output that is not valid".into()),
                idle.iter()
                    .find(|each| trial.shows(each))
                    .map(|each| format!("the denial that {}", each.description)),
            ];
            if let Some(question) = wrong.into_iter().flatten().next() {
                return Err(SolveError::from(Contradiction::new(
                    self.inputs.chain.source(),
                    input,
                    &question,
                    "",
                ))
                .into());
            }
        }
        Ok(())
    }
}
