//! The [ways](crate::ways) to tell apart two expressions that are nearly alike, as a mutant and its original are.
//!
//! The two are followed side by side, down to where their values first differ. The repair is then to whatever hides that
//! difference from the node above.

use crate::editor::Editor;
use crate::iterators::demanded_class;
use crate::wish::{Goal, Scope, Ways, Wish, way};
use backchain_engine::Value;
use backchain_lang::core::{Expr, ExprKind, Loop, Op};
use std::mem::discriminant;

/// How many variables are traced back to see whether two expressions can differ.
const TRACED: usize = 200;

/// An expression where it stands.
type Placed<'p> = (&'p Expr, &'p Scope);

/// The goal that one expression has another value than its twin.
pub(crate) fn contrast((expr, scope): Placed<'_>, twin: Placed<'_>) -> Goal {
    Goal::new(expr, scope, Wish::Unlike(twin.0.clone(), twin.1.clone()))
}

/// Whether two expressions may have other values on some model.
fn may_differ(ours: Placed<'_>, theirs: Placed<'_>) -> bool {
    let mut pending = vec![(ours, theirs)];
    for _ in 0..TRACED {
        let Some((ours, theirs)) = pending.pop() else { return false };
        if ours.0 != theirs.0 {
            return true;
        }
        for variable in &ours.1.aim.planned(ours.0).variables {
            let Some((a, b)) = ours.1.get(variable).zip(theirs.1.get(variable)) else { continue };
            if a.value != b.value {
                return true;
            } else if let Some((a, b)) = a.origin.as_ref().zip(b.origin.as_ref()) {
                pending.push(((&a.0, &a.1), (&b.0, &b.1)));
            }
        }
    }
    false
}

/// The way through two parts, if they can differ.
fn through(ours: Placed<'_>, theirs: Placed<'_>) -> Ways {
    Vec::from_iter(may_differ(ours, theirs).then(|| way(1.0, contrast(ours, theirs))))
}

/// An element that only one of two collections has, with the index of that one.
fn lone(both: &[Value; 2]) -> Option<(usize, &Value)> {
    let lacks = |side: usize, element: &Value| !both[1 - side].elements().contains(element);
    (0..2).find_map(|side| Some((side, both[side].elements().iter().find(|each| lacks(side, each))?)))
}

