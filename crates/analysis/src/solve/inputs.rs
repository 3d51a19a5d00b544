//! Questions about the inputs of a chain.

use super::claim::Condition;
use super::{Extent, Finder, Outcome, Samples, Settings, description};
use crate::dynamic::{self, Backward, Chain, Limits, Model, Query, diff};
use crate::{Error, Result};
use backchain_backward::{Apart, Obligation, Obstacle, Unsupported};
use backchain_lang::core::Expr;
use backchain_sample::{Constants, assembled};
use backchain_solver::{Cause, Control, distance_query, measured};
use std::sync::OnceLock;
use std::time::Duration;

/// The most objects of a model that is to be described by a constraint.
const DESCRIBED: usize = 300;

/// An output of more objects is first inverted piece by piece.
const AT_ONCE: usize = 40;

/// What an explanation calls the constraint that a run does not fail.
pub(super) const SUCCESS: &str = "that the run succeeds";

/// The inputs of a chain that a [`Finder`] allows. Each method gives a narrower finder, whose models
/// are confirmed by running the chain.
#[derive(Clone)]
pub struct Inputs {
    /// The chain.
    pub chain: Chain,
    /// What is asked of every input.
    pub finder: Finder,
}

impl Inputs {
    /// All the valid inputs of a chain.
    pub fn new(chain: &Chain) -> Inputs {
        Inputs { chain: chain.clone(), finder: Finder::new(chain.source()) }
    }

    /// Sets how hard the solver tries.
    pub fn with(self, settings: Settings) -> Inputs {
        Inputs { finder: self.finder.with(settings), ..self }
    }

    /// Sets the seed. One seed gives one result.
    pub fn seed(self, seed: u32) -> Inputs {
        let settings = Settings { seed, ..self.finder.settings() };
        self.with(settings)
    }

    /// Sets the time after which a question is undecided.
    pub fn timeout(self, timeout: Duration) -> Inputs {
        let settings = Settings { timeout, ..self.finder.settings() };
        self.with(settings)
    }

    /// The same, with the prover told what the first step's helpers are said to ensure.
    pub(super) fn hinted(&self) -> Inputs {
        let hints = &self.chain.steps()[0].transformation().module.notes.hints;
        Inputs { finder: self.finder.clone().hinting(hints), ..self.clone() }
    }

