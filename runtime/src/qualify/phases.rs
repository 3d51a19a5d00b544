//! A campaign from start to end: measure, explore, ask the solver, reduce, and report.

use super::explore::Explorer;
use super::folder::{Folder, REPORTS, models_in, sha256};
use super::goals::Goal;
use super::identity::{hashes, identity};
use super::journal::Journal;
use super::lemmas::Lemma;
use super::questions::{Answer, Asker};
use super::subject::{Run, Subject};
use super::suite::{Suite, Test};
use super::{Campaign, Hashed, Origin, Rejected, Report};
use crate::dynamic::{Checker, Format, Model, Program};
use crate::{Error, Result};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

/// How many variations a random model is from the one before it.
const STRIDE: usize = 8;

/// A campaign under way.
struct Work<'s> {
    subject: &'s Subject<'s>,
    folder: Option<Folder>,
    journal: Journal,
    inputs: Vec<Hashed>,
    rejected: Vec<Rejected>,
    suite: Suite<'s>,
    /// The tests that may join the suite.
    candidates: Vec<Test>,
}

impl Campaign {
    /// Does the whole campaign, on every core. A test that fails is in the report, and is no error.
    pub fn run(&self) -> Result<Report> {
        let subject = self.subject()?;
        let mut work = Work::start(&subject)?;
        let answers = if self.settings.fills_gaps { work.fill(|_| true)? } else { BTreeMap::new() };
        let found = answers.values().filter_map(|answer| match answer {
            Answer::Found(text) => subject.run_text(text),
            _ => None,
        });
        work.propose(found.collect())?;
        if self.settings.fills_gaps {
            work.suite.choose(std::mem::take(&mut work.candidates));
            work.suite.reduce()?;
        } else if work.suite.tests.len() + work.candidates.len() + work.rejected.len() == 0 {
            return Err(Error::Usage("there are no tests to measure".into()));
        } else {
            work.suite.tests.append(&mut work.candidates);
        }
        let mut report = Report::new(&subject, work.suite.tests, &answers, work.inputs, work.rejected)?;
        work.folder.map(|folder| save(&mut report, folder)).transpose()?;
        Ok(report)
    }

    /// Does the share of the solver's work that falls to one of `count` shards, which count from 1, and
    /// says how many questions that was. A campaign that [merges](Campaign::merge) them all asks none.
    pub fn run_shard(&self, shard: usize, count: usize) -> Result<usize> {
        if !(1..=count).contains(&shard) || self.output.is_none() {
            return Err(Error::Usage(
                "a shard needs an output folder, and a number from 1 to the count of shards".into(),
            ));
        }
        let subject = self.subject()?;
        let mut work = Work::start(&subject)?;
        Ok(if self.settings.fills_gaps { work.fill(|number| number % count == shard - 1)?.len() } else { 0 })
    }

    /// Up to so many valid inputs from a random walk that no goal guides, to compare a suite with.
    pub fn random_inputs(&self, count: usize) -> Result<Vec<Model>> {
        let (subject, rng) = (self.subject()?, &mut fastrand::Rng::with_seed(self.settings.seed));
        let mut model = Model::new(self.chain.source().schema.clone());
        let tries = 0..count.saturating_mul(100 * STRIDE);
        let walk =
            tries.filter_map(|_| subject.varier.vary(&model, rng).inspect(|next| model = next.clone()));
        Ok(walk.skip(STRIDE).step_by(STRIDE).take(count).collect())
    }

