//! What would run for ever stops, and honest work does not.

use crate::items::{program, row, step, value};
use backchain_engine::{FailureKind, Limits, Value};

const TIGHT: Limits = Limits { work: 20_000, ..Limits::SMALL };

#[test]
fn endless_queries_run_out_of_work() {
    for query in [
        "Sequence{1..999}->forAll(a, b, c, d | a + b + c + d > 0)",
        "Sequence{1..999}->exists(a, b, c, d | (a.div(0) > b + c + d).oclIsInvalid() = false)",
        "let s = Sequence{1..999} in s->collect(a | s->collect(b | s->select(c | c > a + b)->size())->sum())",
        "let s = Sequence{1..999} in s->iterate(a; x: Integer = 0 | s->iterate(b; y: Integer = x | s->iterate(c; z: Integer = y | z + 1)))",
        "Set{1}->closure(i | i + 1)",
        "def tree(n: Integer): Boolean = n > 1000000000000000 or tree(2 * n) and tree(2 * n + 1); tree(1)",
        "Sequence{1..999}->forAll(a, b, c, d | a + b + c + d > 0).oclIsInvalid()",
    ] {
        let failure = program(query).limited(TIGHT).evaluate(&row(0)).unwrap_err();
        assert_eq!(failure.kind, FailureKind::Resource, "{query}");
        assert!(failure.message.contains("20000 turns"), "{failure}");
    }
}

#[test]
fn endless_runs_run_out_of_work() {
    for rules in [
        "rule R { from a: Item, b: Item, c: Item, d: Item, e: Item (a.size + b.size + c.size + d.size + e.size < 0) to t: Item }",
        "rule R { from s: Item to t: distinct Item foreach (each in Item.allInstances()) }",
        "rule R { from s: Item to t: Item (parts <- thisModule.Tree(60)) }
        lazy rule Tree { from n: Integer (n > 0) to t: Item (parts <- Sequence{thisModule.Tree(n - 1), thisModule.Tree(n - 1)}) }",
    ] {
        let failure = step(rules, false).limited(TIGHT).run(&row(200)).unwrap_err();
        assert!(failure.kind == FailureKind::Resource && failure.message.contains("20000 turns"), "{failure}");
    }
}

#[test]
fn a_cached_helper_that_never_ends_is_named() {
    let query = "def f(n: Integer): Integer = f(n); f(1)";
    let failure = program(query).evaluate(&row(0)).unwrap_err();
    assert!(failure.message.starts_with("`f` never ends"), "{failure}");
}

#[test]
fn each_value_of_a_session_has_its_own_allowance() {
    let sum = program("Sequence{1..5000}->iterate(i; sum: Integer = 0 | sum + i)").limited(TIGHT);
    let values = sum.with(&row(0), None, |evaluator| [(); 9].map(|()| evaluator.value(0, &[]))).unwrap();
    assert!(values.iter().all(|each| *each == Ok(Value::Integer(5000 * 5001 / 2))));
}

#[test]
fn a_long_walk_is_within_the_default_limits() {
    let query = "def length(i: Item): Integer = if i.next = null then 1 else length(i.next) + 1 endif;
        length(Item.allInstances()->asSequence()->first())";
    assert_eq!(value(query, &row(100_000)), Value::Integer(100_000));
}
