//! The references of a bounded universe: a flag for each link that there may be.

use super::bounded::Links;
use super::{Bounded, is_required, kind_of};
use crate::formula::{FALSE, Restriction, Sort, TRUE, Term};
use crate::value::{Collection, Sym, Values};
use backchain_model::{FeatureId, Schema};
use petgraph::graphmap::DiGraphMap;

/// The feature that stands for a pair of opposites, and which end of its links another one reads.
pub(super) fn primary(schema: &Schema, feature: FeatureId) -> (FeatureId, usize) {
    match schema[feature].opposite {
        Some(other) if schema[other].containment || !schema[feature].containment && other < feature => {
            (other, 1)
        }
        _ => (feature, 0),
    }
}

impl Bounded {
    fn may_link(&self, from: usize, to: usize) -> bool {
        let [(a, m), (b, n)] = [from, to].map(|slot| (self.slots[slot].place, self.pool_of(slot).capacity));
        self.space.band.is_none_or(|band| ((2 * a + 1) * n).abs_diff((2 * b + 1) * m) <= 2 * band * m.max(n))
    }

    /// The links at one end of a slot.
    pub(super) fn linked(
        &mut self,
        values: &mut Values,
        slot: usize,
        feature: FeatureId,
    ) -> Vec<(Term, usize)> {
        let (primary, end) = primary(&self.space.schema, feature);
        if !self.links.contains_key(&primary) {
            self.build_links(values, primary);
        }
        self.links[&primary].0[end][slot].clone()
    }

    fn build_links(&mut self, values: &mut Values, feature: FeatureId) {
        let schema = self.space.schema.clone();
        let (declared, opposite) =
            (&schema[feature], schema[feature].opposite.map(|opposite| &schema[opposite]));
        let mut links = Links([(); 2].map(|()| vec![Vec::new(); self.slots.len()]));
        let typed = |values: &mut Values, classes: [Option<_>; 2]| -> Vec<(usize, Term)> {
            let slots = self.slots_of(classes[0]).filter(|_| schema.is_stored(feature));
            slots
                .map(|slot| {
                    (
                        slot,
                        Some(classes.map(|class| self.holds(values, slot, class)))
                            .map_or(FALSE, |both| values.all(both)),
                    )
                })
                .filter(|(_, guard)| *guard != FALSE)
                .collect()
        };
        let owners = typed(values, [Some(declared.owner), opposite.and_then(|opposite| opposite.target())]);
        let targets = typed(values, [declared.target(), opposite.map(|opposite| opposite.owner)]);
        let repeats = if declared.is_many() && !schema.is_distinct(feature) { self.space.repeats } else { 1 };
        let skeleton = self.space.skeleton.clone().filter(|_| declared.containment);
        for &(from, is_owner) in &owners {
            if values.must_stop() {
                break;
            }
            // A container comes before its contents.
            let is_possible = |&&(to, _): &&(usize, Term)| match &skeleton {
                Some(skeleton) => skeleton[to].1 == Some((from, feature)),
                None => {
                    self.may_link(from, to)
                        && !(declared.containment
                            && self.slots[from].pool == self.slots[to].pool
                            && from >= to)
                }
            };
            for &(to, _) in targets.iter().filter(is_possible) {
                let mirrored = links.0[0][to]
                    .iter()
                    .find(|(_, other)| *other == from && declared.opposite == Some(feature) && from != to)
                    .map(|(link, _)| *link);
                let known = mirrored.or(skeleton.as_ref().map(|_| TRUE));
                for link in (0..repeats).map(|_| known.unwrap_or_else(|| values.flag())) {
                    links.0[0][from].push((link, to));
                    links.0[1][to].push((link, from));
                }
            }
            restrict(values, &links.0[0][from], is_owner, !declared.is_many());
        }
        for &(to, is_target) in &targets {
            restrict(
                values,
                &links.0[1][to],
                is_target,
                opposite.is_some_and(|opposite| !opposite.is_many()) && !declared.containment,
            );
        }
        if repeats > 1 && !owners.is_empty() {
            self.note_bound(format!("no object more than {repeats} times in one reference"));
        }
        self.links.insert(feature, links);
    }

    pub(super) fn reference(&mut self, values: &mut Values, slot: usize, feature: FeatureId) -> Sym {
        let (schema, slots) = (self.space.schema.clone(), self.linked(values, slot, feature));
        let items = match (schema[feature].is_many(), self.space.ordered.0.contains(&feature)) {
            (false, _) if self.space.conforms && is_required(&schema, feature) => {
                let is_owner = self.holds(values, slot, Some(schema[feature].owner));
                let has_one = values.any(slots.iter().map(|(link, _)| *link));
                let fact = values.implies(is_owner, has_one);
                values.restrict(Restriction::Links, fact);
                let targets = Bounded::items(values, &slots);
                return values.choice(targets.iter().map(|target| (target.guard, target.value)));
            }
            (false, _) => return Bounded::single(values, &slots),
            (_, false) => Bounded::items(values, &slots),
            _ if schema[feature].containment => self.in_document_order(values, &slots, false),
            _ => self.in_own_order(values, (slot, feature), &slots),
        };
        values.collection(Collection::listed(kind_of(&schema[feature]), items))
    }