    fn subject(&self) -> Result<Subject<'_>> {
        let module = &self.chain.steps()[0].transformation().module;
        let last = &self.chain.last().transformation().module;
        if module.inputs.len() > 1 || last.outputs.len() > 1 {
            return Err(Error::Usage(
                "a campaign needs a chain with one input model and one output model".into(),
            ));
        } else if !(self.settings.effort >= 0.0 && self.settings.effort.is_finite()) {
            return Err(Error::Usage("the effort must be a number that is not negative".into()));
        }
        self.show("deriving requirements and mutants", 0, 0);
        Subject::new(self)
    }

    /// Maps some items on every core, and shows how far that is.
    pub(super) fn each<A: Send, B: Send>(
        &self,
        doing: &str,
        items: Vec<A>,
        work: impl Fn(A) -> Result<B> + Sync,
    ) -> Result<Vec<B>> {
        let (done, total) = (AtomicUsize::new(0), items.len());
        self.show(doing, 0, total);
        let results = items.into_par_iter().with_max_len(1).map(|item| {
            super::expect_no_interrupt()?;
            work(item).inspect(|_| self.show(doing, done.fetch_add(1, Ordering::Relaxed) + 1, total))
        });
        results.collect()
    }

    /// A user's test, if it is a valid input.
    fn admitted(&self, checker: &Checker, model: Model) -> Result<Model, String> {
        if let Some(violation) = checker.violations(&model).map_err(|failure| failure.to_string())?.first() {
            return Err(violation.to_string());
        }
        match self.assumptions.iter().find(|(_, query)| Program::new(query).holds(&model) != Ok(true)) {
            Some((name, _)) => Err(format!("it breaks the assumption `{name}`")),
            None => Ok(model),
        }
    }

    /// The user's tests, each with its name, or with why it cannot be one.
    fn users_tests(&self, folder: Option<&Folder>) -> Result<Vec<(String, Result<Model, String>)>> {
        let mut paths =
            self.test_folders.iter().map(|each| models_in(each)).collect::<Result<Vec<_>>>()?.concat();
        paths.extend(folder.map(Folder::users_tests).transpose()?.into_iter().flatten());
        let mut seen = std::collections::HashSet::new();
        paths.retain(|path| {
            seen.insert(path.canonicalize().unwrap_or(path.clone()))
                && !folder.is_some_and(|folder| folder.has_written(path))
        });
        let loaded = paths.iter().map(|path| {
            let model = self.loader.model(self.chain.source().schema.clone(), path);
            (path.display().to_string(), model.map_err(|error| error.to_string()))
        });
        let (checker, given) = (
            Checker::new(self.chain.source()),
            self.tests.iter().map(|(name, model)| (name.clone(), Ok(model.clone()))),
        );
        Ok(given
            .chain(loaded)
            .map(|(name, model)| (name, model.and_then(|model| self.admitted(&checker, model))))
            .collect())
    }
}

