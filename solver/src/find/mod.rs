//! The model finder: a search in growing scopes, side by side with a proof that there is no model.

mod attempt;
mod enumerate;
mod explain;
mod facts;
mod outcome;
mod problem;
mod proof;
mod replay;
mod scopes;
mod search;

pub use facts::requirements;
pub use outcome::{Outcome, Reason, Scope, SolveError};

use crate::Extent;
use crate::formula::Control;
use backchain_lang::core::{Metamodel, Query};
use backchain_model::{ClassId, Model};
use problem::Problem;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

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

/// How long the prover waits for the smallest scopes to be searched. No answer depends on it.
const PATIENCE: Duration = Duration::from_millis(100);

type Confirm = Arc<dyn Fn(&Model) -> bool + Send + Sync>;

/// A question: is there a model that conforms to a metamodel, meets its invariants, and satisfies
/// some constraints?
#[derive(Clone)]
pub struct Finder {
    metamodel: Arc<Metamodel>,
    /// Each with what an explanation calls it.
    constraints: Vec<(String, Query)>,
    scopes: Vec<(ClassId, RangeInclusive<usize>)>,
    partial: Option<(Arc<Model>, Extent)>,
    /// By document, its classes.
    documents: Vec<Vec<ClassId>>,
    confirm: Option<Confirm>,
    expected: Option<usize>,
    may_be_empty: bool,
    is_rough: bool,
    settings: Settings,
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
            documents: Vec::new(),
            confirm: None,
            expected: None,
            may_be_empty: false,
            is_rough: false,
            settings: Settings::default(),
            withdrawn: Arc::default(),
        }
    }

    /// The metamodel.
    pub fn metamodel(&self) -> &Arc<Metamodel> {
        &self.metamodel
    }

    /// Adds a constraint, which an explanation calls by a name.
    pub fn require(mut self, name: &str, constraint: &Query) -> Finder {
        self.constraints.push((name.into(), constraint.clone()));
        self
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

    /// Has a model be several documents, each of one of the metamodels that make up the whole.
    pub fn in_documents(self, parts: &[Arc<Metamodel>]) -> Finder {
        let documents = if parts.len() > 1 {
            Metamodel::union(parts).1.into_iter().map(|embedding| embedding.classes).collect()
        } else {
            Vec::new()
        };
        Finder { documents, ..self }
    }

    /// Adds a test to the replay of each model, such as a run of the chain that a constraint came from.
    pub fn confirming(self, confirm: impl Fn(&Model) -> bool + Send + Sync + 'static) -> Finder {
        let earlier = self.confirm.clone();
        Finder {
            confirm: Some(Arc::new(move |model| {
                earlier.as_ref().is_none_or(|earlier| earlier(model)) && confirm(model)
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

    fn control(&self) -> Control {
        Control::new(self.settings.timeout, &self.withdrawn)
    }

    /// How hard it tries.
    pub fn settings(&self) -> Settings {
        self.settings
    }

    /// A smallest model, under one root if it can be; or why there is none.
    pub fn find(&self) -> Result<Outcome<Model>, SolveError> {
        let (problem, control) = (Problem::new(self, problem::Reach::Needed)?, self.control());
        let (searching, proving) = (control.sibling(), control.sibling());
        // Most models are tiny, so the prover makes one short try, and then waits for the search to fail.
        let (gate, opened) = std::sync::mpsc::channel::<()>();
        let search = || {
            let mut gate = Some(gate);
            let tell = |is_found: bool| {
                is_found.then(|| proving.cancel());
                gate.take();
            };
            searching.isolated(|| search::first(&problem, &searching, tell))
        };
        let (problem, proving) = (&problem, &proving);
        let prove = || {
            proving.isolated(move || {
                proof::prove(problem, proving, false, Some(&|| _ = opened.recv_timeout(PATIENCE)))
            })
        };
        let (found, proof) = if problem.is_large() {
            let found = search();
            let proof = matches!(found, Ok(Outcome::NoneWithin(_) | Outcome::Unknown(_))).then(prove);
            (found, proof.unwrap_or(Err(String::new())))
        } else {
            std::thread::scope(|scope| {
                let proof = scope.spawn(|| prove().inspect(|_| searching.cancel()));
                let found = search();
                found.is_err().then(|| proving.cancel());
                (found, proof.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            })
        };
        Ok(match (found?, proof) {
            (Outcome::Found(model), _) => Outcome::Found(model),
            (_, Ok(_)) => Outcome::Impossible,
            (Outcome::NoneWithin(scope), Err(why)) => Outcome::NoneWithin(Scope { unproved: why, ..scope }),
            (other, _) => other,
        })
    }

    /// Whether it is proved that there is no model of any size; if not, why. No model is searched for.
    pub fn refute(&self) -> Result<Result<(), String>, SolveError> {
        let (problem, control) = (Problem::new(self, problem::Reach::Needed)?, self.control());
        Ok(control.isolated(|| proof::prove(&problem, &control, false, None)).map(drop))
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
            Ok(first) if count > 1 => {
                let problems = [
                    Problem::new(self, problem::Reach::Classes)?,
                    Problem::new(self, problem::Reach::Everything)?,
                ];
                control.isolated(|| enumerate::others(&problems, &control, first, count, &mut take))
            }
            Ok(first) => Ok(Outcome::Found(_ = count == 0 || take(first))),
            Err(none) => Ok(none),
        }
    }

    /// For an outcome with no model, a minimal set of the constraints, invariants, multiplicities, scopes
    /// and given facts that conflict. It is empty if none was found in time.
    pub fn explain<M>(&self, outcome: &Outcome<M>) -> Vec<Reason> {
        let (Ok(problem), control) = (
            Problem::new(self, problem::Reach::Needed),
            Control::new(self.settings.timeout / 4, &self.withdrawn),
        ) else {
            return Vec::new();
        };
        let facts = match outcome {
            Outcome::Impossible => {
                control.isolated(|| proof::prove(&problem, &control, true, None).unwrap_or_default())
            }
            Outcome::NoneWithin(scope) => {
                control.isolated(|| explain::within(&problem, scope.level, &control))
            }
            _ => Vec::new(),
        };
        let mut reasons =
            Vec::from_iter(facts.into_iter().map(|index| problem.facts[index].reason(&problem.query)));
        reasons.dedup();
        reasons
    }

    /// The question for all sizes, in SMT-LIB. If another solver says `unsat`, there is no model.
    pub fn to_smt_lib(&self) -> Result<String, SolveError> {
        let (problem, control) = (Problem::new(self, problem::Reach::Needed)?, self.control());
        control.isolated(|| proof::export(&problem, &control)).map_err(SolveError::TooLarge)
    }
}
