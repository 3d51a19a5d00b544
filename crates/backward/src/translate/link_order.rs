//! Whether an object holds its links in the order in which the objects at their far ends were made.
//!
//! A list has three parts. First come the *early* objects, which link back and were made before its owner, if the step
//! [links in turn](backchain_lang::core::Module::links_in_turn). Then come the owner's own values, and last the others that link
//! back. The first and the last part are in the order of creation, so only the own values can be out of place.

use super::mirror::unwrapped;
use super::{End, FOLLOWED, Maker, Translator};
use backchain_lang::core::{
    Contribution, CreationId, Expr, ExprKind, Item, Loop, Making, Op, Order, Owner, Side, Type,
};
use backchain_model::FeatureId;

/// The parts of a value that give its elements, in their order. A filter around them is ignored.
fn segments<'e>(value: &'e Expr, found: &mut Vec<&'e Expr>) {
    let inner = unwrapped(value, false);
    let is_list = match inner.kind() {
        ExprKind::Collection(_, items) => items.iter().all(|item| matches!(item, Item::One(_))),
        ExprKind::Op(op, _) => matches!(op, Op::Flatten | Op::Union | Op::Including | Op::Append),
        _ => false,
    };
    if is_list { inner.children().for_each(|part| segments(part, found)) } else { found.push(value) }
}

/// That some element of one collection and some element of another pass a test.
fn some_pair(ours: &Expr, theirs: &Expr, test: impl FnOnce(Expr, Expr) -> Expr) -> Expr {
    ours.clone()
        .each(Loop::Exists, "one", |one| theirs.clone().each(Loop::Exists, "other", |other| test(one, other)))
}

