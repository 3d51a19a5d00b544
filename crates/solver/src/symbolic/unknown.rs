//! Values of which only the type is known, as both encodings build them from new functions.

#![deny(clippy::wildcard_enum_match_arm)]

use super::operations::Outcomes;
use crate::formula::{Aspect, INTEGERS, Range, Sort, TRUE, Term};
use crate::value::{Sym, Values};
use backchain_lang::core::Type;

/// Gives the term for one aspect of an unknown value, with its sort and its range.
pub(super) type Unknowns<'u> = &'u mut dyn FnMut(&mut Values, Aspect, Sort, Option<Range>) -> Term;

/// Any value of a type of truth values, numbers or strings, other than `null`.
pub(super) fn plain(values: &mut Values, ty: &Type, unknown: Unknowns<'_>) -> Option<Sym> {
    let mut value = |values: &mut Values, sort| {
        let term = unknown(values, Aspect::Value, sort, (sort == Sort::Int).then_some(INTEGERS));
        values.plain(term)
    };
    match ty {
        Type::Void => Some(Values::NULL),
        Type::Boolean => Some(value(values, Sort::Bool)),
        Type::Integer => Some(value(values, Sort::Int)),
        Type::String => Some(value(values, Sort::Text)),
        Type::Real => {
            let (real, integer) = (value(values, Sort::Real), value(values, Sort::Int));
            let is_real = unknown(values, Aspect::IsReal, Sort::Bool, None);
            Some(values.either(is_real, real, integer))
        }
        Type::Any
        | Type::Enum(_)
        | Type::Object(..)
        | Type::Collection(..)
        | Type::Tuple(_)
        | Type::Map(..) => None,
    }
}

impl Outcomes {
    /// Those of an element of a collection.
    pub const ELEMENT: Outcomes = Outcomes { is_total: TRUE, may_be_null: true };

    /// A value, or else `null` or `invalid` where that may be.
    pub fn around(&self, values: &mut Values, mut value: Sym, unknown: Unknowns<'_>) -> Sym {
        if self.may_be_null {
            let is_null = unknown(values, Aspect::IsNull, Sort::Bool, None);
            value = values.either(is_null, Values::NULL, value);
        }
        if self.is_total != TRUE {
            let fails = unknown(values, Aspect::Fails, Sort::Bool, None);
            let fails = values.and_not(fails, self.is_total);
            value = values.unless(fails, value);
        }
        value
    }
}
