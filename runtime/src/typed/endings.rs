//! What generated code needs for patterns, and for the chains that end in them.

#![allow(missing_docs, reason = "only generated code uses these")]

use super::generated::{Feeds, mistaken};
use super::{Models, Transformation};
use crate::dynamic::Chain;
use crate::panics::surely;
use crate::patterns::{PatternSet, Patterns};

/// What a [`chain!`](crate::chain) can end in: a transformation, or patterns that print.
#[diagnostic::on_unimplemented(message = "`{Self}` is neither a transformation nor a set of patterns")]
pub trait LastStep {
    type Source: Models;
    type Target: Models;

    fn rules() -> Option<&'static Chain>;

    fn printer() -> Option<&'static PatternSet>;
}

impl<T: Transformation> LastStep for T {
    type Source = T::Source;
    type Target = T::Target;

    fn rules() -> Option<&'static Chain> {
        Some(T::chain())
    }

    fn printer() -> Option<&'static PatternSet> {
        T::text().printer
    }
}

pub fn end<Made: Feeds<Last::Source>, Last: LastStep>(chain: Chain) -> Chain {
    Last::rules()
        .into_iter()
        .fold(chain, |chain, rules| surely(chain.then(rules.clone())))
        .printed_by(Last::printer().map(|set| set as _))
}

pub fn specification<T: Transformation, P: Patterns<Model = T::Source>>() -> Option<&'static PatternSet> {
    Some(P::set())
}

pub fn embedded<M: Models>(bytes: &[u8]) -> PatternSet {
    PatternSet::from_bytes(M::metamodel().schema.clone(), bytes).unwrap_or_else(mistaken)
}

#[doc(hidden)]
#[macro_export]
macro_rules! __patterns {
    ($name:ident $bytes:literal $model:ty) => {
        impl $crate::patterns::Patterns for $name {
            type Model = $model;

            fn set() -> &'static $crate::patterns::PatternSet {
                static SET: ::std::sync::OnceLock<$crate::patterns::PatternSet> =
                    ::std::sync::OnceLock::new();
                SET.get_or_init(|| $crate::__private::embedded::<$model>($bytes))
            }
        }

        impl $crate::__private::LastStep for $name {
            type Source = $model;
            type Target = $model;

            fn rules() -> ::core::option::Option<&'static $crate::dynamic::Chain> {
                ::core::option::Option::None
            }

            fn printer() -> ::core::option::Option<&'static $crate::patterns::PatternSet> {
                ::core::option::Option::Some(<Self as $crate::patterns::Patterns>::set())
            }
        }
    };
}
