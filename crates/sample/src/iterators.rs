//! The [ways](crate::ways) to a wish about an iterator.

use crate::editor::Editor;
use crate::wish::{Goal, Scope, Way, Ways, Wish, number, way};
use backchain_engine::Value;
use backchain_lang::core::{Expr, ExprKind, Loop, Op, Side, Type, Variable};
use backchain_model::ClassId;
use hashbrown::HashSet;

/// Its kind, source, variable and body.
type Iterator<'e> = (Loop, &'e Expr, &'e Variable, &'e Expr);

/// How many objects are tried as a new element that meets a condition.
const SAMPLES: usize = 8;

/// How many turns of an `iterate` are followed.
const TURNS: usize = 100;

/// The class that a condition asks a variable to be of, if it plainly does.
pub(crate) fn demanded_class(condition: &Expr, variable: &Variable) -> Option<ClassId> {
    condition.operands_of(Op::And).into_iter().find_map(|part| match part.kind() {
        ExprKind::Is(value, test) if *value == variable.expr() => match test.ty {
            Type::Object(_, class) => class,
            _ => None,
        },
        ExprKind::Op(Op::Or | Op::Holds, parts) => demanded_class(&parts[0], variable),
        ExprKind::If(test, ..) => demanded_class(test, variable),
        _ => None,
    })
}

