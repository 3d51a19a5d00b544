//! What lies behind a verdict, and the combinations of rules that can fire. After Oakes, Lúcio, Gomes
//! and Vangheluwe.

use super::{Claim, Fault, Finder, Inputs, Outcome, Settings, Verdict};
use crate::dynamic::{self, Backward, Evaluator, Metamodel, Model, Picture, Program, Query, Side};
use crate::{Error, Failure, Output, Result, Value};
use backchain_lang::core::{Expr, ExprKind, Loop, Making, Op, Type, Variable};
use backchain_lang::print::expression;
use std::fmt;
use std::sync::Arc;

/// What there is to say of a verdict. It displays as lines of text.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Diagnosis {
    /// The counterexample, and what running it gives.
    pub run: Option<(Model, Result<Output, Failure>)>,
    /// The rules that fire on it.
    pub rules: Vec<String>,
    /// Some of those, which are all that fire on some counterexample. A brief search found none on which
    /// only a part of them fires.
    pub smallest: Vec<String>,
    /// The part of the postcondition that is missing from its output, after the elements that are there.
    pub missing: Vec<String>,
    /// The rules that fire on every input that was found to meet both conditions.
    pub common: Vec<String>,
    /// Whether it is proved that no input meets the precondition, so that the contract says nothing.
    pub is_vacuous: bool,
    /// The classes in the postcondition of which no rule makes an object.
    pub never_made: Vec<String>,
    /// The invariants of the source that do not type-check, and so were not applied.
    pub unapplied: Vec<String>,
}

impl Diagnosis {
    /// The counterexample beside its output.
    pub fn picture(&self) -> Option<Picture> {
        self.run.as_ref().map(|(input, run)| {
            run.as_ref()
                .map_or_else(|_| Picture::of_model(input), |output| crate::cli::picture(input, output))
        })
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((_, Err(failure))) = &self.run {
            writeln!(f, "the run fails: {failure}")?;
        }
        if self.is_vacuous {
            writeln!(f, "it holds only because no input meets its precondition")?;
        }
        self.missing.iter().try_for_each(|line| writeln!(f, "{line}"))?;
        let lists = [
            ("the rules that fire", if self.rules == self.smallest { &Vec::new() } else { &self.rules }),
            ("a smallest set of rules that fails", &self.smallest),
            ("the rules common to the cases that succeed", &self.common),
            ("no rule creates", &self.never_made),
            ("not applied, as they do not type-check", &self.unapplied),
        ];
        lists
            .into_iter()
            .filter(|(_, names)| !names.is_empty())
            .try_for_each(|(what, names)| writeln!(f, "{what}: {}", names.join(", ")))
    }
}

/// A combination of rules that can fire together.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PathCondition<M> {
    /// Those of the slice that fire, in order.
    pub rules: Vec<String>,
    /// An input on which they do, and the others of the slice do not.
    pub input: M,
}

/// The constraint that one of some constraints holds.
fn any_of(metamodel: &Metamodel, constraints: impl Iterator<Item = Query>) -> Query {
    let none = Query::new(metamodel.schema.clone(), Expr::boolean(false));
    constraints.fold(none, |all, one| all.combined(&one, |a, b| a.with(Op::Or, b)))
}

/// The leading `forAll`s of a postcondition, with their premises, as `exists`.
fn applies(post: &Expr) -> Expr {
    match post.kind() {
        ExprKind::Loop(Loop::ForAll, source, variable, body) => {
            source.clone().looped(Loop::Exists, variable.clone(), applies(body))
        }
        ExprKind::Op(Op::Implies, sides) => sides[0].clone().with(Op::And, applies(&sides[1])),
        _ => Expr::boolean(true),
    }
}

/// Finds how far into a postcondition one run gets.
struct Search<'q> {
    query: &'q Query,
    models: [&'q Model; 2],
    /// Each part that may be evaluated, with its variables.
    parts: Vec<(Vec<Variable>, Expr)>,
}

