//! The audit that a campaign's proofs share: each open goal is tried on the same few hundred random inputs, by
//! the interpreter alone, before the solver is asked about it.

use super::goals::{Condition, Goal};
use super::questions::Answer;
use super::subject::{Effect, Run, Subject};
use super::suite::Test;
use backchain_analysis::dynamic::{Limits, Program, Query};
use backchain_analysis::solve::shared::Lemma;
use backchain_analysis::solve::{Contradiction, Samples, SolveError};
use backchain_analysis::{Error, Result};
use rayon::prelude::*;
use std::collections::BTreeMap;

pub struct Audit<'s> {
    subject: &'s Subject<'s>,
    runs: Vec<Run>,
    /// For each goal that one of those achieves, the index of the first that does.
    witnesses: BTreeMap<Goal, usize>,
}

/// The test that the model after some steps of a run meets a constraint; `None` where that cannot be told.
fn holds_after(step: usize, query: &Query) -> impl Fn(&Run) -> Option<bool> + Sync + use<> {
    let program = Program::new(query).limited(Limits::SAMPLE);
    move |run| program.holds(run.models.get(step)?).ok()
}

impl<'s> Audit<'s> {
    /// Tries some goals. There is no audit if the time runs out first.
    pub fn new(subject: &'s Subject<'s>, samples: &Samples, goals: &[Goal]) -> Option<Audit<'s>> {
        let has_time = || !subject.campaign.clock.ends_search();
        let runs =
            samples.models().par_iter().map(|input| has_time().then(|| subject.run_sample(input.clone())));
        let runs: Vec<Run> = runs.collect::<Option<_>>()?;
        let witness = |goal: &Goal| match goal {
            Goal::Meet(index)
                if let Condition::AtMost { necessary, .. } = &subject.requirements[*index].condition =>
            {
                let holds = holds_after(subject.requirements[*index].step, necessary);
                runs.iter().position(|run| has_time() && holds(run) == Some(true))
            }
            Goal::Kill(index) => {
                runs.iter().position(|run| has_time() && subject.effect(run, *index) == Effect::Killed)
            }
            _ => runs.iter().position(|run| has_time() && subject.achieves(run, goal)),
        };
        let witnesses = goals.par_iter().filter_map(|goal| Some((goal.clone(), witness(goal)?))).collect();
        has_time().then_some(Audit { subject, runs, witnesses })
    }

    /// A random input that achieves a goal.
    pub fn witness(&self, goal: &Goal) -> Option<&Run> {
        self.witnesses.get(goal).map(|&index| &self.runs[index])
    }

    /// Refuses a proof that no input achieves a goal, if one does.
    pub fn expect_impossible(&self, goal: &Goal) -> Result<()> {
        self.witness(goal)
            .map_or(Ok(()), |run| Err(contradiction(self.subject, run, self.subject.describe(goal))))
    }

    /// Refuses a proof of a lemma that some run breaks.
    pub fn expect_true(&self, lemma: &Lemma) -> Result<()> {
        let holds = holds_after(lemma.step, &lemma.query);
        match self.runs.iter().find(|run| holds(run) == Some(false)) {
            Some(run) => Err(contradiction(self.subject, run, &format!("a break of {}", lemma.query))),
            None => Ok(()),
        }
    }
}

/// Refuses each proof that a test contradicts. The search goes on after some proofs, and may come upon such a test.
pub fn expect_unachieved(
    subject: &Subject<'_>,
    answers: &BTreeMap<Goal, Answer>,
    tests: &[Test],
) -> Result<()> {
    for (goal, _) in answers.iter().filter(|(_, answer)| matches!(answer, Answer::Impossible(_))) {
        let is_stopped = |test: &Test| matches!(goal, Goal::Kill(index) if test.run.has_stopped(*index));
        if let Some(test) = tests.iter().find(|test| test.achieved.contains(goal) && !is_stopped(test)) {
            return Err(contradiction(subject, &test.run, subject.describe(goal)));
        }
    }
    Ok(())
}

/// The error for a run that does what was proved impossible.
pub fn contradiction(subject: &Subject<'_>, run: &Run, what: &str) -> Error {
    SolveError::from(Contradiction::new(
        subject.campaign.chain.source(),
        run.input(),
        &format!("\"{what}\""),
        "",
    ))
    .into()
}
