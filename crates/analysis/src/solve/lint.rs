//! Every way in which a run can go wrong, each with an input that shows it.

use super::faults::Question;
use super::findings::Gatherer;
use super::linter::{Linter, Try};
use super::{Fault, Inputs, Lint, LintFinding, Outcome, Severity};
use crate::Result;
use crate::dynamic::{Limits, Model, Query, Step};
use backchain_solver::Cause;
use rayon::prelude::*;

/// How many questions get their brief try side by side.
const BATCH: usize = 32;

/// One run of `lint`.
struct Session<'s> {
    inputs: &'s Inputs,
    linter: &'s Linter<'s>,
    /// By question, whether it is unproved so far.
    is_open: Vec<bool>,
    gatherer: Gatherer<'s, Model>,
}

impl Session<'_> {
    /// Asks some questions, and gives those that are left for a harder try. `after` is called after each batch.
    fn ask(
        &mut self,
        mut rest: &[usize],
        how: Try<'_>,
        mut after: impl FnMut(&mut Gatherer<'_, Model>) -> Result<()>,
    ) -> Result<Vec<usize>> {
        let (&Session { inputs, linter, .. }, mut pending) = (&*self, Vec::new());
        let is_thorough = matches!(how, Try::Thorough(_));
        while !rest.is_empty() {
            // Once the time is up, no question takes any.
            let batch = match inputs.finder.unlimited_control().cause() {
                Some(_) => rest.len(),
                None if is_thorough => rayon::current_num_threads(),
                None => BATCH,
            };
            let batch = rest.split_off(..batch.min(rest.len())).unwrap_or_default();
            let ask = |&index: &usize| match &linter.questions[index] {
                // What running such a step shows has been listed, and it may fail in other ways.
                whole @ Question { safe: Err(why), .. } if whole.is_whole_step() => {
                    Ok(Outcome::Unknown(Cause::Unsupported.explained(why)))
                }
                _ => linter.ask(index, how),
            };
            let outcomes: Vec<_> = batch.par_iter().with_max_len(1).map(ask).collect::<Result<_>>()?;
            let mut found = Vec::new();
            for (&index, outcome) in batch.iter().zip(outcomes) {
                let question = &linter.questions[index];
                let outcome = match outcome {
                    Outcome::Impossible if !linter.can_audit() => {
                        Outcome::Unknown(inputs.finder.control().undecided("the audit was cut short"))
                    }
                    outcome => outcome,
                };
                self.is_open[index] = !matches!(outcome, Outcome::Impossible);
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
                found.push((question, severity, outcome));
            }
            let findings = found
                .into_par_iter()
                .map(|(question, severity, outcome)| inputs.finding(question, severity, outcome));
            findings.collect::<Vec<_>>().into_iter().for_each(|finding| self.gatherer.add(finding));
            after(&mut self.gatherer)?;
        }
        Ok(pending)
    }
}

impl Inputs {
    /// What the types alone show. That needs no solver, and is the start of every [`lint`](Inputs::lint).
    pub fn lint_types(&self) -> Lint<Model> {
        let mut gatherer = self.gatherer();
        _ = gatherer.tell(|_| true, &mut |_| Ok(()));
        Lint { findings: gatherer.finish(), proved: 0, assumed: Vec::new() }
    }

    fn gatherer(&self) -> Gatherer<'_, Model> {
        let steps = || self.chain.steps().iter().map(Step::transformation);
        let mut gatherer = Gatherer::new(steps());
        for (index, step) in steps().enumerate() {
            let warnings = step.module.notes.warnings.iter().cloned();
            warnings.for_each(|warning| gatherer.add(LintFinding::of_warning(index, warning)));
        }
        gatherer
    }

    /// Looks for each fault of each step that one of these inputs can reach, if it meets the preconditions that the
    /// first step states. A fault that can happen only along with one that is listed before it is left out.
    pub fn lint(&self) -> Result<Lint<Model>> {
        self.lint_with(|_| Ok(()))
    }

    /// The same, and tells a function of each finding: of failing runs as they are settled, and then of the rest. Each
    /// question gets a brief try before any gets a thorough one. The result may add to the `also` of what was told.
    pub fn lint_with(&self, mut tell: impl FnMut(&LintFinding<Model>) -> Result<()>) -> Result<Lint<Model>> {
        let stated = &self.chain.steps()[0].transformation().module.notes.assumptions;
        let finder = stated.iter().fold(self.finder.clone(), |finder, each| {
            let plain = Query::new(self.chain.source().schema.clone(), each.body.clone());
            finder.require(
                &format!("the precondition at {}", each.place),
                &Query { defs: each.defs.clone(), ..plain },
            )
        });
        let inputs = Inputs { finder, ..self.clone() };
        let samples = inputs.samples([]);
        let linter = Linter::new(&inputs, &samples)?;
        linter.try_samples();
        let (questions, gatherer) = (&linter.questions, inputs.gatherer());
        let mut session =
            Session { inputs: &inputs, linter: &linter, is_open: vec![true; questions.len()], gatherer };
        let is_fault = |finding: &LintFinding<Model>| finding.severity == Severity::Fault;
        let is_failing = |finding: &LintFinding<Model>| is_fault(finding) && finding.fails_run();
        let (failing, others): (Vec<_>, Vec<_>) =
            (0..questions.len()).partition(|&index| questions[index].fails_run());
        for (question, input) in linter.shown_by_running() {
            session.gatherer.add(inputs.finding(&question, Severity::Fault, Outcome::Found(input)));
        }
        let failing = session.ask(&failing, Try::Brief, |_| Ok(()))?;
        session.gatherer.tell(is_failing, &mut tell)?;
        let others = session.ask(&others, Try::Brief, |_| Ok(()))?;
        let failing = session.ask(&failing, Try::Steered, |gatherer| gatherer.tell(is_failing, &mut tell))?;
        let others = session.ask(&others, Try::Steered, |_| Ok(()))?;
        let was_open = session.is_open.clone();
        session.ask(&failing, Try::Thorough(&was_open), |gatherer| gatherer.tell(is_failing, &mut tell))?;
        session.gatherer.tell(is_fault, &mut tell)?;
        session.ask(&others, Try::Thorough(&was_open), |gatherer| gatherer.tell(is_fault, &mut tell))?;
        let Session { is_open, mut gatherer, .. } = session;
        linter.audit(&is_open)?;
        if !gatherer.has(Severity::Fault)
            && let Some(emptiness) = inputs.emptiness(&samples)?
        {
            let question = Question::unasked(0, Some(Fault::Idle), None, "the rules have inputs".into());
            let outcome = Outcome::Unknown(Cause::NoInput.explained(emptiness));
            gatherer.add(inputs.finding(&question, Severity::Undecided, outcome));
        }
        if !gatherer.has(Severity::Undecided) {
            gatherer.add_unused_waivers();
        }
        gatherer.tell(|_| true, &mut tell)?;
        let is_proved = |(each, is_open): &(&Question, bool)| !is_open && each.fault != Some(Fault::Idle);
        Ok(Lint {
            findings: gatherer.finish(),
            proved: questions.iter().zip(is_open).filter(is_proved).count(),
            assumed: stated.iter().map(|each| each.place.clone()).collect(),
        })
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
        LintFinding {
            severity,
            fault: question.fault,
            warning: None,
            step: question.step,
            description: question.description.clone(),
            place: question.place.clone(),
            outcome,
            failure,
            also: Vec::new(),
            waiver: None,
        }
    }
}
