//! The chain under test, with its goals and its oracles, and what one model achieves on it.

use super::faulty::{Faulty, PLANNED, Uses, Variant};
use super::goals::{
    Code, Condition, Goal, Mutant, Observed, Requirement, irregular, mutants, template_mutants,
};
use super::printers::Printers;
use super::{Campaign, Mutation};
use backchain_analysis::counted;
use backchain_analysis::dynamic::{Checker, Departures, Format, Limits, Model, Place, Program, RuleSet};
use backchain_analysis::solve::shared::ClaimTest;
use backchain_analysis::solve::{self, Finder, Inputs, Samples};
use backchain_analysis::{Error, Result};
use backchain_engine::{Failure, FailureKind};
use backchain_lang::core::RuleId;
use backchain_model::{ObjId, fingerprint};
use backchain_patterns::{Files, PatternSet};
use backchain_sample::{Blueprint, Constants, Varier, values};
use rayon::prelude::*;
use std::collections::{BTreeSet, HashSet};
use std::sync::{Mutex, OnceLock};

/// The highest [`limits`] for a run of the original chain, on a generated test and on a user's.
const LEVELS: [u32; 2] = [2, 6];

/// A campaign has fewer goals than this. It may keep a run for each, so that bounds its memory.
const GOALS: usize = 50_000;

/// A step with at least this many rules is [wide](Subject::is_wide).
const WIDE: usize = 100;

/// Limits that grow with a level. A mutant gets one level more than the original needed.
fn limits(level: u32) -> Limits {
    Limits {
        depth: 100 << (2 * level),
        elements: 1 << (14 + 2 * level),
        work: 20_000 << (3 * level),
        ..Limits::default()
    }
}

pub struct Subject<'c> {
    pub campaign: &'c Campaign,
    pub codes: Vec<Code>,
    pub requirements: Vec<Requirement>,
    /// Where no goal may be ruled out.
    pub irregular: HashSet<Place>,
    pub mutants: Vec<Mutant>,
    /// By step, what counts of its output.
    observed: Vec<Observed>,
    pub varier: Varier,
    /// By requirement, its constraint.
    constraints: Vec<Option<Program>>,
    contracts: Vec<ClaimTest>,
    /// By step.
    uses: Vec<Uses>,
    /// By mutant.
    faulty: Vec<Faulty>,
    /// If the chain's printer is mutated: that, and by mutant the printer with the fault.
    printers: Option<(Printers, Vec<OnceLock<PatternSet>>)>,
    /// By step, the check of its output.
    checks: Vec<Checker>,
}

/// The original chain's run on one model.
#[derive(Default)]
pub struct Run {
    /// The input, and the output of each step that succeeded.
    pub models: Vec<Model>,
    /// What it printed, if the chain ends in text.
    pub files: Option<Files>,
    pub failure: Option<Failure>,
    /// By step, how many objects its bindings left out.
    left_out: Vec<usize>,
    /// By step, the rules that fired.
    fired: Vec<Vec<RuleId>>,
    level: u32,
    fingerprint: OnceLock<u64>,
    problems: OnceLock<Vec<Problem>>,
    /// The mutants that have been stopped on it.
    stopped: Mutex<BTreeSet<usize>>,
}

/// An oracle's objection to a run.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Problem {
    /// The oracle.
    pub oracle: String,
    /// The first thing that it found wrong.
    pub message: String,
    /// The object of the chain's last model that it is about, if there is one.
    #[serde(skip)]
    pub(crate) object: Option<ObjId>,
}

/// What a mutant does on one model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// Its step gives what the original does.
    None,
    /// Its step gives something else, and the final output is the same.
    Masked,
    /// It goes on far longer than the original, and is stopped.
    Stopped,
    /// The final output differs, or the run fails. A mutant of the printer must also be [noticed](super::misprints).
    Killed,
}

/// Whether two models are the same down to their ids. That is far quicker to tell than isomorphism.
fn are_identical(a: &Model, b: &Model) -> bool {
    a.len() == b.len()
        && a.roots() == b.roots()
        && a.objects().all(|object| {
            let class = a.class_of(object);
            let is_same = |feature: &_| values(a, object, *feature).eq(values(b, object, *feature));
            class == b.class_of(object) && a.schema().all_features(class).iter().all(is_same)
        })
}

