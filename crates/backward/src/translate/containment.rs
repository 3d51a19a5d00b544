//! The containment tree of the target.

use super::{End, Maker, Piece, Signature, Translator, joined, sequence, sequence_type};
use backchain_lang::core::{Expr, ExprKind, Loop, Op, Order, Side, Type};
use backchain_model::FeatureId;

impl Translator<'_> {
    /// Whether a reference is bound, at either end.
    pub(super) fn is_touched(&self, feature: FeatureId) -> bool {
        let mut ends = self.features_of(End::Forward(feature)).into_iter().flatten();
        ends.any(|end| self.contributions(end).next().is_some())
    }

    /// The containments that are bound at either end, or in a refining step all of them.
    pub(super) fn containments(&self) -> Vec<FeatureId> {
        let all = self.target.features().filter(|&feature| self.target[feature].containment);
        all.filter(|&feature| self.module.refining || self.is_touched(feature)).collect()
    }

    pub(super) fn may_be_contained(&self, maker: Maker) -> bool {
        self.containments()
            .into_iter()
            .any(|feature| self.makers(self.target[feature].target()).contains(&maker))
    }

    /// For each containment, the sequence of the objects that hold an object by it.
    pub(super) fn holders(&mut self, object: &Expr) -> Vec<Expr> {
        let holders = self.containments().into_iter().map(|feature| {
            let fits = self.is_of_class(object, self.target[feature].target(), false, None);
            super::choice(
                fits,
                self.linked(object.clone(), End::Backward(feature), Order::Free),
                sequence([]),
            )
        });
        holders.collect()
    }

    pub(super) fn container(&mut self, object: Expr) -> Expr {
        self.on_object(Piece::Container, "container", Type::Any, object, |translator, object| {
            joined(translator.holders(&object)).then(Op::Only)
        })
    }

    /// A first-order reason why no object of some makers contains itself, given that a cycle through one has
    /// only them: each is in one whose source is above its own, or is its own and has an earlier maker.
    pub(super) fn descends(&mut self, makers: &[Maker]) -> Expr {
        let has_source = |maker: &Maker| match *maker {
            Maker::Copy => true,
            Maker::Creation(id) => {
                let rule = &self.module[id.rule];
                rule.trigger.is_matched()
                    && matches!(
                        rule.variables.first().map(|first| &first.ty),
                        Some(Type::Object(Side::Source, _))
                    )
            }
        };
        if !makers.iter().all(has_source) {
            return Expr::boolean(false);
        }
        let signature = |_: &Self| Signature {
            name: "followsTheTree".into(),
            parameters: Vec::new(),
            has_receiver: false,
            ty: Type::Boolean,
        };
        self.call(Piece::Descends(makers.to_vec()), Vec::new(), signature, |translator, _| {
            let source = |translator: &Self, object: &Expr, maker| match maker {
                Maker::Copy => translator.original(object, None),
                Maker::Creation(id) => translator.firing_of(object, id).tuple[0].clone(),
            };
            let tests = makers.iter().map(|&inner| {
                translator.objects(vec![inner], None, Order::Free).each(Loop::ForAll, "object", |object| {
                    joined(translator.holders(&object)).each(Loop::ForAll, "holder", |holder| {
                        let own = source(translator, &object, inner);
                        let above = own.clone().then(Op::Container);
                        let cases =
                            makers.iter().map(|&outer| {
                                let places = [above.clone(), above.clone().then(Op::Container)];
                                let places = (outer < inner).then(|| own.clone()).into_iter().chain(places);
                                (
                                    outer,
                                    Expr::any(places.map(|place| {
                                        place.with(Op::Equal, source(translator, &holder, outer))
                                    })),
                                )
                            });
                        translator.by_maker(&holder, cases.collect(), Some(Expr::boolean(true)))
                    })
                })
            });
            Expr::all(tests.collect::<Vec<_>>()).then(Op::Holds)
        })
    }

    /// The sequence of what an object contains, in document order.
    pub(super) fn contents(&mut self, object: Expr) -> Expr {
        self.on_object(Piece::Contents, "contents", sequence_type(), object, |translator, object| {
            let (bound, target) = (translator.containments(), translator.target);
            let of_class = |translator: &mut Self, class| {
                let features = target.containments(class).iter().filter(|feature| bound.contains(feature));
                let linked = joined(
                    features
                        .map(|&feature| translator.linked(object.clone(), End::Forward(feature), Order::Kept))
                        .collect::<Vec<_>>(),
                );
                translator.surviving(linked)
            };
            let cases = translator.makers(None).into_iter().map(|maker| {
                (
                    maker,
                    match maker {
                        Maker::Creation(id) => of_class(translator, translator.module[id].class),
                        Maker::Copy => target
                            .classes()
                            .filter(|&class| {
                                !target[class].is_abstract && !target.containments(class).is_empty()
                            })
                            .fold(sequence([]), |rest, class| {
                                let test = backchain_lang::core::TypeTest {
                                    ty: Type::Object(translator.from, Some(class)),
                                    exact: true,
                                    null_is_false: true,
                                };
                                Expr::if_else(
                                    Expr::new(
                                        ExprKind::Is(translator.original(&object, None), test),
                                        Type::Boolean,
                                    ),
                                    of_class(translator, class),
                                    rest,
                                )
                            }),
                    },
                )
            });
            let cases = cases.filter(|(_, contents)| *contents != sequence([])).collect();
            translator.by_maker(&object, cases, Some(sequence([])))
        })
    }
}
