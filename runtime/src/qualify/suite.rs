//! Chooses few tests among many, makes each as small as its purpose allows, and packs small ones together.

use super::edits::{bypassing, joined, without};
use super::goals::Goal;
use super::subject::{Run, Subject};
use crate::Result;
use crate::dynamic::Model;
use rayon::prelude::*;
use std::collections::BTreeSet;

/// How many other objects are tried as the new end of the references to one that is deleted.
const BYPASSES: usize = 3;

/// Where a test comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Origin {
    /// The user.
    Given,
    /// An earlier campaign.
    Kept,
    /// This campaign.
    Generated,
}

pub struct Test {
    /// That of its file, if it has one already.
    pub name: Option<String>,
    pub origin: Origin,
    pub run: Run,
    pub achieved: BTreeSet<Goal>,
}

impl Test {
    fn failures(&self) -> impl Iterator<Item = &Goal> {
        self.achieved.iter().filter(|goal| matches!(goal, Goal::Fail(_)))
    }

    fn passes(&self) -> bool {
        self.failures().next().is_none()
    }

    fn size(&self) -> usize {
        self.run.input().len()
    }
}

pub struct Suite<'s> {
    subject: &'s Subject<'s>,
    goals: Vec<Goal>,
    pub tests: Vec<Test>,
}

impl<'s> Suite<'s> {
    pub fn new(subject: &'s Subject<'s>) -> Self {
        Suite { subject, goals: subject.goals(), tests: Vec::new() }
    }

    pub fn measured(&self, name: Option<String>, origin: Origin, run: Run) -> Test {
        Test { name, origin, achieved: self.subject.achieved(&run, &self.goals), run }
    }

    /// What the tests at some indexes achieve and no other does. What a passing test achieves, a failing
    /// one does not replace.
    fn resting_on(&self, indexes: &[usize]) -> Vec<Goal> {
        let all_pass = indexes.iter().all(|&index| self.tests[index].passes());
        let others = self
            .tests
            .iter()
            .enumerate()
            .filter(|(index, test)| !indexes.contains(index) && (test.passes() || !all_pass));
        let others: Vec<&Test> = others.map(|(_, test)| test).collect();
        let own: BTreeSet<&Goal> = indexes.iter().flat_map(|&index| &self.tests[index].achieved).collect();
        own.into_iter()
            .filter(|goal| !others.iter().any(|other| other.achieved.contains(goal)))
            .cloned()
            .collect()
    }

    /// Adds the candidates that are needed for all that they achieve: first the tests of an earlier
    /// campaign, and passing ones before failing ones.
    pub fn choose(&mut self, mut candidates: Vec<Test>) {
        let mut achieved: BTreeSet<Goal> = self.tests.iter().flat_map(|test| test.achieved.clone()).collect();
        loop {
            let merits = candidates.iter().enumerate().filter_map(|(index, test)| {
                let gain = test.achieved.difference(&achieved).count();
                let merit = (
                    test.origin == Origin::Kept,
                    test.passes(),
                    gain,
                    std::cmp::Reverse((test.size(), index)),
                );
                (gain > 0).then_some((merit, index))
            });
            let Some((_, best)) = merits.max() else { break };
            achieved.extend(candidates[best].achieved.clone());
            self.tests.push(candidates.remove(best));
        }
        self.drop_redundant();
    }

    fn drop_redundant(&mut self) {
        for index in (0..self.tests.len()).rev() {
            if self.tests[index].origin != Origin::Given && self.resting_on(&[index]).is_empty() {
                self.tests.remove(index);
            }
        }
    }

    /// The run of a model, if it achieves some goals and fails no oracle that `like` passes. A goal that
    /// it misses moves to the front, to be tried first the next time.
    fn serving(&self, model: &Model, goals: &mut [Goal], like: &Test) -> Option<Run> {
        let run = self.subject.run_saved(model)?;
        if let Some(missed) = goals.iter().position(|goal| !self.subject.achieves(&run, goal)) {
            goals[..=missed].rotate_right(1);
            return None;
        }
        self.subject.achieved(&run, &[]).is_subset(&like.achieved).then_some(run)
    }

    /// Deletes objects from a test for as long as it achieves what no other does.
    fn shrink(&mut self, index: usize) {
        let (test, mut goals, mut best) = (&self.tests[index], self.resting_on(&[index]), None::<Run>);
        let (mut next, mut idle) = (0, 0);
        loop {
            let model = best.as_ref().unwrap_or(&test.run).input();
            if idle >= model.len() {
                break;
            }
            let object = crate::ObjId((next % model.len()) as u32);
            let smaller =
                std::iter::once(without(model, object)).chain(bypassing(model, object).take(BYPASSES));
            let found = smaller
                .filter(|each| !each.is_empty())
                .find_map(|each| self.serving(&each, &mut goals, test));
            match found {
                Some(run) => (best, idle) = (Some(run), 0),
                None => (next, idle) = (next + 1, idle + 1),
            }
        }
        if let Some(run) = best {
            self.tests[index] = self.measured(None, Origin::Generated, run);
        }
    }

    /// One test that can take the place of two.
    fn packed(&self, first: usize, second: usize) -> Option<Run> {
        let (a, b, varier) = (&self.tests[first], &self.tests[second], &self.subject.varier);
        let is_free = |test: &Test| test.origin == Origin::Generated && test.passes();
        if !is_free(a) || !is_free(b) || a.size() + b.size() > varier.objects {
            return None;
        }
        let mut goals = self.resting_on(&[first, second]);
        let ways = [(true, ""), (true, "b"), (false, ""), (false, "b")].into_iter();
        let mut models =
            ways.filter_map(|(one_root, suffix)| joined(a.run.input(), b.run.input(), one_root, suffix));
        models.find_map(|model| {
            let model =
                varier.repaired(model, &mut fastrand::Rng::with_seed(self.subject.campaign.settings.seed))?;
            self.serving(&model, &mut goals, a)
        })
    }

    /// Shrinks and packs the new tests. Whatever the suite achieved, it still does.
    pub fn reduce(&mut self) -> Result<()> {
        let count = self.tests.len();
        for index in (0..count).rev() {
            super::expect_no_interrupt()?;
            self.subject.campaign.show("shrinking tests", count - index, count);
            if self.tests[index].origin == Origin::Generated {
                self.shrink(index);
            }
        }
        self.drop_redundant();
        for second in (1..self.tests.len()).rev() {
            super::expect_no_interrupt()?;
            let packed =
                (0..second).into_par_iter().find_map_last(|first| Some((first, self.packed(first, second)?)));
            if let Some((first, run)) = packed {
                self.tests.remove(second);
                self.tests[first] = self.measured(None, Origin::Generated, run);
                self.shrink(first);
            }
        }
        self.drop_redundant();
        Ok(())
    }
}
