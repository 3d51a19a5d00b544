//! A run that is large enough to be shared gives the same on any number of threads.

use crate::items::{row, step, tangle};
use backchain_engine::{Failure, FailureKind, Limits};
use backchain_model::{Model, ObjId};

/// The model and the trace, spelled out. It is also run with a limit on work, which keeps it in one piece.
fn same_everywhere(rules: &str, refining: bool, input: &Model) -> Result<String, Failure> {
    let outcome = |threads, work| {
        let step = step(rules, refining).limited(Limits { work, ..Limits::default() });
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| step.run(input)).map(|output| {
            let (links, unresolved): (Vec<_>, Vec<_>) =
                (output.trace.links().collect(), output.trace.unresolved().collect());
            format!("{:?}{:?}{links:?}{unresolved:?}", output.model, output.model.roots())
        })
    };
    let first = outcome(1, u64::MAX);
    for (threads, work) in [(2, u64::MAX), (4, u64::MAX), (2, 1 << 60)] {
        assert!(outcome(threads, work) == first, "{threads} threads differ from one");
    }
    first
}

#[test]
fn outputs_and_traces_are_the_same() {
    let rules = "
        def total: Integer = Item.allInstances().size->sum();
        rule Plain { from s: Item (s.size > 0) to t: Item (name <- s.name, size <- thisModule.total, parts <- s.parts, friends <- s.links) }
        rule Pair { from a: Item, b: Item (b.next = a) to t: Special (next <- b, links <- Sequence{thisModule.Fresh(a), thisModule.Shared(b.size)}) }
        lazy rule Fresh { from s: Item to t: Item (name <- s.name) }
        unique lazy rule Shared { from size: Integer to t: Item (size <- size) }";
    assert!(same_everywhere(rules, false, &tangle(9000, 1)).unwrap().contains("Unresolved"));
}

#[test]
fn refining_is_the_same() {
    let rules = "rule Drop { from s: Item (s.size = 0) to drop }
        rule Change { from s: Item (s.size > 1) to t: Item (size <- 77, friends <- s.links) }";
    assert!(same_everywhere(rules, true, &tangle(9000, 2)).unwrap().contains("Integer(77)"));
}

#[test]
fn the_first_failure_is_the_one_reported() {
    let input = row(17_000);
    let zero = "1.div((s.size - 5000) * (s.size - 9000) * (s.size - 16000))";
    let shared = "if s.size > 4999 then Item.allInstances()->any(size = 0) else null endif";
    for (rules, kind, guilty) in [
        (format!("rule R {{ from s: Item ({zero} < 9) to t: Item }}"), FailureKind::Invalid, 5000),
        (format!("rule R {{ from s: Item to t: Item (size <- {zero}) }}"), FailureKind::Invalid, 5000),
        (format!("rule R {{ from s: Item to t: Item (parts <- {shared}, size <- 1.div(s.size - 13000)) }}"), FailureKind::TwoContainers, 5001),
        ("rule R { from s: Item (s.size > 6000) to t: Item } rule S { from s: Special (s.size > 1) to t: Item }".into(), FailureKind::Conflict, 6003),
    ] {
        let failure = same_everywhere(&rules, false, &input).unwrap_err();
        assert_eq!((failure.kind, failure.objects[0].0), (kind, ObjId(guilty)), "{failure}");
    }
}
