//! `sum`, `max` and `min`.

#![deny(clippy::wildcard_enum_match_arm)]

use super::families::Aggregate;
use super::{Encoding, Env, Evaluator};
use crate::formula::{Sort, TRUE, Term};
use crate::value::{Atom, Collection, Sym, Values};
use backchain_lang::core::{Expr, Op, Type};

impl<E: Encoding> Evaluator<'_, E> {
    pub(super) fn aggregate(
        &mut self,
        expr: &Expr,
        op: Aggregate,
        all: &Collection,
        env: &Env,
    ) -> Option<Sym> {
        if !all.is_listed() {
            let is_integer =
                |atom: &Atom| *atom == Atom::Null || self.values.sort_of(atom) == Some(Sort::Int);
            let are_integers = all
                .items
                .iter()
                .all(|item| self.values.cases(item.value).iter().all(|case| is_integer(&case.1)));
            if !are_integers || *expr.ty() != Type::Integer {
                return None;
            }
            let has_null = self.has_null(all);
            let result = E::aggregate(self, expr, op, all, env)?;
            return Some(self.values.unless(has_null, result));
        }
        let binary = match op {
            Aggregate::Sum => return self.sum(all),
            Aggregate::Greatest => Op::Max,
            Aggregate::Least => Op::Min,
        };
        let first = self.values.first(all.items.iter(), Values::NULL);
        self.reduced(binary, first, all)
    }

    pub(super) fn has_null(&mut self, all: &Collection) -> Term {
        self.some(all, |evaluator, value| evaluator.values.is_null(value))
    }

    /// The integer that a value is, where it is one.
    pub(super) fn integer(&mut self, value: Sym) -> Term {
        self.values.term(value, Sort::Int).map_or_else(|| self.values.int(0), |(_, term)| term)
    }

    /// Integers overflow only if their total does. With a real among them, each step may.
    fn sum(&mut self, all: &Collection) -> Option<Sym> {
        let zero = self.values.int(0);
        let are_integers =
            self.every(all, |evaluator, value| evaluator.values.is_of_sort(value, &[Sort::Int]));
        let total = all.items.iter().fold(zero, |sum, item| {
            let addend = self.integer(item.value);
            let addend = self.values.ite(item.guard, addend, zero);
            self.values.add(sum, addend)
        });
        let may_be_real =
            |atom: &Atom| matches!(atom, Atom::Unknown(_)) || self.values.sort_of(atom) == Some(Sort::Real);
        let has_real = all
            .items
            .iter()
            .any(|item| self.values.cases(item.value).iter().any(|case| may_be_real(&case.1)));
        let (total, start) = (self.fitting(total), self.values.plain(zero));
        let stepwise = if has_real && are_integers != TRUE {
            self.reduced(Op::Add, start, all)?
        } else {
            Values::INVALID
        };
        Some(self.values.either(are_integers, total, stepwise))
    }

    /// An operation on a first value and each element in turn.
    fn reduced(&mut self, op: Op, first: Sym, all: &Collection) -> Option<Sym> {
        all.items.iter().try_fold(first, |so_far, item| {
            let next = self.by_case(so_far, |evaluator, atom| {
                evaluator.on_scalars(op, &mut vec![atom.clone()], &[item.value])
            })?;
            Some(self.values.either(item.guard, next, so_far))
        })
    }
}
