//! The operations of collections and maps.

use super::{numbers, offset, stretch};
use crate::evaluate::{Cx, Items, Key, Val};
use backchain_lang::core::{Kind, Op};
use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

type Elements<'a> = SmallVec<[Val<'a>; 8]>;

impl<'a> Cx<'a> {
    /// A collection of values that already suit its kind.
    #[inline]
    pub(crate) fn gathered(&self, kind: Kind, values: &[Val<'a>]) -> Val<'a> {
        match values.first() {
            None => Val::Values(kind, &[]),
            Some(&Val::Object(side, first))
                if values.iter().all(|value| matches!(value, Val::Object(other, _) if *other == side)) =>
            {
                Val::Objects(
                    kind,
                    side,
                    self.slice(
                        values
                            .iter()
                            .map(|value| if let Val::Object(_, object) = value { *object } else { first }),
                    ),
                )
            }
            _ => Val::Values(kind, self.slice(values.iter().copied())),
        }
    }

    /// A collection of values, with only the first of duplicates if its kind is unique.
    #[inline]
    pub fn collection(&self, kind: Kind, values: &[Val<'a>]) -> Val<'a> {
        if values.iter().any(Val::is_invalid) {
            Val::Invalid
        } else if kind.is_unique() && values.len() > 1 {
            self.collected(kind, values.iter().copied())
        } else {
            self.gathered(kind, values)
        }
    }

    fn collected(&self, kind: Kind, values: impl Iterator<Item = Val<'a>>) -> Val<'a> {
        let mut all: Elements<'a> = values.collect();
        if kind.is_unique() && all.len() > 8 {
            let mut seen = HashSet::with_capacity(all.len());
            all.retain(|value| seen.insert(Key(*value)));
        } else if kind.is_unique() {
            let given = std::mem::take(&mut all);
            all.extend(
                given
                    .iter()
                    .enumerate()
                    .filter(|(index, value)| !given[..*index].iter().any(|other| other.equals(**value)))
                    .map(|(_, value)| *value),
            );
        }
        self.gathered(kind, &all)
    }

    fn filtered(&self, kind: Kind, items: Items<'a>, keep: impl FnMut(&Val<'a>) -> bool) -> Val<'a> {
        let kept: Elements<'a> = items.iter().filter(keep).collect();
        if kept.len() == items.len() { items.as_kind(kind) } else { self.gathered(kind, &kept) }
    }

    /// The elements of one and then of another, which between them suit the kind.
    fn chained(&self, kind: Kind, head: Items<'a>, tail: Val<'a>) -> Option<Val<'a>> {
        let (_, tail) = tail.items().filter(|(_, tail)| self.admits(head.len() + tail.len()))?;
        Some(match (head, tail) {
            _ if tail.len() == 0 => head.as_kind(kind),
            _ if head.len() == 0 => tail.as_kind(kind),
            (Items::Objects(side, head), Items::Objects(other, tail)) if side == other => {
                Val::Objects(kind, side, self.extended(head, tail))
            }
            (Items::Values(head), _) => {
                Val::Values(kind, self.extended(head, &tail.iter().collect::<Elements<'a>>()))
            }
            _ => self.gathered(kind, &head.iter().chain(tail.iter()).collect::<Elements<'a>>()),
        })
    }

    pub(super) fn on_collection(
        &self,
        op: Op,
        kind: Kind,
        items: Items<'a>,
        arguments: &[Val<'a>],
    ) -> Option<Val<'a>> {
        use Op::*;
        let len = items.len();
        let converted = |to: Kind| {
            if to.is_unique() && !kind.is_unique() {
                self.collected(to, items.iter())
            } else {
                items.as_kind(to)
            }
        };
        let without =
            |value: Val<'a>| items.iter().filter(move |item| !kind.is_unique() || !item.equals(value));
        let extreme = |op| {
            items.iter().try_fold(items.iter().next().unwrap_or(Val::Null), |best, item| {
                numbers::apply(op, best, Some(item)).filter(|_| !matches!(item, Val::String(_)))
            })
        };
        Some(match (op, arguments) {
            (Size, _) => Val::Integer(len as i64),
            (IsEmpty | NotEmpty, _) => Val::Boolean((len == 0) == (op == IsEmpty)),
            (AsSet, _) => converted(Kind::Set),
            (AsOrderedSet, _) => converted(Kind::OrderedSet),
            (AsBag, _) => converted(Kind::Bag),
            (AsSequence, _) => converted(Kind::Sequence),
            (First, _) => items.iter().next()?,
            (Last, _) => items.iter().next_back()?,
            (FirstOrNull | Only, _) => items.iter().next().unwrap_or(Val::Null),
            (LastOrNull, _) => items.iter().next_back().unwrap_or(Val::Null),
            (At, &[index]) => items.at(offset(index, len)?),
            (Slice, &[lower, upper]) => items.slice(stretch(lower, upper, len)?).as_kind(kind),
            (Reverse, _) => self.gathered(kind, &items.iter().rev().collect::<Elements<'a>>()),
            (Sum, _)
                if let Some(sum) = items
                    .iter()
                    .map(|item| if let Val::Integer(value) = item { Some(i128::from(value)) } else { None })
                    .sum::<Option<i128>>() =>
            {
                Val::Integer(sum.try_into().ok()?)
            }
            (Sum, _) => {
                items.iter().try_fold(Val::Integer(0), |sum, item| numbers::apply(Add, sum, Some(item)))?
            }
            (Greatest, _) => extreme(Max)?,
            (Least, _) => extreme(Min)?,
            (Flatten, _) if items.iter().all(|item| item.items().is_none()) => items.as_kind(kind),
            (Flatten, _) => {
                let mut leaves = Elements::new();
                for item in items.iter() {
                    item.leaves(&mut |leaf| leaves.push(leaf));
                    if !self.admits(leaves.len()) {
                        return None;
                    }
                }
                self.collection(kind, &leaves)
            }
            (Includes | Excludes, &[value]) => Val::Boolean(self.includes(items, value) == (op == Includes)),
            (Count | IndexOf, &[value]) => {
                let (mut count, mut first) = (0, None);
                self.occurrences(items, value, |position| {
                    (count, first) = (count + 1, Some(position + 1));
                    true
                });
                Val::Integer(if op == Count { count } else { first? as i64 })
            }
            (Excluding, &[value]) => self.filtered(kind, items, |item| !item.equals(value)),
            (Including, &[value]) if kind.is_unique() && self.includes(items, value) => items.as_kind(kind),
            (Append, &[value]) if kind.is_unique() && self.includes(items, value) => {
                self.gathered(kind, &without(value).chain([value]).collect::<Elements<'a>>())
            }
            (Including | Append, [_]) => self.chained(kind, items, self.gathered(kind, arguments))?,
            (Prepend, &[value]) => {
                self.gathered(kind, &[value].into_iter().chain(without(value)).collect::<Elements<'a>>())
            }
            (InsertAt, &[index, value]) => {
                let mut all: Elements<'a> = without(value).collect();
                all.insert(offset(index, all.len() + 1)?, value);
                self.gathered(kind, &all)
            }
            (_, &[other]) => self.on_collections(op, (kind, items), other.items()?)?,
            _ => return None,
        })
    }

    fn on_collections(
        &self,
        op: Op,
        (kind, a): (Kind, Items<'a>),
        (other_kind, b): (Kind, Items<'a>),
    ) -> Option<Val<'a>> {
        let only_in = |a: Items<'a>, b: Items<'a>| a.iter().filter(move |item| !self.includes(b, *item));
        Some(match op {
            Op::IncludesAll => Val::Boolean(only_in(b, a).next().is_none()),
            Op::ExcludesAll => Val::Boolean(!b.iter().any(|item| self.includes(a, item))),
            Op::Subtract => self.filtered(kind, a, |item| !self.includes(b, *item)),
            Op::SymmetricDifference => self.collected(Kind::Set, only_in(a, b).chain(only_in(b, a))),
            Op::Union if kind.is_unique() && other_kind.is_unique() => {
                self.chained(kind, a, self.filtered(kind, b, |item| !self.includes(a, *item)))?
            }
            Op::Union => self.chained(Kind::new(kind.is_ordered(), false), a, b.as_kind(other_kind))?,
            Op::Intersection if kind.is_unique() => self.filtered(kind, a, |item| self.includes(b, *item)),
            Op::Intersection => {
                let mut left = b.tally();
                let take = |item: &Val<'a>| {
                    left.get_mut(&Key(*item))
                        .is_some_and(|count| std::mem::replace(count, count.saturating_sub(1)) > 0)
                };
                self.filtered(Kind::new(kind.is_ordered(), other_kind.is_unique()), a, take)
            }
            Op::Product if self.admits(a.len().saturating_mul(b.len())) => {
                let pairs = a.iter().flat_map(|first| {
                    b.iter().map(move |second| self.tuple([("first", first), ("second", second)].into_iter()))
                });
                self.collected(Kind::Set, pairs)
            }
            _ => return None,
        })
    }

    /// A map of entries, each a key and a value.
    pub(crate) fn map<'e>(&self, entries: impl Iterator<Item = &'e [Val<'a>]>) -> Val<'a>
    where
        'a: 'e,
    {
        let (mut places, mut all) = (HashMap::new(), Vec::new());
        for entry in entries {
            let place = *places.entry(Key(entry[0])).or_insert(all.len());
            match all.get_mut(place + 1) {
                Some(value) => *value = entry[1],
                None => all.extend_from_slice(entry),
            }
        }
        Val::Map(self.slice(all.into_iter()))
    }

    /// The value under a key.
    fn entry(&self, entries: &'a [Val<'a>], key: Val<'a>) -> Option<Val<'a>> {
        let mut found = None;
        self.occurrences(Items::Values(entries), key, |position| {
            found = position.is_multiple_of(2).then(|| entries[position + 1]);
            found.is_none()
        });
        found
    }

    pub(super) fn on_map(&self, op: Op, entries: &'a [Val<'a>], arguments: &[Val<'a>]) -> Option<Val<'a>> {
        let column = |kind, which: usize| {
            self.gathered(kind, &entries.chunks(2).map(|entry| entry[which]).collect::<Elements<'a>>())
        };
        Some(match (op, arguments) {
            (Op::Size, _) => Val::Integer(entries.len() as i64 / 2),
            (Op::IsEmpty | Op::NotEmpty, _) => Val::Boolean(entries.is_empty() == (op == Op::IsEmpty)),
            (Op::MapGet, &[key]) => self.entry(entries, key).unwrap_or(Val::Null),
            (Op::MapKeys, _) => column(Kind::Set, 0),
            (Op::MapValues, _) => column(Kind::Bag, 1),
            (Op::Including, &[key, _]) if self.entry(entries, key).is_none() => {
                Val::Map(self.extended(entries, arguments))
            }
            (Op::Including, &[key, value]) => {
                let all = self.slice(entries.iter().copied());
                all.chunks_mut(2).filter(|entry| entry[0].equals(key)).for_each(|entry| entry[1] = value);
                Val::Map(all)
            }
            (Op::Union, &[Val::Map(others)]) => self.map(entries.chunks(2).chain(others.chunks(2))),
            _ => return None,
        })
    }
}
