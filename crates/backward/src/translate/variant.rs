//! Compares a step with a variant of it that makes the same objects, and has other bindings.

use super::mirror::unwrapped;
use super::success::is_valid;
use super::{End, Maker, Translator};
use crate::simplify::{Assume, simplified};
use backchain_lang::core::{
    Contribution, CreationId, Expr, ExprKind, Loop, Op, Order, Query, RuleId, RuleSet, Type, Variable,
};
use backchain_model::{ClassId, FeatureId};
use std::collections::BTreeSet;

/// A step that differs from another only in bindings that call no lazy rule, and whose recursions end. Neither refines.
/// Every expression that does call a lazy rule is the same node in both.
pub struct Variant<'v> {
    /// The step.
    pub step: &'v RuleSet,
    /// Its bindings that are new or have another value, each by its rule and its index.
    pub rebound: Vec<(RuleId, usize)>,
    /// The references whose links are to be the same. A containment that is bound otherwise, at either end, must be
    /// among them for all its owners.
    pub compared: Vec<Compared>,
}

/// A reference that a [`Variant`] is to leave as it is.
pub struct Compared {
    /// The reference.
    pub feature: FeatureId,
    /// The concrete classes of the objects whose links count.
    pub owners: Vec<ClassId>,
    /// Whether the order of the links counts.
    pub is_ordered: bool,
}

/// The ways in which a [`Variant`] may depart from its step.
pub struct Departures {
    /// The definitions of the constraints.
    pub(crate) query: Query,
    pub(crate) bodies: Vec<Expr>,
    /// Whether one of the constraints holds wherever the step succeeds, and the variant fails or has other links. If not, they
    /// can only guide a search.
    pub are_complete: bool,
}

impl Departures {
    /// Each as a constraint on the step's input, which is simplified when it is asked for.
    pub fn constraints(&self) -> impl Iterator<Item = Query> {
        let all =
            self.bodies.iter().map(|body| simplified(&self.query.with_body(body.clone()), Assume::Structure));
        all.filter(|each| each.body != Expr::boolean(false))
    }
}

/// That one collection has an element that another lacks.
fn exceeds(more: Expr, fewer: Expr) -> Expr {
    more.each(Loop::Exists, "linked", |linked| fewer.with(Op::Excludes, linked))
}

