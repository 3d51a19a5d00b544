//! What the shape of the bindings shows of the target's containment tree. Most transformations copy a
//! part of the source's tree, and then no object can get two containers or contain itself.

use super::features::class_of;
use super::{End, Maker, Translator};
use backchain_lang::core::{
    Contribution, CreationId, Expr, ExprKind, Item, Loop, Op, Owner, Rule, RuleId, Side, Trigger, Type,
    Variable,
};
use backchain_model::FeatureId;
use petgraph::graphmap::{DiGraphMap, NodeTrait};

/// Features that lead from the first object of a firing, each of which has at most one owner for a
/// value. So an object at the end of a path determines the firing.
type Path = Vec<FeatureId>;

/// The variables in scope, each with the path to its values if there is one.
type Paths = Vec<(Variable, Option<Path>)>;

/// How a binding comes by some of the objects that it puts in a container.
#[derive(Clone, PartialEq)]
enum Way {
    /// They are made in the same firing.
    Sibling,
    /// They are made in firings whose first object is at the end of a path.
    Along(Path),
    /// A lazy rule makes them, there and then.
    Fresh,
    Unknown,
}

/// Some objects that may be put in a container.
struct Claim {
    rule: RuleId,
    container: Maker,
    child: Maker,
    way: Way,
}

/// The operands of a node whose objects all come from them.
fn passed_on(value: &Expr) -> Option<Vec<&Expr>> {
    use Op::*;
    Some(match value.kind() {
        ExprKind::Literal(_) => Vec::new(),
        ExprKind::If(_, yes, no) => vec![yes, no],
        ExprKind::Loop(Loop::Select | Loop::SortedBy, inner, ..) | ExprKind::Cast(inner, _) => vec![inner],
        ExprKind::Collection(_, items) if items.iter().all(|item| matches!(item, Item::One(_))) => {
            value.children().collect()
        }
        ExprKind::Op(Union | Including | Append | Prepend, operands) => operands.iter().collect(),
        ExprKind::Op(
            Flatten | AsSequence | AsSet | AsOrderedSet | AsBag | ToCollection | Reverse | Excluding | First
            | Last | FirstOrNull | LastOrNull | At | Slice,
            operands,
        ) => vec![&operands[0]],
        _ => return None,
    })
}

