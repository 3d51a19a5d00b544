//! Every way in which a run can go wrong, each with an input that shows it.

use super::contract::found_by;
use super::{Control, Fault, Finder, Inputs, Outcome, requirements};
use crate::dynamic::{Backward, Chain, Limits, Model, Place, Query};
use crate::plural::counted;
use crate::{Failure, Result};
use backchain_backward::Obligation;
use backchain_lang::core::Expr;
use std::collections::HashSet;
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
    /// Its kind; `None` for a multiplicity or an invariant of the step's target, and for a whole step
    /// that cannot be analysed.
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
    /// How many faults were proved impossible, except along with a finding before them.
    pub proved: usize,
}

/// Each finding, and then how many there are.
impl<M> fmt::Display for Lint<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.findings.iter().try_for_each(|finding| writeln!(f, "{finding}"))?;
        f.write_str(&self.summary())
    }
}

impl<M> Lint<M> {
    pub(crate) fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }

    pub(crate) fn summary(&self) -> String {
        let [faults, undecided, warnings] =
            [Severity::Fault, Severity::Undecided, Severity::Warning].map(|each| self.count(each));
        let (faults, warnings) = (counted(faults, "fault"), counted(warnings, "warning"));
        format!("{faults}, {undecided} undecided, {warnings}; {} proved impossible", self.proved)
    }

    /// Whether every fault is proved impossible. There may be warnings.
    pub fn is_clean(&self) -> bool {
        self.findings.iter().all(|finding| finding.severity == Severity::Warning)
    }

    pub(super) fn try_map<N>(self, convert: impl Fn(M) -> Result<N>) -> Result<Lint<N>> {
        let findings = self.findings.into_iter().map(
            |Finding { severity, fault, step, description, place, outcome, failure }| {
                let outcome = outcome.try_map(&convert)?;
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
        let inputs = Inputs { finder: self.finder.clone().or_empty(), ..self.clone() };
        let mut lint = Lint { findings: Vec::new(), proved: 0 };
        for (step, chain) in (0..).map_while(|step| Some((step, self.chain.first(step + 1)?))) {
            let mut linter =
                Linter { inputs: &inputs, step, chain: chain.limited(Limits::REPLAY), lint: &mut lint };
            linter.rules()?;
            linter.target()?;
        }
        Ok(lint)
    }
}

/// Looks at one step.
struct Linter<'a> {
    inputs: &'a Inputs,
    step: usize,
    /// The chain up to this step, and with it.
    chain: Chain,
    lint: &'a mut Lint<Model>,
}

impl Linter<'_> {
    /// Looks for an input on which, after some steps, a constraint is not `true` although another is.
    fn breaking(
        &self,
        steps: usize,
        (constraint, given): (&Query, Option<&Query>),
        narrow: impl FnOnce(Finder) -> Finder,
    ) -> Result<Outcome<Model>> {
        if constraint.body == Expr::boolean(true) {
            return Ok(Outcome::Impossible);
        } else if Control::is_interrupted() {
            return Ok(Outcome::Unknown("it was interrupted".into()));
        }
        let broken = constraint.negated();
        let wanted = given.map(|given| given.and(&broken)).unwrap_or(broken);
        found_by(self.inputs.reaching(steps, "the fault", &wanted).map(narrow))
    }

    fn note(&mut self, fault: Option<Fault>, what: String, place: Option<Place>, outcome: Outcome<Model>) {
        let severity = match (&outcome, fault) {
            (Outcome::Impossible, Some(Fault::Idle)) => Severity::Warning,
            (Outcome::Impossible, _) => return self.lint.proved += 1,
            (Outcome::Found(_), _) => Severity::Fault,
            _ => Severity::Undecided,
        };
        let (step, failure) =
            (self.step, outcome.model().and_then(|input| self.chain.run_lenient(input).err()));
        self.lint.findings.push(Finding {
            severity,
            fault,
            step,
            description: what,
            place,
            outcome,
            failure,
        });
    }

    fn rules(&mut self) -> Result<()> {
        let (step, transformation) = (self.step, self.chain.steps()[self.step].closed()?);
        let obligations = match Backward::obligations(&transformation) {
            Ok(obligations) => obligations,
            Err(unsupported) => {
                let what = format!("`{}` can fail", transformation.module.name);
                self.note(None, what, None, Outcome::Unknown(unsupported.to_string()));
                return Ok(());
            }
        };
        let (idle, faults): (Vec<_>, Vec<_>) =
            obligations.into_iter().partition(|obligation| obligation.fault == Fault::Idle);
        // An obligation has its meaning only where those before it hold, and most hold everywhere.
        let mut earlier = None::<Query>;
        for Obligation { fault, place, description, constraint, .. } in faults {
            let chain = self.chain.clone();
            let shows_it = move |input: &Model| match chain.attempt(input) {
                Ok(output) => {
                    fault == Fault::Unresolved && output.trace.unresolved().any(|each| each.step == step)
                }
                Err(failure) => fault != Fault::Unresolved && failure.kind.is_fault(),
            };
            let outcome =
                self.breaking(step, (&constraint, earlier.as_ref()), |finder| finder.confirming(shows_it))?;
            if !matches!(outcome, Outcome::Impossible) && fault != Fault::Unresolved {
                let both = earlier.map(|earlier| earlier.and(&constraint));
                earlier = both.or(Some(constraint));
            }
            self.note(Some(fault), description, Some(place), outcome);
        }
        let mut fired = HashSet::new();
        for (rule, Obligation { place, constraint, .. }) in transformation.module.rules.iter().zip(idle) {
            if fired.contains(&rule.name) {
                continue;
            }
            match self.breaking(step, (&constraint, None), Finder::rough)? {
                Outcome::Impossible => {
                    let what = format!("`{}` can never fire", rule.name);
                    self.note(Some(Fault::Idle), what, Some(place), Outcome::Impossible)
                }
                Outcome::Found(input) if let Ok(output) = self.chain.attempt(&input) => {
                    let rules = output.trace.timings().skip(step).flat_map(|(_, rules)| rules);
                    fired.extend(rules.filter(|each| each.firings > 0).map(|each| each.rule.clone()));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn target(&mut self) -> Result<()> {
        let target = self.chain.target().clone();
        let name = self.chain.steps()[self.step].name().clone();
        let breaks = |what: &str| format!("the output of `{name}` breaks this: {what}");
        for (reason, requirement) in requirements(&target) {
            let outcome = self.breaking(self.step + 1, (&requirement, None), |finder| finder)?;
            self.note(None, breaks(&reason.description), reason.place, outcome);
        }
        for invariant in target.unapplied.iter().filter(|each| !each.is_feature) {
            let outcome = Outcome::Unknown(format!("it does not type-check: {}", invariant.reason));
            let what = breaks(&format!("the invariant `{}`", invariant.name));
            self.note(None, what, Some(invariant.place.clone()), outcome);
        }
        Ok(())
    }
}
