//! The tests whose value is known at a place, and what follows from them.

use super::Simplifier;
use super::facts::{Facts, Range};
use super::logic::{are_same, atom, truth};
use backchain_lang::core::{Expr, ExprKind, Literal, Loop, Op, Type, Variable, deeper};

/// A test with more nodes than this is not taken for each element of its collection.
const INSTANTIATED: usize = 60;

/// The most tests of earlier conjuncts that are taken for one element, so that the work on a conjunct
/// does not grow with the number of those.
const RECENT: usize = 24;

/// A test with no outer negation, and its value.
#[derive(Clone)]
pub(super) struct Known {
    pub test: Expr,
    pub value: bool,
    mark: u32,
}

impl Known {
    fn new(test: Expr, value: bool) -> Known {
        Known { mark: mark(&test), test, value }
    }
}

/// A hash that a test shares with its negation, and an equality with its mirror image.
fn mark(test: &Expr) -> u32 {
    match test.kind() {
        ExprKind::Op(Op::Not, operands) => mark(&operands[0]),
        ExprKind::Op(_, operands) => operands.iter().map(Expr::outline).fold(0, u32::wrapping_add),
        _ => test.outline(),
    }
}

/// Whether a test, or an operand of its `and`s and `or`s, may be among some known ones.
fn may_mention(test: &Expr, known: &[Known]) -> bool {
    let own = mark(test);
    known.iter().any(|each| each.mark == own)
        || matches!(test.kind(), ExprKind::Op(Op::And | Op::Or, sides) if sides.iter().any(|side| may_mention(side, known)))
}

/// Whether a node's being valid, and perhaps not `null`, shows the same of a value inside it.
fn implied(node: &Expr, is_not_null: bool, value: &Expr) -> (bool, bool) {
    if node.size() <= value.size() {
        let is_it = node.is_like(value);
        return (is_it, is_it && is_not_null);
    }
    let inside = |operand: &Expr, is_not_null| deeper(|| implied(operand, is_not_null, value));
    match node.kind() {
        ExprKind::Get(first, ..)
        | ExprKind::Part(first, _)
        | ExprKind::If(first, ..)
        | ExprKind::Loop(_, first, ..) => inside(first, true),
        ExprKind::Cast(operand, _) => inside(operand, is_not_null),
        ExprKind::Is(operand, test) => inside(operand, !test.null_is_false),
        ExprKind::Op(op, operands) if op.is_strict() => {
            let is_needed = |index| !op.signature().may_take_null(index);
            let all = operands.iter().enumerate().map(|(index, operand)| inside(operand, is_needed(index)));
            all.fold((false, false), |a, b| (a.0 || b.0, a.1 || b.1))
        }
        _ => (false, false),
    }
}

