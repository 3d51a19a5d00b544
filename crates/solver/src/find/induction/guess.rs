//! Guesses at what a helper or a fold guarantees, from its type and its text.

use super::subject::Subject;
use backchain_backward::{Descent, Way};
use backchain_lang::core::{Expr, ExprKind, Literal, Op, Type, Variable};
use backchain_model::ClassId;
use std::collections::BTreeSet;

/// No `EInt` and no size is larger.
const WORD: i64 = 1 << 31;

/// The most constants of each kind that are taken from the question.
const CONSTANTS: usize = 4;

/// What a question mentions.
pub(super) struct Clues {
    integers: Vec<i64>,
    /// The classes whose objects it counts.
    classes: Vec<ClassId>,
    /// Its tests of a string against a literal.
    tests: Vec<(Op, Expr)>,
}

fn integer(node: &Expr) -> Option<i64> {
    if let Some(&Literal::Integer(value)) = node.as_literal() { Some(value) } else { None }
}

fn size(value: &Expr) -> Expr {
    value.clone().then(Op::Size)
}

impl Clues {
    /// `goals` are what is asked, and `others` what is known.
    pub fn of(goals: &[Expr], others: &[Expr]) -> Clues {
        let nodes = || goals.iter().flat_map(Expr::nodes);
        let compared = nodes().filter(|node| *node.ty() == Type::Boolean).flat_map(Expr::children);
        let integers =
            BTreeSet::from_iter(compared.filter_map(integer).filter(|value| !(0..2).contains(value)));
        let counted = nodes().filter_map(|node| match node.as_op(Op::Size)?[0].kind() {
            ExprKind::AllInstances(_, class) => *class,
            _ => None,
        });
        let mut tests = Vec::new();
        for node in nodes().chain(others.iter().flat_map(Expr::nodes)) {
            if let ExprKind::Op(op @ (Op::Matches | Op::StartsWith | Op::EndsWith | Op::IndexOf), both) =
                node.kind()
                && let test @ (_, literal) = &(*op, both[1].clone())
                && matches!(literal.as_literal(), Some(Literal::String(_)))
                && !tests.contains(test)
            {
                tests.push(test.clone());
            }
        }
        tests.truncate(CONSTANTS);
        let classes = BTreeSet::from_iter(counted).into_iter().take(CONSTANTS).collect();
        Clues { integers: integers.into_iter().take(CONSTANTS).collect(), classes, tests }
    }
}

struct Guesser<'g> {
    subject: &'g Subject,
    result: Expr,
    /// The bodies of the subjects that are proved together.
    bodies: &'g [Expr],
    /// How many levels are above its own.
    above: usize,
    clues: &'g Clues,
}

/// Claims that a subject's result is defined, and about it where it is. They come in ladders, each from its strongest claim.
pub(super) fn guesses(
    subject: &Subject,
    (bodies, above): (&[Expr], usize),
    clues: &Clues,
    more: Vec<Expr>,
) -> Vec<Vec<Expr>> {
    let result = subject.of.result.expr();
    let guesser = Guesser { subject, result: result.clone(), bodies, above, clues };
    let (mut ladders, single) = match result.ty() {
        Type::Integer => (guesser.bounds(), guesser.of_integer()),
        Type::String => (Vec::new(), guesser.of_string()),
        Type::Collection(Some(_), _) => (Vec::new(), guesser.of_collection()),
        _ => Default::default(),
    };
    for claim in single.into_iter().chain(more) {
        if !ladders.iter().flatten().any(|known| known.is_like(&claim)) {
            ladders.push(vec![claim]);
        }
    }
    ladders
        .iter_mut()
        .flatten()
        .for_each(|claim| *claim = result.clone().then(Op::IsUndefined).with(Op::Or, claim.clone()));
    let is_invalid = result.clone().then(Op::IsInvalid);
    let defined =
        [is_invalid.clone().then(Op::Not), is_invalid.with(Op::Or, result.with(Op::NotEqual, Expr::null()))];
    defined.into_iter().map(|claim| vec![claim]).chain(ladders).collect()
}