impl Search<'_> {
    fn gather(&mut self, expr: &Expr, frame: &[Variable]) {
        self.parts.push((frame.to_vec(), expr.clone()));
        match expr.kind() {
            ExprKind::Loop(Loop::ForAll | Loop::Exists, source, variable, body) if frame.len() < 24 => {
                self.parts.push((frame.to_vec(), source.clone()));
                self.gather(body, &[frame, std::slice::from_ref(variable)].concat());
            }
            ExprKind::Op(Op::And, _) => {
                expr.operands_of(Op::And).into_iter().for_each(|part| self.gather(part, frame))
            }
            ExprKind::Op(Op::Implies, sides) => self.gather(&sides[1], frame),
            _ => {}
        }
    }

    /// The lines that lead to a part that is not `true`; `None` if the expression is.
    fn missing(
        &self,
        evaluator: &mut Evaluator<'_, '_>,
        expr: &Expr,
        values: &[Value],
    ) -> Option<(usize, Vec<String>)> {
        let mut value_of = |expr: &Expr| {
            self.parts
                .iter()
                .position(|(frame, part)| frame.len() == values.len() && part.address() == expr.address())
                .and_then(|index| evaluator.value(index, values).ok())
        };
        if value_of(expr)?.is_true() {
            return None;
        }
        let inner = match expr.kind() {
            ExprKind::Loop(kind @ (Loop::ForAll | Loop::Exists), source, variable, body) => {
                let ty = variable.ty.spelled(&|side, class| self.query.schema(side)[class].name.to_string());
                let tries =
                    value_of(source).unwrap_or(Value::Null).elements().to_vec().into_iter().filter_map(
                        |element| {
                            let (depth, lines) = self.missing(
                                evaluator,
                                body,
                                &[values, std::slice::from_ref(&element)].concat(),
                            )?;
                            let shown = if let Value::Object(side, object) = element {
                                self.models[side as usize].describe(object)
                            } else {
                                element.to_string()
                            };
                            Some((
                                depth + 1,
                                [
                                    vec![format!(
                                        "{} {} = {shown}",
                                        if *kind == Loop::ForAll { "for" } else { "with" },
                                        variable.name
                                    )],
                                    lines,
                                ]
                                .concat(),
                            ))
                        },
                    );
                let furthest = tries.collect::<Vec<_>>().into_iter().rev().max_by_key(|(depth, _)| *depth);
                furthest.or_else(|| {
                    Some((
                        0,
                        vec![format!(
                            "missing: {} : {ty}, in `{}`",
                            variable.name,
                            expression(self.query, source)
                        )],
                    ))
                })
            }
            ExprKind::Op(Op::And, _) => {
                expr.operands_of(Op::And).into_iter().enumerate().find_map(|(index, part)| {
                    self.missing(evaluator, part, values).map(|(depth, lines)| (depth + index, lines))
                })
            }
            ExprKind::Op(Op::Implies, sides) => self.missing(evaluator, &sides[1], values),
            _ => None,
        };
        inner.or_else(|| Some((0, vec![format!("missing: `{}`", expression(self.query, expr))])))
    }
}

fn missing(post: &Query, input: &Model, output: &Output) -> Result<Vec<String>> {
    let (first, run) = if post.target.is_some() { (input, Some(output)) } else { (&output.model, None) };
    let mut search = Search { query: post, models: [first, &output.model], parts: Vec::new() };
    search.gather(&post.body, &[]);
    Ok(Program::several(post, &search.parts)
        .with(first, run, |evaluator| search.missing(evaluator, &post.body, &[]))?
        .map(|(_, lines)| lines)
        .unwrap_or_default())
}

impl Claim {
    fn simple(&self) -> Vec<(&Query, &Query)> {
        match self {
            Claim::Implies(pre, post) => vec![(pre, post)],
            Claim::And(both) | Claim::Or(both) => both.iter().flat_map(Claim::simple).collect(),
            Claim::Not(claim) => claim.simple(),
        }
    }
}

impl Inputs {
    fn rule_name(&self, step: usize, rule: &str) -> String {
        if self.chain.steps().len() == 1 {
            rule.into()
        } else {
            format!("{}::{rule}", self.chain.steps()[step].name())
        }
    }

    /// The rules that fired in a run.
    fn fired(&self, output: &Output) -> Vec<String> {
        let all = output.trace.timings().enumerate().flat_map(|(step, (_, rules))| {
            rules.iter().filter(|rule| rule.firings > 0).map(move |rule| (step, rule))
        });
        all.map(|(step, rule)| self.rule_name(step, &rule.rule)).collect()
    }

