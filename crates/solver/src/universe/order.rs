//! Order in a bounded universe, where a constraint observes it.

use super::Bounded;
use crate::formula::{Restriction, Sort, Term};
use crate::value::{Item, Values};
use backchain_model::FeatureId;

impl Bounded {
    /// Some slots in the order of the whole document, or else as siblings.
    pub(super) fn in_document_order(
        &mut self,
        values: &mut Values,
        slots: &[(Term, usize)],
        is_whole: bool,
    ) -> Vec<Item> {
        let items = Bounded::items(values, slots);
        let needs_preorder = is_whole
            && slots.len() > 1
            && (!self.ranks.documents.is_empty()
                || slots.iter().any(|(_, slot)| !self.holders[*slot].is_empty()));
        if needs_preorder && !std::mem::replace(&mut self.ranks.is_preorder, true) {
            self.build_preorder(values);
        }
        if slots.iter().all(|(_, slot)| self.slots[*slot].pool == self.slots[slots[0].1].pool) {
            return items;
        }
        self.build_ranks(values);
        values.sorted(&items, |values, later, earlier| {
            let (later, earlier) = (slots[later].1, slots[earlier].1);
            if self.slots[later].pool == self.slots[earlier].pool {
                crate::formula::FALSE
            } else {
                values.less(self.ranks.slots[later], self.ranks.slots[earlier])
            }
        })
    }

    pub(super) fn in_own_order(
        &mut self,
        values: &mut Values,
        list: (usize, FeatureId),
        slots: &[(Term, usize)],
    ) -> Vec<Item> {
        let (items, ranks): (_, Vec<Term>) =
            (Bounded::items(values, slots), slots.iter().map(|_| values.fresh(Sort::Int, None)).collect());
        let sorted =
            values.sorted(&items, |values, later, earlier| values.less(ranks[later], ranks[earlier]));
        self.ranks.links.insert(list, ranks);
        sorted
    }

    fn build_ranks(&mut self, values: &mut Values) {
        for slot in self.ranks.slots.len()..self.slots.len() {
            let rank = values.fresh(Sort::Int, None);
            if let Some(&before) = self.ranks.slots.last().filter(|_| self.slots[slot].place > 0) {
                let rises = values.less(before, rank);
                values.restrict(Restriction::Symmetry, rises);
            }
            self.ranks.slots.push(rank);
        }
    }

    /// Each object has an interval that starts at its rank. Those of its contents lie inside it, apart,
    /// in the order of its features.
    fn build_preorder(&mut self, values: &mut Values) {
        self.build_ranks(values);
        let (schema, ranks) = (&self.space.schema, &self.ranks.slots);
        let [ends, parents, places]: [Vec<Term>; 3] =
            [(); 3].map(|()| ranks.iter().map(|_| values.fresh(Sort::Int, None)).collect());
        for child in 0..ranks.len() {
            let (is_root, document) = (
                self.is_root(values, child),
                self.ranks.documents.get(child).copied().unwrap_or_else(|| values.int(0)),
            );
            let as_root = [values.equals_int(parents[child], -1), values.equal(places[child], document)];
            let as_root = values.all(as_root);
            let mut facts =
                vec![values.less_or_equal(ranks[child], ends[child]), values.implies(is_root, as_root)];
            for &(link, container, feature) in &self.holders[child] {
                let mut inside = vec![
                    values.equals_int(parents[child], container as i128),
                    values.less(ranks[container], ranks[child]),
                    values.less_or_equal(ends[child], ends[container]),
                ];
                for (&class, &flag) in
                    self.pool_of(container).classes.iter().zip(&self.slots[container].classes)
                {
                    let is_placed = values.equals_int(
                        places[child],
                        schema.containments(class).iter().position(|&own| own == feature).unwrap_or_default()
                            as i128,
                    );
                    inside.push(values.implies(flag, is_placed));
                }
                let inside = values.all(inside);
                facts.push(values.implies(link, inside));
            }
            for other in 0..child {
                let ways = [(other, child), (child, other)].map(|(first, second)| {
                    let precedes = [
                        values.less(ends[first], ranks[second]),
                        values.less_or_equal(places[first], places[second]),
                    ];
                    values.all(precedes)
                });
                let (are_apart, same_parent) =
                    (values.any(ways), values.equal(parents[child], parents[other]));
                let are_siblings =
                    values.all([self.slots[child].exists, self.slots[other].exists, same_parent]);
                facts.push(values.implies(are_siblings, are_apart));
            }
            facts.into_iter().for_each(|fact| values.restrict(Restriction::DocumentOrder, fact));
        }
    }

    /// An object is in its container's document, and in one whose metamodel has its class.
    pub(super) fn build_documents(&mut self, values: &mut Values) {
        let all = &self.space.documents;
        self.ranks.documents = self
            .slots
            .iter()
            .filter(|_| all.len() > 1)
            .map(|_| values.fresh(Sort::Int, Some((0, all.len() as i128 - 1))))
            .collect();
        for (slot, &document) in self.ranks.documents.iter().enumerate() {
            for &(link, container, _) in &self.holders[slot] {
                let is_same = values.equal(document, self.ranks.documents[container]);
                let fact = values.implies(link, is_same);
                values.restrict(Restriction::Documents, fact);
            }
            for (class, &flag) in self.pool_of(slot).classes.iter().zip(&self.slots[slot].classes) {
                let homes: Vec<Term> = (0..all.len())
                    .filter(|&home| all[home].contains(class))
                    .map(|home| values.equals_int(document, home as i128))
                    .collect();
                let is_home = values.any(homes);
                let fact = values.implies(flag, is_home);
                values.restrict(Restriction::Documents, fact);
            }
        }
    }
}
