//! Asks a model finder whether the guards of each group cover every case, and cover none twice.
//!
//! A *configuration* is a value for each of the simple tests that the guards are made of. A model with a
//! gap is cut down to the tests that explain the gap, and the next question excludes that configuration.

use crate::PatternSet;
use crate::form::Group;
use backchain_engine::{Failure, FailureKind, Program, Value};
use backchain_lang::core::{Expr, ExprKind, Literal, Loop, Name, Op, Query, Type};
use backchain_lang::print::expression;
use backchain_model::Model;
use std::fmt;

/// The most configurations that are listed for one question.
const MAX_LISTED: usize = 64;

/// A model finder's answer to a constraint.
#[derive(Clone, Debug)]
pub enum Search {
    /// A valid model on which it holds.
    Found(Box<Model>),
    /// It holds on no valid model of any size.
    Impossible,
    /// It holds on no model within a scope, which is given in words.
    NoneWithin(String),
    /// The finder gave up, for this reason.
    Unknown(String),
}

/// What is known of the configurations that are not listed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Coverage {
    /// There is no other, in a model of any size.
    Proved,
    /// There is no other within this scope.
    HoldsUpTo(String),
    /// There may be others, for this reason.
    Unknown(String),
}

/// A case that no template covers, or that several do.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Configuration {
    /// The case, as OCL on the group's parameters.
    pub condition: String,
    /// The ids of the templates that apply in it.
    pub templates: Vec<Name>,
    /// A model that has it.
    pub model: Model,
}

/// The verdict on one group.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GroupVerdict {
    /// The name of the group.
    pub group: Name,
    /// The configurations that no template covers.
    pub missing: Vec<Configuration>,
    /// The configurations that several templates cover.
    pub overlapping: Vec<Configuration>,
    /// Whether there are more of either.
    pub rest: Coverage,
}

/// The verdicts on all the groups of a set of patterns. It displays as a list of them.
#[derive(Clone, Debug)]
#[must_use]
pub struct Completeness(pub Vec<GroupVerdict>);

impl GroupVerdict {
    /// Whether a configuration is missing or is covered twice.
    pub fn is_refuted(&self) -> bool {
        !self.missing.is_empty() || !self.overlapping.is_empty()
    }
}

impl Completeness {
    /// Whether exactly one template of each group applies, in every valid model of any size.
    pub fn is_proved(&self) -> bool {
        self.0.iter().all(|verdict| !verdict.is_refuted() && verdict.rest == Coverage::Proved)
    }
}

impl fmt::Display for Completeness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for verdict @ GroupVerdict { group, .. } in &self.0 {
            for case in &verdict.missing {
                writeln!(f, "{group}: no template for `{}`", case.condition)?;
            }
            for Configuration { templates, condition, .. } in &verdict.overlapping {
                writeln!(f, "{group}: `{}` overlap for `{condition}`", templates.join("` and `"))?;
            }
            let other = if verdict.is_refuted() { "other " } else { "" };
            match &verdict.rest {
                Coverage::Proved => writeln!(f, "{group}: proved to have no {other}gap or overlap"),
                Coverage::HoldsUpTo(scope) => {
                    writeln!(
                        f,
                        "{group}: not proved, but no {other}gap or overlap within this scope: {scope}"
                    )
                }
                Coverage::Unknown(reason) => writeln!(f, "{group}: undecided, since {reason}"),
            }?;
        }
        Ok(())
    }
}

/// The comparison of something with an enumeration's literal that a test is, and whether it is `=`.
fn comparison(test: &Expr) -> Option<(&Expr, &Name, bool)> {
    let ExprKind::Op(op @ (Op::Equal | Op::NotEqual), sides) = test.kind() else { return None };
    (0..2).find_map(|side| match sides[side].as_literal() {
        Some(Literal::Enum(name)) => Some((&sides[1 - side], name, *op == Op::Equal)),
        _ => None,
    })
}

