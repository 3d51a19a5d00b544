//! Hashes that are the same in every run.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;

#[inline]
pub(super) fn hash(bytes: &[u8]) -> u64 {
    FixedState::default().hash_one(bytes)
}

#[inline]
pub(super) fn mix(first: u64, second: u64) -> u64 {
    FixedState::default().hash_one((first, second))
}