impl Translator<'_> {
    /// That a binding has a value which fits its feature, wherever it is evaluated.
    fn is_sound(&mut self, rule: RuleId, binding: &Contribution) -> Expr {
        let is_valid = self.for_all_values(rule, binding, |translator, within| {
            is_valid(translator.expr(&binding.value, within, Order::Deep))
        });
        Expr::all([is_valid].into_iter().chain(self.fitting(rule, binding)))
    }

    /// That some bindings of a feature in a rule are sound, and that neither end of it gets too many values.
    fn allows<'c>(
        &mut self,
        rule: RuleId,
        feature: FeatureId,
        bindings: impl Iterator<Item = &'c Contribution>,
    ) -> Vec<Expr> {
        let mut all = Vec::from_iter(bindings.map(|binding| self.is_sound(rule, binding)));
        let ends = self.features_of(End::Forward(feature)).into_iter().flatten();
        all.extend(ends.filter_map(|end| self.bounded(end)));
        all
    }

    /// Whether a variant has this step's bindings of a feature, of which an owner's last may keep only its first element.
    fn is_cut_short(&self, new: &Translator<'_>, feature: FeatureId) -> bool {
        let is_start = |new: &Expr, old: &Expr| match unwrapped(new, true).kind() {
            ExprKind::Loop(Loop::Select, all, each, test)
                if let Some([own, first]) = test.as_op(Op::Equal) =>
            {
                let lists = first.as_op(Op::FirstOrNull).into_iter().flatten().chain([all]);
                *own == each.expr()
                    && lists.filter(|list| unwrapped(list, true) == unwrapped(old, true)).count() == 2
            }
            _ => false,
        };
        let before = Vec::from_iter(self.contributions(feature));
        let is_last = |index: usize| {
            let (rule, binding) = before[index];
            before[index + 1..].iter().all(|(other, later)| (rule, &binding.owner) != (*other, &later.owner))
        };
        // Two calls that look the same have the same value only if the helpers are the same.
        self.module.defs == new.module.defs
            && before.len() == new.contributions(feature).count()
            && before.iter().zip(new.contributions(feature)).enumerate().all(
                |(index, ((a, old), (b, new)))| {
                    (*a, &old.owner) == (b, &new.owner)
                        && (new.value == old.value || is_last(index) && is_start(&new.value, &old.value))
                },
            )
    }

    /// The makers of the objects whose own values of a reference may be other in a variant, and of the objects that those
    /// values may be, in either step.
    fn changed(
        &self,
        new: &Translator<'_>,
        variant: &Variant<'_>,
        feature: FeatureId,
    ) -> [BTreeSet<Maker>; 2] {
        let [mut owners, mut values] = [BTreeSet::new(), BTreeSet::new()];
        for (step, other) in [(self, new), (new, self)] {
            for (rule, binding) in step.contributions(feature) {
                let is_rival =
                    |each: &&Contribution| (each.feature, &each.owner) == (feature, &binding.owner);
                let [ours, theirs] = [step, other].map(|step| {
                    step.module[rule].contributions.iter().filter(is_rival).map(|each| &each.value)
                });
                let is_rebound = |&(own, index): &(RuleId, usize)| {
                    own == rule && is_rival(&&new.module[rule].contributions[index])
                };
                if ours.ne(theirs) || variant.rebound.iter().any(is_rebound) {
                    owners.extend(step.owners(rule, binding));
                    values.extend(step.makers_given(rule, binding));
                }
            }
        }
        [owners, values]
    }

    /// Tests of an object that suggest that the two steps give it other links, and whether one is sure to be true then. It is
    /// of a creation whose bindings of the reference differ, or else of any whose bindings do not.
    fn differences(
        &mut self,
        new: &mut Translator<'_>,
        object: &Expr,
        rebound: Option<CreationId>,
        compared: &Compared,
    ) -> (Vec<Expr>, bool) {
        let Compared { feature, is_ordered, .. } = *compared;
        let linked =
            |step: &mut Translator<'_>| step.linked(object.clone(), End::Forward(feature), Order::Free);
        let (before, after) = (linked(self), self.in_variant(new, linked));
        let mut tests = vec![exceeds(before.clone(), after.clone()), exceeds(after.clone(), before.clone())];
        if self.target[feature].is_many() && !self.target.is_distinct(feature) {
            // The same links may each be there more or less often.
            tests.push(before.then(Op::Size).with(Op::NotEqual, after.then(Op::Size)));
            return (tests, false);
        } else if !is_ordered {
            return (tests, true);
        }
        let is_saved = self.changed_by_saving(feature, Order::Kept).is_none();
        let Some(id) = rebound else {
            // With the same own values, the same links are in the same order if the same ones are early.
            let moves = before.each(Loop::Exists, "other", |other| {
                let is_early = |step: &mut Translator<'_>| step.links_back_in_turn(&other, object, feature);
                let differs = is_early(self).with(Op::Xor, self.in_variant(new, is_early));
                differs.with(Op::And, self.precedes(object, &other, feature).then(Op::Not))
            });
            tests
                .push(self.own(object.clone(), feature, Order::Free).then(Op::NotEmpty).with(Op::And, moves));
            return (tests, is_saved);
        };
        // Otherwise they are if both steps have them in the order of creation. A list in that order stays so if only the
        // first of its own values is kept, and the rest link back.
        let disorders = |step: &mut Translator<'_>| step.disorders(object, id, feature);
        let is_cut_short =
            self.is_cut_short(new, feature) && !self.module.links_in_turn(self.target, feature);
        let both = [Some(disorders(self)), (!is_cut_short).then(|| self.in_variant(new, disorders))];
        let is_sure = both.iter().flatten().all(|(_, is_sure)| *is_sure);
        tests.extend(both.into_iter().flatten().flat_map(|(own, _)| own));
        (tests, is_saved && is_sure)
    }

    /// Lets the translator of a variant work with this one's definitions and numbers of call sites.
    fn in_variant<'v, T>(
        &mut self,
        new: &mut Translator<'v>,
        work: impl FnOnce(&mut Translator<'v>) -> T,
    ) -> T {
        let swap = |old: &mut Self, new: &mut Translator<'v>| {
            std::mem::swap(&mut old.defs, &mut new.defs);
            std::mem::swap(&mut old.sites, &mut new.sites);
        };
        swap(self, new);
        let result = work(new);
        swap(self, new);
        result
    }

    /// Constraints that suggest that a variant fails or has other links, and whether one is sure to hold then, on each
    /// input on which this step succeeds.
    pub fn departures(&mut self, variant: &Variant<'_>) -> (Vec<Expr>, bool) {
        let (module, suffix) = (self.module, self.suffix.clone());
        let mut new = Translator::new(
            variant.step,
            self.asked[0],
            self.from,
            Default::default(),
            suffix,
            self.shapes,
            self.budget,
        );
        let (mut all, mut are_complete) = (Vec::new(), true);
        for &(rule, index) in &variant.rebound {
            let binding = &variant.step.module[rule].contributions[index];
            let before = module[rule].contributions.iter().filter(|each| each.feature == binding.feature);
            let known = Expr::all(self.allows(rule, binding.feature, before));
            let needed =
                self.in_variant(&mut new, |new| new.allows(rule, binding.feature, [binding].into_iter()));
            all.extend(
                needed
                    .into_iter()
                    .map(|each| known.clone().with(Op::And, each.then(Op::Holds).then(Op::Not))),
            );
        }
        for compared in &variant.compared {
            let [rebound, _] = self.changed(&new, variant, compared.feature);
            let far = self.target[compared.feature].opposite.map(|far| self.changed(&new, variant, far));
            let (mut groups, mut others) = (Vec::new(), Vec::new());
            for (id, _) in
                module.creations().filter(|(_, creation)| compared.owners.contains(&creation.class))
            {
                let maker = Maker::Creation(id);
                if rebound.contains(&maker) {
                    groups.push((vec![maker], Some(id)));
                } else if far.as_ref().is_some_and(|[_, values]| values.contains(&maker)) {
                    others.push(maker);
                }
            }
            for (makers, rebound) in groups.into_iter().chain((!others.is_empty()).then_some((others, None)))
            {
                let object = Variable::fresh("object", Type::Any);
                let (tests, is_sure) = self.differences(&mut new, &object.expr(), rebound, compared);
                are_complete &= is_sure;
                let objects = self.objects(makers, None, Order::Free);
                all.extend(
                    tests.into_iter().map(|test| objects.clone().looped(Loop::Exists, object.clone(), test)),
                );
            }
        }
        (all, are_complete)
    }
}
