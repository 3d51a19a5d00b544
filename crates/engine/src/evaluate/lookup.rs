//! Hash indexes of collections. One is built once the same collection has been searched a few times,
//! so a search in a loop is a lookup wherever the collection comes from.

use super::{Cx, Items, Val};
use backchain_model::ClassId;
use hashbrown::HashMap;
use smallvec::SmallVec;

/// A collection shorter than this is scanned.
const SHORT: usize = 16;

/// The scans that cost about as much as building an index.
const SCANS: u32 = 3;

const END: u32 = u32::MAX;

type Positions = SmallVec<[u32; 8]>;

/// A key's hash, and the position of its element.
type Entry = (u32, u32);

/// The positions of a collection's elements, by the hashes of their keys.
#[derive(Default)]
pub(super) struct Index {
    scans: u32,
    /// How many elements it covers. A collection that grows in place keeps its index.
    covered: usize,
    /// The entries that it was built with, sorted.
    sorted: Vec<Entry>,
    /// By bucket, where its entries start, and then where the last end.
    starts: Vec<u32>,
    /// Of the entries that came later: the last with each hash, and each one's position and the one before.
    last: HashMap<u32, u32>,
    later: Vec<(u32, u32)>,
    /// The positions whose key is unknown.
    wild: Vec<u32>,
}

#[inline]
fn hash(key: Val<'_>) -> u32 {
    // The hashes of consecutive ids differ in a pattern, which would crowd some buckets.
    (key.hashed().wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32
}

#[inline]
fn bucket(hash: u32, count: usize) -> usize {
    ((u64::from(hash) * count as u64) >> 32) as usize
}

/// A stable sort into so many groups. It also gives where each starts, and then where the last ends.
pub(crate) fn grouped(
    entries: &[Entry],
    count: usize,
    group: impl Fn(Entry) -> usize,
) -> (Vec<u32>, Vec<Entry>) {
    let (mut starts, mut sorted, mut total) = (vec![0; count + 1], vec![(0, 0); entries.len()], 0);
    entries.iter().for_each(|&entry| starts[group(entry)] += 1);
    for end in &mut starts {
        total += *end;
        *end = total;
    }
    for &entry in entries.iter().rev() {
        let start = &mut starts[group(entry)];
        *start -= 1;
        sorted[*start as usize] = entry;
    }
    (starts, sorted)
}

impl Index {
    fn extend(&mut self, entries: Vec<Entry>) {
        if !self.starts.is_empty() {
            for (hash, position) in entries {
                let before = self.last.insert(hash, self.later.len() as u32);
                self.later.push((position, before.unwrap_or(END)));
            }
            return;
        }
        let count = entries.len() / 2 + 1;
        let (starts, mut sorted) = grouped(&entries, count, |entry| bucket(entry.0, count));
        for ends in starts.windows(2).filter(|ends| (ends[1] - ends[0]) as usize > SHORT) {
            sorted[ends[0] as usize..ends[1] as usize].sort_unstable();
        }
        (self.starts, self.sorted) = (starts, sorted);
    }

    /// Visits the positions that may have a key, from the last, while the visitor gives `true`.
    #[inline]
    fn find(&self, key: Val<'_>, mut visit: impl FnMut(u32) -> bool) {
        let hash = hash(key);
        let mut next = if self.later.is_empty() { END } else { self.last.get(&hash).copied().unwrap_or(END) };
        while let Some(&(position, before)) = self.later.get(next as usize) {
            if !visit(position) {
                return;
            }
            next = before;
        }
        let bucket = bucket(hash, self.starts.len() - 1);
        let mut near = &self.sorted[self.starts[bucket] as usize..self.starts[bucket + 1] as usize];
        if near.len() > SHORT {
            near = &near
                [near.partition_point(|entry| entry.0 < hash)..near.partition_point(|entry| entry.0 <= hash)];
        }
        near.iter().rev().all(|entry| entry.0 != hash || visit(entry.1));
    }
}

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
            self.sweep(&mut region, &mut []);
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
            && model.document_order().len() == model.len()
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