    /// Random inputs, which favour the constants of the chain and of some queries.
    #[doc(hidden)]
    pub fn samples<'q>(&'q self, queries: impl IntoIterator<Item = &'q Query>) -> Samples {
        let rules = self.chain.steps().iter().flat_map(|step| step.transformation().module.expressions());
        let invariants = self.chain.metamodels().flat_map(|each| &each.invariants).map(|each| &each.body);
        let queries = queries.into_iter().flat_map(Query::bodies);
        Samples::new(&self.finder, Constants::of(rules.chain(invariants).chain(queries)))
    }

    /// The constraint that the rules of the first `steps` steps succeed, and give a model that meets a requirement.
    pub(super) fn precondition(&self, steps: usize, requirement: &Query) -> Result<Query> {
        if steps == 0 {
            return Ok(requirement.clone());
        }
        self.in_time(|must_stop| {
            dynamic::backward(&self.chain, steps, |backward| {
                backward.until(must_stop).precondition(requirement)
            })
        })
    }

    /// A constraint that says the same as one on the model after some steps, of each input on which those succeed.
    #[doc(hidden)]
    pub fn requirement(&self, steps: usize, constraint: &Query) -> Result<Query> {
        if steps == 0 {
            return Ok(constraint.clone());
        }
        self.in_time(|must_stop| {
            dynamic::backward(&self.chain, steps, |backward| {
                backward.until(must_stop).requirement(constraint)
            })
        })
    }

    /// The precondition through the whole chain, in its two parts.
    pub(super) fn apart(&self, post: &Query) -> Result<Apart> {
        self.in_time(|must_stop| {
            dynamic::backward(&self.chain, self.chain.steps().len(), |backward| {
                backward.until(must_stop).apart(post)
            })
        })
    }

    /// The obligations of the step at an index.
    pub(super) fn obligations(&self, step: usize) -> Result<Vec<Obligation>> {
        self.in_time(|must_stop| {
            Ok(Backward::obligations_until(&self.chain.steps()[step].closed()?, must_stop)?)
        })
    }

    /// Translates within the finder's limit of time, and says why if that is cut short.
    fn in_time<T>(&self, translate: impl FnOnce(&(dyn Fn() -> bool + Sync)) -> Result<T>) -> Result<T> {
        let control = self.finder.control();
        translate(&|| control.stop().is_some()).map_err(|error| match (error, control.stop()) {
            (Error::Backward(stopped), Some(reason)) if stopped.obstacle == Obstacle::Stopped => {
                Unsupported { reason, ..stopped }.into()
            }
            (other, _) => other,
        })
    }

    /// The inputs on which the first `steps` steps succeed, and give a model that meets a requirement. It is
    /// a constraint on that model, or on the input and that model.
    pub fn reaching(&self, steps: usize, name: &str, requirement: &Query) -> Result<Finder> {
        Ok(self.reaching_by(steps, name, requirement, &self.precondition(steps, requirement)?))
    }

    /// The same, where the solver is not told that the steps succeed. That makes a proof quicker, and less likely.
    #[doc(hidden)]
    pub fn loosely_reaching(&self, steps: usize, name: &str, requirement: &Query) -> Result<Finder> {
        Ok(self.reaching_by(steps, name, requirement, &self.requirement(steps, requirement)?))
    }

    fn reaching_by(&self, steps: usize, name: &str, requirement: &Query, pre: &Query) -> Finder {
        match self.chain.first(steps) {
            Some(chain) => self.through(chain, name, requirement, pre),
            None => self.finder.clone().require(name, requirement),
        }
    }

    /// The inputs on which a chain succeeds and gives a model that meets a requirement, given a constraint that holds
    /// of them.
    fn through(&self, chain: Chain, name: &str, requirement: &Query, pre: &Query) -> Finder {
        let (condition, guide) = (Condition::new(requirement), guide(&chain, requirement, true));
        self.finder.clone().guided_by(guide).require_derived(name, pre, move |input, limits| {
            let output = chain.clone().limited(limits).attempt_whole(input);
            output.and_then(|output| condition.holds(input, Some(&output), limits)) == Ok(true)
        })
    }

    /// The inputs on which the whole run succeeds, and gives a model that meets a constraint with a name.
    #[doc(hidden)]
    pub fn ending_with(&self, name: &str, post: &Query) -> Result<Finder> {
        let pre = self.precondition(self.chain.steps().len(), &dynamic::printed(&self.chain, post))?;
        Ok(self.through(self.chain.clone(), name, post, &pre))
    }

    /// The same, which are looked for by running the chain if it has no precondition.
    #[doc(hidden)]
    pub fn giving(&self, name: &str, post: &Query) -> Result<Finder> {
        match self.ending_with(name, post) {
            Err(Error::Backward(unsupported)) if unsupported.obstacle != Obstacle::Stopped => {
                let anything = Query::new(self.chain.source().schema.clone(), Expr::boolean(true));
                Ok(self.through(self.chain.clone(), name, post, &anything).by_running(unsupported))
            }
            other => other,
        }
    }

    /// The inputs on which the run succeeds and a postcondition holds.
    pub fn find_inputs(&self, post: &Query) -> Result<Finder> {
        self.giving("the precondition of the postcondition", post)
    }

    /// The inputs on which the run succeeds.
    pub fn succeeding(&self) -> Result<Finder> {
        self.giving(SUCCESS, &self.any_output())
    }

    /// The constraint that every output meets.
    pub(super) fn any_output(&self) -> Query {
        Query::new(self.chain.target().schema.clone(), Expr::boolean(true))
    }

    /// The inputs whose output has every object, value and link of a partial one.
    pub fn producing(&self, partial: &Model) -> Result<Finder> {
        self.producing_after(self.chain.steps().len(), partial)
    }

    /// The same, of the model after some steps.
    pub fn producing_after(&self, steps: usize, partial: &Model) -> Result<Finder> {
        let Some(chain) = self.chain.first(steps) else {
            return Ok(self.finder.clone().completing(partial.clone(), Extent::Partial));
        };
        let wanted = described(&chain, partial, Extent::Partial)?;
        Ok(self.reaching(steps, "the precondition of the partial model", &wanted)?.expecting(partial.len()))
    }

    /// The inputs whose output is a model, but for ids, the order of roots and that of unordered features.
    pub fn run_backward(&self, output: &Model) -> Result<Finder> {
        let made = self.chain.target().documents.len();
        if output.documents().iter().filter(|document| !document.on_demand).count() < made {
            return Err(Error::Usage(format!(
                "the chain makes {made} models, and only some are given; give those as a partial model"
            )));
        }
        if output.len() <= AT_ONCE {
            return self.giving_exactly(output);
        }
        let finder = match self.giving_exactly(output) {
            Err(Error::Solve(super::SolveError::TooLarge(reason))) => {
                let reason = format!("no input was found piece by piece, and for the solver {reason}");
                self.confirming_output(self.finder.clone(), output).by_running(reason)
            }
            finder => finder?,
        };
        let (chain, output) = (self.chain.clone(), output.clone());
        Ok(finder.proposing(move |finder, accept| {
            let inputs = Inputs { chain: chain.clone(), finder: finder.about(chain.source()).rough() };
            let invert =
                |piece: &Model| inputs.giving_exactly(piece).ok()?.find().ok()?.into_model::<()>().ok();
            let control = finder.control();
            let is_input = |input: &Model, piece: &Model| {
                control.stop().is_none() && gives(&chain, input, piece, Limits::REPLAY)
            };
            assembled(&output, &invert, &is_input, accept)
        }))
    }

    /// The inputs whose output is a model, as one question for the solver.
    fn giving_exactly(&self, output: &Model) -> Result<Finder> {
        let exactly = described(&self.chain, output, Extent::Whole)?;
        let finder = self.reaching(self.chain.steps().len(), "the precondition of the output", &exactly)?;
        Ok(self.confirming_output(finder.expecting(output.len()), output))
    }

    fn confirming_output(&self, finder: Finder, output: &Model) -> Finder {
        let (chain, wanted) = (self.chain.clone(), output.clone());
        finder.confirming_within(move |input, limits| gives(&chain, input, &wanted, limits))
    }
}

