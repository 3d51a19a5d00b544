//! The search for tests: from the ones that there are, by variation and by steering, to the questions for the solver.

use super::audit::Audit;
use super::explore::Explorer;
use super::folder::{Folder, sha256};
use super::goals::Goal;
use super::identity::{hashes, identity};
use super::journal::Journal;
use super::pursuit::Pursuer;
use super::questions::{Answer, Asker};
use super::subject::{Run, Subject};
use super::suite::{self, Suite, Test};
use super::{Hashed, Origin, Rejected, expected};
use backchain_analysis::dynamic::Format;
use backchain_analysis::solve::Samples;
use backchain_analysis::solve::shared::{Lemma, Linter, Try};
use backchain_analysis::{Error, Result, counted};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// How often a model is steered to each goal before the brief proofs, and after them.
const TRIES: [f64; 2] = [2.0, 16.0];

type Answers = BTreeMap<Goal, Answer>;

/// A campaign under way.
pub struct Work<'s> {
    subject: &'s Subject<'s>,
    pursuer: &'s Pursuer<'s>,
    samples: Arc<Samples>,
    pub folder: Option<Folder>,
    journal: Journal,
    pub inputs: Vec<Hashed>,
    pub rejected: Vec<Rejected>,
    pub notes: Vec<String>,
    pub suite: Suite<'s>,
    /// The tests that may join the suite.
    pub candidates: Vec<Test>,
}

