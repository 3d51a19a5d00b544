//! Hash indexes of collections. One is built once the same collection has been searched a few times,
//! so a search in a loop is a lookup wherever the collection comes from.

use super::index::{Entry, Index, Positions, SHORT, hash};
use super::{Cx, Items, Val};
use backchain_model::ClassId;

/// The scans that cost about as much as building an index.
const SCANS: u32 = 3;

impl<'a> Cx<'a> {
    /// Asks an index of some elements, unless it is too soon to build one. `add` adds an element to the
    /// entries, or to the positions whose key is unknown.
    fn indexed<T>(
        &self,
        site: u32,
        items: Items<'a>,
        add: impl Fn(&mut Vec<Entry>, &mut Vec<u32>, Val<'a>, u32),
        ask: impl FnOnce(&Index) -> T,
    ) -> Option<T> {
        let id = (site, items.address());
        let mut index = {
            let mut indexes = self.indexes.borrow_mut();
            let index = indexes.entry(id).or_default();
            if index.covered >= items.len() {
                return Some(ask(index));
            }
            index.scans += 1;
            if index.scans <= SCANS {
                return None;
            }
            std::mem::take(index)
        };
        let (mut entries, mut region) = (Vec::with_capacity(items.len() - index.covered), self.region());
        for position in index.covered..items.len() {
            add(&mut entries, &mut index.wild, items.at(position), position as u32);
            // SAFETY: only hashes and positions outlive the turn.
            unsafe { self.sweep(&mut region, &mut []) };
        }
        index.extend(entries);
        index.covered = items.len();
        let answer = ask(&index);
        self.indexes.borrow_mut().insert(id, index);
        Some(answer)
    }

    /// The positions at which a value is, from the last, as far as `go_on` wants them.
    pub(crate) fn occurrences(&self, items: Items<'a>, value: Val<'a>, mut go_on: impl FnMut(usize) -> bool) {
        let mut visit =
            |position: usize| position >= items.len() || !items.at(position).equals(value) || go_on(position);
        let ask = |index: &Index| index.find(value, |position| visit(position as usize));
        let add = |entries: &mut Vec<Entry>, _: &mut Vec<u32>, element, position| {
            entries.push((hash(element), position))
        };
        if items.len() < SHORT || self.indexed(0, items, add, ask).is_none() {
            (0..items.len()).rev().all(visit);
        }
    }

    #[inline]
    pub(crate) fn includes(&self, items: Items<'a>, value: Val<'a>) -> bool {
        if let (Items::Objects(side, objects), Val::Object(other_side, object), ..SHORT) =
            (items, value, items.len())
        {
            return side == other_side && objects.contains(&object);
        }
        let mut found = false;
        self.occurrences(items, value, |_| {
            found = true;
            false
        });
        found
    }

    /// A plan's [probe](backchain_lang::plan::Probe).
    pub fn probe(
        &self,
        site: u32,
        source: Val<'a>,
        are_many: [bool; 2],
        class: Option<ClassId>,
        key: &dyn Fn(Val<'a>) -> Val<'a>,
        sought: &dyn Fn() -> Val<'a>,
    ) -> Val<'a> {
        let Some((kind, items)) = source.items().filter(|(_, items)| items.len() >= SHORT) else {
            return source;
        };
        let one = [sought()];
        let sought = match one[0].items() {
            Some((_, keys)) if are_many[1] && keys.len() <= items.len() => keys,
            _ if are_many[1] || one[0].is_invalid() => return source,
            _ => Items::Values(&one),
        };
        if let (Some(class), Items::Objects(side, _), false) = (class, items, are_many[1])
            && let model = self.model(side)
            && (self.observer.is_some() || model.document_order().len() == model.len())
        {
            let found = match one[0] {
                Val::Object(own, object)
                    if own == side && model.schema().conforms(model.class_of(object), class) =>
                {
                    Some(object)
                }
                _ => None,
            };
            return Val::Objects(kind, side, self.slice(found.into_iter()));
        }
        let add = |entries: &mut Vec<Entry>, wild: &mut Vec<u32>, element, position| {
            let key = key(element);
            match key.items() {
                Some((_, keys)) if are_many[0] => {
                    entries.extend(keys.iter().map(|key| (hash(key), position)))
                }
                _ if are_many[0] || key.is_invalid() => wild.push(position),
                _ => entries.push((hash(key), position)),
            }
        };
        let mut positions = Positions::new();
        let ask = |index: &Index| {
            for key in sought.iter() {
                index.find(key, |position| {
                    positions.push(position);
                    true
                });
            }
            positions.reverse();
            positions.extend_from_slice(&index.wild);
        };
        if self.indexed(site, items, add, ask).is_none() {
            return source;
        }
        positions.retain(|position| (*position as usize) < items.len());
        positions.sort_unstable();
        positions.dedup();
        match items {
            Items::Objects(side, objects) => {
                Val::Objects(kind, side, self.slice(positions.iter().map(|&at| objects[at as usize])))
            }
            Items::Values(values) => {
                Val::Values(kind, self.slice(positions.iter().map(|&at| values[at as usize])))
            }
        }
    }
}
