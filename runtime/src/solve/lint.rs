//! Every way in which a run can go wrong, each with an input that shows it.

use super::{Control, Fault, Inputs, Outcome, requirements};
use crate::dynamic::{Backward, Model, Place, Query};
use crate::{Failure, Result};
use backchain_backward::Obligation;
use backchain_lang::core::{Expr, Op};
use std::fmt;

/// How much a [`Finding`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// A rule can never fire.
    Warning,
    /// A fault was neither shown nor proved impossible.
    Undecided,
    /// An input shows a fault.
    Fault,
}

/// Something that may go wrong in one step.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding<M> {
    /// How much it matters.
    pub severity: Severity,
    /// Its kind; `None` for a multiplicity or an invariant of the step's target.
    pub fault: Option<Fault>,
    /// The index of the step.
    pub step: usize,
    /// What goes wrong.
    pub description: String,
    /// Where, if that is known.
    pub place: Option<Place>,
    /// The search for an input of the chain that shows it.
    pub outcome: Outcome<M>,
    /// How the run fails on that input, if it does.
    pub failure: Option<Failure>,
}

impl<M> fmt::Display for Finding<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.place.iter().try_for_each(|place| write!(f, "{place}: "))?;
        match self.severity {
            Severity::Warning => write!(f, "warning: {}", self.description),
            Severity::Undecided => write!(f, "undecided: whether {}\n  {}", self.description, self.outcome),
            Severity::Fault => {
                write!(f, "fault: {}", self.description)?;
                self.failure.iter().try_for_each(|failure| {
                    failure.to_string().lines().try_for_each(|line| write!(f, "\n  {line}"))
                })
            }
        }
    }
}

/// What `lint` has found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lint<M> {
    /// The findings, by step.
    pub findings: Vec<Finding<M>>,
    /// How many faults were proved impossible.
    pub proved: usize,
}

impl<M> Lint<M> {
    /// Whether every fault is proved impossible. There may be warnings.
    pub fn is_clean(&self) -> bool {
        self.findings.iter().all(|finding| finding.severity == Severity::Warning)
    }

    pub(super) fn try_map<N>(self, convert: impl Fn(M) -> Result<N>) -> Result<Lint<N>> {
        let findings = self.findings.into_iter().map(
            |Finding { severity, fault, step, description, place, outcome, failure }| {
                let outcome =
                    outcome.into_model().map_or_else(Ok, |input| convert(input).map(Outcome::Found))?;
                Ok(Finding { severity, fault, step, description, place, outcome, failure })
            },
        );
        Ok(Lint { findings: findings.collect::<Result<_>>()?, proved: self.proved })
    }
}

impl Inputs {
    /// Looks for each fault of each step that one of these inputs can reach. A fault that can happen
    /// only along with one that is listed before it is left out.
    pub fn lint(&self) -> Result<Lint<Model>> {
        let (mut lint, inputs) = (
            Lint { findings: Vec::new(), proved: 0 },
            Inputs { finder: self.finder.clone().or_empty(), ..self.clone() },
        );
        let search = |steps: usize, wanted: &Query, is_rough: bool| -> Result<Outcome<Model>> {
            if wanted.body == Expr::boolean(false) {
                return Ok(Outcome::Impossible);
            }
            let finder = inputs.reaching(steps, "the fault", wanted)?;
            Ok(if Control::is_interrupted() {
                Outcome::Unknown("it was interrupted".into())
            } else if is_rough {
                finder.rough().find()?
            } else {
                finder.find()?
            })
        };
        for (index, step) in self.chain.steps().iter().enumerate() {
            let mut note = |fault, description: String, place, outcome: Outcome<Model>| {
                let failure = outcome.model().and_then(|input| self.chain.first(index + 1)?.run(input).err());
                let severity = match (&outcome, fault == Some(Fault::Idle)) {
                    (Outcome::Impossible, true) => Severity::Warning,
                    (_, true) => return,
                    (Outcome::Impossible, false) => return lint.proved += 1,
                    (Outcome::Found(_), false) => Severity::Fault,
                    _ => Severity::Undecided,
                };
                lint.findings.push(Finding {
                    severity,
                    fault,
                    step: index,
                    description,
                    place,
                    outcome,
                    failure,
                });
            };
            // An obligation has its meaning only where those before it hold, and most hold everywhere.
            let mut earlier = Query::new(step.transformation().source.schema.clone(), Expr::boolean(true));
            for Obligation { fault, place, description, constraint, .. } in
                Backward::obligations(&step.closed()?)?
            {
                let broken = if constraint.body == Expr::boolean(true) {
                    Query { body: Expr::boolean(false), ..constraint.clone() }
                } else {
                    constraint.negated()
                };
                let is_alone = fault == Fault::Idle || broken.body == Expr::boolean(false);
                let outcome = search(
                    index,
                    &if is_alone { broken } else { earlier.combined(&broken, |a, b| a.with(Op::And, b)) },
                    fault == Fault::Idle,
                )?;
                if !matches!(outcome, Outcome::Impossible)
                    && !matches!(fault, Fault::Idle | Fault::Unresolved)
                {
                    earlier = earlier.combined(&constraint, |a, b| a.with(Op::And, b));
                }
                note(
                    Some(fault),
                    if fault == Fault::Idle {
                        description.replace("` fires", "` can never fire")
                    } else {
                        description
                    },
                    Some(place),
                    outcome,
                );
            }
            for (reason, requirement) in requirements(&step.transformation().target) {
                let description =
                    format!("the output of `{}` breaks this: {}", step.name(), reason.description);
                note(None, description, reason.place, search(index + 1, &requirement.negated(), false)?);
            }
        }
        Ok(lint)
    }
}
