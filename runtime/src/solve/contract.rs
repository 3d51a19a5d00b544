//! Contracts, and their verdicts.

use super::{Finder, Inputs, Outcome, Scope, Settings};
use crate::dynamic::{self, Chain, Limits, Model, Program, Query};
use crate::{Constraint, Error, Models, Output, Postcondition, Result};
use backchain_lang::core::{Expr, Op};
use rayon::prelude::*;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

/// How many ways in which a run might fail are first put to the prover as one question.
const TOGETHER: usize = 12;

/// The answer to whether a contract holds for every valid input.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub enum Verdict<M> {
    /// It does, for inputs of every size.
    Proved,
    /// It does not hold for this input, as running the chain has confirmed.
    Refuted(M),
    /// It holds within a scope. A larger input may break it.
    HoldsUpTo(Scope),
    /// Nothing was decided, for a reason.
    Unknown(String),
}

impl<M> Verdict<M> {
    /// Whether it is [`Verdict::Proved`].
    pub fn is_proved(&self) -> bool {
        matches!(self, Verdict::Proved)
    }

    /// The counterexample, if there is one.
    pub fn counterexample(&self) -> Option<&M> {
        if let Verdict::Refuted(input) = self { Some(input) } else { None }
    }

    pub(super) fn try_map<N>(self, convert: impl FnOnce(M) -> Result<N>) -> Result<Verdict<N>> {
        Ok(match self {
            Verdict::Proved => Verdict::Proved,
            Verdict::Refuted(input) => Verdict::Refuted(convert(input)?),
            Verdict::HoldsUpTo(scope) => Verdict::HoldsUpTo(scope),
            Verdict::Unknown(reason) => Verdict::Unknown(reason),
        })
    }
}

/// From the outcome of a search for a counterexample.
impl<M> From<Outcome<M>> for Verdict<M> {
    fn from(outcome: Outcome<M>) -> Self {
        match outcome {
            Outcome::Found(input) => Verdict::Refuted(input),
            Outcome::Impossible => Verdict::Proved,
            Outcome::NoneWithin(scope) => Verdict::HoldsUpTo(scope),
            Outcome::Unknown(reason) => Verdict::Unknown(reason),
        }
    }
}

impl<M> fmt::Display for Verdict<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Verdict::Proved => f.write_str("proved for all inputs"),
            Verdict::Refuted(_) => f.write_str("refuted"),
            Verdict::HoldsUpTo(scope) => write!(
                f,
                "undecided: it holds {scope}\n  there is no proof for larger inputs, as {}",
                scope.unproved
            ),
            Verdict::Unknown(reason) => write!(f, "undecided: {reason}"),
        }
    }
}

/// The untyped form of a [`Contract`]: something that is true or false of each input of a chain.
#[derive(Clone, Debug)]
pub enum Claim {
    /// If the first holds of the input, then the run succeeds and the second holds: of the output, or
    /// of the input and the output.
    Implies(Query, Query),
    /// Both hold.
    And(Box<[Claim; 2]>),
    /// One holds, at least.
    Or(Box<[Claim; 2]>),
    /// It does not hold.
    Not(Box<Claim>),
}

impl Claim {
    /// The constraint that holds of the inputs for which the claim is `truth`.
    pub fn on_input(&self, chain: &Chain, truth: bool) -> Result<Query> {
        self.carried(truth, &|_, post| dynamic::precondition(chain, post))
    }

    /// The same, where `carry` gives what a postcondition asks of the inputs that meet a precondition.
    fn carried(&self, truth: bool, carry: &dyn Fn(&Query, &Query) -> Result<Query>) -> Result<Query> {
        let joined = |is_all: bool, a: Query, b: &Query| if is_all { a.and(b) } else { a.or(b) };
        Ok(match self {
            Claim::Implies(pre, post) if truth => joined(false, pre.negated(), &carry(pre, post)?),
            Claim::Implies(pre, post) => joined(true, pre.clone(), &carry(pre, post)?.negated()),
            Claim::And(both) | Claim::Or(both) => joined(
                matches!(self, Claim::And(_)) == truth,
                both[0].carried(truth, carry)?,
                &both[1].carried(truth, carry)?,
            ),
            Claim::Not(claim) => claim.carried(!truth, carry)?,
        })
    }