impl Translator<'_> {
    /// The path at whose end all the objects in a value are.
    fn path(&self, value: &Expr, paths: &Paths) -> Option<Path> {
        match value.kind() {
            ExprKind::Variable(variable) => paths.iter().rfind(|(each, _)| each == variable)?.1.clone(),
            ExprKind::Get(object, Side::Source, feature) => {
                let declared = &self.source[*feature];
                let is_single = |opposite: FeatureId| {
                    !self.source[opposite].is_many() && self.source.is_checked(opposite)
                };
                let has_one_owner = declared.containment || declared.opposite.is_some_and(is_single);
                let mut path =
                    self.path(object, paths).filter(|_| has_one_owner && self.source.is_stored(*feature))?;
                path.push(*feature);
                Some(path)
            }
            ExprKind::Let(variable, source, body) | ExprKind::Loop(Loop::Map, source, variable, body) => {
                self.path(body, &self.with_path(variable, source, paths))
            }
            _ => match passed_on(value)?[..] {
                [only] => self.path(only, paths),
                _ => None,
            },
        }
    }

    fn with_path(&self, variable: &Variable, source: &Expr, paths: &Paths) -> Paths {
        paths.iter().cloned().chain([(variable.clone(), self.path(source, paths))]).collect()
    }

    /// The paths at the start of a rule's bindings: none, unless its first object determines the rest.
    fn first_paths(rule: &Rule) -> Paths {
        let Some((first, others)) = rule.variables.split_first() else { return Vec::new() };
        let is_pinned = |other: &Variable| {
            let pins = |sides: [&Expr; 2]| {
                *sides[0] == other.expr()
                    && matches!(sides[1].kind(), ExprKind::Get(object, ..) if *object == first.expr())
            };
            let mut equalities =
                rule.guard.operands_of(Op::And).into_iter().filter_map(|test| test.as_op(Op::Equal));
            equalities.any(|sides| pins([&sides[0], &sides[1]]) || pins([&sides[1], &sides[0]]))
        };
        let is_determined = rule.trigger.is_matched()
            && matches!(first.ty, Type::Object(Side::Source, _))
            && others.iter().all(is_pinned);
        Vec::from_iter(is_determined.then(|| (first.clone(), Some(Vec::new()))))
    }

    /// The makers of the objects in a value of a rule, each with how it comes by them.
    fn ways(&self, id: RuleId, value: &Expr, paths: &Paths, found: &mut Vec<(Maker, Way)>) {
        let along = |source: &Expr| self.path(source, paths).map_or(Way::Unknown, Way::Along);
        let is_own = |creation: &backchain_lang::core::Creation| *value == creation.variable.expr();
        match value.kind() {
            _ if let Some(index) = self.module[id].creations.iter().position(is_own) => {
                found.push((self.maker_of(CreationId { rule: id, index }), Way::Sibling));
            }
            _ if let Some(operands) = passed_on(value) => {
                operands.into_iter().for_each(|operand| self.ways(id, operand, paths, found));
            }
            ExprKind::Fire(fired, _) if self.module[*fired].trigger == Trigger::Lazy => {
                found.push((Maker::Creation(CreationId { rule: *fired, index: 0 }), Way::Fresh))
            }
            ExprKind::Let(variable, source, body) | ExprKind::Loop(Loop::Map, source, variable, body) => {
                self.ways(id, body, &self.with_path(variable, source, paths), found)
            }
            ExprKind::Made(creations, tuple) => {
                found.extend(creations.iter().map(|&creation| (self.maker_of(creation), along(&tuple[0]))))
            }
            _ => match value.ty().innermost() {
                Type::Object(Side::Source, class) => {
                    let makers = self
                        .givers(*class)
                        .into_iter()
                        .map(|rule| self.maker_of(CreationId { rule, index: 0 }));
                    found.extend(makers.map(|maker| (maker, along(value))));
                    found.extend(self.module.refining.then_some((Maker::Copy, Way::Unknown)));
                }
                ty => found.extend(self.makers(class_of(ty)).into_iter().map(|maker| (maker, Way::Unknown))),
            },
        }
    }

    fn claims_of(&self, rule: RuleId, contribution: &Contribution) -> Vec<Claim> {
        let mut ways = Vec::new();
        self.ways(rule, &contribution.value, &Self::first_paths(&self.module[rule]), &mut ways);
        let (is_container_end, owners) =
            (self.target.is_container_end(contribution.feature), self.owners(rule, contribution));
        // Several objects of one firing would each take the same siblings, and the same contents.
        let is_one = matches!(contribution.owner, Owner::Created(index) if self.module[rule].creations[index].each().is_none());
        let is_made_here = matches!(contribution.owner, Owner::Created(_));
        let mut claims = Vec::new();
        for (_, (maker, way)) in
            ways.iter().enumerate().filter(|(index, each)| !ways[..*index].contains(each))
        {
            let is_kept = !is_container_end && (is_one || is_made_here && *way == Way::Fresh);
            claims.extend(owners.iter().map(|&owner| {
                let (container, child) = if is_container_end { (*maker, owner) } else { (owner, *maker) };
                Claim { rule, container, child, way: if is_kept { way.clone() } else { Way::Unknown } }
            }));
        }
        claims
    }

    /// Whether two different claims are never to the same object.
    fn are_apart(&self, a: &Claim, b: &Claim) -> bool {
        match (&a.way, &b.way) {
            _ if a.child != b.child => true,
            // Followed back from one object, two paths cannot part into two containments.
            (Way::Along(ours), Way::Along(theirs)) => {
                match ours.iter().rev().zip(theirs.iter().rev()).find(|(ours, theirs)| ours != theirs) {
                    Some((ours, theirs)) => {
                        self.source[*ours].containment && self.source[*theirs].containment
                    }
                    None => {
                        ours == theirs
                            && a.rule != b.rule
                            && [a, b].iter().all(|each| self.module[each.rule].gives_default())
                    }
                }
            }
            (Way::Fresh, Way::Fresh) => true,
            _ => false,
        }
    }

    /// The makers of the objects that might end up in two containers, and of those that might end up
    /// in themselves.
    pub(super) fn doubtful(&self) -> [Vec<Maker>; 2] {
        let ends =
            self.containments().into_iter().flat_map(|feature| self.features_of(End::Forward(feature)));
        let bindings: Vec<_> = ends.flatten().flat_map(|feature| self.contributions(feature)).collect();
        let claims: Vec<Claim> =
            bindings.into_iter().flat_map(|(rule, each)| self.claims_of(rule, each)).collect();
        if claims.iter().any(|claim| claim.child == Maker::Copy) {
            return [self.makers(None), self.nesting(self.makers(None))];
        }
        let is_shared = |(index, claim): &(usize, &Claim)| {
            claim.way == Way::Unknown || !claims[..*index].iter().all(|other| self.are_apart(claim, other))
        };
        let shared: Vec<Maker> =
            claims.iter().enumerate().filter(is_shared).map(|(_, claim)| claim.child).collect();
        let in_cycles = |claims: &mut dyn Iterator<Item = &Claim>| {
            in_cycles(claims.map(|claim| (claim.container, claim.child)))
        };
        // A cycle is all siblings, or has a link that may lead up the source's tree.
        let may_rise = |claim: &&Claim| match &claim.way {
            Way::Along(path) => {
                path.is_empty() || !path.iter().all(|&feature| self.source[feature].containment)
            }
            way => *way == Way::Unknown,
        };
        let has_rise = |group: &Vec<Maker>| {
            claims
                .iter()
                .filter(may_rise)
                .any(|claim| group.contains(&claim.container) && group.contains(&claim.child))
        };
        let rising = in_cycles(&mut claims.iter()).into_iter().filter(has_rise);
        let cyclic: Vec<Maker> = rising
            .chain(in_cycles(&mut claims.iter().filter(|claim| claim.way == Way::Sibling)))
            .flatten()
            .collect();
        let [shared, cyclic] = [shared, cyclic]
            .map(|doubtful| self.makers(None).into_iter().filter(|maker| doubtful.contains(maker)).collect());
        [shared, self.nesting(cyclic)]
    }

    /// Those of some makers whose classes let an object be inside itself.
    fn nesting(&self, mut makers: Vec<Maker>) -> Vec<Maker> {
        let target = self.target;
        let pairs = self.containments().into_iter().flat_map(|feature| {
            let held = target[feature].target().map_or(&[][..], |class| target.concrete_subclasses(class));
            let owners = target.concrete_subclasses(target[feature].owner).iter();
            owners.flat_map(move |owner| held.iter().map(move |held| (*owner, *held)))
        });
        let nested = in_cycles(if makers.is_empty() { Vec::new() } else { pairs.collect() }).concat();
        makers.retain(|maker| match *maker {
            Maker::Copy => !nested.is_empty(),
            Maker::Creation(id) => nested.contains(&self.module[id].class),
        });
        makers
    }
}

/// The groups of a graph's nodes that lead to each other, and round to themselves.
fn in_cycles<N: NodeTrait>(edges: impl IntoIterator<Item = (N, N)>) -> Vec<Vec<N>> {
    let graph = DiGraphMap::<N, ()>::from_edges(edges);
    let groups = petgraph::algo::kosaraju_scc(&graph).into_iter();
    groups.filter(|group| group.len() > 1 || graph.contains_edge(group[0], group[0])).collect()
}
