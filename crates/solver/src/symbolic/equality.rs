//! OCL's `=`.

use super::{Encoding, Evaluator};
use crate::formula::{FALSE, Sort, TRUE, Term};
use crate::value::{Atom, Collection, Sym, Values};
use backchain_lang::core::{Kind, Op, deeper};
use hashbrown::HashMap;

impl<E: Encoding> Evaluator<'_, E> {
    /// OCL's `=`, of values that are valid.
    pub(super) fn equal(&mut self, a: Sym, b: Sym) -> Term {
        let (ours, theirs) = (self.values.cases(a), self.values.cases(b));
        if let (
            [(_, x @ (Atom::Object(_) | Atom::Plain(_)))],
            [(_, y @ (Atom::Object(_) | Atom::Plain(_)))],
        ) = (&ours[..], &theirs[..])
        {
            return self.equal_atoms(x, y, [a, b]);
        } else if a == b {
            return TRUE;
        } else if let Some(&known) = self.values.equalities.get(&(a, b)) {
            return known;
        }
        let is_key = |values: &Values, atom: &Atom| match atom {
            Atom::Object(term) => values.is_constant(*term),
            Atom::Plain(term) => values.is_constant(*term) && values[*term].sort == Sort::Text,
            _ => matches!(atom, Atom::Null | Atom::Enum(_)),
        };
        let (keyed, others): (Vec<_>, Vec<_>) =
            theirs.iter().partition(|(_, atom)| is_key(&self.values, atom));
        let (by_key, mut cases): (HashMap<&Atom, Term>, _) =
            (keyed.iter().map(|(guard, atom)| (atom, *guard)).collect(), Vec::new());
        for (guard, atom) in ours.iter() {
            let is_keyed = is_key(&self.values, atom);
            cases.extend(by_key.get(atom).map(|other| self.values.and(*guard, *other)));
            for (other_guard, other) in others.iter().chain(keyed.iter().filter(|_| !is_keyed)) {
                let equal =
                    if self.is_over() { FALSE } else { deeper(|| self.equal_atoms(atom, other, [a, b])) };
                cases.push(self.values.all([*guard, *other_guard, equal]));
            }
        }
        let equal = self.values.any(cases);
        self.values.equalities.insert((a, b), equal);
        equal
    }

    fn equal_atoms(&mut self, a: &Atom, b: &Atom, whole: [Sym; 2]) -> Term {
        match (a, b) {
            (Atom::Null, _) | (_, Atom::Null) => FALSE,
            (Atom::Unknown(_), _) | (_, Atom::Unknown(_)) => self.unknown_equality(whole),
            (Atom::Object(a), Atom::Object(b)) => self.values.equal(*a, *b),
            (&Atom::Plain(a), &Atom::Plain(b)) => {
                self.comparable(a, b).map_or(FALSE, |(a, b)| self.values.equal(a, b))
            }
            (Atom::Tuple(a), Atom::Tuple(b))
                if a.iter().map(|part| &part.0).eq(b.iter().map(|part| &part.0)) =>
            {
                let mut pairs: Vec<(Sym, Sym)> = a.iter().zip(b.iter()).map(|(a, b)| (a.1, b.1)).collect();
                // A tag settles most comparisons, and is cheap.
                pairs.sort_by_key(|&(a, _)| !matches!(self.values.cases(a)[..], [(_, Atom::Plain(_))]));
                pairs.into_iter().fold(TRUE, |so_far, (a, b)| {
                    let equal = if so_far == FALSE { FALSE } else { self.equal(a, b) };
                    self.values.and(so_far, equal)
                })
            }
            (Atom::Collection(a), Atom::Collection(b)) | (Atom::Map(a), Atom::Map(b)) if a.kind == b.kind => {
                self.equal_collections(a, b, whole)
            }
            _ => FALSE,
        }
    }

    /// Two numbers or two strings, or two truth values, as terms of one sort.
    pub(super) fn comparable(&mut self, a: Term, b: Term) -> Option<(Term, Term)> {
        let exact =
            |values: &mut Values, term| match values.as_int(term).filter(|value| value.abs() < 1 << 53) {
                Some(value) => values.real(value as f64),
                None => values.widened(term),
            };
        match (self.values[a].sort, self.values[b].sort) {
            (x, y) if x == y => Some((a, b)),
            (Sort::Int, Sort::Real) | (Sort::Real, Sort::Int) => {
                Some((exact(&mut self.values, a), exact(&mut self.values, b)))
            }
            _ => None,
        }
    }

    fn unknown_equality(&mut self, both: [Sym; 2]) -> Term {
        E::unknown_test(self, &both, &|sides| sides[0].clone().with(Op::Equal, sides[1].clone()))
    }

    /// `whole` are the values of which these are cases.
    fn equal_collections(&mut self, a: &Collection, b: &Collection, whole: [Sym; 2]) -> Term {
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
        let mut tests: Vec<Term> = [(a, b), (b, a)]
            .into_iter()
            .map(|(a, b)| self.every(a, |evaluator, element| evaluator.includes(b, element)))
            .collect();
        if a.kind != Kind::Set && a != b {
            let (is_empty, may_be) = (self.every(a, |_, _| FALSE), self.unknown_equality(whole));
            tests.push(self.values.or(is_empty, may_be));
        }
        self.values.all(tests)
    }
}
