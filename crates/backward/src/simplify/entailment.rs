//! When one test is `true` wherever another is, by matching their `exists` variables; and with that,
//! a test without the cases that others cover.

use super::logic::{are_same, atom};
use super::rewrite::{Named, Rewrite};
use super::{Simplifier, Want};
use backchain_lang::core::{Expr, ExprKind, Loop, Op, Type, Variable};

/// The most cases that a test is taken apart into, and the most variables in one.
const CASES: usize = 64;
const VARIABLES: usize = 5;

/// A test as: there are elements of these collections for which these tests are all `true`.
#[derive(Clone, Default)]
struct Case {
    variables: Vec<(Variable, Expr)>,
    tests: Vec<Expr>,
}

impl Case {
    /// With `splits`, the cases of which one must hold; else one case, in which an `or` is one test.
    fn of(test: &Expr, splits: bool) -> Option<Vec<Case>> {
        let cases = match test.kind() {
            ExprKind::Op(Op::Or, sides) if splits => {
                [Case::of(&sides[0], splits)?, Case::of(&sides[1], splits)?].concat()
            }
            ExprKind::Op(Op::And, sides) => {
                let (left, right) = (Case::of(&sides[0], splits)?, Case::of(&sides[1], splits)?);
                let both = |a: &Case, b: &Case| Case {
                    variables: [&a.variables[..], &b.variables].concat(),
                    tests: [&a.tests[..], &b.tests].concat(),
                };
                left.iter().flat_map(|a| right.iter().map(|b| both(a, b))).take(CASES + 1).collect()
            }
            ExprKind::Loop(Loop::Exists, source, variable, body) => {
                let mut cases = Case::of(body, splits)?;
                cases
                    .iter_mut()
                    .for_each(|case| case.variables.insert(0, (variable.clone(), source.clone())));
                cases
            }
            ExprKind::Op(Op::NotEmpty, operands) if operands[0].ty().kind().is_some() => {
                vec![Case {
                    variables: vec![(
                        Variable::fresh("each", operands[0].ty().element()),
                        operands[0].clone(),
                    )],
                    tests: Vec::new(),
                }]
            }
            _ => vec![Case { variables: Vec::new(), tests: vec![test.clone()] }],
        };
        (cases.len() <= CASES).then_some(cases)
    }

    /// Whether another case holds wherever this one does, given values for its first variables.
    fn covers(&self, other: &Case, chosen: &mut Vec<(Variable, Expr)>, budget: &mut usize) -> bool {
        let Some(left) = budget.checked_sub(1) else { return false };
        *budget = left;
        let is_ready =
            |test: &&Expr| !other.variables[chosen.len()..].iter().any(|(variable, _)| test.reads(variable));
        let is_new = |test: &&Expr| chosen.last().is_none_or(|(variable, _)| test.reads(variable));
        let holds = |test: &Expr| {
            let (wanted, is_plain) = atom(&test.substitute(chosen.iter().cloned()));
            self.tests
                .iter()
                .map(atom)
                .any(|(found, is_also_plain)| is_plain == is_also_plain && are_same(&found, &wanted))
        };
        if !other.tests.iter().filter(is_ready).filter(is_new).all(holds) {
            return false;
        }
        let Some((variable, source)) = other.variables.get(chosen.len()) else { return true };
        let source = source.substitute(chosen.iter().cloned());
        let named = self
            .tests
            .iter()
            .filter_map(|test| test.as_op(Op::Includes))
            // A value that only equals an element, as 1 does 1.0, cannot stand for it.
            .filter(|operands| matches!(operands[1].ty(), Type::Object(..) | Type::String | Type::Enum(_)))
            .map(|operands| (operands[1].clone(), &operands[0]));
        let elements = self.variables.iter().map(|(variable, source)| (variable.expr(), source)).chain(named);
        elements
            .filter(|(element, found)| {
                found.is_like(&source)
                    && (matches!(element.kind(), ExprKind::Variable(_))
                        || matches!(element.ty(), Type::Object(..)))
            })
            .any(|(element, _)| {
                chosen.push((variable.clone(), element));
                let covers = self.covers(other, chosen, budget);
                chosen.pop();
                covers
            })
    }

    fn entails(&self, other: &Case) -> bool {
        other.variables.len() <= VARIABLES && self.covers(other, &mut Vec::new(), &mut 200)
    }

    /// Each test goes just inside the last variable that it reads.
    fn expr(&self) -> Expr {
        let mut tests = self.tests.clone();
        let mut inner = None;
        for (variable, source) in self.variables.iter().rev() {
            let own: Vec<Expr> = tests.extract_if(.., |test| test.reads(variable)).chain(inner).collect();
            inner = Some(source.clone().looped(Loop::Exists, variable.clone(), Expr::all(own)));
        }
        Expr::all(tests.into_iter().chain(inner))
    }
}

impl Simplifier<'_> {
    /// Whether the second test is `true` wherever the first is. It may miss that it is.
    pub(super) fn entails(&self, test: &Expr, other: &Expr) -> bool {
        let is_small = |test: &Expr| test.size() <= 120;
        let case = |test: &Expr| Case::of(&test.substitute([]), false)?.pop();
        let has_variable = |test: &Expr| {
            matches!(test.kind(), ExprKind::Loop(Loop::Exists, ..) | ExprKind::Op(Op::NotEmpty | Op::And, _))
        };
        test.is_like(other)
            || (has_variable(test) || has_variable(other))
                && is_small(test)
                && is_small(other)
                && case(test).zip(case(other)).is_some_and(|(test, other)| test.entails(&other))
    }

    /// A constraint without the cases that others cover, if that is shorter.
    pub(super) fn minimal(&mut self, constraint: Expr) -> Expr {
        let Some(mut cases) = Case::of(&constraint.substitute([]), true).filter(|cases| cases.len() > 1)
        else {
            return constraint;
        };
        cases.sort_by_key(|case| std::cmp::Reverse((case.variables.len(), case.tests.len())));
        let apart = |case: &Case| {
            Case::of(&case.expr().substitute([]), false)
                .and_then(|mut cases| cases.pop())
                .unwrap_or_else(|| case.clone())
        };
        let (mut cases, mut index): (Vec<Case>, _) = (cases.iter().map(apart).collect(), 0);
        while index < cases.len() {
            if (0..cases.len()).any(|other| other != index && cases[index].entails(&cases[other])) {
                cases.remove(index);
            } else {
                index += 1;
            }
        }
        let any = Expr::any(cases.iter().rev().map(Case::expr));
        let shorter =
            self.within(super::passes::FULL.0 / 4, |simplifier| simplifier.expr(&any, Want::Is(true)));
        shorter
            .filter(|shorter| shorter.size() < constraint.size())
            .map_or(constraint, |shorter| shorter.by(Rewrite::CoveredCase, self))
    }
}
