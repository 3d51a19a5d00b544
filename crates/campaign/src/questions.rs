//! What the solver is asked about one goal. The answer depends on the campaign and the goal alone, so
//! questions can be put in any order, on any machine.

use super::explore::Explorer;
use super::goals::{Condition, Goal, Infection};
use super::pursuit::{Approach, Pursuer};
use super::subject::Subject;
use backchain_analysis::dynamic::{ClassId, Departures, Format, Model, Query, Side};
use backchain_analysis::solve::shared::{Interim, Lemma};
use backchain_analysis::solve::{Finder, Inputs, Outcome, Settings, SolveError};
use backchain_analysis::{Error, Result};
use backchain_lang::core::{Expr, Op};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Answer {
    /// The XMI of an input.
    Found(String),
    /// Why no input of any size achieves it.
    Impossible(String),
    /// Why neither is known.
    Undecided(String),
}

const NAME: &str = "the goal";

const NO_INPUT: &str = "no valid input of any size leads to it";

const UNOBSERVED: &str =
    "its step makes the same objects, with the same values of each feature that can reach the output";

const IF_SUCCEEDS: &str = "in any run that succeeds";

/// A brief question gets this share of the time. Z3 does not count all its work on strings.
const BRIEF: f64 = 0.025;

const IRREGULAR: &str =
    "this text has several meanings, as by inheritance or dispatch, and not all may be ruled out";

/// How many of a mutant's departures are searched for an input that kills it.
const DEPARTURES: usize = 3;

fn found(model: &Model) -> Result<Answer> {
    Ok(Answer::Found(model.to_text(Format::Xmi)?))
}

/// A question that cannot be put is undecided, and the campaign goes on. After a false proof it does not.
fn or_undecided(answer: Result<Answer>) -> Result<Answer> {
    answer.or_else(|error| match error {
        Error::Solve(SolveError::Contradiction(_)) => Err(error),
        _ => Ok(Answer::Undecided(error.to_string())),
    })
}

impl Answer {
    /// The answer that a search gives.
    pub fn of(outcome: Result<Outcome<Model>>) -> Result<Answer> {
        or_undecided(outcome.and_then(|outcome| match outcome {
            Outcome::Found(model) => found(&model),
            Outcome::Impossible => Ok(Answer::Impossible(NO_INPUT.into())),
            Outcome::NoneWithin(scope) => Ok(Answer::Undecided(format!(
                "no input has {scope}, and there is no proof for larger ones, as {}",
                scope.unproved
            ))),
            Outcome::Unknown(reason) => Ok(Answer::Undecided(reason.to_string())),
        }))
    }
}

/// Puts some number of questions.
pub struct Asker<'s> {
    subject: &'s Subject<'s>,
    pursuer: &'s Pursuer<'s>,
    settings: Settings,
    /// Those that are proved.
    pub lemmas: Vec<Lemma>,
    /// Whether it only makes short tries at proofs.
    pub is_brief: bool,
}

impl<'s> Asker<'s> {
    pub fn new(pursuer: &'s Pursuer<'s>, questions: usize) -> Self {
        let subject = pursuer.subject;
        Asker {
            subject,
            pursuer,
            settings: subject.campaign.settings.solver(questions),
            lemmas: Vec::new(),
            is_brief: false,
        }
    }

    /// One that only makes short tries at proofs.
    pub fn brief(pursuer: &'s Pursuer<'s>) -> Self {
        let usual = Asker::new(pursuer, 1);
        let settings = Settings { timeout: usual.settings.timeout.mul_f64(BRIEF), ..usual.settings };
        Asker { is_brief: true, settings, ..usual }
    }

    fn refuted(&self, finder: &Finder) -> Result<Answer> {
        Ok(match if self.is_brief { finder.refute_briefly()? } else { finder.refute()? } {
            Ok(()) => Answer::Impossible(NO_INPUT.into()),
            Err(why) => Answer::Undecided(why),
        })
    }

    fn is_refuted(&self, finder: &Finder) -> Result<bool> {
        Ok(matches!(or_undecided(self.refuted(finder))?, Answer::Impossible(_)))
    }

    /// The inputs that give a step one which meets a constraint.
    fn reaching(&self, step: usize, constraint: &Query) -> Result<Finder> {
        let inputs = self.inputs();
        if self.is_brief {
            inputs.loosely_reaching(step, NAME, constraint)
        } else {
            inputs.reaching(step, NAME, constraint)
        }
    }

    fn inputs(&self) -> Inputs {
        self.subject.inputs(self.settings)
    }