impl<'s> Work<'s> {
    /// Measures the tests that there are.
    fn start(subject: &'s Subject<'s>) -> Result<Work<'s>> {
        let campaign = subject.campaign;
        let folder = campaign.output.as_deref().map(Folder::open).transpose()?;
        let (mut inputs, mut rejected, mut given, mut suite) =
            (hashes(subject), Vec::new(), Vec::new(), Suite::new(subject));
        for (name, model) in campaign.users_tests(folder.as_ref())? {
            match model
                .and_then(|model| Ok((model.to_text(Format::Xmi).map_err(|error| error.to_string())?, model)))
            {
                Ok((text, model)) => {
                    inputs.push(Hashed { name: format!("test {name}"), sha256: sha256(text) });
                    given.push((name, model));
                }
                Err(reason) => rejected.push(Rejected { name, reason }),
            }
        }
        let journal =
            Journal::open(&identity(subject, &inputs), campaign.output.as_deref(), &campaign.shards)?;
        suite.tests = campaign.each("running the given tests", given, |(name, model)| {
            let run = subject.run(model, true);
            Ok(match campaign.settings.fills_gaps {
                true => suite.measured(Some(name), Origin::Given, run),
                false => Test { name: Some(name), origin: Origin::Given, run, achieved: Default::default() },
            })
        })?;
        let earlier = folder.as_ref().map(Folder::earlier_tests).unwrap_or_default();
        let kept = campaign.each("running the earlier tests", earlier, |(name, text)| {
            Ok(subject.run_text(&text).map(|run| suite.measured(Some(name), Origin::Kept, run)))
        })?;
        Ok(Work {
            subject,
            folder,
            journal,
            inputs,
            rejected,
            suite,
            candidates: kept.into_iter().flatten().collect(),
        })
    }

    fn propose(&mut self, runs: Vec<Run>) -> Result<()> {
        let measure = |run| Ok(self.suite.measured(None, Origin::Generated, run));
        let measured = self.subject.campaign.each("measuring new models", runs, measure)?;
        self.candidates.extend(measured);
        Ok(())
    }

    /// Searches by variation, from the user's small tests, from nothing, and from what the solver gives
    /// for each class that is still missing. Gives the goals that are left.
    fn explore(&mut self) -> Result<Vec<Goal>> {
        let (subject, campaign) = (self.subject, self.subject.campaign);
        let mut open = subject.goals();
        open.retain(|goal| !self.suite.tests.iter().any(|test| test.achieved.contains(goal)));
        let (total, mut explorer) = (open.len(), Explorer::new(subject, open));
        let small = self
            .suite
            .tests
            .iter()
            .map(|test| test.run.input())
            .filter(|input| input.len() <= campaign.settings.objects);
        small.filter_map(|input| subject.run_saved(input)).for_each(|run| explorer.start_from(run));
        let see = |open| campaign.show("searching by variation", total - open, total);
        explorer.explore(campaign.settings.patience(0) / 2, see)?;
        let schema = &campaign.chain.source().schema;
        let missing = schema.classes().filter(|&class| {
            !schema[class].is_abstract
                && !schema.is_eobject(class)
                && explorer.models().all(|model| model.instances(class).is_empty())
        });
        let missing = missing.filter(|_| !explorer.open.is_empty()).collect();
        let seeds = campaign.each("solving for first models", missing, |class| {
            self.journal.answer(&format!("class-{}", class.0), || Asker::new(subject, 1).seed(class))
        })?;
        for seed in seeds {
            if let Answer::Found(text) = seed {
                subject.run_text(&text).into_iter().for_each(|run| explorer.start_from(run));
            }
        }
        explorer.explore(campaign.settings.patience(0), see)?;
        explorer.explore(campaign.settings.patience(explorer.open.len()), see)?;
        self.propose(explorer.found)?;
        Ok(explorer.open)
    }

    /// The invariants that are proved of the input of each step, up to the last that has one of some goals.
    fn lemmas(&self, goals: &[Goal]) -> Result<Vec<Lemma>> {
        let (subject, mut asker) = (self.subject, Asker::new(self.subject, 1));
        let steps = goals.iter().map(|goal| match goal {
            Goal::Meet(index) => subject.requirements[*index].step,
            Goal::Kill(index) => subject.mutants[*index].step,
            Goal::Fail(_) => 0,
        });
        for step in 1..=steps.max().unwrap_or(0) {
            let wanted = Lemma::of(&subject.campaign.chain, step).into_iter().zip(1..).collect();
            let proved =
                subject.campaign.each("proving invariants between steps", wanted, |(lemma, number)| {
                    let answer =
                        self.journal.answer(&format!("lemma-{step}-{number}"), || asker.breaking(&lemma))?;
                    Ok(matches!(answer, Answer::Impossible(_)).then_some(lemma))
                })?;
            asker.lemmas.extend(proved.into_iter().flatten());
        }
        Ok(asker.lemmas)
    }

    /// Explores, and then asks about each goal that is left and whose number among those is wanted.
    fn fill(&mut self, is_wanted: impl Fn(usize) -> bool) -> Result<BTreeMap<Goal, Answer>> {
        let open = self.explore()?;
        let mut asker = Asker::new(self.subject, open.len());
        asker.lemmas = self.lemmas(&open)?;
        let open = open.into_iter().enumerate().filter(|(number, goal)| {
            is_wanted(*number) && !self.candidates.iter().any(|test| test.achieved.contains(goal))
        });
        let answers = self.subject.campaign.each("asking the solver", open.collect(), |(_, goal)| {
            let question = match &goal {
                Goal::Meet(index) => format!("requirement-{}", index + 1),
                Goal::Kill(index) => format!("mutant-{}", index + 1),
                Goal::Fail(oracle) => sha256(oracle),
            };
            let answer = self.journal.answer(&question, || asker.answer(&goal))?;
            Ok((goal.clone(), answer))
        })?;
        Ok(answers.into_iter().collect())
    }
}

/// Writes the suite and the reports.
fn save(report: &mut Report, folder: Folder) -> Result<()> {
    let mut files = BTreeMap::new();
    for test in &report.tests {
        let (mut name, input) = (test.name.clone(), test.input.to_text(Format::Xmi)?);
        if test.origin == Origin::Given {
            let stem = std::path::Path::new(&name).file_stem().unwrap_or_default().to_string_lossy();
            let stem: String =
                stem.chars().filter(|&c| c.is_alphanumeric() || c == '-' || c == '_').take(40).collect();
            name = format!("{stem}-{}", &sha256(input)[..8]);
        } else {
            files.insert(format!("tests/{name}.xmi"), input);
        }
        let expected = match (&test.files, &test.output) {
            _ if !test.problems.is_empty() => Vec::new(),
            (Some(texts), _) => {
                texts.0.iter().map(|(path, text)| (format!("expected/{name}/{path}"), text.clone())).collect()
            }
            (None, Some(output)) => vec![(format!("expected/{name}.xmi"), output.to_text(Format::Xmi)?)],
            (None, None) => Vec::new(),
        };
        let changed =
            expected.iter().filter(|(path, text)| folder.own(path).is_some_and(|before| before != *text));
        report.notes.extend(changed.map(|(path, _)| format!("{path} has changed since the last campaign")));
        files.extend(expected);
    }
    report.notes.extend(
        folder.obstacles(&files).map(|path| format!("{path} is not the campaign's, and was left as it is")),
    );
    files.extend(REPORTS.map(String::from).into_iter().zip([
        report.to_html(),
        report.to_json(),
        report.to_junit(),
    ]));
    folder.replace(files)
}