    /// Whether it holds of an input, given its output, or `None` if the run failed.
    pub fn holds(&self, input: &Model, output: Option<&Output>) -> Result<bool> {
        Ok(match (self, output) {
            (Claim::Implies(pre, _), _) if !Program::new(pre).holds(input)? => true,
            (Claim::Implies(..), None) => false,
            (Claim::Implies(_, post), Some(output)) if post.target.is_some() => {
                Program::new(post).evaluate_run(input, output)?.is_true()
            }
            (Claim::Implies(_, post), Some(output)) => Program::new(post).holds(&output.model)?,
            (Claim::And(both), _) => both[0].holds(input, output)? && both[1].holds(input, output)?,
            (Claim::Or(both), _) => both[0].holds(input, output)? || both[1].holds(input, output)?,
            (Claim::Not(claim), _) => !claim.holds(input, output)?,
        })
    }

    /// Whether it holds of an input, on which this runs a chain.
    pub fn check(&self, chain: &Chain, input: &Model) -> Result<bool> {
        match chain.attempt(input) {
            Err(failure) if !failure.kind.is_fault() => Err(failure.into()),
            run => self.holds(input, run.ok().as_ref()),
        }
    }
}

impl Inputs {
    /// Those for which a claim is `truth`.
    pub fn deciding(&self, claim: &Claim, truth: bool) -> Result<Finder> {
        let start = Instant::now();
        let carry = |pre: &Query, post: &Query| {
            Ok(self.unsettled(pre, &dynamic::precondition(&self.chain, post)?, start))
        };
        Ok(self.requiring(claim, truth, &claim.carried(truth, &carry)?))
    }

    /// The same, given the constraint that holds of them.
    fn requiring(&self, claim: &Claim, truth: bool, constraint: &Query) -> Finder {
        let name = if truth { "the contract" } else { "the negation of the contract" };
        let finder = self.finder.clone().or_empty().require(name, constraint);
        let (claim, chain) = (claim.clone(), self.chain.clone().limited(Limits::REPLAY));
        finder.confirming(move |input| claim.check(&chain, input).is_ok_and(|holds| holds == truth))
    }

    /// A conjunction without the conjuncts that are quickly proved of the inputs that meet a
    /// precondition. All but the last tend to say that one rule does not fail. Each is easy alone, and
    /// together they would bring every rule into the question.
    fn unsettled(&self, pre: &Query, whole: &Query, start: Instant) -> Query {
        let (conjuncts, settings) = (whole.body.operands_of(Op::And), self.finder.settings());
        let finder = self.finder.clone().or_empty().require("the precondition", pre);
        let are_settled = |conjuncts: &[&Expr]| {
            let timeout = (settings.timeout / 2).saturating_sub(start.elapsed());
            let body = Expr::all(conjuncts.iter().copied().cloned());
            let effort = settings.effort / 10.0;
            let brief = finder.clone().with(Settings { timeout, effort, ..settings });
            !timeout.is_zero()
                && brief.require("conjuncts", &Query { body, ..whole.clone() }.pruned().negated()).refute()
                    == Ok(Ok(()))
        };
        let (checks, last) = conjuncts.split_at(conjuncts.len() - 1);
        let doubtful = checks.par_chunks(TOGETHER).filter(|batch| batch.len() == 1 || !are_settled(batch));
        let open = doubtful.flatten().filter(|conjunct| !are_settled(&[conjunct])).chain(last);
        let open: Vec<Expr> = open.map(|&conjunct| conjunct.clone()).collect();
        Query { body: Expr::all(open), ..whole.clone() }.pruned()
    }

    /// The whole question whether a claim holds of them all, in SMT-LIB. `unsat` means that it does.
    pub fn to_smt_lib(&self, claim: &Claim) -> Result<String> {
        let broken = claim.on_input(&self.chain, false)?;
        Ok(self.finder.clone().or_empty().require("the negation of the contract", &broken).to_smt_lib()?)
    }