impl<'s> Work<'s> {
    /// Runs the tests that there are, compares their outputs with the expected ones, and measures them.
    pub fn start(pursuer: &'s Pursuer<'s>) -> Result<Work<'s>> {
        let (subject, campaign) = (pursuer.subject, pursuer.subject.campaign);
        let folder = campaign.output.as_deref().map(Folder::open).transpose()?;
        let (mut inputs, mut rejected, mut tests, mut notes) =
            (hashes(subject), Vec::new(), Vec::new(), Vec::new());
        for (name, model) in campaign.users_tests(folder.as_ref())? {
            match model
                .and_then(|model| Ok((model.to_text(Format::Xmi).map_err(|error| error.to_string())?, model)))
            {
                Ok((text, model)) => {
                    inputs.push(Hashed { name: format!("test {name}"), sha256: sha256(text) });
                    tests.push((name, Origin::Given, model));
                }
                Err(reason) => rejected.push(Rejected { name, reason }),
            }
        }
        for (name, text) in folder.as_ref().map(Folder::earlier_tests).unwrap_or_default() {
            match subject.valid_input(&text) {
                Some(model) => tests.push((name, Origin::Kept, model)),
                None => {
                    notes.push(format!("the earlier test {name} is no longer a valid input, and is dropped"))
                }
            }
        }
        let journal = Journal::open(
            &identity(subject, &inputs),
            campaign.output.as_deref(),
            &campaign.shards,
            campaign.clock,
        )?;
        let tests = campaign.each("running the tests", tests, |(name, origin, model)| {
            if campaign.clock.ends_all() {
                return Err(Error::Stopped);
            }
            let stem = suite::stem(&name, origin, &model)?;
            let run = subject.run(model, origin == Origin::Given);
            let compared = folder.as_ref().filter(|_| !campaign.accepts);
            let regression =
                compared.map(|folder| expected::difference(folder, &stem, &run)).transpose()?.flatten();
            Ok(Test::existing(subject, name, origin, run, regression))
        })?;
        let mut suite = Suite::new(subject);
        let tests = campaign.each("measuring the tests", tests, |test| Ok(suite.measured(test)))?;
        let (given, candidates) = tests.into_iter().partition(|test| test.origin == Origin::Given);
        suite.tests = given;
        Ok(Work {
            subject,
            pursuer,
            samples: subject.samples().into(),
            folder,
            journal,
            inputs,
            rejected,
            notes,
            suite,
            candidates,
        })
    }

    /// Why the campaign's verdicts would say nothing, if that is so.
    pub fn emptiness(&self) -> Result<Option<String>> {
        let campaign = self.subject.campaign;
        let inputs = self.subject.inputs(self.subject.campaign.settings.lint());
        let unmet = campaign.contracts.iter().find_map(|(name, claim)| {
            let emptiness = inputs.unmet(claim, &self.samples).transpose()?;
            Some(emptiness.map(|emptiness| format!("of the contract `{name}`: {emptiness}")))
        });
        Ok(inputs.emptiness(&self.samples)?.map(|emptiness| emptiness.to_string()).or(unmet.transpose()?))
    }

    /// Adds some runs to the candidates. Each comes with what it is known to achieve.
    pub fn propose(&mut self, runs: Vec<(Run, BTreeSet<Goal>)>) -> Result<()> {
        let measure = |(run, achieved)| Ok(self.suite.candidate(run, achieved));
        let measured = self.subject.campaign.each("measuring new models", runs, measure)?;
        self.candidates.extend(measured);
        Ok(())
    }

    /// Searches by variation, from the user's small tests, from nothing, and from what the solver gives for each class that
    /// is still missing.
    fn explore(&self) -> Result<Explorer<'s>> {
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
        if subject.is_wide() {
            [true, false, false].into_iter().for_each(|packs| explorer.focus(packs, see));
        }
        explorer.explore(campaign.settings.patience(0) / 2, see);
        let schema = &campaign.chain.source().schema;
        let missing = schema.classes().filter(|&class| {
            !schema[class].is_abstract
                && !schema.is_eobject(class)
                && explorer.models().all(|model| model.instances(class).is_empty())
        });
        let mut missing: Vec<_> = missing.filter(|_| !explorer.open.is_empty()).collect();
        if subject.is_wide() {
            missing.retain(|&class| subject.varier.containing(class, &mut explorer.rng).is_none());
        }
        let seeds = campaign.each("solving for first models", missing, |class| {
            self.journal.answer(&format!("class-{}", class.0), || Asker::new(self.pursuer, 1).seed(class))
        })?;
        for seed in seeds {
            if let Answer::Found(text) = seed {
                subject.run_text(&text).into_iter().for_each(|run| explorer.start_from(run));
            }
        }
        Ok(explorer)
    }

    /// Steers models to the goals that are open, so many times each, and proposes all that has been found.
    fn pursue(&mut self, explorer: &mut Explorer<'_>, tries: f64) -> Result<()> {
        let (campaign, total) = (self.subject.campaign, explorer.open.len());
        let see = |open| campaign.show("steering models to the goals", total - open, total);
        see(total);
        explorer.pursue(self.pursuer, (tries * campaign.settings.effort).ceil() as usize, see);
        self.propose(std::mem::take(&mut explorer.found))
    }

    /// Asks again those of `lint`'s questions that are undecided.
    fn ask_lint(
        &self,
        linter: &Linter<'_>,
        answers: &mut BTreeMap<usize, Answer>,
        how: Try<'_>,
    ) -> Result<()> {
        let name = match how {
            Try::Brief => "brief-fault",
            Try::Steered => "steered-fault",
            Try::Thorough(_) => "fault",
        };
        let open = answers.iter().filter(|(_, answer)| matches!(answer, Answer::Undecided(_)));
        let open = Vec::from_iter(open.map(|(&index, _)| index));
        answers.extend(self.subject.campaign.each("looking for runs that go wrong", open, |index| {
            let ask = || Answer::of(linter.ask(index, how));
            Ok((index, self.journal.answer(&format!("{name}-{}", index + 1), ask)?))
        })?);
        Ok(())
    }

    /// Audits the answers to `lint`'s questions, and proposes the runs that go wrong.
    fn take_faults(&mut self, linter: &Linter<'_>, answers: &BTreeMap<usize, Answer>) -> Result<()> {
        let subject = self.subject;
        let mut is_open = vec![true; linter.questions.len()];
        let mut runs = Vec::new();
        for (&index, answer) in answers {
            match answer {
                Answer::Found(text) => runs.extend(subject.run_text(text)),
                Answer::Impossible(_) => is_open[index] = !linter.can_audit(),
                Answer::Undecided(_) => {}
            }
        }
        linter.audit(&is_open)?;
        let undecided = answers.keys().filter(|&&index| is_open[index]).count() - runs.len();
        if undecided > 0 {
            self.notes.push(format!("`lint` leaves {} undecided", counted(undecided, "question")));
        }
        let runs = runs.into_iter().map(|run| {
            let failed = subject.achieved(&run, &[]);
            (run, failed)
        });
        self.propose(runs.collect())
    }

    /// The invariants that are proved of the input of each step, up to the last that has one of some goals.
    fn lemmas(&self, goals: &[Goal], audit: &Audit<'_>) -> Result<Vec<Lemma>> {
        let (subject, mut asker) = (self.subject, Asker::new(self.pursuer, 1));
        let mut unproved = Vec::new();
        for step in 1..=goals.iter().map(|goal| subject.step_of(goal)).max().unwrap_or(0) {
            let all = Lemma::of(&subject.campaign.chain, step);
            let wanted = all.iter().cloned().zip(1..).collect();
            // A step seldom establishes an invariant that is not known of its input, so that gets only a brief try.
            let mut brief = Asker::brief(self.pursuer);
            brief.lemmas = asker.lemmas.clone();
            let proved =
                subject.campaign.each("proving invariants between steps", wanted, |(lemma, number)| {
                    let (question, audited) =
                        (format!("lemma-{step}-{number}"), || audit.expect_true(&lemma));
                    let asker = if unproved.contains(&lemma.query) { &brief } else { &asker };
                    let answer = self.journal.audited(&question, || asker.breaking(&lemma), audited)?;
                    Ok(matches!(answer, Answer::Impossible(_)).then_some(lemma))
                })?;
            let failed = all.into_iter().zip(&proved).filter(|(_, proved)| proved.is_none());
            unproved = failed.map(|(lemma, _)| lemma.query).collect();
            asker.lemmas.extend(proved.into_iter().flatten());
        }
        Ok(asker.lemmas)
    }

    /// Explores, steers and tries brief proofs, and then asks about each fault, and each goal that is left, whose number is wanted. Gives the
    /// answers on the goals, and how many questions there were in all.
    pub fn fill(&mut self, is_wanted: impl Fn(usize) -> bool) -> Result<(Answers, usize)> {
        let (subject, campaign, mut explorer) = (self.subject, self.subject.campaign, self.explore()?);
        self.pursue(&mut explorer, TRIES[0])?;
        campaign.show("auditing", 0, 0);
        let Some(audit) = Audit::new(subject, &self.samples, &explorer.open) else {
            return Ok((Answers::new(), 0));
        };
        let lemmas = self.lemmas(&explorer.open, &audit)?;
        let mut answers =
            self.ask_goals(&explorer.open, &|_| true, Asker::brief(self.pursuer), &audit, &lemmas)?;
        answers.retain(|_, answer| !matches!(answer, Answer::Undecided(_)));
        explorer.open.retain(|goal| !answers.contains_key(goal));
        let total = explorer.open.len();
        self.pursue(&mut explorer, TRIES[1])?;
        let see = |open| campaign.show("searching by variation", total - open, total);
        explorer.explore(campaign.settings.patience(explorer.open.len()), see);
        let Explorer { found, open, .. } = explorer;
        self.propose(found)?;
        let samples = self.samples.clone();
        let linter = Linter::new(&subject.inputs(subject.campaign.settings.lint()), &samples)?;
        linter.try_samples();
        let questions = (0..linter.questions.len())
            .filter(|&index| linter.questions[index].fails_test() && is_wanted(index));
        let mut faults =
            BTreeMap::from_iter(questions.map(|index| (index, Answer::Undecided(String::new()))));
        self.ask_lint(&linter, &mut faults, Try::Brief)?;
        let thorough =
            self.ask_goals(&open, &is_wanted, Asker::new(self.pursuer, open.len()), &audit, &lemmas)?;
        let count = faults.len() + thorough.len();
        answers.extend(thorough);
        // These take longest and seldom find anything, so they must not use up the time of the goals.
        self.ask_lint(&linter, &mut faults, Try::Steered)?;
        self.ask_lint(&linter, &mut faults, Try::Thorough(&vec![false; linter.questions.len()]))?;
        self.take_faults(&linter, &faults)?;
        Ok((answers, count))
    }

    /// Asks about each of the open goals whose number is wanted.
    fn ask_goals(
        &self,
        open: &[Goal],
        is_wanted: &impl Fn(usize) -> bool,
        mut asker: Asker<'_>,
        audit: &Audit<'_>,
        lemmas: &[Lemma],
    ) -> Result<Answers> {
        let (subject, (doing, prefix)) = (
            self.subject,
            if asker.is_brief { ("trying brief proofs", "brief-") } else { ("asking the solver", "") },
        );
        let kept = Vec::from_iter(self.candidates.iter().filter(|test| test.origin == Origin::Kept));
        let wanted = open.iter().enumerate().filter(|(number, _)| is_wanted(*number));
        let mut asked = Vec::from_iter(wanted.map(|(_, goal)| goal.clone()));
        asked.retain(|goal| !kept.iter().any(|test| test.achieved.contains(goal)));
        asker.lemmas = lemmas.into();
        // The nearer a goal is to the input, the smaller its formula, and a requirement is one question.
        asked.sort_by_key(|goal| (subject.step_of(goal), matches!(goal, Goal::Kill(_))));
        let answers = subject.campaign.each(doing, asked, |goal| {
            let question = match &goal {
                Goal::Meet(index) => format!("{prefix}requirement-{}", index + 1),
                Goal::Kill(index) => format!("{prefix}mutant-{}", index + 1),
                Goal::Fail(oracle) => sha256(oracle),
            };
            let audited = || audit.expect_impossible(&goal);
            let answer = match self.journal.audited(&question, || asker.answer(&goal), audited)? {
                Answer::Undecided(_)
                    if let Some(run) =
                        audit.witness(&goal).and_then(|run| subject.run_saved(run.input()))
                        && subject.achieves(&run, &goal) =>
                {
                    Answer::Found(run.input().to_text(Format::Xmi)?)
                }
                other => other,
            };
            Ok((goal, answer))
        })?;
        Ok(answers.into_iter().collect())
    }
}
