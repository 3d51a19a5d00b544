//! Leaves out of a precondition the checks that every valid input passes, which only lengthen it.

use super::claim::Condition;
use super::{Inputs, Settings};
use crate::Result;
use crate::dynamic::{Limits, Query};
use backchain_lang::core::{Expr, ExprKind, Op};
use rayon::prelude::*;

/// A constraint with more conjuncts than this is left as it is, since nobody would read it.
const CONJUNCTS: usize = 120;

/// The share of the usual effort that each conjunct gets.
const EFFORT: f64 = 0.02;

impl Inputs {
    /// A conjunction without the conjuncts that are quickly proved of all these inputs.
    pub fn without_implied(&self, whole: &Query) -> Result<Query> {
        let conjuncts = whole.body.operands_of(Op::And);
        if conjuncts.len() > CONJUNCTS || whole.body.as_literal().is_some() {
            return Ok(whole.clone());
        }
        let (settings, samples) = (self.finder.settings(), self.samples([]));
        let brief = Settings { effort: settings.effort * EFFORT, ..settings };
        let finder = self.finder.clone().with(brief).or_empty().sampled_by_caller();
        // The prover takes each recursion to end, which is not known here.
        let recursive = whole.defs.recursive();
        let is_recursion =
            |node: &Expr| matches!(node.kind(), ExprKind::Call(def, _) if recursive[def.index()]);
        let recurring = whole.defs.reaching(is_recursion);
        let kept = conjuncts.into_par_iter().map(|conjunct| {
            let own = whole.with_body(conjunct.clone());
            let condition = Condition::new(&own);
            let is_implied = !conjunct.reaches(&recurring, is_recursion)
                && samples
                    .models()
                    .iter()
                    .all(|input| condition.holds(input, None, Limits::SAMPLE) == Ok(true))
                && finder.clone().require("a failing run", &own.negated()).refute()?.is_ok();
            Ok((!is_implied).then(|| conjunct.clone()))
        });
        let kept: Vec<Option<Expr>> = kept.collect::<Result<_>>()?;
        Ok(whole.with_body(Expr::all(kept.into_iter().flatten())))
    }
}
