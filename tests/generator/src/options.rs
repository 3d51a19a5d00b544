//! The switches that restrict a generator.

/// Which parts of the language a generator may use. Quantifiers, navigation, `select`, `collect`,
/// type tests, equality, comparison, `if`, `let` and helpers are always among them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// The most classes in a metamodel, from 1 to 8.
    pub classes: usize,
    /// The most features that a class declares, besides opposites.
    pub features: usize,
    /// The depth of expressions.
    pub depth: usize,
    /// Invariants and helpers in metamodels.
    pub invariants: bool,
    /// What observes order: `first`, `at`, `any`, `sortedBy`, equality of collections.
    pub order: bool,
    /// `size`, `count`, `sum`, `max`, `one`, `isUnique` and ranges.
    pub counting: bool,
    /// Products, quotients, and integers near the limits.
    pub arithmetic: bool,
    /// The operations on strings, besides equality.
    pub strings: bool,
    /// Real attributes and numbers.
    pub reals: bool,
    /// Tuples, maps, nested collections and `OclAny`.
    pub structures: bool,
    /// `iterate`, `closure`, and recursive helpers and rules.
    pub recursion: bool,
    /// `null` and `invalid` as operands.
    pub undefined: bool,
    /// Lazy and unique lazy rules.
    pub lazy: bool,
    /// `distinct foreach`.
    pub foreach: bool,
    /// DSLTrans layers, after the other rules.
    pub layers: bool,
    /// Refining steps in chains.
    pub refining: bool,
    /// Steps with two input or output models.
    pub several_models: bool,
}

impl Options {
    /// The whole language.
    pub const ALL: Options = Options {
        order: true,
        counting: true,
        arithmetic: true,
        strings: true,
        reals: true,
        structures: true,
        recursion: true,
        undefined: true,
        lazy: true,
        foreach: true,
        layers: true,
        refining: true,
        several_models: true,
        ..Options::FIRST_ORDER
    };

    /// Quantifiers over objects and linear arithmetic, and matched rules.
    pub const FIRST_ORDER: Options = Options {
        classes: 4,
        features: 3,
        depth: 3,
        invariants: true,
        order: false,
        counting: false,
        arithmetic: false,
        strings: false,
        reals: false,
        structures: false,
        recursion: false,
        undefined: false,
        lazy: false,
        foreach: false,
        layers: false,
        refining: false,
        several_models: false,
    };

    /// The same, with metamodels so small that [`all_models`](crate::all_models) can list theirs.
    pub const fn tiny(self) -> Options {
        Options { classes: 2, features: 2, several_models: false, ..self }
    }
}
