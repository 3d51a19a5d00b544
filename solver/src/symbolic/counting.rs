//! Sizes and sums. Over all sizes a count is a fresh function, tied to the elements by lemmas.

use super::{Env, Evaluator};
use crate::formula::{FALSE, Function, Head, Role, Sort, Substitution, T, TRUE};
use crate::value::{Atom, Collection, Item, Sym, Values};
use backchain_lang::core::{Expr, Op, Type};
use hashbrown::HashMap;

/// A model has fewer objects than this.
const OBJECTS: i128 = i32::MAX as i128;

/// The most counts that are related through the regions of their Venn diagram.
const REGIONS: usize = 5;

/// The most items that a collection is split into, each of which is then compared with every other.
const CASES: usize = 24;

#[derive(Default)]
pub(super) struct Counts {
    /// By a guard over [placeholders](Counts::placeholders), and its own variables.
    functions: HashMap<(T, Vec<T>), Function>,
    placeholders: HashMap<(usize, Sort), T>,
    /// The functions that are tied to their elements for all arguments.
    tied: Vec<Function>,
    /// The counts of objects, each with its one variable and its guard.
    of_objects: Vec<(T, T, T)>,
}

impl Evaluator<'_> {
    pub(super) fn size(&mut self, all: &Collection) -> T {
        let (listed, open): (Vec<&Item>, Vec<&Item>) =
            all.items.iter().partition(|item| item.variables.is_empty());
        let mut size = self.values.count(listed.iter().map(|item| item.guard));
        if !all.is_exact {
            let whole = self.values.collection(all.clone());
            let size = self.unknown_term(Sort::Int, Some((0, OBJECTS)), &[whole]);
            let (has_any, is_zero) = (self.some(all, |_, _| TRUE), self.values.equals_int(size, 0));
            let has_none = self.values.not(has_any);
            let agree = self.values.equal(has_none, is_zero);
            self.values.axiom(agree);
            return size;
        }
        for item in open {
            let count = self.count(item);
            size = self.values.add(size, count);
        }
        size
    }

    /// How many values of an item's variables pass its guard. Guards that differ only in their
    /// largest parts without those variables share a function, of those parts.
    fn count(&mut self, item: &Item) -> T {
        let (values, mut arguments, mut inner) = (&mut self.values, Vec::new(), item.variables.clone());
        values.visit([item.guard], |term| {
            let node = &values[term];
            let is_own =
                node.free.iter().flat_map(|free| free.iter()).any(|variable| inner.contains(variable));
            arguments.extend((!is_own && !values.is_constant(term)).then_some(term));
            inner.extend(
                node.operands
                    .split_last()
                    .filter(|_| is_own && node.head == Head::Exists)
                    .into_iter()
                    .flat_map(|(_, variables)| variables),
            );
            is_own
        });
        arguments.retain(|argument| !inner.contains(argument));
        let all = inner.iter().chain(&arguments).enumerate();
        let pairs: Vec<(T, T)> = all
            .map(|(index, &term)| {
                (
                    term,
                    *self
                        .counts
                        .placeholders
                        .entry((index, values[term].sort))
                        .or_insert_with_key(|(_, sort)| values.variable(*sort)),
                )
            })
            .collect();
        let own: Vec<T> = pairs[..item.variables.len()].iter().map(|pair| pair.1).collect();
        let key = (values.substitute(item.guard, &mut Substitution::new(pairs)), own);
        let is_of_objects = matches!(item.variables[..], [only] if values[only].sort == Sort::Object);
        let sorts = arguments.iter().map(|&argument| values[argument].sort).collect();
        let function = *self.counts.functions.entry(key).or_insert_with(|| {
            let range = (0, if is_of_objects { OBJECTS } else { 1 << 99 });
            let function = values.function("count", sorts, Sort::Int, Some(range));
            values.functions[function.0 as usize].role = Role::Count;
            function
        });
        let count = values.apply(function, &arguments);
        if self.counts.of_objects.iter().all(|(other, ..)| *other != count) {
            // What is stated for all values of the arguments need not be stated again.
            let is_general = self.values.free([count]).len() == arguments.len()
                && arguments.iter().all(|&argument| matches!(self.values[argument].head, Head::Bound(_)));
            if !self.counts.tied.contains(&function) {
                self.tie(item, count, self.bounds.counts);
            }
            self.counts.tied.extend(is_general.then_some(function));
            self.counts.of_objects.extend(is_of_objects.then_some((count, item.variables[0], item.guard)));
        }
        count
    }

    /// Names the first elements of a count, up to `most`. As many as it counts are elements and differ,
    /// and unless it counts all of them, there is no other element.
    fn tie(&mut self, item: &Item, count: T, most: usize) {
        let (values, mut named, mut cases) = (&mut self.values, Vec::<Vec<T>>::new(), Vec::new());
        let mut free = values.free([item.guard, count]);
        free.retain(|variable| !item.variables.contains(variable));
        let are_same = |values: &mut Values, ours: &[T], theirs: &[T]| {
            let same: Vec<T> = ours.iter().zip(theirs).map(|(&a, &b)| values.equal(a, b)).collect();
            values.all(same)
        };
        for number in 1..=most {
            let sorts: Vec<Sort> = item.variables.iter().map(|&variable| values[variable].sort).collect();
            let next: Vec<T> = sorts.into_iter().map(|sort| values.fresh(sort, None, &free)).collect();
            let pairs = item.variables.iter().copied().zip(next.iter().copied());
            let is_element = values.substitute(item.guard, &mut Substitution::new(pairs));
            let repeats: Vec<T> = named.iter().map(|other| are_same(values, other, &next)).collect();
            let (repeats, least) = (values.any(repeats), values.int(number as i128));
            let (is_new, is_counted) =
                (values.and_not(is_element, repeats), values.less_or_equal(least, count));
            let fact = values.implies(is_counted, is_new);
            values.axiom(fact);
            let is_it = if number == most { TRUE } else { are_same(values, &item.variables, &next) };
            cases.push(values.and(is_counted, is_it));
            named.push(next);
        }
        let is_named = values.any(cases);
        let fact = values.implies(item.guard, is_named);
        values.axiom(fact);
    }

    /// States how the counts of objects add up: each is the sum of the regions that it covers in the
    /// Venn diagram of those that have the same free variables.
    pub fn relate_counts(&mut self) {
        let all = std::mem::take(&mut self.counts.of_objects);
        let mut groups: Vec<Vec<T>> = all.iter().map(|(count, ..)| self.values.free([*count])).collect();
        groups.sort();
        groups.dedup();
        for free in groups {
            let is_member = |(count, ..): &&(T, T, T)| {
                self.values.free([*count]).iter().all(|variable| free.contains(variable))
            };
            let members: Vec<(T, T, T)> = all.iter().filter(is_member).copied().collect();
            let pairs = (0..members.len())
                .flat_map(|a| (0..a).map(move |b| [a, b]))
                .take(30)
                .map(|pair| pair.map(|index| members[index]).to_vec());
            let diagrams: Vec<Vec<(T, T, T)>> =
                if members.len() <= REGIONS { vec![members.clone()] } else { pairs.collect() };
            diagrams.iter().filter(|sets| sets.len() > 1).for_each(|sets| self.venn(sets, &free));
        }
    }

    fn venn(&mut self, sets: &[(T, T, T)], free: &[T]) {
        let object = self.values.variable(Sort::Object);
        let guards: Vec<T> = sets
            .iter()
            .map(|&(_, variable, guard)| {
                self.values.substitute(guard, &mut Substitution::new([(variable, object)]))
            })
            .collect();
        let mut sums = vec![self.values.int(0); sets.len()];
        for region in 1..1usize << sets.len() {
            let sides: Vec<T> = guards
                .iter()
                .enumerate()
                .map(|(index, &guard)| if region >> index & 1 == 1 { guard } else { self.values.not(guard) })
                .collect();
            let guard = self.values.all(sides);
            if guard != FALSE {
                let count = self.values.fresh(Sort::Int, Some((0, OBJECTS)), free);
                self.tie(&Item { variables: vec![object], guard, value: Values::NULL }, count, 1);
                sums.iter_mut()
                    .enumerate()
                    .filter(|(index, _)| region >> index & 1 == 1)
                    .for_each(|(_, sum)| *sum = self.values.add(*sum, count));
            }
        }
        for (&(count, ..), sum) in sets.iter().zip(sums) {
            let adds_up = self.values.equal(count, sum);
            self.values.axiom(adds_up);
        }
    }

    /// Whether an item's value tells which values its variables have.
    fn is_injective(&self, item: &Item) -> bool {
        fn carries(values: &Values, value: Sym, variable: T) -> bool {
            match &values.cases(value)[..] {
                [(_, Atom::Object(term) | Atom::Plain(term))] => *term == variable,
                [(_, Atom::Tuple(parts))] => parts.iter().any(|(_, part)| carries(values, *part, variable)),
                _ => false,
            }
        }
        item.variables.iter().all(|&variable| carries(&self.values, item.value, variable))
    }

    /// The elements of a collection with variables, each once.
    pub(super) fn distinct_unlisted(&mut self, all: &Collection) -> Collection {
        let mut items = Vec::new();
        let forms: Vec<Atom> = all
            .items
            .iter()
            .flat_map(|item| {
                self.values.cases(item.value).iter().map(|(_, atom)| atom.clone()).collect::<Vec<_>>()
            })
            .collect();
        let sort_of = |atom: &Atom| {
            if let Atom::Object(term) | Atom::Plain(term) = atom {
                Some(self.values[*term].sort)
            } else {
                None
            }
        };
        let mut sorts: Vec<Option<Sort>> =
            forms.iter().filter(|atom| !matches!(atom, Atom::Null | Atom::Enum(_))).map(sort_of).collect();
        sorts.dedup();
        if all.is_exact && all.items.iter().all(|item| self.is_injective(item)) {
            for (index, item) in all.items.iter().enumerate() {
                let earlier = all.with(all.kind, all.items[..index].to_vec());
                items.extend(
                    self.filtered(&all.with(all.kind, [item.clone()]), false, |evaluator, element| {
                        evaluator.includes(&earlier, element)
                    })
                    .items,
                );
            }
        } else if matches!(sorts[..], [] | [Some(Sort::Object | Sort::Int | Sort::Text | Sort::Bool)]) {
            let mut constants: Vec<Sym> = forms
                .into_iter()
                .filter(|atom| matches!(atom, Atom::Null | Atom::Enum(_)))
                .map(|atom| self.values.just(atom))
                .collect();
            let mut seen = hashbrown::HashSet::new();
            constants.retain(|constant| seen.insert(*constant));
            items.extend(constants.into_iter().map(|value| Item::new(self.includes(all, value), value)));
            for sort in sorts.into_iter().flatten() {
                let variable = self.values.variable(sort);
                let value = self.values.just(if sort == Sort::Object {
                    Atom::Object(variable)
                } else {
                    Atom::Plain(variable)
                });
                items.push(Item { variables: vec![variable], guard: self.includes(all, value), value });
            }
        } else if let Some(split) = self.split_by_case(all) {
            return self.distinct_unlisted(&split);
        } else {
            return Collection { is_exact: false, ..all.clone() };
        }
        Collection::new(all.kind, items)
    }

    /// The same distinct elements, with an item for each case of a value, if those are few and injective.
    fn split_by_case(&mut self, all: &Collection) -> Option<Collection> {
        let mut items = Vec::new();
        for item in &all.items {
            for (test, atom) in self.values.cases(item.value).iter() {
                let (guard, value) = (self.values.and(item.guard, *test), self.values.just(atom.clone()));
                items.push(match atom {
                    Atom::Null | Atom::Enum(_) => {
                        Item::new(self.values.exists(&item.variables, guard), value)
                    }
                    _ => Item { variables: item.variables.clone(), guard, value },
                });
            }
        }
        items.retain(|item| item.guard != FALSE);
        (all.is_exact && items.len() <= CASES && items.iter().all(|item| self.is_injective(item)))
            .then(|| all.with(all.kind, items))
    }

    /// `sum`, `max` or `min`.
    pub(super) fn aggregate(&mut self, expr: &Expr, op: Op, all: &Collection, env: &mut Env) -> Option<Sym> {
        let integer = |values: &Values, item: &Item| {
            values.cases(item.value).iter().all(|(_, atom)| {
                *atom == Atom::Null || matches!(atom, Atom::Plain(term) if values[*term].sort == Sort::Int)
            })
        };
        let are_integers = all.items.iter().all(|item| integer(&self.values, item));
        let has_null = self.some(all, |evaluator, value| evaluator.values.is_null(value));
        let zero = self.values.int(0);
        let number = |values: &Values, value| values.term(value, Sort::Int).map_or(zero, |(_, term)| term);
        let result = match (op, all.is_listed()) {
            (Op::Sum, true) if are_integers => {
                let addends: Vec<T> = all
                    .items
                    .iter()
                    .map(|item| {
                        Some(number(&self.values, item.value))
                            .map_or(zero, |term| self.values.ite(item.guard, term, zero))
                    })
                    .collect();
                let sum = addends.into_iter().fold(zero, |sum, addend| self.values.add(sum, addend));
                self.fitting(sum)
            }
            (_, true) => {
                let (binary, start) = match op {
                    Op::Sum => (Op::Add, self.values.plain(zero)),
                    _ => (
                        if op == Op::Greatest { Op::Max } else { Op::Min },
                        self.values.first(all.items.iter(), Values::NULL),
                    ),
                };
                return all.items.iter().try_fold(start, |so_far, item| {
                    let next = self.by_case(so_far, |evaluator, atom| {
                        if *atom == Atom::Invalid {
                            Some(Values::INVALID)
                        } else {
                            evaluator.on_scalars(binary, &mut vec![atom.clone()], &[item.value])
                        }
                    })?;
                    Some(self.values.either(item.guard, next, so_far))
                });
            }
            _ if !are_integers || *expr.ty() != Type::Integer => return None,
            (Op::Sum, false) => {
                let ranges = all.items.iter().map(|item| self.values[number(&self.values, item.value)].range);
                let (low, high) =
                    ranges.fold((0, 0), |(low, high), range| (range.0.min(low), range.1.max(high)));
                let range =
                    (low.saturating_mul(OBJECTS).max(-(1 << 99)), high.saturating_mul(OBJECTS).min(1 << 99));
                let mut site = self.operation_site(expr, env);
                let sum = self.next(&mut site, Sort::Int, Some(range));
                // If the elements have one sign, the sum has it too, and is as large as any of them.
                for op in [Op::LessOrEqual, Op::GreaterOrEqual] {
                    let bound = |evaluator: &mut Self, a, b| evaluator.compared(op, a, b).unwrap_or(TRUE);
                    let are_signed = self.every(all, |evaluator, value| {
                        bound(evaluator, zero, number(&evaluator.values, value))
                    });
                    let follows = [
                        bound(self, zero, sum),
                        self.every(all, |evaluator, value| {
                            bound(evaluator, number(&evaluator.values, value), sum)
                        }),
                    ];
                    let (follows, are_signed) =
                        (self.values.all(follows), self.values.and_not(are_signed, has_null));
                    let lemma = self.values.implies(are_signed, follows);
                    self.lemma(&site, lemma);
                }
                self.fitting(sum)
            }
            (_, false) => {
                let mut site = self.operation_site(expr, env);
                let best = self.some_element(&mut site, all);
                let (term, has_any) = (number(&self.values, best), self.some(all, |_, _| TRUE));
                let is_best = self.every(all, |evaluator, value| {
                    evaluator
                        .compared(
                            if op == Op::Least { Op::LessOrEqual } else { Op::GreaterOrEqual },
                            term,
                            number(&evaluator.values, value),
                        )
                        .unwrap_or(TRUE)
                });
                let lemma = self.values.or(has_null, is_best);
                self.lemma(&site, lemma);
                self.values.either(has_any, best, Values::NULL)
            }
        };
        Some(self.values.unless(has_null, result))
    }
}
