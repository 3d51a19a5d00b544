//! The connectives, and `if`.

use super::rewrite::{Named, Rewrite};
use super::{Simplifier, Want};
use backchain_lang::core::{Expr, ExprKind, Literal, Loop, Op, Type, deeper};

/// The operations that are each other's negation, with the plainer first.
const OPPOSITES: [(Op, Op); 5] = [
    (Op::Equal, Op::NotEqual),
    (Op::NotEmpty, Op::IsEmpty),
    (Op::Includes, Op::Excludes),
    (Op::Less, Op::GreaterOrEqual),
    (Op::Greater, Op::LessOrEqual),
];

pub(super) fn truth(expr: &Expr) -> Option<bool> {
    if let Some(Literal::Boolean(value)) = expr.as_literal() { Some(*value) } else { None }
}

/// The negation of a test, with `not` pushed in as far as it goes.
pub(super) fn negated(test: &Expr) -> Expr {
    match test.kind() {
        ExprKind::Literal(Literal::Boolean(value)) => Expr::boolean(!value),
        ExprKind::Literal(Literal::Null | Literal::Invalid) => test.clone(),
        ExprKind::Op(Op::Not, operands) if *operands[0].ty() == Type::Boolean => operands[0].clone(),
        ExprKind::Op(op @ (Op::And | Op::Or), operands) => Expr::op(
            if *op == Op::And { Op::Or } else { Op::And },
            operands.iter().map(|operand| deeper(|| negated(operand))),
        ),
        ExprKind::Op(op, operands)
            if let Some(pair) = OPPOSITES.iter().find(|pair| [pair.0, pair.1].contains(op)) =>
        {
            Expr::op(if pair.0 == *op { pair.1 } else { pair.0 }, operands.clone())
        }
        ExprKind::Loop(kind @ (Loop::Exists | Loop::ForAll), source, variable, body) => {
            source.clone().looped(
                if *kind == Loop::Exists { Loop::ForAll } else { Loop::Exists },
                variable.clone(),
                deeper(|| negated(body)),
            )
        }
        _ => test.clone().then(Op::Not),
    }
}

/// A test without its outer negation, and whether it had none.
pub(super) fn atom(test: &Expr) -> (Expr, bool) {
    match test.kind() {
        ExprKind::Op(op, _)
            if *op == Op::Not && *test.children().next().unwrap_or(test).ty() == Type::Boolean
                || OPPOSITES.iter().any(|pair| pair.1 == *op) =>
        {
            (negated(test), false)
        }
        _ => (test.clone(), true),
    }
}

/// Whether two atoms are the same test.
pub(super) fn are_same(a: &Expr, b: &Expr) -> bool {
    a.is_like(b)
        || matches!((a.as_op(Op::Equal), b.as_op(Op::Equal)), (Some(a), Some(b)) if a[0].is_like(&b[1]) && a[1].is_like(&b[0]))
}

