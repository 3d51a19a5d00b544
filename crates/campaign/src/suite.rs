//! Chooses few tests among many, makes each as small as its purpose allows, and packs small ones together.

use super::expected::Regression;
use super::folder::sha256;
use super::goals::Goal;
use super::subject::{Run, Subject};
use backchain_analysis::Result;
use backchain_analysis::dynamic::{Format, Model};
use backchain_sample::{joined, shrunk};
use rayon::prelude::*;
use std::collections::{BTreeSet, HashSet};

/// If a step has very many rules, a test is tried with only so many others for being packed into one.
const PARTNERS: usize = 8;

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

/// What a test's expected output is called. That of a user's test ends in a hash of the input.
pub(super) fn stem(name: &str, origin: Origin, input: &Model) -> Result<String> {
    if origin != Origin::Given {
        return Ok(name.into());
    }
    let stem = std::path::Path::new(name).file_stem().unwrap_or_default().to_string_lossy();
    let stem: String =
        stem.chars().filter(|&c| c.is_alphanumeric() || c == '-' || c == '_').take(40).collect();
    Ok(format!("{stem}-{}", &sha256(input.to_text(Format::Xmi)?)[..8]))
}

pub struct Test {
    /// The name of its file, if it has one already.
    pub name: Option<String>,
    pub origin: Origin,
    pub run: Run,
    pub achieved: BTreeSet<Goal>,
    /// Whether it has been tried on every goal. If the time ran out first, it may achieve more.
    pub is_measured: bool,
    /// How its output differs from the expected one.
    pub regression: Option<Regression>,
}

impl Test {
    /// A new one, which is known to achieve some goals.
    pub fn generated(run: Run, achieved: BTreeSet<Goal>) -> Test {
        Test { name: None, origin: Origin::Generated, run, achieved, is_measured: false, regression: None }
    }

    /// A test of the user's, or of an earlier campaign. A regression counts as a goal of its own, so the test is kept.
    pub fn existing(
        subject: &Subject<'_>,
        name: String,
        origin: Origin,
        run: Run,
        regression: Option<Regression>,
    ) -> Test {
        let mut achieved = subject.achieved(&run, &[]);
        achieved.extend(regression.iter().map(|_| Goal::Fail(format!("the expected output of {name}"))));
        Test { name: Some(name), origin, regression, ..Test::generated(run, achieved) }
    }

    /// Whether it may be left out of the suite, if others achieve what it does.
    fn is_dispensable(&self) -> bool {
        self.origin == Origin::Generated || self.origin == Origin::Kept && self.is_measured
    }

