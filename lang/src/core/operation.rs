//! The operations of the standard library, and what each one means.
//!
//! The receiver is the first operand. Indexes count from 1, and strings are indexed by code point.

use serde::{Deserialize, Serialize};

macro_rules! operations {
    ($($(#[$doc:meta])* $op:ident = $name:literal,)*) => {
        /// An operation of the standard library.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum Op { $($(#[$doc])* $op,)* }

        impl Op {
            /// Every operation.
            pub const ALL: &[Op] = &[$(Op::$op),*];

            /// Its name or symbol in OCL.
            pub fn name(self) -> &'static str {
                match self { $(Op::$op => $name,)* }
            }
        }
    };
}

operations! {
    /// Negation; `null` stays `null`.
    Not = "not",
    /// `false` if either is; else `invalid` if either is; else `null` if either is. The right
    /// operand is not evaluated after `false`.
    And = "and",
    /// The dual of `and`.
    Or = "or",
    /// `not a or b`.
    Implies = "implies",
    /// Strict; `null` if either is.
    Xor = "xor",
    /// Whether the value is `null` or `invalid`. Not strict.
    IsUndefined = "oclIsUndefined",
    /// Whether the value is `invalid`. Not strict.
    IsInvalid = "oclIsInvalid",
    /// Only in preconditions: whether the value is `true`. Not strict.
    Holds = "holds",

    /// Equality of any two values. Numbers are equal if their exact values are. Collections of
    /// different kinds differ.
    Equal = "=",
    /// The negation of `=`.
    NotEqual = "<>",
    /// Order of two numbers or two strings.
    Less = "<",
    /// Order of two numbers or two strings.
    LessOrEqual = "<=",
    /// Order of two numbers or two strings.
    Greater = ">",
    /// Order of two numbers or two strings.
    GreaterOrEqual = ">=",

    /// The sum of numbers, or the concatenation of strings. Two integers give an integer here and
    /// below, and overflow or a real that is not finite is `invalid`.
    Add = "+",
    /// The difference of numbers, or a collection without the elements of another.
    Subtract = "-",
    /// The product of numbers.
    Multiply = "*",
    /// The quotient, always a real.
    Divide = "/",
    /// The negative of a number.
    Negate = "-",
    /// The quotient of integers, rounded toward zero.
    Div = "div",
    /// The remainder of `div`.
    Mod = "mod",
    /// The absolute value.
    Abs = "abs",
    /// The greatest integer that is not above a number.
    Floor = "floor",
    /// The nearest integer; the greater of two.
    Round = "round",
    /// The greater of two numbers; the first if they are equal.
    Max = "max",
    /// The smaller of two numbers; the first if they are equal.
    Min = "min",
    /// The square root, a real like the results below.
    Sqrt = "sqrt",
    /// e to the power of a number.
    Exp = "exp",
    /// The natural logarithm.
    Log = "log",
    /// The sine.
    Sin = "sin",
    /// The cosine.
    Cos = "cos",
    /// The tangent.
    Tan = "tan",
    /// The inverse sine.
    Asin = "asin",
    /// The inverse cosine.
    Acos = "acos",
    /// The inverse tangent.
    Atan = "atan",

    /// The length of a string, or the size of a collection or a map.
    Size = "size",
    /// The code points from one index to another, where `1 <= lower <= upper <= size`.
    Substring = "substring",
    /// The element of a collection, or the one-character string, at an index.
    At = "at",
    /// The index of a substring, 0 if it is absent or the receiver is empty; or the index of an
    /// element, `invalid` if it is absent.
    IndexOf = "indexOf",
    /// The index of the last occurrence of a substring, or 0.
    LastIndexOf = "lastIndexOf",
    /// The sequence of the one-character strings.
    Characters = "characters",
    /// In upper case.
    ToUpper = "toUpperCase",
    /// In lower case.
    ToLower = "toLowerCase",
    /// Without white space at either end.
    Trim = "trim",
    /// Whether a string has a prefix.
    StartsWith = "startsWith",
    /// Whether a string has a suffix.
    EndsWith = "endsWith",
    /// Whether a regular expression matches the whole string.
    Matches = "matches",
    /// Replaces each match of a regular expression; `$1` in the replacement is a group.
    ReplaceAll = "replaceAll",
    /// Replaces the first match of a regular expression.
    ReplaceFirst = "replaceFirst",
    /// Replaces each occurrence of a plain string.
    SubstituteAll = "substituteAll",
    /// The sequence of the pieces between the matches of a regular expression, without the empty
    /// ones at the end.
    Split = "split",
    /// The integer that a string spells, or `invalid`; an integer itself.
    ToInteger = "toInteger",
    /// The real that a string spells, or `invalid`; a number as a real.
    ToReal = "toReal",
    /// Whether a string is `true`.
    ToBoolean = "toBoolean",
    /// Any value as text: a string itself, an enumeration literal's name, the name of an object's
    /// class, `null` for `null`.
    ToString = "toString",

    /// The name of the class of an object, or of the type of another value. `oclType()` lowers to it.
    TypeName = "oclTypeName",
    /// The object that contains an object, or `null`.
    Container = "oclContainer",
    /// The ordered set of the objects that an object contains directly.
    Contents = "oclContents",

    /// The empty set for `null`, a collection or a map itself, and a set of any other value.
    ToCollection = "oclAsSet",
    /// As a set. All four conversions keep the order, and the first of duplicates.
    AsSet = "asSet",
    /// As an ordered set.
    AsOrderedSet = "asOrderedSet",
    /// As a bag.
    AsBag = "asBag",
    /// As a sequence.
    AsSequence = "asSequence",
    /// Whether a collection or a map has no element.
    IsEmpty = "isEmpty",
    /// Whether a collection or a map has an element.
    NotEmpty = "notEmpty",
    /// Whether a collection has a value.
    Includes = "includes",
    /// Whether a collection lacks a value.
    Excludes = "excludes",
    /// Whether a collection has every element of another.
    IncludesAll = "includesAll",
    /// Whether a collection has no element of another.
    ExcludesAll = "excludesAll",
    /// How often a collection has a value.
    Count = "count",
    /// The numbers added from the left, starting at 0. Integers overflow only if their total does.
    Sum = "sum",
    /// The greatest number; `null` if there is none.
    Greatest = "max",
    /// The least number; `null` if there is none.
    Least = "min",
    /// The set of every `Tuple{first, second}`, with `second` varying faster.
    Product = "product",
    /// The elements of one collection and then of another: ordered if the receiver is, and unique
    /// if both are. For maps, the second one's values win.
    Union = "union",
    /// The receiver's elements that the other has, each no more often than there: ordered if the
    /// receiver is, and unique if either is.
    Intersection = "intersection",
    /// The set of the elements that only the receiver has, then those that only the other has.
    SymmetricDifference = "symmetricDifference",
    /// With a value at the end, unless the collection is unique and has it. For a map, with a key
    /// and its value.
    Including = "including",
    /// Without any occurrence of a value.
    Excluding = "excluding",
    /// With a value at the end. A unique collection loses its earlier occurrence.
    Append = "append",
    /// With a value at the start. A unique collection loses its earlier occurrence.
    Prepend = "prepend",
    /// With a value at an index from 1 to one past the end. A unique collection first loses its
    /// earlier occurrence.
    InsertAt = "insertAt",
    /// The elements from one index to another, where `1 <= lower <= upper <= size`, in the
    /// receiver's kind. `subOrderedSet` lowers to it.
    Slice = "subSequence",
    /// The first element; `invalid` if there is none.
    First = "first",
    /// The last element; `invalid` if there is none.
    Last = "last",
    /// The first element; `null` if there is none.
    FirstOrNull = "firstOrNull",
    /// The last element; `null` if there is none.
    LastOrNull = "lastOrNull",
    /// Only in preconditions: `firstOrNull`, with the promise that the elements are all the same
    /// wherever the result matters. So it does not depend on their order.
    Only = "firstOrNull",
    /// In the opposite order.
    Reverse = "reverse",
    /// With each nested collection, at any depth, replaced by its elements, in the receiver's kind.
    Flatten = "flatten",

    /// A map's value for a key, or `null`.
    MapGet = "get",
    /// The set of a map's keys.
    MapKeys = "getKeys",
    /// The bag of a map's values.
    MapValues = "getValues",
}

impl Op {
    /// How it can be `invalid` when no operand is, given its receiver's type, to follow its name.
    pub fn failure(self, receiver: &super::Type) -> &'static str {
        use Op::*;
        match self {
            Divide | Div | Mod => "divides by zero, or has a null operand",
            Add if *receiver == super::Type::String => "has a null operand",
            Add | Subtract | Multiply | Negate | Abs | Sum | Floor | Round => {
                "overflows, or has a null operand"
            }
            At | Substring | Slice | InsertAt => "has an index out of range, or a null operand",
            First | Last => "is applied to an empty collection, or to null",
            ToInteger | ToReal => "is applied to text that is no number, or to null",
            IndexOf => "finds no such element, or has a null operand",
            _ => "has a null operand, or one that it does not take",
        }
    }

    /// Whether an `invalid` operand always makes the result `invalid`.
    pub fn is_strict(self) -> bool {
        use Op::*;
        !matches!(self, And | Or | Implies | IsUndefined | IsInvalid | Holds)
    }
}
