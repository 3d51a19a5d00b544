//! Checks a graph pattern, and lowers it to variables with their domains and tests.

use super::Checker;
use crate::core::{Expr, ExprKind, Kind, Loop, Op, Side, Type, Variable};
use crate::syntax::tree::{LinkKind, Pattern, Quantity, Term, Word};

/// Something that must be `true` of a match.
pub(super) struct Condition {
    pub test: Expr,
    /// Where an element can be looked for, in place of among all the objects of its class.
    pub shortcuts: Vec<Shortcut>,
}

/// A collection without duplicates that holds each object for which a condition can be true.
pub(super) struct Shortcut {
    pub element: Variable,
    pub domain: Expr,
    /// Whether the condition is true for every one of them.
    pub is_exact: bool,
}

impl From<Expr> for Condition {
    fn from(test: Expr) -> Condition {
        Condition { test, shortcuts: Vec::new() }
    }
}

/// The choice of an object for one element, with the tests that can be made once it is chosen.
pub(super) struct Choice {
    pub element: Variable,
    pub domain: Expr,
    pub tests: Vec<Expr>,
}

/// A pattern whose existential and negative elements have become conditions on the others.
pub(super) struct Graph {
    /// The elements that tell one match from another.
    pub elements: Vec<Variable>,
    pub conditions: Vec<Condition>,
    /// Each existential element, with its object in the first match, given those before it.
    pub witnesses: Vec<(Variable, Expr)>,
}

/// The objects that an element ranges over when no link leads to it.
pub(super) type Extent<'e> = &'e dyn Fn(&Variable) -> Expr;

/// All the objects of an element's class.
pub(super) fn instances(element: &Variable) -> Expr {
    match element.ty {
        Type::Object(side, class) => Expr::all_instances(side, class),
        _ => Expr::invalid(),
    }
}

/// Puts elements in order, each with its domain. Unless their order is fixed, one that a link leads
/// to comes first.
pub(super) fn choices(
    mut open: Vec<Variable>,
    mut conditions: Vec<Condition>,
    is_fixed: bool,
    extent: Extent<'_>,
) -> Vec<Choice> {
    let mut choices = Vec::new();
    while !open.is_empty() {
        let is_known = |expr: &Expr| !open.iter().any(|element| expr.reads(element));
        let shortcut = open.iter().take(if is_fixed { 1 } else { usize::MAX }).find_map(|element| {
            let all = conditions.iter().enumerate().flat_map(|(index, condition)| {
                condition.shortcuts.iter().map(move |shortcut| (index, shortcut))
            });
            let usable =
                all.filter(|(_, shortcut)| shortcut.element == *element && is_known(&shortcut.domain));
            let (index, shortcut) = usable.min_by_key(|(_, shortcut)| !shortcut.is_exact)?;
            Some((element.clone(), shortcut.domain.clone(), shortcut.is_exact.then_some(index)))
        });
        let (element, domain, implied) =
            shortcut.unwrap_or_else(|| (open[0].clone(), extent(&open[0]), None));
        implied.map(|index| conditions.remove(index));
        open.retain(|other| *other != element);
        let ready =
            conditions.extract_if(.., |condition| !open.iter().any(|each| condition.test.reads(each)));
        choices.push(Choice { element, domain, tests: ready.map(|condition| condition.test).collect() });
    }
    choices
}

impl Choice {
    /// Whether this choice passes its tests, and the later ones can be made.
    fn succeeds(&self, later: &[Choice]) -> Expr {
        Expr::all(self.tests.iter().cloned().chain((!later.is_empty()).then(|| can_choose(later))))
    }
}

/// Whether there is a way to make some choices.
fn can_choose(choices: &[Choice]) -> Expr {
    let [first, later @ ..] = choices else { return Expr::boolean(true) };
    match first.succeeds(later) {
        body if body == Expr::boolean(true) => first.domain.clone().then(Op::NotEmpty),
        body => first.domain.clone().looped(Loop::Exists, first.element.clone(), body),
    }
}