/// The conditions on a subject's variables under which a claim is tried, from the weakest.
pub(super) fn premises(subject: &Subject) -> Vec<Expr> {
    let variables = || subject.of.variables.iter().map(Variable::expr);
    let is_there = |value: Expr| match value.ty() {
        Type::Collection(..) => value.with(Op::Excludes, Expr::null()),
        _ => value.with(Op::NotEqual, Expr::null()),
    };
    // What gets shorter from call to call can be taken to fit in memory.
    let shrinking = subject
        .descent
        .iter()
        .filter(|each| matches!(each.parameter.ty, Type::String | Type::Collection(..)));
    let is_short = |each: &Descent| {
        let value = each.parameter.expr();
        value
            .clone()
            .with(Op::Equal, Expr::null())
            .with(Op::Or, size(&value).with(Op::Less, Expr::integer(WORD)))
    };
    let least = Expr::all(shrinking.filter(|each| matches!(each.way, Way::Falling(_))).map(is_short));
    let are_there = Expr::all([least.clone()].into_iter().chain(variables().map(is_there))).then(Op::Holds);
    // A total that is passed on stays far from overflow, if it starts with room to grow at each level.
    let room =
        subject.descent.as_ref().map(|_| subject.measure(None).with(Op::Multiply, Expr::integer(WORD)));
    let is_small = |value: Expr| {
        let size = room.iter().fold(value.then(Op::Abs), |size, room| size.with(Op::Add, room.clone()));
        size.with(Op::LessOrEqual, Expr::integer(WORD * WORD + WORD * WORD / 2))
    };
    let are_small = variables().filter(|value| *value.ty() == Type::Integer).map(is_small);
    let are_small = Expr::all([are_there.clone()].into_iter().chain(are_small)).then(Op::Holds);
    // A helper that scans a string passes on positions in it, of which it names the earlier first.
    let are_positions = variables().find(|value| *value.ty() == Type::String).and_then(|text| {
        let positions = variables().filter(|value| *value.ty() == Type::Integer);
        let end = size(&text).with(Op::Add, Expr::integer(1));
        let all = Vec::from_iter(
            [Expr::integer(1)].into_iter().chain(positions).chain([end, Expr::integer(2 * WORD)]),
        );
        let rising = all.windows(2).map(|pair| pair[0].clone().with(Op::LessOrEqual, pair[1].clone()));
        (all.len() > 3).then(|| Expr::all([are_there.clone()].into_iter().chain(rising)).then(Op::Holds))
    });
    [least, are_there, are_small].into_iter().chain(are_positions).collect()
}