fn gives(chain: &Chain, input: &Model, output: &Model, limits: Limits) -> bool {
    chain.clone().limited(limits).attempt(input).is_ok_and(|run| diff(&run.model, output).is_empty())
}

/// How far an input is from giving a postcondition a truth value. A run that fails makes it false.
pub(super) fn guide(
    chain: &Chain,
    post: &Query,
    truth: bool,
) -> impl Fn(&Model) -> f64 + Send + Sync + use<> {
    let (chain, post, distance) = (chain.clone().limited(Limits::SAMPLE), post.clone(), OnceLock::new());
    move |input| match chain.attempt_whole(input) {
        Ok(output) => {
            let distance = distance.get_or_init(|| Condition::new(&distance_query(&post, truth)));
            measured(distance.value(input, Some(&output), Limits::SAMPLE))
        }
        Err(failure) if failure.kind.is_fault() && !truth => 0.0,
        Err(_) => f64::MAX,
    }
}

/// What a finder finds. If there is none because of a construct beyond the analyses, that is the outcome.
pub(super) fn found_by(finder: Result<Finder>) -> Result<Outcome<Model>> {
    match finder {
        Err(Error::Backward(unsupported)) => {
            let cause = match unsupported.obstacle {
                Obstacle::Stopped if Control::is_interrupted() => Cause::Interrupted,
                Obstacle::Stopped => Cause::TimeLimit,
                _ => Cause::Unsupported,
            };
            Ok(Outcome::Unknown(cause.explained(unsupported)))
        }
        finder => Ok(finder?.find()?),
    }
}

fn described(chain: &Chain, model: &Model, extent: Extent) -> Result<Query> {
    let schema = &chain.target().schema;
    if !model.schema().has_same_models(schema) && **model.schema() != schema.relaxed() {
        return Err(Error::Usage(format!(
            "expected a model of `{}`, found one of `{}`",
            chain.target().name,
            model.schema().name()
        )));
    } else if extent == Extent::Partial && model.document_order().len() < model.len() {
        return Err(Error::Usage("the partial model refers to objects outside it".into()));
    } else if model.len() > DESCRIBED {
        return Err(super::SolveError::TooLarge(format!(
            "the model has {} objects, and the limit is {DESCRIBED}",
            model.len()
        ))
        .into());
    }
    Ok(description(schema, model, extent))
}