impl Run {
    /// Whether a mutant has been run on it, and was stopped.
    pub fn has_stopped(&self, mutant: usize) -> bool {
        self.stopped.lock().is_ok_and(|stopped| stopped.contains(&mutant))
    }

    pub fn input(&self) -> &Model {
        &self.models[0]
    }

    pub fn output(&self) -> Option<&Model> {
        self.models.last().filter(|_| self.failure.is_none())
    }
}

impl<'c> Subject<'c> {
    pub fn new(campaign: &'c Campaign) -> Result<Subject<'c>> {
        let steps = campaign.chain.steps().iter().enumerate();
        let codes =
            steps.map(|(index, step)| Ok(Code::new(index, step.closed()?))).collect::<Result<Vec<_>>>()?;
        let printer = campaign.text.printer.map(|set| {
            let [source, target] = [(); 2].map(|()| campaign.chain.target().clone());
            Code::new(codes.len(), RuleSet { source, target, module: set.flow() })
        });
        let requirements = campaign.requirements(&codes, printer.as_ref());
        let mutated = codes.iter().filter(|_| campaign.settings.mutation != Mutation::Off);
        let mut mutants: Vec<Mutant> = mutated.flat_map(mutants).collect();
        let irregular =
            codes.iter().chain(&printer).flat_map(|code| irregular(code, code.step == codes.len())).collect();
        let printers = campaign.text.printer.filter(|_| campaign.settings.mutation != Mutation::Off);
        let printers = printers.map(|set| Printers::new(codes.len(), set, campaign.chain.target()));
        mutants.extend(printers.iter().flat_map(|printers| template_mutants(&printers.code)));
        if let goals @ GOALS.. = requirements.len() + mutants.len() {
            return Err(Error::Usage(format!(
                "this campaign would have {goals} requirements and mutants, and must have fewer than {GOALS}; \
                 ask for fewer criteria, or for no mutants"
            )));
        }
        let constraints = requirements.par_iter().map(|each| each.condition.measure().map(Program::new));
        let mut room = PLANNED;
        let uses = codes.iter().map(|code| {
            Uses::new(code, mutants.iter().filter(|mutant| mutant.step == code.step).count(), &mut room)
        });
        let checks = codes.iter().map(|code| &code.transformation.target);
        let given = campaign.given.iter().filter_map(|requirement| match &requirement.condition {
            Condition::Input(query) => Some(&query.body),
            _ => None,
        });
        let expressions =
            (codes.iter().chain(&printer).flat_map(|code| code.module().expressions()).chain(given))
                .chain(campaign.chain.source().invariants.iter().map(|invariant| &invariant.body));
        let assumptions = campaign.assumptions.iter().map(|(name, query)| (&**name, query));
        Ok(Subject {
            campaign,
            varier: Varier::new(
                Blueprint::new(campaign.chain.source(), assumptions),
                campaign.settings.objects,
                Constants::of(expressions),
            ),
            contracts: campaign.contracts.iter().map(|(_, claim)| ClaimTest::new(claim)).collect(),
            constraints: constraints.collect(),
            uses: uses.collect(),
            faulty: mutants.iter().map(|_| Faulty::default()).collect(),
            printers: printers.map(|printers| (printers, mutants.iter().map(|_| OnceLock::new()).collect())),
            checks: checks.map(Checker::new).collect(),
            observed: Observed::of_chain(&codes, campaign.chain.printer().is_some() || printer.is_some()),
            requirements,
            irregular,
            mutants,
            codes,
        })
    }

    /// Whether a step has so many rules that a small model has a part in few of them. Goals are then searched for a
    /// few at a time, and only the final tests are tried on every goal.
    pub fn is_wide(&self) -> bool {
        self.codes.iter().any(|code| code.module().rules.len() >= WIDE)
    }

    /// What the mutants of a step, or of the printer, edit.
    pub fn code(&self, step: usize) -> &Code {
        match &self.printers {
            Some((printers, _)) if step == self.codes.len() => &printers.code,
            _ => &self.codes[step],
        }
    }

    pub fn is_in_printer(&self, mutant: usize) -> bool {
        self.mutants[mutant].step == self.codes.len()
    }

    /// What a mutant of the printer makes of the last model of a run that succeeds.
    pub fn misprint(&self, run: &Run, mutant: usize) -> Result<Files, Failure> {
        let (printers, faulty) =
            self.printers.as_ref().expect("a mutant of the printer has been made from these");
        let printer = faulty[mutant].get_or_init(|| printers.with(&self.mutants[mutant]));
        printer.generate_within(&run.models[self.codes.len()], limits(run.level + 1))
    }

    /// The mutant of a step's rules at an index.
    pub fn variant(&self, index: usize) -> Variant<'_> {
        let mutant = &self.mutants[index];
        Variant {
            code: &self.codes[mutant.step],
            uses: &self.uses[mutant.step],
            mutant,
            faulty: &self.faulty[index],
        }
    }

