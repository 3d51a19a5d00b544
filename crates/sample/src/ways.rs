//! From a wish about an expression to wishes about its parts, and at last about the model: a repair tree, as in Reder
//! and Egyed, "Computing repair trees for resolving inconsistencies in design models".
//!
//! Nothing here need be right. A way that does not help costs a step, and every result is checked.

use crate::contrast::contrast;
use crate::editor::Editor;
use crate::wish::{Goal, Scope, Way, Ways, Wish, number, way};
use backchain_engine::{Reading, Value};
use backchain_lang::core::{Expr, ExprKind, Item, Loop, Name, Op, Side, Type, Variable};

/// How many objects are looked at for one that has a wanted value.
const SAMPLES: usize = 12;

/// Whether two operands have the same outermost form, or are variables for two that do.
fn are_twins(operands: &[Expr], scope: &Scope) -> bool {
    let form = |operand: &Expr| {
        let origin = if let ExprKind::Variable(variable) = operand.kind() {
            scope.get(variable)?.origin.as_ref()
        } else {
            None
        };
        Some(std::mem::discriminant(origin.map_or(operand, |(expr, _)| expr).kind()))
    };
    form(&operands[0]) == form(&operands[1])
}

impl Editor<'_> {
    /// The ways to a goal that is not met. Without `wants_all`, one of the goals of each way is enough.
    pub fn ways(&mut self, goal: &Goal, wants_all: bool) -> Ways {
        let (scope, wish) = (&goal.scope, &goal.wish);
        let inside = |expr: &Expr, scope: &Scope| vec![way(1.0, Goal::new(expr, scope, wish.clone()))];
        match goal.expr.kind() {
            _ if let Wish::Unlike(twin, other) = wish => self.contrasted((&goal.expr, scope), (twin, other)),
            ExprKind::Call(def, arguments)
                if scope.aim.query().defs[*def].has_receiver
                    && self.value(&arguments[0], scope) == Value::Null =>
            {
                vec![way(1.0, goal.on(&arguments[0], Wish::Differ(Value::Null)))]
            }
            _ if let Some((expr, scope)) = self.entered(&goal.expr, scope) => inside(&expr, &scope),
            ExprKind::Variable(variable)
                if let Some((source, outer)) = scope.get(variable).and_then(|own| own.source.as_ref()) =>
            {
                let wish =
                    if let Wish::Equal(wanted) = wish { Wish::With(wanted.clone()) } else { Wish::Other };
                vec![way(1.0, Goal::new(source, outer, wish))]
            }
            ExprKind::Literal(_) | ExprKind::Parameter(_) | ExprKind::Variable(_) => Vec::new(),
            ExprKind::If(test, yes, no) => match self.value(test, scope) {
                Value::Boolean(truth) => {
                    let (taken, other) = if truth { (yes, no) } else { (no, yes) };
                    let would_do = other.as_literal().is_none()
                        || wish.is_granted(&self.value(other, scope)) != Some(false);
                    let turned = way(if would_do { 0.25 } else { 0.05 }, goal.on(test, Wish::truth(!truth)));
                    vec![way(1.0, goal.on(taken, wish.clone())), turned]
                }
                _ => vec![way(1.0, goal.on(test, Wish::truth(self.rng.bool())))],
            },
            ExprKind::Part(tuple, name) => match self.value(tuple, scope) {
                Value::Tuple(_) => {
                    vec![way(1.0, goal.on(tuple, Wish::Part(name.clone(), wish.clone().into())))]
                }
                _ => vec![way(1.0, goal.on(tuple, Wish::Differ(Value::Null)))],
            },
            ExprKind::Tuple(parts) => self.of_tuple(goal, parts),
            ExprKind::Iterate { source, .. }
                if let Some((body, scope)) = self.last_turn(&goal.expr, scope) =>
            {
                let shake = Some((0.3, Way::Shake)).filter(|_| !self.is_steered());
                inside(&body, &scope)
                    .into_iter()
                    .chain([way(0.1, goal.on(source, Wish::More(1, None)))])
                    .chain(shake)
                    .collect()
            }
            ExprKind::Get(owner, Side::Source, feature) => match self.value(owner, scope) {
                Value::Object(_, object) => {
                    let edit = (1.0, Way::Edit(Reading::Feature(object, *feature), wish.clone()));
                    [edit].into_iter().chain(self.other_owner(goal, owner, *feature)).collect()
                }
                _ => vec![way(1.0, goal.on(owner, Wish::Differ(Value::Null)))],
            },
            ExprKind::AllInstances(_, class) => {
                vec![(1.0, Way::Edit(Reading::Instances(*class), wish.clone()))]
            }
            ExprKind::Is(value, test) => {
                let wanted =
                    !matches!(wish, Wish::Equal(Value::Boolean(false)) | Wish::Differ(Value::Boolean(true)));
                vec![way(1.0, goal.on(value, Wish::Typed(test.ty.clone(), wanted)))]
            }
            ExprKind::Cast(value, ty) if self.value(&goal.expr, scope) == Value::Invalid => {
                vec![way(1.0, goal.on(value, Wish::Typed(ty.clone(), true)))]
            }
            ExprKind::Cast(value, _) => inside(value, scope),
            ExprKind::Collection(_, items) => {
                let parts = items
                    .iter()
                    .filter_map(|item| if let Item::One(part) = item { Some(part) } else { None });
                let each = parts
                    .filter_map(|part| Some(way(1.0, goal.on(part, self.of_element(wish, part, scope)?))));
                let ends = items.iter().filter_map(|item| match (item, wish) {
                    (Item::Range(_, last), Wish::More(..)) => {
                        let least = number(&self.value(last, scope))? + 1.0;
                        Some(way(1.0, goal.on(last, Wish::Within(least, f64::INFINITY))))
                    }
                    _ => None,
                });
                let shake = Some((0.1, Way::Shake)).filter(|_| !self.is_steered());
                each.chain(ends).chain(shake).collect()
            }
            ExprKind::Op(op @ (Op::Not | Op::And | Op::Or | Op::Implies | Op::Xor | Op::Holds), operands) => {
                self.logical(goal, *op, operands)
            }
            ExprKind::Op(op, operands) => self.operation(goal, *op, operands),
            ExprKind::Loop(kind, source, variable, body) => match self.value(source, scope) {
                Value::Collection(_, elements) => {
                    let elements = if *kind == Loop::Closure {
                        self.value(&goal.expr, scope).elements().to_vec()
                    } else {
                        elements
                    };
                    self.iteration(goal, (*kind, source, variable, body), elements, wants_all)
                }
                _ => vec![way(1.0, goal.on(source, Wish::Differ(Value::Null)))],
            },
            _ => vec![(1.0, Way::Shake)],
        }
    }

    /// What gives a variable, a `let` or a call its value.
    pub fn entered(&self, expr: &Expr, scope: &Scope) -> Option<(Expr, Scope)> {
        let bind = |own: Scope, (variable, value): (&Variable, &Expr)| {
            own.with(variable, self.value(value, scope), Some((value.clone(), scope.clone())))
        };
        match expr.kind() {
            ExprKind::Variable(variable) => scope.get(variable)?.origin.clone(),
            ExprKind::Let(variable, value, body) => {
                Some((body.clone(), bind(scope.clone(), (variable, value))))
            }
            ExprKind::Call(def, arguments) => {
                let def = &scope.aim.query().defs[*def];
                Some((
                    def.body.clone(),
                    def.parameters.iter().zip(arguments).fold(Scope::of(&scope.aim), bind),
                ))
            }
            _ => None,
        }
    }

    /// The ways to a goal about a tuple literal, each through one of its parts.
    fn of_tuple(&self, goal: &Goal, parts: &[(Name, Expr)]) -> Ways {
        let wish = |name: &Name, part: &Expr| match &goal.wish {
            Wish::Part(wanted, wish) => (wanted == name).then(|| Wish::clone(wish)),
            Wish::Equal(Value::Tuple(wanted)) => {
                let (_, wanted) = wanted.iter().find(|(other, _)| other == name)?;
                (self.value(part, &goal.scope) != *wanted).then(|| Wish::Equal(wanted.clone()))
            }
            _ => Some(Wish::Other),
        };
        parts.iter().filter_map(|(name, part)| Some(way(1.0, goal.on(part, wish(name, part)?)))).collect()
    }

    /// What a wish about a flattened collection asks of one of the expressions that give its elements, if that is any help.
    pub fn of_element(&self, wish: &Wish, part: &Expr, scope: &Scope) -> Option<Wish> {
        let value = self.value(part, scope);
        let is_many = matches!(value, Value::Collection(..));
        Some(match wish {
            _ if value == Value::Invalid => Wish::Other,
            Wish::Without(shunned) if is_many => value.elements().contains(shunned).then(|| wish.clone())?,
            Wish::Without(shunned) => (value == *shunned).then_some(Wish::Differ(value))?,
            Wish::Behind(moved) if !value.elements().contains(moved) => return None,
            _ if is_many => wish.clone(),
            Wish::With(wanted) => Wish::Equal(wanted.clone()),
            Wish::More(..) => (value == Value::Null).then_some(Wish::Differ(Value::Null))?,
            Wish::Fewer(_) => (value != Value::Null).then_some(Wish::Equal(Value::Null))?,
            _ => Wish::Other,
        })
    }

    /// The way in which `owner.feature` comes from another owner, best of all one that has the wanted value already.
    fn other_owner(
        &mut self,
        goal: &Goal,
        owner: &Expr,
        feature: backchain_model::FeatureId,
    ) -> Option<(f64, Way)> {
        if matches!(owner.kind(), ExprKind::Variable(variable) if goal.scope.get(variable)?.origin.is_none())
        {
            return None;
        }
        let (declared, model) = (&self.schema[feature], &self.draft.model);
        let found = match (&goal.wish, declared.opposite) {
            (Wish::Equal(Value::Object(_, value)) | Wish::With(Value::Object(_, value)), Some(end))
                if self.schema.has_feature(model.class_of(*value), end) =>
            {
                self.rng.choice(model.references(*value, end)).copied()
            }
            (wish, _) => (0..SAMPLES)
                .filter_map(|_| self.rng.choice(self.draft.extent(declared.owner)).copied())
                .find(|&other| {
                    let mut values = model
                        .list(other, feature)
                        .map(|slot| crate::draft::value_of(self.schema, feature, slot));
                    match wish {
                        Wish::With(wanted) => values.take(SAMPLES * SAMPLES).any(|value| value == *wanted),
                        Wish::Typed(Type::Object(_, Some(class)), is_it) => {
                            values.next().and_then(|value| value.object()).is_some_and(|value| {
                                self.schema.conforms(model.class_of(value), *class) == *is_it
                            })
                        }
                        _ => {
                            !declared.is_many()
                                && wish.is_granted(&values.next().unwrap_or(Value::Null)) == Some(true)
                        }
                    }
                }),
        };
        Some(match found {
            Some(other) => way(1.0, goal.on(owner, Wish::Equal(Value::Object(Side::Source, other)))),
            None => way(0.3, goal.on(owner, Wish::Other)),
        })
    }

    fn logical(&mut self, goal: &Goal, op: Op, operands: &[Expr]) -> Ways {
        let wanted = self.wanted_truth(goal);
        let values = Vec::from_iter(operands.iter().map(|operand| self.value(operand, &goal.scope)));
        let truths = match op {
            Op::Not => vec![!wanted],
            Op::Implies => vec![!wanted, wanted],
            Op::Xor => vec![wanted != values[1].is_true(), wanted != values[0].is_true()],
            _ => vec![wanted; operands.len()],
        };
        let open = operands
            .iter()
            .zip(values)
            .zip(truths)
            .filter(|((_, value), truth)| *value != Value::Boolean(*truth));
        let goals = Vec::from_iter(open.map(|((operand, _), truth)| goal.on(operand, Wish::truth(truth))));
        if op != Op::Xor && (op == Op::And) == wanted {
            // An operand often means nothing until the one before it holds.
            let count = if self.is_steered() && !self.one_in(8) { 1 } else { goals.len() };
            return vec![(1.0, Way::Goals(goals.into_iter().take(count).collect()))];
        }
        // To make a premise false is the easy way out, and gives a poorer model.
        let is_premise = |goal: &Goal| op == Op::Implies && goal.expr.address() == operands[0].address();
        goals.into_iter().map(|goal| way(if is_premise(&goal) { 0.15 } else { 1.0 }, goal)).collect()
    }

    /// The truth value that a goal on a condition asks for.
    pub fn wanted_truth(&mut self, goal: &Goal) -> bool {
        match goal.wish {
            Wish::Equal(Value::Boolean(truth)) => truth,
            Wish::Differ(Value::Boolean(truth)) => !truth,
            _ => !self.value(&goal.expr, &goal.scope).is_true(),
        }
    }

    fn operation(&mut self, goal: &Goal, op: Op, operands: &[Expr]) -> Ways {
        let values = Vec::from_iter(operands.iter().map(|operand| self.value(operand, &goal.scope)));
        let on = |index: usize, wish: Wish| way(1.0, goal.on(&operands[index], wish));
        let takes_null = matches!(
            op,
            Op::Equal | Op::NotEqual | Op::IsUndefined | Op::IsInvalid | Op::ToCollection | Op::ToString
        ) || matches!(values[0], Value::Collection(..));
        let is_bad = |value: &Value| *value == Value::Invalid || *value == Value::Null && !takes_null;
        if let Some(index) = values.iter().position(is_bad) {
            return vec![on(index, Wish::Differ(Value::Null))];
        }
        let is_test = *goal.expr.ty() == Type::Boolean;
        let (truth, wish) = (is_test && self.wanted_truth(goal), goal.wish.clone());
        let either = |first, second| vec![on(0, first), on(1, second)];
        let ways = match (op, &values[..]) {
            (Op::Equal | Op::NotEqual, [Value::Collection(_, left), Value::Collection(_, right)])
                if truth == (op == Op::Equal) =>
            {
                let lone = [(0, left, right), (1, right, left)].into_iter().flat_map(|(side, own, other)| {
                    let lone = own.iter().find(|element| !other.contains(element));
                    lone.into_iter().flat_map(move |lone| {
                        [(side, Wish::Without(lone.clone())), (1 - side, Wish::With(lone.clone()))]
                    })
                });
                lone.map(|(side, wish)| on(side, wish)).collect()
            }
            (Op::Equal | Op::NotEqual, _)
                if self.is_steered() && truth != (op == Op::Equal) && are_twins(operands, &goal.scope) =>
            {
                vec![way(1.0, contrast((&operands[0], &goal.scope), (&operands[1], &goal.scope)))]
            }
            (Op::Equal | Op::NotEqual, [left, right]) => {
                let wish = if truth == (op == Op::Equal) { Wish::Equal } else { Wish::Differ };
                either(wish(right.clone()), wish(left.clone()))
            }
            (Op::Less | Op::LessOrEqual | Op::Greater | Op::GreaterOrEqual, [left, right])
                if let Some((a, b)) = number(left).zip(number(right)) =>
            {
                let is_whole = matches!((left, right), (Value::Integer(_), Value::Integer(_)));
                let gap = if matches!(op, Op::Less | Op::Greater) != truth {
                    0.0
                } else if is_whole {
                    1.0
                } else {
                    0.001
                };
                match matches!(op, Op::Less | Op::LessOrEqual) == truth {
                    true => {
                        either(Wish::Within(f64::NEG_INFINITY, b - gap), Wish::Within(a + gap, f64::INFINITY))
                    }
                    false => {
                        either(Wish::Within(b + gap, f64::INFINITY), Wish::Within(f64::NEG_INFINITY, a - gap))
                    }
                }
            }
            (Op::IsUndefined, _) => {
                vec![on(0, if truth { Wish::Equal(Value::Null) } else { Wish::Differ(Value::Null) })]
            }
            (Op::Container, &[Value::Object(_, object)]) => vec![
                (1.0, Way::Edit(Reading::Container(object), wish)),
                way(0.3, goal.on(&operands[0], Wish::Other)),
            ],
            (Op::Contents, &[Value::Object(_, object)]) => {
                vec![(1.0, Way::Edit(Reading::Contents(object), wish))]
            }
            (Op::MapGet, [Value::Map(entries), _]) if !entries.is_empty() => {
                let key = entries[self.rng.usize(..entries.len())].0.clone();
                vec![on(1, Wish::Equal(key)), way(0.2, goal.on(&operands[0], Wish::More(1, None)))]
            }
            (Op::MapGet, _) => vec![on(0, Wish::More(1, None))],
            (Op::ToCollection, _) => {
                Vec::from_iter(self.of_element(&wish, &operands[0], &goal.scope).map(|wish| on(0, wish)))
            }
            (_, [Value::Collection(_, elements), rest @ ..]) => {
                let wishes = self.of_collection(op, elements, rest, (&wish, truth));
                wishes.into_iter().map(|(index, wish)| on(index, wish)).collect()
            }
            _ => crate::inverse::operands(op, &values, (&wish, truth), &mut self.rng)
                .into_iter()
                .map(|(weight, index, wish)| (weight, on(index, wish).1))
                .collect(),
        };
        if ways.is_empty() { (0..operands.len()).map(|index| on(index, Wish::Other)).collect() } else { ways }
    }

    /// Wishes about the operands of an operation on a collection, each with its operand's index.
    fn of_collection(
        &mut self,
        op: Op,
        elements: &[Value],
        rest: &[Value],
        (wish, truth): (&Wish, bool),
    ) -> Vec<(usize, Wish)> {
        let (size, some) = (elements.len(), self.rng.choice(elements).cloned());
        match (op, rest) {
            (Op::Size, _) => match wish.range() {
                Some((least, _)) if least > size as f64 => {
                    vec![(0, Wish::More(least.ceil() as usize - size, None))]
                }
                Some((_, most)) => vec![(0, Wish::Fewer(size.saturating_sub(most as usize)))],
                None => vec![(0, Wish::More(1, None)), (0, Wish::Fewer(1))],
            },
            (Op::IsEmpty | Op::NotEmpty, _) if truth == (op == Op::IsEmpty) => vec![(0, Wish::Fewer(size))],
            (Op::IsEmpty | Op::NotEmpty, _) => vec![(0, Wish::More(1, None))],
            (Op::Includes | Op::Excludes, [sought]) if truth == (op == Op::Includes) => {
                // An empty string mostly stands for a value that is missing.
                let is_blank = self.is_steered() && size > 0 && *sought == Value::String(String::new());
                (!is_blank)
                    .then(|| (0, Wish::With(sought.clone())))
                    .into_iter()
                    .chain(some.map(|some| (1, Wish::Equal(some))))
                    .collect()
            }
            (Op::Includes | Op::Excludes, [sought]) => {
                vec![(0, Wish::Without(sought.clone())), (1, Wish::Differ(sought.clone()))]
            }
            (Op::IncludesAll | Op::ExcludesAll, [others]) if truth => {
                let is_in = op == Op::ExcludesAll;
                let culprit =
                    others.elements().iter().find(|other| elements.contains(other) == is_in).cloned();
                let own = culprit
                    .clone()
                    .map(|culprit| (0, if is_in { Wish::Without(culprit) } else { Wish::With(culprit) }));
                own.into_iter().chain(culprit.map(|culprit| (1, Wish::Without(culprit)))).collect()
            }
            (Op::Sum | Op::Greatest | Op::Least, _) if let Some((least, most)) = wish.range() => {
                let sum: f64 = elements.iter().filter_map(number).sum();
                let size = if sum < least { Wish::More(1, None) } else { Wish::Fewer(1) };
                let change = if op == Op::Sum { Wish::Within(least - sum, most - sum) } else { Wish::Other };
                vec![(0, size), (0, change.clone()), (0, change)]
            }
            (Op::First | Op::Last | Op::FirstOrNull | Op::LastOrNull | Op::At | Op::Only, _) => match wish {
                Wish::Equal(Value::Null) => vec![(0, Wish::Fewer(size))],
                Wish::Equal(wanted) if !elements.contains(wanted) => vec![(0, Wish::With(wanted.clone()))],
                _ if self.is_steered() => {
                    let kind = if let Wish::Typed(Type::Object(_, kind), true) = wish { *kind } else { None };
                    let others =
                        [(0, Wish::Other)].into_iter().chain(some.map(|some| (0, Wish::Without(some))));
                    [(0, Wish::More(1, kind))].into_iter().chain(others.filter(|_| size > 0)).collect()
                }
                _ if size == 0 || op == Op::At => vec![(0, Wish::More(1, None)), (0, Wish::Other)],
                _ => Vec::from_iter(some.map(|some| (0, Wish::Without(some)))),
            },
            (Op::Slice, _) => vec![(0, Wish::More(1, None)), (0, wish.clone())],
            (Op::Union | Op::Intersection, _) => vec![(0, wish.clone()), (1, wish.clone())],
            (Op::Including | Op::Append | Op::Prepend, [added]) if matches!(wish, Wish::Without(shunned) if shunned == added) =>
            {
                vec![(1, Wish::Differ(added.clone()))]
            }
            (Op::Including | Op::Append | Op::Prepend, [_]) if let Wish::With(wanted) = wish => {
                vec![(0, wish.clone()), (1, Wish::Equal(wanted.clone()))]
            }
            // The rest give a collection that is much like their first operand.
            _ => vec![(0, wish.clone())],
        }
    }
}
