//! Takes out what two operands of an `and` or an `or` have in common: a quantifier, or some tests.

use super::rewrite::{Named, Rewrite};
use super::{Simplifier, Want};
use backchain_lang::core::{Expr, ExprKind, Loop, Op, Variable};

/// A junction with more operands than this is left as it is.
const OPERANDS: usize = 12;

impl Simplifier<'_> {
    /// Joins each pair of operands that is shorter as one. They have been simplified.
    pub(super) fn factor(&mut self, op: Op, operands: &mut Vec<Expr>, want: Want) -> bool {
        let (before, mut later) = (operands.len(), 1);
        while later < operands.len() && before <= OPERANDS {
            let joined = (0..later).rev().find_map(|earlier| {
                let (a, b) = (&operands[earlier], &operands[later]);
                // An operand in between may be what makes a recursion in the later one end.
                let can_move = earlier + 1 == later || b.calls().next().is_none();
                let joined =
                    can_move.then(|| self.merged(op, a, b, want).or_else(|| self.factored(op, a, b, want)));
                Some((earlier, joined??))
            });
            match joined {
                Some((earlier, joined)) => {
                    operands[earlier] = joined;
                    operands.remove(later);
                }
                None => later += 1,
            }
        }
        operands.len() < before
    }

    /// Two quantifiers over one collection as one. An inner one stays apart unless that shortens its
    /// body, since each may have an equality that an index can serve.
    fn merged(&mut self, op: Op, a: &Expr, b: &Expr, want: Want) -> Option<Expr> {
        let (
            ExprKind::Loop(kind, source, variable, first),
            ExprKind::Loop(other_kind, other_source, other, second),
        ) = (a.kind(), b.kind())
        else {
            return None;
        };
        let wanted = if op == Op::And { Loop::ForAll } else { Loop::Exists };
        if [*kind, *other_kind] != [wanted; 2] || !source.is_like(other_source) || b.reads(variable) {
            return None;
        }
        let source = self.widened(source, other_source);
        let variable = &Variable { ty: self.join(&variable.ty, &other.ty), ..variable.clone() };
        let body = first.clone().with(op, Expr::let_in(other.clone(), variable.expr(), second.clone()));
        let merged = self.expr(&source.looped(wanted, variable.clone(), body), want);
        let is_closed = || merged.free_variables().is_empty();
        (merged.size() < a.size() + second.size() || merged.size() < a.size() + b.size() && is_closed())
            .then(|| merged.clone().by(Rewrite::MergeQuantifiers, self))
    }

    /// `(x or a) and (x or b)` as `x or (a and b)`, and its dual. That may turn `null` into `invalid`.
    fn factored(&mut self, op: Op, a: &Expr, b: &Expr, want: Want) -> Option<Expr> {
        let dual = if op == Op::And { Op::Or } else { Op::And };
        let [ours, theirs] = [a, b].map(|operand| operand.operands_of(dual));
        let is_in = |test: &Expr, all: &[&Expr]| all.iter().any(|other| other.is_like(test));
        if !ours.iter().any(|test| is_in(test, &theirs))
            || want == Want::Value && !(self.is_total(a) && self.is_total(b))
        {
            return None;
        }
        let join =
            |tests: Vec<Expr>| Expr::balanced(dual, tests).unwrap_or_else(|| Expr::boolean(dual == Op::And));
        let rest = |all: &[&Expr], others: &[&Expr]| {
            join(all.iter().filter(|test| !is_in(test, others)).map(|&test| test.clone()).collect())
        };
        let mut tests: Vec<Expr> = ours
            .iter()
            .filter_map(|test| Some(self.widened(test, theirs.iter().find(|other| other.is_like(test))?)))
            .collect();
        // The common tests that came after others, which may guard them, stay after those.
        let leading = ours.iter().zip(&theirs).take_while(|(a, b)| a.is_like(b)).count();
        let is_guarded = |all: &[&Expr]| {
            all.iter().rposition(|test| !is_in(test, &tests.iter().collect::<Vec<_>>())) > Some(leading)
        };
        if tests.len() > leading
            && (is_guarded(&ours) || is_guarded(&theirs))
            && [a, b].iter().any(|each| each.calls().next().is_some())
        {
            return None;
        }
        tests.insert(leading, rest(&ours, &theirs).with(op, rest(&theirs, &ours)));
        let factored = self.expr(&join(tests), want);
        (factored.size() < a.size() + b.size()).then(|| factored.by(Rewrite::Factor, self))
    }
}
