//! Reads ahead. A rule that visits a large model at random spends most of its time waiting for memory,
//! one read after another. In a tight loop over many tuples, the processor waits for several at once.

use backchain_lang::core::{Expr, ExprKind, Rule, Side};
use backchain_model::{FeatureId, Model, ObjId};
use std::hint::black_box;

/// The tuples that are read ahead at a time.
pub(crate) const BATCH: usize = 256;

/// A model with fewer objects stays in the processor's caches.
const LARGE: usize = 1 << 15;

/// A feature that is read from an object of a tuple, or from one that it refers to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Read {
    pub variable: usize,
    via: Option<FeatureId>,
    feature: FeatureId,
}

/// What some expressions of a matched rule read.
pub(crate) fn reads<'e>(rule: &Rule, exprs: impl Iterator<Item = &'e Expr>) -> Vec<Read> {
    let read = |node: &Expr| {
        let ExprKind::Get(holder, Side::Source, feature) = node.kind() else { return None };
        let (start, via) = match holder.kind() {
            ExprKind::Get(start, _, via) => (start, Some(*via)),
            _ => (holder, None),
        };
        let ExprKind::Variable(start) = start.kind() else { return None };
        let variable = rule.variables.iter().position(|each| each == start)?;
        Some(Read { variable, via, feature: *feature })
    };
    let mut reads: Vec<Read> = exprs.flat_map(Expr::nodes).filter_map(read).collect();
    reads.sort_unstable();
    reads.dedup();
    reads
}

/// Makes those of the reads whose objects lie far apart. The tuples are end to end.
pub(crate) fn warm<'r>(
    source: &Model,
    tuples: &[ObjId],
    width: usize,
    reads: impl IntoIterator<Item = &'r Read>,
) {
    let count = tuples.len() / width;
    for read in reads.into_iter().take_while(|_| source.len() >= LARGE && count >= 16) {
        let holder = |index: usize| {
            let object =
                Some(tuples[index * width + read.variable]).filter(|object| object.index() < source.len())?;
            read.via.map_or(Some(object), |via| source.reference(object, via))
        };
        let are_far =
            |a, b| holder(a).zip(holder(b)).is_some_and(|(a, b)| a.index().abs_diff(b.index()) > 16 * count);
        if are_far(1, count / 2) || are_far(count / 2, count - 2) {
            let holders = (0..count).filter_map(holder);
            match source.schema()[read.feature].target() {
                Some(_) => holders.for_each(|object| {
                    _ = black_box(source.references(object, read.feature).first().copied())
                }),
                None => holders.for_each(|object| _ = black_box(source.get(object, read.feature))),
            }
        }
    }
}
