//! Hash indexes of collections. One is built once the same collection has been searched a few times,
//! so a search in a loop is a lookup wherever the collection comes from.

use super::{Cx, Items, Val};
use hashbrown::HashMap;
use smallvec::SmallVec;

/// A collection shorter than this is scanned.
const SHORT: usize = 16;

/// The scans that cost about as much as building an index.
const SCANS: u32 = 3;

const END: u32 = u32::MAX;

type Positions = SmallVec<[u32; 8]>;

/// The positions of a collection's elements, by the hashes of their keys.
#[derive(Default)]
pub(super) struct Index {
    scans: u32,
    /// How many elements it covers. A collection that grows in place keeps its index.
    covered: usize,
    /// The last entry with each hash.
    last: HashMap<u64, u32>,
    /// A position, and the entry before with the same hash.
    entries: Vec<(u32, u32)>,
    /// The positions whose key is unknown.
    wild: Vec<u32>,
}

impl Index {
    fn add(&mut self, key: Val<'_>, position: u32) {
        let before = self.last.insert(key.hashed(), self.entries.len() as u32);
        self.entries.push((position, before.unwrap_or(END)));
    }

    fn find(&self, key: Val<'_>) -> impl Iterator<Item = u32> {
        let entry = |index: u32| self.entries.get(index as usize);
        std::iter::successors(
            self.last.get(&key.hashed()).and_then(|&last| entry(last)),
            move |(_, before)| entry(*before),
        )
        .map(|found| found.0)
    }
}

impl<'a> Cx<'a> {
    /// Asks an index of some elements, unless it is too soon to build one.
    fn indexed<T>(
        &self,
        site: u32,
        items: Items<'a>,
        add: impl Fn(&mut Index, Val<'a>, u32),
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
        index.last.reserve(items.len() - index.covered);
        (index.covered..items.len())
            .for_each(|position| add(&mut index, items.at(position), position as u32));
        index.covered = items.len();
        let answer = ask(&index);
        self.indexes.borrow_mut().insert(id, index);
        Some(answer)
    }

    /// The positions at which a value is, from the last, as far as `go_on` wants them.
    pub(crate) fn occurrences(&self, items: Items<'a>, value: Val<'a>, mut go_on: impl FnMut(usize) -> bool) {
        let mut visit =
            |position: usize| position >= items.len() || !items.at(position).equals(value) || go_on(position);
        let ask = |index: &Index| index.find(value).all(|position| visit(position as usize));
        if items.len() < SHORT || self.indexed(0, items, Index::add, ask).is_none() {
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
        key: &dyn Fn(Val<'a>) -> Val<'a>,
        sought: &dyn Fn() -> Val<'a>,
    ) -> Val<'a> {
        let Some((kind, items)) = source.items().filter(|(_, items)| items.len() >= SHORT) else {
            return source;
        };
        let sought = sought();
        let sought = match sought.items() {
            Some((_, keys)) if are_many[1] && keys.len() <= items.len() => keys,
            _ if are_many[1] || sought.is_invalid() => return source,
            _ => Items::Values(self.slice([sought].into_iter())),
        };
        let add = |index: &mut Index, element, position| {
            let key = key(element);
            match key.items() {
                Some((_, keys)) if are_many[0] => keys.iter().for_each(|key| index.add(key, position)),
                _ if are_many[0] || key.is_invalid() => index.wild.push(position),
                _ => index.add(key, position),
            }
        };
        let ask = |index: &Index| {
            sought
                .iter()
                .flat_map(|key| index.find(key))
                .chain(index.wild.iter().copied())
                .collect::<Positions>()
        };
        let Some(mut positions) = self.indexed(site, items, add, ask) else { return source };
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
