//! The model finder: a search in growing scopes, a proof that there is no model, and an audit of that proof.

mod attempt;
mod audit;
mod concrete;
mod constants;
mod contradiction;
mod decide;
mod encoder;
mod enumerate;
mod explain;
mod facts;
mod induction;
mod minimise;
mod no_model;
mod outcome;
mod problem;
mod proof;
mod replay;
mod samples;
mod scopes;
mod search;
mod strategies;

pub use concrete::{distance_query, measured};
pub use contradiction::Contradiction;
pub use facts::{requirements, requires_only_bounds};
pub use no_model::NoModel;
pub use outcome::{Outcome, Reason, Scope, SolveError};
pub use samples::Samples;

use crate::Extent;
use crate::formula::{Control, Undecided};
use backchain_engine::Limits;
use backchain_lang::core::{Hint, Metamodel, Query};
use backchain_model::{ClassId, Model};
use problem::Problem;
use std::ops::ControlFlow::{Break, Continue};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

/// How hard to try.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// One seed gives one result.
    pub seed: u32,
    /// The time after which a question is undecided. The other limits are counts of work, so that
    /// within this one a slow machine gives the same answer as a fast one.
    pub timeout: Duration,
    /// The factor on those counts.
    pub effort: f64,
    /// How many objects of each kind the search goes up to, unless a scope or a constant asks for more.
    pub objects: usize,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { seed: 0, timeout: Duration::from_secs(60), effort: 1.0, objects: 8 }
    }
}

impl Settings {
    /// The same, with a seed that comes from a longer one.
    pub fn seeded(self, seed: u64) -> Settings {
        Settings { seed: (seed ^ seed >> 32) as u32, ..self }
    }

    fn scaled(&self, work: usize) -> usize {
        ((work as f64 * self.effort) as usize).clamp(1, u32::MAX as usize)
    }
}

type Confirm = Arc<dyn Fn(&Model, Limits) -> bool + Send + Sync>;

/// One of the things that a question asks of a model.
#[derive(Clone)]
struct Constraint {
    /// What an explanation calls it.
    name: String,
    query: Query,
    /// Whether it was worked out from a test that the finder also has, so that an audit must not trust it.
    is_derived: bool,
}

/// A question: is there a model that conforms to a metamodel, meets its invariants, and satisfies
/// some constraints?
#[derive(Clone)]
pub struct Finder {
    metamodel: Arc<Metamodel>,
    constraints: Vec<Constraint>,
    scopes: Vec<(ClassId, RangeInclusive<usize>)>,
    partial: Option<(Arc<Model>, Extent)>,
    hints: Arc<[Hint]>,
    confirm: Option<Confirm>,
    guide: Option<concrete::Guide>,
    proposal: Option<concrete::Proposal>,
    /// Why the solver cannot be asked, if it cannot.
    untranslated: Option<String>,
    expected: Option<usize>,
    may_be_empty: bool,
    is_rough: bool,
    settings: Settings,
    /// Whether the caller tries a wider claim on random models, so that an audit need not make any.
    is_sampled_by_caller: bool,
    deadline: Option<Instant>,
    withdrawn: Arc<AtomicBool>,
}

impl Finder {
    /// The question for any instance of a metamodel.
    pub fn new(metamodel: &Arc<Metamodel>) -> Finder {
        Finder {
            metamodel: metamodel.clone(),
            constraints: Vec::new(),
            scopes: Vec::new(),
            partial: None,
            hints: Arc::default(),
            confirm: None,
            guide: None,
            proposal: None,
            untranslated: None,
            expected: None,
            may_be_empty: false,
            is_rough: false,
            settings: Settings::default(),
            is_sampled_by_caller: false,
            deadline: None,
            withdrawn: Arc::default(),
        }
    }

    /// The metamodel.
    pub fn metamodel(&self) -> &Arc<Metamodel> {
        &self.metamodel
    }

    /// Adds a constraint, which an explanation calls by a name.
    pub fn require(mut self, name: &str, constraint: &Query) -> Finder {
        self.constraints.push(Constraint { name: name.into(), query: constraint.clone(), is_derived: false });
        self
    }

    /// Adds a test, and a constraint that was worked out from it and holds of every model that passes it.
    /// The solver reads the constraint. Replay tries both, and an audit only the test.
    pub fn require_derived(
        mut self,
        name: &str,
        constraint: &Query,
        test: impl Fn(&Model, Limits) -> bool + Send + Sync + 'static,
    ) -> Finder {
        self.constraints.push(Constraint { name: name.into(), query: constraint.clone(), is_derived: true });
        self.confirming_within(test)
    }

    /// Offers the prover what some helpers are said to ensure. It assumes none that it has not proved.
    pub fn hinting(self, hints: &[Hint]) -> Finder {
        Finder { hints: hints.into(), ..self }
    }

    /// Audits its proofs only by a bounded search. The caller must try its own claim on [`Samples`].
    pub fn sampled_by_caller(self) -> Finder {
        Finder { is_sampled_by_caller: true, ..self }
    }