/// Adds the Boolean and enumerated expressions that decide a guard.
fn gather(guard: &Expr, tests: &mut Vec<Expr>) {
    match guard.kind() {
        ExprKind::Op(Op::And | Op::Or | Op::Not | Op::Implies, parts) => {
            parts.iter().for_each(|part| gather(part, tests))
        }
        ExprKind::Literal(_) => {}
        _ => {
            let test = comparison(guard).map_or(guard, |(compared, ..)| compared);
            tests.extend((!tests.contains(test)).then(|| test.clone()));
        }
    }
}

/// Evaluates a guard on the known values of some of its tests. With `is_sure`, whether it must be `wanted`, and
/// without, whether it cannot be.
fn decides(guard: &Expr, known: &[(Expr, Value)], wanted: bool, is_sure: bool) -> bool {
    let part = |part: &Expr, wanted| decides(part, known, wanted, is_sure);
    // Whether every operand must be so, rather than one.
    let join = |is_and: bool, a: bool, b: bool| if (is_and == wanted) == is_sure { a && b } else { a || b };
    let value_of = |test: &Expr| known.iter().find(|(other, _)| other == test).map(|(_, value)| value);
    let is_wanted = match guard.kind() {
        ExprKind::Op(Op::Not, parts) => return part(&parts[0], !wanted),
        ExprKind::Op(Op::Implies, parts) => {
            return join(false, part(&parts[0], !wanted), part(&parts[1], wanted));
        }
        ExprKind::Op(op @ (Op::And | Op::Or), parts) => {
            return join(*op == Op::And, part(&parts[0], wanted), part(&parts[1], wanted));
        }
        ExprKind::Literal(literal) => Some(*literal == Literal::Boolean(wanted)),
        _ => match comparison(guard) {
            Some((compared, name, is_equal)) => value_of(compared).map(|value| {
                *value != Value::Invalid && ((*value == Value::Enum(name.clone())) == is_equal) == wanted
            }),
            None => value_of(guard).map(|value| *value == Value::Boolean(wanted)),
        },
    };
    is_wanted == Some(is_sure)
}

fn has_value(test: &Expr, value: &Value) -> Expr {
    match value {
        Value::Boolean(true) => test.clone(),
        Value::Boolean(false) => test.clone().then(Op::Not),
        Value::Invalid => test.clone().then(Op::IsInvalid),
        Value::Enum(name) => {
            test.clone().with(Op::Equal, Expr::from(Literal::Enum(name.clone())).with_type(test.ty().clone()))
        }
        _ => test.clone().with(Op::Equal, Expr::null()),
    }
}

struct Question<'q> {
    set: &'q PatternSet,
    group: &'q Group,
    domains: Vec<Expr>,
    guards: Vec<Expr>,
}

