//! The name of each rewrite. The check in `tests/properties` holds each one to the interpreter, and
//! fails on a rewrite that it never meets, and on a change that has no name.

use super::Simplifier;
use backchain_lang::core::Expr;

macro_rules! rewrites {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// One way in which the simplifier changes an expression.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Rewrite { $($(#[$doc])* $name,)* }

        impl Rewrite {
            /// Every rewrite.
            pub const ALL: &[Rewrite] = &[$(Rewrite::$name),*];
        }
    };
}

rewrites! {
    /// The value of a `let` takes the place of its variable.
    InlineLet,
    /// A `let` of an `if` between tuples becomes an `if` between two `let`s.
    SplitLet,
    /// The body of a definition takes the place of a call.
    InlineCall,

    /// Where only one truth value matters, `null` and `invalid` become the other.
    UndefinedAsBoolean,
    /// A test becomes the value that it is known to have.
    KnownTest,
    /// `not` moves into its operand.
    PushNot,
    /// `a implies b` becomes `not a or b`.
    ImpliesAsOr,
    /// `x = true` becomes `x`, where only being `true` matters.
    EqualsTrue,
    /// `holds` is dropped, or becomes a test that its operand is defined.
    DropHolds,
    /// An `and` or an `or` becomes its decisive operand.
    DecisiveOperand,
    /// An `and` or an `or` loses a neutral operand.
    NeutralOperand,
    /// The operands of an `and` or an `or` are grouped anew.
    Regroup,
    /// An `and` or an `or` loses an operand that another covers.
    CoveredOperand,
    /// Two quantifiers over one collection become one.
    MergeQuantifiers,
    /// The tests that two operands share are written once.
    Factor,
    /// A constraint loses the cases that others cover.
    CoveredCase,
    /// The tests of a quantifier are reordered, and `or` is written as `implies`.
    Phrase,

    /// An `if` on a constant becomes one branch, or `invalid`.
    ConstantCondition,
    /// An `if` with `true` or `false` as a branch becomes a connective.
    IfAsConnective,
    /// An `if` with alike branches becomes one of them.
    AlikeBranches,
    /// An `if` on a negation swaps its branches.
    SwapBranches,
    /// A strict node, an iterator or a quantifier moves into the branches of an `if`.
    IntoBranches,

    /// A node with an operand that it cannot take becomes `invalid`.
    RefusedOperand,
    /// An operation on constants becomes its result.
    Fold,
    /// A part of a tuple literal becomes its value.
    PartOfTuple,
    /// A cast that cannot fail is dropped.
    DropCast,
    /// A type test that the static type decides becomes a constant, or a test for `null`.
    DecidedTypeTest,
    /// A type test no longer asks for what cannot make a difference.
    PlainTypeTest,
    /// `oclIsInvalid` or `oclIsUndefined` becomes a test of what would cause it.
    CauseOfUndefined,
    /// That cause, for a shift, a radix or a constant regular expression, is a test of the arguments.
    FaultOfArgument,
    /// `<>`, `isEmpty` and `excludes` are simplified as the negations of their opposites.
    AsNegation,
    /// Adding 0 or the empty string, or multiplying by 1, is dropped.
    DropUnit,
    /// `x + x` becomes `2 * x`.
    Double,
    /// The sum of two disjoint counts of one collection becomes one count.
    MergeCounts,
    /// The container of an object that nothing can contain becomes `null`.
    NoContainer,
    /// A conversion to what a value already is, is dropped.
    DropConversion,

    /// A constant moves to the right of `=`.
    ConstantLast,
    /// Values of types that do not overlap are unequal.
    DisjointTypes,
    /// A value that is never `null` differs from `null` wherever it is valid.
    NeverNull,
    /// A valid value equals itself.
    Reflexive,
    /// Two strings with constant prefixes are compared by those.
    Prefixes,
    /// A value that is known to equal one constant is compared as that.
    KnownConstant,
    /// Two tuple literals are compared part by part.
    TupleEquality,
    /// `x = true` and `x = false` become `x` and `not x`, if `x` is never `null`.
    BooleanEquality,
    /// A first or last element that is `null` means an empty collection.
    NoFirst,
    /// The bounds of two integers decide their comparison.
    DecidedComparison,
    /// A comparison of a size that only tells 0 from more becomes `isEmpty` or `notEmpty`, or a comparison with `''`.
    SizeAsEmptiness,

    /// `isUnique` on tuples looks at its keys alone.
    UniqueKeys,
    /// A `select` of `true` or of `false` becomes its source, or an empty collection.
    ConstantFilter,
    /// Two `select`s become one.
    MergeFilters,
    /// A `collect` of the element itself becomes a conversion.
    IdentityMap,
    /// A `select` or a `collect` moves inside a conversion.
    LoopOverConversion,
    /// A `select` or a `collect` over a literal is unrolled.
    LoopOverLiteral,
    /// A `select` or a `collect` moves into the sides of a union.
    LoopOverUnion,
    /// A `select` or a `collect` moves inside a flattened `collect`.
    LoopOverFlatMap,
    /// A `select` or a `collect` moves inside a `collect`.
    LoopOverMap,
    /// `excluding(null)` and `includes(null)` are decided for a collection with no `null`.
    NoNullElement,
    /// The bounds of a size decide it, or decide `notEmpty`.
    KnownSize,
    /// `notEmpty`, `includes`, `includesAll`, `excludesAll` or `excluding` becomes an iterator.
    AsIterator,
    /// A union loses an empty side.
    EmptyUnion,
    /// A conversion of a conversion, or of a literal, becomes one step.
    MergeConversions,
    /// `flatten` is dropped, or moves into what its receiver is built from.
    PushFlatten,
    /// `size` moves into what its receiver is built from.
    PushSize,
    /// Taking the first element moves into what the collection is built from.
    PushFirst,

    /// A quantifier ignores a conversion or a `sortedBy`.
    QuantifierOverReordering,
    /// A quantifier over a literal is unrolled.
    QuantifierOverLiteral,
    /// A quantifier over a flattened `collect` becomes two.
    QuantifierOverFlatMap,
    /// A quantifier moves into the sides of a union, or of adding an element.
    QuantifierOverUnion,
    /// A quantifier over a single value becomes its body, unless the value is `null`.
    QuantifierOverSingle,
    /// A quantifier moves inside a `collect`.
    QuantifierOverMap,
    /// A quantifier takes in the test of a `select`.
    QuantifierOverFilter,
    /// An `exists` of `false` is `false`. This and the next three serve `forAll` as its dual.
    NoWitness,
    /// An `exists` whose element must equal a value takes that value.
    OnePoint,
    /// The same over a range of integers, whose bounds are then compared with that value.
    OnePointOfRange,
    /// The instances that link to an object are found through the opposite end.
    FollowOpposite,
    /// The tests that do not read the element move out of an `exists`.
    HoistTests,
}

impl Simplifier<'_> {
    /// Every rewrite passes through here.
    pub(super) fn record(&self, rewrite: Rewrite) {
        self.applied[rewrite as usize].set(true);
    }
}

/// Gives a result its name.
pub(super) trait Named {
    /// This expression, as the result of a rewrite.
    fn by(self, rewrite: Rewrite, simplifier: &Simplifier<'_>) -> Expr;
}

impl Named for Expr {
    fn by(self, rewrite: Rewrite, simplifier: &Simplifier<'_>) -> Expr {
        simplifier.record(rewrite);
        self
    }
}
