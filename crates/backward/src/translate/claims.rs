//! What the shape of the bindings shows of the target's containment tree. Most transformations copy a
//! part of the source's tree, and then no object can get two containers or contain itself.

use super::types::class_of;
use super::{End, FOLLOWED, Maker, Translator};
use backchain_lang::core::{
    Contribution, CreationId, Expr, ExprKind, Item, Loop, Op, Owner, Rule, RuleId, Side, Trigger, Type,
    Variable,
};
use backchain_model::FeatureId;
use hashbrown::{HashMap, HashSet};
use petgraph::graphmap::{DiGraphMap, NodeTrait};
use std::collections::BTreeSet;

/// Features that lead from the first object of a firing, each of which has at most one owner for a
/// value. So an object at the end of a path determines the firing.
type Path = Vec<FeatureId>;

/// The variables in scope, each with the path to its values if there is one.
type Paths = Vec<(Variable, Option<Path>)>;

/// How a binding comes by some of the objects that it puts in a container.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Way {
    /// They are made in the same firing.
    Sibling,
    /// They are made in firings whose first object is at the end of a path.
    Along(Path),
    /// A lazy rule makes them, there and then.
    Fresh,
    Unknown,
}

/// Some objects that may be put in a container. Their makers, and those of the containers, are each one
/// of the [`Claims::groups`].
struct Claim {
    rule: RuleId,
    containers: usize,
    children: usize,
    way: Way,
}

/// The claims of a step. Many speak of the same long lists of makers, so those are kept once.
#[derive(Default)]
struct Claims {
    all: Vec<Claim>,
    /// Each list of makers, with its number.
    groups: HashMap<Vec<Maker>, usize>,
}

/// A node of the graph of what may contain what.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Node {
    Maker(Maker),
    /// Each maker of a group leads here.
    Containers(usize),
    /// This leads to each maker of a group.
    Children(usize),
}

impl Claims {
    fn group(&mut self, makers: Vec<Maker>) -> usize {
        let next = self.groups.len();
        *self.groups.entry(makers).or_insert(next)
    }

    /// The makers on a cycle of some claims that has one of those that `is_needed` picks.
    fn in_cycles(&self, is_used: impl Fn(&Claim) -> bool, is_needed: impl Fn(&Claim) -> bool) -> Vec<Maker> {
        let members = self.groups.iter().flat_map(|(makers, &group)| {
            let each = makers.iter().map(|&maker| Node::Maker(maker));
            each.flat_map(move |maker| [(maker, Node::Containers(group)), (Node::Children(group), maker)])
        });
        let edge = |claim: &Claim| (Node::Containers(claim.containers), Node::Children(claim.children));
        let used = || self.all.iter().filter(|claim| is_used(claim));
        let cycles = in_cycles(members.chain(used().map(edge)));
        let cycle_of: HashMap<Node, usize> = cycles
            .iter()
            .enumerate()
            .flat_map(|(index, nodes)| nodes.iter().map(move |&node| (node, index)))
            .collect();
        let needed = used().filter(|claim| is_needed(claim)).map(edge);
        let needed: HashSet<usize> = needed
            .filter_map(|(from, to)| {
                cycle_of.get(&from).filter(|&own| cycle_of.get(&to) == Some(own)).copied()
            })
            .collect();
        let nodes = needed.into_iter().flat_map(|index| &cycles[index]);
        nodes.filter_map(|node| if let Node::Maker(maker) = node { Some(*maker) } else { None }).collect()
    }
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
    /// The path at whose end all the objects in a value are. It is followed through so many calls.
    fn path(&self, value: &Expr, paths: &Paths, calls: usize) -> Option<Path> {
        match value.kind() {
            ExprKind::Variable(variable) => paths.iter().rfind(|(each, _)| each == variable)?.1.clone(),
            ExprKind::Get(object, Side::Source, feature) => {
                let declared = &self.source[*feature];
                let is_single = |opposite: FeatureId| {
                    !self.source[opposite].is_many() && self.source.is_checked(opposite)
                };
                let has_one_owner = declared.containment || declared.opposite.is_some_and(is_single);
                let mut path = self
                    .path(object, paths, calls)
                    .filter(|_| has_one_owner && self.source.is_stored(*feature))?;
                path.push(*feature);
                Some(path)
            }
            ExprKind::Let(variable, source, body) | ExprKind::Loop(Loop::Map, source, variable, body) => {
                self.path(body, &self.with_path(variable, source, paths, calls), calls)
            }
            ExprKind::Call(def, arguments) => {
                let (def, calls) = (&self.module.defs[*def], calls.checked_sub(1)?);
                let arguments = arguments.iter().map(|argument| self.path(argument, paths, calls));
                self.path(&def.body, &def.parameters.iter().cloned().zip(arguments).collect(), calls)
            }
            _ => {
                let mut operands = passed_on(value)?;
                operands.retain(|operand| passed_on(operand).is_none_or(|inner| !inner.is_empty()));
                let path = self.path(operands.pop()?, paths, calls)?;
                operands
                    .into_iter()
                    .all(|other| self.path(other, paths, calls).as_ref() == Some(&path))
                    .then_some(path)
            }
        }
    }