/// Splits elements into the groups that conditions join, and takes out the conditions on each.
fn groups(
    mut elements: Vec<Variable>,
    conditions: &mut Vec<Condition>,
) -> Vec<(Vec<Variable>, Vec<Condition>)> {
    let mut groups = Vec::new();
    while !elements.is_empty() {
        let (mut members, mut own) = (vec![elements.remove(0)], Vec::<Condition>::new());
        let mut next = 0;
        while let Some(member) = members.get(next).cloned() {
            let known = own.len();
            own.extend(conditions.extract_if(.., |condition| condition.test.reads(&member)));
            members.extend(
                elements.extract_if(.., |other| own[known..].iter().any(|each| each.test.reads(other))),
            );
            next += 1;
        }
        groups.push((members, own));
    }
    groups
}

impl Checker<'_> {
    /// `exists { pattern }`, or with a body `forAll { pattern } body`.
    pub(super) fn quantified(&mut self, pattern: &Pattern, body: Option<&Term>) -> Expr {
        let declared = self.elements(pattern, |_| None);
        let Graph { elements, conditions, witnesses } = self.graph(pattern, &declared, &instances);
        let body = body.map(|body| {
            let visible: Vec<Variable> =
                elements.iter().chain(witnesses.iter().map(|(witness, _)| witness)).cloned().collect();
            let body = self.with_elements(&visible, |checker| checker.condition(body));
            witnesses.iter().rev().fold(body, |body, (witness, value)| match body.reads(witness) {
                true => Expr::let_in(witness.clone(), value.clone(), body),
                false => body,
            })
        });
        let given = |tests: Vec<Expr>, body: Expr| match tests.is_empty() {
            true => body,
            false => Expr::all(tests).with(Op::Implies, body),
        };
        if elements.is_empty() {
            let tests: Vec<Expr> = conditions.into_iter().map(|condition| condition.test).collect();
            return body.map_or_else(|| Expr::all(tests.clone()), |body| given(tests.clone(), body));
        }
        let choices = choices(elements, conditions, false, &instances);
        let Some(body) = body else { return can_choose(&choices) };
        choices.into_iter().rev().fold(body, |body, Choice { element, domain, tests }| {
            domain.looped(Loop::ForAll, element, given(tests, body))
        })
    }

    /// Checks something with the elements of a pattern in scope.
    pub(super) fn with_elements<T>(
        &mut self,
        elements: &[Variable],
        check: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.frame.elements.len();
        self.frame.elements.extend_from_slice(elements);
        let result = self.with(elements, check);
        self.frame.elements.truncate(outer);
        result
    }

    /// A variable for each element. `side` is told whether the element has a trace link, and gives
    /// the side of its class if only one will do.
    pub(super) fn elements(
        &mut self,
        pattern: &Pattern,
        side: impl Fn(bool) -> Option<Side>,
    ) -> Vec<Variable> {
        let mut elements: Vec<Variable> = Vec::new();
        for element in &pattern.elements {
            let Word { name, span } = &element.name;
            if elements.iter().chain(&self.frame.elements).any(|other| other.name == *name) {
                self.error(*span, format!("there is already an element `{name}`; name it without its class"));
            }
            let mut traces = pattern.links.iter().filter(|link| matches!(link.kind, LinkKind::Trace));
            let is_made = traces.clone().any(|link| link.from.name == *name);
            let first = match (is_made, traces.any(|link| link.to.name == *name)) {
                (true, _) => Side::Target,
                (_, true) => Side::Source,
                _ => self.scope.prefers,
            };
            let sides =
                side(is_made).map_or_else(|| self.scope.sides_of(&element.class, first), |side| vec![side]);
            let ty = match self.expect_class(&element.class, &sides) {
                Some((Side::Target, _)) if self.in_rules && side(is_made).is_none() => self
                    .error(element.class.span(), "rules cannot list the objects of the target")
                    .ty()
                    .clone(),
                Some((side, class)) => Type::Object(side, Some(class)),
                None => Type::Void,
            };
            elements.push(Variable::fresh(name.clone(), ty));
        }
        elements
    }

    /// Checks the links, attributes and conditions of a pattern, given its elements.
    pub(super) fn graph(&mut self, pattern: &Pattern, declared: &[Variable], extent: Extent<'_>) -> Graph {
        let mut conditions = self.with_elements(declared, |checker| {
            let mut conditions: Vec<Condition> =
                pattern.links.iter().map(|link| checker.link(link)).collect();
            for (variable, element) in declared.iter().zip(&pattern.elements) {
                conditions
                    .extend(checker.scope.is_in_named(&variable.expr(), &element.class).map(Condition::from));
            }
            for (element, feature, wanted) in &pattern.attributes {
                conditions.push(checker.attribute_match(element, feature, wanted).into());
            }
            conditions.extend(pattern.conditions.iter().map(|term| checker.condition(term).is_true().into()));
            conditions
        });
        let [elements, existential, negative] =
            [Quantity::Any, Quantity::Exists, Quantity::No].map(|wanted| {
                let all =
                    declared.iter().zip(&pattern.elements).filter(|(_, element)| element.quantity == wanted);
                all.map(|(variable, _)| variable.clone()).collect::<Vec<_>>()
            });
        let positive = [&elements[..], &existential].concat();
        let present = [&self.frame.elements[..], &positive].concat();
        for (members, mut own) in groups(negative, &mut conditions) {
            own.extend(self.distinctions(&members, &present));
            conditions.push(can_choose(&choices(members, own, false, extent)).then(Op::Not).into());
        }
        conditions.extend(self.distinctions(&positive, &self.frame.elements));
        let mut witnesses = Vec::new();
        for (members, own) in groups(existential, &mut conditions) {
            let choices = choices(members, own, false, extent);
            conditions.push(can_choose(&choices).substitute([]).into());
            witnesses.extend(choices.iter().enumerate().map(|(index, choice)| {
                let test = choice.succeeds(&choices[index + 1..]);
                let all = choice.domain.clone().looped(Loop::Select, choice.element.clone(), test);
                (choice.element.clone(), all.then(Op::First).substitute([]))
            }));
        }
        Graph { elements, conditions, witnesses }
    }

    /// That some elements stand for objects that differ from each other, and from those of others.
    fn distinctions(&self, elements: &[Variable], others: &[Variable]) -> Vec<Condition> {
        let pairs = elements.iter().enumerate().flat_map(|(index, element)| {
            others.iter().chain(&elements[..index]).map(move |other| (other, element))
        });
        let alike = pairs.filter(|(a, b)| self.scope.overlaps(&a.ty, &b.ty));
        alike.map(|(a, b)| a.expr().with(Op::NotEqual, b.expr()).into()).collect()
    }

    /// The objects in a value that an element can stand for, without duplicates.
    pub(super) fn narrowed(&self, value: Expr, element: &Variable) -> Expr {
        let all = match value.ty() {
            Type::Collection(Some(kind), _)
                if kind.is_unique() && matches!(value.kind(), ExprKind::Get(..)) =>
            {
                value
            }
            Type::Object(..) => value.then(Op::ToCollection),
            _ => value.then(Op::ToCollection).then(Op::AsOrderedSet).with(Op::Excluding, Expr::null()),
        };
        if self.scope.conforms(&all.ty().element(), &element.ty) {
            return all;
        }
        let ty = Type::collection(all.ty().kind().unwrap_or(Kind::OrderedSet), element.ty.clone());
        all.each(Loop::Select, "object", |object| object.is_a(element.ty.clone())).with_type(ty)
    }
}
