//! Symbolic evaluation against concrete evaluation, on one given model at a time.

use crate::tally::{Ending, Tally, WRONG, brief};
use backchain_engine::{Limits, Program};
use backchain_generator::{Generator, Options};
use backchain_lang::core::{Expr, Metamodel, Op, Query};
use backchain_model::{Format, Model};
use backchain_solver::{Extent, Finder, Outcome, Settings, description};
use std::sync::Arc;

/// Four constraints of which exactly one holds: that another is true, false, null or invalid.
fn values(constraint: &Query) -> [Query; 4] {
    let body = || constraint.body.clone();
    let is_invalid = || body().then(Op::IsInvalid);
    let is_null = is_invalid().then(Op::Not).with(Op::And, body().with(Op::Equal, Expr::null()));
    [body(), body().then(Op::Not), is_null, is_invalid()].map(|body| Query { body, ..constraint.clone() })
}

/// The question whose only answer is a model, up to the order of its roots.
fn pinned(metamodel: &Arc<Metamodel>, model: &Model) -> Finder {
    let finder = Finder::new(metamodel).with(brief()).or_empty().rough();
    let counted = metamodel
        .schema
        .classes()
        .fold(finder, |finder, class| finder.scope(class, 0..=model.instances(class).len()));
    counted.completing(model.clone(), Extent::Whole)
}

/// For each value that a random constraint may have on a random model, asks the solver, and is told
/// whether it does have it.
fn compare(
    seed: u64,
    options: Options,
    ask: impl Fn(&Arc<Metamodel>, &Model, &Query, bool) -> (&'static str, String),
) -> Vec<Ending> {
    let mut generator = Generator::new(seed, options);
    let metamodel = generator.metamodel("m");
    let (constraint, model) =
        (generator.constraint(&metamodel.checked), generator.model(&metamodel.checked, 4));
    let endings = values(&constraint.checked).into_iter().enumerate().filter_map(|(index, query)| {
        let holds = Program::new(&query).limited(Limits::SMALL).holds(&model).ok()?;
        let (heading, answer) = ask(&metamodel.checked, &model, &query, holds);
        let (value, xmi) = (["true", "false", "null", "invalid"][index], model.to_text(Format::Xmi).ok()?);
        Some((
            heading.into(),
            format!("{answer}\n{}\n{}\nis {value}: {holds}\n{xmi}", metamodel.text, constraint.text),
        ))
    });
    endings.collect()
}

fn bounded(seed: u64, options: Options) -> Vec<Ending> {
    compare(seed, options, |metamodel, model, query, holds| {
        let outcome = pinned(metamodel, model).require("it", query).find().unwrap();
        let is_cut = |bound: &String| bound.contains("recursions") || bound.contains("rounding");
        let heading = match &outcome {
            Outcome::Unknown(_) => "undecided",
            Outcome::NoneWithin(scope) if holds && scope.bounds.iter().any(is_cut) => "beyond a stated bound",
            Outcome::NoneWithin(_) | Outcome::Impossible if holds => WRONG,
            _ => "agreed",
        };
        (heading, outcome.to_string())
    })
}

/// The model is described by a constraint, so that the prover's objects are quantified.
fn unbounded(seed: u64, options: Options) -> Vec<Ending> {
    compare(seed, options, |metamodel, model, query, holds| {
        let whole = description(&metamodel.schema, model, Extent::Whole);
        let finder = Finder::new(metamodel).with(brief()).require("the model", &whole).require("it", query);
        match (finder.refute_unaudited().unwrap(), holds) {
            (Ok(()), true) => (WRONG, "refuted".into()),
            (Err(why), false) => ("unproved", why),
            _ => ("agreed", String::new()),
        }
    })
}

#[test]
fn the_finder_gives_first_order_constraints_their_concrete_values() {
    assert!(Tally::of(10, |seed| bounded(seed, Options::FIRST_ORDER)).share("agreed") > 0.99);
}

#[test]
fn the_finder_gives_any_constraint_its_concrete_value() {
    assert!(Tally::of(15, |seed| bounded(seed, Options::ALL)).share("agreed") > 0.95);
}

#[test]
fn the_prover_refutes_no_first_order_constraint_that_holds() {
    assert!(Tally::of(10, |seed| unbounded(seed, Options::FIRST_ORDER)).share("agreed") > 0.9);
}

#[test]
fn the_prover_refutes_no_constraint_that_holds() {
    assert!(Tally::of(15, |seed| unbounded(seed, Options::ALL)).share("agreed") > 0.6);
}

#[test]
fn no_lemma_contradicts_what_is_true_of_a_graph() {
    Tally::of(3, |seed| {
        let (metamodel, constraint, model) = Generator::new(seed, Options::ALL).true_of_a_graph();
        let finder = Finder::new(&metamodel.checked).with(Settings { effort: 0.05, ..brief() });
        let alone = finder.require("it", &constraint.checked);
        let whole = description(&metamodel.checked.schema, &model, Extent::Whole);
        let endings = [alone.clone(), alone.require("the model", &whole)].map(|finder| {
            let heading = if finder.refute_unaudited().unwrap().is_ok() { WRONG } else { "agreed" };
            (heading.into(), format!("{}\n{}", constraint.text, model.to_text(Format::Xmi).unwrap()))
        });
        endings.into()
    });
}