    fn with_path(&self, variable: &Variable, source: &Expr, paths: &Paths, calls: usize) -> Paths {
        paths.iter().cloned().chain([(variable.clone(), self.path(source, paths, calls))]).collect()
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
    fn ways(&self, id: RuleId, value: &Expr, paths: &Paths, found: &mut Vec<(Vec<Maker>, Way)>) {
        let along = |source: &Expr| self.path(source, paths, FOLLOWED).map_or(Way::Unknown, Way::Along);
        let is_own = |creation: &backchain_lang::core::Creation| *value == creation.variable.expr();
        match value.kind() {
            _ if let Some(index) = self.module[id].creations.iter().position(is_own) => {
                found.push((vec![self.maker_of(CreationId { rule: id, index })], Way::Sibling));
            }
            _ if let Some(operands) = passed_on(value) => {
                operands.into_iter().for_each(|operand| self.ways(id, operand, paths, found));
            }
            ExprKind::Fire(fired, _) if self.module[*fired].trigger == Trigger::Lazy => {
                found.push((vec![Maker::Creation(CreationId { rule: *fired, index: 0 })], Way::Fresh))
            }
            ExprKind::Let(variable, source, body) | ExprKind::Loop(Loop::Map, source, variable, body) => {
                self.ways(id, body, &self.with_path(variable, source, paths, FOLLOWED), found)
            }
            ExprKind::Made(creations, tuple) => found.push((
                creations.iter().map(|&creation| self.maker_of(creation)).collect(),
                tuple.first().map_or(Way::Unknown, along),
            )),
            _ => match value.ty().innermost() {
                Type::Object(Side::Source, _) => {
                    let makers = self
                        .givers_of(value)
                        .into_iter()
                        .map(|rule| self.maker_of(CreationId { rule, index: 0 }));
                    found.push((makers.collect(), along(value)));
                    found.extend(self.module.refining.then_some((vec![Maker::Copy], Way::Unknown)));
                }
                ty => found.push((self.makers(class_of(ty)), Way::Unknown)),
            },
        }
    }

    /// The makers of the objects that a binding of a reference may give.
    pub(super) fn makers_given(&self, rule: RuleId, binding: &Contribution) -> Vec<Maker> {
        let mut ways = Vec::new();
        self.ways(rule, &binding.value, &Vec::new(), &mut ways);
        ways.into_iter().flat_map(|(makers, _)| makers).collect()
    }

    fn add_claims(&self, rule: RuleId, contribution: &Contribution, claims: &mut Claims) {
        let mut ways = Vec::new();
        self.ways(rule, &contribution.value, &Self::first_paths(&self.module[rule]), &mut ways);
        let (is_container_end, owners) =
            (self.target.is_container_end(contribution.feature), self.owners(rule, contribution));
        // Several objects of one firing would each take the same siblings, and the same contents.
        let is_one = matches!(contribution.owner, Owner::Created(index) if self.module[rule].creations[index].each().is_none());
        let is_made_here = matches!(contribution.owner, Owner::Created(_));
        let mut seen = HashSet::new();
        let fits = |maker: &Maker| match (*maker, self.target[contribution.feature].target()) {
            (Maker::Creation(id), Some(held)) => self.target.conforms(self.module[id].class, held),
            _ => true,
        };
        for (mut makers, way) in ways {
            // To bind an object of another class is a misfit, which an earlier check is about.
            makers.retain(fits);
            // A feature holds an object once, however often one binding comes by it in one way.
            makers.retain(|maker| way == Way::Unknown || seen.insert((*maker, way.clone())));
            let is_kept = !is_container_end && (is_one || is_made_here && way == Way::Fresh);
            let [held, owners] = [makers, owners.clone()].map(|makers| claims.group(makers));
            let (containers, children) = if is_container_end { (held, owners) } else { (owners, held) };
            claims.all.push(Claim {
                rule,
                containers,
                children,
                way: if is_kept { way } else { Way::Unknown },
            });
        }
    }

    /// Whether no two of some claims to the objects of one maker are to the same object.
    fn are_apart(&self, claims: &[&Claim]) -> bool {
        let mut rules: HashMap<&Path, Vec<RuleId>> = HashMap::new();
        for claim in claims {
            match &claim.way {
                Way::Along(path) => rules.entry(path).or_default().push(claim.rule),
                Way::Sibling => return claims.len() == 1,
                Way::Fresh => return claims.iter().all(|other| other.way == Way::Fresh),
                Way::Unknown => return false,
            }
        }
        // One path leads back to one object, which at most one rule that gives a default target matches.
        let are_rivals = |rules: &Vec<RuleId>| {
            rules.len() == 1
                || rules.iter().all(|rule| self.module[*rule].gives_default())
                    && rules.iter().collect::<HashSet<_>>().len() == rules.len()
        };
        // Followed back from one object, two paths cannot part into two containments.
        let part = |ours: &Path, theirs: &Path| {
            let first = ours.iter().rev().zip(theirs.iter().rev()).find(|(ours, theirs)| ours != theirs);
            first.is_some_and(|(ours, theirs)| {
                self.source[*ours].containment && self.source[*theirs].containment
            })
        };
        let paths: Vec<&Path> = rules.keys().copied().collect();
        rules.values().all(are_rivals)
            && paths
                .iter()
                .enumerate()
                .all(|(index, ours)| paths[..index].iter().all(|theirs| part(ours, theirs)))
    }

    /// The makers of the objects that might end up in two containers, and of those that might end up
    /// in themselves.
    pub(super) fn doubtful(&self) -> [Vec<Maker>; 2] {
        let ends = self.containments().into_iter().flat_map(|feature| {
            let [own, far] = self.features_of(End::Forward(feature));
            [own, far.filter(|_| !self.is_mirrored(feature))]
        });
        let mut claims = Claims::default();
        for (rule, contribution) in ends.flatten().flat_map(|feature| self.contributions(feature)) {
            self.add_claims(rule, contribution, &mut claims);
        }
        let mut by_group: Vec<Vec<&Claim>> = vec![Vec::new(); claims.groups.len()];
        claims.all.iter().for_each(|claim| by_group[claim.children].push(claim));
        let mut groups_of: HashMap<Maker, BTreeSet<usize>> = HashMap::new();
        for (makers, &group) in claims.groups.iter().filter(|(_, group)| !by_group[**group].is_empty()) {
            makers.iter().for_each(|maker| _ = groups_of.entry(*maker).or_default().insert(group));
        }
        if groups_of.contains_key(&Maker::Copy) {
            return [self.makers(None), self.nesting(self.makers(None))];
        }
        let (mut shared, mut verdicts) = (self.makers(None), HashMap::new());
        shared.retain(|maker| {
            groups_of.get(maker).is_some_and(|groups| {
                let own = || groups.iter().flat_map(|group| &by_group[*group]).copied().collect::<Vec<_>>();
                !*verdicts.entry(groups).or_insert_with(|| self.are_apart(&own()))
            })
        });
        // A cycle is all siblings, or has a link that may lead up the source's tree.
        let may_rise = |claim: &Claim| match &claim.way {
            Way::Along(path) => {
                path.is_empty() || !path.iter().all(|&feature| self.source[feature].containment)
            }
            way => *way == Way::Unknown,
        };
        let of_siblings = claims.in_cycles(|claim| claim.way == Way::Sibling, |_| true);
        let doubtful: HashSet<Maker> =
            claims.in_cycles(|_| true, may_rise).into_iter().chain(of_siblings).collect();
        let cyclic = self.makers(None).into_iter().filter(|maker| doubtful.contains(maker));
        [shared, self.nesting(cyclic.collect())]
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
