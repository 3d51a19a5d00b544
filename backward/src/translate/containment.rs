//! The containment tree of the target.

use super::{End, Maker, Piece, Translator, joined, sequence, sequence_type};
use backchain_lang::core::{Expr, ExprKind, Op, Order, Type};
use backchain_model::FeatureId;

impl Translator<'_> {
    /// The containments that are bound at either end, or in a refining step all of them.
    pub(super) fn containments(&self) -> Vec<FeatureId> {
        let is_bound = |feature: FeatureId| {
            self.features_of(End::Forward(feature))
                .into_iter()
                .flatten()
                .any(|end| self.contributions(end).next().is_some())
        };
        self.target
            .features()
            .filter(|&feature| {
                self.target[feature].containment && (self.module.refining || is_bound(feature))
            })
            .collect()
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
