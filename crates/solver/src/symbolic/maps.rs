//! Maps, as listed collections of entries.

#![deny(clippy::wildcard_enum_match_arm)]

use super::families::OnMap;
use super::{Encoding, Evaluator};
use crate::formula::{FALSE, TRUE, Term};
use crate::value::{Atom, Collection, Item, Sym, Values};
use backchain_lang::core::Kind;

impl<E: Encoding> Evaluator<'_, E> {
    pub(super) fn entry(&mut self, guard: Term, key: Sym, value: Sym) -> Item {
        Item::new(guard, self.values.tuple(vec![("key".into(), key), ("value".into(), value)]))
    }

    fn column(&mut self, entries: &[Item], name: &str) -> Vec<Item> {
        entries
            .iter()
            .map(|entry| {
                Item::new(
                    entry.guard,
                    self.by_case(entry.value, |_, atom| Some(atom.part(name))).unwrap_or(Values::INVALID),
                )
            })
            .collect()
    }

    /// The value of the last entry with a key, or `null`.
    fn looked_up(&mut self, entries: &[Item], key: Sym) -> Sym {
        let (keys, values) = (self.column(entries, "key"), self.column(entries, "value"));
        keys.iter().zip(values).fold(Values::NULL, |earlier, (own, value)| {
            let is_same = self.equal(own.value, key);
            let is_same = self.values.and(own.guard, is_same);
            self.values.either(is_same, value.value, earlier)
        })
    }

    pub(super) fn map(&mut self, entries: &[Item]) -> Sym {
        let keys = self.column(entries, "key");
        let entries: Vec<Item> = self
            .distinct(&keys, true)
            .into_iter()
            .map(|key| {
                let value = self.looked_up(entries, key.value);
                self.entry(key.guard, key.value, value)
            })
            .collect();
        self.values.just(Atom::Map(Collection::listed(Kind::Set, entries).into()))
    }

    pub(super) fn on_map(&mut self, op: OnMap, all: &Collection, arguments: &[Sym]) -> Option<Sym> {
        let column = |evaluator: &mut Self, kind, name| {
            Some(Collection::listed(kind, evaluator.column(&all.items, name)))
                .map(|column| evaluator.values.collection(column))
        };
        let test = match op {
            OnMap::MapGet => return Some(self.looked_up(&all.items, arguments[0])),
            OnMap::MapKeys => return column(self, Kind::Set, "key"),
            OnMap::MapValues => return column(self, Kind::Bag, "value"),
            OnMap::Including => {
                let entry = self.entry(TRUE, arguments[0], arguments[1]);
                return Some(self.map(&[&all.items[..], &[entry]].concat()));
            }
            OnMap::Union => {
                return self.by_case(arguments[0], |evaluator, atom| {
                    let Atom::Map(other) = atom else { return Some(Values::INVALID) };
                    Some(evaluator.map(&[&all.items[..], &other.items].concat()))
                });
            }
            OnMap::Size => self.size(all),
            OnMap::NotEmpty => self.some(all, |_, _| TRUE),
            OnMap::IsEmpty => self.every(all, |_, _| FALSE),
        };
        Some(self.values.plain(test))
    }
}
