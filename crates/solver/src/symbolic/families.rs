//! The operations that have an encoding, by family.

use backchain_lang::core::Op;

macro_rules! families {
    ($($(#[$doc:meta])* $family:ident { $($op:ident),* $(,)? })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum $family { $($op),* }

        impl $family {
            pub fn of(op: Op) -> Option<$family> {
                $(if op == Op::$op {
                    return Some($family::$op);
                })*
                None
            }
        }
    )*};
}

families! {
    /// The connectives that may skip their second operand.
    Connective { And, Or, Implies }
    /// The tests that take `invalid`.
    Definedness { Holds, IsInvalid, IsUndefined }
    /// On any two values.
    Equality { Equal, NotEqual }
    /// On the form of a value, or on the place of an object.
    Reflection { TypeName, ToCollection, Container, Contents }
    /// On truth values.
    OnTruth { Not, Xor, ToString }
    /// On two numbers or two strings.
    Comparison { Less, LessOrEqual, Greater, GreaterOrEqual }
    /// One of two numbers.
    Extreme { Max, Min }
    /// On integers.
    OnIntegers { Add, Subtract, Multiply, Negate, Abs, Floor, Round, ToInteger, Div, Mod, ToString }
    /// On numbers as reals.
    OnReals { Add, Subtract, Multiply, Divide, Negate, Abs, ToReal, Floor, Round }
    /// On strings.
    OnText { Add, Size, ToString, ToBoolean, StartsWith, EndsWith, IndexOf, Substring, At }
    /// On strings, in Z3's own theory of them, which only a bounded search uses.
    Spelling { ToString, Matches, ToInteger, Characters }
    /// On one collection, whatever its order.
    OnCollection {
        Size, Count, IsEmpty, NotEmpty, Includes, Excludes, AsSet, AsOrderedSet, AsBag, AsSequence, Flatten,
        Excluding, Including, Append, Prepend,
    }
    /// On two collections.
    OnTwo { IncludesAll, ExcludesAll, Subtract, SymmetricDifference, Union, Intersection, Product }
    /// On the positions of a collection.
    ByPosition { First, Last, FirstOrNull, LastOrNull, Only, At, IndexOf, Slice, InsertAt, Reverse }
    /// On a collection of numbers.
    Aggregate { Sum, Greatest, Least }
    /// On maps.
    OnMap { MapGet, MapKeys, MapValues, Including, Union, Size, IsEmpty, NotEmpty }
}