    /// The ways in which a mutant of bindings alone may come to be killed.
    pub fn departures(&self, index: usize) -> Option<Departures> {
        let mutant = &self.mutants[index];
        self.observed.get(mutant.step)?.departures(self.code(mutant.step), mutant)
    }

    /// The goals that tests are made for, in their order.
    pub fn goals(&self) -> Vec<Goal> {
        let kills = if self.campaign.settings.mutation == Mutation::Kill { self.mutants.len() } else { 0 };
        (0..self.requirements.len()).map(Goal::Meet).chain((0..kills).map(Goal::Kill)).collect()
    }

    /// How many steps come before the model that a goal is about.
    pub fn step_of(&self, goal: &Goal) -> usize {
        match goal {
            Goal::Meet(index) => self.requirements[*index].step,
            Goal::Kill(index) => self.mutants[*index].step,
            Goal::Fail(_) => 0,
        }
    }

    pub fn describe<'a>(&'a self, goal: &'a Goal) -> &'a str {
        match goal {
            Goal::Meet(index) => &self.requirements[*index].description,
            Goal::Kill(index) => &self.mutants[*index].description,
            Goal::Fail(oracle) => oracle,
        }
    }

    /// The inputs that meet the assumptions. Whoever asks about them must audit the proofs on the samples.
    pub fn inputs(&self, settings: solve::Settings) -> Inputs {
        let Campaign { chain, assumptions, clock, .. } = self.campaign;
        let finder = clock.search_deadline.into_iter().fold(Finder::new(chain.source()), Finder::by);
        let finder = assumptions
            .iter()
            .fold(finder, |finder, (name, query)| finder.require(&format!("`{name}`"), query));
        Inputs { chain: chain.clone(), finder: finder.with(settings).sampled_by_caller() }
    }

    /// The random inputs of the audit.
    pub fn samples(&self) -> Samples {
        let claims = self.campaign.contracts.iter().flat_map(|(_, claim)| claim.simple());
        self.inputs(self.campaign.settings.lint()).samples(claims.flat_map(|(pre, post)| [pre, post]))
    }

    /// Runs a generated model, as it would be read back from its file.
    pub fn run_saved(&self, model: &Model) -> Option<Run> {
        self.run_text(&model.to_text(Format::Xmi).ok()?)
    }

    /// The model that is in some XMI, if that is a valid input.
    pub fn valid_input(&self, text: &str) -> Option<Model> {
        let model = Model::parse(self.campaign.chain.source().schema.clone(), Format::Xmi, text).ok()?;
        self.varier.admits(&model).then_some(model)
    }

    /// Runs the generated model that is in some XMI, if that is a valid input.
    pub fn run_text(&self, text: &str) -> Option<Run> {
        self.valid_input(text).map(|model| self.run(model, false))
    }

    pub fn run(&self, input: Model, is_given: bool) -> Run {
        self.run_up_to(input, LEVELS[usize::from(is_given)])
    }

    /// Runs one of an audit's many inputs, whose numbers may be extreme, within the lowest limits.
    pub fn run_sample(&self, input: Model) -> Run {
        self.run_up_to(input, 0)
    }