    /// If a constraint is proved false of a step's input by looking at that alone, on what terms.
    fn absurdity(&self, step: usize, query: &Query) -> Result<Option<&'static str>> {
        let Some(interim) = Interim::new(&self.inputs(), step) else { return Ok(None) };
        let share = if self.is_brief { 1.0 } else { 0.25 };
        let brief = Settings { effort: self.settings.effort * share, ..self.settings };
        let is_absurd = |lemmas| {
            self.is_refuted(&interim.finder(lemmas).with(brief).require(NAME, &interim.relaxed(query)))
        };
        if is_absurd(&[])? {
            return Ok(Some("whatever the steps before it do"));
        }
        Ok((self.lemmas.iter().any(|lemma| lemma.step == step) && is_absurd(&self.lemmas)?)
            .then_some("given the invariants that are proved of the step's input"))
    }

    /// Whether it is [impossible](Answer::Impossible) for the step before a lemma to break it.
    pub fn breaking(&self, lemma: &Lemma) -> Result<Answer> {
        let (inputs, broken) = (self.inputs(), lemma.query.negated());
        let finder = match Interim::new(&inputs, lemma.step - 1) {
            Some(interim) => interim.leading_to(&self.lemmas, &broken),
            None => inputs.reaching(lemma.step, NAME, &broken),
        };
        or_undecided(finder.and_then(|finder| self.refuted(&finder)))
    }

    fn solved(&self, finder: &Finder) -> Result<Answer> {
        let outcome = match self.is_brief {
            true if let undecided @ Answer::Undecided(_) = self.refuted(finder)? => return Ok(undecided),
            true => Outcome::Impossible,
            false => finder.clone().rough().find()?,
        };
        let brief = finder.clone().with(Settings { effort: self.settings.effort / 10.0, ..self.settings });
        let facts =
            matches!(outcome, Outcome::Impossible).then(|| brief.explain(&outcome)).unwrap_or_default();
        let facts =
            Vec::from_iter(facts.iter().map(ToString::to_string).filter(|fact| !fact.starts_with(NAME)));
        if facts.is_empty() {
            return Answer::of(Ok(outcome));
        }
        Ok(Answer::Impossible(format!("it conflicts with {}", facts.join("; "))))
    }

    /// A valid input with an object of a class, to start the search by variation from.
    pub fn seed(&self, class: ClassId) -> Result<Answer> {
        let exists = Expr::all_instances(Side::Source, class).then(Op::NotEmpty);
        let query = Query::new(self.subject.campaign.chain.source().schema.clone(), exists);
        or_undecided(self.solved(&self.inputs().finder.require(NAME, &query)))
    }

    pub fn answer(&self, goal: &Goal) -> Result<Answer> {
        let (answer, place) = match *goal {
            Goal::Meet(index) => (self.meeting(index), self.subject.requirements[index].place.as_ref()),
            Goal::Kill(index) => (self.killing(index), Some(&self.subject.mutants[index].place)),
            Goal::Fail(_) => return Ok(Answer::Undecided("no test is made to fail".into())),
        };
        // Several edits may be copies of one, or may merely read alike and cancel out.
        let has_several_faults =
            matches!(*goal, Goal::Kill(index) if self.subject.mutants[index].edits.len() > 1);
        let is_irregular = |place| self.subject.irregular.contains(place);
        Ok(match or_undecided(answer)? {
            Answer::Impossible(_) if has_several_faults || place.is_some_and(is_irregular) => {
                Answer::Undecided(IRREGULAR.into())
            }
            answer => answer,
        })
    }

    fn meeting(&self, index: usize) -> Result<Answer> {
        let requirement = &self.subject.requirements[index];
        match &requirement.condition {
            Condition::Breaks(_) if self.is_brief => Ok(Answer::Undecided(String::new())),
            Condition::Breaks(contract) => {
                Answer::of(self.inputs().solved(&self.subject.campaign.contracts[*contract].1))
            }
            Condition::Input(query) | Condition::AtMost { necessary: query, .. }
                if let Some(terms) = self.absurdity(requirement.step, query)? =>
            {
                Ok(Answer::Impossible(format!("no input of this step meets it, {terms}")))
            }
            Condition::Input(query) => self.solved(&self.reaching(requirement.step, query)?),
            Condition::AtMost { necessary, exact } => {
                match (self.refuted(&self.reaching(requirement.step, necessary)?)?, exact) {
                    (Answer::Undecided(_), Some(exact)) if !self.is_brief => {
                        self.solved(&self.reaching(requirement.step, exact)?)
                    }
                    (Answer::Undecided(_), _) => Ok(Answer::Undecided(
                        "it cannot be measured, since it depends on objects that the step makes".into(),
                    )),
                    (proved, _) => Ok(proved),
                }
            }
        }
    }

    /// If it is proved that a step's input does not meet a constraint once it is past some hurdles, on what terms.
    fn ruled_out(&self, step: usize, constraint: &Query, hurdles: &[&Query]) -> Result<Option<&'static str>> {
        let past = hurdles.iter().fold(constraint.clone(), |rest, hurdle| hurdle.and(&rest));
        let terms = match self.absurdity(step, &past)? {
            None if self.reaching(step, &past).map_or(Ok(false), |finder| self.is_refuted(&finder))? => {
                Some("on any valid input")
            }
            terms => terms,
        };
        Ok(terms.map(|terms| if hurdles.is_empty() { terms } else { IF_SUCCEEDS }))
    }

    /// A proof that a mutant is equivalent. A model is first steered to each constraint that is to be refuted, since the prover
    /// is slow to give up where there is one. If that model kills the mutant, it is the answer.
    fn equivalence(&self, index: usize, infections: &[Infection]) -> Result<Option<Answer>> {
        let (subject, step) = (self.subject, self.subject.mutants[index].step);
        let killer = |input: &Model| {
            let run = subject.run_saved(input).filter(|run| subject.achieves(run, &Goal::Kill(index)));
            run.map(|run| found(run.input())).transpose()
        };
        let proving = infections.iter().filter_map(|each| Some((&each.query, each.proves?)));
        for (query, reason) in proving {
            match self.pursuer.approach(step, query) {
                Approach::Met(input) if let Some(answer) = killer(&input)? => return Ok(Some(answer)),
                Approach::Blocked(hurdles) if let Some(terms) = self.ruled_out(step, query, &hurdles)? => {
                    return Ok(Some(Answer::Impossible(format!("{reason}, {terms}"))));
                }
                _ => {}
            }
        }
        let Some(departures) = subject.departures(index).filter(|each| each.are_complete) else {
            return Ok(None);
        };
        let mut blocked = Vec::new();
        for constraint in departures.constraints() {
            // In a later step, that is quicker than to steer through the ones before it.
            if self.absurdity(step, &constraint)?.is_some() {
                continue;
            }
            match self.pursuer.approach(step, &constraint) {
                Approach::Met(input) => return killer(&input),
                Approach::Blocked(hurdles) => blocked.push((constraint, hurdles)),
            }
        }
        for (constraint, hurdles) in blocked {
            if self.ruled_out(step, &constraint, &hurdles)?.is_none() {
                return Ok(None);
            }
        }
        Ok(Some(Answer::Impossible(UNOBSERVED.into())))
    }

    /// An input that kills a mutant, among a model from the solver and its variations.
    fn killer_near(&self, index: usize, text: &str) -> Option<Model> {
        let mut explorer = Explorer::aiming_at(self.subject, Goal::Kill(index));
        self.subject.run_text(text).into_iter().for_each(|run| explorer.start_from(run));
        explorer.explore(self.subject.campaign.settings.patience(0), |_| ());
        explorer.found.first().map(|(run, _)| run.input().clone())
    }

    /// The same, from the models of some constraints on its step's input whose whole run succeeds, as a kill needs.
    fn killer_among(&self, index: usize, constraints: impl Iterator<Item = Query>) -> Result<Option<Model>> {
        let Ok(finder) = self.inputs().succeeding() else { return Ok(None) };
        let inputs = Inputs { finder: finder.rough(), ..self.inputs() };
        for constraint in constraints {
            let finder = inputs.reaching(self.subject.mutants[index].step, NAME, &constraint);
            if let Answer::Found(text) = Answer::of(finder.and_then(|finder| Ok(finder.find()?)))?
                && let Some(killer) = self.killer_near(index, &text)
            {
                return Ok(Some(killer));
            }
        }
        Ok(None)
    }

    fn killing(&self, index: usize) -> Result<Answer> {
        let mutant = &self.subject.mutants[index];
        let infections = Infection::of(self.subject.code(mutant.step), mutant);
        if let Some(answer) = self.equivalence(index, &infections)? {
            return Ok(answer);
        }
        let mut why = None;
        for Infection { query, proves, .. } in
            infections.into_iter().filter(|each| each.is_searched && !self.is_brief)
        {
            match (or_undecided(self.solved(&self.reaching(mutant.step, &query)?))?, proves) {
                (Answer::Impossible(_), Some(reason)) => return Ok(Answer::Impossible(reason.into())),
                (Answer::Impossible(_), None) => {}
                (Answer::Undecided(reason), _) => _ = why.get_or_insert(reason),
                (Answer::Found(text), _) => {
                    let killer = match self.killer_near(index, &text) {
                        None => {
                            let fails = self.subject.run_text(&text).is_some_and(|run| run.failure.is_some());
                            let departures = self.subject.departures(index);
                            let departing =
                                departures.iter().flat_map(Departures::constraints).take(DEPARTURES);
                            self.killer_among(index, departing.chain(fails.then_some(query)))?
                        }
                        killer => killer,
                    };
                    return match killer {
                        Some(killer) => found(&killer),
                        None => Ok(Answer::Undecided(why.unwrap_or_else(|| {
                            "it can change a value within its step, and no input was found on which the output shows that".into()
                        }))),
                    };
                }
            }
        }
        Ok(Answer::Undecided(why.unwrap_or_else(|| "no input was found that kills it, and no proof".into())))
    }
}
