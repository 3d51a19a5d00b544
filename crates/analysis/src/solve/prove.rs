//! From a claim to its verdict.
//!
//! A claim is proved when four things are so: no input breaks its precondition by the backward translation;
//! each [hazard](super::hazards) is ruled out; it holds of each sample, by the interpreter alone; and the
//! inputs that it speaks of [exist](super::emptiness).

use super::claim::{ClaimTest, Condition};
use super::hazards::Hazard;
use super::inputs::{found_by, guide};
use super::stepwise::Stepwise;
use super::{Claim, Contradiction, Finder, Inputs, Outcome, Samples, Settings, SolveError, Verdict};
use crate::dynamic::{Limits, Model, Obstacle, Query, printed};
use crate::{Error, Result};
use backchain_backward::Apart;
use backchain_lang::core::{Expr, Op, Side};
use backchain_solver::{Cause, distance_query, measured};
use rayon::prelude::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

/// How many ways in which a run might fail are first put to the prover as one question.
const TOGETHER: usize = 12;

const NEGATION: &str = "the negation of the contract";

impl Inputs {
    /// The test that a claim is `truth` of an input.
    pub(super) fn is(
        &self,
        claim: &Claim,
        truth: bool,
    ) -> impl Fn(&Model, Limits) -> bool + Send + Sync + use<> {
        let (test, chain) = (ClaimTest::new(claim), self.chain.clone());
        move |input, limits| test.check(&chain.clone().limited(limits), input, limits) == Ok(truth)
    }

    /// Those for which a claim is `truth`, given a constraint that holds of them.
    fn requiring(&self, claim: &Claim, truth: bool, constraint: &Query) -> Finder {
        let name = if truth { "the contract" } else { NEGATION };
        self.finder.clone().or_empty().require_derived(name, constraint, self.is(claim, truth))
    }

    /// The constraint that a claim is `truth`, if no hazard comes about.
    fn carried(&self, claim: &Claim, truth: bool) -> Result<Query> {
        claim.carried(truth, &|pre, post| {
            self.unsettled(pre, &self.precondition(self.chain.steps().len(), post)?)
        })
    }

