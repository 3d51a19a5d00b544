//! What a formula takes for granted. Each axiom has a name, and there is no other way to state one.

use super::Term;

macro_rules! lemmas {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// A fact that a proof trusts. It is true in every valid model, for all values of its variables, when
        /// each function has its [meaning](super::Meaning). The module `check` tests that.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Lemma { $($(#[$doc])* $name,)* }

        #[cfg(test)]
        impl Lemma {
            pub const ALL: &[Lemma] = &[$(Lemma::$name),*];
        }
    };
}

lemmas! {
    /// `nil` is of no class.
    NilIsNoObject,
    /// The objects of a partial model differ.
    GivenObjectsDiffer,
    /// An object is a root, or is held by a containment that fits it and its container, and is deeper than that.
    ContainmentIsForest,
    /// An object that a single-valued containment holds is that feature's value.
    OnlyChildIsTarget,
    /// The two ends of a single-valued reference have its types, and its opposite leads back.
    TargetFits,
    /// A required feature has a value.
    RequiredIsSet,
    /// The relation that quantifiers match is the reference itself.
    LinkIsReference,
    /// Each object in a list that may repeat it has the list's type.
    ListedObjectFits,
    /// A real attribute is a finite `f64`.
    RealIsFinite,

    /// A count of at least `n` has an `n`th element, which differs from those before it.
    CountedElementsDiffer,
    /// An element is one of the first few that are counted, unless there are more than those.
    ElementIsCounted,
    /// A count of objects is the sum of its regions in a Venn diagram.
    CountsAddUp,
    /// A size is zero just if there is no element.
    SizeIsZeroIfEmpty,
    /// What an operation picks from a collection that has elements is one of them.
    PickIsElement,
    /// No element is beyond the `max` or the `min`.
    ExtremeBoundsElements,
    /// If all elements have one sign, their sum has it too, and is as large as any of them.
    SumBoundsElements,

    /// Rounding errs by at most half a step.
    RoundingIsNear,
    /// Rounding passes no `f64`.
    RoundingIsMonotone,
    /// Rounding leaves an `f64` as it is.
    FloatIsRounded,

    /// An object reaches itself.
    ReachIsReflexive,
    /// An object reaches its successors.
    EdgeReaches,
    /// Two paths join into one.
    ReachIsTransitive,
    /// A path is empty, or has a first edge and a last one.
    PathUnfolds,
    /// In a finite graph each node reaches one that all its successors lead back to, and dually.
    PathsEnd,
    /// A graph that has a node has one that all its successors lead back to, and dually.
    GraphHasEnds,
    /// If every edge leads down the containment tree then so does every path, and likewise up.
    PathFollowsDepth,
}

/// A condition on the choices of a bounded search. No proof rests on one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Restriction {
    /// At most one of some alternatives is chosen.
    OneChoice,
    /// Of the models that differ only in which slots they use, one is kept.
    Symmetry,
    /// Links join objects of the right classes, and meet the bounds that are built in.
    Links,
    /// Containment is a forest.
    Forest,
    /// The ranks of the objects are their document order.
    DocumentOrder,
    /// An object is in its container's document, and in one that may have its class.
    Documents,
    /// A real attribute is a finite `f64`.
    FiniteReal,
    /// A guess that what a closure follows has no cycle.
    Acyclic,
    /// The interpreter's value for an operation at one point.
    Refinement,
}

/// The axioms of a formula. It dereferences to their closed terms.
#[derive(Default)]
pub struct Axioms {
    pub(super) facts: Vec<Term>,
    /// Those that are lemmas, with their names.
    pub(super) lemmas: Vec<(Lemma, Term)>,
}

impl std::ops::Deref for Axioms {
    type Target = [Term];

    fn deref(&self) -> &[Term] {
        &self.facts
    }
}

#[cfg(test)]
impl Axioms {
    pub fn lemmas(&self) -> &[(Lemma, Term)] {
        &self.lemmas
    }
}
