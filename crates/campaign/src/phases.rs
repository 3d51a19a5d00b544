//! A campaign from start to end: measure, explore, ask the solver, reduce, and report.

use super::blame::rankings;
use super::clock::Clock;
use super::folder::{Folder, REPORTS, models_in};
use super::misprints::misprints;
use super::pursuit::Pursuer;
use super::questions::Answer;
use super::subject::Subject;
use super::work::Work;
use super::{Campaign, CampaignReport, Origin, audit, expected, suite};
use backchain_analysis::dynamic::{Format, Model, Program};
use backchain_analysis::{Error, Result};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

/// How many variations a random model is from the one before it.
const STRIDE: usize = 8;

impl Campaign {
    /// Does the whole campaign, on every core. A test that fails is in the report, and is no error.
    pub fn run(&self) -> Result<CampaignReport> {
        let campaign = Campaign { clock: Clock::start(self.budget, &self.chain), ..self.clone() };
        let subject = campaign.subject()?;
        let pursuer = Pursuer::new(&subject);
        let mut work = Work::start(&pursuer)?;
        let emptiness = work.emptiness()?;
        let answers = if self.settings.fills_gaps { work.fill(|_| true)?.0 } else { BTreeMap::new() };
        let found = answers.iter().filter_map(|(goal, answer)| {
            let run = if let Answer::Found(text) = answer { subject.run_text(text)? } else { return None };
            let achieved = subject.achieved(&run, std::slice::from_ref(goal));
            Some((run, achieved))
        });
        work.propose(found.collect())?;
        let mut spare = Vec::new();
        if self.settings.fills_gaps {
            spare = work.suite.choose(std::mem::take(&mut work.candidates));
            work.suite.reduce()?;
        } else if work.suite.tests.len() + work.candidates.len() + work.rejected.len() == 0 {
            return Err(Error::Usage("there are no tests to measure".into()));
        } else {
            work.suite.tests.append(&mut work.candidates);
        }
        audit::expect_unachieved(&subject, &answers, &work.suite.tests)?;
        let rankings = rankings(&subject, &work.suite.tests);
        let misprints = misprints(&subject, &mut work.suite, spare)?;
        let mut report = CampaignReport::new(
            &subject,
            work.suite.tests,
            &answers,
            &misprints,
            work.inputs,
            work.rejected,
        )?;
        report.notes.append(&mut work.notes);
        (report.emptiness, report.rankings) = (emptiness, rankings);
        if let Some(folder) = work.folder {
            save(&mut report, folder, self.accepts)?;
        }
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
        let campaign = Campaign { clock: Clock::start(self.budget, &self.chain), ..self.clone() };
        let subject = campaign.subject()?;
        let pursuer = Pursuer::new(&subject);
        let mut work = Work::start(&pursuer)?;
        let asked =
            if self.settings.fills_gaps { work.fill(|number| number % count == shard - 1)?.1 } else { 0 };
        if campaign.clock.ends_search() { Err(Error::Stopped) } else { Ok(asked) }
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

    /// Maps some items on every core, in about their order, and shows how far that is.
    pub(super) fn each<A: Send, B: Send>(
        &self,
        doing: &str,
        items: Vec<A>,
        work: impl Fn(A) -> Result<B> + Sync,
    ) -> Result<Vec<B>> {
        let (done, total) = (AtomicUsize::new(0), items.len());
        self.show(doing, 0, total);
        let results = items.into_iter().enumerate().par_bridge().map(|(index, item)| {
            let result = work(item)?;
            self.show(doing, done.fetch_add(1, Ordering::Relaxed) + 1, total);
            Ok((index, result))
        });
        Ok(results.collect::<Result<BTreeMap<_, _>>>()?.into_values().collect())
    }

    /// A user's test, if it is a valid input.
    fn admitted(&self, model: Model) -> Result<Model, String> {
        self.chain.check_input(&model).map_err(|failure| {
            failure.violations.first().map_or_else(|| failure.to_string(), ToString::to_string)
        })?;
        match self.assumptions.iter().find(|(_, query)| Program::new(query).holds(&model) != Ok(true)) {
            Some((name, _)) => Err(format!("it breaks the assumption `{name}`")),
            None => Ok(model),
        }
    }

    /// The user's tests, each with its name, or with why it cannot be one.
    pub(super) fn users_tests(
        &self,
        folder: Option<&Folder>,
    ) -> Result<Vec<(String, Result<Model, String>)>> {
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
        let given = self.tests.iter().map(|(name, model)| (name.clone(), Ok(model.clone())));
        let admit = |(name, model): (_, Result<_, _>)| (name, model.and_then(|model| self.admitted(model)));
        Ok(given.chain(loaded).map(admit).collect())
    }
}

/// Writes the suite and the reports. An expected output is replaced only if the campaign `accepts` the new one.
fn save(report: &mut CampaignReport, mut folder: Folder, accepts: bool) -> Result<()> {
    let mut files = BTreeMap::new();
    for test in &report.tests {
        let stem = suite::stem(&test.name, test.origin, &test.input)?;
        if test.origin != Origin::Given {
            files.insert(format!("tests/{stem}.xmi"), test.input.to_text(Format::Xmi)?);
        }
        let before = folder.expected(&stem)?;
        if test.problems.is_empty() && (accepts || before.is_empty()) {
            let now = expected::files(&stem, test.output.as_ref(), test.files.as_ref())?;
            for (path, _) in before.iter().filter(|(path, text)| now.get(*path) != Some(text)) {
                report.notes.push(format!("{path} has changed, and the change is accepted"));
            }
            folder.adopt(&before);
            files.extend(now);
        } else {
            files.extend(before.into_iter().filter(|(path, _)| folder.own(path).is_some()));
        }
    }
    report.notes.extend(
        folder.obstacles(&files).map(|path| format!("{path} is not the campaign's, and was left as it is")),
    );
    let reports = [report.to_html(), report.to_json(), report.to_junit()];
    files.extend(REPORTS.map(String::from).into_iter().zip(reports));
    folder.replace(files)
}
