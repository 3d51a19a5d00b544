//! Mailboxes, calls and components.

use crate::{events, firing, load, patient, replayed, sketch, system};
use serde_json::json;
use statecharts::translation::chart::Policy;
use statecharts::{Mailboxes, Settings};

const BURST: &str =
    "signal One \n signal Two \n signal Three \n class M \n operation burst \n initial i \n state A
    go begin i A \n stay all A A | burst | | send One; send Two; send Three;
    stay one A A | One \n stay two A A | Two \n stay three A A | Three";

fn order(sketch: &str, policy: Policy, ranks: &[(&str, u32)]) -> String {
    let ranks = ranks.iter().map(|&(event, rank)| (event.into(), rank)).collect();
    let system = load(&sketch::xml(sketch), &Mailboxes { policy, ranks, ..Mailboxes::default() }).unwrap();
    system.run(&[("M", "burst", vec![])]).unwrap().steps[0].reaction.transitions[1..].join(" ")
}

#[test]
fn the_policy_orders_the_mail() {
    let ranks = [("Three", 1), ("Two", 2)];
    assert_eq!(order(BURST, Policy::Fifo, &ranks), "one two three");
    assert_eq!(order(BURST, Policy::Priority, &ranks), "three two one");
    // `One` is due at 5. `Three` is sent a step later, so its 4 is due at 5 too, and it is second.
    let late = BURST.replace("send Three;", "").replace("A | Two", "A | Two | | send Three;");
    let ranks = [("One", 5), ("Two", 1), ("Three", 4)];
    assert_eq!(order(&late, Policy::Priority, &ranks), "two three one");
    assert_eq!(order(&late, Policy::Deadline, &ranks), "two one three");
}

#[test]
fn a_full_mailbox_overflows_and_hides_nothing_from_the_proof() {
    let sketch = BURST.replace("send Three;", "send Two; send peer.Last;")
        + "\n link peer N
        signal Last \n class N \n initial i \n state A \n go start i A \n stay last A A | Last";
    let system = load(&sketch::xml(&sketch), &Mailboxes { capacity: 2, ..Mailboxes::default() }).unwrap();
    let suite = system.tests(&patient());
    assert_eq!(suite.overflows[0].message, "the mailbox of `M` overflows");
    assert_eq!(events(&suite.overflows[0].test), ["burst"]);
    assert_eq!((suite.undecided.join(","), suite.unreachable.len()), ("last".into(), 0));
}

#[test]
fn a_message_is_deferred_ignored_or_rejected() {
    let xml = sketch::xml(
        "class M \n operation job \n operation wake \n initial i \n state Asleep | | | job \n state Awake \n final Done
        go begin i Asleep \n go up Asleep Awake | wake \n go work Awake Done | job",
    );
    let messages = ["job", "wake", "wake"].map(|event| ("M", event, vec![]));
    for rejects in [false, true] {
        let run = load(&xml, &Mailboxes { rejects, ..Mailboxes::default() }).unwrap().run(&messages).unwrap();
        assert_eq!(run.steps[1].reaction.transitions, ["up", "work"]);
        assert_eq!(run.steps[2].reaction.rejected.len(), usize::from(rejects));
    }
    assert_eq!(events(&replayed(&xml, &patient()).overflows[0].test), ["job"; 5]);
}

#[test]
fn a_synchronous_call_returns_a_value() {
    let suite = system(
        "instance maths Maths \n class Maths \n operation twice n return | return n + n; return 0;
        class M \n attribute x 0 \n link peer Maths \n operation e n \n operation next n return | Return(n + 1);
        initial i \n state A \n choice c \n final B \n go begin i A
        go ask A c | e | | x = peer->twice(n); x = self.next(x); \n go hit c B | | x = 43 and n > 0 \n go miss c A | | else",
    )
    .tests(&patient());
    assert_eq!(firing(&suite, "hit").steps[0].arguments["n"], json!(21));
}

#[test]
fn two_instances_that_call_each_other_deadlock() {
    let suite = system(
        "instance left P peer=right \n instance right P peer=left \n class P \n link peer P \n operation poke \n operation ask
        initial i \n state A \n go begin i A \n stay first A A | poke | | peer.ask(); \n stay second A A | ask | | peer.ask();",
    )
    .tests(&patient());
    assert_eq!(suite.deadlocks[0].message, "a call to `left` never returns");
}

#[test]
fn an_event_that_instances_send_is_theirs_unless_the_system_is_opened() {
    let sketch = "signal S n \n class M \n operation e \n initial i \n state A \n go begin i A \n stay tell A A | e | | send S(1);
        class N \n attribute sum 0 \n initial i \n state A \n go start i A
        stay small A A | S | n = 1 | sum = sum + n; \n stay large A A | S | n = 2";
    assert_eq!(system(sketch).tests(&patient()).unreachable, ["large"]);
    assert_eq!(system(sketch).opened().tests(&patient()).covered.len(), 5);
    let unknown = sketch.replace("go begin i A", "go begin i A | | | java:tell(2);");
    assert_eq!(system(&unknown).tests(&patient()).undecided, ["large"]);
}

#[test]
fn composing_covers_within_a_limit_that_stops_the_product() {
    let (system, settings) = (system(&sketch::pipeline(6)), Settings { states: 400, survey: 0, ..patient() });
    let suite = system.tests(&settings);
    assert_eq!((suite.covered.len(), suite.tests.len()), (36, 4));
    assert!(suite.tests.iter().flat_map(events).all(|event| event != "wake"));
    assert!(system.tests(&Settings { composes: false, ..settings }).hit_limit);
}
