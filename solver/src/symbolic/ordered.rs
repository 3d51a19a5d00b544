//! The operations that depend on the order of a collection.

use super::{Collection, Env, Evaluator, Item, Sym, Values};
use crate::formula::{FALSE, Sort, T, TRUE, Terms};
use backchain_lang::core::{Expr, Op};

/// The operands that take about as much memory as one term.
const OPERANDS: usize = 40;

impl Values {
    /// The items that fill the positions from the first, given each one's position from 0.
    pub fn placed(&mut self, items: &[Item], positions: &[T]) -> Vec<Item> {
        let places = (0..items.len()).map(|place| {
            let is_here = |(item, &position): (&Item, &T)| {
                let is_here = Terms::is(self, position, place as i128);
                (self.and(item.guard, is_here), item.value)
            };
            let choices: Vec<(T, Sym)> = items.iter().zip(positions).map(is_here).collect();
            let is_beyond = self.at_most(items.iter().map(|item| item.guard), place as i128);
            Item::new(self.not(is_beyond), self.choice(choices))
        });
        places.collect()
    }

    /// Some items in a stable order. `is_less` compares two by their indexes.
    pub fn sorted(
        &mut self,
        items: &[Item],
        mut is_less: impl FnMut(&mut Values, usize, usize) -> T,
    ) -> Vec<Item> {
        let mut before = vec![Vec::new(); items.len()];
        for (later, earlier) in
            (0..items.len()).flat_map(|later| (0..later).map(move |earlier| (later, earlier)))
        {
            let overtakes = is_less(self, later, earlier);
            before[earlier].push((later, overtakes));
            before[later].push((earlier, self.not(overtakes)));
        }
        if before.iter().flatten().all(|(_, test)| self.is_constant(*test)) {
            let mut order: Vec<usize> = (0..items.len()).collect();
            order.sort_by_key(|&index| before[index].iter().filter(|(_, test)| *test == TRUE).count());
            return order.into_iter().map(|index| items[index].clone()).collect();
        }
        let positions: Vec<T> = before
            .iter()
            .map(|others| {
                let ahead: Vec<T> =
                    others.iter().map(|&(other, test)| self.and(items[other].guard, test)).collect();
                self.count(ahead)
            })
            .collect();
        self.placed(items, &positions)
    }

    /// For each item, how many elements come before it.
    fn positions(&mut self, items: &[Item]) -> Vec<T> {
        (0..items.len()).map(|index| self.count(items[..index].iter().map(|item| item.guard))).collect()
    }

    /// The value of the first item that is there, or another.
    pub fn first<'i>(&mut self, items: impl Iterator<Item = &'i Item>, otherwise: Sym) -> Sym {
        let (mut is_open, mut choices) = (TRUE, Vec::new());
        for item in items {
            choices.push((self.and(is_open, item.guard), item.value));
            is_open = self.and_not(is_open, item.guard);
        }
        choices.push((is_open, otherwise));
        self.choice(choices)
    }
}