impl Guesser<'_> {
    fn is(&self, op: Op, other: Expr) -> Expr {
        self.result.clone().with(op, other)
    }

    /// What the result starts from: the first value of a fold, or else each variable of the result's type.
    fn starts(&self) -> Vec<Expr> {
        let alike = self.subject.of.variables.iter().filter(|each| each.ty == *self.result.ty());
        self.subject
            .source()
            .map_or(alike.map(Variable::expr).collect(), |(_, initial)| vec![initial.clone()])
    }

    /// The largest parts of a fold's body that read its element and not its accumulator, over the subject's element.
    fn contributions(&self, ty: &Type) -> Vec<Expr> {
        let ExprKind::Iterate { element, accumulator, body, .. } = self.subject.of.expr.kind() else {
            return Vec::new();
        };
        let is_known =
            |variable: &Variable| variable == element || self.subject.of.variables.contains(variable);
        let parts = body.nodes().filter(|node| node.reads(accumulator)).flat_map(Expr::children);
        let parts = parts.filter(|part| {
            part.ty() == ty && part.reads(element) && part.free_variables().iter().all(is_known)
        });
        parts
            .take(CONSTANTS)
            .map(|part| part.substitute([(element.clone(), self.subject.element.expr())]))
            .collect()
    }

    fn nodes(&self) -> impl Iterator<Item = &Expr> {
        self.bodies.iter().flat_map(Expr::nodes)
    }

    /// The ladders of bounds on an integer: by constants, and by how many levels or elements there are.
    fn bounds(&self) -> Vec<Vec<Expr>> {
        let Guesser { subject, clues, .. } = self;
        let ends = BTreeSet::from_iter(
            clues.integers.iter().flat_map(|&value| [value, value.saturating_neg()]).chain([0, 1]),
        );
        let mut lows =
            Vec::from_iter(ends.iter().rev().map(|&low| self.is(Op::GreaterOrEqual, Expr::integer(low))));
        let highs = Vec::from_iter(ends.iter().map(|&high| self.is(Op::LessOrEqual, Expr::integer(high))));
        // Each level or element adds at most the constants, and perhaps some values of the model.
        let step = self
            .nodes()
            .filter_map(integer)
            .fold(0i64, |sum, value| sum.saturating_add(value.saturating_abs()));
        let step = step.clamp(1, WORD / 64);
        let factors = BTreeSet::from([1, step, WORD, 2 * WORD]);
        let base = Expr::balanced(Op::Add, self.starts().into_iter().map(|start| start.then(Op::Abs)));
        let shifted = |op, bound: Expr| base.iter().fold(bound, |bound, base| bound.with(op, base.clone()));
        let levels = subject.source().map(|_| subject.count.expr());
        let mut ladders = vec![highs];
        for levels in levels.into_iter().chain(subject.descent.as_ref().map(|_| subject.measure(None))) {
            let times = |factor: i64| levels.clone().with(Op::Multiply, Expr::integer(factor));
            let mut highs = Vec::from_iter(factors.iter().map(|&factor| times(factor)));
            // Of helpers that call each other on one object, each leaves room for what those above it add.
            if self.above > 0 || subject.level > 0 {
                highs.insert(
                    2,
                    times(4 * step).with(Op::Subtract, Expr::integer(step * self.above.min(3) as i64)),
                );
            }
            ladders.push(
                highs.into_iter().map(|high| self.is(Op::LessOrEqual, shifted(Op::Add, high))).collect(),
            );
            lows.extend(
                factors
                    .iter()
                    .map(|&factor| self.is(Op::GreaterOrEqual, shifted(Op::Subtract, times(-factor)))),
            );
        }
        let counted = clues.classes.iter().filter_map(|&class| match subject.descent.as_ref()?.way {
            Way::Up | Way::Down => Some(subject.measure(Some(class))),
            Way::Along(..) => Some(subject.measure(None)),
            Way::Falling(_) => None,
        });
        ladders.extend(
            counted.map(|count| [Op::Less, Op::LessOrEqual].map(|op| self.is(op, count.clone())).into()),
        );
        ladders.push(lows);
        ladders
    }

    fn of_integer(&self) -> Vec<Expr> {
        let others = self.starts().into_iter().chain(self.contributions(&Type::Integer));
        let orders = others
            .flat_map(|other| [Op::GreaterOrEqual, Op::LessOrEqual].map(|op| self.is(op, other.clone())));
        let grown = self
            .subject
            .source()
            .map(|(_, initial)| initial.clone().with(Op::Add, self.subject.count.expr()));
        orders.chain(grown.map(|least| self.is(Op::GreaterOrEqual, least))).collect()
    }

    /// That the result is as large as what it starts from, or no larger.
    fn of_sizes(&self) -> Vec<Expr> {
        let (own, count) = (size(&self.result), self.subject.source().map(|_| self.subject.count.expr()));
        let orders =
            |start: Expr| [Op::GreaterOrEqual, Op::LessOrEqual].map(|op| own.clone().with(op, start.clone()));
        let grown =
            self.starts().into_iter().filter_map(|start| Some(size(&start).with(Op::Add, count.clone()?)));
        self.starts().iter().map(size).chain(grown).flat_map(orders).collect()
    }

    fn of_string(&self) -> Vec<Expr> {
        let is_found = |part: Expr| self.is(Op::IndexOf, part).with(Op::Greater, Expr::integer(0));
        let mut all = vec![self.is(Op::NotEqual, Expr::string(""))];
        for (op, literal) in &self.clues.tests {
            let test =
                if *op == Op::IndexOf { is_found(literal.clone()) } else { self.is(*op, literal.clone()) };
            all.extend([test.clone().then(Op::Not), test]);
        }
        let starts = self.starts().into_iter().filter(|start| *start != Expr::string(""));
        all.extend(
            starts.flat_map(|start| [Op::StartsWith, Op::EndsWith].map(|op| self.is(op, start.clone()))),
        );
        all.extend(self.of_sizes());
        all
    }

    fn of_collection(&self) -> Vec<Expr> {
        let element = self.result.ty().element();
        let objects = self.subject.of.variables.iter().filter(|each| matches!(each.ty, Type::Object(..)));
        let members = objects.filter(|_| matches!(element, Type::Object(..))).map(Variable::expr);
        let mut all = vec![self.is(Op::Excludes, Expr::null()), self.result.clone().then(Op::NotEmpty)];
        all.extend(members.chain(self.contributions(&element)).map(|member| self.is(Op::Includes, member)));
        all.extend(self.starts().into_iter().map(|start| self.is(Op::IncludesAll, start)));
        all.extend(self.of_sizes());
        all
    }
}