    /// The links that no multiplicity asks for, and that hold nothing.
    pub fn optional_links(&self) -> Vec<Term> {
        let mut links: Vec<Term> = self
            .links
            .iter()
            .filter(|(feature, _)| !self.space.schema[**feature].containment)
            .flat_map(|(_, links)| links.0[0].iter().flatten().map(|(link, _)| *link))
            .collect();
        links.sort_unstable();
        links.dedup();
        links
    }

    /// Builds every containment, with one container for an object and no cycle.
    pub(super) fn build_tree(&mut self, values: &mut Values) {
        let schema = self.space.schema.clone();
        let mut pools = DiGraphMap::<usize, ()>::new();
        for feature in schema
            .features()
            .filter(|&feature| {
                schema[feature].containment && self.slots_of(Some(schema[feature].owner)).next().is_some()
            })
            .collect::<Vec<_>>()
        {
            self.build_links(values, feature);
            for (child, links) in self.links[&feature].0[1].iter().enumerate() {
                self.holders[child].extend(links.iter().map(|&(link, container)| (link, container, feature)));
                pools.extend(
                    links.iter().map(|&(_, container)| (self.slots[container].pool, self.slots[child].pool)),
                );
            }
        }
        let groups = petgraph::algo::tarjan_scc(&pools);
        let group_of = |pool: usize| groups.iter().position(|group| group.len() > 1 && group.contains(&pool));
        let nests: Vec<Option<usize>> = (0..self.space.pools.len()).map(group_of).collect();
        let depths: Vec<Option<Term>> =
            self.slots.iter().map(|slot| nests[slot.pool].map(|_| values.fresh(Sort::Int, None))).collect();
        for child in 0..self.slots.len() {
            if values.must_stop() {
                break;
            }
            let has_one = values.at_most(self.holders[child].iter().map(|(link, ..)| *link), 1);
            values.restrict(Restriction::Forest, has_one);
            for &(link, container, _) in &self.holders[child] {
                if let Some((above, below)) = depths[container]
                    .zip(depths[child])
                    .filter(|_| nests[self.slots[container].pool] == nests[self.slots[child].pool])
                {
                    let descends = values.less(above, below);
                    let descends = values.implies(link, descends);
                    values.restrict(Restriction::Forest, descends);
                }
            }
            if self.slots[child].place > 0 && self.space.band.is_none() {
                self.follow_containers(values, child, |pool| {
                    nests[pool].is_none() && !pools.contains_edge(pool, pool)
                });
            }
        }
        self.build_documents(values);
    }

    /// Of two containers that cannot nest, the earlier one's contents come first; and those of an
    /// earlier feature of one class do.
    fn follow_containers(&self, values: &mut Values, child: usize, is_flat: impl Fn(usize) -> bool) {
        let schema = &self.space.schema;
        let key = |&(_, container, feature): &(Term, usize, FeatureId)| {
            let owner = schema[feature].owner;
            (
                (self.slots[container].pool, owner),
                container,
                schema[owner].features.iter().position(|&own| own == feature),
            )
        };
        let [before, own] = [child - 1, child].map(|slot| {
            let mut holders: Vec<_> = self.holders[slot]
                .iter()
                .filter(|holder| is_flat(self.slots[holder.1].pool))
                .map(|holder| (key(holder), holder.0))
                .collect();
            holders.sort();
            holders
        });
        let (mut own, mut group, mut is_earlier) = (own.into_iter().peekable(), None, FALSE);
        for (key, link) in before {
            if group.replace(key.0) != Some(key.0) {
                is_earlier = FALSE;
            }
            while let Some((other, own_link)) = own.next_if(|(other, _)| *other < key) {
                is_earlier = values.or(is_earlier, if other.0 == key.0 { own_link } else { FALSE });
            }
            let clash = values.and(link, is_earlier);
            let is_in_order = values.not(clash);
            values.restrict(Restriction::Symmetry, is_in_order);
        }
    }
}

/// Links need their end to be there, and a single-valued end has at most one.
fn restrict(values: &mut Values, links: &[(Term, usize)], is_there: Term, is_single: bool) {
    let has_any = values.any(links.iter().map(|(link, _)| *link));
    let facts = [
        values.implies(has_any, is_there),
        values.at_most(links.iter().map(|(link, _)| *link), if is_single { 1 } else { i128::MAX }),
    ];
    facts.into_iter().for_each(|fact| values.restrict(Restriction::Links, fact));
}
