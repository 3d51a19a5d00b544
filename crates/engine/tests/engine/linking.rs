//! Writes reach the target feature by feature, and piece by piece. That must not show.

use crate::items::{feature, row, run, step};
use backchain_engine::FailureKind;
use backchain_model::{Model, ObjId, Slot};

fn targets(model: &Model, owner: u32, name: &str) -> Vec<u32> {
    model.references(ObjId(owner), feature(name)).iter().map(|target| target.0).collect()
}

#[test]
fn own_values_come_before_those_of_the_opposite() {
    let rules = "def at(i: Integer): Item = Item.allInstances()->any(s | s.size = i);
        rule R { from s: Item to t: Item (
            friends <- Sequence{at(0), at(0)},
            friendOf <- if s.size = 0 then Sequence{at(4999), at(2)} else Sequence{} endif) }";
    let model = run(rules, &row(5000)).unwrap().model;
    let rest = (0..4999).filter(|&id| id != 2);
    assert_eq!(targets(&model, 0, "friendOf"), [4999, 2].into_iter().chain(rest).collect::<Vec<_>>());
    assert!((0..5000).all(|id| targets(&model, id, "friends") == [0]));
}

#[test]
fn lists_of_values_keep_the_first_of_duplicates() {
    let rules = "rule R { from s: Item to t: Item (name <- s.name, tags <- Sequence{1..90}->collect(i | s.name + i.mod(40).toString())) }";
    let model = run(rules, &row(2)).unwrap().model;
    let expected: Vec<String> = (1..=40).map(|i| format!("n1{}", i % 40)).collect();
    assert!(model.list(ObjId(1), feature("tags")).eq(expected.iter().map(|tag| Slot::String(tag))));
}

#[test]
fn each_broken_link_has_its_kind() {
    for (bindings, kind) in [
        ("parts <- Sequence{s.next, u}), u: Item (parts <- s.next", FailureKind::TwoContainers),
        ("parts <- u), u: Item (whole <- s.next", FailureKind::TwoContainers),
        ("parts <- u), u: Item (parts <- t", FailureKind::ContainmentCycle),
        ("next <- Sequence{t, u}), u: Item (size <- 1", FailureKind::TooManyValues),
        ("name <- Sequence{'a', 'b'}", FailureKind::TooManyValues),
    ] {
        let failure =
            run(&format!("rule R {{ from s: Item to t: Item ({bindings}) }}"), &row(3)).unwrap_err();
        assert_eq!((failure.kind, failure.rule.as_deref()), (kind, Some("R")), "{failure}");
    }
}

#[test]
fn two_containers_are_named() {
    let rules = "rule R { from s: Item to t: Item (parts <- u, name <- 'one'), u: Special (name <- 'child'), v: Item (parts <- u, name <- 'two') }";
    assert_eq!(
        run(rules, &row(1)).unwrap_err().message,
        "the Special 'child' would have two containers: the Item 'one' by `parts`, and the Item 'two' by `parts`"
    );
}

#[test]
fn refining_replaces_what_is_bound_and_keeps_the_rest() {
    let rules = "rule R { from s: Special to t: Special (size <- -s.size, next <- s, name <- null) }";
    let model = step(rules, true).run(&row(15_000)).unwrap().model;
    for id in 0..14_999 {
        let found = (
            model.integer(ObjId(id), feature("size")),
            targets(&model, id, "next"),
            model.string(ObjId(id), feature("name")).is_some(),
        );
        let expected = if id % 3 == 0 {
            (Some(-i64::from(id)), vec![id], false)
        } else {
            (Some(id.into()), vec![id + 1], true)
        };
        assert_eq!(found, expected);
    }
}
