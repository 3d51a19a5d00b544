//! An index of a collection, by the hashes of its elements' keys.

use super::Val;
use hashbrown::HashMap;
use smallvec::SmallVec;

pub(super) const END: u32 = u32::MAX;

pub(super) type Positions = SmallVec<[u32; 8]>;

/// A key's hash, and the position of its element.
pub(super) type Entry = (u32, u32);

/// The positions of a collection's elements, by the hashes of their keys.
#[derive(Default)]
pub(super) struct Index {
    pub(super) scans: u32,
    /// How many elements it covers. A collection that grows in place keeps its index.
    pub(super) covered: usize,
    /// The entries that it was built with, sorted.
    pub(super) sorted: Vec<Entry>,
    /// By bucket, where its entries start, and then where the last end.
    pub(super) starts: Vec<u32>,
    /// Of the entries that came later: the last with each hash, and each one's position and the one before.
    pub(super) last: HashMap<u32, u32>,
    pub(super) later: Vec<(u32, u32)>,
    /// The positions whose key is unknown.
    pub(super) wild: Vec<u32>,
}

#[inline]
pub(super) fn hash(key: Val<'_>) -> u32 {
    // The hashes of consecutive ids differ in a pattern, which would crowd some buckets.
    (key.hashed().wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32
}

#[inline]
pub(super) fn bucket(hash: u32, count: usize) -> usize {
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

/// A collection shorter than this is scanned.
pub(super) const SHORT: usize = 16;

impl Index {
    pub fn extend(&mut self, entries: Vec<Entry>) {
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
    pub fn find(&self, key: Val<'_>, mut visit: impl FnMut(u32) -> bool) {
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
