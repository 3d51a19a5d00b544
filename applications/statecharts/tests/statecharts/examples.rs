//! The models in `models/`.

use crate::{events, firing, patient, replayed};
use statecharts::{Proof, Settings};

#[test]
fn the_tank_is_sealed_after_four_fills_that_make_117() {
    let suite = replayed(include_str!("../../models/tank.uml"), &patient());
    let test = firing(&suite, "exact");
    assert_eq!(events(test), ["fill", "fill", "fill", "fill", "seal"]);
    assert_eq!(
        test.steps[..4].iter().map(|step| step.arguments["amount"].as_i64().unwrap()).sum::<i64>(),
        117
    );
    assert_eq!((suite.covered.len(), suite.deadlocks.len(), suite.overlaps.len()), (7, 0, 0));
}

#[test]
fn only_an_invariant_shows_that_the_counter_never_drifts() {
    let suite = replayed(include_str!("../../models/counter.uml"), &patient());
    assert_eq!(suite.unreachable, ["drift"]);
    assert_eq!(suite.proofs["drift"], Proof::Invariant);
    assert_eq!(firing(&suite, "far").steps.iter().take_while(|step| step.event == "step").count(), 7);
    assert!(suite.undecided.is_empty());
}

#[test]
fn the_till_and_the_bank_talk() {
    for composes in [true, false] {
        let suite = replayed(include_str!("../../models/shop.uml"), &Settings { composes, ..patient() });
        assert_eq!((suite.unreachable.join(","), suite.undecided.len()), ("negative".into(), 0));
        let step = &firing(&suite, "refused").steps[0];
        assert!(step.arguments["price"].as_i64().unwrap() > 50);
        assert_eq!(step.reaction.transitions, ["ask", "charged", "short", "refused"]);
        assert!(suite.tests.iter().flat_map(events).all(|event| ["buy", "Audit"].contains(&event)));
    }
}

#[test]
fn a_large_request_deadlocks_the_handshake() {
    let suite = replayed(include_str!("../../models/handshake.uml"), &patient());
    let [deadlock] = &suite.deadlocks[..] else { panic!("{:?}", suite.deadlocks) };
    assert_eq!(
        deadlock.message,
        "nothing more can happen with `Client` in `Waiting` and `Server` in `Listening`"
    );
    assert!(deadlock.test.steps[0].arguments["size"].as_i64().unwrap() > 64);
    assert!(suite.exhaustive);
}
