//! The positions of items that may be missing.

use super::{Item, Sym, Values};
use crate::formula::{TRUE, Term};

impl Values {
    /// The items that fill the positions from the first, given each one's position from 0.
    fn placed(&mut self, items: &[Item], positions: &[Term]) -> Vec<Item> {
        let places = (0..items.len()).map(|place| {
            let is_here = |(item, &position): (&Item, &Term)| {
                let is_here = self.equals_int(position, place as i128);
                (self.and(item.guard, is_here), item.value)
            };
            let choices: Vec<(Term, Sym)> = items.iter().zip(positions).map(is_here).collect();
            let is_beyond = self.at_most(items.iter().map(|item| item.guard), place as i128);
            Item::new(self.not(is_beyond), self.choice(choices))
        });
        places.collect()
    }

    /// Some items in a stable order. `is_less` compares two by their indexes.
    pub fn sorted(
        &mut self,
        items: &[Item],
        mut is_less: impl FnMut(&mut Values, usize, usize) -> Term,
    ) -> Vec<Item> {
        if !self.fits(items.len().saturating_pow(2).saturating_mul(8)) {
            return Vec::new();
        }
        let mut before = vec![Vec::new(); items.len()];
        for (later, earlier) in
            (0..items.len()).flat_map(|later| (0..later).map(move |earlier| (later, earlier)))
        {
            let overtakes = is_less(self, later, earlier);
            before[earlier].push((later, overtakes));
            before[later].push((earlier, self.not(overtakes)));
        }
        let rank = |index: usize| before[index].iter().filter(|(_, test)| *test == TRUE).count();
        let mut order = Vec::from_iter(0..items.len());
        order.sort_by_cached_key(|&index| rank(index));
        // An item that is missing may have a key that cannot be compared. The comparisons are an order only if the ranks differ.
        if before.iter().flatten().all(|(_, test)| self.is_constant(*test))
            && order.iter().enumerate().all(|(place, &index)| rank(index) == place)
        {
            return order.into_iter().map(|index| items[index].clone()).collect();
        } else if !self.fits(items.len().saturating_pow(3)) {
            return Vec::new();
        }
        let positions: Vec<Term> = before
            .iter()
            .map(|others| {
                let ahead: Vec<Term> =
                    others.iter().map(|&(other, test)| self.and(items[other].guard, test)).collect();
                self.count(ahead)
            })
            .collect();
        self.placed(items, &positions)
    }

    /// One item for each position.
    pub fn packed(&mut self, items: &[Item]) -> Vec<Item> {
        // Each item at each position is a term with an operand for each item that may be missing.
        let open = items.iter().filter(|item| !self.is_constant(item.guard)).count();
        if !self.fits(items.len().saturating_pow(2).saturating_mul(open)) {
            return Vec::new();
        }
        let positions = self.positions(items);
        self.placed(items, &positions)
    }

    /// For each item, how many elements come before it.
    pub fn positions(&mut self, items: &[Item]) -> Vec<Term> {
        let open = items.iter().filter(|item| !self.is_constant(item.guard)).count();
        let fits = self.fits(items.len().saturating_mul(open) / 2);
        let position = |index| {
            let before = if fits && !self.must_stop() { &items[..index] } else { &[] };
            self.count(before.iter().map(|item| item.guard))
        };
        (0..items.len()).map(position).collect()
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

#[cfg(test)]
mod tests {
    use super::{Item, Values};

    #[test]
    fn positions_with_too_many_operands_outgrow_the_room_before_they_are_made() {
        let mut values = Values::new();
        values.room = 10_000;
        let items = Vec::from_iter((0..3000).map(|_| Item::new(values.flag(), Values::NULL)));
        values.positions(&items[..100]);
        assert!(values.fits(0));
        assert_eq!(values.positions(&items).len(), items.len());
        assert!(!values.fits(0) && values.operand_count < 10_000);
    }
}