impl Question<'_> {
    /// The values of the guards' tests, for some arguments in a model that pass a test.
    fn witness(&self, model: &Model, test: &Expr) -> Result<Vec<(Expr, Value)>, Failure> {
        let (parameters, mut tests) = (self.set.parameters(self.group), Vec::new());
        self.guards.iter().for_each(|guard| gather(guard, &mut tests));
        let mut rest = self.set.holds(self.group.guard, parameters).with(Op::And, test.clone());
        let mut bodies: Vec<_> = tests.iter().map(|test| (parameters.to_vec(), test.clone())).collect();
        for (index, (variable, domain)) in parameters.iter().zip(&self.domains).enumerate().rev() {
            let chosen = domain.clone().looped(Loop::Select, variable.clone(), rest.clone().then(Op::Holds));
            bodies.push((parameters[..index].to_vec(), chosen));
            rest = domain.clone().looped(Loop::Exists, variable.clone(), rest);
        }
        Program::several(&self.set.query, &bodies).with(model, None, |evaluator| {
            let mut arguments = Vec::new();
            for choice in (tests.len()..bodies.len()).rev() {
                let first = evaluator.value(choice, &arguments)?.elements().first().cloned();
                let wrong =
                    || Failure::new(FailureKind::Setup, "the finder's model does not meet its constraint");
                arguments.push(first.ok_or_else(wrong)?);
            }
            let values = tests
                .iter()
                .enumerate()
                .map(|(index, test)| Ok((test.clone(), evaluator.value(index, &arguments)?)));
            values.collect()
        })?
    }

    /// Lists the configurations that pass a test.
    fn list<E: From<Failure>>(
        &self,
        mut test: Expr,
        find: &mut impl FnMut(&Query) -> Result<Search, E>,
    ) -> Result<(Vec<Configuration>, Coverage), E> {
        let mut found = Vec::new();
        while found.len() < MAX_LISTED {
            let model = match find(&self.set.exists(self.group, test.clone()))? {
                Search::Found(model) => *model,
                Search::Impossible => return Ok((found, Coverage::Proved)),
                Search::NoneWithin(scope) => return Ok((found, Coverage::HoldsUpTo(scope))),
                Search::Unknown(reason) => return Ok((found, Coverage::Unknown(reason))),
            };
            let mut known = self.witness(&model, &test)?;
            let applying: Vec<usize> = (0..self.guards.len())
                .filter(|&index| decides(&self.guards[index], &known, true, true))
                .collect();
            for index in (0..known.len()).rev() {
                let dropped = known.remove(index);
                let is_explained = match applying.is_empty() {
                    true => self.guards.iter().all(|guard| decides(guard, &known, true, false)),
                    false => applying.iter().all(|&index| decides(&self.guards[index], &known, true, true)),
                };
                if !is_explained {
                    known.insert(index, dropped);
                }
            }
            let case = Expr::all(known.iter().map(|(test, value)| has_value(test, value)));
            let templates = applying.iter().map(|&index| self.group.templates[index].id.clone()).collect();
            found.push(Configuration { condition: expression(&self.set.query, &case), templates, model });
            test = test.with(Op::And, case.then(Op::Holds).then(Op::Not));
        }
        Ok((found, Coverage::Unknown(format!("only the first {MAX_LISTED} configurations are listed"))))
    }
}

impl PatternSet {
    /// Decides for each `group` whether exactly one of its templates applies to all the arguments that
    /// pass its guard. `find` answers constraints over the valid models of the metamodel.
    pub fn completeness<E: From<Failure>>(
        &self,
        mut find: impl FnMut(&Query) -> Result<Search, E>,
    ) -> Result<Completeness, E> {
        let groups = self.form.groups.iter().filter(|group| group.is_declared);
        groups.map(|group| self.verdict(group, &mut find)).collect::<Result<_, _>>().map(Completeness)
    }

    fn verdict<E: From<Failure>>(
        &self,
        group: &Group,
        find: &mut impl FnMut(&Query) -> Result<Search, E>,
    ) -> Result<GroupVerdict, E> {
        let verdict = |missing, overlapping, rest| GroupVerdict {
            group: group.name.clone(),
            missing,
            overlapping,
            rest,
        };
        let Some(domains) = self.domains(group) else {
            let rest = Coverage::Unknown("a parameter's type is no class".into());
            return Ok(verdict(Vec::new(), Vec::new(), rest));
        };
        let guards: Vec<Expr> = group
            .templates
            .iter()
            .map(|template| self.over(template.guard, self.parameters(group)))
            .collect();
        let holding: Vec<Expr> =
            guards.iter().map(|guard| guard.clone().then(Op::Holds).with_type(Type::Boolean)).collect();
        let twice = (1..holding.len())
            .map(|index| holding[index].clone().with(Op::And, Expr::any(holding[..index].to_vec())));
        let question = Question { set: self, group, domains, guards };
        let (overlapping, no_more_overlaps) = question.list(Expr::any(twice), find)?;
        let (missing, no_more_gaps) = question.list(Expr::any(holding).then(Op::Not), find)?;
        Ok(match (no_more_gaps, no_more_overlaps) {
            (Coverage::Proved, rest) | (Coverage::HoldsUpTo(_), rest @ Coverage::Unknown(_)) | (rest, _) => {
                verdict(missing, overlapping, rest)
            }
        })
    }
}