    /// The hazards that bear on whether a claim is `truth`, each with the precondition under which it does.
    fn hazards<'c>(&self, claim: &'c Claim, truth: bool) -> Result<Vec<(Option<&'c Query>, Hazard)>> {
        let mut all = Vec::new();
        // A run that never ends, or whose printer fails, breaks no liberal contract.
        let is_excused = !truth && matches!(claim, Claim::Liberal(..));
        for (pre, post) in claim.simple() {
            let own = (if is_excused { Vec::new() } else { Hazard::of_chain(&self.chain)? })
                .into_iter()
                .chain(Hazard::of_query(self.chain.steps().len(), post));
            all.extend(own.map(|hazard| (Some(pre), hazard)));
            // A precondition that never ends does not hold, which can only help a plain contract.
            if !(is_excused || matches!(claim, Claim::Implies(..))) {
                all.extend(Hazard::of_query(0, pre).map(|hazard| (None, hazard)));
            }
        }
        Ok(all)
    }

    /// A constraint that holds of the inputs on which a hazard may come about.
    fn risking(&self, pre: Option<&Query>, hazard: &Hazard) -> Result<Query> {
        let risk = self.precondition(hazard.step, &hazard.safe.negated())?;
        Ok(pre.map(|pre| pre.and(&risk)).unwrap_or(risk))
    }

    /// A constraint, or else that some hazard of a claim may come about.
    fn or_risking(&self, claim: &Claim, truth: bool, constraint: Query) -> Result<Query> {
        self.hazards(claim, truth)?
            .iter()
            .try_fold(constraint, |all, (pre, hazard)| Ok(all.or(&self.risking(*pre, hazard)?)))
    }

    /// Those for which a claim is `truth`.
    pub fn deciding(&self, claim: &Claim, truth: bool) -> Result<Finder> {
        let carried = self.carried(claim, truth)?;
        // A hazard never makes a plain contract true where the translation says that it is false.
        let is_covered = truth && matches!(claim, Claim::Implies(..));
        Ok(self.requiring(
            claim,
            truth,
            &if is_covered { carried } else { self.or_risking(claim, truth, carried)? },
        ))
    }

    /// A conjunction without the conjuncts that are quickly proved of the inputs that meet a
    /// precondition. All but the last tend to say that one rule does not fail. Each is easy alone, and
    /// together they would bring every rule into the question.
    fn unsettled(&self, pre: &Query, whole: &Query) -> Result<Query> {
        let (conjuncts, settings) = (whole.body.operands_of(Op::And), self.finder.settings());
        let brief = Settings { timeout: settings.timeout / 2, effort: settings.effort / 10.0, ..settings };
        let finder = self.finder.clone().with(brief).started().or_empty().sampled_by_caller();
        let finder = finder.require("the precondition", pre);
        let are_settled = |conjuncts: &[&Expr]| -> Result<bool, SolveError> {
            let broken = whole.with_body(Expr::all(conjuncts.iter().copied().cloned())).negated();
            Ok(finder.control().stop().is_none()
                && finder.clone().require("a failing run", &broken).refute()?.is_ok())
        };
        let open_in = |batch: &[&Expr]| -> Result<Vec<Expr>, SolveError> {
            if batch.len() > 1 && are_settled(batch)? {
                return Ok(Vec::new());
            }
            let each =
                batch.par_iter().map(|&conjunct| Ok((!are_settled(&[conjunct])?).then(|| conjunct.clone())));
            each.filter_map(Result::transpose).collect()
        };
        let (checks, last) = conjuncts.split_at(conjuncts.len() - 1);
        let open = checks.par_chunks(TOGETHER).map(open_in).collect::<Result<Vec<_>, _>>()?.concat();
        Ok(whole.with_body(Expr::all(open.into_iter().chain([last[0].clone()]))))
    }

    /// The whole question whether a claim holds of them all, in SMT-LIB. `unsat` means that it does.
    pub fn to_smt_lib(&self, claim: &Claim) -> Result<String> {
        let broken = claim.carried(false, &|_, post| self.precondition(self.chain.steps().len(), post))?;
        Ok(self
            .finder
            .clone()
            .or_empty()
            .require(NEGATION, &self.or_risking(claim, false, broken)?)
            .to_smt_lib()?)
    }

    /// The same inputs, searched near those that meet a precondition and on which a distance is least.
    fn guided(&self, pre: &Query, distance: impl Fn(&Model) -> f64 + Send + Sync + 'static) -> Inputs {
        let unmet = Condition::new(&distance_query(pre, true));
        let guide = move |input: &Model| measured(unmet.value(input, None, Limits::SAMPLE)) + distance(input);
        Inputs { finder: self.finder.clone().guided_by(guide), ..self.clone() }
    }

    /// Looks for an input that meets a precondition, and whose run succeeds and breaks a postcondition.
    fn liberally(&self, claim: &Claim, pre: &Query, post: &Query) -> Result<Outcome<Model>> {
        let broken = post.negated();
        let guided = self.guided(pre, guide(&self.chain, &broken, true));
        let Apart { requirement, succeeds } = match self.apart(&printed(&self.chain, &broken)) {
            Ok(apart) => apart,
            Err(Error::Backward(unsupported)) if unsupported.obstacle != Obstacle::Stopped => {
                return Ok(guided.requiring(claim, false, pre).by_running(unsupported).find()?);
            }
            Err(error) => return found_by(Err(error)),
        };
        let whole = guided.requiring(claim, false, &pre.and(&succeeds).and(&requirement));
        if succeeds.body == Expr::boolean(true) {
            return Ok(whole.find()?);
        }
        // That the run succeeds is seldom needed for the proof, and would bring every rule into the question.
        let settings = self.finder.settings();
        let brief = Settings { effort: settings.effort / 4.0, ..settings };
        let asked = guided.requiring(claim, false, &pre.and(&requirement));
        if asked.refute_briefly()?.is_ok() || asked.with(brief).refute()?.is_ok() {
            return Ok(Outcome::Impossible);
        }
        Ok(whole.find()?)
    }

    /// Looks for an input that breaks a claim by the backward translation.
    fn translated(&self, claim: &Claim) -> Result<Outcome<Model>> {
        if let Claim::Liberal(pre, post) = claim {
            return self.liberally(claim, pre, post);
        }
        let Claim::Implies(pre, post) = claim else {
            return found_by(self.carried(claim, false).map(|broken| self.requiring(claim, false, &broken)));
        };
        let guided = self.guided(pre, guide(&self.chain, post, false));
        let whole = match self.precondition(self.chain.steps().len(), post) {
            Ok(whole) => whole,
            Err(Error::Backward(unsupported)) if unsupported.obstacle != Obstacle::Stopped => {
                return Ok(guided.requiring(claim, false, pre).by_running(unsupported).find()?);
            }
            Err(error) => return found_by(Err(error)),
        };
        // Mostly only the last conjunct stays, so that question is put while the others are being settled.
        let last = whole.body.operands_of(Op::And).pop().unwrap_or(&whole.body).clone();
        let (hoped, withdrawn) = (whole.with_body(last), Arc::<AtomicBool>::default());
        let breaking = |open: &Query| guided.requiring(claim, false, &pre.and(&open.negated()));
        let (open, early) = std::thread::scope(|scope| {
            let early = scope.spawn(|| breaking(&hoped).until(withdrawn.clone()).find());
            let open = self.unsettled(pre, &whole);
            withdrawn.store(!open.as_ref().is_ok_and(|open| *open == hoped), Ordering::Relaxed);
            (open, early.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        Ok(match open? {
            open if open == hoped => early?,
            open => breaking(&open).find()?,
        })
    }

    /// A contract on a chain of several steps, with the means to prove it step by step under its precondition. Those have half the time.
    fn stepwise<'c>(&self, claim: &'c Claim) -> Option<(&'c Query, Stepwise)> {
        let (Claim::Implies(_, post) | Claim::Liberal(_, post)) = claim else { return None };
        let (Inputs { chain, finder }, settings) = (self.assuming(claim), self.finder.settings());
        let finder =
            finder.with(Settings { timeout: settings.timeout / 2, ..settings }).started().sampled_by_caller();
        (chain.steps().len() > 1).then(|| (post, Stepwise::new(&Inputs { chain, finder })))
    }

    /// Whether a contract is proved of a chain's last steps, and the steps are proved to succeed one by one if it asks that.
    fn holds_stepwise(&self, claim: &Claim, post: &Query, stepwise: &Stepwise) -> Result<bool> {
        let (steps, broken) = (self.chain.steps().len(), post.negated());
        let own = if post.target.is_some() { broken.on_one_side(Side::Target) } else { Some(broken.clone()) };
        let is_met = match own {
            Some(broken) => stepwise.rules_out(steps, &broken, 1)?,
            None => false,
        };
        Ok(is_met && (matches!(claim, Claim::Liberal(..)) || stepwise.succeeds()?))
    }

    /// The same, and then by each hazard. The caller audits a proof on samples.
    #[doc(hidden)]
    pub fn solved(&self, claim: &Claim) -> Result<Outcome<Model>> {
        let inputs = self.hinted();
        inputs.solved_by(claim, inputs.stepwise(claim))
    }

    fn solved_by(&self, claim: &Claim, stepwise: Option<(&Query, Stepwise)>) -> Result<Outcome<Model>> {
        let mut outcome = match &stepwise {
            Some((post, stepwise)) if self.holds_stepwise(claim, post, stepwise)? => Outcome::Impossible,
            _ => self.translated(claim)?,
        };
        for (pre, hazard) in self.hazards(claim, false)? {
            let is_ruled_out = |(_, stepwise): &(_, Stepwise)| {
                let (risk, is_inside) =
                    (hazard.safe.negated(), (1..self.chain.steps().len()).contains(&hazard.step));
                Ok::<_, Error>(
                    pre.is_some()
                        && risk.target.is_none()
                        && (is_inside && stepwise.is_absurd(hazard.step, &risk)?
                            || stepwise.rules_out(hazard.step, &risk, 1)?),
                )
            };
            let own = match outcome {
                Outcome::Found(_) => break,
                Outcome::Impossible
                    if !hazard.is_beyond_proof() && stepwise.as_ref().map_or(Ok(false), is_ruled_out)? =>
                {
                    continue;
                }
                _ if hazard.is_beyond_proof() => Outcome::Unknown(Cause::Unsupported.into()),
                _ => found_by(self.risking(pre, &hazard).map(|risk| self.requiring(claim, false, &risk)))?,
            };
            outcome = match (outcome, own) {
                (earlier, Outcome::Impossible) => earlier,
                (_, Outcome::Found(input)) => Outcome::Found(input),
                (Outcome::Unknown(reason), _) => Outcome::Unknown(reason),
                (_, Outcome::Unknown(own)) => Outcome::Unknown(own.cause.explained(hazard.doubt())),
                (Outcome::NoneWithin(earlier), Outcome::NoneWithin(scope)) => {
                    Outcome::NoneWithin(earlier.and(scope))
                }
                (_, Outcome::NoneWithin(mut scope)) => {
                    scope.unproved = hazard.doubt();
                    Outcome::NoneWithin(scope)
                }
            };
        }
        Ok(outcome)
    }

    /// Those that meet a claim's precondition, if it has only one.
    fn assuming(&self, claim: &Claim) -> Inputs {
        match claim {
            Claim::Implies(pre, _) | Claim::Liberal(pre, _) => {
                Inputs { finder: self.finder.clone().require("the precondition", pre), ..self.clone() }
            }
            _ => self.clone(),
        }
    }

    /// Looks for an input that breaks a claim, and audits a proof that there is none on `samples`.
    #[doc(hidden)]
    pub fn breaking(&self, claim: &Claim, samples: &Samples) -> Result<Outcome<Model>> {
        let inputs = Inputs { finder: self.finder.clone().started().sampled_by_caller(), ..self.clone() };
        // The samples go first, since the solver may use up the time. If one breaks the claim, the solver only
        // looks briefly for a smaller input.
        let is_broken = self.is(claim, false);
        let any = inputs.finder.among(samples, &|input| is_broken(input, Limits::SAMPLE));
        let in_scope = match &any {
            Some(input) if !self.finder.is_in_scope(input) => {
                let test = |input: &Model| self.finder.is_in_scope(input) && is_broken(input, Limits::SAMPLE);
                inputs.finder.among(samples, &test)
            }
            any => any.clone(),
        };
        let (mut finder, settings) = (inputs.finder.clone(), self.finder.settings());
        if in_scope.is_some() {
            let brief = finder.with(Settings { effort: settings.effort / 16.0, ..settings });
            finder = Instant::now().checked_add(settings.timeout / 8).into_iter().fold(brief, Finder::by);
        }
        let solving = Inputs { finder, ..self.clone() }.hinted();
        let outcome = solving.solved_by(claim, solving.stepwise(claim).filter(|_| any.is_none()))?;
        let is_proved = matches!(outcome, Outcome::Impossible);
        let sample = if is_proved { any } else { in_scope.filter(|_| outcome.model().is_none()) };
        Ok(match (sample, inputs.finder.control().cause()) {
            (Some(input), _) if is_proved => {
                let texts =
                    claim.simple().into_iter().map(|(pre, post)| format!("-- pre\n{pre}\n-- post\n{post}\n"));
                let contradiction =
                    Contradiction::new(self.chain.source(), &input, NEGATION, &String::from_iter(texts));
                return Err(SolveError::from(contradiction).into());
            }
            (Some(input), _) => Outcome::Found(input),
            (None, Some(cause)) if is_proved => Outcome::Unknown(cause.into()),
            (None, _) => outcome,
        })
    }

    /// Whether a claim holds of them all. A construct that has no backward translation leaves it unknown. So
    /// does a claim that holds for want of inputs.
    pub fn prove(&self, claim: &Claim) -> Result<Verdict<Model>> {
        let inputs = Inputs { finder: self.finder.clone().started(), ..self.clone() };
        let queries = claim.simple().into_iter().flat_map(|(pre, post)| [pre, post]);
        let samples = inputs.assuming(claim).samples(queries);
        let verdict = Verdict::from(inputs.breaking(claim, &samples)?);
        if let Verdict::Proved | Verdict::HoldsUpTo(_) = verdict
            && let Some(emptiness) = inputs
                .unmet(claim, &samples)?
                .map_or_else(|| inputs.emptiness(&samples), |unmet| Ok(Some(unmet)))?
        {
            return Ok(Verdict::Unknown(Cause::NoInput.explained(emptiness)));
        }
        Ok(verdict)
    }
}