impl Editor<'_> {
    pub fn iteration(
        &mut self,
        goal: &Goal,
        iterator: Iterator<'_>,
        mut elements: Vec<Value>,
        wants_all: bool,
    ) -> Ways {
        let ((kind, source, _, body), wish) = (iterator, &goal.wish);
        self.rng.shuffle(&mut elements);
        if !self.one_in(4) {
            elements.sort_by_key(|element| !element.object().is_some_and(|object| self.is_young(object)));
        }
        let most = |count: usize| if wants_all { count } else { 1 };
        let is =
            |truth: bool| move |value: &Value| (*value == Value::Boolean(truth)).then(|| Wish::truth(!truth));
        let is_not =
            |truth: bool| move |value: &Value| (*value != Value::Boolean(truth)).then(|| Wish::truth(truth));
        let on_source = |weight, wish: &Wish| way(weight, goal.on(source, wish.clone()));
        let truth = *goal.expr.ty() == Type::Boolean && self.wanted_truth(goal);
        match (kind, wish) {
            (Loop::ForAll | Loop::Exists, _) if truth == (kind == Loop::ForAll) => {
                vec![self.members(goal, iterator, &elements, most(usize::MAX), &is_not(truth))]
            }
            (Loop::ForAll | Loop::Exists, _) => self.witnesses(goal, iterator, &elements, 1, truth),
            (Loop::IsUnique, _) if truth => {
                // The older of two keeps its value.
                elements.sort_by_key(|element| element.object().map(|object| self.draft.birth(object)));
                let seen = std::cell::RefCell::new(HashSet::new());
                let is_again = |value: &Value| {
                    (!seen.borrow_mut().insert(value.to_string())).then(|| Wish::Differ(value.clone()))
                };
                vec![self.members(goal, iterator, &elements, most(usize::MAX), &is_again)]
            }
            (Loop::IsUnique, _) => match &elements[..] {
                [first, second, ..] => {
                    let [first, second] =
                        [first, second].map(|element| goal.scope.with(iterator.2, element.clone(), None));
                    vec![
                        way(1.0, Goal::new(body, &first, Wish::Equal(self.value(body, &second)))),
                        on_source(0.2, &Wish::More(1, None)),
                    ]
                }
                _ => vec![on_source(1.0, &Wish::More(1, None))],
            },
            (Loop::Select, _) if self.value(&goal.expr, &goal.scope) == Value::Invalid => {
                let is_bad =
                    |value: &Value| (!matches!(value, Value::Boolean(_))).then(|| Wish::truth(false));
                vec![self.members(goal, iterator, &elements, most(usize::MAX), &is_bad)]
            }
            (Loop::Select, Wish::More(count, _)) => {
                self.witnesses(goal, iterator, &elements, most(*count), true)
            }
            (Loop::Select, Wish::Fewer(count)) => {
                if most(*count) > 2 {
                    self.monitor.adopt(goal.expr.address());
                }
                vec![self.members(goal, iterator, &elements, most(*count), &is(true))]
            }
            (Loop::Select, Wish::Without(shunned)) => {
                vec![self.members(goal, iterator, std::slice::from_ref(shunned), 1, &is(true))]
            }
            (Loop::Select, Wish::With(wanted)) if elements.contains(wanted) => {
                vec![self.members(goal, iterator, std::slice::from_ref(wanted), 1, &is_not(true))]
            }
            (Loop::Select, Wish::Differ(Value::Collection(..))) => {
                let wishes = [Wish::More(1, None), Wish::Other];
                wishes.into_iter().map(|wish| way(1.0, goal.on(&goal.expr, wish))).collect()
            }
            (Loop::Select, Wish::Other) => {
                let turned = |value: &Value| Some(Wish::truth(!value.is_true()));
                vec![self.members(goal, iterator, &elements, 1, &turned), on_source(1.0, wish)]
            }
            // A sum is to change by so much.
            (Loop::Map, Wish::Within(least, most)) => {
                let share = if wants_all {
                    elements.len().div_ceil(2)
                } else {
                    self.rng.usize(1..=3).min(elements.len())
                };
                let shifted = |value: &Value| {
                    number(value)
                        .map(|own| Wish::Within(own + least / share as f64, own + most / share as f64))
                };
                vec![self.members(goal, iterator, &elements, share, &shifted)]
            }
            (Loop::Map | Loop::Closure, _) => {
                let scopes =
                    elements.iter().map(|element| goal.scope.with(iterator.2, element.clone(), None));
                let mut inner = scopes
                    .filter_map(|scope| Some(Goal::new(body, &scope, self.of_element(wish, body, &scope)?)));
                let inner = inner.next().map(|inner| {
                    let element = inner.scope.get(iterator.2).map(|bound| bound.value.clone());
                    (inner, element)
                });
                let outer = match (wish, &inner) {
                    (Wish::Without(_), Some((_, Some(element)))) if kind == Loop::Map => {
                        Wish::Without(element.clone())
                    }
                    (Wish::With(_), _) if kind == Loop::Map => Wish::More(1, None),
                    (Wish::Without(_), _) if kind == Loop::Closure => Wish::Other,
                    _ => wish.clone(),
                };
                inner.map(|(inner, _)| way(1.0, inner)).into_iter().chain([on_source(1.0, &outer)]).collect()
            }
            (Loop::Select | Loop::SortedBy, _) => vec![on_source(1.0, wish)],
        }
    }

    /// What gives an `iterate` its value: the body in the last turn, whose accumulator leads to the turn before.
    pub fn last_turn(&self, fold: &Expr, outer: &Scope) -> Option<(Expr, Scope)> {
        let ExprKind::Iterate { source, element, accumulator, initial, body } = fold.kind() else {
            return None;
        };
        let mut last = (initial.clone(), outer.clone());
        for each in self.value(source, outer).elements().iter().take(TURNS) {
            let scope = outer.with_element(element, each.clone(), source);
            last = (body.clone(), scope.with(accumulator, self.value(&last.0, &last.1), Some(last)));
        }
        Some(last)
    }

    /// The way in which the body changes for up to `count` elements. `wish` says, from a body's value, whether and how.
    fn members(
        &self,
        goal: &Goal,
        (_, source, variable, body): Iterator<'_>,
        elements: &[Value],
        count: usize,
        wish: &dyn Fn(&Value) -> Option<Wish>,
    ) -> (f64, Way) {
        let goals = elements.iter().filter_map(|element| {
            let scope = goal.scope.with(variable, element.clone(), None);
            let own = Goal::new(body, &scope, wish(&self.value(body, &scope))?);
            Some(Goal { escape: Some(goal.on(source, Wish::Without(element.clone())).into()), ..own })
        });
        (1.0, Way::Goals(goals.take(count).collect()))
    }

    /// The ways to `count` more elements whose body has a truth value: change some that are there, or add some.
    fn witnesses(
        &mut self,
        goal: &Goal,
        iterator: Iterator<'_>,
        elements: &[Value],
        count: usize,
        truth: bool,
    ) -> Ways {
        let (_, source, variable, body) = iterator;
        let class = demanded_class(body, variable).filter(|_| truth);
        let is_of_class = |element: &&Value| {
            class
                .zip(element.object())
                .is_none_or(|(class, object)| self.schema.conforms(self.draft.model.class_of(object), class))
        };
        let apt = Vec::from_iter(elements.iter().filter(is_of_class).cloned());
        let is_open = |value: &Value| (*value != Value::Boolean(truth)).then(|| Wish::truth(truth));
        if self.is_steered() {
            let open = apt.into_iter().filter_map(|element| {
                let scope = goal.scope.with(variable, element.clone(), None);
                Some((element, Goal::new(body, &scope, is_open(&self.value(body, &scope))?)))
            });
            return self.witness_among(goal, open.collect(), goal.on(source, Wish::More(1, class)));
        }
        let (_, Way::Goals(mut changed)) = self.members(goal, iterator, &apt, count, &is_open) else {
            return Vec::new();
        };
        // Taking such an element out would not help, but each is to have a transaction of its own.
        let hopeless = std::rc::Rc::new(goal.on(&Expr::null(), Wish::Other));
        changed.iter_mut().for_each(|each| each.escape = Some(hopeless.clone()));
        let missing = count - changed.len();
        let mut ways = vec![
            (1.0, Way::Goals(changed)),
            way(if missing > 0 { 2.0 } else { 0.2 }, goal.on(source, Wish::More(missing.max(1), class))),
        ];
        if let Type::Object(Side::Source, own) = variable.ty {
            let others = Vec::from_iter(
                (0..SAMPLES).filter_map(|_| self.rng.choice(self.draft.extent(class.or(own))).copied()),
            );
            let mut others = others.into_iter().map(|other| Value::Object(Side::Source, other));
            let fits = |other: &Value| {
                self.value(body, &goal.scope.with(variable, other.clone(), None)) == Value::Boolean(truth)
                    && !elements.contains(other)
            };
            ways.extend(others.find(fits).map(|other| way(0.5, goal.on(source, Wish::With(other)))));
        }
        ways
    }
}
