//! Holds each rewrite of the simplifier, and each fact that it infers, to the interpreter, with no solver.
//!
//! The expressions are every filling of some [`patterns`], and every pair of operations alone and under
//! `let`, `if` and a quantifier. Each is tried on the models of one or two objects that differ in what it
//! reads. A seeded slice is tried unless `BACKCHAIN_CASES` is at least the size of a space.

mod choices;
mod pairs;
mod patterns;
mod world;

use crate::cases::Checked;
use backchain_backward::Assume;
use backchain_backward::inspection::{Facts, Inspection, Rewrite};
use backchain_engine::{Program, Value};
use backchain_generator::seeds;
use backchain_lang::core::{Expr, ExprKind, Op, Query, Side, Type};
use backchain_lang::print;
use backchain_properties::evaluate_distrusting;
use std::collections::BTreeSet;
use world::World;

/// Whether a value is one that some facts allow.
fn meets(value: &Value, facts: Facts) -> bool {
    let is_within = |number: i128, (low, high)| (low..=high).contains(&number);
    let is_in_range =
        |value: &Value| !matches!(value, Value::Integer(n) if !is_within((*n).into(), facts.range));
    match value {
        Value::Invalid => facts.may_be_invalid,
        Value::Null => facts.may_be_null,
        Value::Collection(_, elements) => {
            is_within(elements.len() as i128, facts.size)
                && elements.iter().all(is_in_range)
                && (facts.may_hold_null || !elements.contains(&Value::Null))
        }
        _ => is_in_range(value),
    }
}

/// Whether two values are the same, or with `wanted` are that truth value together.
fn agree(a: &Value, b: &Value, wanted: Option<bool>) -> bool {
    match (wanted.map(Value::Boolean), a, b) {
        (Some(wanted), ..) => (*a == wanted) == (*b == wanted),
        (None, Value::Real(a), Value::Real(b)) => a.to_bits() == b.to_bits(),
        _ => a == b,
    }
}

/// What a run of the check has met.
#[derive(Default)]
struct Tally {
    expressions: usize,
    evaluations: usize,
    entailments: usize,
    rewrites: BTreeSet<Rewrite>,
    faults: Vec<String>,
}

impl Tally {
    fn check(&mut self, world: &mut World, expr: &Expr) {
        let query = world.query.with_body(expr.clone());
        self.expressions += 1;
        for assume in world.assumptions(&query) {
            let outcome = self.check_assuming(world, &query, assume);
            let text = || print::expression(&query, &query.body);
            self.faults
                .extend(outcome.err().map(|fault| format!("{}, assuming {assume:?}\n{fault}", text())));
        }
    }

    fn check_assuming(&mut self, world: &mut World, query: &Query, assume: Assume) -> Checked {
        let (recursive, object, original) = (query.defs.recursive(), world.object.clone(), &query.body);
        let mut inspection = Inspection::new(query, &recursive, &object, assume);
        if query.nodes().any(|node| matches!(node.kind(), ExprKind::Loop(..))) {
            inspection.assume(&world.invariant);
        }
        let wants =
            if *original.ty() == Type::Boolean { &[None, Some(true), Some(false)][..] } else { &[None] };
        let mut results: Vec<(Option<bool>, Expr, String)> = Vec::new();
        for &wanted in wants {
            let Some(simplified) = inspection.simplified(original, wanted) else { continue };
            let is_changed = !simplified.expr.is_like(original);
            if is_changed && simplified.rewrites.is_empty() {
                return Err(format!("no named rewrite gives {}", print::expression(query, &simplified.expr)));
            } else if results
                .first()
                .is_none_or(|first| first.0.is_some() || !first.1.is_like(&simplified.expr))
            {
                results.push((wanted, simplified.expr, format!("{:?}", simplified.rewrites)));
            }
            self.rewrites.extend(simplified.rewrites.into_iter().filter(|_| is_changed));
        }
        let facts = inspection.facts(original);
        let entailed = original.as_op(Op::Implies).filter(|sides| inspection.entails(&sides[0], &sides[1]));
        self.entailments += usize::from(entailed.is_some());
        let all = [original]
            .into_iter()
            .chain(results.iter().map(|result| &result.1))
            .chain(entailed.into_iter().flatten());
        let bodies: Vec<_> = all.map(|expr| (vec![object.clone()], expr.clone())).collect();
        let program = Program::several(query, &bodies);
        for model in world.models(query, assume) {
            for each in model.objects() {
                let argument = Value::Object(Side::Source, each);
                let values = program.with(model, None, |evaluator| {
                    let values = (0..bodies.len())
                        .map(|index| evaluator.value(index, std::slice::from_ref(&argument)));
                    values.collect::<Result<Vec<_>, _>>()
                });
                let values = values.and_then(|values| values).map_err(|failure| failure.to_string())?;
                let (expected, fault) = (&values[0], |what: String| {
                    Err(format!("is {} for {argument}, {what}\n{model:?}", values[0]))
                });
                self.evaluations += 1;
                if !meets(expected, facts) {
                    return fault(format!("against {facts:?}"));
                } else if entailed.is_some()
                    && values[bodies.len() - 2].is_true()
                    && !values[bodies.len() - 1].is_true()
                {
                    return fault("and one side is said to entail the other".into());
                }
                for ((wanted, result, rewrites), found) in results.iter().zip(&values[1..]) {
                    let shown =
                        || format!("{} (for {wanted:?}, by {rewrites})", print::expression(query, result));
                    if !agree(expected, found, *wanted) {
                        return fault(format!("but {} is {found}", shown()));
                    }
                    // The solver trusts static types, so nothing may depend on a node whose type is wrong.
                    let distrusted = evaluate_distrusting(query, model, (&object, &argument), result);
                    if distrusted.iter().any(|found| !agree(expected, found, *wanted)) {
                        return fault(format!("but {} rests on a wrong static type", shown()));
                    }
                }
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Tally {
        println!("{} expressions, {} evaluations", self.expressions, self.evaluations);
        self.faults.sort_by_key(String::len);
        let shortest = self.faults[..self.faults.len().min(6)].join("\n\n");
        assert!(
            self.faults.is_empty(),
            "{} expressions fail. The shortest are:\n{shortest}",
            self.faults.len()
        );
        self
    }
}

#[test]
fn each_rewrite_and_each_fact_agrees_with_the_interpreter() {
    let (cases, mut tally) = (seeds(24), Tally::default());
    let mut world = World::new(cases.clone().count() / 3);
    let fillers = patterns::Fillers::new(&world);
    for pattern in patterns::all() {
        let (before, template) = (tally.expressions, fillers.template(&world, pattern));
        choices::explore(
            cases.clone(),
            |choices| template.filled(choices),
            |expr| tally.check(&mut world, &expr),
        );
        assert!(tally.expressions > before, "nothing fills {pattern}");
    }
    let tally = tally.finish();
    let missed: Vec<_> = Rewrite::ALL.iter().filter(|rewrite| !tally.rewrites.contains(rewrite)).collect();
    assert!(missed.is_empty(), "no pattern leads to {missed:?}");
    assert!(tally.entailments > 0);
}

#[test]
fn each_pair_of_operations_keeps_its_value() {
    let (cases, mut tally) = (seeds(1500), Tally::default());
    let mut world = World::new(cases.clone().count() / 250);
    let pairs = pairs::Pairs::new(&world);
    choices::explore(cases, |choices| pairs.build(choices), |expr| tally.check(&mut world, &expr));
    tally.finish();
}