    /// Each wanted rule, with the constraint that holds of the inputs on which it does not fire, among
    /// those on which the run succeeds.
    fn idle(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<(String, Query)>> {
        let mut found = Vec::new();
        for (index, step) in self.chain.steps().iter().enumerate() {
            let idle = Backward::obligations(&step.closed()?)?
                .into_iter()
                .filter(|obligation| obligation.fault == Fault::Idle);
            for (name, obligation) in step
                .transformation()
                .module
                .rules
                .iter()
                .map(|rule| self.rule_name(index, &rule.name))
                .zip(idle)
                .filter(|(name, _)| is_wanted(name))
            {
                found.push((
                    name,
                    dynamic::backward(&self.chain, index, |backward| {
                        backward.precondition(&obligation.constraint)
                    })?,
                ));
            }
        }
        Ok(found)
    }

    /// Each combination of the rules of a slice that can fire in a run that succeeds, as it is found. With
    /// no rule named, the slice is all of them. The last item is the outcome of asking for one more.
    pub fn path_conditions(
        &self,
        slice: &[&str],
    ) -> Result<impl Iterator<Item = Result<Outcome<PathCondition<Model>>>> + use<>> {
        let is_named = |name: &str, wanted: &str| name == wanted || name.rsplit("::").next() == Some(wanted);
        let rules =
            self.idle(|name| slice.is_empty() || slice.iter().any(|wanted| is_named(name, wanted)))?;
        if let Some(unknown) =
            slice.iter().find(|wanted| !rules.iter().any(|(name, _)| is_named(name, wanted)))
        {
            return Err(Error::Usage(format!("there is no rule `{unknown}`")));
        }
        let (inputs, mut finder) = (self.clone(), Some(self.succeeding()?.or_empty()));
        let names: Vec<String> = rules.iter().map(|(name, _)| name.clone()).collect();
        let combination = Arc::new(move |input: &Model| {
            let fired = inputs.fired(&inputs.chain.attempt(input)?);
            Ok::<Vec<_>, Failure>(fired.into_iter().filter(|name| names.contains(name)).collect())
        });
        let source = self.chain.source().clone();
        Ok(std::iter::from_fn(move || {
            let asked = finder.take()?;
            let next = || -> Result<Outcome<PathCondition<Model>>> {
                let input = match asked.find()?.into_model() {
                    Ok(input) => input,
                    Err(none) => return Ok(none),
                };
                let (fired, combination) = (combination(&input)?, combination.clone());
                let changes = rules
                    .iter()
                    .map(|(name, idle)| if fired.contains(name) { idle.clone() } else { idle.negated() });
                let path = PathCondition { rules: fired.clone(), input };
                finder = Some(
                    asked
                        .require("another combination", &any_of(&source, changes))
                        .confirming(move |input| combination(input).is_ok_and(|others| others != fired)),
                );
                Ok(Outcome::Found(path))
            };
            Some(next())
        }))
    }

    /// The rules that fire on the input that a finder gives, if it gives one.
    fn fired_on(&self, finder: &Finder) -> Result<Option<Vec<String>>> {
        let output = finder.find()?.model().and_then(|input| self.chain.attempt(input).ok());
        Ok(output.map(|output| self.fired(&output)))
    }

    /// The rules that fire on all the inputs that a finder has, as far as it can tell.
    fn common(&self, finder: &Finder, idle: &[(String, Query)]) -> Result<Vec<String>> {
        let mut common = self.fired_on(finder)?.unwrap_or_default();
        loop {
            let wanted = idle.iter().filter(|(name, _)| common.contains(name)).map(|(_, idle)| idle.clone());
            let wanted = any_of(self.chain.source(), wanted);
            match self.fired_on(&finder.clone().require("that a rule does not fire", &wanted))? {
                Some(others) if common.iter().any(|rule| !others.contains(rule)) => {
                    common.retain(|rule| others.contains(rule))
                }
                _ => return Ok(common),
            }
        }
    }

    /// The least part of some rules that is all that fires on one of a finder's inputs.
    fn least(
        &self,
        finder: &Finder,
        idle: &[(String, Query)],
        mut rules: Vec<String>,
    ) -> Result<Vec<String>> {
        loop {
            let (own, others): (Vec<_>, Vec<_>) = idle.iter().partition(|(name, _)| rules.contains(name));
            let fewer = any_of(self.chain.source(), own.into_iter().map(|(_, idle)| idle.clone()));
            let wanted = others.into_iter().map(|(_, idle)| idle).chain([&fewer]);
            let finder =
                wanted.fold(finder.clone(), |finder, idle| finder.require("that a rule does not fire", idle));
            match self.fired_on(&finder)? {
                Some(fired) if fired.len() < rules.len() => rules = fired,
                _ => return Ok(rules),
            }
        }
    }

    /// Looks into the verdict on a claim.
    pub fn diagnose(&self, claim: &Claim, verdict: &Verdict<Model>) -> Result<Diagnosis> {
        let settings = self.finder.settings();
        let brief = Inputs {
            finder: self.finder.clone().or_empty().rough().with(Settings {
                effort: settings.effort / 4.0,
                objects: 3,
                timeout: settings.timeout / 4,
                ..settings
            }),
            ..self.clone()
        };
        let (last, unapplied) = (
            self.chain.steps()[self.chain.steps().len() - 1].transformation(),
            &self.finder.metamodel().unapplied,
        );
        let mut diagnosis = Diagnosis {
            unapplied: unapplied.iter().map(|each| each.name.to_string()).collect(),
            ..Diagnosis::default()
        };
        for (_, post) in claim.simple() {
            let side = if post.target.is_some() { Side::Target } else { Side::Source };
            let is_made = |class| {
                last.module.refining
                    || last.module.creations().any(|(_, each)| {
                        each.making != Making::Keep && last.target.schema.conforms(each.class, class)
                    })
            };
            let named = post.body.nodes().flat_map(Expr::binders).map(|variable| &variable.ty).chain(
                post.body
                    .nodes()
                    .filter(|node| matches!(node.kind(), ExprKind::AllInstances(..)))
                    .map(|node| node.ty().innermost()),
            );
            diagnosis.never_made.extend(named.filter_map(|ty| {
                if let Type::Object(own, Some(class)) = *ty
                    && own == side
                    && !is_made(class)
                {
                    Some(last.target.schema[class].name.to_string())
                } else {
                    None
                }
            }));
        }
        diagnosis.never_made.sort();
        diagnosis.never_made.dedup();
        // The inputs that meet a precondition, and on which the run succeeds and a postcondition holds.
        let meeting = |pre: &Query, post: Query| {
            let always = Query { body: Expr::boolean(true), ..pre.clone() }.pruned();
            Inputs { finder: brief.finder.clone().require("the precondition", pre), ..brief.clone() }
                .deciding(&Claim::Implies(always, post), true)
        };
        match (verdict, claim) {
            (Verdict::Refuted(input), _) => {
                let run = self.chain.run(input);
                let broken = claim.simple().into_iter().find(|(pre, post)| {
                    Claim::Implies((*pre).clone(), (*post).clone())
                        .holds(input, run.as_ref().ok())
                        .is_ok_and(|holds| !holds)
                });
                diagnosis.rules = run.iter().flat_map(|output| self.fired(output)).collect();
                if let Some((pre, post)) = broken {
                    let idle = self.idle(|_| true)?;
                    if let Ok(output) = &run {
                        diagnosis.missing = missing(post, input, output)?;
                        let (claim, chain) = (claim.clone(), self.chain.clone());
                        let failing = meeting(pre, post.negated())?
                            .confirming(move |input| claim.check(&chain, input).is_ok_and(|holds| !holds));
                        diagnosis.smallest = self.least(&failing, &idle, diagnosis.rules.clone())?;
                    }
                    let body = applies(&post.body).with(Op::And, post.body.clone());
                    diagnosis.common = self.common(&meeting(pre, Query { body, ..post.clone() })?, &idle)?;
                }
                diagnosis.run = Some((input.clone(), run));
            }
            (Verdict::Proved, Claim::Implies(pre, post)) => {
                let applying = meeting(pre, Query { body: applies(&post.body), ..post.clone() })?;
                diagnosis.is_vacuous = matches!(applying.find()?, Outcome::Impossible)
            }
            _ => {}
        }
        Ok(diagnosis)
    }
}