    fn run_up_to(&self, input: Model, level: u32) -> Run {
        let mut run = Run { models: vec![input], ..Run::default() };
        while let Some(step) = self.campaign.chain.steps().get(run.models.len() - 1) {
            match step.clone().limited(limits(run.level)).attempt(&run.models[run.models.len() - 1]) {
                Ok(output) => {
                    run.left_out.push(output.trace.unresolved().count());
                    let rules = (0..).map(RuleId).zip(output.trace.timings().flat_map(|(_, rules)| rules));
                    run.fired.push(rules.filter(|(_, rule)| rule.firings > 0).map(|(id, _)| id).collect());
                    run.models.push(output.model);
                }
                Err(failure) if failure.kind == FailureKind::Resource && run.level < level => run.level += 1,
                Err(failure) => return Run { failure: Some(failure), ..run },
            }
        }
        let last = &run.models[run.models.len() - 1];
        loop {
            match self
                .campaign
                .text
                .printer
                .map(|printer| printer.generate_within(last, limits(run.level)))
                .transpose()
            {
                Ok(files) => return Run { files, ..run },
                Err(failure) if failure.kind == FailureKind::Resource && run.level < level => run.level += 1,
                Err(failure) => return Run { failure: Some(failure), ..run },
            }
        }
    }

    pub fn meets(&self, run: &Run, index: usize) -> bool {
        let requirement = &self.requirements[index];
        match (&requirement.condition, &self.constraints[index], run.models.get(requirement.step)) {
            (Condition::Breaks(contract), ..) => {
                self.meets_contract(run, *contract).is_ok_and(|holds| !holds)
            }
            (_, Some(constraint), Some(model)) => {
                constraint.clone().limited(limits(run.level + 1)).holds(model) == Ok(true)
            }
            _ => false,
        }
    }

    pub fn meets_contract(&self, run: &Run, contract: usize) -> Result<bool> {
        let chain = self.campaign.chain.clone().limited(limits(run.level));
        Ok(self.contracts[contract].check(&chain, run.input(), limits(run.level + 1))?)
    }

    pub fn effect(&self, run: &Run, mutant: usize) -> Effect {
        let Some(expected) = run.output() else { return Effect::None };
        let stopped = || {
            _ = run.stopped.lock().map(|mut stopped| stopped.insert(mutant));
            Effect::Stopped
        };
        if self.is_in_printer(mutant) {
            return match self.misprint(run, mutant) {
                Ok(files) if Some(&files) == run.files.as_ref() => Effect::None,
                Err(failure) if failure.kind == FailureKind::Resource => stopped(),
                _ => Effect::Killed,
            };
        }
        let (start, variant, mut model) = (self.mutants[mutant].step, self.variant(mutant), None);
        if !variant.may_differ(&run.models[start], limits(run.level + 1)) {
            return Effect::None;
        }
        let faulty = variant.step(&run.models[start], &run.fired[start]);
        let steps = std::iter::once(&faulty).chain(&self.campaign.chain.steps()[start + 1..]);
        for (index, step) in (start..).zip(steps) {
            let input = model.as_ref().unwrap_or(&run.models[start]);
            match step.clone().limited(limits(run.level + 1)).attempt(input) {
                Ok(output) if are_identical(&output.model, &run.models[index + 1]) => {
                    return if index == start { Effect::None } else { Effect::Masked };
                }
                Ok(output) => model = Some(output.model),
                Err(failure) if failure.kind == FailureKind::Resource => return stopped(),
                Err(_) => return Effect::Killed,
            }
        }
        let model = model.as_ref().unwrap_or(expected);
        let differs = match self.campaign.text.printer {
            Some(printer) => printer.generate(model).ok() != run.files,
            None => {
                model.len() != expected.len()
                    || fingerprint(model) != *run.fingerprint.get_or_init(|| fingerprint(expected))
            }
        };
        if differs { Effect::Killed } else { Effect::Masked }
    }

    /// Whether an input is worth running for a goal of the first step.
    pub fn may_achieve(&self, input: &Model, goal: &Goal) -> bool {
        match goal {
            Goal::Meet(index) if let Some(constraint) = &self.constraints[*index] => {
                constraint.clone().limited(limits(1)).holds(input) == Ok(true)
            }
            Goal::Kill(index) => self.variant(*index).may_differ(input, limits(1)),
            _ => true,
        }
    }

    pub fn achieves(&self, run: &Run, goal: &Goal) -> bool {
        match goal {
            Goal::Meet(index) => self.meets(run, *index),
            Goal::Kill(index) => self.effect(run, *index) >= Effect::Stopped,
            Goal::Fail(oracle) => self.problems(run).iter().any(|problem| problem.oracle == *oracle),
        }
    }