impl Evaluator<'_> {
    /// One item for each position.
    pub(super) fn packed(&mut self, items: &[Item]) -> Vec<Item> {
        // Each item at each position is a term with an operand for each item that may be missing.
        let open = items.iter().filter(|item| !self.values.is_constant(item.guard)).count();
        if items.len().saturating_pow(2).saturating_mul(open) > self.bounds.terms.saturating_mul(OPERANDS) {
            self.notes.failure.get_or_insert_with(|| "the formula would be too large".into());
            return Vec::new();
        }
        let positions = self.values.positions(items);
        self.values.placed(items, &positions)
    }

    pub(super) fn by_position(
        &mut self,
        expr: &Expr,
        op: Op,
        all: &Collection,
        arguments: &[Sym],
        env: &mut Env,
    ) -> Option<Sym> {
        use Op::*;
        let otherwise =
            if matches!(op, FirstOrNull | LastOrNull | Only) { Values::NULL } else { Values::INVALID };
        let (mut indexes, mut is_defined) = (Vec::new(), TRUE);
        for &argument in arguments.iter().take(match op {
            Slice => 2,
            At | InsertAt => 1,
            _ => 0,
        }) {
            let Some((guard, index)) =
                (!self.has_unknown(argument)).then(|| self.values.term(argument, Sort::Int))?
            else {
                return Some(Values::INVALID);
            };
            is_defined = self.values.and(is_defined, guard);
            indexes.push(self.values.plus(index, -1));
        }
        let result = match op {
            Reverse => {
                let items: Vec<Item> = all.items.iter().rev().map(|item| self.values.renamed(item)).collect();
                self.values.collection(all.with(all.kind, items))
            }
            _ if !all.is_listed() => self.unlisted_position(expr, op, all, &indexes, otherwise, env)?,
            First | FirstOrNull | Only => self.values.first(all.items.iter(), otherwise),
            Last | LastOrNull => self.values.first(all.items.iter().rev(), otherwise),
            IndexOf => {
                let positions = self.values.positions(&all.items);
                let found: Vec<Item> = all
                    .items
                    .iter()
                    .zip(positions)
                    .map(|(item, position)| {
                        let (is_equal, index) =
                            (self.equal(item.value, arguments[0]), self.values.plus(position, 1));
                        Item::new(self.values.and(item.guard, is_equal), self.values.plain(index))
                    })
                    .collect();
                self.values.first(found.iter(), otherwise)
            }
            InsertAt => {
                let rest = self.filtered(all, false, |evaluator, element| {
                    if all.kind.is_unique() { evaluator.equal(element, arguments[1]) } else { FALSE }
                });
                let ([zero, size], last) =
                    ([self.values.int(0), self.size(&rest)], self.values.plus(indexes[0], -1));
                let (front, back) =
                    (self.stretch(&rest.items, zero, last), self.stretch(&rest.items, indexes[0], size));
                let whole = self.values.collection(Collection::new(
                    all.kind,
                    front.into_iter().chain([Item::new(TRUE, arguments[1])]).chain(back),
                ));
                let is_inside = self.values.between(zero, indexes[0], size);
                self.values.either(is_inside, whole, Values::INVALID)
            }
            _ => {
                let (low, high) = (indexes[0], indexes[indexes.len() - 1]);
                let (items, is_inside) =
                    (self.stretch(&all.items, low, high), self.is_inside(all, low, high));
                let part = if op == At {
                    self.values.choice(items.iter().map(|item| (item.guard, item.value)))
                } else {
                    self.values.collection(Collection::new(all.kind, items))
                };
                self.values.either(is_inside, part, Values::INVALID)
            }
        };
        Some(self.values.either(is_defined, result, Values::INVALID))
    }

    /// Whether some positions, from 0, are a stretch of a collection.
    fn is_inside(&mut self, all: &Collection, low: T, high: T) -> T {
        let (zero, size) = (self.values.int(0), self.size(all));
        let both = [self.values.between(zero, low, high), self.values.less(high, size)];
        self.values.all(both)
    }

    fn stretch(&mut self, items: &[Item], low: T, high: T) -> Vec<Item> {
        let positions = self.values.positions(items);
        let is_kept = |(item, position): (&Item, T)| {
            let is_within = if low == high {
                self.values.equal(position, low)
            } else {
                self.values.between(low, position, high)
            };
            Item::new(self.values.and(item.guard, is_within), item.value)
        };
        items.iter().zip(positions).map(is_kept).collect()
    }

    /// Where the order is not known, an element at a position is some element.
    fn unlisted_position(
        &mut self,
        expr: &Expr,
        op: Op,
        all: &Collection,
        indexes: &[T],
        otherwise: Sym,
        env: &mut Env,
    ) -> Option<Sym> {
        let is_there = match op {
            Op::IndexOf | Op::Slice | Op::InsertAt => return None,
            Op::At => self.is_inside(all, indexes[0], indexes[0]),
            _ => self.some(all, |_, _| TRUE),
        };
        let element = self.some_element(expr, all, env);
        Some(self.values.either(is_there, element, otherwise))
    }
}