    /// Whether it fails no oracle. A `Goal::Fail` sorts after every other goal.
    fn passes(&self) -> bool {
        !matches!(self.achieved.last(), Some(Goal::Fail(_)))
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

    /// A test that has been tried on every goal, as far as the time allows.
    pub fn measured(&self, mut test: Test) -> Test {
        let clock = self.subject.campaign.clock;
        test.achieved.extend(self.subject.achieved(&test.run, &[]));
        for goal in self.goals.iter().take_while(|_| !clock.ends_all()) {
            if !test.achieved.contains(goal) && self.subject.achieves(&test.run, goal) {
                test.achieved.insert(goal.clone());
            }
        }
        Test { is_measured: !clock.ends_all(), ..test }
    }

    /// A new test, which is known to achieve some goals. For a wide step, what else it does is left for the end.
    pub fn candidate(&self, run: Run, mut achieved: BTreeSet<Goal>) -> Test {
        if self.subject.is_wide() {
            achieved.extend(self.subject.achieved(&run, &[]));
            return Test::generated(run, achieved);
        }
        self.measured(Test::generated(run, achieved))
    }

    /// The goals that only the tests at some indexes achieve. If those tests all pass, a failing test does not count as
    /// another that achieves a goal.
    fn achieved_only_by(&self, indexes: &[usize]) -> Vec<Goal> {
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
    /// campaign, and passing ones before failing ones. Gives the others.
    pub fn choose(&mut self, mut candidates: Vec<Test>) -> Vec<Test> {
        self.tests.extend(candidates.extract_if(.., |test| !test.is_dispensable()));
        let mut gains =
            Vec::from_iter(candidates.iter().map(|test| Vec::from_iter(test.achieved.iter().cloned())));
        let mut achieved: HashSet<Goal> = self.tests.iter().flat_map(|test| test.achieved.clone()).collect();
        loop {
            gains.iter_mut().for_each(|own| own.retain(|goal| !achieved.contains(goal)));
            let merits = candidates.iter().enumerate().filter_map(|(index, test)| {
                let gain = gains[index].len();
                let merit = (
                    test.origin == Origin::Kept,
                    test.passes(),
                    gain,
                    std::cmp::Reverse((test.size(), index)),
                );
                (gain > 0).then_some((merit, index))
            });
            let Some((_, best)) = merits.max() else { break };
            achieved = HashSet::from_iter(gains.remove(best));
            self.tests.push(candidates.remove(best));
        }
        self.drop_redundant();
        candidates
    }

    fn drop_redundant(&mut self) {
        for index in (0..self.tests.len()).rev() {
            if self.tests[index].is_dispensable() && self.achieved_only_by(&[index]).is_empty() {
                self.tests.remove(index);
            }
        }
    }

    /// The run of a model, if it achieves some goals and fails no oracle that `like` passes. A goal that
    /// it misses moves to the front, to be tried first the next time.
    fn serving(&self, model: &Model, goals: &mut [Goal], like: &Test) -> Option<Run> {
        let is_late = || self.subject.campaign.clock.ends_all();
        let run = (!is_late()).then(|| self.subject.run_saved(model))??;
        if let Some(missed) = goals.iter().position(|goal| is_late() || !self.subject.achieves(&run, goal)) {
            goals[..=missed].rotate_right(1);
            return None;
        }
        self.subject.achieved(&run, &[]).is_subset(&like.achieved).then_some(run)
    }

    /// Deletes objects from a test for as long as it achieves what no other does.
    fn shrink(&mut self, index: usize) {
        let (test, mut goals) = (&self.tests[index], self.achieved_only_by(&[index]));
        if let Some(run) =
            shrunk(test.run.input(), Run::input, |smaller| self.serving(&smaller, &mut goals, test))
        {
            self.tests[index] = self.candidate(run, goals.into_iter().collect());
        }
    }

    fn may_pack(&self, first: usize, second: usize) -> bool {
        let (a, b) = (&self.tests[first], &self.tests[second]);
        let is_free = |test: &Test| test.origin == Origin::Generated && test.passes();
        a.size() + b.size() <= self.subject.varier.objects && is_free(a) && is_free(b)
    }

    /// One test that can take the place of two.
    fn packed(&self, first: usize, second: usize) -> Option<Test> {
        let (a, b, varier) = (&self.tests[first], &self.tests[second], &self.subject.varier);
        let mut goals = self.achieved_only_by(&[first, second]);
        let ways = [(true, ""), (true, "b"), (false, ""), (false, "b")].into_iter();
        let mut models =
            ways.filter_map(|(one_root, suffix)| joined(a.run.input(), b.run.input(), one_root, suffix));
        let run = models.find_map(|model| {
            let model =
                varier.repaired(model, &mut fastrand::Rng::with_seed(self.subject.campaign.settings.seed))?;
            self.serving(&model, &mut goals, a)
        })?;
        Some(Test::generated(run, goals.into_iter().collect()))
    }

    /// Shrinks and packs the new tests. Whatever the suite achieved, it still does.
    pub fn reduce(&mut self) -> Result<()> {
        let (count, clock) = (self.tests.len(), self.subject.campaign.clock);
        for index in (0..count).rev().take_while(|_| !clock.ends_all()) {
            self.subject.campaign.show("shrinking tests", count - index, count);
            if self.tests[index].origin == Origin::Generated {
                self.shrink(index);
            }
        }
        self.drop_redundant();
        let partners = if self.subject.is_wide() { PARTNERS } else { usize::MAX };
        for second in (1..self.tests.len()).rev().take_while(|_| !clock.ends_all()) {
            let partners = (0..second).rev().filter(|&first| self.may_pack(first, second)).take(partners);
            let partners = Vec::from_iter(partners).into_par_iter();
            let packed = partners.find_map_first(|first| Some((first, self.packed(first, second)?)));
            if let Some((first, test)) = packed {
                self.tests.remove(second);
                self.tests[first] = self.candidate(test.run, test.achieved);
                if !self.subject.is_wide() {
                    self.shrink(first);
                }
            }
        }
        let tests = std::mem::take(&mut self.tests);
        let measured = |test: Test| Ok(if test.is_measured { test } else { self.measured(test) });
        self.tests = self.subject.campaign.each("measuring the suite", tests, measured)?;
        self.drop_redundant();
        Ok(())
    }
}
