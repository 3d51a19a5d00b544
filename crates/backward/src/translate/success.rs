//! "The run succeeds", as one check for each way in which it could fail.

use super::types::class_of;
use super::within::{Firing, Within};
use super::{End, Maker, Translator, all, joined, sequence};
use backchain_lang::core::{
    Contribution, Expr, ExprKind, Literal, Loop, Making, Op, Order, Owner, Place, RuleId, Side, Type,
};
use backchain_model::{FeatureId, FeatureType, Primitive};

/// A way in which a run can go wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Fault {
    /// A guard, a local or a binding is `invalid`.
    Invalid,
    /// Two rules claim one match.
    Conflict,
    /// A value does not fit its feature.
    Misfit,
    /// A feature gets more values than it may have.
    TooManyValues,
    /// An object gets two containers.
    TwoContainers,
    /// An object contains itself.
    ContainmentCycle,
    /// A recursion never ends.
    Endless,
    /// A binding leaves out a source object that no rule matches. The run goes on.
    Unresolved,
    /// A rule has no match at all, which is a fault only if it never has one.
    Idle,
}

/// A constraint that holds unless one part of a step goes wrong in one way.
#[derive(Clone)]
pub(crate) struct Check {
    pub fault: Fault,
    pub place: Place,
    /// What goes wrong, as a sentence without its full stop.
    pub description: String,
    pub body: Expr,
}

pub(super) fn is_valid(value: Expr) -> Expr {
    value.then(Op::IsInvalid).then(Op::Not)
}

/// That a collection has at most one value, however often. Unlike a size, this is first-order.
fn are_all_equal(values: Expr) -> Expr {
    values.shared("values", |values| {
        values.clone().each(Loop::ForAll, "one", |one| {
            values.each(Loop::ForAll, "other", |other| one.with(Op::Equal, other))
        })
    })
}

