//! Looks for a pattern in a part of a file, and keeps track of the tokens that patterns have taken.

use super::code::Code;
use super::matcher::{Match, Mismatch, Regexes, Target};
use super::pattern::Pattern;
use std::ops::Range;

pub struct File<'t> {
    pub code: Code<'t>,
    /// By token, whether a pattern accounts for it.
    pub taken: Vec<bool>,
}

/// A file, or a section of one.
pub struct Region {
    pub file: usize,
    pub tokens: Range<usize>,
    pub section: Option<crate::expand::Section>,
    /// No token of it before this one is free.
    pub first_free: usize,
}

impl Region {
    pub fn is_closed(&self) -> bool {
        self.section.as_ref().is_some_and(|section| section.is_closed)
    }

    pub fn indent(&self) -> &str {
        self.section.as_ref().map_or("", |section| &section.indent)
    }
}

/// The search gave up.
pub struct TooAmbiguous;

/// The place that is most like a pattern.
pub struct Nearest {
    pub start: usize,
    /// The instruction and the token that first differ; `None` if the whole pattern is there.
    pub difference: Option<(usize, usize)>,
}

impl<'t> File<'t> {
    pub fn new(code: Code<'t>) -> File<'t> {
        File { taken: vec![false; code.tokens.len()], code }
    }

    pub fn take(&mut self, region: &mut Region, tokens: Range<usize>) {
        self.taken[tokens].fill(true);
        while region.first_free < region.tokens.end && self.taken[region.first_free] {
            region.first_free += 1;
        }
    }

    /// The tokens at which a match may start: those that its rarest leading token allows.
    fn starts(&self, pattern: &Pattern<'_>, within: Range<usize>) -> impl Iterator<Item = usize> {
        /// A token that is no more frequent than this is rare enough.
        const RARE: usize = 8;
        let mut rarest: Option<(usize, &[usize])> = None;
        for (offset, places) in pattern.prefix().map(|token| self.code.places(token)).enumerate() {
            rarest = rarest.filter(|(_, fewest)| fewest.len() <= places.len()).or(Some((offset, places)));
            if places.len() <= RARE {
                break;
            }
        }
        let anchored = rarest.into_iter().flat_map(move |(offset, places)| {
            let rest = &places[places.partition_point(|&at| at < within.start + offset)..];
            rest.iter().take_while(move |&&at| at < within.end).map(move |at| at - offset)
        });
        anchored.chain(rarest.is_none().then_some(within.start..within.end + 1).into_iter().flatten())
    }

    /// The first match in a region from some token on. With `is_exclusive` it has only free tokens.
    pub fn first<'i>(
        &self,
        pattern: &Pattern<'i>,
        region: &Region,
        (from, is_exclusive): (usize, bool),
        suits: impl Fn(usize) -> bool,
        regexes: &mut Regexes,
    ) -> Result<Option<Match<'i>>, TooAmbiguous> {
        let (code, end) = (&self.code, region.tokens.end);
        let target =
            Target { code, end, is_whole: false, taken: if is_exclusive { &self.taken } else { &[] } };
        let from = if is_exclusive { from.max(region.first_free) } else { from };
        let may_start =
            |&start: &usize| !code.is_exact || code.is_start(start) || start == region.tokens.start;
        for start in self.starts(pattern, from..end).filter(may_start).filter(|&start| suits(start)) {
            match pattern.match_at(&target, start, regexes) {
                Ok(found) => return Ok(Some(found)),
                Err(Mismatch::TooAmbiguous) => return Err(TooAmbiguous),
                Err(Mismatch::At(..)) => {}
            }
        }
        Ok(None)
    }

    /// The best match in a region: a whole statement of the region's own if there is one, then any that
    /// is free, and then, unless the region is closed, one that shares tokens with another pattern.
    pub fn best<'i>(
        &self,
        pattern: &Pattern<'i>,
        region: &Region,
        regexes: &mut Regexes,
    ) -> Result<Option<Match<'i>>, TooAmbiguous> {
        let start = region.tokens.start;
        let depth = |at: usize| self.code.tokens.get(at).map(|token| token.depth);
        let is_statement = |at: usize| at == start || self.code.is_start(at) && depth(at) == depth(start);
        let mut found = self.first(pattern, region, (start, true), is_statement, regexes)?;
        for is_exclusive in [true, false] {
            if found.is_none() && (is_exclusive || !region.is_closed()) {
                found = self.first(pattern, region, (start, is_exclusive), |_| true, regexes)?;
            }
        }
        Ok(found)
    }

    /// The free code in this file that is most like a pattern, if any is like it at all.
    pub fn nearest(&self, pattern: &Pattern<'_>, region: &Region, regexes: &mut Regexes) -> Option<Nearest> {
        /// How many of a pattern's leading tokens are compared after the first that differs.
        const COMPARED: usize = 32;
        let code = &self.code;
        let target = Target { code, end: code.tokens.len(), is_whole: false, taken: &self.taken };
        let is_candidate = |&at: &usize| !self.taken[at] && (code.is_start(at) || self.taken[at - 1]);
        let ranked = (0..code.tokens.len()).filter(is_candidate).filter_map(|start| {
            let difference = match pattern.match_at(&target, start, regexes) {
                Ok(_) => None,
                Err(Mismatch::At(instruction, token)) => Some((instruction, token)),
                Err(Mismatch::TooAmbiguous) => return None,
            };
            if difference.is_some() && !region.tokens.contains(&start) {
                return None;
            }
            let is_alike = |&(at, token): &(usize, &str)| code.token(at) == token && !self.taken[at];
            let alike: usize = (start..)
                .zip(pattern.prefix().take(COMPARED))
                .filter(is_alike)
                .map(|(_, token)| token.len())
                .sum();
            let likeness = difference.map_or(usize::MAX, |(instruction, _)| instruction + alike);
            (likeness > 0).then_some((likeness, Nearest { start, difference }))
        });
        ranked.min_by_key(|(likeness, _)| std::cmp::Reverse(*likeness)).map(|(_, nearest)| nearest)
    }

    /// The stretches of a region that no pattern accounts for.
    pub fn leftovers(&self, region: &Region) -> Vec<Range<usize>> {
        let mut at = region.tokens.start;
        let runs = self.taken[region.tokens.clone()].chunk_by(|a, b| a == b).filter_map(|run| {
            at += run.len();
            (!run[0]).then_some(at - run.len()..at)
        });
        runs.collect()
    }
}
