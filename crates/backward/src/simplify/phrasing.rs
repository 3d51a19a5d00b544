//! The last touches, which only a reader cares for: `implies`, the order of tests, and names.

use super::Simplifier;
use super::logic::{atom, negated};
use super::rewrite::{Named, Rewrite};
use backchain_lang::core::{Expr, ExprKind, Loop, Op, Query, Type, Variable};

/// The names that say nothing of an object, and give way to the initial of its class.
const VAGUE: &[&str] =
    &["s", "each", "it", "self", "object", "other", "source", "old", "value", "element", "made"];

/// A simplified expression as people phrase it.
pub(super) fn phrased(simplifier: &Simplifier<'_>, expr: &Expr) -> Expr {
    let query = simplifier.query;
    expr.rewrite(&mut |node| match node.kind() {
        ExprKind::Loop(kind, source, variable, body) => {
            let plain = match kind {
                Loop::ForAll => implications(body),
                Loop::Exists => plain_first(body),
                _ => body.clone(),
            };
            let body = if plain == *body { plain } else { plain.by(Rewrite::Phrase, simplifier) };
            let body = body.rewrite(&mut |inner| {
                if inner == variable.expr() {
                    renamed(query, variable).expr().with_type(inner.ty().clone())
                } else {
                    inner
                }
            });
            Expr::new(
                ExprKind::Loop(*kind, source.clone(), renamed(query, variable), body),
                node.ty().clone(),
            )
        }
        _ => node,
    })
}

fn renamed(query: &Query, variable: &Variable) -> Variable {
    match variable.ty {
        Type::Object(side, Some(class)) if VAGUE.contains(&&*variable.name) => {
            let initial = query.schema(side)[class].name.chars().take(1).flat_map(char::to_lowercase);
            Variable { name: initial.collect::<String>().into(), ..variable.clone() }
        }
        _ => variable.clone(),
    }
}

/// A conjunction with the tests that call and quantify nothing ahead of the others.
fn plain_first(body: &Expr) -> Expr {
    let mut tests = body.operands_of(Op::And);
    tests.sort_by_key(|test| {
        test.nodes().any(|node| matches!(node.kind(), ExprKind::Call(..)) || node.binders().next().is_some())
    });
    Expr::all(tests.into_iter().cloned())
}

/// Each `or` of a conjunction as an `implies`, if it starts with what reads as an exception.
fn implications(body: &Expr) -> Expr {
    Expr::all(body.operands_of(Op::And).into_iter().map(|clause| {
        let mut cases = clause.operands_of(Op::Or);
        let is_check = cases.last().is_some_and(|last| atom(last).0.as_op(Op::IsInvalid).is_some());
        let is_premise = |case: &&&Expr| {
            let names_one =
                |sides: &[Expr]| sides[1] == Expr::null() || matches!(sides[1].kind(), ExprKind::Variable(_));
            *case.ty() == Type::Boolean
                && (is_check || !atom(case).1 || case.as_op(Op::Equal).is_some_and(names_one))
        };
        let count = cases.iter().take_while(is_premise).count().min(cases.len() - 1);
        let premises: Vec<Expr> = cases.drain(..count).map(negated).collect();
        let conclusion = Expr::any(cases.into_iter().cloned());
        if count == 0 { conclusion } else { Expr::all(premises).with(Op::Implies, conclusion) }
    }))
}