impl Translator<'_> {
    /// A test that is true only if one object is made before another. Each is at one end of a reference.
    pub(super) fn precedes(&self, ours: &Expr, theirs: &Expr, feature: FeatureId) -> Expr {
        let mut makers =
            [self.makers(self.target[feature].target()), self.makers(Some(self.target[feature].owner))]
                .concat();
        makers.sort();
        makers.dedup();
        let matched = Vec::from_iter(makers.into_iter().filter_map(|maker| match maker {
            Maker::Creation(id) if self.module[id.rule].trigger.is_matched() => Some(id),
            _ => None,
        }));
        let by = |object: &Expr, value: &dyn Fn(CreationId) -> Option<Expr>, otherwise: Expr| {
            let cases = matched.iter().filter_map(|&id| Some((Maker::Creation(id), value(id)?)));
            self.by_maker(object, cases.collect(), Some(otherwise))
        };
        // Objects are made by rule, then by match and then by target element, and those of lazy rules last.
        let [[our_rule, our_match, our_element], [their_rule, their_match, their_element]] = [ours, theirs]
            .map(|object| {
                let source = |id: CreationId| match &self.module[id.rule].variables[..] {
                    [only] if matches!(only.ty, Type::Object(Side::Source, _)) => {
                        Some(self.firing_of(object, id).tuple[0].clone())
                    }
                    _ => None,
                };
                [
                    by(
                        object,
                        &|id| Some(Expr::integer(id.rule.0.into())),
                        Expr::integer(self.module.rules.len() as i64),
                    ),
                    by(object, &source, Expr::null()),
                    by(object, &|id| Some(Expr::integer(id.index as i64)), Expr::integer(0)),
                ]
            });
        let within_firing = Expr::all([
            our_rule.clone().with(Op::Equal, their_rule.clone()),
            our_element.with(Op::Less, their_element),
            our_match.clone().with(Op::NotEqual, Expr::null()),
            our_match.with(Op::Equal, their_match),
        ]);
        our_rule.with(Op::Less, their_rule).with(Op::Or, within_firing)
    }

    /// Whether another object is early in an object's list if it is made before that.
    pub(super) fn links_back_in_turn(&mut self, other: &Expr, object: &Expr, feature: FeatureId) -> Expr {
        match self.target[feature].opposite.filter(|_| self.module.links_in_turn(self.target, feature)) {
            Some(far) => self.own_if_any(other, far, Order::Free).with(Op::Includes, object.clone()),
            None => Expr::boolean(false),
        }
    }

    /// Whether a value is always some objects of the source, in document order: a part of one containment, or of the
    /// instances of a class. It is followed through so many calls.
    fn is_in_document_order(&self, value: &Expr, calls: usize) -> bool {
        match unwrapped(value, false).kind() {
            ExprKind::Get(_, Side::Source, list) => {
                self.source[*list].containment && self.source.is_stored(*list)
            }
            ExprKind::AllInstances(Side::Source, _) => true,
            ExprKind::Call(def, _) if calls > 0 => {
                self.is_in_document_order(&self.module.defs[*def].body, calls - 1)
            }
            _ => false,
        }
    }

    /// Whether those values of a binding that one rule made are in the order of their creation. They are if they are the
    /// default targets of objects in document order, since that is how their rule takes those.
    fn is_sorted_by_rule(&self, binding: &Contribution) -> bool {
        let mut givers = self.givers_of(&binding.value).into_iter().map(|giver| &self.module[giver]);
        self.is_single(binding)
            || self.is_in_document_order(&binding.value, FOLLOWED)
                && givers.all(|giver| {
                    giver.creations[0].making == Making::One
                        && matches!(giver.domains[0].kind(), ExprKind::AllInstances(..))
                })
    }

    /// Tests of an object of one creation that suggest that its links are not in the order of creation, and whether one is
    /// sure to be true then.
    pub(super) fn disorders(
        &mut self,
        object: &Expr,
        id: CreationId,
        feature: FeatureId,
    ) -> (Vec<Expr>, bool) {
        let (mut parts, mut is_sure) = (Vec::new(), !self.built_in_links.contains(&feature));
        for (rule, binding) in self.contributions(feature) {
            is_sure &= matches!(binding.owner, Owner::Created(_));
            if (rule, &binding.owner) == (id.rule, &Owner::Created(id.index)) {
                let mut values = Vec::new();
                segments(&binding.value, &mut values);
                parts.extend(
                    values.into_iter().map(|value| Contribution { value: value.clone(), ..binding.clone() }),
                );
            }
        }
        if parts.is_empty() {
            return (Vec::new(), is_sure);
        } else if parts.iter().any(|part| part.value.reaches(&self.firing, Expr::is_firing)) {
            return (Vec::new(), false);
        }
        is_sure &= parts.iter().all(|part| self.is_sorted_by_rule(part));
        let is_matched = self.module[id.rule].trigger.is_matched();
        let in_turn = |step: &mut Self, other: &Expr| match is_matched {
            true => step.links_back_in_turn(other, object, feature),
            false => Expr::boolean(false),
        };
        // Two objects, neither of which is sure to be early, and that pass a test.
        let late_pair = |step: &mut Self, lists: [&Expr; 2], test: &dyn Fn(&Self, &Expr, &Expr) -> Expr| {
            some_pair(lists[0], lists[1], |one, other| {
                let are_late = [&one, &other].map(|each| {
                    in_turn(step, each).with(Op::And, step.precedes(each, object, feature)).then(Op::Not)
                });
                Expr::all([test(step, &one, &other)].into_iter().chain(are_late))
            })
        };
        let may_follow =
            |step: &Self, one: &Expr, other: &Expr| step.precedes(one, other, feature).then(Op::Not);
        let are_of_two_rules = |step: &Self, one: &Expr, other: &Expr| {
            step.has_tag(other, one.clone().part(step.part("tag")).with_type(Type::String)).then(Op::Not)
        };
        let among_own = self.in_creation(object, id, |step, within| {
            let lists = parts.iter().map(|part| {
                step.listed(id.rule, part, within, Order::Free).with(Op::Excluding, Expr::null())
            });
            let (lists, mut tests) = (Vec::from_iter(lists), Vec::new());
            for (index, list) in lists.iter().enumerate() {
                tests
                    .extend(lists[..index].iter().map(|before| late_pair(step, [before, list], &may_follow)));
                tests.extend(
                    (!step.is_single(&parts[index]))
                        .then(|| late_pair(step, [list, list], &are_of_two_rules)),
                );
            }
            Expr::any(tests)
        });
        let own = self.own(object.clone(), feature, Order::Free);
        let linked = self.linked(object.clone(), End::Forward(feature), Order::Free);
        let others =
            linked.clone().each(Loop::Select, "other", |other| own.clone().with(Op::Excludes, other));
        // An own value that links back, and is not early, is made after all that are.
        let behind_early = some_pair(&linked, &own, |early, value| {
            let may_be_early = in_turn(self, &early).with(Op::And, may_follow(self, object, &early));
            Expr::all([may_be_early, in_turn(self, &value).then(Op::Not), may_follow(self, &early, &value)])
        });
        (vec![among_own, late_pair(self, [&own, &others], &may_follow), behind_early], is_sure)
    }
}
