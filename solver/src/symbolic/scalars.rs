//! The operations of truth values, numbers and strings.

use super::Evaluator;
use crate::formula::{FALSE, Function, Head, Range, Sort, T, TRUE};
use crate::value::{Atom, Collection, Item, Sym, Values};
use backchain_engine::fold;
use backchain_lang::core::{Kind, Op};

const INTEGERS: Range = (i64::MIN as i128, i64::MAX as i128);

impl Evaluator<'_> {
    /// The result, as the engine gives it, if the operands are constants.
    pub(super) fn folded(&mut self, op: Op, receiver: &Atom, arguments: &[Sym]) -> Option<Sym> {
        let mut atoms = vec![receiver.clone()];
        for &argument in arguments {
            let [(_, only)] = &self.values.cases(argument)[..] else { return None };
            atoms.push(only.clone());
        }
        self.folded_atoms(op, &atoms)
    }

    fn folded_atoms(&mut self, op: Op, atoms: &[Atom]) -> Option<Sym> {
        let operands = atoms
            .iter()
            .map(|atom| self.values.concrete(atom, &mut |_, term| term))
            .collect::<Option<Vec<_>>>()?;
        fold(op, &operands).map(|value| self.values.constant(&value))
    }

    /// An operation on each combination of the cases of its operands, of which the first are chosen.
    pub(super) fn on_scalars(&mut self, op: Op, chosen: &mut Vec<Atom>, rest: &[Sym]) -> Option<Sym> {
        if let Some((&next, rest)) = rest.split_first().filter(|_| !self.is_over()) {
            return self.by_case(next, |evaluator, atom| {
                chosen.push(atom.clone());
                let result = evaluator.on_scalars(op, chosen, rest);
                chosen.pop();
                result
            });
        }
        let terms: Option<Vec<T>> =
            chosen.iter().map(|atom| if let Atom::Plain(term) = atom { Some(*term) } else { None }).collect();
        let is_test = |atom: &Atom| {
            *atom == Atom::Null || matches!(atom, Atom::Plain(term) if self.values[*term].sort == Sort::Bool)
        };
        match terms {
            _ if op == Op::Xor && chosen.contains(&Atom::Null) && chosen.iter().all(is_test) => {
                Some(Values::NULL)
            }
            _ if let Some(folded) = self.folded_atoms(op, chosen) => Some(folded),
            None => (op != Op::ToString).then_some(Values::INVALID),
            Some(terms) => match self.values[terms[0]].sort {
                Sort::Bool => Some(self.on_truth(op, &terms)),
                Sort::Text => self.on_text(op, &terms),
                _ => self.on_numbers(op, &terms),
            },
        }
    }

    fn on_truth(&mut self, op: Op, terms: &[T]) -> Sym {
        let values = &mut self.values;
        let result = match (op, terms) {
            (Op::Not, &[a]) => values.not(a),
            (Op::Xor, &[a, b]) if values[b].sort == Sort::Bool => {
                let same = values.equal(a, b);
                values.not(same)
            }
            (Op::ToString, &[a]) => {
                let [yes, no] = ["true", "false"]
                    .map(|text| values.constant(&backchain_engine::Value::String(text.into())));
                return values.either(a, yes, no);
            }
            _ => return Values::INVALID,
        };
        values.plain(result)
    }

    /// The order of two numbers or two strings.
    pub(super) fn compared(&mut self, op: Op, a: T, b: T) -> Option<T> {
        let (a, b) = self.comparable(a, b).filter(|(a, _)| self.values[*a].sort != Sort::Bool)?;
        Some(match op {
            Op::Less => self.values.less(a, b),
            Op::Greater => self.values.less(b, a),
            Op::LessOrEqual => self.values.less_or_equal(a, b),
            Op::GreaterOrEqual => self.values.less_or_equal(b, a),
            _ => return None,
        })
    }

    fn provided(&mut self, condition: T, term: T) -> Sym {
        let value = self.values.plain(term);
        self.values.either(condition, value, Values::INVALID)
    }

    /// An integer, or `invalid` if it overflows.
    pub(super) fn fitting(&mut self, term: T) -> Sym {
        let fits = self.values.within(term, INTEGERS);
        self.provided(fits, term)
    }

    /// The `f64` nearest to a real. Over a bounded universe it is the real itself, and replay judges.
    fn rounded(&mut self, exact: T, operands: &[T]) -> T {
        if self.is_bounded() {
            self.notes.has_exact_reals = true;
            return exact;
        }
        let (round, values) = (self.rounding(), &mut self.values);
        let rounded = values.apply(round, &[exact]);
        let (error, size) = (values.subtract(rounded, exact), values.absolute(exact));
        let (error, [relative, least]) =
            (values.absolute(error), [f64::EPSILON / 2.0, f64::from_bits(1)].map(|bound| values.real(bound)));
        let allowed = values.multiply(size, relative);
        let allowed = values.add(allowed, least);
        let is_near = values.less_or_equal(error, allowed);
        values.axiom(is_near);
        let zero = values.real(0.0);
        for &operand in operands.iter().chain([&zero]) {
            // An operand is an `f64` wherever this value matters, and rounding never passes one.
            for (a, b) in [([operand, exact], [operand, rounded]), ([exact, operand], [rounded, operand])] {
                let (before, after, own) = (
                    values.less_or_equal(a[0], a[1]),
                    values.less_or_equal(b[0], b[1]),
                    values.apply(round, &[operand]),
                );
                let is_float = values.equal(own, operand);
                let before = values.and(before, is_float);
                let monotone = values.implies(before, after);
                values.axiom(monotone);
            }
            if matches!(values[operand].head, Head::Real(_) | Head::Apply(_)) {
                let own = values.apply(round, &[operand]);
                let is_float = values.equal(own, operand);
                values.axiom(is_float);
            }
        }
        rounded
    }

    fn rounding(&mut self) -> Function {
        *self
            .opaque
            .rounding
            .get_or_insert_with(|| self.values.function("round", vec![Sort::Real], Sort::Real, None))
    }

    /// A number as an `f64`.
    fn float(&mut self, term: T) -> T {
        if let Some(value) = self.values.as_int(term) {
            return self.values.real(value as f64);
        }
        let real = self.values.widened(term);
        if real == term {
            return real;
        }
        let is_exact = self.values.within(term, (-(1 << 53), 1 << 53));
        let rounded = if is_exact == TRUE { real } else { self.rounded(real, &[]) };
        self.values.ite(is_exact, real, rounded)
    }

    fn on_numbers(&mut self, op: Op, terms: &[T]) -> Option<Sym> {
        use Op::*;
        let (a, b) = (terms[0], terms.get(1).copied().unwrap_or(terms[0]));
        if !matches!(self.values[b].sort, Sort::Int | Sort::Real) {
            return Some(Values::INVALID);
        } else if let Some(result) = self.compared(op, a, b) {
            return Some(self.values.plain(result));
        } else if matches!(op, Max | Min) {
            let takes_second = self.compared(if op == Max { Less } else { Greater }, a, b)?;
            let (a, b) = (self.values.plain(a), self.values.plain(b));
            return Some(self.values.either(takes_second, b, a));
        } else if terms.iter().all(|&term| self.values[term].sort == Sort::Int)
            && !matches!(op, Divide | ToReal)
        {
            return self.on_integers(op, a, b);
        }
        let (a, b) = (self.float(a), self.float(b));
        let (values, mut is_defined) = (&mut self.values, TRUE);
        let exact = match op {
            Add => values.add(a, b),
            Subtract => values.subtract(a, b),
            Multiply => values.multiply(a, b),
            Divide => {
                let zero = values.real(0.0);
                let is_zero = values.equal(b, zero);
                is_defined = values.not(is_zero);
                values.named("/", &[a, b], Sort::Real, None)
            }
            Negate | Abs | ToReal => {
                let result = if op == Negate {
                    values.negate(a)
                } else if op == Abs {
                    values.absolute(a)
                } else {
                    a
                };
                return Some(values.plain(result));
            }
            Floor | Round => {
                let half = values.real(if op == Round { 0.5 } else { 0.0 });
                let shifted = values.add(a, half);
                let whole = values.named("to_int", &[shifted], Sort::Int, None);
                return Some(self.fitting(whole));
            }
            Div | Mod | ToInteger => return Some(Values::INVALID),
            _ => return None,
        };
        // From half a step above the greatest `f64`, a result rounds to infinity.
        let (size, [greatest, half_step]) =
            (values.absolute(exact), [f64::MAX, 2f64.powi(970)].map(|bound| values.real(bound)));
        let limit = values.add(greatest, half_step);
        let is_finite = values.less(size, limit);
        let is_defined = values.and(is_defined, is_finite);
        let rounded = self.rounded(exact, &[a, b]);
        Some(self.provided(is_defined, rounded))
    }

    fn on_integers(&mut self, op: Op, a: T, b: T) -> Option<Sym> {
        let is_bounded = self.is_bounded();
        let values = &mut self.values;
        let exact = match op {
            Op::Add => values.add(a, b),
            Op::Subtract => values.subtract(a, b),
            Op::Multiply => values.multiply(a, b),
            Op::Negate => values.negate(a),
            Op::Abs => values.absolute(a),
            Op::Floor | Op::Round | Op::ToInteger => a,
            Op::Div | Op::Mod => {
                let (zero, [size, step]) = (values.int(0), [a, b].map(|operand| values.absolute(operand)));
                let [is_negative, is_step_negative] = [a, b].map(|operand| values.less(operand, zero));
                let largest = |range: Range| range.1.max(-range.0);
                let range =
                    (0, if op == Op::Div { largest(values[a].range) } else { largest(values[b].range) });
                let magnitude = values.named(
                    if op == Op::Div { "div" } else { "mod" },
                    &[size, step],
                    Sort::Int,
                    Some(range),
                );
                let is_kept = values.equal(is_negative, if op == Op::Div { is_step_negative } else { FALSE });
                let (negated, is_zero) = (values.negate(magnitude), values.equal(b, zero));
                let result = values.ite(is_kept, magnitude, negated);
                let result = self.fitting(result);
                return Some(self.values.unless(is_zero, result));
            }
            Op::ToString
                if let (low, high) = values[a].range
                    && high - low < 64 =>
            {
                let cases: Vec<_> = (low..=high)
                    .map(|value| (values.equals_int(a, value), Atom::Plain(values.text(value.to_string()))))
                    .collect();
                return Some(values.of(cases));
            }
            Op::ToString if is_bounded => {
                let (zero, size, minus) = (values.int(0), values.absolute(a), values.text("-"));
                let (digits, is_negative) =
                    (values.named("str.from_int", &[size], Sort::Text, None), values.less(a, zero));
                let negative = values.concatenate(minus, digits);
                let text = values.ite(is_negative, negative, digits);
                return Some(values.plain(text));
            }
            _ => return None,
        };
        Some(self.fitting(exact))
    }

    fn on_text(&mut self, op: Op, terms: &[T]) -> Option<Sym> {
        use Op::*;
        let (text, is_bounded) = (terms[0], self.is_bounded());
        let wanted = if matches!(op, Substring | At) { Sort::Int } else { Sort::Text };
        if terms[1..].iter().any(|&term| self.values[term].sort != wanted) {
            return Some(Values::INVALID);
        } else if let Some(result) = terms.get(1).and_then(|&other| self.compared(op, text, other)) {
            return Some(self.values.plain(result));
        }
        let values = &mut self.values;
        let (length, one) = (values.length(text), values.int(1));
        let least = values[length].range.0 as usize;
        let result = match (op, &terms[1..]) {
            (Add, _) if !values.fits(least) => return Some(Values::INVALID),
            (Add, &[other]) => values.concatenate(text, other),
            (Size, _) => length,
            (ToString, _) => text,
            (ToBoolean, _) => {
                let truth = values.text("true");
                values.equal(text, truth)
            }
            (StartsWith, &[part]) => values.named("seq.prefixof", &[part, text], Sort::Bool, None),
            (EndsWith, &[part]) => values.named("seq.suffixof", &[part, text], Sort::Bool, None),
            (IndexOf, &[part]) => {
                let (zero, range) = (values.int(0), values[length].range);
                let (index, is_empty) = (
                    values.named("seq.indexof", &[text, part, zero], Sort::Int, Some((-1, range.1))),
                    values.equal(length, zero),
                );
                let index = values.plus(index, 1);
                values.ite(is_empty, zero, index)
            }
            (Substring, &[lower, upper]) | (At, &[lower @ upper]) => {
                let (start, is_inside) = (
                    values.plus(lower, -1),
                    [values.between(one, lower, upper), values.less_or_equal(upper, length)],
                );
                let (count, is_inside) = (values.subtract(upper, start), values.all(is_inside));
                let part = values.named("seq.extract", &[text, start, count], Sort::Text, None);
                return Some(self.provided(is_inside, part));
            }
            (Matches, &[pattern]) if is_bounded && let Head::Text(pattern) = &values[pattern].head => {
                let pattern = pattern.clone();
                values.matches(text, &pattern)?
            }
            (ToInteger, _) if is_bounded => {
                let is_number = values.matches(text, "[-+]?[0-9]+")?;
                let [is_negative, is_positive] = ["-", "+"]
                    .map(|sign| values.text(sign))
                    .map(|sign| values.named("seq.prefixof", &[sign, text], Sort::Bool, None));
                let (rest, is_signed) = (
                    values.named("seq.extract", &[text, one, length], Sort::Text, None),
                    values.or(is_negative, is_positive),
                );
                let digits = values.ite(is_signed, rest, text);
                let size = values.named("str.to_int", &[digits], Sort::Int, None);
                let negated = values.negate(size);
                let number = values.ite(is_negative, negated, size);
                let number = self.fitting(number);
                return Some(self.values.either(is_number, number, Values::INVALID));
            }
            (Characters, _) if is_bounded => {
                let mut items: Vec<Item> = (0..=self.bounds.depth)
                    .map(|offset| {
                        let offset = values.int(offset as i128);
                        let character = values.named("seq.extract", &[text, offset, one], Sort::Text, None);
                        Item::new(values.less(offset, length), values.plain(character))
                    })
                    .collect();
                self.cut(items.pop()?.guard);
                return Some(self.values.collection(Collection::new(Kind::Sequence, items)));
            }
            (
                Characters | ToUpper | ToLower | Trim | LastIndexOf | Matches | ReplaceAll | ReplaceFirst
                | SubstituteAll | Split | ToInteger | ToReal,
                _,
            ) => return None,
            _ => return Some(Values::INVALID),
        };
        Some(values.plain(result))
    }
}