    /// Whether a claim holds of them all. A construct that has no backward translation leaves it unknown.
    pub fn prove(&self, claim: &Claim) -> Result<Verdict<Model>> {
        let start = Instant::now();
        let Claim::Implies(pre, post) = claim else {
            return Ok(found_by(self.deciding(claim, false))?.into());
        };
        let whole = match dynamic::precondition(&self.chain, post) {
            Ok(whole) => whole,
            Err(error) => return Ok(found_by(Err(error))?.into()),
        };
        // Mostly only the last conjunct stays, so that question is put while the others are being settled.
        let last = whole.body.operands_of(Op::And).pop().unwrap_or(&whole.body).clone();
        let (hoped, withdrawn) =
            (Query { body: last, ..whole.clone() }.pruned(), Arc::<AtomicBool>::default());
        let breaking = |open: &Query| -> Result<Finder> {
            Ok(self.requiring(claim, false, &claim.carried(false, &|_, _| Ok(open.clone()))?))
        };
        let (open, early) = std::thread::scope(|scope| {
            let early =
                scope.spawn(|| found_by(breaking(&hoped).map(|finder| finder.until(withdrawn.clone()))));
            let open = Some(self.unsettled(pre, &whole, start)).filter(|open| *open != hoped);
            withdrawn.store(open.is_some(), Ordering::Relaxed);
            (open, early.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        Ok(open.map_or(early, |open| found_by(breaking(&open)))?.into())
    }
}

/// What a finder finds. If there is none because of a construct beyond the analyses, that is the outcome.
pub(super) fn found_by(finder: Result<Finder>) -> Result<Outcome<Model>> {
    match finder {
        Err(Error::Backward(unsupported)) => Ok(Outcome::Unknown(unsupported.to_string())),
        finder => Ok(finder?.find()?),
    }
}

/// What a transformation from `S` to `T` promises. [`contract!`](crate::contract) declares one.
pub struct Contract<S, T> {
    claim: Claim,
    models: PhantomData<fn(S) -> T>,
}

impl<S, T> Clone for Contract<S, T> {
    fn clone(&self) -> Self {
        Contract::of(self.claim.clone())
    }
}

impl<S, T> fmt::Debug for Contract<S, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.claim.fmt(f)
    }
}

impl<S, T> Contract<S, T> {
    fn of(claim: Claim) -> Self {
        Contract { claim, models: PhantomData }
    }

    /// Its untyped form.
    pub fn claim(&self) -> &Claim {
        &self.claim
    }

    /// The contract that holds of an input if both do.
    pub fn and(&self, other: &Self) -> Self {
        Contract::of(Claim::And([self.claim.clone(), other.claim.clone()].into()))
    }

    /// The contract that holds of an input if either does.
    pub fn or(&self, other: &Self) -> Self {
        Contract::of(Claim::Or([self.claim.clone(), other.claim.clone()].into()))
    }

    /// The contract that holds of an input if this one does not.
    pub fn not(&self) -> Self {
        Contract::of(Claim::Not(self.claim.clone().into()))
    }

    /// The contract that holds of an input unless this one does and the other does not.
    pub fn implies(&self, other: &Self) -> Self {
        self.not().or(other)
    }
}

impl<S: Models, T: Models> Contract<S, T> {
    /// If `pre` holds of the input, then the run succeeds and `post` holds.
    pub fn new(pre: &Constraint<S>, post: &impl Postcondition<S, T>) -> Self {
        Contract::of(Claim::Implies(pre.query().clone(), post.as_query().clone()))
    }

    /// The run succeeds and `post` holds, on every input.
    pub fn always(post: &impl Postcondition<S, T>) -> Self {
        Contract::new(&Constraint::always(), post)
    }

    /// Whether it holds of one run.
    pub fn holds(&self, input: &S, output: &Output<T>) -> Result<bool> {
        self.claim.holds(
            &input.to_dynamic(),
            Some(&Output { model: output.model.to_dynamic().into_owned(), trace: output.trace.clone() }),
        )
    }
}