impl Translator<'_> {
    /// A test of each tuple that a rule is tried on.
    pub(super) fn for_all_tuples(
        &mut self,
        id: RuleId,
        test: impl FnOnce(&mut Self, &Firing) -> Expr,
    ) -> Expr {
        if !self.budget.spend(1) {
            return Expr::invalid();
        } else if !self.module[id].trigger.is_matched() {
            let mut test = Some(test);
            return self.calls().each(Loop::ForAll, "call", |call| {
                self.by_call(&call, &[id], Expr::boolean(true), |translator, firing| {
                    test.take().map_or_else(Expr::invalid, |test| test(translator, firing))
                })
            });
        }
        let (domains, firing) = self.domains(id);
        domains
            .into_iter()
            .rev()
            .fold(test(self, &firing), |body, (variable, domain)| domain.looped(Loop::ForAll, variable, body))
    }

    /// A test of each firing of a rule.
    pub(super) fn for_all_firings(
        &mut self,
        id: RuleId,
        test: impl FnOnce(&mut Self, &Firing, &mut Within) -> Expr,
    ) -> Expr {
        self.for_all_tuples(id, |translator, firing| {
            let test = translator.in_firing(firing, |translator, within| test(translator, firing, within));
            Some(translator.passes(id, &firing.tuple))
                .filter(|passes| *passes != Expr::boolean(true))
                .map_or(test.clone(), |passes| passes.with(Op::Implies, test))
        })
    }

    /// A test of each evaluation of a contribution.
    pub(super) fn for_all_values(
        &mut self,
        id: RuleId,
        contribution: &Contribution,
        test: impl FnOnce(&mut Self, &mut Within) -> Expr,
    ) -> Expr {
        self.for_all_firings(id, |translator, firing, within| {
            translator.for_each_owner(firing, &contribution.owner, Loop::ForAll, within, test)
        })
    }

    /// The checks that all hold exactly if the run succeeds. The first that does not hold, in this
    /// order, is a real fault; those after it may mean nothing.
    pub fn checks(&mut self) -> Vec<Check> {
        let (module, mut checks) = (self.module, Vec::new());
        let (budget, mut conflicts) = (self.budget, self.conflicts());
        let mut check = |fault, place: &Place, description, body: Expr| {
            budget.spend(body.size());
            checks.push(Check { fault, place: place.clone(), description, body })
        };
        let (matched, lazy): (Vec<_>, Vec<_>) =
            module.rules().partition(|(_, rule)| rule.trigger.is_matched());
        for &(id, rule) in matched.iter().chain(&lazy) {
            if !self.is_total[id.index()]
                || rule.domains.iter().any(|domain| !matches!(domain.kind(), ExprKind::AllInstances(..)))
            {
                let body = self
                    .for_all_tuples(id, |translator, firing| is_valid(translator.guard(id, &firing.tuple)));
                check(Fault::Invalid, &rule.place, format!("the guard of `{}` is invalid", rule.name), body);
            }
            for (creation, each) in
                rule.creations.iter().filter_map(|creation| Some((creation, creation.each()?)))
            {
                let body = self.for_all_firings(id, |translator, _, within| {
                    is_valid(translator.expr(&each.of, within, Order::Free).then(Op::AsSequence))
                });
                check(
                    Fault::Invalid,
                    &creation.place,
                    format!(
                        "the collection of `{}` in `{}` is invalid or null",
                        creation.variable.name, rule.name
                    ),
                    body,
                );
            }
            for (description, body) in conflicts.remove(&id).unwrap_or_default() {
                check(Fault::Conflict, &rule.place, description, body);
            }
        }
        for &(id, rule) in matched.iter().chain(&lazy) {
            for (local, value) in &rule.locals {
                let body = self.for_all_firings(id, |translator, _, within| {
                    is_valid(translator.expr(value, within, Order::Free))
                });
                check(
                    Fault::Invalid,
                    &rule.place,
                    format!("`{}` in `{}` is invalid", local.name, rule.name),
                    body,
                );
            }
            for contribution in &rule.contributions {
                let name = &self.target[contribution.feature].name;
                if self.facts(id, &contribution.value).may_be_invalid {
                    let body = self.for_all_values(id, contribution, |translator, within| {
                        is_valid(translator.expr(&contribution.value, within, Order::Deep))
                    });
                    check(
                        Fault::Invalid,
                        &contribution.place,
                        format!("the binding of `{name}` in `{}` is invalid", rule.name),
                        body,
                    );
                }
                if let Some(body) = self.fitting(id, contribution) {
                    check(
                        Fault::Misfit,
                        &contribution.place,
                        format!("a value that `{}` binds does not fit `{name}`", rule.name),
                        body,
                    );
                }
            }
        }
        let place_of = |translator: &Self, features: &[FeatureId]| {
            let ends =
                features.iter().flat_map(|&feature| translator.features_of(End::Forward(feature))).flatten();
            ends.flat_map(|end| translator.contributions(end))
                .next()
                .map(|(_, contribution)| contribution.place.clone())
        };
        for feature in self.target.features().take_while(|_| budget.spend(1)) {
            if let Some(place) = place_of(self, &[feature])
                && let Some(body) = self.bounded(feature)
            {
                check(
                    Fault::TooManyValues,
                    &place,
                    format!("`{}` gets too many values", self.target.qualified_name(feature)),
                    body,
                );
            }
        }
        let (place, [shared, cyclic]) =
            (place_of(self, &self.containments()).unwrap_or_default(), self.doubtful());
        for (maker, fault) in shared
            .into_iter()
            .map(|maker| (maker, Fault::TwoContainers))
            .chain(cyclic.iter().map(|&maker| (maker, Fault::ContainmentCycle)))
        {
            let body =
                self.objects(vec![maker], None, Order::Free).each(
                    Loop::ForAll,
                    "object",
                    |object| match fault {
                        Fault::TwoContainers => {
                            let holding =
                                self.containments().into_iter().map(|feature| self.target[feature].target());
                            let may_hold: Vec<bool> =
                                holding.map(|held| self.makers(held).contains(&maker)).collect();
                            let holders: Vec<Expr> = (self.holders(&object).into_iter().zip(may_hold))
                                .filter_map(|(holders, may)| may.then_some(holders))
                                .collect();
                            let is_empty = |holders: &Expr| holders.clone().then(Op::IsEmpty);
                            all(holders.iter().enumerate().flat_map(|(index, own)| {
                                let apart = holders[..index]
                                    .iter()
                                    .map(move |other| is_empty(other).with(Op::Or, is_empty(own)));
                                apart.chain([are_all_equal(own.clone())])
                            }))
                        }
                        _ => sequence([self.container(object.clone())])
                            .with_type(super::sequence_type())
                            .each(Loop::Closure, "inner", |inner| self.container(inner))
                            .with(Op::Excludes, object),
                    },
                );
            let reason =
                if fault == Fault::ContainmentCycle { self.descends(&cyclic) } else { Expr::boolean(false) };
            let body = if reason.as_literal().is_some() { body } else { reason.with(Op::Or, body) };
            let (place, what) = match maker {
                Maker::Copy => (&place, "a refined object".into()),
                Maker::Creation(id) => (
                    &module[id].place,
                    format!("`{}` of `{}`", module[id].variable.name, module[id.rule].name),
                ),
            };
            check(
                fault,
                place,
                format!(
                    "{what} {}",
                    if fault == Fault::TwoContainers { "gets two containers" } else { "contains itself" }
                ),
                body,
            );
        }
        checks
    }

    /// The checks of what does not fail a run, and is meaningful only in one that succeeds.
    pub fn warnings(&mut self) -> Vec<Check> {
        let mut checks = Vec::new();
        for (id, rule) in self.module.rules().take_while(|_| self.budget.spend(1)) {
            let body = self.for_all_firings(id, |_, _, _| Expr::boolean(false));
            checks.push(Check {
                fault: Fault::Idle,
                place: rule.place.clone(),
                description: format!("`{}` fires", rule.name),
                body,
            });
            for contribution in rule
                .contributions
                .iter()
                .filter(|each| self.target[each.feature].target().is_some())
                .collect::<Vec<_>>()
            {
                let leaf = contribution.value.ty().innermost();
                if matches!(leaf, Type::Any | Type::Object(Side::Source, _)) {
                    let body = self.for_all_values(id, contribution, |translator, within| {
                        Expr::flat([translator.expr(&contribution.value, within, Order::Deep)]).each(
                            Loop::ForAll,
                            "source",
                            |source| {
                                let ty = Type::Object(translator.from, class_of(leaf));
                                let held = translator.link(
                                    source.with_type(ty.clone()),
                                    class_of(leaf),
                                    contribution,
                                );
                                let is_held = translator
                                    .movable(id, contribution, held)
                                    .with(Op::NotEqual, Expr::null());
                                source.is_a(ty).with(Op::Implies, is_held)
                            },
                        )
                    });
                    let description = format!(
                        "the binding of `{}` in `{}` leaves out an object that no rule matches",
                        self.target[contribution.feature].name, rule.name
                    );
                    checks.push(Check {
                        fault: Fault::Unresolved,
                        place: contribution.place.clone(),
                        description,
                        body,
                    });
                }
            }
        }
        checks
    }

    /// That each value of a contribution fits its feature; `None` if the types show it.
    pub(super) fn fitting(&mut self, id: RuleId, contribution: &Contribution) -> Option<Expr> {
        let (target, leaf) = (self.target, contribution.value.ty().innermost());
        let declared = &target[contribution.feature];
        let resolved = match (leaf, &declared.ty) {
            (Type::Object(Side::Source, _), FeatureType::Class(_)) => {
                let made = self
                    .givers_of(&contribution.value)
                    .into_iter()
                    .map(|rule| Type::Object(Side::Target, Some(self.module[rule].creations[0].class)));
                let all = made.chain(self.module.refining.then(|| leaf.on_side(Side::Target)));
                all.fold(Type::Void, |all, one| {
                    let is_admitted = one.conforms(&all, &|_| target);
                    if is_admitted {
                        all
                    } else {
                        all.join_with(&one, &|_, a, b| target.common_superclass(a, b))
                    }
                })
            }
            _ => leaf.clone(),
        };
        if self.is_welcome_in_doubt(id, contribution) {
            self.refuse(
                "it binds a reference whose opposite end holds only some of the objects that may own it",
            );
        }
        let fits =
            |translator: &Self, value: &Expr| {
                let is = |ty: &Type| {
                    if resolved.conforms(ty, &|side| [translator.source, target][side as usize]) {
                        Expr::boolean(true)
                    } else {
                        translator.is(value, &resolved, ty, false, true)
                    }
                };
                match &declared.ty {
                    FeatureType::Class(class) => {
                        let other = declared.opposite.map(|opposite| target[opposite].owner);
                        let ends = [Some(*class), other.filter(|other| !target.conforms(*class, *other))];
                        let wanted = declared.opposite.and_then(|opposite| target[opposite].target());
                        let owner = if let Owner::Created(index) = contribution.owner {
                            translator.module[id].creations[index].class
                        } else {
                            declared.owner
                        };
                        let is_welcome =
                            Expr::boolean(wanted.is_none_or(|wanted| target.conforms(owner, wanted)));
                        all(ends
                            .into_iter()
                            .flatten()
                            .map(|class| is(&Type::Object(Side::Target, Some(class))))
                            .chain([is_welcome]))
                    }
                    FeatureType::Enum(id) => {
                        let literals = target[*id].literals.iter().flat_map(|literal| {
                            [Literal::Enum(literal.name.clone()), Literal::String(literal.name.clone())]
                        });
                        sequence(
                            literals
                                .map(Expr::from)
                                .filter(|literal| literal.ty().overlaps(&resolved, &|_| target)),
                        )
                        .with(Op::Includes, value.clone())
                    }
                    FeatureType::Data(data) => {
                        let bounds = if let Primitive::Integer { min, max } = data.primitive {
                            vec![(Op::GreaterOrEqual, min), (Op::LessOrEqual, max)]
                        } else {
                            Vec::new()
                        };
                        let bounds =
                            bounds.into_iter().filter(|(_, bound)| ![i64::MIN, i64::MAX].contains(bound));
                        all([is(&Type::of_primitive(data.primitive))].into_iter().chain(bounds.map(
                            |(op, bound)| value.with_type(Type::Integer).with(op, Expr::integer(bound)),
                        )))
                    }
                }
            };
        if resolved == Type::Void
            || fits(self, &backchain_lang::core::Variable::fresh("value", Type::Any).expr())
                == Expr::boolean(true)
        {
            return None;
        }
        Some(self.for_all_values(id, contribution, |translator, within| {
            let given = translator.given(id, contribution, within, Order::Free);
            let test = |value: Expr| {
                // A built-in object stays only where it fits.
                let is_built_in = translator.is_built_in(&value).filter(|_| declared.target().is_some());
                let is_null = value.clone().with(Op::Equal, Expr::null());
                Expr::any([is_null].into_iter().chain(is_built_in).chain([fits(translator, &value)]))
            };
            if translator.is_single(contribution) {
                given.shared("value", test)
            } else {
                given.each(Loop::ForAll, "value", test)
            }
        }))
    }

    /// Whether it depends on the owner's own class that the opposite end of a contribution can hold it.
    fn is_welcome_in_doubt(&self, id: RuleId, contribution: &Contribution) -> bool {
        let declared = &self.target[contribution.feature];
        let class = match contribution.owner {
            Owner::Created(index) if self.module[id].creations[index].making != Making::Keep => return false,
            Owner::Created(index) => self.module[id].creations[index].class,
            Owner::Matched(_) => declared.owner,
        };
        let wanted = declared.opposite.and_then(|opposite| self.target[opposite].target());
        wanted.is_some_and(|wanted| !self.target.conforms(class, wanted))
    }

    /// That no object has more values of a feature than it may; `None` if that is plain.
    pub(super) fn bounded(&mut self, feature: FeatureId) -> Option<Expr> {
        let (target, declared) = (self.target, &self.target[feature]);
        let [own, far] = self
            .features_of(End::Forward(feature))
            .map(|end| end.map(|end| self.binders(end)).unwrap_or_default());
        // Two objects in a container end are two containers, which have a check of their own.
        let upper = declared.upper.filter(|_| {
            !(self.is_simple(feature) || target.is_container_end(feature) || own.is_empty() && far.is_empty())
        })?;
        // A run takes two spellings of a date for one value.
        if let Some(reason) = self.changed_by_saving(feature, Order::Free).filter(|_| declared.ty.is_date()) {
            return Some(self.refuse(reason));
        }
        if self.module.refining && !far.is_empty() && !target.is_checked(feature) {
            let name = target.qualified_name(feature);
            return Some(self.refuse(&format!(
                "a copy may start with more values of the derived `{name}` than its upper bound"
            )));
        }
        let makers = if far.is_empty() { own } else { self.makers(Some(declared.owner)) };
        Some(self.objects(makers, Some(declared.owner), Order::Free).each(Loop::ForAll, "object", |object| {
            let values = match declared.target() {
                Some(_) => self.linked(object, End::Forward(feature), Order::Free),
                None => {
                    let own = joined([self.own(object, feature, Order::Free)]);
                    self.converted(own, |values| {
                        values.each(Loop::Map, "value", |value| value.stored(target, feature))
                    })
                }
            };
            if upper == 1 && target.is_distinct(feature) {
                return are_all_equal(values);
            }
            (if target.is_distinct(feature) { values.then(Op::AsSet) } else { values })
                .then(Op::Size)
                .with(Op::LessOrEqual, Expr::integer(upper.into()))
        }))
    }
}