impl Simplifier<'_> {
    /// Takes a test to be `true`, or to be `false`.
    pub(super) fn assume(&mut self, test: &Expr, value: bool) {
        let before = self.known.len();
        self.note(test, value);
        if self.known.len() > before {
            self.resolve(before);
        }
    }

    fn note(&mut self, test: &Expr, value: bool) {
        match test.kind() {
            ExprKind::Op(op @ (Op::And | Op::Or), _) if value == (*op == Op::And) => {
                test.operands_of(*op).into_iter().for_each(|operand| self.note(operand, value))
            }
            ExprKind::Op(Op::Holds, operands) if value => self.note(&operands[0], true),
            ExprKind::Literal(_) => {}
            _ => {
                let (atom, is_plain) = atom(test);
                if let (Some(operands), true) = (atom.as_op(Op::Includes), value == is_plain) {
                    self.known.push(Known::new(operands[0].clone().then(Op::NotEmpty), true));
                }
                self.known.push(Known::new(atom, value == is_plain));
            }
        }
    }

    /// Where an `or` is `true` and all of its operands but one are `false`, that one is `true`. The
    /// same goes for an `and` that is `false`. The known tests from `first_new` on are new.
    fn resolve(&mut self, first_new: usize) {
        for index in 0..self.known.len() {
            let (Known { test, value, .. }, new) = (&self.known[index], &self.known[first_new..]);
            let op = if *value { Op::Or } else { Op::And };
            if test.as_op(op).is_none() || test.size() > INSTANTIATED || !may_mention(test, new) {
                continue;
            }
            let (clause, value) = (test.clone(), *value);
            let operands =
                clause.operands_of(op).into_iter().map(|operand| (operand, self.known_value(operand)));
            let mut open = operands.filter(|(_, found)| *found != Some(!value));
            if let (Some((only, None)), None) = (open.next(), open.next()) {
                self.note(only, value);
            }
        }
    }

    /// The value of a test, if the known ones give it.
    pub(super) fn known_value(&self, test: &Expr) -> Option<bool> {
        let own = mark(test);
        let found = self.known.iter().rev().filter(|known| known.mark == own).find_map(|known| {
            let (atom, is_plain) = atom(test);
            are_same(&known.test, &atom).then_some(known.value == is_plain)
        });
        found.or_else(|| {
            let ExprKind::Op(op @ (Op::And | Op::Or), sides) = test.kind() else { return truth(test) };
            let (decisive, [left, right]) =
                (*op == Op::Or, [0, 1].map(|side| deeper(|| self.known_value(&sides[side]))));
            if [left, right].contains(&Some(decisive)) { Some(decisive) } else { left.and(right) }
        })
    }

    /// Takes a variable to be an element of a collection, of which the facts are given.
    pub(super) fn assume_element(&mut self, mut source: &Expr, variable: &Variable, facts: Facts) {
        let of = |own: &Variable, test: &Expr| {
            if own == variable { test.clone() } else { test.substitute([(own.clone(), variable.expr())]) }
        };
        loop {
            source = match source.kind() {
                ExprKind::Loop(Loop::Select, inner, own, test) => {
                    self.assume(&of(own, test), true);
                    inner
                }
                ExprKind::Op(Op::AsSequence | Op::AsBag | Op::AsSet | Op::AsOrderedSet, operands) => {
                    &operands[0]
                }
                _ => break,
            };
        }
        let element = match source.kind() {
            ExprKind::Get(..) if !source.reads(variable) => {
                self.assume(&source.clone().with(Op::Includes, variable.expr()), true);
                source.ty().element()
            }
            ExprKind::AllInstances(side, class) => Type::Object(*side, *class),
            _ => return,
        };
        // What holds of every instance need not hold of a built-in object.
        if facts.may_be_built_in {
            return;
        }
        let applies = |(own, _): &&(Variable, Expr)| {
            matches!(element, Type::Object(..)) && self.conforms(&element, &own.ty)
        };
        let (invariants, earlier) = self.universals.split_at(self.invariant_count);
        let mut tests: Vec<Expr> = earlier
            .iter()
            .rev()
            .take(8 * RECENT)
            .filter(applies)
            .take(RECENT)
            .chain(invariants.iter().rev().filter(applies))
            .map(|(own, test)| of(own, test))
            .collect();
        while let Some(test) = tests.pop() {
            self.assume(&test, true);
        }
    }

    /// Takes a closed constraint to hold, as far as it says something of every object of a class.
    pub(super) fn assume_everywhere(&mut self, constraint: &Expr) {
        for conjunct in constraint.operands_of(Op::And) {
            if let ExprKind::Loop(Loop::ForAll, source, variable, body) = conjunct.kind()
                && let ExprKind::AllInstances(side, class) = *source.kind()
            {
                let own = Variable { ty: Type::Object(side, class), ..variable.clone() };
                let tests = body.operands_of(Op::And).into_iter().filter(|test| test.size() <= INSTANTIATED);
                self.universals.extend(tests.map(|test| (own.clone(), test.clone())));
            }
        }
    }

    pub(super) fn assuming<T>(&mut self, test: &Expr, value: bool, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.known.len();
        self.assume(test, value);
        let built = build(self);
        self.known.truncate(outer);
        built
    }

    /// Whether the known tests show a value to be valid, and not to be `null`.
    pub(super) fn definedness(&self, value: &Expr) -> (bool, bool) {
        let shown = self.known.iter().map(|Known { test, value: truth, .. }| match (test.kind(), truth) {
            (ExprKind::Op(Op::IsUndefined, operands), false) => implied(&operands[0], true, value),
            (ExprKind::Op(Op::IsInvalid, operands), false) => implied(&operands[0], false, value),
            (ExprKind::Op(Op::Equal, sides), _) if let Some(literal) = sides[1].as_literal() => {
                implied(&sides[0], (*literal == Literal::Null) != *truth, value)
            }
            (ExprKind::Is(operand, _), true) => implied(operand, true, value),
            _ => implied(test, true, value),
        });
        shown.fold((false, false), |a, b| (a.0 || b.0, a.1 || b.1))
    }

    /// The range of an integer, narrowed by the known comparisons of it with constants.
    pub(super) fn bounds(&self, value: &Expr, range: Range) -> Range {
        let narrowed = self.known.iter().fold(range, |(low, high), Known { test, value: truth, .. }| {
            let ExprKind::Op(op @ (Op::Less | Op::Greater | Op::Equal), sides) = test.kind() else {
                return (low, high);
            };
            let is_about_it = (*truth || *op != Op::Equal) && sides[0].is_like(value);
            let (Some(&Literal::Integer(limit)), true) = (sides[1].as_literal(), is_about_it) else {
                return (low, high);
            };
            let limit = i128::from(limit);
            match (op, truth) {
                (Op::Less, true) => (low, high.min(limit - 1)),
                (Op::Less, false) => (low.max(limit), high),
                (Op::Greater, true) => (low.max(limit + 1), high),
                (Op::Greater, false) => (low, high.min(limit)),
                _ => (low.max(limit), high.min(limit)),
            }
        });
        if narrowed.0 <= narrowed.1 { narrowed } else { range }
    }

    /// A value with the narrowest class that the known tests show.
    pub(super) fn narrowed(&self, value: Expr) -> Expr {
        self.known.iter().fold(value, |value, known| match (known.test.kind(), known.value) {
            (ExprKind::Is(tested, test), true)
                if test.ty != *value.ty()
                    && !self.conforms(value.ty(), &test.ty)
                    && tested.is_like(&value) =>
            {
                value.with_type(test.ty.clone())
            }
            _ => value,
        })
    }
}
