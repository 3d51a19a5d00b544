//! The symbolic back end: turns a constraint on a [universe](crate::universe) into a formula.
//!
//! Over a bounded universe the formula is exact, within the bounds that the evaluator notes. Over all
//! sizes it may also be true where the constraint is not, but never the other way round: what is not
//! first-order becomes a fresh function, with only axioms that the real value satisfies.

mod closure;
mod collections;
mod counting;
mod expression;
mod loops;
mod observed;
mod opaque;
mod ordered;
mod scalars;
mod witness;

pub(crate) use observed::Observed;

use crate::formula::{Control, FALSE, T};
use crate::universe::Universe;
use crate::value::{Sym, Values};
use backchain_lang::core::{DefId, Definitions, Expr, Variable};
use backchain_model::Schema;
use hashbrown::HashMap;
use std::rc::Rc;

pub(crate) const TOO_LARGE: &str = "the formula would be too large";

/// The values of the variables in scope.
pub(crate) type Env = Vec<(Variable, Sym)>;

/// How far the evaluator goes.
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    /// The depth of recursion, and the length of a range or a list that nothing else bounds.
    pub depth: usize,
    /// The terms that it may make.
    pub terms: usize,
    /// Whether to take what a `closure` follows to be acyclic, which is quick and incomplete.
    pub assumes_acyclic: bool,
    /// Whether a quantifier over very many candidates may choose one instead of listing them.
    pub uses_witnesses: bool,
    /// How deep in each other the joins of very many objects may be, in the derivation of a witness.
    pub joins: usize,
    /// The greatest size that a count over all sizes is tied to its elements at.
    pub counts: usize,
    /// Whether to leave out the lemmas that seldom help.
    pub is_lean: bool,
}

/// What the evaluation has had to leave out, or to take on trust.
#[derive(Clone, Default)]
pub(crate) struct Notes {
    /// Why the formula is of no use.
    failure: Option<String>,
    /// Whether the constraint must be evaluated again without witnesses.
    needs_listing: bool,
    pub has_cut_depth: bool,
    /// Whether a witness leaves out some joins. The formula is then only a guess.
    pub has_cut_joins: bool,
    pub has_exact_reals: bool,
    /// Whether the text of a real is read, which shows the sign of a zero.
    pub spells_reals: bool,
    /// The operations that were over-approximated.
    pub approximated: Vec<String>,
}

pub(crate) struct Evaluator<'a> {
    pub values: Values,
    pub universe: Box<dyn Universe + 'a>,
    schema: &'a Schema,
    defs: &'a Definitions,
    recursive: Vec<bool>,
    observed: &'a Observed,
    pub bounds: Bounds,
    control: &'a Control,
    steps: usize,
    /// Whether evaluation so far goes beyond the depth.
    stuck: T,
    /// Under which the evaluation has got here, from the operands of the innermost strict node.
    conditions: Vec<T>,
    /// The recursive calls that are under way.
    open: Vec<(DefId, Vec<Sym>)>,
    calls: HashMap<(DefId, Vec<Sym>, usize), (Sym, T)>,
    /// The value of each loop, by its address and the values of its free variables.
    loops: HashMap<(usize, Vec<Sym>, usize), (Sym, T)>,
    free: HashMap<usize, Rc<[Variable]>>,
    graphs: closure::Graphs,
    counts: counting::Counts,
    pub opaque: opaque::Opaque,
    witnesses: witness::Witnesses,
    pub notes: Notes,
}

impl<'a> Evaluator<'a> {
    pub fn new(
        mut values: Values,
        universe: Box<dyn Universe + 'a>,
        schema: &'a Schema,
        defs: &'a Definitions,
        observed: &'a Observed,
        bounds: Bounds,
        control: &'a Control,
    ) -> Self {
        values.room = bounds.terms;
        Evaluator {
            values,
            universe,
            schema,
            defs,
            recursive: defs.recursive(),
            observed,
            bounds,
            control,
            steps: 0,
            stuck: FALSE,
            conditions: Vec::new(),
            open: Vec::new(),
            calls: HashMap::new(),
            loops: HashMap::new(),
            free: HashMap::new(),
            graphs: Default::default(),
            counts: Default::default(),
            opaque: Default::default(),
            witnesses: Default::default(),
            notes: Notes::default(),
        }
    }

    /// The formula that says that a constraint is `true`, and evaluates within the depth.
    pub fn holds(&mut self, constraint: &Expr, env: &mut Env) -> T {
        let pending = self.opaque.len();
        let (value, stuck) = self.apart(|evaluator| evaluator.expr(constraint, env));
        if std::mem::take(&mut self.notes.needs_listing) {
            // What was worked out after it gave up is of no use.
            (self.calls, self.loops, self.graphs.steps, self.values.equalities, self.witnesses) =
                Default::default();
            self.opaque.truncate(pending);
            self.bounds.uses_witnesses = false;
            return self.holds(constraint, env);
        }
        let holds = self.values.is(value, true);
        self.values.and_not(holds, stuck)
    }

    fn is_bounded(&self) -> bool {
        self.universe.is_bounded()
    }

    /// Counts a step, and says whether to give up.
    fn is_over(&mut self) -> bool {
        self.steps += 1;
        self.values.is_outgrown |= !self.values.fits(0) || self.steps > 10 * self.bounds.terms;
        if self.steps.is_multiple_of(256) && self.notes.failure.is_none() {
            self.notes.failure = self.control.stop();
        }
        self.notes.failure.is_some() || self.values.is_outgrown || self.notes.needs_listing
    }

    /// Why it gave up, if it did. Its formulas then mean nothing.
    pub fn outcome(&self) -> Result<(), String> {
        let too_large = self.values.is_outgrown.then(|| TOO_LARGE.into());
        self.notes.failure.clone().or(too_large).map_or(Ok(()), Err)
    }

    /// Evaluates something, and gives separately where that goes beyond the depth.
    fn apart<R>(&mut self, evaluate: impl FnOnce(&mut Self) -> R) -> (R, T) {
        let outer = std::mem::replace(&mut self.stuck, FALSE);
        let result = evaluate(self);
        (result, std::mem::replace(&mut self.stuck, outer))
    }

    /// Evaluates something that a concrete evaluation reaches only under a condition.
    fn when<R>(&mut self, condition: T, evaluate: impl FnOnce(&mut Self) -> R) -> R {
        self.conditions.push(condition);
        let (result, stuck) = self.apart(evaluate);
        self.conditions.pop();
        if stuck != FALSE {
            let stuck = self.values.and(condition, stuck);
            self.stuck = self.values.or(self.stuck, stuck);
        }
        result
    }

    /// Leaves out of the scope the models in which evaluation gets here with a condition true.
    fn cut(&mut self, condition: T) {
        self.notes.has_cut_depth |= condition != FALSE;
        self.notes.needs_listing |= condition != FALSE && self.witnesses.is_choosing();
        self.stuck = self.values.or(self.stuck, condition);
    }
}
