//! The operations of collections and maps that do not depend on order.

use super::{Env, Evaluator};
use crate::formula::{FALSE, Sort, T, TRUE};
use crate::value::{Atom, Collection, Item, Sym, Values};
use backchain_lang::core::{Expr, Kind, Op, deeper};
use hashbrown::HashMap;

impl Evaluator<'_> {
    /// Whether some element passes a test.
    pub(super) fn some(&mut self, all: &Collection, mut test: impl FnMut(&mut Self, Sym) -> T) -> T {
        let cases: Vec<T> = all
            .items
            .iter()
            .map(|item| {
                let item = self.values.renamed(item);
                let passes = if self.is_over() { FALSE } else { test(self, item.value) };
                let found = self.values.and(item.guard, passes);
                self.values.exists(&item.variables, found)
            })
            .collect();
        self.values.any(cases)
    }

    pub(super) fn every(&mut self, all: &Collection, mut test: impl FnMut(&mut Self, Sym) -> T) -> T {
        let fails = self.some(all, |evaluator, value| {
            let passes = test(evaluator, value);
            evaluator.values.not(passes)
        });
        self.values.not(fails)
    }

    pub(super) fn includes(&mut self, all: &Collection, value: Sym) -> T {
        self.some(all, |evaluator, element| evaluator.equal(element, value))
    }

    /// The elements that pass a test, or with `false` that fail it.
    pub(super) fn filtered(
        &mut self,
        all: &Collection,
        keeps: bool,
        mut test: impl FnMut(&mut Self, Sym) -> T,
    ) -> Collection {
        let items: Vec<Item> = all
            .items
            .iter()
            .map(|item| {
                let item = self.values.renamed(item);
                let passes = test(self, item.value);
                Item {
                    guard: if keeps {
                        self.values.and(item.guard, passes)
                    } else {
                        self.values.and_not(item.guard, passes)
                    },
                    ..item
                }
            })
            .collect();
        all.with(all.kind, items)
    }

    pub(super) fn converted(&mut self, all: &Collection, kind: Kind, is_ordered: bool) -> Collection {
        match kind.is_unique() && !all.kind.is_unique() {
            true if all.is_listed() => Collection::new(kind, self.distinct(&all.items, is_ordered)),
            true => Collection { kind, ..self.distinct_unlisted(all) },
            false => Collection { kind, ..all.clone() },
        }
    }

    /// A value as the constants that it may be, each with its guard, unless it is no such choice.
    pub(super) fn constants(&mut self, value: Sym) -> Option<Vec<(T, Sym)>> {
        let mut found = Vec::new();
        for (guard, atom) in self.values.cases(value).iter() {
            match atom {
                Atom::Plain(term) if self.values[*term].sort == Sort::Real => return None,
                Atom::Plain(term) | Atom::Object(term) if !self.values.is_constant(*term) => return None,
                Atom::Tuple(parts) => {
                    let mut tuples = vec![(*guard, Vec::new())];
                    for (name, part) in parts.iter() {
                        let choices = deeper(|| self.constants(*part))
                            .filter(|choices| choices.len() * tuples.len() <= 64)?;
                        let longer =
                            tuples.iter().flat_map(|tuple| choices.iter().map(move |choice| (tuple, choice)));
                        tuples = longer
                            .map(|((guard, parts), (own, part))| {
                                (
                                    self.values.and(*guard, *own),
                                    [&parts[..], &[(name.clone(), *part)]].concat(),
                                )
                            })
                            .collect();
                    }
                    found.extend(tuples.into_iter().map(|(guard, parts)| (guard, self.values.tuple(parts))));
                }
                Atom::Collection(all) if all.kind == Kind::Sequence && all.is_listed() => {
                    all.items
                        .iter()
                        .all(|item| {
                            item.guard == TRUE
                                && self.constants(item.value).is_some_and(|choices| choices.len() == 1)
                        })
                        .then_some(())?;
                    found.push((*guard, self.values.just(atom.clone())));
                }
                Atom::Collection(_) | Atom::Map(_) | Atom::Unknown => return None,
                _ => found.push((*guard, self.values.just(atom.clone()))),
            }
        }
        Some(found)
    }

    /// Some items with one for each constant that they may be, if they are all choices of constants.
    pub(super) fn split(&mut self, items: &[Item]) -> Option<Vec<Item>> {
        let mut all = Vec::new();
        for item in items {
            all.extend(
                self.constants(item.value)?
                    .into_iter()
                    .map(|(guard, value)| Item::new(self.values.and(item.guard, guard), value)),
            );
        }
        Some(all)
    }

    /// The first of each group of equal elements.
    pub(super) fn distinct(&mut self, items: &[Item], is_ordered: bool) -> Vec<Item> {
        let Some(split) = self.split(items) else {
            let is_first = |(index, item): (usize, &Item)| {
                let is_repeat =
                    self.includes(&Collection::new(Kind::Sequence, items[..index].to_vec()), item.value);
                Item::new(self.values.and_not(item.guard, is_repeat), item.value)
            };
            return items.iter().enumerate().map(is_first).collect();
        };
        let (mut places, mut groups, mut firsts) = (HashMap::new(), Vec::<(Sym, Vec<T>)>::new(), Vec::new());
        for item in split.into_iter().filter(|item| item.guard != FALSE) {
            let place = *places.entry(item.value).or_insert(groups.len());
            groups.resize_with(groups.len().max(place + 1), || (item.value, Vec::new()));
            if is_ordered {
                let is_repeat = self.values.any(std::mem::take(&mut groups[place].1));
                firsts.push(Item::new(self.values.and_not(item.guard, is_repeat), item.value));
                groups[place].1.push(is_repeat);
            }
            groups[place].1.push(item.guard);
        }
        if is_ordered {
            firsts
        } else {
            groups.into_iter().map(|(value, guards)| Item::new(self.values.any(guards), value)).collect()
        }
    }

    /// The items of a value: itself, or those of a collection, with `deep` at any depth.
    pub(super) fn spread(&mut self, item: &Item, deep: bool, into: &mut Collection) -> Option<()> {
        let cases = self.values.cases(item.value);
        let (nested, plain): (Vec<_>, Vec<_>) =
            cases.iter().cloned().partition(|(_, atom)| matches!(atom, Atom::Collection(_) | Atom::Unknown));
        let is_plain =
            if nested.is_empty() { TRUE } else { self.values.any(plain.iter().map(|(guard, _)| *guard)) };
        let own = Item {
            variables: item.variables.clone(),
            guard: self.values.and(item.guard, is_plain),
            value: self.values.of(plain),
        };
        into.items.extend((own.guard != FALSE).then_some(own));
        for (guard, atom) in nested {
            let Atom::Collection(all) = atom else { return None };
            into.is_exact &= all.is_exact;
            for inner in &all.items {
                let inner = self.values.renamed(inner);
                let inner = Item {
                    variables: [&item.variables[..], &inner.variables].concat(),
                    guard: self.values.all([item.guard, guard, inner.guard]),
                    value: inner.value,
                };
                match deep {
                    _ if inner.guard == FALSE || self.is_over() => {}
                    true => deeper(|| self.spread(&inner, deep, into))?,
                    false => into.items.push(inner),
                }
            }
        }
        Some(())
    }

    pub(super) fn chained(a: &Collection, b: &Collection, kind: Kind) -> Collection {
        Collection { kind, items: [&a.items[..], &b.items].concat(), is_exact: a.is_exact && b.is_exact }
    }

    fn without(&mut self, all: &Collection, others: &Collection) -> Collection {
        self.filtered(all, false, |evaluator, element| evaluator.includes(others, element))
    }

    pub(super) fn on_collection(
        &mut self,
        expr: &Expr,
        op: Op,
        all: &Collection,
        arguments: &[Sym],
        env: &mut Env,
    ) -> Option<Sym> {
        use Op::*;
        let is_ordered = self.observed.ordered.contains(&expr.address());
        let single = |value: Sym| Collection::new(all.kind, [Item::new(TRUE, value)]);
        let result = match (op, arguments) {
            (Size, _) => return Some(self.size(all)).map(|size| self.values.plain(size)),
            (Count, &[value]) => {
                let equal = self.filtered(all, true, |evaluator, element| evaluator.equal(element, value));
                return Some(self.size(&equal)).map(|size| self.values.plain(size));
            }
            (IsEmpty | NotEmpty | Includes | Excludes, _) => {
                let has = self.some(all, |evaluator, element| {
                    arguments.first().map_or(TRUE, |&value| evaluator.equal(element, value))
                });
                let result = if matches!(op, NotEmpty | Includes) { has } else { self.values.not(has) };
                return Some(self.values.plain(result));
            }
            (Sum | Greatest | Least, _) => return self.aggregate(expr, op, all, env),
            (AsSet, _) => self.converted(all, Kind::Set, is_ordered),
            (AsOrderedSet, _) => self.converted(all, Kind::OrderedSet, is_ordered),
            (AsBag, _) => self.converted(all, Kind::Bag, is_ordered),
            (AsSequence, _) => self.converted(all, Kind::Sequence, is_ordered),
            (Flatten, _) => {
                let mut flat = all.with(Kind::Sequence, []);
                all.items.iter().try_for_each(|item| self.spread(item, true, &mut flat))?;
                if self.is_bounded() && !is_ordered && self.observed.as_sets.contains(&expr.address()) {
                    flat.items =
                        self.split(&flat.items).map_or(flat.items, |split| self.distinct(&split, false));
                }
                self.converted(&flat, all.kind, is_ordered)
            }
            (Excluding, &[value]) => self.without(all, &single(value)),
            (Including, &[value]) if all.kind.is_unique() => {
                Self::chained(all, &self.without(&single(value), all), all.kind)
            }
            (Including | Append | Prepend, &[value]) => {
                let rest = if all.kind.is_unique() { self.without(all, &single(value)) } else { all.clone() };
                if op == Prepend {
                    Self::chained(&single(value), &rest, all.kind)
                } else {
                    Self::chained(&rest, &single(value), all.kind)
                }
            }
            (
                IncludesAll | ExcludesAll | Subtract | SymmetricDifference | Union | Intersection | Product,
                &[other],
            ) => {
                return self.by_case(other, |evaluator, atom| {
                    if let Atom::Collection(other) = atom {
                        evaluator.on_two(op, all, other, is_ordered)
                    } else {
                        Some(Values::INVALID)
                    }
                });
            }
            (
                First | Last | FirstOrNull | LastOrNull | Only | At | IndexOf | Slice | InsertAt | Reverse,
                _,
            ) => return self.by_position(expr, op, all, arguments, env),
            (ToString, _) => return None,
            _ => return Some(Values::INVALID),
        };
        Some(self.values.collection(result))
    }

    fn on_two(&mut self, op: Op, a: &Collection, b: &Collection, is_ordered: bool) -> Option<Sym> {
        let result = match op {
            Op::IncludesAll | Op::ExcludesAll => {
                let offending = self
                    .filtered(b, op == Op::ExcludesAll, |evaluator, element| evaluator.includes(a, element));
                let result = self.every(&offending, |_, _| FALSE);
                return Some(self.values.plain(result));
            }
            Op::Subtract => self.without(a, b),
            Op::SymmetricDifference => {
                let both = Self::chained(&self.without(a, b), &self.without(b, a), Kind::Sequence);
                self.converted(&both, Kind::Set, is_ordered)
            }
            Op::Union if a.kind.is_unique() && b.kind.is_unique() => {
                Self::chained(a, &self.without(b, a), a.kind)
            }
            Op::Union => Self::chained(a, b, Kind::new(a.kind.is_ordered(), false)),
            Op::Intersection if a.kind.is_unique() || b.kind.is_unique() => {
                let common = self.filtered(a, true, |evaluator, element| evaluator.includes(b, element));
                self.converted(&common, Kind::new(a.kind.is_ordered(), true), is_ordered)
            }
            Op::Intersection if a.is_listed() && b.is_listed() => {
                let items: Vec<Item> = a
                    .items
                    .iter()
                    .enumerate()
                    .map(|(index, item)| {
                        let [before, there] = [&a.items[..index], &b.items[..]]
                            .map(|items| self.occurrences(items, item.value));
                        let is_matched = self.values.less(before, there);
                        Item::new(self.values.and(item.guard, is_matched), item.value)
                    })
                    .collect();
                a.with(a.kind, items)
            }
            Op::Intersection => Collection {
                is_exact: false,
                ..self.filtered(a, true, |evaluator, element| evaluator.includes(b, element))
            },
            _ => {
                let (a, b) =
                    (self.converted(a, Kind::Set, is_ordered), self.converted(b, Kind::Set, is_ordered));
                if !self.values.fits(a.items.len() * b.items.len() * Values::OPERANDS) {
                    return Some(Values::INVALID);
                }
                let pairs =
                    a.items.iter().flat_map(|first| b.items.iter().map(move |second| [first, second])).map(
                        |pair| {
                            let [first, second] = pair.map(|item| self.values.renamed(item));
                            let value = self
                                .values
                                .tuple(vec![("first".into(), first.value), ("second".into(), second.value)]);
                            Item {
                                variables: [first.variables, second.variables].concat(),
                                guard: self.values.and(first.guard, second.guard),
                                value,
                            }
                        },
                    );
                Collection {
                    is_exact: a.is_exact && b.is_exact,
                    ..Collection::new(Kind::Set, pairs.collect::<Vec<_>>())
                }
            }
        };
        Some(self.values.collection(result))
    }

    fn occurrences(&mut self, items: &[Item], value: Sym) -> T {
        let equal = self.filtered(&Collection::new(Kind::Bag, items.to_vec()), true, |evaluator, element| {
            evaluator.equal(element, value)
        });
        self.values.count(equal.items.iter().map(|item| item.guard))
    }

    /// `whole` are values that hold all the free variables of both.
    pub(super) fn equal_collections(&mut self, a: &Collection, b: &Collection, whole: [Sym; 2]) -> T {
        if a.is_listed() && b.is_listed() && a.kind != Kind::Set {
            let mut tests = vec![[a, b].map(|all| self.size(all))]
                .into_iter()
                .map(|[x, y]| self.values.equal(x, y))
                .collect::<Vec<_>>();
            if a.kind.is_ordered() {
                let [ours, theirs] = [a, b].map(|all| self.values.packed(&all.items));
                for (ours, theirs) in ours.iter().zip(&theirs) {
                    let same = self.equal(ours.value, theirs.value);
                    tests.push(self.values.implies(ours.guard, same));
                }
            } else {
                tests.push(self.every(a, |evaluator, element| {
                    let [ours, theirs] = [a, b].map(|all| evaluator.occurrences(&all.items, element));
                    evaluator.values.equal(ours, theirs)
                }));
            }
            return self.values.all(tests);
        }
        let mut tests: Vec<T> = [(a, b), (b, a)]
            .into_iter()
            .map(|(a, b)| self.every(a, |evaluator, element| evaluator.includes(b, element)))
            .collect();
        if a.kind != Kind::Set && a != b {
            let (is_empty, may_be) = (self.every(a, |_, _| FALSE), self.unknown_flag(&whole));
            tests.push(self.values.or(is_empty, may_be));
        }
        self.values.all(tests)
    }

    pub(super) fn entry(&mut self, guard: T, key: Sym, value: Sym) -> Item {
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
        self.values.just(Atom::Map(Collection::new(Kind::Set, entries).into()))
    }

    pub(super) fn on_map(&mut self, op: Op, all: &Collection, arguments: &[Sym]) -> Option<Sym> {
        let column = |evaluator: &mut Self, kind, name| {
            Some(Collection::new(kind, evaluator.column(&all.items, name)))
                .map(|column| evaluator.values.collection(column))
        };
        let test = match (op, arguments) {
            (Op::MapGet, &[key]) => return Some(self.looked_up(&all.items, key)),
            (Op::MapKeys, _) => return column(self, Kind::Set, "key"),
            (Op::MapValues, _) => return column(self, Kind::Bag, "value"),
            (Op::Including, &[key, value]) => {
                let entry = self.entry(TRUE, key, value);
                return Some(self.map(&[&all.items[..], &[entry]].concat()));
            }
            (Op::Union, &[other]) => {
                return self.by_case(other, |evaluator, atom| {
                    Some(if let Atom::Map(other) = atom {
                        evaluator.map(&[&all.items[..], &other.items].concat())
                    } else {
                        Values::INVALID
                    })
                });
            }
            (Op::Size, _) => self.size(all),
            (Op::NotEmpty, _) => self.some(all, |_, _| TRUE),
            (Op::IsEmpty, _) => self.every(all, |_, _| FALSE),
            (Op::ToString, _) => return None,
            _ => return Some(Values::INVALID),
        };
        Some(self.values.plain(test))
    }
}
