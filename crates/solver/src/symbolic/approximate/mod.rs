//! The encoding over all sizes. What is not first-order becomes a new function, which records its
//! [meaning](crate::formula::Meaning), with only [lemmas](crate::formula::Lemma) that this meaning satisfies.
//! So the formula is true wherever the constraint is, and `unsat` is a proof.

#![deny(clippy::wildcard_enum_match_arm)]

mod closure;
mod counting;
mod picks;
mod rounding;
pub(crate) mod sites;
mod unknown;

use super::encoding::Walk;
use super::families::Aggregate;
use super::{Call, Encoding, Env, Evaluator};
use crate::formula::{Aspect, Function, Sort, TRUE, Term};
use crate::universe::{Unbounded, Universe};
use crate::value::{Collection, Item, Sym};
use backchain_lang::core::{DefId, Expr, Kind, Op, Type};
use backchain_model::{FeatureId, Schema};
use hashbrown::HashMap;
use sites::Subject;

/// A model has fewer objects than this, and a collection fewer elements.
const OBJECTS: i128 = i32::MAX as i128;

/// The levels to which a recursion is unrolled, before its result is left unknown.
const UNROLLED: usize = 2;

pub(crate) struct Approximate {
    /// How many elements of a count get a name.
    named: usize,
    /// Whether to leave out the lemmas that seldom help.
    is_lean: bool,
    counts: counting::Counts,
    pub sites: sites::Sites,
    rounding: Option<Function>,
    /// The number of each bag of recursive calls that have been under way together.
    nestings: HashMap<Vec<DefId>, usize>,
}

impl Approximate {
    /// One that ties a count to its elements up to a size of `named`, which is at least 1.
    pub fn new(named: usize, is_lean: bool) -> Approximate {
        Approximate {
            named,
            is_lean,
            counts: Default::default(),
            sites: Default::default(),
            rounding: None,
            nestings: HashMap::new(),
        }
    }
}

/// Whether every object of a static type has a feature.
fn is_sure_to_have(schema: &Schema, ty: &Type, feature: FeatureId) -> bool {
    matches!(ty, Type::Object(_, Some(class)) if schema.has_feature(*class, feature))
}

impl Evaluator<'_, Approximate> {
    /// A formula that is true wherever a constraint is.
    pub fn holds(&mut self, constraint: &Expr, env: &mut Env) -> Term {
        self.is_true(constraint, env)
    }
}

impl Encoding for Approximate {
    type Universe = Unbounded;

    const SPLITS_RECURSION: bool = false;

    fn shortcut(_: &mut Evaluator<'_, Self>, _: &Expr, _: &mut Env) -> Option<Sym> {
        None
    }

    fn unknown(evaluator: &mut Evaluator<'_, Self>, expr: &Expr, operands: Option<&[Sym]>, env: &Env) -> Sym {
        evaluator.unknown_node(expr, operands, env)
    }

    fn unknown_test(
        evaluator: &mut Evaluator<'_, Self>,
        values: &[Sym],
        test: &dyn Fn(&[Expr]) -> Expr,
    ) -> Term {
        let site = evaluator.question(values, test, Subject::None);
        evaluator.aspect(&site, Aspect::Value, Sort::Bool, None)
    }

    fn identified(evaluator: &mut Evaluator<'_, Self>, value: Sym, expr: &Expr, env: &Env) -> Sym {
        if !evaluator.values.lacks_identity(value) {
            return value;
        }
        let occurrence = evaluator.occurrence(expr, env, Subject::None);
        let site = evaluator.own_site(occurrence);
        let identity = evaluator.aspect(&site, Aspect::Whole, Sort::Int, None);
        evaluator.values.identified(value, identity)
    }

    /// A proof does not rest on knowing which orders are observed.
    fn keeps_order(&self, _: &Expr) -> bool {
        true
    }

    fn keeps_repeats(&self, _: &Expr) -> bool {
        true
    }

    fn has_feature(evaluator: &mut Evaluator<'_, Self>, object: Term, ty: &Type, feature: FeatureId) -> Term {
        let Evaluator { universe, values, schema, .. } = evaluator;
        if is_sure_to_have(schema, ty, feature) {
            TRUE
        } else {
            universe.is_of(values, object, Some(schema[feature].owner), false)
        }
    }

    fn long_range(evaluator: &mut Evaluator<'_, Self>, low: Term, high: Term, _: i128) -> Collection {
        let values = &mut evaluator.values;
        let variable = values.variable(Sort::Int);
        let (guard, value) = (values.between(low, variable, high), values.plain(variable));
        Collection::unlisted(Kind::Sequence, [Item { variables: vec![variable], guard, value }])
    }

    /// Under one number, each recursion is unrolled equally far.
    fn nesting(&mut self, open: &[DefId]) -> usize {
        let (mut open, next) = (open.to_vec(), self.nestings.len());
        open.sort_by_key(|def| def.index());
        *self.nestings.entry(open).or_insert(next)
    }

    fn deep_call(
        evaluator: &mut Evaluator<'_, Self>,
        id: DefId,
        arguments: &[Sym],
        depth: usize,
    ) -> Option<Sym> {
        (depth >= UNROLLED).then(|| evaluator.unknown_call(id, arguments))
    }

    fn derived_call(_: &mut Evaluator<'_, Self>, _: &Call) -> Option<(Sym, Term)> {
        None
    }

    fn closure(
        evaluator: &mut Evaluator<'_, Self>,
        expr: &Expr,
        walk: &Walk<'_>,
        start: &[Item],
        env: &mut Env,
    ) -> Option<(Collection, Term)> {
        evaluator.related(expr, walk, start, env)
    }

    fn count(evaluator: &mut Evaluator<'_, Self>, all: &Collection, only: Option<Sym>) -> Term {
        evaluator.counted(all, only)
    }

    fn pick(evaluator: &mut Evaluator<'_, Self>, expr: &Expr, all: &Collection, env: &Env) -> Option<Sym> {
        Some(evaluator.picked(expr, all, env).1)
    }

    fn aggregate(
        evaluator: &mut Evaluator<'_, Self>,
        expr: &Expr,
        op: Aggregate,
        all: &Collection,
        env: &Env,
    ) -> Option<Sym> {
        Some(evaluator.aggregated(expr, op, all, env))
    }

    fn rounded(evaluator: &mut Evaluator<'_, Self>, exact: Term, operands: &[Term]) -> Term {
        evaluator.nearest(exact, operands)
    }

    fn on_plain(_: &mut Evaluator<'_, Self>, _: Op, _: &[Term]) -> Option<Sym> {
        None
    }
}