    /// The same question with no scope, no partial model and no test.
    pub fn unbounded(&self) -> Finder {
        let constraints = self.constraints.iter().filter(|each| !each.is_derived).cloned().collect();
        Finder { constraints, ..self.about(&self.metamodel) }
    }

    /// The question for any instance of a metamodel, with the settings and the limits of this one.
    pub fn about(&self, metamodel: &Arc<Metamodel>) -> Finder {
        let Finder { settings, deadline, withdrawn, .. } = self;
        Finder {
            settings: *settings,
            deadline: *deadline,
            withdrawn: withdrawn.clone(),
            ..Finder::new(metamodel)
        }
    }

    /// Bounds the number of objects of a class and its subclasses. An end of `usize::MAX` is no bound.
    pub fn scope(mut self, class: ClassId, objects: RangeInclusive<usize>) -> Finder {
        self.scopes.push((class, objects));
        self
    }

    /// Keeps every object, value and link of a model, which may be of the
    /// [relaxed](backchain_model::Schema::relaxed) schema. If it is [whole](Extent::Whole), its
    /// objects gain nothing either.
    pub fn completing(self, partial: Model, extent: Extent) -> Finder {
        Finder { partial: Some((Arc::new(partial), extent)), ..self }
    }

    /// Adds a test to the replay of each model, such as a run of the chain that a constraint came from. The test is
    /// told the limits to keep to, which are tight on a random model.
    pub fn confirming_within(
        self,
        confirm: impl Fn(&Model, Limits) -> bool + Send + Sync + 'static,
    ) -> Finder {
        let earlier = self.confirm.clone();
        Finder {
            confirm: Some(Arc::new(move |model, limits| {
                earlier.as_ref().is_none_or(|earlier| earlier(model, limits)) && confirm(model, limits)
            })),
            ..self
        }
    }

    /// Tries first with room for so many objects of each kind.
    pub fn expecting(self, objects: usize) -> Finder {
        Finder { expected: Some(objects), ..self }
    }

    /// Lets the first model have no object, although one with a root exists.
    pub fn or_empty(self) -> Finder {
        Finder { may_be_empty: true, ..self }
    }

    /// Takes the first model that the solver gives, without making it smallest.
    pub fn rough(self) -> Finder {
        Finder { is_rough: true, ..self }
    }

    /// Sets how hard to try.
    pub fn with(self, settings: Settings) -> Finder {
        Finder { settings, ..self }
    }

    /// Has its questions end as undecided once another thread sets a flag.
    pub fn until(self, withdrawn: Arc<AtomicBool>) -> Finder {
        Finder { withdrawn, ..self }
    }

    /// Has its questions end as undecided at some time, if their own limit has not ended them by then.
    pub fn by(self, deadline: Instant) -> Finder {
        Finder { deadline: Some(self.deadline.map_or(deadline, |earlier| earlier.min(deadline))), ..self }
    }

    /// Starts its clock, so that all that is asked of it from now on shares one limit of time.
    pub fn started(self) -> Finder {
        match Instant::now().checked_add(self.settings.timeout) {
            Some(deadline) => self.by(deadline),
            None => self,
        }
    }

    /// What stops work that is no single question, and so has no limit of its own.
    pub fn unlimited_control(&self) -> Control {
        Control::new(Duration::MAX, self.deadline, &self.withdrawn)
    }

    /// What stops a question that starts now.
    pub fn control(&self) -> Control {
        Control::new(self.settings.timeout, self.deadline, &self.withdrawn)
    }

    /// How hard it tries.
    pub fn settings(&self) -> Settings {
        self.settings
    }

    /// A smallest model, under one root if it can be; or why there is none.
    pub fn find(&self) -> Result<Outcome<Model>, SolveError> {
        decide::decide(self, decide::Rounds::All)
    }

    /// Whether one of its constraints calls a recursive definition.
    pub fn is_recursive(&self) -> bool {
        let mut queries = self.constraints.iter().map(|each| &each.query);
        queries.any(|query| query.defs.recursive_from([&query.body]).contains(&true))
    }

    /// Like [`Finder::find`], but it ends after the first small search and the first short try at a proof.
    pub fn find_briefly(&self) -> Result<Outcome<Model>, SolveError> {
        decide::decide(self, decide::Rounds::First)
    }

    /// Whether it is proved that there is no model of any size; if not, why. Models are looked for only to
    /// audit a proof.
    pub fn refute(&self) -> Result<Result<(), String>, SolveError> {
        self.audited(Finder::proof)
    }

    /// The same, with only two short tries at a proof.
    pub fn refute_briefly(&self) -> Result<Result<(), String>, SolveError> {
        self.audited(|finder, control| {
            finder.proof_by(control, |problem, control| proof::Prover::briefly(problem, control))
        })
    }

    fn audited(
        &self,
        prove: impl FnOnce(&Finder, &Control) -> Result<Result<(), String>, SolveError>,
    ) -> Result<Result<(), String>, SolveError> {
        let finder = self.clone().started();
        match prove(&finder, &finder.control())? {
            Ok(()) => audit::audit(&finder, &finder.control(), false),
            unproved => Ok(unproved),
        }
    }