impl Editor<'_> {
    fn both(&self, pair: [Placed<'_>; 2]) -> [Value; 2] {
        pair.map(|(expr, scope)| self.value(expr, scope))
    }

    /// The ways to make two expressions differ, which now do not.
    pub fn contrasted(&mut self, ours: Placed<'_>, theirs: Placed<'_>) -> Ways {
        let value = self.value(ours.0, ours.1);
        let wish = match &value {
            Value::Boolean(truth) => Wish::truth(!truth),
            Value::Invalid => Wish::Differ(Value::Null),
            other => Wish::Differ(other.clone()),
        };
        let mut ways = if value == Value::Invalid { Vec::new() } else { self.in_step(ours, theirs) };
        let weight = if ways.is_empty() { 1.0 } else { 0.01 };
        ways.extend([ours, theirs].map(|(expr, scope)| way(weight, Goal::new(expr, scope, wish.clone()))));
        ways
    }

    /// Those that follow from their having the same form.
    fn in_step(&mut self, ours: Placed<'_>, theirs: Placed<'_>) -> Ways {
        let inner = [ours, theirs].map(|(expr, scope)| self.entered(expr, scope));
        let parts = Vec::from_iter(
            ours.0.children().zip(theirs.0.children()).map(|(a, b)| [(a, ours.1), (b, theirs.1)]),
        );
        match (ours.0.kind(), theirs.0.kind()) {
            _ if let [Some(a), Some(b)] = &inner => through((&a.0, &a.1), (&b.0, &b.1)),
            (a, b)
                if discriminant(a) != discriminant(b)
                    || ours.0.children().len() != theirs.0.children().len() =>
            {
                Vec::new()
            }
            (ExprKind::Op(a, _), ExprKind::Op(b, _)) if a != b => Vec::new(),
            (ExprKind::If(..), _) => match self.both(parts[0]) {
                [Value::Boolean(truth), other] if other == Value::Boolean(truth) => {
                    let [taken, other] = if truth { [parts[1], parts[2]] } else { [parts[2], parts[1]] };
                    let turned = may_differ(other[0], other[1])
                        .then(|| way(0.5, Goal::new(parts[0][0].0, ours.1, Wish::truth(!truth))));
                    let mut ways = through(taken[0], taken[1]);
                    ways.extend(through(parts[0][0], parts[0][1]).into_iter().chain(turned));
                    ways
                }
                _ => Vec::new(),
            },
            (ExprKind::Loop(..), _) => self.loops_in_step(ours, theirs, parts[0]),
            (ExprKind::Iterate { .. }, _) => {
                let [Some(a), Some(b)] = [ours, theirs].map(|(expr, scope)| self.last_turn(expr, scope))
                else {
                    return Vec::new();
                };
                let mut ways = through((&a.0, &a.1), (&b.0, &b.1));
                ways.extend(through(parts[0][0], parts[0][1]));
                ways.push(way(0.2, Goal::new(parts[0][0].0, ours.1, Wish::More(1, None))));
                ways
            }
            _ => {
                let values = Vec::from_iter(parts.iter().map(|&pair| self.both(pair)));
                match values.iter().position(|[a, b]| a != b) {
                    Some(index) => self.unmasked(ours.0, &parts, &values, index),
                    None => parts.iter().flat_map(|&[a, b]| through(a, b)).collect(),
                }
            }
        }
    }

    fn loops_in_step(&mut self, ours: Placed<'_>, theirs: Placed<'_>, sources: [Placed<'_>; 2]) -> Ways {
        let (ExprKind::Loop(kind, _, variable, body), ExprKind::Loop(_, _, other, twin)) =
            (ours.0.kind(), theirs.0.kind())
        else {
            return Vec::new();
        };
        let all = self.both(sources);
        let scopes = |element: &Value| {
            [(ours.1, variable), (theirs.1, other)].map(|(scope, own)| scope.with(own, element.clone(), None))
        };
        if let Some((side, element)) = lone(&all) {
            let (body, scope) = ([body, twin][side], &scopes(element)[side]);
            let wish = match (kind, self.value(body, scope)) {
                (Loop::Select | Loop::Exists | Loop::ForAll, _) => Wish::truth(*kind != Loop::ForAll),
                (_, Value::Collection(..)) => Wish::More(1, None),
                (_, value) => Wish::Differ(value),
            };
            let is_open = wish.is_granted(&self.value(body, scope)) != Some(true);
            return Vec::from_iter(is_open.then(|| way(1.0, Goal::new(body, scope, wish))));
        }
        let (mut ways, [any, alike]) = (through(sources[0], sources[1]), scopes(&Value::Null));
        if may_differ((body, &any), (twin, &alike)) {
            let mut open = Vec::new();
            for element in all[0].elements() {
                let [a, b] = scopes(element);
                let pair = [(body, &a), (twin, &b)];
                if let [first, second] = self.both(pair)
                    && first != second
                {
                    // The other elements hide the difference.
                    let others = all[0].elements().iter().filter(|each| *each != element);
                    let without =
                        |each: &Value| way(1.0, Goal::new(sources[0].0, ours.1, Wish::Without(each.clone())));
                    return others.map(without).collect();
                }
                open.push((element.clone(), contrast(pair[0], pair[1])));
            }
            let more = Goal::new(sources[0].0, ours.1, Wish::More(1, demanded_class(body, variable)));
            ways.extend(self.witness_among(&contrast(ours, theirs), open, more));
        }
        ways
    }

    /// The ways to let an operation show that its operand at an index differs.
    fn unmasked(
        &mut self,
        node: &Expr,
        parts: &[[Placed<'_>; 2]],
        values: &[[Value; 2]],
        index: usize,
    ) -> Ways {
        let ExprKind::Op(op, _) = node.kind() else { return Vec::new() };
        let (side, other) = (self.rng.usize(..2), parts.len() - 1 - index);
        let on =
            |index: usize, wish| vec![way(1.0, Goal::new(parts[index][side].0, parts[index][side].1, wish))];
        let own = &values[index];
        match op {
            Op::And | Op::Or | Op::Implies => {
                on(other, Wish::truth(*op == Op::And || *op == Op::Implies && other == 0))
            }
            Op::Includes | Op::Excludes if index == 1 => on(0, Wish::With(own[side].clone())),
            Op::Includes | Op::Excludes if let Some((_, element)) = lone(own) => {
                on(1, Wish::Equal(element.clone()))
            }
            Op::Equal | Op::NotEqual | Op::Less | Op::LessOrEqual | Op::Greater | Op::GreaterOrEqual => {
                on(other, Wish::Equal(own[side].clone()))
            }
            Op::First | Op::FirstOrNull | Op::Only | Op::IsEmpty | Op::NotEmpty => {
                let Some(first) = own[side].elements().first() else { return Vec::new() };
                [Wish::Behind, Wish::Without]
                    .into_iter()
                    .flat_map(|wish| on(0, wish(first.clone())))
                    .collect()
            }
            _ => Vec::new(),
        }
    }
}