    /// The goals that a run achieves, among some and those of failing an oracle.
    pub fn achieved(&self, run: &Run, among: &[Goal]) -> BTreeSet<Goal> {
        let failed = self.problems(run).iter().map(|problem| Goal::Fail(problem.oracle.clone()));
        among.iter().filter(|goal| self.achieves(run, goal)).cloned().chain(failed).collect()
    }

    /// What the oracles find wrong with a run: the first thing for each oracle.
    pub fn problems<'r>(&self, run: &'r Run) -> &'r [Problem] {
        if run.problems.get().is_none() {
            _ = run.problems.set(self.judge(run));
        }
        run.problems.get().map_or(&[], Vec::as_slice)
    }

    /// The warnings on a run, which do not fail its test.
    pub fn warnings(&self, run: &Run) -> Vec<String> {
        let (chain, mut warnings) = (&self.campaign.chain, Vec::new());
        for (index, model) in run.models.iter().enumerate() {
            let (step, role) = (index.saturating_sub(1), if index == 0 { "input" } else { "output" });
            let shortfall = model.breaches_with(1).into_iter().find(|breach| breach.is_shortfall);
            if let Some(breach) = shortfall.filter(|_| self.codes[step].module().is_atl) {
                let (name, object) = (chain.name_of(step), model.describe(breach.object));
                warnings.push(format!("in the {role} of `{name}`, {object}: {}", breach.message));
            }
        }
        for (step, &count) in run.left_out.iter().enumerate().filter(|(_, count)| **count > 0) {
            let (name, objects) = (chain.name_of(step), counted(count, "object"));
            warnings.push(format!("the bindings of `{name}` leave out {objects} that no rule matches"));
        }
        warnings
    }

    /// What a contract is called as an oracle.
    pub fn contract_oracle(name: &str) -> String {
        format!("the contract `{name}`")
    }

    fn judge(&self, run: &Run) -> Vec<Problem> {
        let (campaign, mut problems) = (self.campaign, Vec::<Problem>::new());
        let mut add = |oracle: String, message: String, object| {
            if problems.iter().all(|earlier| earlier.oracle != oracle) {
                problems.push(Problem { oracle, message, object });
            }
        };
        if let Some(failure) = &run.failure {
            let place = failure.place.iter().map(|place| format!(" at {place}")).collect::<String>();
            let step = campaign.chain.name_of(run.models.len() - 1);
            add(format!("the run of `{step}`{place}"), failure.to_string(), None);
        }
        let outputs = run.models[1..].iter().zip(&self.checks).enumerate();
        for (index, (model, checker)) in
            outputs.filter(|(_, (model, checker))| !checker.passes(model, Limits::SAMPLE))
        {
            let output = format!("the output of `{}`", campaign.chain.name_of(index));
            let violations = checker.violations(model).unwrap_or_else(|failure| {
                add(format!("the conformance of {output}"), failure.to_string(), None);
                Vec::new()
            });
            for each in
                violations.iter().filter(|each| !(each.is_shortfall && self.codes[index].module().is_atl))
            {
                let oracle = match &each.invariant {
                    Some((name, _)) => format!("the invariant `{name}` on {output}"),
                    None => format!("the conformance of {output}"),
                };
                add(oracle, each.to_string(), (index + 1 == self.codes.len()).then_some(each.object));
            }
        }
        for (index, (name, _)) in campaign.contracts.iter().enumerate() {
            let message = match self.meets_contract(run, index) {
                Ok(true) => continue,
                Ok(false) => "it does not hold for this input".into(),
                Err(error) => format!("it cannot be evaluated: {error}"),
            };
            add(Subject::contract_oracle(name), message, None);
        }
        if let Some((specification, files)) = campaign.text.specification.zip(run.files.as_ref()) {
            match specification.check(run.input(), files) {
                Ok(report) => {
                    for each in &report.findings {
                        add(format!("the template `{}`", each.template.0), each.to_string(), None);
                    }
                }
                Err(failure) => {
                    add(format!("the patterns `{}`", specification.name()), failure.to_string(), None)
                }
            }
        }
        for (oracle, check) in &campaign.oracles {
            if let Some(Err(message)) =
                run.output().map(|output| check(run.input(), output, run.files.as_ref()))
            {
                add(oracle.clone(), message, None);
            }
        }
        problems
    }
}
