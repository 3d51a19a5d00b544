//! Every way in which a run can go wrong, each with an input that shows it.

use super::faults::Question;
use super::linter::Linter;
use super::{Fault, Inputs, Outcome};
use crate::Result;
use crate::counted;
use crate::dynamic::{Limits, Model, Place};
use backchain_engine::Failure;
use backchain_solver::Cause;
use rayon::prelude::*;
use std::fmt;

/// How many questions get their brief try between one report of findings and the next.
const BATCH: usize = 32;

/// How much a [`LintFinding`] matters.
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
pub struct LintFinding<M> {
    /// How much it matters.
    pub severity: Severity,
    /// Its kind; `None` for a multiplicity or an invariant of the step's target, and for a whole step
    /// that cannot be analysed.
    pub fault: Option<Fault>,
    /// The index of the step. That of a printer comes after the last.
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

impl<M> fmt::Display for LintFinding<M> {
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
    pub findings: Vec<LintFinding<M>>,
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
    /// How many findings have a severity.
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }

    /// One line with those numbers.
    pub fn summary(&self) -> String {
        let [faults, undecided, warnings] =
            [Severity::Fault, Severity::Undecided, Severity::Warning].map(|each| self.count(each));
        let (faults, warnings) = (counted(faults, "fault"), counted(warnings, "warning"));
        format!("{faults}, {undecided} undecided, {warnings}; {} proved impossible", self.proved)
    }

    /// Whether every fault is proved impossible. There may be warnings.
    pub fn is_clean(&self) -> bool {
        self.findings.iter().all(|finding| finding.severity == Severity::Warning)
    }

    /// The same with each model replaced.
    pub fn try_map<N>(self, convert: impl Fn(M) -> Result<N>) -> Result<Lint<N>> {
        let findings = self.findings.into_iter().map(
            |LintFinding { severity, fault, step, description, place, outcome, failure }| {
                let outcome = outcome.try_map(&convert)?;
                Ok(LintFinding { severity, fault, step, description, place, outcome, failure })
            },
        );
        Ok(Lint { findings: findings.collect::<Result<_>>()?, proved: self.proved })
    }
}

impl Inputs {
    /// Looks for each fault of each step that one of these inputs can reach. A fault that can happen
    /// only along with one that is listed before it is left out.
    pub fn lint(&self) -> Result<Lint<Model>> {
        self.lint_with(|_| Ok(()))
    }

    /// The same, and tells a function of each finding as soon as it is settled. Each question gets a brief try
    /// before any gets a thorough one, so the easy findings come first.
    pub fn lint_with(&self, mut tell: impl FnMut(&LintFinding<Model>) -> Result<()>) -> Result<Lint<Model>> {
        let samples = self.samples([]);
        let linter = Linter::new(self, &samples)?;
        linter.try_samples();
        let (count, mut findings) = (linter.questions.len(), Vec::new());
        let (mut is_open, mut pending) = (vec![true; count], Vec::from_iter(0..count));
        for is_thorough in [false, true] {
            let was_open = is_open.clone();
            let batch = if is_thorough { rayon::current_num_threads() } else { BATCH };
            let mut rest = &std::mem::take(&mut pending)[..];
            while !rest.is_empty() {
                // Once the time is up, no question takes any.
                let batch =
                    if self.finder.unlimited_control().cause().is_some() { rest.len() } else { batch };
                let batch = rest.split_off(..batch.min(rest.len())).unwrap_or_default();
                let ask = |&index: &usize| linter.ask(index, is_thorough.then_some(&was_open));
                let outcomes: Vec<_> = batch.par_iter().with_max_len(1).map(ask).collect::<Result<_>>()?;
                for (&index, outcome) in batch.iter().zip(outcomes) {
                    let question = &linter.questions[index];
                    let outcome = match outcome {
                        Outcome::Impossible if !linter.can_audit() => {
                            Outcome::Unknown(self.finder.control().undecided("the audit was cut short"))
                        }
                        outcome => outcome,
                    };
                    is_open[index] = !matches!(outcome, Outcome::Impossible);
                    let severity = match (&outcome, question.fault) {
                        (Outcome::Impossible, Some(Fault::Idle)) => Severity::Warning,
                        (Outcome::Impossible, _) | (Outcome::Found(_), Some(Fault::Idle)) => continue,
                        (Outcome::Found(_), _) => Severity::Fault,
                        _ if !is_thorough => {
                            pending.push(index);
                            continue;
                        }
                        (_, Some(Fault::Idle)) => continue,
                        _ => Severity::Undecided,
                    };
                    let finding = self.finding(question, severity, outcome);
                    if severity == Severity::Warning {
                        linter.audit(&is_open)?;
                    }
                    tell(&finding)?;
                    findings.push((index, finding));
                }
            }
        }
        linter.audit(&is_open)?;
        findings.sort_by_key(|(index, _)| *index);
        let proved = linter
            .questions
            .iter()
            .zip(is_open)
            .filter(|(each, is_open)| !is_open && each.fault != Some(Fault::Idle));
        let mut lint =
            Lint { findings: findings.into_iter().map(|(_, each)| each).collect(), proved: proved.count() };
        if lint.count(Severity::Fault) == 0
            && let Some(emptiness) = self.emptiness(&samples)?
        {
            let finding = LintFinding {
                severity: Severity::Undecided,
                fault: Some(Fault::Idle),
                step: 0,
                description: "the rules have inputs".into(),
                place: None,
                outcome: Outcome::Unknown(Cause::NoInput.explained(emptiness)),
                failure: None,
            };
            tell(&finding)?;
            lint.findings.insert(0, finding);
        }
        Ok(lint)
    }

    fn finding(
        &self,
        question: &Question,
        severity: Severity,
        outcome: Outcome<Model>,
    ) -> LintFinding<Model> {
        let chain =
            self.chain.first(question.step + 1).unwrap_or_else(|| self.chain.clone()).limited(Limits::REPLAY);
        let failure = outcome
            .model()
            .and_then(|input| chain.run_lenient(input).and_then(|_| chain.attempt_whole(input)).err());
        let Question { fault, step, description, place, .. } = question;
        LintFinding {
            severity,
            fault: *fault,
            step: *step,
            description: description.clone(),
            place: place.clone(),
            outcome,
            failure,
        }
    }
}
