//! Deep and endless recursion, and absurd nesting.

use crate::fixtures::{boxes, forest, trees, value};
use crate::macros::run_both;
use backchain::dynamic::{Chain, Limits};
use backchain::prelude::*;
use backchain::{FailureKind, Result, Value};

const LENGTH: i64 = 100_000;

/// A forest whose first tree starts a list of nodes.
fn list() -> trees::Model {
    let mut model = trees::Model::new();
    let (wood, first) = (trees::Forest::new(&mut model), trees::Node::new(&mut model));
    wood.add_trees(&mut model, first);
    (1..LENGTH).fold(first, |last, _| {
        let next = trees::Node::new(&mut model);
        last.set_next(&mut model, next);
        next
    });
    model
}

transformation! {
    Walk: trees -> boxes {
        lazy rule Step { from n: Node (n <> null) to b: Box (link <- Step(n.next)) }
        rule Start { from f: Forest to b: Crate (link <- Step(f.trees->first())) }
    }
}

#[test]
fn a_helper_walks_a_long_list() -> Result<()> {
    let (model, length) = (
        list(),
        ocl!(trees:
        def Node::length(): Integer = if next = null then 1 else next.length() + 1 endif;
        Forest.allInstances().trees.length()->sum()),
    );
    assert_eq!(length.evaluate(&model)?, Value::Integer(LENGTH));
    assert_eq!(value(&model, &length.to_string()), LENGTH.to_string());
    Ok(())
}

#[test]
fn a_lazy_rule_walks_a_long_list() -> Result<()> {
    assert_eq!(run_both::<Walk>(&list())?.len() as i64, LENGTH + 1);
    Ok(())
}

#[test]
fn endless_recursion_names_the_helper() {
    let compiled = ocl!(trees: def up(n: Integer): Integer = up(n + 1) + 1; up(0).oclIsInvalid());
    for found in
        [compiled.evaluate(&forest()).unwrap_err().to_string(), value(&forest(), &compiled.to_string())]
    {
        assert!(found.contains("`up`") && found.contains("limit"), "{found}");
    }
    let circular = value(&forest(), "def Node::far: Integer = next.far; Node.allInstances().far");
    assert!(circular.starts_with("error: ") && circular.contains("`far`"), "{circular}");
}

#[test]
fn endless_recursion_names_the_rule() {
    let failure = Chain::limited(Walk::chain().clone(), Limits::SMALL).run(&forest()).unwrap_err();
    assert_eq!(failure.kind, FailureKind::Endless);
    assert!(failure.to_string().contains("`Step`"), "{failure}");
}

/// Ways to nest an expression: what comes before, in the middle and after.
const NESTINGS: &[[&str; 3]] = &[
    ["(", "1", ")"],
    ["- ", "1", ""],
    ["not ", "true", ""],
    ["", "1", " + 1"],
    ["", "1", ".abs()"],
    ["Set{", "1", "}"],
    ["Tuple{a = ", "1", "}"],
    ["let x = 1 in ", "x", ""],
    ["if true then 1 else ", "1", " endif"],
    ["Set{1}->exists(x | ", "true", ")"],
    ["forAll { } ", "true", ""],
    ["exists { where ", "true", " }"],
];

fn nested([before, middle, after]: &[&str; 3], depth: usize) -> String {
    before.repeat(depth) + middle + &after.repeat(depth)
}

#[test]
fn absurd_nesting_is_refused_at_its_place() {
    let (model, deep_type) =
        (forest(), format!("let x: {} = null in x", nested(&["Set(", "Integer", ")"], 20_000)));
    for text in NESTINGS.iter().map(|nesting| nested(nesting, 20_000)).chain([deep_type]) {
        let found = value(&model, &text);
        assert!(found.contains("nested more than 1000 deep") && found.contains("<text>:1:"), "{found:.200}");
    }
}

#[test]
fn deep_nesting_within_the_limit_has_a_value() {
    for nesting in NESTINGS {
        let found = value(&forest(), &nested(nesting, 300));
        assert!(!found.starts_with("error"), "{nesting:?}: {found:.200}");
    }
    assert_eq!(value(&forest(), &nested(&["", "false", " or false"], 5_000)), "false");
}

#[test]
fn a_collection_that_is_too_large_is_an_error() {
    assert!(value(&forest(), "Sequence{1..9223372036854775807}->reverse()").contains("which is the limit"));
}

/// So many `let`s, each of which makes its value from the one before, which is `#`.
fn lets(first: &str, next: &str, count: usize) -> String {
    let later = (1..=count)
        .map(|index| format!("let a{index} = {} in ", next.replace('#', &format!("a{}", index - 1))));
    format!("let a0 = {first} in {}a{count}", later.collect::<String>())
}

#[test]
fn what_doubles_at_each_step_is_not_written_out() {
    let test = format!("Node.allInstances()->select(x | {} = 30)->size()", lets("x.size", "#.max(#)", 60));
    assert_eq!(value(&forest(), &test), "1");
    let calls = format!("Sequence{{'a'}}->collect({})->size()", nested(&["concat(", "'b'", ")"], 60));
    assert_eq!(value(&forest(), &calls), "1");
    for next in ["Tuple{x = #, y = #}".into(), nested(&["Set{", "#", "}"], 100)] {
        assert!(value(&forest(), &lets("1", &next, 60)).contains("the type of this has more than"));
    }
}