    /// Whether it is proved that there is no model. A brief search comes first, since the prover is slow to give up where there is one.
    pub fn refute_unless_plain(&self) -> Result<bool, SolveError> {
        let finder = self.clone().started();
        let control = finder.control();
        Ok(finder.small_model(&control)?.is_none()
            && finder.proof(&control)?.is_ok()
            && audit::audit(&finder, &control, true)?.is_ok())
    }

    /// What the prover says on its own, for tests of the prover. It is no verdict, since nothing audits it.
    #[doc(hidden)]
    pub fn refute_unaudited(&self) -> Result<Result<(), String>, SolveError> {
        self.proof(&self.control())
    }

    fn proof(&self, control: &Control) -> Result<Result<(), String>, SolveError> {
        self.proof_by(control, |problem, control| proof::Prover::alone(problem, control, false).map(drop))
    }

    fn proof_by(
        &self,
        control: &Control,
        prove: impl FnOnce(&Problem<'_>, &Control) -> Result<(), String> + Send + 'static,
    ) -> Result<Result<(), String>, SolveError> {
        let proof = self.solve(control, prove)?;
        Ok(proof.unwrap_or_else(|late| Err(late.to_string())))
    }

    /// Does some work with Z3 on its problem, unless that goes on when it must stop.
    fn solve<R: Send + 'static>(
        &self,
        control: &Control,
        work: impl FnOnce(&Problem<'_>, &Control) -> R + Send + 'static,
    ) -> Result<Result<R, Undecided>, SolveError> {
        let finder = self.clone();
        let result = control.detached(move |control| {
            Problem::new(&finder, problem::Reach::Needed)
                .map(|problem| control.isolated(|| work(&problem, control)))
        });
        result.map_or_else(|late| Ok(Err(late)), |done| done.map(Ok))
    }

    /// Gives a function up to `count` models, no two of them isomorphic, until it returns `false`.
    /// Smaller ones come first, and they differ in shape before they differ in values. `Found` means
    /// that there were that many; any other outcome is that of asking for one more.
    pub fn each(
        &self,
        count: usize,
        mut take: impl FnMut(Model) -> bool + Send,
    ) -> Result<Outcome<()>, SolveError> {
        let control = self.control();
        match self.find()?.into_model() {
            Ok(first)
                if count > 1
                    && (self.untranslated.is_some()
                        || self.is_grown() && first.len() > constants::BANDED) =>
            {
                enumerate::concrete_others(self, first, count, &mut take)
            }
            Ok(first) if count > 1 => {
                let finder = self.clone();
                let work = move |control: &Control, report: Sender<_>| {
                    let mut offer = |model| {
                        let (reply, goes_on) = std::sync::mpsc::channel();
                        report.send(Continue((model, reply))).is_ok() && goes_on.recv() == Ok(true)
                    };
                    _ = report.send(Break(
                        control.isolated(|| enumerate::others(&finder, control, first, count, &mut offer)),
                    ));
                };
                let outcome = control.reporting(work, |report| match report {
                    Continue((model, reply)) => reply.send(take(model)).ok().and(None),
                    Break(outcome) => Some(outcome),
                });
                outcome.unwrap_or_else(|late| Ok(Outcome::Unknown(late)))
            }
            Ok(first) => Ok(Outcome::Found(_ = count == 0 || take(first))),
            Err(none) => Ok(none),
        }
    }

    /// For an outcome with no model, a minimal set of the constraints, invariants, multiplicities, scopes
    /// and given facts that conflict. It is empty if none was found in time. Where a proof cannot be
    /// made again with its facts named, they are those that leave no small model.
    pub fn explain<M>(&self, outcome: &Outcome<M>) -> Vec<Reason> {
        let level = match outcome {
            Outcome::Impossible => None,
            Outcome::NoneWithin(scope) => Some(scope.level),
            _ => return Vec::new(),
        };
        let control = Control::new(self.settings.timeout / 4, self.deadline, &self.withdrawn);
        let reasons = self.solve(&control, move |problem, control| {
            let facts = match level {
                None => proof::Prover::alone(problem, control, true)
                    .unwrap_or_else(|_| explain::within(problem, 3, control)),
                Some(level) => explain::within(problem, level, control),
            };
            Vec::from_iter(facts.into_iter().map(|index| problem.facts[index].reason(&problem.query)))
        });
        let Ok(Ok(mut reasons)) = reasons else { return Vec::new() };
        reasons.dedup();
        reasons
    }

    /// The question for all sizes, in SMT-LIB. If another solver says `unsat`, there is no model.
    pub fn to_smt_lib(&self) -> Result<String, SolveError> {
        let (problem, control) = (Problem::new(self, problem::Reach::Needed)?, self.control());
        control.isolated(|| proof::export(&problem, &control)).map_err(SolveError::TooLarge)
    }
}
