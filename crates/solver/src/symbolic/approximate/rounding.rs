//! Rounding to `f64`, as one unknown function on the reals.

use super::Approximate;
use crate::formula::{Head, Lemma, Meaning, Sort, Term};
use crate::symbolic::Evaluator;

impl Evaluator<'_, Approximate> {
    /// The `f64` nearest to a real that was computed from some operands.
    pub(super) fn nearest(&mut self, exact: Term, operands: &[Term]) -> Term {
        let values = &mut self.values;
        let round = *self.encoding.rounding.get_or_insert_with(|| {
            values.function("round", vec![Sort::Real], Sort::Real, None, Meaning::Rounding)
        });
        let rounded = values.apply(round, &[exact]);
        let (error, size) = (values.subtract(rounded, exact), values.absolute(exact));
        let (error, [relative, least]) =
            (values.absolute(error), [f64::EPSILON / 2.0, f64::from_bits(1)].map(|bound| values.real(bound)));
        let allowed = values.multiply(size, relative);
        let allowed = values.add(allowed, least);
        let is_near = values.less_or_equal(error, allowed);
        values.lemma(Lemma::RoundingIsNear, is_near);
        let zero = values.real(0.0);
        for &operand in operands.iter().chain([&zero]) {
            let own = values.apply(round, &[operand]);
            let is_float = values.equal(own, operand);
            // An operand is an `f64` wherever this value matters.
            for (a, b) in [([operand, exact], [operand, rounded]), ([exact, operand], [rounded, operand])] {
                let (before, after) = (values.less_or_equal(a[0], a[1]), values.less_or_equal(b[0], b[1]));
                let before = values.and(before, is_float);
                let monotone = values.implies(before, after);
                values.lemma(Lemma::RoundingIsMonotone, monotone);
            }
            if matches!(values[operand].head, Head::Real(_) | Head::Apply(_)) {
                values.lemma(Lemma::FloatIsRounded, is_float);
            }
        }
        rounded
    }
}
