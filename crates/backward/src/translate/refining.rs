//! What a refining step leaves of its source: the old links that stay, and the objects that it drops.

use super::{End, Maker, Piece, Signature, Translator, all, choice, joined, sequence};
use backchain_lang::core::{Expr, Kind, Loop, Op, Order, Type, Variable};
use backchain_model::FeatureId;

impl Translator<'_> {
    /// Whether a contribution to a feature of a copy is evaluated.
    pub(super) fn is_bound(&mut self, copy: Expr, feature: FeatureId) -> Expr {
        if !self.binders(feature).contains(&Maker::Copy) {
            return Expr::boolean(false);
        }
        self.on_object(
            Piece::Bound(feature),
            &format!("{}IsBound", self.target[feature].name),
            Type::Boolean,
            copy,
            |translator, copy| {
                let mut cases = translator
                    .by_binder(&copy, feature, Expr::boolean(false), &|_, _, _, _| Expr::boolean(true));
                cases.pop().map_or_else(|| Expr::boolean(false), |(_, for_copy)| for_copy)
            },
        )
    }

    /// Whether a rule drops a source object.
    pub(super) fn is_dropped(&mut self, source: Expr) -> Expr {
        if !self.module.rules.iter().any(|rule| rule.drops) {
            return Expr::boolean(false);
        }
        let signature = |translator: &Self| Signature {
            name: "isDropped".into(),
            parameters: vec![Variable::fresh("old", Type::Object(translator.from, None))],
            has_receiver: true,
            ty: Type::Boolean,
        };
        self.call(Piece::Dropped, vec![source], signature, |translator, source| {
            let tests = translator.module.rules().filter(|(_, rule)| rule.drops).map(|(id, rule)| match rule
                .variables
                .len()
            {
                1 => translator.matches(id, source).0,
                _ => translator
                    .for_each_match(id, |_, firing| sequence([firing.tuple[0].clone()]))
                    .with(Op::Includes, source[0].clone()),
            });
            Expr::any(tests.collect::<Vec<_>>())
        })
    }

    /// A sequence of objects without those that are dropped, or are in one that is.
    pub(super) fn surviving(&mut self, objects: Expr) -> Expr {
        if !self.module.rules.iter().any(|rule| rule.drops) {
            return objects;
        }
        objects.each(Loop::Select, "object", |object| {
            let is_gone =
                self.on_object(Piece::Gone, "isGone", Type::Boolean, object, |translator, object| {
                    if translator.containments().into_iter().all(|feature| !translator.is_touched(feature)) {
                        // The tree is the source's, and has no new object.
                        let old = sequence([translator.original(&object, None)]);
                        let lineage = old.each(Loop::Closure, "inner", |inner| inner.then(Op::Container));
                        let is_gone =
                            lineage.each(Loop::Exists, "outer", |outer| translator.is_dropped(outer));
                        return all([translator.is_made_by(&object, Maker::Copy), is_gone]);
                    }
                    let lineage =
                        sequence([object]).each(Loop::Closure, "inner", |inner| translator.container(inner));
                    lineage.each(Loop::Exists, "outer", |outer| {
                        all([
                            translator.is_made_by(&outer, Maker::Copy),
                            translator.is_dropped(translator.original(&outer, None)),
                        ])
                    })
                });
            is_gone.then(Op::Not)
        })
    }

    /// The sequence of the copies that an object's old links lead to, at one end, and that stay.
    pub(super) fn staying(&mut self, object: &Expr, end: End) -> Expr {
        let (target, from, [near, far]) = (self.target, self.from, self.features_of(end));
        let old = match (near, far) {
            (Some(near), _) => {
                self.original(object, Some(target[near].owner)).get(target, from, near).then(Op::ToCollection)
            }
            (None, Some(far)) => {
                let (child, owner) =
                    (self.original(object, None), Type::Object(from, Some(target[far].owner)));
                let containers = sequence([child.clone().then(Op::Container)]).each(
                    Loop::Select,
                    "container",
                    |container| container.is_a(owner.clone()),
                );
                let containers = containers.with_type(Type::collection(Kind::Sequence, owner));
                containers.each(Loop::Select, "container", |container| {
                    container.get(target, from, far).then(Op::ToCollection).with(Op::Includes, child)
                })
            }
            (None, None) => sequence([]),
        };
        let copies = old.converted(Kind::Sequence).each(Loop::Map, "old", |old| self.copy(old));
        // A container end stores nothing, so its links are those of the containment.
        let stored = near.filter(|&near| !target.is_container_end(near));
        let staying = copies.each(Loop::Select, "other", |other| match (stored, far) {
            (Some(near), _) => self.stays(object.clone(), near, other),
            (None, Some(far)) => self.stays(other, far, object.clone()),
            (None, None) => Expr::boolean(false),
        });
        choice(self.is_made_by(object, Maker::Copy), staying, sequence([]))
    }

    /// The objects at one end of an object's new links.
    fn new_links(&mut self, object: &Expr, end: End) -> Expr {
        let [near, far] = self.features_of(end);
        let own = near.map(|near| self.own_if_any(object, near, Order::Free));
        let pointing = far.map(|far| {
            let owners = self.objects(self.binders(far), Some(self.target[far].owner), Order::Free);
            owners.each(Loop::Select, "other", |other| {
                self.own(other, far, Order::Free).with(Op::Includes, object.clone())
            })
        });
        joined([own, pointing].into_iter().flatten())
    }

    /// Whether an old link between two copies stays.
    fn stays(&mut self, owner: Expr, feature: FeatureId, held: Expr) -> Expr {
        let target = self.target;
        let parameters = ["owner", "held"].map(|name| Variable::fresh(name, Type::Any)).into();
        let signature = |_: &Self| Signature {
            name: format!("{}Stays", target[feature].name).into(),
            parameters,
            has_receiver: true,
            ty: Type::Boolean,
        };
        self.call(Piece::Stays(feature), vec![owner, held], signature, |translator, ends| {
            let (owner, held) = (&ends[0], &ends[1]);
            let has_other = |translator: &mut Self, object: &Expr, end, old: &Expr| {
                translator
                    .new_links(object, end)
                    .each(Loop::Exists, "new", |new| new.with(Op::NotEqual, old.clone()))
            };
            let mut reasons = vec![
                translator.is_bound(owner.clone(), feature),
                translator.is_dropped(translator.original(held, None)),
            ];
            if let Some(opposite) = target[feature].opposite.filter(|_| translator.is_touched(feature)) {
                reasons.push(all([
                    translator.is_bound(held.clone(), opposite),
                    translator.own_if_any(held, opposite, Order::Free).with(Op::Excludes, owner.clone()),
                ]));
                reasons.extend(
                    (!target[feature].is_many())
                        .then(|| has_other(translator, owner, End::Forward(feature), held)),
                );
                reasons.extend(
                    (!target[opposite].is_many())
                        .then(|| has_other(translator, held, End::Forward(opposite), owner)),
                );
            }
            for other in translator.containments().into_iter().filter(|_| target[feature].containment) {
                reasons.extend(translator.is_touched(other).then(|| match other == feature {
                    true => has_other(translator, held, End::Backward(other), owner),
                    false => translator.new_links(held, End::Backward(other)).then(Op::NotEmpty),
                }));
            }
            Expr::any(reasons).then(Op::Not)
        })
    }
}