impl Simplifier<'_> {
    /// A result, or the constant that it is known to be, or that is as good.
    pub(super) fn settled(&mut self, result: Expr, want: Want) -> Expr {
        match (result.as_literal(), want) {
            (Some(Literal::Null | Literal::Invalid), Want::Is(value)) => {
                Expr::boolean(!value).by(Rewrite::UndefinedAsBoolean, self)
            }
            (None, _) if *result.ty() == Type::Boolean && !self.known.is_empty() => self
                .known_value(&result)
                .map_or(result, |value| Expr::boolean(value).by(Rewrite::KnownTest, self)),
            _ => result,
        }
    }

    pub(super) fn connective(&mut self, op: Op, operands: &[Expr], want: Want) -> Expr {
        match op {
            Op::Not => {
                let operand = self.expr(&operands[0], want.negated());
                if matches!(operand.ty(), Type::Boolean | Type::Void) {
                    negated(&operand).by(Rewrite::PushNot, self)
                } else {
                    operand.then(Op::Not)
                }
            }
            Op::Implies => self
                .junction(Op::Or, &[operands[0].clone().then(Op::Not), operands[1].clone()], want)
                .by(Rewrite::ImpliesAsOr, self),
            Op::Holds => {
                let test = self.expr(&operands[0], Want::Is(true));
                if want == Want::Is(true) && *test.ty() == Type::Boolean || self.is_total(&test) {
                    return test.by(Rewrite::DropHolds, self);
                }
                let is_defined = self.value(&test.clone().then(Op::IsUndefined).then(Op::Not));
                let is_plain = *test.ty() == Type::Boolean
                    && !is_defined
                        .nodes()
                        .any(|node| matches!(node.kind(), ExprKind::Op(Op::IsUndefined | Op::IsInvalid, _)));
                if is_plain {
                    self.junction(Op::And, &[is_defined, test], want).by(Rewrite::DropHolds, self)
                } else {
                    test.then(Op::Holds)
                }
            }
            _ => self.junction(op, operands, want),
        }
    }

    /// `and` or `or`. Each operand is simplified knowing that those before it have not decided.
    pub(super) fn junction(&mut self, op: Op, operands: &[Expr], want: Want) -> Expr {
        let (neutral, outer) = (op == Op::And, self.known.len());
        let mut kept: Vec<(Expr, bool)> = Vec::new();
        for operand in operands.iter().flat_map(|operand| operand.operands_of(op)) {
            let simplified = self.expr(operand, want);
            for part in simplified.operands_of(op) {
                if truth(part) == Some(neutral) {
                    self.record(Rewrite::NeutralOperand);
                    continue;
                } else if truth(part) == Some(!neutral) {
                    self.known.truncate(outer);
                    return part.clone().by(Rewrite::DecisiveOperand, self);
                }
                let is_two_valued = want == Want::Is(neutral) || self.is_total(part);
                if is_two_valued {
                    self.assume(part, neutral);
                }
                kept.push((part.clone(), is_two_valued));
            }
        }
        self.known.truncate(outer);
        let mut index = 0;
        while index < kept.len() && kept.len() <= 12 {
            // An operand goes if another says more, in a conjunction, or less, in a disjunction.
            let covers = |other: &Expr| {
                if neutral {
                    self.entails(other, &kept[index].0)
                } else {
                    self.entails(&kept[index].0, other)
                }
            };
            let is_sound = |other: &(Expr, bool)| {
                want == Want::Is(true) || other.1 && kept[index].1 && want == Want::Value
            };
            if (0..kept.len()).any(|other| other != index && is_sound(&kept[other]) && covers(&kept[other].0))
                && (want == Want::Is(true) || kept[index + 1..].iter().all(|later| self.is_total(&later.0)))
            {
                kept.remove(index);
                self.record(Rewrite::CoveredOperand);
            } else {
                index += 1;
            }
        }
        let mut kept: Vec<Expr> = kept.into_iter().map(|(operand, _)| operand).collect();
        if self.factor(op, &mut kept, want) && kept.len() > 1 {
            return self.junction(op, &kept, want);
        }
        match &kept[..] {
            [only] if !matches!(only.ty(), Type::Boolean | Type::Void) => only.clone().cast(Type::Boolean),
            [_, _, _, ..] => {
                Expr::balanced(op, kept).unwrap_or_else(Expr::invalid).by(Rewrite::Regroup, self)
            }
            _ => Expr::balanced(op, kept).unwrap_or_else(|| Expr::boolean(neutral)),
        }
    }

    /// `if`, with a test that has been simplified, and a function that gives each branch.
    pub(super) fn branch(
        &mut self,
        test: Expr,
        want: Want,
        mut side: impl FnMut(&mut Self, bool) -> Expr,
    ) -> Expr {
        let test = self.settled(test, Want::Value);
        if let Some(literal) = test.as_literal() {
            let taken =
                if let Literal::Boolean(value) = literal { side(self, *value) } else { Expr::invalid() };
            return taken.by(Rewrite::ConstantCondition, self);
        }
        let [yes, no] =
            [true, false].map(|value| self.assuming(&test, value, |simplifier| side(simplifier, value)));
        let is_total = self.is_total(&test);
        let are_tests = [&test, &yes, &no].iter().all(|each| *each.ty() == Type::Boolean);
        for (condition, constant, other) in [(negated(&test), &yes, &no), (test.clone(), &no, &yes)] {
            // `other` if the condition holds, and else the constant.
            match truth(constant).filter(|&constant| are_tests && (is_total || want == Want::Is(!constant))) {
                Some(constant) if truth(other) == Some(constant) => {
                    return other.clone().by(Rewrite::AlikeBranches, self);
                }
                Some(constant) => {
                    let (op, first) =
                        if constant { (Op::Or, negated(&condition)) } else { (Op::And, condition) };
                    let joined = if truth(other).is_some() {
                        first
                    } else {
                        self.junction(op, &[first, other.clone()], want)
                    };
                    return joined.by(Rewrite::IfAsConnective, self);
                }
                None => {}
            }
        }
        match (atom(&test), yes.is_like(&no) && is_total) {
            (_, true) => self.widened(&yes, &no).by(Rewrite::AlikeBranches, self),
            _ if let (Want::Is(value), true) = (want, are_tests && yes.is_like(&no)) => {
                let is_undefined = test.then(Op::IsUndefined);
                let (op, first) =
                    if value { (Op::And, is_undefined.then(Op::Not)) } else { (Op::Or, is_undefined) };
                self.junction(op, &[first, self.widened(&yes, &no)], want).by(Rewrite::AlikeBranches, self)
            }
            ((atom, false), _) if atom.as_op(Op::Equal).is_none() => {
                Expr::new(ExprKind::If(atom, no.clone(), yes.clone()), self.join(yes.ty(), no.ty()))
                    .by(Rewrite::SwapBranches, self)
            }
            _ => Expr::new(ExprKind::If(test, yes.clone(), no.clone()), self.join(yes.ty(), no.ty())),
        }
    }
}
