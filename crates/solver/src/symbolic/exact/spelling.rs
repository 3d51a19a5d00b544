//! The operations that read or write the characters of a string, in Z3's own theory of strings.

#![deny(clippy::wildcard_enum_match_arm)]

use super::Exact;
use crate::formula::{Builtin, Head, Sort, Term};
use crate::symbolic::Evaluator;
use crate::symbolic::families::Spelling;
use crate::value::{Collection, Item, Sym, Values};
use backchain_lang::core::Kind;

impl Evaluator<'_, Exact<'_>> {
    pub(super) fn spelled(&mut self, op: Spelling, operands: &[Term]) -> Option<Sym> {
        let (values, receiver) = (&mut self.values, operands[0]);
        if values[receiver].sort != if op == Spelling::ToString { Sort::Int } else { Sort::Text } {
            return None;
        }
        let [zero, one] = [0, 1].map(|number| values.int(number));
        let result = match op {
            Spelling::ToString => {
                let (size, minus) = (values.absolute(receiver), values.text("-"));
                let (digits, is_negative) =
                    (values.named(Builtin::Digits, &[size]), values.less(receiver, zero));
                let negative = values.concatenate(minus, digits);
                values.ite(is_negative, negative, digits)
            }
            Spelling::Matches => {
                let Head::Text(pattern) = values[operands[1]].head.clone() else { return None };
                values.matches(receiver, &pattern)?
            }
            Spelling::ToInteger => {
                let (is_number, length) = (values.matches(receiver, "[-+]?[0-9]+")?, values.length(receiver));
                let [is_negative, is_positive] = ["-", "+"]
                    .map(|sign| values.text(sign))
                    .map(|sign| values.named(Builtin::IsPrefix, &[sign, receiver]));
                let rest = values.named(Builtin::Extract, &[receiver, one, length]);
                let is_signed = values.or(is_negative, is_positive);
                let digits = values.ite(is_signed, rest, receiver);
                let size = values.named(Builtin::Number, &[digits]);
                let negated = values.negate(size);
                let number = values.ite(is_negative, negated, size);
                let number = self.fitting(number);
                return Some(self.values.either(is_number, number, Values::INVALID));
            }
            Spelling::Characters => {
                let length = values.length(receiver);
                let mut items: Vec<Item> = (0..=self.encoding.bounds.depth)
                    .map(|offset| {
                        let offset = values.int(offset as i128);
                        let character = values.named(Builtin::Extract, &[receiver, offset, one]);
                        Item::new(values.less(offset, length), values.plain(character))
                    })
                    .collect();
                self.cut(items.pop()?.guard);
                return Some(self.values.collection(Collection::listed(Kind::Sequence, items)));
            }
        };
        Some(values.plain(result))
    }
}
