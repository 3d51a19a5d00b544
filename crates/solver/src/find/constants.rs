//! The numbers that steer the search and the prover. They decide how soon an answer comes, or whether one does,
//! and never which answer it is. `--effort` scales the limits on work and on size.

// Scopes.

/// How many levels, counted from the first, are small. Most questions have a model at one of those, or none at all.
pub const SMALL_LEVELS: usize = 2;

/// Up to so many objects of a kind, every link is allowed from the start, since the formula is small anyway.
pub const SMALL: usize = 8;

/// From so many slots, links are first kept to narrow bands, since the possible links grow with their square.
pub const BANDED: usize = 20;

/// The most slots of a universe. More would not fit in a formula, even with the narrowest band.
pub const SLOTS: usize = 20_000;

/// The most strings that are derived from those of a partial model. Each is one more case for every string attribute.
pub const BUILT: usize = 200;

// Concrete models.

/// The most objects of a model that is grown, which keeps it within a few gigabytes.
pub const GROWN: usize = 5_000_000;

/// How often a large model is begun.
pub const GROWTHS: u64 = 3;

/// Beyond so many objects, the solver's search is not tried where no model could be grown.
pub const SEARCHED: usize = 1_000;

/// Up to that size, a beginning gets so many turns of the interpreter, and as many again for each 100 objects. The
/// solver then has time left.
pub const GROWTH: usize = 3_000_000;

/// Up to so many objects the solver is mostly quick, so only a brief try at growing comes before it.
pub const SOLVED_FIRST: usize = 500;

/// The turns of the interpreter that a brief try gets for each object, and for 20 more. Most metamodels need far fewer.
pub const BRIEF_GROWTH: usize = 15_000;

/// The most objects of a model in the guided search. A partial model with more is completed by growing it.
pub const CLIMBED: usize = 100;

/// After so many models that come no nearer, the guided search ends.
pub const CLIMB: usize = 400;

/// How often a model is steered to the constraints before that search. The last two tries go on for twice and four times as long.
pub const STEERINGS: usize = 6;

/// The most nodes of a constraint that guides that search. Each part that a repair looks at has to be planned.
pub const HINT: usize = 2_000;

// Formulas.

/// The most terms of a bounded formula, which keeps it within memory.
pub const BOUNDED_TERMS: usize = 3_000_000;

/// The most terms of a formula for all sizes. It is lower, since each term may start instances of a quantifier.
pub const UNBOUNDED_TERMS: usize = 400_000;

/// The same for the first try, which the search waits for. Z3 takes seconds to read more, and counts that as no work.
pub const FIRST_TERMS: usize = 50_000;

/// The same where a recursion is unrolled, which nests hundreds of quantifiers. Z3 then takes minutes to infer their
/// triggers, and neither counts that as work nor can be interrupted in it. A low effort does not lower this one.
pub const UNROLLED_TERMS: usize = 10_000;

/// From so many nodes, with those of each call, a fact is heavy: it joins the formula only once a model breaks it.
pub const HEAVY: usize = 150;

/// So many constraints on all objects are heavy together, since each is copied for every slot.
pub const MANY: usize = 6;

/// From so many facts, finding those that conflict costs less than a proof from all of them.
pub const CROWDED: usize = 40;

/// From so many computed numbers, it pays for Z3 to track which atoms matter.
pub const SUMS: usize = 20;

// Work. It is counted in Z3's own units, so that a slow machine gives the answer of a fast one.

/// The work that one check may take, whatever its formula.
pub const WORK: usize = 3_000_000;

/// What each term adds to that, since Z3 spends work on taking a formula in.
pub const WORK_PER_TERM: usize = 300;

/// The share of the usual work in a brief pass. The audit is one, and runs before every proof.
pub const BRIEF: f64 = 0.05;

/// The share for a model with objects, once the empty model is in hand as an answer.
pub const BEYOND_EMPTY: f64 = 0.1;

/// The share for a try with a palette, which is quick if it works at all.
pub const WITH_PALETTE: f64 = 0.125;

/// The same for a formula with Skolem witnesses, where free values seldom succeed instead.
pub const WITH_PALETTE_AND_WITNESSES: f64 = 0.5;

/// The most rounds of refinement lemmas. An operation with many points could otherwise be refined for ever.
pub const REFINEMENTS: usize = 300;

/// The most models that fail replay and give no lemma. Blocking one rules out too little to go on for long.
pub const BLOCKS: usize = 12;

/// After so many known shapes in a row, an enumeration takes a size to have no more that are cheap to reach.
pub const REPEATS: usize = 12;

// Minimising.

/// Up to so many objects, a model is made as small and as readable as it can be. Few people read a larger one.
pub const POLISHED: usize = 24;

/// Up to so many objects, their number is minimised, which takes a check for each halving.
pub const MINIMISED: usize = 200;

/// The checks that may be spent on readable values. In the first half a conflict costs one preference, and then all.
pub const READABLE_CHECKS: usize = 16;

// Induction.

/// The work for one guess at what a helper or a fold guarantees. A true one takes far less.
pub const STEP_WORK: usize = 300_000;

/// The most helpers and folds of one question about which guesses are made.
pub const SUBJECTS: usize = 16;

/// The most nodes of the facts that an induction assumes.
pub const CONTEXT: usize = 800;

/// How many random models the guesses are tried on.
pub const GUESS_MODELS: usize = 40;
