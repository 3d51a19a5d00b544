//! The iterators. Each takes its body as a function, which the interpreter or generated code gives.

use super::{Cx, Items, Seen, Val};
use backchain_lang::core::{Kind, Loop};
use backchain_lang::plan::Shape;
use smallvec::SmallVec;
use std::ops::ControlFlow;

type Results<'a> = SmallVec<[Val<'a>; 8]>;

type Body<'b, 'a> = &'b dyn Fn(Val<'a>) -> Val<'a>;

/// The positions of comparable keys, in their stable order.
fn sorted(keys: Items<'_>) -> impl Iterator<Item = usize> {
    let texts = keys.iter().map(|key| if let Val::String(text) = key { text.as_bytes() } else { &[] });
    let shared =
        texts.reduce(|a, b| &a[..a.iter().zip(b).take_while(|(a, b)| a == b).count()]).map_or(0, <[u8]>::len);
    let mut ranked: Vec<(u64, usize)> = keys.iter().map(|key| key.rank(shared)).zip(0..).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    for ties in ranked.chunk_by_mut(|a, b| a.0 == b.0) {
        ties.sort_by(|a, b| keys.at(a.1).compare(keys.at(b.1)).unwrap_or(std::cmp::Ordering::Equal));
    }
    ranked.into_iter().map(|(_, position)| position)
}

impl<'a> Cx<'a> {
    /// A plan's [pipe](backchain_lang::plan::Pipe). `stages` gives what comes through for an element.
    #[inline]
    pub fn pipe(
        &self,
        source: Val<'a>,
        shape: Shape,
        stages: &dyn Fn(Val<'a>) -> Option<Val<'a>>,
    ) -> Val<'a> {
        let Some((kind, items)) = source.items().filter(|(_, items)| self.spends(items.len())) else {
            return Val::Invalid;
        };
        let (mut results, mut count, mut region) = (Results::new(), 0, self.region());
        for element in items.iter() {
            match stages(element) {
                None => {}
                Some(Val::Invalid) => return Val::Invalid,
                Some(value) if shape.counts && shape.flattens => value.leaves(&mut |_| count += 1),
                Some(_) if shape.counts => count += 1,
                Some(value) if shape.flattens => {
                    value.leaves(&mut |leaf| results.push(leaf));
                    if !self.admits(results.len()) {
                        return Val::Invalid;
                    }
                }
                Some(value) => results.push(value),
            }
            // SAFETY: `results` is all that outlives the turn.
            unsafe { self.sweep(&mut region, &mut results) };
        }
        let kind = shape.kind.unwrap_or(kind);
        if shape.counts {
            Val::Integer(count)
        } else {
            self.gathered(Kind::new(kind.is_ordered(), kind.is_unique() && !shape.maps), &results)
        }
    }

    /// What one stage of a pipe does with an element, given the value of its body.
    #[inline]
    pub fn stage(selects: bool, element: Val<'a>, body: Val<'a>) -> ControlFlow<Option<Val<'a>>, Val<'a>> {
        match (selects, body) {
            (true, Val::Boolean(true)) => ControlFlow::Continue(element),
            (true, Val::Boolean(false)) => ControlFlow::Break(None),
            (true, _) | (_, Val::Invalid) => ControlFlow::Break(Some(Val::Invalid)),
            (false, value) => ControlFlow::Continue(value),
        }
    }

    /// Any iterator but those of a pipe.
    #[inline]
    pub fn looped(&self, kind: Loop, source: Val<'a>, body: Body<'_, 'a>) -> Val<'a> {
        let Some((source_kind, items)) = source.items() else { return Val::Invalid };
        match kind {
            Loop::Exists => self.quantified(items, true, body),
            Loop::ForAll => self.quantified(items, false, body),
            Loop::Closure => self.closure(source_kind, items, body),
            _ => self.keyed(kind, source_kind, items, body),
        }
    }

    #[inline]
    fn quantified(&self, items: Items<'a>, decisive: bool, body: Body<'_, 'a>) -> Val<'a> {
        let (mut result, mut region) = (Val::Boolean(!decisive), self.region());
        for element in items.iter() {
            if !self.spends(1) {
                return Val::Invalid;
            }
            match body(element) {
                Val::Boolean(value) if value == decisive => return Val::Boolean(value),
                Val::Boolean(_) => {}
                Val::Null if !result.is_invalid() => result = Val::Null,
                _ => result = Val::Invalid,
            }
            // SAFETY: `result` is a truth value, which is in no arena.
            unsafe { self.sweep(&mut region, &mut []) };
        }
        result
    }

    /// `isUnique` and `sortedBy`, which first need every body.
    fn keyed(&self, kind: Loop, source_kind: Kind, items: Items<'a>, body: Body<'_, 'a>) -> Val<'a> {
        let keys = self.pipe(items.as_kind(Kind::Sequence), Shape::default(), &|element| Some(body(element)));
        let Some((_, keys)) = keys.items() else { return Val::Invalid };
        if kind == Loop::IsUnique {
            let mut seen = Seen::default();
            return Val::Boolean(keys.iter().all(|key| seen.insert(key)));
        }
        if keys.iter().any(|key| key.compare(keys.at(0)).is_none()) {
            return Val::Invalid;
        }
        let sorted: Vec<Val<'a>> = sorted(keys).map(|position| items.at(position)).collect();
        self.gathered(Kind::new(true, source_kind.is_unique()), &sorted)
    }

    fn closure(&self, kind: Kind, items: Items<'a>, body: Body<'_, 'a>) -> Val<'a> {
        let (mut seen, mut results) = (Seen::default(), Results::new());
        let mut pending: Results<'a> = items.iter().rev().collect();
        while let Some(element) = pending.pop() {
            if matches!(element, Val::Null) || !seen.insert(element) {
                continue;
            }
            results.push(element);
            let next = body(element);
            match next.items() {
                _ if next.is_invalid() || !self.admits(results.len()) || !self.spends(1) => {
                    return Val::Invalid;
                }
                Some((_, items)) => pending.extend(items.iter().rev()),
                None => pending.push(next),
            }
        }
        self.gathered(Kind::new(kind.is_ordered(), true), &results)
    }

    /// `iterate`. The body takes the element and the accumulator.
    pub fn iterate(
        &self,
        source: Val<'a>,
        initial: &dyn Fn() -> Val<'a>,
        body: &dyn Fn(Val<'a>, Val<'a>) -> Val<'a>,
    ) -> Val<'a> {
        let Some((_, items)) = source.items() else { return Val::Invalid };
        let (mut accumulator, mut region) = ([initial()], self.region());
        for element in items.iter().take_while(|_| self.spends(1)) {
            accumulator[0] = body(element, accumulator[0]);
            // SAFETY: the accumulator is all that outlives the turn.
            unsafe { self.sweep(&mut region, &mut accumulator) };
        }
        accumulator[0]
    }
}
