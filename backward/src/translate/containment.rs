//! The containment tree of the target, and what the shape of the bindings shows of it.

use super::features::class_of;
use super::{End, Maker, Piece, Translator, joined, sequence, sequence_type};
use backchain_lang::core::{
    Contribution, CreationId, Expr, ExprKind, Item, Loop, Op, Order, Owner, RuleId, Side, Trigger, Type,
};
use backchain_model::FeatureId;
use petgraph::graphmap::DiGraphMap;

/// How a binding comes by some of the objects that it puts in a container.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    /// They are made in the same firing.
    Sibling,
    /// They are the default targets of what the matched object contains by a feature.
    Below(FeatureId),
    /// A lazy rule makes them, there and then.
    Fresh,
    Unknown,
}

/// Some objects that may be put in a container.
#[derive(Clone, Copy)]
struct Claim {
    rule: RuleId,
    container: Maker,
    child: Maker,
    way: Way,
}

impl Claim {
    /// Whether two different claims are never to the same object.
    fn excludes(&self, other: &Claim) -> bool {
        self.child != other.child
            || match (self.way, other.way) {
                // One source object has one container, and only one rule claims that.
                (Way::Below(a), Way::Below(b)) => a != b || self.rule != other.rule,
                (Way::Fresh, Way::Fresh) => true,
                _ => false,
            }
    }
}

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

    /// The makers of the objects in a value of a rule, each with how it comes by them.
    fn ways(&self, id: RuleId, value: &Expr, found: &mut Vec<(Maker, Way)>) {
        let rule = &self.module[id];
        let defaults =
            |class| self.givers(class).into_iter().map(|rule| self.maker_of(CreationId { rule, index: 0 }));
        match value.kind() {
            ExprKind::Literal(_) => {}
            ExprKind::Variable(variable)
                if let Some(index) =
                    rule.creations.iter().position(|creation| creation.variable == *variable) =>
            {
                found.push((self.maker_of(CreationId { rule: id, index }), Way::Sibling));
            }
            ExprKind::Get(object, Side::Source, feature)
                if self.source[*feature].containment
                    && rule.gives_default()
                    && *object == rule.variables[0].expr() =>
            {
                found.extend(
                    defaults(self.source[*feature].target()).map(|maker| (maker, Way::Below(*feature))),
                );
            }
            ExprKind::Fire(fired, _) if self.module[*fired].trigger == Trigger::Lazy => {
                found.push((Maker::Creation(CreationId { rule: *fired, index: 0 }), Way::Fresh))
            }
            ExprKind::If(_, yes, no) => [yes, no].into_iter().for_each(|branch| self.ways(id, branch, found)),
            ExprKind::Let(_, _, inner)
            | ExprKind::Loop(Loop::Map, _, _, inner)
            | ExprKind::Loop(Loop::Select | Loop::SortedBy, inner, ..)
            | ExprKind::Cast(inner, _) => self.ways(id, inner, found),
            ExprKind::Collection(_, items) if items.iter().all(|item| matches!(item, Item::One(_))) => {
                value.children().for_each(|item| self.ways(id, item, found))
            }
            ExprKind::Op(
                Op::Union
                | Op::Including
                | Op::Append
                | Op::Prepend
                | Op::Flatten
                | Op::AsSequence
                | Op::AsSet
                | Op::AsOrderedSet
                | Op::AsBag
                | Op::ToCollection,
                operands,
            ) => {
                operands.iter().for_each(|operand| self.ways(id, operand, found));
            }
            ExprKind::Made(creations, _) => {
                found.extend(creations.iter().map(|&creation| (self.maker_of(creation), Way::Unknown)))
            }
            _ => {
                let makers = match value.ty().innermost() {
                    Type::Object(Side::Source, class) => defaults(*class).collect(),
                    ty => self.makers(class_of(ty)),
                };
                found.extend(makers.into_iter().map(|maker| (maker, Way::Unknown)));
            }
        }
    }

    fn claims_of(&self, rule: RuleId, contribution: &Contribution) -> Vec<Claim> {
        let mut ways = Vec::new();
        self.ways(rule, &contribution.value, &mut ways);
        let (is_container_end, owners) =
            (self.target.is_container_end(contribution.feature), self.owners(rule, contribution));
        // Several objects of one firing would each take the same siblings, and the same contents.
        let is_one = matches!(contribution.owner, Owner::Created(index) if self.module[rule].creations[index].each().is_none());
        let mut claims = Vec::new();
        for (index, &(maker, way)) in ways.iter().enumerate() {
            let way = if !is_container_end && (is_one || way == Way::Fresh) { way } else { Way::Unknown };
            let pairs =
                owners.iter().map(|&owner| if is_container_end { (maker, owner) } else { (owner, maker) });
            claims.extend(
                pairs.filter(|_| !ways[..index].contains(&ways[index])).map(|(container, child)| Claim {
                    rule,
                    container,
                    child,
                    way,
                }),
            );
        }
        claims
    }

    fn claims(&self) -> Vec<Claim> {
        let ends = self
            .containments()
            .into_iter()
            .flat_map(|feature| self.features_of(End::Forward(feature)))
            .flatten();
        ends.flat_map(|feature| self.contributions(feature))
            .flat_map(|(rule, contribution)| self.claims_of(rule, contribution))
            .collect()
    }

    /// The makers of the objects that might end up in two containers, and of those that might end up
    /// in themselves.
    pub(super) fn doubtful(&self) -> [Vec<Maker>; 2] {
        let claims = self.claims();
        if self.module.refining {
            let moves = self
                .containments()
                .into_iter()
                .flat_map(|feature| self.features_of(End::Forward(feature)))
                .flatten()
                .any(|end| self.contributions(end).next().is_some());
            return [(); 2].map(|()| if moves { self.makers(None) } else { Vec::new() });
        }
        let is_shared = |(index, claim): &(usize, &Claim)| {
            claim.way == Way::Unknown || !claims[..*index].iter().all(|other| claim.excludes(other))
        };
        let shared: Vec<Maker> =
            claims.iter().enumerate().filter(is_shared).map(|(_, claim)| claim.child).collect();
        let in_cycles = |claims: &mut dyn Iterator<Item = &Claim>| {
            let graph =
                DiGraphMap::<Maker, ()>::from_edges(claims.map(|claim| (claim.container, claim.child)));
            petgraph::algo::tarjan_scc(&graph)
                .into_iter()
                .filter(|group| group.len() > 1 || graph.contains_edge(group[0], group[0]))
                .collect::<Vec<_>>()
        };
        // `Below` and `Fresh` lead down a tree, so a cycle is all siblings, or has an unknown link.
        let has_unknown = |group: &Vec<Maker>| {
            claims.iter().any(|claim| {
                claim.way == Way::Unknown && group.contains(&claim.container) && group.contains(&claim.child)
            })
        };
        let unknown = in_cycles(&mut claims.iter()).into_iter().filter(has_unknown);
        let cyclic: Vec<Maker> = unknown
            .chain(in_cycles(&mut claims.iter().filter(|claim| claim.way == Way::Sibling)))
            .flatten()
            .collect();
        [shared, cyclic]
            .map(|doubtful| self.makers(None).into_iter().filter(|maker| doubtful.contains(maker)).collect())
    }
}
